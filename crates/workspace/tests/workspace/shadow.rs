//! A shadow copy equals its snapshot, whatever happened in it before.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use afterpass_protocol::ErrorKind;
use afterpass_workspace::Shadow;

use crate::project::{Project, commit, edited};
use crate::snapshots::ODD_NAMES;

/// The copy, synced to the working tree, and a way to meddle with it.
fn synced(project: &Project) -> (Shadow, Project) {
    let mut shadow = Shadow::open(&project.home(), &project.repository()).unwrap();
    shadow.sync(&project.snapshot()).unwrap();
    let copy = project.at(shadow.root().to_str().unwrap());
    (shadow, copy)
}

fn names(copy: &Project) -> Vec<String> {
    copy.listing().into_keys().collect()
}

#[test]
fn a_copy_is_kept_and_only_differences_are_written() {
    let project = Project::new(&[("same", "1"), ("edited", "2")]);
    project.set_mode("same", 0o755);
    std::fs::File::create(project.path("large")).unwrap().set_len(5 << 20).unwrap();
    let (first, copy) = synced(&project);
    assert!(first.root().starts_with(project.home().cache_dir()));
    assert_eq!(first.origin(), Some(&*project.root));
    assert_ne!(synced(&project).0.root(), first.root());
    let before = copy.listing();
    drop(first);

    project.write("edited", "3");
    let original = project.listing();
    assert_eq!(synced(&project).0.root(), copy.root);
    assert_eq!((copy.read("edited"), copy.mode("same") & 0o100), ("3".into(), 0o100));
    assert_eq!(copy.listing()["same"], before["same"]);
    assert_eq!(copy.read("large").len(), 5 << 20);
    assert_eq!(project.listing(), original);
}

#[test]
fn what_a_run_did_is_undone_except_for_ignored_output() {
    let project =
        Project::new(&[(".gitignore", "build/\n*.log\n"), ("a", "1"), ("b", "2"), ("d/c", "3")]);
    let (mut shadow, copy) = synced(&project);
    copy.write("a", "9");
    copy.remove("b");
    copy.set_mode("d/c", 0o755);
    for stray in
        ["build/out", "d/stray", "x/y/stray", "z/run.log", "z/stray"].iter().chain(&ODD_NAMES)
    {
        copy.write(stray, "");
    }
    copy.git("init d");
    copy.set_mode("x/y", 0o500);
    shadow.sync(&project.snapshot()).unwrap();
    let expected = [".gitignore", "a", "b", "build", "build/out", "d", "d/c", "z", "z/run.log"];
    assert_eq!(names(&copy), expected);
    assert_eq!((copy.read("a"), copy.mode("d/c") & 0o111), ("1".into(), 0));
}

#[test]
fn a_deleted_package_leaves_no_folder_behind() {
    let project = Project::new(&[("a/b/module.py", "1"), ("forced.log", "2")]);
    project.write(".gitignore", "__pycache__/\n*.log\n");
    let (mut shadow, copy) = synced(&project);
    copy.write("a/b/__pycache__/module.pyc", "");
    let without = edited(&project.snapshot(), &[("a/b/module.py", None), ("forced.log", None)]);
    shadow.sync(&without).unwrap();
    assert_eq!(names(&copy), [".gitignore"]);
}

#[test]
fn files_folders_and_links_trade_places_without_touching_what_links_point_to() {
    let project = Project::new(&[("keep", "")]);
    project.write("../outside/inner", "precious");
    let outside = project.at("../outside");
    let untouched = outside.listing();
    project.link("x", &outside.root);
    let link = project.snapshot();
    let none = edited(&link, &[("x", None)]);
    let (file, folder) =
        (edited(&none, &[("x", Some("1"))]), edited(&none, &[("x/inner", Some("2"))]));
    let (mut shadow, copy) = synced(&project);
    for snapshot in [&folder, &file, &folder, &link, &file, &link, &folder] {
        shadow.sync(snapshot).unwrap();
        let view = copy.with_env("GIT_DIR", project.path(".git").to_str().unwrap());
        assert_eq!(view.snapshot().tree_id(), snapshot.tree_id());
    }
    copy.remove("x");
    copy.link("x", &outside.root);
    shadow.sync(&none).unwrap();
    assert_eq!(names(&copy), ["keep"]);
    let escaping = edited(&none, &[("../escaped", Some(""))]);
    assert_eq!(shadow.sync(&escaping).unwrap_err().kind, ErrorKind::Refused);
    assert_eq!(outside.listing(), untouched);
}

#[test]
fn each_version_has_its_own_second_and_none_is_in_the_future() {
    let project = Project::new(&[("a.py", "1")]);
    let (mut shadow, copy) = synced(&project);
    let mut seconds = BTreeSet::from([copy.listing()["a.py"].0]);
    for text in [Some("2"), None, Some("1")] {
        let start = SystemTime::now();
        shadow.sync(&edited(&project.snapshot(), &[("a.py", text)])).unwrap();
        if let Ok(metadata) = copy.path("a.py").metadata() {
            assert!((start..=SystemTime::now()).contains(&metadata.modified().unwrap()));
            assert!(seconds.insert(copy.listing()["a.py"].0));
        }
    }
}

#[test]
fn a_sync_that_stopped_half_way_is_made_good() {
    let project = Project::new(&[("a", "1"), (".gitignore", "*.log\n")]);
    let (mut shadow, copy) = synced(&project);
    std::fs::File::create(project.path("z")).unwrap().set_len(5 << 20).unwrap();
    let doomed = edited(&project.snapshot(), &[("a", Some("2")), ("b.log", Some("3"))]);
    project.remove("z");
    assert!(shadow.sync(&doomed).is_err());
    drop(shadow);
    assert_eq!(names(&synced(&project).1), [".gitignore", "a"]);
    assert_eq!(copy.read("a"), "1");

    copy.write("../../manifest.json", "{\"files\":");
    copy.write("unaccounted.log", "");
    assert_eq!(names(&synced(&project).1), [".gitignore", "a"]);
}

#[test]
fn submodules_come_along_at_the_snapshots_commit() {
    let (project, library) = (Project::new(&[("a", "1")]), Project::new(&[("code", "old")]));
    project.git(&format!(
        "-c protocol.file.allow=always submodule add {} lib",
        library.root.display()
    ));
    project.commit(&[]);
    project.at("lib").commit(&[("code", "new")]);
    project.write("lib/draft", "2");
    let (mut shadow, copy) = synced(&project);
    assert_eq!([copy.read("lib/code"), copy.read("lib/draft")], ["new", "2"]);
    shadow.sync(&project.change(commit("HEAD")).head).unwrap();
    assert_eq!(names(&copy), [".gitmodules", "a", "lib", "lib/code"]);
    assert_eq!(copy.read("lib/code"), "old");
}

#[test]
fn a_bare_repository_has_copies_too() {
    let bare = Project::new(&[("a", "1"), (".gitignore", "out\n")]).cloned("bare", "--bare");
    let mut shadow = Shadow::open(&bare.home(), &bare.repository()).unwrap();
    let (copy, head) = (bare.at(shadow.root().to_str().unwrap()), bare.change(commit("HEAD")).head);
    shadow.sync(&head).unwrap();
    ["out", "stray"].iter().for_each(|name| copy.write(name, ""));
    shadow.sync(&head).unwrap();
    assert_eq!(names(&copy), [".gitignore", "a", "out"]);
}

#[test]
fn a_copy_that_lay_unused_goes_unless_it_is_held() {
    let project = Project::new(&[("file", "1")]);
    let open = |purpose, days: u64| {
        let mut shadow = Shadow::open_for(purpose, &project.home(), &project.repository()).unwrap();
        shadow.sync(&project.snapshot()).unwrap();
        let lock = std::fs::File::open(shadow.side_dir().with_file_name("lock")).unwrap();
        lock.set_modified(SystemTime::now() - Duration::from_secs(days * 24 * 3600)).unwrap();
        shadow
    };
    let (held, recent) = (open("held", 15), open("recent", 13).root().to_owned());
    let old = open("old", 15).root().to_owned();
    std::os::unix::fs::symlink(&*project.root, old.join("lent")).unwrap();

    drop(synced(&project));
    assert_eq!(
        [held.root(), &recent, &old].map(|it| it.join("file").exists()),
        [true, true, false]
    );
    assert_eq!(project.read("file"), "1");
    assert!(open("old", 0).root().join("file").exists());
}
