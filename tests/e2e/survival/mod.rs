//! Kills, a full disk, rivals, old age and oversized input: the user's files and sessions outlast them.

mod ageing;
mod full_disk;
mod kills;
mod limits;
mod rivals;

use std::path::PathBuf;

use serde_json::json;

use crate::sandbox::Sandbox;

const FILES: usize = 10;

type Tree = Vec<(PathBuf, Vec<u8>)>;

/// A change whose clean-up edits many files, with the checkout before and after `apply`.
struct Littered {
    project: Sandbox,
    before: Tree,
    after: Tree,
}

impl Littered {
    /// Its one session has been applied and undone.
    fn new() -> Self {
        let settings = "[[run]]\nname = \"unit\"\ncommand = [\"true\"]\n";
        let project = Sandbox::new(&[("afterpass.toml", settings)]);
        let write_all = |imports: &str| {
            for number in 0..FILES {
                let path = format!("part{}/Rate{number}.java", number % 3);
                project.write(&path, format!("{imports}public class Rate{number} {{}}\n"));
            }
        };
        write_all("");
        project.commit();
        project.git(&["branch", "--force", "main"]);
        write_all("// Rates.\nimport java.util.List;\n\n");
        let before = project.everything();
        project.run("clean --no-daemon").exits(0);
        assert_eq!(
            project.json("apply --no-daemon", 0)["written"].as_array().unwrap().len(),
            FILES
        );
        let after = project.everything();
        project.run("undo --no-daemon").exits(0);
        Self { project, before, after }
    }

    /// Deletes its sessions and caches.
    fn forget(&self) {
        std::fs::remove_dir_all(self.project.outside("home")).unwrap();
    }

    /// After any command, which recovers: whether the checkout has the whole patch, or none of it.
    #[track_caller]
    fn is_applied(&self, after_what: &str) -> bool {
        let list = self.project.json("sessions --no-daemon", 0);
        assert_eq!(list["unreadable"], json!([]), "{after_what}");
        let now = self.project.everything();
        let status = || self.project.git(&["--no-optional-locks", "status", "--short"]);
        assert!(now == self.before || now == self.after, "{after_what}:\n{}", status());
        now == self.after
    }

    /// Gives the order again. It may be refused only for having been carried out.
    #[track_caller]
    fn settle(&self, command: &str, after_what: &str) {
        let output = self.project.run(&format!("{command} --no-daemon"));
        let is_done = ["is already applied", "is not applied"].map(|it| output.stderr.contains(it));
        assert!(output.code == 0 || is_done.contains(&true), "{after_what}: {}", output.stderr);
        let wanted = if command == "apply" { &self.after } else { &self.before };
        assert!(self.project.everything() == *wanted, "{command} after {after_what}");
    }
}

fn opposite(command: &str) -> &'static str {
    if command == "apply" { "undo" } else { "apply" }
}
