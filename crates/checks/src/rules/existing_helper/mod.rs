mod lead;
mod overlap;

use afterpass_index::{Cue, Resolver, Sketch, Sketches, Strength, Symbol, cues};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::Family;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::lead::{Lead, Written};
use self::overlap::Fragment;
use super::duplicates::{is_standalone, replacement};
use super::{Detector, Rule};
use crate::context::Context;
use crate::phrases::{counted, excerpt, listed};
use crate::problem::Problem;

pub static RULE: Rule = Rule {
    name: "existing-helper",
    category: Category::Duplicate,
    severity: Severity::Medium,
    summary: "New code that redoes what a helper of the project already does.",
    explanation: "\
The helper has been tested and has met its edge cases. The new lines have not, and the next fix \
to the helper will miss them.

New lines count if they have nearly all the calls, members and literals of a small function that \
the base had, close together and in any shape. Each is weighed by how few of the project's \
functions have it, so a pattern or a format counts for much and `append` for little. Less is \
enough if the change redoes the helper in three places or more.

A helper is advised only if the new code can call it: it is visible from there, is not test code, \
belongs to the same module or to one that this one depends on, and its import makes no cycle. A \
method counts in its own type, and where the new code reads that type's members.

Not reported: moved and inlined code, tests, examples, siblings that put another call into the \
same frame, helpers with many branches, and lines that a duplicate rule reports.",
    detector: Detector::Change(detect),
};

/// What the change does again and again is an idiom that wants a name.
const ENOUGH_WEIGHT_IF_REPEATED: f32 = 1.2;
const REPEATED: usize = 3;
const HELPERS_TRIED: usize = 8;
/// In a larger change, only the first so many functions are looked at.
const MOST_FUNCTIONS: usize = 400;

fn detect(context: &Context<'_>) -> Vec<Problem> {
    if context.change.base.is_empty() {
        return Vec::new();
    }
    let written: Vec<Written<'_>> = written(context).take(MOST_FUNCTIONS).collect();
    let family = |it: &Written<'_>| it.document.language.map(|language| language.family);
    let mut families: Vec<Family> = Vec::new();
    for family in written.iter().filter_map(family) {
        families.extend((!families.contains(&family)).then_some(family));
    }
    let mut problems = Vec::new();
    for wanted in families {
        let written: Vec<&Written<'_>> =
            written.iter().filter(|it| family(it) == Some(wanted)).collect();
        let all_cues = written.iter().flat_map(|it| &it.cues).map(|it| it.1);
        let sketches = context.index.sketches_near(wanted, all_cues);
        let leads = written.par_iter().flat_map_iter(|it| leads(context, it, &sketches));
        problems.extend(judge(context, leads.collect()));
    }
    problems
}

fn written<'a>(context: &'a Context<'_>) -> impl Iterator<Item = Written<'a>> {
    let files = context.sources().filter(|(_, head)| !head.is_test && !is_standalone(&head.path));
    files.flat_map(|(file, document)| {
        let facts = &document.facts;
        let outermost = facts.definitions.iter().filter(|it| {
            it.is_callable() && !it.parent.is_some_and(|it| facts.definitions[it].is_callable())
        });
        outermost.filter_map(move |function| {
            let body = function.body?;
            let lines = document.lines_of(body);
            let hunks = file.hunks_at(true, &lines).iter().map(|hunk| &hunk.new);
            let added = hunks.map(|new| new.start.max(lines.start)..new.end.min(lines.end));
            let cues: Vec<(usize, Cue)> = (added.filter(|lines| !lines.is_empty()))
                .flat_map(|lines| cues(document, facts.token_range(document.span_of_lines(lines))))
                .filter(|(token, _)| body.contains(facts.tokens[*token].span))
                .collect();
            (cues.len() >= 2 && !facts.in_test_code(body)).then_some(Written {
                file,
                document,
                function,
                cues,
            })
        })
    })
}

/// From sketches alone, so that no file is parsed in vain. The best first.
fn leads<'a>(
    context: &Context<'_>,
    written: &'a Written<'a>,
    sketches: &'a Sketches<'a>,
) -> Vec<Lead<'a>> {
    let Written { document, cues, .. } = written;
    let present: FxHashSet<Cue> = cues.iter().map(|it| it.1).collect();
    let fragment = Fragment { cues, frequency: &sketches.frequency };
    // Look-alike helpers have one sketch, and so one overlap.
    let mut overlaps = FxHashMap::default();
    let lead = |&(path, sketch): &(&'a str, &'a Sketch)| {
        let shared = sketch.cues.iter().filter(|it| present.contains(it)).count();
        let is_itself = || {
            path == document.path
                && document.facts.definitions[sketch.definition as usize].name
                    == written.function.name
        };
        if shared < 2 || shared * 3 < sketch.cues.len() || is_itself() {
            return None;
        }
        let overlap = overlaps
            .entry((&sketch.cues, sketch.tokens))
            .or_insert_with(|| fragment.overlap(sketch))
            .clone()?;
        let is_old_file = context.changed(path).is_none_or(|file| file.base.is_some());
        (overlap.weight >= ENOUGH_WEIGHT_IF_REPEATED && is_old_file && !is_standalone(path))
            .then_some(Lead { written, path, sketch, overlap })
    };
    let mut leads: Vec<Lead<'a>> = sketches.near.iter().filter_map(lead).collect();
    leads.sort_by(|a, b| b.overlap.weight.total_cmp(&a.overlap.weight));
    leads.truncate(HELPERS_TRIED);
    leads
}

/// One finding for each helper, and one helper for each place.
fn judge(context: &Context<'_>, mut leads: Vec<Lead<'_>>) -> Vec<Problem> {
    let mut places: FxHashMap<(&str, u32), usize> = FxHashMap::default();
    for lead in &leads {
        *places.entry((lead.path, lead.sketch.definition)).or_default() += 1;
    }
    leads.retain(|lead| {
        let is_repeated = places[&(lead.path, lead.sketch.definition)] >= REPEATED;
        (is_repeated || lead.is_convincing()) && !lead.was_there(context)
    });
    let resolver = Resolver::new(&context.index);
    let mut causes: Vec<(Symbol, Vec<&Lead<'_>>)> = Vec::new();
    for lead in &leads {
        let (path, span) = (&lead.written.document.path, lead.span());
        let is_taken = || {
            let mut taken = causes.iter().flat_map(|(_, leads)| leads);
            taken.any(|it| it.written.document.path == *path && it.span().overlaps(span))
                || context.duplicates.iter().any(|cause| cause.covers(path, span))
        };
        if is_taken() {
            continue;
        }
        let Some(helper) = lead.callable_helper(context, &resolver) else { continue };
        match causes.iter_mut().find(|(known, _)| *known == helper) {
            Some((_, leads)) => leads.push(lead),
            None => causes.push((helper, vec![lead])),
        }
    }
    causes
        .retain(|(_, leads)| leads.len() >= REPEATED || leads.iter().any(|it| it.is_convincing()));
    causes.iter().map(|(helper, leads)| describe(context, &resolver, helper, leads)).collect()
}

fn describe(
    context: &Context<'_>,
    resolver: &Resolver<'_>,
    helper: &Symbol,
    leads: &[&Lead<'_>],
) -> Problem {
    const LISTED_PLACES: usize = 20;
    let (first, others) = (leads[0], &leads[1..]);
    let (document, span, name) = (first.written.document, first.span(), helper.qualified_name());
    let subject = match document.lines_of(span).len() {
        1 => "This line redoes".to_owned(),
        lines => format!("These {lines} lines redo"),
    };
    let shared = first.overlap.shared.iter().filter(|it| it.1.strength() != Strength::Prose);
    let shared: Vec<String> =
        shared.map(|it| excerpt(document.slice(document.facts.tokens[it.0].span))).collect();
    let mut evidence = format!("Both use {}.", listed(&shared));
    if !others.is_empty() {
        evidence += &format!(" The change does so in {} too.", counted(others.len(), "more place"));
    }
    let fix = || {
        let original = (&helper.document, helper.declaration().name);
        replacement(context, resolver, (document, first.written.function.name), original)
    };
    let problem = Problem::at(document, span)
        .identified_by(&name)
        .with_fix(others.is_empty().then(fix).flatten())
        .says(
            format!("{subject} {name} ({}:{}).", helper.document.path, helper.line()),
            evidence,
            format!("Call {name}."),
        )
        .see(&helper.document, helper.declaration().name, "the helper");
    others.iter().take(LISTED_PLACES).fold(problem, |problem, lead| {
        problem.see(lead.written.document, lead.span(), "redoes it too")
    })
}
