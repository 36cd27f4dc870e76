//! Go's profiles, which list blocks of statements: `file:line.column,line.column statements count`.

use std::collections::BTreeMap;

use super::{Flaw, Listed, flaw_at, is_hit};
use crate::coverage::lines::{Line, Lines};

/// A few bytes of a profile must not stand for any number of lines. Real ones spend about three
/// times as many on each.
const BYTES_PER_LINE: u64 = 8;
/// For the long literals of generated code.
const SPARE_LINES: u64 = 1_000_000;

struct Block<'a> {
    file: &'a str,
    first: u32,
    last: u32,
    has_statements: bool,
    ran: bool,
}

/// A line ran if any block on it did: `if err != nil {` ends one block and starts another.
pub(super) fn read(text: &str) -> Result<Vec<Listed>, Flaw> {
    // Each test binary lists every measured block again.
    let mut blocks: BTreeMap<&str, BTreeMap<(u32, u32), bool>> = BTreeMap::new();
    for (index, line) in text.lines().map(str::trim).enumerate() {
        if line.is_empty() || line.starts_with("mode: ") {
            continue;
        }
        let block = Block::parse(line).ok_or_else(|| flaw_at(text, index))?;
        let file = blocks.entry(block.file).or_default();
        if block.has_statements {
            *file.entry((block.first, block.last)).or_default() |= block.ran;
        }
    }
    let spans = blocks.values().flat_map(BTreeMap::keys);
    let most = SPARE_LINES + text.len() as u64 / BYTES_PER_LINE;
    if spans.map(|(first, last)| u64::from(last - first)).sum::<u64>() > most {
        return Err(Flaw::Broken("its blocks are longer than any source".to_owned()));
    }
    let files = blocks.into_iter().map(|(name, blocks)| {
        let mut lines = Lines::default();
        for ((first, last), ran) in blocks {
            (first..=last).for_each(|number| lines.add(number, Line::counted(ran, 0, 0)));
        }
        Listed { name: name.to_owned(), group: None, lines }
    });
    Ok(files.collect())
}

impl<'a> Block<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (file, rest) = line.rsplit_once(':')?;
        let mut fields = rest.split_whitespace();
        let (start, end) = fields.next()?.split_once(',')?;
        let number = |place: &str| place.split_once('.')?.0.parse::<u32>().ok();
        let (first, last) = (number(start)?, number(end)?);
        let (has_statements, ran) = (is_hit(fields.next()?)?, is_hit(fields.next()?)?);
        Some(Self { file, first, last: last.max(first), has_statements, ran })
    }
}
