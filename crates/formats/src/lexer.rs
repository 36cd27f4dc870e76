//! Splits text into words, strings and signs, and drops its comments.

use afterpass_syntax::Span;

/// How a language writes its comments and strings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    Sql,
    /// `//` and `/* */`.
    Slashes,
    /// `#`, and heredocs such as `<<~SQL`.
    Hashes,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LexemeKind {
    Word,
    /// A string, or a quoted name.
    Quoted,
    Sign,
}

#[derive(Debug, Clone, Copy)]
pub struct Lexeme {
    pub kind: LexemeKind,
    /// With its quotes.
    pub span: Span,
}

pub fn lexemes(text: &str, spelling: Spelling) -> Vec<Lexeme> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let (kind, length) = match (comment(rest, spelling), quoted(rest, spelling)) {
            (Some(length), _) => (None, length),
            (_, Some(length)) => (Some(LexemeKind::Quoted), length),
            _ if first.is_whitespace() || first == '\u{feff}' => (None, first.len_utf8()),
            _ if is_in_word(first) => (Some(LexemeKind::Word), word_length(rest)),
            _ => (Some(LexemeKind::Sign), first.len_utf8()),
        };
        found.extend(kind.map(|kind| Lexeme { kind, span: Span::new(at, at + length) }));
        at += length;
    }
    found
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn word_length(text: &str) -> usize {
    text.find(|it| !is_in_word(it)).unwrap_or(text.len())
}

/// The length up to the end of the first `closing` from `start` on, or of all the text.
fn through(text: &str, start: usize, closing: &str) -> usize {
    text[start..].find(closing).map_or(text.len(), |at| start + at + closing.len())
}

fn comment(text: &str, spelling: Spelling) -> Option<usize> {
    let is_line = match spelling {
        // `#` is MySQL's comment, but also starts operators and temporary tables' names.
        Spelling::Sql => text.starts_with("--") || text.starts_with("# "),
        Spelling::Slashes => text.starts_with("//"),
        Spelling::Hashes => text.starts_with('#'),
    };
    match is_line {
        true => Some(text.find(['\n', '\r']).unwrap_or(text.len())),
        false => {
            (spelling != Spelling::Hashes && text.starts_with("/*")).then(|| through(text, 2, "*/"))
        }
    }
}

fn quoted(text: &str, spelling: Spelling) -> Option<usize> {
    let bytes = text.as_bytes();
    match (bytes[0], spelling) {
        (b'$', Spelling::Sql) => {
            let tag = text.get(..word_length(&text[1..]) + 2).filter(|it| it.ends_with('$'))?;
            text[tag.len()..].contains(tag).then(|| through(text, tag.len(), tag))
        }
        (b'<', Spelling::Hashes) => {
            let named = text.strip_prefix("<<")?.trim_start_matches(['~', '-', '\'', '"']);
            let tag = &named[..word_length(named)];
            let body = text.len() - named.len() + tag.len();
            tag.starts_with(char::is_uppercase).then(|| through(text, body, tag))
        }
        (quote @ (b'\'' | b'"' | b'`'), _) => {
            let mut at = 1;
            while at < bytes.len() && bytes[at] != quote {
                // Only some SQL dialects escape so: `'C:\'` ends there, and `'it\'s'` does not.
                let escapes = spelling != Spelling::Sql
                    || bytes.get(at + 1) == Some(&b'\\')
                    || bytes.get(at + 2).is_some_and(u8::is_ascii_alphanumeric);
                at += if bytes[at] == b'\\' && escapes { 2 } else { 1 };
            }
            Some(bytes.len().min(at + 1))
        }
        _ => None,
    }
}
