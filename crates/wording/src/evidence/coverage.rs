//! Which of the changed lines ran.

use std::cmp::Reverse;

use afterpass_protocol::Coverage;

use super::at_most;
use crate::count;

/// How many files, and how many ranges of each, are spelled out.
#[derive(Clone, Copy)]
pub struct Room {
    pub files: usize,
    pub ranges: usize,
}

pub const GLANCE: Room = Room { files: 4, ranges: 8 };

pub fn lines(coverage: &Coverage, room: Room) -> Vec<String> {
    let mut files =
        Vec::from_iter(coverage.uncovered.iter().filter(|(_, lines)| !lines.is_empty()));
    files.sort_by_key(|(_, lines)| Reverse(lines.len()));
    let missed = files.into_iter().map(|(file, lines)| {
        let why = if coverage.unreported.contains(file) { " (in no coverage report)" } else { "" };
        format!("not run: {file}:{}{why}", ranges(lines, room.ranges))
    });
    let partial = coverage.branches.iter().filter_map(|(file, lines)| {
        let partial = lines.iter().filter(|it| 0 < it.covered && it.covered < it.total);
        let partial = Vec::from_iter(partial.map(|it| it.line));
        (!partial.is_empty())
            .then(|| format!("a branch not taken: {file}:{}", ranges(&partial, room.ranges)))
    });
    [vec![summary(coverage)], at_most(room.files, missed.chain(partial))].concat()
}

/// As in "31 of 38 changed lines ran, and 5 of 8 branches".
pub fn summary(coverage: &Coverage) -> String {
    let [ran, missed] = [&coverage.covered, &coverage.uncovered]
        .map(|files| files.values().map(Vec::len).sum::<usize>());
    if ran + missed == 0 {
        return "the change has no lines of code outside tests".to_owned();
    }
    let lines = format!("{ran} of {} ran", count(ran + missed, "changed line"));
    let branches = || coverage.branches.values().flatten();
    let taken: u64 = branches().map(|it| u64::from(it.covered)).sum();
    match branches().map(|it| u64::from(it.total)).sum() {
        0_u64 => lines,
        total => format!("{lines}, and {taken} of their {total} branches"),
    }
}

/// As in "3-5, 9".
fn ranges(lines: &[u32], limit: usize) -> String {
    let ranges =
        lines.chunk_by(|one, next| next.checked_sub(*one) == Some(1)).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
    at_most(limit, ranges).join(", ")
}
