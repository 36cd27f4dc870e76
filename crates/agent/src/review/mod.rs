//! The independent reviewer: two fresh passes over each part of a diff.
//!
//! It never knows how the change was made. What it returns is in the diff, and not about style;
//! whether the index agrees is for the session to ask.

mod brief;
mod checklists;
mod claim;
mod diff;
mod parts;
mod pass;
mod relevance;

use std::collections::BTreeSet;

use afterpass_protocol::notifications::Activity;
use afterpass_protocol::{
    DropReason, Dropped, Impact, Pass, References, Result, ReviewSetup, Stop, StopReason,
};
use afterpass_verify::Cancel;
use afterpass_workspace::Snapshot;

use self::brief::Opening;
pub use self::checklists::Checklists;
pub use self::claim::Claim;
pub use self::diff::{FileDiff, Row, changed_lines};
use crate::api::Message;
use crate::text::{gist, tokens_at_most};
use crate::tools::{Desk, ReadOnly};
use crate::{Allowance, Harness, Journal, Ledger, Model, Veil};

/// For a model that also writes the fixes, at its provider's default.
const OTHER_TEMPERATURE: f64 = 0.2;
/// More than this, and a model reads less closely.
const PART_TOKENS: u64 = 16_000;
const SMALLEST_PART: u64 = 600;
/// For the task, the facts and an answer.
const BESIDE_THE_DIFF: u64 = 2500;
const ROOM_TO_ANSWER: u64 = 500;
const DOUBTS_OF_A_PASS: usize = 5;

pub struct Panel<'a> {
    pub model: &'a Model,
    pub is_author: bool,
    pub checklists: &'a Checklists,
    pub veil: &'a Veil,
    pub ledger: &'a Ledger,
    pub allowance: Allowance,
    pub journal: &'a dyn Journal,
    pub cancel: &'a Cancel,
}

pub struct Submission<'a> {
    pub task: Option<&'a str>,
    pub head: &'a Snapshot,
    /// Where the guides for agents are read: the base, so that no change instructs its reviewer.
    pub guides: &'a Snapshot,
    /// Masked, and in the order in which the budget is to reach them.
    pub files: &'a [FileDiff],
    pub impact: &'a Impact,
    pub seed: u32,
    pub references: &'a dyn Fn(&Snapshot, &str) -> Result<References>,
}

#[derive(Default)]
pub struct Opinion {
    pub claims: Vec<Claim>,
    pub dropped: Vec<Dropped>,
    pub not_verified: Vec<String>,
    /// The files of which a pass has not answered for all.
    pub unread: BTreeSet<String>,
    /// Why there are such files.
    pub stop: Option<Stop>,
    pub temperature: Option<f64>,
}

pub fn setup(model: &Model, checklists: &Checklists) -> ReviewSetup {
    let [prompt_hash, checklists_hash] = brief::hashes(checklists);
    ReviewSetup { model: model.settings.model.clone(), prompt_hash, checklists_hash }
}

impl Panel<'_> {
    pub fn review(&self, submission: &Submission) -> Result<Opinion> {
        let Self { model, veil, ledger, allowance, journal, cancel, .. } = *self;
        let Submission { task, files: all, impact, seed, guides, .. } = *submission;
        model.temperature.set(self.is_author.then_some(OTHER_TEMPERATURE));
        let (prefix, tools) = (&brief::prefix(self.checklists, veil), &brief::TOOLS);
        let harness = Harness { prefix, tools, veil, ledger, journal, cancel, helper: model };
        let host = &mut ReadOnly(submission.references);
        let mut desk = Desk { draft: submission.head.clone(), remarks: Vec::new(), veil, host };
        journal.transcribe(serde_json::json!({"conversation": "review", "prefix": prefix}))?;

        let parts = parts::split(all, self.part_size(model.input_at_most(prefix, &[])));
        let mut opinion = Opinion::default();
        for (number, part) in parts.iter().enumerate() {
            let openings = [Pass::Defects, Pass::Contracts].map(|pass| {
                let files = parts::shuffled(part, seed, pass);
                (pass, Opening { task, files, all, impact, guides }.render(pass, veil))
            });
            let input = model.input_at_most(prefix, &[Message::User(openings[0].1.clone())]);
            // Half a review of a part is worth less than a whole one of a smaller part.
            let both = (2 * (input + ROOM_TO_ANSWER), 1);
            let is_broken =
                opinion.stop.as_ref().is_some_and(|it| it.reason == StopReason::ProviderError);
            let mut stop = match is_broken {
                true => opinion.stop.clone(),
                false => ledger.reserve(allowance, both, model.settings.price).err(),
            };
            for (done, (pass, opening)) in openings.into_iter().enumerate() {
                if stop.is_some() {
                    break;
                }
                journal.tell(Activity::Reviewing { part: number + 1, parts: parts.len(), pass });
                let passes_left = (2 * (parts.len() - number) - done) as u64;
                let share = self.tokens_left().map_or(u64::MAX, |left| left / passes_left);
                let name = format!("review, part {}, {pass}", number + 1);
                match harness.review((name, &opening), (allowance, share), &mut desk)? {
                    Ok(answer) => opinion.take(answer, pass, part, veil),
                    Err(stopped) => stop = Some(stopped),
                }
            }
            if stop.is_some() {
                opinion.unread.extend(part.iter().map(|file| file.path().to_owned()));
                opinion.stop = stop;
            }
        }
        Ok(Opinion { temperature: model.temperature.get(), ..opinion })
    }

    fn tokens_left(&self) -> Option<u64> {
        self.allowance.tokens.map(|limit| limit.saturating_sub(self.ledger.spent().tokens))
    }

    /// So that the context holds a part, and the budget pays for at least one.
    fn part_size(&self, prefix: u64) -> u64 {
        let price = self.model.settings.price.map(|it| it.input.max(it.cache_write) / 1e6);
        let dollars = self.ledger.dollars_left(self.allowance);
        let bought = dollars.zip(price).map(|(dollars, price)| (dollars / price) as u64);
        let requests = [self.tokens_left(), bought].into_iter().flatten().map(|left| left / 2);
        let room = requests.chain(self.model.settings.context).min().unwrap_or(u64::MAX);
        // In a request, line ends and quotes are escaped.
        (room.saturating_sub(prefix + BESIDE_THE_DIFF) / 5 * 4).clamp(SMALLEST_PART, PART_TOKENS)
    }
}

impl Opinion {
    fn take(&mut self, answer: pass::Answer, pass: Pass, part: &[FileDiff], veil: &Veil) {
        for mut finding in answer.findings {
            for value in finding.as_object_mut().into_iter().flat_map(|it| it.values_mut()) {
                *value = value.as_str().map_or(value.clone(), |text| veil.mask(text).into());
            }
            // A setting that was spread over lines shows only once they are joined.
            if let Some(claim) = finding.get_mut("claim").filter(|it| it.is_string()) {
                *claim = veil.mask(&gist(claim.as_str().unwrap_or_default(), usize::MAX)).into();
            }
            match Claim::read(&finding, pass, part) {
                Ok(claim) => self.merge(claim),
                Err(dropped) if self.dropped.contains(&dropped) => {}
                Err(dropped) => self.dropped.push(*dropped),
            }
        }
        let doubts = answer.not_verified.iter().filter(|it| tokens_at_most(it.trim()) > 0);
        for doubt in doubts.take(DOUBTS_OF_A_PASS).map(|it| gist(&veil.mask(it), 300)) {
            if !self.not_verified.contains(&doubt) {
                self.not_verified.push(doubt);
            }
        }
    }

    /// What both passes found is one finding, at the higher severity.
    fn merge(&mut self, new: Claim) {
        let is_there = |old: &Claim| {
            old.file == new.file && old.line <= new.end_line && new.line <= old.end_line
        };
        let same_words = self.claims.iter().position(|old| is_there(old) && old.claim == new.claim);
        let same_kind = || {
            self.claims.iter().position(|old| {
                is_there(old) && old.pass != new.pass && old.category == new.category
            })
        };
        let Some(place) = same_words.or_else(same_kind) else { return self.claims.push(new) };
        let old = &mut self.claims[place];
        let lesser = if new.severity > old.severity { std::mem::replace(old, new) } else { new };
        if lesser.claim != old.claim {
            let detail = format!("The other pass found a {} problem there too.", lesser.category);
            self.dropped.push(lesser.dropped(DropReason::Duplicate, detail));
        }
    }
}
