//! The Cargo, Go and Node commands that more than one editor asks for.

use super::checkout::{Checkout, in_copy};
use super::configuration::Configuration;
use super::{Purpose, SIDE, Step, file_name, has, join, node, upwards};

impl Configuration {
    /// `words` follow `cargo`.
    pub fn run_cargo(&mut self, checkout: Checkout, mut words: Vec<String>) {
        self.kind = "cargo".into();
        let toolchain = words.first().and_then(|word| word.strip_prefix('+'));
        toolchain.inspect(|name| self.use_rust_toolchain(checkout, name));
        let at = usize::from(toolchain.is_some());
        let has = |words: &[String], flag: &str| words.iter().any(|word| word == flag);
        match words.get(at).map(String::as_str) {
            Some("test" | "t") if !has(&words, "--no-run") => {
                self.plan.purpose = Purpose::Tests;
                if !has(&words, "--no-fail-fast") {
                    words.insert(at + 1, "--no-fail-fast".into());
                }
            }
            Some("run" | "r") => {
                // Building does not count against an application's short time limit.
                let mut build: Vec<_> =
                    words.iter().take_while(|it| *it != "--").cloned().collect();
                build[at] = "build".into();
                let is_known = |word: &String| word.starts_with('-');
                if build.get(at + 1).is_none_or(is_known) {
                    let folder = self.plan.folder.clone();
                    self.prepare("cargo build", [vec!["cargo".into()], build].concat(), &folder);
                }
                self.plan.purpose = Purpose::Application;
            }
            _ => {}
        }
        let own = || words.iter().take_while(|word| *word != "--");
        let value = |flags: &[&str]| own().skip_while(|it| !flags.contains(&it.as_str())).nth(1);
        self.plan.module = value(&["-p", "--package"]).cloned();
        let release = own().any(|word| word == "--release").then(|| "release".to_owned());
        self.profile = value(&["--profile"]).cloned().or(release);
        self.push(["cargo"]);
        self.push(words);
    }

    /// `packages` is `.` or `./...`, from `folder`. `arguments` are the test program's.
    pub fn run_go_tests(
        &mut self,
        folder: &str,
        packages: &str,
        flags: Vec<String>,
        arguments: Vec<String>,
    ) {
        (self.kind, self.plan.purpose) = ("go-test".into(), Purpose::Tests);
        self.push(["go", "test", "-json", "-count=1"]);
        let start = std::mem::replace(&mut self.plan.folder, folder.to_owned());
        if start != folder {
            let enter = r#"sh -c 'cd "$0" && exec "$@"'"#;
            self.push(["-exec".to_owned(), format!("{enter} \"{}\"", in_copy(&start))]);
        }
        self.push(flags);
        self.push([packages]);
        self.push(arguments);
    }

    /// `sources` are `.` or files, from `folder`. The program may start outside its module.
    pub fn run_go_program(
        &mut self,
        folder: &str,
        sources: Vec<String>,
        flags: Vec<String>,
        arguments: Vec<String>,
    ) {
        (self.kind, self.plan.purpose) = ("go".into(), Purpose::Application);
        let program = format!("{SIDE}/go-program");
        let build = ["go", "build", "-o", &program].map(String::from).to_vec();
        self.prepare("go build", [build, flags, sources].concat(), folder);
        self.push([program]);
        self.push(arguments);
    }

    /// A script of the package in the working folder.
    pub fn run_script(
        &mut self,
        checkout: Checkout,
        manager: Option<&str>,
        script: &str,
        arguments: Vec<String>,
    ) {
        self.kind = "npm".into();
        let (snapshot, folder) = (checkout.snapshot, self.plan.folder.clone());
        let manager = manager.unwrap_or_else(|| node::package_manager(snapshot, &folder));
        self.push([manager, "run", script]);
        let manifest = node::manifest(snapshot, &folder);
        let text = manifest["scripts"][script].as_str();
        let is_filtered =
            arguments.iter().take_while(|it| *it != "--").any(|it| it.starts_with('-'));
        let is_built_in = script == "start" && has(snapshot, &folder, "server.js");
        if text.is_none() && !is_filtered && !is_built_in {
            let file = join(&folder, "package.json");
            self.block(format!(
                "runs the script `{script}`, which {file} lacks. Correct its name."
            ));
        }
        let has_separator = arguments.iter().any(|word| word == "--");
        self.push(arguments);
        let is_test = script.split([':', '-', '_']).any(|part| matches!(part, "test" | "tests"));
        let text = text.filter(|text| is_test && !node::is_placeholder(text));
        match text.map(node::flag_to_run_once) {
            Some(Some(flag)) => {
                // A script such as `test:prepare` has to show that it ran tests.
                if script == "test" {
                    self.plan.purpose = Purpose::Tests;
                }
                self.plan.env.entry("CI".into()).or_insert("true".into());
                self.push(flag.filter(|_| manager == "npm" && !has_separator).map(|_| "--"));
                self.push(flag);
            }
            Some(None) => self.never_ends = true,
            None => {}
        }
    }

    /// The installed program `name` that is nearest to the working folder.
    pub fn installed_program(&self, checkout: Checkout, name: &str) -> Option<String> {
        let places = upwards(&self.plan.folder).map(|at| join(at, "node_modules/.bin"));
        let mut files = places.map(|place| join(&place, name));
        files.find(|file| file_name(file) == name && checkout.has(file)).map(|file| in_copy(&file))
    }

    /// Adds a step that the command needs. Its variables are those set so far.
    pub fn prepare(&mut self, name: &str, command: Vec<String>, folder: &str) {
        let (name, folder, env) = (name.to_owned(), folder.to_owned(), self.plan.env.clone());
        self.plan.before.push(Step { name, command, folder, env, wrapper: None });
    }
}
