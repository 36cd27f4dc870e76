//! Tokens, money and time: reserved before a request, and settled after it.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use afterpass_protocol::{Spent, Stop, StopReason};
use afterpass_workspace::Price;

use crate::api::Usage;

/// A shorter reply holds no useful tool call.
const LEAST_OUTPUT: u64 = 256;

/// What a session has spent. Everything that calls a model shares one.
pub struct Ledger(Mutex<Books>);

struct Books {
    spent: Spent,
    /// How many charges were estimates.
    estimates: u64,
    reserved_tokens: u64,
    reserved_cost: f64,
}

/// How high the ledger's totals may go, and until when.
#[derive(Clone, Copy, Default)]
pub struct Allowance {
    pub tokens: Option<u64>,
    pub cost: Option<f64>,
    pub deadline: Option<Instant>,
}

/// Dropping it frees what was reserved.
pub(crate) struct Reservation<'a> {
    ledger: &'a Ledger,
    pub input: u64,
    pub output: u64,
    cost: f64,
}

impl Ledger {
    pub fn new(spent: Spent) -> Self {
        Self(Mutex::new(Books { spent, estimates: 0, reserved_tokens: 0, reserved_cost: 0.0 }))
    }

    /// Without its `seconds`.
    pub fn spent(&self) -> Spent {
        self.books().spent
    }

    pub fn estimates(&self) -> u64 {
        self.books().estimates
    }

    pub fn charge(&self, tokens: u64, cached: u64, cost: Option<f64>, estimated: bool) {
        let Books { spent, estimates, .. } = &mut *self.books();
        *estimates += u64::from(estimated);
        *spent = added(*spent, tokens, cost);
        spent.cached_tokens = spent.cached_tokens.saturating_add(cached);
        spent.estimated |= estimated;
    }

    /// What is spent if no reply to the open requests is ever seen.
    pub(crate) fn at_worst(&self, is_priced: bool) -> Spent {
        let books = self.books();
        let spent =
            added(books.spent, books.reserved_tokens, is_priced.then_some(books.reserved_cost));
        Spent { estimated: true, ..spent }
    }

    /// Reserves `input`, and as much of `output` as is left.
    pub(crate) fn reserve(
        &self,
        allowance: Allowance,
        (input, output): (u64, u64),
        price: Option<Price>,
    ) -> Result<Reservation<'_>, Stop> {
        allowance.has_time_for(Duration::ZERO)?;
        let mut books = self.books();
        let (tokens, dollars) = books.left(allowance);
        let least = LEAST_OUTPUT.min(output);
        let mut output = output;
        if let Some(left) = tokens {
            output = output.min(left.saturating_sub(input));
            if output < least {
                let detail = format!(
                    "The next request may take {} tokens, and {left} are left. \
                     `afterpass resume --token-budget N` gives more.",
                    input + least
                );
                return Err(Stop { reason: StopReason::TokenBudget, detail });
            }
        }
        let worst = |output: u64| {
            price.map_or(0.0, |price| {
                let dearest = price.input.max(price.cached).max(price.cache_write);
                (input as f64 * dearest + output as f64 * price.output) / 1e6
            })
        };
        if let Some(left) = dollars {
            if worst(least) > left {
                let detail = format!(
                    "The next request may cost ${:.4}, and ${left:.4} is left. \
                     `afterpass resume --cost-budget USD` gives more.",
                    worst(least)
                );
                return Err(Stop { reason: StopReason::CostBudget, detail });
            }
            if let Some(price) = price.filter(|_| worst(output) > left) {
                output = ((left - worst(0)) * 1e6 / price.output) as u64;
            }
        }
        books.reserved_tokens += input + output;
        books.reserved_cost += worst(output);
        Ok(Reservation { ledger: self, input, output, cost: worst(output) })
    }

    /// For work whose price is known only afterwards.
    pub fn has_any_left(&self, allowance: Allowance) -> Result<(), Stop> {
        let stop = |reason, flag: &str| {
            let detail = format!("It is used up. `afterpass resume {flag}` gives more.");
            Err(Stop { reason, detail })
        };
        let spent = self.spent();
        if allowance.cost.is_some() && spent.cost_usd.is_none() && spent.tokens > 0 {
            let detail = "The agent did not report its cost, so the budget may be used up. Start a \
                          session without a cost budget for more attempts.";
            return Err(Stop { reason: StopReason::CostBudget, detail: detail.to_owned() });
        }
        match self.books().left(allowance) {
            (Some(0), _) => stop(StopReason::TokenBudget, "--token-budget N"),
            (_, Some(0.0)) => stop(StopReason::CostBudget, "--cost-budget USD"),
            _ => Ok(()),
        }
    }

    pub fn dollars_left(&self, allowance: Allowance) -> Option<f64> {
        self.books().left(allowance).1
    }

    /// A third of what `allowance` has left, and at most `tokens`.
    pub(crate) fn slice(&self, allowance: Allowance, tokens: u64) -> Allowance {
        let (books, now) = (self.books(), Instant::now());
        let (left, dollars) = books.left(allowance);
        Allowance {
            tokens: Some(
                books.spent.tokens.saturating_add(left.map_or(tokens, |left| tokens.min(left / 3))),
            ),
            cost: dollars.map(|left| books.spent.cost_usd.unwrap_or(0.0) + left / 3.0),
            deadline: allowance.deadline.map(|end| now + end.saturating_duration_since(now) / 3),
        }
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Books {
    fn left(&self, allowance: Allowance) -> (Option<u64>, Option<f64>) {
        let tokens = self.spent.tokens.saturating_add(self.reserved_tokens);
        let cost = self.spent.cost_usd.unwrap_or(0.0) + self.reserved_cost;
        (
            allowance.tokens.map(|limit| limit.saturating_sub(tokens)),
            allowance.cost.map(|limit| (limit - cost).max(0.0)),
        )
    }
}

/// One charge without a price leaves the whole cost unknown.
fn added(spent: Spent, tokens: u64, cost: Option<f64>) -> Spent {
    let before = spent.cost_usd.or((spent.tokens == 0).then_some(0.0));
    let cost_usd = before.zip(cost).map(|(before, cost)| before + cost);
    Spent { tokens: spent.tokens.saturating_add(tokens), cost_usd, ..spent }
}

impl Allowance {
    pub fn has_time_for(self, step: Duration) -> Result<(), Stop> {
        match self.deadline.map(|end| end.saturating_duration_since(Instant::now())) {
            Some(left) if left <= step => Err(out_of_time()),
            _ => Ok(()),
        }
    }
}

pub(crate) fn out_of_time() -> Stop {
    let detail = "Too little time is left to get a fix and test it. \
                  `afterpass resume --time-budget TIME` gives more.";
    Stop { reason: StopReason::TimeBudget, detail: detail.to_owned() }
}

impl Reservation<'_> {
    pub fn settle(self, usage: Usage, price: Option<Price>, estimated: bool) {
        let cost = price.map(|price| {
            let plain = usage.input.saturating_sub(usage.cached.saturating_add(usage.written));
            let parts = [
                (plain, price.input),
                (usage.cached, price.cached),
                (usage.written, price.cache_write),
                (usage.output, price.output),
            ];
            parts.iter().map(|&(tokens, price)| tokens as f64 * price).sum::<f64>() / 1e6
        });
        self.ledger.charge(usage.input.saturating_add(usage.output), usage.cached, cost, estimated);
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut books = self.ledger.books();
        books.reserved_tokens -= self.input + self.output;
        books.reserved_cost = (books.reserved_cost - self.cost).max(0.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRICE: Price = Price { input: 2.0, cached: 0.2, cache_write: 2.5, output: 10.0 };

    #[test]
    fn open_requests_share_what_is_left() {
        let (ledger, limit) =
            (Ledger::new(Spent::default()), Allowance { tokens: Some(5000), ..Default::default() });
        let first = ledger.reserve(limit, (1000, 2000), None).unwrap();
        let second = ledger.reserve(limit, (1000, 2000), None).unwrap();
        assert_eq!((first.output, second.output), (2000, 1000));
        assert_eq!(
            ledger.reserve(limit, (1, 2000), None).err().unwrap().reason,
            StopReason::TokenBudget
        );
        first.settle(Usage { input: 900, output: 100, ..Usage::default() }, None, false);
        drop(second);
        assert_eq!(ledger.reserve(limit, (1000, 8000), None).unwrap().output, 3000);
        assert_eq!(ledger.slice(limit, 9000).tokens, Some(1000 + 4000 / 3));
    }

    #[test]
    fn money_caps_the_output_and_each_kind_of_token_has_its_price() {
        let (ledger, limit) = (
            Ledger::new(Spent::default()),
            Allowance { cost: Some(0.010_001), ..Default::default() },
        );
        let reserved = ledger.reserve(limit, (2000, 8000), Some(PRICE)).unwrap();
        assert_eq!(reserved.output, 500);
        let usage = Usage { input: 2000, cached: 1000, written: 400, output: 100 };
        reserved.settle(usage, Some(PRICE), false);
        assert!((ledger.spent().cost_usd.unwrap() - 0.0034).abs() < 1e-9);
        let refused = ledger.reserve(limit, (2000, 8000), Some(PRICE)).err().unwrap();
        assert_eq!(refused.reason, StopReason::CostBudget);
        ledger.charge(1, 0, None, false);
        assert_eq!(ledger.spent().cost_usd, None);
    }
}
