//! What Python does with values.

use tree_sitter::Node;

use crate::flow::{Arm, Binding, Id, Lowering, Op, Parameter};
use crate::node::NodeExt;

pub fn lower(to: &mut Lowering<'_>, node: Node<'_>) -> Option<Id> {
    Some(match node.kind() {
        "class_definition" => to.members(node.field("body")),
        "decorated_definition" => to.field(node, "definition"),
        "function_definition" | "lambda" => function(to, node),
        "block" | "with_statement" | "with_clause" | "with_item" | "as_pattern_target" => {
            to.sequence(node)
        }
        "as_pattern" => {
            let (value, target) = (
                to.optional(node.first_part()),
                to.optional(node.field("alias").and_then(|it| it.first_part())),
            );
            to.assign(node, target, value, Binding::Function)
        }
        "assignment" | "augmented_assignment" => {
            let sides = (to.field(node, "left"), to.field(node, "right"));
            to.update(
                node,
                node.field("operator").map_or("=", |it| to.text(it)),
                sides,
                Binding::Function,
            )
        }
        "named_expression" => {
            let (target, value) = (to.field(node, "name"), to.field(node, "value"));
            to.assign(node, target, value, Binding::Function)
        }
        "global_statement" | "nonlocal_statement" => {
            let names =
                node.parts().into_iter().map(|it| to.add(it, Op::Outer(to.span(it)))).collect();
            to.add(node, Op::Opaque(names))
        }
        "pattern_list" | "tuple_pattern" | "list_pattern" | "expression_list" => {
            to.gather(node, node.parts(), Op::List)
        }
        "list_splat_pattern" | "dictionary_splat_pattern" => {
            to.wrap(node, node.first_part(), Op::Part)
        }
        "attribute" => to.member(node, "object", "attribute")?,
        "subscript" if node.field("subscript")?.is("slice") => {
            to.wrap(node, node.field("value"), Op::Part)
        }
        "subscript" => to.index(node, "value", "subscript"),
        "string" => {
            let holes = node.parts().into_iter().filter(|it| it.is("interpolation"));
            let holes = holes.map(|it| (to.span(it), to.field(it, "expression"))).collect();
            to.template(node, holes)
        }
        "concatenated_string" => to.gather(node, node.parts(), Op::Text),
        "dictionary" => {
            let entries = node.parts().into_iter().map(|it| match it.field("key") {
                Some(key) => (Some(to.visit(key)), to.field(it, "value")),
                None => (None, to.last(it)),
            });
            let entries = entries.collect();
            to.add(node, Op::Record { class: None, entries })
        }
        "list_comprehension"
        | "set_comprehension"
        | "dictionary_comprehension"
        | "generator_expression" => comprehension(to, node),
        "comparison_operator" => {
            let [left, right] = node.parts()[..] else { return None };
            let sign = &to.source[left.end_byte()..right.start_byte()];
            let (left, right) = (to.visit(left), to.visit(right));
            to.binary(node, sign, left, right)
        }
        "conditional_expression" => {
            let [then, condition, otherwise] = to.all(node.parts())[..] else { return None };
            to.branch(node, condition, then, otherwise)
        }
        "if_statement" => {
            let clauses = [node].into_iter().chain(node.fields("alternative")).collect::<Vec<_>>();
            clauses.into_iter().rev().fold(Lowering::NOTHING, |otherwise, clause| {
                match clause.field("condition") {
                    Some(condition) => {
                        let (condition, then) =
                            (to.visit(condition), to.field(clause, "consequence"));
                        to.branch(node, condition, then, otherwise)
                    }
                    None => to.field(clause, "body"),
                }
            })
        }
        "for_statement" => {
            let [target, items, body, after] =
                ["left", "right", "body", "alternative"].map(|it| to.field(node, it));
            let (repeat, after) = (
                to.for_each(node, (target, Binding::Function), items, body),
                to.branch(node, Lowering::NOTHING, after, Lowering::NOTHING),
            );
            to.add(node, Op::Sequence(vec![repeat, after]))
        }
        "match_statement" => {
            let subject = to.field(node, "subject");
            let arms = node.field("body")?.parts().into_iter().map(|it| arm(to, it)).collect();
            to.add(node, Op::Switch { subject, arms })
        }
        // A generator gives what it yields, and goes on.
        "yield" => {
            let given = to.wrap(node, node.first_part(), Op::Return);
            to.branch(node, Lowering::NOTHING, given, Lowering::NOTHING)
        }
        _ => return None,
    })
}

fn function(to: &mut Lowering<'_>, node: Node<'_>) -> Id {
    let name = node.field("name");
    let function = to.function(node, name, |to, function| {
        for part in node.field("parameters").iter().flat_map(NodeExt::parts) {
            let inner = part
                .field("name")
                .or(part.first_part().filter(|_| part.is("typed_parameter")))
                .unwrap_or(part);
            let is_rest = inner.kind().ends_with("splat_pattern");
            let Some(name) = (if is_rest { inner.first_part() } else { Some(inner) })
                .filter(|it| it.is("identifier"))
            else {
                continue;
            };
            if function.parameters.is_empty() && matches!(to.text(name), "self" | "cls") {
                function.receiver = Some(to.span(name));
                continue;
            }
            let (pattern, default) = (to.name(name), part.field("value").map(|it| to.visit(it)));
            function.parameters.push(Parameter { default, is_rest, ..to.parameter(part, pattern) });
        }
        function.body = if name.is_some() {
            to.field(node, "body")
        } else {
            to.wrap(node, node.field("body"), Op::Return)
        };
    });
    if name.is_some() { to.declared(node, name, function) } else { function }
}

fn comprehension(to: &mut Lowering<'_>, node: Node<'_>) -> Id {
    let body = node.field("body");
    let mut made =
        to.optional(body.map(|it| it.field("value").filter(|_| it.is("pair")).unwrap_or(it)));
    for clause in node.parts().into_iter().skip(1).rev() {
        made = match clause.field("left") {
            Some(left) => {
                let (target, value) =
                    (to.visit(left), to.wrap(clause, clause.field("right"), Op::Part));
                let bind = to.add(clause, Op::Assign { target, value, binding: Binding::Block });
                to.add(node, Op::Block(vec![bind, made]))
            }
            None => {
                let condition = to.last(clause);
                to.branch(node, condition, made, Lowering::NOTHING)
            }
        };
    }
    to.add(node, Op::Record { class: None, entries: vec![(Some(Lowering::NOTHING), made)] })
}

fn arm(to: &mut Lowering<'_>, node: Node<'_>) -> Arm {
    let mut arm = Arm { body: to.field(node, "consequence"), ..Arm::default() };
    let pattern = node.part("case_pattern").and_then(|it| it.first_part());
    let choices = pattern
        .iter()
        .flat_map(|it| if it.is("union_pattern") { it.parts() } else { vec![*it] })
        .collect::<Vec<_>>();
    let is_literal =
        |it: &Node<'_>| matches!(it.kind(), "string" | "integer" | "true" | "false" | "none");
    if choices.iter().all(is_literal) && node.field("guard").is_none() {
        arm.tests = to.all(choices);
        return arm;
    }
    let (mut pending, mut names) = (choices, Vec::new());
    while let Some(part) = pending.pop() {
        match part.kind() {
            "identifier" => {
                let name = to.name(part);
                names.push(to.add(part, Op::Part(name)));
            }
            "dotted_name" if part.named_child_count() > 1 => {}
            kind => pending.extend(
                part.parts()
                    .into_iter()
                    .skip(usize::from(matches!(kind, "class_pattern" | "keyword_pattern"))),
            ),
        }
    }
    Arm { pattern: Some(to.add(node, Op::List(names))), ..arm }
}
