//! The languages, and the way from text to facts.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt;
use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, Parser, Tree};

use crate::flow::{self, Flow};
use crate::model::builder::{Builder, Lower};
use crate::walk::{Role, Roles, Walk};
use crate::{Dialect, Facts, languages};

/// The deepest syntax tree that is read.
pub const MAX_NESTING: usize = 1000;
/// Error recovery can take very long on text that is not in the language at all.
const PARSE_PATIENCE: Duration = Duration::from_secs(10);

/// Languages whose files can call each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Family {
    Go,
    JavaScript,
    Jvm,
    Python,
    Rust,
}

impl Family {
    pub const ALL: [Self; 5] = [Self::Go, Self::JavaScript, Self::Jvm, Self::Python, Self::Rust];
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// What other files need to know: tokens, definitions and imports.
    Outline,
    Full,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unparsed {
    TooDeep,
    TooSlow,
}

pub struct Language {
    pub name: &'static str,
    pub family: Family,
    pub dialect: &'static Dialect,
    pub(crate) extensions: &'static [&'static str],
    pub(crate) grammar: fn() -> tree_sitter::Language,
    pub(crate) kinds: &'static [(&'static str, Role)],
    /// Blanks what the grammar is known to misparse, keeping every offset.
    pub(crate) prepare: fn(&str) -> Cow<'_, str>,
    /// Gives other text to parse, if the tree shows a known misreading.
    pub(crate) retry: fn(&str, Node<'_>) -> Option<String>,
    pub(crate) lower: Lower,
    pub(crate) flow: flow::Lower,
    pub(crate) roles: OnceLock<Roles>,
}

impl fmt::Debug for Language {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

impl Language {
    pub fn of_path(path: &str) -> Option<&'static Language> {
        let extension = &path[path.bytes().rposition(|byte| byte == b'.')? + 1..];
        languages::ALL.iter().copied().find(|language| language.extensions.contains(&extension))
    }

    pub fn parse(&self, source: &str, depth: Depth) -> Result<Facts, Unparsed> {
        let tree = self.best_tree(source).ok_or(Unparsed::TooSlow)?;
        let roles = self.roles.get_or_init(|| Roles::new(&(self.grammar)(), self.kinds));
        let mut facts = Walk::run(source, &tree, roles, depth)?;
        if depth == Depth::Full {
            facts.model = Builder::run(self, source, tree.root_node());
        }
        Ok(facts)
    }

    /// It parses again, since few files are ever asked for theirs.
    pub fn flow(&self, source: &str) -> Option<Flow> {
        Some(flow::Lowering::run(self, source, self.best_tree(source)?.root_node()))
    }

    fn best_tree(&self, source: &str) -> Option<Tree> {
        let prepared = (self.prepare)(source);
        let tree = self.tree(&prepared)?;
        match (self.retry)(&prepared, tree.root_node()) {
            Some(mended) => self.tree(&mended),
            None => Some(tree),
        }
    }

    /// `None` if it takes too long.
    pub(crate) fn tree(&self, text: &str) -> Option<Tree> {
        PARSER.with_borrow_mut(|parser| {
            parser
                .set_language(&(self.grammar)())
                .expect("the grammars are built for this tree-sitter");
            let started = Instant::now();
            let mut watch = |_: &_| match started.elapsed() < PARSE_PATIENCE {
                true => ControlFlow::Continue(()),
                false => ControlFlow::Break(()),
            };
            parser.parse_with_options(
                &mut |offset, _| text.as_bytes().get(offset..).unwrap_or_default(),
                None,
                Some(ParseOptions::new().progress_callback(&mut watch)),
            )
        })
    }

    /// Whether a compiler holds its code to declared types.
    pub fn is_typed(&self) -> bool {
        !matches!(self.name, "Python" | "JavaScript")
    }

    /// The facts of `snippet` if it is valid by itself, as statements or as declarations, with
    /// the text that their spans refer to.
    pub fn parse_snippet(&self, snippet: &str) -> Option<(String, Facts)> {
        self.dialect.snippet_frames.iter().find_map(|(before, after)| {
            let framed = format!("{before}{snippet}\n{after}");
            let facts = self.parse(&framed, Depth::Full).ok()?;
            facts.errors.is_empty().then_some((framed, facts))
        })
    }
}
