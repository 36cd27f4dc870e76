//! Maven's console: its failed goals, and Surefire's and Failsafe's tests for want of a report.

use super::failure::Owner;
use super::reader::Dialect;
use super::{Cause, Failure, Results, shorten};

pub(super) const SUREFIRE: &str = "maven-surefire-plugin:test";
pub(super) const FAILSAFE: &str = "maven-failsafe-plugin:integration-test";

#[derive(Default)]
pub(super) struct Maven {
    results: Results,
    /// The artifact, goal and test class that are running.
    artifact: Option<String>,
    task: Option<&'static str>,
    class: String,
    /// The failure being printed.
    failure: Option<Failure>,
    /// The first compiler error of each artifact.
    errors: Vec<(Option<String>, String)>,
}

impl Dialect for Maven {
    fn line(&mut self, line: &str) {
        let level = pattern!(r"^\[(INFO|WARNING|ERROR)\]( |$)").find(line);
        let text = &line[level.map_or(0, |level| level.end())..];
        let is_marked = text.contains("<<< ");
        let is_own = level.is_some()
            || is_marked
            || text.starts_with("Results :")
            || text.starts_with("Running ");
        match &mut self.failure {
            Some(failure) if !is_own => return failure.clues.trace.line(line),
            _ => self.end_failure(),
        }
        if let Some(totals) = text.strip_prefix("Tests run: ") {
            self.totals(totals);
        } else if let Some(class) = text.strip_prefix("Running ") {
            self.class = shorten(class, 300);
        } else if level.is_some() && matches!(text, "No tests to run." | "Tests are skipped.") {
            self.results.count(0, 0, 0);
        } else if is_marked {
            self.test(text);
        } else if level.is_some() {
            self.build_line(text, line.starts_with("[ERROR]"));
        }
    }

    fn finish(mut self: Box<Self>) -> Results {
        self.end_failure();
        self.results
    }
}

impl Maven {
    /// Of a whole execution. The line of one class goes on with its time.
    fn totals(&mut self, totals: &str) {
        let totals =
            pattern!(r"^(\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, Flakes: \d+)?$")
                .captures(totals);
        let Some(found) = totals else { return };
        let [all, failures, errors, skipped] =
            [1, 2, 3, 4].map(|n| found[n].parse::<u32>().unwrap_or(0));
        let failed = failures.saturating_add(errors);
        self.results.count(all.saturating_sub(failed).saturating_sub(skipped), failed, skipped);
    }

    fn test(&mut self, text: &str) {
        let heading = pattern!(r"^(.+?)(?: --)? +Time elapsed: .* <<< (?:FAILURE|ERROR)!$");
        let Some(found) = heading.captures(text) else { return };
        // Surefire 2 writes `method(Class)`, or only the method.
        let name = match pattern!(r"^(.+)\(((?:\w+\.)*[A-Z][\w$]*)\)$").captures(&found[1]) {
            _ if found[1].starts_with(&self.class) && !self.class.is_empty() => found[1].to_owned(),
            Some(old) => format!("{}.{}", &old[2], &old[1]),
            None if found[1].contains('.') || self.class.is_empty() => found[1].to_owned(),
            None => format!("{}.{}", self.class, &found[1]),
        };
        let mut failure = Failure::new(Cause::Test, &name, "").labelled(&name);
        failure.suite = self.artifact.clone().unwrap_or_default();
        failure.task = self.task.map(str::to_owned);
        self.failure = Some(failure.owned_by(self.artifact.clone().map(Owner::Named)));
    }

    fn end_failure(&mut self) {
        // A test that is run again is printed again.
        let is_new = |it: &Failure| {
            self.results.failures.iter().all(|old| old.name != it.name || old.suite != it.suite)
        };
        if let Some(failure) = self.failure.take().filter(is_new) {
            self.results.add(failure);
        }
    }

    fn build_line(&mut self, text: &str, is_error: bool) {
        let started = pattern!(r"^--- ([^: ]+):\S+ .*@ (\S{1,200}) ---$");
        let failed = pattern!(
            r"^Failed to execute goal [^: ]+:([^: ]+):[^: ]+:(\S+) .*?on project (\S{1,200}): ?(.*)"
        );
        if let Some(found) = started.captures(text) {
            self.artifact = Some(found[2].to_owned());
            let tasks = [("surefire", SUREFIRE), ("failsafe", FAILSAFE)];
            self.task = tasks.iter().find(|(name, _)| found[1].contains(name)).map(|it| it.1);
        } else if let Some(found) = failed.captures(text) {
            self.step(&format!("{}:{}", &found[1], &found[2]), &found[3], &found[4]);
        } else if is_error
            && pattern!(r"^\S.*\.(java|kt|scala|groovy):").is_match(text)
            && self.errors.len() < 1000
            && self.errors.iter().all(|(artifact, _)| *artifact != self.artifact)
        {
            self.errors.push((self.artifact.clone(), shorten(text, super::LONGEST_NAME)));
        }
    }

    fn step(&mut self, task: &str, artifact: &str, reason: &str) {
        // Surefire gives no reason on this line in some versions; its reports do.
        if reason.is_empty() || reason.starts_with("There are test failures") {
            return;
        }
        // With `--quiet`, no line says which artifact is being built.
        let error =
            self.errors.iter().find(|(it, _)| it.as_deref().is_none_or(|it| it == artifact));
        let detail = error.filter(|_| reason.contains("ompilation")).map_or(reason, |it| &it.1);
        let mut failure = Failure::of_compiler(&format!("{task} in {artifact}"), detail);
        failure.task = Some(shorten(task, 200));
        self.results.add(failure.owned_by(Some(Owner::Named(artifact.to_owned()))));
    }
}
