//! JSON, YAML, TOML and XML as one kind of tree that knows its lines.

mod json;
mod toml;
mod xml;
mod yaml;

use std::rc::Rc;

use crate::Malformed;

const MAX_DEPTH: usize = 200;

#[derive(Debug, Clone)]
pub struct Node {
    /// That of its key, if it has one.
    pub line: u32,
    pub value: Value,
}

/// Cheap to copy, so that a YAML alias costs no memory.
#[derive(Debug, Clone)]
pub enum Value {
    /// A number or boolean too, as it is written.
    Scalar(Rc<str>),
    List(Rc<[Node]>),
    /// An XML element's attributes and children too, so keys can repeat.
    Map(Rc<[(String, Node)]>),
}

/// By the extension of `path`; anything unknown is taken for YAML.
pub fn parse(path: &str, text: &str) -> Result<Node, Malformed> {
    match path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase().as_str() {
        "json" | "jsonc" => json::parse(text),
        "toml" => toml::parse(text),
        "xml" => xml::parse(text),
        _ => yaml::parse(text),
    }
}

impl Node {
    fn scalar(line: u32, text: &str) -> Self {
        Self { line, value: Value::Scalar(text.into()) }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar(text) => Some(text),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    pub fn entries(&self) -> &[(String, Node)] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|entry| entry.0 == key).map(|entry| &entry.1)
    }

    /// By keys with spaces between them.
    pub fn at(&self, keys: &str) -> Option<&Node> {
        keys.split(' ').try_fold(self, Node::get)
    }

    pub fn text_at(&self, keys: &str) -> Option<&str> {
        self.at(keys)?.text()
    }

    pub fn is_true(&self, keys: &str) -> bool {
        self.text_at(keys).is_some_and(|it| it.eq_ignore_ascii_case("true"))
    }

    /// Itself if it is a scalar, else its items that are.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.text().into_iter().chain(self.items().iter().filter_map(Node::text))
    }
}

fn too_deep(line: u32) -> Malformed {
    Malformed::new(line, format!("it is nested deeper than {MAX_DEPTH} levels"))
}
