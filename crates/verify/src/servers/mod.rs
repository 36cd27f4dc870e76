//! A client for the language servers that are installed.
//!
//! `catalog` knows them and `installed` finds them. A server starts at the first question, in
//! `quarters`, and stays in the `pool` until this is dropped. `diagnostics` and `navigation` are
//! the questions.

mod catalog;
mod connection;
mod diagnostics;
mod installed;
mod navigation;
mod pool;
mod quarters;
mod server;
mod wire;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::Instant;

use afterpass_protocol::{Caller, Result, Revision, Run, RunKind, Sandbox};
use afterpass_workspace::{Home, Repository, ServerSettings, Snapshot, UserSettings};

pub(crate) use self::catalog::{KINDS, Kind};
pub(crate) use self::diagnostics::Remark;
pub use self::installed::language_server_health;
use self::pool::Pool;
use self::quarters::{Quarters, Terms};
use crate::environment::Environment;
use crate::execution::{Execution, Tool};
use crate::plan::Plan;
use crate::reuse::{Memory, binding};
use crate::{Cancel, Secrets, sandbox};

/// Dropping it ends every server.
pub struct LanguageServers<'a> {
    /// Ends before its quarters are given up.
    pool: Pool,
    quarters: Option<Quarters>,
    home: &'a Home,
    repository: &'a Repository,
    settings: ServerSettings,
    environment: Environment,
    keys: Vec<String>,
    sandbox: Sandbox,
    cancel: Cancel,
    /// By server and folder.
    programs: HashMap<(&'static str, String), Option<PathBuf>>,
    pub(crate) writable: &'a [String],
    pub(crate) deadline: Option<Instant>,
}

/// An installed server, for one project.
pub(crate) struct Post {
    pub kind: &'static Kind,
    pub plan: Plan,
    program: PathBuf,
}

/// The error gives the cause and its remedy.
pub(crate) type Remarks = Result<Vec<Remark>, String>;

impl<'a> LanguageServers<'a> {
    /// Starts nothing. No server sees the `withheld` variables, nor the models' keys.
    pub fn new(
        caller: &Caller,
        (home, repository): (&'a Home, &'a Repository),
        withheld: &[String],
        cancel: &Cancel,
    ) -> Result<Self> {
        let UserSettings { sandbox, models, language_servers: settings, .. } =
            UserSettings::load(home, &caller.env)?;
        installed::check_names(&settings)?;
        let mut environment = Environment::of(caller);
        let keys = environment.withhold(&[&models.key_variables(), withheld].concat());
        Ok(Self {
            pool: Pool::new(settings.timeout),
            quarters: None,
            home,
            repository,
            settings,
            environment,
            keys,
            sandbox: if sandbox { sandbox::available() } else { Sandbox::None },
            cancel: cancel.clone(),
            programs: HashMap::new(),
            writable: &[],
            deadline: None,
        })
    }

    /// Each with those of `files` that are its to answer for.
    pub(crate) fn posts<'f>(
        &mut self,
        snapshot: &Snapshot,
        files: impl IntoIterator<Item = &'f str>,
    ) -> Vec<(Post, Vec<String>)> {
        let mut projects: BTreeMap<_, (&Kind, Vec<String>)> = BTreeMap::new();
        for file in files {
            let Some(kind) = Kind::of(file).filter(|it| self.settings.allows(it.name)) else {
                continue;
            };
            let project = projects.entry((kind.name, kind.project_of(snapshot, file).to_owned()));
            project.or_insert((kind, Vec::new())).1.push(file.to_owned());
        }
        let each = projects.into_iter().filter_map(|(key, (kind, mut files))| {
            let (folder, root) = (key.1.clone(), self.repository.root());
            let find = || installed::find(kind, (root, &folder), &self.environment, &self.cancel);
            let program = self.programs.entry(key).or_insert_with(find).clone()?;
            let command = [&[kind.name], kind.arguments].concat();
            let mut plan = Plan::detected(kind.name, kind.runner, &folder, &command);
            plan.env
                .extend(kind.variables.iter().map(|&(name, value)| (name.into(), value.into())));
            files.sort();
            files.dedup();
            Some((Post { kind, plan, program }, files))
        });
        each.collect()
    }

    /// As a run, with a log in `logs`. What `memory` has for the same files is not asked again.
    pub(crate) fn diagnose(
        &mut self,
        (post, files): (&Post, &[String]),
        (snapshot, revision): (&Snapshot, Revision),
        logs: &Path,
        memory: Option<&Memory>,
    ) -> Result<(Run, Remarks)> {
        self.on_site(post, snapshot, logs, |execution, pool| {
            let tool = Tool { launcher: vec![post.kind.name.to_owned()], ..Tool::default() };
            let mut run = execution.record(&tool, RunKind::Inspection, revision);
            let installed = post.program.metadata().and_then(|it| it.modified()).ok();
            run.binding = binding(execution, &run, &format!("{files:?}{installed:?}"));
            if let Some((stored, remarks, text)) = memory.and_then(|it| it.recall(&run.binding)) {
                execution.logged(&mut run, |_, log| {
                    text.lines().for_each(|line| log.line(line));
                    Ok(())
                })?;
                return Ok((Run { revision, log: run.log, reused: true, ..stored }, Ok(remarks)));
            }
            let remarks = execution.logged(&mut run, |run, log| {
                let remarks = pool.consult(post, execution, &mut |it| log.line(it), |server| {
                    let name = post.kind.name.to_owned();
                    run.tool_versions.extend(server.version.clone().map(|it| (name, it)));
                    server.diagnostics(files)
                })?;
                log.line(&format!("[afterpass: asked about {}]", files.join(", ")));
                for Remark { file, start, level, code, message, .. } in remarks.iter().flatten() {
                    log.line(&format!("{file}:{}:{}: {level} {code}: {message}", start.0, start.1));
                }
                remarks.as_ref().inspect_err(|why| log.line(&format!("[afterpass: {why}]"))).ok();
                Ok(remarks)
            })?;
            // The server itself runs on.
            run.exit_code = remarks.is_ok().then_some(0);
            Ok((run, remarks))
        })
    }

    fn on_site<T>(
        &mut self,
        post: &Post,
        snapshot: &Snapshot,
        logs: &Path,
        work: impl FnOnce(&Execution, &mut Pool) -> Result<T>,
    ) -> Result<T> {
        self.cancel.check()?;
        let terms = Terms { sandbox: self.sandbox, writable: self.writable, cancel: &self.cancel };
        let quarters = match &mut self.quarters {
            Some(open) => open,
            closed => closed.insert(Quarters::open(self.home, self.repository, &self.environment)?),
        };
        let rewritten = quarters.held.as_ref().map(|held| held.differences(snapshot));
        self.pool.note_rewritten(rewritten.as_deref().unwrap_or_default());
        if rewritten.is_none_or(|paths| !paths.is_empty()) {
            quarters.hold(snapshot, terms)?;
        }
        let (site, plan, inherited) =
            (&quarters.site(snapshot, terms), &post.plan, &self.environment);
        let execution = Execution {
            site,
            plan,
            environment: site.environment(plan, inherited)?,
            inherited,
            secrets: &Secrets::with_keys([plan], inherited.variables().clone(), &self.keys),
            logs,
            deadline: self.deadline,
        };
        work(&execution, &mut self.pool)
    }
}
