//! JUnit reports that are odd, or that cannot be trusted.

use afterpass_protocol::VerificationStatus::{Failed, NotRun, Passed};

use crate::digests::assert_digests;
use crate::project::{Project, assert_failures, assert_says, counts};

const PASSING: &str = "<testsuite><testcase name='a'/></testsuite>";

/// The base's report passes, and head's is `report`.
fn writing(report: &[u8], then: &str) -> Project {
    let script = format!("test -f report && cp report out.xml\n{then}");
    let project = Project::scripted(&script, "junit = 'out.xml'");
    project.write(&[("report", PASSING)]);
    project.shell("mv changed ..");
    project.commit();
    project.shell("mv ../changed .");
    std::fs::write(project.caller.cwd.join("report"), report).unwrap();
    project
}

#[test]
fn a_bad_report_is_named_and_is_neither_a_pass_nor_a_failure() {
    let counted = "printf 'Ran 2 tests in 0.1s\\n\\nOK\\n'";
    for (report, words) in [
        ("", "out.xml (it is empty)"),
        ("<testsuite><testcase name='a'/>", "out.xml (it is cut short)"),
        ("<testsuite><testcase name='a'/><testca", "out.xml (it is cut short)"),
        ("<testsuite></testcase>", "out.xml (it is not well-formed XML"),
        ("{\"passed\": 3}", "out.xml (it is not XML)"),
        ("<test-run total='3'/>", "out.xml (it is not JUnit XML: its root is <test-run>)"),
        ("<testsuite tests='6' failures='1'/>", "counts failures, but lists no test"),
        ("<testsuite tests='6'/>", "found no tests"),
    ] {
        assert_says(&writing(report.as_bytes(), counted).expect(NotRun), words);
    }
    let project = writing(b"", counted);
    project.shell("rm report");
    assert_says(&project.expect(NotRun), "wrote no report that matches `out.xml`.");
    project.write(&[("out.xml", PASSING)]);
    assert_says(&project.expect(NotRun), "out.xml is stale");
}

#[test]
fn failing_tests_show_through_a_bad_or_empty_report() {
    needs!("python3");
    let test = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self) -> None: self.fail('no')";
    for report in ["<testsuite><testcase", "<testsuite/>"] {
        let project = writing(report.as_bytes(), "test ! -f changed || python3 -m unittest");
        project.write(&[("test_a.py", test)]);
        let verdict = project.expect(Failed);
        assert_eq!(counts(&verdict), Some([0, 1, 0]));
        assert_eq!(verdict.verification.new_failures[0].message, "AssertionError: no");
    }
}

#[test]
fn reports_are_read_in_any_encoding() {
    let report = "<testsuite><testcase name='é'><failure message='ü'/></testcase></testsuite>";
    let utf16 = |mark: &str, order: fn(u16) -> [u8; 2]| {
        let text = format!("{mark}<?xml version='1.0' encoding='UTF-16'?>\r\n{report}");
        Vec::from_iter(text.encode_utf16().flat_map(order))
    };
    let latin = format!("<?xml version='1.0' encoding='ISO-8859-1'?>{report}");
    for bytes in [
        format!("\u{feff}{report}").into_bytes(),
        format!("<?xml version='1.0' encoding='utf-16'?>{report}").into_bytes(),
        utf16("\u{feff}", u16::to_le_bytes),
        utf16("\u{feff}", u16::to_be_bytes),
        utf16("", u16::to_le_bytes),
        latin.chars().map(|letter| letter as u8).collect(),
    ] {
        assert_failures(
            &writing(&bytes, "").expect(Failed).verification.new_failures,
            &[("é", "ü")],
        );
    }
}

#[test]
fn entities_are_neither_read_nor_expanded() {
    let report = r#"<!DOCTYPE testsuite [<!ENTITY file SYSTEM "report"><!ENTITY a "xx"><!ENTITY b "&a;&a;">]>
        <testsuite><testcase name="&b; &amp;"><failure>&file; &b;</failure></testcase></testsuite>"#;
    let failures = writing(report.as_bytes(), "").expect(Failed).verification.new_failures;
    assert_eq!((&*failures[0].name, &*failures[0].message), ("&b; &", "&file; &b;"));
    writing(report.replace("failure", "system-out").as_bytes(), "").expect(Passed);
}

#[test]
fn classes_and_frames_lead_to_one_file_or_to_none() {
    let report = r#"<testsuites><testsuite name="all">
      <testcase classname="shop.CartTest$Inner"><failure type="java.lang.Error" message="a"/></testcase>
      <testcase classname="shop.Checks" name="in kotlin (1)"><error>java.lang.Error: b
        at app//org.library.Cart.add(Cart.java:1)
        at shop.SumsKt.sum$core(Sums.kt:7)
        at shop.Checks.in kotlin (1)(Misc.kt:3)</error></testcase>
      <testcase classname="shop.CartTest" name="twins"><error>java.lang.Error: c
        at shop.Twin.get(Twin.java:2)
        at shop.CartTest.twins(CartTest.java:9)</error></testcase>
      <testcase classname="sums" name="elsewhere"><failure>TypeError: d
    at get (C:\ci\node_modules\web\sum.js:1:1)
    at sum (C:\ci\web\sum.js:4:2)
    at Object.&lt;anonymous> (C:\ci\web\sum.test.js:8:2)</failure></testcase>
      <error message="e"/></testsuite></testsuites>"#;
    let project = writing(report.as_bytes(), "");
    let files = [
        "app/src/test/java/shop/CartTest.java",
        "app/src/main/java/shop/Cart.java",
        "app/src/test/kotlin/Misc.kt",
        "core/src/main/kotlin/Sums.kt",
        "one/src/main/java/shop/Twin.java",
        "two/src/main/java/shop/Twin.java",
        "web/sum.js",
        "web/sum.test.js",
    ];
    project.write(&files.map(|path| (path, "package shop")));
    project.write(&[("other/src/test/java/other/CartTest.java", "package other;")]);
    assert_digests(
        &project.expect(Failed).verification.new_failures,
        &[
            &format!("shop.CartTest$Inner | - | - | {} | - | java.lang.Error | a", files[0]),
            &format!(
                "shop.Checks.in kotlin (1) | - | - | {} | {}:7 | java.lang.Error | b",
                files[2], files[3]
            ),
            &format!("shop.CartTest.twins | - | - | {} | - | java.lang.Error | c", files[0]),
            "sums.elsewhere | - | - | web/sum.test.js | web/sum.js:4 | TypeError | d",
            "run all | - | - | - | - | - | e",
        ],
    );
}
