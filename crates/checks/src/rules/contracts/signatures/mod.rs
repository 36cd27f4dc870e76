mod breaks;
mod declared;
mod leads;
mod members;
mod parameters;
mod shape;
mod surface;
mod types;

use std::sync::Arc;

use afterpass_index::{Document, Symbol};
use afterpass_protocol::{AdditionKind, Category, Severity};
use afterpass_syntax::{DeclarationKind as Kind, Family, ScopeId};
use rustc_hash::{FxHashMap, FxHashSet};

use self::breaks::{Break, Fate, line_of};
use self::declared::{display_name, is_open, named_in, outermost};
use self::leads::{Lead, differing, names_of};
use self::surface::{Address, Export, Surface, listed_names};
use super::place::{change_of, replaces};
use super::{addition, is_half_typed, is_shipped, routes, wire};
use crate::context::{Context, FileChange};
use crate::rules::{Detector, Outcome, Rule};

pub static RULE: Rule = Rule {
    name: "public-signature",
    category: Category::ContractChange,
    severity: Severity::High,
    summary: "A public function, type or member changed in a way that breaks other projects.",
    explanation: "\
Reported: one that is removed, renamed, hidden, or moved without a re-export; a parameter that is \
removed, reordered, inserted before others or added without a default; a changed type, where the \
language checks it; a member that every implementation must now supply. A removed type is one \
finding, and so is an interface that changes with its implementations.

Public is what another project can import, with the members that it inherits. Tests, examples \
and whatever is marked as internal never are.

| Language | Public |
|---|---|
| Go | Exported names, outside `package main` and `internal` |
| Java, Kotlin | Public and protected names, outside `internal` and `impl` packages and those that `module-info.java` keeps back. Nothing in a module whose build makes an application |
| JavaScript, TypeScript | What the entry points in `package.json` export. Nothing in a `private` package |
| Python | Names in `__all__`, or passed on by an `__init__.py`. In a library, also other names without an underscore; but if it has a manual or gathers its API at the top, not those that it uses itself and never documents |
| Rust | What `pub mod` and `pub use` lead to from a library's root. Nothing with `publish = false` |",
    detector: Detector::Contract(compare),
};

struct Comparison<'a> {
    context: &'a Context<'a>,
    base: &'a Surface<'a>,
    head: &'a Surface<'a>,
    /// Addresses with names, as text.
    visited: FxHashSet<(String, String)>,
    compared: FxHashSet<(Symbol, Symbol)>,
    gone: FxHashSet<Symbol>,
    breaks: Vec<Break>,
    added: Vec<Symbol>,
}

fn compare(context: &Context<'_>) -> Outcome {
    let is_compared = |file: &&FileChange| {
        let mut documents = file.base.iter().chain(&file.head);
        !context.change.base.is_empty()
            && !is_half_typed(file)
            && documents.any(|it| is_shipped(&it.path))
    };
    let files: Vec<&FileChange> = context.files.iter().filter(is_compared).collect();
    let differing: Vec<_> = files.iter().map(|file| differing(file)).collect();
    let manifests = files.iter().filter_map(|it| it.base.as_ref().filter(|_| it.head.is_some()));
    let manifests: Vec<_> = manifests.filter(|it| it.path.ends_with("package.json")).collect();
    let has_leads = !manifests.is_empty() || differing.iter().flatten().any(Option::is_some);
    let Some(base_index) = has_leads.then(|| context.base_index()).flatten() else {
        return Outcome::default();
    };
    let versions = |pick: fn(&FileChange) -> &Option<Arc<Document>>| {
        context.files.iter().filter_map(|file| pick(file).clone()).collect()
    };
    let base = Surface::new(base_index, &context.change.base, versions(|it| &it.base));
    let head = Surface::new(&context.index, &context.change.head, versions(|it| &it.head));
    let mut comparison = Comparison {
        context,
        base: &base,
        head: &head,
        visited: FxHashSet::default(),
        compared: FxHashSet::default(),
        gone: FxHashSet::default(),
        breaks: Vec::new(),
        added: Vec::new(),
    };
    let leads = |side: usize, surface| {
        let all =
            differing.iter().filter_map(|it| it[side].as_ref()).flat_map(|it| it.leads(surface));
        let (mut leads, mut seen) = (Vec::from_iter(all), FxHashSet::default());
        leads.retain(|it| {
            seen.insert((it.module.document.path.clone(), it.module.scope, it.name.clone()))
        });
        // What is gone is reported where it was declared, not where it was passed on.
        leads.sort_by_key(|it| it.is_link);
        leads
    };
    manifests.into_iter().for_each(|it| comparison.entry_points(it));
    leads(0, &base).iter().for_each(|lead| comparison.follow_from_base(lead));
    leads(1, &head).iter().for_each(|lead| comparison.follow_from_head(lead));
    comparison.finish()
}

impl Comparison<'_> {
    fn entry_points(&mut self, manifest: &Arc<Document>) {
        let folder = manifest.path.trim_end_matches("package.json");
        let kept = self.head.entry_points(folder);
        let is_kept = |subpath: &str| {
            kept.iter().any(|it| {
                it.0 == subpath || it.0.split_once('*').is_some_and(|it| subpath.starts_with(it.0))
            })
        };
        for (name, line) in self.base.entry_points(folder) {
            if !kept.is_empty() && !is_kept(&name) {
                let (base, fate) = (manifest.clone(), Fate::Unexported(manifest.path.clone()));
                self.breaks.push(Break { name, base, line, old: None, fate });
            }
        }
    }

    fn follow_from_base(&mut self, lead: &Lead) {
        let exposures = self.base.exposures(&lead.module, &lead.name);
        if exposures.is_empty() && is_shipped(&lead.module.document.path) {
            let own = named_in(&lead.module.document, lead.module.scope, &lead.name);
            let can_be_extended = |it: &&Symbol| {
                matches!(it.kind(), Kind::Class | Kind::Interface)
                    && !matches!(it.family(), Family::Go | Family::Rust)
            };
            own.iter().filter(can_be_extended).for_each(|it| self.compare_as_supertype(it));
        }
        for (address, name) in exposures {
            if !self.visited.insert((address.to_string(), name.clone())) {
                continue;
            }
            let new = match self.head.find(&address, &name) {
                _ if self.is_unlisted(&address, &name) => Export::Missing,
                found => found,
            };
            match (self.base.find(&address, &name), new) {
                (Export::Symbols(old), Export::Symbols(new)) => self.compare(&old, &new),
                // The line that declared the module is where this is reported.
                (_, Export::ModuleMissing) if address.is_nested() => {}
                (old, new @ (Export::Missing | Export::ModuleMissing)) => {
                    let is_whole = matches!(new, Export::ModuleMissing);
                    self.note_loss(lead, &address, &name, old, is_whole);
                }
                _ => {}
            }
        }
    }

    /// Python's `__all__` had the name, and is still there without it.
    fn is_unlisted(&self, address: &Address, name: &str) -> bool {
        let lists = |surface: &Surface<'_>| {
            Some(listed_names(&surface.open(address)?.document)?.iter().any(|it| it.0 == name))
        };
        lists(self.base) == Some(true) && lists(self.head) == Some(false)
    }

    fn note_loss(
        &mut self,
        lead: &Lead,
        address: &Address,
        name: &str,
        old: Export,
        is_whole: bool,
    ) {
        let base = &lead.module.document;
        let symbol = match old {
            Export::Symbols(symbols) => {
                symbols.into_iter().min_by_key(|it| it.document.path != base.path)
            }
            Export::Module(module) if names_of(self.base, &module, 0).is_empty() => return,
            _ => None,
        };
        let is_told = |it: &Break| {
            it.base.path.ends_with("package.json")
                && address.to_string().ends_with(it.name.trim_start_matches('.'))
        };
        if symbol.as_ref().is_some_and(|it| !self.gone.insert(it.clone()))
            || is_whole && self.breaks.iter().any(is_told)
        {
            return;
        }
        let declared = named_in(base, lead.module.scope, &lead.name)
            .into_iter()
            .find(|it| it.kind() != Kind::Import);
        let fate = match declared.as_ref().filter(|_| !lead.is_link) {
            Some(old) => self.fate_of(old, address, is_whole),
            None if is_whole => Fate::ModuleRemoved(address.to_string()),
            None => Fate::Unexported(address.to_string()),
        };
        let name =
            symbol.filter(|_| name == "default").as_ref().map_or(name.to_owned(), display_name);
        let old = declared.filter(|_| !lead.is_link);
        self.breaks.push(Break { name, base: base.clone(), line: lead.line, old, fate });
    }

    /// What has become of a declaration that `address` no longer offers.
    fn fate_of(&self, old: &Symbol, address: &Address, is_whole: bool) -> Fate {
        let head = change_of(self.context, &old.document.path).and_then(|it| it.head.as_ref());
        let is_top = |it: &Symbol| {
            it.kind() != Kind::Import && outermost(it).is_some_and(|outer| outer == *it)
        };
        let in_file: Vec<Symbol> =
            head.into_iter().flat_map(Symbol::all_in).filter(is_top).collect();
        let is_new_there = |it: &Symbol| {
            let file = self.context.changed(&it.document.path);
            it.kind() == old.kind() && file.is_some_and(|file| file.is_added(it.line()))
        };
        let mut elsewhere =
            self.head.changed.iter().flat_map(|it| named_in(it, ScopeId::FILE, old.name()));
        match in_file.iter().find(|it| it.name() == old.name() && it.is_member() == old.is_member())
        {
            Some(kept) if !is_open(kept) => Fate::Hidden(kept.clone()),
            Some(kept) if kept.document.path != old.document.path => Fate::Moved(kept.clone()),
            _ if is_whole => Fate::ModuleRemoved(address.to_string()),
            Some(_) => Fate::Unexported(address.to_string()),
            None => match elsewhere.find(|it| is_new_there(it) && is_shipped(&it.document.path)) {
                Some(moved) => Fate::Moved(moved),
                None => {
                    let is_fresh = |it: &&Symbol| {
                        named_in(&old.document, old.declaration().scope, it.name()).is_empty()
                    };
                    self.fate_among(old, in_file.iter().filter(is_fresh))
                }
            },
        }
    }

    /// Renamed, if one of `fresh` was written in its place; else removed.
    fn fate_among<'s>(&self, old: &Symbol, fresh: impl Iterator<Item = &'s Symbol>) -> Fate {
        let file = change_of(self.context, &old.document.path);
        let is_in_place = |it: &&Symbol| {
            let is_that_file = |file: &FileChange| {
                file.head.as_ref().is_some_and(|head| head.path == it.document.path)
            };
            it.kind() == old.kind()
                && it.parameters().count() == old.parameters().count()
                && !self.takes_a_place(it)
                && file.is_some_and(|file| {
                    let is_short = file.old_hunk(old.line()).is_some_and(|at| {
                        file.hunks[at].old.len().abs_diff(file.hunks[at].new.len()) <= 2
                    });
                    is_that_file(file) && is_short && replaces(file, old.line(), it.line())
                })
        };
        fresh.into_iter().find(is_in_place).map_or(Fate::Removed, |it| Fate::Renamed(it.clone()))
    }

    fn takes_a_place(&self, new: &Symbol) -> bool {
        self.breaks.iter().any(|it| it.successor() == Some(new))
    }

    fn follow_from_head(&mut self, lead: &Lead) {
        let exposures = self.head.exposures(&lead.module, &lead.name);
        for (address, name) in &exposures {
            let Export::Symbols(new) = self.head.find(address, name) else { continue };
            if !self.visited.insert((address.to_string(), name.clone())) {
                continue;
            }
            match self.base.find(address, name) {
                Export::Symbols(old) => {
                    let was_public = |it: &Symbol| {
                        !self
                            .base
                            .exposures(&surface::Module::of(it), declared::exported_name(it))
                            .is_empty()
                    };
                    if old.first().is_some_and(was_public) {
                        self.compare(&old, &new);
                    }
                }
                Export::Missing | Export::ModuleMissing => {
                    let was_offered = |(address, name): &(Address, String)| {
                        matches!(self.base.find(address, name), Export::Symbols(_))
                    };
                    if lead.is_link || !exposures.iter().any(was_offered) {
                        self.added.extend(new.into_iter().next());
                    }
                }
                _ => {}
            }
        }
    }

    fn finish(mut self) -> Outcome {
        let added = std::mem::take(&mut self.added);
        let symbols = added.iter().chain(self.breaks.iter().flat_map(|it| &it.old));
        let mut handlers = FxHashMap::default();
        for it in symbols.filter(|it| !it.declaration().annotations.is_empty()) {
            handlers
                .entry(Arc::as_ptr(&it.document))
                .or_insert_with(|| routes::handlers(&it.document));
        }
        let serves_a_route = |it: &Symbol| {
            let names = handlers.get(&Arc::as_ptr(&it.document));
            names.is_some_and(|names| names.iter().any(|name| name == it.name()))
        };
        let added = added.iter().filter(|it| !self.takes_a_place(it) && !serves_a_route(it));
        let additions = added
            .map(|it| {
                addition(AdditionKind::Symbol, display_name(it), &it.document.path, line_of(it))
            })
            .collect();
        // Other rules speak of routes and of serialised fields.
        let has_fields = self
            .breaks
            .iter()
            .flat_map(|it| &it.old)
            .any(|it| matches!(it.kind(), Kind::Field | Kind::Variant));
        let told = if has_fields { wire::broken_fields(self.context) } else { Vec::new() };
        let is_told = |it: &Break| {
            it.old.as_ref().is_some_and(|old| {
                serves_a_route(old) || told.contains(old) && !matches!(it.fate, Fate::Changed(..))
            })
        };
        self.breaks.retain(|it| !is_told(it));
        Outcome {
            problems: breaks::problems(self.context, self.breaks),
            additions,
            not_verified: Vec::new(),
        }
    }
}
