//! What introduces a name in Go.

use tree_sitter::Node;

use crate::model::builder::{Builder, OPAQUE};
use crate::node::NodeExt;
use crate::{
    Access, Annotation, DeclarationId, DeclarationKind as Kind, Expression, ExpressionId,
    Modifiers, ScopeId, ScopeKind, Span,
};

fn define(
    to: &mut Builder<'_>,
    kind: Kind,
    name: Option<Node<'_>>,
    node: Node<'_>,
) -> DeclarationId {
    let id = to.define(kind, name, node);
    if !to[id].name.of(to.source).starts_with(char::is_uppercase) {
        to[id].access = Access::Package;
    }
    id
}

pub fn import(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let Some(path) = node.field("path").map(|path| to.unquoted(path)) else { return OPAQUE };
    let module = to.add(Expression::Module(path));
    let alias = node.field("name");
    if alias.is_some_and(|alias| alias.is("dot")) {
        to.current().wildcards.push((module, false));
        return OPAQUE;
    }
    let id = to.define(Kind::Import, alias, node);
    (to[id].value, to[id].modifiers) = (Some(module), Modifiers::ALIASED);
    if alias.is_none() {
        // The usual guess: `x/go-name/v2` and `x/name.v2` are both `name`.
        let text = path.of(to.source);
        let is_version = |it: &str| it.strip_prefix('v').is_some_and(|n| n.parse::<u32>().is_ok());
        let versionless = text.rsplit_once(['/', '.']).filter(|(_, last)| is_version(last));
        let text = versionless.map_or(text, |(rest, _)| rest);
        let text = text.trim_end_matches("-go").trim_end_matches(".go");
        let start = text.rfind(['/', '-']).map_or(0, |at| at + 1);
        to[id].name = Span::new(path.start as usize + start, path.start as usize + text.len());
    }
    OPAQUE
}

pub fn function(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let id = define(to, Kind::Function, node.field("name"), node);
    let body = node.field("body");
    to[id].body = body.map(|body| to.span(body));
    to[id].modifiers.set(Modifiers::ABSTRACT, node.is("method_elem"));
    to.inside(id, ScopeKind::Function, node, |to| {
        if let Some(receiver) = node.field("receiver") {
            let written = receiver.first_part().and_then(|it| it.field("type"));
            let generic = written.and_then(|it| it.part("generic_type")).or(written);
            for name in
                generic.and_then(|it| it.field("type_arguments")).iter().flat_map(NodeExt::parts)
            {
                to.define(Kind::TypeParameter, Some(name), name);
            }
            if let Some(&own) = parameters(to, Some(receiver), node).first() {
                to[own].modifiers |= Modifiers::RECEIVER;
                to[id].receiver = to[own].declared_type;
            }
        }
        to[id].type_parameters = type_parameters(to, node);
        to[id].parameters = parameters(to, node.field("parameters"), node);
        to[id].declared_type = result(to, node);
        to[id].type_span = node.field("result").map(|result| to.span(result));
        body.map(|body| to.children(body))
    });
    OPAQUE
}

/// A function type, or a literal.
pub fn function_value(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let mut signature = Expression::Opaque;
    let lambda = to.lambda(node, |to| {
        let declared = parameters(to, node.field("parameters"), node);
        let parameters =
            declared.iter().map(|&id| to[id].declared_type.unwrap_or(OPAQUE)).collect();
        signature =
            Expression::FunctionType { receiver: None, parameters, result: result(to, node) };
        node.field("body").map(|body| to.children(body))
    });
    if node.is("func_literal") { lambda } else { to.add(signature) }
}

fn result(to: &mut Builder<'_>, function: Node<'_>) -> Option<ExpressionId> {
    let written = function.field("result")?;
    if !written.is("parameter_list") {
        return Some(to.visit(written));
    }
    let mut parts = Vec::new();
    for id in parameters(to, Some(written), function) {
        to[id].kind = Kind::Variable;
        parts.push(to[id].declared_type.unwrap_or(OPAQUE));
    }
    Some(if let [only] = parts[..] { only } else { to.add(Expression::Tuple(parts)) })
}

fn parameters(
    to: &mut Builder<'_>,
    list: Option<Node<'_>>,
    function: Node<'_>,
) -> Vec<DeclarationId> {
    let visible_from = function.field("body").map_or(u32::MAX, |body| to.span(body).start);
    let mut declared = Vec::new();
    for part in list.iter().flat_map(NodeExt::parts) {
        for id in typed_names(to, Kind::Parameter, part) {
            to[id].visible_from = visible_from;
            to[id].modifiers.set(Modifiers::VARIADIC, part.is("variadic_parameter_declaration"));
            declared.push(id);
        }
    }
    declared
}

/// `a, b Type`, or a type alone.
fn typed_names(to: &mut Builder<'_>, kind: Kind, node: Node<'_>) -> Vec<DeclarationId> {
    let written = node.field("type");
    let (declared_type, type_span) = (to.optional(written), written.map(|it| to.span(it)));
    let mut names: Vec<_> = node.fields("name").into_iter().map(Some).collect();
    if names.is_empty() {
        names.push(None);
    }
    let declare = |name| {
        let id = define(to, kind, name, node);
        (to[id].declared_type, to[id].type_span) = (declared_type, type_span);
        id
    };
    names.into_iter().map(declare).collect()
}

fn type_parameters(to: &mut Builder<'_>, node: Node<'_>) -> Vec<DeclarationId> {
    let parts = node.field("type_parameters").map(|list| list.parts()).unwrap_or_default();
    let declared: Vec<_> =
        parts.into_iter().flat_map(|part| typed_names(to, Kind::TypeParameter, part)).collect();
    for &id in &declared {
        to[id].supertypes = to[id].declared_type.take().into_iter().collect();
    }
    declared
}

pub fn type_spec(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let kind = if node.is("type_alias") { Kind::Alias } else { Kind::Class };
    let id = define(to, kind, node.field("name"), node);
    let Some(written) = node.field("type") else { return OPAQUE };
    to[id].body = Some(to.span(written));
    to.inside(id, ScopeKind::Members, node, |to| {
        to[id].type_parameters = type_parameters(to, node);
        if kind == Kind::Class && matches!(written.kind(), "struct_type" | "interface_type") {
            members(to, id, written);
        } else {
            to.set_type(id, Some(written));
            to[id].modifiers.set(Modifiers::DISTINCT, kind == Kind::Class);
        }
    });
    OPAQUE
}

pub fn members(to: &mut Builder<'_>, owner: DeclarationId, written: Node<'_>) {
    if written.is("interface_type") {
        to[owner].kind = Kind::Interface;
    }
    for part in written.part("field_declaration_list").unwrap_or(written).parts() {
        match part.kind() {
            "method_elem" => _ = function(to, part),
            "field_declaration" => field(to, owner, part),
            _ => {
                let embedded = to.visit(part);
                to[owner].supertypes.push(embedded);
            }
        }
    }
}

fn field(to: &mut Builder<'_>, owner: DeclarationId, node: Node<'_>) {
    for id in typed_names(to, Kind::Field, node) {
        if let Some(span) = node.field("tag").map(|tag| to.span(tag)) {
            to[id].annotations.push(Annotation { name: Span { end: span.start, ..span }, span });
        }
        if let Some(embedded) = to[id].declared_type.filter(|_| node.field("name").is_none()) {
            to[id].name = to.model.last_name(embedded).unwrap_or_default();
            let is_exported = to[id].name.of(to.source).starts_with(char::is_uppercase);
            to[id].access = if is_exported { Access::Public } else { Access::Package };
            to[id].modifiers |= Modifiers::EMBEDDED;
            to[owner].supertypes.push(embedded);
        }
    }
}

/// One value for each of `count` names.
fn spread(to: &mut Builder<'_>, values: Vec<ExpressionId>, count: usize) -> Vec<ExpressionId> {
    match values[..] {
        [whole] if count > 1 => (0..count).map(|position| to.part(whole, position)).collect(),
        _ => values,
    }
}

pub fn values(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let mut repeated_type = None;
    for spec in node.part("var_spec_list").unwrap_or(node).parts() {
        let values = to.all(spec.field("value").map(|list| list.parts()).unwrap_or_default());
        let ids = typed_names(to, Kind::Variable, spec);
        let values = spread(to, values, ids.len());
        for (position, id) in ids.into_iter().enumerate() {
            to[id].value = values.get(position).copied();
            // A constant without a value repeats the line before it.
            if spec.is("const_spec") && values.is_empty() {
                to[id].declared_type = repeated_type;
            }
            repeated_type = to[id].declared_type;
            if to.scope != ScopeId::FILE {
                to[id].visible_from = to[id].span.end;
            }
        }
    }
    OPAQUE
}

pub fn assignment(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let targets = node.field("left").map(|list| list.parts()).unwrap_or_default();
    let right = node.field("right");
    let list = right.filter(|right| right.is("expression_list"));
    let mut values = to.all(list.map_or_else(|| right.into_iter().collect(), |list| list.parts()));
    if node.is("range_clause") {
        let entry = to.add(Expression::Element(values.first().copied().unwrap_or(OPAQUE)));
        values = vec![to.part(entry, 0), to.part(entry, 1)];
    }
    let values = spread(to, values, targets.len());
    let declares = node.part(":=").is_some();
    let only_writes = declares || node.part("=").is_some();
    for (position, target) in targets.into_iter().enumerate() {
        let is_new = to.text(target) != "_" && to.declared(to.scope, to.text(target)).is_none();
        match declares && is_new {
            true => _ = to.local(target, node, values.get(position).copied()),
            false if only_writes => _ = to.written(target),
            false => _ = to.visit(target),
        }
    }
    OPAQUE
}
