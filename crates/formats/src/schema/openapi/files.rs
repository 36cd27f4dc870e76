//! The documents of one API, and the references between them.

use std::rc::Rc;

use crate::Malformed;
use crate::schema::Part;
use crate::tree::{self, Node};

const MOST_FILES: usize = 2000;
/// More references in a row than this go round in a circle.
const MOST_HOPS: usize = 16;

/// The root comes first.
pub struct Files(Vec<(Rc<str>, Node)>);

#[derive(Clone, Copy)]
pub struct Located<'a> {
    files: &'a Files,
    file: &'a Rc<str>,
    pub node: &'a Node,
}

impl Files {
    pub fn load(
        root: &str,
        load: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, (String, Malformed)> {
        let (mut files, mut wanted) = (Self(Vec::new()), vec![root.to_owned()]);
        while let Some(path) = wanted.pop().filter(|_| files.0.len() < MOST_FILES) {
            let Some(text) = files.named(&path).is_none().then(|| load(&path)).flatten() else {
                continue;
            };
            let references = text.split("$ref").skip(1).filter_map(|rest| {
                let value = rest.trim_start_matches(['"', '\'', ':', ' ']);
                value.split(['#', '"', '\'', '\r', '\n', ',', '}', ' ']).next()
            });
            wanted.extend(references.filter(|it| !it.is_empty()).map(|it| beside(&path, it)));
            let node = tree::parse(&path, &text).map_err(|why| (path.clone(), why))?;
            files.0.push((path.into(), node));
        }
        match files.0.is_empty() {
            true => Err((root.to_owned(), Malformed::new(1, "it cannot be read as text"))),
            false => Ok(files),
        }
    }

    pub fn root(&self) -> Located<'_> {
        Located { files: self, file: &self.0[0].0, node: &self.0[0].1 }
    }

    fn named(&self, path: &str) -> Option<Located<'_>> {
        let (file, node) = self.0.iter().find(|it| &*it.0 == path)?;
        Some(Located { files: self, file, node })
    }
}

fn beside(file: &str, relative: &str) -> String {
    let mut segments: Vec<&str> = file.split('/').collect();
    segments.pop();
    for segment in relative.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            name => segments.push(name),
        }
    }
    segments.join("/")
}

impl<'a> Located<'a> {
    pub fn get(self, key: &str) -> Option<Self> {
        self.node.get(key).map(|node| Self { node, ..self })
    }

    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.node.entries().iter().map(move |(key, node)| (&**key, Self { node, ..self }))
    }

    pub fn entries_of(self, key: &str) -> impl Iterator<Item = (&'a str, Self)> + use<'a> {
        let map = self.get(key).map(Self::followed);
        map.into_iter().flat_map(Self::entries)
    }

    pub fn items_of(self, key: &str) -> impl Iterator<Item = Self> + use<'a> {
        let items = self.node.get(key).map_or(&[][..], Node::items);
        items.iter().map(move |node| Self { node, ..self })
    }

    /// What it refers to, or itself.
    pub fn followed(self) -> Self {
        let hops = std::iter::successors(Some(self), |it| it.target());
        hops.take(MOST_HOPS).last().unwrap_or(self)
    }

    fn target(self) -> Option<Self> {
        let reference = self.node.text_at("$ref")?;
        let (file, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let path = if file.is_empty() { self.file.to_string() } else { beside(self.file, file) };
        let mut keys = pointer.split('/').skip(1);
        keys.try_fold(self.files.named(&path)?, |holder, key| {
            holder.get(&key.replace("~1", "/").replace("~0", "~"))
        })
    }

    /// The last name in its reference, if it is one.
    pub fn referred_name(self) -> Option<&'a str> {
        self.node.text_at("$ref")?.rsplit('/').next()?.split('.').next()
    }

    pub fn part(self, noun: &'static str, own: &str, owner: &str) -> Part {
        let name = if owner.is_empty() { own.to_owned() } else { format!("{own} of {owner}") };
        let (file, line) = (self.file.clone(), self.node.line);
        Part { noun, name, key: format!("{noun} {own}"), file, line, ..Part::default() }
    }
}
