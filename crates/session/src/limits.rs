//! The limits that a session runs under, and how much of each is used.

use std::time::{Duration, Instant};

use afterpass_agent::Allowance;
use afterpass_protocol::{BudgetUse, Error, ErrorKind, Result, SessionBudget, Spent};
use afterpass_workspace::{Budget, Models};

/// So that no model is ever asked without end.
const USUAL_WITH_MODELS: Budget =
    Budget { attempts: Some(3), tokens: Some(500_000), cost: None, time: None };

/// What was used before a session last resumed. Its limits count from there.
#[derive(Clone, Copy, Default)]
pub struct Earlier {
    pub spent: Spent,
    pub attempts: u32,
}

/// What is asked for beats the user's `usual` limits. A repository may lower either, and never
/// raise them.
pub fn within(
    asked: &SessionBudget,
    usual: Budget,
    repository: &Budget,
    (models, reviews): (&Models, bool),
) -> Result<SessionBudget> {
    if [asked.seconds, asked.cost_usd].into_iter().flatten().any(|limit| limit < 0.0) {
        let remedy = "Give a limit of zero or more, or leave it out.";
        return Err(Error::new(ErrorKind::Usage, "a budget is negative", remedy));
    }
    let reviewer = models.reviewing().filter(|_| reviews);
    let otherwise =
        if models.can_fix() || reviewer.is_some() { USUAL_WITH_MODELS } else { Budget::default() };
    let own = Budget {
        attempts: asked.attempts.or(usual.attempts).or(otherwise.attempts),
        tokens: asked.tokens.or(usual.tokens).or(otherwise.tokens),
        cost: asked.cost_usd.or(usual.cost),
        time: duration(asked.seconds).or(usual.time),
    };
    let Budget { attempts, tokens, cost, time } = own.lowered_by(repository);
    let fixing = models.roles().filter(|(role, _)| *role != "reviewer" && models.agent.is_none());
    if let Some((role, _)) =
        fixing.chain(reviewer).find(|(_, model)| cost.is_some() && model.price.is_none())
    {
        return Err(Error::new(
            ErrorKind::Configuration,
            format!("there is a cost budget, and the {role} model has no price"),
            format!(
                "Add `price = {{ input = 3.0, output = 15.0 }}`, in dollars for a million tokens, \
                 under [models.{role}] in config.toml. Give zeros for a local model."
            ),
        ));
    }
    Ok(SessionBudget {
        seconds: time.map(|time| time.as_secs_f64()),
        attempts,
        tokens,
        cost_usd: cost,
    })
}

pub fn budget_use(
    limits: &SessionBudget,
    earlier: Earlier,
    spent: Spent,
    attempts: u32,
) -> BudgetUse {
    let limits = SessionBudget {
        seconds: limits.seconds.map(|limit| earlier.spent.seconds + limit),
        attempts: limits.attempts.map(|limit| limit.saturating_add(earlier.attempts)),
        tokens: limits.tokens.map(|limit| limit.saturating_add(earlier.spent.tokens)),
        cost_usd: limits.cost_usd.map(|limit| limit + earlier.spent.cost_usd.unwrap_or(0.0)),
    };
    BudgetUse { limits, attempts, spent }
}

pub fn allowance(limits: &SessionBudget, began: Instant) -> Allowance {
    let deadline = duration(limits.seconds).and_then(|time| began.checked_add(time));
    Allowance { tokens: limits.tokens, cost: limits.cost_usd, deadline }
}

fn duration(seconds: Option<f64>) -> Option<Duration> {
    seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
}
