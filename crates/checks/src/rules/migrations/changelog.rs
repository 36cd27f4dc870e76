//! Liquibase's changelogs, which hold many migrations each.

use afterpass_formats::tree::{self, Node};
use afterpass_formats::{Malformed, sql};
use afterpass_index::Document;
use afterpass_syntax::Names;

use super::Step;
use super::recognition::{Notation, notation};
use crate::context::FileChange;
use crate::rules::contracts::place::on_one_line;

const DESTRUCTIVE: Names = Names("drop* rename* delete modifyDataType mergeColumns");
const HARMLESS: Names = Names("dropDefaultValue dropNotNullConstraint");

pub fn steps(changelog: &Document) -> Result<Vec<Step>, Malformed> {
    let root = tree::parse(&changelog.path, changelog.text.as_str())?;
    let mut steps = Vec::new();
    for change_set in change_sets(&root) {
        let listed = change_set.get("changes").map_or(&[][..], Node::items);
        let changes = listed.iter().flat_map(Node::entries).chain(change_set.entries());
        for (kind, change) in changes {
            if kind == "sql" {
                let text = change.text().or(change.text_at("sql")).or(change.text_at(""));
                let text = text.unwrap_or_default();
                let found = sql::destructive(text).into_iter();
                steps.extend(
                    found.map(|it| Step { line: change.line, text: on_one_line(it.of(text)) }),
                );
            } else if DESTRUCTIVE.has(kind) && !HARMLESS.has(kind) {
                let names = change.entries().iter().filter(|it| it.0.ends_with("Name"));
                let words = std::iter::once(&**kind).chain(names.filter_map(|it| it.1.text()));
                steps.push(Step { line: change.line, text: Vec::from_iter(words).join(" ") });
            }
        }
    }
    Ok(steps)
}

fn change_sets(root: &Node) -> impl Iterator<Item = &Node> {
    let log = root.get("databaseChangeLog").into_iter();
    let entries = log.flat_map(|it| it.items().iter().flat_map(Node::entries).chain(it.entries()));
    entries.filter(|it| it.0 == "changeSet").map(|it| &it.1)
}

/// Whether the change adds change sets to a changelog, and leaves those that it had as they were.
pub fn only_grows(file: &FileChange) -> bool {
    let Some((base, head)) = file.base.as_ref().zip(file.head.as_ref()) else { return false };
    let Some((before, after)) = contents(base).zip(contents(head)) else { return false };
    before.len() < after.len() && before.iter().all(|it| after.contains(it))
}

/// Of each change set, without its layout.
fn contents(changelog: &Document) -> Option<Vec<String>> {
    let text = changelog.text.as_str();
    match notation(changelog)? {
        Notation::Changelog => {
            let root = tree::parse(&changelog.path, text).ok()?;
            Some(change_sets(&root).map(flattened).collect())
        }
        Notation::Sql if text.contains("liquibase formatted sql") => {
            let sets = text.split("changeset ").skip(1);
            Some(
                sets.map(|it| it.replace(|it: char| it.is_whitespace() || it == '-', "")).collect(),
            )
        }
        _ => None,
    }
}

fn flattened(node: &Node) -> String {
    let entries = node.entries().iter().map(|(key, value)| format!("{key}({})", flattened(value)));
    let own = node.text().unwrap_or_default().split_whitespace().map(str::to_owned);
    own.chain(node.items().iter().map(flattened)).chain(entries).collect()
}
