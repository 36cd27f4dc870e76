//! A repository with one commit and a change in its working tree.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use afterpass_checks::{Inputs, breaks_syntax, check, rule_names};
use afterpass_index::FactCache;
use afterpass_protocol::{Caller, ChangeSpec, Dismissal, Fix, Report};
use afterpass_workspace::{Config, Repository, Text};
use tempfile::TempDir;

pub struct Fixture {
    folder: TempDir,
    caller: Caller,
    pub dismissals: Vec<Dismissal>,
}

impl Fixture {
    pub fn new<Content: AsRef<[u8]>>(base: &[(&str, Content)]) -> Self {
        let folder = TempDir::new().unwrap();
        let env = [
            ("PATH", std::env::var("PATH").unwrap()),
            ("GIT_CONFIG_GLOBAL", "/dev/null".to_owned()),
            ("GIT_CONFIG_NOSYSTEM", "1".to_owned()),
        ];
        let env: BTreeMap<_, _> = env.map(|(name, value)| (name.to_owned(), value)).into();
        let caller = Caller { cwd: folder.path().to_owned(), env };
        let fixture = Self { folder, caller, dismissals: Vec::new() };
        base.iter().for_each(|(path, content)| fixture.write(path, content));
        fixture.git("init --quiet --initial-branch=main");
        fixture.git("add --all");
        fixture.git(
            "-c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m base",
        );
        fixture
    }

    fn git(&self, arguments: &str) {
        let mut command = Command::new("git");
        command.args(arguments.split(' ')).current_dir(self.folder.path());
        assert!(command.env_clear().envs(&self.caller.env).status().unwrap().success());
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> Vec<u8> {
        fs::read(self.folder.path().join(path)).unwrap()
    }

    pub fn delete(&self, path: &str) {
        fs::remove_file(self.folder.path().join(path)).unwrap();
    }

    pub fn commit(&self, options: &str) {
        self.git(&format!("-c user.name=Test -c user.email=test@example.com {options}"));
    }

    pub fn check(&self) -> Report {
        self.check_since("HEAD")
    }

    pub fn check_since(&self, revision: &str) -> Report {
        let spec = ChangeSpec::Base { revision: revision.to_owned() };
        let change = Repository::discover(&self.caller).unwrap().change(&spec).unwrap();
        let report = check(&Inputs {
            change: &change,
            config: &Config::load(&change.head, &rule_names()).unwrap(),
            dismissals: &self.dismissals,
            cache: &FactCache::default(),
            cache_folder: None,
            progress: &|_, _| true,
            machine: &afterpass_checks::Machine {
                checkout: Some(self.folder.path().into()),
                ..Default::default()
            },
        });
        let report = report.unwrap();
        assert!(
            !report.not_verified.iter().any(|it| it.contains("is a bug")),
            "{:?}",
            report.not_verified
        );
        report
    }

    /// Makes the fix, which must leave each file parsable.
    pub fn fix(&self, fix: &Fix) {
        self.edit(fix);
        for (from, to) in &fix.moves {
            self.write(to, self.read(from));
            self.delete(from);
        }
    }

    fn edit(&self, fix: &Fix) {
        for edits in fix.edits.chunk_by(|a, b| a.file == b.file) {
            let path = &edits[0].file;
            let before = Text::decode(self.read(path)).unwrap();
            let after = before.edited(edits).unwrap();
            let text = Text::decode(after.clone()).unwrap();
            assert!(
                !breaks_syntax(path, &before, &text),
                "the fix breaks {path}:\n{}",
                text.as_str()
            );
            self.write(path, after);
        }
    }
}
