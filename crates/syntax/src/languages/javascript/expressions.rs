//! What JavaScript's statements and expressions refer to.

use tree_sitter::Node;

use super::{declarations, is_function, modules, types};
use crate::model::builder::{AssignedField, Builder, OPAQUE};
use crate::node::NodeExt;
use crate::{
    Declaration, DeclarationKind, Expression, ExpressionId, LiteralKind, Match, Modifiers, ScopeId,
    ScopeKind, Span,
};

pub fn lower(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    match node.kind() {
        "identifier" => to.name(node, false),
        "statement_identifier" => to.builtin_name(node, "label"),
        "this" | "this_type" => to.this(),
        "super" => to.add(Expression::Super(to.scope)),
        "member_expression" | "nested_identifier" | "nested_type_identifier" => {
            let base = to.first(node);
            to.member(base, node.field("property").or(node.field("name")))
        }
        "subscript_expression" => {
            let base = to.field(node, "object");
            to.field(node, "index");
            to.add(Expression::Indexed(base))
        }
        "call_expression" | "new_expression" => call(to, node),
        "await_expression" => {
            let promise = to.first(node);
            to.add(Expression::Unwrapped(promise))
        }
        "parenthesized_expression" | "non_null_expression" | "jsx_expression" => to.first(node),
        "as_expression" | "satisfies_expression" | "type_assertion" => cast(to, node),
        "object" | "array" => expecting(to, node, None),
        "string" | "template_string" => {
            to.children(node);
            to.literal(node, LiteralKind::Text)
        }
        "number" => to.literal(node, LiteralKind::Double),
        "true" | "false" => to.literal(node, LiteralKind::Boolean),
        "null" | "undefined" => to.literal(node, LiteralKind::Null),
        "regex" => to.instance("RegExp", Vec::new()),
        "assignment_expression" => assignment(to, node),
        "shorthand_property_identifier_pattern" => shorthand(to, node, None),
        "return_statement" => {
            let function = to.model[to.function_scope()].owner;
            let expected = function.and_then(|it| to[it].declared_type).map(|written| {
                let result = to.typed(written);
                to.add(Expression::Unwrapped(result))
            });
            node.first_part().map_or(OPAQUE, |value| expecting(to, value, expected))
        }
        "switch_statement" => switch(to, node),
        "jsx_opening_element" | "jsx_self_closing_element" | "jsx_closing_element" => {
            element(to, node)
        }
        "statement_block" | "for_statement" => to.block(node),
        "import_statement" => to.importing(|to| modules::import(to, node)),
        "export_statement" => modules::export(to, node),
        "program" => modules::program(to, node),
        _ => types::lower(to, node).unwrap_or_else(|| declarations::lower(to, node)),
    }
}

fn cast(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let (value, written) = match node.parts()[..] {
        [written, value] if node.is("type_assertion") => (value, to.first(written)),
        [value, written] => (value, to.visit(written)),
        _ => return to.first(node),
    };
    let typed = to.typed(written);
    expecting(to, value, Some(typed));
    typed
}

/// A value in a place that has the type of `expected`, which gives meaning to its keys.
pub fn expecting(
    to: &mut Builder<'_>,
    node: Node<'_>,
    expected: Option<ExpressionId>,
) -> ExpressionId {
    let inner = |to: &mut Builder<'_>, node: Option<Node<'_>>, expected| {
        node.and_then(|node| to.deeper(|to| expecting(to, node, expected))).unwrap_or(OPAQUE)
    };
    match node.kind() {
        "parenthesized_expression" | "jsx_expression" => inner(to, node.first_part(), expected),
        "array" => {
            let element = expected.map(|array| to.add(Expression::Element(array)));
            node.parts().into_iter().for_each(|part| _ = inner(to, Some(part), element));
            to.instance("Array", Vec::new())
        }
        "object" => {
            for part in node.parts() {
                let name = part.field("key").or(part.field("name"));
                let key = name.filter(|name| name.is("property_identifier")).map(|name| {
                    let name = to.span(name);
                    to.refer(name, Expression::Key { name, expected })
                });
                to.optional(name.filter(|_| key.is_none()));
                match part.kind() {
                    "pair" => inner(to, part.field("value"), key),
                    "shorthand_property_identifier" => shorthand(to, part, expected),
                    "method_definition" => declarations::function_value(to, part),
                    _ => to.visit(part),
                };
            }
            OPAQUE
        }
        _ => to.visit(node),
    }
}

fn shorthand(to: &mut Builder<'_>, node: Node<'_>, expected: Option<ExpressionId>) -> ExpressionId {
    let name = to.span(node);
    let value = to.name(node, false);
    to.mark(value, |reference| reference.is_shorthand = true);
    let key = to.refer(name, Expression::Key { name, expected });
    to.mark(key, |reference| reference.is_shorthand = true);
    value
}

fn call(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let Some(head) = node.field("function").or(node.field("constructor")) else {
        return to.children(node);
    };
    if let Some(module) = modules::loaded(to, node) {
        return module;
    }
    let mut callee = to.visit(head);
    if let Some(list) = node.field("type_arguments") {
        let arguments = to.all(list.parts());
        callee = to.add(Expression::Apply { base: callee, arguments });
    }
    let list = node.field("arguments");
    let is_template = list.is_some_and(|list| list.is("template_string"));
    let parts = if is_template {
        list.into_iter().collect()
    } else {
        list.map(|it| it.parts()).unwrap_or_default()
    };
    let (mut arguments, mut slots) = (Vec::new(), Vec::new());
    for (position, part) in parts.into_iter().enumerate() {
        let slot = matches!(part.kind(), "object" | "array").then(|| to.add(Expression::Opaque));
        slots.extend(slot.map(|slot| (slot, position)));
        let value = expecting(to, part, slot);
        let mut argument = to.argument(part, value);
        argument.is_spread = is_template || part.is("spread_element");
        arguments.push(argument);
    }
    let call = to.call(node, (callee, to.span(head)), arguments);
    for (slot, position) in slots {
        to.model.expressions[slot.0 as usize] = Expression::Parameter { call, position };
    }
    call
}

fn assignment(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let (Some(left), Some(right)) = (node.field("left"), node.field("right")) else {
        return OPAQUE;
    };
    if modules::common_js_export(to, node, left, right) {
        return OPAQUE;
    }
    let is_own = left.field("object").is_some_and(|object| object.is("this"));
    if let Some(class) = class_of_method(to).filter(|_| is_own && left.is("member_expression")) {
        let (object, value) = (to.this(), Some(to.visit(right)));
        let draft = to.draft(DeclarationKind::Field, left.field("property"), node);
        to.assign_field(AssignedField {
            class,
            object,
            field: Declaration { scope: class, value, ..draft },
        });
        return OPAQUE;
    }
    let target = to.written(left);
    let value = expecting(to, right, Some(target));
    let mut outwards = to.model.outwards(to.scope);
    let known = outwards.find_map(|scope| to.declared(scope, to.text(left)));
    drop(outwards);
    if let Some(known) = known {
        let is_first = to[known].value.is_none() && to[known].kind == DeclarationKind::Variable;
        match is_first {
            true => to[known].value = Some(value),
            false if is_function(right) => to[known].modifiers |= Modifiers::DECORATED,
            false => to.reassign(known, Some(value)),
        }
    }
    value
}

/// Without types, an assignment in a method is all that declares a field.
fn class_of_method(to: &Builder<'_>) -> Option<ScopeId> {
    let class = to[to.model[to.function_scope()].owner?].scope;
    (to.model[class].kind == ScopeKind::Members && !to.language.is_typed()).then_some(class)
}

fn switch(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let (Some(written), Some(body)) = (node.field("value"), node.field("body")) else {
        return to.children(node);
    };
    let (subject, span) = (to.visit(written), to.span(node));
    let head = Span { end: to.span(written).end, ..span };
    let mut found = Match { span, head, subject, cases: Vec::new(), has_default: false };
    to.scoped(ScopeKind::Block, body, |to| {
        for arm in body.parts() {
            found.has_default |= arm.is("switch_default");
            found.cases.extend(to.optional(arm.field("value")));
            to.all(arm.fields("body"));
        }
    });
    to.model.matches.push(found);
    OPAQUE
}

fn element(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let Some(tag) = node.field("name") else { return OPAQUE };
    let is_html = !tag.is("member_expression") && !to.text(tag).starts_with(char::is_uppercase);
    let callee = if is_html { to.builtin_name(tag, "element") } else { to.visit(tag) };
    to.field(node, "type_arguments");
    let mut arguments = Vec::new();
    for attribute in node.fields("attribute") {
        let parts = attribute.parts();
        let name = parts.first().copied().filter(|_| attribute.is("jsx_attribute"));
        let value = to.optional(parts.get(usize::from(name.is_some())).copied());
        let mut argument = to.argument(attribute, value.unwrap_or(OPAQUE));
        (argument.name, argument.is_spread) = (name.map(|name| to.span(name)), name.is_none());
        arguments.push(argument);
        name.filter(|_| is_html).map(|name| to.builtin_name(name, "attribute"));
    }
    if !is_html && !node.is("jsx_closing_element") {
        let call = to.call(node, (callee, to.span(tag)), arguments);
        if let Expression::Call(call) = &mut to.model.expressions[call.0 as usize] {
            call.is_element = true;
        }
    }
    OPAQUE
}
