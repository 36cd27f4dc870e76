//! Reads proto2, proto3 and editions.

use std::rc::Rc;

use super::{GroupId, Part, ROOT, Schema};
use crate::lexer::{Spelling, lexemes};
use crate::{Lines, Malformed};

const MAX_DEPTH: usize = 100;
const HTTP_RULES: [&str; 5] = ["get", "put", "post", "delete", "patch"];

/// The words up to a `;`, or up to a block.
struct Statement<'a> {
    words: Vec<&'a str>,
    line: u32,
    block: Option<Vec<Statement<'a>>>,
}

struct Reader<'a> {
    schema: &'a mut Schema,
    file: Rc<str>,
    package: String,
}

impl Schema {
    pub fn read_protobuf(&mut self, file: &str, text: &str) -> Result<(), Malformed> {
        let lines = Lines::of(text);
        let all = lexemes(text, Spelling::Slashes).into_iter();
        let mut words = all.map(|it| (it.span.of(text), lines.at(it.span.start as usize)));
        let statements = statements(&mut words, 0, 1)?;
        let package = statements.iter().find(|it| it.words[0] == "package");
        let name = package.map(|it| it.words[1..].concat()).unwrap_or_default();
        let mut reader = Reader { schema: self, file: file.into(), package: name.clone() };
        let package = reader.part("package", &name, "", package.map_or(1, |it| it.line));
        let group = reader.schema.add(ROOT, Part { is_shared: true, ..package });
        statements.iter().try_for_each(|it| reader.declaration(it, &name, group, "none"))
    }
}

fn statements<'a>(
    words: &mut impl Iterator<Item = (&'a str, u32)>,
    depth: usize,
    opened_at: u32,
) -> Result<Vec<Statement<'a>>, Malformed> {
    let (mut found, mut current, mut line, mut brackets) = (Vec::new(), Vec::new(), 0, 0);
    while let Some((word, at)) = words.next() {
        if current.is_empty() {
            line = at;
        }
        // An option's value has braces of its own.
        let is_value = brackets > 0 || current.last() == Some(&"=");
        let block = match word {
            "{" | "[" | "(" if is_value || word != "{" => {
                brackets += 1;
                current.push(word);
                continue;
            }
            "{" if depth < MAX_DEPTH => Some(statements(words, depth + 1, at)?),
            "{" => return Err(Malformed::new(at, "it is nested too deeply")),
            ";" if brackets == 0 => None,
            "}" if brackets == 0 && depth > 0 && current.is_empty() => return Ok(found),
            "}" | "]" | ")" if brackets == 0 => {
                return Err(Malformed::new(at, format!("`{word}` is not expected")));
            }
            _ => {
                brackets -= i32::from(matches!(word, "}" | "]" | ")"));
                current.push(word);
                continue;
            }
        };
        if !current.is_empty() {
            found.push(Statement { words: std::mem::take(&mut current), line, block });
        }
    }
    match (depth, current.is_empty()) {
        (0, true) => Ok(found),
        (_, true) => Err(Malformed::new(opened_at, "a block is never closed")),
        (_, false) => Err(Malformed::new(line, "a statement has no end")),
    }
}

impl Reader<'_> {
    fn declaration(
        &mut self,
        statement: &Statement<'_>,
        owner: &str,
        group: GroupId,
        oneof: &str,
    ) -> Result<(), Malformed> {
        let (line, block) = (statement.line, statement.block.as_deref());
        let (noun, name) = match (&statement.words[..], block) {
            (["syntax" | "edition" | "package" | "import" | "option", ..], None)
            | (["reserved" | "extensions", ..], None)
            | (["extend", ..], Some(_)) => return Ok(()),
            (["oneof", name], Some(fields)) => {
                return fields.iter().try_for_each(|it| self.declaration(it, owner, group, name));
            }
            (["rpc", name, rest @ ..], _) => {
                let traits = self.method_traits(rest, block.unwrap_or_default());
                self.schema.add(group, Part { traits, ..self.part("method", name, owner, line) });
                return Ok(());
            }
            ([.., "message", name], Some(_)) => ("message", name),
            ([.., "enum", name], Some(_)) => ("enum", name),
            (["service", name], Some(_)) => ("service", name),
            (words, _) => {
                let field = self.field(words, owner, line, oneof);
                let unknown = || Malformed::new(line, "a statement is not understood");
                self.schema.add(group, field.ok_or_else(unknown)?);
                return Ok(());
            }
        };
        let part =
            Part { traits: vec![("kind", noun.into())], ..self.part(noun, name, owner, line) };
        let members = self.schema.add(group, part);
        block.into_iter().flatten().try_for_each(|it| self.declaration(it, name, members, "none"))
    }

    /// A value of an enum too, which is a field without a type.
    fn field(&self, words: &[&str], owner: &str, line: u32, oneof: &str) -> Option<Part> {
        let equals = words.iter().position(|&it| it == "=")?;
        let (name, written) = words[..equals].split_last()?;
        let options = words.iter().position(|&it| it == "[").unwrap_or(words.len());
        let digits = words.get(equals + 1..options)?.concat();
        let number = match digits.strip_prefix("0x") {
            Some(digits) => i64::from_str_radix(digits, 16),
            None => digits.parse(),
        };
        let number = number.ok()?.to_string();
        let mut traits = vec![("number", number.clone())];
        let is_required = written.first() == Some(&"required");
        let noun = if written.is_empty() { "enum value" } else { "field" };
        if !written.is_empty() {
            let labels = usize::from(is_required || written[0] == "optional");
            let json_name = value_of(&words[options..], "json_name").map(str::to_owned);
            traits.push(("type", self.type_name(&written[labels..])));
            traits.push(("JSON name", json_name.unwrap_or_else(|| camel_case(name))));
            traits.push(("oneof", oneof.to_owned()));
        }
        let number = Some(number);
        Some(Part { traits, number, is_required, ..self.part(noun, name, owner, line) })
    }

    fn method_traits(&self, words: &[&str], options: &[Statement]) -> Vec<(&'static str, String)> {
        let mut brackets = words.split(|&it| it == "(" || it == ")").skip(1).step_by(2);
        let mut next_type = || self.type_name(brackets.next().unwrap_or_default());
        let mut traits = vec![("request", next_type()), ("response", next_type())];
        let http = options.iter().filter(|it| it.words.contains(&"http"));
        traits.extend(http.into_iter().find_map(|option| {
            let verb = option.words.iter().find(|it| HTTP_RULES.contains(it))?;
            Some(("HTTP route", format!("{verb} {}", value_of(&option.words, verb)?)))
        }));
        traits
    }

    /// The same whether or not it is qualified by the file's own package.
    fn type_name(&self, words: &[&str]) -> String {
        let (label, words) = match words {
            [label @ ("repeated" | "stream"), rest @ ..] => (format!("{label} "), rest),
            _ => (String::new(), words),
        };
        let name = words.concat();
        let name = name.trim_start_matches('.');
        label + name.strip_prefix(&format!("{}.", self.package)).unwrap_or(name)
    }

    fn part(&self, noun: &'static str, own: &str, owner: &str, line: u32) -> Part {
        let name = if owner.is_empty() { own.to_owned() } else { format!("{owner}.{own}") };
        Part { noun, name, key: own.to_owned(), file: self.file.clone(), line, ..Part::default() }
    }
}

fn value_of<'a>(words: &[&'a str], key: &str) -> Option<&'a str> {
    let at = words.iter().position(|&it| it == key)?;
    Some(words.get(at + 2)?.trim_matches(['"', '\'']))
}

fn camel_case(name: &str) -> String {
    let mut parts = name.split('_');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |joined, part| {
        let (initial, rest) = part.split_at(part.ceil_char_boundary(1));
        joined + &initial.to_uppercase() + rest
    })
}
