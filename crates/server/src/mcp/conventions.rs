//! The conventions, a page at a time, for a model's context.

use afterpass_protocol::{Convention, ConventionList, ConventionState};
use afterpass_wording::{conventions::headline, cut};
use serde_json::{Value, json};

const PAGE: usize = 40;
const LONGEST_STATEMENT: usize = 400;

pub fn compact(list: &ConventionList, offset: usize) -> Value {
    let all = Vec::from_iter(list.conventions.iter().filter(|it| it.state != ConventionState::Off));
    let entry = |it: &&Convention| {
        let examples =
            Vec::from_iter(it.examples.iter().take(2).map(|it| format!("{}:{}", it.file, it.line)));
        json!({"kind": it.kind, "state": it.state, "statement": cut(&it.statement, LONGEST_STATEMENT), "examples": examples})
    };
    let mut answer = json!({
        "summary": headline(list),
        "conventions": Vec::from_iter(all.iter().skip(offset).take(PAGE).map(entry)),
        "declared": Vec::from_iter(list.declared.iter().take(PAGE).map(|it| cut(it, LONGEST_STATEMENT))),
        "notVerified": list.not_verified,
    });
    let next = offset.saturating_add(PAGE);
    if let further @ 1.. = all.len().saturating_sub(next) {
        answer["leftOut"] = json!([format!("{further} further conventions, from `offset` {next}")]);
    }
    answer
}
