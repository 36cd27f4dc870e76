//! Limits on what a session may spend.

use std::time::Duration;

use afterpass_protocol::{Error, ErrorKind, Result};

use super::document::Node;

const LONGEST: Duration = Duration::from_secs(7 * 24 * 60 * 60);
const DURATION_EXAMPLES: &str = "`\"90s\"`, `\"10m\"` or `\"1h 30m\"`";

/// `None` where no limit is set.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Budget {
    pub attempts: Option<u32>,
    pub tokens: Option<u64>,
    /// In dollars.
    pub cost: Option<f64>,
    pub time: Option<Duration>,
}

impl Budget {
    /// The lower of each limit, so a repository can lower the user's and never raise them.
    pub fn lowered_by(&self, other: &Budget) -> Budget {
        fn lower<T: Ord>(one: Option<T>, other: Option<T>) -> Option<T> {
            one.into_iter().chain(other).min()
        }
        Budget {
            attempts: lower(self.attempts, other.attempts),
            tokens: lower(self.tokens, other.tokens),
            cost: self.cost.into_iter().chain(other.cost).reduce(f64::min),
            time: lower(self.time, other.time),
        }
    }

    pub(super) fn read(table: Node) -> Result<Self> {
        let [attempts, tokens, cost, time] =
            table.fields(["attempts", "tokens", "cost", "time"])?;
        Ok(Self {
            attempts: attempts.map(|node| node.count()).transpose()?,
            tokens: tokens.map(|node| node.count()).transpose()?,
            cost: cost.map(|node| node.amount()).transpose()?,
            time: time.map(read_duration).transpose()?,
        })
    }
}

/// Such as `90s` or `1h 30m`: more than zero, and at most a week.
pub fn parse_duration(text: &str) -> Result<Duration> {
    let problem = match humantime::parse_duration(text) {
        Ok(duration) if duration.is_zero() => "leaves no time at all",
        Ok(duration) if duration > LONGEST => "is longer than a week",
        Ok(duration) => return Ok(duration),
        Err(_) => "is not a duration",
    };
    let remedy = format!("Write a number and a unit, like {DURATION_EXAMPLES}.");
    Err(Error::new(ErrorKind::Usage, format!("`{text}` {problem}"), remedy))
}

pub(super) fn read_duration(node: Node) -> Result<Duration> {
    let text = node.string().map_err(|_| node.mismatch("a duration", DURATION_EXAMPLES))?;
    parse_duration(&text).map_err(|error| node.error(&error.cause, &error.remedy))
}
