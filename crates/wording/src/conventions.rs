//! A list of conventions, in headings.

use afterpass_protocol::{
    Convention, ConventionKind as Kind, ConventionList, ConventionState as State,
};

use crate::count;

pub fn headline(list: &ConventionList) -> String {
    let holding =
        list.conventions.iter().filter(|it| !matches!(it.state, State::Split | State::Off));
    let files = count(list.files, "source file");
    match holding.count() {
        0 => {
            format!("No conventions: the {files} here have too few examples, or no clear majority")
        }
        some => format!("{}, from {files}", count(some, "convention")),
    }
}

/// In order, with what a person has to choose and what is switched off last.
pub fn sections(list: &ConventionList) -> Vec<(&'static str, Vec<&Convention>)> {
    let mut sections: Vec<(&str, Vec<&Convention>)> = Vec::new();
    let mut all = Vec::from_iter(&list.conventions);
    all.sort_by_key(|it| (it.state == State::Off, it.state == State::Split));
    for convention in all {
        match sections.last_mut().filter(|it| it.0 == heading(convention)) {
            Some(section) => section.1.push(convention),
            None => sections.push((heading(convention), vec![convention])),
        }
    }
    sections
}

pub const SPLIT: &str = "Not settled";
pub const OFF: &str = "Switched off, or left to a linter";

fn heading(convention: &Convention) -> &'static str {
    match convention.kind {
        _ if convention.state == State::Split => SPLIT,
        _ if convention.state == State::Off => OFF,
        Kind::Errors | Kind::Causes => "Errors",
        Kind::Logging
        | Kind::Http
        | Kind::Json
        | Kind::Time
        | Kind::Configuration
        | Kind::Assertions
        | Kind::Mocks
        | Kind::Testing
        | Kind::Translation
        | Kind::Utilities => "Libraries",
        Kind::FunctionNames
        | Kind::TypeNames
        | Kind::Suffixes
        | Kind::Prefixes
        | Kind::Receivers
        | Kind::FileNames => "Names",
        Kind::TestNames | Kind::TestPlaces => "Tests",
        Kind::Construction | Kind::Injection | Kind::Helpers => "Components",
        Kind::Layers | Kind::Cycles => "Layers",
        Kind::Constants => "Constants",
        Kind::Siblings | Kind::Registration | Kind::Competing => "Siblings",
    }
}

/// With its language where the list has several.
pub fn sentence(list: &ConventionList, convention: &Convention) -> String {
    let is_mixed = list
        .conventions
        .iter()
        .any(|it| !it.language.is_empty() && it.language != convention.language);
    let language = if is_mixed && !convention.language.is_empty() {
        format!("{}: ", convention.language)
    } else {
        String::new()
    };
    let note = match convention.state {
        State::Migrating => " Recent commits have been moving to that, so follow it.",
        State::Pinned => " (pinned)",
        _ => "",
    };
    format!("{language}{}{note}", convention.statement)
}
