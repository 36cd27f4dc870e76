//! LCOV's tracefiles.

use std::collections::BTreeMap;

use super::{Flaw, Listed, flaw_at, is_hit};
use crate::coverage::lines::{Line, Lines};

#[derive(Default)]
struct Record<'a> {
    name: &'a str,
    ran: BTreeMap<u32, bool>,
    /// By line, and then by block and branch, which gives every report the same order.
    branches: BTreeMap<u32, BTreeMap<&'a str, bool>>,
    claims_lines: bool,
}

pub(super) fn read(text: &str) -> Result<Vec<Listed>, Flaw> {
    let mut files = Vec::new();
    let mut open: Option<Record> = None;
    for (index, line) in text.lines().map(str::trim).enumerate() {
        let (key, value) = line.split_once(':').unwrap_or((line, ""));
        match (key, &mut open) {
            ("SF", Some(_)) => return Err(Flaw::CutShort),
            ("SF", None) => open = Some(Record { name: value.trim(), ..Record::default() }),
            ("end_of_record", _) => files.extend(open.take().map(Record::finish).transpose()?),
            (_, Some(record)) => record.add(key, value).ok_or_else(|| flaw_at(text, index))?,
            ("TN" | "" | "EOF", None) => {}
            (_, None) if key.starts_with('#') => {}
            (_, None) => return Err(flaw_at(text, index)),
        }
    }
    if open.is_some() { Err(Flaw::CutShort) } else { Ok(files) }
}

impl<'a> Record<'a> {
    /// `None` if the line is malformed.
    fn add(&mut self, key: &str, value: &'a str) -> Option<()> {
        match key {
            "DA" => {
                let mut fields = value.split(',');
                let number = fields.next()?.trim().parse().ok()?;
                *self.ran.entry(number).or_default() |= is_hit(fields.next()?)?;
            }
            "BRDA" => {
                let (number, rest) = value.split_once(',')?;
                let (branch, count) = rest.rsplit_once(',')?;
                // Istanbul gives some branches no line.
                if let Ok(number) = number.trim().parse() {
                    let taken = self.branches.entry(number).or_default().entry(branch);
                    *taken.or_default() |= is_hit(count) == Some(true);
                }
            }
            "LF" => self.claims_lines = is_hit(value)?,
            _ => {}
        }
        Some(())
    }

    fn finish(self) -> Result<Listed, Flaw> {
        if self.claims_lines && self.ran.is_empty() {
            return Err(Flaw::SummaryOnly);
        }
        let mut lines = Lines::default();
        for (number, ran) in self.ran {
            lines.0.insert(number, Line::counted(ran, 0, 0));
        }
        for (number, branches) in self.branches {
            lines.0.entry(number).or_default().branches = branches.into_values().collect();
        }
        Ok(Listed { name: self.name.to_owned(), group: None, lines })
    }
}
