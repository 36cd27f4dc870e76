//! Which of a formatter's edits a change has to answer for.

use afterpass_protocol::TextEdit;
use afterpass_workspace::{Hunk, Text};

use super::comparison::{Comparison, Edited};
use super::pieces::{edit, pieces, tearing};
use super::side::Side;
use super::survey::is_of;

/// Edits of one file that its formatter wants.
#[derive(Clone, Debug)]
pub struct Unformatted {
    pub tool: String,
    /// In order, and at least one.
    pub edits: Vec<TextEdit>,
    /// Whether they also rewrite lines that the change left alone.
    pub widens: bool,
}

/// The pieces that stay within what the change wrote, and the others.
fn sorted(file: &str, edited: &Edited, formatted: &Text) -> (Vec<Hunk>, Vec<Hunk>) {
    let text = &edited.new;
    let is_own = |piece: &Hunk| {
        let (start, end) = (piece.old.start, piece.old.end);
        if !text.lines(start..end).trim().is_empty() {
            let mut code = (start..end).filter(|&line| !text.line(line).trim().is_empty());
            return code.all(|line| edited.wrote(line));
        }
        // A gap is the change's if it wrote or deleted something in it. Beside lines that the
        // change added, one may also grow.
        let is_code = |line: &u32| !text.line(*line).trim().is_empty();
        let above = (1..start).rfind(is_code).unwrap_or(0);
        let below = (end..=text.line_count()).find(is_code).unwrap_or(text.line_count() + 1);
        let borders = |hunk: &Hunk| {
            hunk.new.len() > hunk.old.len()
                && (hunk.new.contains(&above) || hunk.new.contains(&below))
        };
        (above + 1..below).any(|line| edited.wrote(line))
            || edited.deleted_before(above + 1..=below)
            || piece.old.is_empty() && edited.hunks.iter().any(borders)
    };
    let (mut own, mut others): (Vec<_>, Vec<_>) =
        pieces(text, formatted).into_iter().partition(is_own);
    if is_of(file, &["py", "pyi", "yaml", "yml"]) {
        let torn = tearing(text, formatted, &own, &others);
        others.extend(own.extract_if(.., |piece| torn.contains(piece)));
        others.sort_by_key(|piece| (piece.old.start, piece.old.end));
    }
    (own, others)
}

/// The formatters and files for which it matters whether the base was formatted.
pub(super) fn doubtful<'a>(comparison: &Comparison, head: &'a Side) -> Vec<(&'a str, &'a str)> {
    let files = head.formatted.iter().filter(|(file, (_, formatted))| {
        comparison.edited(file).is_some_and(|edited| !sorted(file, edited, formatted).1.is_empty())
    });
    files.map(|(file, (tool, _))| (&**tool, &**file)).collect()
}

pub(super) fn unformatted(comparison: &Comparison, head: &Side, base: &Side) -> Vec<Unformatted> {
    let mut found = Vec::new();
    for (file, (tool, formatted)) in &head.formatted {
        let Some(edited) = comparison.edited(file) else { continue };
        let (own, mut others) = sorted(file, edited, formatted);
        // Lines that the formatter wanted otherwise in the base are not the change's doing.
        let before = edited.old_path.and_then(|path| base.formatted.get(path));
        let before = before.map(|(_, text)| pieces(&edited.old, text)).unwrap_or_default();
        let place = |line: u32| edited.fate(line).unwrap_or_else(|hunk| hunk.new.start);
        let was_so = |piece: &Hunk| {
            before.iter().any(|old| {
                let last = old.old.end.saturating_sub(1).max(old.old.start);
                place(old.old.start) < piece.old.end.max(piece.old.start + 1)
                    && piece.old.start <= place(last)
            })
        };
        others.retain(|piece| base.is_whole(tool) && !was_so(piece));
        for (pieces, widens) in [(own, false), (others, true)] {
            let edits =
                Vec::from_iter(pieces.iter().map(|it| edit(file, &edited.new, formatted, it)));
            found.extend((!edits.is_empty()).then(|| Unformatted {
                tool: tool.clone(),
                edits,
                widens,
            }));
        }
    }
    found
}
