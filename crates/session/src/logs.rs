//! Excerpts of the logs that this repository's runs left.

use std::fs;
use std::path::Path;

use afterpass_protocol::{Error, ErrorKind, LogExcerpt, Result};

use crate::Project;
use crate::session::RUN_LOGS;

const DEFAULT_BYTES: u32 = 64 << 10;

impl Project {
    pub fn log(&self, path: &Path, bytes: Option<u32>) -> Result<LogExcerpt> {
        // With links and `..` resolved, so that neither leads anywhere else.
        let real = path.canonicalize().ok().filter(|real| self.is_log(real)).ok_or_else(|| {
            let cause = format!("{} is not among this repository's logs", path.display());
            let remedy = "Give the `log` of a run. Old ones are removed: run `verify` again.";
            Error::new(ErrorKind::Usage, cause, remedy)
        })?;
        // Its writer keeps a log to a few megabytes.
        let log = fs::read(&real)
            .map_err(|error| Error::io(format_args!("read {}", path.display()), error))?;
        Ok(excerpt(&String::from_utf8_lossy(&log), bytes.unwrap_or(DEFAULT_BYTES) as usize))
    }

    fn is_log(&self, real: &Path) -> bool {
        let parts_below = |folder: &Path| {
            Some(real.strip_prefix(folder.canonicalize().ok()?).ok()?.components().count())
        };
        let is_of_session = parts_below(&self.repository_sessions()) == Some(4)
            && real.parent().is_some_and(|folder| folder.ends_with(RUN_LOGS));
        real.is_file()
            && real.extension().is_some_and(|extension| extension == "log")
            && (is_of_session || parts_below(&self.verify_logs()) == Some(2))
    }
}

/// Mostly of the end, where runners sum up. Cuts fall between lines, unless one is too long.
fn excerpt(log: &str, bytes: usize) -> LogExcerpt {
    if log.len() <= bytes {
        return LogExcerpt { start: log.to_owned(), left_out: 0, end: String::new() };
    }
    let start = &log[..log.floor_char_boundary(bytes / 4)];
    let start = start.rfind('\n').map_or(start, |last| &start[..=last]);
    let end = &log[log.ceil_char_boundary(log.len() - (bytes - bytes / 4))..];
    let end =
        end.split_once('\n').map(|(_, lines)| lines).filter(|it| !it.is_empty()).unwrap_or(end);
    let left_out = (log.len() - start.len() - end.len()) as u64;
    LogExcerpt { start: start.to_owned(), left_out, end: end.to_owned() }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_excerpt_keeps_whole_lines_of_both_ends() {
        let log = String::from_iter((10..100).map(|number| format!("é {number}\n")));
        let excerpt = super::excerpt(&log, 28);
        assert_eq!((&*excerpt.start, &*excerpt.end), ("é 10\n", "é 97\né 98\né 99\n"));
        assert_eq!(excerpt.left_out, 86 * 6);
        assert_eq!(super::excerpt(&"é".repeat(100), 9).end, "ééé");
    }
}
