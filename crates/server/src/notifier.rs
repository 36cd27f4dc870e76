//! Numbered notifications to whoever listens.

use std::sync::{Arc, Mutex, PoisonError};

use afterpass_protocol::notifications::{
    Activity, BudgetChanged, Notification, Progress, SessionChanged,
};
use afterpass_protocol::{BudgetUse, SessionState};
use serde_json::{Value, json};
use tokio::sync::broadcast;

const BACKLOG: usize = 1024;

pub struct Notifier {
    sender: broadcast::Sender<Arc<Value>>,
    sequence: Mutex<u64>,
}

impl Default for Notifier {
    fn default() -> Self {
        Self { sender: broadcast::Sender::new(BACKLOG), sequence: Mutex::new(0) }
    }
}

impl Notifier {
    pub fn subscribe(&self) -> broadcast::Receiver<Arc<Value>> {
        self.sender.subscribe()
    }

    pub fn session_changed(&self, session: &str, state: SessionState, activity: Option<Activity>) {
        self.send(|sequence| SessionChanged { sequence, session: session.into(), state, activity });
    }

    pub fn budget_changed(&self, session: &str, budget: BudgetUse) {
        self.send(|sequence| BudgetChanged { sequence, session: session.into(), budget });
    }

    pub fn progress(&self, token: Option<&str>, activity: Activity) {
        if let Some(token) = token {
            self.send(|sequence| Progress { sequence, token: token.into(), activity });
        }
    }

    fn send<N: Notification>(&self, numbered: impl FnOnce(u64) -> N) {
        // Held while sending, so that the numbers arrive in order.
        let mut sequence = self.sequence.lock().unwrap_or_else(PoisonError::into_inner);
        *sequence += 1;
        let message = json!({"jsonrpc": "2.0", "method": N::NAME, "params": numbered(*sequence)});
        // It fails only when nobody listens.
        self.sender.send(Arc::new(message)).ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notifications_are_numbered_and_progress_needs_a_token() {
        let notifier = Notifier::default();
        let mut subscriber = notifier.subscribe();
        notifier.session_changed("ab", SessionState::Running, None);
        notifier.progress(None, Activity::Fixing { fixes: 1 });
        notifier.progress(Some("t"), Activity::Fixing { fixes: 2 });

        let first = subscriber.try_recv().unwrap();
        assert_eq!(first["method"], "afterpass/sessionChanged");
        assert_eq!(first["params"]["sequence"], 1);
        let activity = json!({"kind": "fixing", "fixes": 2});
        let expected = json!({"sequence": 2, "token": "t", "activity": activity});
        assert_eq!(subscriber.try_recv().unwrap()["params"], expected);
    }
}
