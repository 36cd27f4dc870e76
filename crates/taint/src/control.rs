//! Branches, loops and jumps.

use afterpass_syntax::flow::{Arm, Binding, Constant, Id, Op, Operator};

use crate::analysis::Limit;
use crate::run::{Run, Target};
use crate::store::Way;
use crate::trace::Event;
use crate::value::Value;

const MOST_PASSES: usize = 8;
const DEEPEST_REPEATED: usize = 5;

impl Run<'_, '_> {
    /// Does the work on a way of its own, and comes back.
    pub fn aside(&mut self, work: impl FnOnce(&mut Self) -> Value) -> Option<Way> {
        if self.store.is_dead {
            return None;
        }
        let mark = self.store.mark();
        self.branches += 1;
        let value = work(self);
        self.branches -= 1;
        let way = self.store.way_since(&mark, value);
        self.store.undo(&mark);
        way
    }

    /// For work that may not be done at all.
    pub fn perhaps(&mut self, work: impl FnOnce(&mut Self) -> Value) -> Value {
        let ways = [self.aside(work), self.aside(|_| Value::default())];
        self.store.merge(ways.iter().flatten())
    }

    pub fn assume(&mut self, value: &Value, truth: bool) {
        match value.proves(truth) {
            Some(checked) => self.store.checked = self.store.checked.and(&checked),
            None => self.store.is_dead = true,
        }
    }

    /// `sides` are for false and for true.
    pub fn branch(&mut self, whole: Id, condition: Id, sides: [Id; 2]) -> Value {
        let value = self.evaluate(condition);
        self.decision(&value, condition, whole);
        let ways = [true, false].map(|truth| {
            self.aside(|run| {
                run.assume(&value, truth);
                run.narrow(condition, truth);
                run.evaluate(sides[usize::from(truth)])
            })
        });
        self.store.merge(ways.iter().flatten())
    }

    /// After `error != nil`, whoever gets that variable gets one that is true.
    fn narrow(&mut self, condition: Id, truth: bool) {
        let file = self.file();
        let flow = file.flow();
        if let (Op::Not(inner), true) = (&flow[condition], truth)
            && let Op::Binary(Operator::Equal, left, right) = flow[*inner]
            && let (Op::Name(name), Op::Constant(Constant::Null)) = (&flow[left], &flow[right])
            && let Some(slot) =
                self.variable(file.text(*name)).filter(|_| file.text(*name).starts_with("err"))
        {
            let value = self.store.get(slot);
            let sides = [None, value.proves(true)];
            self.store.set(slot, value.with_sides(sides));
        }
    }

    pub fn switch(&mut self, subject: Id, arms: &[Arm]) -> Value {
        let value = self.evaluate(subject);
        self.frame.breaks.push(Target { mark: self.store.mark(), ways: Vec::new() });
        let is_default = |arm: &Arm| arm.tests.is_empty() && arm.pattern.is_none();
        let (mut ways, mut missed) = (Vec::new(), Value::default());
        for (number, arm) in arms.iter().enumerate().filter(|it| !is_default(it.1)) {
            let tests = self.all(&arm.tests).into_iter().map(|it| self.equal(&value, &it));
            let matches = tests
                .reduce(|one, other| crate::operators::any_of(&one, &other))
                .unwrap_or_default();
            ways.extend(self.aside(|run| {
                run.assume(&missed, false);
                run.assume(&matches, true);
                run.arms(&arms[number..], &value)
            }));
            missed = crate::operators::any_of(&missed, &matches);
        }
        // A match with patterns leaves no case out.
        let is_complete =
            arms.last().is_some_and(|it| it.pattern.is_some_and(|it| it != Id::default()))
                && self.frame.file.family == afterpass_syntax::Family::Rust;
        let default = arms.iter().position(is_default).unwrap_or(arms.len());
        ways.extend(self.aside(|run| {
            run.store.is_dead |= is_complete;
            run.assume(&missed, false);
            run.arms(&arms[default..], &value)
        }));
        ways.extend(self.frame.breaks.pop().into_iter().flat_map(|it| it.ways));
        self.store.merge(&ways)
    }

    /// The first, and those that it falls through to.
    fn arms(&mut self, arms: &[Arm], subject: &Value) -> Value {
        let mut value = Value::default();
        for arm in arms {
            value = self.scoped(|run| {
                arm.pattern
                    .into_iter()
                    .for_each(|it| run.assign(it, subject.clone(), Binding::Block));
                run.evaluate(arm.body)
            });
            if !arm.falls_through || self.store.is_dead {
                break;
            }
        }
        value
    }

    /// Goes through the body until another pass would show nothing new.
    pub fn repeat(&mut self, condition: Id, body: Id, step: Id) -> Value {
        let start = self.store.mark();
        self.frame.breaks.push(Target { mark: start.clone(), ways: Vec::new() });
        // Passes multiply, and the loops around this one go through it again.
        let passes = if self.frame.continues.len() < DEEPEST_REPEATED { MOST_PASSES } else { 1 };
        for pass in 1..=passes {
            let before = self.store.mark();
            self.perhaps(|run| {
                let test = run.evaluate(condition);
                run.assume(&test, true);
                if !run.store.is_dead {
                    run.frame.continues.push(Target { mark: run.store.mark(), ways: Vec::new() });
                    let end = run.aside(|run| run.evaluate(body));
                    let others = run.frame.continues.pop().map(|it| it.ways).unwrap_or_default();
                    run.store.merge(end.iter().chain(&others));
                }
                run.evaluate(step)
            });
            if !self.store.has_grown_since(&before, &start) {
                break;
            } else if pass == passes {
                self.analysis.hit(Limit::Loop, self.function);
            }
        }
        let test = self.evaluate(condition);
        self.assume(&test, false);
        let end = self.store.way_since(&start, Value::default());
        self.store.undo(&start);
        let others = self.frame.breaks.pop().map(|it| it.ways).unwrap_or_default();
        self.store.merge(end.iter().chain(&others))
    }

    pub fn attempt(&mut self, body: Id, handlers: &[Id], finally: Id) -> Value {
        let start = self.store.mark();
        let value = self.evaluate(body);
        let (mut ways, broken) = (
            Vec::from_iter(self.store.way_since(&start, value)),
            self.store.broken_off_since(&start),
        );
        self.store.undo(&start);
        for handler in handlers {
            ways.extend(self.aside(|run| {
                run.store.merge([&broken]);
                run.evaluate(*handler)
            }));
        }
        // It also runs when no way goes on.
        if ways.is_empty() {
            self.aside(|run| {
                run.store.merge([&broken]);
                run.evaluate(finally)
            });
        }
        let value = self.store.merge(&ways);
        self.evaluate(finally);
        value
    }

    pub fn jump(&mut self, id: Id) -> Value {
        let file = self.file();
        let op = &file.flow()[id];
        let value = match op {
            Op::Return(value) | Op::Throw(value) | Op::Break(value) => self.evaluate(*value),
            _ => Value::default(),
        };
        let value = match op {
            Op::Return(_) if !self.store.is_dead => {
                self.traced(value, self.span(id), Event::Returned)
            }
            _ => value,
        };
        let target = match op {
            Op::Return(_) if self.frame.exit.is_none() => {
                self.leave(value.clone(), self.span(id));
                None
            }
            Op::Return(_) => {
                self.answered(&value, self.span(id));
                self.frame.exit.as_mut()
            }
            Op::Break(_) => self.frame.breaks.last_mut(),
            Op::Continue => self.frame.continues.last_mut(),
            _ => None,
        };
        if let Some(target) = target {
            target.ways.extend(self.store.way_since(&target.mark, value));
        }
        self.store.is_dead = true;
        Value::default()
    }
}
