//! The kinds of node that several grammars spell alike.

use tree_sitter::Node;

use super::{Binding, Constant, Id, Lowering, Op};
use crate::node::NodeExt;

pub fn lower(to: &mut Lowering<'_>, node: Node<'_>) -> Id {
    let sign = |to: &Lowering<'_>| {
        node.field("operator").map_or("=".to_owned(), |it| to.text(it).to_owned())
    };
    match node.kind() {
        "identifier" | "type_identifier" | "package_identifier" => to.name(node),
        "this" | "self" | "super" => to.add(node, Op::This),
        "true" | "false" | "boolean_literal" => to
            .add(node, Op::Constant(Constant::Boolean(to.text(node).eq_ignore_ascii_case("true")))),
        "null" | "null_literal" | "nil" | "none" | "undefined" => {
            to.add(node, Op::Constant(Constant::Null))
        }
        "number"
        | "integer"
        | "int_literal"
        | "integer_literal"
        | "decimal_integer_literal"
        | "long_literal" => match to.text(node).trim_end_matches('L').replace('_', "").parse() {
            Ok(number) => to.add(node, Op::Constant(Constant::Number(number))),
            Err(_) => Lowering::NOTHING,
        },
        "string"
        | "string_literal"
        | "raw_string_literal"
        | "interpreted_string_literal"
        | "character_literal"
        | "char_literal"
        | "rune_literal" => to.template(node, Vec::new()),
        "parenthesized_expression"
        | "expression_statement"
        | "await"
        | "await_expression"
        | "else_clause"
        | "finally_clause"
        | "labeled_statement"
        | "sequence_expression"
        | "statement_list"
        | "synchronized_statement" => to.sequence(node),
        "block" | "statement_block" | "constructor_body" => {
            to.gather(node, node.parts(), Op::Block)
        }
        "array" | "list" | "tuple" | "set" | "array_initializer" | "array_expression"
        | "tuple_expression" | "collection_literal" => list(to, node),
        "binary_expression" | "binary_operator" | "boolean_operator" => {
            let (left, right) = (to.field(node, "left"), to.field(node, "right"));
            to.binary(node, &sign(to), left, right)
        }
        "unary_expression" | "not_operator" => {
            let operand = node.parts().last().copied();
            match to.text(node).chars().next() {
                Some('!' | 'n') => to.wrap(node, operand, Op::Not),
                Some('&') => to.wrap(node, operand, Op::Address),
                Some('*' | '<') => to.optional(operand),
                _ => to.gather(node, operand, Op::Opaque),
            }
        }
        "update_expression" | "inc_statement" | "dec_statement" => to.step(node, node.first_part()),
        "assignment_expression"
        | "augmented_assignment_expression"
        | "compound_assignment_expr" => {
            let sides = (to.field(node, "left"), to.field(node, "right"));
            to.update(node, &sign(to), sides, Binding::None)
        }
        "call" | "call_expression" => {
            let callee = to.field(node, "function");
            to.call(node, callee, false)
        }
        "if_statement" | "if_expression" | "ternary_expression" => {
            let [first, condition, then, otherwise] =
                ["initializer", "condition", "consequence", "alternative"]
                    .map(|it| to.field(node, it));
            let branch = to.branch(node, condition, then, otherwise);
            to.add(node, Op::Block(vec![first, branch]))
        }
        "while_statement" | "while_expression" | "loop_expression" => {
            let condition = node.field("condition").map(|it| to.visit(it));
            let body = to.field(node, "body");
            to.repeat(node, condition, body, Lowering::NOTHING)
        }
        "do_statement" => {
            let (body, condition) = (to.field(node, "body"), to.field(node, "condition"));
            do_while(to, node, body, condition)
        }
        "return_statement" | "return_expression" => to.wrap(node, node.first_part(), Op::Return),
        "throw_statement" | "raise_statement" => to.wrap(node, node.first_part(), Op::Throw),
        "break_statement" => to.wrap(node, None, Op::Break),
        "continue_statement" | "continue_expression" => to.add(node, Op::Continue),
        "assert_statement" => {
            let (condition, failure) =
                (to.optional(node.first_part()), to.wrap(node, None, Op::Throw));
            to.branch(node, condition, Lowering::NOTHING, failure)
        }
        "try_statement" | "try_with_resources_statement" => {
            let parts = [
                to.field(node, "resources"),
                to.field(node, "body"),
                to.optional(node.part("else_clause")),
            ];
            let clauses = node
                .parts()
                .into_iter()
                .filter(|it| it.is("catch_clause") || it.is("except_clause"));
            let handlers = clauses.map(|it| to.last(it)).collect();
            let (body, finally) = (
                to.add(node, Op::Sequence(parts.into())),
                to.optional(node.part("finally_clause")),
            );
            to.add(node, Op::Try { body, handlers, finally })
        }
        kind if kind.starts_with("import") || kind.ends_with("_type") => Lowering::NOTHING,
        _ if node.named_child_count() == 0 => Lowering::NOTHING,
        _ => to.gather(node, node.parts(), Op::Opaque),
    }
}

/// With a spread in it, no position is known.
fn list(to: &mut Lowering<'_>, node: Node<'_>) -> Id {
    let items = Vec::from_iter(node.parts().into_iter().map(|it| to.argument(it)));
    match items.iter().any(|it| it.is_spread) {
        true => to.add(
            node,
            Op::Record { class: None, entries: items.iter().map(|it| (None, it.value)).collect() },
        ),
        false => to.add(node, Op::List(items.iter().map(|it| it.value).collect())),
    }
}

pub fn do_while(to: &mut Lowering<'_>, node: Node<'_>, body: Id, condition: Id) -> Id {
    let end = to.wrap(node, None, Op::Break);
    let step = to.branch(node, condition, Lowering::NOTHING, end);
    to.repeat(node, None, body, step)
}
