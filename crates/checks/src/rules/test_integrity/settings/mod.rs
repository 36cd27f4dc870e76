//! The rules about build, test and lint settings.

pub mod blanket_suppression;
mod bracketed;
mod commands;
mod filters;
mod formats;
pub mod lowered_coverage;
pub mod narrowed_run;
mod runner_settings;

use std::sync::Arc;

use afterpass_index::{Document, paths};
use afterpass_syntax::{Names, Span};
use rustc_hash::FxHashSet;

use self::commands::Command;
use self::formats::Format;
use super::place::{scar, span_of_line};
use crate::context::{Context, FileChange};

/// One value, or one item of a list, whatever the format.
#[derive(Debug, Clone)]
struct Setting {
    /// The keys that lead to it, in lower case and without dashes or underscores.
    path: Vec<String>,
    value: String,
    line: u32,
    /// The first lines of the YAML mappings around it, outermost first.
    blocks: Vec<u32>,
}

impl Setting {
    fn new(path: &[String], value: &str, line: u32) -> Self {
        let plain = |key: &String| key.to_lowercase().replace(['-', '_', '"', '\''], "");
        Self {
            path: path.iter().map(plain).collect(),
            value: value.trim().to_owned(),
            line,
            blocks: Vec::new(),
        }
    }

    fn key(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }

    fn is_under(&self, keys: Names) -> bool {
        self.path.iter().any(|key| keys.has(key))
    }

    fn is_on(&self) -> bool {
        Names("true yes on 1").has(&self.value.to_lowercase())
    }

    fn is_off(&self) -> bool {
        Names("false no off 0 ${{false}}").has(&self.value.to_lowercase().replace(' ', ""))
    }
}

/// One version of a file that configures tools or runs them.
#[derive(Default)]
struct Config {
    settings: Vec<Setting>,
    commands: Vec<Command>,
}

/// A file of the base that holds settings or commands, and what became of it.
struct ConfigChange<'a> {
    file: &'a FileChange,
    /// In head, unless it was deleted.
    document: &'a Arc<Document>,
    old: Config,
    new: Config,
}

impl ConfigChange<'_> {
    fn name(&self) -> &str {
        paths::file_name(&self.document.path)
    }

    /// The settings of head that the base did not have.
    fn added(&self) -> impl Iterator<Item = &Setting> {
        let old: FxHashSet<_> = self.old.settings.iter().map(|it| (&it.path, &it.value)).collect();
        let on_new_lines = self.new.settings.iter().filter(|it| self.file.is_added(it.line));
        on_new_lines.filter(move |it| !old.contains(&(&it.path, &it.value)))
    }

    /// The line that stands where a line of the base stood.
    fn scar(&self, base_line: u32) -> Span {
        match self.file.head {
            Some(_) => scar(
                self.file,
                self.document,
                base_line,
                Span::new(0, self.document.text.as_str().len()),
            ),
            None => span_of_line(self.document, base_line),
        }
    }
}

fn changes<'a>(context: &'a Context<'_>) -> Vec<ConfigChange<'a>> {
    let read = |document: &Option<Arc<Document>>| {
        let document = document
            .as_deref()
            .filter(|it| !paths::is_sample(&it.path) && !paths::is_example(&it.path))?;
        let format = Format::of(document)?;
        let settings = format.read(document.text.as_str());
        Some(Config { commands: commands::find(document, format, &settings), settings })
    };
    let change = |file: &'a FileChange| {
        let (old, new) = (read(&file.base), read(&file.head));
        let document =
            file.head.as_ref().or(file.base.as_ref()).filter(|_| old.is_some() || new.is_some())?;
        Some(ConfigChange {
            file,
            document,
            old: old.unwrap_or_default(),
            new: new.unwrap_or_default(),
        })
    };
    // With no base, there is nothing to weaken.
    context.files.iter().filter(|_| !context.change.base.is_empty()).filter_map(change).collect()
}
