//! Rust's items.

use tree_sitter::Node;

use super::expressions::path;
use super::patterns::bind;
use crate::model::builder::{Builder, OPAQUE};
use crate::node::NodeExt;
use crate::{
    Access, Annotation, DeclarationId, DeclarationKind as Kind, Expression, ExpressionId,
    Modifiers, ScopeKind,
};

pub fn lower(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    match node.kind() {
        "source_file" | "declaration_list" | "field_declaration_list" | "enum_variant_list" => {
            _ = items(to, node)
        }
        "attribute_item" | "inner_attribute_item" => attribute(to, node),
        "visibility_modifier" => {}
        "use_declaration" => {
            let tree = node.field("argument");
            tree.inspect(|tree| to.importing(|to| use_tree(to, *tree, None, access(to, node))));
        }
        "extern_crate_declaration" => {
            let name = node.field("name").map(|name| to.span(name)).unwrap_or_default();
            let value = to.importing(|to| to.refer(name, Expression::Module(name)));
            let id = to.define(Kind::Import, node.field("alias").or(node.field("name")), node);
            (to[id].value, to[id].access) = (Some(value), access(to, node));
            to[id].modifiers = Modifiers::ALIASED;
        }
        "mod_item" => {
            let id = define(to, Kind::Module, node);
            if let Some(body) = node.field("body") {
                to.inside(id, ScopeKind::Module, body, |to| items(to, body));
            }
        }
        "function_item" | "function_signature_item" => function(to, node),
        "struct_item" | "union_item" => holder(to, Kind::Class, node),
        "enum_item" => holder(to, Kind::Enum, node),
        "enum_variant" => holder(to, Kind::Variant, node),
        "trait_item" => holder(to, Kind::Interface, node),
        "impl_item" => holder(to, Kind::Extension, node),
        "type_item" | "associated_type" => {
            let id = define(to, Kind::Alias, node);
            to.scoped(ScopeKind::Block, node, |to| {
                to[id].type_parameters = type_parameters(to, node);
                to[id].supertypes = bounds(to, node);
                to.set_type(id, node.field("type"));
            });
        }
        "field_declaration" | "const_item" | "static_item" => {
            let id = define(
                to,
                if node.is("field_declaration") { Kind::Field } else { Kind::Variable },
                node,
            );
            to.set_type(id, node.field("type"));
            to[id].value = to.optional(node.field("value"));
        }
        "macro_definition" => {
            let id = define(to, Kind::Macro, node);
            to[id].access = Access::Project;
        }
        _ => return to.children(node),
    }
    OPAQUE
}

/// Visits a list whose items have their attributes before them, and gives the last one's value.
pub fn items(to: &mut Builder<'_>, list: Node<'_>) -> ExpressionId {
    let (mut attributes, mut value) = (Vec::new(), OPAQUE);
    for part in list.parts() {
        let first = to.model.declarations.len();
        value = to.visit(part);
        if let Some(attribute) = part.first_part().filter(|_| part.is("attribute_item")) {
            let name = to.span(attribute.first_part().unwrap_or(attribute));
            attributes.push(Annotation { name, span: to.span(part) });
            continue;
        }
        let (span, attributes) = (to.span(part), std::mem::take(&mut attributes));
        if let (Some(item), Some(earliest)) =
            (to.model.declarations.get_mut(first), attributes.first())
            && item.span == span
        {
            item.span.start = earliest.span.start;
            item.annotations = attributes;
        }
    }
    value
}

/// The words of an attribute are for a macro to read. Only the common ones surely name nothing.
fn attribute(to: &mut Builder<'_>, node: Node<'_>) {
    let name = node.first_part().and_then(|it| it.first_part()).map_or("", |it| to.text(it));
    let is_inert = matches!(
        name,
        "cfg"
            | "allow"
            | "warn"
            | "deny"
            | "expect"
            | "doc"
            | "inline"
            | "test"
            | "derive"
            | "serde"
            | "repr"
            | "path"
            | "must_use"
            | "default"
    );
    let mut pending = vec![node];
    while let Some(part) = pending.pop().filter(|_| is_inert) {
        if part.is("identifier") {
            to.builtin_name(part, "attribute");
        }
        pending.extend(part.parts());
    }
}

fn access(to: &Builder<'_>, node: Node<'_>) -> Access {
    match node.part("visibility_modifier").map(|it| to.text(it)) {
        Some("pub") => Access::Public,
        Some("pub(self)") | None => Access::Private,
        Some(_) => Access::Project,
    }
}

fn define(to: &mut Builder<'_>, kind: Kind, node: Node<'_>) -> DeclarationId {
    let owner =
        to.model[to.scope].owner.map(|owner| (to[owner].kind, to[owner].supertypes.is_empty()));
    let id = to.define(kind, node.field("name"), node);
    to[id].body = node.field("body").map(|body| to.span(body));
    let is_bare = ["body", "value"].iter().all(|it| node.field(it).is_none());
    (to[id].access, to[id].modifiers) = match owner {
        Some((Kind::Interface, _)) if is_bare => (Access::Public, Modifiers::ABSTRACT),
        Some((Kind::Extension, false)) => (Access::Public, Modifiers::OVERRIDE),
        Some((Kind::Interface | Kind::Enum | Kind::Variant, _)) => {
            (Access::Public, Modifiers::empty())
        }
        _ => (access(to, node), Modifiers::empty()),
    };
    id
}

fn use_tree(to: &mut Builder<'_>, node: Node<'_>, prefix: Option<ExpressionId>, access: Access) {
    let head = |to: &mut Builder<'_>, head: Option<Node<'_>>| {
        head.map(|it| path(to, it, prefix)).or(prefix)
    };
    match node.kind() {
        "use_list" | "scoped_use_list" => {
            let prefix = head(to, node.field("path"));
            prefix.inspect(|&prefix| to.mark(prefix, |reference| reference.is_type = true));
            for part in node.field("list").unwrap_or(node).parts() {
                to.deeper(|to| use_tree(to, part, prefix, access));
            }
        }
        "use_wildcard" => {
            let module = head(to, node.first_part());
            module.inspect(|&module| to.mark(module, |reference| reference.is_type = true));
            to.current().wildcards.extend(module.map(|module| (module, access != Access::Private)));
        }
        _ => {
            let alias = node.field("alias");
            let value =
                head(to, Some(node.field("path").filter(|_| alias.is_some()).unwrap_or(node)));
            let mut draft = to.draft(Kind::Import, alias, node);
            if alias.is_none() {
                draft.name =
                    value.and_then(|value| to.model.last_name(value)).unwrap_or(draft.name);
            }
            (draft.value, draft.access) = (value, access);
            draft.modifiers.set(Modifiers::ALIASED, alias.is_some());
            to.declare(draft);
        }
    }
}

/// An item with members.
fn holder(to: &mut Builder<'_>, kind: Kind, node: Node<'_>) {
    let id = define(to, kind, node);
    to.inside(id, ScopeKind::Members, node, |to| {
        to[id].type_parameters = type_parameters(to, node);
        to[id].supertypes = bounds(to, node);
        if kind == Kind::Extension {
            to[id].receiver = to.optional(node.field("type"));
            to[id].supertypes = to.optional(node.field("trait")).into_iter().collect();
        }
        to.field(node, "value");
        let Some(body) = node.field("body") else { return };
        if !body.is("ordered_field_declaration_list") {
            items(to, body);
            return;
        }
        for written in body.fields("type") {
            let field = to.define(Kind::Field, None, written);
            to.set_type(field, Some(written));
            to[id].parameters.push(field);
        }
    });
}

fn bounds(to: &mut Builder<'_>, node: Node<'_>) -> Vec<ExpressionId> {
    let parts = node.field("bounds").map(|it| it.parts()).unwrap_or_default();
    let is_trait: Vec<bool> =
        parts.iter().map(|it| !matches!(it.kind(), "lifetime" | "removed_trait_bound")).collect();
    to.all(parts)
        .into_iter()
        .zip(is_trait)
        .filter_map(|(bound, is_trait)| is_trait.then_some(bound))
        .collect()
}

fn type_parameters(to: &mut Builder<'_>, node: Node<'_>) -> Vec<DeclarationId> {
    let mut declared = Vec::new();
    for part in node.field("type_parameters").iter().flat_map(NodeExt::parts) {
        if !matches!(part.kind(), "type_parameter" | "const_parameter") {
            to.children(part);
            continue;
        }
        let id = to.define(Kind::TypeParameter, part.field("name"), part);
        to[id].supertypes = bounds(to, part);
        to[id].value = to.optional(part.field("default_type"));
        to.field(part, "type");
        declared.push(id);
    }
    for predicate in node.part("where_clause").iter().flat_map(NodeExt::parts) {
        to.field(predicate, "left");
        let bounds = bounds(to, predicate);
        if let Some(id) =
            predicate.field("left").and_then(|left| to.declared(to.scope, to.text(left)))
        {
            to[id].supertypes.extend(bounds);
        }
    }
    declared
}

fn function(to: &mut Builder<'_>, node: Node<'_>) {
    let id = define(to, Kind::Function, node);
    let is_member = to.model[to.scope].kind == ScopeKind::Members;
    let is_async = node.part("function_modifiers").is_some_and(|it| it.part("async").is_some());
    to[id].modifiers.set(Modifiers::ASYNC, is_async);
    to.inside(id, ScopeKind::Function, node, |to| {
        to[id].type_parameters = type_parameters(to, node);
        let mut has_receiver = false;
        for part in node.field("parameters").iter().flat_map(NodeExt::parts) {
            let parameter = if part.is("self_parameter")
                || part.field("pattern").is_some_and(|it| it.is("self"))
            {
                has_receiver = true;
                let own = to.define(Kind::Parameter, part.part("self"), part);
                to[own].modifiers = Modifiers::RECEIVER;
                to.all(part.parts());
                own
            } else if part.is("attribute_item") {
                continue;
            } else {
                binding(to, Kind::Parameter, part, None)
            };
            to[id].parameters.push(parameter);
        }
        to[id].modifiers.set(Modifiers::STATIC, is_member && !has_receiver);
        to.set_type(id, node.field("return_type"));
        to.field(node, "body")
    });
}

/// `pattern: Type`. The declaration has no name if the pattern is more than that.
pub fn binding(
    to: &mut Builder<'_>,
    kind: Kind,
    node: Node<'_>,
    value: Option<ExpressionId>,
) -> DeclarationId {
    let pattern = node.field("pattern");
    let name =
        pattern.filter(|it| it.is("identifier") && !to.text(*it).starts_with(char::is_uppercase));
    let id = to.define(kind, name, node);
    to.set_type(id, node.field("type"));
    (to[id].value, to[id].visible_from) = (value, to[id].span.end);
    if let Some(pattern) = pattern.filter(|_| name.is_none()) {
        let whole = to[id].declared_type.map(|written| to.typed(written)).or(value);
        bind(to, pattern, node, whole.unwrap_or(OPAQUE));
    }
    id
}
