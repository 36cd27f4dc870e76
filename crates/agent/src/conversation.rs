//! The messages of one attempt. They only grow, until the model's context is full.

use afterpass_protocol::Result;
use serde_json::json;

use crate::api::{Message, Said, ToolResult};
use crate::model::Journal;
use crate::text::clip;

/// What is left of a result that is so many turns old. Older ones keep the last.
const SHRUNK: [u64; 3] = [800, 200, 40];
const LEAST_OPENING: u64 = 400;

pub(crate) struct Conversation<'a> {
    pub messages: Vec<Message>,
    journal: &'a dyn Journal,
    /// Tells its lines of the transcript from those of others.
    name: String,
    compactions: u32,
    calls: usize,
}

impl<'a> Conversation<'a> {
    pub fn new(name: String, opening: String, journal: &'a dyn Journal) -> Result<Self> {
        let mut conversation =
            Self { messages: Vec::new(), journal, name, compactions: 0, calls: 0 };
        conversation.push(Message::User(opening))?;
        Ok(conversation)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn push(&mut self, message: Message) -> Result<()> {
        self.journal.transcribe(json!({"conversation": self.name, "message": message}))?;
        self.messages.push(message);
        Ok(())
    }

    /// Servers need an id for each call, and some leave it out or repeat it.
    pub fn name_calls(&mut self, said: &mut Said) {
        let mut known = Vec::from_iter(self.results().map(|result| result.call.clone()));
        for call in &mut said.calls {
            self.calls += 1;
            if call.id.is_empty() || known.contains(&call.id) {
                call.id = format!("call{:05}", self.calls);
            }
            known.push(call.id.clone());
        }
    }

    /// Whether the model has this very text before it.
    pub fn holds(&self, text: &str) -> bool {
        self.results().any(|result| result.text == text)
    }

    fn results(&self) -> impl Iterator<Item = &ToolResult> {
        self.messages.iter().flat_map(|message| match message {
            Message::Results(results) => results.as_slice(),
            _ => &[],
        })
    }

    /// Shortens results, the older the more, and harder each time. Says whether that saved anything.
    pub fn compact(&mut self) -> Result<bool> {
        let size = |messages: &[Message]| json!(messages).to_string().len();
        let before = size(&self.messages);
        for message in &mut self.messages {
            // A signed thought holds only after the very messages that it was made for.
            if let Message::Assistant(said) = message {
                said.thoughts.clear();
            }
        }
        // Edits are in the files by now, so the oldest turns can go whole.
        if self.compactions > 0 && self.messages.len() > 3 {
            let turns = (self.messages.len() - 1) / 2;
            self.messages.drain(1..1 + turns / 2 * 2);
        }
        let turns = self.messages.iter_mut().rev().filter_map(|message| match message {
            Message::Results(results) => Some(results),
            _ => None,
        });
        for (age, results) in turns.enumerate() {
            let room = SHRUNK[age.min(SHRUNK.len() - 1)] >> self.compactions.min(2);
            results.iter_mut().for_each(|it| it.text = shorter(&it.text, room));
        }
        if size(&self.messages) > before * 9 / 10
            && let Some(Message::User(opening)) = self.messages.first_mut()
        {
            *opening = shorter(opening, (opening.len() as u64 / 6).max(LEAST_OPENING));
        }
        self.compactions += 1;
        let after = size(&self.messages);
        self.journal
            .transcribe(json!({"conversation": self.name, "compacted": [before, after]}))?;
        Ok(after < before)
    }
}

fn shorter(text: &str, tokens: u64) -> String {
    Some(clip(text, tokens)).filter(|it| it.len() < text.len()).unwrap_or_else(|| text.to_owned())
}
