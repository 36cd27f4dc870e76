//! The types above a type, in the order in which their members count.

use std::rc::Rc;

use afterpass_syntax::{DeclarationKind as Kind, Family, Modifiers};

use super::meaning::Bindings;
use super::types::substitute;
use super::{Resolver, Symbol, Type, library};
use crate::summary::impl_key;

#[derive(Debug, Default)]
pub struct Lineage {
    /// The type itself first, with arguments in terms of its own type parameters. A library's
    /// type or an unknown one stands for all that is above it, too.
    pub types: Vec<Type>,
}

impl Lineage {
    pub fn declared(&self) -> impl Iterator<Item = &Symbol> {
        self.types.iter().filter_map(|it| match it {
            Type::Declared(symbol, _) => Some(symbol),
            _ => None,
        })
    }

    /// Those whose members are not known.
    pub fn foreign(&self) -> impl Iterator<Item = &Type> {
        self.types.iter().filter(|it| is_foreign(it))
    }
}

pub fn is_foreign(supertype: &Type) -> bool {
    match supertype {
        Type::Declared(..) => false,
        Type::External(name, _) => !library::adds_no_members(name),
        _ => true,
    }
}

pub fn bindings_of(symbol: &Symbol, arguments: &[Type]) -> Bindings {
    let parameters = symbol.declaration().type_parameters.iter().map(|&id| symbol.sibling(id));
    parameters.zip(arguments.iter().cloned()).collect()
}

impl Resolver<'_> {
    pub(super) fn lineage(&self, of: &Symbol) -> Rc<Lineage> {
        let work = || {
            let mut types = vec![self.own_type(of)];
            for direct in self.direct_supertypes(of) {
                let Type::Declared(symbol, arguments) = &direct else {
                    types.push(direct);
                    continue;
                };
                let bindings = bindings_of(symbol, arguments);
                types.extend(self.lineage(symbol).types.iter().map(|it| substitute(it, &bindings)));
            }
            // A shared base comes after all that lead to it.
            let is_same = |one: &Type, other: &Type| match (one, other) {
                (Type::Declared(one, _), Type::Declared(other, _)) => one == other,
                _ => one == other,
            };
            let is_last =
                |&at: &usize| at == 0 || !types[at + 1..].iter().any(|it| is_same(it, &types[at]));
            Rc::new(Lineage {
                types: (0..types.len()).filter(is_last).map(|at| types[at].clone()).collect(),
            })
        };
        let unknown = || Rc::new(Lineage { types: vec![self.own_type(of), Type::Unknown] });
        self.remembered(&self.lineages, of.clone(), work).unwrap_or_else(unknown)
    }

    fn direct_supertypes(&self, of: &Symbol) -> Vec<Type> {
        let named_by = |holder: &Symbol| -> Vec<Type> {
            let written = holder.declaration().supertypes.iter();
            written.map(|&it| self.type_named(&holder.document, it)).collect()
        };
        let mut supertypes = named_by(of);
        if of.family() == Family::Rust && matches!(of.kind(), Kind::Class | Kind::Enum) {
            supertypes.extend(self.impls_for(of).iter().flat_map(named_by));
        }
        if of.is(Modifiers::DECORATED) {
            supertypes.push(Type::Unknown);
        }
        let parts = |supertype| match supertype {
            Type::Union(parts, true) => parts,
            whole => vec![whole],
        };
        supertypes.into_iter().flat_map(parts).collect()
    }

    /// The Rust `impl`s whose head has that name.
    pub(super) fn impls_naming(&self, name: &str) -> Vec<Symbol> {
        let mut known = self.impls.borrow_mut();
        known.entry(name.to_owned()).or_insert_with(|| self.find_impls(name)).clone()
    }

    fn find_impls(&self, name: &str) -> Vec<Symbol> {
        let files = self.index.lookup(Family::Rust, impl_key(name));
        let documents: Vec<_> =
            files.iter().filter_map(|(file, _)| self.index.document(file.path)).collect();
        let names_it = |it: &Symbol| {
            let (declaration, model) = (it.declaration(), it.document.model());
            let mut head = declaration.receiver.iter().chain(&declaration.supertypes);
            head.any(|&part| {
                model.last_name(part).is_some_and(|last| it.document.slice(last) == name)
            })
        };
        let impls = documents.iter().flat_map(Symbol::all_in);
        impls.filter(|it| it.kind() == Kind::Extension && names_it(it)).collect()
    }

    pub(super) fn impls_for(&self, of: &Symbol) -> Vec<Symbol> {
        let mut impls = self.impls_naming(of.name());
        impls.retain(|it| self.extended(it).is_some_and(|it| self.are_namesakes(&it, of)));
        impls
    }

    /// The type that an `impl` or a Go method is for.
    pub(super) fn extended(&self, by: &Symbol) -> Option<Symbol> {
        match self.type_named(&by.document, by.declaration().receiver?) {
            Type::Declared(symbol, _) => Some(symbol),
            _ => None,
        }
    }
}
