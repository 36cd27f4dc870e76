//! What a running session shares with those who watch and steer it.
//!
//! The scope and the log have one lock, so nothing is accepted under a scope that no longer holds.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use afterpass_protocol::{BudgetUse, EditScope, Result, SessionBudget};

use crate::event::Event;
use crate::log::Log;
use crate::packet::budget_use;
use crate::scope;

pub struct Steering {
    shared: Mutex<Shared>,
    limits: SessionBudget,
    began: Instant,
    /// Spent before it was last resumed.
    earlier_seconds: f64,
}

pub(crate) struct Shared {
    pub log: Log,
    pub scope: EditScope,
    /// Rises with each change of the scope.
    pub edition: u64,
    /// Set once the session has stopped heeding the scope.
    pub is_closed: bool,
}

impl Steering {
    pub(crate) fn new(
        log: Log,
        scope: EditScope,
        limits: SessionBudget,
        began: Instant,
        earlier_seconds: f64,
    ) -> Self {
        let shared = Mutex::new(Shared { log, scope, edition: 0, is_closed: false });
        Self { shared, limits, began, earlier_seconds }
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
        budget_use(&self.limits, self.earlier_seconds, self.seconds())
    }

    pub(crate) fn seconds(&self) -> f64 {
        self.earlier_seconds + self.began.elapsed().as_secs_f64()
    }

    pub(crate) fn record(&self, event: &Event) -> Result<()> {
        self.lock().log.append(event)
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
