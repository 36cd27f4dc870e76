//! The names that a Rust pattern binds, and those that it refers to.

use tree_sitter::Node;

use crate::model::builder::{Builder, OPAQUE};
use crate::node::NodeExt;
use crate::{Expression, ExpressionId, Modifiers};

/// Binds the parts of `value`, which are known after `statement`. Gives the cases that the pattern
/// names at its top; none if it takes anything.
pub fn bind(
    to: &mut Builder<'_>,
    pattern: Node<'_>,
    statement: Node<'_>,
    value: ExpressionId,
) -> Vec<ExpressionId> {
    let inner = |to: &mut Builder<'_>, part: Node<'_>, value| {
        to.deeper(|to| bind(to, part, statement, value)).unwrap_or_default()
    };
    match pattern.kind() {
        "identifier" if !to.text(pattern).starts_with(char::is_uppercase) => {
            name(to, pattern, statement, value, Modifiers::empty());
            Vec::new()
        }
        "_" | "mutable_specifier" | "remaining_field_pattern" | "self" => Vec::new(),
        "or_pattern" | "ref_pattern" | "mut_pattern" | "reference_pattern" | "captured_pattern" => {
            pattern.parts().into_iter().flat_map(|part| inner(to, part, value)).collect()
        }
        "tuple_pattern" | "tuple_struct_pattern" | "slice_pattern" => {
            let written = pattern.field("type");
            let variant = to.optional(written);
            let mut position = 0;
            for child in pattern.children(&mut pattern.walk()) {
                position += usize::from(child.is(","));
                if !child.is_named() || child.is_extra() || Some(child) == written {
                    continue;
                }
                let part = match written.map(|written| to.text(written)) {
                    _ if to.text(pattern).contains("..") => OPAQUE,
                    _ if pattern.is("slice_pattern") => to.add(Expression::Indexed(value)),
                    Some("Some" | "Ok") => to.add(Expression::Unwrapped(value)),
                    _ => to.part(variant.unwrap_or(value), position),
                };
                inner(to, child, part);
            }
            vec![variant.unwrap_or(OPAQUE)]
        }
        "struct_pattern" => {
            let written = to.field(pattern, "type");
            let whole = to.typed(written);
            for field in pattern.parts().into_iter().filter(|part| part.is("field_pattern")) {
                let Some(key) = field.field("name") else { continue };
                let member = to.member(whole, Some(key));
                if key.is("shorthand_field_identifier") {
                    to.mark(member, |reference| reference.is_shorthand = true);
                    name(to, key, statement, member, Modifiers::SHORTHAND);
                }
                field.field("pattern").map(|part| inner(to, part, member));
            }
            vec![written]
        }
        _ => vec![to.visit(pattern)],
    }
}

fn name(
    to: &mut Builder<'_>,
    name: Node<'_>,
    statement: Node<'_>,
    value: ExpressionId,
    modifiers: Modifiers,
) {
    // Each side of `A(x) | B(x)` binds the same variable.
    let span = to.span(statement);
    let mut recent = to.model.declarations.iter().rev().take_while(|it| it.span == span);
    let Some(first) = recent.find(|it| it.name.of(to.source) == to.text(name)) else {
        let id = to.local(name, statement, Some(value));
        to[id].modifiers = modifiers;
        return;
    };
    let known_at = first.name.end;
    let first = to.model.declarations.iter_mut().rev().find(|it| it.name.end == known_at);
    first.into_iter().for_each(|first| first.visible_from = known_at);
    let again = to.name(name, false);
    to.mark(again, |it| (it.is_write, it.is_shorthand) = (true, !modifiers.is_empty()));
}
