//! The `[[run]]` entries of `afterpass.toml`.

use afterpass_workspace::{Before, CONFIG_FILE, RunSettings};

use super::checkout::{Checkout, inner};
use super::configuration::{Configuration, Link, name_of_command};
use super::{DEFAULT_TIMEOUT, Plan, Runner};

pub(super) fn read(checkout: Checkout, settings: &RunSettings, line: u32) -> Configuration {
    let folder = inner("", settings.folder.as_deref().unwrap_or_default()).unwrap_or_default();
    let plan = Plan {
        name: settings.name.clone(),
        source: Some(CONFIG_FILE.to_owned()),
        command: settings.command.clone(),
        junit: settings.junit.clone(),
        coverage: settings.coverage.clone(),
        writable: settings.writable.clone(),
        timeout: settings.timeout.unwrap_or(DEFAULT_TIMEOUT),
        essential: true,
        ..Plan::detected("", Runner::Configured, &folder, &[])
    };
    let mut run = Configuration::of(plan, "command");
    run.line = Some(line);
    for file in &settings.env_files {
        run.load_env_file(checkout, &folder, file, false);
    }
    run.plan.secrets.retain(|name| !settings.env.contains_key(name));
    run.plan.env.extend(settings.env.clone());
    let link = |step: &Before| match step {
        Before::Run(name) => Link::to("", name, ""),
        Before::Command(command) => {
            let plan = Plan {
                name: name_of_command(&command.join(" ")),
                command: command.clone(),
                ..run.plan.clone()
            };
            Link::Inline(Configuration::of(plan, "command").into())
        }
    };
    run.before = settings.before.iter().map(link).collect();
    run
}
