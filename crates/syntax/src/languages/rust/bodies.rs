//! Facts inside Rust functions.

use tree_sitter::Node;

use crate::node::NodeExt;
use crate::walk::Walk;
use crate::{Binding, Call, Handler, HandlerKind, Span, Statement, Step, StepKind};

/// The callee and the arguments. A macro's name keeps its `!`.
fn call_parts(node: Node<'_>) -> Option<(Span, Node<'_>)> {
    match node.kind() {
        "call_expression" => Some((node.field("function")?.span(), node.field("arguments")?)),
        "macro_invocation" => node.part("token_tree").map(|it| (node.head(Some(it)), it)),
        _ => None,
    }
}

pub fn call<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let Some((callee, arguments)) = call_parts(node) else { return };
    let holder = walk.parent().filter(|parent| parent.is("expression_statement"));
    walk.facts.calls.push(Call {
        span: node.span(),
        callee,
        arguments: arguments.span(),
        statement: holder.map(statement),
    });
}

/// An attribute would pass to the next statement.
fn statement(node: Node<'_>) -> Statement {
    Statement { span: node.span(), removable: super::attributes(node).next().is_none() }
}

pub fn let_declaration<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let (Some(name), Some(block)) = (node.field("pattern"), walk.parent()) else { return };
    let is_variant = walk.text(name).starts_with(char::is_uppercase);
    if (name.is("identifier") || name.is("_")) && !is_variant {
        let statement = statement(node);
        walk.facts.bindings.push(Binding {
            name: name.span(),
            statement,
            value: node.field("value").map(|value| value.span()),
            scope: Span { start: node.span().end, end: block.span().end },
            declares: statement.removable,
            unpacks: false,
            is_last: true,
        });
    }
}

/// A handler for `Err(name)` or `Err(_)`, which take every error.
fn error_branch(
    walk: &Walk<'_>,
    pattern: Node<'_>,
    guarded: Node<'_>,
    body: Node<'_>,
) -> Option<Handler> {
    let inner = walk.text(pattern).strip_prefix("Err(")?.strip_suffix(')')?;
    let is_name = |c: char| c.is_lowercase() || c.is_ascii_digit() || matches!(c, '_' | '.');
    inner.chars().all(is_name).then(|| Handler {
        kind: HandlerKind::ErrorBranch,
        span: pattern.span().to(body.span()),
        head: pattern.span(),
        guarded: Some(guarded.span()),
        binding: Some(Span::new(pattern.start_byte() + "Err(".len(), pattern.end_byte() - 1)),
        steps: steps(body),
        ..Handler::default()
    })
}

pub fn match_arm<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let guarded = walk.ancestor(2).and_then(|choice| choice.field("value"));
    if let (Some(pattern), Some(guarded), Some(body)) =
        (node.field("pattern"), guarded, node.field("value"))
    {
        walk.facts.handlers.extend(error_branch(walk, pattern, guarded, body));
    }
}

pub fn if_let<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let (Some(test), Some(body)) = (node.field("condition"), node.field("consequence")) else {
        return;
    };
    let (Some(pattern), Some(guarded)) = (test.field("pattern"), test.field("value")) else {
        return;
    };
    if walk.text(pattern).starts_with("Ok(") && node.field("alternative").is_none() {
        walk.facts.handlers.push(Handler {
            kind: HandlerKind::SuccessOnly,
            span: node.span(),
            head: test.span(),
            guarded: Some(guarded.span()),
            guarded_steps: steps(body),
            ..Handler::default()
        });
    }
    walk.facts.handlers.extend(error_branch(walk, pattern, guarded, body));
}

fn steps(body: Node<'_>) -> Vec<Step> {
    let step = |node: Node<'_>| {
        let is_statement = node.is("expression_statement");
        let expression = node.first_part().filter(|_| is_statement).unwrap_or(node);
        let kind = match (expression.kind(), call_parts(expression)) {
            ("unit_expression" | "empty_statement", _) => StepKind::Nothing,
            ("continue_expression", _) => StepKind::Skip,
            ("return_expression", _) => {
                StepKind::Return { value: expression.first_part().map(|value| value.span()) }
            }
            ("call_expression", _) if !is_statement => {
                StepKind::Return { value: Some(node.span()) }
            }
            (_, Some((callee, _))) => StepKind::Call { callee },
            _ => StepKind::Other,
        };
        Step { span: node.span(), kind }
    };
    if body.is("block") { body.parts().into_iter().map(step).collect() } else { vec![step(body)] }
}
