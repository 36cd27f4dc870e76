use afterpass_index::{Resolution, Symbol};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{DeclarationKind, Family, Modifiers};

use super::calls::{CallSite, Misfit, calls_named_like};
use super::edits::{Edit, Edits, called_name, signature};
use super::excuses::is_meant_to_fail;
use super::grouping::one_per_file;
use super::revisions::Revisions;
use super::search::{Search, Unresolved};
use super::{records, shifts};
use crate::context::Context;
use crate::problem::Problem;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "stale-call",
    category: Category::IncompleteChange,
    severity: Severity::High,
    summary: "A call that fitted the old signature of a function, and does not fit the new one.",
    explanation:
        "\
The change gave a function or constructor another signature and missed a caller, in any file:

- The call now has too few or too many arguments, or names one that is gone.
- Parameters were reordered, inserted or removed, and a positional argument lands in another one.
- A parameter has another type, and the argument plainly has the old one.
- The function became asynchronous and the call is not awaited, or the reverse.
- A Go function returns another number of results, or a method became a property.

Each file gets one finding for each function, which lists its other calls. Calls that have the \
function's name and would no longer fit, but cannot be resolved, are listed under \"not verified\".",
    detector: Detector::Change(detect),
};

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let revisions = Revisions::new(context);
    let (mut search, mut unresolved) = (Search::new(context), Unresolved::default());
    let mut problems = Vec::new();
    for (function, edit) in resigned(&revisions) {
        for site in calls_named_like(&revisions, &mut search, &function) {
            let found = misfit(&revisions, &site, edit)
                .or_else(|| shifts::shifted(&revisions, &site, edit?));
            if let Some(problem) = found {
                problems.extend(
                    (!is_meant_to_fail(context, &site.document, site.name_span()))
                        .then_some(problem),
                );
            } else if let Some(Edit { before, after }) = edit
                && site.is_unresolved(&revisions.head)
                && site.bound_to(&revisions.head, before).is_some()
                && site.bound_to(&revisions.head, after).is_none()
            {
                unresolved.add(
                    &site.document,
                    site.document.line_of(site.name_span()),
                    site.name(),
                );
            }
        }
    }
    unresolved.report(context, "call", "a function whose signature changed");
    one_per_file(problems)
}

/// Whether this rule looks at the calls of that name.
pub fn follows(context: &Context<'_>, name: &str) -> bool {
    resigned(&Revisions::new(context)).iter().any(|(function, _)| called_name(function) == name)
}

/// The functions and types of head whose calls may have broken, each with its own edit if any.
fn resigned<'a>(revisions: &Revisions<'a>) -> Vec<(Symbol, Option<&'a Edit>)> {
    let edits = Edits::of(revisions.context);
    let changed =
        edits.changed.iter().filter(|it| it.before.kind().is_callable() && shifts::matters(it));
    let mut found: Vec<_> = changed.map(|edit| (edit.after.clone(), Some(edit))).collect();
    for removed in edits.removed.iter().filter(|it| it.kind().is_callable()) {
        // An overload is gone, or the function moved and may have changed on its way.
        let moved =
            edits.successor(revisions.context, removed).filter(|it| it.name() == removed.name());
        let moved = moved.filter(|&after| {
            shifts::matters(&Edit { before: removed.clone(), after: after.clone() })
        });
        found.extend(revisions.later(removed).or(moved.cloned()).map(|it| (it, None)));
    }
    // The first constructor takes the place of the implicit one, and a record's fields make its own.
    let constructors = edits.added.iter().filter(|it| it.kind() == DeclarationKind::Constructor);
    found.extend(constructors.map(|it| (it.clone(), None)));
    let fields = edits
        .added
        .iter()
        .chain(&edits.removed)
        .filter(|it| it.kind() == DeclarationKind::Field && !it.is(Modifiers::STATIC));
    let records = fields.filter_map(|it| revisions.later(&it.parent()?)).filter(records::is_record);
    for record in records {
        if found.iter().all(|(it, _)| *it != record) {
            found.push((record, None));
        }
    }
    found
}

/// Where functions are overloaded, a call that does not fit resolves to nothing, as it may mean a
/// library's. The base tells what it means.
fn lost_overload(revisions: &Revisions<'_>, site: &CallSite, edit: &Edit) -> Option<Misfit> {
    let Edit { before, after } = edit;
    let head = &revisions.head;
    let is_open = matches!(
        head.resolve(&site.document, site.call().callee),
        Resolution::Unknown | Resolution::External(_)
    );
    let has_rival = Edits::of(revisions.context).added.iter().any(|it| it.name() == after.name());
    (after.family() == Family::Jvm && is_open && !has_rival).then_some(())?;
    let earlier = site.earlier(revisions).filter(|it| it.has_arguments_of(site))?;
    let base = revisions.base()?;
    base.namesakes(&earlier.callee(base)?).contains(before).then_some(())?;
    let (model, scope) = (after.document.model(), after.declaration().scope);
    let overloads = model.named_in(scope, after.name()).map(|id| after.sibling(id));
    site.misfit_among(head, overloads.chain(head.namesakes(after)).collect())
}

fn misfit(revisions: &Revisions<'_>, site: &CallSite, edit: Option<&Edit>) -> Option<Problem> {
    let misfit = site.misfit(&revisions.head).or_else(|| lost_overload(revisions, site, edit?))?;
    let (earlier, base) = (site.earlier(revisions)?, revisions.base()?);
    if earlier.misfit(base).is_some() || earlier.is_unresolved(base) {
        return None;
    }
    let (fault, remedy) = misfit.describe(site);
    let now = signature(&misfit.function);
    let evidence = match earlier.callee(base) {
        Some(before) => {
            format!("The call fitted {} in the base; in head it meets {now}.", signature(&before))
        }
        None => format!("The call fitted in the base; in head it meets {now}."),
    };
    let claim = format!("The signature changed, and this call {fault}.");
    Some(site.problem(&misfit.function).says(claim, evidence, remedy))
}
