//! What Kotlin does with values.

use tree_sitter::Node;

use crate::flow::{Argument, Arm, Binding, Constant, Id, Lowering, Op, Parameter, do_while};
use crate::node::NodeExt;

pub fn lower(to: &mut Lowering<'_>, node: Node<'_>) -> Option<Id> {
    Some(match node.kind() {
        "class_declaration" | "object_declaration" | "companion_object" => {
            to.members(node.part("class_body").or(node.part("enum_class_body")))
        }
        "function_declaration" | "anonymous_function" | "lambda_literal" => function(to, node),
        "simple_identifier" | "interpolated_identifier" => to.name(node),
        "this_expression" | "super_expression" => to.add(node, Op::This),
        "statements" => to.gather(node, node.parts(), Op::Block),
        "control_structure_body"
        | "annotated_lambda"
        | "spread_expression"
        | "when_condition"
        | "property_delegate" => to.last(node),
        "variable_declaration" => to.optional(node.first_part()),
        "multi_variable_declaration" => to.gather(node, node.parts(), Op::List),
        "property_declaration" | "when_subject" => {
            let name =
                node.part("variable_declaration").or(node.part("multi_variable_declaration"));
            let value = node
                .part("=")
                .and_then(|it| it.next_named_sibling())
                .or(node.part("property_delegate"));
            let Some(name) = name else { return Some(to.last(node)) };
            let (target, value) = (to.visit(name), to.optional(value));
            to.assign(node, target, value, Binding::Block)
        }
        "assignment" => {
            let sides = (to.optional(node.first_part()), to.last(node));
            to.update(node, to.text(node.child(1)?), sides, Binding::None)
        }
        "navigation_expression"
        | "indexing_expression"
        | "directly_assignable_expression"
        | "call_expression" => {
            let first = to.optional(node.first_part());
            node.parts().into_iter().skip(1).fold(first, |base, suffix| follow(to, base, suffix))
        }
        "callable_reference" => to.last(node),
        "postfix_expression" if to.text(node).ends_with("!!") => to.optional(node.first_part()),
        "postfix_expression" => to.step(node, node.first_part()),
        "prefix_expression" => match to.text(node.child(0)?) {
            "!" => to.wrap(node, node.parts().last().copied(), Op::Not),
            "++" | "--" => to.step(node, node.parts().last().copied()),
            "-" => return None,
            _ => to.last(node),
        },
        "as_expression" => {
            let value = to.optional(node.first_part());
            to.add(node, Op::Cast(value, to.span(*node.parts().last()?)))
        }
        "additive_expression"
        | "multiplicative_expression"
        | "comparison_expression"
        | "equality_expression"
        | "conjunction_expression"
        | "disjunction_expression"
        | "elvis_expression"
        | "check_expression" => {
            let [left, right] = node.parts()[..] else { return None };
            let sign = crate::Span { start: to.span(left).end, end: to.span(right).start }
                .of(to.source)
                .trim();
            let (left, right) = (to.visit(left), to.visit(right));
            to.binary(node, if sign == "is" { "" } else { sign }, left, right)
        }
        "infix_expression" => match node.parts()[..] {
            [left, name, right] if to.text(name) == "to" => {
                to.gather(node, [left, right], Op::List)
            }
            [left, name, right] => {
                let base = to.visit(left);
                let (callee, arguments) =
                    (to.add(node, Op::Member(base, to.span(name))), vec![to.argument(right)]);
                to.add(node, Op::Call { callee, arguments, is_new: false })
            }
            _ => return None,
        },
        "string_literal" => {
            let holes =
                node.parts().into_iter().filter(|it| it.kind().starts_with("interpolated_"));
            let holes = holes.map(|it| {
                let (span, width) = (to.span(it), u32::from(it.is("interpolated_expression")));
                let value = if width == 0 { to.name(it) } else { interpolated(to, it) };
                (crate::Span { start: span.start - 1 - width, end: span.end + width }, value)
            });
            let holes = holes.collect();
            to.template(node, holes)
        }
        "jump_expression" => {
            let (text, value) =
                (to.text(node), node.parts().into_iter().find(|it| !it.is("label")));
            match text.as_bytes().first()? {
                b'r' => to.wrap(node, value, Op::Return),
                b't' => to.wrap(node, value, Op::Throw),
                b'b' => to.wrap(node, None, Op::Break),
                _ => to.add(node, Op::Continue),
            }
        }
        "for_statement" => {
            let parts = Vec::from_iter(node.parts().into_iter().filter(|it| !it.is("annotation")));
            let [target, items, body] = [0, 1, 2].map(|at| to.optional(parts.get(at).copied()));
            to.for_each(node, (target, Binding::Block), items, body)
        }
        "while_statement" | "do_while_statement" => {
            let condition =
                to.optional(node.parts().into_iter().find(|it| !it.is("control_structure_body")));
            let body = to.optional(node.part("control_structure_body"));
            match node.is("while_statement") {
                true => to.repeat(node, Some(condition), body, Lowering::NOTHING),
                false => do_while(to, node, body, condition),
            }
        }
        "try_expression" => {
            let body = to.optional(node.part("statements"));
            let clauses = node.parts().into_iter().filter(|it| it.is("catch_block"));
            let handlers = clauses.map(|it| to.optional(it.part("statements"))).collect();
            let finally =
                to.optional(node.part("finally_block").and_then(|it| it.part("statements")));
            to.add(node, Op::Try { body, handlers, finally })
        }
        "when_expression" => {
            let subject = match node.part("when_subject") {
                Some(subject) => to.visit(subject),
                None => to.add(node, Op::Constant(Constant::Boolean(true))),
            };
            let arms = node.parts().into_iter().filter(|it| it.is("when_entry")).map(|it| Arm {
                tests: to.all(it.parts().into_iter().filter(|it| it.is("when_condition"))),
                body: to.optional(it.part("control_structure_body")),
                ..Arm::default()
            });
            let arms = arms.collect();
            to.add(node, Op::Switch { subject, arms })
        }
        _ => return None,
    })
}

/// The grammar gives the expression in `${…}` no kind of its own, so it is parsed again.
fn interpolated(to: &mut Lowering<'_>, node: Node<'_>) -> Id {
    let again =
        to.embedded(("(", ")\n"), to.span(node), |to, root| Some(to.last(root.first_part()?)));
    again.unwrap_or(Lowering::NOTHING)
}

fn function(to: &mut Lowering<'_>, node: Node<'_>) -> Id {
    let name = node.part("simple_identifier");
    let Some(body) = node.part("function_body").or(Some(node).filter(|it| it.is("lambda_literal")))
    else {
        return Lowering::NOTHING;
    };
    let function = to.function(node, name, |to, function| {
        let list = node.part("function_value_parameters").or(node.part("lambda_parameters"));
        let mut modifiers = None;
        for part in list.iter().flat_map(NodeExt::parts) {
            if part.is("parameter_modifiers") {
                modifiers = Some(part);
            } else if part.is("parameter") || part.kind().ends_with("variable_declaration") {
                let pattern = if part.is("parameter") {
                    to.optional(part.first_part())
                } else {
                    to.visit(part)
                };
                let span = to.span(modifiers.take().unwrap_or(part)).to(to.span(part));
                function.parameters.push(Parameter {
                    pattern,
                    span,
                    default: None,
                    is_rest: span.of(to.source).starts_with("vararg "),
                });
            } else if let Some(last) = function.parameters.last_mut() {
                last.default = Some(to.visit(part));
            }
        }
        function.body = match body.part("statements") {
            statements if node.is("lambda_literal") => to.wrap(body, statements, Op::Return),
            None => to.wrap(body, body.first_part(), Op::Return),
            statements => to.optional(statements),
        };
    });
    if name.is_some() { to.declared(node, name, function) } else { function }
}

fn follow(to: &mut Lowering<'_>, base: Id, suffix: Node<'_>) -> Id {
    let span = to.flow.span(base).to(to.span(suffix));
    let op = match to.flow[base].clone() {
        // The grammar takes `!name` and `a + name` for the callee.
        Op::Binary(operator, left, right) => Op::Binary(operator, left, follow(to, right, suffix)),
        Op::Not(operand) => Op::Not(follow(to, operand, suffix)),
        Op::Return(value) => Op::Return(follow(to, value, suffix)),
        Op::Throw(value) => Op::Throw(follow(to, value, suffix)),
        // It also takes the lambda after the brackets for a second call.
        Op::Call { callee, arguments: given, is_new }
            if suffix.is("call_suffix") && suffix.part("value_arguments").is_none() =>
        {
            Op::Call { callee, arguments: [given, arguments(to, suffix)].concat(), is_new }
        }
        _ => match (suffix.kind(), suffix.part("simple_identifier")) {
            ("call_suffix", _) => {
                let typed = suffix
                    .part("type_arguments")
                    .map(|it| to.add_at(span, Op::Cast(base, to.span(it))));
                Op::Call {
                    callee: typed.unwrap_or(base),
                    arguments: arguments(to, suffix),
                    is_new: false,
                }
            }
            ("indexing_suffix", _) => Op::Index(base, to.last(suffix)),
            (_, Some(name)) => Op::Member(base, to.span(name)),
            _ => return base,
        },
    };
    to.add_at(span, op)
}

fn arguments(to: &mut Lowering<'_>, suffix: Node<'_>) -> Vec<Argument> {
    let written = suffix.part("value_arguments").map(|it| it.parts()).unwrap_or_default();
    let argument = |node: Node<'_>| Argument {
        name: node.part("=").and(node.first_part()).map(|it| to.span(it)),
        value: to.last(node),
        is_spread: to.text(node).starts_with('*'),
    };
    written.into_iter().chain(suffix.part("annotated_lambda")).map(argument).collect()
}
