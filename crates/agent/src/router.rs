//! Who gets the next attempt. It calls no model.

use std::collections::BTreeSet;

use afterpass_protocol::{Attempt, AttemptResult, Finding, Route, Routing, TestFailure};
use afterpass_workspace::Models;

/// What an attempt is given.
#[derive(Default)]
pub struct Job {
    /// With the lines of the files as the attempt finds them.
    pub findings: Vec<Finding>,
    pub failures: Vec<TestFailure>,
}

/// `None` if there is nobody to ask.
pub fn route(job: &Job, earlier: &[Attempt], models: &Models) -> Option<Routing> {
    let has_failed = |it: &Attempt| {
        it.routing.route == Route::Small
            && matches!(it.result, AttemptResult::Discarded | AttemptResult::NoChange)
    };
    let (route, reason) = match (&models.agent, &models.small, &models.flagship) {
        (Some(_), ..) => (Route::Agent, "An installed agent is configured.".to_owned()),
        (_, None, None) => return None,
        (_, Some(_), None) => (Route::Small, "Only a small model is configured.".to_owned()),
        (_, None, Some(_)) => (Route::Flagship, "No small model is configured.".to_owned()),
        _ if earlier.iter().any(has_failed) => {
            (Route::Flagship, "The small model failed.".to_owned())
        }
        _ => match job.reach() {
            Some(why) => (Route::Flagship, why),
            None => (Route::Small, "Each fix is local to one file.".to_owned()),
        },
    };
    Some(Routing { route, reason, findings: job.findings.iter().map(|it| it.id.clone()).collect() })
}

impl Job {
    pub fn is_empty(&self) -> bool {
        self.findings.is_empty() && self.failures.is_empty()
    }

    /// Why it is work across modules, if it is.
    fn reach(&self) -> Option<String> {
        let across = self.findings.iter().find_map(|finding| {
            let other = finding.places().into_iter().find(|it| it.file != finding.file)?;
            Some(format!("The {} in {} involves {}.", finding.rule, finding.file, other.file))
        });
        let places = self.failures.iter().map(|it| it.frame.as_ref().map(|frame| &frame.file));
        let places = BTreeSet::from_iter(places);
        let is_scattered = places.len() > 1 || places.contains(&None);
        across.or_else(|| {
            is_scattered.then(|| "The failing tests point to no single file.".to_owned())
        })
    }
}
