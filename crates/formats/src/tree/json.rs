use jsonc_parser::ast::Value as Json;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};

use super::{Node, Value};
use crate::{Lines, Malformed};

pub fn parse(text: &str) -> Result<Node, Malformed> {
    let lines = Lines::of(text);
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let parsed = parse_to_ast(text, &CollectOptions::default(), &options)
        .map_err(|error| Malformed::new(lines.at(error.range().start), error.kind()))?;
    let root = parsed.value.ok_or_else(|| Malformed::new(1, "it is empty"))?;
    Ok(node(&root, 1, &lines))
}

fn node(json: &Json<'_>, line: u32, lines: &Lines) -> Node {
    let value = match json {
        Json::StringLit(text) => return Node::scalar(line, &text.value),
        Json::NumberLit(number) => return Node::scalar(line, number.value),
        Json::BooleanLit(flag) => return Node::scalar(line, &flag.value.to_string()),
        Json::NullKeyword(_) => return Node::scalar(line, "null"),
        Json::Array(array) => Value::List(
            array.elements.iter().map(|it| node(it, lines.at(it.start()), lines)).collect(),
        ),
        Json::Object(object) => Value::Map(
            (object.properties.iter())
                .map(|it| (it.name.as_str().into(), node(&it.value, lines.at(it.start()), lines)))
                .collect(),
        ),
    };
    Node { line, value }
}
