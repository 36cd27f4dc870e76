use std::sync::Arc;

use afterpass_index::{Document, paths};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::Names;

use super::{Detector, Rule};
use crate::context::Context;
use crate::problem::Problem;

pub static RULE: Rule = Rule {
    name: "scratch-file",
    category: Category::Leftover,
    severity: Severity::Medium,
    summary: "A new file that looks like a backup, a log or a throwaway script.",
    explanation: "\
Backups (`.orig`, `.bak`), editor and system droppings, logs and one-off scripts such as \
`tmp_check.py` end up in the repository by accident.

A source file is reported only if nothing imports or names it. Test data is never reported. \
Deleting a file is left to you.",
    detector: Detector::Text(detect),
};

const DROPPINGS: Names = Names(
    "*.orig *.rej *.bak *.backup *.old *.tmp *.swp *.swo *~ *.pyc *.log *.stackdump nohup.out \
     .DS_Store Thumbs.db .coverage",
);
const THROWAWAY: Names = Names(
    "tmp tmp_* tmp-* temp temp_test* temp_debug* temp_fix* *_tmp scratch scratch_* scratch-* \
     scratchpad untitled* asdf* delete_me* deleteme* *_backup *_bak *.bak *.old *.orig",
);
/// These are also good names for real modules, so they count only at the root.
const THROWAWAY_AT_ROOT: Names = Names(
    "debug_* debug-* test_debug* temp_* temp-* repro repro_* quick_test* try_* *_old *_copy output out notes",
);

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let added = context.change.files.iter().filter(|file| file.old_path.is_none());
    let added = added.filter_map(|file| file.path.as_deref());
    added
        .filter(|path| !paths::is_sample(path) && !paths::is_vendored(path))
        .filter_map(|path| judge(context, path))
        .collect()
}

fn judge(context: &Context<'_>, path: &str) -> Option<Problem> {
    let (name, stem) = (paths::file_name(path), paths::stem(path).to_lowercase());
    let head = context.changed(path).and_then(|file| file.head.clone());
    let is_dropping = DROPPINGS.has(name) && !(name.ends_with(".log") && paths::is_test(path));
    let is_page = paths::is_prose(path) && (paths::is_test(path) || paths::is_example(path));
    let is_throwaway = THROWAWAY.has(&stem) && !is_page
        || stem.ends_with(" copy")
        || paths::folder(path).is_empty() && THROWAWAY_AT_ROOT.has(&stem) && !name.ends_with(".md");
    let is_in_use = || {
        let module = paths::stem(path);
        let family = head.as_ref().and_then(|head| head.language).map(|it| it.family);
        let is_naming = |other: &str| {
            other != path
                && context.index.document(other).is_some_and(|it| it.text.as_str().contains(name))
        };
        context.index.other_files_naming(module).any(is_naming)
            || family.is_some_and(|family| {
                let mut defined = head
                    .iter()
                    .flat_map(|head| head.facts.definitions.iter().map(|it| head.slice(it.name)));
                let is_mentioned = |word| {
                    context.index.mentions(family, word).iter().any(|(file, _)| file.path != path)
                };
                module.contains('_') && is_mentioned(module)
                    || !context.index.importers(family, path, "*").is_empty()
                    || defined.any(|it| {
                        !context.index.importers(family, path, it).is_empty()
                            || path.ends_with(".go") && it != "main" && is_mentioned(it)
                    })
            })
    };
    if !is_dropping && (!is_throwaway || is_in_use()) {
        return None;
    }
    let document = head.unwrap_or_else(|| Arc::new(Document::empty(path)));
    let evidence = match is_dropping {
        true => "Its name is that of a backup, a log or a tool's temporary file.",
        false => "Its name is that of a throwaway file, and nothing imports or names it.",
    };
    Some(Problem::at(&document, document.span_of_lines(1..2)).identified_by(name).says(
        format!("{name} looks like a scratch file."),
        evidence,
        "Delete it, or add it to .gitignore.",
    ))
}
