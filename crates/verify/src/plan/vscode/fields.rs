//! The settings of one entry. Each is taken as it is read, so that the rest can be named.

use regex::{Captures, Regex};
use serde_json::Value;

use super::{File, Object};
use crate::plan::checkout::{Checkout, in_copy};
use crate::plan::configuration::Configuration;
use crate::plan::python::INTERPRETER;
use crate::plan::{file_name, shell};
use crate::results::pattern;

pub(super) struct Fields<'a> {
    pub checkout: Checkout<'a>,
    pub file: &'a File,
    pub unread: Object,
    pub run: Configuration,
}

impl<'a> Fields<'a> {
    pub fn new(checkout: Checkout<'a>, file: &'a File, name: &str, unread: Object) -> Self {
        let run = Configuration::declared(name, &file.path, &file.workspace);
        Self { checkout, file, unread, run }
    }

    pub fn take(&mut self, key: &str) -> Value {
        self.unread.remove(key).unwrap_or_default()
    }

    /// With its variables filled in.
    pub fn text(&mut self, key: &str) -> Option<String> {
        let value = self.take(key);
        self.word(key, &value).filter(|text| !text.is_empty())
    }

    pub fn word(&mut self, key: &str, value: &Value) -> Option<String> {
        match value {
            Value::Null => None,
            Value::String(text) => Some(self.expand(text)),
            Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
            Value::Object(quoted) if quoted.contains_key("value") => {
                self.word(key, &quoted["value"])
            }
            Value::Object(_) | Value::Array(_) => {
                self.run.block(format!("has a `{key}` that is not text. Write it in quotes."));
                None
            }
        }
    }

    /// A list is taken word for word. A string is split as a shell would.
    pub fn words(&mut self, key: &str) -> Vec<String> {
        let words = match self.take(key) {
            Value::Array(words) => words,
            Value::String(line) => match shlex::split(&line) {
                Some(words) => words.into_iter().map(Value::from).collect(),
                None => {
                    self.run.block(format!("has an unclosed quote in `{key}`. Close it."));
                    Vec::new()
                }
            },
            other => vec![other],
        };
        words.iter().filter_map(|word| self.word(key, word)).collect()
    }

    /// A file or folder of the repository, from the root.
    pub fn path(&mut self, key: &str) -> Option<String> {
        let path = self.text(key)?;
        Some(self.run.path(&self.file.workspace, &path))
    }

    pub fn start_in(&mut self, key: &str) -> bool {
        self.path(key).map(|folder| self.run.plan.folder = folder).is_some()
    }

    /// Replaces what env files have set.
    pub fn read_env(&mut self) {
        let variables = match self.take("env") {
            Value::Object(variables) => variables,
            Value::Null => return,
            _ => return self.run.block("has an `env` that is no object. Write it as one."),
        };
        for (name, value) in variables {
            self.run.plan.secrets.retain(|secret| *secret != name);
            if let Some(value) = self.word(&name, &value) {
                self.run.set(&name, value);
            } else if self.run.plan.env.remove(&name).is_some()
                | self.checkout.environment.get(&name).is_some()
            {
                self.run.set(&name, "");
                self.run.note(format!("gets an empty `{name}`, since it cannot be unset."));
            }
        }
    }

    pub fn expand(&mut self, text: &str) -> String {
        let checkout = self.checkout;
        checkout.relocate(&self.fill_in(text, 0))
    }

    /// An input's default and a setting may hold further variables.
    fn fill_in(&mut self, text: &str, depth: usize) -> String {
        let fill = |found: &Captures| match self.variable(&found[1]).filter(|_| depth < 3) {
            Some(value) if pattern!("^(input|config):").is_match(&found[1]) => {
                self.fill_in(&value, depth + 1)
            }
            Some(value) => value,
            None => {
                // VS Code leaves any other, such as `${HOME}`, to the shell.
                let is_editors =
                    pattern!(r"^(file|(input|config|command):.*|[a-z]+[A-Z]\w*(:.*)?)$");
                if is_editors.is_match(&found[1]) {
                    self.run.block(format!(
                        "uses `{}`, which only the editor can fill in. Write a value in its place.",
                        &found[0]
                    ));
                }
                found[0].to_owned()
            }
        };
        pattern!(r"\$\{([^{}]+)\}").replace_all(text, fill).into_owned()
    }

    fn variable(&mut self, name: &str) -> Option<String> {
        let (checkout, workspace) = (self.checkout, &self.file.workspace);
        let basename = || match workspace.as_str() {
            "" => Some(checkout.root?.file_name()?.to_str()?),
            folder => Some(file_name(folder)),
        };
        Some(match name.split_once(':').unwrap_or((name, "")) {
            ("workspaceFolder" | "workspaceRoot" | "cwd", "") => in_copy(workspace),
            ("workspaceFolder", name) if basename() == Some(name) => in_copy(workspace),
            ("workspaceFolderBasename" | "workspaceRootFolderName", "") => basename()?.to_owned(),
            ("userHome", "") => checkout.home().to_owned(),
            ("pathSeparator" | "/", "") => "/".to_owned(),
            ("command", "python.interpreterPath") => INTERPRETER.to_owned(),
            ("env", name) => {
                checkout.environment.get(name).map(str::to_owned).unwrap_or_else(|| {
                    self.run.note(format!("gets nothing for `${{env:{name}}}`, which is not set."));
                    String::new()
                })
            }
            ("input", id) => {
                let inputs = self.file.top.get("inputs")?.as_array()?;
                let default = inputs.iter().find(|input| input["id"] == id)?["default"].as_str()?;
                self.run.note(format!("takes the default for its input `{id}`."));
                default.to_owned()
            }
            ("config", key) => {
                let settings = File::read(checkout, workspace, "settings.json", &mut |_, _| {})?;
                match settings.top.get(key)? {
                    Value::String(text) => text.clone(),
                    other => other.to_string(),
                }
            }
            _ => return None,
        })
    }

    pub fn run_line(&mut self, program: Vec<String>, line: &str) {
        self.run.push(shell::command(self.checkout, program, line));
    }

    /// `of_the_editor` matches the keys that change nothing about the program's work.
    pub fn finish(mut self, of_the_editor: &Regex) -> Configuration {
        let is_set = |value: &Value| match value {
            Value::Null | Value::Bool(false) => false,
            Value::Array(list) => !list.is_empty(),
            Value::Object(object) => !object.is_empty(),
            other => other != "",
        };
        let left =
            self.unread.iter().filter(|(key, value)| is_set(value) && !of_the_editor.is_match(key));
        self.run.note_ignored(&left.map(|(key, _)| key.as_str()).collect::<Vec<_>>());
        self.run.finish(self.checkout)
    }
}
