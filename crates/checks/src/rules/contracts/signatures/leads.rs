//! The names whose declarations differ between the two versions of a file. This looks at nothing
//! else, so an edit inside a function costs no more than this.

use std::sync::Arc;

use afterpass_index::{Document, Symbol};
use afterpass_syntax::{DeclarationKind as Kind, Family, Modifiers, ScopeKind};
use rustc_hash::FxHashSet;

use super::breaks::line_of;
use super::declared::{exported_name, exporter, header, is_open, outermost, receiver_name};
use super::surface::{Module, Surface, listed_names, passed_on};
use crate::context::FileChange;
use crate::problem::code_of;

/// A name that a module may have gained, lost or changed.
pub struct Lead {
    pub module: Module,
    pub name: String,
    /// The line that declares it or passes it on.
    pub line: u32,
    /// It only passes on what is declared elsewhere.
    pub is_link: bool,
}

/// What differs in one version of a file.
pub struct Differing {
    document: Arc<Document>,
    symbols: Vec<Symbol>,
    /// The lines of wildcard exports.
    wildcards: Vec<u32>,
    /// Of Python's `__all__`.
    listed: Vec<(String, u32)>,
}

/// In the base and in head.
pub fn differing(file: &FileChange) -> [Option<Differing>; 2] {
    let place = |it: &Option<Arc<Document>>| {
        it.as_ref().map(|it| (it.path.clone(), it.facts.package.clone()))
    };
    let has_moved = place(&file.base) != place(&file.head);
    let is_touched = |in_head: bool, lines: std::ops::Range<u32>| {
        has_moved || !file.hunks_at(in_head, &lines).is_empty()
    };
    let versions = [(&file.base, false), (&file.head, true)].map(|(document, in_head)| {
        let document = document.as_ref()?;
        let declared = Symbol::all_in(document).filter(|it| !it.is_local());
        // Only a package or an `__all__` makes a Python import an export.
        let keeps_imports = document.path.ends_with(".py")
            && !document.path.ends_with("__init__.py")
            && listed_names(document).is_none();
        let declared = declared.filter(|it| !keeps_imports || it.kind() != Kind::Import);
        let touched = declared.filter(|it| is_touched(in_head, document.lines_of(header(it))));
        let keyed =
            touched.filter(|it| is_open(it) || exporter(it).is_some()).map(|it| (key(&it), it));
        Some((document, in_head, Vec::from_iter(keyed)))
    });
    [0, 1].map(|side| {
        let (document, in_head, keyed) = versions[side].as_ref()?;
        let other = versions[1 - side].as_ref().filter(|_| !has_moved);
        let kept: FxHashSet<&String> = other.iter().flat_map(|it| &it.2).map(|it| &it.0).collect();
        let still_listed = other.and_then(|it| listed_names(it.0)).unwrap_or_default();
        let listed = listed_names(document).unwrap_or_default().into_iter();
        let listed = listed.filter(|name| !still_listed.iter().any(|it| it.0 == name.0));
        let wildcards = passed_on(&Module::file((*document).clone())).into_iter().map(|it| it.1);
        let differing = Differing {
            document: (*document).clone(),
            symbols: keyed
                .iter()
                .filter(|it| !kept.contains(&it.0))
                .map(|it| it.1.clone())
                .collect(),
            wildcards: wildcards.filter(|&line| is_touched(*in_head, line..line)).collect(),
            listed: listed.map(|(name, line)| (name.to_owned(), line)).collect(),
        };
        let Differing { symbols, wildcards, listed, .. } = &differing;
        (symbols.len() + wildcards.len() + listed.len() > 0).then_some(differing)
    })
}

fn key(symbol: &Symbol) -> String {
    let (it, document) = (symbol.declaration(), &symbol.document);
    // Imports leave no tokens.
    let code = match it.kind {
        Kind::Import => document.text.line(symbol.line()).to_owned(),
        _ => code_of(document, header(symbol)),
    };
    let has_value = it.value.is_some() && it.kind == Kind::Field;
    format!("{} {:?} {:?} {has_value} {code}", symbol.qualified_name(), it.access, it.modifiers)
}

impl Differing {
    pub fn leads(&self, surface: &Surface<'_>) -> Vec<Lead> {
        let file = Module::file(self.document.clone());
        let link = |name: &str, line| Lead {
            module: file.clone(),
            name: name.to_owned(),
            line,
            is_link: true,
        };
        let holders = self.symbols.iter().filter_map(|it| holder(it, surface));
        let mut leads = Vec::from_iter(holders.map(|it| Lead {
            module: Module::of(&it),
            name: exported_name(exporter(&it).as_ref().unwrap_or(&it)).to_owned(),
            line: line_of(&it),
            is_link: it.kind() == Kind::Import,
        }));
        leads.extend(self.listed.iter().map(|(name, line)| link(name, *line)));
        if !self.wildcards.is_empty() {
            let sources =
                surface.wildcards(&file).into_iter().filter(|it| self.wildcards.contains(&it.0));
            for (line, source) in sources {
                leads.extend(
                    source.iter().flat_map(|it| names_of(surface, it, 0)).map(|it| link(&it, line)),
                );
            }
        }
        leads.retain(|it| !it.name.is_empty());
        leads
    }
}

/// What a module exports, its own and passed on.
pub fn names_of(surface: &Surface<'_>, module: &Module, depth: usize) -> Vec<String> {
    const DEEPEST: usize = 4;
    let declared = module.document.model().declared_in(module.scope);
    let symbols = declared.map(|id| Symbol::new(&module.document, id)).filter(is_open);
    let mut names = Vec::from_iter(symbols.map(|it| exported_name(&it).to_owned()));
    for source in
        surface.wildcards(module).into_iter().filter_map(|it| it.1).filter(|_| depth < DEEPEST)
    {
        names.extend(names_of(surface, &source, depth + 1));
    }
    names
}

/// The declaration of a module that `symbol` is, or is a member of.
fn holder(symbol: &Symbol, surface: &Surface<'_>) -> Option<Symbol> {
    let outer = outermost(symbol)?;
    if symbol.family() == Family::Rust && symbol.is(Modifiers::OVERRIDE) {
        return None;
    }
    let holder = match receiver_name(&outer) {
        Some(_) => surface.resolver.owner(symbol)?,
        None => outer,
    };
    let scope = holder.declaration().scope;
    (holder.document.model()[scope].kind == ScopeKind::Module).then_some(holder)
}
