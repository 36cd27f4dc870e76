//! Chooses what to run: the `[[run]]` entries, or else what is detected, or what is named.

use afterpass_protocol::Result;
use afterpass_workspace::{Before, Change, Config};

use super::catalog::Catalog;
use super::checkout::Checkout;
use super::configuration::Configuration;
use super::toolchain::Toolchain;
use super::{Plan, changed_code, detection, inside, links};

pub(crate) struct Choice {
    pub plans: Vec<Plan>,
    pub not_verified: Vec<String>,
}

/// `checkout` has the change's head. `has_pytest` says whether the Python for a folder can import
/// pytest.
pub(crate) fn choose(
    change: &Change,
    config: &Config,
    only: &[String],
    checkout: Checkout,
    has_pytest: &dyn Fn(&str) -> bool,
) -> Result<Choice> {
    let required = &config.verify.required;
    let usual =
        if config.runs.is_empty() { detection::detect(change, has_pytest) } else { Vec::new() };
    let mut steps = config.runs.iter().flat_map(|run| &run.before);
    let names = || only.iter().chain(required);
    let catalog = if names().next().is_none() && steps.all(|it| matches!(it, Before::Command(_))) {
        Catalog::configured(checkout, config)
    } else {
        // Whether pytest is installed must not decide which names exist.
        let all = detection::all(&change.head, &[&|_| true, &|_| false], &usual);
        Catalog::whole(checkout, config, all)
    };
    if let Some(name) = names().find(|name| catalog.named(name).is_none()) {
        return Err(
            catalog.unknown(name, (!only.contains(name)).then(|| config.line_of_required()))
        );
    }

    let is_named = |name: &String| names().any(|it| it == name);
    let mut plans: Vec<Plan> = usual;
    let entries = catalog.configurations.iter().take(config.runs.len());
    plans.extend(entries.flat_map(|entry| covering(&catalog, entry, change)));
    plans.retain(|plan| only.is_empty() || is_named(&plan.name));
    plans.iter_mut().for_each(|plan| plan.essential &= required.is_empty());
    let mut not_verified = Vec::new();
    for named in names().filter_map(|name| catalog.named(name)) {
        not_verified.extend(named.namesakes.iter().map(|other| {
            let name = &named.plan.name;
            format!("Another configuration is called `{name}` too. To run that, name `{other}`.")
        }));
        for plan in covering(&catalog, named, change) {
            match plans.iter_mut().find(|known| known.name == plan.name) {
                Some(known) => known.essential = true,
                None => plans.push(Plan { essential: true, ..plan }),
            }
        }
    }
    if plans.is_empty() {
        not_verified.push(
            "No tests were found for Cargo, pytest, unittest, npm, pnpm, yarn, Go, Maven or \
             Gradle. Add tests, or name your test command in a [[run]] entry in afterpass.toml."
                .to_owned(),
        );
    }
    Ok(Choice { plans, not_verified })
}

/// Its plans, each with the changed code that lies within its reach.
fn covering(catalog: &Catalog, run: &Configuration, change: &Change) -> Vec<Plan> {
    let mut plans = links::plans(catalog, run);
    for plan in &mut plans {
        let scope = catalog.named(&plan.name).map_or(&run.scope, |member| &member.scope);
        let speaks =
            |path: &&str| plan.toolchain().is_none_or(|it| Toolchain::of(path) == Some(it));
        let reached = changed_code(change).filter(|path| inside(scope, path).is_some());
        plan.covers = reached.filter(speaks).map(str::to_owned).collect();
    }
    plans
}
