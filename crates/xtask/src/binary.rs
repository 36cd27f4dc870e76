//! The real `afterpass`, run in one repository with a state folder and a daemon of its own.

use std::path::{Path, PathBuf};
use std::process::Command;

use afterpass_protocol::{Category, Error, Finding, Report};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tempfile::TempDir;

use crate::{Result, cargo, existing, succeed, workspace_root};

#[derive(clap::Args)]
pub struct Choice {
    /// The `afterpass` to run [default: a release build of this workspace]
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
}

impl Choice {
    pub fn path(&self) -> Result<PathBuf> {
        self.binary.as_deref().map_or_else(build_release, existing)
    }
}

pub fn build_release() -> Result<PathBuf> {
    succeed(cargo().args(["build", "--release", "--package", "afterpass"]))?;
    Ok(release_folder().join("afterpass"))
}

pub fn release_folder() -> PathBuf {
    let target = std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into());
    workspace_root().join(target).join("release")
}

pub struct Afterpass {
    binary: PathBuf,
    repository: PathBuf,
    home: TempDir,
}

impl Afterpass {
    pub fn at(binary: &Path, repository: &Path) -> Result<Self> {
        let (binary, repository) = (binary.to_owned(), existing(repository)?);
        Ok(Self { binary, repository, home: TempDir::new()? })
    }

    pub fn configure(&self, settings: &str) -> Result {
        Ok(std::fs::write(self.home.path().join("config.toml"), settings)?)
    }

    /// The inner error is the binary's own.
    pub fn ask<T: DeserializeOwned>(&self, arguments: &[&str]) -> Result<Result<T, Error>> {
        let output = self.command().args(["--format", "json"]).args(arguments).output();
        let output =
            output.map_err(|it| format!("could not start {}: {it}", self.binary.display()))?;
        let Ok(mut answer) = serde_json::from_slice::<Value>(&output.stdout) else {
            let said = String::from_utf8_lossy(&output.stderr);
            return Ok(Err(Error::internal(format!("it ended with {}: {said}", output.status))));
        };
        Ok(match answer.get_mut("error").filter(|error| !error.is_null()) {
            Some(error) => Err(serde_json::from_value(error.take())?),
            None => Ok(serde_json::from_value(answer)?),
        })
    }

    pub fn check(&self, commit: &str) -> Result<Result<Report, Error>> {
        self.ask(&["check", "--commit", commit])
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.binary);
        command.current_dir(&self.repository).env("AFTERPASS_HOME", self.home.path());
        // What is measured is the index.
        command.env_remove("AFTERPASS_NO_DAEMON").env("AFTERPASS_LANGUAGE_SERVERS", "");
        command
    }
}

impl Drop for Afterpass {
    fn drop(&mut self) {
        // A daemon that this fails to stop ends by itself once its folder is gone.
        self.command().args(["daemon", "stop"]).output().ok();
    }
}

/// Contracts and migrations are reported to be decided on, not as faults.
pub fn is_decision(finding: &Finding) -> bool {
    matches!(finding.category, Category::ContractChange | Category::Migration)
}

pub fn short(commit: &str) -> &str {
    commit.get(..8).unwrap_or(commit)
}

pub fn one_line(commit: &str, finding: &Finding) -> String {
    let Finding { severity, rule, file, line, claim, .. } = finding;
    format!("{} {severity} {rule} {file}:{line}  {claim}", short(commit))
}
