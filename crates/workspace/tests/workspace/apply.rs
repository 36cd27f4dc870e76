//! Applying and undoing, around the user's own edits.

use afterpass_protocol::{ErrorKind, Result};
use afterpass_workspace::{Applied, FileEdit, apply_edits};
use proptest::prelude::*;

use crate::project::{Project, seeded};

fn edit(path: &str, before: Option<&str>, after: Option<&str>) -> FileEdit {
    FileEdit { path: path.into(), before: before.map(Into::into), after: after.map(Into::into) }
}

fn apply(project: &Project, edits: &[FileEdit]) -> Result<Applied> {
    apply_edits(&project.home(), &project.repository(), edits)
}

fn undo(project: &Project, edits: &[FileEdit]) -> Result<Applied> {
    let swap = |it: FileEdit| FileEdit { before: it.after, after: it.before, ..it };
    apply(project, &edits.iter().cloned().map(swap).collect::<Vec<_>>())
}

/// The merged bytes, once it is shown that undo restores `current`.
fn round_trip(project: &Project, [before, after, current]: [&[u8]; 3]) -> Result<Vec<u8>> {
    let edits =
        [FileEdit { path: "f".into(), before: Some(before.into()), after: Some(after.into()) }];
    project.write("f", current);
    let read = || std::fs::read(project.path("f")).unwrap();
    let applied = apply(project, &edits).inspect_err(|_| assert_eq!(read(), current))?;
    let merged = read();
    if !applied.written.is_empty() {
        undo(project, &edits).unwrap();
        assert_eq!(read(), current);
    }
    Ok(merged)
}

#[test]
fn files_are_edited_created_and_deleted_and_all_of_it_is_undone() {
    let project = Project::new(&[("script", "1\n"), ("old/tool", "2\n")]);
    project.set_mode("script", 0o750);
    project.set_mode("old/tool", 0o700);
    let names = || project.listing().into_keys().collect::<Vec<_>>();
    let original = names();
    let edits = [
        edit("script", Some("1\n"), Some("3\n")),
        edit("old/tool", Some("2\n"), None),
        edit("new/deep/file", None, Some("4\n")),
    ];
    let applied = apply(&project, &edits).unwrap();
    assert_eq!((applied.written.len(), applied.merged.len()), (3, 0));
    assert_eq!((project.read("script"), project.mode("script")), ("3\n".into(), 0o750));
    assert_eq!(project.uncommitted(), ["new/deep/file", "old/tool", "script"]);
    assert_eq!(apply(&project, &edits).unwrap(), Applied::default());

    undo(&project, &edits).unwrap();
    assert_eq!((project.read("script"), project.read("old/tool")), ("1\n".into(), "2\n".into()));
    assert_eq!((names(), project.mode("old/tool")), (original, 0o700));
}

#[test]
fn neighbouring_edits_merge_byte_for_byte() {
    let project = Project::new(&[]);
    let cases: [[&[u8]; 4]; 9] = [
        [b"a\nx\nb\n", b"a\nb\n", b"A\nx\nB\n", b"A\nB\n"],
        [b"a\nx\nb\n", b"a\nb\n", b"a\nu\nx\nv\nb\n", b"a\nu\nv\nb\n"],
        [b"a\nx\nb\n", b"a\nX\nb\n", b"x\n", b"X\n"],
        [b"x\na\ny\n", b"a\n", b"a\ny\n", b"a\n"],
        [b"x\n\xE9\r\nb", b"\xE9\r\nb", b"x\n\xE9\r\n\xFF", b"\xE9\r\n\xFF"],
        [b"\xEF\xBB\xBFa\nx\nb", b"\xEF\xBB\xBFa\nb", b"\xEF\xBB\xBFA\nx\nb", b"\xEF\xBB\xBFA\nb"],
        [b"a\nx\nb\n", b"a\ny\nb\n", b"a\r\nx\r\nb\r\n", b"a\r\ny\r\nb\r\n"],
        [b"a\nx\nb\n", b"a\ny\nb\n", b"a\r\nx\r\nB\r\n", b"a\r\ny\r\nB\r\n"],
        [b"a\r\nx\r\n", b"a\r\ny\r\n", b"A\nx\n", b"A\ny\n"],
    ];
    for [before, after, current, expected] in cases {
        assert_eq!(round_trip(&project, [before, after, current]).unwrap(), expected);
    }
    let [before, after, current, expected] =
        ["é\nx\nb\n", "é\nb\n", "é\nx\nЖ\n", "é\nЖ\n"].map(|text| {
            format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
        });
    assert_eq!(round_trip(&project, [&before, &after, &current]).unwrap(), expected);
}

#[test]
fn undo_keeps_edits_made_after_apply() {
    let project = Project::new(&[("f", "a\nx\nb\n")]);
    let edits = [edit("f", Some("a\nx\nb\n"), Some("a\nb\n"))];
    apply(&project, &edits).unwrap();
    project.write("f", "a\nB\n");
    assert_eq!(undo(&project, &edits).unwrap().merged, ["f"]);
    assert_eq!(project.read("f"), "a\nx\nB\n");
}

#[test]
fn every_conflict_is_named_and_nothing_is_written() {
    let project = Project::new(&[
        ("fine", "1\n"),
        ("lines", "0\na\nY\nZ\nb\n"),
        ("taken", "2"),
        ("kept", "3"),
    ]);
    let before = project.listing();
    let edits = [
        edit("fine", Some("1\n"), Some("")),
        edit("lines", Some("a\nx\nb\n"), Some("a\nb\n")),
        edit("taken", None, Some("4")),
        edit("kept", Some("5"), None),
        edit("gone", Some("6"), Some("7")),
    ];
    let error = apply(&project, &edits).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Conflict);
    assert!(
        ["lines:3-4", "taken (", "kept (", "gone ("].iter().all(|it| error.cause.contains(it)),
        "{error}"
    );
    assert_eq!(project.listing(), before);
}

#[test]
fn a_merge_never_doubles_or_joins_lines() {
    let project = Project::new(&[]);
    let cases: [[&[u8]; 3]; 3] = [
        [b"a\nb\n", b"a\nx\nb\n", b"a\nx\nB\n"],
        [b"a\n", b"A", b"a\nb\n"],
        [b"a\n\0\nb\n", b"A\n\0\nb\n", b"a\n\0\nB\n"],
    ];
    for case in cases {
        assert_eq!(round_trip(&project, case).unwrap_err().kind, ErrorKind::Conflict);
    }
}

#[test]
fn nothing_is_written_through_a_link_or_outside_the_root() {
    let project = Project::new(&[("file", "1"), ("folder/file", "2")]);
    project.write("../outside/file", "1");
    project.link("link", "../outside/file");
    project.link("door", "../outside");
    let (before, absolute) = (project.at("..").listing(), project.path("../outside/new"));
    let paths = ["link", "door/new", "../outside/new", ".git/new", "", "folder", "file/x", "file"];
    for path in paths.into_iter().chain(absolute.to_str()) {
        let edits = [edit("file", Some("1"), Some("3")), edit(path, None, Some("3"))];
        assert_eq!(apply(&project, &edits).unwrap_err().kind, ErrorKind::Refused, "{path}");
    }
    let after = project.at("..").listing();
    assert!(before.iter().all(|(path, time)| after[path] == *time));
}

#[test]
fn a_write_that_fails_half_way_is_rolled_back() {
    let project = Project::new(&[("a", "1")]);
    // The second new file needs a folder where the first is to go.
    let edits =
        [edit("a", Some("1"), Some("2")), edit("b", None, Some("")), edit("b/c", None, Some(""))];
    assert!(apply(&project, &edits).is_err());
    assert!(project.uncommitted().is_empty() && !project.path("b").exists());
}

#[test]
fn applies_at_the_same_time_take_turns() {
    let project = Project::new(&[("f", "0\n1\n2\n3\n")]);
    std::thread::scope(|scope| {
        for digit in ["0", "1", "2", "3"] {
            let after = "0\n1\n2\n3\n".replace(digit, &digit.repeat(2));
            let (project, edits) = (&project, [edit("f", Some("0\n1\n2\n3\n"), Some(&after))]);
            scope.spawn(move || apply(project, &edits).unwrap());
        }
    });
    assert_eq!(project.read("f"), "00\n11\n22\n33\n");
}

proptest! {
    #![proptest_config(seeded(30))]

    /// Each line is kept or rewritten by one side, or deleted by the patch.
    #[test]
    fn edits_to_different_lines_always_merge(fates in prop::collection::vec(0..4, 1..12)) {
        let text = |ours: bool, theirs: bool| -> Vec<u8> {
            let line = |(number, fate): (usize, &i32)| match fate {
                1 if ours => format!("ours {number}\n"),
                2 if ours => String::new(),
                3 if theirs => format!("theirs {number}\n"),
                _ => format!("line {number}\n"),
            };
            fates.iter().enumerate().map(line).collect::<String>().into()
        };
        let versions = [&text(false, false)[..], &text(true, false), &text(false, true)];
        prop_assert_eq!(round_trip(&Project::new(&[]), versions), Ok(text(true, true)));
    }
}
