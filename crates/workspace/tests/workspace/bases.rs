//! Which base and head each kind of request takes.

use afterpass_protocol::ChangeSpec::{All, Auto, Staged};
use afterpass_protocol::ErrorKind;

use crate::project::{Project, base, commit};

/// `main` has `old` and `later`; `feature`, which is checked out, left it in between.
fn forked() -> Project {
    let project = Project::new(&[("old", "1\n"), (".gitignore", "ignored\n")]);
    project.git("branch feature");
    project.commit(&[("later", "2\n")]);
    project.git("switch feature");
    project.commit(&[("committed", "3\n4\n")]);
    project
}

#[test]
fn a_branch_is_compared_with_its_merge_base() {
    let project = forked();
    project.write("untracked", "5\n");
    project.write("ignored", "6\n");
    project.write("old", "7\n");
    let summary = project.change(Auto).summary;
    assert_eq!(summary.files, ["committed", "old", "untracked"]);
    assert_eq!(summary.base, project.git("rev-parse main~1"));
    assert_eq!(
        (&*summary.head, &*summary.base_reason),
        ("working-tree", "the merge base with main")
    );
    assert_eq!((summary.lines_added, summary.lines_removed), (4, 1));
    assert_eq!(project.changed(base("main")), summary.files);
    assert_eq!(project.changed(All), [".gitignore", "committed", "old", "untracked"]);
}

#[test]
fn the_default_branch_takes_its_upstream_then_head_then_the_parent() {
    let origin = Project::new(&[("a", "1")]);
    origin.commit(&[("b", "2")]);
    let clone = origin.cloned("clone", "");
    assert_eq!(clone.change(Auto).summary.base_name, "HEAD~1");
    assert_eq!(clone.changed(Auto), ["b"]);

    origin.commit(&[("theirs", "3")]);
    clone.git("fetch");
    clone.write("c", "4");
    assert_eq!(clone.change(Auto).summary.base_name, "HEAD");
    assert_eq!(clone.changed(Auto), ["c"]);

    clone.commit(&[]);
    clone.commit(&[("d", "5")]);
    assert_eq!(clone.change(Auto).summary.base_name, "origin/main");
    assert_eq!(clone.changed(Auto), ["c", "d"]);
}

#[test]
fn the_default_branch_is_found_under_any_name() {
    let base_name = |project: &Project| {
        project.git("switch -c feature");
        project.commit(&[("one", "1")]);
        project.commit(&[("two", "2")]);
        assert_eq!(project.changed(Auto), ["one", "two"]);
        project.change(Auto).summary.base_name
    };
    let named = |name: &str| {
        let project = Project::new(&[("a", "1")]);
        project.git(&format!("branch -m {name}"));
        project
    };
    for name in ["master", "trunk", "develop"] {
        assert_eq!(base_name(&named(name)), name);
    }
    let project = named("stable/2");
    assert_eq!(base_name(&project.cloned("usual", "")), "stable/2");
    assert_eq!(base_name(&project.cloned("other", "--origin company")), "stable/2");
    assert!(project.change(Auto).summary.base_reason.contains("first commit"));
    project.git("config init.defaultBranch stable/2");
    assert_eq!(base_name(&project), "stable/2");
}

#[test]
fn a_stale_copy_of_the_default_branch_is_passed_over() {
    let origin = Project::new(&[("a", "1")]);
    let (behind, ahead) = (origin.cloned("behind", ""), origin.cloned("ahead", ""));
    origin.commit(&[("theirs", "2")]);
    behind.git("fetch");
    behind.git("switch -c feature origin/main");
    ahead.commit(&[("unpushed", "3")]);
    ahead.git("switch -c feature");
    for project in [behind, ahead] {
        project.commit(&[("mine", "4")]);
        assert_eq!(project.changed(Auto), ["mine"]);
    }
}

#[test]
fn staged_reads_the_index_alone() {
    let project = Project::new(&[("a", "1\n")]);
    project.write("a", "staged\n");
    project.git("add a");
    project.write("a", "later\n");
    project.write("promised", "2\n");
    project.git("add --intent-to-add promised");
    let change = project.change(Staged);
    assert_eq!(change.summary.files, ["a"]);
    assert_eq!(
        (change.head.read("a").unwrap(), change.head.size("a")),
        (b"staged\n".into(), Ok(7))
    );
    assert_eq!(project.change(Auto).head.read("promised").unwrap(), b"2\n");
}

#[test]
fn a_commit_needs_no_checkout() {
    let project = forked();
    project.git("merge main");
    project.git("tag -a v1 -m v1");
    let bare = project.cloned("bare", "--bare");
    assert_eq!(bare.repository().root(), None);
    assert_eq!(bare.changed(commit("v1")), ["later"]);
    assert_eq!(bare.changed(commit("main~1")), [".gitignore", "old"]);
    assert_eq!(bare.change(commit("v1")).summary.head, project.git("rev-parse HEAD"));
    assert!(bare.refusal(Auto).remedy.contains("--commit"));
}

#[test]
fn before_the_first_commit_everything_is_new() {
    let project = Project::new(&[]);
    assert!(project.changed(Auto).is_empty());
    project.write("a", "1");
    project.write("b", "2");
    project.git("add a");
    assert_eq!(project.changed(Auto), ["a", "b"]);
    assert_eq!(project.changed(Staged), ["a"]);
    assert_eq!(project.change(Auto).summary.base, project.git("hash-object -t tree /dev/null"));
    assert!(project.refusal(base("main")).cause.contains("no commit yet"));
    project.commit(&[]);
    assert_eq!(project.changed(Auto), ["a", "b"]);
}

#[test]
fn a_detached_head_works_on_and_off_the_default_branch() {
    let project = forked();
    project.commit(&[("more", "5")]);
    project.git("switch --detach");
    assert_eq!(project.changed(Auto), ["committed", "more"]);
    project.git("switch --detach main");
    assert_eq!(project.changed(Auto), ["later"]);
}

#[test]
fn a_merge_in_progress_leaves_out_what_came_from_the_base() {
    let project = forked();
    project.commit(&[("old", "ours\n")]);
    project.git("switch main");
    project.commit(&[("old", "theirs\n")]);
    project.git("switch feature");
    assert!(!project.try_git("merge main").status.success());
    let change = project.change(Auto);
    assert_eq!(change.summary.files, ["committed", "old"]);
    assert!(change.head.read("old").unwrap().starts_with(b"<<<<<<<"));
    assert_eq!(project.refusal(Staged).cause, "old has an unresolved merge conflict");
}

#[test]
fn a_shallow_clone_is_told_a_command_that_works() {
    let origin = forked();
    let cases = [
        ("--depth 1", Auto),
        ("--depth 1 --no-single-branch", Auto),
        ("--depth 1", base("origin/main")),
        ("--depth 1", commit("HEAD")),
    ];
    origin.git("switch main");
    for (number, (options, spec)) in cases.into_iter().enumerate() {
        let clone = origin.cloned(&format!("clone{number}"), &format!("{options} -b feature"));
        let error = clone.refusal(spec.clone());
        assert_eq!(error.kind, ErrorKind::Revision);
        let command = error.remedy.split('`').nth(1).unwrap().replace('\'', "");
        clone.git(command.strip_prefix("git ").unwrap());
        assert_eq!(clone.changed(spec), ["committed"]);
    }
}

#[test]
fn a_bad_revision_is_named() {
    let project = forked();
    for revision in ["nothing", "--output=leak", "-", "", "^HEAD", "HEAD:old", "main..HEAD", "a\0"]
    {
        for error in [project.refusal(base(revision)), project.refusal(commit(revision))] {
            assert_eq!(error.kind, ErrorKind::Revision, "{revision}");
            assert!(error.cause.contains(revision));
        }
    }
    assert_eq!(project.refusal(base("mian")).remedy, "Did you mean `main`?");
    assert_eq!(
        project.cloned("clone", "").refusal(base("main")).remedy,
        "Did you mean `origin/main`?"
    );
    project.git("switch --orphan pages");
    project.commit(&[("page", "1")]);
    assert_eq!(project.refusal(Auto).cause, "HEAD and main share no history");
}
