use afterpass_index::{Mention, Symbol};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{DeclarationKind, Family};

use super::calls::CallSite;
use super::edits::{called_name, signature};
use super::excuses::is_meant_to_fail;
use super::grouping::one_per_file;
use super::new_code::in_new_code;
use super::revisions::Revisions;
use super::stale_call;
use crate::context::Context;
use crate::problem::Problem;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "mismatched-call",
    category: Category::IncompleteChange,
    severity: Severity::High,
    summary: "A new or edited call does not fit the project function that it calls.",
    explanation: "\
It passes too few or too many arguments, or names one that the function does not have.

Not reported: a call that spreads its arguments, a function that a decorator may have replaced or \
that a library may overload, and tests that expect the failure. In plain JavaScript any argument may \
be left out, so only a surplus one is reported.",
    detector: Detector::Change(detect),
};

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let found = in_new_code(context, |revisions, _, head| {
        let new = CallSite::all(head).filter(|it| !revisions.is_untouched(head, it.span()));
        new.filter_map(|site| judge(revisions, &site)).collect()
    });
    one_per_file(found)
}

fn judge(revisions: &Revisions<'_>, site: &CallSite) -> Option<Problem> {
    let misfit = site.misfit(&revisions.head)?;
    let function = &misfit.function;
    let is_untyped = matches!(&misfit.fit, afterpass_index::Fit::Lacks(it) if function.family() == Family::JavaScript && it.declaration().type_span.is_none());
    let is_old = site.earlier(revisions).is_some_and(|earlier| {
        stale_call::follows(revisions.context, &called_name(function))
            || revisions.base().is_some_and(|base| earlier.misfit(base).is_some())
    });
    if is_old
        || is_untyped
        || may_have_more_overloads(revisions, function)
        || is_meant_to_fail(revisions.context, &site.document, site.name_span())
    {
        return None;
    }
    let (fault, remedy) = misfit.describe(site);
    let evidence = format!("It is declared as {}.", signature(function));
    Some(site.problem(function).says(format!("This call {fault}."), evidence, remedy))
}

/// From a library's supertype, an annotation processor, or a Kotlin extension anywhere.
fn may_have_more_overloads(revisions: &Revisions<'_>, function: &Symbol) -> bool {
    if function.family() != Family::Jvm {
        return false;
    }
    let owner = revisions.head.owner(function);
    if function.kind() == DeclarationKind::Constructor {
        return owner.is_some_and(|it| !it.declaration().annotations.is_empty());
    }
    let mentions = revisions.context.index.mentions(Family::Jvm, function.name());
    let mut definers = mentions.iter().filter(|(_, how)| how.contains(Mention::DEFINED));
    owner.is_some_and(|it| !revisions.head.supertypes(&it).is_complete)
        || definers
            .any(|(file, _)| file.path != function.document.path && file.path.ends_with(".kt"))
}
