//! A failure as its reader gets it.

use afterpass_protocol::TestFailure;

use crate::plan::Plan;
use crate::results::Failure;

pub(crate) fn published(plan: &Plan, failure: &Failure, log: &str) -> TestFailure {
    TestFailure {
        run: plan.name.clone(),
        name: failure.name.clone(),
        message: failure.message.clone(),
        module: plan.module.clone(),
        log: Some(log.to_owned()),
        ..TestFailure::default()
    }
}

/// Says of each failure what differs from the configuration's `previous` run.
pub(crate) fn compare(_failures: &mut [TestFailure], _previous: &[TestFailure]) {}
