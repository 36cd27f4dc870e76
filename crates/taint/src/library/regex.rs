//! What a regular expression shows of a string that it matches, or that it is removed from.

use afterpass_syntax::{Family, Names};
use afterpass_workspace::Danger;

use crate::calls::Call;
use crate::value::{Marks, Value};

#[derive(Debug, Clone, Copy)]
pub struct Shape {
    starts: bool,
    ends: bool,
    /// What a string of only such characters is safe for.
    safe: Marks,
    /// It is one class, which finds what must not be there.
    is_ban: bool,
}

const TAKING: Names = Names(
    "compile Compile MustCompile Regex RegExp toRegex new matcher matches fullmatch match* Match* test is_match search sub replace* Replace*",
);

impl Shape {
    fn of(pattern: &str) -> Self {
        let pattern = pattern.replace("\\\\", "\\");
        let pattern = pattern.trim_start_matches("(?i)");
        let is_ban = pattern.starts_with('[')
            && pattern.matches('[').count() == 1
            && pattern.trim_end_matches('+').ends_with(']')
            || pattern.starts_with("\\W")
            || pattern.starts_with("\\D");
        let is_open =
            [".*", ".+", ".{", "\\S"].iter().any(|it| pattern.replace("\\.", "").contains(it));
        let is_negated =
            pattern.contains("[^") || pattern.starts_with("\\W") || pattern.starts_with("\\D");
        // A ban that is negated lists what is allowed, as any other pattern does.
        let lists_allowed = is_ban == is_negated;
        let kinds = [
            (Danger::Path, "/"),
            (Danger::Url, "/"),
            (Danger::Sql, "'"),
            (Danger::Code, "("),
            (Danger::Html, "<"),
            (Danger::Command, ";"),
        ];
        let classes =
            String::from_iter(pattern.split('[').skip(1).filter_map(|it| it.split(']').next()));
        let unsafe_for = kinds
            .iter()
            .filter(|it| classes.contains(it.1) == lists_allowed)
            .map(|it| Marks::safe_for(&[it.0]));
        Self {
            starts: pattern.starts_with('^') || pattern.starts_with("\\A"),
            ends: ["$", "\\Z", "\\z"].iter().any(|it| pattern.ends_with(it)),
            safe: if is_open {
                Marks::empty()
            } else {
                unsafe_for.fold(Marks::SAFE, Marks::difference)
            },
            is_ban: is_ban
                && (is_negated
                    || !classes.contains('-')
                        && !classes.contains("\\w")
                        && !classes.contains("\\d")),
        }
        .allowing(is_ban && !is_negated, &classes)
    }

    /// `[a-z]+` is one class too, but of what is allowed.
    fn allowing(self, is_plain_class: bool, classes: &str) -> Self {
        match is_plain_class && !self.is_ban {
            true => Self { starts: false, ends: false, ..Self::of(&format!("^[{classes}]+$")) },
            false => self,
        }
    }
}

/// The expression that the call is made on or with.
pub fn given(call: &Call) -> Option<Shape> {
    let values = || call.receiver.iter().chain(call.argument(0));
    let written =
        || values().filter(|_| TAKING.has(&call.name)).find_map(Value::text).map(Shape::of);
    values().find_map(|it| it.regex).or_else(written)
}

/// What the string is safe for if it does not match, and if it does. One that is not known is believed.
pub fn sides(shape: Option<Shape>, method: &str, family: Family) -> [Marks; 2] {
    let Some(shape) = shape else { return [Marks::empty(), Marks::SAFE] };
    let is_whole = matches!(method, "matches" | "fullmatch" | "matchEntire");
    let starts = shape.starts || method == "match" && family == Family::Python;
    match is_whole || starts && shape.ends {
        true if !shape.is_ban => [Marks::empty(), shape.safe],
        false if shape.is_ban => [shape.safe, Marks::empty()],
        _ => [Marks::empty(); 2],
    }
}

/// What a call makes its input safe for by replacing characters.
pub fn removed(call: &Call) -> Marks {
    if !Names("replace* Replace* sub").has(&call.name) || call.name.contains("First") {
        return Marks::empty();
    }
    let by_class = given(call).filter(|it| it.is_ban).map(|it| it.safe);
    // Go's function takes the string first.
    let old = call.argument(usize::from(call.label.starts_with("strings."))).and_then(Value::text);
    by_class.unwrap_or(match old {
        Some("<") => Marks::safe_for(&[Danger::Html]),
        Some("." | "/") => Marks::safe_for(&[Danger::Path]),
        Some("'") => Marks::safe_for(&[Danger::Sql]),
        _ => Marks::empty(),
    })
}
