//! A command and everything that it started.
//!
//! The process group finds most members. One that leaves it is found through `/proc`, where there
//! is one: by a variable that it inherited, by holding the output pipe, or by its ancestry.

use std::collections::HashSet;
use std::fs;
use std::io::{self, PipeReader};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process_group};

use crate::sandbox::Walls;

const GRACE: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(10);
const CENSUS_INTERVAL: Duration = Duration::from_millis(250);

/// Its input closes only if we die without cleaning up. `$1` is the group and `$2` the mark.
const WATCHDOG: &str = r#"read -r _
kill -s KILL -- "-$1"
for _ in 1 2 3; do
    for file in $(grep -lsaF -e "$2=" /proc/[0-9]*/environ); do
        pid=${file#/proc/}
        kill -s KILL "${pid%/environ}"
    done
done"#;

/// Dropping it ends every member.
pub(super) struct Family {
    leader: Child,
    watchdog: Option<Child>,
    /// The name of a variable that only this family has.
    mark: String,
    /// How `/proc` names the output pipe.
    pipe: PathBuf,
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
        let pipe = format!("pipe:[{}]", rustix::fs::fstat(pipe)?.st_ino).into();
        command.env(&mark, "1");
        let leader = match walls {
            Some(walls) => walls.enclose(|| command.spawn())?,
            None => command.spawn()?,
        };
        let watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG, "afterpass-watchdog", &leader.id().to_string(), &mark])
            .current_dir("/")
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .ok();
        let founded = Listed::read(leader.id().cast_signed()).map_or(0, |listed| listed.started);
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

    /// The living members, or `None` without `/proc`.
    fn census(&mut self, with_orphans: bool) -> Option<Vec<Pid>> {
        self.last_census = Instant::now();
        let ids = fs::read_dir("/proc").ok()?.flatten();
        let ids = ids.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let mut others: Vec<Listed> = ids.filter_map(Listed::read).collect();
        others.retain(|other| other.started >= self.founded);

        let group = self.leader.id().cast_signed();
        let mut members = HashSet::new();
        let mut first_pass = true;
        loop {
            let belongs = |other: &mut Listed| {
                other.group == group
                    || members.contains(&other.parent)
                    || self.known.contains(&(other.id, other.started))
                    || (with_orphans && first_pass && self.is_marked(other))
            };
            let found: Vec<Listed> = others.extract_if(.., belongs).collect();
            if found.is_empty() {
                return Some(members.into_iter().filter_map(Pid::from_raw).collect());
            }
            members.extend(found.iter().map(|member| member.id));
            self.known.extend(found.iter().map(|member| (member.id, member.started)));
            first_pass = false;
        }
    }

    fn is_marked(&self, other: &Listed) -> bool {
        // We hold the pipe too, and so does any other child of ours between fork and exec.
        if [other.id, other.parent].contains(&std::process::id().cast_signed()) {
            return false;
        }
        let folder = PathBuf::from(format!("/proc/{}", other.id));
        let variables = fs::read(folder.join("environ")).unwrap_or_default();
        let writes_to_us = |fd| fs::read_link(folder.join(fd)).is_ok_and(|to| to == self.pipe);
        memchr::memmem::find(&variables, format!("{}=", self.mark).as_bytes()).is_some()
            || ["fd/1", "fd/2"].into_iter().any(writes_to_us)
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

/// A living process, as `/proc/ID/stat` has it.
struct Listed {
    id: i32,
    parent: i32,
    group: i32,
    started: u64,
}

impl Listed {
    fn read(id: i32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
        // The name comes in brackets, and may hold anything.
        let after_name = &stat[memchr::memrchr(b')', &stat)? + 1..];
        let fields: Vec<&str> = str::from_utf8(after_name).ok()?.split_whitespace().collect();
        // A process whose first thread has ended is listed as a zombie while the others run.
        if matches!(*fields.first()?, "Z" | "X") && matches!(*fields.get(17)?, "0" | "1") {
            return None;
        }
        Some(Self {
            id,
            parent: fields.get(1)?.parse().ok()?,
            group: fields.get(2)?.parse().ok()?,
            started: fields.get(19)?.parse().ok()?,
        })
    }
}
