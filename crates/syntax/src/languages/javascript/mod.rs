//! JavaScript, TypeScript and TSX, whose grammars share their node kinds.

mod bodies;
mod declarations;
mod dialect;
mod expressions;
mod flow;
mod imports;
mod modules;
mod prepare;
mod types;
mod variables;

use std::borrow::Cow;
use std::sync::OnceLock;

use tree_sitter::Node;

use crate::node::NodeExt;
use crate::walk::{Role, Walk};
use crate::{Definition, DefinitionKind, Family, Language, Names, Visibility};

pub static JAVASCRIPT: Language = language("JavaScript", &["js", "jsx", "mjs", "cjs"], || {
    tree_sitter_javascript::LANGUAGE.into()
});
pub static TYPESCRIPT: Language = {
    let mut typescript = language("TypeScript", &["ts", "mts", "cts"], || {
        tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()
    });
    typescript.prepare = prepare::prepare;
    typescript
};
pub static TSX: Language =
    language("TSX", &["tsx"], || tree_sitter_typescript::LANGUAGE_TSX.into());

const KINDS: &[(&str, Role)] = &[
    (
        "identifier type_identifier property_identifier private_property_identifier \
         shorthand_property_identifier shorthand_property_identifier_pattern statement_identifier",
        Role::Name,
    ),
    ("number true false null undefined regex", Role::Literal),
    ("jsx_text html_character_reference hash_bang_line", Role::Ignored),
    ("string template_string", Role::Text),
    ("comment html_comment", Role::Comment),
    ("import_statement", Role::Whole(imports::import_statement)),
    ("export_statement", Role::Outline(export_statement)),
    (
        "function_declaration generator_function_declaration class_declaration \
         abstract_class_declaration interface_declaration type_alias_declaration enum_declaration",
        Role::Outline(declaration),
    ),
    ("method_definition public_field_definition field_definition", Role::Outline(member)),
    ("variable_declarator", Role::Outline(variable)),
    ("expression_statement", Role::Outline(expression_statement)),
    ("call_expression new_expression", Role::Detail(bodies::call)),
    ("catch_clause", Role::Detail(bodies::catch_clause)),
    ("debugger_statement", Role::Detail(bodies::debugger)),
    ("jsx_opening_element jsx_self_closing_element", Role::Detail(imports::jsx)),
];

/// Exports that a framework or runtime calls.
const HOOKS: Names = Names(
    "main handler activate deactivate loader action meta metadata config generateMetadata \
     generateStaticParams getServerSideProps getStaticProps getStaticPaths GET POST PUT PATCH \
     DELETE HEAD OPTIONS onRequest*",
);
/// Methods that the language, or a common protocol, calls.
const PROTOCOL_METHODS: Names =
    Names("constructor toString toJSON valueOf then next return throw handleEvent dispose");

const fn language(
    name: &'static str,
    extensions: &'static [&'static str],
    grammar: fn() -> tree_sitter::Language,
) -> Language {
    Language {
        name,
        family: Family::JavaScript,
        dialect: &dialect::DIALECT,
        extensions,
        grammar,
        kinds: KINDS,
        prepare: |source| Cow::Borrowed(source),
        retry: |_, _| None,
        lower: expressions::lower,
        flow: flow::lower,
        roles: OnceLock::new(),
    }
}

fn is_function(node: Node<'_>) -> bool {
    matches!(node.kind(), "arrow_function" | "function_expression" | "generator_function")
}

/// Defines `name`, which `statement` declares `generations` above the current node.
fn declare<'walk, 'tree>(
    walk: &'walk mut Walk<'tree>,
    (statement, generations): (Node<'tree>, usize),
    name: Node<'tree>,
    kind: DefinitionKind,
    body: Option<Node<'tree>>,
) -> &'walk mut Definition {
    let holder = walk.ancestor(generations + 1);
    let export = holder.filter(|holder| holder.is("export_statement"));
    // The top-level names of a script without imports or exports are global.
    let is_global = holder.is_some_and(|it| it.is("program")) && !imports::is_module(walk);
    let used_implicitly = export.is_some_and(|export| {
        export.part("default").is_some()
            || export.part("decorator").is_some()
            || HOOKS.has(walk.text(name))
    }) || statement.part("decorator").is_some()
        || walk.nearest(&["ambient_declaration"]).is_some();
    let definition = walk.define(export.unwrap_or(statement), name, kind, body);
    definition.used_implicitly = used_implicitly;
    if export.is_none() && !is_global {
        definition.visibility = Visibility::File;
    }
    definition
}

fn declaration<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let Some(name) = node.field("name") else { return };
    let is_function = node.kind().contains("function");
    let kind = if is_function { DefinitionKind::Function } else { DefinitionKind::Type };
    let definition = declare(walk, (node, 0), name, kind, node.field("body"));
    definition.inherits = !is_function && node.part("class_heritage").is_some();
}

fn variable<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let (Some(name), Some(statement)) = (node.field("name"), walk.parent()) else { return };
    let value = node.field("value");
    if imports::require(walk, node, statement) || !name.is("identifier") {
        return;
    }
    let at_top = walk.ancestor(2).is_some_and(|it| it.is("program") || it.is("export_statement"));
    let whole = if statement.named_child_count() == 1 { statement } else { node };
    if let Some(function) = value.filter(|value| is_function(*value)) {
        declare(walk, (whole, 1), name, DefinitionKind::Function, function.field("body"));
    } else if at_top {
        declare(walk, (whole, 1), name, DefinitionKind::Value, value);
    } else if walk.wants_detail() {
        bodies::local(walk, statement, name, value);
    }
}

fn member<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let Some(name) = node.field("name").or_else(|| node.field("property")) else { return };
    let function = node.field("value").map_or(Some(node), |it| is_function(it).then_some(it));
    let body = function.and_then(|function| function.field("body"));
    let kind = if body.is_some() { DefinitionKind::Method } else { DefinitionKind::Value };
    let is_private = name.is("private_property_identifier")
        || node.part("accessibility_modifier").is_some_and(|it| walk.text(it) == "private");
    let decorated = node.part("decorator").is_some()
        || node.prev_named_sibling().is_some_and(|previous| previous.is("decorator"));
    let used_implicitly = decorated
        || !walk.ancestor(2).is_some_and(|class| class.kind().ends_with("class_declaration"))
        || !name.kind().ends_with("property_identifier")
        || node.part("override_modifier").is_some()
        || PROTOCOL_METHODS.has(walk.text(name));
    let definition = walk.define(node, name, kind, body);
    definition.used_implicitly = used_implicitly;
    if is_private {
        definition.visibility = Visibility::File;
    }
}

fn export_statement<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    if node.field("source").is_some() {
        imports::reexport(walk, node);
    } else if let Some(name) = node.field("value").filter(|value| value.is("identifier")) {
        walk.define(node, name, DefinitionKind::DefaultExport, None);
    }
}

/// A test is a call such as `it("name", () => {})`.
fn expression_statement<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let text = walk.text(node);
    if walk.ancestors.len() == 1 {
        walk.facts.has_effects |= !Names("\"use* 'use* module.exports* exports.*").has(text);
    }
    if !Names("it(* it.* test(* test.*").has(text) {
        return;
    }
    let arguments = node.first_part().and_then(|call| call.field("arguments"));
    if let [name, .., function] = arguments.map(|it| it.parts()).unwrap_or_default()[..]
        && name.kind().ends_with("string")
        && is_function(function)
    {
        walk.define(node, name, DefinitionKind::Function, function.field("body")).is_test = true;
    }
}
