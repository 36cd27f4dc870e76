//! Work-done progress, for clients that can show it.

use std::sync::Arc;

use afterpass_protocol::notifications::Activity;
use lsp_types::request::WorkDoneProgressCreate;
use lsp_types::*;
use tokio::sync::watch;

use super::diagnostics::plain;
use super::editor::Editor;

/// Ends when it is dropped. A slow client gets only the latest report.
pub struct Progress(watch::Sender<Status>);

#[derive(Clone, Default)]
pub struct Status {
    message: Option<String>,
    percentage: Option<u32>,
}

impl Progress {
    /// With a `token`, the user may cancel the work, and the client then names that token.
    pub fn begin(editor: &Arc<Editor>, title: &str, token: Option<String>) -> Self {
        let (sender, reports) = watch::channel(Status::default());
        if editor.settings().shows_progress {
            let begin = WorkDoneProgressBegin {
                title: title.into(),
                cancellable: Some(token.is_some()),
                message: None,
                percentage: token.is_none().then_some(0),
            };
            let token =
                token.unwrap_or_else(|| format!("afterpass/{}", editor.client.next_request_id()));
            let showing = show(Arc::clone(editor), ProgressToken::String(token), begin, reports);
            // Not ended by `shutdown`: tower-lsp panics on the answer to a request that was dropped.
            editor.runtime.spawn(editor.closed.clone().run_until_cancelled_owned(showing));
        }
        Self(sender)
    }

    pub fn report(&self, status: Status) {
        self.0.send_replace(status);
    }
}

async fn show(
    editor: Arc<Editor>,
    token: ProgressToken,
    begin: WorkDoneProgressBegin,
    mut reports: watch::Receiver<Status>,
) {
    let create = WorkDoneProgressCreateParams { token: token.clone() };
    if editor.client.send_request::<WorkDoneProgressCreate>(create).await.is_err() {
        return;
    }
    let send = |step| {
        let params =
            ProgressParams { token: token.clone(), value: ProgressParamsValue::WorkDone(step) };
        editor.client.send_notification::<notification::Progress>(params)
    };
    let has_percentage = begin.percentage.is_some();
    send(WorkDoneProgress::Begin(begin)).await;
    while reports.changed().await.is_ok() {
        let Status { message, percentage } = reports.borrow_and_update().clone();
        let percentage = percentage.filter(|_| has_percentage);
        send(WorkDoneProgress::Report(WorkDoneProgressReport {
            cancellable: None,
            message,
            percentage,
        }))
        .await;
    }
    send(WorkDoneProgress::End(WorkDoneProgressEnd::default())).await;
}

impl Status {
    pub fn of(activity: &Activity) -> Self {
        let percentage = match activity {
            Activity::Indexing { done, total } => (done * 100).checked_div(*total),
            _ => None,
        };
        let percentage = percentage.map(|share| share.min(100) as u32);
        Self { message: Some(plain(&activity.to_string())), percentage }
    }
}
