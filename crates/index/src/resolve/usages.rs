//! The references to a symbol, in all files that may have one.

use std::sync::Arc;

use afterpass_syntax::{Access, DeclarationKind as Kind, Expression, Family, Modifiers, Reference};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::meaning::{Meaning, is_kotlin};
use super::{Certainty, Resolver, Symbol, Type, Usage, library};
use crate::{Document, paths, words};

/// The symbol that is looked for.
struct Sought {
    symbol: Symbol,
    /// What a reference to it resolves to: its namesakes, or a constructor's class.
    targets: Vec<Symbol>,
}

impl Resolver<'_> {
    /// The references to a symbol or its namesakes, also under an alias, in order of path and
    /// place. Those of a constructor are the calls of it. It parses, on all cores, each file that
    /// mentions the name and may see it: ask [`crate::Index::mentions`] first if that must be cheap.
    pub fn usages(&self, symbol: &Symbol) -> Vec<Usage> {
        let mut targets = self.namesakes(symbol);
        if let Some(class) = symbol.parent().filter(|_| symbol.kind() == Kind::Constructor) {
            let heirs =
                if symbol.family() == Family::Jvm { Vec::new() } else { self.subtypes(&class) };
            targets.extend(self.namesakes(&class).into_iter().chain(heirs));
        }
        let mut names: Vec<String> = targets.iter().map(|it| it.name().to_owned()).collect();
        if symbol.family() == Family::Jvm && !symbol.is_local() {
            names.extend(match (is_kotlin(&symbol.document), symbol.kind()) {
                (true, Kind::Field | Kind::Variable) => library::accessors_of(symbol.name()),
                (false, Kind::Function) => library::properties_of(symbol.name()),
                _ => Vec::new(),
            });
        }
        let (sought, index) = (Sought { symbol: symbol.clone(), targets }, self.index);
        let mut files: Vec<String> =
            sought.targets.iter().map(|it| it.document.path.clone()).collect();
        let mut defaults: Vec<String> = sought
            .targets
            .iter()
            .filter(|it| it.is(Modifiers::DEFAULT_EXPORT))
            .map(|it| it.document.path.clone())
            .collect();
        let (mut usages, mut searched) = (Vec::new(), FxHashSet::default());
        // An alias that other files can import is one more name to look for.
        let mut fresh = names.clone();
        loop {
            files.extend(fresh.iter().flat_map(|name| self.files_that_may_use(symbol, name)));
            files.extend(defaults.drain(..).flat_map(|path| self.files_that_may_import(&path)));
            files.retain(|path| searched.insert((path.clone(), names.len())));
            let search = |path: &String| {
                Some(Resolver::new(index).search(&index.document(path)?, &sought, &names))
            };
            let results: Vec<_> = files.par_iter().with_max_len(1).filter_map(search).collect();
            (files, fresh) = Default::default();
            for (found, aliases) in results {
                usages.extend(found);
                for alias in aliases {
                    if alias.is(Modifiers::DEFAULT_EXPORT) {
                        defaults.extend(
                            searched
                                .insert((alias.document.path.clone(), 0))
                                .then(|| alias.document.path.clone()),
                        );
                    } else if can_be_imported(&alias)
                        && !names.iter().any(|name| name == alias.name())
                    {
                        names.push(alias.name().to_owned());
                        fresh.push(alias.name().to_owned());
                    }
                }
            }
            if fresh.is_empty() && defaults.is_empty() {
                break;
            }
        }
        let place = |it: &Usage| (it.document.path.clone(), it.reference.name, it.certainty);
        usages.sort_by_cached_key(place);
        usages.dedup_by(|later, earlier| {
            later.reference.name == earlier.reference.name
                && later.document.path == earlier.document.path
        });
        usages
    }

    fn files_that_may_use(&self, symbol: &Symbol, name: &str) -> Vec<String> {
        let (home, family) = (&symbol.document, symbol.family());
        let can_be_labelled =
            symbol.kind() == Kind::Parameter && (family == Family::Python || is_kotlin(home));
        let is_confined = match (family, symbol.declaration().access) {
            _ if symbol.is_local() => !can_be_labelled,
            (Family::Jvm, Access::Private) => !symbol.is(Modifiers::PROPERTY),
            (Family::JavaScript, Access::Private) => name == symbol.name(),
            _ => false,
        };
        let word = words(name).next().filter(|_| family == Family::Python).unwrap_or(name);
        let mut files = if is_confined { Vec::new() } else { self.index.mentions(family, word) };
        if family == Family::Go && symbol.declaration().access == Access::Package {
            files.retain(|(file, _)| paths::folder(file.path) == paths::folder(&home.path));
        }
        if let Some(function) =
            symbol.parent().filter(|it| can_be_labelled && it.kind() == Kind::Function)
        {
            files.retain(|(file, _)| !file.mention(function.name()).is_empty());
        }
        files.into_iter().map(|(file, _)| file.path.to_owned()).collect()
    }

    fn files_that_may_import(&self, path: &str) -> Vec<String> {
        let named = words(paths::module_name(path))
            .last()
            .map(|word| self.index.mentions(Family::JavaScript, word));
        let below = if paths::stem(path) == "index" {
            self.index.files_under(paths::folder(path))
        } else {
            &[]
        };
        let files = named.into_iter().flatten().map(|(file, _)| file).chain(below);
        files
            .filter(|file| file.family == Family::JavaScript)
            .map(|file| file.path.to_owned())
            .collect()
    }

    /// The usages in one file, and its imports that give the symbol another name.
    fn search(
        &self,
        document: &Arc<Document>,
        sought: &Sought,
        names: &[String],
    ) -> (Vec<Usage>, Vec<Symbol>) {
        let model = document.model();
        let has_name = |span| names.iter().any(|name| name == document.slice(span));
        let is_alias = |import: &Symbol| {
            let value =
                import.declaration().value.filter(|&it| model.last_name(it).is_none_or(has_name));
            let meaning = value
                .filter(|_| import.kind() == Kind::Import && import.is(Modifiers::ALIASED))
                .map(|it| match self.evaluate(document, it) {
                    module @ Meaning::Module(_) if import.family() == Family::JavaScript => {
                        self.default_export(module)
                    }
                    other => other,
                });
            matches!(meaning, Some(Meaning::Found(found)) if found.symbols.iter().any(|it| sought.targets.contains(it)))
        };
        let aliases: Vec<Symbol> = Symbol::all_in(document).filter(is_alias).collect();
        let is_candidate = |it: &&Reference| {
            has_name(it.name) || aliases.iter().any(|alias| alias.name() == document.slice(it.name))
        };
        let usage = |reference: &Reference| {
            let certainty = self.certainty(document, reference, sought)?;
            Some(Usage { document: document.clone(), reference: *reference, certainty })
        };
        let mut usages: Vec<Usage> =
            model.references.iter().filter(is_candidate).filter_map(usage).collect();
        if sought.symbol.kind() == Kind::Constructor {
            usages.extend(self.delegations(document, &sought.symbol));
        }
        (usages, aliases)
    }

    /// `this(…)`, `super(…)` and enum constants, which call a constructor without a name for it.
    fn delegations(&self, document: &Arc<Document>, constructor: &Symbol) -> Vec<Usage> {
        let model = document.model();
        let usage = |&id: &_| {
            let call = model.call(id).filter(|call| {
                matches!(model[call.callee], Expression::This { .. } | Expression::Super(_))
            })?;
            let (is_type, is_write, is_import, is_shorthand) = Default::default();
            let reference = Reference {
                name: call.callee_span,
                expression: call.callee,
                call: Some(id),
                is_type,
                is_write,
                is_import,
                is_shorthand,
            };
            (self.callee(document, id)? == *constructor).then(|| Usage {
                document: document.clone(),
                reference,
                certainty: Certainty::Resolved,
            })
        };
        model.calls.iter().filter_map(usage).collect()
    }

    fn certainty(
        &self,
        document: &Arc<Document>,
        reference: &Reference,
        sought: &Sought,
    ) -> Option<Certainty> {
        let symbol = &sought.symbol;
        let meaning = match self.evaluate(document, reference.expression) {
            module @ Meaning::Module(_) if reference.call.is_some() => self.default_export(module),
            other => other,
        };
        match meaning {
            Meaning::Found(found)
                if !found.symbols.iter().any(|it| sought.targets.contains(it)) =>
            {
                None
            }
            Meaning::Found(found)
                if symbol.kind() == Kind::Constructor
                    && found.symbols[0].kind() != Kind::Constructor =>
            {
                match self.callee(document, reference.call?) {
                    Some(constructor) => {
                        self.are_namesakes(&constructor, symbol).then_some(Certainty::Resolved)
                    }
                    None => Some(Certainty::Ambiguous).filter(|_| symbol.family() == Family::Jvm),
                }
            }
            Meaning::Found(found) if self.the_one(&found).is_some() => Some(Certainty::Resolved),
            Meaning::Found(_) => Some(Certainty::Ambiguous),
            Meaning::Unknown => {
                self.may_mean(document, reference, symbol).then_some(Certainty::Unknown)
            }
            // A mixin may use what only the class that it joins declares.
            Meaning::LibraryMember(..) if !document.language.is_some_and(|it| it.is_typed()) => {
                let Expression::Member { base, .. } = document.model()[reference.expression] else {
                    return None;
                };
                let Type::Declared(receiver, _) = self.type_of(document, base) else { return None };
                self.lineage(&self.owner(symbol)?)
                    .declared()
                    .any(|it| *it == receiver)
                    .then_some(Certainty::Unknown)
            }
            _ => None,
        }
    }

    /// Whether a reference that could not be resolved can mean `symbol`.
    fn may_mean(&self, document: &Arc<Document>, reference: &Reference, symbol: &Symbol) -> bool {
        let (model, family, kind) = (document.model(), symbol.family(), symbol.kind());
        let is_member = symbol.is_member() || symbol.declaration().receiver.is_some();
        let is_called = reference.call.is_some()
            || document.text.as_str()[..reference.name.start as usize].ends_with("::");
        let has_namespaces = family == Family::Rust
            || family == Family::Jvm && !is_kotlin(document) && !is_kotlin(&symbol.document);
        if has_namespaces
            && is_member
            && !kind.is_type()
            && is_called != (kind == Kind::Function)
            && !symbol.is(Modifiers::PROPERTY)
            && kind != Kind::Variant
            || document.slice(reference.name) != symbol.name()
                && is_kotlin(document) == is_kotlin(&symbol.document)
        {
            return false;
        }
        let is_seen = || self.is_accessible(symbol, document, reference.name.start);
        match model[reference.expression] {
            Expression::Label { call, .. } => match kind {
                Kind::Parameter => symbol.parent().is_some_and(|function| {
                    let called = model.call(call).and_then(|call| model.last_name(call.callee));
                    let is_named =
                        called.is_some_and(|name| document.slice(name) == function.name());
                    is_named
                        || function.kind() == Kind::Constructor
                            && self.callee(document, call).is_none_or(|it| {
                                it.parent().is_some_and(|it| {
                                    self.lineage(&it)
                                        .declared()
                                        .any(|it| Some(it) == function.parent().as_ref())
                                })
                            })
                }),
                _ => kind == Kind::Field,
            },
            Expression::Key { .. } => (is_member || family == Family::Jvm) && is_seen(),
            Expression::Member { base, .. } if !is_member => {
                let qualifier = model.last_name(base).map(|name| document.slice(name));
                !symbol.is_local() && qualifier == Some(paths::module_name(&symbol.document.path))
            }
            Expression::Name { .. } => {
                !symbol.is_local() && (!is_member || family == Family::Jvm) && is_seen()
            }
            _ => is_seen(),
        }
    }
}

fn can_be_imported(alias: &Symbol) -> bool {
    match alias.family() {
        Family::Python => !alias.is_local(),
        Family::Rust => true,
        _ => alias.is(Modifiers::REEXPORT),
    }
}
