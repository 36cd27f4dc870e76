//! Coverage reports that a command writes by itself: how their names are mapped, and bad ones.

use std::collections::BTreeMap;

use afterpass_protocol::VerificationStatus::Passed;
use afterpass_protocol::{Coverage, ErrorKind};
use afterpass_verify::Verdict;

use crate::project::{Project, assert_says};

const RUBY: &str = "one\ntwo\n# Why.\n";

/// A change that adds `files`, and a run that writes `reports`, in which variables are expanded.
fn project(settings: &str, files: &[(&str, &str)], reports: &[(&str, &str)]) -> Project {
    let writes = reports.iter().map(|(path, text)| {
        format!("mkdir -p \"$(dirname {path})\"; cat > {path} <<END\n{text}\nEND\n")
    });
    let project = Project::scripted(&writes.collect::<String>(), settings);
    project.write(files);
    project
}

/// Only `line` ran, of the first two.
fn lcov(name: &str, line: u32) -> String {
    format!("SF:{name}\nDA:{line},1\nDA:{},0\nend_of_record\n", 3 - line)
}

pub fn coverage(verdict: &Verdict) -> &Coverage {
    let coverage = verdict.verification.coverage.as_ref();
    coverage.unwrap_or_else(|| panic!("no coverage: {:#?}", verdict.not_verified))
}

#[track_caller]
pub fn assert_lines(lines: &BTreeMap<String, Vec<u32>>, expected: &[(&str, &[u32])]) {
    let expected = expected.iter().map(|(path, lines)| (path.to_string(), lines.to_vec()));
    assert_eq!(*lines, expected.collect());
}

#[test]
fn a_file_that_the_report_lacks_is_uncovered_if_it_could_have_been_there() {
    let files = [
        ("a.py", "x = 1\ny = 2\n"),
        ("lacking.py", "# Why.\n\ndef f():\n    return 1\n"),
        ("only_words.py", "'''Doc.'''\n"),
        ("setup.py", "setup()\n"),
        ("tests/test_a.py", "x = 1\n"),
        ("other.rb", RUBY),
    ];
    for settings in ["coverage = 'out/*'", ""] {
        let verdict =
            project(settings, &files, &[("out/lcov.info", &lcov("a.py", 1))]).expect(Passed);
        assert_lines(&coverage(&verdict).covered, &[("a.py", &[1])]);
        assert_lines(&coverage(&verdict).uncovered, &[("a.py", &[2]), ("lacking.py", &[3, 4])]);
        assert_eq!(coverage(&verdict).unreported, ["lacking.py"]);
        assert_says(&verdict, "Coverage of other.rb was not measured");
    }
}

#[test]
fn names_lead_to_the_right_one_of_two_files() {
    let cobertura = |source: &str, name: &str| {
        format!(
            "<coverage><sources><source>{source}</source></sources><class filename='{name}'><lines>\
             <line number='1' hits='1'/><line number='2' hits='0'/></lines></class></coverage>"
        )
    };
    let cases = [
        ("r", lcov("$PWD/b/src/x.rb", 1)),
        ("r", lcov("./b/src/x.rb", 1) + &lcov("/usr/lib/site-packages/a/src/x.rb", 2)),
        ("r", lcov("/build/shop/b/src/x.rb", 1) + &lcov("/build/shop/made/src/x.rb", 2)),
        ("r", lcov(r"C:\\shop\\b\\src\\x.rb", 1)),
        ("b/coverage/r", lcov("src/x.rb", 1)),
        ("a/r", lcov("../b/src/x.rb", 1)),
        ("r", cobertura("$PWD/b/src", "x.rb")),
        ("r", cobertura("b", "src/x.rb")),
        ("r", cobertura("/build/shop/b", "src/x.rb")),
    ];
    for (place, report) in cases {
        let files = [("a/src/x.rb", RUBY), ("b/src/x.rb", RUBY), ("src/x.rb", RUBY)];
        let verdict = project("coverage = '**/r'", &files, &[(place, &report)]).expect(Passed);
        assert_eq!(coverage(&verdict).covered, [("b/src/x.rb".into(), vec![1])].into(), "{report}");
        assert_eq!(coverage(&verdict).unreported, ["a/src/x.rb", "src/x.rb"], "{report}");
    }
}

#[test]
fn a_name_that_fits_two_files_is_given_to_neither() {
    let files = [("a/x.rb", RUBY), ("b/x.rb", RUBY), ("b/y.rb", RUBY)];
    let report = lcov("x.rb", 1) + &lcov("y.rb", 1);
    let verdict = project("coverage = 'r'", &files, &[("r", &report)]).expect(Passed);
    assert_lines(&coverage(&verdict).covered, &[("b/y.rb", &[1])]);
    assert_lines(&coverage(&verdict).uncovered, &[("b/y.rb", &[2])]);
    assert_says(&verdict, "The coverage of a/x.rb, b/x.rb is unknown");
}

#[test]
fn jacoco_files_are_found_by_module_and_declared_package() {
    let package = |file: &str, line: u32| {
        format!(
            "<package name='shop'><sourcefile name='{file}'><line nr='{line}' ci='1'/></sourcefile></package>"
        )
    };
    let java = "package shop; class A { int f() { return 1; }\n int g() { return 2; } }";
    let files = [
        ("a/pom.xml", "<artifactId>first</artifactId>"),
        ("b/pom.xml", ""),
        ("a/src/main/java/shop/A.java", java),
        ("b/src/main/java/shop/A.java", java),
        ("b/src/main/kotlin/K.kt", "package shop\nfun k() = 1"),
        ("b/src/main/kotlin/shop/K.kt", "package other"),
    ];
    let own = format!("<report>{}{}</report>", package("A.java", 2), package("K.kt", 2));
    let grouped = format!("<report><group name='first'>{}</group></report>", package("A.java", 1));
    let reports = [("b/target/own.xml", &*own), ("b/target/all.xml", &*grouped)];
    let verdict = project("", &files, &reports).expect(Passed);
    assert_lines(
        &coverage(&verdict).covered,
        &[(files[2].0, &[1]), (files[3].0, &[2]), (files[4].0, &[2])],
    );
}

#[test]
fn a_bad_report_is_named_and_shows_nothing() {
    let whole = lcov("a.rb", 1);
    let cases = [
        ("elsewhere", &*whole, "`unit` wrote no coverage report that matches `r`"),
        ("r", &whole[..20], "report r is cut short"),
        ("r", "", "report r is empty"),
        ("r", "{}", "report r is of an unknown kind"),
        ("r", "SF:a.rb\nLF:2\nLH:2\nend_of_record", "report r has only totals"),
        ("r", &lcov("unknown.rb", 1), "report r lists no file of this repository"),
        (
            "r",
            &lcov("$OUTSIDE/../project/a.rb", 1),
            "ran the wrong code: its coverage report names a.rb",
        ),
    ];
    for (place, report, words) in cases {
        let verdict =
            project("coverage = 'r'", &[("a.rb", RUBY)], &[(place, report)]).expect(Passed);
        assert_eq!(verdict.verification.coverage, None, "{words}");
        assert_says(&verdict, words);
    }
    let error = project("coverage = '[r'", &[("a.rb", RUBY)], &[]).try_verify().err().unwrap();
    assert_eq!(error.kind, ErrorKind::Configuration);
}

#[test]
fn an_old_report_is_never_read() {
    let files = [("a.rb", RUBY), (".gitignore", "r\n")];
    let project = project("coverage = '{r,kept}'", &files, &[("r", &lcov("a.rb", 1))]);
    assert_lines(&coverage(&project.expect(Passed)).covered, &[("a.rb", &[1])]);
    project.write(&[("test.sh", "true")]);
    let left_over = project.expect(Passed);
    assert_says(&left_over, "wrote no coverage report");
    project.write(&[("kept", &lcov("a.rb", 1))]);
    let committed = project.expect(Passed);
    assert_says(&committed, "report kept is stale");
    assert_eq!((left_over.verification.coverage, committed.verification.coverage), (None, None));
}

#[test]
fn runs_and_encodings_merge() {
    let utf16 = lcov("a.rb", 2).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let second =
        "coverage = 'r'\n[[run]]\nname = 'b'\ncommand = ['cp', 'wide', 'w']\ncoverage = 'w'";
    let project = project(second, &[("a.rb", RUBY)], &[("r", &lcov("a.rb", 1))]);
    std::fs::write(project.caller.cwd.join("wide"), [&[0xFF, 0xFE], &utf16[..]].concat()).unwrap();
    let verdict = project.expect(Passed);
    assert_lines(&coverage(&verdict).covered, &[("a.rb", &[1, 2])]);
    assert_lines(&coverage(&verdict).uncovered, &[]);
}

#[test]
fn a_change_without_code_hears_nothing_of_coverage() {
    let verdict = project("coverage = 'r'", &[("a.py", "# Why.\n")], &[]).expect(Passed);
    assert!(!verdict.not_verified.concat().to_lowercase().contains("coverage"));
    assert_eq!(verdict.verification.coverage, None);
}
