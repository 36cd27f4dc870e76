mod bodies;
mod declarations;
mod dialect;
mod expressions;
mod flow;
mod macros;
mod patterns;

use std::borrow::Cow;
use std::sync::OnceLock;

use tree_sitter::Node;

use crate::node::NodeExt;
use crate::walk::{Role, Walk};
use crate::{DefinitionKind, Family, Import, Language, Names, Statement, Visibility};

pub static RUST: Language = Language {
    name: "Rust",
    family: Family::Rust,
    dialect: &dialect::DIALECT,
    extensions: &["rs"],
    grammar: || tree_sitter_rust::LANGUAGE.into(),
    kinds: &[
        (
            "identifier type_identifier field_identifier shorthand_field_identifier primitive_type",
            Role::Name,
        ),
        ("integer_literal float_literal char_literal boolean_literal", Role::Literal),
        ("string_literal raw_string_literal", Role::Text),
        ("line_comment block_comment", Role::Comment),
        ("use_declaration", Role::Whole(use_declaration)),
        (
            "function_item function_signature_item struct_item enum_item union_item trait_item \
             type_item const_item static_item mod_item impl_item",
            Role::Outline(item),
        ),
        ("call_expression macro_invocation", Role::Detail(bodies::call)),
        ("let_declaration", Role::Detail(bodies::let_declaration)),
        ("match_arm", Role::Detail(bodies::match_arm)),
        ("if_expression", Role::Detail(bodies::if_let)),
    ],
    prepare,
    retry: |_, _| None,
    lower: expressions::lower,
    flow: flow::lower,
    roles: OnceLock::new(),
};

/// Attributes that neither register their item nor excuse its being unused.
const INERT_ATTRIBUTES: Names =
    Names("derive* inline* must_use* doc* repr* serde* cold track_caller non_exhaustive cfg(test)");

/// The attributes before `node`, nearest first.
fn attributes(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling)
        .filter(|previous| !previous.is_extra())
        .take_while(|previous| previous.is("attribute_item"))
}

fn item<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let implemented = node.field("type").map(|it| it.field("type").unwrap_or(it));
    let Some(name) = node.field("name").or(implemented) else { return };
    let holder = walk.ancestor(2).filter(|it| it.is("impl_item") || it.is("trait_item"));
    let kind = match node.kind() {
        "function_item" | "function_signature_item" if holder.is_some() => DefinitionKind::Method,
        "function_item" | "function_signature_item" => DefinitionKind::Function,
        "const_item" | "static_item" => DefinitionKind::Value,
        "mod_item" | "impl_item" => DefinitionKind::Module,
        _ => DefinitionKind::Type,
    };
    let attributes: Vec<_> = attributes(node).collect();
    let texts = attributes.iter().filter_map(|it| Some(walk.text(it.first_part()?)));
    let texts: Vec<&str> = texts.collect();
    let is_public = node.part("visibility_modifier").is_some_and(|it| walk.text(it) == "pub");
    let fallible = node.field("return_type").is_some_and(|result| {
        walk.text(result).split('<').next().is_some_and(|name| name.ends_with("Result"))
    });
    let used_implicitly = walk.text(name) == "main"
        || walk.text(name).starts_with('_')
        || holder.is_some_and(|it| it.is("trait_item") || it.field("trait").is_some())
        || walk.owner(node).is_some_and(|it| it.used_implicitly && !it.is_callable())
        || walk.source_holds("#![allow(dead_code")
        || texts.iter().any(|text| !INERT_ATTRIBUTES.has(text));
    // An `impl` block refers to its type; it does not define the name.
    let name = if node.is("impl_item") { node.part("impl").unwrap_or(name) } else { name };
    let definition = walk.define(node, name, kind, node.field("body").or(node.field("value")));
    if let Some(first) = attributes.last() {
        definition.span.start = first.span().start;
    }
    definition.visibility = if is_public { Visibility::Public } else { Visibility::Project };
    definition.fallible = fallible;
    definition.used_implicitly = used_implicitly;
    definition.is_test =
        texts.iter().any(|text| Names("test *::test *::test(* rstest* bench").has(text));
    definition.test_only = texts.iter().any(|text| Names("cfg(test) cfg(all(test*").has(text));
}

fn use_declaration<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    walk.comments_inside(node);
    let Some(argument) = node.field("argument") else { return };
    let needs_no_use =
        node.part("visibility_modifier").is_some() || attributes(node).next().is_some();
    let mut pending = vec![(argument, argument, String::new())];
    while let Some((tree, item, prefix)) = pending.pop() {
        let own_path = match tree.kind() {
            "use_list" => "",
            "scoped_use_list" | "use_as_clause" => {
                tree.field("path").map_or("", |it| walk.text(it))
            }
            _ => walk.text(tree),
        };
        let segments = [prefix.as_str(), own_path].into_iter().filter(|it| !it.is_empty());
        let path = segments.collect::<Vec<_>>().join("::");
        if let Some(list) = tree.field("list").or(tree.is("use_list").then_some(tree)) {
            let members = list.parts();
            let item_of = |member| if members.len() == 1 { item } else { member };
            pending.extend(members.iter().rev().map(|&it| (it, item_of(it), path.clone())));
            continue;
        }
        let path = path.trim_end_matches("::self");
        let (module, member) = path.rsplit_once("::").unwrap_or(("", path));
        let binding = tree.field("alias").map_or(member, |alias| walk.text(alias));
        walk.facts.imports.push(Import {
            statement: Statement { span: node.span(), removable: true },
            item: item.span(),
            module: module.to_owned(),
            member: (member != "*").then(|| member.to_owned()),
            binding: (!matches!(binding, "*" | "_")).then(|| binding.to_owned()),
            needs_no_use,
            // A trait's methods are called without its name.
            may_be_unnamed: member.starts_with(char::is_uppercase)
                && member.contains(char::is_lowercase),
        });
    }
}

/// The grammar ends the closure `|it| _ = f(it)` at its underscore.
fn prepare(source: &str) -> Cow<'_, str> {
    const DISCARDING: &str = "| _ = ";
    match source.contains(DISCARDING) {
        true => source.replace(DISCARDING, "|     ").into(),
        false => source.into(),
    }
}
