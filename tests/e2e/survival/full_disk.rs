//! The checkout and the state folder on a small file system, with ever more of it free.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::process::Command;

use super::{Littered, opposite};
use crate::sandbox::{Output, is_possible};

const INSIDE: &str = "AFTERPASS_TEST_ON_SMALL_DISK";
const PAGE: u64 = 4096;

/// Runs the calling test again, in a mount namespace in which its temporary folder is small.
fn run_on_small_disk() {
    let folder = tempfile::tempdir().unwrap();
    let inside = |program: &std::path::Path| {
        let mut command = Command::new("unshare");
        let script = r#"mount -t tmpfs -o size=4m small "$TMPDIR" && exec "$@""#;
        command.args(["--map-root-user", "--mount", "sh", "-c", script, "sh"]).arg(program);
        command.env("TMPDIR", folder.path()).env(INSIDE, "1");
        command
    };
    let can_mount = inside("true".as_ref()).output().is_ok_and(|it| it.status.success());
    if is_possible(can_mount, "a mount namespace") {
        let (mut test, thread) =
            (inside(&std::env::current_exe().unwrap()), std::thread::current());
        Output::of(test.args(["--exact", thread.name().unwrap()])).exits(0).prints("1 passed");
    }
}

impl Littered {
    /// Whether the command succeeded. If not, it must have named the cause.
    fn run_with_room(&self, command: &str, pages: u64) -> bool {
        let path = self.project.outside("ballast");
        let mut ballast = File::create(&path).unwrap();
        assert_eq!(
            ballast.write_all(&vec![1; 8 << 20]).unwrap_err().kind(),
            ErrorKind::StorageFull
        );
        ballast.set_len(ballast.metadata().unwrap().len() - pages * PAGE).unwrap();
        let Output { code, stdout, stderr } = self.project.run(command);
        fs::remove_file(path).unwrap();
        let said = stdout + &stderr;
        assert!(
            code == 0 || matches!(code, 2 | 3) && said.contains("No space left"),
            "{pages}: {said}"
        );
        code == 0
    }
}

#[test]
fn a_full_disk_is_named_and_leaves_all_or_nothing() {
    if std::env::var_os(INSIDE).is_none() {
        return run_on_small_disk();
    }
    let tree = Littered::new();
    for command in ["apply", "undo"] {
        let enough = (0..).find(|&pages| {
            let what = format!("{command} with {pages} pages");
            tree.settle(opposite(command), &what);
            let has_succeeded = tree.run_with_room(&format!("{command} --no-daemon"), pages);
            assert!(tree.is_applied(&what) == (command == "apply") || !has_succeeded, "{what}");
            has_succeeded
        });
        assert!(enough > Some(super::FILES as u64));
    }

    let patch = tree.project.json("show --no-daemon", 0)["patch"].clone();
    let enough = (0..).step_by(7).find(|&pages| {
        tree.forget();
        let has_succeeded = tree.run_with_room("clean", pages);
        assert!(!tree.is_applied(&format!("clean with {pages} pages")));
        let next = if has_succeeded { "show" } else { "clean" };
        assert_eq!(tree.project.json(next, 0)["patch"], patch, "{pages} pages");
        tree.project.run("daemon stop").exits(0);
        has_succeeded
    });
    assert!(enough > Some(0));
}
