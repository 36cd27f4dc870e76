//! What a snapshot holds, and which files count as changed or renamed.

use std::fs::File;
use std::time::UNIX_EPOCH;

use afterpass_protocol::ChangeSpec::{All, Auto};
use afterpass_workspace::{Change, EntryKind, Snapshot};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::project::{Project, base, commit, edited};

pub const ODD_NAMES: [&str; 9] =
    ["-dash", ":(top)x", "a b", "back\\slash", "new\nline", "quo\"te", "star*", "ta\tb", "файл"];

#[test]
fn odd_names_are_ordinary() {
    let project = Project::new(&ODD_NAMES.map(|name| (name, "old\n")));
    project.git("config core.autocrlf true");
    ODD_NAMES.iter().for_each(|name| project.write(name, "old\r\n"));
    assert!(project.uncommitted().is_empty());
    ODD_NAMES.iter().for_each(|name| project.write(name, name));
    assert_eq!(project.uncommitted(), ODD_NAMES);
    project.commit(&[]);
    let head = project.change(commit("HEAD")).head;
    assert!(ODD_NAMES.iter().all(|name| head.read(name).unwrap() == name.as_bytes()));
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8_is_reported_when_it_changes() {
    use std::os::unix::ffi::OsStrExt;
    let project = Project::new(&[("a", "1")]);
    std::fs::write(project.root.join(std::ffi::OsStr::from_bytes(b"caf\xE9")), "2").unwrap();
    let note = r#""caf\351" was skipped: its name is not UTF-8."#;
    assert_eq!(project.change(base("HEAD")).not_verified, [note]);
    project.commit(&[]);
    assert!(project.change(base("HEAD")).not_verified.is_empty());
}

#[test]
fn edits_that_git_is_told_to_overlook_are_seen() {
    let project = Project::new(&[("assumed", "1"), ("restamped", "1"), ("skipped", "1")]);
    project.git("update-index --assume-unchanged assumed");
    project.git("update-index --skip-worktree skipped");
    let modified = project.path("restamped").metadata().unwrap().modified().unwrap();
    ["assumed", "restamped", "skipped"].iter().for_each(|name| project.write(name, "2"));
    File::open(project.path("restamped")).unwrap().set_modified(modified).unwrap();
    assert_eq!(project.uncommitted(), ["assumed", "restamped", "skipped"]);
}

#[test]
fn modes_count_unless_the_file_system_has_none() {
    let project = Project::new(&[("run", "1"), ("a-b", "2"), ("a/b", "3"), ("a0", "4")]);
    project.set_mode("run", 0o755);
    let candidate = edited(&project.snapshot(), &[("run", Some("5"))]);
    assert_eq!(candidate.get("run").unwrap().kind, EntryKind::Executable);
    assert_eq!(project.uncommitted(), ["run"]);
    project.git("config core.fileMode false");
    assert!(project.uncommitted().is_empty());
    assert_eq!(project.snapshot().tree_id(), project.git("rev-parse HEAD^{tree}"));
}

#[test]
fn links_are_never_followed() {
    let project = Project::new(&[("folder/file", "1"), ("file", "2")]);
    std::fs::rename(project.path("folder"), project.path("../outside")).unwrap();
    project.link("folder", "../outside");
    project.remove("file");
    project.link("file", "../outside/file");
    let change = project.change(Auto);
    assert_eq!(change.summary.deleted, ["folder/file"]);
    assert!(change.head.entries().all(|(_, entry)| entry.kind == EntryKind::Symlink));
    assert_eq!(change.head.read("file").unwrap(), b"../outside/file");
}

#[test]
fn a_snapshot_outlives_edits_to_the_disk() {
    let project =
        Project::new(&[("edited", "1"), ("kept", "2"), ("removed", "3"), ("linked", "4")]);
    project.write("edited", "5");
    project.write("new", "6");
    let snapshot = project.snapshot();
    ["edited", "kept", "new"].iter().for_each(|name| project.write(name, "7"));
    ["removed", "linked"].iter().for_each(|name| project.remove(name));
    project.link("linked", "kept");
    let read = |(path, _)| snapshot.read(path).unwrap();
    assert_eq!(snapshot.entries().flat_map(read).collect::<Vec<_>>(), b"52463");
    assert_eq!(snapshot.size("removed"), Ok(1));
}

#[test]
fn converted_line_ends_are_no_change() {
    let origin = Project::new(&[("a", "1\n2\n"), ("b", "3\n")]);
    let by_setting = origin.cloned("setting", "-c core.autocrlf=true");
    origin.commit(&[(".gitattributes", "a text eol=crlf\n")]);
    for project in [by_setting, origin.cloned("attribute", "")] {
        let change = project.change(base("HEAD"));
        assert!(change.files.is_empty());
        assert_eq!(change.head.read("a").unwrap(), b"1\r\n2\r\n");
        project.write("a", "1\r\n2\r\n");
        assert!(project.uncommitted().is_empty());

        project.write("a", "1\r\nnew\r\n2\r\n");
        assert_eq!(change.head.read("a").unwrap(), b"1\r\n2\r\n");
        let change = project.change(Auto);
        assert_eq!((change.summary.lines_added, change.summary.lines_removed), (1, 0));
        let restored = edited(&change.head, &[("a", Some("1\r\n2\r\n"))]);
        assert!(change.with_head(restored).unwrap().files.is_empty());
    }
    origin.write("b", "3\r\n");
    assert_eq!(origin.uncommitted(), ["b"]);
}

#[test]
fn a_filtered_file_is_read_as_it_is_on_disk() {
    let digest = hex::encode(Sha256::digest("big"));
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 3\n");
    let project = Project::new(&[("asset", &pointer)]);
    project.git("config filter.lfs.clean false");
    project.write("asset", "big");
    project.write(".git/info/attributes", "secret filter=shout\n");
    project.write("../shout", "#!/bin/sh\ntr a-z A-Z\n");
    project.set_mode("../shout", 0o755);
    project.git("config filter.shout.clean ../shout");
    project.write("secret", "quiet");
    File::open(project.path("secret")).unwrap().set_modified(UNIX_EPOCH).unwrap();
    project.git("add secret");
    project.git("commit -m secret");

    let change = project.change(base("HEAD"));
    assert!(change.files.is_empty());
    assert_eq!(change.head.read("asset").unwrap(), b"big");
    assert_eq!(change.head.read("secret").unwrap(), b"quiet");
    assert_eq!(change.base.read("secret").unwrap(), b"QUIET");
}

#[test]
fn a_large_file_stays_on_disk() {
    let project = Project::new(&[]);
    File::create(project.path("dump")).unwrap().set_len(5 << 20).unwrap();
    let head = project.change(All).head;
    assert_eq!(head.get("dump").unwrap().id.to_string(), project.git("hash-object dump"));
    project.write("dump", "gone");
    assert_eq!(head.size("dump"), Ok(5 << 20));
    assert_eq!(head.read("dump").unwrap_err().cause, "dump changed while Afterpass was reading it");
}

#[test]
fn many_threads_read_one_commit() {
    let project = Project::new(&[]);
    (0..200)
        .for_each(|number| project.write(&number.to_string(), number.to_string().repeat(number)));
    project.commit(&[]);
    let head = project.change(commit("HEAD")).head;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(8).build().unwrap();
    pool.install(|| {
        (0..200).into_par_iter().for_each(|number| {
            let name = number.to_string();
            assert_eq!(head.read(&name).unwrap(), name.repeat(number).as_bytes());
            assert_eq!(head.size(&name), Ok((name.len() * number) as u64));
        });
    });
}

fn module(number: usize) -> String {
    format!(
        "import os\n\ndef one_{number}():\n    return {number}\ndef two_{number}():\n    pass\n"
    )
}

#[test]
fn renames_survive_edits_and_need_no_staging() {
    let (one, two, three) = (module(1), module(2), module(3));
    let project = Project::new(&[("one", &one), ("two", &two), ("three", &three), ("empty", "")]);
    ["one", "two", "three", "empty"].iter().for_each(|name| project.remove(name));
    project.write("a/copy", &one);
    project.write("z/one", &one);
    project.write("second", two + "extra = 1\n");
    project.write("unrelated", module(4));
    project.write("blank", "");
    let summary = project.change(Auto).summary;
    let renamed: Vec<_> = summary.renamed.iter().map(|(new, old)| (&**new, &**old)).collect();
    assert_eq!(renamed, [("second", "two"), ("z/one", "one")]);
    assert_eq!(summary.deleted, ["empty", "three"]);
}

#[test]
fn thousands_of_edited_files_are_paired() {
    let tree = |prefix: &str, extra: &str| {
        let file = |n| (format!("{prefix}{n}"), Some((module(n) + extra).into_bytes()));
        Snapshot::default().with_files((0..3000).map(file))
    };
    let change = Change::between(tree("old", ""), tree("new", "x\n"), Default::default()).unwrap();
    assert_eq!((change.summary.renamed.len(), change.summary.lines_added), (3000, 3000));
    assert!(change.summary.renamed.iter().all(|(new, old)| new[3..] == old[3..]));
}

#[test]
fn generated_marks_agree_with_git() {
    let root = "*.pb.go linguist-generated\n/dist/** linguist-vendored=true\n\
                \"a b\" linguist-generated\r\nkeep.pb.go -linguist-generated\nlib/ linguist-vendored\n";
    let project = Project::new(&[
        (".gitattributes", root),
        ("own/.gitattributes", "* linguist-generated=false"),
    ]);
    let marked = ["x/a.pb.go", "dist/x/y.js", "a b"];
    let unmarked = ["keep.pb.go", "own/a.pb.go", "x/dist/y.js", "lib/a"];
    let change = project.cloned("bare", "--bare").change(commit("HEAD"));
    let found = change.marked_generated(&[&marked[..], &unmarked].concat()).unwrap();
    assert_eq!(found, marked.map(String::from).into());
    let by_git = project.git(&format!("check-attr --all {}", unmarked.join(" ")));
    assert!(!by_git.contains(": set") && !by_git.contains(": true"), "{by_git}");
}
