//! Unusual checkouts and git settings give the same result as a plain clone.

use afterpass_protocol::ChangeSpec::{Auto, Staged};
use afterpass_protocol::ErrorKind;
use afterpass_workspace::{EntryKind, Home, unified_diff};

use crate::project::{Project, commit};

fn two_folders() -> Project {
    Project::new(&[("src/a", "1\n"), ("docs/b", "2\n")])
}

#[test]
fn subfolders_and_worktrees_see_the_same_change() {
    let project = two_folders();
    let bare = project.cloned("bare", "--bare");
    project.git("worktree add ../linked");
    bare.git("worktree add ../of-bare main");
    std::fs::rename(project.cloned("odd", "").root, project.path("../line\nbreak")).unwrap();
    for folder in [".", "../linked", "../of-bare", "../line\nbreak"] {
        let checkout = project.at(folder);
        checkout.write("docs/b", "3\n");
        checkout.write("new", "4\n");
        assert_eq!(checkout.at("src").changed(Auto), ["docs/b", "new"]);
        assert_eq!(checkout.at("src").repository().root(), Some(&*checkout.root));
    }
    let (main, linked) = (project.repository(), project.at("../linked/src").repository());
    assert_eq!(main.key(), linked.key());
    assert_ne!(main.worktree_key(), linked.worktree_key());
    assert_ne!(main.key(), bare.repository().key());
}

#[test]
fn files_outside_a_sparse_checkout_are_read_from_git() {
    for index in ["--sparse-index", "--no-sparse-index"] {
        let project = two_folders();
        project.git(&format!("sparse-checkout set --cone {index} src"));
        project.write("src/a", "3\n");
        assert!(!project.path("docs").exists());
        let before = project.listing();
        let change = project.change(Auto);
        assert_eq!(change.summary.files, ["src/a"]);
        assert_eq!(change.head.read("docs/b").unwrap(), b"2\n");
        assert_eq!(project.listing(), before);

        project.git("add src/a");
        project.write("docs/b", "4\n");
        project.write("docs/new", "5\n");
        let before = project.listing();
        assert_eq!(project.changed(Auto), ["docs/b", "docs/new", "src/a"]);
        assert_eq!(project.changed(Staged), ["src/a"]);
        assert_eq!(project.listing(), before);
    }
}

#[test]
fn the_callers_git_variables_are_honoured() {
    let project = two_folders();
    project.write("src/a", "3\n");
    let hook = project.with_env("GIT_INDEX_FILE", ".git/next-index");
    hook.git("add -A");
    assert!(project.changed(Staged).is_empty());
    assert_eq!(hook.changed(Staged), ["src/a"]);
    assert_eq!(hook.with_env("GIT_DIR", ".git").changed(Staged), ["src/a"]);
    assert_eq!(hook.at("docs").changed(Staged), ["src/a"]);

    std::fs::rename(project.path(".git"), project.path("../store")).unwrap();
    let apart =
        project.at("docs").with_env("GIT_DIR", "../../store").with_env("GIT_WORK_TREE", "..");
    assert_eq!(apart.changed(Auto), ["src/a"]);
}

#[test]
fn git_settings_have_no_effect_and_no_program_of_theirs_runs() {
    let project = Project::new(&[("é", "1\n"), ("moved", "2\n"), ("touched", "5\n")]);
    project.write("é", "3\r\n");
    project.write("touched", "5\n");
    project.remove("moved");
    project.write("there", "2\n");
    let outcome = || {
        let change = project.change(Auto);
        (unified_diff(&change.base, &change.head).unwrap(), change.summary)
    };
    let plain = outcome();

    project.write("../spy", format!("#!/bin/sh\ntouch '{}'\n", project.path("../ran").display()));
    project.set_mode("../spy", 0o755);
    let spy = project.path("../spy");
    for key in ["diff.external", "core.fsmonitor", "filter.spy.clean", "filter.spy.process"] {
        project.git(&format!("config {key} {}", spy.display()));
    }
    project.link(".git/hooks/post-index-change", &spy);
    project.write(".git/info/attributes", "* filter=spy\n");
    for setting in [
        "filter.spy.required true",
        "diff.noprefix true",
        "color.ui always",
        "diff.renames false",
        "core.autocrlf input",
        "core.safecrlf true",
        "core.quotepath true",
        "core.splitIndex true",
        "core.untrackedCache true",
        "status.showUntrackedFiles no",
    ] {
        project.git(&format!("config {setting}"));
    }
    let before = project.listing();
    assert_eq!(outcome(), plain);
    assert!(!project.path("../ran").exists());
    assert_eq!(project.listing(), before);
}

#[test]
fn sha256_ids_agree_with_git() {
    let project = Project::folder();
    project.git("init -b main --object-format=sha256");
    project.commit(&[("a", "1\n"), ("b", "2\n")]);
    project.write("a", "3\n");
    let change = project.change(Auto);
    assert_eq!(change.summary.files, ["a"]);
    assert_eq!(change.base.read("a").unwrap(), b"1\n");
    project.commit(&[]);
    assert_eq!(change.head.tree_id(), project.git("rev-parse HEAD^{tree}"));
}

#[test]
fn repositories_inside_the_repository_are_not_entered() {
    let (project, library) = (two_folders(), Project::new(&[("code", "1")]));
    project.git(&format!(
        "-c protocol.file.allow=always submodule add {} lib",
        library.root.display()
    ));
    project.commit(&[]);
    assert!(project.uncommitted().is_empty());
    assert!(project.cloned("without", "").uncommitted().is_empty());

    let moved_to = project.at("lib").commit(&[("code", "2")]);
    project.git("init nested");
    project.write("nested/file", "3");
    let change = project.with_env("GIT_DIR", ".git").change(Auto);
    let entry = change.head.get("lib").unwrap();
    assert_eq!(change.summary.files, ["lib"]);
    assert_eq!((entry.kind, entry.id.to_string()), (EntryKind::Submodule, moved_to));
    assert_eq!(change.not_verified, ["nested/ was skipped: it is a git repository of its own."]);
}

#[test]
fn a_partial_clone_downloads_nothing() {
    let origin = two_folders();
    origin.commit(&[("src/a", "3\n")]);
    origin.git("config uploadpack.allowFilter true");
    let clone = origin.cloned("clone", "--filter=blob:none");
    let before = clone.listing();
    let error = clone.refusal(commit("HEAD"));
    assert_eq!(clone.listing(), before);
    clone.git(error.remedy.split('`').nth(1).unwrap().strip_prefix("git ").unwrap());
    assert_eq!(clone.changed(commit("HEAD")), ["src/a"]);
}

#[test]
fn what_is_missing_is_named() {
    let error = Project::folder().refusal(Auto);
    assert_eq!(error.kind, ErrorKind::Repository);
    assert!(error.cause.contains("not a git repository") && error.remedy.contains("git init"));
    let error = two_folders().with_env("PATH", "/nowhere:.").refusal(Auto);
    assert_eq!(error.cause, "the `git` program is not on PATH");
}

#[test]
fn afterpass_home_holds_everything() {
    let project = Project::folder();
    let home = project.with_env("AFTERPASS_HOME", "here").home();
    assert_eq!(home.config_file(), project.path("here/config.toml"));
    assert!(
        [home.state_dir(), home.cache_dir()].iter().all(|it| it.starts_with(project.path("here")))
    );
    assert_eq!(
        project.with_env("XDG_CACHE_HOME", "/c").home().cache_dir().to_str(),
        Some("/c/afterpass")
    );
    assert_eq!(Home::locate(&Default::default()).unwrap_err().kind, ErrorKind::Configuration);
}
