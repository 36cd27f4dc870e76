//! Stored facts are valid only for the code that made them, so that code's hash is their version.

use std::path::Path;
use std::{fs, io};

fn main() -> io::Result<()> {
    let mut hasher = crc32fast::Hasher::new();
    for source in ["src", "../syntax/src"] {
        println!("cargo::rerun-if-changed={source}");
        hash(Path::new(source), &mut hasher)?;
    }
    println!("cargo::rerun-if-changed=../../Cargo.lock");
    let lock_file = fs::read_to_string("../../Cargo.lock")?;
    for package in lock_file.split("[[package]]").filter(|it| it.contains("name = \"tree-sitter")) {
        hasher.update(package.as_bytes());
    }
    println!("cargo::rustc-env=FACTS_VERSION={:08x}", hasher.finalize());
    Ok(())
}

fn hash(path: &Path, hasher: &mut crc32fast::Hasher) -> io::Result<()> {
    if path.is_file() {
        hasher.update(&fs::read(path)?);
        return Ok(());
    }
    let mut children: Vec<_> =
        fs::read_dir(path)?.map(|it| Ok(it?.path())).collect::<io::Result<_>>()?;
    children.sort();
    children.iter().try_for_each(|child| hash(child, hasher))
}
