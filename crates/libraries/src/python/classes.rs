//! The members and the constructor of a Python class, with what it inherits.

use std::sync::Arc;

use afterpass_index::{Document, Symbol};
use afterpass_syntax::{DeclarationKind, Names, ScopeId};

use super::{DEEPEST, Environment, discovery};
use crate::answer::{Answer, Home, Item, Shelf};
use crate::symbols;

/// Supertypes that add no members.
const EMPTY_BASES: Names = Names("object *Generic* *Protocol* ABC abc.ABC");

impl Environment {
    /// The class and those above it, with whether that is all of them.
    fn lineage(&self, holder: &Item, class: &Symbol) -> (Vec<Symbol>, bool) {
        let (mut all, mut is_whole) = (vec![class.clone()], true);
        let mut next = 0;
        while let Some(class) = all.get(next).filter(|_| next < DEEPEST as usize).cloned() {
            next += 1;
            let (document, declaration) = (&class.document, class.declaration());
            let head = document.slice(afterpass_syntax::Span {
                start: declaration.name.end,
                end: declaration.body.map_or(declaration.name.end, |it| it.start),
            });
            is_whole &= !head.contains("metaclass") || head.contains("ABCMeta");
            for base in &declaration.supertypes {
                let written = dotted(document, *base).unwrap_or_default();
                let mut names = written.split('.');
                let first =
                    self.in_file_plainly(document, holder, names.next().unwrap_or_default());
                let found = names
                    .try_fold(first, |it, name| {
                        Some(
                            self.deeper(|| it.map_or(Answer::SILENT, |it| self.member(&it, name)))
                                .item(),
                        )
                    })
                    .flatten();
                match found.map(|it| (it.package.name == discovery::STANDARD, it.home)) {
                    _ if EMPTY_BASES.has(&written) => {}
                    Some((false, Home::Symbols(bases)))
                        if bases.iter().all(|it| it.kind() == DeclarationKind::Class) =>
                    {
                        all.extend(
                            bases.into_iter().filter(|it| !all.contains(it)).collect::<Vec<_>>(),
                        );
                    }
                    _ => is_whole = false,
                }
            }
        }
        let is_short = all.len() <= DEEPEST as usize;
        (all, is_whole && is_short)
    }

    fn in_file_plainly(&self, document: &Arc<Document>, holder: &Item, name: &str) -> Option<Item> {
        let classes = Vec::from_iter(
            symbols::declared(document, ScopeId::FILE, name)
                .into_iter()
                .filter(|it| it.kind() == DeclarationKind::Class),
        );
        match classes.is_empty() {
            true => self
                .deeper(|| {
                    self.in_file(document, holder, name, &mut Vec::new()).unwrap_or(Answer::SILENT)
                })
                .item(),
            false => Some(holder.child(name, classes)),
        }
    }

    /// A class is called as its `__init__` says.
    pub(super) fn with_constructor(&self, mut item: Item) -> Item {
        let Home::Symbols(classes) = &item.home else { return item };
        let [class] = &classes[..] else { return item };
        if class.kind() != DeclarationKind::Class || self.depth.get() > 8 {
            return item;
        }
        let (lineage, is_whole) = self.lineage(&item, class);
        let named = |class: &Symbol, name: &str| {
            Vec::from_iter(class.members().filter(|it| it.name() == name))
        };
        let Some(at) = lineage.iter().position(|it| !named(it, "__init__").is_empty()) else {
            return item;
        };
        let is_plain = |it: &Symbol| {
            it.declaration().annotations.is_empty() && named(it, "__new__").is_empty()
        };
        let constructors = named(&lineage[at], "__init__");
        let is_first =
            at == 0 || lineage[..at].iter().all(|it| it.declaration().supertypes.len() == 1);
        item.is_exact = is_whole
            && is_first
            && lineage.iter().all(is_plain)
            && constructors.iter().all(symbols::is_exact);
        item.signatures = constructors.iter().map(symbols::signature).collect();
        item
    }

    pub(super) fn in_class(&self, holder: &Item, classes: &[Symbol], name: &str) -> Answer {
        let [class] = classes else { return Answer::SILENT };
        let (lineage, is_whole) = self.lineage(holder, class);
        let mut names = Vec::new();
        for (position, class) in lineage.iter().enumerate() {
            let own = Vec::from_iter(class.members().filter(|it| it.name() == name));
            if !own.is_empty() {
                let item = self.with_constructor(holder.child(name, own));
                let is_first =
                    lineage[..position].iter().all(|it| it.declaration().supertypes.len() == 1);
                return Answer::Found(Item { is_exact: item.is_exact && is_first, ..item });
            }
            names.extend(class.members().map(|it| it.name().to_owned()));
        }
        let is_open = |class: &Symbol| {
            let (file, own) =
                (class.document.text.as_str(), class.document.slice(class.declaration().span));
            let is_plain = |it: &afterpass_syntax::Annotation| {
                Names("*dataclass *final *total_ordering").has(class.document.slice(it.name))
            };
            ["__getattr", "__dict__", "__slots__", "__new__"].iter().any(|it| own.contains(it))
                || file.contains("setattr(")
                || file.contains(&format!(".{name} ="))
                || !class.declaration().annotations.iter().all(is_plain)
        };
        if !is_whole || name.starts_with("__") || lineage.iter().any(is_open) {
            holder.is_dynamic()
        } else {
            holder.lacks(name, names)
        }
    }
}

fn dotted(document: &Document, id: afterpass_syntax::ExpressionId) -> Option<String> {
    use afterpass_syntax::Expression;
    match &document.model()[id] {
        Expression::Name { name, .. } => Some(document.slice(*name).to_owned()),
        Expression::Member { base, name } => {
            Some(format!("{}.{}", dotted(document, *base)?, document.slice(*name)))
        }
        Expression::Apply { base, .. } => dotted(document, *base),
        _ => None,
    }
}
