//! Runs an IDE's choice of tests, or its main class, through the project's own build.

use super::Module;
use crate::plan::checkout::{Checkout, in_copy};
use crate::plan::configuration::Configuration;
use crate::plan::shell::quoted;
use crate::plan::{Purpose, Runner, SIDE, Step, join, text};
use crate::results::pattern;

const GRADLE_SCRIPT: &str = include_str!("launch.gradle");

/// Empty, it selects every test.
#[derive(Default)]
pub(in crate::plan) struct Selection {
    /// Qualified names, each perhaps with a method.
    pub classes: Vec<(String, Option<String>)>,
    pub package: Option<String>,
    pub tags: Option<String>,
    pub category: Option<String>,
    /// Whether the tests of the modules that it depends on count too.
    pub with_dependencies: bool,
    /// The Gradle task, unless it is `test`.
    pub task: Option<String>,
    /// Where the tests start, unless that is their module.
    pub folder: Option<String>,
    pub vm_options: Vec<String>,
}

impl Configuration {
    pub fn run_junit(&mut self, checkout: Checkout, module: &Module, selection: Selection) {
        self.use_build(module);
        self.plan.purpose = Purpose::Tests;
        match module.build.runner {
            Runner::Maven => self.run_surefire(checkout, module, selection),
            _ => self.run_gradle_tests(module, selection),
        }
    }

    pub fn block_for_module(&mut self, name: &str) {
        let name = if name.is_empty() { String::new() } else { format!(" named `{name}`") };
        self.block(format!(
            "needs a Maven or Gradle module{name}, and none was found. Correct its module, or \
             write its command as a [[run]] entry."
        ));
    }

    pub fn use_build(&mut self, module: &Module) {
        self.plan.folder.clone_from(&module.build.folder);
        (self.plan.runner, self.plan.wrapper) = (module.build.runner, module.build.wrapper);
    }

    fn run_surefire(&mut self, checkout: Checkout, module: &Module, selection: Selection) {
        let snapshot = checkout.snapshot;
        self.push(&module.build.command);
        let reactor = module.reactor(snapshot);
        self.push(reactor.selection(&module.folder));
        let path = |name: &str| name.replace('.', "/");
        let classes = selection.classes.iter().map(|(class, method)| match method {
            Some(method) => format!("{}#{method}", path(class)),
            None => path(class),
        });
        let mut tests: Vec<String> = classes.collect();
        if tests.is_empty() {
            // An IDE runs every test class, whatever its name.
            tests.push(join(&path(&selection.package.unwrap_or_default()), "**/*"));
            if !selection.with_dependencies {
                let others = reactor.tests_of_dependencies(&module.folder);
                tests.extend(others.iter().map(|pattern| format!("!{pattern}")));
            }
        }
        self.push([format!("-Dtest={}", tests.join(","))]);
        self.push(["-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"]);
        self.push(selection.tags.or(selection.category).map(|groups| format!("-Dgroups={groups}")));

        // Surefire hands Maven's properties on, but only once its JVM has started.
        let (late, early): (Vec<_>, Vec<_>) =
            selection.vm_options.into_iter().partition(|option| {
                option.starts_with("-D")
                    && !pattern!(r"^-D(file|java|jdk|sun|user)\.").is_match(option)
            });
        self.push(late);
        let early = early.iter().filter(|option| *option != "-ea");
        let early = early.map(|it| if it.contains('"') { quoted(it) } else { format!("\"{it}\"") });
        let early = early.collect::<Vec<_>>().join(" ");
        let folder = selection.folder.filter(|folder| *folder != module.folder);
        let poms = [&module.folder, &module.build.folder].map(|at| text(snapshot, at, "pom.xml"));
        if (folder.is_some() || !early.is_empty()) && poms.concat().contains("<forkCount>0<") {
            self.block(
                "has VM options or a working folder, but Surefire starts no JVM for them. Raise \
                 its `forkCount`.",
            );
        }
        if !early.is_empty() {
            // Unlike `argLine`, this adds to what the POM sets.
            self.push([format!("-Dmaven.surefire.debug={early}")]);
        }
        if let Some(folder) = folder.map(|folder| in_copy(&folder)) {
            // Only the POM can set Surefire's working folder, but a `java` of ours can enter it.
            let java = format!("{SIDE}/in-folder/bin/java");
            // Surefire would point `JAVA_HOME` back at it.
            let script = format!(
                "#!/bin/sh\nJAVA_HOME=$AFTERPASS_JDK\ncd \"$AFTERPASS_FOLDER\" && exec {JAVA} \"$@\""
            );
            let own = self.plan.env.get("JAVA_HOME").map(String::as_str);
            let jdk = own.or(checkout.environment.get("JAVA_HOME")).unwrap_or_default().to_owned();
            self.set("AFTERPASS_JDK", jdk);
            self.provide("a launcher for the working folder", &java, &script);
            self.set("AFTERPASS_FOLDER", &folder);
            self.push([format!("-Djvm={java}"), format!("-Duser.dir={folder}")]);
        }
    }

    fn run_gradle_tests(&mut self, module: &Module, selection: Selection) {
        let task = selection.task.as_deref().unwrap_or("test");
        let mut command = self.gradle_with_script(module);
        let java = self.plan.env.get("JAVA_HOME").map(|home| format!("{home}/bin/java"));
        // Under its own name, a property that holds a secret can be recognised and masked.
        let options = selection.vm_options.into_iter().enumerate().map(|(at, option)| match option
            .strip_prefix("-D")
            .and_then(|property| property.split_once('='))
        {
            Some((name, value)) => (format!("property.{name}"), value.to_owned()),
            None => (format!("vm.{at:03}"), option),
        });
        let settings = [
            ("tags", selection.tags),
            ("category", selection.category),
            ("folder", selection.folder.map(|folder| in_copy(&folder))),
            ("java", java),
        ];
        let settings = settings.into_iter().filter_map(|(key, it)| Some((key.to_owned(), it?)));
        let settings = settings.chain(options);
        command.extend(settings.map(|(key, value)| format!("-Pafterpass.{key}={value}")));
        command.push(task.to_owned());
        let classes = selection.classes.into_iter().map(|(class, method)| match method {
            Some(method) => format!("{class}.{method}"),
            None => class,
        });
        let package = selection.package.filter(|it| !it.is_empty()).map(|it| format!("{it}.*"));
        command.extend(classes.chain(package).flat_map(|filter| ["--tests".to_owned(), filter]));
        self.push(command);
    }

    /// The build compiles the module and those that it needs, and writes down the class path.
    /// `words` are the VM options, the main class and its arguments.
    pub fn run_main(
        &mut self,
        checkout: Checkout,
        module: &Module,
        with_tests: bool,
        words: Vec<String>,
    ) {
        self.plan.purpose = Purpose::Application;
        let list = format!("{SIDE}/classpath");
        let (command, classes) = if module.build.runner == Runner::Maven {
            let (phase, scope) =
                if with_tests { ("test-compile", "test") } else { ("compile", "runtime") };
            let goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath";
            let mut command = ["mvn", "--batch-mode", phase, goal].map(String::from).to_vec();
            command.extend(module.reactor(checkout.snapshot).selection(&module.folder));
            // Each module writes the file, and this one is built last.
            command
                .extend([format!("-Dmdep.outputFile={list}"), format!("-DincludeScope={scope}")]);
            let own =
                with_tests.then_some("target/test-classes:").into_iter().chain(["target/classes:"]);
            (command, own.map(|classes| in_copy(&join(&module.folder, classes))).collect())
        } else {
            let mut command = self.gradle_with_script(module);
            let sources = if with_tests { "test" } else { "main" };
            command.push(format!("-Pafterpass.sources={sources}"));
            command.extend([format!("-Pafterpass.classpath={list}"), "afterpassClasspath".into()]);
            (command, String::new())
        };
        let (folder, wrapper) = (module.build.folder.clone(), module.build.wrapper);
        let env = self.plan.env.clone();
        self.plan.before.push(Step { name: "build".into(), command, folder, env, wrapper });
        let script = format!(r#"path="$1$(cat "$2")"; shift 2; exec {JAVA} -cp "$path" "$@""#);
        self.push(["sh", "-c", &script, "java", &classes, &list]);
        self.push(words);
    }

    fn gradle_with_script(&mut self, module: &Module) -> Vec<String> {
        let script = format!("{SIDE}/launch.gradle");
        self.provide("a Gradle init script", &script, GRADLE_SCRIPT);
        [module.gradle(), vec!["--init-script".to_owned(), script]].concat()
    }

    /// As a step, so that the run can be repeated from its record.
    fn provide(&mut self, what: &str, file: &str, content: &str) {
        let write = r#"mkdir -p "${0%/*}" && printenv CONTENT > "$0" && chmod +x "$0""#;
        self.plan.before.push(Step {
            name: format!("write {what}"),
            command: ["sh", "-c", write, file].map(String::from).to_vec(),
            folder: String::new(),
            env: [("CONTENT".to_owned(), content.to_owned())].into(),
            wrapper: None,
        });
    }
}

/// For a shell: the `java` that Maven and Gradle would choose.
const JAVA: &str = r#""${JAVA_HOME:+$JAVA_HOME/bin/}java""#;
