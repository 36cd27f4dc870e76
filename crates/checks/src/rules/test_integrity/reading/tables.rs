//! The rows that one test is run with.

use afterpass_syntax::{Family, Names};

use super::{Code, Suite, Words};
use crate::phrases::has_part;

/// Calls and annotations that are given a list of cases.
const TAKES_LIST: Names =
    Names("parametrize parameterized expand each for ValueSource CsvSource params");
/// Calls whose arguments are the cases.
const TAKES_ROWS: Names = Names("forAll withData table values");
/// What a row is made with.
const ROWS: Names = Names("Arguments arguments row param");
const TABLE_NAMES: Names = Names("tests cases testcases tcs tts table scenarios examples vectors");
const LISTS: Names = Names("listOf arrayOf mapOf setOf of asList");

pub struct Table {
    /// The test or function that holds it; empty at the top of a file.
    pub owner: String,
    pub rows: Vec<Words>,
}

/// The tables that overlap `lines`.
pub fn tables(suite: &Suite, is_wanted: impl Fn(Words) -> bool) -> Vec<Table> {
    let code = &suite.code;
    let mut found: Vec<Table> = Vec::new();
    let mut at = 0;
    while at < code.all().end {
        let (opener, end) = (at, code.next(at));
        at += 1;
        if !matches!(code.text(opener), "(" | "[" | "{") {
            continue;
        }
        if !is_wanted(opener..end) {
            at = end;
            continue;
        }
        let test = suite.test_at(opener);
        let scope = test.map_or(code.all(), |test| test.words.clone());
        let inside = code.inside(opener);
        let rows = if is_case_attribute(code, opener) {
            Vec::from([inside])
        } else if is_table(code, opener, scope) {
            code.items(inside)
        } else {
            continue;
        };
        found.push(Table { owner: test.map(|it| it.name.clone()).unwrap_or_default(), rows });
        at = end;
    }
    found
}

/// `#[case(1, 2)]`.
fn is_case_attribute(code: &Code, opener: usize) -> bool {
    code.family == Family::Rust
        && code.before(opener, 1) == "#"
        && matches!(code.text(opener + 1), "case" | "test_case")
        && code.text(opener + 2) != "]"
}

fn is_table(code: &Code, opener: usize, scope: Words) -> bool {
    let (previous, first) = (code.before(opener, 1), code.text(opener + 1));
    let is_call = code.text(opener) == "("
        && code.is_attached(opener)
        && code.is_name(opener.saturating_sub(1));
    if is_call
        && (TAKES_ROWS.has(previous) && code.is_kotlin
            || ROWS.has(first) && code.family == Family::Jvm && LISTS.has(previous))
    {
        return true;
    }
    let is_list = match (code.text(opener), code.family) {
        ("(", _) if is_call => LISTS.has(previous),
        ("(", family) => family == Family::Python,
        ("[", Family::Go) => false,
        ("[", _) => {
            !code.is_attached(opener)
                || !code.is_name(opener.saturating_sub(1)) && !matches!(previous, ")" | "]" | "#")
        }
        (_, Family::Go) => is_go_literal(code, opener),
        (_, Family::Jvm) => !code.is_kotlin && matches!(previous, "]" | "=" | "("),
        _ => previous == "=",
    };
    if !is_list {
        return false;
    }
    let statement = code.statement(opener);
    let head = statement.start..opener;
    let taker = code.parent(opener).filter(|&it| code.text(it) == "(").map(|it| code.before(it, 1));
    if let Some(taker) = taker {
        // The first argument of `parametrize` names the columns.
        let is_names = taker == "parametrize" && head.is_empty() && code.before(opener, 1) == "(";
        return TAKES_LIST.has(taker) && !is_names && code.text(head.start) != "ids";
    }
    let is_walked = code.text(code.next(opener) + 1) == "forEach";
    let is_provided =
        code.family == Family::Jvm && previous == "]" && code.before(opener, 3) == "]";
    if is_walked || is_provided || code.find_outermost(head.clone(), Names("for range")).is_some() {
        return true;
    }
    let Some(sign) = code.find_outermost(head.clone(), Names("= :=")) else { return false };
    let named = code.find_outermost(head.start..sign, Names(":")).unwrap_or(sign);
    let name = code.before(named, 1);
    let is_iterated = |at: usize| {
        code.text(at) == name
            && (matches!(code.before(at, 1), "range" | "of")
                || code.text(at + 2) == "forEach"
                || code.text(code.statement(at).start) == "for"
                    && matches!(code.before(at, 1), "in" | ":" | "&")
                || code.parent(at).is_some_and(|it| TAKES_LIST.has(code.before(it, 1))))
    };
    has_part(name, TABLE_NAMES) || (statement.end..scope.end).any(is_iterated)
}

/// The braces of `[]T{…}` or `map[K]struct{…}{…}`, not those of the type or of a block.
fn is_go_literal(code: &Code, opener: usize) -> bool {
    let touches =
        code.span(opener.saturating_sub(1)..opener).end == code.span(opener..opener + 1).start;
    let head = code.statement(opener).start..opener;
    touches && code.before(opener, 1) != "struct" && code.find_outermost(head, Names("[")).is_some()
}
