//! Runs `examples/RULE.md`, or all of `examples/RULE/`.
//!
//! Each `##` section is one change, with a `diff PATH` block per file.
//!
//! In a block, `!` marks an added line where the rule must report, and `?` a kept one; it may
//! report nowhere else. A line `severity: …`, `fix: …` or `says: …` (part of the text) holds for all
//! those findings, and a `fixed PATH` block is the file after their fixes. Every fix must keep the
//! syntax and settle.
//!
//! A block `diff PATH 6` stands for six files, with their numbers for each `§` in its path and code.
//!
//! `RULE=unused` runs only the examples of the rules whose name starts with `unused`.

use std::panic::catch_unwind;

use afterpass_protocol::Finding;
use rayon::prelude::*;

use crate::fixture::Fixture;

#[derive(Default)]
struct Example {
    base: Vec<(String, String)>,
    head: Vec<(String, String)>,
    flagged: Vec<(String, u32)>,
    fixed: Vec<(String, String)>,
    severity: Option<String>,
    fix: Option<String>,
    says: Option<String>,
}

fn repeated(block: &str) -> String {
    let (info, body) = block.split_once('\n').unwrap_or_default();
    let ["diff", path, count] = Vec::from_iter(info.split(' '))[..] else {
        return block.to_owned();
    };
    let copy = |n: u32| format!("diff {path}\n{body}").replace('§', &n.to_string());
    Vec::from_iter((1..=count.parse().unwrap()).map(copy)).join("\n```\n```")
}

fn parse(section: &str) -> Example {
    let mut example = Example::default();
    let section = Vec::from_iter(section.split("\n```").map(repeated)).join("\n```");
    for (place, part) in section.split("\n```").enumerate() {
        if place % 2 == 0 {
            let value =
                |key| part.lines().find_map(|line| line.strip_prefix(key)).map(str::to_owned);
            example.severity = example.severity.or(value("severity: "));
            example.fix = example.fix.or(value("fix: "));
            example.says = example.says.or(value("says: "));
            continue;
        }
        let (info, body) = part.split_once('\n').unwrap();
        let (kind, path) = info.split_once(' ').unwrap();
        if kind == "fixed" {
            example.fixed.push((path.to_owned(), format!("{body}\n")));
            continue;
        }
        let (mut base, mut head) = (String::new(), String::new());
        for line in body.split('\n') {
            let (mark, code) = line.split_at_checked(1).unwrap_or((" ", ""));
            // A visible stand-in for a trailing space, which editors would strip.
            let code = format!("{}\n", code.replace('·', " ").replace('¦', ""));
            if matches!(mark, " " | "?" | "-") {
                base += &code;
            }
            if mark != "-" {
                head += &code;
            }
            if matches!(mark, "!" | "?") {
                example.flagged.push((path.to_owned(), head.lines().count() as u32));
            }
        }
        for (files, content) in [(&mut example.base, base), (&mut example.head, head)] {
            files.extend((!content.trim().is_empty()).then(|| (path.to_owned(), content)));
        }
    }
    example.flagged.sort();
    example
}

impl Example {
    fn made(&self) -> Fixture {
        let base: Vec<_> =
            self.base.iter().map(|(path, content)| (path.as_str(), content)).collect();
        let fixture = Fixture::new(&base);
        base.iter().for_each(|(path, _)| fixture.delete(path));
        self.head.iter().for_each(|(path, content)| fixture.write(path, content));
        fixture
    }
}

fn failure(rule: &str, example: &Example) -> Option<String> {
    let fixture = example.made();
    let findings = || -> Vec<Finding> {
        fixture.check().findings.into_iter().filter(|finding| finding.rule == rule).collect()
    };

    let found = findings();
    let mut places: Vec<_> = found.iter().map(|it| (it.file.clone(), it.line)).collect();
    places.sort();
    if places != example.flagged {
        return Some(format!("expected {:?}, found {places:?}", example.flagged));
    }
    for finding in &found {
        let text = format!("{} {} {}", finding.claim, finding.evidence, finding.suggested_fix);
        if example.says.as_ref().is_some_and(|expected| !text.contains(expected)) {
            return Some(format!("{}:{} says: {text}", finding.file, finding.line));
        }
        let fix = finding.fix.as_ref().map_or("none".to_owned(), |fix| fix.safety.to_string());
        for (expected, actual) in
            [(&example.severity, finding.severity.to_string()), (&example.fix, fix)]
        {
            if expected.as_ref().is_some_and(|expected| *expected != actual) {
                return Some(format!("{}:{} is {actual}", finding.file, finding.line));
            }
        }
    }

    let mut open = found;
    for _ in 0..2 * open.len() {
        let Some(fix) = open.iter().find_map(|finding| finding.fix.as_ref()) else { break };
        fixture.fix(fix);
        open = findings();
    }
    if open.iter().any(|finding| finding.fix.is_some()) {
        return Some("the fixes do not settle".to_owned());
    }
    example.fixed.iter().find_map(|(path, expected)| {
        let actual = String::from_utf8(fixture.read(path)).unwrap();
        (actual != *expected).then(|| format!("after the fixes, {path} is:\n{actual}"))
    })
}

/// Each with its rule and its title.
fn examples() -> Vec<(&'static str, String, Example)> {
    let prefix = std::env::var("RULE").unwrap_or_default();
    let mut examples = Vec::new();
    for rule in
        afterpass_checks::static_rule_names().into_iter().filter(|it| it.starts_with(&prefix))
    {
        let path = format!("{}/tests/examples/{rule}", env!("CARGO_MANIFEST_DIR"));
        let pages = match std::fs::read_dir(&path) {
            Ok(folder) => folder.map(|it| it.unwrap().path()).collect(),
            Err(_) => vec![format!("{path}.md").into()],
        };
        let mut own = Vec::new();
        for page in pages {
            let text =
                std::fs::read_to_string(&page).unwrap_or_else(|_| panic!("{page:?} is missing"));
            let title = |section: &str| {
                format!(
                    "{}: {}",
                    page.file_stem().unwrap().display(),
                    section.lines().next().unwrap()
                )
            };
            own.extend(text.split("\n## ").skip(1).map(|it| (rule, title(it), parse(it))));
        }
        assert!(own.iter().any(|(.., it)| !it.flagged.is_empty()), "{rule} flags nothing");
        assert!(own.iter().any(|(.., it)| it.flagged.is_empty()), "{rule} spares nothing");
        examples.extend(own);
    }
    assert!(!examples.is_empty(), "RULE={prefix} starts no rule's name");
    examples
}

/// Editors ask for a check after every keystroke.
#[test]
fn no_damage_to_an_example_breaks_a_rule_or_a_parser() {
    let examples = examples();
    let files = examples.iter().enumerate().flat_map(|(number, (_, title, example))| {
        example
            .head
            .iter()
            .filter(|it| it.0 != afterpass_workspace::CONFIG_FILE)
            .map(move |(path, text)| (format!("{number}|{path}|{title}"), text.clone()))
    });
    afterpass_fuzzing::fuzz(&Vec::from_iter(files), 100, |name, text| {
        let mut parts = name.split('|');
        let fixture = examples[parts.next().unwrap().parse::<usize>().unwrap()].2.made();
        fixture.write(parts.next().unwrap(), text);
        let unverified = fixture.check().not_verified;
        assert!(!unverified.concat().contains("(could not be parsed)"), "{unverified:?}");
    });
}

#[test]
fn every_rule_does_what_its_examples_say() {
    let failures: Vec<_> = (examples().par_iter())
        .filter_map(|(rule, title, example)| {
            let why = catch_unwind(|| failure(rule, example))
                .unwrap_or_else(|_| Some("panicked; see above".to_owned()))?;
            Some(format!("{rule}, \"{title}\": {why}"))
        })
        .collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

/// `UPDATE_DOCS=1` rewrites the page.
#[test]
fn the_rule_reference_is_current() {
    const START: &str = "\n## Rules\n";
    let path = format!("{}/../../docs/rules.md", env!("CARGO_MANIFEST_DIR"));
    let page = std::fs::read_to_string(&path).unwrap();
    let mut expected = format!("{}{START}", page.split_once(START).unwrap().0);
    for rule in afterpass_checks::rules() {
        expected += &format!(
            "\n### {}\n\n`{}`, usually `{}`. {}\n\n{}\n",
            rule.name, rule.category, rule.severity, rule.summary, rule.explanation
        );
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &expected).unwrap();
    } else {
        assert!(page == expected, "docs/rules.md is out of date; run this test with UPDATE_DOCS=1");
    }
}
