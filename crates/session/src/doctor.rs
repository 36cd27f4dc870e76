//! Whether Afterpass is set up, and what would enable a model. It needs no repository.

use std::env::split_paths;
use std::path::{Path, PathBuf};

use afterpass_agent::{Model, offers, probe};
use afterpass_protocol::{
    Caller, Checkup, Error, ErrorKind, Health, HealthCheck, Result, SCHEMA_VERSION, Sandbox,
};
use afterpass_verify::{Cancel, available_sandbox, language_server_health};
use afterpass_workspace::{Config, Home, Repository, UserSettings};

pub fn doctor(caller: &Caller, cancel: &Cancel) -> Result<Checkup> {
    let home = Home::locate(caller)?;
    let mut checks = vec![repository(caller)];
    let checkup = |checks, offers| Checkup {
        schema_version: SCHEMA_VERSION,
        config_file: home.config_file(),
        checks,
        offers,
    };
    let UserSettings { sandbox, models, language_servers, .. } =
        match UserSettings::load(&home, &caller.env) {
            Ok(settings) => settings,
            Err(error) => {
                checks.push(broken("settings", &error));
                return Ok(checkup(checks, Vec::new()));
            }
        };
    checks.push(match (sandbox, available_sandbox()) {
        (true, Sandbox::Landlock) => {
            check("sandbox", Health::Fine, "Runs can write only to their copy and to caches.")
        }
        (true, Sandbox::None) => {
            check("sandbox", Health::Absent, "It needs Linux 5.19 or later, with Landlock on.")
        }
        (false, _) => check("sandbox", Health::Absent, "config.toml turns it off."),
    });
    let repository = Repository::discover(caller).ok();
    let checkout = repository.as_ref().and_then(Repository::root);
    let servers = language_server_health(caller, checkout, &language_servers, cancel);
    checks.extend(servers.unwrap_or_else(|error| vec![broken("settings", &error)]));
    for (role, settings) in models.roles() {
        let name = format!("{role} model");
        checks.push(
            match Model::new(role, settings, &caller.env).and_then(|it| probe(&it, cancel)) {
                Ok(Ok(detail)) => check(&name, Health::Fine, detail),
                Ok(Err(detail)) => check(&name, Health::Broken, detail),
                Err(error) if error.kind == ErrorKind::Cancelled => return Err(error),
                Err(error) => broken(&name, &error),
            },
        );
    }
    checks.extend(models.agent.as_ref().map(|agent| match program(caller, &agent.command[0]) {
        Some(path) => check(
            "agent",
            Health::Fine,
            format!("{} is installed. It was not started.", path.display()),
        ),
        None => check(
            "agent",
            Health::Broken,
            format!("`{}` is not on PATH. Install it, or correct [agent].", agent.command[0]),
        ),
    }));
    if models.can_fix() {
        return Ok(checkup(checks, Vec::new()));
    }
    checks.push(check(
        "model",
        Health::Absent,
        "None is chosen, so `clean` makes only safe fixes, and no code leaves this machine.",
    ));
    Ok(checkup(checks, offers(&caller.env, &|name| program(caller, name).is_some())))
}

fn repository(caller: &Caller) -> HealthCheck {
    let repository = match Repository::discover(caller) {
        Ok(repository) => repository,
        Err(error) => {
            return HealthCheck { health: Health::Absent, ..broken("repository", &error) };
        }
    };
    let rules = afterpass_checks::rule_names();
    let config = repository.root().map(|_| Config::load(&repository.working_tree()?, &rules));
    match config.transpose() {
        Ok(_) => check(
            "repository",
            Health::Fine,
            repository.root().unwrap_or(repository.git_dir()).display().to_string(),
        ),
        Err(error) => broken("repository", &error),
    }
}

fn program(caller: &Caller, name: &str) -> Option<PathBuf> {
    let folders = split_paths(caller.env.get("PATH").map_or("", String::as_str));
    folders.map(|folder| Path::new("/").join(folder).join(name)).find(|path| path.is_file())
}

fn check(name: &str, health: Health, detail: impl Into<String>) -> HealthCheck {
    HealthCheck { name: name.to_owned(), health, detail: detail.into() }
}

fn broken(name: &str, error: &Error) -> HealthCheck {
    check(name, Health::Broken, format!("{error}. {}", error.remedy))
}
