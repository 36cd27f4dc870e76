//! JUnit XML. Only `testcase` elements count: the totals that suites claim are often wrong.

use quick_xml::events::BytesStart;

use super::failure::Owner;
use super::trace::{Style, Trace};
use super::{Cause, Failure, Results};
use crate::xml::{Fault, Step, attribute, walk};

/// Of a failure's text. Python's ends with what matters, so this is generous.
const LONGEST_TEXT: usize = 4 << 20;

#[derive(Default)]
struct Case {
    class: String,
    name: String,
    file: String,
    skipped: bool,
    /// The first, if it failed.
    problem: Option<Problem>,
}

#[derive(Default)]
struct Problem {
    class: String,
    message: String,
    text: String,
    is_open: bool,
}

#[derive(Default)]
struct Report {
    results: Results,
    /// The name and file of each suite that is open.
    suites: Vec<[String; 2]>,
    case: Option<Case>,
    /// Whether `case` only stands for an error of its suite.
    is_of_suite: bool,
    claims_failures: bool,
    has_loose_case: bool,
}

/// The error says what is wrong with the XML.
pub(crate) fn read(xml: &str) -> Result<Results, String> {
    let (mut report, mut root) = (Report::default(), None);
    let walked = walk(xml, |step| {
        match step {
            Step::Start(name, element) => {
                root.get_or_insert_with(|| super::shorten(name, 40));
                report.start(element);
            }
            Step::Text(text) => report.text(text),
            Step::End(name) => report.end(name),
        }
        Some(())
    });
    walked.map_err(|fault| match fault {
        Fault::CutShort => "it is cut short".to_owned(),
        Fault::Malformed(why) => format!("it is not well-formed XML: {why}"),
    })?;
    match (root, report.results.counts) {
        (None, _) if xml.trim().is_empty() => Err("it is empty".to_owned()),
        (None, _) => Err("it is not XML".to_owned()),
        (Some(root), None) => Err(format!("it is not JUnit XML: its root is <{root}>")),
        (_, Some(counts)) => {
            let is_hollow = report.claims_failures && counts == Default::default();
            let flaw = is_hollow.then_some("it counts failures, but lists no test");
            let flaw = flaw.or(report.has_loose_case.then_some("it has a test outside any suite"));
            report.results.report_flaw = flaw.map(str::to_owned);
            Ok(report.results)
        }
    }
}

impl Report {
    fn start(&mut self, element: &BytesStart) {
        let get = |name| attribute(element, name);
        let either =
            |one, other| Some(get(one)).filter(|it| !it.is_empty()).unwrap_or_else(|| get(other));
        match (element.local_name().as_ref(), &mut self.case) {
            ("testsuite" | "testsuites", _) => {
                self.results.count(0, 0, 0);
                self.suites.push([get("name"), either("file", "filepath")]);
                let claims = ["failures", "errors"].map(|name| get(name).parse::<u32>());
                self.claims_failures |= claims.iter().flatten().any(|number| *number > 0);
            }
            ("testcase", _) if !self.suites.is_empty() => {
                let status = get("status").to_lowercase();
                self.case = Some(Case {
                    class: either("classname", "class"),
                    name: get("name"),
                    file: get("file"),
                    skipped: matches!(&*status, "notrun" | "disabled" | "skipped"),
                    problem: None,
                });
            }
            ("testcase", _) => self.has_loose_case = true,
            ("skipped", Some(case)) => case.skipped = true,
            // `flakyFailure` and `rerunFailure` describe other tries, not the result.
            ("failure" | "error", case) if !self.suites.is_empty() => {
                self.is_of_suite = case.is_none();
                let (class, message) = (get("type"), get("message"));
                let problem = Problem { class, message, text: String::new(), is_open: true };
                case.get_or_insert_default().problem.get_or_insert(problem);
            }
            _ => {}
        }
    }

    fn text(&mut self, text: &str) {
        if let Some(Case { problem: Some(problem), .. }) = &mut self.case
            && problem.is_open
        {
            let room = LONGEST_TEXT.saturating_sub(problem.text.len());
            problem.text.push_str(&text[..text.floor_char_boundary(room)]);
        }
    }

    fn end(&mut self, name: &str) {
        match (name, &mut self.case) {
            ("testsuite" | "testsuites", _) => drop(self.suites.pop()),
            ("testcase", _) => self.record(),
            ("failure" | "error", _) if self.is_of_suite => self.record(),
            ("failure" | "error", Some(Case { problem: Some(problem), .. })) => {
                problem.is_open = false;
            }
            _ => {}
        }
    }

    fn record(&mut self) {
        let Some(Case { class, name, file, skipped, problem }) = self.case.take() else { return };
        let Some(problem) = problem else {
            return self.results.count(u32::from(!skipped), 0, u32::from(skipped));
        };
        self.results.count(0, 1, 0);
        let [suite, suite_file] = self.suites.last().cloned().unwrap_or_default();
        let is_script = pattern!(r"\.[cm]?[jt]sx?$").is_match(&name);
        let (cause, title) = match (class.as_str(), name.as_str()) {
            ("", "") if std::mem::take(&mut self.is_of_suite) => {
                (Cause::Step, format!("run {suite}"))
            }
            ("", "") => (Cause::Test, suite.clone()),
            _ if problem.message == "collection failure" => {
                (Cause::Step, format!("collect {name}"))
            }
            _ if class == "Test suite failed to run" || (is_script && class == name) => {
                (Cause::Step, format!("load {name}"))
            }
            (_, "") => (Cause::Test, class.clone()),
            _ if class.is_empty() || class == name => (Cause::Test, name.clone()),
            _ => (Cause::Test, format!("{class}.{name}")),
        };
        let mut failure = problem.failure(cause, &title);
        // Go's classes are packages, and nextest's are crates with their test programs.
        let style = failure.clues.trace.style();
        let home = if class.is_empty() { &suite } else { &class };
        let home = super::shorten(home, super::LONGEST_NAME);
        if style == Style::Rust {
            let (package, program) = home.split_once("::").unwrap_or((&home, ""));
            let root = if program.is_empty() {
                "src/lib.rs".into()
            } else {
                format!("tests/{program}.rs")
            };
            failure = failure.labelled(&root).owned_by(Some(Owner::Named(package.to_owned())));
            failure.clues.function = Some(super::shorten(&name, super::LONGEST_NAME));
        } else if style == Style::Go {
            failure.clues.function = name.split('/').next().map(|it| super::shorten(it, 200));
            failure = failure.owned_by(Some(Owner::GoPackage(home)));
        } else {
            let step = if cause == Cause::Step { name.as_str() } else { "" };
            let labels = [file.as_str(), step, &class, &suite_file, &suite];
            failure = labels.into_iter().fold(failure, Failure::labelled);
        }
        self.results.add(failure);
    }
}

impl Problem {
    fn failure(self, cause: Cause, name: &str) -> Failure {
        let trace = Trace::of(if self.text.trim().is_empty() { &self.message } else { &self.text });
        // Other runners put a mere "Failed" in the attribute, or the whole traceback.
        let is_telling = trace.style() == Style::Stack
            && !self.message.contains("\n\tat ")
            && self.message != "Failed";
        let message = if is_telling || trace.message().is_empty() { &self.message } else { "" };
        let is_class = pattern!(r"^([\w$]+[.\\:]+)*[A-Z][\w$]*[a-z][\w$]*$").is_match(&self.class);
        let mut failure = Failure::new(cause, name, message);
        let printed = trace.chain().0.exception.as_ref();
        failure.exception = (is_class && printed.is_none_or(|it| !it.ends_with(&self.class)))
            .then(|| super::shorten(&self.class, 200));
        failure.with_trace(trace)
    }
}

#[cfg(test)]
mod tests {
    use afterpass_protocol::TestCounts;

    use super::read;

    #[test]
    fn cases_count_wherever_they_are_and_whatever_suites_claim() {
        let report = r#"<testsuites tests="99"><testsuite><testsuite>
            <testcase classname="OnlyClass"><error>a &lt; b<![CDATA[ & c]]></error></testcase>
            <testcase classname="A" name="retried"><flakyFailure message="once"/></testcase>
            <testcase classname="A" name="x&amp;y"><skipped/><failure message="no"/>
                <rerunFailure message="again"/><system-out>noise</system-out></testcase>
            </testsuite><testcase name="later"><skipped/></testcase></testsuite></testsuites>"#;
        let results = read(report).unwrap();
        assert_eq!(results.counts, Some(TestCounts { passed: 1, failed: 2, skipped: 1 }));
        let [first, second] = &results.failures[..] else { panic!("{results:?}") };
        assert_eq!((&*first.name, first.clues.trace.message()), ("OnlyClass", "a < b & c"));
        assert_eq!((&*second.name, &*second.message), ("A.x&y", "no"));
    }

    #[test]
    fn a_broken_report_is_an_error() {
        for report in ["", "<html/>", "<testsuite><testcase name='a'/>", "<testsuite></other>"] {
            assert!(read(report).is_err(), "{report}");
        }
    }

    #[test]
    fn cases_outside_any_suite_are_no_pass() {
        let beside = "<all><testsuite><testcase/></testsuite><testcase><failure/></testcase></all>";
        assert!(read(beside).unwrap().report_flaw.is_some());
        let report = r#"<results><testcase name="a"><failure/></testcase></results>"#;
        assert_eq!(read(report).unwrap_err(), "it is not JUnit XML: its root is <results>");
    }

    /// The folder holds reports of many tools, and `EXPECTED.tsv` with the numbers of cases,
    /// failures, errors and skips in each.
    #[test]
    fn sample_reports() {
        let Some(folder) = std::env::var_os("AFTERPASS_TEST_FORMATS") else {
            return eprintln!("skipped sample_reports: AFTERPASS_TEST_FORMATS is not set");
        };
        let folder = std::path::PathBuf::from(folder);
        let table = std::fs::read_to_string(folder.join("EXPECTED.tsv")).unwrap();
        let rows: Vec<_> = table.lines().filter(|row| row.starts_with("junit/")).collect();
        assert!(!rows.is_empty());
        for row in rows {
            let cells: Vec<&str> = row.split('\t').collect();
            let [cases, failures, errors, skips] =
                [1, 2, 3, 4].map(|column| cells[column].parse::<u32>().unwrap());
            let report = std::fs::read(folder.join(cells[0])).unwrap();
            let counts = read(&String::from_utf8_lossy(&report)).expect(row).counts.unwrap();
            assert_eq!(counts.passed + counts.failed + counts.skipped, cases, "{row}");
            // The table counts a case under each of its marks, and we count it once.
            assert!((failures.max(errors)..=failures + errors).contains(&counts.failed), "{row}");
            assert!(
                (skips.saturating_sub(counts.failed)..=skips).contains(&counts.skipped),
                "{row}"
            );
        }
    }

    #[test]
    fn a_damaged_report_gives_a_reason_or_no_more_passes_than_it_has_cases() {
        afterpass_fuzzing::fuzz(
            &afterpass_fuzzing::samples("junit", &["junit"]),
            300,
            |_, text| match read(text) {
                Ok(results) => {
                    let passed = results.counts.unwrap_or_default().passed as usize;
                    assert!(
                        passed <= text.matches("testcase").count() || results.report_flaw.is_some()
                    );
                }
                Err(why) => assert!(!why.is_empty()),
            },
        );
    }
}
