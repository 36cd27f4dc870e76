//! The sources, sinks, sanitisers and guards of a language, and those of the project's settings.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::OnceLock;

use afterpass_syntax::Family;
use afterpass_workspace::{Config, TaintEntry, TaintSettings};
use rustc_hash::FxHashMap;

use crate::pattern::Pattern;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Source,
    Sink,
    Sanitiser,
    Guard,
}

/// How code uses the name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// It is read or called.
    Value,
    Assigned,
    Annotation,
    ParameterType,
}

pub struct Row {
    pub role: Role,
    pub entry: TaintEntry,
    /// The project says so, which also holds for its own functions.
    pub is_own: bool,
    usage: Use,
    pattern: Pattern,
}

pub struct Catalogue {
    built_in: &'static [Row],
    own: Vec<Row>,
    /// The rows that may end in a word, by their places in both lists.
    by_word: RefCell<FxHashMap<Box<str>, Rc<[usize]>>>,
}

/// A project in which no file has one of these words takes no requests.
pub fn signs_of_requests(family: Family) -> &'static str {
    match family {
        Family::Go => "Request gin echo fiber",
        Family::JavaScript => "req request express fastify hono next nestjs koa searchParams",
        Family::Jvm => {
            "HttpServletRequest ServletRequest servlet web ws ktor RequestParam PathVariable RequestBody QueryParam getParameter call"
        }
        Family::Python => "request flask fastapi django",
        Family::Rust => "axum actix_web Query Json State",
    }
}

fn rows(settings: &TaintSettings, is_own: bool) -> Vec<Row> {
    let TaintSettings { sources, sinks, sanitisers, guards } = settings;
    let lists = [
        (Role::Source, sources),
        (Role::Sink, sinks),
        (Role::Sanitiser, sanitisers),
        (Role::Guard, guards),
    ];
    let entries = lists.into_iter().flat_map(|(role, list)| list.iter().map(move |it| (role, it)));
    let each =
        entries.flat_map(|(role, entry)| entry.patterns.iter().map(move |it| (role, entry, it)));
    let row = |(role, entry, text): (Role, &TaintEntry, &String)| Row {
        role,
        entry: TaintEntry {
            patterns: Vec::new(),
            arguments: entry.arguments.clone(),
            dangers: entry.dangers.clone(),
            unless: entry.unless.clone(),
            when: entry.when,
        },
        is_own,
        usage: match text.as_bytes() {
            [b'@', ..] => Use::Annotation,
            [b':', ..] => Use::ParameterType,
            [.., b'='] => Use::Assigned,
            _ => Use::Value,
        },
        pattern: Pattern::new(text.trim_matches(['@', ':', '='])),
    };
    each.map(row).collect()
}

fn built_in(family: Family) -> &'static [Row] {
    static ROWS: [OnceLock<Vec<Row>>; 5] = [const { OnceLock::new() }; 5];
    ROWS[family as usize].get_or_init(|| {
        let text = match family {
            Family::Go => include_str!("../catalogue/go.toml"),
            Family::JavaScript => include_str!("../catalogue/javascript.toml"),
            Family::Jvm => include_str!("../catalogue/jvm.toml"),
            Family::Python => include_str!("../catalogue/python.toml"),
            Family::Rust => include_str!("../catalogue/rust.toml"),
        };
        let config = Config::parse(text.as_bytes(), &[]).expect("the catalogue is valid");
        rows(&config.taint, false)
    })
}

impl Catalogue {
    pub fn new(family: Family, own: &TaintSettings) -> Self {
        Self { built_in: built_in(family), own: rows(own, true), by_word: RefCell::default() }
    }

    fn row(&self, at: usize) -> &Row {
        self.own.get(at).unwrap_or_else(|| &self.built_in[at - self.own.len()])
    }

    /// The rows that one of the names matches, the project's first.
    pub fn find(&self, usage: Use, names: &[&str]) -> Vec<&Row> {
        let mut found = Vec::new();
        for name in names.iter().flat_map(|it| it.split_whitespace()) {
            let places = self.ending_in(name.rsplit('.').next().unwrap_or(name));
            let fits =
                |at: &usize| self.row(*at).usage == usage && self.row(*at).pattern.matches(name);
            found.extend(places.iter().copied().filter(fits));
        }
        found.sort_unstable();
        found.dedup();
        found.into_iter().map(|at| self.row(at)).collect()
    }

    pub fn ending_in(&self, word: &str) -> Rc<[usize]> {
        if let Some(known) = self.by_word.borrow().get(word) {
            return known.clone();
        }
        let all = 0..self.own.len() + self.built_in.len();
        let places: Rc<[usize]> = all.filter(|at| self.row(*at).pattern.may_end_in(word)).collect();
        self.by_word.borrow_mut().insert(word.into(), places.clone());
        places
    }
}
