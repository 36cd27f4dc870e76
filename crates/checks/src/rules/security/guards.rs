//! Checks of who the caller is: one that a change removes, and one that a new route lacks.

use std::collections::BTreeSet;
use std::sync::Arc;

use afterpass_index::{Document, Place, paths};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Definition, Names, Span};

use super::guarding::{OPENING, extent, guards, guards_of, is_covered, may_guard, own_code};
use crate::context::{Context, FileChange};
use crate::phrases::{has_part, listed};
use crate::problem::Problem;
use crate::rules::contracts::routes::{Route, routes_in};
use crate::rules::{Detector, Rule};

pub static REMOVED_RULE: Rule = Rule {
    name: "removed-guard",
    category: Category::Security,
    severity: Severity::High,
    summary: "A route or a function has lost its check of who the caller is.",
    explanation: "\
Guards are known by their names, such as `login_required`, `@PreAuthorize` or `requireAuth`: as \
annotations, middleware, dependencies or calls. Opening what was closed counts too, as with \
`permitAll` or `AllowAny`.

Not reported: tests, code that is gone as a whole, and a guard that was replaced by another or moved \
to a router, a class or a function that the code now calls.",
    detector: Detector::Change(removed),
};
pub static MISSING_RULE: Rule = Rule {
    name: "unguarded-route",
    category: Category::Security,
    severity: Severity::High,
    summary: "A new route without a guard, where the routes beside it have one.",
    explanation: "\
It takes two or more older routes on the same router or in the same file, or in the folder for a new \
file, of which nine in ten are guarded. A decorator above Flask's route decorator does not guard.

Not reported: a route that is open by its name, such as `login` or `health`, or by an annotation, \
and one whose class or router has a guard.",
    detector: Detector::Change(missing),
};

const OPEN: Names = Names(
    "login logout signin signup register health* ready* live* ping public webhook* callback forgot reset metrics version docs favicon robots",
);
const MOST_NEIGHBOURS: usize = 12;

fn removed(context: &Context<'_>) -> Vec<Problem> {
    let edited =
        context.files.iter().filter_map(|it| Some((it, it.base.as_ref()?, it.head.as_ref()?)));
    let edited = edited.filter(|it| {
        !it.2.is_test && !paths::is_sample(&it.2.path) && it.2.facts.errors.is_empty()
    });
    let mut found = Vec::new();
    for (file, base, head) in edited {
        let before = found.len();
        for hunk in &file.hunks {
            let (old, new) =
                (base.span_of_lines(hunk.old.clone()), head.span_of_lines(hunk.new.clone()));
            let is_opened =
                |document: &Document, span| document.slice(span).contains("\"permitAll");
            let kept = if is_opened(head, new) && !is_opened(base, old) {
                BTreeSet::new()
            } else {
                guards(head, new)
            };
            let lost = Vec::from_iter(guards(base, old).difference(&kept).copied());
            let opening = head
                .facts
                .tokens_in(new)
                .iter()
                .find(|it| OPENING.has(head.slice(it.span).trim_matches(['"', '(', ')'])));
            if let Some(place) = (!lost.is_empty() && !base.is_test_code(old))
                .then(|| left_open(context, file, (old, new), &lost, opening.is_some()))
                .flatten()
            {
                let what = head.symbol_at(place).unwrap_or_else(|| "This".to_owned());
                let problem = Problem::at(head, opening.map_or(place, |it| it.span))
                    .weakness(862)
                    .identified_by(lost.join(" "));
                found.push(problem.says(
                    format!("{what} has lost {}.", listed(&lost)),
                    format!(
                        "The base had it at line {}, and no other guard takes its place (CWE-862).",
                        hunk.old.start
                    ),
                    "Put the check back, or say why anyone may do this.",
                ));
            }
        }
        if found.len() == before
            && base.facts.tokens.iter().any(|it| it.is_name() && may_guard(base.slice(it.span)))
        {
            found.extend(moved_out(context, base, head));
        }
    }
    found
}

/// Routes that a guard no longer covers, although it is still there.
fn moved_out(context: &Context<'_>, base: &Arc<Document>, head: &Arc<Document>) -> Vec<Problem> {
    let is_guarded = |it: &Route| !guards_of(it).is_empty() || is_covered(it);
    let (old, mut new) = (routes_in(base), routes_in(head));
    new.retain(|route| {
        let mut same = old
            .iter()
            .filter(|it| !it.is_mount() && (&it.method, it.path()) == (&route.method, route.path()))
            .peekable();
        same.peek().is_some()
            && same.all(is_guarded)
            && !is_guarded(route)
            && !has_moved(context, head, own_code(route))
    });
    let problem = |route: &Route| {
        let name = format!("{} {}", route.method, route.path());
        Problem::at(head, route.span).weakness(862).identified_by(&name).says(
            format!("{name} is no longer behind its guard."),
            "In the base a guard ran before it (CWE-862).",
            "Put it back under the guard, or say why anyone may call it.",
        )
    };
    new.iter().map(problem).collect()
}

/// The code that the guards protected, if it is still there and has not got others.
fn left_open(
    context: &Context<'_>,
    file: &FileChange,
    (old, new): (Span, Span),
    lost: &[&str],
    is_opened: bool,
) -> Option<Span> {
    let (base, head) = (file.base.as_ref()?, file.head.as_ref()?);
    let guard =
        base.facts.tokens_in(old).iter().find(|it| lost.contains(&base.slice(it.span)))?.span;
    let holders = base.facts.definitions.iter().filter(|it| {
        (it.is_callable() || it.kind == afterpass_syntax::DefinitionKind::Type)
            && extent(base, it).contains(guard)
    });
    let holder = holders.max_by_key(|it| it.span.start);
    let is_same = |it: &&Definition| {
        holder.is_some_and(|old| head.symbol_at(it.name) == base.symbol_at(old.name))
    };
    let (old_routes, new_routes) = (routes_in(base), routes_in(head));
    let route =
        old_routes.iter().filter(|it| !it.is_mount()).find(|it| own_code(it).contains(guard));
    let successor = route.and_then(|old| {
        new_routes.iter().find(|it| (&it.method, it.path()) == (&old.method, old.path()))
    });
    let (before, after, place) = match (route, successor, holder) {
        (Some(old), Some(new), _) => (own_code(old), own_code(new), new.span),
        (Some(_), None, _) => return None,
        (_, _, Some(holder)) => head
            .facts
            .definitions
            .iter()
            .find(is_same)
            .map(|it| (extent(base, holder), extent(head, it), it.name))?,
        // As for `router.use(guard)`.
        _ => (
            Span::new(0, base.text.as_str().len()),
            Span::new(0, head.text.as_str().len()),
            new_routes.first()?.span,
        ),
    };
    let count = |document: &Document, span| {
        document
            .facts
            .tokens_in(span)
            .iter()
            .filter(|it| lost.contains(&document.slice(it.span)))
            .count()
    };
    let (had, has) = (guards(base, before), guards(head, after));
    let is_kept = count(head, after) >= count(base, before) || !has.is_subset(&had);
    // Code that went with its check needs none.
    let is_dropped = route.is_none() && base.lines_of(old).len() > 12 + head.lines_of(new).len();
    let is_serving = !new_routes.is_empty()
        || base.text.line(base.line_of(guard)).trim_start().starts_with('@')
        || ["403", "401", "Forbidden", "Denied", "Unauthori", "permission_classes", "Mixin"]
            .iter()
            .any(|it| base.slice(old).contains(it))
        || lost
            .iter()
            .any(|it| Names("require* check* verify* ensure* assert* authorize*").has(it));
    (is_opened || is_serving && !is_kept && !is_dropped && !has_moved(context, head, after))
        .then_some(place)
}

/// Whether the change adds a guard that may cover `code`: outside the routes, or in what it now calls.
fn has_moved(context: &Context<'_>, head: &Document, code: Span) -> bool {
    context.sources().filter(|it| !it.1.is_test).any(|(file, other)| {
        let added = file
            .hunks
            .iter()
            .flat_map(|it| it.new.clone())
            .map(|it| other.span_of_lines(it..it + 1));
        let routes = std::cell::LazyCell::new(|| routes_in(other));
        added.filter(|it| !guards(other, *it).is_empty()).any(|line| {
            let first = other.facts.tokens_in(line)[0].span;
            let is_called = other.facts.enclosing_function(first).is_some_and(|it| {
                head.uses_of(other.slice(it.name))
                    .iter()
                    .any(|it| code.contains(it.span) && it.place != Place::Text)
            });
            is_called || !routes.iter().any(|it| !it.is_mount() && own_code(it).contains(first))
        })
    })
}

fn missing(context: &Context<'_>) -> Vec<Problem> {
    let mut found = Vec::new();
    let served = |document: &Arc<Document>| {
        Vec::from_iter(routes_in(document).into_iter().filter(|it| !it.is_mount()))
    };
    let is_open = |it: &Route| {
        has_part(&format!("{} {}", it.path(), it.handler), OPEN)
            || it
                .document
                .facts
                .tokens_in(own_code(it))
                .iter()
                .any(|token| OPENING.has(it.document.slice(token.span)))
    };
    for (file, head) in
        context.sources().filter(|it| !it.1.is_test && !context.change.base.is_empty())
    {
        let is_guarded_near = || {
            file.base.is_none()
                || head.facts.tokens.iter().any(|it| {
                    it.is_name()
                        && it.span.end - it.span.start > 3
                        && may_guard(head.slice(it.span))
                })
        };
        let mut new = if is_guarded_near() { served(head) } else { continue };
        new.retain(|it| {
            file.is_added(it.line()) && guards_of(it).is_empty() && !is_open(it) && !is_covered(it)
        });
        if new.is_empty() {
            continue;
        }
        let mut old = file.base.as_ref().map(served).unwrap_or_default();
        new.retain(|it| old.iter().all(|old| (&old.method, old.path()) != (&it.method, it.path())));
        if file.base.is_none() {
            let folder = context.index.files_under(paths::folder(&head.path)).iter();
            let beside = folder.filter(|it| {
                paths::folder(it.path) == paths::folder(&head.path)
                    && context.changed(it.path).is_none()
            });
            old.extend(
                beside
                    .take(MOST_NEIGHBOURS)
                    .filter_map(|it| context.index.document(it.path))
                    .flat_map(|it| served(&it)),
            );
        }
        old.retain(|it| !is_open(it));
        for route in &new {
            // Reading may be open where writing is not.
            let is_kin = |it: &&Route| {
                (it.router == route.router || file.base.is_none())
                    && (route.method == "GET"
                        || it.method != "GET"
                        || !guards_of(it).is_empty()
                        || is_covered(it))
            };
            let siblings = Vec::from_iter(old.iter().filter(is_kin));
            let guarded = Vec::from_iter(
                siblings.iter().filter(|it| !guards_of(it).is_empty() || is_covered(it)),
            );
            if guarded.len() < 2 || guarded.len() * 10 < siblings.len() * 9 {
                continue;
            }
            let usual = guards_of(guarded[0])
                .first()
                .map_or("the guard of their routers".to_owned(), |it| it.to_string());
            let problem = Problem::at(head, route.span)
                .weakness(862)
                .identified_by(format!("{} {}", route.method, route.path()))
                .says(
                    format!(
                        "{} {} has no guard, and the routes beside it do.",
                        route.method,
                        route.path()
                    ),
                    format!(
                        "{} of {} check the caller, as with {usual} (CWE-862).",
                        guarded.len(),
                        siblings.len()
                    ),
                    format!("Add {usual}, or say why anyone may call it."),
                );
            let now = served(head);
            let examples = guarded.iter().take(2).filter_map(|old| match file.base {
                Some(_) => {
                    now.iter().find(|it| (&it.method, it.path()) == (&old.method, old.path()))
                }
                None => Some(**old),
            });
            found.push(examples.fold(problem, |problem, it| {
                problem.see(&it.document, it.span, "a guarded route")
            }));
        }
    }
    found
}
