//! The reviewer alone, without a session.

use std::time::Instant;

use afterpass_agent::{Allowance, Ledger};
use afterpass_protocol::{self as protocol, Result, ReviewChange, SessionBudget, Spent};
use afterpass_verify::Secrets;
use afterpass_workspace::{Config, Models, UserSettings};

use super::{Assignment, NO_MODEL, Reviewed};
use crate::transcript::Transcript;
use crate::{Project, Work, limits, packet};

impl Project {
    pub fn review(&self, request: &ReviewChange, work: Work) -> Result<protocol::Reviewed> {
        let (began, shelf) = (Instant::now(), self.new_shelf());
        let subject = &self.subject(&request.change)?;
        let change = &subject.change;
        let (models, allowance) = self.means(&request.budget, &subject.config, true, began)?;
        let reviewed = match self.reviewer(&models, subject)? {
            None => Reviewed::not_made(NO_MODEL, change),
            Some(reviewer) => {
                let task = request.task.clone().or(self.task(&request.change, change)?);
                let job = Assignment {
                    project: self,
                    subject,
                    change,
                    task: task.as_deref(),
                    seed: request.seed,
                    known: &[],
                    veil: &self.veil(subject, self.secrets(&models, &subject.config))?,
                    ledger: &Ledger::new(Spent::default()),
                    allowance,
                    journal: &Transcript { folder: &shelf.folder, work },
                };
                reviewer.review(&job, work)?
            }
        };
        let mut report = packet::empty_report(change.summary.clone());
        report.not_verified.clone_from(&change.not_verified);
        report
            .not_verified
            .push("No rule and no test ran; `afterpass gate` adds those.".to_owned());
        reviewed.annotate(&mut report);
        report.findings = reviewed.findings;
        let (id, started_at) = (shelf.id.clone(), shelf.started_at.clone());
        let result = protocol::Reviewed { report, review: reviewed.review, id, started_at };
        shelf.keep(&result).map(|()| result)
    }

    /// The user's models, and what a review may spend.
    pub(crate) fn means(
        &self,
        asked: &SessionBudget,
        config: &Config,
        wants_model: bool,
        began: Instant,
    ) -> Result<(Models, Allowance)> {
        let UserSettings { budget, models, .. } = UserSettings::load(&self.home, &self.caller.env)?;
        let models = if wants_model { models } else { Models::default() };
        let mut alone = Models::default();
        match models.reviewing() {
            Some(("small", _)) => alone.small.clone_from(&models.small),
            Some(("flagship", _)) => alone.flagship.clone_from(&models.flagship),
            _ => alone.reviewer.clone_from(&models.reviewer),
        }
        let limits = limits::within(asked, budget, &config.budget, (&alone, true))?;
        Ok((models, limits::allowance(&limits, began)))
    }

    /// As far as they are known without looking at any toolchain.
    pub(crate) fn secrets(&self, models: &Models, config: &Config) -> Secrets {
        let mut variables = self.caller.env.clone();
        for (run, number) in config.runs.iter().zip(0..) {
            variables.extend(
                run.env.iter().map(|(name, value)| (format!("{number}_{name}"), value.clone())),
            );
        }
        Secrets::among(&variables, &models.key_variables())
    }
}
