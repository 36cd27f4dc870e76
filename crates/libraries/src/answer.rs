//! What a question about a dependency can be answered with.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use afterpass_index::Symbol;
use afterpass_protocol::ApiKind;
use afterpass_syntax::ScopeId;

use crate::jvm::Class;

/// The dependencies of one of the project's modules.
pub trait Shelf {
    /// By the name that an import starts with.
    fn module(&self, name: &str) -> Answer;
    fn member(&self, holder: &Item, name: &str) -> Answer;
    /// The ways to read a name that a person typed: a module, and the names after it.
    fn readings(&self, typed: &str) -> Vec<(String, Vec<String>)> {
        let mut names = typed.split('.').map(str::to_owned);
        names.next().map(|first| (first, names.collect())).into_iter().collect()
    }
    /// The type that a call of it gives, where that is certain.
    fn result(&self, _function: &Item) -> Option<Item> {
        None
    }
    /// What could not be read.
    fn faults(&self) -> Vec<String> {
        Vec::new()
    }

    fn find(&self, module: &str, names: &[&str]) -> Answer {
        names.iter().fold(self.module(module), |answer, name| match answer {
            Answer::Found(holder) => self.member(&holder, name),
            other => other,
        })
    }
}

#[derive(Clone)]
pub enum Answer {
    Found(Item),
    /// All that `holder` has is known, and the name is not among these.
    Lacks {
        holder: Item,
        name: String,
        names: Vec<String>,
    },
    /// It is neither declared in that manifest nor installed.
    Undeclared {
        module: String,
        manifest: String,
        declared: Vec<String>,
    },
    /// With a sentence on why, if the user could do something about it or should know.
    Unknown(Option<String>),
}

#[derive(Debug, Default)]
pub struct Package {
    pub name: String,
    pub version: String,
    pub location: PathBuf,
    /// It may not be the version that the project runs with, as for a standard library.
    pub is_doubtful: bool,
}

#[derive(Clone)]
pub struct Item {
    /// Qualified, as it was asked for.
    pub name: String,
    pub kind: ApiKind,
    pub package: Rc<Package>,
    pub signatures: Vec<Signature>,
    /// Whether a call must fit one of them.
    pub is_exact: bool,
    /// What its authors say, which may be nothing.
    pub deprecation: Option<String>,
    pub(crate) home: Home,
}

#[derive(Clone)]
pub(crate) enum Home {
    /// A Python module without its extension, a Go package, or a JavaScript file.
    Path(PathBuf),
    /// A Rust module: its file and scope, and the folder of the files below it.
    Module(PathBuf, ScopeId, PathBuf),
    Symbols(Vec<Symbol>),
    JvmPackage,
    /// With the name of one of its members.
    Class(Arc<Class>, Option<String>),
}

#[derive(Debug, Clone, Default)]
pub struct Signature {
    pub text: String,
    /// Each with its name, if it can be given by that, and whether it must be given.
    pub positional: Vec<(Option<String>, bool)>,
    pub keywords: Vec<(String, bool)>,
    pub takes_more: bool,
    pub takes_any_keyword: bool,
    pub is_deprecated: bool,
}

impl Answer {
    pub const SILENT: Self = Self::Unknown(None);

    pub fn item(self) -> Option<Item> {
        if let Self::Found(item) = self { Some(item) } else { None }
    }

    pub(crate) fn not_installed(name: &str, remedy: &str) -> Self {
        Self::Unknown(Some(format!("{name} is not installed here; {remedy}")))
    }
}

impl Item {
    pub(crate) fn module(name: &str, package: Rc<Package>, home: Home) -> Self {
        Self {
            name: name.to_owned(),
            kind: ApiKind::Module,
            package,
            signatures: Vec::new(),
            is_exact: false,
            deprecation: None,
            home,
        }
    }

    pub(crate) fn child_name(&self, name: &str) -> String {
        let is_rust = self.name.contains("::") || matches!(self.home, Home::Module(..));
        format!("{}{}{name}", self.name, if is_rust { "::" } else { "." })
    }

    pub(crate) fn lacks(&self, name: &str, names: Vec<String>) -> Answer {
        Answer::Lacks { holder: self.clone(), name: name.to_owned(), names }
    }

    pub(crate) fn is_dynamic(&self) -> Answer {
        Answer::Unknown(Some(format!("{} can have names that its source does not show", self.name)))
    }
}

impl Package {
    pub fn title(&self) -> String {
        format!("{} {}", self.name, self.version).trim_end().to_owned()
    }
}
