//! One tool call's way to the method table, with its progress and its cancellation.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use afterpass_protocol::methods::Method;
use afterpass_protocol::notifications::Progress;
use afterpass_protocol::{Caller, Error, ErrorKind, Result};
use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;

use super::Tools;
use crate::Client;

/// Clients give up on a call that is silent for long, as a test run is.
const HEARTBEAT: Duration = Duration::from_secs(10);

static CALLS: AtomicU64 = AtomicU64::new(0);

pub struct Link<'a> {
    pub tools: &'a Tools,
    pub context: RequestContext<RoleServer>,
}

impl Link<'_> {
    /// `request` gets the caller and a progress token. Each call attaches anew, so it finds the
    /// daemon of its own folder, or starts one if that has died.
    pub async fn ask<M: Method>(
        &self,
        folder: Option<&Path>,
        request: impl FnOnce(Caller, Option<String>) -> M,
    ) -> Result<M::Result> {
        let caller = self.caller(folder)?;
        let client = Arc::new(Client::attach(&caller, self.tools.no_daemon).await?);
        *self.tools.attached.lock().unwrap_or_else(PoisonError::into_inner) = Some(client.clone());

        // Every client of the daemon hears every token.
        let token = format!("mcp-{}-{}", std::process::id(), CALLS.fetch_add(1, Ordering::Relaxed));
        let (relay, cwd) = (self.relay_progress(&client, &token), caller.cwd.clone());
        let cancelled =
            || Err(Error::new(ErrorKind::Cancelled, "cancelled", "Call the tool again."));
        let result = tokio::select! {
            biased;
            () = self.context.ct.cancelled() => cancelled(),
            () = self.tools.closing.cancelled() => cancelled(),
            () = relay => cancelled(),
            result = client.call(request(caller, Some(token.clone()))) => result,
        };
        client.close().await;
        result.map_err(|mut error| {
            if error.kind == ErrorKind::Repository {
                let cwd = cwd.display();
                error.remedy +=
                    &format!(" If {cwd} is not the project, pass its path as `folder`.");
            }
            error
        })
    }

    fn caller(&self, folder: Option<&Path>) -> Result<Caller> {
        let mut caller = self.tools.caller.clone();
        let Some(folder) = folder else { return Ok(caller) };
        let found = caller.cwd.join(folder).canonicalize().ok();
        caller.cwd = found.filter(|it| it.is_dir() && it.to_str().is_some()).ok_or_else(|| {
            let cause = format!("there is no folder {}", caller.cwd.join(folder).display());
            Error::new(ErrorKind::Usage, cause, "Pass the project's absolute path as `folder`.")
        })?;
        Ok(caller)
    }

    /// Ends only if the agent can no longer be reached.
    async fn relay_progress(&self, client: &Client, token: &str) {
        let Some(agents_token) = self.context.meta.get_progress_token() else {
            return std::future::pending().await;
        };
        let (mut updates, mut message) = (client.subscribe(), "Reading the change".to_owned());
        for step in 1u32.. {
            let update = ProgressNotificationParam::new(agents_token.clone(), step.into());
            if self.context.peer.notify_progress(update.with_message(&message)).await.is_err() {
                return;
            }
            let next = async {
                loop {
                    match updates.next::<Progress>().await {
                        Some(update) if update.token == token => {
                            return update.activity.to_string();
                        }
                        Some(_) => {}
                        // If the daemon is gone, the call is about to say so.
                        None => tokio::time::sleep(Duration::from_millis(100)).await,
                    }
                }
            };
            message = tokio::time::timeout(HEARTBEAT, next).await.unwrap_or(message);
        }
    }
}
