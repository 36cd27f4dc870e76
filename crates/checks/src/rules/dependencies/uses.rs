//! Looks up each name of a dependency that the change uses.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use afterpass_index::{Document, Mention, Resolution, Resolver, paths};
use afterpass_libraries::{Answer, Libraries, Shelf};
use afterpass_protocol::ApiKind;
use afterpass_syntax::{Expression, ExpressionId, Family, Import, Names, Reference, Span};
use rustc_hash::FxHashMap;

use crate::context::{Context, FileChange};
use crate::phrases::listed;
use crate::problem::Problem;

pub type Found = (&'static str, Problem);

/// Code with one of these may have made sure of the name, or expect it to fail.
const ASKING: Names = Names(
    "hasattr getattr isinstance instanceof typeof ImportError ModuleNotFoundError AttributeError TypeError *ersion* VERSION*",
);

pub struct File<'a, 'l> {
    pub context: &'a Context<'a>,
    change: &'a FileChange,
    pub document: &'a Arc<Document>,
    pub family: Family,
    pub libraries: &'a Libraries<'l>,
    resolver: &'a Resolver<'a>,
    known: &'a RefCell<FxHashMap<(Family, String), Answer>>,
    pub doubts: &'a RefCell<BTreeSet<String>>,
}

pub fn problems(context: &Context<'_>) -> Vec<Found> {
    let (libraries, resolver) =
        (Libraries::new(context.machine, &context.change.head), Resolver::new(&context.index));
    let (known, doubts, mut found) =
        (RefCell::default(), RefCell::<BTreeSet<String>>::default(), Vec::new());
    for (change, document) in context
        .sources()
        .filter(|it| !paths::is_example(&it.1.path) && !it.1.path.ends_with(".kts"))
    {
        let Some(family) = document.language.map(|it| it.family) else { continue };
        let file = File {
            context,
            change,
            document,
            family,
            libraries: &libraries,
            resolver: &resolver,
            known: &known,
            doubts: &doubts,
        };
        let imports = document
            .facts
            .imports
            .iter()
            .filter(|it| file.is_new(it.item))
            .filter_map(|it| file.import(it));
        let spans = change.hunks.iter().map(|it| document.span_of_lines(it.new.clone()));
        let references = spans
            .flat_map(|it| document.model().references_in(it))
            .filter(|it| !it.is_import && !it.is_write);
        let mut told = BTreeSet::new();
        found.extend(
            imports
                .chain(references.filter_map(|it| file.reference(it)))
                .filter(|it| told.insert((it.0, it.1.identity.clone()))),
        );
    }
    // Each starts with what it is about; those with the same reason make one sentence.
    let (doubts, mut reasons) = (doubts.into_inner(), BTreeMap::<&str, Vec<&str>>::new());
    for doubt in &doubts {
        let (subject, reason) = doubt
            .split_at([" is ", " can "].iter().filter_map(|it| doubt.find(it)).min().unwrap_or(0));
        reasons.entry(reason).or_default().push(subject);
    }
    for (reason, subjects) in reasons {
        context.leave_unverified(match subjects[..] {
            [""] => format!("The use of a dependency: {reason}."),
            [only] => format!("The use of a dependency: {only}{reason}."),
            _ => format!("The use of {}: each{reason}.", listed(&subjects)),
        });
    }
    found
}

impl<'l> File<'_, 'l> {
    /// It is opened when the first of its names is used.
    pub fn shelf(&self) -> Rc<dyn Shelf + 'l> {
        self.libraries.shelf(self.family, paths::folder(&self.document.path))
    }

    fn is_new(&self, span: Span) -> bool {
        self.change.is_added(self.document.line_of(span))
    }

    fn find(&self, module: &str, names: &[&str]) -> Answer {
        let key = (
            self.family,
            format!("{} {module} {}", paths::folder(&self.document.path), names.join(" ")),
        );
        let find = || {
            let answer = self.shelf().find(module, names);
            self.doubts.borrow_mut().extend(self.shelf().faults());
            answer
        };
        self.known.borrow_mut().entry(key).or_insert_with(find).clone()
    }

    fn import(&self, import: &Import) -> Option<Found> {
        let (document, model) = (self.document, self.document.model());
        let member = import.member.as_deref().filter(|it| !matches!(*it, "default" | "self"));
        let mut names: Vec<&str> = match self.family {
            Family::Go | Family::JavaScript => vec![&import.module],
            _ => import.module.split(['.', ':']).filter(|it| !it.is_empty()).collect(),
        };
        names.extend(member);
        let is_own = match self.family {
            // A test may write a module before it imports it.
            Family::Python if self.is_written(import) => true,
            Family::Python | Family::JavaScript | Family::Go => {
                import.module.starts_with('.')
                    || self
                        .resolver
                        .module_path(&document.path, self.family, &import.module)
                        .is_some()
                    || self.family == Family::Python && self.is_projects(names.first()?)
            }
            Family::Rust => {
                self.is_projects(names.first()?)
                    || model
                        .named(names[0])
                        .any(|it| !import.statement.span.contains(model[it].name))
            }
            Family::Jvm => self.is_own_package(&import.module),
        };
        let line = document.text.line(document.line_of(import.statement.span));
        let is_conditional = matches!(self.family, Family::Python | Family::JavaScript)
            && line.starts_with([' ', '\t'])
            && self.is_wary(import.statement.span, true);
        if is_own || is_conditional || self.is_standard(names.first()?) {
            return None;
        }
        let answer = self.find(names[0], &names[1..]);
        let is_in_module =
            matches!(&answer, Answer::Lacks { holder, .. } if holder.kind == ApiKind::Module);
        // Kotlin has aliases without a class, and Python modules that a namesake hides.
        let is_unsure =
            self.family == Family::Python && !is_in_module || document.path.ends_with(".kt");
        if is_unsure && matches!(answer, Answer::Lacks { .. }) {
            return None;
        }
        self.judge(answer, import.item, None)
    }

    fn is_written(&self, import: &Import) -> bool {
        let (document, top) = (self.document, import.module.split('.').next().unwrap_or_default());
        let function = document.facts.enclosing_function(import.statement.span);
        let mut before = function.iter().flat_map(|it| {
            document.facts.tokens_in(Span { end: import.statement.span.start, ..it.span })
        });
        before.any(|it| {
            document.slice(it.span).contains(top) && document.slice(it.span).contains(['"', '\''])
        })
    }

    fn is_standard(&self, module: &str) -> bool {
        match self.family {
            Family::Python => afterpass_libraries::is_standard_python(module),
            Family::Go => !module.contains('.'),
            Family::Jvm => matches!(module, "java" | "kotlin"),
            Family::Rust => matches!(module, "std" | "core" | "alloc" | "crate" | "self" | "super"),
            Family::JavaScript => module.starts_with("node:"),
        }
    }

    /// Whether the project has a file or a folder of that name, which a search path could lead to.
    fn is_projects(&self, name: &str) -> bool {
        let is_it = |part: &str| {
            part.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let is_installed = || matches!(self.find(name, &[]), Answer::Found(_));
        !self.is_standard(name)
            && self.context.change.head.entries().any(|it| it.0.split('/').any(is_it))
            && (!is_installed()
                || self.resolver.module_path(&self.document.path, self.family, name).is_some())
    }

    /// Generated code has the packages of the project too.
    fn is_own_package(&self, module: &str) -> bool {
        let package =
            Vec::from_iter(module.split('.').take_while(|it| it.starts_with(char::is_lowercase)));
        let own = self.document.facts.package.as_deref().unwrap_or_default();
        let shared = own.split('.').zip(&package).take_while(|(own, other)| own == *other).count();
        let folder = format!("/{}/", package.join("/"));
        shared >= package.len().min(3)
            || self.context.index.files.iter().any(|it| it.path.contains(&folder))
            || self.context.change.head.entries().any(|it| it.0.ends_with(".proto") && shared >= 2)
    }

    /// Whether the code around it tests for what is there.
    pub fn is_wary(&self, span: Span, is_import: bool) -> bool {
        let document = self.document;
        let Some(function) = document.facts.enclosing_function(span) else {
            return is_import
                || document.text.line(document.line_of(span)).starts_with([' ', '\t'])
                    && self.family == Family::Python;
        };
        let is_loose = matches!(self.family, Family::Python | Family::JavaScript);
        let is_asking = |it: &afterpass_syntax::Token| {
            it.span != span
                && ASKING.has(document.slice(it.span))
                && !document.slice(it.span).contains(['"', '\''])
        };
        let before = Span { end: span.start, ..function.span };
        let in_condition = |it: &afterpass_syntax::Token| {
            !document.slice(it.span).contains("ersion")
                || document.text.line(document.line_of(it.span)).contains("if ")
                    && before.contains(it.span)
        };
        is_loose
            && document
                .facts
                .tokens_in(function.span)
                .iter()
                .any(|it| is_asking(it) && in_condition(it))
            || is_import
                && document
                    .facts
                    .handlers
                    .iter()
                    .any(|it| it.guarded.is_some_and(|it| it.contains(span)))
    }

    /// `None` for what is not a dependency's.
    fn meaning(&self, id: ExpressionId, depth: u8) -> Option<Answer> {
        let (document, model) = (self.document, self.document.model());
        // On the JVM, the class file says what a call gives.
        if let Expression::Member { base, name } = model[id]
            && let Some(call) =
                model.call(base).filter(|_| self.family == Family::Jvm && depth < 20)
            && let Some(Answer::Found(callee)) = self.meaning(call.callee, depth + 1)
            && callee.kind == ApiKind::Function
        {
            return Some(self.shelf().member(&self.shelf().result(&callee)?, document.slice(name)));
        }
        let Resolution::External(whole) = self.resolver.resolve(document, id) else { return None };
        let (module, rest) = match self.family {
            Family::Go | Family::JavaScript => {
                let modules = document.facts.imports.iter().filter(|it| {
                    whole.strip_prefix(&it.module).is_some_and(|it| it.starts_with('.'))
                });
                let import = modules.max_by_key(|it| it.module.len())?;
                // A default export is some value of the module's, and not the module.
                let is_default = |it: &Import| {
                    it.module == import.module && it.member.as_deref() == Some("default")
                };
                let rest = &whole[import.module.len() + 1..];
                let is_named = document.facts.imports.iter().any(|it| {
                    it.module == import.module && it.member.as_deref() == rest.split('.').next()
                });
                (is_named && !rest.starts_with("default")
                    || !document.facts.imports.iter().any(is_default))
                .then_some((&*import.module, rest))?
            }
            _ => whole.split_once('.')?,
        };
        let is_imported = document.facts.imports.iter().any(|it| {
            it.module.split(['.', ':']).next() == Some(module)
                || it.member.as_deref() == Some(module)
        });
        let is_meant =
            is_imported || matches!(self.family, Family::Go | Family::JavaScript | Family::Rust);
        (is_meant && !self.is_standard(module))
            .then(|| self.find(module, &Vec::from_iter(rest.split('.'))))
    }

    fn reference(&self, reference: &Reference) -> Option<Found> {
        let (document, model, name) =
            (self.document, self.document.model(), self.document.slice(reference.name));
        if !matches!(
            model[reference.expression],
            Expression::Name { .. } | Expression::Member { .. }
        ) {
            return None;
        }
        let answer = self.meaning(reference.expression, 0)?;
        let is_on_value = matches!(model[reference.expression], Expression::Member { .. })
            && self.family == Family::Rust
            && document.text.as_str()[..reference.name.start as usize].trim_end().ends_with('.');
        match &answer {
            // Its import has said so, or will in the file that has it.
            Answer::Undeclared { .. } => return None,
            Answer::Lacks { name: lacked, holder, .. } => {
                let is_imported = matches!(model[reference.expression], Expression::Name { .. });
                // A trait, an extension or an assignment of the project's can add a member.
                let is_added = || {
                    self.context
                        .index
                        .mentions(self.family, name)
                        .iter()
                        .any(|it| it.1.contains(Mention::DEFINED))
                        || document.text.as_str().contains(&format!(".{name} = "))
                };
                let is_extensible = holder.kind == ApiKind::Type
                    && (is_on_value
                        || document.path.ends_with(".kt")
                        || self.family != Family::Jvm && self.family != Family::Go && is_added());
                if lacked != name
                    || is_imported
                    || is_extensible
                    || name == "class"
                    || self.family == Family::Jvm && holder.kind == ApiKind::Module
                    || self.is_wary(reference.name, false)
                {
                    return None;
                }
            }
            Answer::Found(item) if is_on_value && item.is_exact => return None,
            _ => {}
        }
        self.judge(answer, reference.name, Some(reference))
    }
}
