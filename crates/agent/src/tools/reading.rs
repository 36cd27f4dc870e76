//! The tools that show files.

use std::collections::BTreeSet;

use afterpass_protocol::{References, Result};
use afterpass_workspace::{Snapshot, nearest};
use regex::RegexBuilder;

use super::{inside, refused};
use crate::Veil;
use crate::text::{gist, tokens_at_most};

const READ_TOKENS: u64 = 4000;
const LONGEST_LINE: usize = 500;
const MOST_MATCHES: usize = 50;
const MOST_NAMES: usize = 200;

pub(super) fn read(
    (draft, veil): (&Snapshot, &Veil),
    typed: &str,
    (first, last): (Option<usize>, Option<usize>),
) -> Result<String> {
    let path =
        inside(typed).ok_or_else(|| refused(format!("{typed} is outside the repository.")))?;
    if !path.is_empty() && veil.hides(&path) {
        return Err(refused(format!("{path} is hidden from you.")));
    }
    if path.is_empty() || draft.has_folder(&path) {
        return Ok(listing(draft, veil, &path));
    }
    let Some(text) = veil.read(draft, &path) else {
        return Err(refused(match draft.get(&path) {
            Some(_) => format!("{path} is a link, binary, or too large to read."),
            None => absent(draft, veil, &path),
        }));
    };
    let (first, count) = (first.unwrap_or(1).max(1), text.lines().count());
    let last = last.unwrap_or(count).min(count);
    if first > last {
        return Ok(format!("{path} has {count} lines."));
    }
    let (mut shown, mut tokens) = (format!("{path}\n"), 0);
    for (number, line) in (1..=last).zip(text.lines()).skip(first - 1) {
        let line = numbered(number, line);
        tokens += tokens_at_most(&line);
        if tokens > READ_TOKENS {
            return Ok(format!("{shown}[It has {count} lines. Read on with start_line {number}.]"));
        }
        shown += &line;
    }
    Ok(shown)
}

pub(crate) fn numbered(number: usize, line: &str) -> String {
    let kept = &line[..line.floor_char_boundary(LONGEST_LINE)];
    format!("{number}|{kept}{}\n", if kept.len() < line.len() { "…" } else { "" })
}

pub(super) fn absent(draft: &Snapshot, veil: &Veil, path: &str) -> String {
    let paths = || draft.entries().map(|(path, _)| path).filter(|path| !veil.hides(path));
    let ending = format!("/{path}");
    let guess = paths().find(|it| it.ends_with(&ending)).or_else(|| nearest(path, paths()));
    let guess = guess.map(|it| format!(" Did you mean {it}?")).unwrap_or_default();
    format!("There is no file {path}.{guess}")
}

fn below<'a>(
    draft: &'a Snapshot,
    veil: &'a Veil,
    folder: &'a str,
) -> impl Iterator<Item = &'a str> {
    let is_below = move |path: &&str| {
        folder.is_empty()
            || path.strip_prefix(folder).is_some_and(|it| it.is_empty() || it.starts_with('/'))
    };
    draft.entries().map(|(path, _)| path).filter(is_below).filter(|path| !veil.hides(path))
}

fn listing(draft: &Snapshot, veil: &Veil, folder: &str) -> String {
    let names = below(draft, veil, folder).map(|path| {
        let rest = path[folder.len()..].trim_start_matches('/');
        rest.split_inclusive('/').next().unwrap_or(rest)
    });
    some_of(BTreeSet::from_iter(names).into_iter().map(str::to_owned).collect(), MOST_NAMES)
}

/// It matches the masked text, so that no pattern can feel a secret out.
pub(super) fn search(
    (draft, veil): (&Snapshot, &Veil),
    pattern: &str,
    typed: &str,
) -> Result<String> {
    let folder =
        inside(typed).ok_or_else(|| refused(format!("{typed} is outside the repository.")))?;
    let compile = |pattern: &str| RegexBuilder::new(pattern).multi_line(true).crlf(true).build();
    // What is no regular expression, such as `total(`, was meant literally.
    let pattern = compile(pattern).or_else(|_| compile(&regex::escape(pattern)));
    let pattern = pattern.map_err(|_| refused("The pattern is too large."))?;
    let mut matches = Vec::new();
    for path in below(draft, veil, &folder) {
        let Some(text) = veil.read(draft, path).filter(|it| pattern.is_match(it)) else { continue };
        let lines = text.lines().zip(1..).filter(|(line, _)| pattern.is_match(line));
        matches.extend(lines.map(|(line, number)| format!("{path}:{number}: {}", gist(line, 200))));
        if matches.len() > MOST_MATCHES {
            matches.truncate(MOST_MATCHES);
            return Ok(
                matches.join("\n") + "\n[There are more. Narrow the pattern, or give a path.]"
            );
        }
    }
    Ok(some_of(matches, MOST_MATCHES))
}

pub(super) fn symbol((draft, veil): (&Snapshot, &Veil), found: &References) -> String {
    // An excerpt may have been cut in the middle of a secret.
    let quoted = |file: &str, line: u32| {
        let text = veil.read(draft, file).unwrap_or_default();
        let code = text.lines().nth((line as usize).saturating_sub(1)).unwrap_or_default();
        format!("{file}:{line}: {}", gist(code, 200))
    };
    let mut lines = vec![format!("{} {}", found.symbol.kind, found.symbol.qualified_name())];
    lines.extend(
        found.definitions.iter().map(|it| format!("defined {}", quoted(&it.file, it.line))),
    );
    let below = found.implementations.iter().take(MOST_MATCHES);
    let by =
        |source: &Option<String>| String::from_iter(source.iter().map(|it| format!(" (by {it})")));
    lines.extend(below.map(|it| {
        format!("implemented{} {}", by(&it.source), quoted(&it.symbol.file, it.symbol.line))
    }));
    lines.extend(found.references.iter().take(MOST_MATCHES).map(|it| {
        let place = quoted(&it.excerpt.file, it.excerpt.line);
        format!("{} {}{} {place}", it.certainty, it.kind, by(&it.source))
    }));
    lines.push(format!("{} references in all.", found.references.len()));
    lines.join("\n")
}

fn some_of(mut lines: Vec<String>, most: usize) -> String {
    let more = lines.drain(most.min(lines.len())..).count();
    lines.extend((more > 0).then(|| format!("[and {more} more]")));
    if lines.is_empty() { "Nothing was found.".to_owned() } else { lines.join("\n") }
}
