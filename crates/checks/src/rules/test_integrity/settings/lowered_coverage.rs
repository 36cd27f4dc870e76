use afterpass_index::words;
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::Names;

use super::{Config, ConfigChange, Setting, changes};
use crate::context::Context;
use crate::problem::Problem;
use crate::rules::test_integrity::place::span_of_line;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "lowered-coverage",
    category: Category::TestIntegrity,
    severity: Severity::High,
    summary: "A coverage threshold that was lowered or removed.",
    explanation: "\
Lowering the bar lets untested code in, now and later. The rule knows the thresholds of \
coverage.py and pytest-cov, Jest, Vitest, nyc and c8, JaCoCo, Kover, Codecov, go-test-coverage, \
cargo-llvm-cov and Tarpaulin, as settings and as flags. It also reads variables such as \
`MIN_COVERAGE`, and a script's comparison of a coverage figure with a number.

A threshold that moved to another file or tool is not reported, unless it fell on the way.",
    detector: Detector::Text(detect),
};

const MEASURES: Names = Names("lines branches functions statements");
const FLAGS: Names =
    Names("--cov-fail-under --fail-under* --coverage.thresholds.* --test-coverage-*");

struct Threshold {
    name: String,
    percent: f64,
    line: u32,
}

/// The thresholds of a file that fell, that are gone, and that are new.
type Difference<'a> = (Vec<(&'a Threshold, &'a Threshold)>, Vec<&'a Threshold>, Vec<&'a Threshold>);

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let files = changes(context);
    let found: Vec<_> =
        files.iter().map(|it| (thresholds(it, &it.old), thresholds(it, &it.new))).collect();
    let differences = found.iter().map(|(old, new)| {
        let (mut lowered, mut lost, mut gained) = (Vec::new(), Vec::new(), Vec::from_iter(new));
        for was in old {
            match gained
                .iter()
                .position(|now| now.name == was.name)
                .map(|place| gained.remove(place))
            {
                Some(now) if now.percent < was.percent => lowered.push((was, now)),
                Some(_) => {}
                None => lost.push(was),
            }
        }
        (lowered, lost, gained)
    });
    let differences: Vec<_> = differences.collect();
    let gained = files
        .iter()
        .zip(&differences)
        .flat_map(|(file, it)| it.2.iter().map(move |&now| (file, now)));
    let successor = gained.max_by(|a, b| a.1.percent.total_cmp(&b.1.percent));
    let judge = |(file, (lowered, lost, _)): (&ConfigChange<'_>, &Difference<'_>)| {
        if let Some((was, now)) = lowered.first() {
            return Some(fell(file, was, now));
        }
        let was = lost
            .first()
            .filter(|_| file.file.head.is_some() || !loses_its_project(context, file))?;
        match successor {
            Some((file, now)) => (now.percent < was.percent).then(|| fell(file, was, now)),
            None => {
                Some(Problem::at(file.document, file.scar(was.line)).identified_by(&was.name).says(
                    format!("The coverage threshold of {}% is removed.", was.percent),
                    "No other threshold in the change takes its place.",
                    "Restore it, and test the new code.",
                ))
            }
        }
    };
    files.iter().zip(&differences).filter_map(judge).collect()
}

fn loses_its_project(context: &Context<'_>, file: &ConfigChange<'_>) -> bool {
    let folder = afterpass_index::paths::folder(&file.document.path);
    !context.change.head.entries().any(|(path, _)| path.starts_with(folder))
}

fn fell(file: &ConfigChange<'_>, was: &Threshold, now: &Threshold) -> Problem {
    Problem::at(file.document, span_of_line(file.document, now.line)).identified_by(&now.name).says(
        format!("The coverage threshold falls from {}% to {}%.", was.percent, now.percent),
        "Code that the old threshold refused for lack of tests now passes.",
        "Restore it, and test the new code.",
    )
}

fn thresholds(file: &ConfigChange<'_>, config: &Config) -> Vec<Threshold> {
    let threshold = |name: String, value: &str, line| {
        let digits = value
            .trim_start_matches(['"', '\''])
            .split(|c: char| !c.is_ascii_digit() && c != '.')
            .next()?;
        let number: f64 = digits.trim_end_matches('.').parse().ok()?;
        // JaCoCo counts in ratios.
        let is_ratio = number <= 1.0 && name.contains("minimum") && !value.contains('%');
        Some(Threshold {
            name,
            percent: if is_ratio { (number * 1e4).round() / 100.0 } else { number },
            line,
        })
    };
    let settings = config.settings.iter().filter(|it| is_threshold(file.name(), it));
    let mut found: Vec<_> =
        settings.filter_map(|it| threshold(it.path.join("."), &it.value, it.line)).collect();
    for command in &config.commands {
        let counts = Names("nyc c8").has(&command.tool)
            || command.arguments.iter().any(|it| it.contains("check-coverage"));
        let is_about_coverage =
            words(&command.text().to_lowercase()).any(|it| Names("cov* *_cov *coverage*").has(it));
        let parts: Vec<&str> = command
            .arguments
            .iter()
            .chain([&command.tool])
            .flat_map(|it| it.split([' ', '=']))
            .collect();
        for pair in parts.windows(2) {
            let is_measure = counts && MEASURES.has(pair[0].trim_start_matches("--"));
            let is_comparison = is_about_coverage && matches!(pair[0], "<" | "-lt" | "-ge");
            if is_measure || is_comparison || FLAGS.has(pair[0]) && command.tool != "pylint" {
                found.extend(threshold(pair[0].to_owned(), pair[1], command.line));
            }
        }
    }
    found
}

fn is_threshold(file_name: &str, setting: &Setting) -> bool {
    let (key, is_under) = (setting.key(), |keys| setting.is_under(Names(keys)));
    let is_of_coverage = is_under("cov *coverage* *codecov* nyc c8 kover* *jacoco* violationrules")
        || Names("*coverage* *codecov* .nycrc* .c8rc* nyc.* *tarpaulin*").has(file_name);
    let is_variable = Names("cov* *cov *coverage*").has(key)
        && Names("*threshold* *min* *failunder *required* *target*").has(key);
    is_variable && !key.contains("covered")
        || is_of_coverage
            && (MEASURES.has(key)
                || matches!(key, "failunder" | "target" | "minvalue" | "minbound")
                || is_under("minimum")
                || is_under("threshold") && matches!(key, "file" | "package" | "total"))
}
