//! Strings that reach a symbol by its name. Other strings are only listed.

use afterpass_protocol::RefusalKind;
use afterpass_syntax::{DeclarationKind, Family, Modifiers, Span};

use super::edits::Edits;
use super::occurrences::{string_around, whole_words};
use super::unseen::homes;
use super::{Refusals, Subject, naming};
use crate::{Document, Symbol, paths};

pub fn find(subject: &Subject<'_>, edits: &Edits, refusals: &mut Refusals) {
    let target = &subject.target;
    for document in &subject.with_old.sources {
        if document.language.is_none_or(|it| it.family != target.family()) {
            continue;
        }
        for name in whole_words(document.text.as_str(), subject.old()) {
            let Some(string) = string_around(document, name) else { continue };
            let quoted = Quoted { document, string, name };
            let why = match quoted.is_interpolated() {
                _ if edits.covers(&document.path, name) => None,
                true if !target.is_member() && subject.is_within_reach(document, name) => {
                    Some("this format string may read it".to_owned())
                }
                _ if target.is_local() => None,
                _ => quoted.reaches(subject),
            };
            if let Some(message) = why {
                refusals.at(RefusalKind::ImplicitUse, document, name, message);
            }
        }
    }
}

/// A name inside a string literal.
struct Quoted<'a> {
    document: &'a Document,
    string: Span,
    name: Span,
}

impl Quoted<'_> {
    fn before(&self) -> &str {
        self.document.slice(Span { start: self.string.start, end: self.name.start })
    }

    fn after(&self) -> &str {
        self.document.slice(Span { start: self.name.end, end: self.string.end })
    }

    fn is_whole(&self) -> bool {
        self.before().len() == 1 && self.after().len() == 1
    }

    /// `"name(int)"`; or `"name"`, in a file that goes through all the members of a class.
    fn is_listed_member(&self) -> bool {
        let listings = ["getMethods", "getDeclaredMethods", "getFields", "getDeclaredFields"];
        let is_signature = self.after().starts_with('(') && self.after().ends_with(")\"");
        let is_listed = || listings.iter().any(|it| !self.document.uses_of(it).is_empty());
        self.before().len() == 1 && (is_signature || self.after().len() == 1 && is_listed())
    }

    /// As in `package.module.name` or `module:name`.
    fn is_in_path(&self) -> bool {
        !self.document.slice(self.string).contains(char::is_whitespace)
            && (self.before().len() == 1 || self.before().ends_with(['.', ':', '$', '#']))
            && (self.after().len() == 1 || self.after().starts_with(['.', '$']))
    }

    /// As in Rust's `"{name:>width$}"`.
    fn is_interpolated(&self) -> bool {
        let braces = self.before().len() - self.before().trim_end_matches('{').len();
        let is_hole = braces % 2 == 1 && self.after().starts_with(['}', ':'])
            || self.before().ends_with([':', '.', '<', '>', '^']) && self.after().starts_with('$');
        self.document.language.is_some_and(|it| it.family == Family::Rust)
            && is_hole
            && !self.is_labelled()
    }

    /// The format string has an argument `name = ...` of its own.
    fn is_labelled(&self) -> bool {
        let rest = self
            .document
            .slice(Span { start: self.string.end, end: self.document.text.as_str().len() as u32 });
        let arguments = rest.split(';').next().unwrap_or_default();
        whole_words(arguments, self.document.slice(self.name)).any(|it| {
            let after = arguments[it.end as usize..].trim_start();
            after.starts_with('=') && !after.starts_with("==")
        })
    }

    /// The text of the token `distance` places from the string.
    fn neighbour(&self, distance: isize) -> &str {
        let facts = &self.document.facts;
        let at = facts.token_range(self.string).start.checked_add_signed(distance);
        at.and_then(|at| facts.tokens.get(at)).map_or("", |it| self.document.slice(it.span))
    }

    /// The last name before the bracket that the string stands in.
    fn callee(&self, bracket: &str) -> Option<&str> {
        let before = self.document.facts.tokens_in(Span { start: 0, end: self.string.start });
        let mut texts = before.iter().rev().map(|it| self.document.slice(it.span));
        let mut depth = 0;
        let opening = texts.by_ref().take(60).find(|text| {
            depth += i32::from(matches!(*text, ")" | "]" | "}"));
            depth -= i32::from(matches!(*text, "(" | "[" | "{"));
            depth < 0 || depth == 0 && *text == "<" && bracket == "<"
        })?;
        texts.next().filter(|_| opening == bracket)
    }

    fn reaches(&self, subject: &Subject<'_>) -> Option<String> {
        let (target, calls) = (&subject.target, naming(self.document).reflective_calls);
        let is_member = target.is_member();
        if let Some(callee) = self.callee("(").filter(|&it| calls.has(it) && self.is_in_path()) {
            return Some(format!("`{callee}` looks a name up by this string"));
        }
        let why = match target.family() {
            Family::Go if is_member && self.is_in_template() => "this template may use it",
            Family::JavaScript if is_member && self.is_key() => "this string is used as a key",
            Family::Python if self.is_variant_of(target) => "this string is used as a key",
            _ if self.is_in_path() && self.is_attribute_value() => "this attribute names it",
            Family::Python if self.is_in_path() && self.names_module_of(subject) => {
                "this string is its import path"
            }
            Family::Python if target.kind().is_type() && self.is_in_annotation() => {
                "this annotation names it in a string"
            }
            _ if self.is_in_path() && subject.family.iter().any(is_registered) => {
                "its decorator may register it under its name, which this string uses"
            }
            Family::Jvm if is_member && self.is_listed_member() => {
                "reflection may compare members with this string"
            }
            _ if self.is_program(subject) => "this string is a program that uses it",
            _ if has_own_key(target) && self.is_in_json() => {
                "this looks like the serialised form of the field"
            }
            _ => return None,
        };
        Some(why.to_owned())
    }

    /// Source code as a value, as tests compile or run it, which imports the symbol's module.
    fn is_program(&self, subject: &Subject<'_>) -> bool {
        let text = self.document.slice(self.string);
        let is_import =
            |line: &str| ["import ", "from ", "use "].iter().any(|it| line.starts_with(it));
        matches!(self.neighbour(-1), "=" | ":=" | "(")
            && text.lines().skip(1).any(|line| is_import(line.trim_start()))
            && homes(subject).iter().any(|home| whole_words(text, home).next().is_some())
            && (!subject.target.is_member()
                || self.before().ends_with('.')
                || self.after().starts_with(':'))
    }

    fn is_in_template(&self) -> bool {
        self.before().ends_with('.') && self.before().rfind("{{") > self.before().rfind("}}")
    }

    /// `object["name"]`, `"name" in object` or `Pick<Type, "name">`.
    fn is_key(&self) -> bool {
        let is_operand = |text: &str| {
            text.ends_with(|it: char| it.is_alphanumeric() || "_)]>.".contains(it))
                && text != "=>"
                && (text == "this" || !naming(self.document).keywords.has(text) && text != "of")
        };
        let is_index =
            self.neighbour(-1) == "[" && self.neighbour(1) == "]" && is_operand(self.neighbour(-2));
        let is_picked = matches!(self.callee("<"), Some("Pick" | "Omit"));
        self.is_whole() && (is_index || is_picked || self.neighbour(1) == "in")
    }

    /// `Colour["RED"]`.
    fn is_variant_of(&self, target: &Symbol) -> bool {
        let owner = target.parent().filter(|_| self.is_whole() && self.neighbour(-1) == "[");
        owner.is_some_and(|it| it.name() == self.neighbour(-2))
    }

    fn is_attribute_value(&self) -> bool {
        self.neighbour(-1) == "=" && naming(self.document).reflective_keys.has(self.neighbour(-2))
    }

    fn names_module_of(&self, subject: &Subject<'_>) -> bool {
        let module = paths::module_name(&subject.target.document.path);
        let qualified = subject.target.qualified_name();
        let written = self.document.slice(Span { start: self.string.start, end: self.name.end });
        written.ends_with(&format!("{module}.{qualified}"))
            || written.ends_with(&format!("{module}:{qualified}"))
    }

    fn is_in_annotation(&self) -> bool {
        let mut declarations = self.document.model().declarations.iter();
        declarations.any(|it| it.type_span.is_some_and(|span| span.contains(self.name)))
    }

    fn is_in_json(&self) -> bool {
        let after = self.after().trim_start_matches('\\');
        self.before().len() > 1
            && self.before().ends_with(['"', '\''])
            && after.strip_prefix(['"', '\'']).is_some_and(|it| it.trim_start().starts_with(':'))
    }
}

fn is_registered(symbol: &Symbol) -> bool {
    symbol.is(Modifiers::DECORATED) && !symbol.is_member()
}

/// Serialisers take a field's own name unless an annotation or tag gives another.
fn has_own_key(symbol: &Symbol) -> bool {
    symbol.kind() == DeclarationKind::Field
        && symbol.declaration().annotations.is_empty()
        && !symbol.is(Modifiers::STATIC)
        && (symbol.family() != Family::Go || symbol.name().starts_with(char::is_uppercase))
}
