//! Which of the changed lines a run executes.
//!
//! `tools` switches measuring on, `written` finds the reports that a command writes by itself,
//! `formats` reads them, `names` maps them to the repository, and `summary` to the change.

mod formats;
mod lines;
mod names;
mod sources;
mod summary;
mod tally;
mod tools;
mod written;

use afterpass_protocol::Result;
use afterpass_workspace::Change;

use crate::copy::Site;
use crate::environment::Environment;
use crate::execution::Outcome;
use crate::plan::Plan;
use crate::results::Cause;
pub(crate) use summary::of_change;
pub(crate) use tally::Measured;
use tally::Tally;
use tools::{Gauge, Setting};
use written::Watch;

#[derive(Default)]
pub(crate) struct Meter {
    /// The source files with changed code. Without any, nothing is measured.
    files: Vec<String>,
    watch: Option<Watch>,
    gauges: Vec<Gauge>,
    alters_run: bool,
}

impl Meter {
    /// Prepares a run, and may alter its command and variables.
    pub fn attach(
        site: &Site,
        plan: &Plan,
        change: &Change,
        command: &mut Vec<String>,
        environment: &mut Environment,
    ) -> Result<Self> {
        let files: Vec<String> = sources::changed(change).into_iter().map(|it| it.path).collect();
        if files.is_empty() {
            return Ok(Self::default());
        }
        // Other trees run under the same conditions, so that their failures compare. But lines
        // count in head.
        let watch = Some(Watch::start(site, plan)?);
        let watch = watch.filter(|_| site.snapshot.tree_id() == change.head.tree_id());
        if plan.coverage.is_some() {
            return Ok(Self { files, watch, ..Self::default() });
        }
        let before = (command.clone(), environment.variables().clone());
        let gauges = Setting { site, plan, command, environment }.switch_on(&files)?;
        let alters_run = (&before.0, &before.1) != (&*command, environment.variables());
        Ok(Self { files, watch, gauges, alters_run })
    }

    /// Whether `attach` altered anything.
    pub fn alters_run(&self) -> bool {
        self.alters_run
    }

    /// After the run, with the altered `environment`.
    pub fn read(
        self,
        site: &Site,
        plan: &Plan,
        environment: &Environment,
        outcome: &Outcome,
    ) -> Measured {
        let (Some(watch), Outcome::Ran(results)) = (self.watch, outcome) else {
            return Measured::default();
        };
        let failures = &results.failures;
        // What a stopped run left says nothing about the lines that it would have reached.
        if failures.iter().any(|failure| failure.cause == Cause::Timeout) {
            return Measured::default();
        }
        let mut tally = Tally::new(site, plan, &self.files);
        let written = watch.written();
        let bench = tools::Bench { site, plan, environment, written: &written, failures };
        for gauge in self.gauges {
            gauge.read(&bench, &mut tally);
        }
        watch.read(site, plan, &written, &mut tally);
        tally.finish()
    }
}
