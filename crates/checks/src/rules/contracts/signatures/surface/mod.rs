//! What one snapshot offers to code outside the project, and under which names.

mod go_and_jvm;
mod javascript;
mod manifests;
mod python;
mod rust;

use std::fmt;
use std::sync::Arc;

use afterpass_index::{Document, Index, Resolution, Resolver, Symbol, words};
use afterpass_syntax::{
    DeclarationKind as Kind, Expression, ExpressionId, Family, Modifiers, ScopeId,
};
use afterpass_workspace::Snapshot;

use self::manifests::Manifests;
pub use self::python::listed_names;
use super::declared::{is_offered, is_open, named_in};
use crate::rules::contracts::is_shipped;

const MOST_WILDCARDS: usize = 8;

pub struct Surface<'a> {
    pub resolver: Resolver<'a>,
    /// This snapshot's version of the changed files.
    pub changed: Vec<Arc<Document>>,
    index: &'a Index<'a>,
    manifests: Manifests<'a>,
}

/// What other projects write to import a module. It means the same in base and head.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Address {
    family: Family,
    /// A package, dotted module, import path, entry point or crate.
    root: String,
    /// Where that is in the snapshot that the address came from.
    hint: String,
    /// The modules and namespaces below it.
    inner: Vec<String>,
}

#[derive(Clone)]
pub struct Module {
    pub document: Arc<Document>,
    pub scope: ScopeId,
}

pub enum Export {
    /// Several are overloads, or a type and a value.
    Symbols(Vec<Symbol>),
    Module(Module),
    /// It is there, or may be, but what it is cannot be seen.
    Opaque,
    Missing,
    /// The whole module is.
    ModuleMissing,
}

impl Address {
    fn new(family: Family, root: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { family, root: root.into(), hint: hint.into(), inner: Vec::new() }
    }

    fn below(&self, names: &[impl AsRef<str>]) -> Self {
        let inner = self.inner.iter().map(String::as_str).chain(names.iter().map(AsRef::as_ref));
        Self { inner: inner.map(str::to_owned).collect(), ..self.clone() }
    }

    pub fn is_nested(&self) -> bool {
        !self.inner.is_empty()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.family == Family::Rust { "::" } else { "." };
        formatter.write_str(&self.root)?;
        self.inner.iter().try_for_each(|name| write!(formatter, "{separator}{name}"))
    }
}

impl Module {
    pub fn file(document: Arc<Document>) -> Self {
        Self { document, scope: ScopeId::FILE }
    }

    pub fn of(symbol: &Symbol) -> Self {
        Self { document: symbol.document.clone(), scope: symbol.declaration().scope }
    }

    fn is(&self, other: &Self) -> bool {
        self.scope == other.scope && self.document.path == other.document.path
    }

    /// The names of the modules inside the file that lead to it.
    fn inline_path(&self) -> Vec<&str> {
        let model = self.document.model();
        let mut names =
            Vec::from_iter(model.owners(self.scope).map(|id| self.document.slice(model[id].name)));
        names.reverse();
        names
    }
}

impl Export {
    fn overlaps(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Symbols(these), Self::Symbols(those)) => {
                these.iter().any(|it| those.contains(it))
            }
            (Self::Module(this), Self::Module(that)) => this.is(that),
            _ => false,
        }
    }
}

impl<'a> Surface<'a> {
    pub fn new(index: &'a Index<'a>, snapshot: &'a Snapshot, changed: Vec<Arc<Document>>) -> Self {
        Self { resolver: Resolver::new(index), changed, index, manifests: Manifests::new(snapshot) }
    }

    /// The modules and names by which other projects can reach what `module` calls `name`. The
    /// shortest comes first.
    pub fn exposures(&self, module: &Module, name: &str) -> Vec<(Address, String)> {
        let document = &module.document;
        let own = named_in(document, module.scope, name);
        let Some(language) = document.language.filter(|_| is_shipped(&document.path)) else {
            return Vec::new();
        };
        if own.iter().any(is_open) && !own.iter().any(is_offered) {
            return Vec::new();
        }
        let doors = match language.family {
            Family::Go | Family::Jvm => {
                let address = self.package_of(document).filter(|_| own.iter().any(is_offered));
                return Vec::from_iter(address.map(|it| (it, name.to_owned())));
            }
            Family::JavaScript => self.javascript_doors(module),
            Family::Python => self.python_doors(document),
            Family::Rust => self.rust_doors(module, &own),
        };
        let target = self.export(module, name, 0);
        let mut found = Vec::new();
        for address in doors {
            let Some(door) = self.open(&address) else { continue };
            for alias in aliases(&door, name) {
                let leads_there =
                    door.is(module) && alias == name && !matches!(target, Export::Missing)
                        || self.export(&door, alias, 0).overlaps(&target)
                        || own.iter().any(|it| it.kind() == Kind::Macro && is_offered(it));
                if leads_there && (language.family != Family::Python || self.promises(&door, alias))
                {
                    found.push((address.clone(), alias.to_owned()));
                }
            }
        }
        found
    }

    pub fn find(&self, address: &Address, name: &str) -> Export {
        match address.family {
            Family::Go | Family::Jvm => self.in_package(address, name),
            _ => match self.open(address).map(|it| self.export(&it, name, 0)) {
                Some(Export::Missing) => self.exported_macro(address, name),
                Some(export) => export,
                None => Export::ModuleMissing,
            },
        }
    }

    pub fn open(&self, address: &Address) -> Option<Module> {
        let root = match address.family {
            Family::JavaScript => self.javascript_entry(address),
            Family::Python => self.python_module(address),
            Family::Rust => self.rust_crate(address),
            Family::Go | Family::Jvm => None,
        };
        address.inner.iter().try_fold(Module::file(root?), |module, name| {
            match self.export(&module, name, 0) {
                Export::Module(inner) => Some(inner),
                Export::Symbols(symbols) => symbols.iter().find_map(|it| self.as_module(it)),
                _ => None,
            }
        })
    }

    fn export(&self, module: &Module, name: &str, depth: usize) -> Export {
        let document = &module.document;
        let mut own = named_in(document, module.scope, name);
        own.retain(is_open);
        let (links, definitions): (Vec<_>, Vec<_>) = own.into_iter().partition(is_link);
        match (&definitions[..], links.first().and_then(|it| it.declaration().value)) {
            ([only], _) if only.kind() == Kind::Module => {
                return self.as_module(only).map_or(Export::Opaque, Export::Module);
            }
            ([], Some(value)) => return self.follow(document, value),
            ([], None) => {}
            _ => return Export::Symbols(definitions),
        }
        let scope = document.model().scopes.get(module.scope.0 as usize);
        let is_dynamic = scope.is_some_and(|it| it.is_open)
            || !named_in(document, module.scope, "__getattr__").is_empty();
        let is_hidden = !named_in(document, module.scope, name).is_empty()
            && document.language.is_some_and(|it| it.family == Family::Rust);
        let mut answer =
            match is_dynamic && !is_hidden && words(document.text.as_str()).any(|it| it == name) {
                true => Export::Opaque,
                false => Export::Missing,
            };
        for (_, source) in self.wildcards(module).into_iter().filter(|_| name != "default") {
            match source {
                Some(source) if !python::stars(&source.document, name) => {}
                Some(source) if depth < MOST_WILDCARDS => {
                    match self.export(&source, name, depth + 1) {
                        Export::Missing => {}
                        Export::Opaque => answer = Export::Opaque,
                        found => return found,
                    }
                }
                _ => answer = Export::Opaque,
            }
        }
        answer
    }

    /// The modules whose names `module` passes on, each with the line that says so. `None` is one
    /// that is not the project's.
    pub fn wildcards(&self, module: &Module) -> Vec<(u32, Option<Module>)> {
        let document = &module.document;
        let source = |(value, line)| match self.follow(document, value) {
            Export::Module(source) => Some((line, Some(source))),
            Export::Symbols(symbols) => {
                Some((line, symbols.iter().find_map(|it| self.as_module(it))))
            }
            Export::Missing => None,
            _ => Some((line, None)),
        };
        passed_on(module).into_iter().filter_map(source).collect()
    }

    fn follow(&self, document: &Arc<Document>, value: ExpressionId) -> Export {
        match self.resolver.resolve(document, value) {
            Resolution::Resolved(symbol) if symbol.kind() == Kind::Module => {
                self.as_module(&symbol).map_or(Export::Opaque, Export::Module)
            }
            Resolution::Resolved(symbol) => {
                let scope = symbol.declaration().scope;
                let mut overloads = named_in(&symbol.document, scope, symbol.name());
                overloads.retain(|it| !is_link(it));
                Export::Symbols(if overloads.contains(&symbol) { overloads } else { vec![symbol] })
            }
            Resolution::Ambiguous(symbols) => Export::Symbols(symbols),
            Resolution::Module(path) => {
                let file = self.index.file(&path).and_then(|_| self.index.document(&path));
                file.map_or(Export::Opaque, |it| Export::Module(Module::file(it)))
            }
            Resolution::Missing(_) => Export::Missing,
            Resolution::External(_) | Resolution::Unknown => Export::Opaque,
        }
    }

    fn as_module(&self, symbol: &Symbol) -> Option<Module> {
        match symbol.declaration().inner {
            Some(scope) => Some(Module { document: symbol.document.clone(), scope }),
            None if symbol.kind() == Kind::Module => {
                self.rust_module_file(symbol).map(Module::file)
            }
            None => None,
        }
    }

    pub fn mentions(&self, document: &Document, name: &str) -> bool {
        self.index.file(&document.path).is_some_and(|file| !file.mention(name).is_empty())
    }

    /// Few enough files name it that all can be read.
    pub fn is_rarely_named(&self, symbol: &Symbol) -> bool {
        const FEW_FILES: usize = 20;
        self.index.mentions(symbol.family(), symbol.name()).len() <= FEW_FILES
    }

    fn source(&self, path: &str) -> Option<Arc<Document>> {
        self.index.file(path).and_then(|_| self.index.document(path))
    }
}

/// An import, or an export of what `require` gives.
fn is_link(symbol: &Symbol) -> bool {
    let model = symbol.document.model();
    let is_loaded = |id: ExpressionId| match &model[id] {
        Expression::Member { base, .. } => matches!(model[*base], Expression::Module(_)),
        other => matches!(other, Expression::Module(_)),
    };
    symbol.kind() == Kind::Import
        || symbol.is(Modifiers::REEXPORT) && symbol.declaration().value.is_some_and(is_loaded)
}

/// The modules of `export *`, `pub use …::*` and `module.exports = require(…)`, with their lines.
pub fn passed_on(module: &Module) -> Vec<(ExpressionId, u32)> {
    let (document, model) = (&module.document, module.document.model());
    let Some(scope) = model.scopes.get(module.scope.0 as usize) else { return Vec::new() };
    let is_javascript = document.language.is_some_and(|it| it.family == Family::JavaScript);
    let whole = is_javascript.then(|| named_in(document, module.scope, "default"));
    let whole = whole.into_iter().flatten().filter(|it| it.kind() == Kind::Variable && is_link(it));
    let values = scope.wildcards.iter().filter(|it| it.1).map(|it| it.0);
    let with_line = |value: ExpressionId| {
        let span = match model[value] {
            Expression::Module(span) => span,
            _ => model.last_name(value)?,
        };
        let statement = document.text.as_str()[..span.start as usize].rsplit(';').next()?;
        let is_restricted = statement.rsplit_once("use ").is_some_and(|it| it.0.ends_with(") "));
        (!is_restricted).then(|| (value, document.line_of(span)))
    };
    values.chain(whole.filter_map(|it| it.declaration().value)).filter_map(with_line).collect()
}

/// `name`, and what `door` calls the things that it imports by that name.
fn aliases<'a>(door: &'a Module, name: &'a str) -> Vec<&'a str> {
    let (document, model) = (&door.document, door.document.model());
    let renamed =
        model.declarations.iter().filter(|it| it.scope == door.scope && it.kind == Kind::Import);
    let renamed = renamed.filter(|it| {
        it.value.is_some_and(|value| match model.last_name(value) {
            _ if name == "default" => true,
            Some(original) => document.slice(original) == name,
            None => false,
        })
    });
    let alias = |it: &afterpass_syntax::Declaration| match it.is(Modifiers::DEFAULT_EXPORT) {
        true => "default",
        false => document.slice(it.name),
    };
    let mut names = Vec::from_iter(std::iter::once(name).chain(renamed.map(alias)));
    names.dedup();
    names
}
