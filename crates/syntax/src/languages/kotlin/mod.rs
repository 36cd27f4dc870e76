//! The grammar has almost no field names, so parts are found by kind.

mod bodies;
mod declarations;
mod expressions;
mod flow;
mod prepare;

mod dialect;

use std::sync::OnceLock;

use tree_sitter::Node;

use super::java::{INERT_ANNOTATIONS, TEST_ANNOTATIONS, annotation_name, qualified_import};
use crate::node::NodeExt;
use crate::walk::{Role, Walk};
use crate::{DefinitionKind, Family, Language, Names, Visibility};

pub static KOTLIN: Language = Language {
    name: "Kotlin",
    family: Family::Jvm,
    dialect: &dialect::DIALECT,
    extensions: &["kt", "kts"],
    grammar: || tree_sitter_kotlin_sg::LANGUAGE.into(),
    kinds: &[
        ("simple_identifier type_identifier interpolated_identifier", Role::Name),
        (
            "integer_literal long_literal hex_literal bin_literal unsigned_literal real_literal \
             character_literal boolean_literal null_literal",
            Role::Literal,
        ),
        ("string_literal", Role::Text),
        ("line_comment multiline_comment", Role::Comment),
        (
            "package_header",
            Role::Whole(|walk, node| {
                walk.comments_inside(node);
                walk.package(node.first_part());
            }),
        ),
        ("import_header", Role::Whole(import)),
        (
            "class_declaration object_declaration type_alias function_declaration \
             property_declaration",
            Role::Outline(declaration),
        ),
        ("call_expression", Role::Detail(bodies::call)),
        ("catch_block", Role::Detail(bodies::catch_block)),
    ],
    prepare: prepare::prepare,
    retry: prepare::retry,
    lower: expressions::lower,
    flow: flow::lower,
    roles: OnceLock::new(),
};

/// Functions that an operator, a delegate or destructuring calls without their name.
const OPERATORS: Names = Names(
    "getValue setValue provideDelegate component* get set invoke contains iterator next hasNext \
     compareTo plus* minus* times* div* rem* range* unary* inc dec not assign",
);

fn declaration<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let is_member = walk.parent_is(&["class_body", "enum_class_body"]);
    let (kind, name) = match node.kind() {
        "function_declaration" if is_member => {
            (DefinitionKind::Method, node.part("simple_identifier"))
        }
        "function_declaration" => (DefinitionKind::Function, node.part("simple_identifier")),
        "property_declaration" => {
            let name = node.part("variable_declaration").and_then(|it| it.first_part());
            if walk.parent_is(&["statements"]) {
                return bodies::local(walk, node, name);
            }
            (DefinitionKind::Value, name)
        }
        _ => (DefinitionKind::Type, node.part("type_identifier")),
    };
    let Some(name) = name else { return };
    let modifiers = node.part("modifiers").map(|it| it.parts()).unwrap_or_default();
    let modifiers: Vec<&str> = modifiers.into_iter().map(|it| walk.text(it)).collect();
    let has = |words: &'static str| modifiers.iter().any(|it| Names(words).has(it));
    let annotations =
        || modifiers.iter().filter(|it| it.starts_with('@')).map(|it| annotation_name(it));
    let used_implicitly = walk.text(name) == "main"
        || has("override operator expect actual external")
        || annotations().any(|it| !INERT_ANNOTATIONS.has(it) && it != "Composable");
    let body =
        ["function_body", "class_body", "enum_class_body"].iter().find_map(|it| node.part(it));
    let fallible = node.part("user_type").is_some_and(|it| walk.text(it).starts_with("Result<"));
    let definition = walk.define(node, name, kind, body);
    definition.visibility = match (has("private"), has("internal")) {
        (true, _) => Visibility::File,
        (_, true) => Visibility::Project,
        _ => Visibility::Public,
    };
    definition.used_implicitly = used_implicitly;
    definition.fallible = fallible && definition.is_callable();
    definition.inherits = node.part("delegation_specifier").is_some();
    definition.is_test =
        definition.is_callable() && annotations().any(|it| TEST_ANNOTATIONS.has(it));
}

fn import<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    walk.comments_inside(node);
    let Some(path) = node.part("identifier") else { return };
    let mut import =
        qualified_import(node, walk.text(path), node.part("wildcard_import").is_some());
    // The node runs on over the blank lines and comments after it.
    let last = node.parts().last().map_or(path.span(), NodeExt::span);
    import.item.end = last.end + u32::from(walk.source[last.end as usize..].starts_with(';'));
    import.statement.span = import.item;
    if let Some(alias) = node.part("import_alias").and_then(|alias| alias.first_part()) {
        import.binding = Some(walk.text(alias).to_owned());
    }
    import.needs_no_use = import.binding.as_deref().is_some_and(|binding| {
        // The grammar hides a blanked annotation, and a link in the comment after the last import.
        let hidden = [format!("@{binding} ("), format!("[{binding}]")];
        OPERATORS.has(binding) || hidden.iter().any(|it| walk.source.contains(it))
    });
    walk.facts.imports.push(import);
}
