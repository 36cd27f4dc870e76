//! Which declaration a name means.
//!
//! Every expression of a file's model evaluates to a [`meaning::Meaning`]. `scopes` finds plain
//! names, `members` those after a dot, `modules` those in other files, and `overloads` chooses
//! among them.

mod absence;
mod answers;
mod arguments;
mod calls;
mod evaluate;
mod expectations;
mod hierarchy;
mod library;
mod lineage;
mod meaning;
mod members;
mod modules;
mod namesakes;
mod overloads;
mod receivers;
mod scopes;
mod symbol;
mod types;
mod usages;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use afterpass_syntax::{DeclarationKind, ExpressionId, Span};
use rustc_hash::FxHashMap;

pub use answers::*;
pub(crate) use modules::Layout;
pub use symbol::Symbol;

use self::lineage::Lineage;
use self::meaning::{Meaning, Query, Want};
use crate::{Document, Index};

/// Nested questions beyond these are answered with "unknown", to spare the stack and the time.
const MAX_DEPTH: u32 = 80;
const MAX_STEPS: u32 = 20_000;

/// Works on demand, on files that it parses as it needs them, and remembers its answers. It is
/// cheap to make, and serves one thread. Give it only documents of its own index.
pub struct Resolver<'a> {
    pub index: &'a Index<'a>,
    /// By the document's address.
    meanings: Memory<(usize, ExpressionId), Meaning>,
    lineages: Memory<Symbol, Rc<Lineage>>,
    /// By the document's address and scope, the name, what is wanted of it, and who asks.
    exports: Memory<(usize, u32, String, Want, usize), Meaning>,
    /// Keeps those addresses from being used again.
    documents: RefCell<FxHashMap<usize, Arc<Document>>>,
    packages: RefCell<FxHashMap<(String, String), Vec<Symbol>>>,
    /// By a name in their heads.
    impls: RefCell<FxHashMap<String, Vec<Symbol>>>,
    companions: RefCell<FxHashMap<Symbol, Option<Symbol>>>,
    /// Modules are wanted by their paths alone.
    only_locates: Cell<bool>,
    depth: Cell<u32>,
    steps: Cell<u32>,
    hops: Cell<u32>,
    /// The depth of the outermost open question that an answer under way has run into.
    cut_at: Cell<u32>,
}

/// While an answer is being worked out, the depth of its question stands for it.
type Memory<Key, Value> = RefCell<FxHashMap<Key, Result<Value, u32>>>;

impl<'a> Resolver<'a> {
    pub fn new(index: &'a Index<'a>) -> Self {
        Self {
            index,
            meanings: Memory::default(),
            lineages: Memory::default(),
            exports: Memory::default(),
            documents: RefCell::default(),
            packages: RefCell::default(),
            impls: RefCell::default(),
            companions: RefCell::default(),
            only_locates: Cell::new(false),
            depth: Cell::new(0),
            steps: Cell::new(0),
            hops: Cell::new(0),
            cut_at: Cell::new(u32::MAX),
        }
    }

    /// What a name, member, label or key means. Of a callee's overloads, the one that is called.
    pub fn resolve(&self, document: &Arc<Document>, expression: ExpressionId) -> Resolution {
        self.conclude(self.evaluate(document, expression))
    }

    /// The name that is declared or referred to at `offset`, and what it means.
    pub fn resolve_at(&self, document: &Arc<Document>, offset: u32) -> Option<(Span, Resolution)> {
        let covers = |name: Span| name.start <= offset && offset < name.end;
        let declared = Symbol::all_in(document).find(|it| covers(it.declaration().name));
        let referred = document.model().references.iter().find(|it| covers(it.name));
        match (declared, referred) {
            (Some(symbol), _) if symbol.kind() != DeclarationKind::Import => {
                Some((symbol.declaration().name, Resolution::Resolved(symbol)))
            }
            (_, Some(it)) => Some((it.name, self.resolve(document, it.expression))),
            (import, None) => import.and_then(|import| {
                let declaration = import.declaration();
                Some((declaration.name, self.resolve(document, declaration.value?)))
            }),
        }
    }

    /// What `name` would mean if it stood, unqualified, at `offset`.
    pub fn lookup(&self, document: &Arc<Document>, offset: u32, name: &str) -> Resolution {
        let scope = document.model().scope_at(offset);
        self.conclude(self.in_scopes(&Query { offset, scope, ..Query::plain(document, name) }))
    }

    fn conclude(&self, meaning: Meaning) -> Resolution {
        match meaning {
            Meaning::Found(found) => match self.the_one(&found) {
                Some(symbol) => Resolution::Resolved(symbol),
                None => Resolution::Ambiguous(found.symbols),
            },
            Meaning::Module(module) => Resolution::Module(module.name()),
            Meaning::External(name) | Meaning::LibraryMember(name, _) => Resolution::External(name),
            Meaning::Missing(container) => Resolution::Missing(container),
            Meaning::Value(_) | Meaning::Unknown => Resolution::Unknown,
        }
    }

    fn address(&self, document: &Arc<Document>) -> usize {
        let address = Arc::as_ptr(document).addr();
        self.documents.borrow_mut().entry(address).or_insert_with(|| document.clone());
        address
    }

    /// Whether the question under way may take one more step.
    fn spend(&self) -> bool {
        self.steps.set(self.steps.get() + 1);
        self.depth.get() <= MAX_DEPTH && self.steps.get() <= MAX_STEPS
    }

    /// `None` for a question that depends on itself, or lies too deep. An answer that rests on
    /// such a gap is not kept, so that no answer depends on the order of the questions.
    fn remembered<Key: std::hash::Hash + Eq + Clone, Value: Clone>(
        &self,
        memory: &Memory<Key, Value>,
        key: Key,
        work: impl FnOnce() -> Value,
    ) -> Option<Value> {
        let depth = self.depth.get();
        if depth == 0 && self.hops.get() == 0 {
            self.steps.set(0);
        }
        let is_spent = !self.spend();
        let known = memory.borrow().get(&key).cloned();
        match known.or(is_spent.then_some(Err(0))) {
            Some(Ok(value)) => return Some(value),
            Some(Err(open_at)) => {
                self.cut_at.set(self.cut_at.get().min(open_at));
                return None;
            }
            None => {}
        }
        memory.borrow_mut().insert(key.clone(), Err(depth));
        let outer_cut = self.cut_at.replace(u32::MAX);
        self.depth.set(depth + 1);
        let value = work();
        self.depth.set(depth);
        let cut = self.cut_at.get();
        if cut >= depth {
            memory.borrow_mut().insert(key, Ok(value.clone()));
        } else {
            memory.borrow_mut().remove(&key);
        }
        self.cut_at.set(if cut >= depth { outer_cut } else { outer_cut.min(cut) });
        Some(value)
    }
}
