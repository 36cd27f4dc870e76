//! From each kind of expression to its meaning.

use std::sync::Arc;

use afterpass_syntax::{
    DeclarationKind as Kind, Expression, ExpressionId, Family, Modifiers, ScopeId, Span,
};

use super::meaning::{Meaning, Module, Query, Want, family_of};
use super::{FunctionType, Resolver, Symbol, Type, library};
use crate::summary::assignment_key;
use crate::{Document, Mention};

impl Resolver<'_> {
    pub(super) fn evaluate(&self, document: &Arc<Document>, id: ExpressionId) -> Meaning {
        if matches!(
            document.model().expressions.get(id.0 as usize),
            None | Some(Expression::Opaque)
        ) {
            return Meaning::Unknown;
        }
        let work = || self.work_out(document, id);
        self.remembered(&self.meanings, (self.address(document), id), work).unwrap_or_default()
    }

    fn work_out(&self, document: &Arc<Document>, id: ExpressionId) -> Meaning {
        let value = |id| self.type_of(document, id);
        Meaning::Value(match &document.model()[id] {
            Expression::Name { name, scope, .. } => {
                let query = Query { scope: *scope, ..query(document, id, *name) };
                return self.choose(self.in_scopes(&query), &query);
            }
            Expression::Member { base, name } => {
                let query = query(document, id, *name);
                return match self.qualified(*base, &query) {
                    Meaning::Missing(_) if self.may_be_patched_in(&query) => Meaning::Unknown,
                    member => self.choose(member, &query),
                };
            }
            Expression::Module(name) => return self.module_named(document, document.slice(*name)),
            Expression::Default(module) => {
                return self.default_export(self.evaluate(document, *module));
            }
            Expression::Label { call, name } => {
                return self.label(*call, &query(document, id, *name));
            }
            Expression::Key { name, expected } => {
                return self.key(*expected, &query(document, id, *name));
            }
            Expression::Builtin { name, .. } => return Meaning::External((*name).to_owned()),
            Expression::Anonymous(id) => Type::Declared(Symbol::new(document, *id), Vec::new()),
            Expression::Apply { base, .. } => match self.evaluate(document, *base) {
                generic if self.is_generic(&generic, document) => return generic,
                indexed => self.indexed(&self.value_of(indexed)),
            },
            Expression::This { scope, label } => {
                let own = self.this(document, *scope, label.map(|label| document.slice(label)));
                match own {
                    // `Self` is a name for the type.
                    Type::Declared(symbol, _) if is_referred(document, id) => {
                        return Meaning::of(vec![symbol]).unwrap_or_default();
                    }
                    own => own,
                }
            }
            Expression::Call(_) => self.result_of(document, id),
            Expression::Typed(written) => self.type_named(document, *written),
            Expression::Literal { kind, .. } => library::literal(*kind, document),
            Expression::Lambda(_) => Type::Function(Box::<FunctionType>::default()),
            Expression::Tuple(parts) => {
                Type::Tuple(parts.iter().map(|&part| value(part)).collect())
            }
            Expression::Part { base, position } => self.part(document, *base, *position),
            Expression::Element(base) => {
                library::element(&self.underlying(value(*base)), family_of(document))
            }
            Expression::Indexed(base) => self.indexed(&value(*base)),
            Expression::Unwrapped(base) => match self.evaluate(document, *base) {
                module @ Meaning::Module(_) => return module,
                wrapped => self.unwrapped(self.value_of(wrapped), document),
            },
            Expression::LambdaParameter { lambda, position } => {
                let expected = self.expected_of_lambda(document, *lambda);
                expected.and_then(|it| it.parameters.get(*position).cloned()).unwrap_or_default()
            }
            Expression::Parameter { call, position } => {
                self.parameter_type(document, *call, *position)
            }
            Expression::Super(_)
            | Expression::TypeOf(_)
            | Expression::Union { .. }
            | Expression::FunctionType { .. }
            | Expression::Opaque => return Meaning::Unknown,
        })
    }

    /// Whether brackets after it hold types, not an index.
    fn is_generic(&self, meaning: &Meaning, document: &Document) -> bool {
        match meaning {
            _ if !matches!(family_of(document), Family::Python | Family::Go) => true,
            Meaning::Found(found) => {
                let symbol = &found.symbols[0];
                symbol.kind().is_type()
                    || symbol.kind().is_callable() && !symbol.is(Modifiers::ACCESSOR)
            }
            _ => false,
        }
    }

    /// Whether some code assigns a member of that name, where that can add one to anything.
    fn may_be_patched_in(&self, query: &Query<'_>) -> bool {
        query.document.language.is_some_and(|it| !it.is_typed())
            && self.index.has_key(assignment_key(query.name), Mention::CODE)
    }

    /// `base.name`
    fn qualified(&self, base: ExpressionId, query: &Query<'_>) -> Meaning {
        let document = query.document;
        if let Expression::Super(scope) = document.model()[base] {
            return self.inherited(&self.this(document, scope, None), query);
        }
        match self.evaluate(document, base) {
            Meaning::Module(module) => self.in_module(&module, query),
            Meaning::External(name) => {
                let is_value = query.is_kotlin() && !name.contains('.') && query.want != Want::Any;
                let extension = is_value
                    .then(|| self.extension(&Type::External(name.clone(), Vec::new()), query));
                extension
                    .flatten()
                    .unwrap_or_else(|| Meaning::External(format!("{name}.{}", query.name)))
            }
            missing @ Meaning::Missing(_) if query.want == Want::Any => missing,
            Meaning::Found(found) => match self.the_one(&found) {
                Some(module) if module.kind() == Kind::Module => match self.module_of(&module) {
                    Some(module) => self.in_module(&module, query),
                    None => Meaning::Unknown,
                },
                Some(symbol) if symbol.kind().is_type() || symbol.kind() == Kind::TypeParameter => {
                    let query = Query { is_static: true, ..*query };
                    self.member_of_value(&self.type_named(document, base), &query)
                }
                _ => self.member_of_value(&self.value_of(Meaning::Found(found)), query),
            },
            other => self.member_of_value(&self.value_of(other), query),
        }
    }

    /// The module that a `mod` or a namespace declares.
    pub(super) fn module_of(&self, declared: &Symbol) -> Option<Module> {
        match declared.declaration().inner {
            Some(scope) => Some(Module::File(declared.document.clone(), scope)),
            None => Some(Module::File(self.rust_module_file(declared)?, ScopeId::FILE)),
        }
    }

    fn key(&self, expected: Option<ExpressionId>, query: &Query<'_>) -> Meaning {
        let whole = expected.map(|it| self.type_of(query.document, it)).unwrap_or_default();
        let scope = query.document.model().scope_at(query.offset);
        let is_member = match (query.family(), self.underlying(whole.clone())) {
            (Family::JavaScript, _) => true,
            (Family::Go, Type::External(name, _)) => !matches!(name.as_str(), "map" | "slice"),
            (Family::Go, _) => true,
            (_, Type::Declared(..)) => {
                return self.member_of(&whole, &Query { want: Want::Any, ..*query });
            }
            // The label of a `switch` over an unknown value may be a constant or a variant.
            (_, Type::Unknown) => return Meaning::Unknown,
            (_, _) => !library::is_final(&whole),
        };
        match is_member {
            // An object literal may have more keys than its type.
            true => match self.member_of(&whole, query) {
                Meaning::Missing(_) if query.family() == Family::JavaScript => Meaning::Unknown,
                member => member,
            },
            false => self.in_scopes(&Query { scope, ..*query }),
        }
    }

    fn part(&self, document: &Arc<Document>, base: ExpressionId, position: usize) -> Type {
        let field_of = |holder: &Symbol| {
            let constructor = holder.members().find(|it| it.kind() == Kind::Constructor);
            let field = constructor.as_ref().unwrap_or(holder).parameters().nth(position);
            field.map(|field| self.symbol_type(&field)).unwrap_or_default()
        };
        let (meaning, family) = (self.evaluate(document, base), family_of(document));
        if let Meaning::Found(found) = &meaning
            && family == Family::Rust
            && matches!(found.symbols[0].kind(), Kind::Variant | Kind::Class)
        {
            return field_of(&found.symbols[0]);
        }
        match self.value_of(meaning) {
            Type::Tuple(parts) => parts.get(position).cloned().unwrap_or_default(),
            // `value, ok := …`
            whole if family == Family::Go => {
                Some(whole).filter(|_| position == 0).unwrap_or_default()
            }
            Type::Declared(holder, _) if matches!(family, Family::Rust | Family::Jvm) => {
                field_of(&holder)
            }
            whole => library::element(&whole, family),
        }
    }

    fn indexed(&self, whole: &Type) -> Type {
        library::indexed(&self.underlying(whole.clone()))
    }

    fn unwrapped(&self, wrapped: Type, document: &Arc<Document>) -> Type {
        match (&wrapped, family_of(document)) {
            (Type::External(name, arguments), _) if library::is_wrapper(name) => {
                arguments.first().cloned().unwrap_or_default()
            }
            (Type::Declared(..), Family::Python) => {
                let entered = ["__enter__", "__aenter__"].into_iter().find_map(|name| {
                    match self.member_of(&wrapped, &Query::plain(document, name)) {
                        Meaning::Found(found) => Some(self.returned(&found.symbols[0])),
                        _ => None,
                    }
                });
                entered.unwrap_or_default()
            }
            (_, Family::JavaScript) => wrapped,
            _ => Type::Unknown,
        }
    }
}

fn is_referred(document: &Document, id: ExpressionId) -> bool {
    family_of(document) == Family::Rust && document.model().has_reference(id)
}

fn query<'q>(document: &'q Arc<Document>, id: ExpressionId, name: Span) -> Query<'q> {
    let model = document.model();
    let reference = model.references_in(name).iter().find(|it| it.expression == id);
    let after = &document.text.as_str()[name.end as usize..];
    let is_macro =
        family_of(document) == Family::Rust && after.starts_with('!') && !after.starts_with("!=");
    let want = match reference {
        _ if is_macro => Want::Macro,
        Some(it) if it.is_type && (!it.is_import || after.starts_with("::")) => Want::Type,
        Some(it) if it.is_import => Want::Any,
        Some(it) if it.call.is_some() => Want::Callee,
        Some(_) => Want::Value,
        None => Want::Type,
    };
    let call = reference.and_then(|it| it.call);
    let scope = call.and_then(|call| model.call(call)).map_or(ScopeId::FILE, |call| call.scope);
    let (offset, expression) = (name.start, Some(id));
    Query { want, scope, offset, expression, call, ..Query::plain(document, document.slice(name)) }
}
