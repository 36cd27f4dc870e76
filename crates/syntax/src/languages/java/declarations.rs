//! What introduces a name in Java.

use tree_sitter::Node;

use super::expressions::{arguments, array_of};
use crate::model::builder::{Builder, OPAQUE};
use crate::node::NodeExt;
use crate::{
    Access, Annotation, DeclarationId, DeclarationKind as Kind, Expression, ExpressionId,
    Modifiers, ScopeKind, Span,
};

pub fn lower(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    match node.kind() {
        "package_declaration" | "module_declaration" => {}
        "import_declaration" => to.importing(|to| import(to, node)),
        "class_declaration" | "record_declaration" => class(to, node, Kind::Class),
        "interface_declaration" | "annotation_type_declaration" => class(to, node, Kind::Interface),
        "enum_declaration" => class(to, node, Kind::Enum),
        "method_declaration" | "annotation_type_element_declaration" => {
            method(to, node, Kind::Function)
        }
        "constructor_declaration" => method(to, node, Kind::Constructor),
        "compact_constructor_declaration" => {
            node.field("name").map(|name| to.name(name, true));
            to.field(node, "body");
        }
        "field_declaration" | "constant_declaration" => variables(to, node, Kind::Field),
        "local_variable_declaration" => variables(to, node, Kind::Variable),
        "enum_constant" => {
            let id = define(to, Kind::Variant, node.field("name"), node);
            (to[id].access, to[id].modifiers) = (Access::Public, Modifiers::STATIC);
            let (own, arguments) = (to.this(), arguments(to, node));
            to.call(node, (own, to[id].name), arguments);
            node.field("body").map(|body| anonymous(to, body, own));
        }
        "catch_formal_parameter" => {
            let id = define(to, Kind::Variable, node.field("name"), node);
            to.set_type(id, node.part("catch_type"));
        }
        "resource" if node.field("name").is_some() => {
            let value = to.optional(node.field("value"));
            local(to, node, node.field("name"), node.field("type"), value);
        }
        "enhanced_for_statement" => {
            let iterated = to.field(node, "value");
            let element = to.add(Expression::Element(iterated));
            to.scoped(ScopeKind::Block, node, |to| {
                local(to, node, node.field("name"), node.field("type"), Some(element));
                to.field(node, "body")
            });
        }
        "instanceof_expression" if node.field("name").is_some() => {
            to.field(node, "left");
            local(to, node, node.field("name"), node.field("right"), None);
        }
        "type_pattern" | "record_pattern_component" => {
            return local(to, node, node.part("identifier"), node.first_part(), None);
        }
        "record_pattern" => {
            let written = node
                .first_part()
                .map(|it| if it.is("identifier") { to.name(it, true) } else { to.visit(it) });
            to.optional(node.part("record_pattern_body"));
            return written.unwrap_or(OPAQUE);
        }
        "lambda_expression" => return to.lambda(node, |to| lambda(to, node)),
        _ => return to.children(node),
    }
    OPAQUE
}

/// Declares a name with the modifiers and annotations that `node` has.
fn define(
    to: &mut Builder<'_>,
    kind: Kind,
    name: Option<Node<'_>>,
    node: Node<'_>,
) -> DeclarationId {
    let scope = &to.model[to.scope];
    let in_interface = scope.owner.is_some_and(|owner| to[owner].kind == Kind::Interface);
    let mut draft = to.draft(kind, name, node);
    draft.access = if in_interface { Access::Public } else { Access::Package };
    draft.modifiers.set(Modifiers::STATIC, in_interface && kind == Kind::Field);
    let is_bodiless =
        kind == Kind::Function && node.field("body").or(node.field("value")).is_none();
    draft.modifiers.set(Modifiers::ABSTRACT, in_interface && is_bodiless);
    // Several variables can share one list.
    let is_repeated = node.field("declarator").is_some_and(|first| first.field("name") != name);
    let list = node.child(0).filter(|first| first.is("modifiers"));
    for word in list.iter().flat_map(|list| list.children(&mut list.walk()).collect::<Vec<_>>()) {
        match word.kind() {
            "public" => draft.access = Access::Public,
            "protected" => draft.access = Access::Protected,
            "private" => draft.access = Access::Private,
            "static" => draft.modifiers |= Modifiers::STATIC,
            "abstract" => draft.modifiers |= Modifiers::ABSTRACT,
            "sealed" => draft.modifiers |= Modifiers::SEALED,
            "annotation" | "marker_annotation" => {
                let name = to.span(word.field("name").unwrap_or(word));
                if name.of(to.source) == "Override" {
                    draft.modifiers |= Modifiers::OVERRIDE;
                }
                draft.annotations.push(Annotation { name, span: to.span(word) });
                if !is_repeated {
                    to.visit(word);
                }
            }
            _ => {}
        }
    }
    to.declare(draft)
}

fn import(to: &mut Builder<'_>, node: Node<'_>) {
    let mut names = Vec::new();
    for path in std::iter::successors(node.first_part(), |path| path.field("scope")) {
        names.insert(0, path.field("name").unwrap_or(path));
    }
    qualified_import(to, node, &names, None, node.part("asterisk").is_some());
}

pub fn qualified_import(
    to: &mut Builder<'_>,
    node: Node<'_>,
    names: &[Node<'_>],
    alias: Option<Node<'_>>,
    is_wildcard: bool,
) {
    let root = to.add(Expression::Module(Span::default()));
    let value = names.iter().fold(root, |base, name| to.member(base, Some(*name)));
    if is_wildcard {
        to.current().wildcards.push((value, false));
    } else {
        let id = to.define(Kind::Import, alias.or(names.last().copied()), node);
        to[id].value = Some(value);
        to[id].modifiers.set(Modifiers::ALIASED, alias.is_some());
    }
}

fn class(to: &mut Builder<'_>, node: Node<'_>, kind: Kind) {
    let id = define(to, kind, node.field("name"), node);
    to[id].body = node.field("body").map(|body| to.span(body));
    // The header sees the type parameters, but not the members.
    to.scoped(ScopeKind::Block, node, |to| {
        to[id].type_parameters = type_parameters(to, node);
        for part in node.parts() {
            if matches!(part.kind(), "superclass" | "super_interfaces" | "extends_interfaces") {
                let supertypes = to.all(part.part("type_list").unwrap_or(part).parts());
                to[id].supertypes.extend(supertypes);
            }
        }
        to.field(node, "permits");
        to.inside(id, ScopeKind::Members, node.field("body").unwrap_or(node), |to| {
            if let Some(list) = node.field("parameters") {
                let constructor = to.define(Kind::Constructor, node.field("name"), list);
                to[constructor].access = to[id].access;
                to[constructor].parameters = parameters(to, list);
                for component in to[constructor].parameters.clone() {
                    (to[component].kind, to[component].access) = (Kind::Field, Access::Public);
                    to[component].modifiers |= Modifiers::PROPERTY;
                }
            }
            to.field(node, "body")
        });
    });
}

pub fn anonymous(to: &mut Builder<'_>, body: Node<'_>, supertype: ExpressionId) -> ExpressionId {
    let id = to.define(Kind::Class, None, body);
    (to[id].supertypes, to[id].body) = (vec![supertype], Some(to.span(body)));
    to[id].access = Access::Private;
    to.inside(id, ScopeKind::Members, body, |to| to.children(body));
    to.add(Expression::Anonymous(id))
}

fn type_parameters(to: &mut Builder<'_>, node: Node<'_>) -> Vec<DeclarationId> {
    let declare = |part: Node<'_>| {
        let id = to.define(Kind::TypeParameter, part.part("type_identifier"), part);
        to[id].supertypes =
            to.all(part.part("type_bound").map(|it| it.parts()).unwrap_or_default());
        id
    };
    node.field("type_parameters").iter().flat_map(NodeExt::parts).map(declare).collect()
}

fn method(to: &mut Builder<'_>, node: Node<'_>, kind: Kind) {
    let id = define(to, kind, node.field("name"), node);
    let body = node.field("body");
    to[id].body = body.map(|body| to.span(body));
    to.inside(id, ScopeKind::Function, node, |to| {
        to[id].type_parameters = type_parameters(to, node);
        to.set_type(id, node.field("type"));
        to[id].parameters =
            node.field("parameters").map(|it| parameters(to, it)).unwrap_or_default();
        to.optional(node.part("throws"));
        to.field(node, "value");
        body.map(|body| to.children(body))
    });
}

fn parameters(to: &mut Builder<'_>, list: Node<'_>) -> Vec<DeclarationId> {
    let declare = |part: Node<'_>| {
        let rest = part.part("variable_declarator");
        let id = define(to, Kind::Parameter, rest.unwrap_or(part).field("name"), part);
        let first_type = || part.parts().into_iter().find(|it| !it.is("modifiers"));
        to.set_type(id, part.field("type").or_else(first_type));
        to[id].declared_type =
            to[id].declared_type.map(|it| array_of(to, it, part.fields("dimensions")));
        to[id].modifiers.set(Modifiers::VARIADIC, rest.is_some());
        id
    };
    list.parts().into_iter().filter(|part| !part.is("receiver_parameter")).map(declare).collect()
}

fn variables(to: &mut Builder<'_>, node: Node<'_>, kind: Kind) {
    let written = node.field("type");
    let declared_type =
        to.optional(written).filter(|_| written.is_some_and(|it| to.text(it) != "var"));
    for declarator in node.fields("declarator") {
        let id = define(to, kind, declarator.field("name"), node);
        to[id].declared_type =
            declared_type.map(|it| array_of(to, it, declarator.fields("dimensions")));
        to[id].type_span = declared_type.and(written).map(|written| to.span(written));
        to[id].value = to.optional(declarator.field("value"));
        if kind == Kind::Variable {
            to[id].visible_from = to[id].name.start;
        }
    }
}

/// Gives the type that is written.
fn local(
    to: &mut Builder<'_>,
    node: Node<'_>,
    name: Option<Node<'_>>,
    written: Option<Node<'_>>,
    value: Option<ExpressionId>,
) -> ExpressionId {
    let id = define(to, Kind::Variable, name, node);
    to.set_type(id, written.filter(|written| to.text(*written) != "var"));
    let iterated = node.field("value").filter(|_| node.is("enhanced_for_statement"));
    to[id].visible_from = iterated.map_or(to[id].name.start, |it| to.span(it).end);
    to[id].value = value;
    to[id].declared_type.unwrap_or(OPAQUE)
}

fn lambda(to: &mut Builder<'_>, node: Node<'_>) {
    match node.field("parameters") {
        Some(list) if list.is("formal_parameters") => drop(parameters(to, list)),
        Some(list) => {
            let names = if list.is("identifier") { vec![list] } else { list.parts() };
            for (position, name) in names.into_iter().enumerate() {
                let id = to.define(Kind::Parameter, Some(name), name);
                to[id].value = Some(to.lambda_parameter(position));
            }
        }
        None => {}
    }
    to.field(node, "body");
}
