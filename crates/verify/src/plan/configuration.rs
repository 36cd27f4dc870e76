//! One configuration as its file has it, before those that it refers to are looked up.

use std::time::Duration;

use super::checkout::{Checkout, inner};
use super::toolchain::Toolchain;
use super::{Plan, Purpose, Runner, env_file};
use crate::framework::Framework;
use crate::results::pattern;

/// Long enough to show that a program starts. A server never ends.
const APPLICATION_TIMEOUT: Duration = Duration::from_secs(60);
const TASK_TIMEOUT: Duration = Duration::from_secs(10 * 60);

#[derive(Clone)]
pub(super) struct Configuration {
    /// Its `before` holds only the steps that its own command needs.
    pub plan: Plan,
    pub kind: String,
    pub line: Option<u32>,
    /// How others refer to it. The plan's name is made unique.
    pub address: Address,
    /// The names given to others that are written with its name.
    pub namesakes: Vec<String>,
    pub sdk: Option<String>,
    pub profile: Option<String>,
    pub env_files: Vec<String>,
    /// The folder whose code it can reach.
    pub scope: String,
    pub before: Vec<Link>,
    /// What a compound runs, in place of a command.
    pub members: Vec<Link>,
    /// Whether later members rely on the earlier ones.
    pub is_sequence: bool,
    pub never_ends: bool,
    /// Why it cannot run. Like each note, it continues "`NAME` …".
    pub obstacles: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Clone, Default)]
pub(super) struct Address {
    /// The files among which the name is looked up. Empty for all.
    pub family: String,
    pub name: String,
    /// Tells configurations of one name apart.
    pub type_id: String,
}

#[derive(Clone)]
pub(super) enum Link {
    Named(Address),
    Inline(Box<Configuration>),
}

impl Link {
    pub fn to(family: &str, name: &str, type_id: &str) -> Self {
        Self::Named(Address { family: family.into(), name: name.into(), type_id: type_id.into() })
    }
}

/// A name for a command that has none. Its options are left out, since they may hold secrets.
pub(super) fn name_of_command(line: &str) -> String {
    let words = line.split_whitespace().take(3);
    let words = words.take_while(|word| !word.starts_with('-') && !word.contains('='));
    words.collect::<Vec<_>>().join(" ")
}

impl Configuration {
    pub fn of(plan: Plan, kind: &str) -> Self {
        Self {
            kind: kind.to_owned(),
            line: None,
            address: Address { name: plan.name.clone(), ..Address::default() },
            namesakes: Vec::new(),
            sdk: None,
            profile: None,
            env_files: Vec::new(),
            scope: plan.folder.clone(),
            before: Vec::new(),
            members: Vec::new(),
            is_sequence: false,
            never_ends: false,
            obstacles: Vec::new(),
            notes: Vec::new(),
            plan,
        }
    }

    /// An editor's, which is no test until it is known to be one.
    pub fn declared(name: &str, source: &str, project: &str) -> Self {
        let plan = Plan {
            name: name.to_owned(),
            source: Some(source.to_owned()),
            purpose: Purpose::Task,
            ..Plan::detected("", Runner::Configured, project, &[])
        };
        Self::of(plan, "")
    }

    pub fn block(&mut self, why: impl Into<String>) {
        let why = why.into();
        if !self.obstacles.contains(&why) {
            self.obstacles.push(why);
        }
    }

    pub fn note(&mut self, what: impl Into<String>) {
        let what = what.into();
        if !self.notes.contains(&what) {
            self.notes.push(what);
        }
    }

    pub fn note_ignored(&mut self, options: &[&str]) {
        if !options.is_empty() {
            self.note(format!(
                "runs without its `{}`, which Afterpass cannot honour. If that matters, write the \
                 command as a [[run]] entry.",
                options.join("`, `")
            ));
        }
    }

    pub fn block_type(&mut self, kind: &str) {
        self.kind = kind.to_owned();
        self.block(format!(
            "has the type `{kind}`, which Afterpass cannot run. Write its command as a [[run]] \
             entry."
        ));
    }

    pub fn push<T: Into<String>>(&mut self, words: impl IntoIterator<Item = T>) {
        self.plan.command.extend(words.into_iter().map(Into::into));
    }

    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.plan.env.insert(name.to_owned(), value.into());
    }

    /// `path`, written from `folder`, as a path of the repository. It has to be one.
    pub fn path(&mut self, folder: &str, path: &str) -> String {
        inner(folder, path).unwrap_or_else(|| {
            self.block(format!(
                "works on {path}, which is outside the repository and so not in the shadow copy. \
                 Name a place inside."
            ));
            folder.to_owned()
        })
    }

    /// Its variables replace those that are set so far.
    pub fn load_env_file(&mut self, checkout: Checkout, folder: &str, path: &str, expands: bool) {
        let outside =
            || checkout.on_disk(&super::join(folder, path)).filter(|_| !path.starts_with('/'));
        let path = inner(folder, path)
            .or_else(|| Some(outside()?.to_str()?.to_owned()))
            .unwrap_or_else(|| path.to_owned());
        self.env_files.push(path.clone());
        let known = |name: &str| {
            let own = self.plan.env.get(name).map(String::as_str);
            own.or(checkout.environment.get(name)).map(str::to_owned)
        };
        let read = |text: String| env_file::read(&text, expands.then_some(&known));
        match checkout.read(&path).and_then(read) {
            Ok(variables) => {
                for (name, value) in variables {
                    self.set(&name, checkout.relocate(&value));
                    // What is kept out of git is private, whatever its name.
                    self.plan.secrets.extend((!checkout.is_seen_by_git(&path)).then_some(name));
                }
            }
            Err(why) => self.block(format!(
                "needs the env file {path}, but {why}. Provide it, or take it out of the \
                 configuration."
            )),
        }
    }

    /// Works out what follows from an editor's settings, once all are read.
    pub fn finish(mut self, checkout: Checkout) -> Self {
        self.drop_debugger_flags();
        let line = self.plan.command.join(" ");
        let names_tests = pattern!(r"(?i)test|spec\b|jest|mocha").is_match(&line);
        let serves = pattern!(
            r"\b((npm|pnpm|yarn|bun)( run)? (start|dev|serve|watch)|(cargo|go|flask|gradlew?) run|bootRun|spring-boot:run|quarkus:dev|runserver|uvicorn|http\.server)\b"
        );
        self.plan.purpose = match self.plan.purpose {
            _ if self.never_ends => Purpose::Application,
            _ if self.plan.runs_tests(checkout.snapshot) => Purpose::Tests,
            Purpose::Application if names_tests => Purpose::Task,
            Purpose::Task if !names_tests && serves.is_match(&line) => Purpose::Application,
            purpose => purpose,
        };
        // A build tool's own runner knows that no report means no tests.
        let has = |name| checkout.snapshot.get(&super::join(&self.plan.folder, name)).is_some();
        match self.plan.framework(checkout.snapshot).map(|it| it.framework) {
            Some(Framework::Maven) if has("pom.xml") => self.plan.runner = Runner::Maven,
            Some(Framework::Gradle) if Toolchain::Jvm.manifests().iter().any(|it| has(it)) => {
                self.plan.runner = Runner::Gradle;
            }
            _ => {}
        }
        match self.plan.purpose {
            Purpose::Application => self.plan.timeout = APPLICATION_TIMEOUT,
            Purpose::Task => self.plan.timeout = TASK_TIMEOUT,
            Purpose::Tests => {}
        }
        let profile = pattern!(r"spring\.profiles\.active=(\S+)").captures(&line);
        let profile = profile.map(|found| found[1].to_owned());
        let profile = profile.or_else(|| self.plan.env.get("SPRING_PROFILES_ACTIVE").cloned());
        self.profile = self.profile.take().or(profile);

        let folder = self.plan.folder.clone();
        if !(folder.is_empty() || checkout.snapshot.has_folder(&folder)) && self.before.is_empty() {
            self.block(format!(
                "starts in {folder}, which is not among the files that git sees. Correct its \
                 working folder."
            ));
        }
        if self.plan.command.is_empty() && self.members.is_empty() && self.obstacles.is_empty() {
            self.block("has nothing to run. Give it a command.");
        }
        self
    }

    fn drop_debugger_flags(&mut self) {
        let waits = pattern!(r"^(--inspect(-brk|-wait)?(=.*)?|--debug-jvm|-agentlib:jdwp=.*)$");
        let flags: Vec<_> = self.plan.command.extract_if(.., |word| waits.is_match(word)).collect();
        for flag in flags {
            self.note(format!("runs without `{flag}`, since no debugger attaches."));
        }
    }
}
