//! Servers that are absent, crash, hang or talk nonsense.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::*;
use crate::inspections::{assert_unverified, ran};
use crate::sandbox::assert_has;

/// `script` is the project's own pyright, and the change has a debugger statement to remove.
fn with_server(script: &str) -> Sandbox {
    let project = project(&[("shelves.py", SHELVES), (".gitignore", "node_modules/\n")]);
    let program = format!("node_modules/.bin/{PYRIGHT}");
    project.write(&program, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(project.path(&program), fs::Permissions::from_mode(0o755)).unwrap();
    project.edit("shelves.py", "    return 0", "    breakpoint()\n    return 0");
    project
}

#[test]
fn a_broken_server_is_named_once_and_the_session_goes_on() {
    let greets = r#"printf 'Content-Length: 37\r\n\r\n{"id":1,"result":{"capabilities":{}}}'"#;
    for (script, words) in [
        (
            "echo 'Error: no heap' >&2; echo '  at main' >&2; exit 3",
            "exit status 3 (Error: no heap)",
        ),
        (&format!("{greets}; kill -KILL $$"), "signal 9 killed it"),
        ("echo Welcome; exec sleep 600", "it sent what is no message (Welcome)"),
        ("setsid sleep 600 & exec sleep 600", "did not answer within 2s, and was stopped. Raise"),
        (&format!("{greets}; trap '' TERM; sleep 600"), "did not answer within 2s"),
    ] {
        let project = with_server(script);
        let limit = if words.contains("2s") { "2s" } else { "2m" };
        project.configure(&format!("[language-servers]\ntimeout = '{limit}'\n"));
        let packet = project.served_json("clean");
        assert_unverified(&packet, words);
        assert_has(&packet["patch"], "-    breakpoint()");
        assert_eq!(starts(&packet, PYRIGHT), 1);
        project.assert_reaped();
    }
}

#[test]
fn refs_and_rename_fall_back_to_the_index_and_say_why() {
    let project = with_server("exit 3");
    let why = "`pyright-langserver` gave no answer: it ended with exit status 3";
    project.run_served("refs Shelf.size").exits(0).prints("2 of them unknown").prints(why);
    project.run_served("rename Shelf.size width").refuses("unknown-use").refuses(why);
    project.configure("[language-servers]\nuse = ['pyrigt-langserver']\n");
    project.run_served("refs Shelf.size").exits(0).prints("Did you mean `pyright-langserver`?");
    project.run_served("verify").refuses("Did you mean `pyright-langserver`?");
}

#[test]
fn a_server_starts_only_for_a_question_and_behind_the_sandbox() {
    let project = with_server("touch \"$SANDBOX/started\"").without_sandbox();
    for command in ["check", "doctor", "refs count", "rename count tally --dry-run"] {
        assert_ne!(project.run_served(command).code, 2, "{command}");
    }
    project.configure("sandbox = false\n[language-servers]\nuse = []\n");
    assert!(ran(&project.served_json("verify"), "head").is_empty());
    assert!(!project.outside("started").exists());

    project.configure("");
    let report = project.served_json("verify");
    let is_walled = report["verification"]["runs"][0]["sandbox"] == "landlock";
    assert_eq!(starts(&report, PYRIGHT), 1);
    assert_eq!(project.outside("started").exists(), !is_walled);
}

#[test]
fn doctor_says_what_is_there_and_how_to_get_the_rest() {
    let project = with_server("exit 1");
    // rustup's proxy, without the component.
    let setup = "mkdir ../bin; cd ../bin; ln -s \"$(command -v git)\" .; touch rustup; \
                 printf '#!/bin/sh\\nexit 1' >rust-analyzer; chmod +x rust-analyzer";
    Output::of(project.pinned("sh").args(["-ec", setup])).exits(0);
    let run = |command| Output::of(project.served(command).env("PATH", project.outside("bin")));
    run("doctor")
        .exits(0)
        .prints("node_modules/.bin/pyright-langserver is installed.")
        .prints("To get gopls: go install golang.org/x/tools/gopls@latest")
        .prints("To get rust-analyzer: rustup component add");
    fs::remove_dir_all(project.path("node_modules")).unwrap();
    run("rename Shelf.size width").refuses("is not installed: npm install -g pyright");
}
