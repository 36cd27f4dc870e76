//! What is known of one snapshot: its files, and the summaries that have been asked for.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use afterpass_index::{Document, Index, Resolver, Symbol};
use afterpass_syntax::flow::{Flow, Function};
use afterpass_syntax::{DeclarationId, Family, Span, hash_text};
use afterpass_workspace::TaintSettings;
use rustc_hash::FxHashMap;

use crate::catalogue::Catalogue;
use crate::run::Run;
use crate::summary::{Shape, Summary};
use crate::trace::Traces;

const DEEPEST_CALLS: usize = 20_000;
/// How often a function that calls itself is run again.
const ROUNDS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId {
    pub file: usize,
    pub number: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub file: usize,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    Depth,
    Recursion,
    Steps,
    Loop,
    Sinks,
    Callers,
    Implementations,
}

pub struct File {
    pub number: usize,
    pub document: Arc<Document>,
    pub family: Family,
    pub catalogue: Rc<Catalogue>,
    /// By the offsets of their names.
    declarations: FxHashMap<u32, DeclarationId>,
    functions: FxHashMap<u32, usize>,
}

enum Progress {
    /// With what the last round found, and whether the function has called itself.
    Open(Option<Rc<Summary>>, bool),
    Done(Rc<Summary>),
}

pub struct Analysis<'a> {
    pub resolver: Resolver<'a>,
    pub traces: Traces,
    pub files: Vec<Rc<File>>,
    /// Each with the functions that hit it.
    pub limits: BTreeMap<Limit, BTreeSet<String>>,
    pub initial_values: FxHashMap<Place, Rc<Shape>>,
    settings: &'a TaintSettings,
    catalogues: FxHashMap<Family, Rc<Catalogue>>,
    by_path: FxHashMap<String, usize>,
    summaries: FxHashMap<FunctionId, Progress>,
    depth: usize,
    defined: RefCell<FxHashMap<(Family, u32), bool>>,
}

impl File {
    pub fn flow(&self) -> &Flow {
        self.document.flow()
    }

    pub fn function(&self, id: FunctionId) -> &Function {
        &self.flow().functions[id.number]
    }

    pub fn text(&self, span: Span) -> &str {
        self.document.slice(span)
    }

    pub fn declared_at(&self, name: Span) -> Option<Symbol> {
        self.declarations
            .get(&name.start)
            .filter(|_| name.start < name.end)
            .map(|id| Symbol::new(&self.document, *id))
    }
}

impl<'a> Analysis<'a> {
    pub fn new(index: &'a Index<'a>, settings: &'a TaintSettings) -> Self {
        let (traces, files, limits, initial_values, catalogues, by_path, summaries, depth, defined) =
            Default::default();
        Self {
            resolver: Resolver::new(index),
            traces,
            files,
            limits,
            initial_values,
            settings,
            catalogues,
            by_path,
            summaries,
            depth,
            defined,
        }
    }

    /// `None` unless it is source code.
    pub fn file(&mut self, document: &Arc<Document>) -> Option<Rc<File>> {
        if let Some(number) = self.by_path.get(&document.path) {
            return Some(self.files[*number].clone());
        }
        let (family, model) = (document.language?.family, document.model());
        let catalogue = self
            .catalogues
            .entry(family)
            .or_insert_with(|| Rc::new(Catalogue::new(family, self.settings)));
        let functions = document.flow().functions.iter().enumerate().filter(|it| !it.1.is_closure);
        // A function that is given to a name goes by that name, and else by its body.
        let places = functions
            .flat_map(|(number, it)| [(it.span.end | 1 << 31, number), (it.name.start, number)]);
        let file = Rc::new(File {
            number: self.files.len(),
            family,
            catalogue: catalogue.clone(),
            declarations: model.declaration_ids().map(|id| (model[id].name.start, id)).collect(),
            functions: places.rev().collect(),
            document: document.clone(),
        });
        self.by_path.insert(document.path.clone(), file.number);
        self.files.push(file.clone());
        Some(file)
    }

    /// `None` for one without a body.
    pub fn function(&mut self, symbol: &Symbol) -> Option<FunctionId> {
        let declaration = symbol.declaration();
        let body = declaration.body?;
        let file = self.file(&symbol.document)?;
        let by_name =
            file.functions.get(&declaration.name.start).filter(|_| !symbol.name().is_empty());
        let number = *by_name.or(file.functions.get(&(body.end | 1 << 31)))?;
        (number + 1 < file.flow().functions.len())
            .then_some(FunctionId { file: file.number, number })
    }

    /// Whether any file of the project defines that name.
    pub fn is_defined(&self, family: Family, name: &str) -> bool {
        let ask = || self.resolver.index.defines(family, name);
        *self.defined.borrow_mut().entry((family, hash_text(name))).or_insert_with(ask)
    }

    pub fn name_of(&self, id: FunctionId) -> String {
        let file = &self.files[id.file];
        let name = file.function(id).name;
        let qualified = file.declared_at(name).map(|it| it.qualified_name());
        qualified.unwrap_or_else(|| file.text(name).to_owned())
    }

    pub fn hit(&mut self, limit: Limit, function: FunctionId) {
        let file = &self.files[function.file];
        let line = file.document.line_of(file.function(function).span);
        self.limits.entry(limit).or_default().insert(format!("{}:{line}", file.document.path));
    }

    /// `None` in the first round of a recursion, and past the limit of depth.
    pub fn summary(&mut self, function: FunctionId) -> Option<Rc<Summary>> {
        match self.summaries.get_mut(&function) {
            Some(Progress::Done(summary)) => return Some(summary.clone()),
            Some(Progress::Open(last, is_recursive)) => {
                *is_recursive = true;
                return last.clone();
            }
            None if self.depth >= DEEPEST_CALLS => {
                self.hit(Limit::Depth, function);
                return None;
            }
            None => {}
        }
        self.depth += 1;
        let mut last: Option<Rc<Summary>> = None;
        for round in 1..=ROUNDS {
            self.summaries.insert(function, Progress::Open(last.clone(), false));
            let summary =
                Rc::new(stacker::maybe_grow(256 << 10, 4 << 20, || Run::summarise(self, function)));
            let has_grown =
                last.replace(summary.clone()).is_none_or(|it| it.size() < summary.size());
            if !has_grown || !matches!(self.summaries.get(&function), Some(Progress::Open(_, true)))
            {
                break;
            } else if round == ROUNDS {
                self.hit(Limit::Recursion, function);
            }
        }
        self.depth -= 1;
        self.summaries.insert(function, Progress::Done(last.clone()?));
        last
    }
}
