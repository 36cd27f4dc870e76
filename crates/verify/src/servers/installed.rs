//! Which servers a project and its machine have.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use afterpass_protocol::{Caller, Error, ErrorKind, Health, HealthCheck, Result};
use afterpass_workspace::{ServerSettings, spelling_advice};

use super::catalog::{KINDS, Kind};
use crate::Cancel;
use crate::environment::{Environment, is_executable};
use crate::plan::upwards;
use crate::process::Process;

const INSTALLED_IN: [&str; 3] = ["node_modules/.bin", ".venv/bin", "venv/bin"];
const PROBE_LIMIT: Duration = Duration::from_secs(20);

/// The nearest to `folder` in the checkout, else the first on `PATH`.
pub(super) fn find(
    kind: &Kind,
    (checkout, folder): (Option<&Path>, &str),
    environment: &Environment,
    cancel: &Cancel,
) -> Option<PathBuf> {
    let own = checkout.into_iter().flat_map(|root| {
        upwards(folder).flat_map(|at| INSTALLED_IN.map(|bin| root.join(at).join(bin)))
    });
    let on_path = environment.list("PATH").into_iter().filter(|folder| folder.is_absolute());
    let mut programs = own.chain(on_path).map(|folder| folder.join(kind.name));
    programs.find(|it| is_executable(it) && !is_empty_proxy(it, environment, cancel))
}

/// rustup puts a `rust-analyzer` beside itself whether or not that component is installed.
fn is_empty_proxy(program: &Path, environment: &Environment, cancel: &Cancel) -> bool {
    let answer = || {
        let (arguments, stop_at) = (&["--version".to_owned()], Some(Instant::now() + PROBE_LIMIT));
        Process { program, arguments, folder: Path::new("/"), environment, cancel, stop_at }
            .answer()
    };
    program.ends_with("rust-analyzer")
        && program.with_file_name("rustup").exists()
        && answer().is_none()
}

/// Refuses a name that no server has.
pub(super) fn check_names(settings: &ServerSettings) -> Result<()> {
    let known = KINDS.each_ref().map(|kind| kind.name);
    let Some(unknown) = settings.only.iter().flatten().find(|it| !known.contains(&it.as_str()))
    else {
        return Ok(());
    };
    let cause = format!(
        "`{unknown}`, in AFTERPASS_LANGUAGE_SERVERS or in `[language-servers] use` of config.toml, \
         is no language server that Afterpass knows"
    );
    Err(Error::new(ErrorKind::Configuration, cause, spelling_advice(unknown, &known)))
}

/// For each language, what is there or how to get it. No server is started.
pub fn language_server_health(
    caller: &Caller,
    checkout: Option<&Path>,
    settings: &ServerSettings,
    cancel: &Cancel,
) -> Result<Vec<HealthCheck>> {
    check_names(settings)?;
    let environment = Environment::of(caller);
    let here = caller.cwd.canonicalize().unwrap_or_default();
    let folder = checkout.and_then(|root| here.strip_prefix(root).ok()?.to_str()).unwrap_or("");
    let each = KINDS.iter().map(|kind| {
        let Kind { name, language, install, .. } = kind;
        let found = || find(kind, (checkout, folder), &environment, cancel);
        let (health, detail) = match settings.allows(name).then(found) {
            None => (Health::Absent, format!("Your settings turn {name} off.")),
            Some(None) => (Health::Absent, format!("To get {name}: {install}")),
            Some(Some(path)) => (Health::Fine, format!("{} is installed.", path.display())),
        };
        HealthCheck { name: format!("{language} server"), health, detail }
    });
    Ok(each.collect())
}
