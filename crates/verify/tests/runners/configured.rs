//! `[[run]]` entries, and what their results mean.

use afterpass_protocol::VerificationStatus::{Failed, Flaky, NotRun, Passed};
use afterpass_protocol::{Revision, RunKind};

use crate::project::{Project, assert_failures, assert_says, counts, log};

/// Defines `report PASSING FAILING`.
const REPORT: &str = r#"report() {
    mkdir -p out
    { echo '<testsuite>'
      for it in $1; do echo "<testcase name='$it'/>"; done
      for it in $2; do echo "<testcase name='$it'><failure message='no'/></testcase>"; done
      echo '</testsuite>'; } > out/unit.xml
    test -z "$2"
}
"#;

fn reporting(script: &str) -> Project {
    let project = Project::scripted(&format!("{REPORT}{script}"), "junit = 'out/*.xml'");
    project.write(&[(".git/info/exclude", "out\n")]);
    project
}

#[test]
fn settings_are_honoured_or_said_not_to_be() {
    let config =
        "[[run]]\nname = 'unit'\ncommand = ['sh', 'test.sh', '$HOME; x']\nfolder = './api/'
        env = { MODE = 'test' }\ncoverage = 'lcov.info'";
    let script = "test \"$MODE $1\" = 'test $HOME; x'";
    let project = Project::new(&[("afterpass.toml", config), ("api/test.sh", script)]);
    project.write(&[("api/a.py", ""), ("web/a.js", "")]);
    let verdict = project.expect(Passed);
    assert_eq!(counts(&verdict), None);
    assert_eq!(verdict.verification.runs[0].folder, "api");
    for words in ["how many tests", "covers web/a.js."] {
        assert_says(&verdict, words);
    }
}

#[test]
fn a_run_that_cannot_start_blocks_unless_others_are_the_required_ones() {
    let runs = "[[run]]\nname = 'unit'\ncommand = ['true']
        [[run]]\nname = 'slow'\ncommand = ['absent-tool']\n";
    let mut project = Project::new(&[("afterpass.toml", runs)]);
    assert_says(&project.expect(NotRun), "`absent-tool` is not on PATH");
    project.write(&[("afterpass.toml", &format!("{runs}[verify]\nrequired = ['unit']"))]);
    assert_says(&project.expect(Passed), "`slow` did not run");
    project.only = vec!["unit".into()];
    assert_eq!(project.expect(Passed).verification.runs.len(), 1);
    project.write(&[("afterpass.toml", &format!("{runs}[verify]\nrequired = ['slow']"))]);
    assert_eq!(project.expect(NotRun).verification.runs.len(), 2);
}

#[test]
fn an_unexplained_failure_counts_only_if_the_base_has_none() {
    let verdict = Project::scripted("echo 'fatal: bad'; test ! -f changed", "").expect(Failed);
    assert_failures(&verdict.verification.new_failures, &[("exit code 1", "fatal: bad")]);
    assert_says(&Project::scripted("exit 2", "").expect(NotRun), "same way on the base");
    assert_says(&reporting("report a; exit 2").expect(NotRun), "same way on the base");
    assert_says(&reporting("report '' a").expect(NotRun), "same way on the base");
    reporting("report a; test -f changed && kill -9 $$; true").expect(Failed);
}

#[test]
fn a_failure_that_passes_the_second_time_is_flaky() {
    let once =
        "if test -f changed && mkdir \"$OUTSIDE/once\"; then report a b; else report 'a b'; fi";
    let verdict = reporting(once).expect(Flaky);
    assert_failures(&verdict.verification.new_failures, &[("b", "no")]);
    let runs: Vec<_> = verdict.verification.runs.iter().map(|it| (it.kind, it.revision)).collect();
    let (tests, head) = (RunKind::Tests, Revision::Head);
    assert_eq!(runs, [(tests, head), (tests, Revision::Base), (RunKind::Rerun, head)]);

    let unreached = "test -f changed || { report 'a b'; exit; }
        mkdir \"$OUTSIDE/once\" && report a b";
    reporting(unreached).expect(Failed);
}

#[test]
fn nothing_runs_twice() {
    let project = reporting("report a old");
    let runs = project.with(|verifier, head| {
        verifier.verify(head, Revision::Head)?;
        verifier.verify(&head.with_files([("more".into(), Some(vec![]))]), Revision::Candidate)?;
        Ok(verifier.verify(head, Revision::Candidate)?.verification.runs)
    });
    let revisions: Vec<_> = runs.unwrap().iter().map(|run| run.revision).collect();
    assert_eq!(revisions, [Revision::Head, Revision::Base, Revision::Candidate]);
}

#[test]
fn undoing_a_repair_is_a_regression() {
    let project = reporting("if test -f changed; then report 'a b'; else report a b; fi");
    let [undone] = project.regressions([("changed", None)]);
    assert_failures(&undone, &[("b", "no")]);
}

#[test]
fn a_report_of_an_earlier_run_is_never_read() {
    let project = reporting("test -f changed && report 'a b'; true");
    project.write(&[("out/old.xml", "<testsuite><testcase name='old'/></testsuite>")]);
    project.shell("git add -f out/old.xml");
    assert_eq!(counts(&project.expect(Passed)), Some([2, 0, 0]));
    project.shell("rm changed");
    assert_says(&project.expect(NotRun), "out/old.xml is stale");
}

#[test]
fn reports_outweigh_a_zero_exit_code() {
    reporting("test -f changed && report a b; true").expect(Failed);
    assert_says(&reporting("report").expect(NotRun), "found no tests");
    assert_says(&reporting("report a; echo '<testsuite>' > out/cut.xml").expect(NotRun), "cut.xml");
}

#[test]
fn git_in_the_copy_finds_no_repository() {
    let mut project = Project::scripted("env; ! git rev-parse --git-dir", "");
    project.shell("git init -q ..");
    let git_dir = project.caller.cwd.join(".git").display().to_string();
    project.set("GIT_INDEX_FILE", &format!("{git_dir}/index"));
    project.set("GIT_WORK_TREE", &project.caller.cwd.display().to_string());
    project.set("GIT_DIR", &git_dir);
    project.caller.env.remove("CARGO_PKG_NAME");
    let log = log(&project.expect(Passed).verification.runs[0]);
    assert!(!log.contains(&git_dir) && !log.contains("CARGO_PKG_NAME="), "{log}");
}

#[test]
fn only_harmless_ignored_files_are_lent() {
    let script = "test -f Cargo.lock -a -f a.abi3.so -a ! -e .env -a ! -e dist";
    let project = Project::scripted(script, "");
    project.write(&[(".gitignore", "Cargo.lock\n*.so\n.env\ndist\n")]);
    project.write(&[("Cargo.lock", ""), ("a.abi3.so", ""), (".env", ""), ("dist/a.js", "")]);
    assert_says(&project.expect(Passed), "not rebuilt: a.abi3.so");
}

#[test]
fn dependencies_that_are_not_ignored_reach_the_base_too() {
    let project = reporting("test -f node_modules/a/index.js && report a old");
    project.write(&[("node_modules/a/index.js", "")]);
    assert_failures(&project.expect(Passed).verification.already_failing, &[("old", "no")]);
}
