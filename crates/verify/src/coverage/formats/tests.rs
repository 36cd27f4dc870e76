use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Flaw, Report, read};
use crate::coverage::lines::Lines;
use crate::coverage::written::read_file;

const LCOV: &str = "TN:\r\nSF:a.c\r\nDA:1,1e+06,checksum\r\nDA:2,0\r\nBRDA:1,0,f(a, b),3\r\n\
                    BRDA:1,0,else,-\r\nLF:2\r\nend_of_record\r\n";
const GO: &str = "mode: set\nm/a b.go:1.9,1.20 1 0\nm/a b.go:1.20,2.2 1 0\nm/a b.go:3.1,3.2 0 0\n\
                  mode: set\nm/a b.go:1.9,1.20 1 1\n";
const COBERTURA: &str = r#"<?xml version="1.0"?><!-- <report> --><coverage><class filename="a">
    <methods><method><lines><line number="9" hits="1"/></lines></method></methods><lines>
    <line number="1" hits="2" condition-coverage="50% (1/2)"/><line number="2" hits="0"/>
    </lines></class></coverage>"#;
const JACOCO: &str = r#"<!DOCTYPE report PUBLIC "-//JACOCO//DTD" "report.dtd"><report>
    <package name=""><sourcefile name="A.java"><line nr="1" mi="1" ci="2" mb="1" cb="1"/>
    <line nr="2" mi="3"/></sourcefile></package></report>"#;

/// Files, covered and uncovered lines, and taken and all branches.
fn figures(reports: impl IntoIterator<Item = Report>) -> [usize; 5] {
    let mut files: BTreeMap<String, Lines> = BTreeMap::new();
    for file in reports.into_iter().flat_map(|report| report.files) {
        files.entry(file.name).or_default().merge(file.lines);
    }
    let lines = || files.values().flat_map(|lines| lines.0.values());
    let count = |ran| lines().filter(|line| line.ran == Some(ran)).count();
    let branches = || lines().flat_map(|line| &line.branches);
    [
        files.len(),
        count(true),
        count(false),
        branches().filter(|it| **it).count(),
        branches().count(),
    ]
}

#[test]
fn each_format_is_known_by_its_content() {
    for report in [LCOV, COBERTURA, JACOCO] {
        assert_eq!(figures(read(report)), [1, 1, 1, 1, 2], "{report}");
    }
    assert_eq!(figures(read(GO)), [1, 1, 1, 0, 0]);
}

#[test]
fn branches_add_up_only_where_they_can_be_told_apart() {
    let other = LCOV.replace("b),3", "b),0").replace("else,-", "else,1");
    assert_eq!(figures([LCOV, &other].into_iter().flat_map(read)), [1, 1, 1, 2, 2]);
    assert_eq!(figures([JACOCO, JACOCO].into_iter().flat_map(read)), [1, 1, 1, 1, 2]);
}

#[test]
fn no_part_of_a_report_passes_for_the_whole() {
    for report in [LCOV, COBERTURA, JACOCO].map(str::trim_end) {
        for end in "TN:\r\n".len() + 1..report.len() {
            assert!(read(&report[..end]).is_err(), "{}", &report[..end]);
        }
        assert_eq!(read(&report[..report.len() - 4]).err(), Some(Flaw::CutShort));
    }
    assert_eq!(read(&GO[..GO.len() - 3]).err(), Some(Flaw::CutShort));
}

#[test]
fn flaws_are_told_apart() {
    let totals =
        r#"<report><package name="a"><counter missed="1" covered="2"/></package></report>"#;
    let cases = [
        (" \n", Flaw::Empty),
        (r#"{"total": 1}"#, Flaw::Unknown),
        ("<coverage><project><file/></project></coverage>", Flaw::Unknown),
        ("SF:a\nLF:7\nLH:4\nend_of_record", Flaw::SummaryOnly),
        (r#"<coverage line-rate="0.5"/>"#, Flaw::SummaryOnly),
        (totals, Flaw::SummaryOnly),
        ("SF:a\nDA:one,1\nend_of_record", Flaw::Broken("line 2 is malformed".into())),
        (
            "mode: set\na.go:1.1,19999999.1 1 1",
            Flaw::Broken("its blocks are longer than any source".into()),
        ),
    ];
    for (report, flaw) in cases {
        assert_eq!(read(report).err(), Some(flaw), "{report}");
    }
}

#[test]
fn entities_are_left_as_they_are() {
    let report = r#"<!DOCTYPE coverage [<!ENTITY a "aaaa"><!ENTITY b SYSTEM "secret.txt">]>
        <coverage><source>x&amp;&b;</source><class filename="&a;"/></coverage>"#;
    let report = read(report).unwrap();
    assert_eq!((&*report.sources[0], &*report.files[0].name), ("x&&b;", "&a;"));
}

/// The folder holds reports of many tools. JaCoCo's figures are the reports' own totals, and the
/// others were counted by a separate script.
#[test]
fn sample_reports() {
    let Some(folder) = std::env::var_os("AFTERPASS_TEST_FORMATS").map(PathBuf::from) else {
        return eprintln!("skipped sample_reports: AFTERPASS_TEST_FORMATS is not set");
    };
    let samples = [
        ("cobertura/absolute-path.xml", [1, 12, 0, 6, 6]),
        ("cobertura/go-duplicate-init.xml", [1, 3, 0, 0, 0]),
        ("cobertura/javascript.xml", [1, 4, 0, 0, 0]),
        ("cobertura/missing-sources.xml", [4, 27, 2, 2, 2]),
        ("cobertura/python.xml", [1, 19, 0, 4, 4]),
        ("cobertura/same-filename.xml", [2, 1, 1, 2, 10]),
        ("cobertura/typescript.xml", [12, 63, 93, 21, 32]),
        ("gocover/atomic.out", [4, 23, 10, 0, 0]),
        ("gocover/octocov.out", [30, 3221, 1726, 0, 0]),
        ("gocover/relative-import.out", [4, 23, 10, 0, 0]),
        ("jacoco/codingstyle.xml", [10, 294, 29, 109, 116]),
        ("jacoco/gradle-report.xml", [9, 225, 0, 124, 128]),
        ("jacoco/merge-a.xml", [1, 8, 18, 2, 14]),
        ("jacoco/merge-b.xml", [1, 8, 18, 2, 14]),
        ("lcov/cpp.lcov", [1, 27, 1, 0, 0]),
        ("lcov/large-hit-counts.lcov", [1, 1, 1, 1, 2]),
        ("lcov/octocov.info", [21, 1147, 55, 0, 0]),
        ("lcov/python.lcov", [2, 45, 0, 0, 0]),
        ("lcov/typescript-branches.lcov", [1, 11, 0, 11, 11]),
        ("lcov/typescript.lcov", [1, 16, 0, 11, 11]),
    ];
    let sample = |name: &str| read_file(&folder.join(name));
    for (name, expected) in samples {
        assert_eq!(figures([sample(name).expect(name)]), expected, "{name}");
    }
    let both = ["jacoco/merge-a.xml", "jacoco/merge-b.xml"].into_iter().flat_map(sample);
    assert_eq!(figures(both)[..3], [1, 10, 16]);
    assert_eq!(sample("lcov/cargo-llvm-cov-summary-only.info").err(), Some(Flaw::SummaryOnly));
}

#[test]
fn a_damaged_report_is_refused_or_merges_with_itself_to_the_same_lines() {
    let own = [LCOV, GO, COBERTURA, JACOCO].map(|it| (String::new(), it.to_owned()));
    let public = afterpass_fuzzing::public_samples(&["lcov", "gocover", "cobertura", "jacoco"]);
    afterpass_fuzzing::fuzz(&[&own[..], &public].concat(), 300, |_, text| {
        assert_eq!(figures(read(text))[..3], figures([text, text].into_iter().flat_map(read))[..3]);
    });
}
