//! All that can be learned of a project, for people and agents to read before they write.

use std::collections::BTreeSet;

use afterpass_index::habits::{ROLES, Topic};
use afterpass_index::{Index, Reader, paths};
use afterpass_protocol::{
    Convention, ConventionKind as Kind, ConventionList, ConventionState as State, Related, Result,
    SCHEMA_VERSION,
};
use afterpass_syntax::{DefinitionKind, Family, Language, hash_text};
use afterpass_workspace::CONFIG_FILE;

use super::corpus::{Corpus, Question, Row};
use super::declared::Declared;
use super::graph::{Graph, unit};
use super::migration::{Trend, trend};
use super::phrasing::{self, Spelt};
use super::tally::{Among, Tally, common_folder, is_under};
use super::tiers::Tier;
use crate::Inputs;
use crate::rules::conventions::constants::usage;

const CHOICES: [Topic; 13] = [
    Topic::Raise,
    Topic::Cause,
    Topic::Job,
    Topic::Text,
    Topic::Case,
    Topic::Suffix,
    Topic::Prefix,
    Topic::Receiver,
    Topic::Making,
    Topic::Injection,
    Topic::FileCase,
    Topic::TestName,
    Topic::TestPlace,
];
/// Of one kind. The rules still hold a change to the others.
const MOST: usize = 12;
const MOST_FOLDERS: usize = 24;

struct Listing<'a> {
    corpus: &'a Corpus<'a>,
    /// Only what bears on these is wanted.
    paths: &'a [String],
    found: Vec<Convention>,
}

/// Those of the change's base, or of its head if it has none.
pub fn conventions(inputs: &Inputs<'_>, paths: &[String]) -> Result<ConventionList> {
    let Inputs { change, config, cache, cache_folder, .. } = *inputs;
    let snapshot = if change.base.is_empty() { &change.head } else { &change.base };
    let index =
        Index::build(Reader { snapshot, cache, cache_folder }, &Family::ALL, [], inputs.progress)?;
    let corpus = Corpus::of_index(&index, change, config);
    let mut listing = Listing { corpus: &corpus, paths, found: Vec::new() };
    let types = index
        .files
        .iter()
        .flat_map(|it| &it.summary.definitions)
        .filter(|it| it.kind == DefinitionKind::Type);
    let roles = ROLES.iter().map(|it| format!("*{it}"));
    let components = BTreeSet::from_iter(
        types.map(|it| it.name.to_lowercase()).chain(roles).map(|it| hash_text(&it)),
    );
    for topic in CHOICES.into_iter().chain([Topic::Sibling]) {
        // A function that merely starts like a factory makes none of the project's types.
        let is_wanted = |group| topic != Topic::Making || components.contains(&group);
        for (question, rows) in corpus.survey(topic, &is_wanted) {
            listing.learn(question, &rows, "", &[]);
        }
    }
    Family::ALL.into_iter().for_each(|family| listing.layers(family));
    listing.constants();
    listing.helpers();
    listing.competitions();
    listing.pins();

    let (declared, mut found, mut not_verified) = (
        Declared::around(&change.head, &Declared::settings(&change.head), None),
        listing.found,
        Vec::new(),
    );
    for it in found.iter_mut().filter(|it| it.state != State::Pinned) {
        let family =
            it.examples.first().and_then(|it| Language::of_path(&it.file)).map(|it| it.family);
        if config.conventions.is_off(it.kind, &format!("{}/", it.folder))
            || family.is_some_and(|family| declared.checks(family, it.kind))
        {
            it.state = State::Off;
        }
    }
    let order = |it: &Convention| Kind::ALL.iter().position(|kind| *kind == it.kind);
    found.sort_by_key(|it| {
        (order(it), it.state != State::Pinned, std::cmp::Reverse(it.count), it.statement.clone())
    });
    found.dedup_by(|a, b| {
        a.statement == b.statement
            || (a.kind, &a.way, a.count, &a.examples) == (b.kind, &b.way, b.count, &b.examples)
    });
    let mut conventions = Vec::new();
    for alike in found.chunk_by(|a, b| a.kind == b.kind) {
        conventions.extend_from_slice(&alike[..alike.len().min(MOST)]);
        let more = alike.len().saturating_sub(MOST);
        not_verified.extend((more > 0).then(|| {
            format!(
                "{more} more of the kind {} are not listed; name a path to narrow the list.",
                alike[0].kind
            )
        }));
    }
    let files = corpus
        .all()
        .iter()
        .filter(|it| corpus.is_test(it).is_some() && !it.summary.definitions.is_empty())
        .count();
    let (base, declared) = (change.summary.base.clone(), declared.sentences(&change.head));
    Ok(ConventionList {
        schema_version: SCHEMA_VERSION,
        base,
        files,
        conventions,
        declared,
        not_verified,
    })
}

impl Listing<'_> {
    fn bears_on(&self, folder: &str) -> bool {
        let bears = |path: &String| {
            path == folder
                || is_under(path, folder)
                || is_under(unit(path), folder)
                || is_under(folder, path)
        };
        self.paths.is_empty() || self.paths.iter().any(bears)
    }

    fn add(
        &mut self,
        (kind, state): (Kind, State),
        folder: &str,
        (way, statement): (&str, String),
        (count, total): (u32, u32),
        examples: Vec<Related>,
    ) {
        let language = examples.first().and_then(|it| Language::of_path(&it.file));
        let asked =
            Vec::from_iter(self.paths.iter().map(|it| Language::of_path(it).map(|it| it.family)));
        let is_other = language.is_some_and(|own| {
            !asked.is_empty() && asked.iter().all(|it| it.is_some_and(|it| it != own.family))
        });
        if self.bears_on(folder) && !is_other {
            let id = if folder.is_empty() { kind.to_string() } else { format!("{kind}:{folder}") };
            let (language, folder, way) =
                (language.map_or("", |it| it.name).to_owned(), folder.to_owned(), way.to_owned());
            self.found.push(Convention {
                id,
                kind,
                state,
                language,
                folder,
                statement,
                way,
                count,
                total,
                examples,
            });
        }
    }

    /// From the root down. A folder is listed only where it differs from `known`, the ways above it.
    fn learn(&mut self, question: Question, rows: &[Row], folder: &str, known: &[u32]) {
        let among = Among::Folder(folder.to_owned());
        let is_siblings = question.topic == Topic::Sibling;
        let tally =
            if is_siblings { Tally::of_siblings(rows, among) } else { Tally::of(rows, among) };
        if !tally.has_enough() || tally.ways.is_empty() {
            return;
        }
        let folder = common_folder(rows.iter().map(|it| it.path).filter(|it| is_under(it, folder)));
        let rising = (!is_siblings && known.is_empty())
            .then(|| trend(self.corpus, question, &tally))
            .flatten();
        let (state, ways) = match rising {
            Some(Trend::Towards(value)) => (State::Migrating, Vec::from_iter(tally.way(value))),
            _ if is_siblings => (State::Holds, tally.shared().collect()),
            _ => (State::Holds, Vec::from_iter(tally.majority())),
        };
        for way in ways.iter().filter(|it| !known.contains(&it.value)) {
            let Some(spelt) = Spelt::of(self.corpus, question, way, "")
                .filter(|it| phrasing::is_advisable(&it.seen))
            else {
                continue;
            };
            let words = (&*spelt.seen.value, spelt.statement(way.count, &tally));
            self.add(
                (phrasing::kind(&spelt.seen), state),
                folder,
                words,
                (way.count, tally.total),
                spelt.examples.clone(),
            );
        }
        let (known, before) = (
            Vec::from_iter(known.iter().copied().chain(ways.iter().map(|it| it.value))),
            self.found.len(),
        );
        let start = if folder.is_empty() { 0 } else { folder.len() + 1 };
        let children = BTreeSet::from_iter(
            tally.paths().filter_map(|path| Some(&path[..start + path.get(start..)?.find('/')?])),
        );
        for child in children.into_iter().filter(|_| state != State::Migrating) {
            let rows = Vec::from_iter(rows.iter().copied().filter(|it| is_under(it.path, child)));
            self.learn(question, &rows, child, &known);
        }
        let is_a_choice = matches!(
            question.topic,
            Topic::Job
                | Topic::Case
                | Topic::Injection
                | Topic::FileCase
                | Topic::TestName
                | Topic::TestPlace
        );
        if is_a_choice
            && known.is_empty()
            && self.found.len() == before
            && tally.ways.len() > 1
            && let Some((statement, ways)) = phrasing::choice(self.corpus, question, &tally, "")
        {
            let examples = ways.iter().filter_map(|it| {
                Some(Related { note: it.seen.value.clone(), ..it.examples.first()?.clone() })
            });
            self.add(
                (phrasing::kind(&ways[0].seen), State::Split),
                folder,
                ("", statement),
                (tally.ways[0].count, tally.total),
                examples.collect(),
            );
        }
    }

    fn layers(&mut self, family: Family) {
        let (graph, holds) = (Graph::new(self.corpus), (Kind::Layers, State::Holds));
        let near = self.paths.first().map_or("", String::as_str);
        for tiers in [
            (Tier::Entry, Tier::Data),
            (Tier::Logic, Tier::Entry),
            (Tier::Data, Tier::Logic),
            (Tier::Data, Tier::Entry),
        ] {
            if let Some(it) = graph.separation(family, tiers, near) {
                self.add(
                    holds,
                    &it.folder,
                    ("", it.statement),
                    (it.count as u32, it.total as u32),
                    it.examples,
                );
            }
        }
        // The folders where the code first branches.
        let files = self
            .corpus
            .all()
            .iter()
            .filter(|it| it.family == family && self.corpus.is_production(it));
        let mut units = Vec::from_iter(files.map(|it| unit(it.path)));
        let child = |path: &str, start: usize| Some(start + path.get(start..)?.find('/')?);
        let mut start = 0;
        while let Some(end) = units.get(units.len() / 2).and_then(|it| child(it, start)) {
            let folder = &units[units.len() / 2][..end];
            let inside = Vec::from_iter(units.iter().copied().filter(|it| is_under(it, folder)));
            if inside.len() * 10 < units.len() * 8 {
                break;
            }
            (units, start) = (inside, end + 1);
        }
        let folders =
            BTreeSet::from_iter(units.iter().filter_map(|it| Some(&it[..child(it, start)?])));
        for &lower in folders.iter().take(MOST_FOLDERS) {
            for &upper in folders.iter().take(MOST_FOLDERS).filter(|it| **it != lower) {
                let Some(found) = graph.direction(family, upper, lower) else { continue };
                let line =
                    |path| graph.line_naming(path, &|it| it.contains(paths::file_name(lower)));
                let examples = found.dependants.iter().take(2).map(|it| Related {
                    file: it.path.into(),
                    line: line(it.path),
                    note: "an example".into(),
                });
                let counts = (found.dependants.len() as u32, found.upper_files as u32);
                self.add(
                    holds,
                    lower,
                    ("", found.statement(upper, lower)),
                    counts,
                    examples.collect(),
                );
            }
        }
    }

    fn constants(&mut self) {
        for (question, rows) in self.corpus.survey(Topic::Constant, &|_| true) {
            let [row] = rows[..] else { continue };
            // Only one that other files name is worth parsing its own.
            if question.in_test || self.corpus.index.lookup(question.family, row.value).len() < 4 {
                continue;
            }
            let Some((home, seen)) = self.corpus.sighting(question, row) else { continue };
            if let Some(it) = usage(self.corpus, &home, &seen, false) {
                let place = vec![Related {
                    file: row.path.into(),
                    line: row.line,
                    note: "its definition".into(),
                }];
                let folder =
                    common_folder(it.examples.iter().map(|it| &*it.file).chain([row.path]))
                        .to_owned();
                self.add(
                    (Kind::Constants, State::Holds),
                    &folder,
                    (&seen.value, it.statement),
                    (it.named, it.total),
                    place,
                );
            }
        }
    }

    fn helpers(&mut self) {
        for (question, rows) in self.corpus.survey(Topic::Front, &|_| true) {
            // Only one that many files name is worth parsing its users.
            let is_used =
                |row: &&Row| self.corpus.index.lookup(question.family, row.value).len() > 5;
            for row in rows.iter().filter(|_| rows.len() <= 2).filter(is_used) {
                if let Some(it) = self.corpus.front(question, *row, "") {
                    let folder =
                        common_folder(it.examples.iter().map(|it| &*it.file).chain([row.path]))
                            .to_owned();
                    self.add(
                        (Kind::Helpers, State::Holds),
                        &folder,
                        (&it.name, it.statement),
                        (it.count, it.total),
                        it.examples,
                    );
                }
            }
        }
    }

    fn competitions(&mut self) {
        let corpus = self.corpus;
        for it in corpus
            .mappers(&|_| true)
            .into_iter()
            .chain(corpus.hierarchies())
            .chain(corpus.libraries())
        {
            let words = ("", format!("{} {}", it.statement(), it.consolidation(&it.ways[0])));
            let counts = (
                it.ways[0].users.len() as u32,
                it.ways.iter().map(|it| it.users.len() as u32).sum(),
            );
            let folder = common_folder(it.ways.iter().map(|it| &*it.document.path));
            self.add((Kind::Competing, State::Split), folder, words, counts, it.places().collect());
        }
    }

    fn pins(&mut self) {
        let settings = &self.corpus.config.conventions;
        let of_pins = settings.pins.iter().filter(|pin| {
            self.paths.is_empty()
                || self.paths.iter().any(|it| pin.covers(it) || pin.covers(&format!("{it}/_")))
        });
        let of_pins = Vec::from_iter(of_pins.map(|pin| {
            let among = pin.among.as_ref().map(|it| format!(" among {it}")).unwrap_or_default();
            let place = Some(pin.place())
                .filter(|it| !it.is_empty())
                .map(|it| format!(" in {it}"))
                .unwrap_or_default();
            (
                pin.kind,
                &*pin.way,
                format!("For {}{among}{place}, use {}.", pin.kind, pin.way),
                &pin.reason,
                pin.line,
            )
        }));
        let of_layers = settings
            .layers
            .iter()
            .map(|it| (Kind::Layers, "", format!("{}.", it.statement()), &it.reason, it.line));
        for (kind, way, statement, reason, line) in of_pins.into_iter().chain(of_layers) {
            let statement =
                reason.as_ref().map_or(statement.clone(), |it| format!("{statement} {it}"));
            let place =
                vec![Related { file: CONFIG_FILE.into(), line, note: "the setting".into() }];
            self.add((kind, State::Pinned), "", (way, statement), (0, 0), place);
        }
    }
}
