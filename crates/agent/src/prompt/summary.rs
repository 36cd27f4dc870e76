//! The prefix: the instructions, the tools, and a summary of the workspace.

use afterpass_workspace::{Change, Snapshot};

use super::guidance::GUIDES;
use super::{RULES, quoted};
use crate::api::Prefix;
use crate::text::{clip, gist, tokens_at_most};
use crate::{Tool, Veil};

/// By the upper estimate, with room for what a provider adds.
const MOST_TOKENS: u64 = 3800;

const TOOL_USE: &str = "\
Work through the tools. Paths are from the repository's root. Give each edit a short reason. Where \
you would have to guess, call ask_developer. When you are done, reply in one or two sentences \
without calling a tool.";

pub struct Workspace<'a> {
    pub change: &'a Change,
    pub branch: Option<String>,
    /// The subjects of the newest commits.
    pub commits: Vec<String>,
    /// Each configuration's name and command.
    pub runs: Vec<(String, String)>,
}

pub fn prefix(workspace: &Workspace, tools: &[Tool], veil: &Veil) -> Prefix {
    let tools = Vec::from_iter(tools.iter().map(|tool| tool.schema()));
    let fixed = format!("{RULES}\n\n{TOOL_USE}");
    let used = tokens_at_most(&fixed) + tokens_at_most(&serde_json::json!(tools).to_string());
    let summary = workspace.summary(veil, MOST_TOKENS.saturating_sub(used));
    Prefix { system: format!("{fixed}\n\n{summary}"), tools }
}

impl Workspace<'_> {
    fn summary(&self, veil: &Veil, tokens: u64) -> String {
        let Change { head, summary, files, .. } = self.change;
        let status = files.iter().filter_map(|file| {
            let (mark, path) = match (&file.old_path, &file.path) {
                (None, new) => ('A', new.as_ref()?),
                (Some(old), None) => ('D', old),
                (Some(old), Some(new)) => (if old == new { 'M' } else { 'R' }, new),
            };
            (!veil.hides(path)).then(|| format!("{mark} {path}"))
        });
        let lines = |lines: Vec<String>, tokens| clip(&veil.mask(&lines.join("\n")), tokens);
        let commits = self.commits.iter().map(|subject| gist(&veil.mask(subject), 100));
        let runs = self.runs.iter().map(|(name, command)| format!("{name}: {command}"));
        let facts = format!(
            "Branch: {}. The change is against {}.\nIts files:\n{}\nRecent commits:\n{}\n\
             Run configurations:\n{}",
            gist(self.branch.as_deref().unwrap_or("none"), 80),
            gist(&summary.base_name, 80),
            lines(status.collect(), 250),
            lines(commits.collect(), 120),
            lines(runs.collect(), 150),
        );
        let mut blocks = vec![quoted("workspace", &veil.mask(&facts))];
        let mut left = tokens.saturating_sub(tokens_at_most(&blocks[0]));
        let documents = documents(head, veil);
        for (place, (path, text)) in documents.iter().enumerate() {
            // Each leaves a third to those after it.
            let share = if place + 1 < documents.len() { left * 2 / 3 } else { left };
            let block =
                quoted("file", &format!("{path}\n{}", clip(text, share.saturating_sub(40))));
            left = left.saturating_sub(tokens_at_most(&block));
            blocks.push(block);
        }
        blocks.join("\n\n")
    }
}

fn documents(head: &Snapshot, veil: &Veil) -> Vec<(String, String)> {
    let is_readme =
        |path: &&str| path.split('.').next().is_some_and(|it| it.eq_ignore_ascii_case("readme"));
    let readmes = head.entries().map(|(path, _)| path).filter(is_readme);
    let paths = GUIDES.into_iter().chain(readmes.min_by_key(|path| path.len()));
    let mut documents =
        Vec::from_iter(paths.filter_map(|it| Some((it.to_owned(), veil.read(head, it)?))));
    documents.dedup_by(|a, b| a.1 == b.1);
    documents
}
