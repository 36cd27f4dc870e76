//! The labelled facts under the findings, as sentences that are not yet escaped.

use afterpass_protocol::{Addition, AdditionKind, Finding, Packet, SilencedBy};

use super::evidence::{coverage, digests, proof, runs};
use super::impact::impact;
use super::stops::stops;
use super::verdict::safe_fixes;
use super::{Origin, View, attempts, count, review};

const LISTED_ADDITIONS: usize = 5;
const LISTED_CASES: usize = 2;

pub struct Fact {
    pub label: &'static str,
    pub lines: Vec<String>,
}

pub fn facts(view: &View) -> Vec<Fact> {
    let (report, packet) = (view.report, view.packet());
    let verification = report.verification.as_ref();
    let loosened =
        report.loosened.iter().map(|it| format!("{}:{}: {}", it.file, it.line, it.description));
    let change = &report.change;
    let base = format!("{}, {}", change.base.get(..8).unwrap_or(&change.base), change.base_reason);
    let shown = view.shown_and_folded().0;
    let coverage =
        verification.and_then(|it| Some(coverage::lines(it.coverage.as_ref()?, coverage::GLANCE)));
    let proof =
        verification.and_then(|it| Some(proof::lines(it.proof.as_ref()?, &shown, LISTED_CASES)));
    let is_flaky =
        verification.is_some_and(|it| it.status == afterpass_protocol::VerificationStatus::Flaky);
    let spent = packet.map(|it| it.spent).or(view.review().map(|it| it.spent));
    let facts = [
        ("Question", packet.map(attempts::question).unwrap_or_default()),
        ("Route", view.gate().map(review::route).unwrap_or_default()),
        ("Read", view.gate().map(review::passages).unwrap_or_default()),
        ("Zones", view.gate().map(review::zones).unwrap_or_default()),
        ("Low", low(view)),
        ("Loosened", loosened.collect()),
        ("Adds", additions(&report.additions)),
        ("Silenced", silenced(view)),
        ("Fixable", fixable(view)),
        ("Fixed", packet.map(fixed).unwrap_or_default()),
        ("Model's edits", packet.map(attempts::edits).unwrap_or_default()),
        ("Not fixed", folded_discards(view)),
        ("Impact", packet.and_then(|it| it.impact.as_ref()).map(impact).unwrap_or_default()),
        ("Tests", verification.map(runs::tests).unwrap_or_default()),
        (
            if is_flaky { "Flaky" } else { "Failing" },
            verification.map(digests::failing).unwrap_or_default(),
        ),
        (
            "Failed before",
            verification.map(|it| digests::listed(&it.already_failing)).unwrap_or_default(),
        ),
        ("Coverage", coverage.unwrap_or_default()),
        ("Proof", proof.unwrap_or_default()),
        ("Inspected", verification.map(runs::inspected).unwrap_or_default()),
        ("Reused", verification.map(runs::reused).unwrap_or_default()),
        ("Review", view.review().map(review::summary).unwrap_or_default()),
        ("Dropped", view.review().map(review::dropped).unwrap_or_default()),
        (
            "Calibration",
            view.review()
                .and_then(|it| it.reviewer.as_ref())
                .map(|it| review::standing(&it.standing))
                .unwrap_or_default(),
        ),
        ("Attempts", packet.map(attempts::history).unwrap_or_default()),
        ("Commands", packet.map(attempts::commands).unwrap_or_default()),
        (
            "Debugged",
            packet
                .map(|it| crate::evidence::recordings::listed(&it.recordings))
                .unwrap_or_default(),
        ),
        ("Spent", spent.and_then(attempts::spent).into_iter().collect()),
        ("Not checked", report.not_verified.clone()),
        ("Stopped", packet.map(stops).unwrap_or_default()),
        ("Base", vec![base]),
        ("Policy", view.gate().map(|it| format!("that of {:.8}", it.policy)).into_iter().collect()),
        ("Task", task(view).into_iter().collect()),
        ("Report", view.gate().map(|it| it.reviewed.id.clone()).into_iter().collect()),
        ("Session", packet.map(|packet| packet.session.clone()).into_iter().collect()),
    ];
    let facts = facts.into_iter().map(|(label, lines)| Fact { label, lines });
    facts.filter(|fact| !fact.lines.is_empty()).collect()
}

/// Its first line: commit messages could fill the screen.
fn task(view: &View) -> Option<String> {
    let task = view.packet().map(|it| &it.settings.task).or(view.gate().map(|it| &it.task))?;
    let mut lines = task.as_deref()?.trim().lines();
    let first = lines.next()?;
    Some(if lines.next().is_some() { format!("{first} …") } else { first.to_owned() })
}

/// As in "2 unused-import, 1 debug-output".
fn tally<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let mut counts: Vec<(&str, usize)> = Vec::new();
    for finding in findings {
        match counts.iter_mut().find(|(rule, _)| *rule == finding.rule) {
            Some((_, number)) => *number += 1,
            None => counts.push((&finding.rule, 1)),
        }
    }
    Vec::from_iter(counts.iter().map(|(rule, number)| format!("{number} {rule}"))).join(", ")
}

fn low(view: &View) -> Vec<String> {
    let folded = tally(view.shown_and_folded().1);
    Vec::from_iter((!folded.is_empty()).then(|| format!("{folded}; listed with `--fail-on low`")))
}

/// A line for each kind.
fn additions(all: &[Addition]) -> Vec<String> {
    let line = |kind: &AdditionKind| {
        let names = Vec::from_iter(all.iter().filter(|it| it.kind == *kind).map(|it| &*it.name));
        let noun = match kind {
            AdditionKind::Symbol => "public symbol",
            AdditionKind::Route => "route",
            AdditionKind::Field => "serialised field",
            AdditionKind::Schema => "schema item",
        };
        let (shown, rest) = names.split_at(names.len().min(LISTED_ADDITIONS));
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        let line = format!("{}: {}{more}", count(names.len(), noun), shown.join(", "));
        (!names.is_empty()).then_some(line)
    };
    AdditionKind::ALL.iter().filter_map(line).collect()
}

fn silenced(view: &View) -> Vec<String> {
    let kinds = [(SilencedBy::Comment, "by a comment"), (SilencedBy::Dismissal, "dismissed")];
    let lines = kinds.into_iter().filter_map(|(by, how)| {
        let number = view.report.silenced.iter().filter(|silenced| silenced.by == by).count();
        (number > 0).then(|| format!("{} {how}", count(number, "finding")))
    });
    lines.collect()
}

fn fixable(view: &View) -> Vec<String> {
    match (view.origin, safe_fixes(view)) {
        (Origin::Check(_), safe @ 1..) => {
            vec![format!("{} with a safe fix", count(safe, "finding"))]
        }
        _ => Vec::new(),
    }
}

fn fixed(packet: &Packet) -> Vec<String> {
    if packet.fixed.is_empty() && packet.edits.is_empty() {
        return Vec::new();
    }
    let (mut added, mut removed, mut in_hunk) = (0, 0, false);
    for line in packet.patch.lines() {
        match line.bytes().next() {
            Some(b'@') => in_hunk = true,
            Some(b'd') => in_hunk = false,
            Some(b'+') if in_hunk => added += 1,
            Some(b'-') if in_hunk => removed += 1,
            _ => {}
        }
    }
    let size = match (added, removed) {
        (0, 0) => String::new(),
        (0, _) => format!(" (-{})", count(removed, "line")),
        _ => format!(" (+{added} -{removed} lines)"),
    };
    let mends_tests = packet.edits.iter().any(|edit| edit.finding.is_none());
    let parts = [tally(&packet.fixed), if mends_tests { "failing tests" } else { "" }.to_owned()];
    vec![format!(
        "{}{size}",
        Vec::from_iter(parts.into_iter().filter(|it| !it.is_empty())).join(", ")
    )]
}

/// Findings that are spelled out carry this themselves.
fn folded_discards(view: &View) -> Vec<String> {
    let folded = view.shown_and_folded().1.into_iter();
    let line = |it: &Finding| {
        Some(format!("{}:{} {}: {}", it.file, it.line, it.rule, view.discarded(it)?))
    };
    folded.filter_map(line).collect()
}
