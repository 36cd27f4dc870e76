//! Variables, fields and the patterns that take a value apart.

use super::declarations::function;
use super::expressions::expecting;
use super::{is_function, modules};
use crate::model::builder::{Builder, OPAQUE};
use crate::node::NodeExt;
use crate::{
    Access, Declaration, DeclarationId, DeclarationKind as Kind, Expression, ExpressionId,
    Modifiers, ScopeKind,
};
use tree_sitter::Node;

pub fn variable(to: &mut Builder<'_>, node: Node<'_>, statement: Node<'_>) {
    let Some(pattern) = node.field("name") else { return };
    let mut draft = to.draft(Kind::Variable, Some(pattern), statement);
    draft.access = Access::Private;
    if statement.is("variable_declaration") {
        draft.scope = to.function_scope();
    }
    if modules::require(to, pattern, node.field("value"), &draft) {
        return;
    }
    if pattern.is("identifier") {
        if let Some(known) =
            to.declared(draft.scope, to.text(pattern)).filter(|&it| !to[it].kind.is_type())
        {
            to.written(pattern);
            let value = to.optional(node.field("value"));
            return to.reassign(known, value);
        }
        let id = to.declare(draft);
        return initialise(to, id, node);
    }
    let expected = to.optional(node.field("type")).map(|written| to.typed(written));
    let value = node.field("value").map(|value| expecting(to, value, expected));
    bind(to, pattern, &draft, expected.or(value).unwrap_or(OPAQUE));
}

/// Gives a variable or field the type and value that `node` has.
pub fn initialise(to: &mut Builder<'_>, id: DeclarationId, node: Node<'_>) {
    let written = node.field("type").and_then(|it| it.first_part());
    match node.field("value") {
        Some(value) if is_function(value) => {
            to[id].kind = Kind::Function;
            // The declared type, not the literal, says how it may be called.
            to[id].supertypes = to.optional(written).into_iter().collect();
            function(to, id, value);
        }
        value => {
            to.set_type(id, written);
            let expected = to[id].declared_type.map(|written| to.typed(written));
            to[id].value = value.map(|value| match expected {
                Some(_) => expecting(to, value, expected),
                None => initial_value(to, value),
            });
        }
    }
}

/// An object literal that has no type to follow declares its members itself.
fn initial_value(to: &mut Builder<'_>, value: Node<'_>) -> ExpressionId {
    let is_frozen = value.is("as_expression") && value.named_child_count() == 1;
    let object = value.first_part().filter(|_| is_frozen).unwrap_or(value);
    if !object.is("object") {
        return to.visit(value);
    }
    let id = to.define(Kind::Class, None, object);
    to[id].modifiers |= Modifiers::SINGLETON;
    to.inside(id, ScopeKind::Members, object, |to| {
        to.current().is_open = true;
        for part in object.parts() {
            match part.field("key").filter(|key| key.is("property_identifier")) {
                Some(key) => {
                    let field = to.define(Kind::Field, Some(key), part);
                    to.deeper(|to| initialise(to, field, part));
                }
                None if part.is("shorthand_property_identifier") => {
                    let (field, value) =
                        (to.define(Kind::Field, Some(part), part), to.name(part, false));
                    to.mark(value, |reference| reference.is_shorthand = true);
                    (to[field].value, to[field].modifiers) = (Some(value), Modifiers::SHORTHAND);
                }
                None => _ = to.visit(part),
            }
        }
    });
    to.add(Expression::Anonymous(id))
}

/// Declares the names in a pattern, each like `template`.
pub fn bind(to: &mut Builder<'_>, pattern: Node<'_>, template: &Declaration, value: ExpressionId) {
    let inner = |to: &mut Builder<'_>, part: Option<Node<'_>>, value| {
        part.and_then(|part| to.deeper(|to| bind(to, part, template, value)));
    };
    let declare = |to: &mut Builder<'_>, value, modifiers| {
        let name = to.span(pattern);
        to.declare(Declaration { name, value: Some(value), modifiers, ..template.clone() });
    };
    match pattern.kind() {
        "identifier" => declare(to, value, Modifiers::empty()),
        "shorthand_property_identifier_pattern" => {
            let member = to.member(value, Some(pattern));
            to.mark(member, |reference| reference.is_shorthand = true);
            declare(to, member, Modifiers::SHORTHAND);
        }
        "object_pattern" => {
            pattern.parts().into_iter().for_each(|part| inner(to, Some(part), value))
        }
        "array_pattern" => {
            let mut position = 0;
            for child in pattern.children(&mut pattern.walk()) {
                position += usize::from(child.is(","));
                if child.is_named() {
                    let part = to.part(value, position);
                    inner(to, Some(child), part);
                }
            }
        }
        "pair_pattern" => {
            let member = match pattern.field("key") {
                Some(key) if key.is("property_identifier") => to.member(value, Some(key)),
                key => to.optional(key).map_or(OPAQUE, |_| OPAQUE),
            };
            inner(to, pattern.field("value"), member);
        }
        "assignment_pattern" | "object_assignment_pattern" => {
            inner(to, pattern.field("left"), value);
            to.field(pattern, "right");
        }
        "rest_pattern" => inner(to, pattern.first_part(), OPAQUE),
        _ => _ = to.visit(pattern),
    }
}
