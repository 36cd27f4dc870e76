//! Has a model or an installed agent make one proposal.

use afterpass_agent::installed::{self, Account};
use afterpass_agent::prompt::{Memory, Opening};
use afterpass_agent::{Ending, Harness, Job, Journal, Proposal, clip, tokens_at_most};
use afterpass_protocol::notifications::Activity;
use afterpass_protocol::{
    Attempt, AttemptResult, Error, Result, Route, Routing, Spent, Stop, StopReason,
};
use afterpass_workspace::AgentSettings;
use serde_json::json;

use super::fence::Trespass;
use super::host::Workbench;
use super::{Attempts, Offer};
use crate::event::Event;

const AFTERWARDS: &str = "An installed agent's tokens and cost can only be read afterwards, so \
    they were not capped while it ran. Time, attempts and scope were.";
const UNTOLD: &str = "The agent reported no usage, so only its brief is counted.";

impl Attempts<'_, '_> {
    /// The error is for an attempt that the budget cannot pay for. That is not counted as one.
    pub(super) fn ask(&mut self, routing: Routing, job: &Job) -> Result<Result<Offer, Stop>> {
        let start = self.cleaning.kept.candidate.snapshot.clone();
        let failing_frame = self.failing_frame(&start, &job.failures)?;
        let (team, allowance) = (self.team, self.allowance());
        let (ledger, cancel) = (&self.cleaning.steering.ledger, self.cleaning.work.cancel);
        let opening = Opening {
            task: team.settings.task.as_deref(),
            scope: self
                .fence()
                .in_words(&self.cleaning.steering.lock().scope, &self.cleaning.subject.config),
            job,
            failing_frame: failing_frame.as_ref(),
            base: &self.cleaning.subject.change.base,
            start: &start,
            memory: self.memory(),
        };
        let offer = if let Some(agent) = &team.chosen.agent {
            let brief = opening.brief(&team.veil)?;
            if let Err(stop) = ledger.has_any_left(allowance) {
                return Ok(Err(stop));
            }
            self.begin(routing, &agent.command[0])?;
            self.ask_agent(agent, &brief)?
        } else {
            let opening = opening.render(&team.veil)?;
            let (Some(model), Some(helper)) = (team.model(routing.route), team.model(Route::Small))
            else {
                return Err(Error::internal("a route has no model"));
            };
            let (prefix, tools, veil) = (&team.prefix, &team.tools[..], &team.veil);
            let harness = Harness { prefix, tools, veil, ledger, journal: team, cancel, helper };
            if let Err(stop) = harness.can_pay_for(model, &opening, allowance) {
                return Ok(Err(stop));
            }
            self.begin(routing, &model.settings.model)?;
            let number = self.past.attempts.len();
            let mut bench = Workbench { attempts: self, trespasses: Vec::new() };
            let proposal =
                harness.attempt((number, model), (&start, &opening), allowance, &mut bench);
            let trespasses = bench.trespasses;
            team.record_notes()?;
            let proposal = proposal.inspect_err(|_| drop(self.update_attempt(|_| {})))?;
            Offer { proposal, trespasses }
        };
        let Proposal { draft, summary, context_tokens, .. } = &offer.proposal;
        self.update_attempt(|attempt| {
            attempt.files = start.differences(draft).into_iter().map(str::to_owned).collect();
            (attempt.summary, attempt.context_tokens) = (summary.clone(), *context_tokens);
        })?;
        Ok(Ok(offer))
    }

    fn begin(&mut self, routing: Routing, model: &str) -> Result<()> {
        let steering = self.cleaning.steering;
        self.team.spent_before_attempt.set(steering.spent());
        self.team.estimates_before_attempt.set(steering.ledger.estimates());
        steering.record(&Event::Routed(routing.clone()))?;
        self.past.attempts.push(Attempt {
            routing,
            model: model.to_owned(),
            context_tokens: 0,
            spent: Spent::default(),
            result: AttemptResult::Unfinished,
            detail: String::new(),
            files: Vec::new(),
            failures: Vec::new(),
            summary: String::new(),
        });
        self.team
            .tell(Activity::Attempting { number: self.past.attempts.len(), model: model.into() });
        self.update_attempt(|_| {})
    }

    pub(super) fn memory(&self) -> Memory<'_> {
        let (attempts, questions) = (&self.past.attempts, &self.past.questions);
        Memory { attempts, questions, patch: self.past.last_patch.as_ref() }
    }

    fn ask_agent(&mut self, agent: &AgentSettings, brief: &str) -> Result<Offer> {
        let (team, allowance) = (self.team, self.allowance());
        let (ledger, start) =
            (&self.cleaning.steering.ledger, self.cleaning.kept.candidate.snapshot.clone());
        let conversation = format!("attempt {}", self.past.attempts.len());
        team.transcribe(json!({"conversation": conversation, "message": {"user": brief}}))?;
        let withheld = start.entries().map(|it| it.0).filter(|it| installed::is_own_setting(it));
        let shown =
            team.veil.without_hidden(&start).with_files(withheld.map(|it| (it.to_owned(), None)));
        let (command, keys) =
            (installed::command(agent, ledger.dollars_left(allowance)), agent.key_variables());
        let (errand, work) = self.cleaning.verifier.run_agent(
            &shown,
            (&command, &keys),
            brief,
            allowance.deadline,
        )?;

        let account = Account::read(&team.veil.mask(&errand.stdout));
        let said = json!({"assistant": {"text": account.words, "log": errand.log}});
        team.transcribe(json!({"conversation": conversation, "message": said}))?;
        let context_tokens = tokens_at_most(brief);
        if !errand.log.is_empty() {
            let (tokens, cached) = account.tokens.unwrap_or((context_tokens, 0));
            ledger.charge(tokens, cached, account.cost, account.tokens.is_none());
            team.spent(ledger.spent())?;
            team.note(AFTERWARDS)?;
            account.tokens.map_or_else(|| team.note(UNTOLD), |_| Ok(()))?;
        }
        let failure = |how: &str| {
            let words = account.error.as_deref().or(errand.output.lines().next_back());
            let words = words.map(|it| format!(": {}", clip(it.trim().trim_end_matches('.'), 150)));
            let remedy = match errand.log.as_str() {
                "" => "Install it, or correct [agent] in config.toml.".to_owned(),
                log => format!("Its output is in {log}."),
            };
            let detail = format!("`{}` {how}{}. {remedy}", command[0], words.unwrap_or_default());
            Stop { reason: StopReason::ProviderError, detail }
        };
        let ending = match (&errand.ending, account.question()) {
            _ if account.is_out_of_money => Ending::Stopped(Stop {
                reason: StopReason::CostBudget,
                ..failure("reached the cost budget")
            }),
            (Err(how), _) if errand.out_of_time => {
                Ending::Stopped(Stop { reason: StopReason::TimeBudget, ..failure(how) })
            }
            (Err(how), _) => Ending::Stopped(failure(how)),
            _ if account.error.is_some() => Ending::Stopped(failure("failed")),
            (_, Some(question)) => Ending::Asked(question, StopReason::BusinessRule),
            _ => Ending::Done,
        };
        let untaken = work
            .untaken
            .iter()
            .map(|path| Trespass::of_scope(format!("{path} is a link, or too large.")));
        let trespasses = Vec::from_iter(untaken);
        // Without those, the rest of its work may not be whole.
        let draft = if trespasses.is_empty() { start.with_files(work.files) } else { start };
        let proposal = Proposal {
            draft,
            remarks: Vec::new(),
            summary: account.summary(),
            context_tokens,
            ending,
        };
        Ok(Offer { proposal, trespasses })
    }
}
