//! The sentences that say what a check did not look at.

use std::collections::BTreeMap;

use afterpass_index::{Skip, paths};
use afterpass_workspace::CONFIG_FILE;

use crate::context::Context;
use crate::phrases::{counted, listed};

pub const LOGIC_UNJUDGED: &str = "Logic: the rules do not judge whether the code is right.";

pub fn sentences(context: &Context<'_>) -> Vec<String> {
    let mut sentences = context.change.not_verified.clone();
    let mut note = |what: &str, files: &[&str]| {
        if !files.is_empty() {
            sentences.push(format!("{} {what}: {}.", counted(files.len(), "file"), listed(files)));
        }
    };

    let mut by_reason: BTreeMap<&Skip, Vec<&str>> = BTreeMap::new();
    for (path, skip) in &context.skipped {
        by_reason.entry(skip).or_default().push(path);
    }
    for (skip, files) in by_reason {
        note(&format!("skipped ({skip})"), &files);
    }
    note(&format!("excluded by {CONFIG_FILE}"), &context.excluded);

    let heads = context.files.iter().filter_map(|file| file.head.as_deref());
    let heads: Vec<_> =
        heads.filter(|head| !context.excluded.contains(&head.path.as_str())).collect();
    let (samples, others): (Vec<_>, Vec<_>) =
        heads.iter().copied().partition::<Vec<_>, _>(|head| paths::is_sample(&head.path));
    note(
        "of test data, not checked",
        &samples.iter().map(|it| it.path.as_str()).collect::<Vec<_>>(),
    );
    let foreign = others
        .iter()
        .filter(|head| head.language.is_none() && !crate::rules::contracts::reads(head))
        .map(|it| it.path.as_str());
    note(
        "in no supported language, read only for conflict markers and secrets",
        &foreign.collect::<Vec<_>>(),
    );

    let broken = others.iter().filter_map(|head| {
        Some(format!("{}:{}", head.path, head.line_of(*head.facts.errors.first()?)))
    });
    let broken: Vec<String> = broken.collect();
    note(
        "with code that could not be parsed and was skipped",
        &broken.iter().map(String::as_str).collect::<Vec<_>>(),
    );

    let unindexed = context.index.skipped.iter().map(|&(path, _)| path);
    let unindexed = unindexed.filter(|path| !context.skipped.iter().any(|(it, _)| it == path));
    note("too large or deep to index, so not searched for uses", &unindexed.collect::<Vec<_>>());

    if context.sources().next().is_some() {
        sentences.push(LOGIC_UNJUDGED.to_owned());
    }
    sentences
}
