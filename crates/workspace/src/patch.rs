//! The difference between two snapshots, as a patch for `git apply`.

use std::ops::Range;
use std::time::{Duration, Instant};

use afterpass_protocol::Result;
use similar::{Algorithm, DiffOp, DiffTag};

use crate::Snapshot;
use crate::content::{EntryKind, ObjectFormat, split_lines};
use crate::git::quote_path;

const CONTEXT_LINES: usize = 3;
/// Past this, a diff settles for larger hunks.
const PATIENCE: Duration = Duration::from_secs(5);

struct Version {
    kind: EntryKind,
    bytes: Vec<u8>,
}

/// Text that is not UTF-8 travels in git's binary form, so no byte is lost.
pub fn unified_diff(before: &Snapshot, after: &Snapshot) -> Result<String> {
    let mut patch = String::new();
    for path in before.differences(after) {
        let (old, new) = (Version::of(before, path)?, Version::of(after, path)?);
        let mut add = |old, new| patch.push_str(&file_patch(before.format(), path, old, new));
        match (&old, &new) {
            // Git cannot turn a file into a link in one step.
            (Some(old), Some(new))
                if old.kind != new.kind && !(old.kind.is_file() && new.kind.is_file()) =>
            {
                add(Some(old), None);
                add(None, Some(new));
            }
            _ => add(old.as_ref(), new.as_ref()),
        }
    }
    Ok(patch)
}

impl Version {
    fn of(snapshot: &Snapshot, path: &str) -> Result<Option<Self>> {
        let Some(entry) = snapshot.get(path) else { return Ok(None) };
        let bytes = match entry.kind {
            EntryKind::Submodule => format!("Subproject commit {}\n", entry.id).into_bytes(),
            _ => snapshot.read(path)?,
        };
        Ok(Some(Self { kind: entry.kind, bytes }))
    }
}

fn file_patch(
    format: ObjectFormat,
    path: &str,
    old: Option<&Version>,
    new: Option<&Version>,
) -> String {
    let [a, b] = ["a", "b"].map(|side| quote_path(format!("{side}/{path}").as_bytes()));
    let modes = match [old, new].map(|version| version.map(|it| it.kind.mode())) {
        [None, Some(mode)] => format!("new file mode {mode}\n"),
        [Some(mode), None] => format!("deleted file mode {mode}\n"),
        [Some(old), Some(new)] if old != new => format!("old mode {old}\nnew mode {new}\n"),
        _ => String::new(),
    };
    let header = format!("diff --git {a} {b}\n{modes}");
    let [old_bytes, new_bytes] = [old, new].map(|it| it.map_or(&[][..], |it| &it.bytes));
    if old_bytes == new_bytes {
        return if modes.is_empty() { String::new() } else { header };
    }
    if let Some(hunks) = text_hunks(old_bytes, new_bytes) {
        // The tab tells where a name with spaces ends.
        let end = if path.contains(' ') { "\t" } else { "" };
        let label =
            |side: Option<_>, name| side.map_or("/dev/null".into(), |_| format!("{name}{end}"));
        return format!("{header}--- {}\n+++ {}\n{hunks}", label(old, a), label(new, b));
    }
    let absent = "0".repeat(format.blob_id(b"").to_string().len());
    let [old_id, new_id] =
        [old, new].map(|it| it.map_or(absent.clone(), |it| format.blob_id(&it.bytes).to_string()));
    let (forward, backward) = (binary_literal(new_bytes), binary_literal(old_bytes));
    format!("{header}index {old_id}..{new_id}\nGIT binary patch\n{forward}{backward}")
}

/// Steps that are in order and cover both sides.
pub(crate) fn diff_lines(old: &[&[u8]], new: &[&[u8]]) -> Vec<DiffOp> {
    let deadline = Some(Instant::now() + PATIENCE);
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline);
    // `similar` can misplace the empty side of a step, so positions are counted afresh.
    let (mut old_index, mut new_index) = (0, 0);
    let placed = steps.into_iter().map(|step| {
        let (old_len, new_len) = (step.old_range().len(), step.new_range().len());
        let placed = match step.tag() {
            DiffTag::Equal => DiffOp::Equal { old_index, new_index, len: old_len },
            _ => DiffOp::Replace { old_index, old_len, new_index, new_len },
        };
        (old_index, new_index) = (old_index + old_len, new_index + new_len);
        placed
    });
    placed.collect()
}

/// `None` if the file is binary, or the lines to be shown are not UTF-8.
fn text_hunks(old: &[u8], new: &[u8]) -> Option<String> {
    if old.contains(&0) || new.contains(&0) {
        return None;
    }
    let (old, new) = (split_lines(old), split_lines(new));
    let mut hunks = Vec::new();
    for group in similar::group_diff_ops(diff_lines(&old, &new), CONTEXT_LINES) {
        let (first, last) = (group.first()?, group.last()?);
        let old_span = span(first.old_range().start..last.old_range().end);
        let new_span = span(first.new_range().start..last.new_range().end);
        hunks.extend(format!("@@ -{old_span} +{new_span} @@\n").bytes());
        let mut show = |sign: u8, lines: &[&[u8]]| {
            for line in lines {
                hunks.push(sign);
                hunks.extend(*line);
                if !line.ends_with(b"\n") {
                    hunks.extend(b"\n\\ No newline at end of file\n");
                }
            }
        };
        for step in &group {
            if step.tag() == DiffTag::Equal {
                show(b' ', &old[step.old_range()]);
            } else {
                show(b'-', &old[step.old_range()]);
                show(b'+', &new[step.new_range()]);
            }
        }
    }
    String::from_utf8(hunks).ok()
}

fn span(lines: Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}

/// Deflated, then in base 85, with a letter before each line for its length.
fn binary_literal(bytes: &[u8]) -> String {
    const DIGITS: &[u8; 85] =
        b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
    let mut literal = format!("literal {}\n", bytes.len());
    for line in miniz_oxide::deflate::compress_to_vec_zlib(bytes, 6).chunks(52) {
        literal.push(DIGITS[9 + line.len()].into());
        for group in line.chunks(4) {
            let word = u32::from_be_bytes(std::array::from_fn(|at| *group.get(at).unwrap_or(&0)));
            let digit = |place| char::from(DIGITS[(word / 85u32.pow(place) % 85) as usize]);
            literal.extend((0..5).rev().map(digit));
        }
        literal.push('\n');
    }
    literal + "\n"
}
