//! The lines of a project's guides for agents that bear on some of its files.

use std::collections::BTreeSet;

use afterpass_workspace::Snapshot;

use super::quoted;
use crate::Veil;
use crate::text::clip;

pub const GUIDES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const MOST_TOKENS: u64 = 500;
const DUTIES: [&str; 10] =
    ["must", "never", "always", "do not", "don't", "avoid", "prefer", "only", "use ", "should"];

/// From the guides in the folders above `files`. `about` is their code, or what is wrong with it.
pub fn guidance(guides: &Snapshot, veil: &Veil, files: &[&str], about: &str) -> Option<String> {
    let folders = BTreeSet::from_iter(
        files.iter().flat_map(|it| it.match_indices('/').map(|(end, _)| &it[..=end]).chain([""])),
    );
    let known = BTreeSet::from_iter(files.iter().chain([&about]).flat_map(|it| words(it)));
    let mut chosen = Vec::new();
    for path in folders.iter().flat_map(|folder| GUIDES.map(|name| format!("{folder}{name}"))) {
        let Some(text) = veil.read(guides, &path) else { continue };
        for (heading, rule) in rules(&text)
            .into_iter()
            .filter(|it| chosen.iter().all(|old: &(_, _, String)| old.2 != it.1))
            .collect::<Vec<_>>()
        {
            let weight = weight(&format!("{heading} {rule}"), files, &known, guides)
                .map(|it| it * (1 + usize::from(path.contains('/'))));
            chosen.extend(
                weight.filter(|it| *it > 0).map(|it| (std::cmp::Reverse(it), path.clone(), rule)),
            );
        }
    }
    chosen.sort_by_key(|it| it.0);
    let lines =
        Vec::from_iter(chosen.iter().map(|(_, path, rule)| format!("{path}: {rule}"))).join("\n");
    (!lines.is_empty()).then(|| {
        format!("From the project's guides:\n{}", quoted("guides", &clip(&lines, MOST_TOKENS)))
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|it| it.len() > 2)
}

/// Each item or paragraph on one line, with its heading. Blocks of code are left out.
fn rules(text: &str) -> Vec<(&str, String)> {
    let (mut rules, mut heading, mut is_code, mut goes_on) =
        (Vec::<(&str, String)>::new(), "", false, false);
    for line in text.lines().map(str::trim) {
        is_code ^= line.starts_with("```");
        let is_text =
            !(is_code || line.is_empty() || line.starts_with(['#']) || line.starts_with("```"));
        let opens =
            line.starts_with(['-', '*', '|']) || line.starts_with(|it: char| it.is_ascii_digit());
        match rules.last_mut() {
            _ if !is_text => {
                heading = if line.starts_with('#') && !is_code { line } else { heading }
            }
            Some(last) if goes_on && !opens => last.1 += &format!(" {line}"),
            _ => rules.push((heading, line.trim_start_matches(['-', '*', ' ']).to_owned())),
        }
        goes_on = is_text;
    }
    rules
}

/// `None` if it is only about other folders. A path counts most, then a name, then a duty.
fn weight(rule: &str, files: &[&str], known: &BTreeSet<&str>, project: &Snapshot) -> Option<usize> {
    let terms = Vec::from_iter(
        rule.split(|it: char| it.is_whitespace() || "`(),;:\"".contains(it))
            .map(|it| it.trim_end_matches(['.', '*'])),
    );
    let paths = Vec::from_iter(terms.iter().filter(|it| {
        it.contains('/') && project.has_folder(it.trim_end_matches('/'))
            || project.get(it).is_some()
            || files.contains(it)
    }));
    let has_path = paths.iter().any(|path| files.iter().any(|it| it.starts_with(**path)));
    let is_name = |it: &&str| {
        it.contains('_')
            || it.chars().skip(1).any(char::is_uppercase)
            || rule.contains(&format!("`{it}"))
    };
    let names = words(rule).filter(|it| is_name(it) && known.contains(it)).count();
    let is_duty = DUTIES.iter().any(|it| rule.to_lowercase().contains(it));
    let is_elsewhere = !has_path && names == 0 && paths.iter().any(|it| project.get(it).is_none());
    (!is_elsewhere).then_some(4 * usize::from(has_path) + 2 * names.min(2) + usize::from(is_duty))
}
