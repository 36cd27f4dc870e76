//! The code inside a macro's brackets, which the grammar leaves as tokens.

use tree_sitter::Node;

use super::declarations;
use super::patterns::bind;
use crate::model::builder::{Builder, OPAQUE};
use crate::node::NodeExt;
use crate::{Expression, ExpressionId, Names, ScopeKind, Span};

/// Macros whose strings can name variables.
const FORMATTING: Names = Names(
    "*print *println format* write writeln panic *assert* unreachable todo unimplemented trace \
     debug info warn error log bail anyhow ensure eyre *message",
);

pub fn invocation(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let called = to.field(node, "macro");
    let name = to.model.last_name(called).map_or("", |name| name.of(to.source));
    let Some(tokens) = node.part("token_tree") else { return OPAQUE };
    let (inside, mut first) = (to.unquoted(tokens), None);
    if !FORMATTING.has(name) && name != "vec" && to.model[to.scope].kind != ScopeKind::Block {
        to.current().is_open = true;
    }
    to.scoped(ScopeKind::Block, tokens, |to| {
        to.current().is_open = true;
        let as_list = |to: &mut Builder<'_>, root: Node<'_>| {
            let list = root.first_part()?.first_part()?;
            first = list
                .parts()
                .into_iter()
                .map(|part| argument(to, part, name))
                .collect::<Vec<_>>()
                .first()
                .copied();
            Some(())
        };
        let as_block = |to: &mut Builder<'_>, root: Node<'_>| {
            declarations::items(to, root.first_part()?.first_part()?);
            Some(())
        };
        name.ends_with("matches")
            .then(|| matches(to, tokens))
            .flatten()
            .or_else(|| to.embedded(("[", "\n];"), inside, as_list))
            .or_else(|| to.embedded(("{", "\n};"), inside, as_block))
    });
    match name {
        "format" => to.instance("String", Vec::new()),
        "vec" => {
            let element = first.map(|value| to.add(Expression::TypeOf(value)));
            to.instance("Vec", element.into_iter().collect())
        }
        _ => OPAQUE,
    }
}

/// `matches!(value, pattern if guard)`
fn matches(to: &mut Builder<'_>, tokens: Node<'_>) -> Option<()> {
    let (inside, comma) = (to.unquoted(tokens), to.span(tokens.part(",")?));
    let value = to.embedded(("[", "\n];"), Span { end: comma.start, ..inside }, |to, root| {
        Some(to.first(root.first_part()?.first_part()?))
    })?;
    let rest = Span { start: comma.end, ..inside };
    let end = rest.start + rest.of(to.source).trim_end().trim_end_matches(',').len() as u32;
    to.embedded(("match _x{", "\n=>0};"), Span { end, ..rest }, |to, root| {
        let guarded =
            root.first_part()?.first_part()?.field("body")?.first_part()?.field("pattern")?;
        bind(to, guarded.child(0)?, guarded.child(0)?, value);
        to.field(guarded, "condition");
        Some(())
    });
    Some(())
}

fn argument(to: &mut Builder<'_>, node: Node<'_>, macro_name: &str) -> ExpressionId {
    match node.kind() {
        "assignment_expression" if FORMATTING.has(macro_name) => to.field(node, "right"),
        "string_literal" | "raw_string_literal" if FORMATTING.has(macro_name) => {
            placeholders(to, to.span(node));
            OPAQUE
        }
        _ => to.visit(node),
    }
}

/// The names in `{name}`, `{name:?}` and `{:width$}`.
fn placeholders(to: &mut Builder<'_>, string: Span) {
    let text = string.of(to.source).replace("{{", "  ").replace("\\u{", "   ");
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    for (open, _) in text.match_indices('{') {
        let Some((inside, _)) = text[open + 1..].split_once('}') else { continue };
        let head = inside.split(':').next().filter(|head| head.chars().all(is_word));
        let Some(head) = head else { continue };
        let widths = inside
            .match_indices('$')
            .map(|(end, _)| inside[..end].trim_end_matches(is_word).len()..end);
        for range in std::iter::once(0..head.len()).chain(widths) {
            if inside[range.clone()].starts_with(|it: char| it.is_alphabetic() || it == '_') {
                let start = string.start as usize + open + 1;
                let name = Span::new(start + range.start, start + range.end);
                to.refer(name, Expression::Name { name, scope: to.scope, is_type: false });
            }
        }
    }
}
