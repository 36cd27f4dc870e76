//! Gradle's plain console: its failed tasks, and its tests for want of a report.

use std::collections::BTreeMap;

use super::failure::Owner;
use super::reader::Dialect;
use super::{Cause, Failure, LONGEST_NAME, Results, shorten, tally};

const MOST_TASKS: usize = 1000;

#[derive(Default)]
pub(super) struct Gradle {
    results: Results,
    /// The task that is printing.
    printing: Option<String>,
    tasks: BTreeMap<Option<String>, Task>,
    /// The failure being printed.
    failure: Option<Failure>,
    /// A failed task, whose reason is on the next line.
    failed_task: Option<String>,
}

#[derive(Default)]
struct Task {
    compiler_error: Option<String>,
    /// Passed, failed and skipped. Gradle gives totals only when a test fails, and lists the
    /// others only if the build asks for that.
    totals: Option<[u32; 3]>,
    listed: Option<[u32; 3]>,
}

impl Dialect for Gradle {
    fn line(&mut self, line: &str) {
        match &mut self.failure {
            Some(failure) if line.is_empty() || line.starts_with("    ") => {
                return failure.clues.trace.line(line);
            }
            _ => self.end_failure(),
        }
        let compiler = pattern!(r"^e: (\S.*\.kts?:.*)|^(/.*\.java:\d+: error: .*)");
        if let Some(task) = self.failed_task.take() {
            self.step(task, line.trim_start_matches(['>', ' ']));
        } else if let Some(found) = pattern!(r"^> Task (:\S{1,300})").captures(line) {
            self.printing = Some(found[1].to_owned()).filter(|_| self.tasks.len() < MOST_TASKS);
            if pattern!(r":test (NO-SOURCE|SKIPPED)$").is_match(line) {
                self.results.count(0, 0, 0);
            }
        } else if let Some(found) =
            pattern!(r"^Execution failed for task '([^']{1,300})'").captures(line)
        {
            self.failed_task = Some(found[1].to_owned());
        } else if pattern!(r"^\d+ tests? completed, \d+ failed").is_match(line) {
            let (failed, skipped) = (tally(line, &["failed"]), tally(line, &["skipped"]));
            let passed =
                tally(line, &["test", "tests"]).saturating_sub(failed).saturating_sub(skipped);
            self.task().totals = Some([passed, failed, skipped]);
        } else if self.printing.is_some()
            && let Some(found) =
                pattern!(r"^(\S.*?) > (.+) (PASSED|FAILED|SKIPPED)$").captures(line)
        {
            self.test(&found[1], &found[2], &found[3]);
        } else if let Some(found) = compiler.captures(line) {
            let error = found.get(1).or(found.get(2)).map_or("", |error| error.as_str());
            self.task().compiler_error.get_or_insert_with(|| shorten(error, LONGEST_NAME));
        }
    }

    fn finish(mut self: Box<Self>) -> Results {
        self.end_failure();
        for [passed, failed, skipped] in
            self.tasks.values().filter_map(|it| it.totals.or(it.listed))
        {
            self.results.count(passed, failed, skipped);
        }
        self.results
    }
}

impl Gradle {
    fn task(&mut self) -> &mut Task {
        self.tasks.entry(self.printing.clone()).or_default()
    }

    fn test(&mut self, class: &str, method: &str, result: &str) {
        let listed = self.task().listed.get_or_insert_default();
        for (count, word) in listed.iter_mut().zip(["PASSED", "FAILED", "SKIPPED"]) {
            *count = count.saturating_add(u32::from(word == result));
        }
        if result == "FAILED" {
            let failure =
                Failure::new(Cause::Test, &format!("{class}.{method}"), "").labelled(class);
            self.failure = self.printing.clone().map(|task| in_task(failure, task));
        }
    }

    fn end_failure(&mut self) {
        if let Some(failure) = self.failure.take() {
            self.results.add(failure);
        }
    }

    fn step(&mut self, task: String, reason: &str) {
        if reason.is_empty() || reason.starts_with("There were failing tests") {
            return;
        }
        // Errors come on another stream than the tasks' names, and so may come before them.
        let own = self.tasks.get(&Some(task.clone())).and_then(|it| it.compiler_error.as_deref());
        let all = Vec::from_iter(self.tasks.values().filter_map(|it| it.compiler_error.as_deref()));
        let error = own.or(all.first().copied().filter(|_| all.len() == 1));
        let detail = error.filter(|_| task.contains("ompile")).unwrap_or(reason);
        self.results.add(in_task(Failure::of_compiler(&format!("task {task}"), detail), task));
    }
}

fn in_task(mut failure: Failure, task: String) -> Failure {
    let project = task.rsplit_once(':').map(|(project, _)| Owner::GradleProject(project.into()));
    (failure.suite, failure.task) = (task.clone(), Some(task));
    failure.owned_by(project)
}
