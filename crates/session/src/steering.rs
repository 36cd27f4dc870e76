//! What a running session shares with those who watch and steer it.
//!
//! The scope and the log have one lock, so nothing is accepted under a scope that no longer holds.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use afterpass_agent::Ledger;
use afterpass_protocol::{
    Attempt, BudgetUse, CommandRequest, EditScope, Result, SessionBudget, Spent,
};
use afterpass_verify::Cancel;

use crate::event::Event;
use crate::limits::{Earlier, budget_use};
use crate::log::Log;
use crate::scope;

pub struct Steering {
    shared: Mutex<Shared>,
    limits: SessionBudget,
    began: Instant,
    pub(crate) earlier: Earlier,
    pub(crate) ledger: Ledger,
    attempts: AtomicU32,
}

pub(crate) struct Shared {
    pub log: Log,
    pub scope: EditScope,
    /// Rises with each change of the scope.
    pub edition: u64,
    /// Set once the session has stopped heeding the scope.
    pub is_closed: bool,
    command: Option<CommandRequest>,
}

impl Steering {
    pub(crate) fn new(
        log: Log,
        scope: EditScope,
        limits: SessionBudget,
        began: Instant,
        earlier: Earlier,
    ) -> Self {
        let shared = Mutex::new(Shared { log, scope, edition: 0, is_closed: false, command: None });
        let (ledger, attempts) = (Ledger::new(earlier.spent), earlier.attempts.into());
        Self { shared, limits, began, earlier, ledger, attempts }
    }

    /// `None` if the session has ended.
    pub fn edit_scope(&self, add: &[String], remove: &[String]) -> Result<Option<EditScope>> {
        let mut shared = self.lock();
        if shared.is_closed {
            return Ok(None);
        }
        let scope = scope::edited(&shared.scope, add, remove)?;
        if scope != shared.scope {
            shared.log.append(&Event::ScopeChanged { scope: scope.clone() })?;
            shared.scope = scope.clone();
            shared.edition += 1;
        }
        Ok(Some(scope))
    }

    pub fn budget(&self) -> BudgetUse {
        budget_use(&self.limits, self.earlier, self.spent(), self.attempts.load(Ordering::Relaxed))
    }

    pub fn pending_command(&self) -> Option<CommandRequest> {
        self.lock().command.clone().filter(|command| command.approved.is_none())
    }

    /// `None` unless that very command is waiting.
    pub fn approve(&self, number: u32, approved: bool) -> Option<CommandRequest> {
        let mut shared = self.lock();
        let command =
            shared.command.as_mut().filter(|it| it.number == number && it.approved.is_none())?;
        command.approved = Some(approved);
        Some(command.clone())
    }

    /// `None` if nobody answers.
    pub(crate) fn await_approval(
        &self,
        command: &CommandRequest,
        announce: impl FnOnce(),
        until: Instant,
        cancel: &Cancel,
    ) -> Option<bool> {
        self.lock().command = Some(command.clone());
        announce();
        while self.pending_command().is_some() && Instant::now() < until && !cancel.is_cancelled() {
            std::thread::sleep(Duration::from_millis(20));
        }
        self.lock().command.take()?.approved
    }

    pub(crate) fn record_attempt(&self, number: usize, attempt: &Attempt) -> Result<()> {
        self.attempts.store(number as u32, Ordering::Relaxed);
        self.record(&Event::Attempted { number, attempt: attempt.clone() })
    }

    pub(crate) fn spent(&self) -> Spent {
        Spent { seconds: self.seconds(), ..self.ledger.spent() }
    }

    pub(crate) fn seconds(&self) -> f64 {
        self.earlier.spent.seconds + self.began.elapsed().as_secs_f64()
    }

    pub(crate) fn record(&self, event: &Event) -> Result<()> {
        self.lock().log.append(event)
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
