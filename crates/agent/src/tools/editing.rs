//! The tools that give a file new content. They keep its encoding and line ends.

use afterpass_protocol::{Result, TextEdit};
use afterpass_workspace::{Snapshot, Text};

use super::reading::absent;
use super::refused;
use crate::{Veil, veil};

/// `old` is looked for in the masked text, so that no edit can feel a secret out.
pub(super) fn edit(
    (draft, veil): (&Snapshot, &Veil),
    path: &str,
    old: &str,
    new: &str,
) -> Result<Vec<u8>> {
    let text = editable(draft, veil, path)?;
    if old.is_empty() {
        return Err(refused("`old` is empty. Quote the text to replace."));
    }
    let shown = veil.mask(text.as_str());
    let spellings = [with_line_ends(old, "\n"), with_line_ends(old, "\r\n"), old.to_owned()];
    let Some(old) = spellings.iter().find(|it| shown.contains(*it)) else {
        return Err(refused(format!(
            "`old` is not in {path}. Read the file, and quote it exactly, with its indentation."
        )));
    };
    let places = Vec::from_iter(starts(&shown, old).take(6));
    let lines =
        Vec::from_iter(places.iter().map(|&at| shown[..at].matches('\n').count() as u32 + 1));
    let (&[place], &[line]) = (&places[..], &lines[..]) else {
        return Err(refused(format!(
            "`old` occurs more than once in {path}, at lines {lines:?}. Quote more of what is around it."
        )));
    };
    let own_line = Some(text.lines(line..line + 1)).filter(|it| it.ends_with('\n'));
    let new = with_line_ends(new, line_end(own_line.unwrap_or(text.as_str())));
    let masked = |whole: &str, at: usize| {
        veil.mask(&[&whole[..at], &new, &whole[at + old.len()..]].concat())
    };
    // An edit beside a secret could take away what it is known by.
    let meant = masked(&shown, place);
    let mut on_line = starts(text.as_str(), old).filter(|&at| text.line_of(at) == line);
    let start = on_line.find(|&at| masked(text.as_str(), at) == meant);
    let start = start.ok_or_else(|| refused("That touches a masked secret. Edit around it."))?;
    replaced(&text, path, (start, start + old.len()), new)
}

/// Overlapping ones too.
fn starts<'a>(text: &'a str, part: &'a str) -> impl Iterator<Item = usize> + 'a {
    std::iter::successors(text.find(part), move |at| {
        let from = text.ceil_char_boundary(at + 1);
        Some(from + text[from..].find(part)?)
    })
}

pub(super) fn write(
    (draft, veil): (&Snapshot, &Veil),
    path: &str,
    content: &str,
) -> Result<Vec<u8>> {
    if draft.get(path).is_none() {
        return Ok(content.into());
    }
    let text = editable(draft, veil, path)?;
    if veil.mask(text.as_str()) != text.as_str() {
        return Err(refused(format!(
            "{path} holds a masked secret, which that would lose. Use edit_file."
        )));
    }
    replaced(
        &text,
        path,
        (0, text.as_str().len()),
        with_line_ends(content, line_end(text.as_str())),
    )
}

fn editable(draft: &Snapshot, veil: &Veil, path: &str) -> Result<Text> {
    veil::text(draft, path).ok_or_else(|| match draft.get(path) {
        Some(_) => refused(format!("{path} is binary, or too large to edit.")),
        None => refused(absent(draft, veil, path)),
    })
}

fn replaced(
    text: &Text,
    path: &str,
    (start, end): (usize, usize),
    new_text: String,
) -> Result<Vec<u8>> {
    let (from, to) = (text.position(start), text.position(end));
    let (line, column, end_line, end_column) = (from.line, from.column, to.line, to.column);
    let edit = TextEdit { file: path.to_owned(), line, column, end_line, end_column, new_text };
    text.edited([&edit]).map_err(|error| refused(format!("Refused: {error}.")))
}

fn line_end(text: &str) -> &'static str {
    if text.matches("\r\n").count() * 2 > text.matches('\n').count() { "\r\n" } else { "\n" }
}

fn with_line_ends(text: &str, ending: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', ending)
}

#[cfg(test)]
mod tests {
    use afterpass_workspace::Change;

    use super::*;

    fn edited(content: &[u8], old: &str, new: &str) -> Result<Vec<u8>, String> {
        let tree = Snapshot::default().with_files([("a".into(), Some(content.into()))]);
        let change = Change::between(tree.clone(), tree.clone(), Default::default()).unwrap();
        let veil = Veil::new(&change, b"", Default::default()).unwrap();
        edit((&tree, &veil), "a", old, new).map_err(|error| error.cause)
    }

    #[test]
    fn an_edit_changes_no_other_byte() {
        assert_eq!(
            edited(b"\xEF\xBB\xBFa\r\nb\r\nc", "a\nb", "x\ny\nz").unwrap(),
            b"\xEF\xBB\xBFx\r\ny\r\nz\r\nc"
        );
        assert_eq!(edited(b"caf\xE9\na\n", "a\n", "b\n").unwrap(), b"caf\xE9\nb\n");
        assert!(edited(b"caf\xE9", "caf", "\u{65E5}").unwrap_err().contains("encoding"));
    }

    #[test]
    fn an_edit_needs_one_place_that_the_model_can_see() {
        assert!(edited(b"x\naaa\n", "aa", "b").unwrap_err().contains("at lines [2, 2]"));
        assert!(edited(b"x", "y", "b").unwrap_err().contains("is not in a"));
        let url = b"db://app:hunter2@host";
        assert_eq!(edited(url, "hunter", ""), edited(url, "wrong", ""));
        assert!(edited(url, "***", "").unwrap_err().contains("masked secret"));
        assert!(edited(url, "db://app:", "app ").unwrap_err().contains("masked secret"));
        assert_eq!(edited(url, "h", "gh").unwrap(), b"db://app:hunter2@ghost");
        assert_eq!(edited(url, "host", "h").unwrap(), b"db://app:hunter2@h");
    }

    #[test]
    fn any_edit_is_refused_or_replaces_just_its_place() {
        let sample = "def total(prices):\r\n    return sum(prices) # é\r\nx = 1\n@@sum(prices)@@max(\nprices)";
        afterpass_fuzzing::fuzz(&[(String::new(), sample.to_owned())], 300, |_, text| {
            let [content, old, new] = Vec::from_iter(text.split("@@"))[..] else { return };
            let Ok(after) = edited(content.as_bytes(), old, new) else { return };
            let plain = |text: &str| text.replace('\r', "");
            let (before, after) = (plain(content), plain(str::from_utf8(&after).unwrap()));
            let is_replaced_at = |at: usize| {
                let rest = before[at..].strip_prefix(&plain(old));
                rest.is_some_and(|rest| after == [&before[..at], &plain(new), rest].concat())
            };
            assert!(
                (0..=before.len()).filter(|&at| before.is_char_boundary(at)).any(is_replaced_at)
            );
        });
    }
}
