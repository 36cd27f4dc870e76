//! Placeholders that no word marks as such: they take parameters, and do nothing with them.

use afterpass_index::Symbol;
use afterpass_syntax::{Access, Definition, Family, Names};

use super::new_code::in_new_code;
use super::placeholder_body::{ABSTRACTIONS, Body, ON_PURPOSE, functions, is_never_meant_to_work};
use super::revisions::Revisions;
use super::unused_parameter::{CONVENTIONAL, former_versions, is_dictated, is_exempt, unread};
use crate::context::Context;
use crate::phrases::{has_part, listed};
use crate::problem::Problem;

/// Parts of the names of functions that are there to do nothing.
const IDLE_NAMES: Names = Names(
    "noop nop no nothing null empty dummy stub default hook on before after pre post always never \
     ignore discard use keep",
);
const EXPLANATIONS: Names =
    Names("*no-op* *noop* *nothing* *hook* *default* *compatib* *deprecat* *always* *unused*");

pub fn all(context: &Context<'_>) -> Vec<Problem> {
    in_new_code(context, |revisions, _, head| {
        let touched = Symbol::all_in(head).filter(|it| {
            it.kind().is_callable() && !revisions.is_untouched(head, it.declaration().span)
        });
        touched.filter_map(|it| judge(revisions, &it)).collect()
    })
}

/// Whether `placeholder-body` has more to say about it than that its parameters are not read.
pub fn is_placeholder(revisions: &Revisions<'_>, function: &Symbol) -> bool {
    idle_body(function).is_some_and(|(_, body)| body.placeholder().is_some())
        || judge(revisions, function).is_some()
}

fn idle_body(function: &Symbol) -> Option<(&Definition, Body<'_>)> {
    let (document, name) = (&function.document, function.declaration().name);
    let definition = functions(document).find(|it| it.name == name)?;
    Some((definition, Body::of(document, definition).filter(Body::is_idle)?))
}

fn judge(revisions: &Revisions<'_>, function: &Symbol) -> Option<Problem> {
    let (document, declaration) = (&function.document, function.declaration());
    let inside = declaration.body.filter(|&it| document.facts.tokens_in(it).len() <= 20)?;
    let (definition, body) = idle_body(function)?;
    let ignored = unread(function);
    let taken = function.parameters().filter(|it| !Names("self cls").has(it.name())).count();
    let is_explained = body.remarks.iter().any(|&it| {
        let text = document.slice(it).to_lowercase();
        ON_PURPOSE.has(&text) || EXPLANATIONS.has(&text)
    }) || document.facts.comments.iter().any(|it| {
        !it.is_doc
            && (function.line()..document.lines_of(inside).end).contains(&document.line_of(it.span))
    });
    if ignored.len() < taken
        || ignored.iter().all(|it| CONVENTIONAL.has(it.name()))
        || is_explained
        || body.placeholder().is_some()
        || !declaration.annotations.is_empty()
        || has_part(function.name(), IDLE_NAMES)
        || is_never_meant_to_work(document, definition)
        || is_exempt(revisions.context, function)
    {
        return None;
    }
    let olds = former_versions(revisions, function);
    let did_work = |old: &Symbol| idle_body(old).is_none() || unread(old).len() < ignored.len();
    let may_be_a_hook = function.is_member()
        && (function.family() == Family::Go
            || declaration.access == Access::Protected
            || !body.remarks.is_empty()
            || function.parent().is_some_and(|it| has_part(it.name(), ABSTRACTIONS)));
    if !olds.iter().all(did_work)
        || olds.is_empty() && may_be_a_hook
        || is_dictated(revisions, function)
    {
        return None;
    }
    let name = function.name();
    let ignored = listed(&Vec::from_iter(ignored.iter().map(Symbol::name)));
    let history = if olds.is_empty() { "" } else { "The change removed its work. " };
    Some(Problem::at(document, declaration.name).identified_by(name).says(
        format!("{name} is a placeholder: it does nothing, or returns a dummy."),
        format!("{history}It takes {ignored}, which it never reads."),
        "Write it, or say in a comment why there is nothing to do.",
    ))
}
