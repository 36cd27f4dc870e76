//! Stops a write, and then its rollback, at each point where a kill could.

use std::fs;
use std::path::{Path, PathBuf};

use afterpass_protocol::{Error, Result};
use tempfile::TempDir;

use super::journal::{Journal, Step};
use super::roll_back;
use super::target::{self, Version};

/// Path, text before and text after.
const EDITS: [(&str, Option<&str>, Option<&str>); 4] = [
    ("first", Some("a\nx\nb\n"), Some("a\nb\n")),
    ("deleted", Some("1\n"), None),
    ("new/file", None, Some("2\n")),
    ("last", Some("a\nx\nb\n"), Some("a\nb\n")),
];
const CHECKPOINTS: usize = 2 * EDITS.len() + 1;

fn stop_after(mut count: usize) -> impl FnMut() -> Result<()> {
    move || {
        count = count.checked_sub(1).ok_or_else(|| Error::internal("killed"))?;
        Ok(())
    }
}

/// The working tree and the journal.
fn killed_after(count: usize) -> (TempDir, PathBuf, PathBuf) {
    let sandbox = TempDir::new().unwrap();
    let (root, file) = (sandbox.path().join("root"), sandbox.path().join("journal"));
    fs::create_dir(&root).unwrap();
    let steps = EDITS.map(|(path, old, new)| {
        old.inspect(|old| fs::write(root.join(path), old).unwrap());
        let new = new.map(|new| Version { bytes: new.into(), mode: None });
        Step { path: path.into(), old: target::read(&root, path).unwrap(), new }
    });
    Journal::new(steps.into(), None).commit(&root, &file, &mut stop_after(count)).unwrap_err();
    (sandbox, root, file)
}

fn read(root: &Path, path: &str) -> Option<String> {
    fs::read_to_string(root.join(path)).ok()
}

#[test]
fn every_kill_is_rolled_back_even_if_the_rollback_is_killed_too() {
    for (first, second) in (0..CHECKPOINTS).flat_map(|it| (0..EDITS.len()).map(move |n| (it, n))) {
        let (_sandbox, root, file) = killed_after(first);
        let journal = Journal::load(&file).unwrap().unwrap();
        let finished = journal.roll_back(&root, &file, &mut stop_after(second)).is_ok();
        assert_eq!(finished, !file.exists());
        roll_back(&root, &file).unwrap();
        assert!(EDITS.iter().all(|&(path, old, _)| read(&root, path).as_deref() == old));
        assert_eq!((fs::read_dir(&root).unwrap().count(), file.exists()), (3, false));
    }
}

#[test]
fn edits_made_after_the_kill_are_kept() {
    for count in 0..CHECKPOINTS {
        let (_sandbox, root, file) = killed_after(count);
        for path in ["first", "last"] {
            fs::write(root.join(path), read(&root, path).unwrap().replace('b', "B")).unwrap();
        }
        roll_back(&root, &file).unwrap();
        assert_eq!(["first", "last"].map(|path| read(&root, path).unwrap()), ["a\nx\nB\n"; 2]);
    }
}

#[test]
fn an_edit_in_the_way_is_left_alone_and_named_once() {
    let (_sandbox, root, file) = killed_after(CHECKPOINTS - 1);
    fs::write(root.join("first"), "rewritten\n").unwrap();
    let error = roll_back(&root, &file).unwrap_err();
    assert!(error.cause.ends_with(": first"), "{error}");
    let kept = error.remedy.split_once(" are in ").unwrap().1.trim_end_matches('.');
    assert_eq!(read(Path::new(kept), "first").unwrap(), "a\nx\nb\n");
    assert_eq!(["first", "last"].map(|it| read(&root, it).unwrap()), ["rewritten\n", "a\nx\nb\n"]);
    assert_eq!(roll_back(&root, &file), Ok(()));
}

#[test]
fn unasked_recovery_leaves_what_the_user_has_edited_or_committed() {
    let settle = |root: &Path, file: &Path, head: Option<&str>| {
        let journal = Journal::load(file).unwrap().unwrap();
        journal.settle_if_untouched(root, file, head.map(str::to_owned)).unwrap();
        (["first", "last"].map(|it| read(root, it).unwrap()), file.exists())
    };
    let [old, new] = ["a\nx\nb\n", "a\nb\n"].map(str::to_owned);
    let (_sandbox, root, file) = killed_after(CHECKPOINTS - 2);
    assert_eq!(settle(&root, &file, Some("later")), ([new.clone(), old.clone()], true));
    fs::write(root.join("first"), "edited\n").unwrap();
    assert_eq!(settle(&root, &file, None), (["edited\n".to_owned(), old.clone()], true));
    fs::write(root.join("first"), &new).unwrap();
    assert_eq!(settle(&root, &file, None), ([old.clone(), old], false));

    let (_sandbox, root, file) = killed_after(CHECKPOINTS - 1);
    assert_eq!(settle(&root, &file, Some("later")), ([new.clone(), new], false));
}
