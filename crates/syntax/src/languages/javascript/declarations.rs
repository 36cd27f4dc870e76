//! What introduces the name of a value in JavaScript and TypeScript.

use tree_sitter::Node;

use super::expressions::expecting;
use super::types::type_parameters;
use super::{is_function, modules};
use crate::model::builder::{Builder, OPAQUE};
use crate::node::NodeExt;
use crate::{
    Access, Annotation, Declaration, DeclarationId, DeclarationKind as Kind, Expression,
    ExpressionId, Modifiers, ScopeKind,
};

pub fn lower(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    match node.kind() {
        "function_declaration" | "generator_function_declaration" | "function_signature" => {
            let id = define(to, Kind::Function, node);
            function(to, id, node);
        }
        "method_definition"
        | "method_signature"
        | "abstract_method_signature"
        | "call_signature" => {
            let is_constructor = node.field("name").is_some_and(|it| to.text(it) == "constructor");
            let id =
                define(to, if is_constructor { Kind::Constructor } else { Kind::Function }, node);
            function(to, id, node);
        }
        "arrow_function" | "function_expression" | "generator_function" => {
            return function_value(to, node);
        }
        "class_declaration" | "abstract_class_declaration" | "class" => {
            let id = define(to, Kind::Class, node);
            class(to, id, node);
            return to.add(Expression::Anonymous(id));
        }
        "public_field_definition" | "field_definition" | "property_signature" => {
            let id = define(to, Kind::Field, node);
            initialise(to, id, node);
        }
        "lexical_declaration" | "variable_declaration" => {
            node.parts().into_iter().for_each(|declarator| variable(to, declarator, node));
        }
        "for_in_statement" => {
            _ = to.scoped(ScopeKind::Block, node, |to| {
                let iterated = to.field(node, "right");
                let value = if node.part("of").is_some() {
                    to.add(Expression::Element(iterated))
                } else {
                    OPAQUE
                };
                match (node.field("left"), node.field("kind")) {
                    (Some(left), Some(_)) => {
                        bind(to, left, &to.draft(Kind::Variable, None, left), value)
                    }
                    (left, _) => _ = to.optional(left),
                }
                to.field(node, "body")
            })
        }
        "catch_clause" => {
            _ = to.scoped(ScopeKind::Block, node, |to| {
                node.field("parameter")
                    .inspect(|it| bind(to, *it, &to.draft(Kind::Variable, None, *it), OPAQUE));
                to.field(node, "body")
            })
        }
        _ => return to.children(node),
    }
    OPAQUE
}

/// Declares the name of `node`, with the modifiers and decorators that it has.
pub fn define(to: &mut Builder<'_>, kind: Kind, node: Node<'_>) -> DeclarationId {
    let mut name = node.field("name").or(node.field("property"));
    to.optional(name.take_if(|name| name.is("computed_property_name")));
    let mut draft = to.draft(kind, name, node);
    let is_member = to.model[to.scope].kind == ScopeKind::Members;
    if !is_member || draft.name.of(to.source).starts_with('#') {
        draft.access = Access::Private;
    }
    let id = to.declare(draft);
    apply_modifiers(to, id, node);
    id
}

fn apply_modifiers(to: &mut Builder<'_>, id: DeclarationId, node: Node<'_>) {
    for word in node.children(&mut node.walk()) {
        let modifier = match (word.kind(), to.text(word)) {
            ("static", _) => Modifiers::STATIC,
            ("abstract", _) => Modifiers::ABSTRACT,
            ("async", _) => Modifiers::ASYNC,
            ("override_modifier", _) => Modifiers::OVERRIDE,
            ("get" | "set", _) => Modifiers::ACCESSOR,
            ("?", _) => Modifiers::OPTIONAL,
            ("accessibility_modifier", "private") => {
                to[id].access = Access::Private;
                continue;
            }
            ("accessibility_modifier", "protected") => {
                to[id].access = Access::Protected;
                continue;
            }
            ("decorator", _) => {
                decorate(to, id, word);
                continue;
            }
            _ => continue,
        };
        to[id].modifiers |= modifier;
    }
}

pub fn decorate(to: &mut Builder<'_>, id: DeclarationId, decorator: Node<'_>) {
    let expression = decorator.first_part().unwrap_or(decorator);
    let (name, span) =
        (to.span(expression.field("function").unwrap_or(expression)), to.span(decorator));
    to[id].annotations.push(Annotation { name, span });
    to[id].span.start = to[id].span.start.min(span.start);
    to.children(decorator);
}

/// Gives the declaration the parameters, result and body of `node`.
pub fn function(to: &mut Builder<'_>, id: DeclarationId, node: Node<'_>) {
    let body = node.field("body");
    to[id].body = body.map(|body| to.span(body));
    if body.is_none() && !to[id].is(Modifiers::ABSTRACT) {
        to[id].modifiers |= Modifiers::SIGNATURE;
    }
    if to.text(node).starts_with("async") {
        to[id].modifiers |= Modifiers::ASYNC;
    }
    to.inside(id, ScopeKind::Function, node, |to| {
        own_name(to, node, Some(id));
        to[id].type_parameters = type_parameters(to, node);
        to[id].parameters = parameters(to, node);
        to.set_type(id, node.field("return_type").and_then(|it| it.first_part()));
        let expected = to[id].declared_type.map(|written| to.typed(written));
        to[id].value = function_body(to, body, expected);
    });
}

/// A function expression can call itself by its name, and has a `this` of its own.
fn own_name(to: &mut Builder<'_>, node: Node<'_>, declared: Option<DeclarationId>) {
    let is_member = declared.is_some_and(|id| to.model[to[id].scope].kind == ScopeKind::Members);
    to.current().has_own_this = !node.is("arrow_function") && !is_member;
    if let Some(name) = node.field("name").filter(|_| is_function(node)) {
        to.define(Kind::Variable, Some(name), name);
    }
}

pub fn function_value(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    to.lambda(node, |to| {
        own_name(to, node, None);
        type_parameters(to, node);
        parameters(to, node);
        to.field(node, "return_type");
        function_body(to, node.field("body"), None)
    })
}

/// The value of a body that is one expression, or only returns one.
fn function_body(
    to: &mut Builder<'_>,
    body: Option<Node<'_>>,
    expected: Option<ExpressionId>,
) -> Option<ExpressionId> {
    let body = body?;
    if !body.is("statement_block") {
        return Some(expecting(to, body, expected));
    }
    let is_one_return = matches!(body.parts()[..], [only] if only.is("return_statement"));
    to.all(body.parts()).pop().filter(|_| is_one_return)
}

pub fn parameters(to: &mut Builder<'_>, function: Node<'_>) -> Vec<DeclarationId> {
    let list = function.field("parameters").map(|list| list.parts());
    let mut declared = Vec::new();
    for part in list.unwrap_or_else(|| function.field("parameter").into_iter().collect()) {
        let mut pattern = part.field("pattern").or(part.field("left")).unwrap_or(part);
        if pattern.is("this") {
            to.field(part, "type");
            continue;
        }
        let is_rest = pattern.is("rest_pattern");
        pattern = pattern.first_part().filter(|_| is_rest).unwrap_or(pattern);
        let mut draft =
            to.draft(Kind::Parameter, pattern.is("identifier").then_some(pattern), part);
        if part.part("accessibility_modifier").or(part.part("readonly")).is_some() {
            (draft.kind, draft.modifiers) = (Kind::Field, Modifiers::PROPERTY);
            draft.scope = to.model[to.scope].parent.unwrap_or_default();
        }
        let id = to.declare(draft);
        apply_modifiers(to, id, part);
        to.set_type(id, part.field("type").and_then(|it| it.first_part()));
        let whole = match to[id].declared_type {
            Some(written) => to.typed(written),
            None => {
                let given = to.lambda_parameter(declared.len());
                *to[id].value.insert(given)
            }
        };
        if let Some(default) = part.field("value").or(part.field("right")) {
            let default = expecting(to, default, Some(whole));
            to[id].value.get_or_insert(default);
            to[id].modifiers |= Modifiers::OPTIONAL;
        }
        to[id].modifiers.set(Modifiers::VARIADIC, is_rest);
        if !pattern.is("identifier") {
            bind(to, pattern, &to.draft(Kind::Variable, None, part), whole);
        }
        declared.push(id);
    }
    declared
}

fn class(to: &mut Builder<'_>, id: DeclarationId, node: Node<'_>) {
    let body = node.field("body");
    to[id].body = body.map(|body| to.span(body));
    to.inside(id, ScopeKind::Members, node, |to| {
        to[id].type_parameters = type_parameters(to, node);
        for clause in node.part("class_heritage").iter().flat_map(NodeExt::parts) {
            let mut supertypes = match clause.kind() {
                "implements_clause" => to.all(clause.parts()),
                "extends_clause" => to.all(clause.fields("value")),
                _ => vec![to.visit(clause)],
            };
            if let (Some(list), [base]) = (
                clause.field("type_arguments").filter(|_| clause.is("extends_clause")),
                &mut supertypes[..],
            ) {
                let arguments = to.all(list.parts());
                *base = to.add(Expression::Apply { base: *base, arguments });
            }
            to[id].supertypes.extend(supertypes);
        }
        // A method's decorators stand before its node.
        let mut decorators = Vec::new();
        for part in body.iter().flat_map(NodeExt::parts) {
            let next = DeclarationId(to.model.declarations.len() as u32);
            to.current().is_open |= part.is("index_signature");
            if part.is("decorator") {
                decorators.push(part);
                continue;
            }
            to.visit(part);
            if to.model.declarations.len() > next.0 as usize {
                decorators.drain(..).for_each(|decorator| decorate(to, next, decorator));
            }
        }
    });
}

fn variable(to: &mut Builder<'_>, node: Node<'_>, statement: Node<'_>) {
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
fn initialise(to: &mut Builder<'_>, id: DeclarationId, node: Node<'_>) {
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
fn bind(to: &mut Builder<'_>, pattern: Node<'_>, template: &Declaration, value: ExpressionId) {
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
