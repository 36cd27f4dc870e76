use std::sync::Arc;

use afterpass_index::{Document, Mention, Place, Symbol, paths};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Access, DeclarationKind, Expression, Family, Modifiers, Names, Span};

use super::edits::{Edits, head_of};
use super::empty_function::is_placeholder;
use super::new_code::in_new_code;
use super::revisions::{Revisions, Site};
use super::search::Search;
use super::tokens::{after, before, texts_in};
use crate::context::Context;
use crate::problem::Problem;
use crate::rules::{Detector, Rule, Source};

pub static RULE: Rule = Rule {
    name: "unused-parameter",
    category: Category::IncompleteChange,
    severity: Severity::Medium,
    summary: "A parameter that is accepted and never read.",
    explanation: "\
Callers pass a value and expect it to matter. Either the change added the parameter without the code \
that uses it, or it removed that code; the latter is `low` in a public function, which may keep the \
parameter for its callers' sake.

Not reported where something else dictates the signature: overrides and methods that are overridden, \
interface methods, functions that are passed as values, annotated functions other than commands, \
tests and fixtures, and one of several functions with the same name or parameters. Nor are names that \
start with `_`, stubs, or deprecated functions.",
    detector: Detector::Change(detect),
};

const MEANT_UNUSED: Names = Names("_* unused* ignore* dummy* self cls this");
/// Frameworks pass these to every function of a kind.
pub(super) const CONVENTIONAL: Names = Names(
    "ctx context req request res response w r event evt next cmd args sender app environ scope receive send py cx",
);
/// These leave a function's parameters to its author.
const NEUTRAL_ANNOTATIONS: Names = Names(
    "staticmethod classmethod *cache *contextmanager inline must_use Jvm* Throws Nullable NonNull NotNull \
     Transactional Composable *.command *.option *.argument *.tool",
);
const FIXED_NAMES: Names = Names("main __* pytest_* handler handle lambda_handler do_* visit*");
const MOST_FILES_FOR_VALUES: usize = 40;

fn detect(context: &Context<'_>) -> Vec<Problem> {
    in_new_code(context, |revisions, _, head| {
        if head.is_test
            || paths::is_example(&head.path)
            || paths::is_under(&head.path, Names("migrations"))
        {
            return Vec::new();
        }
        let functions = Symbol::all_in(head).filter(|it| {
            it.kind().is_callable() && !revisions.is_untouched(head, it.declaration().span)
        });
        functions.flat_map(|function| judge(revisions, &function)).collect()
    })
}

/// With those that it takes apart, as in `({ title, width }: Props)`.
fn parameters_of(function: &Symbol) -> Vec<Symbol> {
    let mut all = Vec::from_iter(function.parameters());
    let patterns = Vec::from_iter(
        all.iter().filter(|it| it.name().is_empty()).map(|it| it.declaration().span),
    );
    if !patterns.is_empty() && function.family() == Family::JavaScript {
        let without_rest =
            |span: &&Span| texts_in(&function.document, **span).all(|it| it != "...");
        let is_part = |it: &Symbol| {
            it.is(Modifiers::SHORTHAND)
                && patterns
                    .iter()
                    .filter(without_rest)
                    .any(|span| span.contains(it.declaration().name))
        };
        all.extend(Symbol::all_in(&function.document).filter(is_part));
    }
    all
}

pub(super) fn unread(function: &Symbol) -> Vec<Symbol> {
    let mut all = parameters_of(function);
    all.retain(|it| {
        !it.name().is_empty()
            && !MEANT_UNUSED.has(it.name())
            && !it.is(Modifiers::PROPERTY | Modifiers::VARIADIC | Modifiers::KEYWORDS)
            && !is_read(function, it)
    });
    all
}

fn is_read(function: &Symbol, parameter: &Symbol) -> bool {
    let (document, model) = (&function.document, function.document.model());
    let in_function = document.uses_in(function.declaration().span, parameter.name()).iter();
    in_function.filter(|it| it.span != parameter.declaration().name).any(|it| match it.place {
        Place::Code => {
            let references = model.references_in(it.span);
            references.is_empty()
                || references
                    .iter()
                    .any(|it| matches!(model[it.expression], Expression::Name { .. }))
        }
        // Kotlin calls a function-typed parameter on a receiver.
        Place::Member => {
            function.family() == Family::Jvm
                && after(document, it.span, 1) == "("
                && super::edits::type_text(parameter).contains("->")
        }
        Place::Text => {
            document.dialect().is_some_and(|it| it.strings_name_locals)
                || document.slice(it.span).contains(&format!("${}", parameter.name()))
        }
        Place::Comment => false,
    })
}

fn judge(revisions: &Revisions<'_>, function: &Symbol) -> Vec<Problem> {
    let (context, document) = (revisions.context, &function.document);
    let mut unread =
        if function.declaration().body.is_some() { unread(function) } else { Vec::new() };
    if unread.is_empty() || is_stub(function) || is_exempt(context, function) {
        return Vec::new();
    }
    let olds = former_versions(revisions, function);
    let has =
        |all: Vec<Symbol>, parameter: &Symbol| all.iter().any(|it| it.name() == parameter.name());
    let is_new = |parameter: &Symbol| !olds.iter().any(|old| has(parameters_of(old), parameter));
    let is_added_to_old = |parameter: &Symbol| {
        is_new(parameter)
            && olds.iter().any(|old| parameters_of(old).len() < parameters_of(function).len())
    };
    unread.retain(|parameter| {
        let was_idle = olds.iter().any(|old| {
            has(self::unread(old), parameter)
                || !is_added_to_old(parameter)
                    && is_new(parameter)
                    && (!self::unread(old).is_empty()
                        || old.parameters().any(|it| MEANT_UNUSED.has(it.name())))
        });
        let is_injected = !parameter.declaration().annotations.is_empty()
            || texts_in(document, parameter.declaration().span)
                .any(|it| Names("Depends Security PhantomData").has(it));
        let line = document.span_of_lines(parameter.line()..parameter.line() + 1);
        !was_idle
            && !is_injected
            && !CONVENTIONAL.has(parameter.name())
            && !is_explained(document, function, parameter)
            && Source::new(context, document).is_some_and(|it| !it.is_waived(line))
    });
    if unread.is_empty() || is_dictated(revisions, function) || is_placeholder(revisions, function)
    {
        return Vec::new();
    }
    let report = |parameter: &Symbol| {
        let (name, owner) = (parameter.name(), function.qualified_name());
        let problem = Problem::at(document, parameter.declaration().name).identified_by(name);
        let remedy = "Use it if a step is missing; else remove it, here and in the callers.";
        if is_new(parameter) {
            return problem.says(
                format!("{owner} accepts {name} and never reads it."),
                "What callers pass for it has no effect.",
                remedy,
            );
        }
        let problem = problem.says(
            format!("{owner} no longer reads {name}."),
            "The change removed its last use, so what callers pass has no effect.",
            remedy,
        );
        if function.declaration().access >= Access::Protected {
            problem.rated(Severity::Low)
        } else {
            problem
        }
    };
    unread.iter().map(report).collect()
}

/// The function in the base, also under another name or in another file.
pub(super) fn former_versions(revisions: &Revisions<'_>, function: &Symbol) -> Vec<Symbol> {
    let context = revisions.context;
    let edits = Edits::of(context);
    let bases = context.files.iter().filter_map(|file| file.base.as_ref());
    let named =
        bases.flat_map(|base| base.model().named(function.name()).map(|id| Symbol::new(base, id)));
    let named = Vec::from_iter(named.filter(|it| it.kind().is_callable()));
    let own_path = revisions.base_document(&function.document).map(|it| it.path.clone());
    let own = Vec::from_iter(
        named
            .iter()
            .filter(|it| {
                Some(&it.document.path) == own_path.as_ref()
                    && it.qualified_name() == function.qualified_name()
            })
            .cloned(),
    );
    if !own.is_empty() {
        return own;
    }
    let renamed = edits
        .removed
        .iter()
        .filter(|it| it.kind().is_callable() && edits.successor(context, it) == Some(function));
    named.into_iter().filter(|it| revisions.later(it).is_none()).chain(renamed.cloned()).collect()
}

/// A comment or doc string says that it is not used.
fn is_explained(document: &Document, function: &Symbol, parameter: &Symbol) -> bool {
    let lines = document.lines_of(function.declaration().span);
    let mut around = document.text.lines(lines.start.saturating_sub(12).max(1)..lines.end).lines();
    around.any(|line| {
        line.contains(parameter.name())
            && Names("*unused* *ignored* *compatib* *deprecated* *reserved*")
                .has(&line.to_lowercase())
    })
}

fn is_stub(function: &Symbol) -> bool {
    let (document, body) = (&function.document, function.declaration().body.unwrap_or_default());
    let code = Vec::from_iter(
        texts_in(document, body)
            .filter(|it| !matches!(*it, "{" | "}" | "=") && !it.ends_with(['"', '\''])),
    );
    code.len() <= 2
        && code
            .iter()
            .all(|it| Names("pass ... return None null nil true false True False 0 Unit").has(it))
        || code.first().is_some_and(|it| {
            Names("raise throw panic todo unimplemented unreachable TODO").has(it)
        })
}

pub(super) fn is_exempt(context: &Context<'_>, function: &Symbol) -> bool {
    let (document, declaration) = (&function.document, function.declaration());
    let Some((source, body)) = Source::new(context, document).zip(declaration.body) else {
        return true;
    };
    let reads_all = document
        .facts
        .calls_in(body)
        .iter()
        .any(|it| source.dialect.reads_locals.has(document.slice(it.callee)))
        || function.family() == Family::JavaScript
            && texts_in(document, body).any(|it| it == "arguments");
    let modifiers = Span { end: declaration.name.start, ..declaration.span };
    let is_bound = texts_in(document, modifiers).any(|it| {
        Names("operator actual extern open default").has(it)
            && !function.is(Modifiers::DEFAULT_EXPORT)
    });
    let is_initialiser = function.kind() == DeclarationKind::Constructor;
    reads_all
        || is_bound
        || function.name().is_empty()
        || function.is(Modifiers::OVERRIDE
            | Modifiers::ABSTRACT
            | Modifiers::ACCESSOR
            | Modifiers::SIGNATURE)
        || function.is_test_code()
        || FIXED_NAMES.has(function.name()) && !is_initialiser
        || after(document, declaration.name, 1) == ":"
        || declaration
            .annotations
            .iter()
            .any(|it| !NEUTRAL_ANNOTATIONS.has(document.slice(it.name)))
        || document.facts.errors.iter().any(|it| it.overlaps(declaration.span))
        || source.dialect.entry_files.has(paths::file_name(&document.path))
            && function.family() == Family::JavaScript
        || source.is_waived(declaration.name)
}

/// Whether other code decides which parameters the function has.
pub(super) fn is_dictated(revisions: &Revisions<'_>, function: &Symbol) -> bool {
    let (head, document) = (&revisions.head, &function.document);
    let is_initialiser = function.kind() == DeclarationKind::Constructor;
    let owner = head.owner(function).filter(|_| function.is_member());
    let is_open =
        function.declaration().access != Access::Private && !function.is(Modifiers::STATIC);
    let marks_overrides = matches!(function.family(), Family::Rust | Family::Jvm);
    let is_library_hook = |owner: &Symbol| {
        is_open
            && !marks_overrides
            && function.family() != Family::Go
            && !head.supertypes(owner).is_complete
    };
    if function.is_member()
        && owner.as_ref().is_none_or(|it| {
            it.kind() == DeclarationKind::Interface || it.name().is_empty() || is_library_hook(it)
        })
        || function.is_member()
            && !is_initialiser
            && !(head.overridden(function).is_empty() && head.implementations(function).is_empty())
    {
        return true;
    }
    let parameters = |it: &Symbol| {
        String::from_iter(texts_in(
            &it.document,
            Span { start: it.declaration().name.end, ..head_of(it) },
        ))
    };
    let peers = Symbol::all_in(document).filter(|it| {
        it.kind().is_callable()
            && it != function
            && it.declaration().scope == function.declaration().scope
    });
    if function.parameters().count() > 1
        && peers.filter(|it| parameters(it) == parameters(function)).count() >= 2
    {
        return true;
    }
    !is_initialiser && (has_twin(revisions, function) || is_used_as_a_value(revisions, function))
}

/// Another type or platform has a function of this name that takes as many parameters.
fn has_twin(revisions: &Revisions<'_>, function: &Symbol) -> bool {
    let index = &revisions.context.index;
    let definers = index
        .mentions(function.family(), function.name())
        .into_iter()
        .filter(|(_, how)| how.contains(Mention::DEFINED));
    let documents =
        definers.take(MOST_FILES_FOR_VALUES).filter_map(|(file, _)| index.document(file.path));
    documents.into_iter().any(|document| {
        let mut namesakes =
            document.model().named(function.name()).map(|id| Symbol::new(&document, id));
        namesakes.any(|it| {
            it != *function
                && it.kind().is_callable()
                && it.parameters().count() == function.parameters().count()
        })
    })
}

fn is_used_as_a_value(revisions: &Revisions<'_>, function: &Symbol) -> bool {
    let (context, name) = (revisions.context, function.name());
    let mentions = context.index.mentions(function.family(), name);
    let is_named_in_text = mentions.iter().any(|(file, how)| {
        how.contains(Mention::TEXT) && !paths::is_test(file.path) && !how.contains(Mention::DEFINED)
    });
    if is_named_in_text && function.declaration().access != Access::Private
        || mentions.len() > MOST_FILES_FOR_VALUES
    {
        return true;
    }
    let is_value = |site: &Site| {
        let span = site.reference.name;
        site.name() == name
            && site.reference.call.is_none()
            && !site.reference.is_import
            && !is_exported(&site.document, span)
            && site.resolve(&revisions.head).symbol().is_none_or(|it| it == *function)
    };
    Search::new(context).users(function, name).iter().any(|it| Site::all(it).iter().any(is_value))
}

/// As in `module.exports = { name }`, or the closing tag `</Name>`.
fn is_exported(document: &Arc<Document>, span: Span) -> bool {
    let line = document.text.line(document.line_of(span));
    line.starts_with("module.exports")
        || line.starts_with("exports.")
        || before(document, span, 1) == "</"
}
