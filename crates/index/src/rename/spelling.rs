//! What a name may look like, and how Java and Kotlin spell each other's.

use afterpass_syntax::{DeclarationKind, Family};

use super::naming;
use crate::{Document, Symbol};

/// Why `new` cannot be the name of `target` in the language of `document`.
pub fn fault(target: &Symbol, document: &Document, new: &str) -> Option<String> {
    let (naming, language) = (naming(document), document.language?.name);
    let is_extra = |character| character == '_' || naming.extra_letters.contains(character);
    let is_private = target.name().starts_with('#');
    let bare = new.strip_prefix('#').filter(|_| is_private).unwrap_or(new);
    let is_identifier = bare.starts_with(|it| is_extra(it) || unicode_ident::is_xid_start(it))
        && bare.chars().all(|it| is_extra(it) || unicode_ident::is_xid_continue(it));
    let allows_keywords = target.family() == Family::JavaScript
        && target.is_member()
        && !target.is(afterpass_syntax::Modifiers::PROPERTY);
    Some(if !is_identifier || new == "_" {
        format!("`{new}` is not a valid name in {language}")
    } else if new == target.name() {
        "that is its name already".to_owned()
    } else if is_private && bare == new {
        format!("without its `#` it would no longer be private; use `#{new}`")
    } else if naming.keywords.has(new) && !allows_keywords {
        format!("`{new}` is a keyword in {language}")
    } else {
        return None;
    })
}

/// `name`, and what else code may write for a symbol like `target` that has it.
pub fn all(target: &Symbol, name: &str) -> Vec<String> {
    let mut spellings = vec![name.to_owned()];
    if is_property(target) {
        spellings.extend([getter(name), setter(name)]);
    } else if is_java_method(target) {
        spellings.extend(property(name));
    }
    spellings
}

pub enum Respelled {
    As(String),
    /// It is an alias.
    Unchanged,
    /// It is the property of an accessor, and the new name is no accessor's.
    Impossible,
}

/// What becomes of a name of `target` that is `written` in `document`. `is_method` is set for a
/// call, or the declaration of a function.
pub fn respell(
    target: &Symbol,
    new: &str,
    (document, written): (&Document, &str),
    is_method: bool,
) -> Respelled {
    let old = target.name();
    if is_property(target) && !has_properties(document) && is_method {
        let accessors = [getter, setter].into_iter();
        let mut renamed = accessors.filter(|spell| spell(old) == written).map(|spell| spell(new));
        return renamed.next().map_or(Respelled::Unchanged, Respelled::As);
    }
    if is_java_method(target)
        && has_properties(document)
        && !is_method
        && property(old).is_some_and(|it| it == written)
    {
        let keeps_role = old.starts_with("set") == new.starts_with("set");
        return property(new).filter(|_| keeps_role).map_or(Respelled::Impossible, Respelled::As);
    }
    if written == old { Respelled::As(new.to_owned()) } else { Respelled::Unchanged }
}

/// Of the two JVM languages, the one with named arguments has properties too.
fn has_properties(document: &Document) -> bool {
    document.language.is_some_and(|it| it.family == Family::Jvm)
        && naming(document).has_named_arguments
}

fn is_property(symbol: &Symbol) -> bool {
    matches!(symbol.kind(), DeclarationKind::Field | DeclarationKind::Variable)
        && has_properties(&symbol.document)
        && !symbol.is_local()
}

fn is_java_method(symbol: &Symbol) -> bool {
    symbol.family() == Family::Jvm
        && symbol.kind() == DeclarationKind::Function
        && !has_properties(&symbol.document)
}

fn after<'a>(prefix: &str, name: &'a str) -> Option<&'a str> {
    name.strip_prefix(prefix).filter(|rest| rest.starts_with(|it: char| !it.is_lowercase()))
}

fn capitalised(name: &str) -> String {
    let mut characters = name.chars();
    characters.next().map(|it| it.to_ascii_uppercase()).into_iter().chain(characters).collect()
}

fn getter(property: &str) -> String {
    after("is", property).map_or(format!("get{}", capitalised(property)), |_| property.to_owned())
}

fn setter(property: &str) -> String {
    format!("set{}", capitalised(after("is", property).unwrap_or(property)))
}

/// `getURLPath` is read as `urlPath`.
fn property(accessor: &str) -> Option<String> {
    if after("is", accessor).is_some() {
        return Some(accessor.to_owned());
    }
    let rest = after("get", accessor).or(after("set", accessor))?;
    let capitals = rest.bytes().take_while(u8::is_ascii_uppercase).count();
    let starts_word = capitals > 1 && rest[capitals..].starts_with(char::is_lowercase);
    let (first, others) = rest.split_at(capitals - usize::from(starts_word));
    Some(first.to_ascii_lowercase() + others)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn properties_and_accessors_spell_each_other() {
        assert_eq!(
            [getter("size"), getter("isOpen"), getter("issue")],
            ["getSize", "isOpen", "getIssue"]
        );
        assert_eq!([setter("size"), setter("isOpen")], ["setSize", "setOpen"]);
        let properties = ["getURLPath", "setSize", "getID", "isOpen", "getaway"].map(property);
        assert_eq!(
            properties.map(Option::unwrap_or_default),
            ["urlPath", "size", "id", "isOpen", ""]
        );
    }
}
