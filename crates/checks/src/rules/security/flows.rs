use afterpass_formats::secrets;
use afterpass_protocol::{Category, Severity, TraceStep};
use afterpass_syntax::Names;
use afterpass_taint::{Edit, Flow, Step, opened_flows};
use afterpass_workspace::Danger;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::Context;
use crate::phrases::excerpt;
use crate::problem::Problem;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "untrusted-data",
    category: Category::Security,
    severity: Severity::Critical,
    summary: "Data from a request reaches SQL, a path, a command, a URL, HTML, or code that runs it.",
    explanation: "\
The finding has each step from the source to the sink, and the number of its weakness. An access \
decision that believes the request is `high`.

Reported: a flow that the change made or opened, also by removing a sanitiser or by calling old \
code. It stands at the sink, or else at the last step that the change touched. Not reported: older \
flows, except with `--all`; tests; values that were made safe, checked by a guard, or bound as \
parameters.",
    detector: Detector::Change(detect),
};

/// Of a longer trace, the middle is left out.
const MOST_STEPS: usize = 40;
const PROBES: Names = Names("exists* isfile stat* Stat metadata");

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let edits = Vec::from_iter(context.files.iter().map(|file| Edit {
        base: file.base.as_ref(),
        head: file.head.as_ref(),
        lines: file.hunks.iter().map(|it| (it.old.clone(), it.new.clone())).collect(),
    }));
    let base = || context.base_index();
    let base = (!context.change.base.is_empty()).then_some(&base as _);
    let found = opened_flows(&context.index, base, &edits, &context.config.taint);
    found.not_verified.into_iter().for_each(|it| context.leave_unverified(it));
    let mut flows = found.flows;
    flows.sort_by_key(|it| (PROBES.has(&it.sink), it.steps.len()));
    let (mut told, mut reached, mut masked) =
        (FxHashSet::default(), FxHashSet::default(), FxHashMap::default());
    let problem = |flow: Flow| {
        let (anchor, source) = (anchor(context, &flow)?, flow.steps.first()?);
        let line = |step: &Step| {
            (flow.danger, step.document.path.clone(), step.document.line_of(step.span))
        };
        // To ask whether a file exists is no second cause, beside what is then done with it.
        let is_first = reached.insert((line(source), flow.source.clone(), flow.function.clone()));
        let is_new = (is_first || !PROBES.has(&flow.sink)) && told.insert(line(anchor));
        is_new.then(|| Problem { trace: trace(&flow, &mut masked), ..problem(&flow, anchor) })
    };
    flows.into_iter().filter_map(problem).collect()
}

fn anchor<'f>(context: &Context<'_>, flow: &'f Flow) -> Option<&'f Step> {
    let file = |step: &Step| context.changed(&step.document.path);
    let is_added = |step: &&Step| {
        file(step).is_some_and(|it| it.count_added(step.document.lines_of(step.span)) > 0)
    };
    let mut steps = flow.steps.iter();
    steps
        .clone()
        .rfind(is_added)
        .or_else(|| steps.rfind(|it| file(it).is_some()))
        .or(flow.steps.last())
}

fn problem(flow: &Flow, anchor: &Step) -> Problem {
    let (cwe, harm, remedy) = match flow.danger {
        Danger::Sql => (
            89,
            "becomes part of an SQL statement",
            "Pass it as a bound parameter, or choose among fixed names.",
        ),
        Danger::Path => (
            22,
            "chooses a file's path",
            "Keep only its last part, or normalise the path and check that it stays in its folder.",
        ),
        Danger::Command => (
            78,
            "becomes part of a command",
            "Run a fixed program with a list of arguments, and no shell.",
        ),
        Danger::Deserialisation => (
            502,
            "is deserialised into arbitrary objects",
            "Read it with a format that holds only data, such as JSON.",
        ),
        Danger::Code => (94, "is run as code", "Parse it as data, or choose among fixed actions."),
        Danger::Url => (
            918,
            "chooses the host of an outgoing request",
            "Check its host against a list, or fix the host and encode the rest.",
        ),
        Danger::Html => {
            (79, "is sent as HTML without escaping", "Escape it, or render it through a template.")
        }
        Danger::Access => (
            807,
            "decides what the caller may do",
            "Take the caller's rights from the session or from a verified token.",
        ),
    };
    let [first, last] = [flow.steps.first(), flow.steps.last()].map(|step| {
        step.map(|it| format!("{}:{}", it.document.path, it.document.line_of(it.span)))
            .unwrap_or_default()
    });
    let problem = Problem::at(&anchor.document, anchor.span).weakness(cwe).identified_by(format!("{cwe} {}", flow.sink)).says(
        format!("Untrusted data from `{}` {harm}.", spelt(flow)),
        format!("It is read at {first} and reaches {} at {last}, with nothing on the way that makes it safe (CWE-{cwe}).", flow.sink),
        remedy,
    );
    problem.rated(if flow.danger == Danger::Access { Severity::High } else { Severity::Critical })
}

/// The source as the code has it, with the keys that are then read from it.
fn spelt(flow: &Flow) -> String {
    let code = flow.steps.first().map_or("", |it| it.document.slice(it.span));
    let keys = flow.keys.iter().filter(|it| !code.contains(*it) && it.parse::<usize>().is_err());
    keys.fold(excerpt(&secrets::mask(code)), |all, key| format!("{all}.{key}"))
}

/// One step for a line, but for the source and the sink.
fn trace(flow: &Flow, masked: &mut FxHashMap<String, Vec<String>>) -> Vec<TraceStep> {
    let mut steps: Vec<&Step> = Vec::new();
    for (number, step) in flow.steps.iter().enumerate() {
        let is_beside = |other: &&Step| {
            (&other.document.path, other.document.line_of(other.span))
                == (&step.document.path, step.document.line_of(step.span))
        };
        if number + 1 == flow.steps.len() {
            steps.truncate(
                steps.len() - usize::from(steps.len() > 1 && steps.last().is_some_and(is_beside)),
            );
        } else if steps.last().is_some_and(is_beside) {
            continue;
        }
        steps.push(step);
    }
    let left_out = steps.len().saturating_sub(MOST_STEPS);
    steps.drain(steps.len().min(MOST_STEPS / 2)..steps.len().min(MOST_STEPS / 2 + left_out));
    let told = |(number, step): (usize, &Step)| {
        let (document, at) =
            (&step.document, step.document.text.position(step.span.start as usize));
        // Masked as a whole, since a secret may be known only by what stands before it.
        let lines = masked.entry(document.path.clone()).or_insert_with(|| {
            secrets::mask(document.text.as_str()).lines().map(str::to_owned).collect()
        });
        let line = lines.get(at.line as usize - 1).map_or("", String::as_str);
        let gap = (left_out > 0 && number == MOST_STEPS / 2)
            .then(|| format!(", after {left_out} more steps"));
        let code = if line == document.text.line(at.line) && line.trim().len() > 90 {
            excerpt(document.slice(step.span))
        } else {
            line.trim().chars().take(90).collect()
        };
        TraceStep {
            file: document.path.clone(),
            line: at.line,
            column: at.column,
            code,
            note: step.note.clone() + &gap.unwrap_or_default(),
        }
    };
    steps.into_iter().enumerate().map(told).collect()
}
