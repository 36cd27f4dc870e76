//! Whether two functions are certain to do the same.

use afterpass_index::{Document, Resolution, Resolver, Symbol, words};
use afterpass_syntax::{
    DeclarationKind, Expression, Family, Modifiers, Names, Reference, Span, TokenClass,
};

/// Words before a function's name that say who may call it, and nothing about what it does.
const ACCESS_WORDS: Names =
    Names("pub crate super ( ) public protected private internal export default static final");
/// These mean something else in another file, or keep state of their own.
const PLACE_BOUND: Names = Names(
    "__name__ __file__ __package__ globals __dirname __filename import require module exports \
     module_path include_str include_bytes include env static thread_local",
);

/// The cheap test that comes first, on two bodies.
pub fn is_same_shape(copy: (&Document, Span), original: (&Document, Span)) -> bool {
    let shapes = |(document, body): (&Document, Span)| {
        document.facts.tokens_in(body).iter().map(|token| token.shape).collect::<Vec<_>>()
    };
    shapes(copy) == shapes(original)
}

/// The same text but for the names of locals, comments and layout, and each free name means the
/// same in both.
pub fn is_exact(resolver: &Resolver<'_>, copy: &Symbol, original: &Symbol) -> bool {
    let (ours, theirs) = (Function::of(resolver, copy), Function::of(resolver, original));
    let is_plain = |it: &Symbol| {
        let (document, span) = (&it.document, it.declaration().span);
        let mut body =
            document.facts.tokens_in(Span { start: it.declaration().name.end, ..span }).iter();
        it.declaration().annotations.is_empty()
            && !document.facts.errors.iter().any(|error| error.overlaps(span))
            && document.facts.imports.iter().all(|import| !span.contains(import.statement.span))
            && !body.any(|token| {
                token.class != TokenClass::Member
                    && PLACE_BOUND.has(document.slice(token.span))
                    && !it
                        .document
                        .model()
                        .named(document.slice(token.span))
                        .any(|id| it.sibling(id).is_local())
            })
    };
    is_plain(copy)
        && is_plain(original)
        && ours.canonical() == theirs.canonical()
        && ours.free.len() == theirs.free.len()
        && ours.free.iter().zip(&theirs.free).all(|(a, b)| ours.agrees(a, &theirs, b))
        && ours.captures_the_same(&theirs)
}

struct Function<'a> {
    resolver: &'a Resolver<'a>,
    symbol: &'a Symbol,
    /// Each name of the function itself or of a local, with the number of its declaration.
    bound: Vec<(Span, usize)>,
    free: Vec<(Reference, Resolution)>,
}

impl<'a> Function<'a> {
    fn of(resolver: &'a Resolver<'a>, symbol: &'a Symbol) -> Self {
        let (document, span) = (&symbol.document, symbol.declaration().span);
        let is_own = |it: &Symbol| {
            it == symbol
                || span.contains(it.declaration().name)
                    && (it.is_local() || it.kind() == DeclarationKind::TypeParameter)
                    && !it.is(Modifiers::SHORTHAND)
        };
        let mut own: Vec<Symbol> = Symbol::all_in(document).filter(is_own).collect();
        own.sort_by_key(|it| it.declaration().name);
        let mut bound: Vec<_> = own.iter().map(|it| it.declaration().name).zip(0..).collect();
        let mut free = Vec::new();
        for reference in document.model().references_in(span) {
            let meaning = resolver.resolve(document, reference.expression);
            let inner = meaning.clone().symbol().filter(|it| {
                it.document.path == document.path && span.contains(it.declaration().name)
            });
            match inner.map(|inner| own.iter().position(|it| *it == inner)) {
                Some(Some(number)) if !reference.is_shorthand => {
                    bound.push((reference.name, number))
                }
                Some(_) => {}
                None => free.push((*reference, meaning)),
            }
        }
        bound.sort_unstable();
        bound.dedup_by_key(|it| it.0);
        Self { resolver, symbol, bound, free }
    }

    /// Its text with numbers for its own names, and without what cannot matter.
    fn canonical(&self) -> String {
        let (document, declaration) = (&self.symbol.document, self.symbol.declaration());
        let (facts, source) = (&document.facts, document.text.as_str());
        let is_indented = document.dialect().is_some_and(|it| it.indentation_matters);
        let keeps_semicolons = self.symbol.family() == Family::Rust;
        let mut pieces: Vec<(Span, String)> = Vec::new();
        pieces.extend(self.bound.iter().map(|&(span, number)| (span, format!("\0{number}\0"))));
        pieces
            .extend(facts.comments_in(declaration.span).iter().map(|it| (it.span, String::new())));
        let before_name = facts.tokens_in(Span { end: declaration.name.start, ..declaration.span });
        let access = before_name.iter().filter(|it| ACCESS_WORDS.has(document.slice(it.span)));
        pieces.extend(access.map(|it| (it.span, String::new())));
        pieces.sort_by_key(|it| it.0);

        let tokens = facts.tokens_in(declaration.span);
        let texts: Vec<Span> = (tokens.iter())
            .filter(|it| matches!(it.class, TokenClass::Text | TokenClass::Literal))
            .map(|it| it.span)
            .collect();
        let (mut canonical, mut pieces) = (String::new(), pieces.into_iter().peekable());
        let (mut at, mut depths) = (declaration.span.start, Vec::new());
        while at < declaration.span.end {
            while pieces.next_if(|it| it.0.start < at || it.0.start == it.0.end).is_some() {}
            let line = document.text.line_start(document.text.line_of(at as usize));
            let starts_token = || tokens.binary_search_by_key(&at, |it| it.span.start).is_ok();
            let before = &source[line..at as usize];
            if is_indented && before.trim().is_empty() && starts_token() {
                depths.retain(|&outer| outer < before.len());
                depths.push(before.len());
                canonical += &format!("\n{}", depths.len());
            }
            if let Some((span, text)) = pieces.next_if(|it| it.0.start == at) {
                canonical += &text;
                at = span.end;
                continue;
            }
            let Some(character) = source[at as usize..].chars().next() else { break };
            let is_in_text = texts.iter().any(|it| it.start <= at && at < it.end);
            if is_in_text || !character.is_whitespace() && (character != ';' || keeps_semicolons) {
                canonical.push(character);
            }
            at += character.len_utf8() as u32;
        }
        canonical
    }

    fn agrees(
        &self,
        (reference, meaning): &(Reference, Resolution),
        other: &Self,
        (_, others_meaning): &(Reference, Resolution),
    ) -> bool {
        let document = &self.symbol.document;
        if meaning != others_meaning {
            return false;
        }
        match (meaning, &document.model()[reference.expression]) {
            (Resolution::Resolved(_) | Resolution::Module(_) | Resolution::External(_), _) => true,
            (_, Expression::Name { .. }) => false,
            // What stands before the dot is the same, so only an extension's import can differ.
            _ => {
                let name = Some(document.slice(reference.name));
                let import = |function: &Self| {
                    let mut imports = function.symbol.document.facts.imports.iter();
                    imports.find(|it| it.binding.as_deref() == name).map(|it| it.module.clone())
                };
                self.symbol.family() != Family::Jvm || import(self) == import(other)
            }
        }
    }

    /// Where a string can name variables unseen, as in `"{total}"`, these must agree too.
    fn captures_the_same(&self, other: &Self) -> bool {
        let (document, span) = (&self.symbol.document, self.symbol.declaration().span);
        if !document.dialect().is_some_and(|it| it.strings_name_locals) {
            return true;
        }
        let texts = document.facts.tokens_in(span).iter().filter(|it| it.class == TokenClass::Text);
        let holes = texts.flat_map(|it| document.slice(it.span).split('{').skip(1));
        let named = holes.filter(|it| it.starts_with(|it: char| it.is_alphabetic() || it == '_'));
        named.filter_map(|hole| words(hole).next()).all(|name| {
            let (ours, theirs) = (self.numbers_of(name), other.numbers_of(name));
            let meaning = |it: &Self| {
                self.resolver.lookup(&it.symbol.document, it.symbol.declaration().name.start, name)
            };
            let is_in_model = self.bound.iter().any(|it| {
                document.slice(it.0) == name
                    && document.text.as_str()[..it.0.start as usize].ends_with('{')
            });
            is_in_model || ours == theirs && (!ours.is_empty() || meaning(self) == meaning(other))
        })
    }

    fn numbers_of(&self, name: &str) -> Vec<usize> {
        let named = self.bound.iter().filter(|it| self.symbol.document.slice(it.0) == name);
        named.map(|it| it.1).collect()
    }
}
