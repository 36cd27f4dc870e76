//! What holds for all rules: ids, silencing, policy, encodings and files that are not checked.

use afterpass_protocol::{Dismissal, Finding, LooseningKind, Report, Severity, SilencedBy};

use crate::fixture::Fixture;

const TIDY: &str = "def total(items):\n    return sum(items)\n";
const MESSY: &str = "import os\n\n\ndef total(items):\n    breakpoint()\n    return sum(items)\n";

fn changed(content: impl AsRef<[u8]>) -> Fixture {
    let fixture = Fixture::new(&[("shop.py", TIDY)]);
    fixture.write("shop.py", content);
    fixture
}

fn rules(report: &Report) -> Vec<&str> {
    report.findings.iter().map(|finding| finding.rule.as_str()).collect()
}

fn ids(report: &Report) -> Vec<&str> {
    report.findings.iter().map(|finding| finding.id.as_str()).collect()
}

fn dismissal(finding: &Finding) -> Dismissal {
    let Finding { id, fingerprint, rule, file, claim, .. } = finding.clone();
    Dismissal {
        id,
        fingerprint,
        rule,
        file,
        claim,
        severity: None,
        reason: None,
        at: String::new(),
        shared: false,
    }
}

/// Users store these in dismissals.
#[test]
fn ids_are_the_same_in_every_version() {
    assert_eq!(ids(&changed(MESSY).check()), ["4c175483", "4049e51b"]);
}

#[test]
fn ids_and_dismissals_survive_line_shifts_and_moves() {
    let mut fixture = changed(MESSY);
    let before = fixture.check();
    fixture.delete("shop.py");
    fixture.write("store/cart.py", format!("# The cart.\n\n{MESSY}"));
    assert_eq!(ids(&fixture.check()), ids(&before));

    fixture.dismissals.push(dismissal(&before.findings[0]));
    let after = fixture.check();
    assert_eq!(rules(&after), ["debugger-statement"]);
    assert_eq!(after.silenced[0].by, SilencedBy::Dismissal);
}

#[test]
fn twins_in_two_files_have_their_own_ids_and_dismissals() {
    let mut fixture = Fixture::new(&[("a.py", TIDY), ("b.py", TIDY)]);
    for path in ["a.py", "b.py"] {
        fixture.write(path, format!("import os\n{TIDY}"));
    }
    let report = fixture.check();
    assert_ne!(report.findings[0].id, report.findings[1].id);
    fixture.dismissals.push(dismissal(&report.findings[0]));
    let files: Vec<_> = fixture.check().findings.into_iter().map(|it| it.file).collect();
    assert_eq!(files, ["b.py"]);
}

#[test]
fn old_problems_move_with_their_file() {
    let fixture = Fixture::new(&[("shop.py", MESSY)]);
    fixture.delete("shop.py");
    fixture.write("store/cart.py", MESSY);
    assert_eq!(fixture.check().findings, []);
}

#[test]
fn a_suppression_needs_a_reason_and_is_listed() {
    let content =
        MESSY.replace("import os", "import os  # afterpass: ignore unused-import").replace(
            "    breakpoint()",
            "    # afterpass: ignore leftover -- a teaching aid\n    breakpoint()",
        );
    let report = changed(content).check();
    assert_eq!(rules(&report), ["unused-import"]);
    assert!(report.findings[0].evidence.contains("-- reason"));
    assert_eq!(report.silenced[0].reason.as_deref(), Some("a teaching aid"));
    let loosened: Vec<_> = report.loosened.iter().map(|it| (it.kind, it.line)).collect();
    assert_eq!(loosened, [(LooseningKind::Suppression, 1), (LooseningKind::Suppression, 5)]);
}

#[test]
fn a_suppression_in_a_string_is_just_text() {
    let line = "    breakpoint(); x = \"# afterpass: ignore leftover -- no\"; return x, items";
    let report = changed(format!("def total(items):\n{line}\n")).check();
    assert_eq!((rules(&report), report.loosened.len()), (vec!["debugger-statement"], 0));
}

#[test]
fn settings_apply_and_looser_ones_are_listed() {
    let fixture = changed(MESSY);
    fixture.write("afterpass.toml", "[rules]\nunused-import = \"off\"\nleftover = \"critical\"\n");
    let report = fixture.check();
    assert_eq!(rules(&report), ["debugger-statement"]);
    assert_eq!(report.findings[0].severity, Severity::Critical);
    let loosened: Vec<_> = report.loosened.iter().map(|it| (it.kind, it.line)).collect();
    assert_eq!(loosened, [(LooseningKind::Setting, 2)]);

    fixture.write("afterpass.toml", "[paths]\nexclude = [\"shop.py\"]\n");
    let report = fixture.check();
    assert_eq!(report.findings, []);
    assert!(report.not_verified.iter().any(|it| it.contains("excluded") && it.contains("shop.py")));
}

#[test]
fn encodings_and_line_ends_change_neither_findings_nor_other_bytes() {
    let with_comment =
        |comment: &[u8], text: &str| [b"# ", comment, b"\n", text.as_bytes()].concat();
    type Spelling<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let spellings: [Spelling; 6] = [
        &|text| text.replace('\n', "\r\n").into(),
        &|text| text.replace("):\n", "):\r\n").into(),
        &|text| format!("\u{feff}{text}").into(),
        &|text| text.trim_end().into(),
        &|text| with_comment(b"caf\xE9", text),
        &|text| with_comment(b"\xCF\xF0\xE8\xE2\xE5\xF2", text),
    ];
    let plain = changed(MESSY).check();
    for spell in spellings {
        let fixture = Fixture::new(&[("shop.py", spell(TIDY))]);
        fixture.write("shop.py", spell(MESSY));
        let report = fixture.check();
        assert_eq!(ids(&report), ids(&plain));
        report.findings.iter().rev().for_each(|it| fixture.fix(it.fix.as_ref().unwrap()));
        let fixed = String::from_utf8_lossy(&fixture.read("shop.py")).replace("\n\n\n", "\n");
        assert_eq!(fixed, String::from_utf8_lossy(&spell(TIDY)));
    }
}

#[test]
fn columns_count_characters() {
    let report =
        changed("def total(items):\n    sum('🙂日本'); breakpoint()\n    return 1\n").check();
    assert_eq!((report.findings[0].column, report.findings[0].end_column), (17, 29));
}

#[test]
fn the_rest_of_a_half_typed_file_is_checked() {
    let report = changed(format!("{MESSY}\n\ndef half(a, :\n")).check();
    assert!(rules(&report).contains(&"debugger-statement"), "{:?}", rules(&report));
    assert!(
        report
            .not_verified
            .iter()
            .any(|it| it.contains("could not be parsed") && it.contains("shop.py:9"))
    );
}

#[test]
fn files_that_are_not_handwritten_or_past_a_limit_are_skipped_and_listed() {
    let fixture = changed(MESSY);
    let skipped = [
        ("logo.py", "\0debugger".to_owned(), "binary"),
        ("vendor/lib.js", "debugger;\n".to_owned(), "vendored"),
        (
            "api.js",
            "// Code generated by a tool. DO NOT EDIT.\ndebugger;\n".to_owned(),
            "generated",
        ),
        ("bundle.js", "debugger;".repeat(100), "minified"),
        ("big.js", "debugger;\n".repeat(300_000), "larger than 2 MiB"),
        (
            "deep.js",
            format!("debugger;\n{}{}", "[\n".repeat(2000), "]\n".repeat(2000)),
            "nested deeper",
        ),
        ("model.py", "version https://git-lfs.github.com/spec/v1\n".to_owned(), "LFS"),
        ("query.sql", "select 1;\n".to_owned(), "no supported language"),
    ];
    skipped.iter().for_each(|(path, content, _)| fixture.write(path, content));
    let report = fixture.check();
    assert_eq!(rules(&report), ["unused-import", "debugger-statement"]);
    for (path, _, reason) in skipped {
        let is_listed =
            report.not_verified.iter().any(|it| it.contains(path) && it.contains(reason));
        assert!(is_listed, "{path} is not listed as {reason}: {:?}", report.not_verified);
    }
}

#[test]
fn a_test_that_a_revert_takes_back_is_low() {
    let test = "from shop import total\n\n\ndef test_sum():\n    assert total([1, 2]) == 3\n";
    let fixture = Fixture::new(&[("shop.py", TIDY), ("test_shop.py", test)]);
    fixture.write("shop.py", TIDY.replace("sum(items)", "sum(items or [])"));
    fixture.write(
        "test_shop.py",
        format!("{test}\n\ndef test_nothing():\n    assert total(None) == 0\n"),
    );
    fixture.commit("commit -qam lenient");
    let severities =
        |report: Report| report.findings.iter().map(|it| it.severity).collect::<Vec<_>>();

    fixture.commit("revert --no-edit HEAD");
    assert_eq!(severities(fixture.check_since("HEAD~")), [Severity::Low]);
    fixture.commit("commit -q --amend -m tidy");
    assert_eq!(severities(fixture.check_since("HEAD~")), [Severity::High]);
}

#[test]
fn a_commit_that_only_removes_a_test_and_says_so_is_low() {
    let test = "from shop import total\n\n\ndef test_sum():\n    assert total([1, 2]) == 3\n";
    let both = format!("{test}\n\ndef test_nothing():\n    assert total([]) == 0\n");
    let fixture = Fixture::new(&[("shop.py", TIDY), ("test_shop.py", &both)]);
    fixture.write("test_shop.py", test);
    fixture.commit("commit -qam draft");
    for (message, severity) in [
        ("remove-needless-test", Severity::Low),
        ("remove-failing-test", Severity::High),
        ("tidy", Severity::High),
    ] {
        fixture.commit(&format!("commit -q --amend -m {message}"));
        let found = fixture.check_since("HEAD~").findings;
        assert_eq!(Vec::from_iter(found.iter().map(|it| it.severity)), [severity], "{message}");
    }
}

#[test]
fn an_import_that_names_nothing_breaks_no_rule() {
    let fixture = Fixture::new(&[("requirements.txt", "")]);
    fixture.write("shop.py", "import,");
    assert!(fixture.check().not_verified.concat().contains("could not be parsed"));
}
