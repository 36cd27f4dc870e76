//! Why a choice that differs from the usual one is no departure.

use afterpass_index::habits::{
    CONSTRUCTED, INJECTED, STANDARD_WAY, STORAGE, Sighting, Topic, is_wrapper_name, last_word,
};
use afterpass_index::{Mention, Resolver, Symbol, paths};
use afterpass_syntax::{Family, Names, hash_text};

use super::{Case, Site};
use crate::conventions::competition::is_library;
use crate::conventions::corpus::is_standard_error;
use crate::conventions::phrasing::is_advisable;
use crate::conventions::tally::{Among, Tally, Way};
use crate::conventions::tiers::Tier;
use crate::rules::debug_output::marked_lines;

/// What a language or a protocol asks for by name.
const DEMANDED: Names = Names(
    "NotImplemented* Unsupported* Assertion* Stop* SystemExit KeyboardInterrupt *Cancel* Interrupted* AttributeError",
);
const WIRING: Names = Names(
    "main app config configuration factory factories container module wire setup bootstrap dependencies deps provider providers application",
);

/// Whether the choice was the author's to make at all.
pub(super) fn is_open(Site { document, seen, .. }: &Site) -> bool {
    let (in_test, stem) = (seen.in_test || document.is_test, paths::module_name(&document.path));
    match seen.topic {
        Topic::Raise => !in_test && !DEMANDED.has(&seen.value),
        Topic::Cause | Topic::Text => !in_test && !is_advisable(seen),
        Topic::Job if seen.group == STORAGE => {
            !in_test && Tier::of(&document.path).is_some_and(|it| it != Tier::Data)
        }
        // The wall clock is right for a date, and wrong only for a duration.
        Topic::Job if seen.group == "stopwatch" => {
            let line = document.tokens_of_lines(document.lines_of(seen.span));
            !in_test
                && line
                    .iter()
                    .any(|it| matches!(document.slice(it.span), "-" | "<" | ">" | "<=" | ">="))
        }
        Topic::Job => {
            let is_for_tests = matches!(&*seen.group, "assertions" | "mocks" | "testing");
            is_for_tests == in_test
                && !is_wrapper_name(&seen.group, stem)
                && !is_wrapper_name(&seen.group, last_word(stem))
        }
        Topic::Making => {
            let is_wiring = WIRING.has(&last_word(paths::stem(&document.path)).to_lowercase());
            !in_test && seen.value == CONSTRUCTED && !is_wiring
        }
        Topic::Injection => !in_test,
        _ => true,
    }
}

/// Those are to be removed, as `debug-output` says, and not to be printed another way.
pub(super) fn drop_debug_prints(sites: &mut Vec<Site>) {
    let mut marked = rustc_hash::FxHashMap::default();
    sites.retain(|&Site { document, ref seen, .. }| {
        seen.topic != Topic::Job
            || !marked
                .entry(&document.path)
                .or_insert_with(|| marked_lines(document))
                .contains(&document.line_of(seen.span))
    });
}

impl Case<'_, '_> {
    /// Whether the change itself replaces the usual way.
    pub(super) fn is_migrating(&self, usual: &Way) -> bool {
        let has = |document: &Option<std::sync::Arc<afterpass_index::Document>>| {
            let seen = document.iter().flat_map(|it| it.sightings());
            let seen = seen.filter(|it| {
                (it.topic, hash_text(&it.group)) == (self.question.topic, self.question.group)
            });
            seen.filter(|it| self.value(&it.value) == usual.value).count()
        };
        let files = self.context.files.iter();
        let losing = files.filter(|it| it.head.is_some() && has(&it.head) < has(&it.base));
        let mut known = self.overview.migrations.borrow_mut();
        *known.entry((self.question, usual.value)).or_insert_with(|| losing.count() >= 2)
    }

    pub(super) fn is_excused(&self, usual: &Sighting, way: &Way, tally: &Tally) -> bool {
        let Site { document, seen, .. } = self.site;
        let is_standard = |it: &Sighting| is_standard_error(hash_text(&it.value));
        self.is_migrating(way)
            || match seen.topic {
                // A type of its own is for callers that have to tell it apart.
                Topic::Raise if usual.value == STANDARD_WAY => {
                    !matches!(&*seen.value, "errors" | "xerrors" | "anyhow")
                }
                Topic::Raise if is_standard(usual) => {
                    let is_files_rule =
                        matches!(tally.among, Among::File(_)) && way.count == tally.total;
                    !is_files_rule && is_advisable(seen)
                }
                Topic::Raise => self.is_widespread(way.count),
                // Namesakes share a name, not a prefix.
                Topic::Prefix
                    if (usual.span.end - usual.span.start) as usize == usual.value.len() =>
                {
                    true
                }
                // Any function or type is of these kinds, so only the closest are comparable.
                Topic::Prefix if seen.group == "function" => {
                    !matches!(tally.among, Among::File(_)) || way.count < tally.total
                }
                Topic::Suffix if seen.group == "type" => {
                    tally.among != Among::Folder(paths::folder(&document.path).to_owned())
                        || way.count < tally.total
                        || document.is_test
                        || document.slice(seen.span) != paths::stem(&document.path)
                }
                // One other file's habit is its own.
                Topic::Job if way.rows.len() == 1 && way.rows[0].path != document.path => true,
                // It may wrap the usual one.
                Topic::Job => !is_library(seen) && is_wrapper_name(&seen.group, &seen.value),
                Topic::Making => {
                    let mut definers = self
                        .context
                        .index
                        .mentions(self.question.family, document.slice(seen.span))
                        .into_iter();
                    let is_own = definers.any(|it| it.1.contains(Mention::DEFINED));
                    let factory = usual.value.trim_end_matches("()").rsplit(['.', ':']).next();
                    !is_own
                        || usual.value != INJECTED && factory.is_some_and(|it| document.defines(it))
                }
                Topic::Suffix | Topic::Prefix if !matches!(tally.among, Among::File(_)) => {
                    way.rows.iter().all(|it| it.path == way.rows[0].path)
                        || tally.total < 8 && way.count < tally.total
                }
                _ => false,
            }
    }

    /// Whether the name was chosen elsewhere: by a supertype, a library, or older code.
    pub(super) fn is_imposed(&self) -> bool {
        let Site { document, seen, file } = self.site;
        if seen.topic == Topic::FileCase {
            let older = self
                .context
                .index
                .files
                .iter()
                .filter(|it| self.context.changed(it.path).is_none());
            let mut loads = older.flat_map(|it| &it.summary.loads);
            return loads.any(|it| paths::last_segment(&it.module) == paths::stem(&document.path));
        }
        if !matches!(seen.topic, Topic::Case | Topic::Suffix | Topic::Prefix) {
            return false;
        }
        let name = document.slice(seen.span);
        let mut around = document.facts.enclosing(seen.span);
        let (own, owner) = (around.next(), around.next());
        let is_hook = Names("setUp* tearDown* asyncSetUp asyncTearDown visit_* do_* findBy* findAllBy* countBy* existsBy* deleteBy*").has(name);
        let may_override = own
            .is_some_and(|it| it.is_callable() && it.used_implicitly && !it.is_test)
            && owner.is_some_and(|it| it.inherits || it.used_implicitly);
        // A Python method does not say that it overrides one of a library.
        let class = owner
            .filter(|_| self.question.family == Family::Python)
            .and_then(|it| Symbol::named_at(document, it.name));
        let is_foreign =
            |it: &_| Resolver::new(&self.context.index).resolve(document, *it).symbol().is_none();
        let may_override = may_override
            || own.is_some_and(|it| !it.is_test)
                && class.is_some_and(|it| it.declaration().supertypes.iter().any(is_foreign));
        let was_here = file.base.iter().any(|it| !it.uses_of(name).is_empty() || it.defines(name));
        let mut elsewhere = self.context.index.mentions(self.question.family, name).into_iter();
        is_hook
            || may_override
            || was_here
            || elsewhere.any(|(file, how)| {
                how != Mention::TEXT && self.context.changed(file.path).is_none()
            })
    }
}
