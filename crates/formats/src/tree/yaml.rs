use rustc_hash::FxHashMap;
use saphyr_parser::{Event, Parser};

use super::{MAX_DEPTH, Node, Value, too_deep};
use crate::Malformed;

struct Collection {
    is_map: bool,
    line: u32,
    anchor: usize,
    /// Of a map, keys and values by turns.
    nodes: Vec<Node>,
}

/// The first document, with its aliases and `<<` merges followed.
pub fn parse(text: &str) -> Result<Node, Malformed> {
    let mut open: Vec<Collection> = Vec::new();
    let mut anchors: FxHashMap<usize, Node> = FxHashMap::default();
    for event in Parser::new_from_str(text) {
        let (event, span) =
            event.map_err(|error| Malformed::new(error.marker().line() as u32, error.info()))?;
        let line = span.start.line() as u32;
        let (node, anchor) = match event {
            Event::MappingStart(anchor, _) | Event::SequenceStart(anchor, _) => {
                let is_map = matches!(event, Event::MappingStart(..));
                open.push(Collection { is_map, line, anchor, nodes: Vec::new() });
                if open.len() > MAX_DEPTH {
                    return Err(too_deep(line));
                }
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd => match open.pop() {
                Some(collection) => collection.closed(),
                None => continue,
            },
            Event::Scalar(text, _, anchor, _) => (Node::scalar(line, &text), anchor),
            Event::Alias(anchor) => match anchors.get(&anchor) {
                Some(node) => (Node { line, ..node.clone() }, 0),
                None => return Err(Malformed::new(line, "an alias is inside its own anchor")),
            },
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, node.clone());
        }
        match open.last_mut() {
            Some(collection) => collection.nodes.push(node),
            None => return Ok(node),
        }
    }
    Err(Malformed::new(1, "it is empty"))
}

impl Collection {
    fn closed(self) -> (Node, usize) {
        if !self.is_map {
            return (Node { line: self.line, value: Value::List(self.nodes.into()) }, self.anchor);
        }
        let (mut entries, mut merged) = (Vec::<(String, Node)>::new(), Vec::new());
        for [key, value] in self.nodes.as_chunks().0 {
            match key.text().unwrap_or_default() {
                "<<" => merged.extend(std::iter::once(value).chain(value.items())),
                name => entries.push((name.to_owned(), Node { line: key.line, ..value.clone() })),
            }
        }
        for entry in merged.into_iter().flat_map(Node::entries) {
            if !entries.iter().any(|own| own.0 == entry.0) {
                entries.push(entry.clone());
            }
        }
        (Node { line: self.line, value: Value::Map(entries.into()) }, self.anchor)
    }
}
