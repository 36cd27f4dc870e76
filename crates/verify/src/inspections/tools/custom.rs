//! The `[[inspection]]` entries of `afterpass.toml`.

use afterpass_workspace::CONFIG_FILE;

use super::{Inspection, Job};
use crate::inspections::survey::Survey;
use crate::locations::normal;
use crate::plan::{Plan, Runner, inside};

pub(super) fn commands(survey: &Survey) -> Vec<Inspection> {
    let each = survey.config.inspections.iter().filter_map(|entry| {
        let folder = normal(entry.folder.as_deref().unwrap_or_default())?;
        let concerns_it = |path: &&str| *path == CONFIG_FILE || inside(&folder, path).is_some();
        let usual = Plan::detected("", Runner::Configured, &folder, &[]);
        let plan = Plan {
            name: entry.name.clone(),
            command: entry.command.clone(),
            env: entry.env.clone(),
            timeout: entry.timeout.unwrap_or(usual.timeout),
            ..usual
        };
        let (tool, job) = (entry.name.clone(), Job::WriteSarif(entry.sarif.clone()));
        let inspection = Inspection { tool, plan, anchor: CONFIG_FILE.to_owned(), job };
        survey.touched.iter().any(concerns_it).then_some(inspection)
    });
    each.collect()
}
