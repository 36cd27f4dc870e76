//! A command and everything that it started.
//!
//! The process group finds most members. One that leaves it is found where the system lists
//! processes: by a variable that it inherited, by holding the output pipe, or by its ancestry.

use std::collections::HashSet;
use std::io::{self, PipeReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use afterpass_platform::{KILL_MARKED, Process};
use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process_group};

use crate::sandbox::Walls;

const GRACE: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(10);
const CENSUS_INTERVAL: Duration = Duration::from_millis(250);

/// Its input closes only if we die without cleaning up. `$1` is the group and `$2` the mark.
const WATCHDOG: &str = r#"read -r _; kill -s KILL -- "-$1""#;

/// Dropping it ends every member.
pub(super) struct Family {
    leader: Child,
    watchdog: Option<Child>,
    /// The name of a variable that only this family has.
    mark: String,
    /// The inode of the output pipe.
    pipe: u64,
    /// When the leader started. No member is older.
    founded: u64,
    /// Each id with its start time, since ids are reused.
    known: HashSet<(i32, u64)>,
    last_census: Instant,
}

impl Family {
    pub fn start(
        mut command: Command,
        pipe: &PipeReader,
        walls: Option<&Walls>,
    ) -> io::Result<Self> {
        static STARTED: AtomicU64 = AtomicU64::new(0);
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let serial = STARTED.fetch_add(1, Ordering::Relaxed);
        let mark = format!("AFTERPASS_RUN_{}_{serial}_{now}", std::process::id());
        let pipe = rustix::fs::fstat(pipe)?.st_ino;
        command.env(&mark, "1");
        let leader = match walls {
            Some(walls) => walls.enclose(|| command.spawn())?,
            None => command.spawn()?,
        };
        let watchdog = Command::new("/bin/sh")
            .args([
                "-c",
                &format!("{WATCHDOG}\n{KILL_MARKED}"),
                "afterpass-watchdog",
                &leader.id().to_string(),
                &mark,
            ])
            .current_dir("/")
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .ok();
        let founded =
            Process::with_id(leader.id().cast_signed()).map_or(0, |listed| listed.started);
        let (known, last_census) = (HashSet::new(), Instant::now());
        Ok(Self { leader, watchdog, mark, pipe, founded, known, last_census })
    }

    pub fn leader_status(&mut self) -> io::Result<Option<ExitStatus>> {
        self.leader.try_wait()
    }

    /// Notes members now and then, while their parents are alive to vouch for them.
    pub fn watch(&mut self) {
        if self.last_census.elapsed() >= CENSUS_INTERVAL {
            self.census(false);
        }
    }

    /// The living members, or `None` if the system lists none.
    fn census(&mut self, with_orphans: bool) -> Option<Vec<Pid>> {
        self.last_census = Instant::now();
        let mut others = Process::all()?;
        others.retain(|other| other.started >= self.founded);

        let group = self.leader.id().cast_signed();
        let mut members = HashSet::new();
        let mut first_pass = true;
        loop {
            let belongs = |other: &mut Process| {
                other.group == group
                    || members.contains(&other.parent)
                    || self.known.contains(&(other.id, other.started))
                    || (with_orphans && first_pass && self.is_marked(other))
            };
            let found: Vec<Process> = others.extract_if(.., belongs).collect();
            if found.is_empty() {
                return Some(members.into_iter().filter_map(Pid::from_raw).collect());
            }
            members.extend(found.iter().map(|member| member.id));
            self.known.extend(found.iter().map(|member| (member.id, member.started)));
            first_pass = false;
        }
    }

    fn is_marked(&self, other: &Process) -> bool {
        // We hold the pipe too, and so does any other child of ours between fork and exec.
        if [other.id, other.parent].contains(&std::process::id().cast_signed()) {
            return false;
        }
        other.has_variable(&self.mark) || other.prints_to_pipe(self.pipe)
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        let group = Pid::from_child(&self.leader);
        let began = Instant::now();
        let mut warned = false;
        // A signal fails only when its target has just gone, or is not ours to end.
        while began.elapsed() < PATIENCE {
            let _ = self.leader.try_wait();
            let members = self.census(true);
            let gone = || test_kill_process_group(group).is_err();
            if members.as_ref().map_or_else(gone, Vec::is_empty) {
                break;
            }
            let late = began.elapsed() >= GRACE;
            if late || !warned {
                let signal = if late { Signal::KILL } else { Signal::TERM };
                let _ = kill_process_group(group, signal);
                for member in members.into_iter().flatten() {
                    let _ = kill_process(member, signal);
                }
                warned = true;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        let _ = self.leader.try_wait();
        if let Some(watchdog) = &mut self.watchdog {
            let _ = watchdog.kill();
            let _ = watchdog.wait();
        }
    }
}
