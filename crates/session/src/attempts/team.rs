//! The session's models, what they are all told first, and where their words are kept.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use afterpass_agent::prompt::{self, Memory, Workspace};
use afterpass_agent::{IGNORE_FILE, Journal, Model, Prefix, Tool, Veil};
use afterpass_protocol::notifications::Activity;
use afterpass_protocol::{Result, Route, SessionSettings, Spent};
use afterpass_verify::{Secrets, Verifier};
use afterpass_workspace::{Models, write_atomically};
use serde_json::{Value, json};

use crate::event::Event;
use crate::project::Subject;
use crate::review::Reviewer;
use crate::{Project, Steering, Work, transcript};

const MEMORY: &str = "memory.md";
const RECENT_COMMITS: usize = 5;

pub struct Team<'a> {
    pub project: &'a Project,
    pub settings: &'a SessionSettings,
    pub chosen: Models,
    small: Option<Model>,
    flagship: Option<Model>,
    pub reviewer: Option<Reviewer>,
    pub veil: Veil,
    pub tools: Vec<Tool>,
    pub prefix: Prefix,
    pub spent_before_attempt: Cell<Spent>,
    pub estimates_before_attempt: Cell<u64>,
    /// Cleared once a person has failed to answer.
    pub is_attended: Cell<bool>,
    has_transcribed: Cell<bool>,
    notes: RefCell<BTreeSet<String>>,
    folder: PathBuf,
    steering: &'a Steering,
    work: Work<'a>,
}

impl Project {
    pub(crate) fn veil(&self, subject: &Subject, secrets: Secrets) -> Result<Veil> {
        let own = self.repository.root().and_then(|root| fs::read(root.join(IGNORE_FILE)).ok());
        Veil::new(&subject.change, &own.unwrap_or_default(), secrets)?.under(&subject.policy)
    }
}

impl<'a> Team<'a> {
    pub fn new(
        (project, subject, verifier): (&'a Project, &Subject, &Verifier),
        (settings, chosen): (&'a SessionSettings, Models),
        (folder, steering, work): (&Path, &'a Steering, Work<'a>),
    ) -> Result<Self> {
        let veil = project.veil(subject, verifier.secrets())?;
        let tools = Tool::allowed(&settings.tools)?;
        let (change, repository) = (&subject.change, &project.repository);
        let is_commit = !matches!(&*change.summary.head, "working-tree" | "index");
        let newest = if is_commit { &change.summary.head } else { "HEAD" };
        let workspace = Workspace {
            change,
            branch: repository.branch()?,
            commits: repository.recent_subjects(newest, RECENT_COMMITS),
            runs: verifier.configurations(),
        };
        let model = |role, settings: &Option<_>| {
            let settings = settings.as_ref().filter(|_| chosen.agent.is_none());
            settings.map(|it| Model::new(role, it, &project.caller.env)).transpose()
        };
        Ok(Self {
            project,
            settings,
            small: model("small", &chosen.small)?,
            flagship: model("flagship", &chosen.flagship)?,
            reviewer: if settings.no_review { None } else { project.reviewer(&chosen, subject)? },
            chosen,
            prefix: prompt::prefix(&workspace, &tools, &veil),
            veil,
            tools,
            spent_before_attempt: Cell::default(),
            estimates_before_attempt: Cell::default(),
            is_attended: settings.attended.into(),
            has_transcribed: false.into(),
            notes: RefCell::default(),
            folder: folder.to_owned(),
            steering,
            work,
        })
    }

    /// Each role stands in for the other. `None` if an agent does the editing.
    pub fn model(&self, route: Route) -> Option<&Model> {
        let (small, flagship) = (self.small.as_ref(), self.flagship.as_ref());
        if route == Route::Small { small.or(flagship) } else { flagship.or(small) }
    }

    /// Adds to what the packet says was not verified.
    pub fn note(&self, sentence: impl Into<String>) -> Result<()> {
        self.notes.borrow_mut().insert(sentence.into());
        self.record_notes()
    }

    /// With what the models' servers have done so far that the user should know.
    pub fn record_notes(&self) -> Result<()> {
        let of_servers = self.small.iter().chain(&self.flagship).flat_map(Model::notes);
        let sentences = self.notes.borrow().iter().cloned().chain(of_servers).collect();
        self.steering.record(&Event::Noted { sentences })
    }

    /// For people to read. Attempts get it from the log.
    pub fn remember(&self, memory: &Memory) -> Result<()> {
        write_atomically(
            &self.folder.join(MEMORY),
            format!("{}\n", memory.render(&self.veil)).as_bytes(),
        )
    }
}

impl Journal for Team<'_> {
    fn spent(&self, spent: Spent) -> Result<()> {
        self.steering.record(&Event::Spent(Spent { seconds: self.steering.seconds(), ..spent }))
    }

    fn transcribe(&self, entry: Value) -> Result<()> {
        let is_attempt = entry["conversation"].as_str().is_some_and(|it| it.starts_with("attempt"));
        if is_attempt && self.chosen.agent.is_none() && !self.has_transcribed.replace(true) {
            transcript::append(&self.folder, json!({"prefix": self.prefix}))?;
        }
        transcript::append(&self.folder, entry)
    }

    fn tell(&self, activity: Activity) {
        (self.work.progress)(activity);
    }
}
