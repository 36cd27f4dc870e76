//! The steps that a configuration runs before its command.

use afterpass_protocol::{Result, Run};

use super::{Execution, Outcome, Tested, Tool};
use crate::plan::{Plan, Runner};
use crate::process::Log;
use crate::results::Cause;

impl Execution<'_> {
    /// Gives the result of the whole run, if a step ends it.
    pub(super) fn run_steps(&self, run: &mut Run, log: &mut Log) -> Result<Option<Tested>> {
        for step in &self.plan.before {
            let plan = Plan {
                runner: Runner::Configured,
                command: step.command.clone(),
                folder: step.folder.clone(),
                env: step.env.clone(),
                junit: None,
                wrapper: step.wrapper,
                timeout: self.plan.timeout_of_steps(),
                ..self.plan.clone()
            };
            let environment = self.site.environment(&plan, self.inherited)?;
            let execution = Execution { plan: &plan, environment, ..self.clone() };
            let launcher = plan.command.iter().take(1).cloned().collect();
            log.line(&format!("[afterpass: before launch, {}]", step.name));
            let mut record = run.clone();
            let tool = match step.wrapper {
                Some(_) => execution.tool(),
                None => Tool { launcher, ..Tool::default() },
            };
            let mut tested = execution.attempt(&tool, &plan.command, &mut record, log)?;
            match &mut tested.outcome {
                Outcome::Ran(results) if results.failures.is_empty() => continue,
                Outcome::Ran(results) => {
                    // What a step counts is not the configuration's tests.
                    results.counts = None;
                    for failure in
                        results.failures.iter_mut().filter(|it| it.cause != Cause::Timeout)
                    {
                        failure.name = format!("before launch, {}: {}", step.name, failure.name);
                        failure.cause = Cause::Step;
                    }
                }
                Outcome::Unable(why) => *why = format!("before launch, {}: {why}", step.name),
                Outcome::OutOfTime => {}
            }
            run.exit_code = record.exit_code;
            return Ok(Some(tested));
        }
        Ok(None)
    }
}
