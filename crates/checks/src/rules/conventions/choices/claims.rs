//! A departure in words, with its fix.

use afterpass_index::habits::{INJECTED, STORAGE, Sighting, Topic, UNPREFIXED};
use afterpass_index::paths;
use afterpass_protocol::Related;

use super::{Case, Site};
use crate::conventions::of_paths::{BESIDE, INLINE};
use crate::conventions::phrasing;
use crate::problem::Problem;
use crate::rules::conventions::{moving, renaming};

impl Case<'_, '_> {
    pub(super) fn problem(
        &self,
        usual: &Sighting,
        evidence: String,
        related: Vec<Related>,
    ) -> Problem {
        let Site { document, seen, .. } = self.site;
        let (own, way, name) = (&*seen.value, &*usual.value, document.slice(seen.span));
        let file = paths::file_name(&document.path);
        let (renamed, target) = (
            renaming::new_name(seen, name, way),
            moving::destination(self.corpus, document, seen.topic, way, &self.tallies),
        );
        let (claim, remedy) = match seen.topic {
            Topic::Raise => (
                format!("This error is {own}, where the project's are {way}."),
                format!("Use {way}."),
            ),
            Topic::Cause => (
                "This error loses the one that caused it.".to_owned(),
                "Pass the cause on, as the examples do.".to_owned(),
            ),
            Topic::Job if seen.group == STORAGE => (
                "This queries the database itself, past the repositories.".to_owned(),
                "Go through a repository, as the examples do.".to_owned(),
            ),
            Topic::Job => (
                format!("This uses {own} for {}, where the project uses {way}.", seen.group),
                format!("Use {way}."),
            ),
            Topic::Text => (
                "This text is not translated.".to_owned(),
                "Give it a key and translate it, as the examples do.".to_owned(),
            ),
            Topic::Case => (
                format!("{name} is not in {way}."),
                format!("Rename it to {}.", renamed.as_deref().unwrap_or(way)),
            ),
            Topic::Suffix => (
                format!("{name} does not end in {way}, as its kind does."),
                format!("Give it a name that ends in {way}."),
            ),
            Topic::Prefix if way == UNPREFIXED => (
                format!("{name} starts with get, which the other accessors leave out."),
                "Name it after the value alone.".to_owned(),
            ),
            Topic::Prefix => (
                format!("{name} does not start with {way}, as its kind does."),
                format!("Give it a name that starts with {way}."),
            ),
            Topic::Receiver => (
                format!("This receiver is {name}, where the other methods say {way}."),
                format!("Rename it to {way}."),
            ),
            Topic::Making if way == INJECTED => (
                format!("{name} is constructed here, where the project injects it."),
                "Have it injected, as the examples do.".to_owned(),
            ),
            Topic::Making => {
                (format!("{name} is constructed here, past its factory."), format!("Use {way}."))
            }
            Topic::Injection => (
                format!("This is injected by {own}, where the project injects by {way}."),
                format!("Inject it by {way}."),
            ),
            _ => {
                let claim = match seen.topic {
                    Topic::FileCase => format!("The name {file} is not in {way}."),
                    Topic::TestName => {
                        format!("{file} is not named {way}, as the other tests are.")
                    }
                    _ if way == INLINE => {
                        format!(
                            "{file} has only tests, where the others stand in their code's file."
                        )
                    }
                    _ if way == BESIDE => {
                        format!("{file} does not lie beside its code, as the other tests do.")
                    }
                    _ => format!("{file} does not lie under {way}, as the other tests do."),
                };
                (
                    claim,
                    target.as_ref().map_or("Follow the examples.".to_owned(), |it| {
                        format!("Move it to {it}.")
                    }),
                )
            }
        };
        let fix = match (renamed, target) {
            (Some(new), _) => renaming::fix(self.context, document, seen.span, &new),
            (_, Some(target)) => moving::fix(self.context, document, &target),
            _ => None,
        };
        let subject =
            if matches!(seen.topic, Topic::Case | Topic::Suffix | Topic::Prefix | Topic::Making) {
                name
            } else {
                own
            };
        let problem = Problem::at(document, seen.span)
            .identified_by(format!("{} {subject}", phrasing::kind(seen)));
        Problem { related, ..problem.says(claim, evidence, remedy).with_fix(fix) }
    }
}
