//! One pass over one part: a fresh conversation, a few looks, and an answer.

use afterpass_protocol::{Result, Stop};
use serde_json::{Map, Value};

use super::brief::{ANSWER_NOW, UNREADABLE};
use crate::api::{Finish, Message, Reply, Said, ToolResult, arguments};
use crate::attempt::tidy;
use crate::tools::Desk;
use crate::{Allowance, Ending, Harness};

const MOST_TURNS: usize = 10;

pub(super) struct Answer {
    pub findings: Vec<Value>,
    pub not_verified: Vec<String>,
}

impl Harness<'_> {
    /// `share` is how many tokens its looks may take.
    pub(super) fn review(
        &self,
        (name, opening): (String, &str),
        (allowance, share): (Allowance, u64),
        desk: &mut Desk,
    ) -> Result<Result<Answer, Stop>> {
        let model = self.helper;
        let failed = |what, remedy| Ok(Err(model.failure(what, remedy)));
        let mut sitting = self.sitting(model, name, opening, allowance)?;
        let (began, whole) = (self.ledger.spent().tokens, self.veil.mask(opening));
        let (mut was_unreadable, mut was_told_to_end) = (false, false);
        for turn in 1..=MOST_TURNS {
            let Reply { mut said, finish, .. } = match self.reply(&mut sitting)? {
                Ok(reply) => reply,
                Err(stop) => return Ok(Err(stop)),
            };
            if !matches!(&sitting.conversation.messages[0], Message::User(it) if *it == whole) {
                return failed(
                    "has too small a context for the diff",
                    "Set `context` in config.toml",
                );
            }
            let answer = answer_in(&said).filter(|_| finish == Some(Finish::Complete));
            tidy(&mut said, finish == Some(Finish::CutOff));
            if said.calls.is_empty() && said.text.trim().is_empty() {
                said.text = "…".to_owned();
            }
            sitting.conversation.name_calls(&mut said);
            sitting.conversation.push(Message::Assistant(said.clone()))?;
            if let Some(answer) = answer {
                return Ok(Ok(answer));
            }
            if finish == Some(Finish::Refused) {
                return failed("declined to review", "Have a person review it");
            }

            let mut results = Vec::new();
            for call in &said.calls {
                let text = if was_told_to_end { ANSWER_NOW } else { UNREADABLE }.to_owned();
                let refusal = ToolResult { call: call.id.clone(), text, is_error: true };
                let is_look = call.name != "submit_review" && !was_told_to_end;
                results.push(
                    match is_look.then(|| self.answer(call, &sitting, desk)).transpose()? {
                        Some(Ok(result)) => result,
                        Some(Err(Ending::Stopped(stop))) => return Ok(Err(stop)),
                        _ => refusal,
                    },
                );
            }
            let is_unreadable =
                was_told_to_end || said.calls.iter().all(|it| it.name == "submit_review");
            if is_unreadable && was_unreadable {
                break;
            }
            was_unreadable |= is_unreadable;
            // The next request repeats all of this one, and so does the answer's.
            let next = model.input_at_most(self.prefix, &sitting.conversation.messages);
            was_told_to_end |=
                turn + 2 >= MOST_TURNS || self.ledger.spent().tokens - began + 2 * next > share;
            sitting.conversation.push(match results.last_mut() {
                None => Message::User(UNREADABLE.to_owned()),
                Some(last) => {
                    last.text.extend(
                        (was_told_to_end && !is_unreadable).then(|| format!("\n\n{ANSWER_NOW}")),
                    );
                    Message::Results(results)
                }
            })?;
        }
        failed(
            "gave no answer that could be read",
            "Try again, or choose a stronger [models.reviewer]",
        )
    }
}

/// Whatever the tool is called, since the arguments tell.
fn answer_in(said: &Said) -> Option<Answer> {
    let in_calls = said.calls.iter().filter_map(|call| read(call.arguments.as_ref().ok()?));
    let in_text = || {
        let object = arguments::object_in_text(&said.text).filter(|_| said.calls.is_empty())?;
        let inner = ["arguments", "parameters", "input"].iter().find_map(|key| object.get(*key));
        // Amid words, an empty list may be an example, or the change's own text.
        let is_last = said.text.trim_end_matches(|it: char| it.is_whitespace() || it == '`');
        let is_last = is_last.trim_end_matches("</tool_call>").trim_end().ends_with('}');
        let answer = read(&object).or_else(|| read(&arguments::of(inner?).ok()?));
        answer.filter(|it| is_last || !it.findings.is_empty())
    };
    let merged = in_calls.reduce(|mut all, more| {
        all.findings.extend(more.findings);
        all.not_verified.extend(more.not_verified);
        all
    });
    merged.or_else(in_text)
}

fn read(object: &Map<String, Value>) -> Option<Answer> {
    let findings: Vec<Value> = match object.get("findings")? {
        Value::String(json) => serde_json::from_str(json).ok()?,
        list => list.as_array()?.clone(),
    };
    let doubts = object.get("notVerified").or(object.get("not_verified")).unwrap_or(&Value::Null);
    let doubts = doubts.as_array().map_or(std::slice::from_ref(doubts), Vec::as_slice);
    let not_verified = doubts.iter().filter_map(Value::as_str).map(str::to_owned).collect();
    let is_readable = findings.is_empty() || findings.iter().any(Value::is_object);
    is_readable.then_some(Answer { findings, not_verified })
}
