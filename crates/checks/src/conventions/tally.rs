//! When counts make a convention, and which code a file is compared with.

use afterpass_index::habits::last_word;
use afterpass_index::paths;
use afterpass_syntax::{Names, hash_text};

use super::corpus::Row;

pub const FEWEST: u32 = 6;
/// Fewer examples than this must come from several files.
const ENOUGH_IN_ONE_FILE: u32 = 10;
const FEWEST_FILES: usize = 3;
const CLEAR_MAJORITY: f64 = 0.85;
/// What siblings "all" do. Among many, a clear majority is enough.
const MANY: u32 = 15;
const NEARLY_ALL: f64 = 0.9;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Among {
    File(String),
    /// With all below it.
    Folder(String),
    /// The files whose names end in that word.
    Role(String),
}

#[derive(Clone)]
pub struct Tally<'a> {
    pub among: Among,
    pub total: u32,
    /// The most usual first.
    pub ways: Vec<Way<'a>>,
}

#[derive(Clone)]
pub struct Way<'a> {
    pub value: u32,
    pub count: u32,
    pub rows: Vec<Row<'a>>,
}

pub fn is_under(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

/// Nearest first, and last the root.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(end, _)| &path[..end]).chain([""])
}

pub fn common_folder<'p>(mut paths: impl Iterator<Item = &'p str> + Clone) -> &'p str {
    let first = paths.next().unwrap_or_default();
    folders_above(first)
        .find(|folder| paths.clone().all(|it| is_under(it, folder)))
        .unwrap_or_default()
}

fn role(path: &str) -> &str {
    let stem = paths::stem(path);
    last_word(stem.strip_suffix("Impl").unwrap_or(stem)).trim_end_matches('s')
}

impl Among {
    pub fn role_of(path: &str) -> Self {
        Self::Role(role(path).to_ascii_lowercase())
    }

    pub fn holds(&self, path: &str) -> bool {
        match self {
            Self::File(file) => file == path,
            Self::Folder(folder) => is_under(path, folder),
            Self::Role(word) => role(path).eq_ignore_ascii_case(word),
        }
    }

    /// Nearest first.
    pub fn around(path: &str) -> impl Iterator<Item = Self> {
        let mut folders = folders_above(path).map(|it| Self::Folder(it.to_owned()));
        let is_telling =
            !Names("test spec init index mod main").has(&role(path).to_ascii_lowercase());
        folders.next().into_iter().chain(is_telling.then(|| Self::role_of(path))).chain(folders)
    }
}

impl<'a> Tally<'a> {
    pub fn of(rows: &[Row<'a>], among: Among) -> Self {
        let mut rows = Vec::from_iter(rows.iter().filter(|it| among.holds(it.path)).copied());
        rows.sort_by_key(|it| it.value);
        let way = |rows: &[Row<'a>]| Way {
            value: rows[0].value,
            count: rows.iter().map(|it| it.count).sum(),
            rows: rows.to_vec(),
        };
        let mut ways = Vec::from_iter(rows.chunk_by(|a, b| a.value == b.value).map(way));
        ways.sort_by_key(|it| (std::cmp::Reverse(it.count), it.rows[0].path));
        Self { among, total: ways.iter().map(|it| it.count).sum(), ways }
    }

    /// The ways are what the members do, of which each may do several.
    pub fn of_siblings(rows: &[Row<'a>], among: Among) -> Self {
        let mut tally = Self::of(rows, among);
        tally.total =
            tally.ways.extract_if(.., |it| it.value == hash_text("")).map(|it| it.count).sum();
        tally
    }

    pub fn way(&self, value: u32) -> Option<&Way<'a>> {
        self.ways.iter().find(|it| it.value == value)
    }

    pub fn count(&self, value: u32) -> u32 {
        self.way(value).map_or(0, |it| it.count)
    }

    pub fn paths(&self) -> impl Iterator<Item = &'a str> + Clone {
        self.ways.iter().flat_map(|it| &it.rows).map(|it| it.path)
    }

    pub fn has_enough(&self) -> bool {
        let files = || std::collections::BTreeSet::from_iter(self.paths()).len();
        self.total >= ENOUGH_IN_ONE_FILE || self.total >= FEWEST && files() >= FEWEST_FILES
    }

    pub fn majority(&self) -> Option<&Way<'a>> {
        let is_clear = |it: &&Way| f64::from(it.count) >= CLEAR_MAJORITY * f64::from(self.total);
        self.ways.first().filter(|it| self.has_enough() && is_clear(it))
    }

    /// Of siblings.
    pub fn shared(&self) -> impl Iterator<Item = &Way<'a>> {
        let is_shared = |it: &&Way| {
            let share = if it.count >= MANY { CLEAR_MAJORITY } else { NEARLY_ALL };
            it.count >= FEWEST && f64::from(it.count) >= share * f64::from(self.total)
        };
        self.ways.iter().filter(is_shared)
    }

    /// Whether nearly all of it is in one subfolder that `path` is not in, and so says nothing of `path`.
    pub fn is_elsewhere(&self, path: &str) -> bool {
        let Among::Folder(folder) = &self.among else { return false };
        let child = |path: &'a str| {
            Some(&path[..folder.len() + 1 + path.get(folder.len() + 1..)?.find('/')?])
        };
        let mut counts = std::collections::BTreeMap::new();
        for row in self.ways.iter().flat_map(|it| &it.rows) {
            *counts.entry(child(row.path)).or_insert(0) += row.count;
        }
        counts.iter().any(|(child, count)| {
            child.is_some_and(|it| !is_under(path, it)) && count * 10 > self.total * 8
        })
    }
}
