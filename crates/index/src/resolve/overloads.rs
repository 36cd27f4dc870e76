//! Which of Java's or Kotlin's overloads a call means.

use std::sync::Arc;

use afterpass_syntax::{DeclarationKind as Kind, Expression, Family, LiteralKind, Modifiers};

use super::meaning::{Bindings, Found, Meaning, Query, is_kotlin};
use super::scopes::Doubts;
use super::types::substitute;
use super::{Fit, Resolver, Symbol, Type, library};
use crate::Document;

/// How well a value suits a type. Worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    No,
    Maybe,
    /// As one of any number of arguments.
    Gathered,
    Boxed,
    Subtype,
    Exact,
}

/// A candidate, with the type and grade of the parameter that gets each argument.
struct Graded {
    symbol: Symbol,
    arguments: Vec<(Type, Grade)>,
    /// Defaults or a variable number of arguments make it fit.
    is_stretched: bool,
}

impl Graded {
    fn worst(&self) -> Grade {
        self.arguments.iter().map(|(_, grade)| *grade).min().unwrap_or(Grade::Exact)
    }
}

impl Resolver<'_> {
    /// Keeps the overload that the call means, or all that it may.
    pub(super) fn choose(&self, meaning: Meaning, query: &Query<'_>) -> Meaning {
        let Meaning::Found(mut found) = meaning else { return meaning };
        if query.family() != Family::Jvm || query.call.is_none() {
            return Meaning::Found(found);
        }
        let may_be_library = found.is_partial
            || query.is_kotlin()
                && library::is_kotlin_function(query.name)
                && !found.symbols[0].is_member();
        if found.symbols.len() == 1 && !may_be_library {
            return Meaning::Found(found);
        }
        let mut graded = self.graded(&found, query);
        if graded.is_empty() {
            return if may_be_library { Meaning::Unknown } else { Meaning::Found(found) };
        }
        // Where all take the same type, the argument decides nothing.
        for position in 0..graded[0].arguments.len() {
            let first = graded[0].arguments.get(position).map(|(taken, _)| taken.clone());
            let agrees =
                |it: &Graded| it.arguments.get(position).map(|(taken, _)| taken) == first.as_ref();
            if graded.len() > 1 && first != Some(Type::Unknown) && graded.iter().all(agrees) {
                graded.iter_mut().for_each(|it| it.arguments[position].1 = Grade::Exact);
            }
        }
        let best = graded.iter().map(Graded::worst).max().unwrap_or(Grade::Exact);
        if best == Grade::Exact || graded.iter().all(|it| it.worst() > Grade::Maybe) {
            graded.retain(|it| {
                it.worst() >= best.min(Grade::Subtype)
                    && (best < Grade::Exact || it.worst() == best)
            });
            if graded.iter().any(|it| !it.is_stretched) {
                graded.retain(|it| !it.is_stretched);
            }
            let suits = |one: &Graded, other: &Graded| {
                let mut pairs = one.arguments.iter().zip(&other.arguments);
                pairs.all(|(one, other)| {
                    one.0 == other.0
                        || self.grade(&one.0, &other.0, query.document) >= Grade::Subtype
                })
            };
            let is_narrowest: Vec<bool> =
                graded.iter().map(|it| graded.iter().all(|other| suits(it, other))).collect();
            if is_narrowest.contains(&true) {
                graded = graded
                    .into_iter()
                    .zip(is_narrowest)
                    .filter_map(|(it, keeps)| keeps.then_some(it))
                    .collect();
            }
        }
        found.is_uncertain |= may_be_library && !found.is_partial && best == Grade::Maybe;
        found.symbols = graded.into_iter().map(|it| it.symbol).collect();
        Meaning::Found(found)
    }

    /// Kotlin looks further out for a function that the arguments fit.
    pub(super) fn applicable(
        &self,
        meaning: Meaning,
        query: &Query<'_>,
        doubts: &mut Doubts,
    ) -> Option<Meaning> {
        let (Meaning::Found(found), Some(_), true) = (&meaning, query.call, query.is_kotlin())
        else {
            return Some(meaning);
        };
        let symbols: Vec<Symbol> =
            self.graded(found, query).into_iter().map(|it| it.symbol).collect();
        if symbols.is_empty() {
            doubts.is_open |= found.is_partial;
            doubts.misfit.get_or_insert(meaning);
            return None;
        }
        Some(Meaning::Found(Found { symbols, ..found.clone() }))
    }

    /// The candidates that the call may fit.
    fn graded(&self, found: &Found, query: &Query<'_>) -> Vec<Graded> {
        let grade = |symbol: &Symbol| {
            let vague = |grade| Graded {
                symbol: symbol.clone(),
                arguments: vec![(Type::Unknown, grade)],
                is_stretched: true,
            };
            match symbol.kind() {
                Kind::Function | Kind::Constructor => self
                    .against(symbol, &found.bindings, query)
                    .map(|it| it.unwrap_or_else(|| vague(Grade::Maybe)))
                    .ok(),
                Kind::Class
                    if query.is_kotlin()
                        && !symbol.is(Modifiers::SINGLETON)
                        && found.symbols.len() > 1 =>
                {
                    let constructors = self.constructors(symbol).unwrap_or_default();
                    let best = constructors
                        .iter()
                        .filter_map(|it| self.against(it, &Vec::new(), query).ok()?)
                        .max_by_key(Graded::worst);
                    best.map(|best| Graded { symbol: symbol.clone(), ..best })
                }
                Kind::Interface if found.symbols.len() > 1 => None,
                Kind::Variable | Kind::Parameter | Kind::Field if query.is_kotlin() => {
                    match self.symbol_type(symbol) {
                        known if library::is_final(&known) => None,
                        Type::Function(_) => Some(vague(Grade::Gathered)),
                        // Few types can be called, so a function of that name is far more likely.
                        _ => Some(vague(Grade::Maybe)).filter(|_| {
                            !self.index.has_function(Family::Jvm, query.name)
                                && !library::is_kotlin_function(query.name)
                        }),
                    }
                }
                _ => Some(vague(Grade::Exact)),
            }
        };
        let mut graded: Vec<Graded> = found.symbols.iter().filter_map(grade).collect();
        let is_vague =
            |it: &Graded| it.is_stretched && it.arguments == [(Type::Unknown, Grade::Maybe)];
        if !graded.iter().all(is_vague) {
            graded.retain(|it| !is_vague(it));
        }
        graded
    }

    /// An error if the call cannot mean `function`, and `None` if that is not known.
    fn against(
        &self,
        function: &Symbol,
        bindings: &Bindings,
        query: &Query<'_>,
    ) -> Result<Option<Graded>, ()> {
        let (document, model) = (query.document, query.document.model());
        let (id, call) = query.call.and_then(|id| Some((id, model.call(id)?))).ok_or(())?;
        let given = match self.fit(document, id, function) {
            Fit::Fits(given) => given,
            Fit::Unknown => return Ok(None),
            _ => return Err(()),
        };
        let parameters: Vec<Symbol> = function.parameters().collect();
        let mut arguments = Vec::new();
        let skipped = usize::from(self.passes_receiver(document, call, function));
        for (position, argument) in call.arguments.iter().enumerate().skip(skipped) {
            let slot = given.iter().position(|it| *it == Some(position));
            let parameter = slot
                .map(|slot| &parameters[slot])
                .or(parameters.iter().find(|it| it.is(Modifiers::VARIADIC)))
                .ok_or(())?;
            let written = parameter
                .declaration()
                .declared_type
                .map(|it| self.type_named(&function.document, it));
            let taken = substitute(&written.unwrap_or_default(), bindings);
            let value = self.type_of(document, argument.value);
            let mut grade = match model[argument.value] {
                Expression::Literal { kind: LiteralKind::Null, .. }
                    if library::is_primitive(&taken) =>
                {
                    Grade::No
                }
                Expression::Literal { kind: LiteralKind::Null, .. } => Grade::Subtype,
                Expression::Literal { kind: LiteralKind::Integer, .. }
                    if is_kotlin(document) && library::is_whole_number(&taken) =>
                {
                    self.grade(&value, &taken, document).max(Grade::Subtype)
                }
                _ => self.grade(&value, &taken, document),
            };
            if parameter.is(Modifiers::VARIADIC) {
                let as_array = self.grade(
                    &value,
                    &Type::External("Array".to_owned(), vec![taken.clone()]),
                    document,
                );
                grade = grade.min(Grade::Gathered).max(as_array);
            }
            arguments.push((taken, grade));
        }
        let is_stretched =
            given.contains(&None) || parameters.iter().any(|it| it.is(Modifiers::VARIADIC));
        let graded = Graded { symbol: function.clone(), arguments, is_stretched };
        if graded.worst() == Grade::No { Err(()) } else { Ok(Some(graded)) }
    }

    pub(super) fn grade(&self, value: &Type, taken: &Type, from: &Arc<Document>) -> Grade {
        let takes_all = match taken {
            Type::Declared(it, _) => {
                it.kind() == Kind::TypeParameter && it.declaration().supertypes.is_empty()
            }
            Type::External(name, _) => library::is_root(name),
            _ => false,
        };
        // A check may have narrowed a Kotlin value.
        let unless_narrowed =
            |could: bool| if could && is_kotlin(from) { Grade::Maybe } else { Grade::No };
        match (value, taken) {
            (Type::Unknown, _) | (_, Type::Unknown) => Grade::Maybe,
            (Type::External(one, _), Type::External(..)) if takes_all && library::is_root(one) => {
                Grade::Exact
            }
            _ if takes_all && library::is_primitive(value) => Grade::Boxed,
            _ if takes_all => Grade::Subtype,
            (_, Type::Declared(bounded, _)) if bounded.kind() == Kind::TypeParameter => {
                let bound = self.lineage(bounded).types.get(1).cloned().unwrap_or_default();
                let is_bounded_again =
                    matches!(&bound, Type::Declared(it, _) if it.kind() == Kind::TypeParameter);
                if is_bounded_again {
                    Grade::Maybe
                } else {
                    self.grade(value, &bound, from).min(Grade::Subtype)
                }
            }
            (Type::Function(_), Type::Function(_)) => Grade::Exact,
            (Type::Function(_), Type::Declared(it, _)) if it.kind() != Kind::Interface => Grade::No,
            (Type::Function(_), other) | (other, Type::Function(_)) if library::is_final(other) => {
                Grade::No
            }
            (Type::Declared(one, _), Type::Declared(other, _)) => {
                let lineage = self.lineage(one);
                match lineage.declared().position(|it| self.are_namesakes(it, other)) {
                    Some(0) => Grade::Exact,
                    Some(_) => Grade::Subtype,
                    None if lineage.types.contains(&Type::Unknown) => Grade::Maybe,
                    None => unless_narrowed(
                        one.kind() == Kind::TypeParameter
                            || self.lineage(other).declared().any(|it| it == one),
                    ),
                }
            }
            (Type::Declared(one, _), Type::External(name, _)) => {
                let lineage = self.lineage(one);
                let is_it = |it: &Type| matches!(it, Type::External(it, _) if library::simple_name(it) == library::simple_name(name));
                match lineage.types.iter().any(is_it) {
                    true => Grade::Subtype,
                    false if library::is_final(taken) => {
                        unless_narrowed(one.kind() == Kind::TypeParameter)
                    }
                    false
                        if lineage.types.len() > lineage.declared().count()
                            || one.kind() == Kind::Enum =>
                    {
                        Grade::Maybe
                    }
                    false => unless_narrowed(one.kind() != Kind::Class),
                }
            }
            (Type::External(name, _), Type::Declared(..)) => {
                unless_narrowed(!library::is_final(value) || library::is_root(name))
            }
            (Type::External(one, these), Type::External(other, those))
                if one == "Array" && other == "Array" =>
            {
                match (these.first(), those.first()) {
                    (Some(this), Some(that)) if this == that => Grade::Exact,
                    (Some(this), Some(that))
                        if library::is_primitive(this) || library::is_primitive(that) =>
                    {
                        Grade::No
                    }
                    (Some(this), Some(that)) => self.grade(this, that, from),
                    _ => Grade::Maybe,
                }
            }
            (Type::External(one, _), Type::External(other, _)) => {
                library::conversion(one, other, is_kotlin(from))
            }
            _ => Grade::Maybe,
        }
    }
}
