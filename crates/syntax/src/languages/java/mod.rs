mod bodies;
pub(super) mod declarations;
mod expressions;
mod flow;

pub(super) mod dialect;

use std::borrow::Cow;
use std::sync::OnceLock;

use tree_sitter::Node;

use crate::node::NodeExt;
use crate::walk::{Role, Walk};
use crate::{DefinitionKind, Family, Import, Language, Names, Statement, Visibility};

pub static JAVA: Language = Language {
    name: "Java",
    family: Family::Jvm,
    dialect: &dialect::DIALECT,
    extensions: &["java"],
    grammar: || tree_sitter_java::LANGUAGE.into(),
    kinds: &[
        ("identifier type_identifier integral_type floating_point_type boolean_type", Role::Name),
        (
            "decimal_integer_literal hex_integer_literal octal_integer_literal \
             binary_integer_literal decimal_floating_point_literal hex_floating_point_literal \
             character_literal true false null_literal",
            Role::Literal,
        ),
        ("string_literal", Role::Text),
        ("line_comment block_comment", Role::Comment),
        ("package_declaration", Role::Whole(|walk, node| walk.package(node.parts().pop()))),
        ("import_declaration", Role::Whole(import)),
        (
            "class_declaration interface_declaration enum_declaration record_declaration \
             annotation_type_declaration method_declaration constructor_declaration \
             field_declaration",
            Role::Outline(declaration),
        ),
        ("method_invocation object_creation_expression", Role::Detail(bodies::call)),
        ("local_variable_declaration", Role::Detail(bodies::local)),
        ("catch_clause", Role::Detail(bodies::catch_clause)),
    ],
    // The grammar fails on `Object @Nullable ... values`.
    prepare: |source| blank_annotations_before(" ...", source),
    retry: |_, _| None,
    lower: expressions::lower,
    flow: flow::lower,
    roles: OnceLock::new(),
};

/// Annotations that do not hand their member to a framework.
pub(super) const INERT_ANNOTATIONS: Names =
    Names("Nullable NonNull NotNull Nonnull SafeVarargs CanIgnoreReturnValue Throws JvmStatic");
pub(super) const TEST_ANNOTATIONS: Names = Names("*Test TestFactory Theory Property");
/// Members that the runtime looks up by name, and the accessors of beans.
const HOOKS: Names = Names(
    "main serialVersionUID serialPersistentFields readObject readObjectNoData readResolve \
     writeObject writeReplace finalize toString equals hashCode",
);

/// `@a.b.Name(…)` gives `Name`.
pub(super) fn annotation_name(text: &str) -> &str {
    let path = text.split('(').next().unwrap_or(text).trim();
    path.rsplit(['@', '.', ':']).next().unwrap_or(path)
}

/// Overwrites with spaces each annotation that `next` follows.
pub(super) fn blank_annotations_before<'a>(next: &str, source: &'a str) -> Cow<'a, str> {
    let mut prepared = Cow::Borrowed(source);
    for (start, _) in source.match_indices('@') {
        let name = source[start + 1..].bytes().take_while(u8::is_ascii_alphanumeric).count();
        let end = start + 1 + name;
        let is_label = source[..start].ends_with(|c: char| c.is_alphanumeric());
        if name > 0 && !is_label && source[end..].starts_with(next) {
            prepared.to_mut().replace_range(start..end, &" ".repeat(end - start));
        }
    }
    prepared
}

fn declaration<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let declarator = node.field("declarator");
    let Some(name) = declarator.unwrap_or(node).field("name") else { return };
    let kind = match node.kind() {
        "method_declaration" | "constructor_declaration" => DefinitionKind::Method,
        "field_declaration" => DefinitionKind::Value,
        _ => DefinitionKind::Type,
    };
    let modifiers = node.child(0).filter(|first| first.is("modifiers"));
    let has = |word| modifiers.is_some_and(|modifiers| modifiers.part(word).is_some());
    let annotations: Vec<_> = modifiers
        .iter()
        .flat_map(NodeExt::parts)
        .map(|it| annotation_name(walk.text(it)))
        .collect();
    let text = walk.text(name);
    let is_accessor = kind == DefinitionKind::Method
        && !has("private")
        && ["get", "set", "is"].iter().any(|verb| {
            text.strip_prefix(verb).is_some_and(|rest| rest.starts_with(char::is_uppercase))
        });
    // Serialisers and code generators read instance fields that no code names.
    let is_instance_field = kind == DefinitionKind::Value && !has("static");
    let used_implicitly = node.is("constructor_declaration")
        || is_accessor
        || is_instance_field
        || has("native")
        || HOOKS.has(text)
        || walk.ancestor(2).is_some_and(|it| it.is("object_creation_expression"))
        || annotations.iter().any(|annotation| !INERT_ANNOTATIONS.has(annotation));
    let visibility = if has("private") {
        Visibility::File
    } else if has("public") || has("protected") || walk.parent_is(&["interface_body"]) {
        Visibility::Public
    } else {
        Visibility::Project
    };
    let body = node.field("body").or_else(|| declarator?.field("value"));
    let definition = walk.define(node, name, kind, body);
    definition.visibility = visibility;
    definition.used_implicitly = used_implicitly;
    definition.inherits = node.field("superclass").or_else(|| node.field("interfaces")).is_some();
    definition.is_test = kind == DefinitionKind::Method
        && (annotations.iter().any(|it| TEST_ANNOTATIONS.has(it))
            || text.starts_with("test") && text != "test" && has("public"));
}

fn import<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let Some(path) = node.first_part() else { return };
    let is_wildcard = node.part("asterisk").is_some();
    let mut import = qualified_import(node, walk.text(path), is_wildcard);
    let is_blanked = |name: &String| walk.source.contains(&format!("@{name} ..."));
    import.needs_no_use = walk.wants_detail() && import.binding.as_ref().is_some_and(is_blanked);
    walk.facts.imports.push(import);
}

pub(super) fn qualified_import(node: Node<'_>, path: &str, is_wildcard: bool) -> Import {
    let (module, member) = match path.rsplit_once('.') {
        _ if is_wildcard => (path, None),
        Some((module, member)) => (module, Some(member.to_owned())),
        None => ("", Some(path.to_owned())),
    };
    Import {
        statement: Statement { span: node.span(), removable: true },
        item: node.span(),
        module: module.to_owned(),
        binding: member.clone(),
        member,
        ..Import::default()
    }
}
