//! Commands that write SARIF.

use super::{NO_TESTS, assert_findings, assert_unverified, ran, report};
use crate::sandbox::Sandbox;

fn with_inspection(entry: &str, files: &[(&str, &str)]) -> Sandbox {
    let config = format!("{}[[inspection]]\nname = 'scan'\n{entry}", NO_TESTS.1);
    Sandbox::new(&[&[("afterpass.toml", &*config)], files].concat())
}

#[test]
fn a_real_tool_is_compared_with_the_base() {
    needs!("ruff");
    let entry = "command = ['ruff', 'check', '--no-cache', '--select=F', '--output-format=sarif', '-o', 'out/ruff.sarif']
        folder = 'my api'\nsarif = 'out/*.sarif'";
    let project = with_inspection(entry, &[("my api/é.py", "import os\n"), ("notes.txt", "")]);
    project.write("notes.txt", "Elsewhere.");
    assert_eq!(ran(&project.json("verify", 0), "head"), [""; 0]);
    project.write("my api/é.py", "import sys\nimport os\n\nabsent()\n");
    let expected = ["my api/é.py:4 high scan F821", "my api/é.py:1 medium scan F401: `sys`"];
    assert_findings(&project.json("verify", 1), "findings", &expected);
}

#[test]
fn reports_without_a_place_count_and_broken_ones_are_named() {
    let log =
        |results: &str| format!(r#"{{"version": "2.1.0", "runs": [{{"results": [{results}]}}]}}"#);
    let entry = "command = ['sh', 'scan.sh']\nsarif = 'scan.sarif'\ntimeout = '2s'";
    let project =
        with_inspection(entry, &[("scan.sh", "cp given scan.sarif"), ("given", &log(""))]);
    let placeless = log(r#"{"ruleId": "L1", "message": {"text": "No licence."}}"#);
    let as_utf16 =
        "\u{feff}".encode_utf16().chain(placeless.encode_utf16()).flat_map(u16::to_le_bytes);
    project.write("given", Vec::from_iter(as_utf16));
    assert_findings(
        &project.json("verify", 1),
        "findings",
        &["afterpass.toml:1 medium scan L1: No licence."],
    );

    project.write("scan.sarif", log(""));
    for (script, why) in [
        ("head -c 30 scan.sarif > part; mv part scan.sarif", "its report scan.sarif is cut short"),
        ("echo '{}' > scan.sarif", "is not SARIF 2.1.0"),
        ("true", "it wrote no report that matches `scan.sarif`"),
        ("echo 'fatal: no key' >&2; exit 4", "exit status 4 and no result (fatal: no key)"),
        ("exec sleep 600", "it was stopped after 2s"),
    ] {
        project.write("scan.sh", script);
        assert_unverified(&report(&project, "verify"), why);
    }
}
