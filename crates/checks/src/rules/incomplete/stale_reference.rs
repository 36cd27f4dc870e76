use afterpass_index::{Container, IndexedFile, Mention, Resolution, Symbol, Type, paths, words};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Access, Expression, Family, Modifiers, Names};

use super::edits::Edits;
use super::excuses::{is_meant_to_fail, may_be_generated};
use super::globals::is_unbound;
use super::grouping::one_per_file;
use super::leads::leads;
use super::revisions::{Revisions, Site};
use super::search::{Search, Unresolved};
use super::string_targets;
use crate::context::Context;
use crate::phrases::name_parts;
use crate::problem::Problem;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "stale-reference",
    category: Category::IncompleteChange,
    severity: Severity::High,
    summary: "Code still uses a symbol or module that the change removed, renamed, moved or hid.",
    explanation: "\
The reference resolved in the base. In head it finds nothing, or something that it may not use.

Calls, imports, supertypes, fields and named arguments count, in any file. So do a name whose import \
or local was removed, the target of a mock, and a dotted path in a string or configuration file.

Each file gets one finding for each cause, which lists its other places. A call on a receiver of \
unknown type is `medium` if the receiver is named after the type and nothing else has such a method. \
Other uses that cannot be resolved are listed under \"not verified\".

Not reported: code that is ready for the failure, such as an import under `except ImportError`, and \
tests that expect it.",
    detector: Detector::Change(detect),
};

/// A library's supertype or blanket implementation may take over from a member with such a name.
const EVERYDAY_MEMBERS: Names = Names(
    "toString hashCode equals clone close default new from into to_string to_owned as_ref len size",
);
const IMPLICIT_IMPORTS: Names =
    Names("kotlin.wasm.* kotlin.js.* kotlin.jvm.* kotlin.native.* java.lang.*");
const MANIFESTS: Names =
    Names("package.json pyproject.toml requirements* Cargo.toml go.mod pom.xml build.gradle*");

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let judge = Judge { revisions: Revisions::new(context), edits: Edits::of(context) };
    let mut search = Search::new(context);
    let (mut problems, mut unresolved) = (Vec::new(), Unresolved::default());
    for (document, leads) in leads(context, &mut search).into_values() {
        let mut found: Vec<(bool, Problem)> = Vec::new();
        for site in Site::all(&document) {
            if leads.include(&site)
                && let Some(found_here) = judge.site(&site, &mut unresolved)
                && !is_meant_to_fail(context, &document, site.reference.name)
            {
                found.push(found_here);
            }
        }
        found.sort_by_key(|(is_second_best, _)| *is_second_best);
        problems.extend(found.into_iter().map(|(_, problem)| problem));
    }
    problems.extend(string_targets::stale(&judge.revisions, &mut search));
    unresolved.report(context, "use", "something that the change removed");
    one_per_file(problems)
}

struct Judge<'a> {
    revisions: Revisions<'a>,
    edits: &'a Edits,
}

impl Judge<'_> {
    /// With whether another place in the file would make a better anchor.
    fn site(&self, site: &Site, unresolved: &mut Unresolved) -> Option<(bool, Problem)> {
        let Revisions { context, head, .. } = &self.revisions;
        let (document, name) = (&site.document, site.reference.name);
        let family = document.language?.family;
        let now = site.resolve(head);
        let is_unbound = is_unbound(site, &now);
        let is_fine = match &now {
            _ if is_unbound => false,
            Resolution::Resolved(symbol) => head.is_accessible(symbol, document, name.start),
            Resolution::Ambiguous(_) | Resolution::Module(_) => true,
            Resolution::External(_) => {
                let is_lost = |it: &Symbol| {
                    it.name() == site.name()
                        && (it.is_member() || family == Family::Jvm && it.kind().is_callable())
                };
                let is_imported = document
                    .facts
                    .imports
                    .iter()
                    .any(|it| it.binding.as_deref() == Some(site.name()));
                !site.reference.is_import
                    && (is_imported || !self.edits.removed.iter().any(is_lost))
            }
            Resolution::Missing(_) | Resolution::Unknown => false,
        };
        let creates_it =
            site.reference.is_write && matches!(family, Family::Python | Family::JavaScript);
        if is_fine || creates_it || matches!(site.expression(), Expression::Label { .. }) {
            return None;
        }
        let (earlier, base) = (self.revisions.earlier(site)?, self.revisions.base()?);
        let was_bound = earlier.document.model().named(site.name()).next().is_some();
        let is_missing = matches!(now, Resolution::Missing(_)) || is_unbound && was_bound;
        let before = match earlier.resolve(base) {
            Resolution::Resolved(symbol) => symbol,
            Resolution::Ambiguous(symbols) if is_missing => symbols.into_iter().next()?,
            Resolution::Module(path) if self.is_gone(&path) => {
                return Some((false, self.lost_module(site, &path)));
            }
            Resolution::External(name)
                if IMPLICIT_IMPORTS.has(&name) || is_unbound && site.reference.is_type =>
            {
                return None;
            }
            Resolution::Module(_) | Resolution::External(_) if is_missing => {
                return Some((false, lost_binding(site)));
            }
            Resolution::Unknown
                if is_missing && matches!(site.expression(), Expression::Name { .. }) =>
            {
                return was_bound.then(|| (false, lost_binding(site)));
            }
            Resolution::Unknown if matches!(now, Resolution::Unknown | Resolution::External(_)) => {
                return self.untyped(site, unresolved).map(|it| (false, it));
            }
            _ => return None,
        };
        if let Resolution::Resolved(after) = &now {
            let was_open =
                base.is_accessible(&before, &earlier.document, earlier.reference.name.start);
            return was_open.then(|| (site.reference.is_import, hidden(site, after)));
        }
        // What comes through a broken import is mended there.
        if let Resolution::Missing(Container::Module(module)) = &now
            && family != Family::Jvm
            && self.is_gone(module)
        {
            return None;
        }
        let path = before.document.path.as_str();
        let is_file_gone = context.change.head.get(path).is_none();
        let imports_nothing = site.reference.is_import && is_file_gone && self.is_gone(path);
        if !is_missing && !imports_nothing && !self.is_surely_gone(site, &before) {
            if now == Resolution::Unknown && self.revisions.later(&before).is_none() {
                unresolved.add(document, site.line(), site.name());
            }
            return None;
        }
        if may_be_generated(context, family, site.name()) {
            return None;
        }
        let module = if family == Family::Go { paths::folder(path) } else { path };
        if is_file_gone
            && family != Family::Jvm
            && path != earlier.document.path
            && self.is_gone(module)
        {
            return Some((false, self.lost_module(site, module)));
        }
        Some(self.lost_symbol(site, &before))
    }

    /// Whether a module's file or folder is gone, and no new dependency takes its name.
    fn is_gone(&self, path: &str) -> bool {
        let context = self.revisions.context;
        let is_code =
            |file: &IndexedFile<'_>| file.family != Family::Go || paths::folder(file.path) == path;
        let module = paths::module_name(path);
        let is_dependency = context.files.iter().any(|file| {
            file.head.as_ref().is_some_and(|head| {
                MANIFESTS.has(paths::file_name(&head.path))
                    && file
                        .hunks
                        .iter()
                        .any(|hunk| words(head.text.lines(hunk.new.clone())).any(|it| it == module))
            })
        });
        context.change.head.get(path).is_none()
            && !context.index.files_under(path).iter().any(is_code)
            && !is_dependency
    }

    /// The resolver cannot rule out a library's member or a global of that name. The change can.
    fn is_surely_gone(&self, site: &Site, before: &Symbol) -> bool {
        let Revisions { context, head, .. } = &self.revisions;
        let Some(removed) = self.edits.removed.iter().find(|it| *it == before) else {
            return false;
        };
        let successor = self.edits.successor(context, removed);
        let is_renamed = successor.is_some_and(|it| it.name() != removed.name());
        if removed.is(Modifiers::OVERRIDE)
            || self.revisions.later(removed).is_some()
            || successor.is_some() && !is_renamed
        {
            return false;
        }
        if !removed.is_member() {
            let may_be_built_in =
                name_parts(removed.name()).len() < 2 || removed.family() == Family::JavaScript;

            return !self.is_defined(removed)
                && !may_be_built_in
                && self.revisions.has_no_new_wildcard(&site.document);
        }
        let owner = self.revisions.base().and_then(|base| base.owner(removed));
        let Some(owner) = owner.and_then(|it| self.revisions.later(&it)) else { return false };
        let is_on_it = match site.expression() {
            Expression::Member { base, .. } => {
                !matches!(head.type_of(&site.document, *base), Type::Unknown)
                    || head.resolve(&site.document, *base).symbol().as_ref() == Some(&owner)
            }
            _ => site
                .document
                .facts
                .imports
                .iter()
                .all(|it| it.binding.as_deref() != Some(site.name())),
        };
        let has_new_source =
            !self.revisions.is_untouched(&owner.document, super::edits::head_of(&owner))
                || owner
                    .declaration()
                    .annotations
                    .iter()
                    .any(|it| !self.revisions.is_untouched(&owner.document, it.span));
        // Where overrides are marked, an unmarked member was not the library's.
        let is_own = removed.family() == Family::Rust
            || removed.family() == Family::Jvm && owner.declaration().annotations.is_empty()
            || removed.declaration().access < Access::Protected && removed.kind().is_callable();
        let is_inherited = matches!(
            head.member(&owner, removed.name()),
            Resolution::Resolved(_) | Resolution::Ambiguous(_)
        );
        let is_everyday = EVERYDAY_MEMBERS.has(removed.name())
            || name_parts(removed.name()).len() < 2 && self.is_defined(removed);
        is_on_it && !has_new_source && !is_inherited && (is_renamed || is_own && !is_everyday)
    }

    fn is_defined(&self, symbol: &Symbol) -> bool {
        let mentions = self.revisions.context.index.mentions(symbol.family(), symbol.name());
        mentions.iter().any(|(_, how)| how.contains(Mention::DEFINED))
    }

    /// A member of a receiver whose type is not known in either revision.
    fn untyped(&self, site: &Site, unresolved: &mut Unresolved) -> Option<Problem> {
        let Expression::Member { base, .. } = site.expression() else { return None };
        let removed =
            self.edits.removed.iter().find(|it| it.name() == site.name() && it.is_member())?;
        let receiver =
            site.document.model().last_name(*base).map(|it| name_parts(site.document.slice(it)));
        let owner = self.revisions.base()?.owner(removed);
        let is_named_after = owner.zip(receiver).is_some_and(|(owner, receiver)| {
            !receiver.is_empty() && name_parts(owner.name()).ends_with(&receiver)
        });
        if is_named_after
            && site.reference.call.is_some()
            && !self.is_defined(removed)
            && name_parts(site.name()).len() > 1
            && !removed.is(Modifiers::OVERRIDE)
        {
            let mut problem = self.lost_symbol(site, removed).1.rated(Severity::Medium);
            problem.evidence = format!(
                "The receiver's type is not declared, but it is named after that type, and nothing in the project has a {} now.",
                site.name()
            );
            return Some(problem);
        }
        unresolved.add(&site.document, site.line(), site.name());
        None
    }

    fn lost_module(&self, site: &Site, path: &str) -> Problem {
        let files = self.revisions.context.change.files.iter();
        let mut moves = files.filter_map(|file| file.old_path.as_deref().zip(file.path.as_deref()));
        let successor = moves.find(|(old, _)| *old == path || paths::folder(old) == path);
        let (fate, remedy) = match successor {
            Some((old, new)) => (
                format!("moved to {}", if old == path { new } else { paths::folder(new) }),
                "Import it from there.",
            ),
            None => ("deleted".to_owned(), "Update or remove this use, or restore the module."),
        };
        Problem::at(&site.document, site.reference.name).identified_by(path).says(
            format!("This still uses {path}, which the change {fate}."),
            format!(
                "In the base, {} led there; in head it leads to nothing in the project.",
                site.name()
            ),
            remedy,
        )
    }

    fn lost_symbol(&self, site: &Site, before: &Symbol) -> (bool, Problem) {
        let (name, path) = (before.qualified_name(), &before.document.path);
        let kept = self.revisions.later(before).filter(|it| !it.is_local());
        let successor =
            kept.as_ref().or_else(|| self.edits.successor(self.revisions.context, before));
        let (claim, remedy) = match successor {
            _ if before.is_local() => return (false, lost_binding(site)),
            Some(new) if new.name() != before.name() => (
                format!("{name} was renamed to {}, but this still uses the old name.", new.name()),
                format!("Use {} here.", new.name()),
            ),
            Some(new) if new.document.path != *path || new.qualified_name() != name => (
                format!(
                    "{name} moved to {}, but this still looks for it in the old place.",
                    new.document.path
                ),
                format!("Take {} from there.", new.qualified_name()),
            ),
            Some(_) => (
                format!("{name} can no longer be reached from here."),
                "Restore the import or export that led to it.".to_owned(),
            ),
            None => (
                format!("{name} was removed, but this still uses it."),
                "Update or remove this use, or restore it.".to_owned(),
            ),
        };
        let evidence = format!(
            "In the base this meant line {} of {path}; in head it means nothing.",
            before.line()
        );
        let problem = Problem::at(&site.document, site.reference.name)
            .identified_by(name)
            .says(claim, evidence, remedy);
        // After a move only the import has to change; else the uses do.
        let is_moved = successor.is_some_and(|it| it.name() == before.name());
        let problem = match successor {
            Some(new) => problem.see(&new.document, new.declaration().name, "is now here"),
            None => problem,
        };
        (site.reference.is_import != is_moved, problem)
    }
}

fn lost_binding(site: &Site) -> Problem {
    let name = site.name();
    if matches!(site.expression(), Expression::Module(_)) {
        return Problem::at(&site.document, site.reference.name).identified_by(name).says(
            format!("From this file, {name} no longer leads to a module."),
            "It did in the base, and in head no file answers to that path.",
            "Write the path from where this file is now.",
        );
    }
    Problem::at(&site.document, site.reference.name).identified_by(name).says(
        format!("{name} is still used here, but the change removed what declared or imported it."),
        "It resolved in the base, and nothing in reach has that name in head.",
        "Restore the declaration or import, or update this use.",
    )
}

fn hidden(site: &Site, symbol: &Symbol) -> Problem {
    let name = symbol.qualified_name();
    let problem = Problem::at(&site.document, site.reference.name).identified_by(name.as_str());
    problem.see(&symbol.document, symbol.declaration().name, "is declared here").says(
        format!("{name} is no longer accessible from here."),
        "This code could use it in the base; its visibility in head rules that out.",
        "Stop using it here, or make it visible again.",
    )
}
