//! What an unqualified name means: the scopes around it, then its package, imports and built-ins.

use std::sync::Arc;

use afterpass_syntax::{
    DeclarationKind as Kind, Expression, ExpressionId, Family, Model, Modifiers, ScopeId,
    ScopeKind, hash_text,
};

use super::meaning::{Meaning, Module, Query, Want, declared};
use super::{Container, Resolver, Symbol, library};
use crate::{Document, Mention};

/// What the scopes that were passed could not rule out.
#[derive(Default)]
pub struct Doubts {
    /// One of them may have names that are not known.
    pub is_open: bool,
    /// A function of that name was passed, because the arguments do not fit it.
    pub misfit: Option<Meaning>,
}

impl Resolver<'_> {
    pub(super) fn in_scopes(&self, query: &Query<'_>) -> Meaning {
        let (document, family) = (query.document, query.family());
        let model = document.model();
        if let Some(module) = self.rust_keyword(query) {
            return module;
        }
        let mut doubts = Doubts { is_open: !document.facts.errors.is_empty(), misfit: None };
        let (mut left_function, mut left_named_function) = (false, false);
        for scope in model.outwards(query.scope) {
            if scope == ScopeId::FILE && family == Family::Jvm {
                break;
            }
            let own = self.in_scope(scope, query, left_function, left_named_function);
            if let Some(meaning) = own.and_then(|own| self.applicable(own, query, &mut doubts)) {
                return meaning;
            }
            // In Kotlin every local goes before any member.
            if family == Family::Jvm
                && !query.is_kotlin()
                && let Some(member) = self.in_receiver(scope, query, &mut doubts)
            {
                return member;
            }
            if let Some(imported) =
                self.in_wildcards(query.document, scope, query, &mut doubts, true)
            {
                return imported;
            }
            doubts.is_open |= model[scope].is_open && model[scope].kind != ScopeKind::Members;
            left_function |= model[scope].kind == ScopeKind::Function;
            left_named_function |=
                model[scope].kind == ScopeKind::Function && model[scope].owner.is_some();
            if family == Family::Rust
                && model[scope].kind == ScopeKind::Module
                && query.want != Want::Macro
            {
                break;
            }
        }
        let outside = match family {
            Family::Jvm => self.in_jvm_surroundings(query, &mut doubts),
            Family::Go => self.in_own_go_package(query, &mut doubts),
            Family::Rust => self.in_rust_surroundings(query),
            Family::JavaScript | Family::Python => None,
        };
        match (outside, doubts) {
            (Some(meaning), _) => meaning,
            _ if library::is_builtin(query) => Meaning::External(query.name.to_owned()),
            (_, Doubts { is_open: true, .. }) => self.beyond_doubt(query),
            (_, Doubts { misfit: Some(misfit), .. }) => misfit,
            // It may be a library's package.
            _ if family == Family::Jvm
                && query.is_qualifier()
                && query.name.starts_with(char::is_lowercase) =>
            {
                Meaning::Unknown
            }
            // The grammar can join two statements, and so misplace a declaration.
            _ if query.is_kotlin() && model.named(query.name).next().is_some() => Meaning::Unknown,
            // Runtimes, test runners and other scripts add globals.
            _ if family == Family::JavaScript => self.beyond_doubt(query),
            _ => Meaning::Missing(Container::Scope),
        }
    }

    /// A name that no file of the project has, but for its uses, is a library's.
    fn beyond_doubt(&self, query: &Query<'_>) -> Meaning {
        let is_defined = self.index.has_key(hash_text(query.name), Mention::DEFINED);
        let is_declared = query.document.model().named(query.name).next().is_some();
        let is_class = query.family() == Family::Jvm && query.name.starts_with(char::is_uppercase);
        let may_be_generated =
            query.family() == Family::Go || is_class && self.may_be_unseen(query);
        match is_defined
            || is_declared
            || may_be_generated
            || query.want != Want::Callee && !is_class
        {
            true => Meaning::Unknown,
            false => Meaning::External(query.name.to_owned()),
        }
    }

    /// What `scope` itself declares.
    pub(super) fn in_scope(
        &self,
        scope: ScopeId,
        query: &Query<'_>,
        left_function: bool,
        left_named_function: bool,
    ) -> Option<Meaning> {
        let (model, family) = (query.document.model(), query.family());
        let kind = model[scope].kind;
        let is_visible = |symbol: &Symbol| {
            let declaration = symbol.declaration();
            let has_begun = declaration.visible_from <= query.offset;
            match (family, kind, declaration.kind) {
                _ if declaration.is(Modifiers::REEXPORT) => false,
                (_, _, Kind::TypeParameter) => true,
                (Family::Python, ScopeKind::Members, _) => has_begun && !left_function,
                (Family::Python, _, _) => true,
                (Family::Jvm, ScopeKind::Members, Kind::Parameter) => !left_named_function,
                (Family::JavaScript, ScopeKind::Members, Kind::Variant) => true,
                (Family::JavaScript, ScopeKind::Members, Kind::Field) => {
                    let constructor =
                        model.owners(query.scope).map(|id| &model[id]).find(|it| it.scope == scope);
                    constructor.is_some_and(|it| it.parameters.contains(&symbol.id))
                }
                (_, ScopeKind::Members, _) => false,
                // Only a method or an extension has a receiver.
                (_, _, _) if declaration.receiver.is_some() => false,
                (_, _, Kind::Import) => !starts_with(symbol, query),
                _ => has_begun,
            }
        };
        let mut symbols: Vec<Symbol> =
            declared(query.document, scope, query.name).filter(is_visible).collect();
        let shadows =
            |it: &Symbol| it.kind() == Kind::Variable && it.is_local() && query.admits(it);
        if let Some(latest) = symbols.iter().rposition(shadows).filter(|_| family != Family::Python)
        {
            symbols = vec![symbols.swap_remove(latest)];
        }
        // Python runs a scope from the top, so of several definitions the latest so far counts.
        let has_begun = |it: &Symbol| {
            it.declaration().visible_from <= query.offset && !it.is(Modifiers::SIGNATURE)
        };
        if let Some(latest) = symbols
            .iter()
            .rposition(has_begun)
            .filter(|_| family == Family::Python && !left_function)
            && symbols.iter().all(|it| it.kind() != Kind::Import)
        {
            symbols = vec![symbols.swap_remove(latest)];
        }
        if symbols.is_empty() && query.name == "it" && query.is_kotlin() {
            return self.implicit_parameter(query.document, scope);
        }
        self.followed(symbols, query)
    }

    /// The symbols that are wanted, with each import replaced by what it imports.
    pub(super) fn followed(&self, symbols: Vec<Symbol>, query: &Query<'_>) -> Option<Meaning> {
        let follow = |symbol: Symbol| match (symbol.kind(), symbol.declaration().value) {
            (Kind::Import, Some(value)) => match self.evaluate(&symbol.document, value) {
                Meaning::Found(mut found) => {
                    found.symbols.retain(|it| query.admits(it));
                    (!found.symbols.is_empty()).then_some(Meaning::Found(found))
                }
                other => Some(other),
            },
            _ => Meaning::of(vec![symbol])
                .filter(|it| matches!(it, Meaning::Found(it) if query.admits(&it.symbols[0]))),
        };
        // Where namespaces are apart, a library's import says nothing against an own declaration.
        let meanings: Vec<Meaning> = symbols.into_iter().filter_map(follow).collect();
        let has_own = query.family() == Family::Rust
            && meanings.iter().any(|it| matches!(it, Meaning::Found(_)));
        meanings
            .into_iter()
            .filter(|it| !has_own || matches!(it, Meaning::Found(_)))
            .reduce(Meaning::or)
    }

    /// What the wildcard imports of a scope bring in.
    pub(super) fn in_wildcards(
        &self,
        document: &Arc<Document>,
        scope: ScopeId,
        query: &Query<'_>,
        doubts: &mut Doubts,
        is_inside: bool,
    ) -> Option<Meaning> {
        let model = document.model();
        let mut found: Option<Meaning> = None;
        for &(source, _) in &model[scope].wildcards {
            // `export *` brings nothing into its own file, and a path does not see its own glob.
            if is_inside
                && (query.family() == Family::JavaScript
                    || root_of(model, source) == query.expression)
            {
                continue;
            }
            let meaning = match self.evaluate(document, source) {
                Meaning::Module(module) => self.exported(&module, query),
                Meaning::Found(source) if source.symbols[0].kind() == Kind::Module => self
                    .module_of(&source.symbols[0])
                    .map(|it| self.exported(&it, query))
                    .unwrap_or_default(),
                Meaning::Found(_) => {
                    let query = Query { is_static: true, call: None, ..*query };
                    match self.member_of(&self.type_named(document, source), &query) {
                        Meaning::Found(it)
                            if query.family() == Family::Rust
                                && it.symbols[0].kind() != Kind::Variant =>
                        {
                            continue;
                        }
                        member @ Meaning::Found(_) => member,
                        _ => continue,
                    }
                }
                _ => Meaning::Unknown,
            };
            match meaning {
                Meaning::Missing(_) => {}
                Meaning::Unknown => doubts.is_open = true,
                meaning => {
                    found =
                        Some(found.into_iter().fold(meaning, |later, earlier| earlier.or(later)))
                }
            }
        }
        found
    }

    /// What a wildcard import takes from a module.
    fn exported(&self, module: &Module, query: &Query<'_>) -> Meaning {
        let absent = Meaning::Missing(Container::Module(module.name()));
        match (module, query.family()) {
            (Module::Package(package), _) => self.in_package(package, query).unwrap_or(absent),
            (_, Family::Python) if query.name.starts_with('_') => absent,
            (Module::File(document, scope), Family::Python) => {
                self.in_file(document, *scope, query)
            }
            _ => match self.in_module(module, query) {
                Meaning::Found(found) if query.family() == Family::Rust => {
                    let is_seen =
                        |it: &Symbol| self.is_accessible(it, query.document, query.offset);
                    Meaning::of(found.symbols.into_iter().filter(is_seen).collect())
                        .unwrap_or(absent)
                }
                other => other,
            },
        }
    }
}

/// Whether the name in question is the start of that import's own path, as in `use log::log`.
fn starts_with(import: &Symbol, query: &Query<'_>) -> bool {
    import
        .declaration()
        .value
        .is_some_and(|path| root_of(import.document.model(), path) == query.expression)
}

fn root_of(model: &Model, path: ExpressionId) -> Option<ExpressionId> {
    let base = |id: &ExpressionId| match model[*id] {
        Expression::Member { base, .. } => Some(base),
        _ => None,
    };
    std::iter::successors(Some(path), base).last()
}
