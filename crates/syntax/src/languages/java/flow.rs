//! What Java does with values.

use tree_sitter::Node;

use crate::flow::{Argument, Arm, Binding, Id, Lowering, Op, Parameter};
use crate::node::NodeExt;

pub fn lower(to: &mut Lowering<'_>, node: Node<'_>) -> Option<Id> {
    Some(match node.kind() {
        "class_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "record_declaration" => to.members(node.field("body")),
        "method_declaration" | "constructor_declaration" | "lambda_expression" => {
            function(to, node)?
        }
        "local_variable_declaration" | "field_declaration" | "constant_declaration" => {
            to.gather(node, node.fields("declarator"), Op::Sequence)
        }
        "variable_declarator" | "resource" => {
            let (target, value) = (to.name(node.field("name")?), to.field(node, "value"));
            to.assign(node, target, value, Binding::Block)
        }
        "resource_specification" => to.sequence(node),
        "field_access" => to.member(node, "object", "field")?,
        "array_access" => to.index(node, "array", "index"),
        "method_invocation" => {
            let callee = match node.field("object") {
                Some(_) => to.member(node, "object", "name")?,
                None => to.field(node, "name"),
            };
            to.call(node, callee, false)
        }
        "method_reference" => {
            let base = to.optional(node.first_part());
            to.add(node, Op::Member(base, to.span(*node.parts().last()?)))
        }
        "explicit_constructor_invocation" => {
            let callee = to.field(node, "constructor");
            to.call(node, callee, false)
        }
        "object_creation_expression" => creation(to, node),
        "generic_type" => to.optional(node.first_part()),
        "scoped_type_identifier" => {
            let base = to.optional(node.first_part());
            to.add(node, Op::Member(base, to.span(*node.parts().last()?)))
        }
        "array_creation_expression" if node.field("value").is_some() => to.field(node, "value"),
        "array_creation_expression" => to.add(node, Op::List(Vec::new())),
        "cast_expression" => {
            let value = to.field(node, "value");
            to.add(node, Op::Cast(value, to.span(node.field("type")?)))
        }
        "instanceof_expression" => {
            let (target, value) = (to.name(node.field("name")?), to.field(node, "left"));
            let bind = to.assign(node, target, value, Binding::Function);
            to.add(node, Op::Opaque(vec![bind]))
        }
        "for_statement" => {
            let [first, step] =
                ["init", "update"].map(|it| to.gather(node, node.fields(it), Op::Sequence));
            let (condition, body) =
                (node.field("condition").map(|it| to.visit(it)), to.field(node, "body"));
            let repeat = to.repeat(node, condition, body, step);
            to.add(node, Op::Block(vec![first, repeat]))
        }
        "enhanced_for_statement" => {
            let [target, items, body] = ["name", "value", "body"].map(|it| to.field(node, it));
            to.for_each(node, (target, Binding::Block), items, body)
        }
        "switch_expression" => {
            let subject = to.field(node, "condition");
            let arms = node.field("body")?.parts().into_iter().map(|it| arm(to, it)).collect();
            to.add(node, Op::Switch { subject, arms })
        }
        "yield_statement" => to.wrap(node, node.first_part(), Op::Break),
        _ => return None,
    })
}

fn function(to: &mut Lowering<'_>, node: Node<'_>) -> Option<Id> {
    let (body, list) = (node.field("body")?, node.field("parameters")?);
    Some(to.function(node, node.field("name"), |to, function| {
        for part in if list.is("identifier") { vec![list] } else { list.parts() } {
            let holder = part.part("variable_declarator").unwrap_or(part);
            let pattern = to.name(holder.field("name").unwrap_or(holder));
            function.parameters.push(Parameter {
                is_rest: part.is("spread_parameter"),
                ..to.parameter(part, pattern)
            });
        }
        let is_block = body.is("block") || body.is("constructor_body");
        function.body =
            if is_block { to.visit(body) } else { to.wrap(body, Some(body), Op::Return) };
    }))
}

/// The methods of an anonymous class are closures that it is made with.
fn creation(to: &mut Lowering<'_>, node: Node<'_>) -> Id {
    let callee = to.field(node, "type");
    let mut arguments = Vec::from_iter(
        node.field("arguments").iter().flat_map(NodeExt::parts).map(|it| to.argument(it)),
    );
    let members = node.part("class_body").iter().flat_map(NodeExt::parts).collect::<Vec<_>>();
    for method in members.into_iter().filter(|it| it.is("method_declaration")) {
        arguments.push(Argument { name: None, value: to.visit(method), is_spread: false });
    }
    to.add(node, Op::Call { callee, arguments, is_new: true })
}

fn arm(to: &mut Lowering<'_>, node: Node<'_>) -> Arm {
    let (labels, body): (Vec<_>, Vec<_>) =
        node.parts().into_iter().partition(|it| it.is("switch_label"));
    let is_default = labels.iter().any(|it| it.parts().is_empty());
    let tests = labels.iter().filter(|_| !is_default).flat_map(NodeExt::parts).collect::<Vec<_>>();
    Arm {
        tests: to.all(tests),
        pattern: None,
        body: to.gather(node, body, Op::Sequence),
        falls_through: !node.is("switch_rule"),
    }
}
