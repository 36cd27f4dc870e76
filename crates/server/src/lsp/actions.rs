//! Code actions: a finding's fix and its dismissal, and what can be done with a selection.

use std::collections::BTreeMap;

use afterpass_protocol::{Action, Error, ErrorKind, Finding, Fix, Safety};
use lsp_types::*;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{self, ErrorCode};

use super::diagnostics::{self, plain};
use super::editor::{Editor, lock};
use super::sidebar::Step;
use super::view::View;
use super::worktree::Worktree;
use super::{commands, documents};
use crate::connection::message;

pub const KINDS: [CodeActionKind; 2] = [CodeActionKind::QUICKFIX, ON_SELECTION];
const ON_SELECTION: CodeActionKind = CodeActionKind::new("refactor.rewrite.afterpass");
/// A command of the client's own.
const PERFORM: &str = "afterpass.perform";

pub async fn offer(
    editor: &Editor,
    params: CodeActionParams,
) -> jsonrpc::Result<CodeActionResponse> {
    let CodeActionParams { text_document: TextDocumentIdentifier { uri }, range, context, .. } =
        params;
    let Some(path) = documents::real_path(&uri) else { return Ok(Vec::new()) };
    let Some(worktree) = editor.worktree_of(&path) else { return Ok(Vec::new()) };
    let is_wanted = |kind: CodeActionKind| {
        let includes = |wanted: &CodeActionKind| {
            wanted.as_str().is_empty()
                || format!("{}.", kind.as_str()).starts_with(&format!("{}.", wanted.as_str()))
        };
        context.only.as_ref().is_none_or(|only| only.iter().any(includes))
    };
    let (mut view, mut actions) = (View::now(editor, &worktree), Vec::new());

    if is_wanted(CodeActionKind::QUICKFIX) {
        let latest = lock(&worktree.analysis).clone().filter(|it| it.documents == view.documents);
        let analysis = match latest {
            Some(analysis) => Some(analysis),
            // The diagnostics tell of a check that fails, and once is enough.
            None => diagnostics::analyse(editor, &worktree, &view, |_| {}).await.ok(),
        };
        if View::now(editor, &worktree).documents != view.documents {
            let error =
                Error::new(ErrorKind::Conflict, "a document changed meanwhile", "Ask again.");
            return Err(message::coded(ErrorCode::ContentModified, error));
        }
        let file = view.file(&path);
        let findings = analysis.iter().flat_map(|it| &it.findings);
        for finding in findings.filter(|finding| Some(&finding.file) == file.as_ref()) {
            let place = view.range(finding);
            // Anywhere on its lines will do: not every editor can point at a column.
            if place.start.line <= last_line(range) && range.start.line <= last_line(place) {
                actions.extend(for_finding(editor, &worktree, &mut view, finding));
            }
        }
        actions.sort_by_key(|action: &CodeAction| action.edit.is_none());
    }
    if let Some(file) =
        view.file(&path).filter(|_| range.start != range.end && is_wanted(ON_SELECTION))
    {
        let (first, last) = view.lines(&file).selected(range);
        let (lines, selection) =
            (format!("{file}:{first}-{last}"), json!({"uri": uri, "range": range}));
        let offers = [
            (
                "clean up this selection",
                commands::CLEAN_SELECTION,
                Step::Start(Some(lines.clone())),
            ),
            (
                "add this selection to the edit scope",
                commands::ADD_TO_EDIT_SCOPE,
                Step::AddLines(lines),
            ),
        ];
        let offers = offers.into_iter().skip(editor.settings().is_restricted.into());
        actions.extend(offers.map(|(title, name, step)| {
            let plain =
                command(ON_SELECTION, format!("Afterpass: {title}"), name, selection.clone());
            for_client(editor, plain, step.action(worktree.root()))
        }));
    }
    Ok(actions.into_iter().map(CodeActionOrCommand::CodeAction).collect())
}

/// A range that ends at the start of a line does not touch that line.
fn last_line(Range { start, end }: Range) -> u32 {
    end.line - u32::from(end.character == 0 && end.line > start.line)
}

fn for_finding(
    editor: &Editor,
    worktree: &Worktree,
    view: &mut View,
    finding: &Finding,
) -> Vec<CodeAction> {
    let diagnostics = Some(vec![diagnostics::diagnostic(view, finding)]);
    let fix = finding.fix.as_ref().filter(|fix| fix.moves.is_empty()).map(|fix| CodeAction {
        title: plain(finding.suggested_fix.trim_end_matches('.')),
        kind: Some(CodeActionKind::QUICKFIX),
        edit: Some(edit(editor, view, fix)),
        is_preferred: Some(fix.safety == Safety::Safe),
        ..Default::default()
    });
    let title = format!("Afterpass: dismiss {} ({})", finding.rule, finding.id);
    let argument = json!({"uri": view.uri(&finding.file), "finding": finding.id});
    let dismiss = command(CodeActionKind::QUICKFIX, title, commands::DISMISS, argument);
    let dismiss =
        for_client(editor, dismiss, Step::Dismiss(finding.id.clone()).action(worktree.root()));
    let actions = fix.into_iter().chain([dismiss]);
    actions.map(|action| CodeAction { diagnostics: diagnostics.clone(), ..action }).collect()
}

pub fn edit(editor: &Editor, view: &mut View, fix: &Fix) -> WorkspaceEdit {
    let mut files: BTreeMap<&str, Vec<TextEdit>> = BTreeMap::new();
    for edit in &fix.edits {
        let range = view
            .lines(&edit.file)
            .range((edit.line, edit.column), (edit.end_line, edit.end_column));
        files.entry(&edit.file).or_default().push(TextEdit::new(range, edit.new_text.clone()));
    }
    if !editor.settings().has_versioned_edits {
        return WorkspaceEdit::new(
            files.into_iter().map(|(file, edits)| (view.uri(file), edits)).collect(),
        );
    }
    let changes = files.into_iter().map(|(file, edits)| TextDocumentEdit {
        text_document: OptionalVersionedTextDocumentIdentifier {
            uri: view.uri(file),
            version: view.version(file),
        },
        edits: edits.into_iter().map(OneOf::Left).collect(),
    });
    WorkspaceEdit {
        document_changes: Some(DocumentChanges::Edits(changes.collect())),
        ..Default::default()
    }
}

fn command(kind: CodeActionKind, title: String, name: &str, argument: Value) -> CodeAction {
    let command = Some(Command::new(title.clone(), name.into(), Some(vec![argument])));
    CodeAction { title, kind: Some(kind), command, ..Default::default() }
}

/// A plugin takes the step as it does the sidebar's, and so can save first, or ask for a reason.
fn for_client(editor: &Editor, plain: CodeAction, action: Action) -> CodeAction {
    if !editor.settings().has_sidebar {
        return plain;
    }
    let command = Command::new(plain.title.clone(), PERFORM.into(), Some(vec![json!(action)]));
    CodeAction { command: Some(command), ..plain }
}
