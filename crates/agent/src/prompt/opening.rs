//! An attempt's first message: the task, the scope, the problems and the memory.

use afterpass_protocol::{Finding, Recording, Result, TestFailure};
use afterpass_workspace::{Snapshot, unified_diff};

use super::{Memory, Patch, RULES, quoted};
use crate::text::{clip, gist};
use crate::tools::numbered;
use crate::{Job, Veil};

const LINES_AROUND: u32 = 6;
const LONGEST_DIFF: u64 = 1500;
const MOST_LINES: usize = 40;
const LISTED_FAILURES: usize = 5;
const LISTED_PLACES: usize = 3;

pub struct Opening<'a> {
    pub task: Option<&'a str>,
    /// In words.
    pub scope: String,
    pub job: &'a Job,
    pub failing_frame: Option<&'a Recording>,
    pub base: &'a Snapshot,
    /// What the attempt starts from.
    pub start: &'a Snapshot,
    pub memory: Memory<'a>,
}

impl Opening<'_> {
    pub fn render(&self, veil: &Veil) -> Result<String> {
        let task = self.task.map(|task| clip(&veil.mask(task), 300));
        let mut blocks =
            Vec::from_iter(task.map(|it| format!("The change's task:\n{}", quoted("task", &it))));
        blocks.push(format!("Edit scope: {}", clip(&self.scope, 200)));
        let Job { findings, failures } = self.job;
        if !failures.is_empty() {
            blocks.push(format!(
                "Make these tests pass, by mending the code:\n{}",
                digests(failures, veil)
            ));
            let places = failures.iter().filter_map(|failure| failure.frame.as_ref()).take(1);
            blocks.extend(places.filter_map(|it| self.excerpt(veil, &it.file, (it.line, it.line))));
            blocks.extend(self.failing_frame.map(|it| crate::failing_frame(it, veil)));
        }
        for finding in findings {
            let code = self.excerpt(veil, &finding.file, (finding.line, finding.end_line));
            blocks.push(format!("{}\n{}", described(finding, veil), code.unwrap_or_default()));
        }
        // The findings say where to look. A failing test often does not.
        let Patch(diff) = Patch::between(self.base, self.start, veil)?;
        let diff = clip(&diff, if failures.is_empty() { 600 } else { LONGEST_DIFF });
        blocks.push(format!("The change:\n{}", quoted("diff", &diff)));
        let about =
            String::from_iter(findings.iter().map(|it| format!("{} {} ", it.quote, it.claim)));
        blocks.extend(super::guidance(
            self.base,
            veil,
            &Vec::from_iter(findings.iter().map(|it| &*it.file)),
            &about,
        ));
        let memory = self.memory.render(veil);
        blocks.extend(
            (!memory.is_empty()).then(|| format!("So far:\n{}", quoted("memory", &memory))),
        );
        Ok(veil.mask(&blocks.join("\n\n")))
    }

    /// For an installed agent, which has its own tools and reads the project's guides itself.
    pub fn brief(&self, veil: &Veil) -> Result<String> {
        Ok(format!(
            "{RULES}\n\nEdit the files in the current folder, which is a copy without git. Where \
             you would have to guess, change nothing, and end with a line that starts with \
             `QUESTION:`, followed by a line that starts with `OPTION:` for each option.\n\n{}\n",
            self.render(veil)?
        ))
    }

    fn excerpt(&self, veil: &Veil, file: &str, (first, last): (u32, u32)) -> Option<String> {
        let text = veil.read(self.start, file)?;
        let wanted = first.saturating_sub(LINES_AROUND) as usize..=(last + LINES_AROUND) as usize;
        let lines = (1..).zip(text.lines()).filter(|(number, _)| wanted.contains(number));
        let lines =
            String::from_iter(lines.take(MOST_LINES).map(|(number, it)| numbered(number, it)));
        Some(quoted("file", &format!("{file}\n{}", clip(&lines, 600))))
    }
}

impl Patch {
    /// Of the masked files, since a hunk may begin in the middle of a key.
    pub fn between(before: &Snapshot, after: &Snapshot, veil: &Veil) -> Result<Self> {
        let paths = before.differences(after);
        let paths = paths.into_iter().filter(|path| !veil.hides(path)).take(100);
        let [before, after] = [before, after].map(|side| {
            let file =
                |path: &str| (path.to_owned(), veil.read(side, path).map(String::into_bytes));
            Snapshot::default().with_files(paths.clone().map(file))
        });
        Ok(Self(clip(&unified_diff(&before, &after)?, LONGEST_DIFF)))
    }
}

fn described(finding: &Finding, veil: &Veil) -> String {
    let Finding { rule, file, line, claim, evidence, suggested_fix, .. } = finding;
    let related = finding.places().into_iter().take(LISTED_PLACES + finding.trace.len());
    let related = related.map(|it| format!("\nSee {}:{}: {}", it.file, it.line, it.note));
    let text = format!(
        "Fix {rule} at {file}:{line}. {claim}\n{evidence}\n{suggested_fix}{}",
        String::from_iter(related)
    );
    clip(&veil.screen(&text), 400 + 40 * finding.trace.len() as u64)
}

/// A line for each.
pub fn listed(findings: &[Finding]) -> String {
    let lines =
        findings.iter().map(|it| format!("{}:{} {}: {}", it.file, it.line, it.rule, it.claim));
    Vec::from_iter(lines).join("\n")
}

/// In place of logs.
pub fn digests(failures: &[TestFailure], veil: &Veil) -> String {
    let digest = |failure: &TestFailure| {
        let files = failure.frame.iter().map(|frame| &frame.file).chain(&failure.file);
        if files.into_iter().any(|file| veil.hides(file)) {
            return format!("- a test of `{}` that fails in a hidden file", failure.run);
        }
        let place = failure.frame.as_ref().map(|it| format!(" at {}:{}", it.file, it.line));
        let class = failure.exception.as_ref().filter(|it| !failure.message.contains(*it));
        let parts = [
            Some(gist(&veil.screen(&failure.name), 160)),
            place,
            class.map(|it| format!(": {it}")),
            Some(format!(": {}", gist(&veil.screen(&failure.message), 400))),
        ];
        format!("- {}", String::from_iter(parts.into_iter().flatten()))
    };
    let mut lines = Vec::from_iter(failures.iter().take(LISTED_FAILURES).map(digest));
    let more = failures.len() - lines.len();
    lines.extend((more > 0).then(|| format!("- and {more} more")));
    lines.join("\n")
}
