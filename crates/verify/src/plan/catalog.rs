//! Every configuration of a repository, each under a name of its own.

use std::collections::HashSet;

use afterpass_protocol::{Error, ErrorKind};
use afterpass_workspace::{CONFIG_FILE, Config, nearest};

use super::checkout::{Checkout, inner};
use super::configuration::{Address, Configuration};
use super::{Plan, configured, folders_above, jetbrains, vscode};

const MOST_NAMES_IN_REMEDY: usize = 20;

#[derive(Default)]
pub(super) struct Catalog {
    pub configurations: Vec<Configuration>,
    /// The files that could not be read, each with its remedy.
    pub broken: Vec<String>,
}

impl Catalog {
    /// Only the `[[run]]` entries, which is enough while nothing is looked up by name.
    pub fn configured(checkout: Checkout, config: &Config) -> Self {
        let each =
            config.runs.iter().map(|run| configured::read(checkout, run, config.line_of_run(run)));
        Self { configurations: each.collect(), broken: Vec::new() }
    }

    /// What runs by default keeps its name when another has it too.
    pub fn whole(checkout: Checkout, config: &Config, detected: Vec<Plan>) -> Self {
        let mut catalog = Self::configured(checkout, config);
        jetbrains::read(checkout, &mut catalog);
        vscode::read(checkout, &mut catalog);
        let detected = detected.into_iter().map(|plan| {
            let name = plan.name.clone();
            let (tool, place) = name.split_once(':').unwrap_or((&name, ""));
            let scope = plan.module.as_ref().and_then(|_| inner("", place));
            let run = Configuration::of(plan, tool);
            Configuration { scope: scope.unwrap_or(run.scope.clone()), ..run }
        });
        let at = if config.runs.is_empty() { 0 } else { catalog.configurations.len() };
        catalog.configurations.splice(at..at, detected);
        catalog.tell_namesakes_apart();
        catalog
    }

    /// `place` is a file, perhaps with a line.
    pub fn add_broken(&mut self, place: &str, why: &str) {
        let why = why.trim_end_matches('.');
        self.broken.push(format!("{place} was not read: {why}. Correct the file."));
    }

    fn tell_namesakes_apart(&mut self) {
        let all = &mut self.configurations;
        let mut taken: HashSet<String> = all.iter().map(|it| it.plan.name.clone()).collect();
        for at in 0..all.len() {
            let (earlier, [this, ..]) = all.split_at_mut(at) else { continue };
            let name = this.plan.name.clone();
            let Some(first) = earlier.iter_mut().find(|it| it.plan.name == name) else { continue };
            let place = this.plan.source.as_deref().unwrap_or("detected");
            let numbered = (2..=taken.len() + 2).map(|number| format!("{name} ({place} {number})"));
            let mut names = [format!("{name} ({place})")].into_iter().chain(numbered);
            this.plan.name = names.find(|name| taken.insert(name.clone())).unwrap_or_default();
            if this.plan.source.is_some() {
                first.namesakes.push(this.plan.name.clone());
            }
        }
    }

    pub fn named(&self, name: &str) -> Option<&Configuration> {
        self.configurations.iter().find(|it| it.plan.name == name)
    }

    /// Of several, the one of the right type, and then one whose file lies beside `from`'s.
    pub fn find(&self, wanted: &Address, from: &Configuration) -> Option<&Configuration> {
        if wanted.family.is_empty() {
            return self.named(&wanted.name);
        }
        fn folder(of: &Configuration) -> Option<&str> {
            folders_above(of.plan.source.as_deref()?).next()
        }
        let all = self.configurations.iter();
        let all = all.filter(|it| it.address.family == wanted.family);
        all.filter(|it| it.address.name == wanted.name).min_by_key(|it| {
            (
                it.address.type_id != wanted.type_id,
                std::ptr::eq(*it, from),
                folder(it) != folder(from),
            )
        })
    }

    /// `required` is the line of the setting, if that is where the name comes from.
    pub fn unknown(&self, name: &str, required: Option<u32>) -> Error {
        let names: Vec<_> = self.configurations.iter().map(|it| it.plan.name.as_str()).collect();
        let list = "`afterpass runs` lists them all.";
        let mut remedy = match nearest(name, names.iter().copied()) {
            _ if names.is_empty() => {
                format!("None was detected: add a [[run]] entry to {CONFIG_FILE}.")
            }
            _ if names.len() <= MOST_NAMES_IN_REMEDY => {
                format!("Use one of: {}.", names.join(", "))
            }
            Some(near) => format!("Did you mean `{near}`? {list}"),
            None => list.to_owned(),
        };
        remedy.extend(self.broken.iter().take(3).map(|broken| format!(" {broken}")));
        let cause = format!("there is no run named `{name}`");
        match required {
            Some(line) => {
                let cause =
                    format!("{CONFIG_FILE}:{line}: {cause}, which `[verify] required` lists");
                Error::new(ErrorKind::Configuration, cause, remedy)
            }
            None => Error::new(ErrorKind::Usage, cause, remedy),
        }
    }
}
