//! Turns sightings into a recording, within its limits, and says why there is none.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use afterpass_protocol::{
    Hit, Recording, RecordingKind, RecordingStatus, Run, SCHEMA_VERSION, StackFrame, TracedCall,
};
use afterpass_workspace::Snapshot;

use super::sightings::Sighting;
use super::{Watch, in_repository, masking};
use crate::Secrets;

const MOST_VARIABLES: usize = 50;

pub(super) struct Recorder<'a> {
    watch: &'a Watch,
    debugger: &'static str,
    pub root: PathBuf,
    pub is_out_of_time: bool,
    hits: Vec<Hit>,
    calls: Vec<TracedCall>,
    /// The index of each call, by its thread and id.
    ids: HashMap<(u32, u64), usize>,
    threads: Vec<String>,
    failure: Option<String>,
    progress: Progress,
    has_too_deep: bool,
    has_too_many: bool,
}

/// How near the run came to the place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    None,
    Attached,
    NoCode,
    Bound,
    Passed,
}

pub(super) fn lock<'m, 'a>(recorder: &'m Mutex<Recorder<'a>>) -> MutexGuard<'m, Recorder<'a>> {
    recorder.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Recorder<'a> {
    pub fn new(watch: &'a Watch, debugger: &'static str) -> Self {
        Self {
            watch,
            debugger,
            root: PathBuf::new(),
            is_out_of_time: false,
            hits: Vec::new(),
            calls: Vec::new(),
            ids: HashMap::new(),
            threads: Vec::new(),
            failure: None,
            progress: Progress::None,
            has_too_deep: false,
            has_too_many: false,
        }
    }

    /// The first cause is the one to tell.
    pub fn fail(&mut self, why: String) {
        self.failure.get_or_insert(why);
    }

    pub fn has_attached(&self) -> bool {
        self.progress > Progress::None
    }

    /// A full trace goes on, for the results of the calls that are still open.
    pub fn is_over(&self) -> bool {
        self.failure.is_some() || self.hits.len() >= self.watch.hits as usize
    }

    pub fn take(&mut self, sighting: Sighting) {
        let most = self.watch.hits as usize;
        match sighting {
            Sighting::Attached => self.progress = self.progress.max(Progress::Attached),
            Sighting::NoCode => self.progress = self.progress.max(Progress::NoCode),
            Sighting::Bound => self.progress = self.progress.max(Progress::Bound),
            Sighting::Passed => self.progress = Progress::Passed,
            Sighting::Hit { mut stack, mut variables, expressions } if self.hits.len() < most => {
                stack.truncate(self.watch.depth as usize);
                variables.truncate(MOST_VARIABLES);
                let number = self.hits.len() as u32 + 1;
                self.hits.push(Hit { number, stack, variables, expressions });
            }
            Sighting::Hit { .. } => {}
            Sighting::Call { function, .. } if function >= self.watch.places.len() => {}
            Sighting::Call { depth, .. } if depth >= self.watch.depth => self.has_too_deep = true,
            Sighting::Call { .. } if self.calls.len() >= most => self.has_too_many = true,
            Sighting::Call { thread, id, function, depth, mut arguments } => {
                let thread = self.number_of(&thread).unwrap_or_else(|| {
                    self.threads.push(thread);
                    self.threads.len() as u32
                });
                arguments.truncate(MOST_VARIABLES);
                self.ids.insert((thread, id), self.calls.len());
                let (result, thrown) = (None, None);
                self.calls.push(TracedCall { function, depth, thread, arguments, result, thrown });
            }
            Sighting::End { thread, id, result, thrown } => {
                if let Some(&at) = self.number_of(&thread).and_then(|it| self.ids.get(&(it, id))) {
                    (self.calls[at].result, self.calls[at].thrown) = (result, thrown);
                }
            }
            Sighting::TooDeep => self.has_too_deep = true,
            Sighting::TooMany => self.has_too_many = true,
            Sighting::Failed { why } => self.fail(why),
        }
    }

    fn number_of(&self, thread: &str) -> Option<u32> {
        self.threads.iter().position(|it| it == thread).map(|at| at as u32 + 1)
    }

    pub fn finish(&mut self, run: Option<Run>, files: &Snapshot, secrets: &Secrets) -> Recording {
        let watch = self.watch;
        let is_empty = self.hits.is_empty() && self.calls.is_empty();
        let (status, reason) = match &self.failure {
            _ if !is_empty => (RecordingStatus::Recorded, None),
            Some(why) => (RecordingStatus::Unavailable, Some(why.clone())),
            None if self.progress == Progress::None => {
                (RecordingStatus::Unavailable, Some(self.why_unreached(run.as_ref())))
            }
            None => (RecordingStatus::NotReached, Some(self.why_unreached(run.as_ref()))),
        };
        let not_verified = if is_empty { Vec::new() } else { self.cuts() };
        let mut hits = std::mem::take(&mut self.hits);
        if watch.kind == RecordingKind::FailingFrame {
            hits.drain(..hits.len().saturating_sub(1));
        }
        for hit in &mut hits {
            for frame in &mut hit.stack {
                frame.file = frame.file.take().and_then(|it| in_repository(&it, &self.root, files));
            }
            // Two modules may have a file of one name in one package.
            if let Some(innermost) = hit.stack.first_mut() {
                innermost.file = Some(watch.places[0].file.clone());
            }
        }
        let watched = watch.places.iter().map(|place| StackFrame {
            function: place.qualified.clone(),
            file: Some(place.file.clone()),
            line: place.line,
        });
        let mut recording = Recording {
            schema_version: SCHEMA_VERSION,
            kind: watch.kind,
            status,
            reason,
            debugger: self.debugger.to_owned(),
            watched: watched.collect(),
            condition: watch.condition.clone(),
            hits,
            calls: std::mem::take(&mut self.calls),
            run,
            not_verified,
        };
        masking::mask(&mut recording, secrets);
        recording
    }

    fn cuts(&self) -> Vec<String> {
        let Watch { hits, depth, .. } = self.watch;
        let cuts = [
            (self.hits.len() >= *hits as usize)
                .then(|| format!("The run was ended at hit {hits}. Raise --hits for later ones.")),
            self.has_too_many
                .then(|| format!("Only the first {hits} calls are recorded. Raise --hits.")),
            self.has_too_deep.then(|| {
                format!("Calls nested more than {depth} deep are left out. Raise --depth.")
            }),
            self.is_out_of_time
                .then(|| "The time ran out before the run ended. Raise --time-budget.".to_owned()),
            self.failure.clone(),
        ];
        cuts.into_iter().flatten().collect()
    }

    fn why_unreached(&self, run: Option<&Run>) -> String {
        let place = &self.watch.places[0];
        let (name, at) = (run.map_or("", |it| &it.name), format!("{}:{}", place.file, place.line));
        let elsewhere = "Choose another test or run configuration.";
        let (cause, remedy) = match self.progress {
            Progress::None => (
                format!("No process of `{name}` came under {}", self.debugger),
                "See in its log whether it builds, and starts the program with the environment it was given.",
            ),
            _ if self.watch.is_trace() => {
                (format!("`{name}` called none of the functions"), elsewhere)
            }
            Progress::Attached => (format!("`{name}` loaded no code for {at}"), elsewhere),
            Progress::NoCode => (
                format!("{at} has no code to stop at"),
                "Choose a statement of a function that is used.",
            ),
            Progress::Bound => (format!("`{name}` never came to {at}"), elsewhere),
            Progress::Passed => (
                format!("{at} ran, but never while the condition held"),
                "Leave the condition out to see the values.",
            ),
        };
        if self.is_out_of_time {
            return format!(
                "{cause} before the time ran out. Raise --time-budget, or name one test."
            );
        }
        let failure = run.and_then(|run| run.failures.first());
        let failure = failure.map(|it| {
            format!(" It failed in {}: {}", it.name, it.message.lines().next().unwrap_or_default())
        });
        format!("{cause}. {remedy}{}", failure.unwrap_or_default())
    }
}
