//! What Rust's expressions and types refer to.

use tree_sitter::Node;

use super::patterns::bind;
use super::{declarations, macros};
use crate::model::builder::{Builder, OPAQUE};
use crate::node::NodeExt;
use crate::{DeclarationKind, Expression, ExpressionId, LiteralKind, Match, ScopeKind, Span};

pub fn lower(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    match node.kind() {
        "identifier" | "type_identifier" if to.text(node) == "Self" => {
            to.refer(to.span(node), Expression::This { scope: to.scope, label: None })
        }
        "identifier" => to.name(node, false),
        "type_identifier" | "primitive_type" => to.name(node, true),
        "self" => to.this(),
        "scoped_identifier" | "scoped_type_identifier" => path(to, node, None),
        "lifetime" | "label" => {
            node.first_part().map_or(OPAQUE, |it| to.builtin_name(it, "lifetime"))
        }
        "field_expression" => {
            let (base, field) = (to.field(node, "value"), node.field("field"));
            match field.and_then(|field| to.text(field).parse().ok()) {
                Some(position) => to.part(base, position),
                None => to.member(base, field),
            }
        }
        "generic_type" | "generic_function" | "generic_type_with_turbofish" => {
            let base = to.first(node);
            let list = node.field("type_arguments").map(|it| it.parts()).unwrap_or_default();
            let mut arguments = Vec::new();
            for part in list {
                // As in `Iterator<Item: Copy>`, which names an associated type.
                if part.next_named_sibling().is_some_and(|it| it.is("trait_bounds")) {
                    to.member(OPAQUE, Some(part));
                    continue;
                }
                let argument = to.visit(part);
                arguments.extend((!part.is("lifetime")).then_some(argument));
            }
            to.add(Expression::Apply { base, arguments })
        }
        "type_binding" => {
            to.member(OPAQUE, node.field("name"));
            to.field(node, "type")
        }
        "reference_type"
        | "pointer_type"
        | "dynamic_type"
        | "abstract_type"
        | "bracketed_type"
        | "qualified_type"
        | "higher_ranked_trait_bound"
        | "reference_expression"
        | "parenthesized_expression"
        | "await_expression"
        | "unary_expression" => to.all(node.parts()).last().copied().unwrap_or(OPAQUE),
        "bounded_type" => to.all(node.parts()).first().copied().unwrap_or(OPAQUE),
        "array_type" => {
            let element = to.all(node.parts()).into_iter().take(1).collect();
            to.builtin("slice", element)
        }
        "tuple_type" | "tuple_expression" => {
            let parts = to.all(node.parts());
            to.add(Expression::Tuple(parts))
        }
        "function_type" => {
            to.field(node, "trait");
            let list = node.field("parameters").map(|it| it.parts()).unwrap_or_default();
            let written = |part| {
                if Node::is(&part, "parameter") { part.field("type").unwrap_or(part) } else { part }
            };
            let parameters = to.all(list.into_iter().map(written).collect());
            let result = to.optional(node.field("return_type"));
            to.add(Expression::FunctionType { receiver: None, parameters, result })
        }
        "call_expression" => call(to, node),
        "struct_expression" => struct_literal(to, node),
        "try_expression" => {
            let result = to.first(node);
            to.add(Expression::Unwrapped(result))
        }
        "index_expression" => {
            let base = to.all(node.parts()).first().copied().unwrap_or(OPAQUE);
            let is_range = node.parts().last().is_some_and(|index| index.is("range_expression"));
            if is_range { base } else { to.add(Expression::Indexed(base)) }
        }
        "type_cast_expression" => {
            to.field(node, "value");
            let written = to.field(node, "type");
            to.typed(written)
        }
        "assignment_expression" => {
            node.field("left").map(|left| to.written(left));
            to.field(node, "right");
            OPAQUE
        }
        "string_literal" | "raw_string_literal" => to.literal(node, LiteralKind::Text),
        "integer_literal" => to.literal(node, LiteralKind::Integer),
        "boolean_literal" => to.literal(node, LiteralKind::Boolean),
        "closure_expression" => to.lambda(node, |to| closure(to, node)),
        "let_declaration" | "let_condition" => {
            let value = to.optional(node.field("value"));
            to.field(node, "alternative");
            declarations::binding(to, DeclarationKind::Variable, node, value);
            OPAQUE
        }
        "if_expression" => {
            let mut value = OPAQUE;
            to.scoped(ScopeKind::Block, node.field("consequence").unwrap_or(node), |to| {
                to.current().span.start = to.span(node).start;
                to.field(node, "condition");
                value = to.field(node, "consequence");
            });
            to.field(node, "alternative");
            value
        }
        "while_expression" => to.block(node),
        "for_expression" => {
            let iterated = to.field(node, "value");
            let element = to.add(Expression::Element(iterated));
            to.optional(node.part("label"));
            to.scoped(ScopeKind::Block, node, |to| {
                if let (Some(pattern), Some(value)) = (node.field("pattern"), node.field("value")) {
                    bind(to, pattern, value, element);
                }
                to.field(node, "body")
            });
            OPAQUE
        }
        "match_expression" => match_expression(to, node),
        "block" => {
            let mut value = OPAQUE;
            to.scoped(ScopeKind::Block, node, |to| value = declarations::items(to, node));
            value
        }
        "macro_invocation" => macros::invocation(to, node),
        _ => declarations::lower(to, node),
    }
}

/// `a::b::c`, after `prefix` inside the braces of a `use`.
pub fn path(to: &mut Builder<'_>, node: Node<'_>, prefix: Option<ExpressionId>) -> ExpressionId {
    let (name, scope) = (to.span(node), to.scope);
    match (node.kind(), prefix) {
        ("scoped_identifier" | "scoped_type_identifier", _) => {
            let base = node.field("path").and_then(|base| to.deeper(|to| path(to, base, prefix)));
            base.inspect(|&base| to.mark(base, |reference| reference.is_type = true));
            node.field("name").map_or(OPAQUE, |last| match base {
                Some(base) if last.is("super") => {
                    to.add(Expression::Member { base, name: to.span(last) })
                }
                Some(base) => to.member(base, Some(last)),
                None => to.name(last, true),
            })
        }
        ("self", Some(prefix)) => prefix,
        ("super", Some(base)) => to.add(Expression::Member { base, name }),
        ("self" | "super" | "crate", None) => {
            to.add(Expression::Name { name, scope, is_type: true })
        }
        ("identifier", Some(base)) => to.member(base, Some(node)),
        ("identifier", None) if to.text(node) != "Self" => to.name(node, true),
        _ => to.visit(node),
    }
}

fn call(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let Some(function) = node.field("function") else { return to.children(node) };
    let mut callee = to.visit(function);
    // In brackets, a member is a field and no method.
    if function.is("parenthesized_expression") {
        let held = to.add(Expression::TypeOf(callee));
        callee = to.typed(held);
    }
    let parts = node.field("arguments").map(|it| it.parts()).unwrap_or_default();
    let argument = |part| {
        let value = to.visit(part);
        to.argument(part, value)
    };
    let arguments = parts.into_iter().filter(|it| !it.is("attribute_item")).map(argument).collect();
    to.call(node, (callee, to.span(function)), arguments)
}

fn struct_literal(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let written = to.field(node, "name");
    let whole = to.typed(written);
    for part in node.field("body").iter().flat_map(NodeExt::parts) {
        let shorthand = part.part("identifier").filter(|_| part.is("shorthand_field_initializer"));
        let name = shorthand.or(part.field("field").filter(|it| it.is("field_identifier")));
        if let Some(name) = shorthand {
            let value = to.name(name, false);
            to.mark(value, |reference| reference.is_shorthand = true);
        } else {
            to.visit(part.field("value").unwrap_or(part));
        }
        let key = to.member(whole, name);
        to.mark(key, |key| (key.is_write, key.is_shorthand) = (true, shorthand.is_some()));
    }
    whole
}

fn closure(to: &mut Builder<'_>, node: Node<'_>) {
    // A `_` is no named node, and still takes a position.
    let is_parameter = |it: &Node| it.is_named() && !it.is_extra() || it.is("_");
    let all = node.field("parameters").map(|it| Vec::from_iter(it.children(&mut it.walk())));
    let parameters = all.into_iter().flatten().filter(is_parameter).enumerate();
    for (position, part) in parameters.filter(|it| it.1.is_named()) {
        let given = to.lambda_parameter(position);
        match part.is("parameter") {
            true => _ = declarations::binding(to, DeclarationKind::Variable, part, Some(given)),
            false => drop(bind(to, part, part, given)),
        }
    }
    to.field(node, "return_type");
    to.field(node, "body");
}

fn match_expression(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let (Some(written), Some(body)) = (node.field("value"), node.field("body")) else {
        return to.children(node);
    };
    let (subject, span) = (to.visit(written), to.span(node));
    let head = Span { end: to.span(written).end, ..span };
    let mut found = Match { span, head, subject, cases: Vec::new(), has_default: false };
    let mut values = Vec::new();
    for arm in body.parts() {
        let Some(guarded) = arm.field("pattern") else { continue };
        to.scoped(ScopeKind::Block, arm, |to| {
            let (pattern, guard) =
                (guarded.child(0).unwrap_or(guarded), guarded.field("condition"));
            let cases = bind(to, pattern, pattern, subject);
            found.has_default |= cases.is_empty() && guard.is_none();
            found.cases.extend(cases);
            to.optional(guard);
            values.push(to.field(arm, "value"));
        });
    }
    to.model.matches.push(found);
    values.into_iter().find(|value| *value != OPAQUE).unwrap_or(OPAQUE)
}
