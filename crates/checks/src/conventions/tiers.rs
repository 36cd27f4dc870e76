//! The usual three tiers, known by the names of files and folders, and who uses whom among them.

use afterpass_index::habits::{Topic, last_word, on_topic};
use afterpass_index::paths;
use afterpass_protocol::Related;
use afterpass_syntax::{Family, Names, hash_text};

use super::corpus::Teacher;
use super::graph::Graph;
use super::phrasing::within;
use super::tally::{common_folder, folders_above, is_under};

const FEWEST: usize = 5;
/// Only the nearest so many files of a tier are counted.
const MOST: usize = 150;

/// From the outside in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Entry,
    Logic,
    Data,
}

const WORDS: [(Tier, Names); 3] = [
    (
        Tier::Entry,
        Names(
            "controller controllers route routes router routers handler handlers views endpoints api web",
        ),
    ),
    (Tier::Logic, Names("service services usecase usecases")),
    (
        Tier::Data,
        Names(
            "repository repositories repo repos dao daos mapper db database store storage persistence",
        ),
    ),
];

/// That `from` keeps away from `to`.
pub struct Separation {
    pub statement: String,
    pub folder: String,
    pub count: usize,
    pub total: usize,
    pub examples: Vec<Related>,
}

impl Tier {
    pub fn of_word(word: &str) -> Option<Self> {
        let word = word.to_lowercase();
        WORDS.iter().find(|it| it.1.has(&word)).map(|it| it.0)
    }

    /// Many a class outside the entry tier is called a handler, so there only a folder tells.
    pub fn of(path: &str) -> Option<Self> {
        let stem = paths::stem(path);
        let word = last_word(stem.strip_suffix("Impl").unwrap_or(stem));
        let own = Some(word)
            .filter(|it| !matches!(*it, "Handler" | "Mapper" | "Store"))
            .and_then(Self::of_word);
        own.or_else(|| paths::folder(path).rsplit('/').take(3).find_map(Self::of_word))
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Entry => "handler",
            Self::Logic => "service",
            Self::Data => "storage",
        }
    }
}

impl<'a> Graph<'a> {
    fn uses(&self, file: &Teacher, tier: Tier) -> bool {
        let roles = ["controller", "service", "repository", "repo", "dao"]
            .into_iter()
            .filter(|it| Tier::of_word(it) == Some(tier));
        let by_name = roles.into_iter().any(|role| {
            on_topic(&file.summary.habits, Topic::Role).iter().any(|it| it.group == hash_text(role))
        });
        let names_it = |module: &str| {
            module
                .split(['.', '/', ':', '_', '-'])
                .any(|it| Tier::of_word(last_word(it)) == Some(tier))
        };
        by_name || self.targets(file, &names_it).iter().any(|it| Tier::of(it) == Some(tier))
    }

    /// The nearest files of a tier that are enough to learn from.
    fn peers(&self, family: Family, tier: Tier, near: &str) -> Vec<&'a Teacher<'a>> {
        let in_folder = |folder| {
            let files = self
                .corpus
                .all()
                .iter()
                .filter(|it| it.family == family && is_under(it.path, folder));
            let files = files.filter(|it| {
                Tier::of(it.path) == Some(tier)
                    && self.corpus.is_production(it)
                    && !it.summary.definitions.is_empty()
            });
            Vec::from_iter(files.take(MOST))
        };
        folders_above(near).map(in_folder).find(|it| it.len() >= FEWEST).unwrap_or_default()
    }

    /// Either the entry tier goes through the services, or an inner tier never looks outwards.
    pub fn separation(
        &self,
        family: Family,
        (from, to): (Tier, Tier),
        near: &str,
    ) -> Option<Separation> {
        let is_bypass = (from, to) == (Tier::Entry, Tier::Data);
        let peers =
            if is_bypass || to < from { self.peers(family, from, near) } else { return None };
        let using = |files: &[&'a Teacher<'a>], tier| {
            Vec::from_iter(files.iter().copied().filter(|it| self.uses(it, tier)))
        };
        let (total, strays) = (peers.len(), using(&peers, to).len());
        if total == 0 || strays * 10 > total {
            return None;
        }
        let folder = common_folder(peers.iter().map(|it| it.path)).to_owned();
        let (place, count) = (within(&folder), total - strays);
        let (proof, used) = if is_bypass {
            (using(&peers, Tier::Logic), Tier::Logic)
        } else {
            (using(&self.peers(family, to, near), from), from)
        };
        let statement = match is_bypass {
            true if proof.len() >= FEWEST && proof.len() * 2 > total => {
                format!(
                    "{} of {total} handler files{place} use a service, and {count} use no storage code.",
                    proof.len()
                )
            }
            false if proof.len() >= 3 => {
                format!(
                    "{count} of {total} {} files{place} use no {} code, while {} {1} files use them.",
                    from.noun(),
                    to.noun(),
                    proof.len()
                )
            }
            _ => return None,
        };
        let is_used = |module: &str| {
            module.split(['.', '/', ':']).any(|it| Tier::of_word(last_word(it)) == Some(used))
        };
        let example = |it: &&Teacher| Related {
            file: it.path.to_owned(),
            line: self.line_naming(it.path, &is_used),
            note: format!("uses {} code", used.noun()),
        };
        Some(Separation {
            statement,
            folder,
            count,
            total,
            examples: proof.iter().take(2).map(example).collect(),
        })
    }
}
