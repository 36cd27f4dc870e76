use std::rc::Rc;

use apollo_parser::cst::CstNode;
use apollo_parser::{Parser, SyntaxKind as Kind, SyntaxNode};

use super::{Flow, GroupId, Part, ROOT, Schema};
use crate::{Lines, Malformed};

struct Reader<'a> {
    schema: &'a mut Schema,
    file: Rc<str>,
    lines: Lines,
    lines_before: u32,
}

impl Schema {
    /// `text` starts on line `first_line` of `file`. Queries and fragments are passed over.
    pub fn read_graphql(
        &mut self,
        file: &str,
        text: &str,
        first_line: u32,
    ) -> Result<(), Malformed> {
        let (tree, lines) = (Parser::new(text).parse(), Lines::of(text));
        let is_blank = text.lines().all(|it| it.trim().is_empty() || it.trim().starts_with('#'));
        if let Some(error) = tree.errors().next().filter(|_| !is_blank) {
            return Err(Malformed::new(lines.at(error.index()) + first_line - 1, error.message()));
        }
        let mut reader =
            Reader { schema: self, file: file.into(), lines, lines_before: first_line - 1 };
        tree.document().syntax().children().for_each(|it| reader.definition(&it));
        Ok(())
    }
}

impl Reader<'_> {
    fn definition(&mut self, node: &SyntaxNode) {
        let (noun, is_extension) = match node.kind() {
            Kind::OBJECT_TYPE_DEFINITION => ("type", false),
            Kind::OBJECT_TYPE_EXTENSION => ("type", true),
            Kind::INTERFACE_TYPE_DEFINITION => ("interface", false),
            Kind::INTERFACE_TYPE_EXTENSION => ("interface", true),
            Kind::INPUT_OBJECT_TYPE_DEFINITION => ("input", false),
            Kind::INPUT_OBJECT_TYPE_EXTENSION => ("input", true),
            Kind::ENUM_TYPE_DEFINITION => ("enum", false),
            Kind::ENUM_TYPE_EXTENSION => ("enum", true),
            Kind::UNION_TYPE_DEFINITION => ("union", false),
            Kind::UNION_TYPE_EXTENSION => ("union", true),
            Kind::SCALAR_TYPE_DEFINITION => ("scalar", false),
            Kind::DIRECTIVE_DEFINITION => ("directive", false),
            _ => return,
        };
        let Some(part) = self.part(noun, node, "") else { return };
        let name = part.name.clone();
        let is_shared = is_extension || matches!(&*name, "Query" | "Mutation" | "Subscription");
        let traits = vec![("kind", noun.to_owned())];
        let group = self.schema.add(ROOT, Part { is_shared, traits, ..part });
        self.members(node, &name, group);
    }

    fn members(&mut self, node: &SyntaxNode, owner: &str, group: GroupId) {
        for list in node.children() {
            let (noun, flow) = match list.kind() {
                Kind::FIELDS_DEFINITION => ("field", Flow::Response),
                Kind::INPUT_FIELDS_DEFINITION => ("input field", Flow::Request),
                Kind::ARGUMENTS_DEFINITION => ("argument", Flow::Request),
                Kind::ENUM_VALUES_DEFINITION => ("enum value", Flow::Both),
                Kind::UNION_MEMBER_TYPES => ("union member", Flow::Both),
                Kind::IMPLEMENTS_INTERFACES => ("implemented interface", Flow::Both),
                _ => continue,
            };
            for member in list.children() {
                let Some(mut part) = self.part(noun, &member, owner) else { continue };
                let written = member.children().find(|it| is_type(it.kind())).map(|it| code(&it));
                let written = written.unwrap_or_default();
                let has_default = member.children().any(|it| it.kind() == Kind::DEFAULT_VALUE);
                part.flow = flow;
                part.is_required = written.ends_with('!') && !has_default;
                part.traits.push(("type", written.replace('!', "")));
                let items = Part {
                    noun: "item of",
                    key: "[]".into(),
                    is_required: written.contains("!]"),
                    ..part.clone()
                };
                let inner = self.schema.add(group, part);
                self.members(&member, &items.name, inner);
                if written.starts_with('[') {
                    self.schema.add(inner, items);
                }
            }
        }
    }

    fn part(&self, noun: &'static str, node: &SyntaxNode, owner: &str) -> Option<Part> {
        let named = node.children().find(|it| it.kind() == Kind::ENUM_VALUE);
        let name = named.as_ref().unwrap_or(node).children().find(|it| it.kind() == Kind::NAME)?;
        let own = code(&name);
        Some(Part {
            noun,
            name: if owner.is_empty() { own.clone() } else { format!("{owner}.{own}") },
            key: if noun == "directive" { format!("@{own}") } else { own },
            file: self.file.clone(),
            line: self.lines.at(name.text_range().start().into()) + self.lines_before,
            ..Part::default()
        })
    }
}

fn is_type(kind: Kind) -> bool {
    matches!(kind, Kind::NAMED_TYPE | Kind::LIST_TYPE | Kind::NON_NULL_TYPE)
}

/// Without spacing and comments.
fn code(node: &SyntaxNode) -> String {
    let tokens = node.descendants_with_tokens().filter_map(|it| it.into_token());
    let kept =
        tokens.filter(|it| !matches!(it.kind(), Kind::WHITESPACE | Kind::COMMENT | Kind::COMMA));
    kept.map(|it| it.text().to_owned()).collect()
}
