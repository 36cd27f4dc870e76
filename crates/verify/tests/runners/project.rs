//! A repository in a temporary folder, and ways to verify it.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Instant, SystemTime};

use afterpass_protocol::{
    Caller, ChangeSpec, Result, Revision, Run, TestFailure, VerificationStatus,
};
use afterpass_verify::{Cancel, Setup, Verdict, Verifier};
use afterpass_workspace::{Config, Home, Repository, Snapshot};
use tempfile::TempDir;

pub struct Project {
    pub outside: TempDir,
    pub caller: Caller,
    pub only: Vec<String>,
    pub fresh: bool,
    pub cancel: Cancel,
    pub deadline: Option<Instant>,
}

impl Project {
    /// Commits `files` as the base.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let outside = TempDir::new().unwrap();
        let folder = outside.path().canonicalize().unwrap();
        let mut env: BTreeMap<_, _> = std::env::vars().collect();
        env.retain(|name, _| {
            let ours =
                ["GIT_", "CARGO_TARGET", "CARGO_BUILD", "CARGO_MAKE", "PYTHON", "VIRTUAL_ENV"];
            !ours.iter().any(|start| name.starts_with(start))
        });
        env.insert("GIT_CONFIG_GLOBAL".into(), "/dev/null".into());
        env.insert("GIT_CONFIG_NOSYSTEM".into(), "1".into());
        env.insert("AFTERPASS_LANGUAGE_SERVERS".into(), String::new());
        fs::create_dir(folder.join("notes")).unwrap();
        env.insert("OUTSIDE".into(), folder.join("notes").display().to_string());
        env.insert("AFTERPASS_HOME".into(), folder.join("our home").display().to_string());
        let caller = Caller { cwd: folder.join("project"), env };
        fs::create_dir(&caller.cwd).unwrap();
        let cancel = Cancel::default();
        let project =
            Self { outside, caller, only: Vec::new(), fresh: true, cancel, deadline: None };
        project.write(files);
        project.shell("git init -q -b main");
        project.commit();
        project
    }

    /// One `[[run]]` entry named `unit`, which runs `script` and has these further `settings`.
    pub fn scripted(script: &str, settings: &str) -> Self {
        let config = format!("[[run]]\nname = 'unit'\ncommand = ['sh', 'test.sh']\n{settings}");
        let project = Self::new(&[("afterpass.toml", &config), ("test.sh", script)]);
        project.write(&[("changed", "")]);
        project
    }

    pub fn commit(&self) {
        self.shell("git add -A && git -c user.name=T -c user.email=t@example.com commit -qm Base");
    }

    pub fn write(&self, files: &[(&str, &str)]) {
        for (path, text) in files {
            let path = self.caller.cwd.join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
    }

    pub fn shell(&self, script: &str) -> String {
        let mut shell = Command::new("sh");
        shell
            .args(["-ec", script])
            .current_dir(&self.caller.cwd)
            .env_clear()
            .envs(&self.caller.env);
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// A folder outside the copy that runs may write to, as `$OUTSIDE`.
    pub fn notes(&self) -> PathBuf {
        self.caller.env["OUTSIDE"].clone().into()
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.caller.env.insert(name.to_owned(), value.to_owned());
    }

    /// Leaves only these programs on `PATH`.
    pub fn restrict_path(&mut self, programs: &str) {
        let link = format!("for it in {programs}; do ln -s \"$(command -v $it)\" ../bin; done");
        self.shell(&format!("mkdir ../bin; {link}"));
        self.set("PATH", &self.outside.path().join("bin").display().to_string());
    }

    /// Also checks that no file of the checkout, ignored or not, is touched.
    pub fn with<T>(&self, work: impl FnOnce(&mut Verifier, &Snapshot) -> Result<T>) -> Result<T> {
        let before = self.files();
        let repository = Repository::discover(&self.caller)?;
        let change = repository.change(&ChangeSpec::Base { revision: "HEAD".into() })?;
        let (home, mut config) = (Home::locate(&self.caller)?, Config::load(&change.head, &[])?);
        // Tests leave word for each other there.
        config.verify.writable.push(self.caller.env["OUTSIDE"].clone());
        let mut verifier = Verifier::new(Setup {
            definitions: None,
            withheld: &[],
            caller: &self.caller,
            home: &home,
            repository: &repository,
            change: &change,
            config: &config,
            only: &self.only,
            fresh: self.fresh,
            logs: self.outside.path().join("logs"),
            cancel: self.cancel.clone(),
            deadline: self.deadline,
            progress: Box::new(|_| {}),
        })?;
        let result = work(&mut verifier, &change.head);
        assert_eq!(before, self.files(), "the checkout was written to");
        result
    }

    pub fn try_verify(&self) -> Result<Verdict> {
        self.with(|verifier, head| verifier.verify(head, Revision::Head))
    }

    #[track_caller]
    pub fn expect(&self, status: VerificationStatus) -> Verdict {
        let verdict = self.try_verify().unwrap();
        assert_status(&verdict, status);
        verdict
    }

    /// The head must pass. Gives what each candidate, a file rewritten or deleted, makes worse.
    pub fn regressions<const N: usize>(
        &self,
        candidates: [(&str, Option<&str>); N],
    ) -> [Vec<TestFailure>; N] {
        let found = self.with(|verifier, head| {
            let earlier = verifier.verify(head, Revision::Head)?;
            assert_status(&earlier, VerificationStatus::Passed);
            Ok(candidates.map(|(path, text)| {
                let candidate = head.with_files([(path.to_owned(), text.map(Vec::from))]);
                verifier.verify(&candidate, Revision::Candidate).unwrap().regressions_from(&earlier)
            }))
        });
        found.unwrap()
    }

    fn files(&self) -> BTreeMap<PathBuf, SystemTime> {
        let entries = walkdir::WalkDir::new(&self.caller.cwd).into_iter().map(Result::unwrap);
        let paths = entries.map(|entry| entry.path().to_owned());
        let stamp = |path: &PathBuf| path.symlink_metadata().unwrap().modified().unwrap();
        paths.map(|path| (path.clone(), stamp(&path))).collect()
    }
}

#[track_caller]
pub fn assert_status(verdict: &Verdict, status: VerificationStatus) {
    let Verdict { verification, not_verified, .. } = verdict;
    let logs = || verification.runs.iter().map(log).collect::<String>();
    assert!(verification.status == status, "{verification:#?}\n{not_verified:#?}\n{}", logs());
}

#[track_caller]
pub fn assert_says(verdict: &Verdict, words: &str) {
    let said = &verdict.not_verified;
    assert!(said.iter().any(|sentence| sentence.contains(words)), "{words:?} in {said:#?}");
}

/// Each failure has this name, and these words in its message.
#[track_caller]
pub fn assert_failures(failures: &[TestFailure], expected: &[(&str, &str)]) {
    let is_there = |&(name, words): &(&str, &str)| {
        failures.iter().any(|failure| failure.name == name && failure.message.contains(words))
    };
    assert!(failures.len() == expected.len() && expected.iter().all(is_there), "{failures:#?}");
}

/// Passed, failed and skipped in the first run.
pub fn counts(verdict: &Verdict) -> Option<[u32; 3]> {
    verdict.verification.runs[0].tests.map(|tests| [tests.passed, tests.failed, tests.skipped])
}

pub fn log(run: &Run) -> String {
    fs::read_to_string(&run.log).unwrap()
}

pub fn is_installed(program: &str) -> bool {
    let probe = match program {
        "pytest" => "python3 -c 'import pytest'".to_owned(),
        _ => format!("command -v {program}"),
    };
    let mut shell = Command::new("sh");
    if shell.args(["-c", &probe]).stdout(Stdio::null()).status().unwrap().success() {
        return true;
    }
    assert!(std::env::var("CI").as_deref() != Ok("true"), "{program} is not installed");
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    // Written directly, since the harness hides what a passing test prints.
    let line = format!("skipped {test}: {program} is not installed\n");
    std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap();
    false
}
