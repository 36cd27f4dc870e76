//! What Java's statements, expressions and types refer to.

use tree_sitter::Node;

use super::declarations;
use crate::model::builder::{Builder, OPAQUE};
use crate::node::NodeExt;
use crate::{Argument, Expression, ExpressionId, LiteralKind, Match, ScopeKind, Span};

pub fn lower(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    match node.kind() {
        "identifier" => to.name(node, false),
        "type_identifier" if to.text(node) == "var" => to.builtin_name(node, "var"),
        "type_identifier" => to.name(node, true),
        "integral_type" | "floating_point_type" | "boolean_type" | "void_type" => {
            let names = ["int", "long", "short", "byte", "char", "float", "double", "boolean"];
            let name = names.into_iter().find(|name| *name == to.text(node));
            to.builtin_name(node, name.unwrap_or("void"))
        }
        "this" => to.this(),
        "super" => to.add(Expression::Super(to.scope)),
        "field_access" if node.field("field").is_some_and(|field| field.is("this")) => {
            let outer = to.field(node, "object");
            to.typed(outer)
        }
        "field_access" | "scoped_identifier" | "scoped_type_identifier" | "method_reference" => {
            let (base, parts) = (to.first(node), node.parts());
            let name =
                parts.last().filter(|it| parts.len() > 1 && it.kind().ends_with("identifier"));
            let member = to.member(base, name.copied());
            if node.is("method_reference") { OPAQUE } else { member }
        }
        "generic_type" => {
            let base = to.first(node);
            let arguments =
                to.all(node.part("type_arguments").map(|it| it.parts()).unwrap_or_default());
            to.add(Expression::Apply { base, arguments })
        }
        "array_type" => {
            let element = to.field(node, "element");
            array_of(to, element, node.fields("dimensions"))
        }
        "array_creation_expression" => {
            let element = to.field(node, "type");
            to.all(node.fields("dimensions"));
            to.field(node, "value");
            let array = array_of(to, element, node.fields("dimensions"));
            to.typed(array)
        }
        "annotated_type" | "wildcard" | "type_bound" | "parenthesized_expression" => {
            let inner = to.all(node.parts()).last().copied();
            inner.filter(|_| !node.is("wildcard") || node.part("super").is_none()).unwrap_or(OPAQUE)
        }
        "catch_type" => {
            let parts = to.all(node.parts());
            to.add(Expression::Union { parts, is_intersection: false })
        }
        "class_literal" => {
            let written = to.first(node);
            to.instance("Class", vec![written])
        }
        "cast_expression" => {
            let written = to.all(node.fields("type")).first().copied().unwrap_or(OPAQUE);
            to.field(node, "value");
            to.typed(written)
        }
        "array_access" => {
            let array = to.field(node, "array");
            to.field(node, "index");
            to.add(Expression::Indexed(array))
        }
        "binary_expression" => binary(to, node),
        "unary_expression" => to.field(node, "operand"),
        "assignment_expression" => {
            let is_plain = node.part("=").is_some();
            let left =
                node.field("left").map(|it| if is_plain { to.written(it) } else { to.visit(it) });
            to.field(node, "right");
            left.unwrap_or(OPAQUE)
        }
        "method_invocation" | "object_creation_expression" | "explicit_constructor_invocation" => {
            call(to, node)
        }
        "annotation" | "marker_annotation" => annotation(to, node),
        "string_literal" => to.literal(node, LiteralKind::Text),
        "character_literal" => to.literal(node, LiteralKind::Character),
        "true" | "false" => to.literal(node, LiteralKind::Boolean),
        "null_literal" => to.literal(node, LiteralKind::Null),
        kind if kind.ends_with("integer_literal") => {
            let is_long = to.text(node).ends_with(['l', 'L']);
            to.literal(node, if is_long { LiteralKind::Long } else { LiteralKind::Integer })
        }
        "decimal_floating_point_literal" => {
            let is_float = to.text(node).ends_with(['f', 'F']);
            to.literal(node, if is_float { LiteralKind::Float } else { LiteralKind::Double })
        }
        "labeled_statement" | "break_statement" | "continue_statement" => {
            for part in node.parts() {
                if part.is("identifier") {
                    to.builtin_name(part, "label")
                } else {
                    to.visit(part)
                };
            }
            OPAQUE
        }
        "switch_expression" => switch(to, node),
        "block" | "for_statement" | "catch_clause" | "try_with_resources_statement" => {
            to.block(node)
        }
        _ => declarations::lower(to, node),
    }
}

/// `element`, wrapped once for each pair of brackets.
pub fn array_of(
    to: &mut Builder<'_>,
    element: ExpressionId,
    brackets: Vec<Node<'_>>,
) -> ExpressionId {
    let pairs =
        |it: &Node<'_>| if it.is("dimensions") { to.text(*it).matches('[').count() } else { 1 };
    let count: usize = brackets.iter().map(pairs).sum();
    (0..count).fold(element, |inner, _| to.builtin("Array", vec![inner]))
}

fn binary(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let sides = [to.field(node, "left"), to.field(node, "right")];
    let is_text = |side: &ExpressionId| {
        matches!(to.model[*side], Expression::Literal { kind: LiteralKind::Text, .. })
    };
    match node.field("operator").map_or("", |operator| operator.kind()) {
        "+" if sides.iter().any(is_text) => to.literal(node, LiteralKind::Text),
        "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" => to.instance("boolean", Vec::new()),
        _ => OPAQUE,
    }
}

pub fn arguments(to: &mut Builder<'_>, node: Node<'_>) -> Vec<Argument> {
    let argument = |part| {
        let value = to.visit(part);
        to.argument(part, value)
    };
    node.field("arguments").iter().flat_map(NodeExt::parts).map(argument).collect()
}

fn call(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let Some(head) = ["name", "type", "constructor"].iter().find_map(|it| node.field(it)) else {
        return to.children(node);
    };
    let mut span = to.span(head);
    let callee = match node.field("object").filter(|_| node.is("method_invocation")) {
        Some(object) => {
            span = to.span(object).to(span);
            // `Interface.super.method()`
            let is_qualified = !object.is("super") && node.part("super").is_some();
            let base = to.visit(object);
            let base = if is_qualified { to.typed(base) } else { base };
            to.member(base, Some(head))
        }
        // `outer.new Inner()`
        None => match node.first_part().filter(|it| it.end_byte() < head.start_byte()) {
            Some(outer) if head.is("type_identifier") && !outer.is("type_arguments") => {
                let outer = to.visit(outer);
                to.member(outer, Some(head))
            }
            _ => to.visit(head),
        },
    };
    let explicit = to.all(node.field("type_arguments").map(|it| it.parts()).unwrap_or_default());
    let callee = match explicit.is_empty() {
        true => callee,
        false => to.add(Expression::Apply { base: callee, arguments: explicit }),
    };
    let arguments = arguments(to, node);
    let call = to.call(node, (callee, span), arguments);
    node.part("class_body").map_or(call, |body| declarations::anonymous(to, body, callee))
}

fn annotation(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let written = match node.field("name") {
        Some(name) if name.is("identifier") => to.name(name, true),
        name => to.optional(name).unwrap_or(OPAQUE),
    };
    for part in node.field("arguments").iter().flat_map(NodeExt::parts) {
        if let Some(name) = part.field("key").map(|key| to.span(key)) {
            let expected = Some(to.typed(written));
            to.refer(name, Expression::Key { name, expected });
        }
        to.visit(part.field("value").filter(|_| part.is("element_value_pair")).unwrap_or(part));
    }
    OPAQUE
}

fn switch(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let (Some(written), Some(body)) = (node.field("condition"), node.field("body")) else {
        return to.children(node);
    };
    let (subject, span) = (to.visit(written), to.span(node));
    let head = Span { end: to.span(written).end, ..span };
    let mut found = Match { span, head, subject, cases: Vec::new(), has_default: false };
    to.scoped(ScopeKind::Block, body, |to| {
        for part in body.parts().iter().flat_map(NodeExt::parts) {
            if !part.is("switch_label") {
                to.visit(part);
                continue;
            }
            found.has_default |= to.text(part).ends_with("default");
            for case in part.parts() {
                let name = to.span(case);
                found.cases.push(match case.kind() {
                    "identifier" => {
                        to.refer(name, Expression::Key { name, expected: Some(subject) })
                    }
                    "pattern" => to.first(case),
                    _ => to.visit(case),
                });
            }
        }
    });
    found.cases.retain(|case| *case != OPAQUE);
    to.model.matches.push(found);
    OPAQUE
}
