//! The assertions of all frameworks, in one form.

mod calls;
mod conditions;
mod exceptions;
mod matchers;

use afterpass_syntax::{Family, Names};

pub use exceptions::expected_types;

use super::reading::{Code, Words};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Equal,
    /// Equal within a tolerance.
    Near,
    /// A length or a number of calls.
    Size,
    /// It holds, starts with or matches something.
    Part,
    /// It does not hold something.
    Absent,
    Bound,
    Type,
    /// One of several conditions is enough.
    Either,
    Differs,
    /// Not null, not empty, or called at all.
    Present,
    Truthy,
    /// No error came back.
    Succeeds,
    ThrowsMessage,
    ThrowsType,
    ThrowsAny,
    /// Fails when it is reached.
    Fails,
    /// A statement that is named like a check, but may be anything.
    Delegated,
    /// A fluent assertion without its matcher.
    Unfinished,
    Other,
}

impl Kind {
    /// How few results pass; `None` if that cannot be told.
    pub fn strength(self) -> Option<u8> {
        match self {
            Self::Equal | Self::Near | Self::ThrowsMessage => Some(5),
            Self::Size => Some(4),
            Self::Part | Self::Bound | Self::ThrowsType => Some(3),
            Self::Type | Self::Either | Self::Absent => Some(2),
            Self::Differs | Self::Present | Self::Truthy | Self::ThrowsAny => Some(1),
            Self::Succeeds | Self::Fails | Self::Delegated | Self::Unfinished | Self::Other => None,
        }
    }

    pub fn expects_failure(self) -> bool {
        matches!(self, Self::ThrowsMessage | Self::ThrowsType | Self::ThrowsAny)
    }
}

/// What an assertion demands.
#[derive(Debug, Clone)]
pub struct Check {
    pub kind: Kind,
    /// The values that it looks at, or the expected types of an exception. No messages.
    pub operands: Vec<Words>,
    /// A tolerance or limit, signed so that more lets more through.
    pub slack: Option<f64>,
}

#[derive(Debug, Clone)]
pub struct Assertion {
    pub words: Words,
    pub check: Check,
}

impl Check {
    fn new(kind: Kind, operands: impl IntoIterator<Item = Words>) -> Self {
        Self { kind, operands: operands.into_iter().collect(), slack: None }
    }

    fn with_slack(self, slack: Option<f64>) -> Self {
        Self { slack, ..self }
    }
}

impl Assertion {
    pub fn kind(&self) -> Kind {
        self.check.kind
    }

    /// The same for two spellings of one demand.
    pub fn key(&self, code: &Code) -> String {
        let mut operands: Vec<String> =
            self.check.operands.iter().map(|it| code.joined(it.clone())).collect();
        operands.sort();
        format!("{:?}{:?}{}", self.kind(), self.check.slack, operands.join(" "))
    }
}

/// In source order. A conjunction is several assertions.
pub fn find(code: &Code, words: Words) -> Vec<Assertion> {
    let mut found = Vec::new();
    // The words of a matcher, such as `expect.any(…)`, belong to the assertion around them.
    let mut matcher = 0..0;
    for at in words {
        let (words, checks) = match code.text(at) {
            "assert" if !code.is_name(at) => {
                let statement = code.statement(at);
                let condition = code.items(at + 1..statement.end).into_iter().next();
                let mut condition = condition.unwrap_or(at + 1..at + 1);
                if code.family == Family::Jvm {
                    let message = code.find_outermost(condition.clone(), Names(":"));
                    condition.end = message.unwrap_or(condition.end);
                }
                (at..statement.end, conditions::read(code, condition, false))
            }
            "raise" | "throw" if is_failure(code, at) => failure(code, at..code.statement(at).end),
            name if code.is_kotlin && name.starts_with("should") && is_infix(code, at) => {
                let statement = code.statement(at);
                let start = code.outermost(statement.start..at).filter(|&it| code.text(it) == "->");
                let start = start.last().map_or(statement.start, |arrow| arrow + 1);
                let expected = Vec::from_iter(Some(at + 1..statement.end));
                (start..statement.end, matchers::read(code, name, Some(start..at), expected))
            }
            _ if code.is_root(at) || code.is_literal(at) && code.text(at + 1) == "." => {
                let chain = code.chain(at);
                if chain.name(0) == "expect"
                    && matcher.contains(&at)
                    && chain.links[0].calls.is_empty()
                {
                    continue;
                }
                let checks =
                    exceptions::read(&chain).map_or_else(|| calls::read(&chain), |it| vec![it]);
                match &checks[..] {
                    [only] if only.kind == Kind::Fails => failure(code, chain.words),
                    _ => (chain.words, checks),
                }
            }
            _ => continue,
        };
        if !checks.is_empty() {
            matcher = words.clone();
        }
        found.extend(checks.into_iter().map(|check| Assertion { words: words.clone(), check }));
    }
    found
}

fn is_infix(code: &Code, at: usize) -> bool {
    code.is_root(at)
        && code.is_attached(at)
        && (code.is_name(at - 1)
            || code.is_literal(at - 1)
            || Names(") ] } !! this class").has(code.before(at, 1)))
}

/// A stub throws too, but without a condition, and seldom an assertion's error.
fn is_failure(code: &Code, at: usize) -> bool {
    let thrown = at + 1..(at + 4).min(code.statement(at).end);
    code.find(thrown, Names("Assertion*")).is_some()
        || code.family == Family::JavaScript && code.guard(at).is_some()
}

/// A failure says what must not hold by where it stands.
fn failure(code: &Code, words: Words) -> (Words, Vec<Check>) {
    if let Some((keyword, condition)) = code.guard(words.start) {
        return (keyword..words.end, conditions::read(code, condition, true));
    }
    let check = exceptions::after_attempt(code, &words).unwrap_or(Check::new(Kind::Fails, []));
    (words, vec![check])
}
