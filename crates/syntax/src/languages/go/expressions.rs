//! What Go's statements, expressions and types refer to.

use tree_sitter::Node;

use super::declarations;
use crate::model::builder::{Builder, OPAQUE};
use crate::node::NodeExt;
use crate::{DeclarationKind, Expression, ExpressionId, LiteralKind, Match, ScopeKind, Span};

pub fn lower(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    match node.kind() {
        "identifier" if to.text(node) == "_" => OPAQUE,
        "identifier" | "package_identifier" => to.name(node, false),
        "type_identifier" => to.name(node, true),
        "label_name" => to.builtin_name(node, "label"),
        "selector_expression" | "qualified_type" => {
            let base = to.first(node);
            to.member(base, node.field("field").or(node.field("name")))
        }
        "call_expression" => call(to, node),
        "composite_literal" => {
            let written = to.field(node, "type");
            let value = to.typed(written);
            node.field("body").inspect(|body| elements(to, *body, value));
            value
        }
        "index_expression" | "generic_type" | "type_instantiation_expression" => {
            let base = to.first(node);
            let list = node.field("type_arguments");
            let arguments = to.all(list.map_or_else(|| node.parts().split_off(1), |it| it.parts()));
            to.add(Expression::Apply { base, arguments })
        }
        "slice_expression" => to.all(node.parts()).first().copied().unwrap_or(OPAQUE),
        "unary_expression" => match (to.field(node, "operand"), to.text(node).as_bytes().first()) {
            (operand, Some(b'&' | b'*')) => operand,
            (operand, Some(b'<')) => to.add(Expression::Indexed(operand)),
            _ => OPAQUE,
        },
        "type_assertion_expression" | "type_conversion_expression" => {
            to.field(node, "operand");
            let written = to.field(node, "type");
            to.typed(written)
        }
        "parenthesized_expression" | "parenthesized_type" | "pointer_type" => to.first(node),
        "type_elem" | "type_constraint" if node.named_child_count() == 1 => to.first(node),
        "slice_type" | "array_type" | "implicit_length_array_type" | "channel_type" => {
            let element = to.all(node.parts()).last().copied();
            to.builtin(
                if node.is("channel_type") { "chan" } else { "slice" },
                element.into_iter().collect(),
            )
        }
        "map_type" => {
            let arguments = to.all(node.parts());
            to.builtin("map", arguments)
        }
        "struct_type" | "interface_type" => {
            let id = to.define(DeclarationKind::Class, None, node);
            to.inside(id, ScopeKind::Members, node, |to| declarations::members(to, id, node));
            to.add(Expression::Anonymous(id))
        }
        "function_type" | "func_literal" => declarations::function_value(to, node),
        "interpreted_string_literal" | "raw_string_literal" => to.literal(node, LiteralKind::Text),
        "int_literal" => to.literal(node, LiteralKind::Integer),
        "float_literal" => to.literal(node, LiteralKind::Double),
        "true" | "false" => to.literal(node, LiteralKind::Boolean),
        "nil" => to.literal(node, LiteralKind::Null),
        "package_clause" => OPAQUE,
        "import_spec" => declarations::import(to, node),
        "function_declaration" | "method_declaration" => declarations::function(to, node),
        "type_spec" | "type_alias" => declarations::type_spec(to, node),
        "const_declaration" | "var_declaration" => declarations::values(to, node),
        "short_var_declaration" | "assignment_statement" | "range_clause" | "receive_statement" => {
            declarations::assignment(to, node)
        }
        "expression_switch_statement" | "type_switch_statement" => {
            to.scoped(ScopeKind::Block, node, |to| switch(to, node));
            OPAQUE
        }
        "block" | "if_statement" | "for_statement" | "communication_case" | "default_case" => {
            to.block(node)
        }
        _ => to.children(node),
    }
}

fn call(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let Some(function) = node.field("function") else { return to.children(node) };
    let callee = to.visit(function);
    to.field(node, "type_arguments");
    let mut arguments = Vec::new();
    for part in node.field("arguments").iter().flat_map(NodeExt::parts) {
        let value = to.visit(part);
        let mut argument = to.argument(part, value);
        argument.is_spread = part.is("variadic_argument");
        arguments.push(argument);
    }
    let first = arguments.first().map(|argument| argument.value);
    let call = to.call(node, (callee, to.span(function)), arguments);
    match (to.text(function), first) {
        ("new" | "make", Some(written)) => to.typed(written),
        ("append", Some(slice)) => slice,
        _ => call,
    }
}

/// The inside of a literal of the type of `whole`.
fn elements(to: &mut Builder<'_>, body: Node<'_>, whole: ExpressionId) {
    let is_collection = matches!(to.model[whole], Expression::Typed(written)
        if matches!(to.model[written], Expression::Builtin { .. }));
    for element in body.parts() {
        let key = element.field("key").and_then(|key| key.first_part());
        match key {
            Some(key) if key.is("identifier") && !is_collection => {
                let name = to.span(key);
                let key = to.refer(name, Expression::Key { name, expected: Some(whole) });
                to.mark(key, |reference| reference.is_write = true);
            }
            Some(key) if key.is("literal_value") => _ = to.deeper(|to| elements(to, key, OPAQUE)),
            _ => _ = to.optional(key),
        }
        match element.field("value").unwrap_or(element).first_part() {
            Some(inner) if inner.is("literal_value") => {
                let item = to.add(Expression::Indexed(whole));
                to.deeper(|to| elements(to, inner, item));
            }
            value => _ = to.optional(value),
        }
    }
}

fn switch(to: &mut Builder<'_>, node: Node<'_>) {
    to.field(node, "initializer");
    let (written, span) = (node.field("value"), to.span(node));
    let subject = to.optional(written);
    if let (Some(alias), Some(written)) =
        (node.field("alias").and_then(|it| it.first_part()), written)
    {
        let id = to.local(alias, alias, None);
        to[id].visible_from = to.span(written).end;
    }
    let (mut cases, mut has_default) = (Vec::new(), false);
    for arm in node.parts().into_iter().filter(|part| part.kind().ends_with("_case")) {
        has_default |= arm.is("default_case");
        let labels = arm.field("value").map_or_else(|| arm.fields("type"), |list| list.parts());
        cases.extend(to.all(labels));
        arm.part("statement_list").map(|body| to.block(body));
    }
    if let (Some(subject), Some(written)) = (subject, written) {
        let head = Span { end: to.span(written).end, ..span };
        to.model.matches.push(Match { span, head, subject, cases, has_default });
    }
}
