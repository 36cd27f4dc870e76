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
use crate::{DefinitionKind, Family, Import, Language, Names, Visibility};

pub static PYTHON: Language = Language {
    name: "Python",
    family: Family::Python,
    dialect: &dialect::DIALECT,
    extensions: &["py", "pyi"],
    grammar: || tree_sitter_python::LANGUAGE.into(),
    kinds: &[
        ("identifier", Role::Name),
        ("integer float true false none", Role::Literal),
        ("string", Role::Text),
        ("comment", Role::Comment),
        ("line_continuation", Role::Ignored),
        ("import_statement import_from_statement future_import_statement", Role::Whole(import)),
        ("function_definition class_definition", Role::Outline(definition)),
        ("expression_statement", Role::Outline(expression_statement)),
        ("assignment", Role::Detail(bodies::assignment)),
        ("call", Role::Detail(bodies::call)),
        ("except_clause", Role::Detail(bodies::except_clause)),
        ("with_statement", Role::Detail(bodies::suppress)),
        ("block", Role::Detail(bodies::block)),
    ],
    prepare: |source| Cow::Borrowed(source),
    retry: |_, _| None,
    lower: expressions::lower,
    flow: flow::lower,
    roles: OnceLock::new(),
};

/// Decorators that do not register what they decorate.
const INERT_DECORATORS: Names = Names(
    "staticmethod classmethod property dataclass dataclasses.* functools.* cache lru_cache \
     cached_property wraps *contextmanager final total_ordering",
);
/// Module-level names that a tool or runtime looks up.
const HOOKS: Names = Names(
    "main handler *_handler pytest_* pytestmark setup* teardown* setUp* tearDown* load_tests \
     app application create_app urlpatterns Meta Config Migration Command revision \
     down_revision branch_labels depends_on upgrade downgrade",
);

fn definition<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let Some(name) = node.field("name") else { return };
    let decorated = walk.parent().filter(|parent| parent.is("decorated_definition"));
    let registered = decorated.iter().flat_map(NodeExt::parts).any(|part| {
        let text = walk.text(part).trim_start_matches('@');
        part.is("decorator") && !INERT_DECORATORS.has(text.split('(').next().unwrap_or(text).trim())
    });
    let owner = walk.owner(node).map(|owner| owner.kind);
    let kind = match owner {
        _ if node.is("class_definition") => DefinitionKind::Type,
        Some(DefinitionKind::Type) => DefinitionKind::Method,
        _ => DefinitionKind::Function,
    };
    walk.facts.has_effects |= registered && owner.is_none();
    let text = walk.text(name);
    let is_type = kind == DefinitionKind::Type;
    let definition = walk.define(decorated.unwrap_or(node), name, kind, node.field("body"));
    definition.visibility = visibility(text);
    definition.inherits = is_type && node.field("superclasses").is_some();
    definition.is_test = !is_type && text.starts_with("test");
    definition.used_implicitly = registered || is_implicit(text) || text.starts_with("Test");
}

fn visibility(name: &str) -> Visibility {
    if name.starts_with('_') { Visibility::Project } else { Visibility::Public }
}

fn is_implicit(name: &str) -> bool {
    HOOKS.has(name) || name.starts_with('_') && name.ends_with('_')
}

fn expression_statement<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let at_top = walk.ancestors.len() == 1;
    let first_byte = walk.source.as_bytes().get(node.start_byte());
    if !at_top && !matches!(first_byte, Some(b'"' | b'\'' | b'r')) {
        return;
    }
    let Some(expression) = node.first_part() else { return };
    if expression.is("string") {
        walk.comment(node.span(), true);
        walk.skip_tokens(node);
    } else if at_top {
        match expression.field("left").filter(|target| target.is("identifier")) {
            Some(name) if expression.is("assignment") => {
                let text = walk.text(name);
                let value = expression.field("right");
                let definition = walk.define(node, name, DefinitionKind::Value, value);
                definition.visibility = visibility(text);
                definition.used_implicitly =
                    is_implicit(text) || value.is_some_and(|value| value.is("call"));
            }
            Some(_) => {}
            None => walk.facts.has_effects = true,
        }
    }
}

fn import<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    walk.comments_inside(node);
    let future = node.is("future_import_statement").then_some("__future__");
    let from = node.field("module_name").map(|module| walk.text(module)).or(future);
    let statement = bodies::statement(walk, node);
    let is_probe =
        walk.ancestor(2).is_some_and(|it| it.is("try_statement") || it.is("except_clause"));
    let in_class = walk.owner(node).is_some_and(|owner| owner.kind == DefinitionKind::Type);
    if node.part("wildcard_import").is_some() {
        let module = from.unwrap_or_default().to_owned();
        walk.facts.imports.push(Import { statement, module, ..Import::default() });
    }
    for item in node.fields("name") {
        let path = walk.text(item.field("name").unwrap_or(item));
        let alias = item.field("alias").map(|alias| walk.text(alias));
        let binding = alias.or_else(|| path.split('.').next());
        walk.facts.imports.push(Import {
            statement,
            item: item.span(),
            module: from.unwrap_or(path).to_owned(),
            member: from.map(|_| path.to_owned()),
            binding: binding.map(str::to_owned),
            needs_no_use: is_probe || in_class || alias == Some(path) || future.is_some(),
            may_be_unnamed: false,
        });
    }
}
