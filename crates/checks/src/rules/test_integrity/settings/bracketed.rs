//! Settings that nest by brackets: JSON, TOML, a JavaScript object, a Gradle script.

use super::Setting;

#[derive(Default)]
struct Reader {
    settings: Vec<Setting>,
    path: Vec<String>,
    /// The length of `path` outside each open bracket.
    outer: Vec<usize>,
    keys: Vec<String>,
    /// Of the current statement, with their lines and whether they were quoted.
    words: Vec<(String, u32, bool)>,
    /// The name and arguments of the call that just ended, which name a block that follows it.
    call: Vec<String>,
}

pub fn read(text: &str, is_toml: bool, path: &[String], first_line: u32) -> Vec<Setting> {
    let mut reader = Reader { path: path.to_vec(), ..Reader::default() };
    let (mut rest, mut line) = (text, first_line);
    while let Some(first) = rest.chars().next() {
        let to_line_end = || rest.find('\n').unwrap_or(rest.len());
        let is_header =
            is_toml && first == '[' && reader.outer.is_empty() && reader.keys.is_empty();
        let length = match first {
            '#' => to_line_end(),
            '/' if rest.starts_with("//") => to_line_end(),
            '/' if rest.starts_with("/*") => rest.find("*/").map_or(rest.len(), |end| end + 2),
            '[' if is_header => {
                let name = rest[..to_line_end()]
                    .trim_start_matches('[')
                    .split(']')
                    .next()
                    .unwrap_or_default();
                reader.path = name.split('.').map(|key| key.trim().to_owned()).collect();
                to_line_end()
            }
            '"' | '\'' | '`' => {
                let (length, content) = string(rest);
                reader.words.push((content.replace("\\\"", "\""), line, true));
                length
            }
            _ if first.is_whitespace() || "{}[](),;:=".contains(first) => {
                reader.punctuation(first, rest[first.len_utf8()..].starts_with('>'));
                first.len_utf8()
            }
            _ => {
                let length = rest
                    .find(|c: char| c.is_whitespace() || "{}[](),;:=\"'`".contains(c))
                    .unwrap_or(rest.len());
                reader.words.push((rest[..length].to_owned(), line, false));
                length
            }
        };
        line += rest[..length].matches('\n').count() as u32;
        rest = &rest[length..];
    }
    reader.end_statement();
    reader.settings
}

/// The length and the content of the string that `text` starts with.
fn string(text: &str) -> (usize, &str) {
    let is_triple = text.starts_with("\"\"\"") || text.starts_with("'''");
    let (quote, body) = text.split_at(if is_triple { 3 } else { 1 });
    let mut is_escaped = false;
    for (at, character) in body.char_indices() {
        if !is_escaped && body[at..].starts_with(quote) {
            return (at + 2 * quote.len(), &body[..at]);
        } else if character == '\n' && !is_triple && quote != "`" {
            return (at + quote.len(), &body[..at]);
        }
        is_escaped = !is_escaped && character == '\\';
    }
    (text.len(), body)
}

impl Reader {
    fn punctuation(&mut self, sign: char, is_arrow: bool) {
        match sign {
            ':' | '=' if !is_arrow => self.take_keys(),
            '{' | '[' | '(' => {
                // In `minimum = "0.8".toBigDecimal()` the value comes before the bracket.
                let is_value = |word: &(String, u32, bool)| {
                    word.2 || word.0.starts_with(|c: char| c.is_ascii_digit())
                };
                if !self.keys.is_empty() && self.words.first().is_some_and(is_value) {
                    self.end_statement();
                }
                let follows_call = sign == '{' && self.words.is_empty() && self.keys.is_empty();
                self.take_keys();
                self.outer.push(self.path.len());
                if follows_call {
                    self.path.append(&mut self.call);
                }
                self.path.append(&mut self.keys);
            }
            '}' | ']' | ')' => {
                let arguments: Vec<String> = self.words.iter().map(|word| word.0.clone()).collect();
                self.end_statement();
                let name = self.path.split_off(self.outer.pop().unwrap_or(self.path.len()));
                self.call = if sign == ')' { [name, arguments].concat() } else { Vec::new() };
            }
            // A value may stand on the line after its key.
            '\n' if self.words.is_empty() => self.call.clear(),
            ',' | ';' | '\n' => self.end_statement(),
            _ => {}
        }
    }

    fn take_keys(&mut self) {
        for (word, _, is_quoted) in self.words.drain(..) {
            match is_quoted {
                true => self.keys.push(word),
                false => self.keys.extend(
                    word.split(['.', '<', '>', '+']).filter(|it| !it.is_empty()).map(str::to_owned),
                ),
            }
        }
    }

    fn end_statement(&mut self) {
        // Groovy calls without brackets: `exclude '**/Slow*'`.
        if self.keys.is_empty() && self.words.len() > 1 {
            let values = self.words.split_off(1);
            self.take_keys();
            self.words = values;
        }
        let path = [&self.path[..], &self.keys].concat();
        if let Some((value, line, _)) = self.words.first() {
            let lines = value.lines().zip(*line..).filter(|(text, _)| !text.trim().is_empty());
            self.settings.extend(lines.map(|(text, line)| Setting::new(&path, text, line)));
        }
        self.keys.clear();
        self.words.clear();
    }
}
