//! `debug` and `trace`: from what was typed to a run under a debugger.

mod places;
mod test_cases;

use std::time::Duration;

use afterpass_protocol::{
    DebugAt, DebugRun, Error, ErrorKind, Recording, RecordingKind, Result, Revision, TestFailure,
    TraceCalls,
};
use afterpass_verify::{Outing, Place, TestCase, Verifier, Watch};
use afterpass_workspace::{Change, ChangedFile, Snapshot, write_atomically};

pub(crate) use self::places::Finder;
use crate::project::Subject;
use crate::{Project, Work};

const USUAL_TIME: Duration = Duration::from_secs(300);
const USUAL_CALLS: u32 = 200;
const USUAL_DEPTH: u32 = 10;
const MOST_HITS: u32 = 10_000;
const MOST_DEPTH: u32 = 200;
const MOST_EXPRESSIONS: usize = 20;
/// How often the line of a failure may run before the search for its last time is given up.
const FAILING_LINE_HITS: u32 = 25;
const FAILING_FRAME_TIME: Duration = Duration::from_secs(90);

/// A watch, and the run to make for it.
pub(crate) struct Inquiry {
    pub watch: Watch,
    run: Option<String>,
    test: Option<TestCase>,
    time: Duration,
    not_verified: Vec<String>,
}

impl Project {
    pub fn debug(&self, request: &DebugAt, work: Work) -> Result<Recording> {
        let subject = self.subject(&request.change)?;
        let (at, condition) = (&request.at, request.condition.as_deref());
        let finder = self.finder(&subject.change.head, work);
        let inquiry = finder.debug(at, condition, &request.expressions, &request.run)?;
        self.answer(subject, &inquiry, work)
    }

    pub fn trace_calls(&self, request: &TraceCalls, work: Work) -> Result<Recording> {
        let subject = self.subject(&request.change)?;
        let finder = self.finder(&subject.change.head, work);
        let inquiry = finder.trace(&request.functions, &subject.change, &request.run)?;
        self.answer(subject, &inquiry, work)
    }

    fn finder<'a>(&self, files: &'a Snapshot, work: Work<'a>) -> Finder<'a> {
        let root = self.repository.root().and_then(|root| root.canonicalize().ok());
        let here = self.caller.cwd.canonicalize().ok();
        Finder { files, work, typed_in: root.zip(here) }
    }

    fn answer(&self, mut subject: Subject, inquiry: &Inquiry, work: Work) -> Result<Recording> {
        // Tests are chosen for the changed files, and these need not be among them.
        let files = inquiry.watch.places.iter().map(|it| &it.file);
        let files = files.chain(inquiry.test.iter().map(|it| &it.file));
        let as_changed = |it: &String| ChangedFile { old_path: None, path: Some(it.clone()) };
        subject.change.files = files.map(as_changed).collect();
        let (logs, only) = (self.new_verify_logs()?, inquiry.run.as_slice());
        let mut verifier = self.verifier(&subject, (only, true), logs.clone(), None, work)?;
        let recording = inquiry.make(&mut verifier, &subject.change.head, Revision::Head)?;
        let json = serde_json::to_vec(&recording).map_err(|it| Error::internal(it.to_string()))?;
        write_atomically(&logs.join("recording.json"), &json)?;
        Ok(recording)
    }
}

impl Inquiry {
    pub fn make(
        &self,
        verifier: &mut Verifier,
        snapshot: &Snapshot,
        revision: Revision,
    ) -> Result<Recording> {
        let (run, test, time) = (self.run.as_deref(), self.test.as_ref(), self.time);
        let mut recording =
            verifier.record(&self.watch, &Outing { snapshot, revision, run, test, time })?;
        recording.not_verified.extend_from_slice(&self.not_verified);
        Ok(recording)
    }
}

impl Finder<'_> {
    pub fn debug(
        &self,
        at: &str,
        condition: Option<&str>,
        expressions: &[String],
        run: &DebugRun,
    ) -> Result<Inquiry> {
        if expressions.len() > MOST_EXPRESSIONS {
            return Err(usage(
                "there are too many expressions",
                format!("Give at most {MOST_EXPRESSIONS}."),
            ));
        }
        let mut inquiry = self.inquiry(RecordingKind::Debug, vec![self.line(at)?], run)?;
        inquiry.watch.condition = condition.filter(|it| !it.trim().is_empty()).map(str::to_owned);
        inquiry.watch.expressions =
            expressions.iter().filter(|it| !it.trim().is_empty()).cloned().collect();
        Ok(inquiry)
    }

    pub fn trace(&self, functions: &[String], change: &Change, run: &DebugRun) -> Result<Inquiry> {
        let named = functions.iter().map(|it| self.functions(it)).collect::<Result<Vec<_>>>()?;
        let places = if named.is_empty() { self.changed(change)? } else { named.concat() };
        let mut inquiry = self.inquiry(RecordingKind::Trace, places, run)?;
        let test_file = inquiry.test.as_ref().map(|test| &*test.file);
        inquiry.not_verified = places::keep_traceable(&mut inquiry.watch.places, test_file);
        Ok(inquiry)
    }

    /// `None` if the failure has no place in the project's code.
    pub fn failing_frame(&self, failure: &TestFailure) -> Option<Inquiry> {
        let frame = failure.frame.as_ref()?;
        let places = vec![self.line(&format!("{}:{}", frame.file, frame.line)).ok()?];
        let run = DebugRun {
            run: Some(failure.run.clone()),
            hits: Some(FAILING_LINE_HITS),
            ..DebugRun::default()
        };
        let inquiry = self.inquiry(RecordingKind::FailingFrame, places, &run).ok()?;
        Some(Inquiry { test: self.failed_test(failure), time: FAILING_FRAME_TIME, ..inquiry })
    }

    fn inquiry(&self, kind: RecordingKind, places: Vec<Place>, run: &DebugRun) -> Result<Inquiry> {
        let within = |given: Option<u32>, usual, most, what: &str| match given.unwrap_or(usual) {
            number if (1..=most).contains(&number) => Ok(number),
            number => {
                Err(usage(format!("{number} is no limit on {what}"), format!("Give 1 to {most}.")))
            }
        };
        let usual_hits = if kind == RecordingKind::Trace { USUAL_CALLS } else { 1 };
        let hits = within(run.hits, usual_hits, MOST_HITS, "hits")?;
        let depth = within(run.depth, USUAL_DEPTH, MOST_DEPTH, "depth")?;
        let time = run.seconds.map_or(Some(USUAL_TIME), |it| Duration::try_from_secs_f64(it).ok());
        let time = time.filter(|it| !it.is_zero() && it.as_secs() <= 86_400);
        let given = |text: &Option<String>| text.clone().filter(|it| !it.is_empty());
        Ok(Inquiry {
            watch: Watch { kind, places, condition: None, expressions: Vec::new(), hits, depth },
            run: given(&run.run),
            test: given(&run.test).map(|test| self.test(&test)).transpose()?,
            time: time.ok_or_else(|| {
                usage("that is no limit on time", "Give more than nothing, and at most a day.")
            })?,
            not_verified: Vec::new(),
        })
    }
}

fn usage(cause: impl Into<String>, remedy: impl Into<String>) -> Error {
    Error::new(ErrorKind::Usage, cause, remedy)
}
