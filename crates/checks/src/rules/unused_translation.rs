use std::collections::BTreeMap;
use std::sync::Arc;

use afterpass_index::{Document, Mention, paths, words};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Family, Names, Span, TokenClass};

use super::{Detector, Rule};
use crate::context::Context;
use crate::phrases::listed;
use crate::problem::Problem;

pub static RULE: Rule = Rule {
    name: "unused-translation",
    category: Category::DeadCode,
    severity: Severity::Low,
    summary: "A translation key whose last use the change removed.",
    explanation: "\
A key that nothing shows is still translated and kept up in every language.

A key counts if the change removed a call such as `t(\"cart.empty\")`, and the key now stands only \
in catalogues: source objects, or JSON, YAML and properties files, flat or nested. Not reported if \
any code builds keys from its start, as in `t(\"cart.\" + state)`.",
    detector: Detector::Change(detect),
};

const TRANSLATORS: Names =
    Names("t $t tr T translate i18n _ gettext getMessage getString formatMessage");
const CATALOGUES: Names = Names("*.json *.yaml *.yml *.properties *.toml");
const MOST_KEYS: usize = 200;
/// Words that more files share than this do not tell where a key stands.
const MOST_FILES: usize = 60;

type Entry = (Arc<Document>, Span);

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let mut by_catalogue: BTreeMap<String, Vec<(&str, Vec<Entry>)>> = BTreeMap::new();
    for (key, family) in removed_keys(context).into_iter().take(MOST_KEYS) {
        if let Some(entries) = entries_if_unused(context, family, key).filter(|it| !it.is_empty()) {
            by_catalogue.entry(entries[0].0.path.clone()).or_default().push((key, entries));
        }
    }
    by_catalogue.into_values().map(describe).collect()
}

/// The keys that removed lines translate, and that no added line has.
fn removed_keys<'a>(context: &'a Context<'_>) -> BTreeMap<&'a str, Family> {
    let mut keys = BTreeMap::new();
    for file in &context.files {
        let Some((base, language)) = file.base.as_ref().and_then(|it| Some((it, it.language?)))
        else {
            continue;
        };
        for hunk in &file.hunks {
            for run in base.facts.tokens_in(base.span_of_lines(hunk.old.clone())).windows(3) {
                let [callee, bracket, key] = [0, 1, 2].map(|at| base.slice(run[at].span));
                let key = unquoted(key);
                if run[2].class == TokenClass::Text
                    && bracket == "("
                    && TRANSLATORS.has(callee)
                    && key.contains(['.', '_'])
                    && key.chars().all(is_key_character)
                    && key.ends_with(char::is_alphanumeric)
                {
                    keys.insert(key, language.family);
                }
            }
        }
    }
    keys
}

fn is_key_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '.' | '_' | '-')
}

fn unquoted(text: &str) -> &str {
    text.trim_matches(['"', '\'', '`'])
}

/// In order of path. `None` if the key is, or may be, still in use.
fn entries_if_unused(context: &Context<'_>, family: Family, key: &str) -> Option<Vec<Entry>> {
    let index = &context.index;
    let parts: Vec<&str> = words(key).collect();
    // A file that builds the key has all its words but the last.
    let (&first, _) = parts.split_first()?;
    let start = &parts[..(parts.len() - 1).max(1)];
    let mut sources = index.mentions(family, first);
    sources.retain(|(file, _)| start.iter().all(|it| file.mention(it).contains(Mention::TEXT)));
    if sources.len() > MOST_FILES {
        return None;
    }
    let mut entries = Vec::new();
    for document in sources.iter().filter_map(|(file, _)| index.document(file.path)) {
        let tokens = &document.facts.tokens;
        for (at, token) in tokens.iter().enumerate().filter(|it| it.1.class == TokenClass::Text) {
            let text = unquoted(document.slice(token.span));
            let fixed = text.split(|it| !is_key_character(it)).next().unwrap_or_default();
            let opens_line = document.text.line(document.line_of(token.span)).trim_start();
            let is_entry = tokens.get(at + 1).is_some_and(|it| document.slice(it.span) == ":")
                && opens_line.starts_with(document.slice(token.span));
            if text == key && is_entry {
                entries.push((document.clone(), token.span));
            } else if text == key || !is_entry && builds(fixed, key) {
                return None;
            }
        }
    }
    for path in index.other_files_naming(parts.last()?).filter(|it| !paths::is_prose(it)) {
        if !index.other_files_naming(first).any(|it| it == path) {
            continue;
        }
        let Some(document) = index.document(path) else { continue };
        match entry_in(&document, key).filter(|_| CATALOGUES.has(path)) {
            Some(span) => entries.push((document, span)),
            None if document.text.as_str().contains(key) => return None,
            None => {}
        }
    }
    entries.sort_by(|a, b| a.0.path.cmp(&b.0.path));
    Some(entries)
}

/// Whether `start` is a leading part of `key`, to which code may add the rest.
fn builds(start: &str, key: &str) -> bool {
    let rest = key.strip_prefix(start).filter(|_| start.contains(['.', '_']));
    rest.is_some_and(|rest| start.ends_with(['.', '_']) || rest.starts_with('.'))
}

/// Follows nesting by indentation, which serves JSON and YAML alike.
fn entry_in(catalogue: &Document, key: &str) -> Option<Span> {
    let mut path: Vec<(usize, &str)> = Vec::new();
    for number in 1..=catalogue.text.line_count() {
        let line = catalogue.text.line(number);
        let depth = line.len() - line.trim_start().len();
        let Some((name, _)) = line.trim_start().split_once([':', '=']) else { continue };
        path.retain(|&(outer, _)| outer < depth);
        path.push((depth, unquoted(name.trim_end())));
        let names: Vec<&str> = path.iter().map(|&(_, name)| name).collect();
        // The outermost name may be the language's.
        if names.join(".") == key || names[1..].join(".") == key {
            let start = catalogue.text.line_start(number) + depth;
            return Some(Span::new(start, start + name.trim_end().len()));
        }
    }
    None
}

fn describe(mut keys: Vec<(&str, Vec<Entry>)>) -> Problem {
    keys.sort_by_key(|(_, entries)| entries[0].1);
    let names: Vec<&str> = keys.iter().map(|&(key, _)| key).collect();
    let (document, span) = &keys[0].1[0];
    let them = if keys.len() == 1 { "it" } else { "them" };
    let problem = Problem::at(document, *span).identified_by(names[0]).says(
        format!("The change removed the last use of {}.", listed(&names)),
        format!("Only catalogues still have {them}, and no code builds such a key."),
        format!("Remove {them} from every catalogue."),
    );
    let others = keys.iter().flat_map(|(key, entries)| entries.iter().map(move |it| (key, it)));
    others.skip(1).take(20).fold(problem, |problem, (key, (document, span))| {
        problem.see(document, *span, format!("defines {key}"))
    })
}
