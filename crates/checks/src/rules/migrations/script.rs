//! The destructive steps of a migration that is code.

use afterpass_formats::{LexemeKind, Spelling, lexemes};
use afterpass_index::Document;
use afterpass_syntax::{Names, Span, TokenClass};

use super::{Step, in_sql};
use crate::phrases::name_parts;
use crate::rules::contracts::code::{Code, content};
use crate::rules::contracts::place::line_span;

/// In lower case and without underscores, so that one list serves every library.
const DESTRUCTIVE_CALLS: Names = Names(
    "droptable* dropcolumn* dropindex* dropconstraint* dropforeign* dropprimary* dropunique* \
     dropschema* dropdatabase* dropview* dropenum* dropcollection droptimestamps dropifexists \
     dropjointable dropall* drop removecolumn* removefield removeindex removeconstraint \
     removereference removetimestamps removeforeignkey deletemodel renametable renamecolumn \
     renamefield renamemodel altermodeltable changecolumn modifycolumn truncate* cleartable \
     deleteall deletemany deletefrom destroyall bulkdelete delete del",
);
/// These are everyday words too, so they count only as a method.
const ONLY_AS_METHODS: Names = Names("drop delete del truncate");
/// Arguments that make Alembic's `alter_column` destructive.
const RETYPING: Names = Names("type_ new_column_name");
const ROLLS_BACK: Names = Names("down downgrade rollback revert undo backward backwards reverse");
const APPLIES: Names = Names("up upgrade migrate change forward forwards apply");
/// Calls whose strings are messages and not SQL.
const MESSAGES: Names =
    Names("print* log* info debug warn* error* errorf say puts comment* help_text");

#[derive(Clone, Copy)]
struct Word {
    span: Span,
    is_string: bool,
}

pub fn steps(script: &Document) -> Vec<Step> {
    let words = words(script);
    let text = |at: usize| words.get(at).map_or("", |word| script.slice(word.span));
    let rollbacks = rollbacks(script, &words);
    let mut steps = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let before = |steps: usize| at.checked_sub(steps).map_or("", text);
        if rollbacks.iter().any(|it| it.contains(word.span)) {
            continue;
        }
        if word.is_string {
            if !MESSAGES.has(&before(2).to_lowercase()) {
                let statements = in_sql(script, content(script, word.span));
                steps.extend(statements.filter(|it| reads_as_sql(&it.text)));
            }
            continue;
        }
        let plain = text(at).replace('_', "").to_lowercase();
        let is_called = text(at + 1) == "(" || script.language.is_none() && text(at + 1) != "=";
        let is_method = matches!(before(1), "." | "::" | ">" | ":");
        let is_defined = script.facts.definitions.iter().any(|it| it.name == word.span);
        if !is_called || is_defined || ONLY_AS_METHODS.has(&plain) && !is_method {
            continue;
        }
        let closing = || {
            let mut depth = 0;
            (at + 1..words.len()).find(|&it| {
                depth += i32::from(text(it) == "(") - i32::from(text(it) == ")");
                depth == 0
            })
        };
        let retypes = || closing().is_some_and(|end| (at..end).any(|it| RETYPING.has(text(it))));
        if DESTRUCTIVE_CALLS.has(&plain) || plain == "altercolumn" && retypes() {
            let end = match closing().filter(|_| text(at + 1) == "(") {
                Some(closing) => words[closing].span,
                None => line_span(script, script.line_of(word.span)),
            };
            steps.push(Step::at(script, word.span.to(end)));
        }
    }
    steps
}

/// A sentence such as "Drop table for old orders" is no statement.
fn reads_as_sql(statement: &str) -> bool {
    let verb = statement.split(' ').next().unwrap_or_default();
    verb == verb.to_uppercase() || verb == verb.to_lowercase()
}

fn words(script: &Document) -> Vec<Word> {
    if script.language.is_some() {
        let tokens = script.facts.tokens.iter();
        return tokens
            .map(|it| Word { span: it.span, is_string: it.class == TokenClass::Text })
            .collect();
    }
    let uses_hashes = Names("*.rb *.exs").has(&script.path);
    let spelling = if uses_hashes { Spelling::Hashes } else { Spelling::Slashes };
    let all = lexemes(script.text.as_str(), spelling).into_iter();
    all.map(|it| Word { span: it.span, is_string: it.kind == LexemeKind::Quoted }).collect()
}

/// The code that runs only when the migration is undone.
fn rollbacks(script: &Document, words: &[Word]) -> Vec<Span> {
    let starts_with = |span: Span, names: Names| {
        name_parts(script.slice(span))
            .first()
            .is_some_and(|first| names.has(first.trim_end_matches(|it: char| it.is_ascii_digit())))
    };
    let functions = script.facts.definitions.iter().filter(|it| it.is_callable());
    let mut spans: Vec<Span> =
        functions.clone().filter(|it| starts_with(it.name, ROLLS_BACK)).map(|it| it.span).collect();

    // Where a half is no definition, as in `exports.down = …`, it lasts until the other starts.
    let text = |at: usize| words.get(at).map_or("", |word| script.slice(word.span));
    let opens = |at: usize, names: Names| {
        names.has(&text(at).to_lowercase())
            && (matches!(text(at + 1), "=" | ":" | "{" | "do")
                || matches!(at.checked_sub(1).map(text), Some("def" | "function" | "void" | "."))
                    && script.language.is_none())
            && !functions.clone().any(|it| it.name == words[at].span)
    };
    for at in (0..words.len()).filter(|&at| opens(at, Names("down rollback"))) {
        let end = (at..words.len()).find(|&it| opens(it, APPLIES)).unwrap_or(words.len() - 1);
        spans.push(words[at].span.to(words[end].span));
    }

    // Django takes the way back as a second argument.
    let code = Code::of(script);
    for at in code.all().filter(|&at| matches!(code.text(at), "RunSQL" | "RunPython" | "step")) {
        let arguments = code.opening(at).map(|it| code.arguments(it)).unwrap_or_default();
        let second = arguments.get(1).filter(|it| code.label(it).is_none()).cloned();
        let named = code.named(&arguments, &["reverse_sql", "reverse_code", "rollback"]);
        let Some(back) = named.or(second) else { continue };
        spans.push(code.span(back.start).to(code.span(back.end - 1)));
        let is_forwards_too = arguments
            .first()
            .is_some_and(|it| *it != back && code.text(it.end - 1) == code.text(back.start));
        let definitions = script.facts.definitions.iter();
        let used = definitions.filter(|it| script.slice(it.name) == code.text(back.start));
        spans.extend(used.filter(|_| !is_forwards_too).map(|it| it.span));
    }
    spans
}
