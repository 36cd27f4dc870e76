//! `SIGKILL` at 200 seeded system calls that write, which strace delivers.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use super::{Littered, opposite};
use crate::sandbox::Output;

const WRITES: &str = "write,pwrite64,?rename,?renameat,renameat2,?unlink,unlinkat,?mkdir,mkdirat,\
                      fsync,fdatasync,ftruncate,fchmod,fchown,flock,utimensat";

/// A system call, and which of a thread's calls of it.
type Point = (String, usize);

impl Littered {
    fn traced(&self, command: &str, options: &[&str]) -> Output {
        let mut strace = self.project.pinned("strace");
        strace.args(["-f", "-qq", "--detach-on=execve", "-e", &format!("trace={WRITES}")]);
        strace.args(options).arg("-o").arg(self.project.outside("trace"));
        Output::of(strace.args([env!("CARGO_BIN_EXE_afterpass"), command, "--no-daemon"]))
    }

    /// Lets the command run to its end, and gives all its points in a seeded order.
    fn points(&self, command: &str) -> Vec<Point> {
        self.traced(command, &[]).exits(0);
        let trace = fs::read_to_string(self.project.outside("trace")).unwrap();
        let (mut counts, mut points) = (BTreeMap::new(), BTreeSet::new());
        for line in trace.lines().filter(|it| !it.contains("resumed>")) {
            let Some((start, _)) = line.split_once('(') else { continue };
            let [thread, call] = Vec::from_iter(start.split_whitespace())[..] else { continue };
            let count = counts.entry((thread, call)).or_insert(0);
            *count += 1;
            points.insert((call.to_owned(), *count));
        }
        let mut points = Vec::from_iter(points);
        fastrand::Rng::with_seed(1).shuffle(&mut points);
        points
    }

    /// `false` if this run did not get there.
    fn kill(&self, command: &str, (call, number): &Point) -> bool {
        let injection = format!("inject={call}:signal=KILL:when={number}");
        self.traced(command, &["-e", &injection]).code == -1
    }
}

fn kill_while_writing(command: &str) {
    let tree = Littered::new();
    tree.settle(opposite(command), "nothing");
    let (mut outcomes, points) = (Vec::new(), tree.points(command));
    let mut last = "nothing".to_owned();
    for point in points {
        tree.settle(opposite(command), &last);
        last = format!("a kill of {command} at {point:?}");
        if tree.kill(command, &point) {
            outcomes.push(tree.is_applied(&last));
        }
    }
    tree.settle(command, &last);
    assert!(outcomes.len() >= 75, "only {} kills", outcomes.len());
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}

#[test]
fn a_killed_apply_leaves_all_or_nothing() {
    needs!("strace");
    kill_while_writing("apply");
}

#[test]
fn a_killed_undo_leaves_all_or_nothing() {
    needs!("strace");
    kill_while_writing("undo");
}

#[test]
fn a_killed_clean_touches_nothing_and_spoils_no_later_one() {
    needs!("strace");
    let tree = Littered::new();
    tree.forget();
    let points = tree.points("clean");
    // A session mostly waits for its files to get a second of their own.
    std::thread::scope(|scope| {
        for share in points.chunks(points.len().div_ceil(5)) {
            scope.spawn(|| kill_clean(share, 10));
        }
    });
}

fn kill_clean(points: &[Point], kills: usize) {
    let tree = Littered::new();
    let json = |command: &str| tree.project.json(&format!("{command} --no-daemon"), 0);
    let patch = json("show")["patch"].clone();
    let is_survived = |point: &&Point| {
        tree.forget();
        let is_killed = tree.kill("clean", point);
        assert!(!tree.is_applied(&format!("{point:?}")));
        let is_interrupted = json("sessions")["sessions"][0]["stopReason"] == "interrupted";
        assert_eq!(
            json(if is_interrupted { "resume" } else { "clean" })["patch"],
            patch,
            "{point:?}"
        );
        is_killed
    };
    assert_eq!(points.iter().filter(is_survived).take(kills).count(), kills);
}
