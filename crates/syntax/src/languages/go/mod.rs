mod bodies;
mod declarations;
mod expressions;
mod flow;

mod dialect;

use std::borrow::Cow;
use std::sync::OnceLock;

use tree_sitter::Node;

use crate::node::NodeExt;
use crate::walk::{Role, Walk};
use crate::{Definition, DefinitionKind, Family, Import, Language, Names, Statement, Visibility};

pub static GO: Language = Language {
    name: "Go",
    family: Family::Go,
    dialect: &dialect::DIALECT,
    extensions: &["go"],
    grammar: || tree_sitter_go::LANGUAGE.into(),
    kinds: &[
        (
            "identifier type_identifier field_identifier package_identifier label_name \
             blank_identifier",
            Role::Name,
        ),
        ("int_literal float_literal imaginary_literal rune_literal true false nil", Role::Literal),
        ("interpreted_string_literal raw_string_literal", Role::Text),
        ("comment", Role::Comment),
        ("package_clause", Role::Whole(|walk, node| walk.package(node.first_part()))),
        ("import_declaration", Role::Whole(imports)),
        ("function_declaration method_declaration method_elem", Role::Outline(function)),
        ("type_spec type_alias", Role::Outline(type_spec)),
        ("const_spec var_spec", Role::Outline(value_spec)),
        ("call_expression", Role::Detail(bodies::call)),
        ("short_var_declaration assignment_statement", Role::Detail(bodies::assignment)),
        ("binary_expression", Role::Detail(bodies::comparison)),
        ("if_statement", Role::Detail(bodies::error_check)),
    ],
    prepare: |source| Cow::Borrowed(source),
    retry: |_, _| None,
    lower: expressions::lower,
    flow: flow::lower,
    roles: OnceLock::new(),
};

fn define<'walk>(
    walk: &'walk mut Walk<'_>,
    node: Node<'_>,
    name: Node<'_>,
    kind: DefinitionKind,
    body: Option<Node<'_>>,
) -> &'walk mut Definition {
    let is_exported = walk.text(name).starts_with(char::is_uppercase);
    let definition = walk.define(node, name, kind, body);
    if !is_exported {
        definition.visibility = Visibility::Folder;
    }
    definition
}

fn function<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let Some(name) = node.field("name") else { return };
    let text = walk.text(name);
    let is_method = !node.is("function_declaration");
    let kind = if is_method { DefinitionKind::Method } else { DefinitionKind::Function };
    let fallible = node.field("result").is_some_and(|result| {
        let last = walk.text(result).trim_end_matches([')', ',', ' ', '\t', '\r', '\n']);
        last.rsplit([' ', '\t', '(', ',']).next() == Some("error")
    });
    let before = walk.source[..node.start_byte()].trim_end();
    let has_directive = Names("//export* //go:linkname* //go:wasmexport*")
        .has(before.rsplit('\n').next().unwrap_or(before));
    let body = node.field("body");
    let definition = define(walk, node, name, kind, body);
    definition.fallible = fallible;
    definition.is_test = !is_method && Names("Test* Benchmark* Fuzz* Example*").has(text);
    definition.used_implicitly = has_directive || body.is_none() || matches!(text, "main" | "init");
}

fn type_spec<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    if let Some(name) = node.field("name") {
        define(walk, node, name, DefinitionKind::Type, node.field("type"));
    }
}

fn value_spec<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    if walk.nearest(&["block"]).is_some() {
        return bodies::declaration(walk, node);
    }
    // One of an enumeration holds its place even if nothing names it.
    let is_enumerated = node.is("const_spec")
        && node.field("value").is_none_or(|value| walk.text(value).contains("iota"));
    if let [name] = node.fields("name")[..] {
        define(walk, node, name, DefinitionKind::Value, node.field("value")).used_implicitly =
            is_enumerated;
    }
}

fn imports<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    walk.comments_inside(node);
    for spec in node.part("import_spec_list").unwrap_or(node).parts() {
        let Some(path) = spec.field("path") else { continue };
        let module = walk.text(path).trim_matches(['"', '`']);
        let alias = spec.field("name").map(|alias| walk.text(alias));
        let is_version = |it: &str| it.strip_prefix('v').is_some_and(|n| n.parse::<u32>().is_ok());
        let last = module.rsplit('/').find(|segment| !is_version(segment));
        let is_standard = !module.split('/').next().is_some_and(|host| host.contains('.'));
        walk.facts.imports.push(Import {
            statement: Statement { span: node.span(), removable: true },
            item: spec.span(),
            module: module.to_owned(),
            member: None,
            binding: alias.or(last).filter(|it| !matches!(*it, "_" | ".")).map(str::to_owned),
            needs_no_use: module == "C",
            // A package's name need not be its folder's.
            may_be_unnamed: alias.is_none() && !is_standard,
        });
    }
}
