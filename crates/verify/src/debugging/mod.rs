//! Makes a run under a debugger.
//!
//! The run starts as any other does, with something in its environment that brings each of its
//! processes to a `Debugger`. That turns a `Watch` into `Sighting`s, and the `Recorder` bounds and
//! masks them. A breakpoint, a trace and a failing frame are only three kinds of `Watch`.

mod dap;
mod debuggers;
mod masking;
mod recorder;
mod sightings;
mod watch;

use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use afterpass_protocol::{
    Error, ErrorKind, Recording, RecordingKind, RecordingStatus, Result, Revision, Run, RunKind,
};
use afterpass_workspace::Snapshot;

use self::debuggers::{Debugger, Launch, Post};
use self::recorder::Recorder;
use self::sightings::Mailbox;
pub use self::watch::{Place, Watch};
use crate::copy::Site;
use crate::execution::{Execution, Outcome, Tool};
use crate::plan::{Plan, file_name, text};
use crate::process::Log;
use crate::results::pattern;
use crate::workshop::Job;
use crate::{Cancel, Progress, TestCase, Verifier};

const TICK: Duration = Duration::from_millis(10);
/// A run notices its deadline by itself. A debugger that never starts has to be ended.
const GRACE: Duration = Duration::from_secs(2);

/// Which run to make.
pub struct Outing<'a> {
    pub snapshot: &'a Snapshot,
    pub revision: Revision,
    /// Without a name, the chosen runs that suit the files are tried until one gets there.
    pub run: Option<&'a str>,
    pub test: Option<&'a TestCase>,
    pub time: Duration,
}

impl Verifier<'_> {
    /// A debugger that is missing or breaks is no error: the recording says what happened.
    pub fn record(&mut self, watch: &Watch, outing: &Outing) -> Result<Recording> {
        let debugger = debuggers::of(watch)?;
        let stop_at = Instant::now().checked_add(outing.time);
        let deadline = self.workshop.setup.deadline.into_iter().chain(stop_at).min();
        let mut last = None;
        for plan in self.plans_for(watch, outing)? {
            let narrowed = outing.test.map(|test| plan.narrowed(outing.snapshot, &[test]));
            let whole = matches!(narrowed, Some(None)).then(|| {
                format!("`{}` takes no filter for one test, so all of it ran.", plan.name)
            });
            let plan = narrowed.flatten().unwrap_or(plan);
            let mut recording = self.record_plan(&plan, debugger, (watch, outing), deadline)?;
            recording.not_verified.extend(whole);
            let blind_spot = debugger.blind_spot().filter(|_| !recording.calls.is_empty());
            recording.not_verified.extend(blind_spot.map(str::to_owned));
            recording.not_verified.extend(self.workshop.without_sandbox.map(str::to_owned));
            let is_late = deadline.is_some_and(|end| Instant::now() >= end);
            if last.insert(recording).status != RecordingStatus::NotReached || is_late {
                break;
            }
        }
        last.ok_or_else(|| Error::internal("no run was chosen"))
    }

    fn plans_for(&self, watch: &Watch, outing: &Outing) -> Result<Vec<Plan>> {
        let mut plans = self.choice.plans.clone();
        let file = outing.test.map_or(&watch.places[0].file, |test| &test.file);
        match outing.run {
            Some(name) if plans.iter().any(|it| it.name == name) => {
                plans.retain(|it| it.name == name);
            }
            // A compound configuration has become its members.
            Some(name) if self.workshop.setup.only.iter().any(|it| it == name) => {}
            Some(name) => {
                let names = Vec::from_iter(plans.iter().map(|it| &*it.name)).join(", ");
                let cause = format!("`{name}` is not among the chosen run configurations");
                return Err(Error::new(ErrorKind::Usage, cause, format!("They are: {names}.")));
            }
            None => {
                plans.retain(|it| it.may_run(outing.snapshot, file) || it.covers.contains(file))
            }
        }
        if plans.is_empty() {
            return Err(Error::new(
                ErrorKind::Usage,
                format!("no run configuration has tests for {file}"),
                "Name one with --run; `afterpass runs` lists them.",
            ));
        }
        Ok(plans)
    }

    fn record_plan(
        &mut self,
        plan: &Plan,
        debugger: &dyn Debugger,
        (watch, outing): (&Watch, &Outing),
        deadline: Option<Instant>,
    ) -> Result<Recording> {
        let Outing { snapshot, revision, .. } = *outing;
        let secrets = self.secrets();
        let recorder = Mutex::new(Recorder::new(watch, debugger.name()));
        let mut run = None;
        if let Some(obstacle) = &plan.obstacle {
            recorder::lock(&recorder).fail(format!("`{}` did not run: {obstacle}", plan.name));
        } else {
            (self.workshop.setup.progress)(Progress::Started { name: plan.name.clone(), revision });
            let job = Job { plan, snapshot, kind: RunKind::Debug, revision, stop_at: None };
            run = self.workshop.with_execution(job, deadline, |execution, tool| {
                // Nobody asked for it, so it must cost nothing where it cannot work.
                if watch.kind == RecordingKind::FailingFrame && !debugger.is_at_hand(execution) {
                    recorder::lock(&recorder).fail(format!("{} is missing.", debugger.name()));
                    return Ok(None);
                }
                let mut run = execution.record(tool, RunKind::Debug, revision);
                execution.logged(&mut run, |run, log| {
                    Watched { debugger, watch, recorder: &recorder }.run(execution, tool, run, log)
                })?;
                Ok(Some(run))
            })?;
        }
        Ok(recorder::lock(&recorder).finish(run, snapshot, &secrets))
    }
}

struct Watched<'a, 'w> {
    debugger: &'a dyn Debugger,
    watch: &'w Watch,
    recorder: &'a Mutex<Recorder<'w>>,
}

impl Watched<'_, '_> {
    fn run(&self, usual: &Execution, tool: &Tool, run: &mut Run, log: &mut Log) -> Result<()> {
        let unprepared = |error| Error::io("prepare the debugger's folder", error);
        let folder = tempfile::Builder::new().prefix("d").tempdir_in(usual.site.temp);
        let folder = folder.map_err(unprepared)?;
        let mut mailbox = Mailbox::create(folder.path()).map_err(unprepared)?;
        self.watch.write(folder.path(), usual.site.root).map_err(unprepared)?;
        recorder::lock(self.recorder).root = usual.site.root.to_owned();

        let (stop, cancel, deadline) = (Cancel::default(), usual.site.cancel, usual.deadline);
        let post = Post {
            watch: self.watch,
            root: usual.site.root,
            folder: folder.path(),
            environment: &usual.environment,
            recorder: self.recorder,
            stop: &stop,
        };
        let mut collect = || mailbox.take().for_each(|sighting| post.report(sighting));
        let outcome = std::thread::scope(|scope| {
            let _stopper = Stopper(&stop);
            scope.spawn(|| self.debugger.serve(&post));
            let is_late = || deadline.is_some_and(|end| Instant::now() >= end + GRACE);
            let (collect, post, stop) = (&mut collect, &post, &stop);
            scope.spawn(move || {
                while !stop.is_cancelled() {
                    collect();
                    if cancel.is_cancelled() || is_late() || recorder::lock(post.recorder).is_over()
                    {
                        stop.cancel();
                    }
                    std::thread::sleep(TICK);
                }
            });
            let (mut plan, mut environment) = (usual.plan.clone(), usual.environment.clone());
            environment.set("AFTERPASS_DEBUG", folder.path());
            let snapshot = usual.site.snapshot;
            let launch = Launch { plan: &mut plan, environment: &mut environment, snapshot };
            if let Err(why) = self.debugger.attach(launch, post) {
                recorder::lock(self.recorder).fail(why);
                return Ok(None);
            }
            let site = Site { cancel: stop, side: usual.site.side.clone(), ..*usual.site };
            let execution = Execution { site: &site, plan: &plan, environment, ..usual.clone() };
            let tool = match plan.command.first() == usual.plan.command.first() {
                true => tool.clone(),
                false => Tool { launcher: plan.command[..1].to_vec(), ..tool.clone() },
            };
            match execution.test(&tool, None, run, log) {
                Err(error) if error.kind == ErrorKind::Cancelled => Ok(None),
                tested => tested.map(|tested| Some(tested.outcome)),
            }
        });
        collect();
        cancel.check()?;
        let place =
            |word: &String| word.replace(&*folder.path().to_string_lossy(), "${afterpass:debug}");
        run.command = run.command.iter().map(place).collect();
        let mut recorder = recorder::lock(self.recorder);
        match outcome? {
            Some(Outcome::Ran(results)) => {
                let failures = results.failures.iter().take(5);
                run.failures =
                    failures.map(|it| crate::digest::published(usual.plan, it, &run.log)).collect();
            }
            Some(Outcome::Unable(why)) => {
                recorder.fail(format!("`{}` did not run: {why}", usual.plan.name));
            }
            Some(Outcome::OutOfTime) => recorder.is_out_of_time = true,
            None => log.line("[afterpass: the debugger ended the run]"),
        }
        Ok(())
    }
}

/// Ends the helper threads however the run ends.
struct Stopper<'a>(&'a Cancel);

impl Drop for Stopper<'_> {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// From the copy's root, if the snapshot has that file.
fn in_repository(path: &str, root: &Path, snapshot: &Snapshot) -> Option<String> {
    if let Ok(inner) = Path::new(path).strip_prefix(root) {
        return inner.to_str().filter(|it| snapshot.get(it).is_some()).map(str::to_owned);
    }
    // A JVM knows only the package and the file's name, and Kotlin's folders need not follow packages.
    let (package, name) = path.rsplit_once('/').unwrap_or(("", path));
    let declares = |file: &&str| {
        let source = text(snapshot, "", file);
        let declared = pattern!(r"(?m)^\s*package\s+([\w.]+)").captures(&source);
        declared.map(|it| it[1].replace('.', "/")).unwrap_or_default() == package
    };
    let namesakes = snapshot.entries().map(|(path, _)| path).filter(|it| file_name(it) == name);
    namesakes.filter(|_| !path.starts_with('/')).find(declares).map(str::to_owned)
}
