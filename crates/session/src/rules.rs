//! The rule reference, by name.

use afterpass_protocol::{Error, ErrorKind, Result, RuleDescription};

/// The rule called `name`, those of that category, or all rules.
pub fn explain(name: Option<&str>) -> Result<Vec<RuleDescription>> {
    let rules = afterpass_checks::rules();
    let Some(name) = name else { return Ok(rules) };
    if let Some(rule) = rules.iter().find(|rule| rule.name == name) {
        return Ok(vec![rule.clone()]);
    }
    let of_category =
        Vec::from_iter(rules.iter().filter(|it| it.category.to_string() == name).cloned());
    if !of_category.is_empty() {
        return Ok(of_category);
    }
    let likeness = |rule: &RuleDescription| strsim::jaro_winkler(&rule.name, name);
    let nearest = rules.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let guess = nearest.map(|rule| format!("Did you mean `{}`? ", rule.name)).unwrap_or_default();
    Err(Error::new(
        ErrorKind::Usage,
        format!("there is no rule called `{name}`"),
        format!("{guess}`afterpass explain` lists the rules."),
    ))
}
