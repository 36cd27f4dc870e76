//! The choices that a file makes where a project may have a habit.
//!
//! They follow from its content alone, so that they are kept with its summary, and learning a
//! project's conventions is only counting.

mod errors;
mod fronts;
mod jobs;
mod libraries;
mod literals;
mod making;
mod names;
mod reading;
mod siblings;

use afterpass_syntax::{Span, hash_text};
use serde::{Deserialize, Serialize};

pub use self::errors::{KEPT, STANDARD_WAY};
pub use self::fronts::{THROWING, call_key};
pub use self::jobs::is_wrapper_name;
pub use self::libraries::{JOBS, SMALL_JOBS};
pub use self::literals::{TRANSLATED, literal_at, literal_key};
pub use self::making::{CONSTRUCTED, INJECTED, QUERIES, ROLES, STORAGE, squashed};
pub use self::names::{ACCESSOR, Case, UNPREFIXED, last_word};
use self::reading::Reading;
pub use self::siblings::is_guard;
use crate::Document;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Topic {
    /// The type of an error that is raised or returned.
    Raise,
    /// Whether an error that replaces another keeps it.
    Cause,
    /// What the error type of the group extends.
    ErrorParent,
    /// The library or wrapper that does the group's job.
    Job,
    /// Whether a text is translated, by what it is given to.
    Text,
    /// The case of a function's or a type's name.
    Case,
    /// The last word of a type's name, by its supertype or annotation.
    Suffix,
    /// The first word of a name, by its kind or its supertype.
    Prefix,
    /// What the methods of a Go type call it.
    Receiver,
    /// How an object of a type, or of a role such as `*service`, is obtained.
    Making,
    /// By field or by constructor.
    Injection,
    /// A use of a type whose name ends in the group's role.
    Role,
    /// One with an empty value for each member of the group, and one for each thing that it does.
    Sibling,
    /// A function from one type to another; the group names both.
    Conversion,
    /// The name of a constant, by its value.
    Constant,
    /// The name of a function, by the call that it stands in front of.
    Front,
    /// The file's first test.
    Tests,
    /// This and the next two follow from a path, so no file holds them.
    FileCase,
    TestName,
    TestPlace,
}

#[derive(Debug, Clone)]
pub struct Sighting {
    pub topic: Topic,
    pub group: String,
    pub value: String,
    pub span: Span,
    /// Whether it is in a test, whatever the file's path says.
    pub in_test: bool,
}

/// The sightings of one file that are alike, by the hashes of their words.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Habit {
    pub topic: Topic,
    pub in_test: bool,
    pub count: u16,
    pub group: u32,
    pub value: u32,
    /// That of the first.
    pub line: u32,
}

pub(crate) fn sightings(document: &Document) -> Vec<Sighting> {
    let Some(mut reading) = Reading::of(document) else { return Vec::new() };
    let shapes = reading.shapes();
    errors::read(&mut reading, &shapes);
    fronts::read(&mut reading, &shapes);
    jobs::read(&mut reading);
    literals::read(&mut reading);
    making::read(&mut reading, &shapes);
    names::read(&mut reading, &shapes);
    siblings::read(&mut reading, &shapes);
    reading.seen
}

/// Sorted by topic.
pub(crate) fn habits(document: &Document) -> Box<[Habit]> {
    let habit = |it: &Sighting| Habit {
        topic: it.topic,
        in_test: it.in_test,
        count: 1,
        group: hash_text(&it.group),
        value: hash_text(&it.value),
        line: document.line_of(it.span),
    };
    let key = |it: &Habit| (it.topic, it.group, it.in_test, it.value);
    let mut habits = Vec::from_iter(document.sightings().iter().map(habit));
    habits.sort_unstable_by_key(|it| (key(it), it.line));
    habits.dedup_by(|next, first| {
        let is_alike = key(next) == key(first);
        first.count = first.count.saturating_add(is_alike.into());
        is_alike
    });
    habits.into()
}

pub fn on_topic(habits: &[Habit], topic: Topic) -> &[Habit] {
    let rest = &habits[habits.partition_point(|it| it.topic < topic)..];
    &rest[..rest.partition_point(|it| it.topic == topic)]
}
