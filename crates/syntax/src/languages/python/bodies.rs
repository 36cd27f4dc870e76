//! Facts inside Python functions.

use tree_sitter::Node;

use crate::node::NodeExt;
use crate::walk::Walk;
use crate::{Binding, Call, Handler, Span, Statement, Step, StepKind};

pub fn statement(walk: &Walk<'_>, node: Node<'_>) -> Statement {
    let block = walk.ancestors.iter().rev().find(|it| it.is("block") || it.is("module"));
    let has_several = |block: &Node<'_>| {
        block.named_children(&mut block.walk()).filter(|it| !it.is_extra()).nth(1).is_some()
    };
    let removable = block.is_some_and(|block| block.is("module") || has_several(block));
    Statement { span: node.span(), removable }
}

/// The grammar accepts a block without statements; Python does not.
pub fn block<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    if node.first_part().is_none() {
        walk.facts.errors.push(node.span());
    }
}

pub fn call<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let (Some(callee), Some(arguments)) = (node.field("function"), node.field("arguments")) else {
        return;
    };
    let holder =
        walk.parent().filter(|it| it.is("expression_statement") && it.span() == node.span());
    walk.facts.calls.push(Call {
        span: node.span(),
        callee: callee.span(),
        arguments: arguments.span(),
        statement: holder.map(|holder| statement(walk, holder)),
    });
}

pub fn assignment<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let scope = walk.nearest(&["function_definition", "class_definition"]);
    let Some(function) = scope.filter(|scope| scope.is("function_definition")) else { return };
    let (Some(name), Some(value)) = (node.field("left"), node.field("right")) else { return };
    if !name.is("identifier") {
        return;
    }
    let mut statement = statement(walk, node);
    statement.removable &= walk.parent_is(&["expression_statement"]) && !value.is("assignment");
    walk.facts.bindings.push(Binding {
        name: name.span(),
        statement,
        value: Some(value.span()),
        scope: function.field("body").unwrap_or(function).span(),
        declares: true,
        unpacks: false,
        is_last: true,
    });
}

pub fn except_clause<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let Some(attempt) = walk.parent() else { return };
    let (guarded, body) = (attempt.field("body"), node.part("block"));
    let value = node.field("value");
    let alias = value.and_then(|value| value.field("alias"));
    let types = if alias.is_some() { value.and_then(|value| value.first_part()) } else { value };
    let caught = match types {
        Some(types) if types.is("tuple") || types.is("parenthesized_expression") => types.parts(),
        types => types.into_iter().collect(),
    };
    let colon = node.part(":");
    walk.facts.handlers.push(Handler {
        span: node.span(),
        head: node.head(colon),
        guarded: guarded.map(|guarded| guarded.span()),
        guarded_steps: steps(guarded),
        caught: caught.iter().map(NodeExt::span).collect(),
        binding: alias.map(|alias| alias.span()),
        steps: steps(body),
        has_success_branch: attempt.part("else_clause").is_some(),
        ..Handler::default()
    });
}

/// `with suppress(Exception):` is an empty handler. One that names a narrow type says what it
/// expects.
pub fn suppress<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let item = node.part("with_clause").and_then(|clause| clause.first_part()?.field("value"));
    let Some(call) = item.filter(|item| item.is("call")) else { return };
    if !matches!(
        call.field("function").map(|it| walk.text(it)),
        Some("suppress" | "contextlib.suppress")
    ) {
        return;
    }
    let arguments = call.field("arguments").map(|it| it.parts()).unwrap_or_default();
    let caught: Vec<Span> = arguments.iter().map(NodeExt::span).collect();
    if caught.iter().any(|it| super::dialect::DIALECT.broad_errors.has(it.of(walk.source))) {
        let (head, body) = (node.span().to(call.span()), node.field("body"));
        walk.facts.handlers.push(Handler {
            span: head,
            head,
            guarded: body.map(|body| body.span()),
            guarded_steps: steps(body),
            caught,
            ..Handler::default()
        });
    }
}

fn steps(block: Option<Node<'_>>) -> Vec<Step> {
    let step = |node: Node<'_>| {
        let inner = node.first_part();
        let kind = match (node.kind(), inner.map(|inner| inner.kind())) {
            ("pass_statement", _) | ("expression_statement", Some("ellipsis" | "string")) => {
                StepKind::Nothing
            }
            ("continue_statement", _) => StepKind::Skip,
            ("import_statement" | "import_from_statement", _) => StepKind::Import,
            ("return_statement", _) => StepKind::Return { value: inner.map(|it| it.span()) },
            ("expression_statement", Some("call")) => inner
                .and_then(|call| call.field("function"))
                .map_or(StepKind::Other, |callee| StepKind::Call { callee: callee.span() }),
            _ => StepKind::Other,
        };
        Step { span: node.span(), kind }
    };
    block.iter().flat_map(NodeExt::parts).map(step).collect()
}
