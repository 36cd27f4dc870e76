//! What introduces a name in Python. The first binding in a scope declares it.

use tree_sitter::Node;

use crate::model::builder::{AssignedField, Builder, OPAQUE};
use crate::node::NodeExt;
use crate::{
    Access, Annotation, Declaration, DeclarationId, DeclarationKind as Kind, Expression,
    ExpressionId, Modifiers, Names, ScopeId, ScopeKind, Span,
};

/// Decorators that leave a function's parameters, or a class's members, as they are written.
const FAITHFUL_DECORATORS: Names = Names(
    "staticmethod classmethod property cached_property setter getter deleter abstractmethod \
     overload override final cache lru_cache contextmanager asynccontextmanager dataclass \
     total_ordering runtime_checkable unique",
);

fn access(name: &str) -> Access {
    let is_special = name.starts_with("__") && name.ends_with("__");
    if name.starts_with('_') && !is_special { Access::Project } else { Access::Public }
}

fn is_in_class(to: &Builder<'_>) -> bool {
    to.model[to.scope].kind == ScopeKind::Members
}

/// `whole` is the definition with its decorators.
pub fn definition(to: &mut Builder<'_>, node: Node<'_>, whole: Node<'_>) -> ExpressionId {
    let name = node.field("name");
    let text = name.map_or("", |name| to.text(name));
    let kind = match node.kind() {
        "class_definition" => Kind::Class,
        _ if text == "__init__" && is_in_class(to) => Kind::Constructor,
        _ => Kind::Function,
    };
    let mut draft = to.draft(kind, name, whole);
    draft.access = access(text);
    draft.visible_from = draft.span.end;
    draft.body = node.field("body").map(|body| to.span(body));
    draft.modifiers.set(Modifiers::ASYNC, to.text(node).starts_with("async"));
    let mut takes_class = matches!(text, "__new__" | "__init_subclass__" | "__class_getitem__");
    let mut has_receiver = is_in_class(to);
    for decorator in whole.parts().into_iter().filter(|part| part.is("decorator")) {
        let Some(expression) = decorator.first_part() else { continue };
        let name = to.span(expression.field("function").unwrap_or(expression));
        to.visit(expression);
        draft.annotations.push(Annotation { name, span: to.span(decorator) });
        let last = name.of(to.source).rsplit('.').next().unwrap_or_default();
        takes_class |= last == "classmethod";
        has_receiver &= last != "staticmethod";
        draft.modifiers |= match last {
            "staticmethod" | "classmethod" => Modifiers::STATIC,
            "abstractmethod" => Modifiers::ABSTRACT,
            "overload" => Modifiers::SIGNATURE,
            "override" => Modifiers::OVERRIDE,
            "setter" | "getter" | "deleter" => Modifiers::ACCESSOR,
            _ if last.ends_with("property") => Modifiers::ACCESSOR,
            _ if FAITHFUL_DECORATORS.has(last) => Modifiers::empty(),
            _ => Modifiers::DECORATED,
        };
    }
    let id = to.declare(draft);
    let rest = |to: &mut Builder<'_>| match kind {
        Kind::Class => class(to, node, id),
        _ => function(to, node, id, has_receiver.then_some(takes_class)),
    };
    match node.field("type_parameters") {
        Some(list) => {
            _ = to.scoped(ScopeKind::Block, node, |to| {
                to[id].type_parameters = type_parameters(to, list);
                rest(to)
            })
        }
        None => rest(to),
    }
    OPAQUE
}

fn type_parameters(to: &mut Builder<'_>, list: Node<'_>) -> Vec<DeclarationId> {
    let declare = |part: Node<'_>| {
        let name = std::iter::successors(Some(part), NodeExt::first_part).last();
        let id = to.define(Kind::TypeParameter, name, part);
        let constrained = part.part("constrained_type").map(|it| it.parts());
        to[id].supertypes = to.all(constrained.into_iter().flatten().skip(1).collect());
        id
    };
    list.parts().into_iter().map(declare).collect()
}

fn class(to: &mut Builder<'_>, node: Node<'_>, id: DeclarationId) {
    for base in node.field("superclasses").iter().flat_map(NodeExt::parts) {
        if base.is("keyword_argument") {
            base.field("name").map(|name| to.builtin_name(name, "keyword"));
            to.field(base, "value");
            let is_plain = to.text(base).ends_with("ABCMeta") || to.text(base).starts_with("total");
            to[id].modifiers |= if is_plain { Modifiers::empty() } else { Modifiers::DECORATED };
            continue;
        }
        let supertype = super::expressions::annotation(to, base);
        match to.model.last_name(supertype).map(|name| name.of(to.source)) {
            Some("Enum" | "IntEnum" | "StrEnum" | "Flag" | "IntFlag") => to[id].kind = Kind::Enum,
            Some("Protocol") => to[id].kind = Kind::Interface,
            Some("ABC") => to[id].modifiers |= Modifiers::ABSTRACT,
            _ => {}
        }
        to[id].supertypes.push(supertype);
    }
    if let Some(body) = node.field("body") {
        to.inside(id, ScopeKind::Members, body, |to| to.children(body));
    }
}

/// `takes_class` is set for a method, and says whether its first parameter is the class.
fn function(to: &mut Builder<'_>, node: Node<'_>, id: DeclarationId, takes_class: Option<bool>) {
    to.set_type(id, node.field("return_type"));
    to.inside(id, ScopeKind::Function, node, |to| {
        to[id].parameters = parameters(to, node.field("parameters"));
        let first = to[id].parameters.first().copied();
        if let (Some(first), Some(takes_class)) = (first, takes_class)
            && !to[first].is(Modifiers::VARIADIC | Modifiers::KEYWORDS)
        {
            to[first].value = Some(to.this());
            to[first].modifiers |= Modifiers::RECEIVER;
            to[first].modifiers.set(Modifiers::STATIC, takes_class);
        }
        to.field(node, "body")
    });
}

pub fn parameters(to: &mut Builder<'_>, list: Option<Node<'_>>) -> Vec<DeclarationId> {
    let inner = to.scope;
    let mut declared: Vec<DeclarationId> = Vec::new();
    let mut after_star = Modifiers::empty();
    for part in list.iter().flat_map(NodeExt::parts) {
        let head = if part.is("identifier") { Some(part) } else { part.first_part() };
        let name = head.map(|head| head.first_part().unwrap_or(head));
        match part.kind() {
            "keyword_separator" => after_star = Modifiers::KEYWORD_ONLY,
            "positional_separator" => {
                declared.iter().for_each(|&id| to[id].modifiers |= Modifiers::POSITIONAL_ONLY);
            }
            _ => {
                let id = to.define(Kind::Parameter, name, part);
                // Types and defaults are worked out where the function stands.
                to.scope = to.model[inner].parent.unwrap_or_default();
                to.set_type(id, part.field("type"));
                to[id].value = to.optional(part.field("value"));
                to.scope = inner;
                to[id].modifiers = match to.text(part) {
                    text if text.starts_with("**") => Modifiers::KEYWORDS,
                    text if text.starts_with('*') => {
                        after_star = Modifiers::KEYWORD_ONLY;
                        Modifiers::VARIADIC
                    }
                    _ if to[id].value.is_some() => after_star | Modifiers::OPTIONAL,
                    _ => after_star,
                };
                declared.push(id);
            }
        }
    }
    declared
}

pub fn assignment(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let value = to.optional(node.field("right"));
    if let Some(left) = node.field("left") {
        bind_typed(to, left, node, value, node.field("type"));
    }
    value.unwrap_or(OPAQUE)
}

pub fn bind(to: &mut Builder<'_>, target: Node<'_>, statement: Node<'_>, value: ExpressionId) {
    to.deeper(|to| bind_typed(to, target, statement, Some(value), None));
}

fn bind_typed(
    to: &mut Builder<'_>,
    target: Node<'_>,
    statement: Node<'_>,
    value: Option<ExpressionId>,
    written_type: Option<Node<'_>>,
) {
    let (declared_type, type_span) =
        (to.optional(written_type), written_type.map(|it| to.span(it)));
    let draft = |to: &Builder<'_>, kind, name: Option<Node<'_>>| {
        let draft = to.draft(kind, name, statement);
        let access = access(draft.name.of(to.source));
        Declaration {
            value,
            declared_type,
            type_span,
            access,
            visible_from: draft.span.end,
            ..draft
        }
    };
    match target.kind() {
        "identifier" => match to.declared(to.scope, to.text(target)) {
            Some(known) => {
                to.written(target);
                to.reassign(known, value);
            }
            None => {
                let owner = to.model[to.scope].owner.map(|owner| to[owner].kind);
                let is_variant = value.is_some() && !to.text(target).starts_with('_');
                let kind = match owner {
                    Some(Kind::Enum) if is_variant => Kind::Variant,
                    _ if is_in_class(to) => Kind::Field,
                    _ => Kind::Variable,
                };
                to.declare(draft(to, kind, Some(target)));
            }
        },
        "attribute" => match class_of_receiver(to, target.field("object")) {
            Some(class) => {
                let object = to.field(target, "object");
                let field = draft(to, Kind::Field, target.field("attribute"));
                to.assign_field(AssignedField {
                    class,
                    object,
                    field: Declaration { scope: class, ..field },
                });
            }
            None => _ = to.written(target),
        },
        "pattern_list" | "tuple_pattern" | "list_pattern" | "tuple" | "list" => {
            let parts = target.parts();
            let is_ragged = parts.iter().any(|part| part.is("list_splat_pattern"));
            for (position, part) in parts.into_iter().enumerate() {
                let whole = value.filter(|_| !is_ragged).unwrap_or(OPAQUE);
                let value = to.part(whole, position);
                bind(to, part, statement, value);
            }
        }
        "list_splat_pattern" | "parenthesized_expression" => {
            target.first_part().inspect(|inner| bind(to, *inner, statement, OPAQUE));
        }
        _ => _ = to.visit(target),
    }
}

/// The class whose instance `object` is, if that is the first parameter of the current method.
fn class_of_receiver(to: &Builder<'_>, object: Option<Node<'_>>) -> Option<ScopeId> {
    let receiver = to.declared(to.scope, to.text(object?))?;
    let method = to.model[to.scope].owner.filter(|_| to[receiver].is(Modifiers::RECEIVER))?;
    Some(to[method].scope)
}

pub fn type_alias(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let name = std::iter::successors(Some(node), NodeExt::first_part).last();
    let id = to.define(Kind::Alias, name, node);
    to[id].access = access(to[id].name.of(to.source));
    to.scoped(ScopeKind::Block, node, |to| {
        let list = node.first_part().and_then(|left| left.first_part()?.part("type_parameter"));
        to[id].type_parameters = list.map(|list| type_parameters(to, list)).unwrap_or_default();
        to.set_type(id, node.field("right"));
    });
    OPAQUE
}

/// After `global` or `nonlocal`, an assignment declares nothing here.
pub fn outer_names(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    for name in node.parts() {
        let text = to.text(name);
        let mut outer = to.model.outwards(to.scope).skip(1);
        let known = match node.is("global_statement") {
            true => to.declared(ScopeId::FILE, text),
            false => outer.find_map(|scope| to.declared(scope, text)),
        };
        drop(outer);
        let id = known.inspect(|_| _ = to.visit(name)).unwrap_or_else(|| {
            let draft = to.draft(Kind::Variable, Some(name), node);
            to.declare(Declaration { scope: ScopeId::FILE, ..draft })
        });
        to.alias(text, id);
    }
    OPAQUE
}

pub fn import(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    // Each part of a dotted path names a module, whatever else its package calls so.
    let module = |to: &mut Builder<'_>, path: Node<'_>| {
        let whole = to.span(path);
        let dotted = path.part("dotted_name").or(path.is("dotted_name").then_some(path));
        let names: Vec<Span> =
            dotted.iter().flat_map(NodeExt::parts).map(|it| to.span(it)).collect();
        let mut modules: Vec<_> =
            names.iter().map(|&name| to.refer(name, Expression::Module(whole.to(name)))).collect();
        if modules.is_empty() {
            modules.push(to.add(Expression::Module(whole)));
        }
        (modules[0], modules[modules.len() - 1])
    };
    let from = match node.field("module_name") {
        Some(path) => Some(module(to, path).1),
        None => node.is("future_import_statement").then(|| to.builtin("__future__", Vec::new())),
    };
    if let (Some(from), Some(_)) = (from, node.part("wildcard_import")) {
        to.current().wildcards.push((from, true));
    }
    for item in node.fields("name") {
        let (path, alias) = (item.field("name").unwrap_or(item), item.field("alias"));
        let value = match from {
            Some(from) => to.member(from, Some(path)),
            None if alias.is_some() => module(to, path).1,
            None => module(to, path).0,
        };
        let id = to.define(Kind::Import, alias.or(path.first_part()), item);
        to[id].value = Some(value);
        to[id].modifiers.set(Modifiers::ALIASED, alias.is_some());
    }
    OPAQUE
}
