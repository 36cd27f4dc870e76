//! Cuts a diff into parts that each fit a request, and orders a part's files by a seed.

use afterpass_protocol::Pass;
use sha2::{Digest, Sha256};

use super::diff::{FileDiff, Row};
use crate::text::tokens_at_most;

/// The order of `files` is kept, so what comes first is reviewed first.
pub(super) fn split(files: &[FileDiff], tokens: u64) -> Vec<Vec<FileDiff>> {
    let (mut parts, mut room): (Vec<Vec<FileDiff>>, u64) = (Vec::new(), 0);
    for piece in files.iter().flat_map(|file| pieces(file, tokens)) {
        let size = tokens_at_most(&piece.render());
        match parts.last_mut() {
            Some(part) if size <= room => part.push(piece),
            _ => {
                parts.push(vec![piece]);
                room = tokens;
            }
        }
        room = room.saturating_sub(size);
    }
    parts
}

/// A hunk is cut only if it does not fit by itself.
fn pieces(file: &FileDiff, tokens: u64) -> Vec<FileDiff> {
    let empty = || FileDiff { file: file.file.clone(), hunks: Vec::new() };
    let (mut pieces, mut piece, mut used) = (Vec::new(), empty(), 0);
    for hunk in &file.hunks {
        let sizes = Vec::from_iter(hunk.iter().map(|row| tokens_at_most(&row.render())));
        let (whole, mut rows) = (sizes.iter().sum::<u64>(), Vec::<Row>::new());
        for (place, (row, size)) in hunk.iter().zip(sizes).enumerate() {
            if used > 0 && used + if place == 0 { whole } else { size } > tokens {
                piece.hunks.extend(Some(std::mem::take(&mut rows)).filter(|it| !it.is_empty()));
                pieces.push(std::mem::replace(&mut piece, empty()));
                used = 0;
            }
            rows.push(row.clone());
            used += size;
        }
        piece.hunks.push(rows);
    }
    pieces.push(piece);
    pieces
}

/// Models attend most to the ends of a text, so the second pass starts in the middle of the first.
pub(super) fn shuffled(part: &[FileDiff], seed: u32, pass: Pass) -> Vec<&FileDiff> {
    let mut files = Vec::from_iter(part);
    files.sort_by_cached_key(|file| Sha256::digest(format!("{seed}\0{}", file.path())));
    if pass == Pass::Contracts {
        files.rotate_left(part.len() / 2);
    }
    files
}

#[cfg(test)]
mod tests {
    use afterpass_workspace::{ChangedFile, Text};

    use super::*;

    #[test]
    fn every_row_is_in_exactly_one_part_that_fits() {
        let file = |name: &str, lines: u32, step: u32| {
            let text = |edited| {
                let line = |n| format!("value_{n} = {}\n", u32::from(edited && n % step == 0));
                Text::decode(String::from_iter((0..lines).map(line)).into()).unwrap()
            };
            let file = ChangedFile { old_path: Some(name.into()), path: Some(name.into()) };
            FileDiff::new(&file, &(text(false), text(true)), &str::to_owned)
        };
        let files = [file("a", 300, 1), file("b", 5, 5), file("c", 400, 20), file("d", 0, 1)];
        let rows = |files: &[FileDiff]| {
            String::from_iter(files.iter().flat_map(|it| it.hunks.concat()).map(|it| it.render()))
        };
        for tokens in [200, 777, 5000, 100_000] {
            let parts = split(&files, tokens);
            assert_eq!(rows(&parts.concat()), rows(&files));
            assert!(parts.iter().all(|part| tokens_at_most(&rows(part)) <= tokens));
            assert_eq!(parts.concat().last().unwrap().path(), "d");
        }
    }
}
