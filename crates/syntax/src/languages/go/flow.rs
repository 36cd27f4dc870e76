//! What Go does with values.

use tree_sitter::Node;

use crate::flow::{Arm, Binding, Constant, Id, Lowering, Op, Parameter};
use crate::node::NodeExt;

pub fn lower(to: &mut Lowering<'_>, node: Node<'_>) -> Option<Id> {
    Some(match node.kind() {
        "type_declaration" => Lowering::NOTHING,
        "function_declaration" | "method_declaration" | "func_literal" => function(to, node)?,
        "var_declaration" | "const_declaration" | "var_spec_list" | "go_statement"
        | "defer_statement" | "literal_element" => to.sequence(node),
        "var_spec" | "const_spec" => {
            let names = node.fields("name");
            let values = node.field("value").map(|it| it.parts()).unwrap_or_default();
            match values.is_empty() {
                true => {
                    let each = names
                        .into_iter()
                        .map(|name| bind(to, node, (vec![name], Vec::new()), "=", Binding::Block))
                        .collect();
                    to.add(node, Op::Sequence(each))
                }
                false => bind(to, node, (names, values), "=", Binding::Block),
            }
        }
        "short_var_declaration" | "assignment_statement" | "receive_statement" => {
            let right = node.field("right")?;
            let sides = (
                node.field("left")?.parts(),
                if right.is("expression_list") { right.parts() } else { vec![right] },
            );
            let sign = node.field("operator").map(|it| to.text(it));
            bind(
                to,
                node,
                sides,
                sign.unwrap_or("="),
                if sign.is_some() { Binding::None } else { Binding::Block },
            )
        }
        "send_statement" => {
            let (channel, value) = (to.field(node, "channel"), to.field(node, "value"));
            let target = to.add(node, Op::Index(channel, Lowering::NOTHING));
            to.assign(node, target, value, Binding::None)
        }
        "expression_list" if node.named_child_count() == 1 => to.last(node),
        "expression_list" => to.gather(node, node.parts(), Op::List),
        "selector_expression" => to.member(node, "operand", "field")?,
        "qualified_type" => to.member(node, "package", "name")?,
        "index_expression" => to.index(node, "operand", "index"),
        "slice_expression" => to.wrap(node, node.field("operand"), Op::Part),
        "type_assertion_expression" | "type_conversion_expression" => {
            let value = to.field(node, "operand");
            to.add(node, Op::Cast(value, to.span(node.field("type")?)))
        }
        "composite_literal" => literal(to, node.field("body")?, node.field("type")),
        "literal_value" => literal(to, node, None),
        "for_statement" => repeat(to, node),
        "expression_switch_statement" | "type_switch_statement" | "select_statement" => {
            switch(to, node)
        }
        _ => return None,
    })
}

fn function(to: &mut Lowering<'_>, node: Node<'_>) -> Option<Id> {
    let body = node.field("body")?;
    Some(to.function(node, node.field("name"), |to, function| {
        let receiver = node.field("receiver").and_then(|it| it.first_part()?.field("name"));
        function.receiver = receiver.map(|it| to.span(it));
        for part in node.field("parameters").iter().flat_map(NodeExt::parts) {
            let names = to.all(part.fields("name"));
            for pattern in if names.is_empty() { vec![Lowering::NOTHING] } else { names } {
                let is_rest = part.is("variadic_parameter_declaration");
                function.parameters.push(Parameter { is_rest, ..to.parameter(part, pattern) });
            }
        }
        // Named results are variables, which a bare `return` gives back.
        let results = node
            .field("result")
            .iter()
            .flat_map(NodeExt::parts)
            .flat_map(|it| {
                it.fields("name").into_iter().filter(move |_| it.is("parameter_declaration"))
            })
            .collect::<Vec<_>>();
        let first = to.flow.nodes.len();
        let mut parts = Vec::from_iter(
            results.iter().map(|it| bind(to, *it, (vec![*it], Vec::new()), "=", Binding::Block)),
        );
        let named = match results[..] {
            [] => Lowering::NOTHING,
            [only] => to.visit(only),
            _ => to.gather(node, results, Op::List),
        };
        parts.push(to.visit(body));
        for (_, op) in &mut to.flow.nodes[first..] {
            if matches!(op, Op::Return(Lowering::NOTHING)) {
                *op = Op::Return(named);
            }
        }
        function.body = to.add(body, Op::Sequence(parts));
    }))
}

fn bind(
    to: &mut Lowering<'_>,
    node: Node<'_>,
    (left, right): (Vec<Node<'_>>, Vec<Node<'_>>),
    sign: &str,
    binding: Binding,
) -> Id {
    // In `value, ok := table[key]`, only the first gets the value.
    let is_tested = left.len() == 2 && right.len() == 1 && !right[0].is("call_expression");
    let mut side = |parts: Vec<Node<'_>>, is_list: bool| match parts[..] {
        [] => Lowering::NOTHING,
        [only] if !is_list => to.visit(only),
        _ => to.gather(node, parts, Op::List),
    };
    let (target, mut value) = (side(left, false), side(right, is_tested));
    if let (Op::List(parts), true) = (to.flow[value].clone(), is_tested)
        && let Op::Index(table, key) = to.flow[parts[0]]
    {
        let found = to.binary(node, "in", key, table);
        value = to.add(node, Op::List(vec![parts[0], found]));
    }
    to.update(node, sign, (target, value), binding)
}

fn literal(to: &mut Lowering<'_>, body: Node<'_>, written: Option<Node<'_>>) -> Id {
    let parts = body.parts();
    let class = written.filter(|it| it.is("type_identifier") || it.is("qualified_type"));
    if class.is_none()
        && !written.is_some_and(|it| it.is("map_type"))
        && parts.iter().all(|it| !it.is("keyed_element"))
    {
        return to.gather(body, parts, Op::List);
    }
    let entries =
        parts.into_iter().map(|part| match part.field("key").and_then(|it| it.first_part()) {
            Some(key) if key.is("identifier") && !written.is_some_and(|it| it.is("map_type")) => {
                (Some(to.key(key)), to.field(part, "value"))
            }
            Some(key) => (Some(to.visit(key)), to.field(part, "value")),
            None => (Some(Lowering::NOTHING), to.visit(part)),
        });
    let (entries, class) = (entries.collect(), class.map(|it| to.visit(it)));
    to.add(body, Op::Record { class, entries })
}

fn repeat(to: &mut Lowering<'_>, node: Node<'_>) -> Id {
    let (head, body) = (node.first_part().filter(|it| !it.is("block")), to.field(node, "body"));
    match head {
        Some(head) if head.is("range_clause") => {
            let target = to.optional(head.field("left").and_then(|it| it.parts().last().copied()));
            let items = to.field(head, "right");
            to.for_each(node, (target, Binding::Block), items, body)
        }
        Some(head) if head.is("for_clause") => {
            let [first, step] = ["initializer", "update"].map(|it| to.field(head, it));
            let condition = head.field("condition").map(|it| to.visit(it));
            let repeat = to.repeat(node, condition, body, step);
            to.add(node, Op::Block(vec![first, repeat]))
        }
        _ => {
            let condition = head.map(|it| to.visit(it));
            to.repeat(node, condition, body, Lowering::NOTHING)
        }
    }
}

fn switch(to: &mut Lowering<'_>, node: Node<'_>) -> Id {
    let first = to.field(node, "initializer");
    let mut subject = match node.field("value") {
        Some(value) => to.visit(value),
        None => to.add(node, Op::Constant(Constant::Boolean(true))),
    };
    if let Some(alias) = node.field("alias") {
        let target = to.visit(alias);
        subject = to.assign(alias, target, subject, Binding::Block);
    }
    let cases = node.parts().into_iter().filter(|it| it.kind().ends_with("_case"));
    let arms = cases.map(|case| {
        let (tests, statements) = (
            case.field("value").map(|it| it.parts()).unwrap_or_default(),
            case.part("statement_list"),
        );
        Arm {
            pattern: (tests.is_empty() && !case.is("default_case")).then_some(Lowering::NOTHING),
            tests: to.all(tests),
            body: to.gather(
                case,
                case.field("communication").into_iter().chain(statements),
                Op::Block,
            ),
            falls_through: statements.is_some_and(|it| it.part("fallthrough_statement").is_some()),
        }
    });
    let arms = arms.collect();
    let switch = to.add(node, Op::Switch { subject, arms });
    to.add(node, Op::Block(vec![first, switch]))
}
