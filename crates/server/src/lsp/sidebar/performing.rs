//! Takes a step, by way of the method table.

use std::sync::Arc;

use afterpass_protocol::methods::{
    CancelSession, Decide, Dismiss, GetEvidence, ResumeSession, SetEditScope, StartSession,
};
use afterpass_protocol::{
    Act, Acted, ApproveCommand, ChangeSpec, Confirm, Decision, EditScope, Error, ErrorKind,
    GetPatch, ListRuns, Purpose, SessionSettings,
};
use lsp_types::{MessageType, Url};
use serde_json::json;
use tower_lsp::jsonrpc::{self, Result};

use super::scope::entry_for;
use super::step::{Step, Token};
use crate::connection::message;
use crate::lsp::editor::Editor;
use crate::lsp::view::View;
use crate::lsp::worktree::Worktree;
use crate::lsp::{actions, diagnostics, documents};

struct Actor<'a> {
    editor: &'a Arc<Editor>,
    worktree: &'a Worktree,
}

pub async fn act(editor: &Arc<Editor>, act: Act) -> Result<Acted> {
    let Token(root, step) = serde_json::from_str(&act.token)
        .map_err(|_| jsonrpc::Error::invalid_params("`token` is not that of an action"))?;
    let worktree = editor.worktree_of(&root).filter(|it| it.root() == root);
    let worktree = worktree.ok_or_else(|| {
        refused(format!("{} has left the workspace", root.display()), "Add it again.")
    })?;
    let acted = Actor { editor, worktree: &worktree }.take(step, act).await;
    worktree.feed.session_may_have_changed();
    acted
}

fn refused(cause: String, remedy: &str) -> jsonrpc::Error {
    message::failed(Error::new(ErrorKind::Refused, cause, remedy))
}

impl Actor<'_> {
    async fn take(&self, step: Step, act: Act) -> Result<Acted> {
        let (editor, caller, change) =
            (self.editor, self.worktree.caller.clone(), ChangeSpec::Auto);
        let text = act.text.filter(|text| !text.trim().is_empty());
        match step {
            Step::Start(lines) => self.start(lines, act.settings, act.selected_run).await?,
            Step::Cancel(id) => {
                drop(editor.ask(CancelSession { caller, session: Some(id) }).await?)
            }
            Step::Resume(id) => self.resume(id, None).await?,
            Step::Answer(id, option) => {
                let answer = option
                    .or(text)
                    .ok_or_else(|| refused("the answer is empty".into(), "Type one."))?;
                self.resume(id, Some(answer)).await?;
            }
            Step::Diff(id, file) => {
                let mut diff = editor.ask(GetPatch { caller, session: Some(id) }).await?.files;
                diff.retain(|it| file.as_ref().is_none_or(|file| it.file == *file));
                return Ok(Acted { diff, edit: None });
            }
            Step::Approve { session, is_tested } => {
                self.decide(session, Decision::Apply, !is_tested).await?
            }
            Step::Reject(id) => self.decide(id, Decision::Reject, false).await?,
            Step::Undo(id) => self.decide(id, Decision::Undo, false).await?,
            Step::Command { session, number, is_allowed: approved } => {
                editor
                    .ask(ApproveCommand { caller, session: Some(session), number, approved })
                    .await?;
            }
            Step::Fix(id) => return self.fix(&id).await,
            Step::Dismiss(finding) => {
                editor
                    .ask(Dismiss {
                        caller,
                        change,
                        finding,
                        reason: text,
                        share: false,
                        report: None,
                    })
                    .await?;
            }
            Step::Confirm(finding) => {
                editor.ask(Confirm { caller, change, finding, share: false, report: None }).await?;
                editor
                    .tell(MessageType::INFO, "the finding now counts as real, for calibration.")
                    .await;
            }
            Step::AddPaths => {
                let entries = act.paths.iter().map(|uri| self.entry(uri)).collect::<Result<_>>()?;
                self.edit_scope(entries, Vec::new(), true).await?;
            }
            Step::AddLines(lines) => {
                self.require_saved()?;
                self.edit_scope(vec![lines], Vec::new(), false).await?;
            }
            Step::Include(entry) => drop(self.edit_scope(vec![entry], Vec::new(), true).await?),
            Step::Remove(entry) => drop(self.edit_scope(Vec::new(), vec![entry], true).await?),
        }
        Ok(Acted::default())
    }

    async fn start(
        &self,
        lines: Option<String>,
        mut settings: SessionSettings,
        run: Option<String>,
    ) -> Result<()> {
        self.require_saved()?;
        let (caller, change) = (self.worktree.caller.clone(), ChangeSpec::Auto);
        if let Some(name) = run.filter(|_| settings.runs.is_empty()) {
            let listed = self
                .editor
                .ask(ListRuns { caller: caller.clone(), change: change.clone() })
                .await?;
            let why_not = match listed.runs.iter().find(|it| it.name == name) {
                None => Some("is not stored as a project file"),
                Some(it) if it.purpose != Purpose::Tests || !it.runnable => {
                    Some("runs no tests here")
                }
                Some(_) => None,
            };
            match why_not {
                None => settings.runs.push(name),
                Some(why) => {
                    let words = format!("`{name}` {why}, so the session takes the usual runs.");
                    self.editor.tell(MessageType::WARNING, &words).await;
                }
            }
        }
        let settings =
            SessionSettings { scope: lines.into_iter().collect(), attended: true, ..settings };
        self.editor.ask(StartSession { caller, change, settings }).await.map(drop)
    }

    /// What the person has added to the scope since joins it, and so does what the session asked
    /// for, unless the person only answers a question.
    async fn resume(&self, id: String, answer: Option<String>) -> Result<()> {
        self.require_saved()?;
        let (caller, session) = (self.worktree.caller.clone(), Some(id));
        let packet = self
            .editor
            .ask(GetEvidence { caller: caller.clone(), session: session.clone() })
            .await?;
        let added = self.edit_scope(Vec::new(), Vec::new(), true).await?.entries;
        let asked_for = if answer.is_some() { Vec::new() } else { packet.suggested_scope };
        let (old, mut scope) = (packet.scope, [asked_for, added.clone()].concat());
        if !scope.is_empty() {
            let changed = packet.report.change.files.iter().filter(|_| old.changed_files);
            scope.extend(changed.map(|file| entry_for(file)).chain(old.entries));
            scope.retain(|entry| !old.excluded.contains(entry) || added.contains(entry));
            scope.sort();
            scope.dedup();
        }
        // A budget that is used up would stop it again at once.
        let is_spent = |reason| packet.stop_reasons.contains(&reason);
        let tokens = packet
            .settings
            .budget
            .tokens
            .filter(|_| is_spent(afterpass_protocol::StopReason::TokenBudget));
        let cost_usd = packet
            .settings
            .budget
            .cost_usd
            .filter(|_| is_spent(afterpass_protocol::StopReason::CostBudget));
        let request = ResumeSession {
            caller,
            session,
            scope,
            seconds: None,
            attempts: None,
            tokens,
            cost_usd,
            answer,
            attended: true,
        };
        self.editor.ask(request).await.map(drop)
    }

    async fn decide(&self, id: String, decision: Decision, unverified: bool) -> Result<()> {
        let request = Decide {
            caller: self.worktree.caller.clone(),
            session: Some(id),
            decision,
            unverified,
        };
        let decided = self.editor.ask(request).await?;
        if !decided.merged.is_empty() {
            let words =
                format!("the patch was merged with your edits of {}.", decided.merged.join(", "));
            self.editor.tell(MessageType::INFO, &words).await;
        }
        Ok(())
    }

    /// For the text as it is now, which may be newer than the sidebar.
    async fn fix(&self, id: &str) -> Result<Acted> {
        let mut view = View::now(self.editor, self.worktree);
        let analysis = diagnostics::analyse(self.editor, self.worktree, &view, |_| {}).await;
        let analysis = analysis.map_err(message::failed)?;
        let is_same = View::now(self.editor, self.worktree).documents == view.documents;
        let fix = analysis
            .findings
            .iter()
            .find(|it| it.id == id && is_same)
            .and_then(|it| it.fix.as_ref());
        let fix = fix.ok_or_else(|| {
            refused("the code has changed since that finding".into(), "Look again.")
        })?;
        Ok(Acted {
            diff: Vec::new(),
            edit: Some(json!(actions::edit(self.editor, &mut view, fix))),
        })
    }

    async fn edit_scope(
        &self,
        add: Vec<String>,
        remove: Vec<String>,
        keep_changed_files: bool,
    ) -> Result<EditScope> {
        let caller = self.worktree.caller.clone();
        Ok(self
            .editor
            .ask(SetEditScope { caller, session: None, add, remove, keep_changed_files })
            .await?
            .scope)
    }

    fn entry(&self, uri: &str) -> Result<String> {
        let path = Url::parse(uri).ok().as_ref().and_then(documents::real_path);
        let file = path.as_ref().and_then(|path| View::now(self.editor, self.worktree).file(path));
        let outside = || {
            refused(
                format!(
                    "{} is not in {}",
                    uri.trim_start_matches("file://"),
                    self.worktree.root().display()
                ),
                "Choose a file or a folder of the repository.",
            )
        };
        let entry = entry_for(&file.ok_or_else(outside)?);
        Ok(if path.is_some_and(|it| it.is_dir()) && entry != "/" { entry + "/" } else { entry })
    }

    /// A session reads the disk, and would be about other text than the person sees.
    fn require_saved(&self) -> Result<()> {
        let view = View::now(self.editor, self.worktree);
        match view.documents.dirty().first().and_then(|path| view.file(path)) {
            Some(file) => {
                Err(refused(format!("{file} has unsaved changes"), "Save it, then try again."))
            }
            None => Ok(()),
        }
    }
}
