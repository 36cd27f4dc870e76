//! ES modules and CommonJS.

use tree_sitter::Node;

use crate::node::NodeExt;
use crate::walk::Walk;
use crate::{Import, Statement};

pub fn is_module(walk: &Walk<'_>) -> bool {
    !walk.facts.imports.is_empty()
        || ["export ", "module.exports", "exports."].iter().any(|it| walk.source.contains(it))
}

fn module_import(walk: &Walk<'_>, statement: Node<'_>, source: Node<'_>) -> Import {
    Import {
        statement: Statement { span: statement.span(), removable: true },
        module: walk.text(source).trim_matches(['"', '\'', '`']).to_owned(),
        ..Import::default()
    }
}

fn bind(walk: &mut Walk<'_>, from: &Import, item: Node<'_>, member: Option<&str>, name: Node<'_>) {
    let (member, binding) = (member.map(str::to_owned), Some(walk.text(name).to_owned()));
    walk.facts.imports.push(Import { item: item.span(), member, binding, ..from.clone() });
}

/// `{ a, b as c }`, whose last name takes the braces with it.
fn bind_list<'tree>(walk: &mut Walk<'tree>, from: &Import, list: Node<'tree>) {
    let specifiers = list.parts();
    for specifier in &specifiers {
        let member =
            specifier.field("name").or_else(|| specifier.field("key")).unwrap_or(*specifier);
        let name = specifier.field("alias").or_else(|| specifier.field("value")).unwrap_or(member);
        let item = if specifiers.len() == 1 { list } else { *specifier };
        bind(walk, from, item, Some(walk.text(member)), name);
    }
}

pub fn import_statement<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    walk.comments_inside(node);
    let required = node.part("import_require_clause");
    let Some(source) = required.unwrap_or(node).field("source") else { return };
    let from = module_import(walk, node, source);
    if let Some(name) = required.and_then(|clause| clause.first_part()) {
        return bind(walk, &from, name, None, name);
    }
    let Some(clause) = node.part("import_clause") else {
        return walk.facts.imports.push(from);
    };
    for part in clause.parts() {
        match part.kind() {
            "named_imports" => bind_list(walk, &from, part),
            "identifier" => bind(walk, &from, part, Some("default"), part),
            _ => bind(walk, &from, part, None, part.first_part().unwrap_or(part)),
        }
    }
}

pub fn reexport<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let Some(source) = node.field("source") else { return };
    let from = Import { needs_no_use: true, ..module_import(walk, node, source) };
    walk.skip_tokens(node);
    match node.part("export_clause") {
        Some(list) => bind_list(walk, &from, list),
        None => walk.facts.imports.push(from),
    }
}

/// Whether `declarator` was `name = require("module")`, or `{ names } = require("module")`.
pub fn require<'tree>(
    walk: &mut Walk<'tree>,
    declarator: Node<'tree>,
    statement: Node<'tree>,
) -> bool {
    let call = declarator.field("value").filter(|it| walk.text(*it).starts_with("require("));
    let source = call.and_then(|call| {
        let is_direct = call.field("function")?.is("identifier");
        call.field("arguments")?.first_part().filter(|source| is_direct && source.is("string"))
    });
    let (Some(source), Some(name)) = (source, declarator.field("name")) else { return false };
    let is_simple = !walk.text(name).trim_start_matches('{').contains(['{', '[', '=', '.']);
    let stands_alone =
        walk.ancestor(2).is_some_and(|it| it.is("program") || it.is("statement_block"));
    if statement.named_child_count() != 1 || !is_simple || !stands_alone {
        return false;
    }
    let from = module_import(walk, statement, source);
    walk.skip_tokens(statement);
    if name.is("object_pattern") {
        bind_list(walk, &from, name);
    } else {
        bind(walk, &from, name, None, name);
    }
    true
}

/// JSX compiles to calls of a factory that the source does not name.
pub fn jsx<'tree>(walk: &mut Walk<'tree>, _: Node<'tree>) {
    for import in &mut walk.facts.imports {
        let binding = import.binding.as_deref();
        import.needs_no_use |=
            matches!(binding, Some("React" | "h" | "jsx" | "Fragment" | "createElement"));
    }
}
