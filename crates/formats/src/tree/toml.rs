use toml::de::{DeTable, DeValue};

use super::{Node, Value};
use crate::{Lines, Malformed};

pub fn parse(text: &str) -> Result<Node, Malformed> {
    let lines = Lines::of(text);
    let root = DeTable::parse(text).map_err(|error| {
        Malformed::new(lines.at(error.span().map_or(0, |span| span.start)), error.message())
    })?;
    Ok(node(&DeValue::Table(root.into_inner()), 1, &lines))
}

fn node(toml: &DeValue<'_>, line: u32, lines: &Lines) -> Node {
    let value = match toml {
        DeValue::String(text) => return Node::scalar(line, text),
        DeValue::Integer(number) => return Node::scalar(line, number.as_str()),
        DeValue::Float(number) => return Node::scalar(line, number.as_str()),
        DeValue::Boolean(flag) => return Node::scalar(line, &flag.to_string()),
        DeValue::Datetime(time) => return Node::scalar(line, &time.to_string()),
        DeValue::Array(items) => Value::List(
            items.iter().map(|it| node(it.get_ref(), lines.at(it.span().start), lines)).collect(),
        ),
        DeValue::Table(table) => {
            let entries = table.iter().map(|(key, value)| {
                (
                    key.get_ref().to_string(),
                    node(value.get_ref(), lines.at(key.span().start), lines),
                )
            });
            Value::Map(entries.collect())
        }
    };
    Node { line, value }
}
