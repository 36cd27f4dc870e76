//! Positions, diffs and edits that leave every other byte alone.

use afterpass_protocol::TextEdit;
use afterpass_workspace::{Hunk, Position, Text};
use proptest::prelude::*;

use crate::project::seeded;

fn text(bytes: impl AsRef<[u8]>) -> Text {
    Text::decode(bytes.as_ref().to_vec()).unwrap()
}

fn edit((line, column): (u32, u32), (end_line, end_column): (u32, u32), new: &str) -> TextEdit {
    TextEdit { file: "f".into(), line, column, end_line, end_column, new_text: new.into() }
}

#[test]
fn lines_and_columns_count_characters_from_one() {
    let source = text("\u{FEFF}a\r\n🙂字b\nlast");
    assert_eq!(
        (source.line_count(), source.line(1), source.line(3), source.line(4)),
        (3, "a", "last", "")
    );
    assert_eq!(
        source.position(source.as_str().find('b').unwrap()),
        Position { line: 2, column: 3 }
    );
    for (line, column) in [(0, 1), (1, 0), (2, 5), (4, 1)] {
        assert_eq!(source.offset(Position { line, column }), None);
    }
    assert_eq!([text("").line_count(), text("a\n").line_count()], [0, 1]);
    assert!(Text::decode(b"a\0".into()).is_none());
}

#[test]
fn a_diff_ignores_line_ends() {
    assert_eq!(text("a\nb\n").diff(&text("a\r\nb")), []);
    let hunks = [Hunk { old: 1..2, new: 1..1 }, Hunk { old: 3..4, new: 2..4 }];
    assert_eq!(text("a\nb\nc\n").diff(&text("b\nx\ny\n")), hunks);
}

#[test]
fn edits_that_do_not_fit_are_refused_whole() {
    let latin = text(b"caf\xE9\r\nx\r\ny");
    assert_eq!(latin.edited(&[edit((2, 1), (3, 1), "")]).unwrap(), b"caf\xE9\r\ny");
    let refusal = |edits: &[TextEdit]| latin.edited(edits).unwrap_err().cause;
    assert!(refusal(&[edit((1, 1), (1, 3), ""), edit((1, 2), (1, 4), "")]).contains("overlaps"));
    assert!(refusal(&[edit((9, 1), (9, 1), "")]).contains("outside"));
    assert!(refusal(&[edit((2, 1), (1, 1), "")]).contains("outside"));
    assert!(refusal(&[edit((1, 1), (1, 1), "字")]).contains("encoding"));
}

fn file_bytes() -> impl Strategy<Value = Vec<u8>> {
    let pieces: &[&[u8]] =
        &[b"a", b"\n", b"\r\n", b"\r", "🙂".as_bytes(), b"\xE9", b"\xEF\xBB\xBF"];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..12)
        .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn an_insertion_anywhere_changes_no_other_byte(bytes in file_bytes()) {
        let source = text(&bytes);
        let offsets = source.as_str().char_indices().map(|(offset, _)| offset);
        for offset in offsets.chain([source.as_str().len()]) {
            let at = source.position(offset);
            prop_assert_eq!(source.offset(at), Some(offset));
            let place = (at.line, at.column);
            let mut result = source.edited(&[edit(place, place, "#")]).unwrap();
            prop_assert_eq!(text(&result).as_str().find('#'), Some(offset));
            result.retain(|&byte| byte != b'#');
            prop_assert_eq!(&result, &bytes);
        }
    }

    #[test]
    fn hunks_turn_the_old_text_into_the_new([old, new] in ["([abc]\n){0,12}"; 2]) {
        let (old, new) = (text(old), text(new));
        let (mut rebuilt, mut line) = (String::new(), 1);
        for hunk in old.diff(&new) {
            rebuilt += old.lines(line..hunk.old.start);
            rebuilt += new.lines(hunk.new);
            line = hunk.old.end;
        }
        prop_assert_eq!(rebuilt + old.lines(line..old.line_count() + 1), new.as_str());
    }
}
