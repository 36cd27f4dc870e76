//! What small functions are made of, whatever their shape: calls, members and literals.

use std::ops::Range;
use std::sync::LazyLock;

use afterpass_syntax::{Family, Token, TokenClass, hash_text};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::{Document, Index, paths};

/// The tokens in the body of a function that counts as a helper.
const HELPER_TOKENS: Range<usize> = 8..180;
/// Calls that most code makes, even where the project is too small to show it.
static EVERYDAY_CALLS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
    let names = "len append make new get put add push set size length str int float string String \
        list dict range isinstance toString to_string to_owned into iter into_iter collect clone \
        unwrap Some Ok Err map filter forEach stream isEmpty is_empty Errorf New Sprintf format \
        print println super equals items keys values as_str as_ref toList";
    names.split(' ').collect()
});

/// How much a cue says about what code does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strength {
    /// A message, which the same logic may well word differently.
    Prose,
    /// A field, an operator or an everyday call.
    Weak,
    /// A call, a named constant or a short literal.
    Plain,
    /// A pattern, a format or an odd number.
    Strong,
}

/// A hash, with the strength in its lowest bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Cue(u32);

impl Cue {
    fn new(text: &str, strength: Strength) -> Self {
        Self(hash_text(text) << 2 | strength as u32)
    }

    pub fn strength(self) -> Strength {
        [Strength::Prose, Strength::Weak, Strength::Plain, Strength::Strong][self.0 as usize & 3]
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Sketch {
    /// The function's place among the definitions of its file.
    pub definition: u32,
    /// In its body.
    pub tokens: u32,
    /// Sorted and distinct.
    pub cues: Box<[Cue]>,
}

/// The helpers that some code has most cues of.
pub struct Sketches<'a> {
    /// With the path of their file.
    pub near: Vec<(&'a str, &'a Sketch)>,
    /// How many of all helpers have each cue of that code.
    pub frequency: FxHashMap<Cue, u32>,
}

pub(crate) fn sketches(document: &Document) -> Box<[Sketch]> {
    let facts = &document.facts;
    let sketch = |(definition, number): (&afterpass_syntax::Definition, u32)| {
        let body = facts.token_range(definition.body?);
        let is_nested = definition.parent.is_some_and(|it| facts.definitions[it].is_callable());
        let is_helper = definition.is_callable() && !definition.is_test && !is_nested;
        if !is_helper || !HELPER_TOKENS.contains(&body.len()) {
            return None;
        }
        let mut cues: Vec<Cue> = cues(document, body.clone()).map(|(_, cue)| cue).collect();
        cues.sort_unstable();
        cues.dedup();
        let tokens = body.len() as u32;
        (cues.len() >= 2).then(|| Sketch { definition: number, tokens, cues: cues.into() })
    };
    facts.definitions.iter().zip(0..).filter_map(sketch).collect()
}

/// Each with the index of its token.
pub fn cues(document: &Document, tokens: Range<usize>) -> impl Iterator<Item = (usize, Cue)> {
    let (all, source) = (&document.facts.tokens, document.text.as_str());
    tokens.filter_map(move |at| {
        let Token { span, class, .. } = all[at];
        let (text, after) = (span.of(source), &source[span.end as usize..]);
        let is_called =
            after.starts_with('(') || class == TokenClass::Member && after.starts_with("::<");
        let cue = match class {
            TokenClass::Name | TokenClass::Member if is_called || is_constant(text) => {
                let is_everyday = EVERYDAY_CALLS.contains(text)
                    || text.ends_with("Error")
                    || text.ends_with("Exception");
                Cue::new(text, if is_everyday { Strength::Weak } else { Strength::Plain })
            }
            TokenClass::Name => return None,
            TokenClass::Member => Cue::new(text, Strength::Weak),
            TokenClass::Syntax => match text {
                "*" | "/" | "//" | "%" | "**" | "<<" | ">>" | "^" if after.starts_with(' ') => {
                    Cue::new(text, Strength::Weak)
                }
                _ => return None,
            },
            TokenClass::Text | TokenClass::Literal => literal(text)?,
        };
        Some((at, cue))
    })
}

fn is_constant(name: &str) -> bool {
    name.len() >= 3 && name.contains(char::is_uppercase) && !name.contains(char::is_lowercase)
}

fn literal(text: &str) -> Option<Cue> {
    if text.starts_with(|it: char| it.is_ascii_digit()) {
        let plain = text.replace('_', "");
        let plain = plain.trim_end_matches(['L', 'l']);
        let number = plain.strip_suffix(".0").unwrap_or(plain);
        return Some(match (number, number.trim_matches(['0', '.']).len()) {
            ("0" | "1", _) => return None,
            (_, 3..) => Cue::new(number, Strength::Strong),
            _ if number.len() == 1 => Cue::new(number, Strength::Weak),
            _ => Cue::new(number, Strength::Plain),
        });
    }
    let quoted = text.trim_start_matches(|it: char| it.is_ascii_alphabetic() || it == '#');
    let content = match quoted.chars().next()? {
        '/' => quoted[1..].rsplit_once('/')?.0,
        quote => quoted.trim_end_matches('#').trim_matches(quote),
    };
    let fixed = without_variables(content);
    let fixed = if fixed.trim().is_empty() { &fixed } else { fixed.trim() };
    let is_word = |it: &&str| it.len() > 1 && it.chars().all(|it| it.is_lowercase());
    let signs = fixed.chars().filter(|it| !it.is_alphanumeric() && !"{}_ ".contains(*it)).count();
    let strength = match fixed.len() {
        0 => return None,
        _ if fixed == "{}" => return None,
        _ if fixed.contains(' ') && fixed.split(' ').filter(is_word).count() >= 2 => {
            Strength::Prose
        }
        4.. if signs >= 2 => Strength::Strong,
        16.. => Strength::Strong,
        _ => Strength::Plain,
    };
    Some(Cue::new(fixed, strength))
}

/// `{total:.2f}` and `{sum:.2f}` are one format.
fn without_variables(content: &str) -> String {
    let mut fixed = String::with_capacity(content.len());
    let mut rest = content;
    while let Some(at) = rest.find(['{', '$']) {
        let (sign, after) = rest[at..].split_at(1);
        fixed += &rest[..at];
        let is_variable = after.starts_with(|it: char| it.is_alphabetic() || "_(".contains(it));
        let end = |ends: &dyn Fn(char) -> bool| after.find(ends).unwrap_or(after.len());
        let (kept, skipped) = match sign {
            "$" if after.starts_with('{') => ("", 0),
            "$" if is_variable => ("{}", end(&|it| !it.is_alphanumeric() && it != '_')),
            "{" if is_variable => ("{", end(&|it| matches!(it, '}' | ':'))),
            _ => (sign, 0),
        };
        fixed += kept;
        rest = &after[skipped..];
    }
    fixed + rest
}

impl Index<'_> {
    /// One pass over the helpers of `family`. `wanted` are the cues of the code in question.
    pub fn sketches_near(
        &self,
        family: Family,
        wanted: impl IntoIterator<Item = Cue>,
    ) -> Sketches<'_> {
        let mut frequency: FxHashMap<Cue, u32> = wanted.into_iter().map(|it| (it, 0)).collect();
        let files = self.files.par_iter().with_min_len(256).filter(|it| it.family == family);
        let touched: Vec<(&str, &Sketch, usize)> = files
            .flat_map_iter(|file| {
                let (sketches, frequency) = (file.summary.sketches.iter(), &frequency);
                sketches.filter_map(move |sketch| {
                    let shared = sketch.cues.iter().filter(|it| frequency.contains_key(it)).count();
                    (shared > 0).then_some((file.path, sketch, shared))
                })
            })
            .collect();
        let mut near = Vec::new();
        for (path, sketch, shared) in touched {
            for cue in &sketch.cues {
                frequency.entry(*cue).and_modify(|count| *count += 1);
            }
            let needed = sketch.cues.iter().filter(|it| it.strength() != Strength::Prose).count();
            if shared >= 2 && shared * 2 >= needed && !paths::is_test(path) {
                near.push((path, sketch));
            }
        }
        Sketches { near, frequency }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_literal_is_one_cue_however_it_is_spelt() {
        let same = [
            ("f\"{total:.2f} EUR\"", "'{sum:.2f} EUR'"),
            ("`${a.b}-${c}`", "\"$x-${y}\""),
            ("\", \"", "','"),
            ("86_400", "86400L"),
            ("/[a-z]+/g", "r#\"[a-z]+\"#"),
        ];
        for (a, b) in same {
            assert!(literal(a).is_some() && literal(a) == literal(b), "{a} and {b}");
        }
        assert_ne!(literal("\"{a:.2f}\""), literal("\"{a:.3f}\""));
        assert!(["0", "true", "\"\"", "nil"].iter().all(|it| literal(it).is_none()));
    }
}
