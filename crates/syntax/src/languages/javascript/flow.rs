//! What JavaScript or TypeScript does with values.

use tree_sitter::Node;

use crate::flow::{Argument, Arm, Binding, Id, Lowering, Op, Parameter};
use crate::node::NodeExt;

pub fn lower(to: &mut Lowering<'_>, node: Node<'_>) -> Option<Id> {
    Some(match node.kind() {
        "class_declaration" | "abstract_class_declaration" | "class" => {
            to.members(node.field("body"))
        }
        "interface_declaration" | "type_alias_declaration" | "decorator" => Lowering::NOTHING,
        "function_declaration" | "generator_function_declaration" => {
            let function = function(to, node, node.field("name"));
            to.declared(node, node.field("name"), function)
        }
        "method_definition" => function(to, node, node.field("name")),
        "arrow_function" | "function_expression" | "generator_function" => function(to, node, None),
        "statement_block" => {
            // Functions can be called before the line that declares them.
            let mut parts = node.parts();
            parts.sort_by_key(|it| !it.is("function_declaration"));
            to.gather(node, parts, Op::Block)
        }
        "lexical_declaration" | "variable_declaration" => {
            let binding =
                if node.is("variable_declaration") { Binding::Function } else { Binding::Block };
            let parts = node
                .parts()
                .into_iter()
                .map(|it| declaration(to, it, it.field("name"), binding))
                .collect();
            to.add(node, Op::Sequence(parts))
        }
        "field_definition" | "public_field_definition" => {
            declaration(to, node, node.field("name").or(node.field("property")), Binding::Block)
        }
        "assignment_expression" => {
            let left = node.field("left")?;
            let (target, value) =
                (to.visit(left), named(to, node.field("right"), left.field("property")));
            to.add(node, Op::Assign { target, value, binding: Binding::None })
        }
        "property_identifier"
        | "private_property_identifier"
        | "shorthand_property_identifier"
        | "shorthand_property_identifier_pattern" => to.name(node),
        "member_expression" => to.member(node, "object", "property")?,
        "subscript_expression" => to.index(node, "object", "index"),
        "call_expression" if node.field("arguments")?.is("template_string") => {
            // A tag gets the values apart from the text.
            let (callee, template) = (to.field(node, "function"), node.field("arguments")?);
            let holes = template.parts().into_iter().filter(|it| it.is("template_substitution"));
            let values = [Lowering::NOTHING].into_iter().chain(holes.map(|it| to.last(it)));
            let arguments =
                values.map(|value| Argument { name: None, value, is_spread: false }).collect();
            to.add(node, Op::Call { callee, arguments, is_new: false })
        }
        "new_expression" => {
            let callee = to.field(node, "constructor");
            to.call(node, callee, true)
        }
        "template_string" => {
            let holes = node.parts().into_iter().filter(|it| it.is("template_substitution"));
            let holes = holes.map(|it| (to.span(it), to.last(it))).collect();
            to.template(node, holes)
        }
        "regex" => to.key(node.field("pattern")?),
        "object" | "object_pattern" => {
            let entries = node.parts().into_iter().map(|it| entry(to, it)).collect();
            to.add(node, Op::Record { class: None, entries })
        }
        "array_pattern" => to.gather(node, node.parts(), Op::List),
        "rest_pattern" => to.wrap(node, node.first_part(), Op::Part),
        "assignment_pattern" => to.field(node, "left"),
        "as_expression" | "satisfies_expression" | "non_null_expression" | "jsx_expression" => {
            to.optional(node.first_part())
        }
        "type_assertion" => to.last(node),
        // An attribute is like a call that the element makes.
        "jsx_attribute" => {
            let (callee, value) =
                (to.name(node.first_part()?), to.optional(node.parts().get(1).copied()));
            let arguments = vec![Argument { name: None, value, is_spread: false }];
            match to.text(node).starts_with("dangerously") {
                true => to.add(node, Op::Call { callee, arguments, is_new: false }),
                false => to.add(node, Op::Opaque(vec![value])),
            }
        }
        "for_statement" => {
            let [first, step, body] =
                ["initializer", "increment", "body"].map(|it| to.field(node, it));
            let condition = node
                .fields("condition")
                .into_iter()
                .find(|it| !it.is("empty_statement"))
                .map(|it| to.visit(it));
            let repeat = to.repeat(node, condition, body, step);
            to.add(node, Op::Block(vec![first, repeat]))
        }
        "for_in_statement" => {
            let [target, items, body] = ["left", "right", "body"].map(|it| to.field(node, it));
            to.for_each(node, (target, Binding::Block), items, body)
        }
        "switch_statement" => {
            let subject = to.field(node, "value");
            let arms = node.field("body")?.parts().into_iter().map(|it| Arm {
                tests: to.all(it.field("value")),
                pattern: None,
                body: to.gather(it, it.fields("body"), Op::Sequence),
                falls_through: true,
            });
            let arms = arms.collect();
            to.add(node, Op::Switch { subject, arms })
        }
        _ => return None,
    })
}

fn function(to: &mut Lowering<'_>, node: Node<'_>, name: Option<Node<'_>>) -> Id {
    to.function(node, name, |to, function| {
        let list = node.field("parameters").map(|it| it.parts()).unwrap_or_default();
        for part in list.into_iter().chain(node.field("parameter")) {
            let inner = part.field("pattern").unwrap_or(part);
            let is_rest = inner.is("rest_pattern");
            let pattern = if is_rest { to.last(inner) } else { to.visit(inner) };
            let default = part.field("value").or(part.field("right")).map(|it| to.visit(it));
            if !inner.is("this") {
                function.parameters.push(Parameter {
                    default,
                    is_rest,
                    ..to.parameter(part, pattern)
                });
            }
        }
        let body = node.field("body");
        function.body = match body.is_some_and(|it| it.is("statement_block")) {
            true => to.optional(body),
            false => to.wrap(body.unwrap_or(node), body, Op::Return),
        };
    })
}

/// A function literal takes the name that it is given to.
fn named(to: &mut Lowering<'_>, value: Option<Node<'_>>, name: Option<Node<'_>>) -> Id {
    match value {
        Some(value) if value.is("arrow_function") || value.is("function_expression") => {
            function(to, value, name.or(value.field("name")))
        }
        _ => to.optional(value),
    }
}

fn declaration(
    to: &mut Lowering<'_>,
    node: Node<'_>,
    name: Option<Node<'_>>,
    binding: Binding,
) -> Id {
    let (target, value) = (to.optional(name), named(to, node.field("value"), name));
    to.assign(node, target, value, binding)
}

fn entry(to: &mut Lowering<'_>, node: Node<'_>) -> (Option<Id>, Id) {
    let key = node.field("key").or(node.field("left")).or(node.field("name"));
    let key = match key.or(Some(node).filter(|it| it.kind().starts_with("shorthand"))) {
        Some(key) => key,
        None => return (None, to.last(node)),
    };
    let value = match node.field("value") {
        Some(value) => named(to, Some(value), Some(key)),
        None if node.is("method_definition") => to.visit(node),
        None => to.visit(key),
    };
    let key = match key.kind() {
        "computed_property_name" => to.last(key),
        "string" | "number" => to.visit(key),
        _ => to.key(key),
    };
    (Some(key), value)
}
