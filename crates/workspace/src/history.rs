//! What a repository's commits say: who changed what, and where a line came from.

use std::ops::Range;

use afterpass_protocol::Result;

use crate::git::records;
use crate::{Repository, Snapshot};

pub struct Commit {
    pub id: String,
    pub message: String,
    /// The files that it changed.
    pub files: Vec<String>,
    pub is_root: bool,
}

/// Where a line was written.
pub struct Blamed {
    pub commit: String,
    pub file: String,
    pub line: u32,
}

impl Repository {
    /// `None` if `revision` names no commit here.
    pub fn commit_id(&self, revision: &str) -> Result<Option<String>> {
        let revision = format!("{revision}^{{commit}}");
        self.git().ask(&["rev-parse", "--quiet", "--verify", "--end-of-options", &revision])
    }

    /// The commit that `name` is at, with its files, if it descends from `ancestor`.
    pub fn tip_after(&self, name: &str, ancestor: &str) -> Result<Option<(String, Snapshot)>> {
        let Some(tip) = self.commit_id(name)? else { return Ok(None) };
        if self.git().ask(&["merge-base", "--is-ancestor", ancestor, &tip])?.is_none() {
            return Ok(None);
        }
        Ok(Some((tip.clone(), self.commit_tree(&tip)?)))
    }

    /// Those up to `HEAD`, newest first and without merges.
    pub fn commits(&self, most: usize) -> Result<Vec<Commit>> {
        let Some(head) = self.commit_id("HEAD")? else { return Ok(Vec::new()) };
        let most = format!("--max-count={most}");
        let log = self.git().run(&[
            "log",
            "-z",
            "--no-merges",
            "--no-renames",
            "--name-only",
            "--no-show-signature",
            "--encoding=UTF-8",
            "--format=/%H %P%n%B",
            &most,
            &head,
            "--",
        ])?;
        let mut commits: Vec<Commit> = Vec::new();
        for record in records(&log).map(String::from_utf8_lossy) {
            let record = record.trim_start_matches('\n');
            // No path starts with a slash.
            match (record.strip_prefix('/').and_then(|it| it.split_once('\n')), commits.last_mut())
            {
                (Some((ids, message)), _) => {
                    let (id, parents) = ids.split_once(' ').unwrap_or((ids, ""));
                    commits.push(Commit {
                        id: id.to_owned(),
                        message: message.trim().to_owned(),
                        files: Vec::new(),
                        is_root: parents.is_empty(),
                    });
                }
                (None, Some(commit)) if !record.is_empty() => commit.files.push(record.to_owned()),
                (None, _) => {}
            }
        }
        Ok(commits)
    }

    /// Looks past changes of spacing, and past moves within the file.
    pub fn blame(&self, commit: &str, path: &str, lines: &[Range<u32>]) -> Result<Vec<Blamed>> {
        let ranges =
            Vec::from_iter(lines.iter().map(|it| format!("-L{},{}", it.start, it.end - 1)));
        let mut arguments =
            vec!["blame", "--line-porcelain", "-w", "-M", "--no-textconv", "--no-ignore-revs-file"];
        arguments.extend(ranges.iter().map(String::as_str).chain([commit, "--", path]));
        let listing = self.git().run(&arguments)?;
        let (mut found, mut is_first) = (Vec::<Blamed>::new(), true);
        for line in String::from_utf8_lossy(&listing).split('\n') {
            let mut words = line.split(' ');
            if is_first && let (Some(commit), Some(line)) = (words.next(), words.next()) {
                let (commit, line) = (commit.to_owned(), line.parse().unwrap_or(1));
                found.push(Blamed { commit, file: path.to_owned(), line });
            } else if let (Some(file), Some(last)) =
                (line.strip_prefix("filename "), found.last_mut())
                && !file.starts_with('"')
            {
                file.clone_into(&mut last.file);
            }
            is_first = line.starts_with('\t');
        }
        Ok(found)
    }

    pub fn user_name(&self) -> Option<&str> {
        self.setting("user.name")
    }

    /// Whether git's settings hold a token, where any program can read it.
    pub fn has_stored_credentials(&self) -> bool {
        self.settings().any(|(key, value)| {
            let has_password = || url::Url::parse(value).is_ok_and(|url| url.password().is_some());
            key.ends_with(".extraheader") && value.to_lowercase().starts_with("authorization")
                || key.starts_with("remote.") && has_password()
        })
    }
}
