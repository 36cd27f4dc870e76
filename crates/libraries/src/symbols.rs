//! An item from declarations in a dependency's source.

use std::sync::Arc;

use afterpass_index::{Document, Symbol};
use afterpass_protocol::ApiKind;
use afterpass_syntax::{DeclarationKind, Family, Modifiers, Names, ScopeId, Span};

use crate::answer::{Home, Item, Signature};

/// Decorators that leave a function's parameters as they are.
const PLAIN: Names =
    Names("*overload staticmethod classmethod *abstractmethod *final *override *deprecated");
const LONGEST_SIGNATURE: usize = 600;

pub fn declared(document: &Arc<Document>, scope: ScopeId, name: &str) -> Vec<Symbol> {
    let symbols = document.model().named_in(scope, name).map(|it| Symbol::new(document, it));
    symbols.filter(|it| it.name() == name).collect()
}

pub fn names_in(document: &Document, scope: ScopeId) -> Vec<String> {
    let model = document.model();
    model
        .declared_in(scope)
        .map(|it| document.slice(model[it].name).to_owned())
        .filter(|it| !it.is_empty())
        .collect()
}

/// With the comments, attributes and decorators above it.
pub fn extent(symbol: &Symbol) -> Span {
    let (document, span) = (&symbol.document, symbol.declaration().span);
    let is_above = |line: &u32| {
        ["//", "/*", "*", "#[", "@"]
            .iter()
            .any(|it| document.text.line(*line).trim_start().starts_with(it))
    };
    let first = (1..document.line_of(span))
        .rev()
        .take_while(is_above)
        .last()
        .unwrap_or(document.line_of(span));
    let start = document.text.line_start(first) as u32;
    // In a file of one line, what stands before it is other code.
    let is_alone = document
        .slice(Span {
            start: document.text.line_start(document.line_of(span)) as u32,
            end: span.start,
        })
        .len()
        < 60;
    Span { start: if is_alone { start } else { span.start }, ..span }
}

fn deprecation(symbol: &Symbol) -> Option<String> {
    let (document, declaration) = (&symbol.document, symbol.declaration());
    let head = document.slice(Span { end: declaration.name.start, ..extent(symbol) });
    let advice = |text: &str| {
        text.lines().next().unwrap_or_default().trim_matches([' ', '*', '/', ':', '-']).to_owned()
    };
    let quoted = |text: &str| text.split('"').nth(1).unwrap_or_default().to_owned();
    match symbol.family() {
        Family::Go => head.split_once("// Deprecated:").map(|it| advice(it.1)),
        Family::JavaScript | Family::Jvm => head.split_once("@deprecated").map(|it| advice(it.1)),
        Family::Rust => {
            let attribute = declaration
                .annotations
                .iter()
                .find(|it| document.slice(it.name) == "deprecated")
                .map(|it| document.slice(it.span));
            attribute.map(|it| {
                quoted(
                    it.split_once("note")
                        .map_or(if it.contains("since") { "" } else { it }, |it| it.1),
                )
            })
        }
        Family::Python => {
            let decorator = declaration
                .annotations
                .iter()
                .find(|it| Names("deprecated *.deprecated").has(document.slice(it.name)));
            // A warning under a condition is about some uses only.
            let body = declaration.body.filter(|_| symbol.kind().is_callable());
            let first = body
                .and_then(|body| document.facts.calls_in(body).first().map(|call| (body, call)));
            let warning = first.filter(|(body, call)| {
                let indentation =
                    |span| document.text.line(document.line_of(span)).find(|it| it != ' ');
                document.slice(call.callee).ends_with("warn")
                    && document.slice(call.span).contains("Deprecat")
                    && indentation(*body) == indentation(call.span)
            });
            decorator
                .map(|it| it.span)
                .or(warning.map(|it| it.1.span))
                .map(|it| quoted(document.slice(it)))
        }
    }
}

pub fn signature(symbol: &Symbol) -> Signature {
    let (document, declaration) = (&symbol.document, symbol.declaration());
    let start = document.text.line_start(symbol.line()) as u32;
    let start = if declaration.name.start - start < 80 { start } else { declaration.name.start };
    let end = declaration.body.map_or(declaration.span.end, |it| it.start);
    let lines = document.slice(Span { start, end }).lines().map(str::trim).filter(|it| {
        !it.starts_with(['#', '/', '*']) || it.starts_with('*') && symbol.family() == Family::Python
    });
    let text =
        Vec::from_iter(lines).join(" ").replace("( ", "(").replace(", )", ")").replace(" )", ")");
    let text = text[..text.floor_char_boundary(LONGEST_SIGNATURE)]
        .trim_end_matches([':', ';', '{', ' '])
        .to_owned();
    let mut signature =
        Signature { text, is_deprecated: deprecation(symbol).is_some(), ..Signature::default() };
    for parameter in symbol.parameters() {
        let is_required = !parameter.is(Modifiers::OPTIONAL)
            && (symbol.family() != Family::Python || parameter.declaration().value.is_none());
        let name = Some(parameter.name().to_owned()).filter(|_| {
            symbol.family() == Family::Python && !parameter.is(Modifiers::POSITIONAL_ONLY)
        });
        match name {
            _ if parameter.is(Modifiers::VARIADIC) => signature.takes_more = true,
            _ if parameter.is(Modifiers::KEYWORDS) => signature.takes_any_keyword = true,
            Some(name) if parameter.is(Modifiers::KEYWORD_ONLY) => {
                signature.keywords.push((name, is_required))
            }
            name => signature.positional.push((name, is_required)),
        }
    }
    signature
}

/// Whether a call has to fit what the declaration says.
pub fn is_exact(symbol: &Symbol) -> bool {
    let mut decorators =
        symbol.declaration().annotations.iter().map(|it| symbol.document.slice(it.name));
    let is_declared = symbol.family() != Family::JavaScript || symbol.document.path.contains(".d.");
    symbol.kind().is_callable()
        && is_declared
        && !symbol.is(Modifiers::ACCESSOR)
        && (symbol.family() != Family::Python || decorators.all(|it| PLAIN.has(it)))
}

impl Item {
    /// `symbols` are namesakes, such as overloads.
    pub(crate) fn child(&self, name: &str, symbols: Vec<Symbol>) -> Self {
        let kind = match symbols[0].kind() {
            kind if kind.is_type() => ApiKind::Type,
            kind if kind.is_callable() && !symbols[0].is(Modifiers::ACCESSOR) => ApiKind::Function,
            DeclarationKind::Macro => ApiKind::Function,
            DeclarationKind::Module => ApiKind::Module,
            _ => ApiKind::Value,
        };
        let notes: Option<Vec<String>> = symbols.iter().map(deprecation).collect();
        Self {
            name: self.child_name(name),
            kind,
            package: self.package.clone(),
            signatures: symbols.iter().map(signature).collect(),
            is_exact: symbols.iter().all(is_exact),
            deprecation: notes.and_then(|it| it.into_iter().next()),
            home: Home::Symbols(symbols),
        }
    }
}
