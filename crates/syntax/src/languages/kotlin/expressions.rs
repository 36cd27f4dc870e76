//! What Kotlin's statements, expressions and types refer to.

use tree_sitter::Node;

use super::declarations::{self, written_type};
use crate::model::builder::{Builder, OPAQUE};
use crate::node::NodeExt;
use crate::{Argument, Expression, ExpressionId, LiteralKind, Match, ScopeKind, Span};

pub fn lower(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    match node.kind() {
        "simple_identifier" | "interpolated_identifier" if to.text(node) == "this" => to.this(),
        "simple_identifier" | "interpolated_identifier" => to.name(node, false),
        "type_identifier" => to.name(node, true),
        "user_type" => user_type(to, node),
        "nullable_type" | "parenthesized_type" | "receiver_type" | "type_projection"
        | "not_nullable_type" | "type_test" | "parameter" => {
            to.optional(written_type(node)).unwrap_or(OPAQUE)
        }
        "function_type" => {
            let receiver = to.optional(node.field("receiver"));
            let list =
                node.part("function_type_parameters").map(|it| it.parts()).unwrap_or_default();
            for name in list.iter().filter_map(|part| part.part("simple_identifier")) {
                to.builtin_name(name, "parameter");
            }
            let (parameters, result) = (to.all(list), to.optional(written_type(node)));
            to.add(Expression::FunctionType { receiver, parameters, result })
        }
        "this_expression" => {
            let label = node.first_part().inspect(|label| _ = to.name(*label, false));
            to.add(Expression::This { scope: to.scope, label: label.map(|label| to.span(label)) })
        }
        "super_expression" => match to.optional(written_type(node)) {
            Some(supertype) => to.typed(supertype),
            None => to.add(Expression::Super(to.scope)),
        },
        "navigation_expression" | "directly_assignable_expression" | "indexing_expression" => {
            let first = to.first(node);
            node.parts().into_iter().skip(1).fold(first, |base, suffix| follow(to, base, suffix))
        }
        "callable_reference" => {
            match node.part("type_identifier") {
                Some(owner) => {
                    let owner = to.name(owner, false);
                    to.member(owner, node.part("simple_identifier"))
                }
                None => to.first(node),
            };
            OPAQUE
        }
        "call_expression" => call(to, node),
        "constructor_invocation" => {
            let callee = to.first(node);
            let arguments = arguments(to, node);
            to.call(node, (callee, to.span(node.first_part().unwrap_or(node))), arguments);
            callee
        }
        "infix_expression" => match node.parts()[..] {
            [left, name, right] => {
                let base = to.visit(left);
                let (callee, value) = (to.member(base, Some(name)), to.visit(right));
                let argument = to.argument(right, value);
                to.call(node, (callee, to.span(left).to(to.span(name))), vec![argument])
            }
            _ => to.children(node),
        },
        "as_expression" => {
            let written = to.all(node.parts()).last().copied().unwrap_or(OPAQUE);
            to.typed(written)
        }
        "postfix_expression"
        | "parenthesized_expression"
        | "elvis_expression"
        | "explicit_delegation"
        | "delegation_specifier" => to.all(node.parts()).first().copied().unwrap_or(OPAQUE),
        "prefix_expression" | "annotated_lambda" => {
            to.all(node.parts()).last().copied().unwrap_or(OPAQUE)
        }
        "assignment" => {
            let is_plain = node.part("=").is_some();
            for (position, part) in node.parts().into_iter().enumerate() {
                if position == 0 && is_plain {
                    to.written(part)
                } else {
                    to.visit(part)
                };
            }
            OPAQUE
        }
        "string_literal" => {
            to.children(node);
            to.literal(node, LiteralKind::Text)
        }
        "character_literal" => to.literal(node, LiteralKind::Character),
        "integer_literal" | "hex_literal" | "bin_literal" => to.literal(node, LiteralKind::Integer),
        "long_literal" => to.literal(node, LiteralKind::Long),
        "real_literal" if to.text(node).ends_with(['f', 'F']) => {
            to.literal(node, LiteralKind::Float)
        }
        "real_literal" => to.literal(node, LiteralKind::Double),
        "boolean_literal" => to.literal(node, LiteralKind::Boolean),
        "null_literal" => to.literal(node, LiteralKind::Null),
        "label" => label(to, node),
        "when_expression" => {
            to.scoped(ScopeKind::Block, node, |to| when(to, node));
            OPAQUE
        }
        "statements" => to.block(node),
        _ => declarations::lower(to, node),
    }
}

/// `return@name` can name the function that the lambda is passed to, and must follow a rename.
fn label(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let name = to.span(node);
    let callee_of = |scope: crate::ScopeId| {
        let (span, source) = (to.model[scope].span, to.source);
        let before = source[..span.start as usize].trim_end();
        before.ends_with(name.of(source)).then_some(())
    };
    if to.model.outwards(to.scope).any(|scope| callee_of(scope).is_some()) {
        to.refer(name, Expression::Opaque);
    }
    OPAQUE
}

fn user_type(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let mut so_far = None;
    for part in node.parts() {
        so_far = Some(match so_far {
            None => to.visit(part),
            Some(base) if part.is("type_arguments") => {
                let arguments = to.all(part.parts());
                to.add(Expression::Apply { base, arguments })
            }
            Some(base) => to.member(base, Some(part)),
        });
    }
    so_far.unwrap_or(OPAQUE)
}

fn follow(to: &mut Builder<'_>, base: ExpressionId, suffix: Node<'_>) -> ExpressionId {
    match (suffix.kind(), suffix.part("simple_identifier")) {
        ("navigation_suffix", Some(name)) => {
            let member = to.member(base, Some(name));
            if to.text(suffix).starts_with("::") { OPAQUE } else { member }
        }
        ("indexing_suffix", _) => {
            to.children(suffix);
            to.add(Expression::Indexed(base))
        }
        _ => to.children(suffix),
    }
}

/// Those in the brackets of `holder`.
pub fn arguments(to: &mut Builder<'_>, holder: Node<'_>) -> Vec<Argument> {
    let argument = |node: Node<'_>| {
        let mut parts = node.parts();
        parts.retain(|part| !part.is("annotation"));
        let value = to.optional(parts.last().copied()).unwrap_or(OPAQUE);
        let mut argument = to.argument(node, value);
        argument.name = parts.first().filter(|_| parts.len() > 1).map(|name| to.span(*name));
        argument.is_spread = node.part("*").or(node.part("spread_expression")).is_some();
        argument
    };
    holder.part("value_arguments").iter().flat_map(NodeExt::parts).map(argument).collect()
}

fn call(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let (Some(mut head), Some(mut suffix)) = (node.first_part(), node.part("call_suffix")) else {
        return to.children(node);
    };
    let lambda = suffix.part("annotated_lambda");
    // The grammar may take the lambda after the brackets for a second call.
    if suffix.part("value_arguments").is_none()
        && let (Some(inner), Some(brackets)) = (head.first_part(), head.part("call_suffix"))
        && brackets.part("annotated_lambda").is_none()
    {
        (head, suffix) = (inner, brackets);
    }
    // It also takes `!name` and `a + name` for the callee.
    let mut is_operand = false;
    while !matches!(
        head.kind(),
        "navigation_expression"
            | "call_expression"
            | "indexing_expression"
            | "postfix_expression"
            | "parenthesized_expression"
            | "this_expression"
            | "super_expression"
    ) && head.kind().ends_with("_expression")
        && let Some((last, before)) = head.parts().split_last()
    {
        to.all(before.to_vec());
        (head, is_operand) = (*last, true);
    }
    let mut callee = to.visit(head);
    if let Some(list) = suffix.part("type_arguments") {
        let arguments = to.all(list.parts());
        callee = to.add(Expression::Apply { base: callee, arguments });
    }
    let mut arguments = arguments(to, suffix);
    if let Some(lambda) = lambda {
        let value = to.visit(lambda);
        arguments.push(Argument { is_trailing: true, ..to.argument(lambda, value) });
    }
    let call = to.call(node, (callee, to.span(head)), arguments);
    if is_operand { OPAQUE } else { call }
}

fn when(to: &mut Builder<'_>, node: Node<'_>) {
    let written = node.part("when_subject");
    let subject = written.and_then(|written| {
        let value = to.optional(written.parts().last().copied());
        if let Some(it) = written.part("variable_declaration") {
            declarations::variable(to, it, it, value)
        }
        value
    });
    let (mut cases, mut has_default) = (Vec::new(), false);
    for entry in node.parts().into_iter().filter(|part| part.is("when_entry")) {
        has_default |= entry.part("when_condition").is_none();
        for part in entry.parts() {
            match part.is("when_condition") {
                true => cases.push(to.first(part)),
                false => _ = to.visit(part),
            }
        }
    }
    if let (Some(subject), Some(written)) = (subject, written) {
        let span = to.span(node);
        let head = Span { end: to.span(written).end, ..span };
        to.model.matches.push(Match { span, head, subject, cases, has_default });
    }
}
