//! Real language servers, in `verify`, `clean`, `refs`, `rename` and `doctor`.

mod diagnostics;
mod faults;
mod navigation;

use std::process::Command;

use serde_json::Value;

use crate::inspections::NO_TESTS;
use crate::sandbox::{Output, Sandbox};

const PYRIGHT: &str = "pyright-langserver";

/// pyright follows the narrowing in `count`, and the index does not.
const SHELVES: &str = "\
class Shelf:
    def size(self) -> int:
        return 1


class Crate:
    def size(self) -> int:
        return 2


def count(thing):
    if isinstance(thing, Shelf):
        return thing.size()
    if isinstance(thing, Crate):
        return thing.size()
    return 0
";

fn project(files: &[(&str, &str)]) -> Sandbox {
    Sandbox::new(&[&[NO_TESTS], files].concat())
}

impl Sandbox {
    /// With the servers that a user would get.
    fn served(&self, arguments: &str) -> Command {
        let mut command = self.command(&format!("{arguments} --no-daemon"));
        command.env_remove("AFTERPASS_LANGUAGE_SERVERS");
        command
    }

    fn run_served(&self, arguments: &str) -> Output {
        Output::of(&mut self.served(arguments))
    }

    /// Whatever the exit status.
    fn served_json(&self, arguments: &str) -> Value {
        self.run_served(&format!("{arguments} --format json")).json()
    }

    /// No process has its working folder in a shadow copy.
    #[track_caller]
    fn assert_reaped(&self) {
        let home = self.outside("home").canonicalize().unwrap();
        for process in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
            let folder = std::fs::read_link(process.path().join("cwd")).unwrap_or_default();
            assert!(!folder.starts_with(&home), "{:?} still runs", process.path());
        }
    }
}

/// The logs of a server's runs, in order.
fn logs(report: &Value, server: &str) -> Vec<String> {
    let runs = report["verification"]["runs"].as_array().unwrap().iter();
    let read = |run: &Value| std::fs::read_to_string(run["log"].as_str().unwrap()).unwrap();
    runs.filter(|run| run["name"] == server).map(read).collect()
}

fn starts(report: &Value, server: &str) -> usize {
    logs(report, server).concat().matches("starting the server").count()
}
