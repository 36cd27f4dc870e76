//! Reads LCOV, Cobertura, JaCoCo and Go profiles, which are told apart by their content.

mod go;
mod lcov;
#[cfg(test)]
mod tests;
mod xml;

use std::fmt;

use super::lines::Lines;
use crate::results::pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Lcov,
    Cobertura,
    Jacoco,
    Go,
}

#[derive(Debug)]
pub(super) struct Report {
    pub format: Format,
    /// The folders that Cobertura's names are relative to.
    pub sources: Vec<String>,
    /// A name may come more than once.
    pub files: Vec<Listed>,
}

#[derive(Debug, Default)]
pub(super) struct Listed {
    /// As the report has it. JaCoCo's is the package's path and the file's name.
    pub name: String,
    /// The module, in a JaCoCo report of several.
    pub group: Option<String>,
    pub lines: Lines,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Flaw {
    Empty,
    Unknown,
    CutShort,
    SummaryOnly,
    Broken(String),
}

impl fmt::Display for Flaw {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Empty => "is empty",
            Self::Unknown => "is of an unknown kind",
            Self::CutShort => "is cut short",
            Self::SummaryOnly => "has only totals, and no lines",
            Self::Broken(why) => return write!(formatter, "cannot be read ({why})"),
        })
    }
}

/// The start of a file is enough.
pub(super) fn recognise(text: &str) -> Option<Format> {
    let root =
        pattern!(r"(?s)^(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)*<(\w+)");
    match root.captures(text).as_ref().map(|found| &found[1]) {
        // Clover's root has the same name.
        Some("coverage") => (!text.contains("<project")).then_some(Format::Cobertura),
        Some("report") => pattern!(r"JACOCO|<(sessioninfo|package|group|counter)\b")
            .is_match(text)
            .then_some(Format::Jacoco),
        Some(_) => None,
        None if pattern!(r"^\s*mode: (set|count|atomic)\b").is_match(text) => Some(Format::Go),
        None => pattern!(r"^(\s|#.*\n)*(TN|SF):").is_match(text).then_some(Format::Lcov),
    }
}

pub(super) fn read(text: &str) -> Result<Report, Flaw> {
    if text.trim().is_empty() {
        return Err(Flaw::Empty);
    }
    let format = recognise(text).ok_or(Flaw::Unknown)?;
    let (sources, files) = match format {
        Format::Lcov => (Vec::new(), lcov::read(text)?),
        Format::Go => (Vec::new(), go::read(text)?),
        Format::Cobertura => xml::cobertura(text)?,
        Format::Jacoco => (Vec::new(), xml::jacoco(text)?),
    };
    Ok(Report { format, sources, files })
}

/// Counts overflow, and some tools write them as `1e+06` or `1.0`.
fn is_hit(count: &str) -> Option<bool> {
    count.trim().parse::<f64>().ok().filter(|count| !count.is_nan()).map(|count| count != 0.0)
}

/// The flaw of a line of text that makes no sense.
fn flaw_at(text: &str, index: usize) -> Flaw {
    match text.trim_end().lines().count() == index + 1 {
        true => Flaw::CutShort,
        false => Flaw::Broken(format!("line {} is malformed", index + 1)),
    }
}
