//! Commands that start at the same moment, in the daemon and beside it.

use std::process::Stdio;

use super::Littered;
use crate::sandbox::Output;

const PLACES: [[&str; 2]; 3] = [["", ""], ["", "--no-daemon"], ["--no-daemon", "--no-daemon"]];

impl Littered {
    fn together(&self, commands: [String; 2]) -> [Output; 2] {
        let start = |line: String| {
            self.project
                .command(&line)
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap()
        };
        commands.map(start).map(|child| child.wait_with_output().unwrap().into())
    }
}

#[test]
fn two_sessions_make_the_same_patch_and_both_applies_write_it_once() {
    let tree = Littered::new();
    for places in PLACES {
        let packets = tree.together(places.map(|it| format!("clean --format json {it}")));
        let packets = packets.map(|it| it.exits(0).json());
        assert_eq!(packets[0]["patch"], packets[1]["patch"]);
        let ids = packets.each_ref().map(|it| it["session"].as_str().unwrap());
        assert_ne!(ids[0], ids[1]);

        let applies = [0, 1].map(|at| format!("apply {} --format json {}", ids[at], places[at]));
        let written = tree
            .together(applies)
            .map(|it| it.exits(0).json()["written"].as_array().unwrap().len());
        assert!(written == [0, super::FILES] || written == [super::FILES, 0], "{written:?}");
        assert!(tree.is_applied("two applies"));
        for undone in tree.together([0, 1].map(|at| format!("undo {} {}", ids[at], places[at]))) {
            undone.exits(0);
        }
        assert!(!tree.is_applied("two undos"));
    }
}

#[test]
fn of_two_orders_for_one_session_the_second_is_refused() {
    let tree = Littered::new();
    for places in PLACES {
        for (command, refusal) in [("apply", "already applied"), ("undo", "not applied")] {
            let mut outputs = tree.together(places.map(|it| format!("{command} {it}")));
            outputs.sort_by_key(|it| it.code);
            let [first, second] = outputs;
            first.exits(0);
            second.refuses(refusal);
            assert_eq!(tree.is_applied(command), command == "apply");
        }
    }
}
