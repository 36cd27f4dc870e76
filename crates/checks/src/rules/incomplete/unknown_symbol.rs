use std::sync::Arc;

use afterpass_index::{Container, Document, Mention, Resolution, Symbol, paths, words};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Expression, Family, Names, ScopeId};

use super::excuses::{is_conditional, is_meant_to_fail, may_be_generated};
use super::globals::is_unbound;
use super::grouping::one_per_file;
use super::leads::is_followed;
use super::mentions::is_ignored;
use super::new_code::in_new_code;
use super::revisions::{Revisions, Site};
use super::tokens::unquoted;
use crate::context::Context;
use crate::phrases::{has_part, name_parts};
use crate::problem::Problem;
use crate::rules::{Detector, Rule, Source};

pub static RULE: Rule = Rule {
    name: "unknown-symbol",
    category: Category::IncompleteChange,
    severity: Severity::High,
    summary: "New code calls or imports a project symbol that does not exist.",
    explanation: "\
Every place where the name could be declared belongs to the project, and none declares it. The \
finding suggests the nearest name that does exist.

Not reported: a member of a type with a supertype from a library, or with dynamic attributes; names \
that generated code, a macro or an ignored file may define; optional and conditional imports; and \
tests that expect the failure.",
    detector: Detector::Change(detect),
};

/// A build writes modules with such names.
const BUILT_MODULES: Names =
    Names("*generated* gen dist build out target _version version *_pb2* *_pb pb proto* wasm pkg");

const PROCESSED_TYPES: Names = Names(
    "R BuildConfig *_* Dagger* Immutable* Q* *Binding *Directions *Grpc *GrpcKt *OuterClass *OrBuilder \
     *Proto *Protos *JsonAdapter *MapperImpl *Kt *Parser *Lexer *BaseVisitor *BaseListener",
);

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let found = in_new_code(context, |revisions, file, head| {
        let mut missing: Vec<Problem> = Vec::new();
        let is_new = |site: &Site| file.is_added(site.line());
        for site in Site::all(head).into_iter().filter(is_new) {
            if let Some(container) = missing_from(revisions, &site)
                && !is_echo(revisions, &site, &container, &missing)
                && !is_excused(revisions, &site, &container)
            {
                missing.push(report(revisions, &site, &container));
            }
        }
        missing
    });
    one_per_file(found)
}

fn missing_from(revisions: &Revisions<'_>, site: &Site) -> Option<Container> {
    let resolution = site.resolve(&revisions.head);
    if let Resolution::Missing(container) = resolution {
        return Some(container);
    }
    // Were it a global, the project would declare it, list it or call it without an import elsewhere.
    let is_no_global = || {
        let (context, name) = (revisions.context, site.name());
        let mentions = context.index.mentions(Family::JavaScript, name);
        let is_exported = mentions.iter().any(|(_, how)| how.contains(Mention::DEFINED));
        let is_new_to_all = mentions.iter().all(|(file, _)| context.changed(file.path).is_some());
        (is_exported || is_new_to_all)
            && mentions.iter().all(|(file, _)| {
                !file.path.ends_with(".d.ts") && !has_part(file.path, Names("setup global globals"))
            })
            && context.index.other_files_naming(name).all(paths::is_prose)
            && mentions.iter().filter(|(file, _)| context.changed(file.path).is_some()).all(
                |(file, _)| {
                    context.index.document(file.path).is_some_and(|it| {
                        !it.text.as_str().contains(&format!(".{name} ="))
                            && !it.text.as_str().contains("declare global")
                    })
                },
            )
    };
    let is_plain_call = site.reference.call.is_some()
        && site.name().starts_with(char::is_lowercase)
        && name_parts(site.name()).len() > 1;
    (is_plain_call && is_unbound(site, &resolution) && is_no_global()).then_some(Container::Scope)
}

/// What comes through a broken import or qualifier is missing for that one reason.
fn is_echo(
    revisions: &Revisions<'_>,
    site: &Site,
    container: &Container,
    reported: &[Problem],
) -> bool {
    match *site.expression() {
        Expression::Member { base, .. } => {
            matches!(revisions.head.resolve(&site.document, base), Resolution::Missing(_))
        }
        Expression::Module(path) => reported.last().is_some_and(|it| path.contains(it.span)),
        _ => {
            matches!(container, Container::Module(_))
                && site.document.model().named(site.name()).next().is_some()
        }
    }
}

fn is_excused(revisions: &Revisions<'_>, site: &Site, container: &Container) -> bool {
    let (context, document, span) = (revisions.context, &site.document, site.reference.name);
    let Some(source) = Source::new(context, document) else { return true };
    let is_dynamic = matches!(source.family, Family::Python | Family::JavaScript);
    let is_used = site.reference.call.is_some() || site.reference.is_import;
    // Anything may set an attribute of an object, from anywhere.
    let may_be_set = is_dynamic
        && matches!(container, Container::Type(it) if !is_used && it.kind() != afterpass_syntax::DeclarationKind::Enum);
    let is_built = || {
        let written = site.written();
        let module = paths::join(paths::folder(&document.path), unquoted(site.name()));
        let is_module = matches!(site.expression(), Expression::Module(_))
            || source.family != Family::JavaScript;
        is_module
            && (words(&written).any(|it| BUILT_MODULES.has(it))
                && matches!(site.expression(), Expression::Module(_))
                || BUILT_MODULES.has(site.name())
                || ["", ".py", ".ts", ".js"]
                    .iter()
                    .any(|it| is_ignored(context, &format!("{module}{it}"))))
    };
    matches!(site.expression(), Expression::Label { .. } | Expression::Key { .. })
        || is_dynamic && site.reference.is_write
        || may_be_set
        || paths::is_example(&document.path) && !site.reference.is_import
        || !document.facts.errors.is_empty() && *container == Container::Scope
        || site.reference.is_import && (is_built() || is_dynamic && is_conditional(document, span))
        || source.family == Family::Jvm && is_beyond_sight(revisions, site, container)
        || source.is_waived(span)
        || is_meant_to_fail(context, document, span)
        || may_be_generated(context, source.family, site.name())
        || !matches!(container, Container::Type(_))
            && is_made_by_the_build(context, source.family, site.name())
        || is_old(revisions, site)
}

/// Kotlin has receivers and imports that no file spells out, and types with a twin per platform.
fn is_beyond_sight(revisions: &Revisions<'_>, site: &Site, container: &Container) -> bool {
    let definers = |name: &str| {
        let mentions = revisions.context.index.mentions(Family::Jvm, name);
        mentions.iter().filter(|(_, how)| how.contains(Mention::DEFINED)).count()
    };
    match container {
        Container::Scope if !site.document.path.ends_with(".java") => {
            site.reference.call.is_none()
                || site.name().starts_with(char::is_uppercase)
                || definers(site.name()) > 0
        }
        Container::Type(owner) => {
            let mut lineage =
                std::iter::once(owner.clone()).chain(revisions.head.supertypes(owner).known);
            definers(site.name()) > 0
                && lineage.any(|it| !it.document.path.ends_with(".java") && definers(it.name()) > 1)
        }
        _ => false,
    }
}

/// From a schema, or by an annotation processor.
fn is_made_by_the_build(context: &Context<'_>, family: Family, name: &str) -> bool {
    let stem = name.trim_start_matches("New").trim_end_matches("Client").trim_end_matches("Server");
    family == Family::Jvm && PROCESSED_TYPES.has(name) && name.starts_with(char::is_uppercase)
        || [name, stem].iter().any(|it| context.index.other_files_naming(it).any(paths::is_schema))
}

/// It was missing in the base too, wherever it stood; or it was fine, and so is a stale reference.
fn is_old(revisions: &Revisions<'_>, site: &Site) -> bool {
    let context = revisions.context;
    if revisions.earlier(site).is_some() && is_followed(context, site) {
        return true;
    }
    let written = site.written();
    let bases = context.files.iter().filter_map(|file| file.base.as_ref());
    let mut old = bases.filter(|base| base.text.as_str().contains(site.name())).flat_map(Site::all);
    old.any(|old| {
        old.name() == site.name()
            && old.written() == written
            && revisions
                .base()
                .map(|base| old.resolve(base))
                .is_some_and(|it| matches!(it, Resolution::Missing(_)) || is_unbound(&old, &it))
    })
}

fn report(revisions: &Revisions<'_>, site: &Site, container: &Container) -> Problem {
    let name = site.name();
    let (claim, evidence) = match container {
        _ if matches!(site.expression(), Expression::Module(_)) => (
            format!("The module {} does not exist.", unquoted(name)),
            "Its path leads into the project, where no file answers to it.".to_owned(),
        ),
        Container::Scope => (
            format!("{name} is not defined."),
            "No scope around it declares or imports that name.".to_owned(),
        ),
        Container::Module(module) => (
            format!("{module} has no {name}."),
            "That module neither declares nor exports the name.".to_owned(),
        ),
        Container::Type(owner) => (
            format!("{} has no {name}.", owner.name()),
            format!("Neither {} nor a type above it has such a member.", owner.name()),
        ),
    };
    let problem = Problem::at(&site.document, site.reference.name).identified_by(name);
    match nearest(name, candidates(revisions, site, container)) {
        Some(near) => problem
            .see(&near.document, near.declaration().name, format!("declares {}", near.name()))
            .says(claim, evidence, format!("Did you mean {}?", near.name())),
        None => problem.says(claim, evidence, "Define or import it, or use something that exists."),
    }
}

fn candidates(revisions: &Revisions<'_>, site: &Site, container: &Container) -> Vec<Symbol> {
    let (resolver, index) = (&revisions.head, &revisions.context.index);
    let in_scope = |document: &Arc<Document>, scope| {
        Vec::from_iter(document.model().declared_in(scope).map(|id| Symbol::new(document, id)))
    };
    let in_folder = |folder: &str| {
        let files = index.files_under(folder).iter().filter(|it| paths::folder(it.path) == folder);
        let documents = files.take(40).filter_map(|file| index.document(file.path));
        Vec::from_iter(documents.flat_map(|it| in_scope(&it, ScopeId::FILE)))
    };
    match container {
        Container::Scope => {
            let model = site.document.model();
            let scopes = model.outwards(model.scope_at(site.reference.name.start));
            let mut found =
                Vec::from_iter(scopes.flat_map(|scope| in_scope(&site.document, scope)));
            if site.document.facts.package.is_some() {
                found.extend(in_folder(paths::folder(&site.document.path)));
            }
            found
        }
        Container::Module(path) => {
            index.document(path).map_or_else(|| in_folder(path), |it| in_scope(&it, ScopeId::FILE))
        }
        Container::Type(owner) => {
            let types = std::iter::once(owner.clone()).chain(resolver.supertypes(owner).known);
            let files = types.flat_map(|it| Vec::from_iter(Symbol::all_in(&it.document)));
            files
                .filter(|it| {
                    it.is_member()
                        && matches!(
                            resolver.member(owner, it.name()),
                            Resolution::Resolved(_) | Resolution::Ambiguous(_)
                        )
                })
                .collect()
        }
    }
}

/// A slip of a few letters, or the same words but for one.
fn nearest(name: &str, candidates: Vec<Symbol>) -> Option<Symbol> {
    let parts = name_parts(name);
    let likeness = |other: &str| {
        let others = name_parts(other);
        let shared = parts.iter().filter(|it| others.contains(it)).count();
        let by_words = shared as f64 / parts.len().max(others.len()).max(1) as f64;
        strsim::normalized_damerau_levenshtein(&parts.concat(), &others.concat())
            .max(by_words + 0.1)
    };
    let scored =
        candidates.into_iter().filter(|it| it.name() != name).map(|it| (likeness(it.name()), it));
    scored.filter(|(score, _)| *score >= 0.6).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, it)| it)
}
