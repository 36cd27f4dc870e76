//! Follows before-launch steps and compounds, to the plans that a configuration stands for.

use std::ptr;

use super::catalog::Catalog;
use super::configuration::{Configuration, Link};
use super::{Plan, Purpose, Step};

const DEEPEST: usize = 50;

/// A link, with the configuration that has it.
type Edge<'a> = (&'a Configuration, &'a Link);

pub(super) fn plans(catalog: &Catalog, configuration: &Configuration) -> Vec<Plan> {
    let mut walk = Walk::new(catalog);
    let mut plans = Vec::new();
    walk.members(configuration, &configuration.plan.name, &[], &mut plans);
    plans
}

struct Walk<'a> {
    catalog: &'a Catalog,
    /// The configurations being followed, outermost first.
    path: Vec<&'a Configuration>,
    /// Each is used once, however many lead to it.
    done: Vec<&'a Configuration>,
}

impl<'a> Walk<'a> {
    fn new(catalog: &'a Catalog) -> Self {
        Self { catalog, path: Vec::new(), done: Vec::new() }
    }

    /// `None` if it has been followed before. The error continues "`NAME` …".
    fn follow(&mut self, (from, link): Edge<'a>) -> Result<Option<&'a Configuration>, String> {
        let to = match link {
            Link::Inline(to) => to,
            Link::Named(address) => self.catalog.find(address, from).ok_or_else(|| {
                format!(
                    "needs `{}`, but there is no configuration of that name. Add it, or correct \
                     the name.",
                    address.name
                )
            })?,
        };
        if let Some(start) = self.path.iter().position(|it| ptr::eq(*it, to)) {
            let cycle = self.path[start..].iter().chain([&to]).map(|it| it.plan.name.as_str());
            let cycle = cycle.collect::<Vec<_>>().join(" -> ");
            return Err(format!("has steps that form a cycle ({cycle}). Remove one of them."));
        }
        if self.path.len() >= DEEPEST {
            return Err(format!("has steps more than {DEEPEST} deep. Join some of them."));
        }
        let is_new = !self.done.iter().any(|it| ptr::eq(*it, to));
        self.done.extend(is_new.then_some(to));
        Ok(is_new.then_some(to))
    }

    /// Adds a plan for each command in `run`, with the steps `first` before it.
    fn members(
        &mut self,
        run: &'a Configuration,
        name: &str,
        first: &[Edge<'a>],
        plans: &mut Vec<Plan>,
    ) {
        if run.members.is_empty() || !run.obstacles.is_empty() {
            return plans.push(self.plan(run, name, first));
        }
        let start = plans.len();
        let mut first = first.to_vec();
        first.extend(run.before.iter().map(|link| (run, link)));
        self.path.push(run);
        for (at, link) in run.members.iter().enumerate() {
            let is_last = at + 1 == run.members.len();
            match self.follow((run, link)) {
                Ok(None) => {}
                // The copy is reset between plans, so what later members build on is their step.
                Ok(Some(member))
                    if run.is_sequence && !is_last && member.plan.purpose != Purpose::Tests =>
                {
                    first.push((run, link));
                }
                Ok(Some(member)) => {
                    let own = &member.plan.name;
                    let name = match first.is_empty() {
                        true => own.clone(),
                        false if run.is_sequence && is_last => name.to_owned(),
                        false => format!("{name}: {own}"),
                    };
                    self.members(member, &name, &first, plans);
                }
                Err(why) => {
                    let obstacle = Some(format!("it {why}"));
                    plans.truncate(start);
                    plans.push(Plan { name: name.to_owned(), obstacle, ..run.plan.clone() });
                    break;
                }
            }
        }
        self.path.pop();
        if let Some(plan) = plans.get_mut(start) {
            plan.not_honoured.extend(run.notes.iter().map(|note| format!("`{name}` {note}")));
        }
    }

    fn plan(&self, run: &'a Configuration, name: &str, first: &[Edge<'a>]) -> Plan {
        let mut plan = Plan { name: name.to_owned(), before: Vec::new(), ..run.plan.clone() };
        plan.not_honoured.extend(run.notes.iter().map(|note| format!("`{name}` {note}")));
        let mut obstacles = run.obstacles.clone();
        let mut walk = Walk { path: vec![run], ..Walk::new(self.catalog) };
        for edge in first.iter().copied().chain(run.before.iter().map(|link| (run, link))) {
            obstacles.extend(walk.step(edge, &mut plan).err());
        }
        plan.before.extend_from_slice(&run.plan.before);
        if !obstacles.is_empty() {
            plan.obstacle = Some(format!("it {}", obstacles.join(" It also ")));
        }
        plan
    }

    fn step(&mut self, edge: Edge<'a>, plan: &mut Plan) -> Result<(), String> {
        let Some(run) = self.follow(edge)? else { return Ok(()) };
        self.path.push(run);
        let mut links = run.before.iter().chain(&run.members);
        let earlier = links.try_for_each(|link| self.step((run, link), plan));
        self.path.pop();

        let Plan { name, command, folder, env, wrapper, .. } = run.plan.clone();
        plan.not_honoured.extend(run.notes.iter().map(|note| format!("`{name}` {note}")));
        plan.secrets.extend_from_slice(&run.plan.secrets);
        plan.writable.extend_from_slice(&run.plan.writable);
        plan.before.extend_from_slice(&run.plan.before);
        let obstacle = match run.obstacles.first() {
            Some(why) => Err(format!("needs the step `{name}`. That step {why}")),
            None if run.never_ends => Err(format!(
                "needs `{name}`, a background task that never ends. Depend on a task that does \
                 its work once."
            )),
            None => Ok(()),
        };
        if !command.is_empty() {
            plan.before.push(Step { name, command, folder, env, wrapper });
        }
        earlier.and(obstacle)
    }
}
