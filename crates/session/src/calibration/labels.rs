//! The labelled set: tab-separated, with a row for each problem or clean diff.

use std::ops::RangeInclusive;
use std::path::Path;

use afterpass_protocol::{Category, Error, ErrorKind, Finding, Result};
use afterpass_workspace::{SETTINGS_MIB, decode_loosely, nearest, read_at_most};

pub const CLEAN: &str = "clean";
/// A problem whose kind is not known.
pub const DEFECT: &str = "defect";
const LINE_TOLERANCE: u32 = 2;
const REQUIRED: [&str; 4] = ["commit", "file", "line", "category"];
const HEADING: &str = "commit\tfile\tline\tend_line\tcategory\tseverity\torigin\tclaim\tplant\n";

/// A commit against its parent, perhaps with a defect planted in it.
pub struct Diff {
    /// Empty for the repository at hand.
    pub repo: String,
    pub commit: String,
    /// Takes the place of the first label's lines.
    pub plant: Option<String>,
    /// Empty if it is clean.
    pub labels: Vec<Label>,
    /// The line of its first row.
    pub row: usize,
    /// For a clean one, why it is taken to be.
    pub origin: String,
}

pub struct Label {
    pub file: String,
    pub lines: RangeInclusive<u32>,
    pub category: String,
    pub is_nit: bool,
    pub is_findable: bool,
    pub claim: String,
    pub origin: String,
    pub row: usize,
}

impl Label {
    pub fn is_met_by(&self, finding: &Finding) -> bool {
        use Category::{
            ContractChange, Dependency, ErrorHandling, IncompleteChange, Logic, Security,
        };
        let is_defect = matches!(
            finding.category,
            Logic | ErrorHandling | IncompleteChange | ContractChange | Security | Dependency
        );
        (finding.category.to_string() == self.category || self.category == DEFECT && is_defect)
            && finding.file == self.file
            && finding.line <= self.lines.end().saturating_add(LINE_TOLERANCE)
            && finding.end_line.saturating_add(LINE_TOLERANCE) >= *self.lines.start()
    }
}

pub fn wrong(file: &Path, row: usize, problem: &str, remedy: &str) -> Error {
    Error::new(ErrorKind::Configuration, format!("{}:{row}: {problem}", file.display()), remedy)
}

pub fn read(file: &Path) -> Result<Vec<Diff>> {
    let bytes = read_at_most(file, SETTINGS_MIB).map_err(|error| {
        let cause = format!("could not read {}: {error}", file.display());
        Error::new(ErrorKind::Usage, cause, "Name a file of labels, or none to build one.")
    })?;
    let text = decode_loosely(&bytes);
    let text =
        text.ok_or_else(|| wrong(file, 1, "it is not text", "Save it as tab-separated text."))?;
    let rows = text.split(['\n', '\r']).zip(1..);
    let mut rows = rows.filter(|(row, _)| !row.trim().is_empty() && !row.starts_with('#'));
    let (heading, first) = rows.next().unwrap_or(("", 1));
    let columns = Vec::from_iter(
        heading.split('\t').map(|it| unquoted(it).trim().to_lowercase().replace(['-', ' '], "_")),
    );
    if let Some(absent) = REQUIRED.iter().find(|name| !columns.iter().any(|it| it == *name)) {
        let remedy =
            format!("Start with a row that has {}, separated by tabs.", REQUIRED.join(", "));
        return Err(wrong(file, first, &format!("there is no column `{absent}`"), &remedy));
    }

    let mut diffs: Vec<Diff> = Vec::new();
    for (row, number) in rows {
        let fault = |(problem, remedy): Fault| wrong(file, number, &problem, &remedy);
        let diff = Row::new(&columns, row).and_then(|row| row.diff(number)).map_err(fault)?;
        let is_same = |it: &&mut Diff| {
            (&it.repo, &it.commit) == (&diff.repo, &diff.commit) && it.plant.is_none()
        };
        match diffs.iter_mut().find(is_same).filter(|_| diff.plant.is_none()) {
            Some(known) if known.labels.is_empty() != diff.labels.is_empty() => {
                let problem =
                    format!("this commit is labelled both clean and not; see line {}", known.row);
                return Err(fault((problem, "Delete one of the rows.".into())));
            }
            Some(known) => known.labels.extend(diff.labels),
            None => diffs.push(diff),
        }
    }
    if diffs.is_empty() {
        return Err(wrong(file, first, "no row follows the heading", "Add a row for each label."));
    }
    Ok(diffs)
}

/// A problem, and its remedy.
type Fault = (String, String);

struct Row<'a>(Vec<(&'a str, String)>);

impl<'a> Row<'a> {
    fn new(columns: &'a [String], row: &str) -> Result<Self, Fault> {
        let cells = cells(row.trim_end_matches('\t'));
        if cells.len() > columns.len() {
            let problem =
                format!("it has {} fields, and the heading {}", cells.len(), columns.len());
            return Err((problem, r"Take the extra tab out; in `plant`, write \t.".into()));
        }
        Ok(Self(columns.iter().map(String::as_str).zip(cells).collect()))
    }

    fn raw(&self, column: &str) -> &str {
        self.0.iter().find(|it| it.0 == column).map_or("", |it| &it.1)
    }

    fn cell(&self, column: &str) -> &str {
        self.raw(column).trim()
    }

    fn required(&self, column: &str) -> Result<String, Fault> {
        let remedy = || "Fill it in, and separate the fields by tabs.".to_owned();
        let cell = Some(self.cell(column)).filter(|it| !it.is_empty());
        cell.map(str::to_owned).ok_or_else(|| (format!("`{column}` is empty"), remedy()))
    }

    fn word(&self, column: &str, known: &[&str]) -> Result<String, Fault> {
        let word = self.cell(column).to_lowercase();
        if word.is_empty() || known.contains(&&*word) {
            return Ok(word);
        }
        let guess = nearest(&word, known.iter().copied()).map(|it| format!("Did you mean `{it}`?"));
        Err((
            format!("unknown {column} `{word}`"),
            guess.unwrap_or(format!("Use one of: {}.", known.join(", "))),
        ))
    }

    fn line(&self, column: &str) -> Result<Option<u32>, Fault> {
        let cell = Some(self.cell(column)).filter(|it| !it.is_empty());
        let number =
            |cell: &str| cell.trim_end_matches(".0").parse().ok().filter(|&line: &u32| line > 0);
        let fault =
            |cell| (format!("`{column}` is `{cell}`"), "Give a line number, from 1.".to_owned());
        cell.map(|cell| number(cell).ok_or_else(|| fault(cell))).transpose()
    }

    fn diff(&self, row: usize) -> Result<Diff, Fault> {
        let (commit, _) = (self.required("commit")?, self.required("category")?);
        let categories = Vec::from_iter(Category::ALL.iter().map(Category::to_string));
        let known = Vec::from_iter(categories.iter().map(String::as_str).chain([DEFECT, CLEAN]));
        let (category, origin) = (self.word("category", &known)?, self.cell("origin").to_owned());
        let (repo, labels) = (self.cell("repo").to_owned(), Vec::new());
        let diff = Diff { repo, commit, plant: None, labels, row, origin: origin.clone() };
        if category == CLEAN {
            return Ok(diff);
        }
        let (first, last) = (self.line("line")?, self.line("end_line")?);
        let plant = Some(unescaped(self.raw("plant"))).filter(|it| !it.is_empty());
        if last.is_some_and(|last| first.is_none_or(|first| last < first))
            || plant.is_some() && first.is_none()
        {
            return Err((
                "`line` is empty, or after `end_line`".into(),
                "Give the first line there.".into(),
            ));
        }
        let label = Label {
            file: self.required("file")?.replace('\\', "/").trim_start_matches("./").to_owned(),
            lines: first.unwrap_or(1)..=last.or(first).unwrap_or(u32::MAX),
            category,
            is_nit: matches!(
                &*self.word(
                    "severity",
                    &["must", "should", "nit", "critical", "high", "medium", "low"]
                )?,
                "nit" | "low"
            ),
            is_findable: matches!(&*self.word("findable", &["y", "p", "n"])?, "y" | ""),
            claim: self.cell("claim").to_owned(),
            origin,
            row,
        };
        Ok(Diff { plant, labels: vec![label], ..diff })
    }
}

/// A spreadsheet puts a cell that holds a tab in quotes.
fn cells(row: &str) -> Vec<String> {
    let (mut cells, mut rest) = (Vec::new(), Some(row));
    while let Some(text) = rest {
        let mut ends = text.match_indices('\t').map(|it| it.0).chain([text.len()]);
        let first = ends.clone().next().unwrap_or_default();
        let end = ends.find(|&end| unquoted(&text[..end]).len() < end).unwrap_or(first);
        cells.push(unquoted(&text[..end]));
        rest = text.get(end + 1..);
    }
    cells
}

/// As a spreadsheet writes a cell.
fn unquoted(cell: &str) -> String {
    let inner = cell.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    let inner = inner.filter(|it| !it.replace("\"\"", "").contains('"'));
    inner.map_or(cell.to_owned(), |inner| inner.replace("\"\"", "\""))
}

fn unescaped(cell: &str) -> String {
    let parts = cell
        .split(r"\\")
        .map(|it| it.replace(r"\t", "\t").replace(r"\n", "\n").replace(r#"\""#, "\""));
    Vec::from_iter(parts).join(r"\")
}

fn escaped(text: &str) -> String {
    let text = text.replace('\\', r"\\").replace('\t', r"\t").replace('\n', r"\n");
    if text.starts_with('"') { format!(r"\{text}") } else { text }
}

pub fn write(diffs: &[Diff]) -> String {
    let words = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let mut text = HEADING.to_owned();
    for Diff { commit, plant, labels, origin, .. } in diffs {
        text.extend(
            labels.is_empty().then(|| format!("{commit}\t\t\t\t{CLEAN}\t\t{origin}\t\t\n")),
        );
        for Label { file, lines, category, claim, origin, .. } in labels {
            let (first, last, plant) =
                (lines.start(), lines.end(), escaped(plant.as_deref().unwrap_or("")));
            text += &format!(
                "{commit}\t{file}\t{first}\t{last}\t{category}\tmust\t{origin}\t{}\t{plant}\n",
                words(claim)
            );
        }
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_quoted_cell_may_hold_a_tab() {
        assert_eq!(
            super::cells("a\t\"b\t\"\"c\"\t\"d\" e\t\"f"),
            ["a", "b\t\"c", "\"d\" e", "\"f"]
        );
    }

    #[test]
    fn a_plant_survives_being_written() {
        for code in ["\tif a != \"\\n\" {\n\t\t", "\"quoted\"", r"C:\\new\\", "  x"] {
            assert_eq!(super::unescaped(&super::unquoted(&super::escaped(code))), code);
        }
    }
}
