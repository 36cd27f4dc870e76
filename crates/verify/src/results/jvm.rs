//! The failed steps of Maven and Gradle. Their tests are read from JUnit reports.

use super::{Cause, Dialect, Results};

#[derive(Default)]
pub(super) struct Jvm {
    results: Results,
    compiler_error: Option<String>,
    /// A failed Gradle task, whose reason is on the next line.
    task: Option<String>,
}

impl Dialect for Jvm {
    fn line(&mut self, line: &str) {
        let goal = pattern!(
            r"^\[ERROR\] Failed to execute goal [^: ]+:([^: ]+):[^: ]+:(\S+) .*?on project (\S+): (.*)"
        );
        let compiler =
            pattern!(r"^(?:\[ERROR\] |e: )(\S.*\.(?:java|kt):.*)|^(/.*\.java:\d+: error: .*)");
        if let Some(task) = self.task.take() {
            self.step(&task, line.trim_start_matches(['>', ' ']));
        } else if let Some(found) = goal.captures(line) {
            self.step(&format!("{}:{} in {}", &found[1], &found[2], &found[3]), &found[4]);
        } else if let Some(found) = pattern!(r"^Execution failed for task '([^']+)'").captures(line)
        {
            self.task = Some(format!("task {}", &found[1]));
        } else if self.compiler_error.is_none()
            && let Some(found) = compiler.captures(line)
        {
            self.compiler_error = found.get(1).or(found.get(2)).map(|error| error.as_str().into());
        }
    }

    fn finish(self: Box<Self>) -> Results {
        self.results
    }
}

impl Jvm {
    fn step(&mut self, name: &str, reason: &str) {
        // Surefire gives no reason on this line in some versions; its reports do.
        let is_tests = pattern!(r"^(There (are|were) (test failures|failing tests)|$)");
        if !is_tests.is_match(reason) {
            let detail = self.compiler_error.take_if(|_| reason.contains("ompilation"));
            self.results.fail(Cause::Step, name, detail.as_deref().unwrap_or(reason));
        }
    }
}
