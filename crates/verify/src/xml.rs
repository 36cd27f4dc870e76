//! Walks a report's XML. No document type is fetched, and no entity but XML's own is expanded.

use std::borrow::Cow;

use quick_xml::Reader;
use quick_xml::errors::{Error, SyntaxError};
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use crate::results::pattern;

pub(crate) enum Step<'a> {
    Start(&'a str, &'a BytesStart<'a>),
    Text(&'a str),
    End(&'a str),
}

pub(crate) enum Fault {
    CutShort,
    Malformed(String),
}

/// `visit` gives `None` for an element that makes no sense.
pub(crate) fn walk(xml: &str, mut visit: impl FnMut(Step) -> Option<()>) -> Result<(), Fault> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let mut depth = 0_usize;
    loop {
        let visited = match reader.read_event() {
            Ok(Event::Start(element)) => {
                depth += 1;
                visit(Step::Start(element.local_name().as_ref(), &element))
            }
            Ok(Event::End(element)) => {
                depth = depth.saturating_sub(1);
                visit(Step::End(element.local_name().as_ref()))
            }
            Ok(Event::Text(text)) => visit(Step::Text(&text)),
            Ok(Event::CData(text)) => visit(Step::Text(&text)),
            Ok(Event::GeneralRef(name)) => visit(Step::Text(&unescaped(&format!("&{};", &*name)))),
            Ok(Event::Eof) if depth == 0 => return Ok(()),
            Err(Error::Syntax(SyntaxError::InvalidBangMarkup)) => None,
            // Every other error of syntax is something left open at the end.
            Ok(Event::Eof) | Err(Error::Syntax(_)) => return Err(Fault::CutShort),
            Err(error) => return Err(Fault::Malformed(error.to_string())),
            Ok(_) => Some(()),
        };
        if visited.is_none() {
            let before = xml.bytes().take(reader.buffer_position() as usize);
            let line = 1 + before.filter(|byte| *byte == b'\n').count();
            return Err(Fault::Malformed(format!("line {line} is malformed")));
        }
    }
}

/// Empty if the element has none of that name.
pub(crate) fn attribute(element: &BytesStart, name: &str) -> String {
    let found = element.try_get_attribute(name).ok().flatten();
    found.map(|attribute| unescaped(attribute.value.trim()).into_owned()).unwrap_or_default()
}

/// Tools write references that XML forbids; those are kept as they are.
fn unescaped(raw: &str) -> Cow<'_, str> {
    pattern!(r"&#?\w+;").replace_all(raw, |found: &regex::Captures| {
        unescape(&found[0]).map_or_else(|_| found[0].to_owned(), Cow::into_owned)
    })
}
