//! Keeps a plugin's sidebar up to date, so that the plugin only has to draw it.

mod evidence;
mod findings;
mod item;
mod performing;
mod scope;
mod session;
mod status;
mod step;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use afterpass_protocol::methods::{GetEvidence, GetSession, ListDismissals, SetEditScope};
use afterpass_protocol::notifications::{Activity, Notification, SessionChanged};
use afterpass_protocol::{
    Action, ActionKind, EditScope, Error, ErrorKind, FolderSkipped, Packet, Result, Section,
    SectionKind, SessionState, SessionSummary, Sidebar, SidebarChanged,
};
use afterpass_wording::{Origin, View as Wording};
use serde_json::json;
use tokio::sync::Notify;
use tower_lsp::jsonrpc::{self, Request};
use tower_service::Service;

pub use self::performing::act;
pub use self::step::Step;
use super::diagnostics::Analysis;
use super::editor::{Editor, lock};
use super::view::View;
use super::worktree::Worktree;

/// So that a burst of news makes one sidebar.
const GATHERING: Duration = Duration::from_millis(40);
/// While a session runs, its clock does.
const TICK: Duration = Duration::from_secs(1);

/// What reaches a worktree's sidebar from elsewhere.
#[derive(Default)]
pub struct Feed {
    news: Notify,
    is_session_known: AtomicBool,
    analysis: Mutex<Option<Result<Arc<Analysis>>>>,
    /// With the id of its session.
    activity: Mutex<Option<(String, Activity)>>,
}

/// What the worktree's daemon says.
#[derive(Default)]
struct Known {
    session: Option<(SessionSummary, Packet)>,
    /// The running session's, or else the next one's.
    scope: Option<EditScope>,
    dismissed: Vec<String>,
    fault: Option<Error>,
}

/// All that a sidebar is made from.
struct Sight<'a> {
    known: &'a Known,
    analysis: Option<Result<Arc<Analysis>>>,
    activity: Option<Activity>,
    view: View,
    root: &'a Path,
    is_restricted: bool,
}

impl Feed {
    pub fn session_may_have_changed(&self) {
        self.is_session_known.store(false, Ordering::Relaxed);
        self.news.notify_one();
    }

    pub fn analysed(&self, analysis: Result<Arc<Analysis>>) {
        *lock(&self.analysis) = Some(analysis);
        self.news.notify_one();
    }

    pub fn heard(&self, changed: &SessionChanged) {
        if changed.activity.is_some() || changed.state != SessionState::Running {
            *lock(&self.activity) =
                changed.activity.clone().map(|it| (changed.session.clone(), it));
        }
        self.session_may_have_changed();
    }
}

pub async fn publish(editor: Arc<Editor>, worktree: Arc<Worktree>) {
    if editor.settings().has_sidebar {
        worktree.removed.run_until_cancelled(keep_up(&editor, &worktree)).await;
        send(&editor, &worktree, None).await;
    }
}

async fn keep_up(editor: &Arc<Editor>, worktree: &Worktree) {
    let (feed, mut known, mut sent) = (&worktree.feed, Known::default(), None);
    // What had ended before the editor came is no news.
    let (mut ended, mut endings) = (None, 0);
    loop {
        if !feed.is_session_known.swap(true, Ordering::Relaxed) {
            known = fetch(editor, worktree).await;
        }
        let summary = known.session.as_ref().map(|it| &it.0);
        let is_running = summary.is_some_and(|it| it.state == SessionState::Running);
        let ending =
            summary.filter(|_| !is_running).map(|it| (it.session.clone(), it.budget.spent.seconds));
        endings += usize::from(sent.is_some() && ending.is_some() && ending != ended);
        ended = ending;
        let activity = lock(&feed.activity)
            .clone()
            .filter(|it| summary.is_some_and(|own| own.session == it.0));
        let sight = Sight {
            known: &known,
            analysis: lock(&feed.analysis).clone(),
            activity: activity.map(|it| it.1),
            view: View::now(editor, worktree),
            root: worktree.root(),
            is_restricted: editor.settings().is_restricted,
        };
        let sidebar = Some(sight.sidebar(endings));
        if sidebar != sent {
            sent.clone_from(&sidebar);
            send(editor, worktree, sidebar).await;
        }
        tokio::select! {
            () = feed.news.notified() => tokio::time::sleep(GATHERING).await,
            () = tokio::time::sleep(TICK), if is_running => feed.is_session_known.store(false, Ordering::Relaxed),
        }
    }
}

async fn fetch(editor: &Arc<Editor>, worktree: &Worktree) -> Known {
    let (caller, mut known) = (|| worktree.caller.clone(), Known::default());
    let asked = async {
        let (add, remove) = Default::default();
        let scope = SetEditScope {
            caller: caller(),
            session: None,
            add,
            remove,
            keep_changed_files: false,
        };
        let dismissals = editor.ask(ListDismissals { caller: caller() }).await;
        known.dismissed =
            dismissals.iter().flat_map(|it| &it.dismissals).map(|it| it.id.clone()).collect();
        let scope = editor.ask(scope).await.map(|it| it.scope);
        known.scope = scope.clone().ok();
        let mut summary = editor.ask(GetSession { caller: caller(), session: None }).await?;
        let packet = editor
            .ask(GetEvidence { caller: caller(), session: Some(summary.session.clone()) })
            .await?;
        // It has ended between the two answers.
        if summary.state != packet.state {
            summary =
                editor.ask(GetSession { caller: caller(), session: Some(summary.session) }).await?;
        }
        if summary.state == SessionState::Running {
            known.scope = Some(summary.scope.clone());
        }
        known.session = Some((summary, packet));
        scope.map(drop).or_else(|error| if known.scope.is_some() { Ok(()) } else { Err(error) })
    };
    let fault = asked.await.err().map(cause);
    // A worktree without a session is no fault.
    Known { fault: fault.filter(|it| it.kind != ErrorKind::Usage), ..known }
}

fn cause(failure: jsonrpc::Error) -> Error {
    let error = failure.data.and_then(|data| serde_json::from_value(data).ok());
    error.unwrap_or_else(|| Error::internal(failure.message))
}

async fn send(editor: &Editor, worktree: &Worktree, sidebar: Option<Sidebar>) {
    let uri = View::now(editor, worktree).uri("");
    let changed =
        SidebarChanged { worktree: uri.as_str().trim_end_matches('/').to_owned(), sidebar };
    notify(editor, changed).await;
}

pub async fn skip(editor: &Editor, skipped: FolderSkipped) {
    if editor.settings().has_sidebar {
        notify(editor, skipped).await;
    }
}

async fn notify<N: Notification>(editor: &Editor, params: N) {
    let notification = Request::build(N::NAME).params(json!(params)).finish();
    // It fails only when the client has left.
    editor.client.clone().call(notification).await.ok();
}

impl Sight<'_> {
    fn sidebar(&self, endings: usize) -> Sidebar {
        let sections = [
            (SectionKind::Session, "Session", self.session()),
            (SectionKind::Findings, "Findings", self.findings()),
            (SectionKind::Scope, "Edit scope", self.scope()),
            (SectionKind::Attempts, "Attempts", self.attempts()),
            (SectionKind::Evidence, "Evidence", self.evidence()),
        ];
        let sections = sections.map(|(kind, title, mut items)| {
            item::name_all(&mut items, &kind.to_string());
            Section { kind, title: title.to_owned(), items }
        });
        let offered = sections
            .iter()
            .filter(|it| matches!(it.kind, SectionKind::Session | SectionKind::Scope));
        let mut actions: Vec<Action> = Vec::new();
        for action in offered.flat_map(|it| &it.items).flat_map(|it| &it.actions) {
            if action.kind != ActionKind::RemoveFromScope
                && actions.iter().all(|it| it.kind != action.kind)
            {
                actions.push(action.clone());
            }
        }
        Sidebar {
            name: self.root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            session: self.packet().map(|it| it.session.clone()),
            status: self.status(),
            changed: self.changed_files().map(|file| self.view.uri(file).into()).collect(),
            uncovered: self.uncovered(),
            notice: self.notice(endings, &actions),
            sections: sections.into(),
            actions,
        }
    }

    fn summary(&self) -> Option<&SessionSummary> {
        self.known.session.as_ref().map(|it| &it.0)
    }

    fn packet(&self) -> Option<&Packet> {
        self.known.session.as_ref().map(|it| &it.1)
    }

    fn wording(&self) -> Option<Wording<'_>> {
        self.packet().map(|it| Wording {
            report: &it.report,
            origin: Origin::Show(it),
            fail_on: it.settings.fail_on,
        })
    }

    fn is_running(&self) -> bool {
        self.packet().is_some_and(|it| it.state == SessionState::Running)
    }

    fn is_stale(&self) -> bool {
        self.wording().is_some_and(|it| afterpass_wording::verdict::is_stale(&it))
    }

    fn analysis(&self) -> Option<&Analysis> {
        self.analysis.as_ref()?.as_deref().ok()
    }

    fn changed_files(&self) -> impl Iterator<Item = &String> {
        let change = self.analysis().map(|it| &it.change).into_iter();
        change.flat_map(|change| change.files.iter().filter(|it| !change.deleted.contains(it)))
    }

    fn action(&self, step: Step) -> Action {
        step.action(self.root)
    }
}
