//! Annotations, Code Quality, the GitLab job and the git hook.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::*;

pub fn integration(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../integrations").join(path)
}

/// `program`, with the binary on its `PATH`.
pub fn shell(shop: &Sandbox, program: &str) -> Command {
    let folder = Path::new(env!("CARGO_BIN_EXE_afterpass")).parent().unwrap();
    let mut command = shop.pinned(program);
    command.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
    command
}

#[test]
fn no_text_becomes_a_workflow_command() {
    let shop = shop();
    let name = "a,line=1::b%0A\n::error::c.py";
    shop.write(name, "LIMIT = 5 ##[error]x\n");
    let claim = "::add-mask::It is wrong.\n::error::y ##[error]z 100%";
    shop.reviewer(&[with(
        at(1, "LIMIT = 5"),
        json!({"file": name, "claim": claim, "evidence": claim}),
    )]);
    let commands = shop.run("review --format github").exits(0).stdout;
    let [_, annotation] = Vec::from_iter(commands.lines())[..] else { panic!("{commands}") };
    assert!(
        annotation
            .starts_with(r"::warning file=a%2Cline=1%3A%3Ab%250A\n%3A%3Aerror%3A%3Ac.py,line=1,"),
        "{annotation}"
    );
    assert!(annotation.contains("z 100%25"));
    for format in ["text", "markdown", "brief", "json", "sarif", "gitlab", "html"] {
        let text = Output::of(
            shop.command(&format!("gate --format {format}")).env("GITHUB_ACTIONS", "true"),
        )
        .prints("It is wrong")
        .stdout;
        assert!(
            !text.contains("##[") && !text.lines().any(|it| it.trim_start().starts_with("::")),
            "{format}: {text}"
        );
    }
    assert_has(&shop.json("review", 0)["findings"][0]["claim"], "##[error]z");
}

#[test]
fn failing_tests_and_findings_are_annotated() {
    let shop = shop().swallow_errors().break_total();
    let output = shop.run("gate --format github").exits(1);
    output
        .prints("::error file=test_shop.py,line=8,title=A test fails::")
        .prints("::error file=shop.py,line=14,endLine=15,title=high swallowed-error");
}

#[test]
fn the_gitlab_job_writes_code_quality_and_counts_rounds() {
    let shop = shop().swallow_errors().break_total();
    shop.git(&["remote", "add", "origin", shop.path("").to_str().unwrap()]);
    let job = std::fs::read_to_string(integration("gitlab/afterpass.yml")).unwrap();
    let script = job.split("script:").nth(1).unwrap().split("artifacts:\n").next().unwrap();
    let script =
        Vec::from_iter(script.lines().filter_map(|it| it.trim().strip_prefix("- "))).join(" && ");
    for code in [1, 1, 3] {
        shop.commit();
        let mut step = shell(&shop, "sh");
        step.args(["-c", &script])
            .env("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main")
            .env("CI_PROJECT_URL", shop.path(""));
        Output::of(&mut step).exits(code);
    }
    let report: Value =
        serde_json::from_str(&shop.read(job.split("codequality: ").nth(1).unwrap().trim()))
            .unwrap();
    assert_eq!(each(&report, "check_name"), ["failing-test", "swallowed-error"]);
    assert_eq!(
        json!([report[1]["severity"], report[1]["location"]]),
        json!(["critical", {"path": "shop.py", "lines": {"begin": 14}}])
    );
    assert!(
        report[0]["fingerprint"] != report[1]["fingerprint"]
            && report[1]["description"].is_string()
    );
}

#[test]
fn the_hook_stops_a_commit_for_what_is_staged_alone() {
    let shop = shop().improve();
    std::fs::create_dir_all(shop.path(".git/hooks")).unwrap();
    std::fs::copy(integration("git/pre-commit"), shop.path(".git/hooks/pre-commit")).unwrap();
    shop.git(&["add", "--all"]);
    let shop = shop.swallow_errors();
    let commit = |flags: &[&str]| {
        Output::of(shell(&shop, "git").args(["commit", "--message", "Work"]).args(flags))
    };
    commit(&[]).exits(0);
    assert!(commit(&["--all"]).exits(1).stderr.contains("swallowed-error"));
}
