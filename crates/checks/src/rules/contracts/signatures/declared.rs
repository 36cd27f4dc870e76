//! What one declaration says of itself.

use std::sync::Arc;

use afterpass_index::{Document, Symbol};
use afterpass_syntax::{
    Access, Declaration, DeclarationKind as Kind, Expression, Family, Modifiers, Names, ScopeId,
    ScopeKind, Span,
};

/// They mark what is public only for a technical reason.
const INTERNAL_ANNOTATIONS: Names = Names(
    "*VisibleForTesting *TestOnly *RestrictTo *.Internal Internal InternalApi Internal*Api \
     Internal*API",
);
const LOGGERS: Names = Names("logger log LOGGER LOG");

pub fn is_language(symbol: &Symbol, name: &str) -> bool {
    symbol.document.language.is_some_and(|it| it.name == name)
}

/// From its first annotation up to its body or value.
pub fn header(symbol: &Symbol) -> Span {
    let it = symbol.declaration();
    let is_valued = matches!(it.kind, Kind::Variable | Kind::Field);
    let end = match it.body {
        Some(body) if it.kind != Kind::Alias && it.type_span != Some(body) => body.start,
        _ if is_valued => it.type_span.map_or(it.name.end, |written| written.end.max(it.name.end)),
        _ => it.span.end,
    };
    Span { start: it.span.start, end: end.max(it.name.end) }
}

/// Its header without the annotations that lead it.
pub fn signature(symbol: &Symbol) -> &str {
    let (it, header) = (symbol.declaration(), header(symbol));
    let leading = it.annotations.iter().map(|it| it.span.end).filter(|&end| end <= it.name.start);
    symbol.document.slice(Span { start: leading.max().unwrap_or(header.start), ..header })
}

/// Its type or result as it is written, on one line.
pub fn type_of(symbol: &Symbol) -> String {
    let written = symbol.declaration().type_span.map_or("nothing", |it| symbol.document.slice(it));
    Vec::from_iter(written.split_whitespace()).join(" ")
}

/// Whether its own modifiers let code outside the project name it.
pub fn is_open(symbol: &Symbol) -> bool {
    let it = symbol.declaration();
    let is_exported_macro = it.kind == Kind::Macro && has_annotation(symbol, Names("macro_export"));
    (it.access >= Access::Protected || is_exported_macro)
        && !matches!(it.kind, Kind::Parameter | Kind::TypeParameter | Kind::Extension)
        && (it.kind != Kind::Import || !matches!(symbol.family(), Family::Go | Family::Jvm))
        && symbol.parent().is_none_or(|it| !it.is(Modifiers::COMPANION) || is_open(&it))
        && !symbol.is_test_code()
}

/// Whether it is open, and nothing says that it is not meant to be used.
pub fn is_offered(symbol: &Symbol) -> bool {
    let (document, it) = (&symbol.document, symbol.declaration());
    let mut annotations = it.annotations.iter().map(|it| document.slice(it.span));
    let comments = document.facts.comments_in(Span { start: 0, end: it.span.start });
    let comment = comments.last().filter(|comment| {
        document.slice(Span { start: comment.span.end, end: it.span.start }).trim().is_empty()
    });
    let is_plumbing = symbol.family() == Family::Python && is_plumbing(symbol);
    is_open(symbol)
        && !is_plumbing
        && !has_annotation(symbol, INTERNAL_ANNOTATIONS)
        && !annotations.any(|it| it.contains("doc(hidden)"))
        && !comment.is_some_and(|it| document.slice(it.span).contains("@internal"))
}

fn is_plumbing(symbol: &Symbol) -> bool {
    let (name, code) = (symbol.name(), symbol.document.slice(symbol.declaration().span));
    match symbol.kind() {
        Kind::Variable | Kind::Field => {
            LOGGERS.has(name)
                || name.starts_with("__") && name != "__version__"
                || code.contains("TypeVar(")
                || code.contains("ParamSpec(")
        }
        _ => name.starts_with("__") && !symbol.is_member(),
    }
}

pub fn has_annotation(symbol: &Symbol, names: Names) -> bool {
    symbol.declaration().annotations.iter().any(|it| names.has(symbol.document.slice(it.name)))
}

/// The name under which its module offers it.
pub fn exported_name(symbol: &Symbol) -> &str {
    if symbol.is(Modifiers::DEFAULT_EXPORT) { "default" } else { symbol.name() }
}

/// The statement that exports a JavaScript declaration as the default, or under another name.
pub fn exporter(symbol: &Symbol) -> Option<Symbol> {
    let (it, model) = (symbol.declaration(), symbol.document.model());
    if symbol.family() != Family::JavaScript || it.scope != ScopeId::FILE || is_open(symbol) {
        return None;
    }
    let exports_it = |link: &Declaration| {
        link.is(Modifiers::REEXPORT)
            && link.value.is_some_and(|value| {
                matches!(model[value], Expression::Name { name, .. } if symbol.document.slice(name) == symbol.name())
            })
    };
    model.declaration_ids().find(|&id| exports_it(&model[id])).map(|id| symbol.sibling(id))
}

/// The name of the type that a Go method or a Rust `impl` belongs to.
pub fn receiver_name(symbol: &Symbol) -> Option<&str> {
    let receiver = symbol.declaration().receiver.filter(|_| symbol.family() != Family::Jvm)?;
    Some(symbol.document.slice(symbol.document.model().last_name(receiver)?))
}

/// The declarations that a module's scope has under `name`, whatever their access.
pub fn named_in(document: &Arc<Document>, scope: ScopeId, name: &str) -> Vec<Symbol> {
    let model = document.model();
    let ids: Vec<_> = match name {
        "default" => model.declared_in(scope).collect(),
        _ => model.named_in(scope, name).collect(),
    };
    let symbols = ids.into_iter().map(|id| Symbol::new(document, id));
    symbols.filter(|it| exported_name(it) == name && receiver_name(it).is_none()).collect()
}

/// The declaration in a module's scope that holds `symbol`; `None` if a function does.
pub fn outermost(symbol: &Symbol) -> Option<Symbol> {
    let model = symbol.document.model();
    let mut current = symbol.clone();
    loop {
        let scope = &model[current.declaration().scope];
        current = match scope.kind {
            ScopeKind::Module => return Some(current),
            ScopeKind::Members => symbol.sibling(scope.owner?),
            _ => return None,
        };
        // The members of an object literal belong to the variable that holds it.
        if current.name().is_empty() && current.kind().is_type() && !current.is_member() {
            return holder_of(&current);
        }
    }
}

fn holder_of(anonymous: &Symbol) -> Option<Symbol> {
    let holds = |it: &Symbol| !it.is_local() && it != anonymous && shell(it) == *anonymous;
    Symbol::all_in(&anonymous.document).find(holds).filter(|it| !it.is_member())
}

/// What has the members of `symbol`: itself, or the nameless type or object that it stands for.
pub fn shell(symbol: &Symbol) -> Symbol {
    let (it, model) = (symbol.declaration(), symbol.document.model());
    match it.declared_type.or(it.value).map(|it| &model[it]) {
        Some(Expression::Anonymous(id)) if !it.kind.is_callable() => symbol.sibling(*id),
        _ => symbol.clone(),
    }
}

/// `Type.member`, and for a constructor the type's name.
pub fn display_name(symbol: &Symbol) -> String {
    match (symbol.kind(), symbol.parent(), outermost(symbol)) {
        (Kind::Constructor, Some(owner), _) => format!("{}()", owner.qualified_name()),
        (_, Some(owner), Some(holder))
            if owner.name().is_empty()
                && holder.kind() != Kind::Extension
                && !owner.is_member() =>
        {
            format!("{}.{}", holder.name(), symbol.name())
        }
        _ if symbol.name().is_empty() => "default".to_owned(),
        _ => symbol.qualified_name(),
    }
}
