//! Rule levels and path filters.

use std::collections::BTreeMap;
use std::fmt;

use afterpass_protocol::{Category, Result, Severity};

use super::document::Node;
use super::read_globs;
use crate::globs::{GLOB_EXAMPLES, Globs};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Off,
    At(Severity),
}

#[derive(Debug, Clone, Default)]
pub struct CheckPolicy {
    pub(super) levels: Levels,
    pub(super) excluded: Paths,
    pub(super) overrides: Vec<Override>,
}

/// A level and its line, by the name of a rule or category.
pub(super) type Levels = BTreeMap<String, (Level, u32)>;

#[derive(Debug, Clone, Default)]
pub(super) struct Paths {
    /// Each with its line.
    pub patterns: Vec<(String, u32)>,
    globs: Globs,
}

#[derive(Debug, Clone)]
pub(super) struct Override {
    pub paths: Paths,
    pub levels: Levels,
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Off => formatter.write_str("off"),
            Self::At(severity) => severity.fmt(formatter),
        }
    }
}

impl CheckPolicy {
    /// `None` leaves the rule its own severity. The last override that speaks wins, then
    /// `[rules]`; within each, the rule's name beats its category.
    pub fn level(&self, rule: &str, category: Category, path: &str) -> Option<Level> {
        if self.excludes(path) {
            return Some(Level::Off);
        }
        let category = category.to_string();
        let overrides = self.overrides.iter().rev().filter(|it| it.paths.globs.matches(path));
        let mut tables = overrides.map(|it| &it.levels).chain([&self.levels]);
        tables.find_map(|levels| levels.get(rule).or(levels.get(&category))).map(|it| it.0)
    }

    /// Whether the rule need not run at all.
    pub fn is_off_everywhere(&self, rule: &str, category: Category) -> bool {
        let category = category.to_string();
        let level = |levels: &Levels| levels.get(rule).or(levels.get(&category)).map(|it| it.0);
        level(&self.levels) == Some(Level::Off)
            && self.overrides.iter().all(|it| level(&it.levels).is_none_or(|it| it == Level::Off))
    }

    pub fn excludes(&self, path: &str) -> bool {
        self.excluded.globs.matches(path)
    }

    pub(super) fn read(
        rules: Option<Node>,
        paths: Option<Node>,
        overrides: Option<Node>,
        known_rules: &[&str],
    ) -> Result<Self> {
        let mut policy = Self::default();
        if let Some(rules) = rules {
            policy.levels = read_levels(rules, known_rules)?;
        }
        if let Some(paths) = paths
            && let [Some(exclude)] = paths.fields(["exclude"])?
        {
            policy.excluded = Paths::read(exclude)?;
        }
        for table in overrides.map(|list| list.tables()).transpose()?.unwrap_or_default() {
            let [Some(paths), Some(rules)] = table.fields(["paths", "rules"])? else {
                return Err(table.error(
                    "an override needs both `paths` and `rules`",
                    "Write it like `paths = [\"tests/\"]` and `rules = { duplicate = \"low\" }`.",
                ));
            };
            let (paths, levels) = (Paths::read(paths)?, read_levels(rules, known_rules)?);
            policy.overrides.push(Override { paths, levels });
        }
        Ok(policy)
    }
}

impl Paths {
    pub fn cover(&self, path: &str) -> bool {
        self.globs.matches(path)
    }

    pub fn listed(&self) -> String {
        Vec::from_iter(self.patterns.iter().map(|it| &*it.0)).join(", ")
    }

    pub fn lack_any_of(&self, other: &Self) -> bool {
        other.patterns.iter().any(|(pattern, _)| self.line_of(pattern).is_none())
    }

    pub fn read(list: Node) -> Result<Self> {
        let patterns = read_globs(list)?;
        let texts: Vec<_> = patterns.iter().map(|(text, _)| text.clone()).collect();
        let globs = Globs::new(&texts).map_err(|why| list.error(&why, GLOB_EXAMPLES))?;
        Ok(Self { patterns, globs })
    }

    pub fn line_of(&self, pattern: &str) -> Option<u32> {
        self.patterns.iter().find(|(text, _)| text == pattern).map(|&(_, line)| line)
    }
}

fn read_levels(table: Node, known_rules: &[&str]) -> Result<Levels> {
    let categories: Vec<_> = Category::ALL.iter().map(Category::to_string).collect();
    let names: Vec<_> =
        known_rules.iter().copied().chain(categories.iter().map(String::as_str)).collect();
    let levels: Vec<_> =
        std::iter::once(Level::Off).chain(Severity::ALL.iter().copied().map(Level::At)).collect();
    let words: Vec<_> = levels.iter().map(Level::to_string).collect();
    let words: Vec<_> = words.iter().map(String::as_str).collect();

    let entries = table.entries()?.into_iter().map(|node| {
        if !names.contains(&node.key) {
            return Err(node.unknown("rule or category", node.key, &names));
        }
        let word = node.string().map_err(|_| {
            node.mismatch(
                &format!("one of {}", words.join(", ")),
                &format!("`{} = \"off\"`", node.key),
            )
        })?;
        let index = words.iter().position(|&known| known == word);
        let index = index.ok_or_else(|| node.unknown("level", &word, &words))?;
        Ok((node.key.to_owned(), (levels[index], node.line())))
    });
    entries.collect()
}
