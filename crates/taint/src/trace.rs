//! The ways that values took. They share their starts, so that a step costs the same on a long one.

use std::sync::Arc;

use afterpass_index::Document;
use afterpass_syntax::Span;
use afterpass_workspace::Danger;

use crate::analysis::Place;

/// From a source to a sink.
pub struct Flow {
    pub danger: Danger,
    /// As in `request.args`, with the keys that were read from it.
    pub source: String,
    pub keys: Vec<String>,
    /// The last name of the call.
    pub sink: String,
    /// The function in which the two meet.
    pub function: String,
    pub steps: Vec<Step>,
}

#[derive(Clone)]
pub struct Step {
    pub document: Arc<Document>,
    pub span: Span,
    pub note: String,
}

/// The default is empty. A later one is greater.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Trace(u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Event {
    Source,
    Stored,
    Passed,
    Received,
    Returned,
    Sink,
}

enum Link {
    Step(Trace, Place, Event),
    Joined(Trace, Trace),
}

/// A way that doubles at each call would have no end.
const MOST_STEPS: usize = 100_000;

#[derive(Default)]
pub struct Traces(Vec<Link>);

impl Traces {
    fn push(&mut self, link: Link) -> Trace {
        self.0.push(link);
        self.newest()
    }

    pub fn newest(&self) -> Trace {
        Trace(self.0.len() as u32)
    }

    pub fn then(&mut self, before: Trace, place: Place, event: Event) -> Trace {
        self.push(Link::Step(before, place, event))
    }

    pub fn joined(&mut self, first: Trace, second: Trace) -> Trace {
        if second == Trace::default() { first } else { self.push(Link::Joined(first, second)) }
    }

    /// In order. Of too many, it has the last ones.
    pub fn steps(&self, trace: Trace) -> Vec<(Place, Event)> {
        let (mut pending, mut steps) = (vec![trace], Vec::new());
        while let Some(Trace(number)) = pending.pop().filter(|_| steps.len() < MOST_STEPS) {
            match number.checked_sub(1).map(|at| &self.0[at as usize]) {
                Some(&Link::Step(before, place, event)) => {
                    steps.push((place, event));
                    pending.push(before);
                }
                Some(&Link::Joined(first, second)) => pending.extend([first, second]),
                None => {}
            }
        }
        steps.reverse();
        steps
    }
}
