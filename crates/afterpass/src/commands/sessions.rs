//! Following a session to its end, cancelling it, and deciding on it.

use super::{Answer, Context, Status};
use crate::approval::Prompt;
use crate::progress::Spinner;
use crate::render::{Origin, View, lists};
use crate::terminal;
use afterpass_protocol::methods::*;
use afterpass_protocol::notifications::{Activity, SessionChanged};
use afterpass_protocol::{ApproveCommand, Decision, Outcome, Result, SessionState};
use afterpass_server::Subscription;
use std::time::Duration;

/// How often a session's state is asked for, in case its notification was lost.
const POLL: Duration = Duration::from_secs(2);

impl Context {
    pub(super) async fn run_session(
        &mut self,
        request: impl Method<Result = SessionStarted>,
    ) -> Answer {
        let (spinner, changes) = (Spinner::start(), self.client.subscribe());
        let id = self.client.call(request).await?.session;
        self.follow(&id, changes, spinner).await?;
        let request = GetEvidence { caller: self.caller.clone(), session: Some(id) };
        let packet = self.client.call(request).await?;
        if let Some(error) = packet.error {
            return Err(error);
        }
        let fail_on = packet.settings.fail_on;
        let view = View { report: &packet.report, origin: Origin::Clean(&packet), fail_on };
        let status = match packet.outcome {
            Outcome::NothingToDo | Outcome::NeedsApproval => Status::Fine,
            Outcome::Handoff => Status::NeedsPerson,
        };
        Ok((self.render(&view).await?, status))
    }

    pub(super) async fn cancel(&mut self, session: Option<String>) -> Answer {
        let (caller, changes) = (self.caller.clone(), self.client.subscribe());
        let mut summary =
            self.client.call(CancelSession { caller: caller.clone(), session }).await?;
        if summary.state == SessionState::Running {
            let spinner = Spinner::start();
            spinner.stopping();
            self.follow(&summary.session, changes, spinner).await?;
            summary =
                self.client.call(GetSession { caller, session: Some(summary.session) }).await?;
        }
        self.listing(&summary, lists::cancelled(&summary, self.palette))
    }

    /// Returns once the session has ended. A signal cancels it.
    async fn follow(
        &mut self,
        id: &str,
        mut changes: Subscription,
        spinner: Spinner,
    ) -> Result<()> {
        let (caller, session) = (|| self.caller.clone(), || Some(id.to_owned()));
        let mut prompt = Prompt::default();
        loop {
            let summary = tokio::select! {
                changed = tokio::time::timeout(POLL, changes.next::<SessionChanged>()) => match changed {
                    Ok(Some(changed)) if changed.session != id => continue,
                    Ok(Some(SessionChanged { state: SessionState::Running, activity, .. }))
                        if !matches!(activity, Some(Activity::ApprovalNeeded { .. })) =>
                    {
                        activity.inspect(|activity| spinner.show(activity));
                        continue;
                    }
                    // Also on word of an end, which may be that of the run before a resumption.
                    _ => self.client.call(GetSession { caller: caller(), session: session() }).await?,
                },
                (number, approved) = prompt.answer() => {
                    let request = ApproveCommand { caller: caller(), session: session(), number, approved };
                    // It is refused if the answer comes too late, and the command is then denied.
                    self.client.call(request).await.ok();
                    spinner.set_hidden(false);
                    continue;
                }
                () = self.signals.next() => {
                    spinner.stopping();
                    self.client.call(CancelSession { caller: caller(), session: session() }).await?
                }
            };
            if summary.state != SessionState::Running {
                return Ok(());
            }
            let pending = summary.pending_command.filter(|_| terminal::has_person());
            spinner.set_hidden(pending.is_some());
            prompt.show(pending);
        }
    }

    pub(super) async fn decide(
        &self,
        session: Option<String>,
        decision: Decision,
        unverified: bool,
    ) -> Answer {
        let request = Decide { caller: self.caller.clone(), session, decision, unverified };
        let decided = self.client.call(request).await?;
        self.listing(&decided, lists::decided(&decided, self.palette))
    }
}
