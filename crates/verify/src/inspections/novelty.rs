//! Pairs the diagnostics of a change's head with those of its base. Each old one excuses one.

use std::collections::HashMap;

use super::Diagnostic;
use super::comparison::{Comparison, Edited};
use crate::plan::file_name;
use crate::results::pattern;

/// A diagnostic of either side, in the terms of head.
struct Placed<'a> {
    diagnostic: &'a Diagnostic,
    file: &'a str,
    /// `None` for a line that the other side lacks.
    kept_line: Option<u32>,
    /// Its lines, or those that took their place.
    first: u32,
    last: u32,
    /// Its first line without indentation, in a changed file.
    code: Option<&'a str>,
    gist: String,
    /// The same, without the names that the change replaced.
    nameless_gist: String,
}

/// Surest first.
const LIKENESSES: [fn(&Placed, &Placed) -> bool; 6] = [
    |old, new| old.is_on_line_of(new) && old.diagnostic.message == new.diagnostic.message,
    |old, new| old.is_on_line_of(new) && old.gist == new.gist,
    |old, new| old.overlaps(new) && old.code == new.code && old.gist == new.gist,
    // Moved. The diff may have taken it for standing still, and its neighbours for moved.
    |old, new| {
        old.code.is_some() && old.code == new.code && old.gist == new.gist && {
            old.kept_line.is_none() && new.kept_line.is_none()
        }
    },
    // Rewritten where it stood, or about the whole file.
    |old, new| {
        let are_at_the_top = old.diagnostic.line == 1 && new.diagnostic.line == 1;
        (old.overlaps(new) || are_at_the_top && old.file == new.file)
            && old.nameless_gist == new.nameless_gist
    },
    // A message may spell out a type or a module that the change has altered.
    |old, new| {
        let has_code = !old.diagnostic.code.is_empty();
        has_code && old.is_on_line_of(new) && old.diagnostic.column == new.diagnostic.column
    },
];

/// Which of `old` are still there, and which of `new` were there before.
pub(super) fn pair(
    comparison: &Comparison,
    old: &[Diagnostic],
    new: &[Diagnostic],
) -> (Vec<bool>, Vec<bool>) {
    let old: Vec<Placed> = old.iter().map(|it| Placed::old(comparison, it)).collect();
    let new: Vec<Placed> = new.iter().map(|it| Placed::new(comparison, it)).collect();
    let (mut stays, mut was_there) = (vec![false; old.len()], vec![false; new.len()]);
    for (round, is_like) in LIKENESSES.into_iter().enumerate() {
        // The first round settles most, so it must not compare each with every other.
        let key = |it: &Placed| {
            let place = (round == 0).then(|| (it.file.to_owned(), it.kept_line));
            (it.diagnostic.tool.clone(), it.diagnostic.code.clone(), place)
        };
        let mut waiting: HashMap<_, Vec<usize>> = HashMap::new();
        for index in (0..old.len()).filter(|&index| !stays[index]) {
            waiting.entry(key(&old[index])).or_default().push(index);
        }
        for (new, was_there) in new.iter().zip(&mut was_there).filter(|it| !*it.1) {
            let Some(peers) = waiting.get_mut(&key(new)) else { continue };
            if let Some(at) = peers.iter().position(|&index| is_like(&old[index], new)) {
                (stays[peers.remove(at)], *was_there) = (true, true);
            }
        }
    }
    (stays, was_there)
}

impl<'a> Placed<'a> {
    fn untouched(diagnostic: &'a Diagnostic) -> Self {
        let (first, last, gist) = (diagnostic.line, diagnostic.last_line(), diagnostic.gist());
        let (file, nameless_gist) = (&diagnostic.file, gist.clone());
        Self {
            diagnostic,
            file,
            kept_line: Some(first),
            first,
            last,
            code: None,
            gist,
            nameless_gist,
        }
    }

    fn new(comparison: &'a Comparison, diagnostic: &'a Diagnostic) -> Self {
        let placed = Self::untouched(diagnostic);
        let Some(edited) = comparison.edited(placed.file) else { return placed };
        Self {
            kept_line: placed.kept_line.filter(|&line| !edited.wrote(line)),
            code: Some(edited.new.line(diagnostic.line).trim()),
            nameless_gist: without_renamed(&placed.gist, edited.new.as_str(), edited.old.as_str()),
            ..placed
        }
    }

    fn old(comparison: &'a Comparison, diagnostic: &'a Diagnostic) -> Self {
        let (placed, file) =
            (Self::untouched(diagnostic), comparison.path_in_head(&diagnostic.file));
        let Some(edited @ Edited { old, new, .. }) = comparison.edited(file) else { return placed };
        let gist = placed.gist.replace(&diagnostic.file, file);
        let gist = gist.replace(file_name(&diagnostic.file), file_name(file));
        Self {
            diagnostic,
            file,
            kept_line: edited.fate(placed.first).ok(),
            first: edited.fate(placed.first).unwrap_or_else(|hunk| hunk.new.start),
            last: edited.fate(placed.last).unwrap_or_else(|hunk| hunk.new.end - 1),
            code: Some(old.line(diagnostic.line).trim()),
            nameless_gist: without_renamed(&gist, old.as_str(), new.as_str()),
            gist,
        }
    }

    fn is_on_line_of(&self, other: &Self) -> bool {
        self.file == other.file && self.kept_line.is_some() && self.kept_line == other.kept_line
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.file == other.file && self.first <= other.last && other.first <= self.last
    }
}

/// Blanks each name that `here` has several times and `there` never.
fn without_renamed(message: &str, here: &str, there: &str) -> String {
    let uses = |text: &str, name: &str| {
        let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let is_whole = |&(at, _): &(usize, &str)| {
            !text[..at].ends_with(is_word) && !text[at + name.len()..].starts_with(is_word)
        };
        text.match_indices(name).filter(is_whole).take(2).count()
    };
    let blank = |found: &regex::Captures| {
        let is_renamed = uses(here, &found[1]) > 1 && uses(there, &found[1]) == 0;
        if is_renamed { "_".to_owned() } else { found[0].to_owned() }
    };
    pattern!(r#"[`'"](\w+)[`'"]"#).replace_all(message, blank).into_owned()
}

#[cfg(test)]
mod tests {
    use afterpass_workspace::{Change, Snapshot};

    use super::*;

    /// A line `code ! message` has a diagnostic. Gives the places of head's new ones.
    fn new_ones(base: &[(&str, &str)], head: &[(&str, &str)]) -> Vec<String> {
        let side = |files: &[(&str, &str)]| {
            let (mut diagnostics, mut texts) = (Vec::new(), Vec::new());
            for (path, text) in files {
                let mut code = String::new();
                for (line, number) in text.lines().zip(1..) {
                    let mut parts = line.split(" ! ");
                    code += &format!("{}\n", parts.next().unwrap());
                    let report = |(message, at)| Diagnostic::new(path, (number, at), "X", message);
                    diagnostics.extend(parts.zip(1..).map(report));
                }
                texts.push((path.to_string(), Some(code.into_bytes())));
            }
            (Snapshot::default().with_files(texts), diagnostics)
        };
        let ((base, old), (head, new)) = (side(base), side(head));
        let change = Change::between(base, head, Default::default()).unwrap();
        let (_, was_there) = pair(&Comparison::of(&change), &old, &new);
        let new = new.iter().zip(was_there).filter(|it| !it.1);
        new.map(|(it, _)| format!("{}:{}", it.file, it.line)).collect()
    }

    fn in_one_file(base: &str, head: &str) -> Vec<String> {
        new_ones(&[("a", base)], &[("a", head)])
    }

    const NONE: [&str; 0] = [];

    #[test]
    fn old_diagnostics_are_followed() {
        assert_eq!(in_one_file("a\nb ! as on line 1", "z\na\nb ! as on line 2"), NONE);
        assert_eq!(in_one_file("a\nb(1) ! bad\nc", "a\nb(2) ! bad\nc"), NONE);
        assert_eq!(in_one_file("z\nb ! bad\nc\nd\ne", "z\nc\nd\ne\n  b ! bad"), NONE);
        assert_eq!(in_one_file("a ! no header", "b ! no header\na"), NONE);
        assert_eq!(in_one_file("z\nA = 1 ! `A` is loud\nA", "z\nB = 1 ! `B` is loud\nB"), NONE);
        assert_eq!(in_one_file("f(x) ! no {a}\na", "f(x) ! no {a, b}\na, b"), NONE);
        let (before, after) = ("one\ntwo ! see a.py\nthree", "one\ntwo ! see b.py\nthree");
        assert_eq!(new_ones(&[("a.py", before)], &[("b.py", after)]), NONE);
        let split = [("a", "k\nl\nm"), ("b", "new\nbad() ! bad")];
        assert_eq!(new_ones(&[("a", "k\nl\nm\nbad() ! bad")], &split), NONE);
    }

    #[test]
    fn equal_diagnostics_are_counted_and_the_written_one_is_new() {
        assert_eq!(in_one_file("a\nb\nx ! bad", "a\nx ! bad\nb\nx ! bad"), ["a:2"]);
        assert_eq!(in_one_file("z\nx ! bad", "z\nx x ! bad ! bad"), ["a:2"]);
        let copied = [("a", "z\nx ! bad"), ("b", "x ! bad")];
        assert_eq!(new_ones(&[("a", "z\nx ! bad")], &copied), ["b:1"]);
    }

    #[test]
    fn mending_one_does_not_excuse_another() {
        assert_eq!(in_one_file("z\nx ! bad\na\nb", "z\na\nb\ny ! bad"), ["a:4"]);
        assert_eq!(in_one_file("z\nuse x ! `x` idles", "z\nuse y ! `y` idles"), ["a:2"]);
        let (base, head) = ([("a", "1"), ("b", "f()")], [("a", "2"), ("b", "f() ! bad")]);
        assert_eq!(new_ones(&base, &head), ["b:1"]);
    }
}
