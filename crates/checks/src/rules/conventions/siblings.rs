use afterpass_index::habits::{Sighting, Topic, is_guard};
use afterpass_protocol::{Category, ConventionKind, Related, Severity};
use afterpass_syntax::{Names, hash_text};
use afterpass_workspace::CONFIG_FILE;

use super::{Site, new_sites, ours, registration};
use crate::context::Context;
use crate::conventions::corpus::{Corpus, Question, Row};
use crate::conventions::phrasing::Spelt;
use crate::conventions::tally::{Among, FEWEST, Tally};
use crate::phrases::{has_part, listed};
use crate::problem::Problem;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "sibling-convention",
    category: Category::Convention,
    severity: Severity::Medium,
    summary: "A new definition that lacks what its siblings all have.",
    explanation: "\
That is an annotation, a supertype, an auth guard, a test's set-up, or an entry in the file that \
registers them. Siblings are routes, tests, and definitions with the same suffix, supertype or \
annotation; nine in ten of them must have it.

Not reported: a definition with another guard, one whose class has the annotation, and routes that \
are open by their names, such as `login` and `health`.",
    detector: Detector::Change(detect),
};

const OPEN: Names = Names("login signin signup register health healthz ping public webhook");

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let pins = Vec::from_iter(
        context.config.conventions.pins.iter().filter(|it| it.kind == ConventionKind::Siblings),
    );
    let mut sites = if context.change.base.is_empty() && pins.is_empty() {
        return Vec::new();
    } else {
        new_sites(context, &[Topic::Sibling])
    };
    sites.retain(|it| it.seen.value.is_empty());
    let mut found = registration::unregistered(context);
    if sites.is_empty() {
        return ours(context, found);
    }
    let corpus = Corpus::of_base(context);
    let groups = rustc_hash::FxHashSet::from_iter(sites.iter().map(|it| hash_text(&it.seen.group)));
    let survey = corpus.survey(Topic::Sibling, &|it| groups.contains(&it));
    for definition in
        sites.chunk_by(|a, b| (&a.document.path, a.seen.span) == (&b.document.path, b.seen.span))
    {
        // What it lacks, why it should have it, and where that shows.
        let mut lacks: Vec<(String, String, Vec<Related>)> = Vec::new();
        for site @ Site { document, seen, .. } in definition {
            for pin in pins.iter().filter(|it| {
                it.covers(&document.path)
                    && it.among.as_deref().map(|it| it.trim_end_matches('s'))
                        == Some(seen.group.trim_end_matches('s'))
            }) {
                let (reason, place) = (
                    pin.reason.clone().unwrap_or_default(),
                    Related {
                        file: CONFIG_FILE.into(),
                        line: pin.line,
                        note: "the setting".into(),
                    },
                );
                lacks.extend((!has(site, &pin.way)).then(|| {
                    (
                        pin.way.clone(),
                        format!("{CONFIG_FILE} pins {}. {reason}", pin.way),
                        vec![place],
                    )
                }));
            }
            let Some((question, rows)) =
                Question::of(document, seen).and_then(|it| survey.get_key_value(&it))
            else {
                continue;
            };
            let Some(tally) = nearest(rows, site) else { continue };
            let own = Vec::from_iter(traits(site).map(|it| hash_text(&it.value)));
            for way in tally.shared().filter(|it| !own.contains(&it.value)) {
                let Some(usual) = Spelt::of(&corpus, *question, way, &document.path) else {
                    continue;
                };
                if !is_excused(site, &usual.seen.value)
                    && lacks.iter().all(|it| it.0 != usual.seen.value)
                {
                    lacks.push((
                        usual.seen.value.clone(),
                        usual.statement(way.count, &tally),
                        usual.examples,
                    ));
                }
            }
        }
        let (Site { document, seen, .. }, Some((_, _, related))) = (&definition[0], lacks.first())
        else {
            continue;
        };
        let what = listed(&Vec::from_iter(lacks.iter().map(|it| {
            it.0.strip_prefix(':').map_or(it.0.clone(), |name| format!("the supertype {name}"))
        })));
        let (name, evidence) = (
            document.slice(seen.span),
            Vec::from_iter(lacks.iter().map(|it| it.1.trim())).join(" "),
        );
        let name = name
            .split_once('(')
            .map_or(name.to_owned(), |(method, path)| format!("{} {path}", method.to_uppercase()));
        let problem = Problem::at(document, seen.span).says(
            format!("{name} lacks {what}, which its siblings have."),
            evidence,
            format!("Add {what}, as the examples do."),
        );
        found.push((ConventionKind::Siblings, Problem { related: related.clone(), ..problem }));
    }
    ours(context, found)
}

/// A kind that any code can be of is compared only within its folder.
fn nearest<'a>(rows: &[Row<'a>], Site { document, seen, .. }: &Site) -> Option<Tally<'a>> {
    let is_wide =
        seen.group.starts_with(['*', ':', '@']) || seen.group == "route" || seen.group == "test";
    let is_named = seen.group.starts_with(['*', ':']);
    let around = Among::around(&document.path)
        .filter(|it| matches!(it, Among::Folder(_)))
        .take(if is_wide { usize::MAX } else { 1 });
    let mut nearer: Vec<Tally> = Vec::new();
    for among in [Among::File(document.path.clone())].into_iter().chain(around) {
        let mut tally = Tally::of_siblings(rows, among);
        if tally.total >= FEWEST {
            // What the nearest siblings do without is no duty.
            tally
                .ways
                .retain(|way| nearer.iter().all(|it| it.count(way.value) * 4 >= it.total * 3));
            return Some(tally).filter(|it| is_named || !it.is_elsewhere(&document.path));
        }
        nearer.push(tally);
    }
    None
}

fn traits<'s>(site: &'s Site) -> impl Iterator<Item = &'s Sighting> {
    let all = site.document.sightings().iter();
    all.filter(|it| it.topic == Topic::Sibling && it.span == site.seen.span && !it.value.is_empty())
}

/// Whether the name stands anywhere in the definition, or in the head of what holds it.
fn has(site: &Site, what: &str) -> bool {
    let (document, name) = (site.document, what.trim_matches(['@', ':', '(', ')']));
    let mut around = document.facts.enclosing(site.seen.span);
    let own = around.next().filter(|it| it.name == site.seen.span).map(|it| it.span);
    let heads = around.map(|it| afterpass_syntax::Span {
        start: it.span.start,
        end: it.body.map_or(it.span.end, |body| body.start),
    });
    let mut words = own
        .into_iter()
        .chain(heads)
        .flat_map(|span| document.facts.tokens_in(span))
        .map(|it| document.slice(it.span));
    traits(site).any(|it| it.value.trim_matches(['@', ':', '(', ')']) == name)
        || words.any(|it| it == name)
}

fn is_excused(site: &Site, lacked: &str) -> bool {
    let (document, name) = (site.document, lacked.trim_matches(['@', ':', '(', ')']));
    let is_rest = matches!(name, "Controller" | "ResponseBody")
        && !document.uses_of("RestController").is_empty();
    let has_variant = traits(site)
        .any(|it| lacked.starts_with(':') && it.value.starts_with(':') || it.value.ends_with(name));
    let is_guarded = || {
        let guards_all = document.facts.calls.iter().any(|it| {
            let is_set_up =
                Names("*.use *.Use APIRouter *.before_request").has(document.slice(it.callee));
            is_set_up
                && document
                    .facts
                    .tokens_in(it.arguments)
                    .iter()
                    .any(|it| is_guard(document.slice(it.span)))
        });
        guards_all
            || traits(site).any(|it| is_guard(it.value.trim_matches(['@', '(', ')'])))
            || has_part(document.slice(site.seen.span), OPEN)
    };
    let is_base = has_part(document.slice(site.seen.span), Names("base abstract"));
    has(site, lacked) || is_rest || has_variant || is_base || is_guard(name) && is_guarded()
}
