//! pytest's terminal report.

use super::failure::Owner;
use super::reader::Dialect;
use super::trace::{Style, Trace};
use super::{Cause, Failure, LONGEST_NAME, MOST_FAILURES, Results, shorten, tally};

#[derive(Default)]
pub(super) struct Pytest {
    results: Results,
    /// Above 1 inside a session that a test started and printed.
    depth: u32,
    root: Option<Owner>,
    /// The tracebacks come first, under titles. Only the summary has the tests' whole names.
    sections: Vec<Section>,
    in_failures: bool,
    in_traceback: bool,
    in_summary: bool,
    summary_names_tests: bool,
}

struct Section {
    title: String,
    /// As opposed to a failure of the test itself.
    is_error: bool,
    is_step: bool,
    trace: Trace,
}

impl Dialect for Pytest {
    fn line(&mut self, line: &str) {
        let totals = pattern!(
            r"^(?:=+ )?((?:\d+ [a-z ]+?, )*\d+ (?:subtests )?(?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?|rerun)|no tests ran) in [\d.]+ ?s"
        );
        if line.starts_with('=') && line.contains("= test session starts =") {
            self.depth += 1;
        } else if let Some(found) = totals.captures(line) {
            self.depth = self.depth.saturating_sub(1);
            if self.depth == 0 {
                self.results.count(
                    tally(&found[1], &["passed", "xpassed"]),
                    tally(&found[1], &["failed", "error", "errors"]),
                    tally(&found[1], &["skipped", "xfailed"]),
                );
                self.end_session();
            }
        } else if self.depth <= 1 {
            self.report_line(line);
        }
    }

    fn finish(mut self: Box<Self>) -> Results {
        self.end_session();
        self.results
    }
}

impl Pytest {
    fn report_line(&mut self, line: &str) {
        let title =
            pattern!(r"^_+ (ERROR (?:(collecting)|at \w+ of) )?(?:\[doctest\] )?(.*[^_ ].*?) _+$");
        if line.starts_with('=')
            && let Some(found) = pattern!(r"^=+ (.+) =+$").captures(line)
        {
            self.in_summary = &found[1] == "short test summary info";
            self.in_failures = matches!(&found[1], "FAILURES" | "ERRORS");
            self.in_traceback = false;
        } else if self.in_summary {
            self.summary_line(line);
        } else if self.in_failures
            && let Some(found) = title.captures(line)
        {
            let is_step = found.get(2).is_some();
            let title = if is_step { format!("collect {}", &found[3]) } else { found[3].into() };
            self.start(&title, found.get(1).is_some(), is_step);
        } else if line.starts_with("ImportError while loading conftest") {
            self.start("load conftest.py", true, true);
        } else if line.starts_with('-') && pattern!(r"^-+ \S.* -+$").is_match(line) {
            self.in_traceback = false;
        } else if let Some(section) = self.sections.last_mut().filter(|_| self.in_traceback) {
            section.trace.line(line);
        } else if let Some(root) = line.strip_prefix("rootdir: ").filter(|_| !self.in_failures) {
            let root = root.split(", configfile").next().unwrap_or(root);
            self.root = Some(Owner::Folder(shorten(root, LONGEST_NAME)));
        }
    }

    fn start(&mut self, title: &str, is_error: bool, is_step: bool) {
        self.in_traceback = self.sections.len() < MOST_FAILURES;
        if self.in_traceback {
            let (title, trace) = (shorten(title, LONGEST_NAME), Trace::new(Style::Python));
            self.sections.push(Section { title, is_error, is_step, trace });
        }
    }

    fn summary_line(&mut self, line: &str) {
        // Parameters, in brackets, may hold " - " themselves.
        let entry = pattern!(
            r"^(?:FAILED|ERROR|SUBFAIL[A-Z]*(.*?[\])])?) ([^\[(][^\[]*?(?:\[.*?\])?)(?: - (.*))?$"
        );
        let Some(found) = entry.captures(line) else { return };
        let (subtest, id) = (found.get(1).map_or("", |it| it.as_str()), &found[2]);
        let (cause, name, file, title) = match id.split_once("::") {
            Some((file, test)) => {
                let (path, parameters) = test.split_at(test.find('[').unwrap_or(test.len()));
                let title = format!("{}{parameters} {subtest}", path.replace("::", "."));
                (Cause::Test, id.to_owned(), file, title)
            }
            None => (Cause::Step, format!("collect {id}"), id, format!("collect {id}")),
        };
        // Tests of one name in several files come in the same order in both parts.
        let (title, is_error) = (shorten(&title, LONGEST_NAME), line.starts_with("ERROR"));
        let section =
            self.sections.iter().position(|it| it.title == title && it.is_error == is_error);
        let trace = section.map(|index| self.sections.remove(index).trace);
        // The summary cuts its messages to the terminal's width.
        let cut = found.get(3).map_or("", |message| message.as_str());
        let failure = match trace {
            Some(trace) if !trace.message().is_empty() => Failure::traced(cause, &name, trace),
            Some(trace) => Failure::new(cause, &name, cut).with_trace(trace),
            None => Failure::traced(cause, &name, Trace::of(cut)),
        };
        self.results.add(failure.labelled(file).owned_by(self.root.clone()));
        self.summary_names_tests = true;
    }

    /// Where `-r` leaves failures out of the summary, their titles must do.
    fn end_session(&mut self) {
        for section in self.sections.drain(..).filter(|_| !self.summary_names_tests) {
            let cause = if section.is_step { Cause::Step } else { Cause::Test };
            let failure = Failure::traced(cause, &section.title, section.trace);
            self.results.add(failure.owned_by(self.root.clone()));
        }
        *self = Self { results: std::mem::take(&mut self.results), ..Self::default() };
    }
}
