//! One attempt: a model calls tools until it has nothing more to do, or may do no more.

use afterpass_protocol::notifications::Activity;
use afterpass_protocol::{ErrorKind, Question, Result, Stop, StopReason};
use afterpass_verify::Cancel;
use afterpass_workspace::Snapshot;

use crate::api::{Call, Finish, Message, Prefix, Reply, Said, ToolResult, arguments};
use crate::conversation::Conversation;
use crate::model::{Purse, Unanswered, cancelled};
use crate::text::{clip, gist};
use crate::tools::{ASKING_KINDS, Arguments, Desk, refused};
use crate::{Allowance, Host, Journal, Ledger, Model, Remark, Tool, Veil, prompt};

const MOST_TURNS: usize = 30;
const MOST_CALLS: usize = 20;
const HELPER_TURNS: usize = 8;
const HELPER_TOKENS: u64 = 60_000;
const ROOM_TO_REPLY: u64 = 512;
const MOST_COMPACTIONS: usize = 4;
/// Turns in a row that bring nothing new.
const MOST_IDLE_TURNS: usize = 3;
/// A shorter result costs no more than a pointer to it.
const WORTH_FOLDING: usize = 200;

/// What stays the same through a session's attempts.
pub struct Harness<'a> {
    pub prefix: &'a Prefix,
    pub tools: &'a [Tool],
    pub veil: &'a Veil,
    pub ledger: &'a Ledger,
    pub journal: &'a dyn Journal,
    pub cancel: &'a Cancel,
    /// Answers side questions.
    pub helper: &'a Model,
}

pub struct Proposal {
    pub draft: Snapshot,
    pub remarks: Vec<Remark>,
    pub summary: String,
    pub context_tokens: u64,
    pub ending: Ending,
}

pub enum Ending {
    Done,
    /// Why it was not let go on. Its edits may yet be good.
    CutShort(&'static str),
    Asked(Question, StopReason),
    Stopped(Stop),
}

/// A model at work, with or without the right to do more than look.
pub(crate) struct Sitting<'a> {
    model: &'a Model,
    pub conversation: Conversation<'a>,
    allowance: Allowance,
    is_helper: bool,
    context_tokens: u64,
    last_words: String,
}

impl<'a> Harness<'a> {
    /// Whether there is enough left for an attempt's first request.
    pub fn can_pay_for(
        &self,
        model: &Model,
        opening: &str,
        allowance: Allowance,
    ) -> Result<(), Stop> {
        let input = model.input_at_most(self.prefix, &[Message::User(opening.to_owned())]);
        let (output, price) = (model.settings.max_output, model.settings.price);
        self.ledger.reserve(allowance, (input, output), price).map(drop)
    }

    /// `number` counts the session's attempts from 1.
    pub fn attempt(
        &self,
        (number, model): (usize, &'a Model),
        (start, opening): (&Snapshot, &str),
        allowance: Allowance,
        host: &mut dyn Host,
    ) -> Result<Proposal> {
        let mut desk = Desk { draft: start.clone(), remarks: Vec::new(), veil: self.veil, host };
        let mut sitting = self.sitting(model, format!("attempt {number}"), opening, allowance)?;
        let ending = self.converse(&mut sitting, &mut desk)?;
        let summary = gist(&self.veil.mask(&sitting.last_words), 500);
        let Desk { draft, remarks, .. } = desk;
        Ok(Proposal { draft, remarks, summary, context_tokens: sitting.context_tokens, ending })
    }

    pub(crate) fn sitting(
        &self,
        model: &'a Model,
        name: String,
        opening: &str,
        allowance: Allowance,
    ) -> Result<Sitting<'a>> {
        let conversation = Conversation::new(name, self.veil.mask(opening), self.journal)?;
        let last_words = String::new();
        Ok(Sitting {
            model,
            conversation,
            allowance,
            is_helper: false,
            context_tokens: 0,
            last_words,
        })
    }

    fn converse(&self, sitting: &mut Sitting, desk: &mut Desk) -> Result<Ending> {
        let (mut was_unreadable, mut idle_turns, mut seen) = (false, 0, Vec::new());
        for _ in 0..if sitting.is_helper { HELPER_TURNS } else { MOST_TURNS } {
            let Reply { mut said, finish, .. } = match self.reply(sitting)? {
                Ok(reply) => reply,
                Err(stop) => return Ok(Ending::Stopped(stop)),
            };
            let is_cut_off = finish == Some(Finish::CutOff);
            let warning = match said.calls.len() > MOST_CALLS {
                true => Some(prompt::TOO_MANY_CALLS),
                false => is_cut_off.then_some(prompt::CUT_OFF),
            };
            tidy(&mut said, is_cut_off);
            sitting.conversation.name_calls(&mut said);
            sitting.last_words = said.text.clone();
            sitting.conversation.push(Message::Assistant(said.clone()))?;
            if finish == Some(Finish::Refused) {
                return Ok(Ending::CutShort("The model declined to go on."));
            }
            if said.calls.is_empty() && !is_cut_off {
                return Ok(Ending::Done);
            }
            sitting.model.has_called_tools.update(|it| it || !said.calls.is_empty());

            let mut results = Vec::new();
            for call in &said.calls {
                match self.answer(call, sitting, desk)? {
                    Ok(result) => results.push(result),
                    Err(ending) => return Ok(ending),
                }
            }
            let is_unreadable = is_cut_off || said.calls.iter().any(|it| it.arguments.is_err());
            if is_unreadable && was_unreadable {
                return Ok(Ending::CutShort("Two replies in a row were cut off or unreadable."));
            }
            was_unreadable = is_unreadable;
            let calls = Vec::from_iter(said.calls.iter().map(|it| (&it.name, &it.arguments)));
            let turn = format!("{calls:?}{}", desk.draft.tree_id());
            idle_turns = if seen.contains(&turn) { idle_turns + 1 } else { 0 };
            seen.push(turn);
            if idle_turns >= MOST_IDLE_TURNS {
                return Ok(Ending::CutShort("The model kept repeating the same calls."));
            }
            sitting.conversation.push(match results.last_mut() {
                None => Message::User(prompt::CUT_OFF.to_owned()),
                Some(last) => {
                    last.text.extend(warning.into_iter().flat_map(|it| ["\n\n", it]));
                    Message::Results(results)
                }
            })?;
        }
        Ok(Ending::CutShort("The model used up the turns of an attempt."))
    }

    /// Compacts the conversation for as long as it does not fit.
    pub(crate) fn reply(&self, sitting: &mut Sitting) -> Result<Result<Reply, Stop>> {
        let Sitting { model, conversation, allowance, .. } = sitting;
        let purse = Purse {
            ledger: self.ledger,
            allowance: *allowance,
            journal: self.journal,
            cancel: self.cancel,
        };
        let mut compactions = 0;
        loop {
            let size = model.input_at_most(self.prefix, &conversation.messages);
            // The estimate errs upwards by about a half.
            let is_full = |context: u64| size / 3 * 2 + ROOM_TO_REPLY > context;
            let reply = match model.settings.context.filter(|&context| is_full(context)) {
                Some(context) => {
                    let what = format!("has too small a context ({context} tokens)");
                    Err(Unanswered::TooLong(
                        model.failure(&what, "Raise `context`, there and here"),
                    ))
                }
                None => model.ask(self.prefix, &conversation.messages, purse)?,
            };
            match reply {
                Ok(reply) => {
                    if sitting.context_tokens == 0 {
                        sitting.context_tokens = reply.usage.map_or(size, |usage| usage.input);
                    }
                    return Ok(Ok(reply));
                }
                Err(Unanswered::TooLong(_)) if compactions < MOST_COMPACTIONS => {
                    compactions += 1;
                    conversation.compact()?;
                }
                Err(Unanswered::TooLong(stop) | Unanswered::Stop(stop)) => return Ok(Err(stop)),
            }
        }
    }

    pub(crate) fn answer(
        &self,
        call: &Call,
        sitting: &Sitting,
        desk: &mut Desk,
    ) -> Result<Result<ToolResult, Ending>> {
        if self.cancel.is_cancelled() {
            return Err(cancelled());
        }
        if let Err(stop) = sitting.allowance.has_time_for(Default::default()) {
            return Ok(Err(Ending::Stopped(stop)));
        }
        let outcome = match self.admit(call, sitting.is_helper) {
            Err(why) => Err(refused(why)),
            Ok((Tool::Ask, given)) => return Ok(Err(self.asked(given))),
            Ok((tool, given)) => {
                self.journal.tell(Activity::ToolCalled { name: tool.name().to_owned() });
                match tool {
                    Tool::Delegate => match self.delegate(given.text("question"), sitting, desk)? {
                        Ok(answer) => Ok(answer),
                        Err(Ending::Stopped(stop)) if stop.reason == StopReason::ProviderError => {
                            return Ok(Err(Ending::Stopped(stop)));
                        }
                        Err(_) => Err(refused(
                            "The helper found no answer within its limits. Look yourself.",
                        )),
                    },
                    _ => desk.call(tool, given),
                }
            }
        };
        let (text, is_error) = match outcome {
            Ok(text) => (self.veil.mask(&text), false),
            Err(error) if matches!(error.kind, ErrorKind::Refused | ErrorKind::Usage) => {
                (clip(&self.veil.mask(format!("{error}\n{}", error.remedy).trim_end()), 600), true)
            }
            Err(error) => return Err(error),
        };
        let is_repeat = text.len() > WORTH_FOLDING && sitting.conversation.holds(&text);
        let text =
            if is_repeat { "The same as when you last asked; see above.".to_owned() } else { text };
        Ok(Ok(ToolResult { call: call.id.clone(), text, is_error }))
    }

    /// The error is for the model.
    fn admit<'c>(&self, call: &'c Call, is_helper: bool) -> Result<(Tool, Arguments<'c>), String> {
        let allowed = self.tools.iter().filter(|tool| !is_helper || tool.only_looks());
        let Some(&tool) = allowed.clone().find(|tool| tool.name() == call.name) else {
            let names = Vec::from_iter(allowed.map(|tool| tool.name())).join(", ");
            return Err(format!(
                "`{}` is not allowed. You may call: {names}.",
                gist(&call.name, 60)
            ));
        };
        let given = call.arguments.as_ref();
        let given = given.map_err(|_| "The arguments are not one JSON object. Call it again.")?;
        Ok((tool, tool.validate(given)?))
    }

    fn asked(&self, given: Arguments) -> Ending {
        use StopReason::{BusinessRule, Migration, NoObservability, PublicContract};
        let kinds =
            ASKING_KINDS.iter().zip([BusinessRule, PublicContract, Migration, NoObservability]);
        let reason = kinds.into_iter().find(|(kind, _)| **kind == given.text("kind"));
        let words = |text, most| gist(&self.veil.mask(text), most);
        let question = Question {
            question: words(given.text("question"), 1000),
            options: given.texts("options").take(8).map(|option| words(option, 400)).collect(),
            answer: None,
        };
        Ending::Asked(question, reason.map_or(BusinessRule, |(_, reason)| reason))
    }

    /// The helper has the same prefix, so it costs no second place in the provider's cache.
    fn delegate(
        &self,
        question: &str,
        asker: &Sitting,
        desk: &mut Desk,
    ) -> Result<Result<String, Ending>> {
        desk.host.delegating()?;
        let name = format!("{}, helper", asker.conversation.name());
        let allowance = self.ledger.slice(asker.allowance, HELPER_TOKENS);
        let helper =
            self.sitting(self.helper, name, &prompt::side_question(question), allowance)?;
        let mut helper = Sitting { is_helper: true, ..helper };
        Ok(match self.converse(&mut helper, desk)? {
            Ending::Done => Ok(clip(&helper.last_words, 600)),
            other => Err(other),
        })
    }
}

/// Leaves what can be acted on, and what a server will take back.
pub(crate) fn tidy(said: &mut Said, is_cut_off: bool) {
    if is_cut_off {
        // Some servers close the JSON of a call that was cut, so even a readable one may be half.
        said.calls.pop();
        said.text = clip(&said.text, 200);
        said.thoughts.retain(|thought| thought.after_calls < said.calls.len());
    } else if said.calls.is_empty() {
        said.calls.extend(arguments::call_in_text(&said.text, |name| Tool::named(name).is_some()));
    }
    said.calls.truncate(MOST_CALLS);
    let is_name = |it: char| it.is_ascii_alphanumeric() || it == '_' || it == '-';
    for call in said
        .calls
        .iter_mut()
        .filter(|it| it.name.is_empty() || it.name.len() > 64 || !it.name.chars().all(is_name))
    {
        call.name = "unnamed".to_owned();
    }
    if said.calls.is_empty() && is_cut_off && said.text.trim().is_empty() {
        said.text = "…".to_owned();
    }
}
