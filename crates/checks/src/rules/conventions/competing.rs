use afterpass_index::habits::{Sighting, Topic};
use afterpass_protocol::{Category, ConventionKind, Severity};
use afterpass_syntax::hash_text;

use super::{Site, copying, forwarding, hierarchies, new_sites, ours};
use crate::context::Context;
use crate::conventions::competition::{Competition, Rival};
use crate::conventions::corpus::{Corpus, is_standard_error};
use crate::problem::Problem;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "competing-abstraction",
    category: Category::Convention,
    severity: Severity::Medium,
    summary: "A second mapper for two types, a parallel error hierarchy, or a wrapper that only forwards.",
    explanation: "\
Each compiles, and together they leave several ways to do one thing. The finding lists the ways, \
who uses each, and the least that would leave one.

With `--base` over many changes, or with `--all`, it shows what has piled up, several libraries for \
one job included. Where no way is older or more used than the others, it is `low`: a person chooses.

Not reported: a mapper that calls the other, an adapter that implements an interface, and a service \
that forwards to the layer below it.",
    detector: Detector::Change(detect),
};

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let mut sites = new_sites(context, &[Topic::Conversion, Topic::ErrorParent, Topic::Job]);
    sites.retain(|it| it.seen.topic == Topic::Job || !it.document.is_test_code(it.seen.span));
    let mut found = forwarding::wrappers(context);
    let on = |topic| sites.iter().filter(move |it| it.seen.topic == topic);
    let head = std::cell::LazyCell::new(|| Corpus::of_head(context));

    if on(Topic::Conversion).next().is_some() {
        let mappers = head
            .mappers(&|group| on(Topic::Conversion).any(|it| hash_text(&it.seen.group) == group));
        let is_new = |way: &Rival| {
            on(Topic::Conversion)
                .any(|it| (&it.document.path, it.seen.span) == (&way.document.path, way.seen.span))
        };
        found.extend(mappers.iter().filter_map(|it| piled_up(it, &is_new)));
        let base = Corpus::of_base(context);
        let alone = on(Topic::Conversion)
            .filter(|site| mappers.iter().all(|it| it.ways[0].seen.group != site.seen.group));
        found.extend(alone.filter_map(|it| copying::copied(&base, it)));
    }
    let roots = Vec::from_iter(
        on(Topic::ErrorParent).filter(|it| is_standard_error(hash_text(&it.seen.value))),
    );
    if !roots.is_empty() {
        let base = Corpus::of_base(context);
        let outside =
            Vec::from_iter(roots.iter().filter_map(|it| hierarchies::parallel(context, &base, it)));
        let is_new = |way: &Rival| roots.iter().any(|it| it.seen.group == way.name);
        found.extend(
            head.hierarchies()
                .iter()
                .filter(|_| outside.is_empty())
                .filter_map(|it| piled_up(it, &is_new)),
        );
        found.extend(outside);
    }
    // One new library is for `library-convention` to judge.
    let rivals = |one: &Site, other: &Site| {
        one.seen.group == other.seen.group && one.seen.value != other.seen.value
    };
    let mut jobs = Vec::from_iter(on(Topic::Job));
    jobs.sort_by_key(|it| (&it.seen.group, &it.seen.value));
    if jobs.windows(2).any(|it| rivals(it[0], it[1])) {
        let is_new = |way: &Rival| {
            way.users.iter().all(|path| {
                context
                    .changed(path)
                    .is_some_and(|it| it.base.iter().all(|old| !uses(old.sightings(), way)))
            })
        };
        found.extend(
            head.libraries()
                .iter()
                .filter(|it| it.ways.iter().filter(|it| is_new(it)).count() > 1)
                .filter_map(|it| piled_up(it, &is_new)),
        );
    }
    found.retain(|it| {
        !context.duplicates.iter().any(|cause| cause.covers(&it.document.path, it.span))
    });
    ours(context, found.into_iter().map(|it| (ConventionKind::Competing, it)).collect())
}

fn uses(seen: &[Sighting], way: &Rival) -> bool {
    seen.iter().any(|it| {
        (it.topic, &it.group, &it.value) == (way.seen.topic, &way.seen.group, &way.seen.value)
    })
}

/// On the least used of the new ways. An old way is kept before a new one.
fn piled_up(competition: &Competition, is_new: &dyn Fn(&Rival) -> bool) -> Option<Problem> {
    let ways = &competition.ways;
    let (newest, old) = (ways.iter().rfind(|it| is_new(it))?, ways.iter().find(|it| !is_new(it)));
    let kept = old.unwrap_or(&ways[0]);
    let is_clear = old.is_some() && newest.seen.topic == Topic::Conversion
        || old.is_none() && ways[0].users.len() > ways[1].users.len();
    let claim = format!("{} competes with {}.", newest.name, kept.name);
    let problem = Problem::at(&newest.document, newest.seen.span).says(
        claim,
        competition.statement(),
        competition.consolidation(kept),
    );
    let related = competition
        .places()
        .filter(|it| it.note != newest.name || it.file != newest.document.path)
        .collect();
    Some(Problem {
        related,
        ..problem.identified_by(&competition.what).rated(if is_clear {
            Severity::Medium
        } else {
            Severity::Low
        })
    })
}
