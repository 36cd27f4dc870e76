//! Finds the destructive statements in SQL of any dialect. It reads words and no grammar, so a
//! statement that it does not know cannot hide the next.

use afterpass_syntax::{Names, Span};

use crate::lexer::{Lexeme, LexemeKind, Spelling, lexemes};

const DROPPABLE: Names = Names(
    "TABLE TABLES DATABASE SCHEMA VIEW MATERIALIZED INDEX SEQUENCE TYPE DOMAIN FUNCTION PROCEDURE \
     TRIGGER EXTENSION POLICY ROLE USER KEYSPACE OWNED",
);
/// Dropping these from a column loses nothing.
const COLUMN_SETTINGS: Names = Names("NOT DEFAULT IDENTITY EXPRESSION");
/// Their bodies run later, not as part of the migration.
const ROUTINES: Names = Names("FUNCTION PROCEDURE PROC TRIGGER RULE EVENT");
const STARTS_STATEMENT: Names = Names("CREATE INSERT GO GRANT REVOKE");
/// After these, `DELETE`, `UPDATE` and `TRUNCATE` name an event or a privilege.
const NAMES_AN_EVENT: Names = Names("ON OR FOR DO KEY BEFORE AFTER OF GRANT REVOKE THEN ,");
const LONGEST_STATEMENT: usize = 40;

/// The statements that drop, delete, rename or retype something, or overwrite every row.
pub fn destructive(text: &str) -> Vec<Span> {
    let all = lexemes(text, Spelling::Sql);
    let words: Vec<String> = all.iter().map(|it| spelled(text, it)).collect();
    let word = |at: usize| words.get(at).map_or("", String::as_str);
    let (mut found, mut at, mut altered) = (Vec::<Span>::new(), 0, None);
    while at < all.len() {
        let previous = at.checked_sub(1).map_or(";", word);
        let starts_clause = altered.is_some_and(|start| {
            previous == "," && depth(&words[start..at]) == 0 || at == after_table(&words, start)
        });
        let is_destructive = match (word(at), word(at + 1)) {
            ("CREATE", _) if routine_at(&words[at..]) => {
                at = end_of_routine(&words, at);
                continue;
            }
            ("DO", _) if all.get(at + 1).is_some_and(|it| it.span.of(text).starts_with('$')) => {
                found.extend(in_block(text, all[at + 1].span));
                false
            }
            ("ALTER", "TABLE") => {
                altered = Some(at);
                false
            }
            (first, _) if first == ";" || STARTS_STATEMENT.has(first) => {
                altered = None;
                false
            }
            ("DROP", next) if starts_clause => !COLUMN_SETTINGS.has(next),
            ("RENAME" | "MODIFY" | "CHANGE", _) if starts_clause => true,
            ("ALTER", _) if starts_clause => retypes(&words[at..end_of(&words, at, true)]),
            ("DROP", next) => DROPPABLE.has(next),
            ("RENAME", "TABLE") | ("SP_RENAME", _) => true,
            _ if NAMES_AN_EVENT.has(previous) && previous != "THEN" => false,
            ("TRUNCATE", next) => !matches!(next, "(" | "ON" | "," | ""),
            ("DELETE", next) => next == "FROM",
            ("UPDATE", next) if next != "SET" => {
                let statement = &words[at..end_of(&words, at, false)];
                let has = |wanted: &str| statement.iter().any(|it| it == wanted);
                has("SET") && !has("WHERE")
            }
            _ => false,
        };
        if is_destructive {
            let start = altered.filter(|_| starts_clause).unwrap_or(at);
            let end = end_of(&words, at, starts_clause).min(at + LONGEST_STATEMENT);
            let is_first_clause = at == after_table(&words, start);
            found.push(all[if is_first_clause { start } else { at }].span.to(all[end - 1].span));
        }
        at += 1;
    }
    found
}

/// Upper case, and nothing of a string's content.
fn spelled(text: &str, lexeme: &Lexeme) -> String {
    match lexeme.kind {
        LexemeKind::Quoted => "'".to_owned(),
        _ => lexeme.span.of(text).to_ascii_uppercase(),
    }
}

/// PostgreSQL runs the body of `DO $$ … $$` at once.
fn in_block(text: &str, block: Span) -> Vec<Span> {
    let quoted = block.of(text);
    let tag = quoted[1..].find('$').map_or(0, |at| at + 2);
    let shift = block.start + tag as u32;
    let inner = destructive(quoted.get(tag..quoted.len() - tag).unwrap_or_default());
    inner.into_iter().map(|it| Span { start: it.start + shift, end: it.end + shift }).collect()
}

fn depth(words: &[String]) -> i32 {
    words.iter().map(|it| i32::from(it == "(") - i32::from(it == ")")).sum()
}

/// Where the first clause of the `ALTER TABLE` at `start` is.
fn after_table(words: &[String], start: usize) -> usize {
    let word = |at: usize| words.get(at).map_or("", String::as_str);
    let mut at = start + 2;
    while matches!(word(at), "IF" | "EXISTS" | "ONLY") {
        at += 1;
    }
    loop {
        at += match word(at) {
            "[" | "{" => 3,
            "$" => 4,
            "%" => 2,
            _ => 1,
        };
        if word(at) != "." {
            return at;
        }
        at += 1;
    }
}

/// Where the statement, or the clause of an `ALTER TABLE`, that has its verb at `verb` ends.
fn end_of(words: &[String], verb: usize, is_clause: bool) -> usize {
    let mut depth = 0;
    let ends = |word: &String| {
        depth += i32::from(word == "(") - i32::from(word == ")");
        depth < 0
            || word == ";"
            || depth == 0 && is_clause && word == ","
            || STARTS_STATEMENT.has(word)
            || !is_clause && matches!(word.as_str(), "ALTER" | "DROP" | "UPDATE" | "DELETE")
    };
    words[verb + 1..].iter().position(ends).map_or(words.len(), |at| verb + 1 + at)
}

/// `ALTER [COLUMN] name`, and then anything but a setting.
fn retypes(clause: &[String]) -> bool {
    let name = if clause.get(1).is_some_and(|it| it == "COLUMN") { 2 } else { 1 };
    let action = name + if clause.get(name).is_some_and(|it| it == "[") { 3 } else { 1 };
    match clause.get(action).map(String::as_str) {
        _ if clause.get(1).is_some_and(|it| it == "CONSTRAINT" || it == "INDEX") => false,
        Some("SET") => clause.get(action + 1).is_some_and(|it| it == "DATA"),
        Some("DROP" | "ADD" | "RESTART" | "RESET") | None => false,
        Some(_) => true,
    }
}

fn routine_at(words: &[String]) -> bool {
    let mut kinds = words.iter().skip(1).take(8);
    let is_kind = |it: &&String| ROUTINES.has(it) || DROPPABLE.has(it) || *it == "(";
    kinds.find(is_kind).is_some_and(|kind| ROUTINES.has(kind))
}

fn end_of_routine(words: &[String], start: usize) -> usize {
    let mut open_blocks = 0;
    for (at, word) in words.iter().enumerate().skip(start) {
        let next = words.get(at + 1).map_or("", String::as_str);
        match word.as_str() {
            "BEGIN" => open_blocks += 1,
            "CASE" if words[at - 1] != "END" => open_blocks += 1,
            "END" if !matches!(next, "IF" | "LOOP" | "WHILE" | "REPEAT") => {
                open_blocks -= 1;
                if open_blocks <= 0 {
                    return at + 1;
                }
            }
            ";" | "GO" if open_blocks <= 0 => return at + 1,
            _ => {}
        }
    }
    words.len()
}

/// The parts of a migration file that run when it is applied: all but those after a marker such
/// as `-- +goose Down`.
pub fn up_parts(text: &str) -> Vec<Span> {
    let (mut parts, mut start, mut at) = (Vec::new(), Some(0), 0);
    for line in text.split_inclusive(['\n', '\r']) {
        match direction(line) {
            Some(true) => start = start.or(Some(at)),
            Some(false) => parts.extend(start.take().map(|start| Span::new(start, at))),
            None => {}
        }
        at += line.len();
    }
    parts.extend(start.map(|start| Span::new(start, text.len())));
    parts
}

/// Whether a comment line starts the half that applies, or the one that rolls back.
fn direction(line: &str) -> Option<bool> {
    const TOOLS: Names = Names("goose migrate migration section script");
    let comment = line.trim_start().strip_prefix("--").or(line.strip_prefix('#'))?.to_lowercase();
    let words = comment.split(|it: char| !it.is_alphabetic());
    let words: Vec<&str> = words.filter(|it| !it.is_empty() && !TOOLS.has(it)).collect();
    match words[..] {
        ["up" | "ups" | "upgrade"] | ["up", "transaction", _] | ["up", "notransaction"] => {
            Some(true)
        }
        ["changeset", ..] => Some(true),
        ["down" | "downs" | "downgrade" | "undo"] | ["down", "transaction", _] => Some(false),
        ["down", "notransaction"] | ["create", "above", "drop", "below"] => Some(false),
        _ => None,
    }
}
