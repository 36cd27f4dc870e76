//! Findings as diagnostics, kept up to date for as long as a worktree is in the workspace.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use afterpass_protocol::notifications::Activity;
use afterpass_protocol::{Category, ChangeSummary, Error, Finding, Result, Severity};
use afterpass_session::Project;
use lsp_types::*;
use serde_json::json;
use tokio::sync::watch;
use tokio::time::Instant;

use super::documents::Documents;
use super::editor::{Editor, lock};
use super::progress::{Progress, Status};
use super::view::View;
use super::worktree::Worktree;

/// After the first, an analysis shows progress only once it has taken this long.
const UNNOTICED: Duration = Duration::from_millis(500);
/// Dismissals are kept outside the worktree, and another process may write them.
const DISMISSALS_PAUSE: Duration = Duration::from_secs(1);

pub struct Analysis {
    pub documents: Documents,
    pub findings: Vec<Finding>,
    pub change: ChangeSummary,
}

/// The diagnostics of each file, with the version of its document if it is open.
type Sets = BTreeMap<Url, (Option<i32>, Vec<Diagnostic>)>;

struct Publisher<'a> {
    editor: &'a Arc<Editor>,
    worktree: &'a Worktree,
    published: Sets,
    told: Option<Error>,
}

pub async fn publish(editor: Arc<Editor>, worktree: Arc<Worktree>) {
    let mut publisher =
        Publisher { editor: &editor, worktree: &worktree, published: Sets::new(), told: None };
    let work = async {
        let caller = worktree.caller.clone();
        let project = editor.blocking(|_| Project::open(caller)).await;
        // In this order, so that no dismissal falls between the first look and the first analysis.
        tokio::join!(biased; watch_dismissals(project, &worktree), publisher.keep_up())
    };
    worktree.removed.run_until_cancelled(work).await;
    publisher.send(Sets::new()).await;
}

pub async fn analyse(
    editor: &Editor,
    worktree: &Worktree,
    view: &View,
    progress: impl Fn(Activity) + Send + Sync + 'static,
) -> Result<Arc<Analysis>> {
    let (live, buffers) = (Arc::clone(&worktree.live), view.buffers());
    let report = editor.blocking(move |cancel| live.diagnose(&buffers, cancel, &progress)).await?;
    Ok(Arc::new(Analysis {
        documents: view.documents.clone(),
        findings: report.findings,
        change: report.change,
    }))
}

impl Publisher<'_> {
    async fn keep_up(&mut self) {
        let (mut edits, mut ticks) =
            (self.editor.documents.subscribe(), self.worktree.live.changes());
        let mut patience = Duration::ZERO;
        loop {
            ticks.mark_unchanged();
            let view = View::now(self.editor, self.worktree);
            let analysed = view.documents.clone();
            let is_shown = self.renew(view, patience).await;
            patience = UNNOTICED;
            tokio::select! {
                () = self.settled(&mut edits, analysed, is_shown) => {}
                Ok(()) = ticks.changed() => self.worktree.feed.session_may_have_changed(),
                () = self.worktree.refreshed.notified() => {}
            }
            *lock(&self.worktree.analysis) = None;
        }
    }

    /// Returns once there is something new to show, and the typing has paused.
    async fn settled(
        &self,
        edits: &mut watch::Receiver<Documents>,
        mut seen: Documents,
        is_shown: bool,
    ) {
        let debounce = self.editor.settings().debounce;
        let mut due = (!is_shown).then(|| Instant::now() + debounce);
        loop {
            edits.mark_unchanged();
            let documents = View::now(self.editor, self.worktree).documents;
            if documents != seen {
                if debounce.is_zero() || !documents.0.keys().eq(seen.0.keys()) {
                    return;
                }
                (seen, due) = (documents, Some(Instant::now() + debounce));
            }
            let Some(due) = due else {
                edits.changed().await.ok();
                continue;
            };
            if tokio::time::timeout_at(due, edits.changed()).await.is_err() {
                return;
            }
        }
    }

    /// False if the documents changed meanwhile, so that nothing could be shown.
    async fn renew(&mut self, mut view: View, patience: Duration) -> bool {
        let (editor, began, shown) = (Arc::clone(self.editor), Instant::now(), OnceLock::new());
        let begin = move || Progress::begin(&editor, "Indexing", None);
        if patience.is_zero() {
            shown.get_or_init(&begin);
        }
        let progress = move |activity| {
            if began.elapsed() >= patience {
                shown.get_or_init(&begin).report(Status::of(&activity));
            }
        };
        let analysis = analyse(self.editor, self.worktree, &view, progress).await;
        if View::now(self.editor, self.worktree).documents != view.documents {
            return false;
        }
        let open =
            view.documents.0.values().map(|it| (it.uri.clone(), (Some(it.version), Vec::new())));
        let mut sets: Sets = open.collect();
        self.worktree.feed.analysed(analysis.clone());
        match analysis {
            Ok(analysis) => {
                for finding in &analysis.findings {
                    let set = sets.entry(view.uri(&finding.file)).or_default();
                    set.1.push(diagnostic(&mut view, finding));
                }
                (*lock(&self.worktree.analysis), self.told) = (Some(analysis), None);
            }
            Err(error) if self.told.as_ref() == Some(&error) => {}
            // Half-typed settings are wrong at every key.
            Err(_) if self.told.is_some() && !view.documents.dirty().is_empty() => {}
            Err(error) => self.editor.tell_error(self.told.insert(error)).await,
        }
        self.send(sets).await;
        true
    }

    async fn send(&mut self, sets: Sets) {
        let client = &self.editor.client;
        // Clearing comes first: two spellings of a URI may be one file to the editor.
        let gone =
            self.published.iter().filter(|(uri, old)| !sets.contains_key(uri) && !old.1.is_empty());
        for (uri, _) in gone {
            client.publish_diagnostics(uri.clone(), Vec::new(), None).await;
        }
        self.published.retain(|uri, _| sets.contains_key(uri));
        for (uri, set) in sets {
            if self.published.insert(uri.clone(), set.clone()).as_ref() != Some(&set) {
                client.publish_diagnostics(uri, set.1, set.0).await;
            }
        }
    }
}

async fn watch_dismissals(project: Result<Project>, worktree: &Worktree) {
    // The analysis fails for the same reason, and tells of it.
    let Ok(project) = project else { return };
    // Not their content: an analysis may have seen a dismissal that was undone before the next look.
    let mut known = project.dismissals_stamp();
    loop {
        tokio::time::sleep(DISMISSALS_PAUSE).await;
        if std::mem::replace(&mut known, project.dismissals_stamp()) != known {
            worktree.refresh();
        }
    }
}

pub fn diagnostic(view: &mut View, finding: &Finding) -> Diagnostic {
    let related = finding.places().into_iter().map(|related| DiagnosticRelatedInformation {
        location: view.location(&related.file, related.line, 1, u32::MAX),
        message: plain(&related.note),
    });
    let related: Vec<_> = related.collect();
    let sentences = [&finding.claim, &finding.evidence, &finding.suggested_fix];
    let sentences = sentences.into_iter().filter(|it| !it.is_empty()).map(|it| plain(it));
    Diagnostic {
        range: view.range(finding),
        severity: Some(match finding.severity {
            Severity::Critical | Severity::High => DiagnosticSeverity::ERROR,
            Severity::Medium => DiagnosticSeverity::WARNING,
            Severity::Low => DiagnosticSeverity::INFORMATION,
        }),
        code: Some(NumberOrString::String(finding.rule.clone())),
        code_description: None,
        source: Some("afterpass".into()),
        message: sentences.collect::<Vec<_>>().join("\n"),
        related_information: (!related.is_empty()).then_some(related),
        tags: (finding.category == Category::DeadCode).then(|| vec![DiagnosticTag::UNNECESSARY]),
        data: Some(json!({"id": finding.id})),
    }
}

/// Findings quote code, and some editors draw on a terminal.
pub fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}
