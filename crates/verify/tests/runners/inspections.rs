//! Inspections that give no result. `tests/e2e` has those that do.

use afterpass_protocol::{ChangeSpec, Revision};
use afterpass_workspace::Repository;

use crate::project::Project;

fn inspecting(script: &str) -> Project {
    let config = "[[inspection]]\nname = 'scan'\ncommand = ['sh', 'scan.sh']";
    let project = Project::new(&[("afterpass.toml", config), ("scan.sh", script)]);
    project.write(&[("changed", "")]);
    project
}

fn not_verified(project: &Project) -> String {
    let base = ChangeSpec::Base { revision: "HEAD".into() };
    let change = Repository::discover(&project.caller).unwrap().change(&base).unwrap();
    let inspected = project.with(|verifier, _| verifier.inspect(&change, Revision::Head));
    inspected.unwrap().not_verified.concat()
}

#[test]
fn only_a_result_is_reused() {
    let mut project = inspecting(r#"cat "$OUTSIDE/report" || exit 1"#);
    project.fresh = false;
    assert!(not_verified(&project).contains("exit status 1 and no result"));
    let report = project.notes().join("report");
    std::fs::write(&report, r#"{"version": "2.1.0", "runs": [{"results": []}]}"#).unwrap();
    assert_eq!(not_verified(&project), "");
    std::fs::remove_file(report).unwrap();
    assert_eq!(not_verified(&project), "");
}

#[test]
fn a_secret_is_masked_before_its_line_is_cut() {
    for (start, width) in [("fatal", 188), ("dial tcp", 285)] {
        let mut project =
            inspecting(&format!("printf '{start} %0{width}d %s' 0 $API_TOKEN; exit 1"));
        project.set("API_TOKEN", "hunter22hunter22hunter22");
        let said = not_verified(&project);
        assert!(said.contains("0 ***") && !said.contains("hunt"), "{said}");
    }
}
