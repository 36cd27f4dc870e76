//! JUnit XML. Only `testcase` elements count: the totals that suites claim are often wrong.

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::{Cause, LONGEST_MESSAGE, Results};

#[derive(Default)]
struct Case {
    name: String,
    skipped: bool,
    /// Present if it failed.
    message: Option<String>,
    /// In a failure without a `message` attribute, whose text stands in for it.
    reading_text: bool,
}

/// The error says what is wrong with the XML.
pub(crate) fn read(xml: &str) -> Result<Results, String> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut results = Results::default();
    let mut case: Option<Case> = None;
    let mut depth = 0_usize;
    loop {
        let event = reader.read_event().map_err(|error| error.to_string())?;
        let mut add_text = |text: &str| {
            if let Some(Case { message: Some(message), reading_text: true, .. }) = &mut case
                && message.trim_start().len() < LONGEST_MESSAGE
            {
                message.push_str(text);
            }
        };
        match event {
            Event::Text(text) => add_text(&text),
            Event::CData(text) => add_text(&text),
            Event::GeneralRef(name) => add_text(&unescaped(&format!("&{};", &*name))),
            Event::Start(element) => {
                depth += 1;
                match (element.local_name().as_ref(), &mut case) {
                    ("testsuite" | "testsuites", _) => results.count(0, 0, 0),
                    ("testcase", _) => case = Some(Case::of(&element)),
                    ("skipped", Some(case)) => case.skipped = true,
                    // `flakyFailure` and `rerunFailure` describe other tries, not the result.
                    ("failure" | "error", Some(case)) if case.message.is_none() => {
                        let message = attribute(&element, "message");
                        case.reading_text = message.is_empty();
                        case.message = Some(message);
                    }
                    _ => {}
                }
            }
            Event::End(element) => {
                depth = depth.saturating_sub(1);
                if let Some(ended) = case.take_if(|_| element.local_name().as_ref() == "testcase") {
                    ended.record(&mut results);
                } else if let Some(case) = &mut case {
                    case.reading_text = false;
                }
            }
            Event::Eof if depth > 0 => return Err("it is cut short".to_owned()),
            Event::Eof if results.counts.is_none() => return Err("it holds no test suite".into()),
            Event::Eof => return Ok(results),
            _ => {}
        }
    }
}

impl Case {
    fn of(element: &BytesStart) -> Self {
        let (class, name) = (attribute(element, "classname"), attribute(element, "name"));
        let name = match (class.as_str(), name.as_str()) {
            (_, "") => class,
            _ if class.is_empty() || class == name => name,
            _ => format!("{class}.{name}"),
        };
        let skipped = matches!(attribute(element, "status").as_str(), "notrun" | "disabled");
        Self { name, skipped, ..Self::default() }
    }

    fn record(self, results: &mut Results) {
        match self.message {
            Some(message) => {
                results.count(0, 1, 0);
                let first_line = message.trim_start().split("\n\tat ").next().unwrap_or_default();
                results.fail(Cause::Test, &self.name, first_line);
            }
            None => results.count(u32::from(!self.skipped), 0, u32::from(self.skipped)),
        }
    }
}

fn attribute(element: &BytesStart, name: &str) -> String {
    let found = element.try_get_attribute(name).ok().flatten();
    found.map(|attribute| unescaped(&attribute.value)).unwrap_or_default()
}

/// Runners write references that XML forbids; those are kept as they are.
fn unescaped(raw: &str) -> String {
    unescape(raw).map_or_else(|_| raw.to_owned(), |text| text.into_owned())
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
        let failures: Vec<_> = results.failures.iter().map(|f| (&*f.name, &*f.message)).collect();
        assert_eq!(failures, [("OnlyClass", "a < b & c"), ("A.x&y", "no")]);
    }

    #[test]
    fn a_broken_report_is_an_error() {
        for report in ["", "<html/>", "<testsuite><testcase name='a'/>", "<testsuite></other>"] {
            assert!(read(report).is_err(), "{report}");
        }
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
}
