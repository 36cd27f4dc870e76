//! Whether one written type can stand in for another.

use std::collections::BTreeSet;

use afterpass_index::{Resolver, Symbol};
use afterpass_syntax::{DeclarationId, DeclarationKind as Kind, Family, Modifiers, Names, Span};

use super::declared::{receiver_name, type_of};
use crate::rules::contracts::code::Code;

const GO_INTERFACES: Names =
    Names("Reader Writer Closer ReadCloser WriteCloser ReadWriter Stringer FS TB Handler");
const RUST_BORROWS: [(&str, &str); 3] =
    [("& String", "& str"), ("& PathBuf", "& Path"), ("& Vec <", "& [")];
const PRIMITIVES: Names = Names("string number boolean bigint symbol void null undefined");

/// A type as it is written in the declaration of `of`.
pub struct Written<'a> {
    pub of: &'a Symbol,
    pub span: Span,
    pub resolver: &'a Resolver<'a>,
}

impl Written<'_> {
    /// Its words, without what makes no difference to a caller.
    fn words(&self) -> Vec<String> {
        let (document, model) = (&self.of.document, self.of.document.model());
        let inside = || model.declarations.iter().filter(|it| self.span.contains(it.span));
        if self.of.family() == Family::Go && document.slice(self.span).starts_with('(') {
            let results = inside().filter(|it| {
                it.kind == Kind::Variable && Some(it.scope) == self.of.declaration().inner
            });
            let results = results.filter_map(|it| it.type_span).filter(|it| *it != self.span);
            return results.flat_map(|span| Written { span, ..*self }.words()).collect();
        }
        let labels: Vec<Span> = match document.slice(self.span).contains('(') {
            true => inside()
                .filter(|it| matches!(it.kind, Kind::Parameter | Kind::Variable))
                .map(|it| it.name)
                .collect(),
            false => Vec::new(),
        };
        let owners = Vec::from_iter(std::iter::successors(Some(self.of.clone()), Symbol::parent));
        let generic = |name: &str| {
            let is_named = |id: &DeclarationId| document.slice(model[*id].name) == name;
            owners.iter().find_map(|it| it.declaration().type_parameters.iter().position(is_named))
        };
        let code = Code::within(document, self.span);
        let word = |at: usize| match (code.before(at, 1), code.text(at), code.text(at + 1)) {
            (_, "." | "::" | "'" | "@" | "readonly" | "final", _) | ("'" | "@", _, _) => None,
            (_, qualifier, "." | "::") if qualifier.starts_with(char::is_alphabetic) => None,
            _ if labels.contains(&code.span(at)) => None,
            (_, "Self", _) => owners.iter().find_map(receiver_name).map(str::to_owned),
            (_, word, _) => {
                Some(generic(word).map_or(word.replace('"', "'"), |it| format!("#{it}")))
            }
        };
        code.all().filter_map(word).collect()
    }

    fn plain(&self) -> String {
        tidied(&self.words())
    }

    /// With the project's aliases replaced by what they stand for.
    fn expanded(&self) -> String {
        let expand = |word: String| match self.named(&word) {
            Some(alias) if is_transparent(&alias) && alias != *self.of => {
                let span = alias.declaration().type_span.unwrap_or_default();
                Written { of: &alias, span, resolver: self.resolver }.plain()
            }
            _ => word,
        };
        tidied(&Vec::from_iter(self.words().into_iter().map(expand)))
    }

    fn named(&self, name: &str) -> Option<Symbol> {
        let references = self.of.document.model().references_in(self.span).iter();
        let mut named = references.filter(|it| self.of.document.slice(it.name) == name);
        self.resolver.resolve(&self.of.document, named.next()?.expression).symbol()
    }
}

/// A Go function literal, map or slice can be assigned to a type that is defined as one.
fn is_transparent(named: &Symbol) -> bool {
    named.kind() == Kind::Alias
        || named.is(Modifiers::DISTINCT) && Names("func* map[* []*").has(&type_of(named))
}

fn tidied(words: &[String]) -> String {
    words.join(" ").replace("interface { }", "any").replace(" < >", "")
}

pub fn is_same(old: &Written<'_>, new: &Written<'_>) -> bool {
    let (before, after) = (old.plain(), new.plain());
    // Only an alias without parameters can be replaced by its text.
    let has_generic_alias = |it: &Written<'_>| {
        let mut symbols = it.words().into_iter().filter_map(|word| it.named(&word));
        symbols.any(|it| it.kind() == Kind::Alias && !it.declaration().type_parameters.is_empty())
    };
    let head_of = |text: &str| text.split(' ').next().unwrap_or_default().to_owned();
    before == after
        || old.expanded() == new.expanded()
        || (has_generic_alias(old) != has_generic_alias(new))
            && (head_of(&before) != head_of(&after)
                || before.split(' ').nth(2) == after.split(' ').nth(2))
}

/// Whether code that has a `from` surely cannot use it as a `to`.
pub fn does_not_fit(from: &Written<'_>, to: &Written<'_>, is_argument: bool) -> bool {
    if is_same(from, to) {
        return false;
    }
    let (given, taken) = (from.expanded(), to.expanded());
    let head = |text: &str| text.split(' ').find(|it| *it != "*").unwrap_or_default().to_owned();
    let fits = match from.of.family() {
        Family::Python => true,
        Family::JavaScript => alternatives(&given)
            .iter()
            .all(|given| alternatives(&taken).iter().any(|taken| may_be_assignable(given, taken))),
        Family::Go => {
            let is_interface =
                || to.named(&head(&taken)).is_some_and(|it| it.kind() == Kind::Interface);
            is_argument
                && (taken == "any"
                    || taken.contains('#') && !given.contains('#')
                    || GO_INTERFACES.has(&taken)
                    || is_interface())
        }
        Family::Rust if is_argument => {
            let is_generic =
                |it: &str| it.contains('#') || it.contains("impl ") || it.contains("dyn ");
            is_generic(&taken)
                && (!is_generic(&given) || given.contains('#') != taken.contains('#'))
                || given.replacen("& mut", "&", 1) == taken
                || RUST_BORROWS.iter().any(|it| given.starts_with(it.0) && taken.starts_with(it.1))
        }
        Family::Rust => taken.starts_with("impl "),
        // Compiled callers name the erased type, so even a wider one breaks them.
        Family::Jvm => {
            let erased =
                |it: &str| it.split(" <").next().unwrap_or(it).trim_end_matches(" ?").to_owned();
            let is_vague = |it: &str| {
                !it.contains('<')
                    || it.trim_end_matches(" ?").contains(['?', '*', '#'])
                    || it.contains("out ")
            };
            let is_one_class = given.trim_end_matches(" ?") == taken.trim_end_matches(" ?")
                || erased(&given) == erased(&taken) && (is_vague(&given) || is_vague(&taken))
                || given.starts_with('#') != taken.starts_with('#');
            is_one_class && (taken.ends_with('?') || !given.ends_with('?'))
        }
    };
    !fits
}

/// The members of a TypeScript union.
fn alternatives(written: &str) -> BTreeSet<String> {
    let mut depth = 0;
    let parts = written.split(|it| {
        depth += i32::from("<([{".contains(it)) - i32::from(">)]}".contains(it));
        it == '|' && depth == 0
    });
    let spelled = |part: &str| match part.trim().strip_suffix(" [ ]") {
        Some(item) => format!("Array < {} >", item.trim_start_matches("( ").trim_end_matches(" )")),
        None => part.trim().replace("ReadonlyArray", "Array"),
    };
    parts.filter(|it| !it.trim().is_empty()).map(spelled).collect()
}

/// TypeScript compares by structure, so only primitives, literals, arrays and promises tell.
fn may_be_assignable(given: &str, taken: &str) -> bool {
    fn kind(written: &str) -> Option<(&str, &str)> {
        let wrapped = ["Array", "Promise"].into_iter().find_map(|name| {
            Some((name, written.strip_prefix(name)?.strip_prefix(" < ")?.strip_suffix(" >")?))
        });
        let is_one_word = !written.contains(' ');
        wrapped.or(match written {
            "true" | "false" => Some(("boolean", written)),
            "void" => Some(("undefined", "")),
            _ if PRIMITIVES.has(written) => Some((written, "")),
            _ if written.starts_with('\'') && written.ends_with('\'') => Some(("string", written)),
            _ if written.parse::<f64>().is_ok() => Some(("number", written)),
            _ if is_one_word && written.starts_with(char::is_uppercase) && written.len() > 2 => {
                Some(("named", ""))
            }
            _ => None,
        })
    }
    match (kind(given), kind(taken)) {
        (Some(("named", _)), Some(("named", _))) | (Some(("Array", _)), Some(("named", _))) => true,
        (Some((name, given)), Some((other, taken))) if name == other => match name {
            "Array" | "Promise" => alternatives(given).iter().all(|given| {
                alternatives(taken).iter().any(|taken| may_be_assignable(given, taken))
            }),
            _ => taken.is_empty() || given == taken,
        },
        (Some(_), Some(_)) => false,
        _ => true,
    }
}
