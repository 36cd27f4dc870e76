use afterpass_protocol::VerificationStatus::{Failed, NotRun, Passed};

use crate::project::{Project, assert_failures, assert_says, counts, log};

fn package(name: &str) -> String {
    format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n")
}

const LIBRARY: &str = "pub const VALUE: u8 = 1;
#[test] fn value() { assert!(VALUE == 1, \"wrong value\"); }
#[test] #[ignore] fn later() {}
";

#[test]
fn the_seeded_target_saves_dependencies_and_never_stands_in_for_the_candidate() {
    needs!("cargo");
    let mut project = Project::new(&[(".gitignore", "Cargo.lock\n"), ("src/lib.rs", LIBRARY)]);
    project.write(&[("../outer/Cargo.toml", &package("outer")), ("../outer/src/lib.rs", "")]);
    project.shell("cd ../outer; git init -q; git add .; git -c user.name=T -c user.email=t@example.com commit -qm A");
    let outside = project.outside.path().display().to_string();
    let dependency = format!("[dependencies]\nouter.git = 'file://{outside}/outer'\n");
    project.write(&[
        ("Cargo.toml", &(package("shop") + "[lib]\ndoctest = false\n" + &dependency)),
        (".git/info/exclude", "/built\n"),
    ]);
    project.commit();
    project.set("CARGO_HOME", &format!("{outside}/cargo"));
    project.set("CARGO_TARGET_DIR", &format!("{}/built", project.caller.cwd.display()));
    // The user's artifacts look newer than any source.
    project
        .shell("cargo test -q 2>&1; find built -path '*shop-*' -exec touch -t 209901010000 {} +");

    project.write(&[("src/lib.rs", &LIBRARY.replace("= 1;", "= 2;"))]);
    let verdict = project.expect(Failed);
    assert_failures(&verdict.verification.new_failures, &[("value", "wrong value")]);
    assert_eq!(counts(&verdict), Some([0, 1, 1]));
    let first = &verdict.verification.runs[0];
    assert!(log(first).contains("Compiling shop") && !log(first).contains("Compiling outer"));
    assert!(first.tool_versions.contains_key("cargo"));
    assert_eq!(verdict.verification.runs[1].tests.unwrap().passed, 1, "the base is rebuilt");
}

#[test]
fn a_workspace_is_tested_whole_and_its_crates_are_told_apart() {
    needs!("cargo");
    let broken = LIBRARY.replace("= 1;", "= 2;");
    let documented = format!("/// ```\n/// panic!(\"stale\");\n/// ```\n{broken}");
    let project = Project::new(&[
        ("rust/Cargo.toml", "[workspace]\nmembers = ['a', 'b']\nresolver = '2'\n"),
        ("rust/a/Cargo.toml", &package("a")),
        ("rust/a/src/lib.rs", &documented),
        ("rust/b/Cargo.toml", &package("b")),
        ("rust/b/src/lib.rs", LIBRARY),
    ]);
    project.write(&[("rust/a/src/lib.rs", &format!("// The example moves.\n{documented}"))]);
    let verdict = project.expect(Passed);
    assert_eq!(verdict.verification.runs[0].name, "cargo:rust");
    assert_eq!(verdict.verification.already_failing.len(), 2);

    let [fails, unbuilt, crashes] = project.regressions([
        ("rust/b/src/lib.rs", Some(&broken)),
        ("rust/b/src/lib.rs", Some("const VALUE: u8 = missing;")),
        ("rust/b/src/lib.rs", Some("#[test] fn gone() { std::process::exit(3) }")),
    ]);
    assert_failures(&fails, &[("value", "wrong value")]);
    assert_failures(&unbuilt, &[("build b", "b/src/lib.rs:1:19: error[E0425]")]);
    assert_failures(&crashes, &[("run -p b --lib", "ended without")]);
}

#[test]
fn a_crate_without_tests_or_without_cargo_is_not_run() {
    needs!("cargo");
    let mut project =
        Project::new(&[("Cargo.toml", &package("a")), ("src/main.rs", "fn main() {}")]);
    assert_says(&project.expect(NotRun), "found no tests");
    project.restrict_path("git");
    assert_says(&project.expect(NotRun), "`cargo` is not on PATH");
}
