use afterpass_index::{Mention, Place, paths};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Names, Span};
use rustc_hash::FxHashSet;

use super::subjects::{Departures, Fate, subject, twin_file};
use super::{added_vocabulary, cases, scar};
use crate::context::{Context, FileChange};
use crate::phrases::{counted, excerpt, has_part, listed};
use crate::problem::Problem;
use crate::rules::test_integrity::TestChanges;
use crate::rules::test_integrity::pairing::Version;
use crate::rules::test_integrity::place::span_of_line;
use crate::rules::test_integrity::reading::Role;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "deleted-test",
    category: Category::TestIntegrity,
    severity: Severity::High,
    summary: "A test that is gone, while the code that it tested remains.",
    explanation: "\
Deleting a test is the shortest way to make it stop failing. A test also counts as deleted if it \
is commented out, loses its annotation, or gets a name or a file name that its runner does not \
collect. So does a case that is taken out of a test's table.

Not reported: a test that moved, was renamed, or was merged into another or into a table; a copy \
of a test that remains; benchmarks; and a test that names something which the change removed from \
production code. It is `low` if there are signs of a decision: production code lost a message \
that the test spells out, or five lines or more from functions that remain; the subject is now \
deprecated; a lock file changed; new tests make the same calls; `git revert` took the test back \
with its code; or the commits do nothing else, say so, and do not speak of a failure.

The finding stands where the test stood. If the whole file is gone, it stands at the definition \
or file that lost its tests, and failing that at the deleted path.",
    detector: Detector::Change(detect),
};

/// The share of a test's words that new test code must have to stand in for it.
const MERGED: f64 = 0.8;

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let changes = TestChanges::of(context);
    let is_test = |it: &&Version| matches!(it.role, Role::Test | Role::Generated);
    let mut lost: Vec<&Version> = changes.lost.iter().filter(is_test).collect();
    let retired = changes.kept.iter().filter(|(old, new)| is_test(&old) && !new.runs());
    let retired: Vec<_> = retired.filter(|(_, new)| !is_called(context, new)).collect();
    let shrunk = cases::lost(context, changes);
    if lost.is_empty() && retired.is_empty() && shrunk.is_empty() {
        return Vec::new();
    }
    let (departures, added) = (Departures::of(context), added_vocabulary(context, changes));
    lost.retain(|old| {
        let head = context.files[old.file].head.as_ref();
        // While a file is half typed, its tests come and go.
        let is_broken =
            head.is_some_and(|it| it.facts.errors.len() > old.document().facts.errors.len());
        !is_broken
            && !context.excluded.contains(&old.document().path.as_str())
            && departures.fate(old.code(), old.words.clone()) != Fate::Gone
            && !departures.took_namesake(&old.name)
            && !lives_on(changes, &added, old)
    });
    let by_file = lost.chunk_by(|a, b| a.file == b.file);
    let mut problems: Vec<_> =
        by_file.filter_map(|tests| deleted(context, &departures, &added, tests)).collect();
    problems.extend(retired.chunk_by(|a, b| a.1.file == b.1.file).map(uncollected));
    problems.extend(shrunk.into_iter().filter_map(|it| it.judge(context, &departures, &added)));
    if !problems.is_empty()
        && (departures.removes_code && context.change.is_revert() || is_the_purpose(context))
    {
        problems.iter_mut().for_each(|problem| problem.severity = Some(Severity::Low));
    }
    problems
}

/// The change only takes tests out, and says so, with no word of their failing.
fn is_the_purpose(context: &Context<'_>) -> bool {
    let only_removes = |file: &FileChange| {
        file.base.as_ref().is_some_and(|it| it.is_test)
            && file.hunks.iter().all(|it| it.new.is_empty())
    };
    context.files.len() == context.change.files.len()
        && context.files.iter().all(only_removes)
        && context.change.all_messages(|message| {
            let subject = message.lines().next().unwrap_or_default();
            has_part(subject, Names("remov* delet* drop*"))
                && has_part(subject, Names("test tests"))
                && !has_part(message, Names("fail* flak* brok* break* red ci pass* fix* green"))
        })
}

/// A test may have become a helper of other tests.
fn is_called(context: &Context<'_>, function: &Version) -> bool {
    let (document, name) = (function.document(), &function.name);
    let is_shared = || {
        let mentions = context.index.mentions(function.code().family, name);
        mentions.iter().any(|(file, how)| {
            file.path != document.path
                && how.contains(Mention::CODE)
                && !how.contains(Mention::DEFINED)
        })
    };
    document.uses_of(name).iter().any(|it| matches!(it.place, Place::Code | Place::Member))
        || is_shared()
}

fn lives_on(changes: &TestChanges, added: &FxHashSet<&str>, old: &Version) -> bool {
    if old.body.is_empty() || changes.kept.iter().any(|(_, new)| new.hash == old.hash && new.runs())
    {
        return true;
    }
    let (code, words) = (old.code(), old.vocabulary());
    // The test that took it in already had the words that they share.
    let hosts =
        changes.edited.iter().filter(|(was, now)| was.hash != now.hash && now.file == old.file);
    let hosted: FxHashSet<&str> = hosts.flat_map(|(_, now)| now.vocabulary()).collect();
    let is_kept = |word: &str| added.contains(word) || hosted.contains(word);
    let literals: Vec<&str> =
        old.body.clone().filter(|&at| code.is_literal(at)).map(|at| code.unquoted(at)).collect();
    let share = |kept: usize, all: usize| if all == 0 { 1.0 } else { kept as f64 / all as f64 };
    let in_row = |literal: &str| {
        added.iter().any(|row| {
            row.contains(',')
                && row.split(',').any(|cell| cell.trim().trim_matches('\'') == literal)
        })
    };
    let kept_literals =
        share(literals.iter().filter(|it| is_kept(it) || in_row(it)).count(), literals.len());
    let kept_words = share(words.iter().filter(|it| is_kept(it)).count(), words.len());
    let is_in_new_code = words.iter().any(|it| added.contains(it));
    // A row of a table keeps a test's data, but few of its names. Go's messages are not data.
    let data =
        old.assertions().iter().flat_map(|it| it.check.operands.iter().flat_map(Clone::clone));
    let asserted: FxHashSet<usize> = data.collect();
    let is_message = |at: usize| {
        !asserted.contains(&at) && old.assertions().iter().any(|it| it.words.contains(&at))
    };
    let mut data = old
        .body
        .clone()
        .filter(|&at| code.is_literal(at) && !is_message(at))
        .map(|at| code.unquoted(at))
        .filter(|it| !matches!(*it, "nil" | "null"))
        .peekable();
    let is_tabled = data.peek().is_some() && data.all(|it| added.contains(it) || in_row(it));
    is_in_new_code && kept_literals >= MERGED && kept_words >= MERGED || is_tabled
}

fn deleted(
    context: &Context<'_>,
    departures: &Departures<'_>,
    added: &FxHashSet<&str>,
    tests: &[&Version],
) -> Option<Problem> {
    let changes = TestChanges::of(context);
    let (first, file) = (*tests.first()?, &context.files[tests[0].file]);
    let base = first.document();
    let found =
        tests.iter().take(5).find_map(|it| subject(context, it.code(), it.body.clone(), &it.name));
    let names: Vec<String> = tests.iter().map(|it| excerpt(&it.name)).collect();
    let head = file.head.as_ref().filter(|head| !head.text.as_str().trim().is_empty());
    let comment = head.and_then(|head| {
        let is_new = |span: Span| {
            file.is_added(head.lines_of(span).start) || file.is_added(head.lines_of(span).end - 1)
        };
        let mut comments = head.facts.comments.iter().map(|it| it.span);
        comments.find(|&it| {
            is_new(it)
                && head.slice(it).contains(base.text.line(base.line_of(first.name_span)).trim())
        })
    });
    let problem = match (head, &found) {
        (Some(head), _) => {
            let whole = Span::new(0, head.text.as_str().len());
            let line = base.line_of(first.code().span(first.words.clone()));
            Problem::at(head, comment.unwrap_or_else(|| scar(file, head, line, whole)))
        }
        (None, Some((document, name))) => Problem::at(document, *name),
        (None, None) => match twin_file(context, first.code()) {
            Some(twin) => Problem::at(&twin, span_of_line(&twin, 1)),
            None => Problem::at(base, first.name_span),
        },
    };
    let what = match tests {
        [_] => format!("The test {}", names[0]),
        _ => format!("{} ({})", counted(tests.len(), "test"), listed(&names)),
    };
    let is = if tests.len() == 1 { "is" } else { "are" };
    let claim = match &file.head {
        _ if comment.is_some() => format!("{what} {is} commented out."),
        None => format!("{what} {is} deleted with {}.", base.path),
        Some(head) if head.path != base.path && changes.suites[first.file][1].is_none() => {
            format!(
                "{what} {is} no longer run: no runner collects {}.",
                paths::file_name(&head.path)
            )
        }
        Some(_) => format!("{what} {is} deleted."),
    };
    let evidence = match &found {
        Some((document, name)) => {
            format!("{} is still there, and no new test takes over.", document.slice(*name))
        }
        None if departures.removes_code => {
            "Nothing that it names was removed, and no new test takes over.".to_owned()
        }
        None => "The change removes no production code, and no new test takes over.".to_owned(),
    };
    let mut problem = problem.identified_by(names.join(" ")).says(
        claim,
        evidence,
        "Restore it, and mend the code if it fails.",
    );
    if let Some((document, name)) = found.as_ref().filter(|_| head.is_some()) {
        problem = problem.see(document, *name, "what it tested");
    }
    let is_doubtful = departures.removes_code && found.is_none()
        || departures.drops_behaviour
        || are_rewritten(context, changes, added, tests)
        || tests.iter().all(|it| {
            departures.fate(it.code(), it.words.clone()) == Fate::Changed
                || loses_its_fixture(changes, it)
        });
    Some(if is_doubtful && comment.is_none() { problem.rated(Severity::Low) } else { problem })
}

/// Whether new tests, at least as large, make most of the calls that these made.
fn are_rewritten(
    context: &Context<'_>,
    changes: &TestChanges,
    added: &FxHashSet<&str>,
    tests: &[&Version],
) -> bool {
    let (file, code) = (tests[0].file, tests[0].code());
    let is_near = |new: &&Version| {
        new.runs()
            && (new.file == file
                || context.files[file].head.is_none()
                || context.files[new.file].base.is_none())
    };
    let successors: Vec<&Version> = changes
        .written()
        .map(|(_, new)| new)
        .filter(is_near)
        .filter(|new| context.files[new.file].is_added(new.document().line_of(new.name_span)))
        .collect();
    let size = |tests: &[&Version]| tests.iter().map(|it| it.words.len()).sum::<usize>();
    let words = tests.iter().flat_map(|it| it.body.clone());
    let calls: FxHashSet<&str> = words
        .filter(|&at| code.is_name(at) && code.text(at + 1) == "(")
        .map(|at| code.text(at))
        .collect();
    successors.iter().map(|it| it.assertions().len()).sum::<usize>() > 1
        && 2 * size(&successors) >= size(tests)
        && 2 * calls.iter().filter(|it| added.contains(*it)).count() > calls.len()
}

/// Whether support that tests of any file could use went with it.
fn loses_its_fixture(changes: &TestChanges, test: &Version) -> bool {
    let mut support = changes.lost.iter().filter(|it| !it.runs() && it.file != test.file);
    support.any(|it| test.words.clone().any(|at| test.code().text(at) == it.name))
}

fn uncollected(pairs: &[&(Version, Version)]) -> Problem {
    let (old, new) = pairs[0];
    let names: Vec<String> = pairs.iter().map(|(old, _)| excerpt(&old.name)).collect();
    let evidence = if old.document().path != new.document().path {
        format!("The runner does not look for tests in {}.", paths::file_name(&new.document().path))
    } else if old.name != new.name {
        format!("The runner does not collect the name {}, and nothing calls it.", new.name)
    } else if old.group != new.group {
        format!("The runner does not look for tests in {}.", new.group)
    } else {
        "It is no longer declared as a test, and nothing calls it.".to_owned()
    };
    Problem::at(new.document(), new.name_span).identified_by(names.join(" ")).says(
        format!("{} no longer {}.", listed(&names), if names.len() == 1 { "runs" } else { "run" }),
        evidence,
        "Make it a test again, and mend the code if it fails.",
    )
}
