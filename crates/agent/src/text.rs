//! The size of text in tokens, without knowing the model's tokenizer.

/// An estimate that errs upwards: a token for each digit, sign and byte beyond ASCII, and for
/// every three letters of one case.
pub fn tokens_at_most(text: &str) -> u64 {
    let is_alike = |a: &u8, b: &u8| match b {
        b'a'..=b'z' => a.is_ascii_alphabetic(),
        b'A'..=b'Z' => a.is_ascii_uppercase(),
        b' ' => *a == b' ',
        _ => false,
    };
    let pieces = text.as_bytes().chunk_by(is_alike).map(|piece| match piece {
        // It is a part of the next word.
        b" " => 0,
        [_, b'A'..=b'Z', ..] => piece.len().div_ceil(2),
        _ => piece.len().div_ceil(3),
    });
    pieces.sum::<usize>().max(text.len().div_ceil(3)) as u64
}

/// About `tokens` of it: most of the start and a little of the end, in whole lines where possible.
pub fn clip(text: &str, tokens: u64) -> String {
    if tokens_at_most(text) <= tokens {
        return text.to_owned();
    }
    let start = longest(text.len(), tokens * 3 / 4, |size| &text[..text.floor_char_boundary(size)]);
    let end =
        longest(text.len(), tokens / 4, |size| &text[text.ceil_char_boundary(text.len() - size)..]);
    let start = start.rsplit_once('\n').map_or(start, |(lines, _)| lines);
    let end = end.split_once('\n').map_or(end, |(_, lines)| lines);
    format!(
        "{start}\n[{} bytes left out]\n{end}",
        text.len().saturating_sub(start.len() + end.len())
    )
}

/// Its start, on one line.
pub(crate) fn gist(text: &str, characters: usize) -> String {
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    match line.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

fn longest<'a>(length: usize, tokens: u64, part: impl Fn(usize) -> &'a str) -> &'a str {
    let (mut fits, mut too_long) = (0, length.min(tokens as usize * 3) + 1);
    while too_long - fits > 1 {
        let size = fits.midpoint(too_long);
        if tokens_at_most(part(size)) <= tokens { fits = size } else { too_long = size }
    }
    part(fits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dense_text_counts_for_more_than_prose() {
        assert_eq!(tokens_at_most("the total"), 3);
        assert_eq!(tokens_at_most("1+2*(3-4)"), 9);
        assert_eq!(tokens_at_most("日本語"), 9);
    }

    #[test]
    fn a_clip_keeps_both_ends_within_its_size() {
        for line in ["plain words here\n", "日本語", "{[(1)]}"] {
            let text = format!("first\n{}\nlast", line.repeat(2000));
            let clipped = clip(&text, 100);
            assert!(clipped.starts_with("first\n") && clipped.ends_with("\nlast"), "{clipped}");
            assert!(tokens_at_most(&clipped) < 120, "{clipped}");
        }
    }
}
