//! One edit of a text, made where it is likely to pass a first check and reach further.

use std::ops::Range;

use proptest::prelude::*;
use proptest::sample::Index;

const NUMBERS: &[&str] = &[
    "0",
    "1",
    "-1",
    "2147483648",
    "4294967295",
    "18446744073709551615",
    "99999999999999999999999",
    "1e999",
    "0.5",
    "٣",
];
/// Between `|`.
const WORDS: &str = "| |\n|\r\n|\r|\t|\0|é|🙂|İ|\u{feff}|\u{2028}|\u{a0}|\u{1b}[31m|\"|'|`|\\|/|..|.|:|,|=|-|*|#|%|$|${|\
                     $A$|(|)|[|]|{|}|<|>|&|null|[]|{}|true";

#[derive(Clone, Debug)]
pub struct Damage {
    kind: u8,
    place: Index,
    other: Index,
}

pub fn any_damage() -> impl Strategy<Value = Damage> {
    (0..11_u8, any::<Index>(), any::<Index>()).prop_map(|(kind, place, other)| Damage {
        kind,
        place,
        other,
    })
}

impl Damage {
    pub fn done_to(&self, text: &str) -> String {
        let tokens = tokens(text);
        let numbers = || tokens.iter().filter(|it| text.as_bytes()[it.start].is_ascii_digit());
        let pieces = match self.kind {
            0..=4 => tokens.clone(),
            5 => numbers().cloned().collect(),
            6 | 7 => quoted(text),
            _ => lines(text),
        };
        if pieces.is_empty() {
            return text.to_owned();
        }
        let Range { start, end } = *self.place.get(&pieces);
        let word = *self.other.get(&Vec::from_iter(WORDS.split('|')));
        let another = &text[self.other.get(&pieces).clone()];
        let (place, new) = match self.kind {
            0 => (start..text.len(), ""),
            1 | 6 => (start..end, word),
            2 => (start..start, word),
            3 | 8 => (start..end, ""),
            5 => (start..end, *self.other.get(NUMBERS)),
            9 => (start..start, another),
            _ => (start..end, another),
        };
        [&text[..place.start], new, &text[place.end..]].concat()
    }
}

/// Words, and each other character by itself.
fn tokens(text: &str) -> Vec<Range<usize>> {
    let mut tokens: Vec<Range<usize>> = Vec::new();
    let mut in_word = false;
    for (at, it) in text.char_indices() {
        match tokens.last_mut().filter(|_| in_word && it.is_alphanumeric()) {
            Some(word) => word.end = at + it.len_utf8(),
            None => tokens.push(at..at + it.len_utf8()),
        }
        in_word = it.is_alphanumeric();
    }
    tokens
}

/// What stands between double quotes.
fn quoted(text: &str) -> Vec<Range<usize>> {
    let quotes = Vec::from_iter(text.match_indices('"').map(|it| it.0));
    quotes.chunks_exact(2).map(|pair| pair[0] + 1..pair[1]).collect()
}

fn lines(text: &str) -> Vec<Range<usize>> {
    let next = |end: &mut usize, line: &str| {
        *end += line.len();
        Some(*end - line.len()..*end)
    };
    text.split_inclusive('\n').scan(0, next).collect()
}
