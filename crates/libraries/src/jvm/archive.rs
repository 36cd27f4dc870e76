//! JARs and the JDK's modules.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use zip::ZipArchive;

use crate::disk;

const LARGEST_ENTRY: u64 = 16 << 20;

/// The names of its classes, without `.class`, sorted.
pub struct Listing(Vec<Box<str>>);

fn open(path: &Path) -> Result<ZipArchive<BufReader<File>>, String> {
    ZipArchive::new(BufReader::new(File::open(path).map_err(|it| it.to_string())?))
        .map_err(|it| it.to_string())
}

/// A JDK module keeps its classes in a folder.
fn folder(path: &Path) -> &'static str {
    if disk::name(path).ends_with(".jmod") { "classes/" } else { "" }
}

pub fn listing(path: &Path) -> Result<Arc<Listing>, String> {
    disk::remembered(path, |_| {
        let archive = open(path)?;
        let names = archive
            .file_names()
            .flatten()
            .filter_map(|it| Some(it.strip_prefix(folder(path))?.strip_suffix(".class")?.into()));
        let mut names: Vec<Box<str>> = names.collect();
        names.sort();
        let weight = names.len() * 8;
        Ok((Listing(names), weight))
    })
}

/// The first entry whose name ends so.
pub fn entry(path: &Path, name: &str) -> Result<Vec<u8>, String> {
    let (mut archive, mut bytes) = (open(path)?, Vec::new());
    let ending = format!("/{name}");
    let at = archive
        .index_for_name(&format!("{}{name}", folder(path)))
        .or_else(|| archive.file_names().position(|it| it.is_ok_and(|it| it.ends_with(&ending))));
    let file = archive.by_index(at.ok_or("it has no such file")?).map_err(|it| it.to_string())?;
    file.take(LARGEST_ENTRY).read_to_end(&mut bytes).map_err(|it| it.to_string())?;
    Ok(bytes)
}

impl Listing {
    pub fn starting(&self, start: &str) -> impl Iterator<Item = &str> {
        self.0[self.0.partition_point(|it| &**it < start)..]
            .iter()
            .map(|it| &**it)
            .take_while(move |it| it.starts_with(start))
    }

    pub fn has(&self, class: &str) -> bool {
        self.starting(class).next() == Some(class)
    }
}
