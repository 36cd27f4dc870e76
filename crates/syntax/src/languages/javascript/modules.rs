//! What ES modules and CommonJS import and export.

use tree_sitter::Node;

use super::{declarations, is_function};
use crate::model::builder::{Builder, OPAQUE};
use crate::node::NodeExt;
use crate::{
    Access, Declaration, DeclarationId, DeclarationKind as Kind, Expression, ExpressionId,
    Modifiers, ScopeId,
};

fn module(to: &mut Builder<'_>, source: Node<'_>) -> ExpressionId {
    to.add(Expression::Module(to.unquoted(source)))
}

fn link(
    to: &mut Builder<'_>,
    name: Option<Node<'_>>,
    node: Node<'_>,
    value: ExpressionId,
    modifiers: Modifiers,
) {
    let access =
        if modifiers.contains(Modifiers::REEXPORT) { Access::Public } else { Access::Private };
    let draft = to.draft(Kind::Import, name, node);
    to.declare(Declaration { value: Some(value), modifiers, access, ..draft });
}

/// `name`, or `name as alias`, from a module or else from this file.
fn specifier(
    to: &mut Builder<'_>,
    node: Node<'_>,
    from: Option<ExpressionId>,
    mut modifiers: Modifiers,
) {
    let (Some(name), alias) = (node.field("name"), node.field("alias")) else { return };
    let value = match from {
        Some(from) if to.text(name) == "default" => to.add(Expression::Default(from)),
        Some(from) => to.member(from, Some(name)),
        None => to.name(name, false),
    };
    modifiers.set(Modifiers::ALIASED, alias.is_some());
    modifiers.set(Modifiers::DEFAULT_EXPORT, to.text(alias.unwrap_or(name)) == "default");
    link(to, alias.or(Some(name)), node, value, modifiers);
}

pub fn import(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let required = node.part("import_require_clause");
    let Some(source) = required.unwrap_or(node).field("source") else { return OPAQUE };
    let from = module(to, source);
    for part in node
        .part("import_clause")
        .map(|it| it.parts())
        .unwrap_or_default()
        .into_iter()
        .chain(required)
    {
        match part.kind() {
            "identifier" => {
                let default = to.add(Expression::Default(from));
                link(to, Some(part), part, default, Modifiers::ALIASED);
            }
            "named_imports" => {
                part.parts()
                    .into_iter()
                    .for_each(|it| specifier(to, it, Some(from), Modifiers::empty()));
            }
            _ => link(to, part.first_part(), part, from, Modifiers::ALIASED),
        }
    }
    OPAQUE
}

pub fn export(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let from = node.field("source").map(|source| module(to, source));
    let is_default = node.part("default").or(node.part("=")).is_some();
    if let Some(declaration) = node.field("declaration") {
        let (first, scope, span) = (to.model.declarations.len(), to.scope, to.span(node));
        to.visit(declaration);
        for exported in to.model.declarations[first..].iter_mut().filter(|it| it.scope == scope) {
            if exported.name.start < exported.name.end {
                (exported.access, exported.span) = (Access::Public, span);
                exported.modifiers.set(Modifiers::DEFAULT_EXPORT, is_default);
            }
        }
        for decorator in node.fields("decorator") {
            if first < to.model.declarations.len() {
                declarations::decorate(to, DeclarationId(first as u32), decorator);
            }
        }
    } else if let Some(clause) = node.part("export_clause") {
        for part in clause.parts() {
            to.importing(|to| specifier(to, part, from, Modifiers::REEXPORT));
        }
    } else if let (Some(from), Some(namespace)) = (from, node.part("namespace_export")) {
        link(to, namespace.first_part(), node, from, Modifiers::REEXPORT | Modifiers::ALIASED);
    } else if let Some(from) = from {
        to.current().wildcards.push((from, true));
    } else if let Some(value) = node.field("value").or(node.first_part()).filter(|_| is_default) {
        export_value(to, None, node, value);
    }
    OPAQUE
}

/// Exports `value` under `name`, or as the default.
fn export_value(to: &mut Builder<'_>, name: Option<Node<'_>>, node: Node<'_>, value: Node<'_>) {
    let mut draft = to.draft(Kind::Variable, name, node);
    (draft.scope, draft.modifiers) = (ScopeId::FILE, Modifiers::REEXPORT);
    draft.modifiers.set(Modifiers::DEFAULT_EXPORT, name.is_none());
    if is_function(value) || value.is("method_definition") {
        let id = to.declare(Declaration { kind: Kind::Function, ..draft });
        return declarations::function(to, id, value);
    }
    if value.kind().ends_with("identifier") {
        draft.kind = Kind::Import;
        draft.modifiers.set(Modifiers::ALIASED, name != Some(value));
        draft.value = Some(to.importing(|to| to.name(value, false)));
    } else {
        draft.value = Some(to.visit(value));
    }
    to.declare(draft);
}

/// The module that `require("…")` or `import("…")` loads.
pub fn loaded(to: &mut Builder<'_>, call: Node<'_>) -> Option<ExpressionId> {
    let function =
        call.field("function").filter(|it| matches!(to.text(*it), "require" | "import"))?;
    let source = call.field("arguments")?.first_part().filter(|it| it.is("string"))?;
    if function.is("identifier") {
        to.builtin_name(function, "require");
    }
    Some(module(to, source))
}

/// Declares `pattern` as imports if `value` loads a module.
pub fn require(
    to: &mut Builder<'_>,
    pattern: Node<'_>,
    value: Option<Node<'_>>,
    template: &Declaration,
) -> bool {
    let awaited = value.filter(|it| it.is("await_expression")).and_then(|it| it.first_part());
    let parts = pattern.parts();
    let is_flat = |part: &Node<'_>| {
        part.is("shorthand_property_identifier_pattern")
            || part.is("pair_pattern") && part.field("value").is_some_and(|it| it.is("identifier"))
    };
    let call = awaited.or(value).filter(|_| parts.iter().all(is_flat));
    let Some(from) = call.and_then(|call| loaded(to, call)) else { return false };
    let inner = std::mem::replace(&mut to.scope, template.scope);
    if pattern.is("identifier") {
        link(to, Some(pattern), pattern, from, Modifiers::ALIASED);
    }
    for part in parts {
        let (key, alias) = (part.field("key").unwrap_or(part), part.field("value"));
        let value = match to.text(key) {
            "default" => to.add(Expression::Default(from)),
            _ => to.importing(|to| to.member(from, Some(key))),
        };
        let modifiers = if alias.is_some() { Modifiers::ALIASED } else { Modifiers::empty() };
        link(to, alias.or(Some(part)), part, value, modifiers);
    }
    to.scope = inner;
    true
}

/// Whether the assignment is to `module.exports` or one of its members.
pub fn common_js_export(
    to: &mut Builder<'_>,
    node: Node<'_>,
    left: Node<'_>,
    right: Node<'_>,
) -> bool {
    let object = left.field("object").filter(|_| left.is("member_expression"));
    if object.is_some_and(|object| matches!(to.text(object), "exports" | "module.exports")) {
        export_value(to, left.field("property"), node, right);
    } else if to.text(left) != "module.exports" {
        return false;
    } else if right.is("object") {
        for part in right.parts() {
            let name = part.field("key").or(part.field("name")).unwrap_or(part);
            if name.kind().ends_with("identifier") {
                export_value(to, Some(name), part, part.field("value").unwrap_or(part));
            } else {
                to.model.scopes[0].is_open = true;
                to.visit(part);
            }
        }
    } else {
        to.model.scopes[0].is_open = true;
        export_value(to, None, node, right);
    }
    true
}

/// What `export { name }` exports is as public as if it said so itself.
pub fn program(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    to.children(node);
    let is_plain_export =
        |it: &&Declaration| it.kind == Kind::Import && it.modifiers == Modifiers::REEXPORT;
    let is_own = |it: &&Declaration| {
        it.value.is_some_and(|it| matches!(to.model[it], Expression::Name { .. }))
    };
    let exports = to.model.declarations.iter().filter(is_plain_export).filter(is_own);
    let names: Vec<&str> = exports.map(|it| it.name.of(to.source)).collect();
    for declaration in to.model.declarations.iter_mut().filter(|it| it.scope == ScopeId::FILE) {
        if declaration.kind != Kind::Import && names.contains(&declaration.name.of(to.source)) {
            declaration.access = Access::Public;
        }
    }
    OPAQUE
}
