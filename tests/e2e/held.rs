//! A project whose tests wait to be let go, so that something can happen while they run.

use std::fs::{self, File};
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::sandbox::{Output, Sandbox, eventually};
use crate::shop::{shop_with, test_module};

/// The run with this number, from 1, forks and waits. Both processes hold a lock while they live.
pub fn shop_held_in_run(number: u32) -> Sandbox {
    let lines = [
        "sandbox = os.environ['SANDBOX']",
        "with open(sandbox + '/runs', 'a') as runs:",
        "    runs.write('.')",
        &format!("if os.path.getsize(sandbox + '/runs') != {number}:"),
        "    return",
        "lock = open(sandbox + '/alive', 'w')",
        "fcntl.flock(lock, fcntl.LOCK_SH)",
        "is_child = os.fork() == 0",
        "if is_child:",
        "    os.mkdir(sandbox + '/held')",
        "while os.path.exists(sandbox) and not os.path.exists(sandbox + '/go'):",
        "    time.sleep(0.02)",
        "if is_child:",
        "    os._exit(0)",
    ];
    let shop = shop_with(&[("test_extra.py", &test_module(&["fcntl", "os", "time"], &lines))]);
    shop.without_sandbox().litter()
}

impl Sandbox {
    pub fn spawn(&self, arguments: &str) -> Child {
        self.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Returns once the command's tests are held.
    pub fn run_until_held(&self, arguments: &str) -> Child {
        let mut child = self.spawn(arguments);
        eventually("the tests are held", || {
            assert_eq!(child.try_wait().unwrap(), None, "it ended before its test started");
            self.outside("held").exists()
        });
        child
    }

    pub fn wait_until_held(&self) {
        eventually("the tests are held", || self.outside("held").exists());
    }

    pub fn let_go(&self) {
        fs::write(self.outside("go"), "").unwrap();
    }

    pub fn has_test_processes(&self) -> bool {
        File::open(self.outside("alive")).unwrap().try_lock().is_err()
    }

    pub fn signal_daemon(&self, signal: Signal) {
        let pid = self.json("daemon status", 0)["pid"].as_i64().unwrap();
        kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
    }
}

pub fn stop(child: Child, signal: Signal) -> Output {
    kill_process(Pid::from_child(&child), signal).unwrap();
    finish(child)
}

pub fn finish(child: Child) -> Output {
    child.wait_with_output().unwrap().into()
}
