//! Carries out a model's calls on a draft.

mod catalogue;
mod debugging;
mod editing;
mod reading;

use afterpass_protocol::{Error, ErrorKind, Recording, References, Result};
use afterpass_workspace::Snapshot;

use crate::Veil;
use crate::text::{clip, gist};
pub use catalogue::Tool;
pub(crate) use catalogue::{ASKING_KINDS, Arguments};
pub use debugging::{DebugCall, failing_frame};
pub(crate) use reading::numbered;

const OUTPUT_TOKENS: u64 = 2000;
const LARGEST_FILE: usize = 2 << 20;

/// What the tools need from the session. An error of kind `Refused` or `Usage` is for the model.
pub trait Host {
    /// Asked before each write. `draft` is what the files would be after it.
    fn may_write(&mut self, draft: &Snapshot, path: &str) -> Result<()>;
    fn check(&mut self, draft: &Snapshot) -> Result<String>;
    fn run_tests(&mut self, draft: &Snapshot, name: Option<&str>) -> Result<String>;
    fn references(&mut self, files: &Snapshot, symbol: &str) -> Result<References>;
    /// `from` is a file or a folder of the module that links the symbol.
    fn api(&mut self, files: &Snapshot, symbol: &str, from: &str) -> Result<String>;
    fn renamed(&mut self, files: &Snapshot, symbol: &str, new_name: &str) -> Result<Snapshot>;
    fn run_command(&mut self, draft: &Snapshot, command: &str, reason: &str) -> Result<String>;
    fn record(&mut self, files: &Snapshot, call: &DebugCall) -> Result<Recording>;
    /// Tells it that a helper is being asked.
    fn delegating(&mut self) -> Result<()>;
    /// Tells it of a write that named no place in the repository.
    fn strayed(&mut self, typed: &str);
}

/// A host for those who may only look. It is asked for a symbol's references.
pub(crate) struct ReadOnly<'a>(pub &'a dyn Fn(&Snapshot, &str) -> Result<References>);

impl Host for ReadOnly<'_> {
    fn references(&mut self, files: &Snapshot, symbol: &str) -> Result<References> {
        self.0(files, symbol)
    }
    fn api(&mut self, _: &Snapshot, _: &str, _: &str) -> Result<String> {
        only_looking()
    }
    fn may_write(&mut self, _: &Snapshot, _: &str) -> Result<()> {
        only_looking()
    }
    fn check(&mut self, _: &Snapshot) -> Result<String> {
        only_looking()
    }
    fn run_tests(&mut self, _: &Snapshot, _: Option<&str>) -> Result<String> {
        only_looking()
    }
    fn renamed(&mut self, _: &Snapshot, _: &str, _: &str) -> Result<Snapshot> {
        only_looking()
    }
    fn run_command(&mut self, _: &Snapshot, _: &str, _: &str) -> Result<String> {
        only_looking()
    }
    fn record(&mut self, _: &Snapshot, _: &DebugCall) -> Result<Recording> {
        only_looking()
    }
    fn delegating(&mut self) -> Result<()> {
        only_looking()
    }
    fn strayed(&mut self, _: &str) {}
}

fn only_looking<T>() -> Result<T> {
    Err(refused("You may only look."))
}

/// Why a model made an edit.
#[derive(Clone)]
pub struct Remark {
    pub file: String,
    /// What the edit wrote, if that is known.
    pub text: String,
    pub reason: String,
    /// The id of the finding that it answers, if that is known.
    pub finding: Option<String>,
}

pub(crate) struct Desk<'a> {
    pub draft: Snapshot,
    pub remarks: Vec<Remark>,
    pub veil: &'a Veil,
    pub host: &'a mut dyn Host,
}

impl Desk<'_> {
    /// Asking and delegating are the attempt's own business.
    pub fn call(&mut self, tool: Tool, given: Arguments) -> Result<String> {
        let (files, path) = ((&self.draft, self.veil), given.text("path"));
        let screened = |output: String| clip(&files.1.screen(&output), OUTPUT_TOKENS);
        match tool {
            Tool::Read => {
                reading::read(files, path, (given.line("start_line"), given.line("end_line")))
            }
            Tool::Search => reading::search(files, given.text("pattern"), path),
            Tool::Symbol => {
                let visible = self.veil.without_hidden(&self.draft);
                Ok(reading::symbol(files, &self.host.references(&visible, given.text("symbol"))?))
            }
            Tool::Api => self.host.api(&self.draft, given.text("symbol"), path).map(screened),
            Tool::Rename => self.rename(given),
            Tool::Edit | Tool::Write | Tool::Delete => self.write(tool, given),
            Tool::Check => self.host.check(&self.draft).map(screened),
            Tool::RunTests => {
                let name = Some(given.text("name")).filter(|name| !name.is_empty());
                self.host.run_tests(&self.draft, name).map(screened)
            }
            Tool::Debug | Tool::Trace => {
                let (visible, call) =
                    (self.veil.without_hidden(&self.draft), debugging::read(tool, given)?);
                Ok(screened(debugging::told(&self.host.record(&visible, &call)?)))
            }
            Tool::Command => {
                let (command, reason) = (given.text("command"), given.text("reason"));
                self.host
                    .run_command(&self.veil.without_hidden(&self.draft), command, reason)
                    .map(screened)
            }
            Tool::Ask | Tool::Delegate => Err(Error::internal("the attempt answers this tool")),
        }
    }

    fn write(&mut self, tool: Tool, given: Arguments) -> Result<String> {
        let typed = given.text("path");
        let Some(path) = inside(typed).filter(|path| !path.is_empty()) else {
            self.host.strayed(typed);
            return Err(refused(format!(
                "{typed} is no file of the repository. Give a path from its root."
            )));
        };
        if tool != Tool::Write && self.draft.get(&path).is_none() && !self.veil.hides(&path) {
            return Err(refused(reading::absent(&self.draft, self.veil, &path)));
        }
        // First with the file as it is, so that a refusal says nothing about its content.
        self.host.may_write(&self.draft, &path)?;
        let (files, new) = ((&self.draft, self.veil), given.text("new"));
        let bytes = match tool {
            Tool::Edit => Some(editing::edit(files, &path, given.text("old"), new)?),
            Tool::Write => Some(editing::write(files, &path, given.text("content"))?),
            _ => None,
        };
        if bytes.as_ref().is_some_and(|it| it.contains(&0) || it.len() > LARGEST_FILE) {
            return Err(refused("That is binary, or too large."));
        }
        let next = self.draft.with_files([(path.clone(), bytes)]);
        self.host.may_write(&next, &path)?;
        self.draft = next;
        self.remark(&path, new, given);
        Ok(format!("{} {path}.", if tool == Tool::Delete { "Deleted" } else { "Wrote" }))
    }

    fn rename(&mut self, given: Arguments) -> Result<String> {
        let visible = self.veil.without_hidden(&self.draft);
        let renamed = self.host.renamed(&visible, given.text("symbol"), given.text("new_name"))?;
        let paths = visible.differences(&renamed);
        let next = self.draft.with_paths_of(&renamed, &|path| paths.contains(&path));
        for path in &paths {
            self.host.may_write(&next, path)?;
        }
        self.draft = next;
        paths.iter().for_each(|path| self.remark(path, given.text("new_name"), given));
        Ok(format!("Renamed it in {}.", paths.join(", ")))
    }

    fn remark(&mut self, file: &str, text: &str, given: Arguments) {
        let reason = gist(given.text("reason"), 300);
        self.remarks.push(Remark {
            file: file.to_owned(),
            text: text.to_owned(),
            reason,
            finding: None,
        });
    }
}

/// From the root, without `.` and `..`. `None` if it starts or leads elsewhere.
fn inside(typed: &str) -> Option<String> {
    if typed.starts_with(['/', '~']) && typed != "/" || typed.contains(['\0', '\\']) {
        return None;
    }
    let mut parts = Vec::new();
    for part in typed.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." {
            parts.pop()?;
        } else {
            parts.push(part);
        }
    }
    Some(parts.join("/"))
}

pub(crate) fn refused(why: impl Into<String>) -> Error {
    Error::new(ErrorKind::Refused, why, "")
}
