//! Cobertura's and JaCoCo's XML.

use super::{Flaw, Listed, is_hit};
use crate::coverage::lines::{Line, Lines};
use crate::plan::join;
use crate::results::pattern;
use crate::xml::{Fault, Step, attribute, walk};

/// The source folders, and the files.
pub(super) fn cobertura(xml: &str) -> Result<(Vec<String>, Vec<Listed>), Flaw> {
    let (mut sources, mut files) = (Vec::<String>::new(), Vec::<Listed>::new());
    let (mut of_methods, mut of_class) = (Lines::default(), Lines::default());
    let (mut in_source, mut in_method, mut claims_lines) = (false, false, false);
    walk(xml, |step| {
        match step {
            Step::Start("coverage", root) => {
                let claims = |name| is_hit(&attribute(root, name)) == Some(true);
                // A report without any line has a rate of 1.
                let rate = attribute(root, "line-rate").parse().unwrap_or(0.0);
                claims_lines = claims("lines-valid") || (0.0 < rate && rate < 1.0);
            }
            Step::Start("source", _) => {
                in_source = true;
                sources.push(String::new());
            }
            Step::Text(text) if in_source => sources.last_mut()?.push_str(text),
            Step::End("source") => in_source = false,
            Step::Start("class", class) => {
                files.push(Listed { name: attribute(class, "filename"), ..Listed::default() });
            }
            Step::Start("method", _) => in_method = true,
            Step::End("method") => in_method = false,
            Step::Start("line", line) => {
                let conditions = attribute(line, "condition-coverage");
                let counts = pattern!(r"\((\d+)/(\d+)\)").captures(&conditions);
                let count = |at: usize| counts.as_ref().and_then(|it| it[at].parse().ok());
                let (taken, branches) = (count(1).unwrap_or(0), count(2).unwrap_or(0));
                let counted = Line::counted(is_hit(&attribute(line, "hits"))?, taken, branches);
                let lines = if in_method { &mut of_methods } else { &mut of_class };
                lines.add(attribute(line, "number").parse().ok()?, counted);
            }
            Step::End("class") => {
                // A method's lines repeat the class's, or only say where it is declared.
                let (own, methods) =
                    (std::mem::take(&mut of_class), std::mem::take(&mut of_methods));
                files.last_mut()?.lines = if own.0.is_empty() { methods } else { own };
            }
            _ => {}
        }
        Some(())
    })?;
    let sources = sources.iter().map(|source| source.trim().to_owned()).collect();
    Ok((sources, with_lines(files, claims_lines)?))
}

pub(super) fn jacoco(xml: &str) -> Result<Vec<Listed>, Flaw> {
    let (mut groups, mut package) = (Vec::new(), String::new());
    let (mut files, mut claims_lines) = (Vec::<Listed>::new(), false);
    walk(xml, |step| {
        match step {
            Step::Start("group", group) => groups.push(attribute(group, "name")),
            Step::End("group") => drop(groups.pop()),
            Step::Start("package", element) => package = attribute(element, "name"),
            Step::Start("counter", counter) => {
                let counts = |name| is_hit(&attribute(counter, name)) == Some(true);
                claims_lines |= counts("missed") || counts("covered");
            }
            Step::Start("sourcefile", file) => files.push(Listed {
                name: join(&package, &attribute(file, "name")),
                group: groups.last().cloned(),
                lines: Lines::default(),
            }),
            Step::Start("line", line) => {
                let count = |name| match attribute(line, name).as_str() {
                    "" => Some(0),
                    count => count.parse::<usize>().ok(),
                };
                let (taken, missed) = (count("cb")?, count("mb")?);
                let counted = Line::counted(count("ci")? > 0, taken, taken.saturating_add(missed));
                files.last_mut()?.lines.add(attribute(line, "nr").parse().ok()?, counted);
            }
            _ => {}
        }
        Some(())
    })?;
    with_lines(files, claims_lines)
}

fn with_lines(files: Vec<Listed>, claims_lines: bool) -> Result<Vec<Listed>, Flaw> {
    let has_none = files.iter().all(|file| file.lines.0.is_empty());
    if claims_lines && has_none { Err(Flaw::SummaryOnly) } else { Ok(files) }
}

impl From<Fault> for Flaw {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::CutShort => Self::CutShort,
            Fault::Malformed(why) => Self::Broken(why),
        }
    }
}
