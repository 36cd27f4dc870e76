//! What introduces the name of a value in JavaScript and TypeScript.

use tree_sitter::Node;

use super::expressions::expecting;
use super::is_function;
use super::types::type_parameters;
use super::variables::{bind, initialise, variable};
use crate::model::builder::{Builder, OPAQUE};
use crate::node::NodeExt;
use crate::{
    Access, Annotation, DeclarationId, DeclarationKind as Kind, Expression, ExpressionId,
    Modifiers, ScopeKind,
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
