//! What introduces a name in Kotlin.

use tree_sitter::Node;

use super::expressions::arguments;
use crate::languages::java::declarations::qualified_import;
use crate::model::builder::{Builder, OPAQUE};
use crate::node::NodeExt;
use crate::{
    Access, Annotation, Declaration, DeclarationId, DeclarationKind as Kind, Expression,
    ExpressionId, Modifiers, ScopeId, ScopeKind,
};

pub fn lower(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    match node.kind() {
        "package_header" => {}
        "import_header" => {
            let names = node.part("identifier").map(|path| path.parts()).unwrap_or_default();
            let alias = node.part("import_alias").and_then(|alias| alias.first_part());
            let is_wildcard = node.part("wildcard_import").is_some();
            to.importing(|to| qualified_import(to, node, &names, alias, is_wildcard));
        }
        "class_declaration" | "object_declaration" | "companion_object" => _ = class(to, node),
        "object_literal" => {
            let id = class(to, node);
            return to.add(Expression::Anonymous(id));
        }
        "enum_entry" => {
            let id = define(to, Kind::Variant, node.part("simple_identifier"), node);
            let (own, arguments) = (to.this(), arguments(to, node));
            to[id].modifiers |= Modifiers::STATIC;
            to.call(node, (own, to[id].name), arguments);
            let body = node.part("class_body");
            body.map(|body| crate::languages::java::declarations::anonymous(to, body, own));
        }
        "type_alias" => {
            let id = define(to, Kind::Alias, node.part("type_identifier"), node);
            to.scoped(ScopeKind::Block, node, |to| {
                to[id].type_parameters = type_parameters(to, node);
                to.set_type(id, written_type(node));
            });
        }
        "function_declaration" => {
            function(to, node, Kind::Function, node.part("simple_identifier"))
        }
        "secondary_constructor" => function(to, node, Kind::Constructor, node.part("constructor")),
        "constructor_delegation_call" => {
            let is_own = to.text(node).starts_with("this");
            let callee = if is_own { to.this() } else { to.add(Expression::Super(to.scope)) };
            let arguments = arguments(to, node);
            to.call(node, (callee, to.span(node.child(0).unwrap_or(node))), arguments);
        }
        "property_declaration" | "destructuring_declaration" => property(to, node),
        "getter" | "setter" => {
            let mut declared = to.model.declaration_ids().collect::<Vec<_>>().into_iter().rev();
            if let Some(property) = declared.find(|&id| to[id].scope == to.scope) {
                to[property].span.end = to.span(node).end;
                accessor(to, property, node);
            }
        }
        "lambda_literal" => return to.lambda(node, |to| lambda(to, node)),
        "anonymous_function" => {
            return to.lambda(node, |to| {
                parameters(to, node.part("function_value_parameters"));
                to.optional(written_type(node));
                to.optional(node.part("function_body"))
            });
        }
        "for_statement" => _ = to.scoped(ScopeKind::Block, node, |to| for_loop(to, node)),
        "catch_block" => {
            _ = to.scoped(ScopeKind::Block, node, |to| {
                variable(to, node, node.part("simple_identifier").unwrap_or(node), None);
                to.optional(node.part("statements"))
            })
        }
        // The condition sees the body's locals.
        "do_while_statement" => {
            _ = to.scoped(ScopeKind::Block, node, |to| {
                for part in node.parts() {
                    if let Some(body) = part.part("statements") {
                        to.children(body)
                    } else {
                        to.visit(part)
                    };
                }
            })
        }
        _ => return to.children(node),
    }
    OPAQUE
}

/// The type among the parts of `node`, other than a receiver's.
pub fn written_type(node: Node<'_>) -> Option<Node<'_>> {
    node.parts()
        .into_iter()
        .rfind(|part| part.kind().ends_with("_type") && !part.is("receiver_type"))
}

/// The part after `=`.
fn initializer(node: Node<'_>) -> Option<Node<'_>> {
    let equals = node.part("=")?;
    node.parts().into_iter().find(|part| part.start_byte() > equals.start_byte())
}

fn define(
    to: &mut Builder<'_>,
    kind: Kind,
    name: Option<Node<'_>>,
    node: Node<'_>,
) -> DeclarationId {
    let id = to.define(kind, name, node);
    apply_modifiers(to, id, node.part("modifiers"));
    id
}

fn apply_modifiers(to: &mut Builder<'_>, id: DeclarationId, list: Option<Node<'_>>) {
    for word in list.iter().flat_map(NodeExt::parts) {
        apply_modifier(&mut to.model.declarations[id.0 as usize], word.span().of(to.source));
        if word.is("annotation") {
            let name = word.part("constructor_invocation").unwrap_or(word).part("user_type");
            let (name, span) = (to.span(name.unwrap_or(word)), to.span(word));
            to[id].annotations.push(Annotation { name, span });
            to.visit(word);
        }
    }
}

fn apply_modifier(declaration: &mut Declaration, word: &str) {
    match word {
        "private" => declaration.access = Access::Private,
        "internal" => declaration.access = Access::Project,
        "protected" => declaration.access = Access::Protected,
        "abstract" => declaration.modifiers |= Modifiers::ABSTRACT,
        "sealed" => declaration.modifiers |= Modifiers::SEALED | Modifiers::ABSTRACT,
        "override" => declaration.modifiers |= Modifiers::OVERRIDE,
        "suspend" => declaration.modifiers |= Modifiers::ASYNC,
        "expect" => declaration.modifiers |= Modifiers::SIGNATURE,
        "actual" => declaration.modifiers |= Modifiers::ACTUAL,
        "vararg" => declaration.modifiers |= Modifiers::VARIADIC,
        _ => {}
    }
}

fn class(to: &mut Builder<'_>, node: Node<'_>) -> DeclarationId {
    let body = node.part("class_body").or(node.part("enum_class_body"));
    let kind = match (node.part("interface"), node.part("enum")) {
        (Some(_), _) => Kind::Interface,
        (_, Some(_)) => Kind::Enum,
        _ => Kind::Class,
    };
    let name = node.part("type_identifier");
    let id = define(to, kind, name, node);
    to[id].body = body.map(|body| to.span(body));
    if to.scope == ScopeId::FILE {
        // Some modifiers may have been blanked for the grammar.
        let before = &to.source[..to[id].span.start as usize];
        before
            .rsplit('\n')
            .take(1)
            .flat_map(str::split_whitespace)
            .for_each(|word| apply_modifier(&mut to[id], word));
    }
    to[id].modifiers |= match node.kind() {
        "object_declaration" => Modifiers::SINGLETON,
        "companion_object" => Modifiers::SINGLETON | Modifiers::COMPANION,
        _ => Modifiers::empty(),
    };
    to.scoped(ScopeKind::Block, node, |to| {
        to[id].type_parameters = type_parameters(to, node);
        to.inside(id, ScopeKind::Members, node, |to| {
            if let Some(list) = node.part("primary_constructor") {
                let constructor = define(to, Kind::Constructor, name, list);
                let parts = list.parts().into_iter().filter(|part| part.is("class_parameter"));
                to[constructor].parameters = parts.map(|part| class_parameter(to, part)).collect();
            }
            let supertypes = node.parts().into_iter().filter(|it| it.is("delegation_specifier"));
            to[id].supertypes = to.all(supertypes.collect());
            body.map(|body| to.children(body))
        });
    });
    id
}

fn class_parameter(to: &mut Builder<'_>, node: Node<'_>) -> DeclarationId {
    let is_property = node.part("binding_pattern_kind").is_some();
    let kind = if is_property { Kind::Field } else { Kind::Parameter };
    let id = define(to, kind, node.part("simple_identifier"), node);
    to.set_type(id, written_type(node));
    to[id].value = to.optional(initializer(node));
    let is_optional = to[id].value.is_some();
    to[id].modifiers.set(Modifiers::OPTIONAL, is_optional);
    to[id].modifiers.set(Modifiers::PROPERTY, is_property);
    id
}

fn type_parameters(to: &mut Builder<'_>, node: Node<'_>) -> Vec<DeclarationId> {
    let declare = |part: Node<'_>| {
        let id = to.define(Kind::TypeParameter, part.part("type_identifier"), part);
        to[id].supertypes = to.optional(written_type(part)).into_iter().collect();
        id
    };
    let declared =
        node.part("type_parameters").iter().flat_map(NodeExt::parts).map(declare).collect();
    to.optional(node.part("type_constraints"));
    declared
}

fn is_in_interface(to: &Builder<'_>) -> bool {
    to.model[to.scope].owner.is_some_and(|owner| to[owner].kind == Kind::Interface)
}

fn function(to: &mut Builder<'_>, node: Node<'_>, kind: Kind, name: Option<Node<'_>>) {
    let id = define(to, kind, name, node);
    let body = node.part("function_body").or(node.part("statements"));
    to[id].body = body.map(|body| to.span(body));
    if body.is_none() && is_in_interface(to) {
        to[id].modifiers |= Modifiers::ABSTRACT;
    }
    to.inside(id, ScopeKind::Function, node, |to| {
        to[id].type_parameters = type_parameters(to, node);
        to[id].receiver = to.optional(node.field("receiver"));
        to[id].parameters = parameters(to, node.part("function_value_parameters"));
        to.set_type(id, written_type(node));
        to.optional(node.part("constructor_delegation_call"));
        to[id].value = function_body(to, body);
    });
}

/// The value of a body that is one expression.
fn function_body(to: &mut Builder<'_>, body: Option<Node<'_>>) -> Option<ExpressionId> {
    let expression = initializer(body?);
    let value = to.visit(expression.or(body)?);
    expression.and(Some(value))
}

/// Modifiers stand before a parameter's node, and the default after it.
fn parameters(to: &mut Builder<'_>, list: Option<Node<'_>>) -> Vec<DeclarationId> {
    let (mut declared, mut modifiers) = (Vec::<DeclarationId>::new(), None);
    for part in list.iter().flat_map(NodeExt::parts) {
        match (part.kind(), declared.last()) {
            ("parameter_modifiers", _) => modifiers = Some(part),
            ("parameter", _) => {
                let id = to.define(Kind::Parameter, part.part("simple_identifier"), part);
                apply_modifiers(to, id, modifiers.take());
                to.set_type(id, written_type(part));
                to[id].visible_from = to[id].span.end;
                declared.push(id);
            }
            (_, Some(&id)) => {
                to[id].value = Some(to.visit(part));
                to[id].modifiers |= Modifiers::OPTIONAL;
                to[id].span.end = to.span(part).end;
                to[id].visible_from = to[id].span.end;
            }
            _ => {}
        }
    }
    declared
}

fn property(to: &mut Builder<'_>, node: Node<'_>) {
    let Some(declared) = node.part("variable_declaration") else {
        let value = to.optional(initializer(node));
        node.part("multi_variable_declaration").inspect(|it| variable(to, *it, node, value));
        return;
    };
    let scope_kind = to.model[to.scope].kind;
    let kind = if scope_kind == ScopeKind::Members { Kind::Field } else { Kind::Variable };
    let id = define(to, kind, declared.part("simple_identifier"), node);
    if matches!(scope_kind, ScopeKind::Block | ScopeKind::Function) {
        to[id].visible_from = to[id].span.end;
    }
    if is_in_interface(to) {
        to[id].modifiers |= Modifiers::ABSTRACT;
    }
    to.scoped(ScopeKind::Block, node, |to| {
        to[id].type_parameters = type_parameters(to, node);
        to[id].receiver = to.optional(node.field("receiver"));
        to.set_type(id, written_type(declared));
        to[id].value = to.optional(initializer(node));
        for part in node.parts() {
            match part.kind() {
                "getter" | "setter" => accessor(to, id, part),
                "property_delegate" => _ = to.visit(part),
                _ => {}
            }
        }
    });
}

fn accessor(to: &mut Builder<'_>, property: DeclarationId, node: Node<'_>) {
    to[property].modifiers -= Modifiers::ABSTRACT;
    to.inside(property, ScopeKind::Function, node, |to| {
        to.optional(node.part("modifiers"));
        if let Some(parameter) = node.part("parameter_with_optional_type") {
            let id = to.define(Kind::Variable, parameter.part("simple_identifier"), parameter);
            to[id].declared_type =
                to.optional(written_type(parameter)).or(to[property].declared_type);
        }
        let value = function_body(to, node.part("function_body"));
        if node.is("getter") {
            to[property].value = to[property].value.or(value);
        }
    });
}

/// `name: Type` or `(a, b)`, known after `statement`.
pub fn variable(
    to: &mut Builder<'_>,
    node: Node<'_>,
    statement: Node<'_>,
    value: Option<ExpressionId>,
) {
    if node.is("multi_variable_declaration") {
        for (position, part) in node.parts().into_iter().enumerate() {
            let value = value.map(|whole| to.part(whole, position));
            variable(to, part, statement, value);
        }
    } else if let Some(name) = node.part("simple_identifier") {
        let id = to.local(name, statement, value);
        to.set_type(id, written_type(node));
    }
}

fn for_loop(to: &mut Builder<'_>, node: Node<'_>) {
    let parts = node.parts();
    let at = parts.iter().position(|part| part.kind().ends_with("variable_declaration"));
    if let Some([declared, iterated, body @ ..]) = at.map(|at| &parts[at..]) {
        let value = to.visit(*iterated);
        let element = to.add(Expression::Element(value));
        variable(to, *declared, *iterated, Some(element));
        to.all(body.to_vec());
    }
}

fn lambda(to: &mut Builder<'_>, node: Node<'_>) {
    let list = node.part("lambda_parameters").map(|list| list.parts()).unwrap_or_default();
    for (position, part) in list.into_iter().enumerate() {
        let value = to.lambda_parameter(position);
        variable(to, part, part, Some(value));
    }
    node.part("statements").map(|body| to.children(body));
}
