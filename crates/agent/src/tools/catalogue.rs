//! The tools by name, and the arguments that each takes.

use afterpass_protocol::{Error, ErrorKind, Result};
use afterpass_workspace::nearest;
use serde_json::{Map, Value, json};

use crate::api::ToolSchema;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Read,
    Search,
    Symbol,
    Api,
    Rename,
    Edit,
    Write,
    Delete,
    Check,
    RunTests,
    Debug,
    Trace,
    Ask,
    Delegate,
    Command,
}

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Line,
    Texts,
    OneOf(&'static [&'static str]),
}

/// A name that ends in `?` may be left out.
type Parameters = &'static [(&'static str, Kind)];

pub(crate) const ASKING_KINDS: &[&str] =
    &["business-rule", "public-contract", "migration", "no-observability"];

const ALL: [(Tool, &str, &str, Parameters); 15] = {
    use Kind::{Line, OneOf, Text, Texts};
    [
        (
            Tool::Read,
            "read_file",
            "Read a file, with line numbers, or list a folder.",
            &[("path", Text), ("start_line?", Line), ("end_line?", Line)],
        ),
        (
            Tool::Search,
            "search",
            "Find the lines that match a regular expression, in all files or below path.",
            &[("pattern", Text), ("path?", Text)],
        ),
        (
            Tool::Symbol,
            "symbol_facts",
            "List a symbol's definition, references and implementations. Write it as name, \
             Type.name, FILE:name or FILE:LINE.",
            &[("symbol", Text)],
        ),
        (
            Tool::Api,
            "library_api",
            "Show a dependency's symbol as installed. Trust it over your memory.",
            &[("symbol", Text), ("path?", Text)],
        ),
        (
            Tool::Rename,
            "rename_symbol",
            "Rename a symbol everywhere, or nowhere if that is unsafe.",
            &[("symbol", Text), ("new_name", Text), ("reason?", Text)],
        ),
        (
            Tool::Edit,
            "edit_file",
            "Replace old, which must occur exactly once in the file, by new. Leave out line numbers.",
            &[("path", Text), ("old", Text), ("new", Text), ("reason?", Text)],
        ),
        (
            Tool::Write,
            "write_file",
            "Create a file, or replace all of one.",
            &[("path", Text), ("content", Text), ("reason?", Text)],
        ),
        (Tool::Delete, "delete_file", "Delete a file.", &[("path", Text), ("reason?", Text)]),
        (Tool::Check, "check", "List the findings that are open with your edits. Fast.", &[]),
        (
            Tool::RunTests,
            "run_tests",
            "Run the named run configuration, or all of them, on your edits.",
            &[("name?", Text)],
        ),
        (
            Tool::Debug,
            "debug",
            "Run the tests to the line at (FILE:LINE), and see the variables there.",
            &[
                ("at", Text),
                ("test?", Text),
                ("run?", Text),
                ("condition?", Text),
                ("expressions?", Texts),
                ("hits?", Line),
            ],
        ),
        (
            Tool::Trace,
            "trace",
            "Run the tests, and list the calls of functions (default: the changed ones) with arguments and results.",
            &[("functions?", Texts), ("test?", Text), ("run?", Text)],
        ),
        (
            Tool::Ask,
            "ask_developer",
            "End the attempt with a question that the code does not settle. Give the options, and \
             what each would mean.",
            &[("question", Text), ("options?", Texts), ("kind?", OneOf(ASKING_KINDS))],
        ),
        (
            Tool::Delegate,
            "delegate",
            "Have a read-only helper look into a side question, and get a short answer.",
            &[("question", Text)],
        ),
        (
            Tool::Command,
            "run_command",
            "Run a shell command, if a person is there and approves it. What it writes is lost.",
            &[("command", Text), ("reason?", Text)],
        ),
    ]
};

impl Tool {
    /// All of them without `names`. A model may always ask.
    pub fn allowed(names: &[String]) -> Result<Vec<Self>> {
        let known = ALL.map(|it| it.1);
        if let Some(name) = names.iter().find(|name| Self::named(name).is_none()) {
            let guess = nearest(name, known).map(|it| format!("Did you mean `{it}`? "));
            let remedy =
                format!("{}The tools are {}.", guess.unwrap_or_default(), known.join(", "));
            return Err(Error::new(ErrorKind::Usage, format!("there is no tool `{name}`"), remedy));
        }
        let is_allowed = |tool: &Self| {
            names.is_empty() || *tool == Self::Ask || names.iter().any(|it| it == tool.name())
        };
        Ok(ALL.iter().map(|it| it.0).filter(is_allowed).collect())
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        ALL.iter().find(|it| it.1 == name).map(|it| it.0)
    }

    pub(crate) fn name(self) -> &'static str {
        ALL[self as usize].1
    }

    pub(crate) fn only_looks(self) -> bool {
        matches!(self, Self::Read | Self::Search | Self::Symbol | Self::Api)
    }

    pub(crate) fn schema(self) -> ToolSchema {
        let (_, name, description, parameters) = ALL[self as usize];
        let properties = parameters.iter().map(|(name, kind)| {
            let schema = match kind {
                Kind::Text => json!({"type": "string"}),
                Kind::Line => json!({"type": "integer"}),
                Kind::Texts => json!({"type": "array", "items": {"type": "string"}}),
                Kind::OneOf(words) => json!({"type": "string", "enum": words}),
            };
            (name.trim_end_matches('?').to_owned(), schema)
        });
        let required =
            Vec::from_iter(parameters.iter().map(|it| it.0).filter(|it| !it.ends_with('?')));
        let parameters = json!({"type": "object", "properties": Map::from_iter(properties), "required": required});
        ToolSchema { name, description, parameters }
    }

    /// The error is for the model.
    pub(crate) fn validate(self, given: &Map<String, Value>) -> Result<Arguments<'_>, String> {
        let parameters = ALL[self as usize].3;
        let names = Vec::from_iter(parameters.iter().map(|it| it.0.trim_end_matches('?')));
        for (&(declared, kind), &name) in parameters.iter().zip(&names) {
            let (fits, wanted) = match (given.get(name).filter(|it| !it.is_null()), kind) {
                (None, _) => (declared.ends_with('?'), "given".to_owned()),
                (Some(it), Kind::Text) => (it.is_string(), "a string".to_owned()),
                (Some(it), Kind::Line) => (line(it).is_some(), "a line number".to_owned()),
                (Some(it), Kind::Texts) => (
                    it.as_array().is_some_and(|all| all.iter().all(Value::is_string)),
                    "a list of strings".to_owned(),
                ),
                (Some(it), Kind::OneOf(words)) => {
                    (words.iter().any(|word| it == word), format!("one of {}", words.join(", ")))
                }
            };
            if !fits {
                let all = names.join(", ");
                return Err(format!("`{name}` must be {wanted}. {} takes: {all}.", self.name()));
            }
        }
        // A remark does no harm. Anything else may have been meant to alter what is done.
        let is_remark = |key: &str| matches!(key, "reason" | "finding");
        match given.keys().find(|key| !names.contains(&key.as_str()) && !is_remark(key)) {
            Some(key) => {
                Err(format!("{} has no `{key}`. It takes: {}.", self.name(), names.join(", ")))
            }
            None => Ok(Arguments(given)),
        }
    }
}

/// They fit the tool's schema.
#[derive(Clone, Copy)]
pub(crate) struct Arguments<'a>(&'a Map<String, Value>);

impl<'a> Arguments<'a> {
    /// Empty if it was left out.
    pub fn text(self, name: &str) -> &'a str {
        self.0.get(name).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn line(self, name: &str) -> Option<usize> {
        self.0.get(name).and_then(line)
    }

    pub fn texts(self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0.get(name).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
    }
}

fn line(value: &Value) -> Option<usize> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tool_finds_its_own_entry_and_checks_its_arguments() {
        assert!(ALL.iter().all(|(tool, name, ..)| tool.name() == *name));
        let fault = |given: Value| Tool::Read.validate(given.as_object().unwrap()).err();
        assert_eq!(fault(json!({"path": "a", "start_line": "3", "end_line": null})), None);
        assert!(fault(json!({"file": "a"})).unwrap().starts_with("`path` must be given"));
        assert!(fault(json!({"path": 1})).unwrap().starts_with("`path` must be a string"));
        assert!(fault(json!({"path": "a", "all": true})).unwrap().contains("has no `all`"));
    }
}
