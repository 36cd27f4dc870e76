//! Other processes, as `/proc` shows them.

use std::fs;
use std::path::PathBuf;

use crate::Process;

/// Shell code that kills each process with the variable that `$2` names.
pub const KILL_MARKED: &str = r#"for _ in 1 2 3; do
    for file in $(grep -lsaF -e "$2=" /proc/[0-9]*/environ); do
        pid=${file#/proc/}
        kill -s KILL "${pid%/environ}"
    done
done"#;

impl Process {
    /// `None` if the system does not tell.
    pub fn all() -> Option<Vec<Self>> {
        let entries = fs::read_dir("/proc").ok()?.flatten();
        let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        Some(ids.filter_map(Self::with_id).collect())
    }

    pub fn with_id(id: i32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
        // The name comes in brackets, and may hold anything.
        let after_name = stat.rsplit(|&byte| byte == b')').next()?;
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

    pub fn has_variable(&self, name: &str) -> bool {
        let variables = fs::read(self.file("environ")).unwrap_or_default();
        String::from_utf8_lossy(&variables).contains(&format!("{name}="))
    }

    pub fn prints_to_pipe(&self, inode: u64) -> bool {
        let pipe = PathBuf::from(format!("pipe:[{inode}]"));
        ["fd/1", "fd/2"].iter().any(|it| fs::read_link(self.file(it)).is_ok_and(|to| to == pipe))
    }

    fn file(&self, name: &str) -> String {
        format!("/proc/{}/{name}", self.id)
    }
}
