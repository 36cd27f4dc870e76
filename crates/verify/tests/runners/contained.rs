//! What a run can write, what it shows of secrets, and where its code comes from.

use std::fs;

use afterpass_protocol::Sandbox;
use afterpass_protocol::VerificationStatus::{Failed, Passed};

use crate::project::{Project, assert_says, log};

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Landlock")]
fn a_run_writes_only_to_the_copy_its_temporary_folder_and_what_it_names() {
    let script = r#"set -e
        mkdir a b; echo 1 > a/file; mv a/file b/; echo 1 > "$(mktemp)"; echo 1 > /dev/null
        echo 1 > ~/.app/state; echo 1 > ~/app.db
        ! rm "$CHECKOUT/test.sh"; ! (: > "$CHECKOUT/afterpass.toml"); ! touch ~/other
        test ! -f changed || echo 1 > "$CHECKOUT/new""#;
    let mut project = Project::scripted(script, "writable = ['~/.app', '~/app.db']");
    let (home, checkout) = (project.outside.path().join("user"), project.caller.cwd.clone());
    fs::create_dir(&home).unwrap();
    project.set("HOME", home.to_str().unwrap());
    project.set("CHECKOUT", checkout.to_str().unwrap());

    let verdict = project.expect(Failed);
    assert_eq!(verdict.verification.runs[0].sandbox, Sandbox::Landlock);
    assert_says(&verdict, "The sandbox denied `unit` a write to");
    assert_says(&verdict, &format!("{}/new", checkout.display()));
    assert!(home.join(".app/state").is_file() && home.join("app.db").is_file());
    assert!(!home.join("other").exists());
}

#[test]
fn a_sandbox_that_the_user_turns_off_is_said_to_be_missing() {
    let project = Project::scripted("touch \"$OUTSIDE/../free\"", "");
    project.write(&[("../our home/config.toml", "sandbox = false")]);
    let verdict = project.expect(Passed);
    assert_eq!(verdict.verification.runs[0].sandbox, Sandbox::None);
    assert_says(&verdict, "There was no sandbox");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Landlock")]
fn a_jvm_has_a_temporary_folder_and_can_be_attached_to() {
    needs!("java");
    let program = r#"public class Main { public static void main(String[] all) throws Exception {
        java.io.File.createTempFile("any", null);
        com.sun.tools.attach.VirtualMachine.attach("" + ProcessHandle.current().pid()).detach();
    } }"#;
    let project = Project::scripted("java -Djdk.attach.allowAttachSelf=true Main.java", "");
    project.write(&[("Main.java", program), ("build.gradle", "// org.mockito:mockito-core")]);
    project.expect(Passed);
}

#[test]
fn secret_values_reach_the_tests_and_nothing_else() {
    let script = r#"test "$API_TOKEN" = configured-value-1 || exit 0
        test -f changed || exit 0
        echo "error: $API_TOKEN and $DEPLOY_PASSWORD and $MODE"; exit 1"#;
    let settings = "env = { API_TOKEN = 'configured-value-1', MODE = 'staging' }";
    let mut project = Project::scripted(script, settings);
    project.set("DEPLOY_PASSWORD", "inherited-value-2");
    let verification = project.expect(Failed).verification;
    let run = &verification.runs[0];
    assert_eq!([&run.env["API_TOKEN"], &run.env["MODE"]], ["***", "staging"]);
    assert_eq!(verification.new_failures[0].message, "error: *** and *** and staging");
    assert!(!format!("{verification:?}{}", log(run)).contains("-value-"));
}

#[test]
fn code_from_outside_the_copy_is_named() {
    needs!("python3", "node");
    let script = r#"python3 -c "import json, own, sys; sys.path.append('$CHECKOUT/lib'); import stray"
        node -e "require('./own.js'); require('$OUTSIDE/far.js')""#;
    let mut project = Project::scripted(script, "");
    project.write(&[("own.py", ""), ("own.js", ""), ("lib/stray.py", ""), ("../notes/far.js", "")]);
    let checkout = project.caller.cwd.display().to_string();
    project.set("CHECKOUT", &checkout);
    let strays = format!("{}/far.js, {checkout}/lib/stray.py. ", project.notes().display());
    assert_says(&project.expect(Passed), &format!("may not be about this change: {strays}"));

    project.write(&[("test.sh", "python3 -c 'import json, own'; node own.js")]);
    let quiet = project.expect(Passed).not_verified;
    assert!(!quiet.concat().contains("outside the shadow copy"), "{quiet:?}");
}

#[test]
fn a_maven_module_strays_only_to_a_sibling_that_it_needs() {
    let says = |module: &str| {
        let config =
            format!("[[run]]\nname = 'unit'\ncommand = ['./mvnw', 'test', '-pl', '{module}']");
        let project = Project::new(&[
            ("afterpass.toml", &config),
            ("mvnw", "#!/bin/sh"),
            ("pom.xml", "<artifactId>all</artifactId><module>core</module><module>web</module>"),
            ("core/pom.xml", "<artifactId>shop-core</artifactId>"),
            (
                "web/pom.xml",
                "<artifactId>shop-web</artifactId><dependencies><artifactId>shop-core</artifactId></dependencies>",
            ),
        ]);
        project.shell("chmod +x mvnw");
        project.expect(Passed).not_verified.concat().contains("shop-core, from Maven's local")
    };
    assert_eq!(["core", ":shop-web", "web,core"].map(says), [false, true, false]);
}
