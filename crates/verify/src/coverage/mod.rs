//! Which of the changed lines a run executes.

use afterpass_protocol::{Coverage, Result};
use afterpass_workspace::Change;
use serde::{Deserialize, Serialize};

use crate::copy::Site;
use crate::environment::Environment;
use crate::plan::Plan;

pub(crate) struct Meter;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Measured {
    pub not_verified: Vec<String>,
}

impl Meter {
    /// Prepares a run, and may alter its command and variables.
    pub fn attach(
        _site: &Site,
        _plan: &Plan,
        _change: &Change,
        _command: &mut Vec<String>,
        _environment: &mut Environment,
    ) -> Result<Self> {
        Ok(Self)
    }

    /// Whether `attach` altered anything.
    pub fn alters_run(&self) -> bool {
        false
    }

    /// After the run, with the altered `environment`.
    pub fn read(self, _site: &Site, _plan: &Plan, _environment: &Environment) -> Measured {
        Measured::default()
    }
}

/// From the runs on the change's head. The sentences say what was not measured.
pub(crate) fn of_change(
    _change: &Change,
    runs: &[(&Plan, &Measured)],
) -> Result<(Option<Coverage>, Vec<String>)> {
    Ok((None, runs.iter().flat_map(|(_, measured)| measured.not_verified.clone()).collect()))
}
