//! What a name may be in a language, and where it matters beyond the references to it.

use crate::Names;

#[derive(Debug)]
pub struct Naming {
    /// Words that cannot be a name.
    pub keywords: Names,
    /// Allowed anywhere in a name, beside letters and `_`.
    pub extra_letters: &'static str,
    /// Functions and globals that the language or a tool finds by their names.
    pub entry_points: Names,
    /// Members that the language or its standard library finds by their names.
    pub implicit_members: Names,
    /// Modifiers and annotations, by their last name, under which a name is part of the behaviour.
    pub binding_words: Names,
    /// In the annotations of a type whose fields are written out under their names.
    pub serialising_words: Names,
    /// Library types whose subtypes override nothing but `implicit_members`.
    pub plain_supertypes: Names,
    /// Calls, by their last name, that take the name of a member or global in a string.
    pub reflective_calls: Names,
    /// Keys of attributes whose string is the path of a function or type.
    pub reflective_keys: Names,
    /// Calls that replace a module with an object literal.
    pub module_mocks: Names,
    /// Files that can use its names, in a language that is not parsed.
    pub foreign_sources: Names,
    /// Variables that list names of their own scope, in strings.
    pub name_lists: Names,
    /// A member may override another without saying so.
    pub overrides_silently: bool,
    pub has_named_arguments: bool,
    /// A top-level type must be in the file of its name.
    pub files_are_named_after_types: bool,
    /// A local may not have the name of a local or parameter around it.
    pub forbids_shadowing: bool,
}

impl Naming {
    pub(crate) const PLAIN: Naming = Naming {
        keywords: Names(""),
        extra_letters: "",
        entry_points: Names(""),
        implicit_members: Names(""),
        binding_words: Names(""),
        serialising_words: Names(""),
        plain_supertypes: Names(""),
        reflective_calls: Names(""),
        reflective_keys: Names(""),
        module_mocks: Names(""),
        foreign_sources: Names(""),
        name_lists: Names(""),
        overrides_silently: false,
        has_named_arguments: false,
        files_are_named_after_types: false,
        forbids_shadowing: false,
    };
}
