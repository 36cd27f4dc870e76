//! The settings of one configuration. Each is taken as it is read, so that the rest can be named.

use regex::Captures;
use roxmltree::Node;

use crate::plan::checkout::{Checkout, in_copy, inner};
use crate::plan::configuration::Configuration;
use crate::plan::{file_name, folders_above, join};
use crate::results::pattern;

/// Elements that only hold further settings.
const GROUPS: &[&str] = &[
    "ExternalSystemSettings",
    "MavenGeneralSettings",
    "MavenRunnerParameters",
    "MavenRunnerSettings",
    "MavenSettings",
    "myGeneralSettings",
    "myRunnerParameters",
    "myRunnerSettings",
];

pub(super) struct Fields<'a, 'input> {
    pub checkout: Checkout<'a>,
    pub node: Node<'a, 'input>,
    /// `$PROJECT_DIR$`, from the root.
    pub project: String,
    /// `$MODULE_DIR$`, from the root.
    pub module_folder: String,
    pub run: Configuration,
    unread: Vec<(&'a str, Node<'a, 'input>)>,
}

impl<'a, 'input> Fields<'a, 'input> {
    pub fn new(
        checkout: Checkout<'a>,
        node: Node<'a, 'input>,
        name: &str,
        source: &str,
        project: &str,
    ) -> Self {
        let run = Configuration::declared(name, source, project);
        let (project, module_folder) = (project.to_owned(), project.to_owned());
        let mut fields = Self { checkout, node, project, module_folder, run, unread: Vec::new() };
        fields.gather(node);
        let module = fields.take("module").and_then(|module| module.attribute("name"));
        if let Some(module) = module.filter(|name| !name.is_empty()) {
            fields.run.plan.module = Some(module.to_owned());
            fields.module_folder = fields.locate(module).unwrap_or(fields.module_folder.clone());
        }
        fields
    }

    fn gather(&mut self, parent: Node<'a, 'input>) {
        for node in parent.children().filter(Node::is_element) {
            let key = match node.tag_name().name() {
                "option" | "extension" => node.attribute("name").unwrap_or_default(),
                "EXTENSION" => node.attribute("ID").unwrap_or_default(),
                tag => tag,
            };
            if GROUPS.contains(&key) { self.gather(node) } else { self.unread.push((key, node)) }
        }
    }

    /// By the module's own file, or else by the builds around it.
    fn locate(&self, module: &str) -> Option<String> {
        let (snapshot, file) = (self.checkout.snapshot, format!("{module}.iml"));
        if self.checkout.has(&join(&self.project, &format!(".idea/{file}"))) {
            return None;
        }
        let own = snapshot.entries().find(|(path, _)| file_name(path) == file);
        let own = own.and_then(|(path, _)| folders_above(path).next());
        let own = own.filter(|folder| !folder.contains(".idea")).map(str::to_owned);
        own.or_else(|| {
            Some(crate::plan::jvm::Module::find(snapshot, &self.project, module, "")?.folder)
        })
    }

    pub fn take(&mut self, key: &str) -> Option<Node<'a, 'input>> {
        let at = self.unread.iter().position(|(name, _)| *name == key)?;
        Some(self.unread.remove(at).1)
    }

    /// As it is written, and empty if it is absent. Some types keep settings in attributes.
    pub fn raw(&mut self, key: &str) -> &'a str {
        self.take(key).map(value).or(self.node.attribute(key)).unwrap_or_default()
    }

    pub fn flag(&mut self, key: &str) -> Option<bool> {
        self.raw(key).parse().ok()
    }

    /// With its macros filled in.
    pub fn text(&mut self, key: &str) -> Option<String> {
        let raw = self.raw(key);
        (!raw.trim().is_empty()).then(|| self.expand(raw))
    }

    pub fn words(&mut self, key: &str) -> Vec<String> {
        let raw = self.raw(key);
        self.split(raw)
    }

    /// As the IDE splits parameters: at spaces outside quotes, and with nothing left to a shell.
    pub fn split(&mut self, line: &str) -> Vec<String> {
        let word = pattern!(r#"'([^']*)'(?:\s|$)|(?:\\"|"(?:\\"|[^"])*"?|[^\s"])+"#);
        let unquote = |found: Captures| match found.get(1) {
            Some(quoted) => quoted.as_str().to_owned(),
            None => pattern!(r#"\\(")|""#).replace_all(&found[0], "$1").into_owned(),
        };
        word.captures_iter(line).map(|found| self.expand(&unquote(found))).collect()
    }

    pub fn list(&mut self, key: &str) -> Vec<&'a str> {
        let items = self.take(key).into_iter().flat_map(|node| node.descendants().skip(1));
        items.filter_map(|item| item.attribute("value")).collect()
    }

    pub fn map(&mut self, key: &str) -> Vec<(String, String)> {
        let entries = self.take(key).into_iter().flat_map(|node| node.descendants().skip(1));
        let entry = |node: Node| {
            let name = node.attribute("name").or(node.attribute("key"))?;
            Some((name.to_owned(), self.expand(node.attribute("value").unwrap_or_default())))
        };
        entries.filter_map(entry).collect()
    }

    /// A file or folder of the repository, from the root.
    pub fn path(&mut self, key: &str) -> Option<String> {
        let path = self.text(key)?;
        Some(self.run.path(&self.project, path.trim_start_matches("file://")))
    }

    pub fn start_in(&mut self, key: &str) -> bool {
        self.path(key).map(|folder| self.run.plan.folder = folder).is_some()
    }

    pub fn expand(&mut self, text: &str) -> String {
        let checkout = self.checkout;
        let fill = |found: &Captures| {
            let name = &found[1];
            // In `$A$B`, a shell sees two variables.
            let is_macro = !text[found.get_match().end()..].starts_with(char::is_alphanumeric);
            match name {
                "PROJECT_DIR" | "ProjectFileDir" | "Projectpath" => in_copy(&self.project),
                "MODULE_DIR" | "MODULE_WORKING_DIR" | "ModuleFileDir" | "ContentRoot" => {
                    in_copy(&self.module_folder)
                }
                "USER_HOME" => checkout.home().to_owned(),
                "MAVEN_REPOSITORY" => format!("{}/.m2/repository", checkout.home()),
                _ if !is_macro => found[0].to_owned(),
                _ => checkout.environment.get(name).map(str::to_owned).unwrap_or_else(|| {
                    self.run.block(format!(
                        "uses the macro `${name}$`, which only the IDE can fill in. Write its \
                         value in its place."
                    ));
                    found[0].to_owned()
                }),
            }
        };
        let text = text.replace("%MODULE_WORKING_DIR%", "$MODULE_WORKING_DIR$");
        checkout.relocate(&pattern!(r"\$([A-Z]\w+)(?::[^$/]*)?\$").replace_all(&text, fill))
    }

    /// The configuration's own variables win over the IDE's env files. The EnvFile plugin has an
    /// order of its own.
    pub fn read_environment(&mut self) {
        let mut files = self.list("envFilePaths");
        files.extend(["ENV_FILES", "envFile"].into_iter().flat_map(|key| self.raw(key).split('|')));
        for file in files.into_iter().filter(|file| !file.is_empty()) {
            let file = self.expand(file);
            self.run.load_env_file(self.checkout, &self.project, &file, false);
        }
        let own = ["envs", "env", "environmentProperties"].map(|key| self.map(key)).concat();
        self.set_all(&own);
        if let Some(plugin) = self.take("net.ashald.envfile") {
            self.read_env_file_plugin(plugin, &own);
        }
        let keys = [
            "PASS_PARENT_ENVS",
            "PARENT_ENVS",
            "passParentEnvs",
            "passParentEnv",
            "pass_parent_env",
            "pass-parent-env",
        ];
        if keys.map(|key| self.flag(key)).contains(&Some(false)) {
            self.run.note("gets your variables too, though it asks to inherit none.");
        }
    }

    fn set_all(&mut self, variables: &[(String, String)]) {
        self.run.plan.secrets.retain(|secret| variables.iter().all(|(name, _)| name != secret));
        self.run.plan.env.extend(variables.iter().cloned());
    }

    fn read_env_file_plugin(&mut self, plugin: Node, own: &[(String, String)]) {
        let is_on = |name| {
            plugin.children().any(|it| it.attribute("name") == Some(name) && value(it) == "true")
        };
        let entries = plugin.descendants().filter(|it| it.attribute("IS_ENABLED") == Some("true"));
        for entry in entries.filter(|_| is_on("IS_ENABLED")) {
            let Some(file) = entry.attribute("PATH").map(|file| self.expand(file)) else {
                self.set_all(own);
                continue;
            };
            let is_plain = matches!(entry.attribute("PARSER"), None | Some("env"))
                && entry.attribute("IS_EXECUTABLE") != Some("true");
            let is_there = self.checkout.has(&inner(&self.project, &file).unwrap_or(file.clone()));
            if !is_there && is_on("IS_IGNORE_MISSING_FILES") {
                self.run
                    .note(format!("runs without its optional env file {file}, which is missing."));
            } else if is_plain {
                self.run.load_env_file(self.checkout, &self.project, &file, is_on("IS_SUBST"));
            } else {
                self.run.block(format!(
                    "takes variables from {file}, which is no plain env file. Write them as \
                     `NAME=value` lines."
                ));
            }
        }
    }

    pub fn finish(mut self) -> Configuration {
        let altering = [
            ("REDIRECT_INPUT", "reads its input from a file"),
            ("isRedirectInput", "reads its input from a file"),
            ("withSudo", "runs as root"),
            ("sudo", "runs as root"),
            ("target", "runs on another machine or in a container"),
        ];
        for (key, what) in altering {
            if self
                .take(key)
                .is_some_and(|node| is_set(node) || node.has_attribute("name") && key == "target")
            {
                self.run.block(format!(
                    "{what}, which Afterpass cannot arrange. Write its command as a [[run]] entry."
                ));
            }
        }
        // These only concern the IDE's windows, its debugger and its own ways of starting a program.
        let of_the_ide = pattern!(
            r"(?ix) coverage | debug | terminal | shorten | UPDATE_POLICY | ^INDEPENDENT_ | ^RunnerSettings$
            | ^(ConfigurationWrapper | log_file | output_file | selectedOptions | useClassPathOnly
            | SHOW_COMMAND_LINE | INPUT_FILE | redirectInputPath | buildTarget | requiredFeatures
            | executionName | externalSystemIdString | RunAsTest | ForceTestExec | GradleProfilingDisabled
            | runMavenInBackground | delegateBuildToMaven | resolveToWorkspace | mavenHome\w*
            | outputLevel | printErrorStackTraces | showDialogWithAdvancedSettings | HIDE_BANNER
            | ENABLE_JMX_AGENT | ENABLE_LAUNCH_OPTIMIZATION | root_directory | output_directory
            | PACKAGE_NAME | MAIN_CLASS_NAME | METHOD_NAME | dir | listeners )$"
        );
        let left =
            self.unread.iter().filter(|(key, node)| is_set(*node) && !of_the_ide.is_match(key));
        let left: Vec<&str> = left.map(|(key, _)| *key).collect();
        self.run.note_ignored(&left);
        self.run.finish(self.checkout)
    }
}

fn value<'a>(node: Node<'a, '_>) -> &'a str {
    let nested = || node.first_element_child()?.attribute("defaultName");
    node.attribute("value").or_else(nested).or(node.text().map(str::trim)).unwrap_or_default()
}

/// Whether it asks for anything. A plugin writes its defaults even where it is off.
fn is_set(node: Node) -> bool {
    if node.tag_name().name().eq_ignore_ascii_case("extension") {
        return node.descendants().flat_map(|it| it.attributes()).any(|it| it.value() == "true");
    }
    let mut all = node.descendants().filter(Node::is_element);
    all.any(|it| !matches!(value(it), "" | "false" | "\"\"" | "null" | "NOT_SET" | "DEFAULT"))
}
