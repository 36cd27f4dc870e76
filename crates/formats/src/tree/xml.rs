use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::{MAX_DEPTH, Node, Value, too_deep};
use crate::{Lines, Malformed};

#[derive(Default)]
struct Element {
    name: String,
    line: u32,
    entries: Vec<(String, Node)>,
    text: String,
}

/// An element that holds only text is a scalar. Any other has its text under the empty key.
pub fn parse(text: &str) -> Result<Node, Malformed> {
    let (lines, mut reader) = (Lines::of(text), Reader::from_str(text));
    reader.config_mut().expand_empty_elements = true;
    let (mut current, mut around) = (Element::default(), Vec::new());
    loop {
        let line = lines.at(reader.buffer_position() as usize);
        match reader.read_event().map_err(|error| Malformed::new(line, error))? {
            Event::Start(_) if around.len() > MAX_DEPTH => return Err(too_deep(line)),
            Event::Start(tag) => around.push(std::mem::replace(&mut current, opened(&tag, line))),
            Event::End(_) => {
                let outer = around.pop().unwrap_or_default();
                let closed = std::mem::replace(&mut current, outer).closed();
                current.entries.push(closed);
            }
            Event::Text(text) => current.text += &text,
            Event::CData(text) => current.text += &text,
            Event::GeneralRef(name) => {
                current.text += &unescape(&format!("&{};", &*name)).unwrap_or_default();
            }
            Event::Eof if around.is_empty() => return Ok(current.closed().1),
            Event::Eof => return Err(Malformed::new(line, "it is cut short")),
            _ => {}
        }
    }
}

fn opened(tag: &BytesStart<'_>, line: u32) -> Element {
    let attributes = tag.attributes().flatten();
    let entries = attributes
        .map(|it| (it.key.local_name().as_ref().to_owned(), Node::scalar(line, &it.value)));
    let name = tag.local_name().as_ref().to_owned();
    Element { name, line, entries: entries.collect(), text: String::new() }
}

impl Element {
    fn closed(mut self) -> (String, Node) {
        let text = Node::scalar(self.line, self.text.trim());
        if self.entries.is_empty() {
            return (self.name, text);
        }
        self.entries.push((String::new(), text));
        (self.name, Node { line: self.line, value: Value::Map(self.entries.into()) })
    }
}
