//! Facts inside JavaScript and TypeScript functions.

use tree_sitter::Node;

use crate::node::NodeExt;
use crate::walk::Walk;
use crate::{Binding, Call, Handler, Span, Statement, Step, StepKind};

const FUNCTIONS: &[&str] = &[
    "function_declaration",
    "function_expression",
    "generator_function",
    "generator_function_declaration",
    "arrow_function",
    "method_definition",
];

/// `node` is `generations` above the current node.
fn statement(walk: &Walk<'_>, node: Node<'_>, generations: usize) -> Statement {
    let holder = walk.ancestor(generations + 1).map(|holder| holder.kind());
    let removable =
        matches!(holder, Some("program" | "statement_block" | "switch_case" | "switch_default"));
    Statement { span: node.span(), removable }
}

pub fn debugger<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let statement = statement(walk, node, 0);
    walk.facts.breakpoints.push(statement);
}

pub fn local(walk: &mut Walk<'_>, declaration: Node<'_>, name: Node<'_>, value: Option<Node<'_>>) {
    let scope = match declaration.kind() {
        "variable_declaration" => walk.nearest(FUNCTIONS),
        _ => walk.nearest(&["statement_block", "switch_body", "for_statement"]),
    };
    let is_resource =
        !["const", "let", "var"].iter().any(|it| walk.text(declaration).starts_with(it));
    let Some(scope) = scope else { return };
    if is_resource || walk.nearest(&["ambient_declaration"]).is_some() {
        return;
    }
    let mut statement = statement(walk, declaration, 1);
    statement.removable &= declaration.parts().len() == 1;
    walk.facts.bindings.push(Binding {
        name: name.span(),
        statement,
        value: value.map(|value| value.span()),
        scope: scope.span(),
        declares: true,
        unpacks: false,
        is_last: true,
    });
}

pub fn call<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let Some(callee) = node.field("function").or_else(|| node.field("constructor")) else { return };
    let arguments = node.field("arguments");
    let holder = walk.parent().filter(|parent| parent.is("expression_statement"));
    walk.facts.calls.push(Call {
        span: node.span(),
        callee: callee.span(),
        arguments: arguments.map(|it| it.span()).unwrap_or_default(),
        statement: holder.map(|holder| statement(walk, holder, 1)),
    });
    if let Some(method) = callee.field("property").filter(|it| walk.text(*it) == "catch")
        && let Some(callback) = arguments.and_then(|arguments| arguments.first_part())
    {
        let head = method.span();
        let mut handler = Handler {
            span: head.to(node.span()),
            head,
            guarded: callee.field("object").map(|promise| promise.span()),
            ..Handler::default()
        };
        match callback.field("body") {
            Some(body) => {
                let parameters = callback.field("parameters").and_then(|it| it.first_part());
                let parameter = parameters.or_else(|| callback.field("parameter"));
                handler.binding = parameter.map(|it| it.field("pattern").unwrap_or(it).span());
                handler.steps =
                    if body.is("statement_block") { steps(body) } else { vec![result(body)] };
            }
            None => handler.steps = vec![calling(callback.span(), callback)],
        }
        walk.facts.handlers.push(handler);
    }
}

pub fn catch_clause<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let guarded = walk.parent().and_then(|attempt| attempt.field("body"));
    let (Some(guarded), Some(body)) = (guarded, node.field("body")) else { return };
    walk.facts.handlers.push(Handler {
        span: node.span(),
        head: node.head(Some(body)),
        guarded: Some(guarded.span()),
        guarded_steps: steps(guarded),
        binding: node.field("parameter").map(|parameter| parameter.span()),
        steps: steps(body),
        ..Handler::default()
    });
}

fn calling(span: Span, callee: Node<'_>) -> Step {
    Step { span, kind: StepKind::Call { callee: callee.span() } }
}

/// The body of an arrow function without braces.
fn result(expression: Node<'_>) -> Step {
    let span = expression.span();
    match expression.field("function") {
        Some(callee) => calling(span, callee),
        None if expression.is("undefined") => Step { span, kind: StepKind::Nothing },
        None => Step { span, kind: StepKind::Return { value: Some(span) } },
    }
}

fn steps(block: Node<'_>) -> Vec<Step> {
    let step = |node: Node<'_>| {
        let inner = node.first_part();
        let kind = match (node.kind(), inner.and_then(|inner| inner.field("function"))) {
            ("empty_statement", _) => StepKind::Nothing,
            ("continue_statement", _) => StepKind::Skip,
            ("return_statement", _) => StepKind::Return { value: inner.map(|it| it.span()) },
            ("expression_statement", Some(callee)) => return calling(node.span(), callee),
            _ => StepKind::Other,
        };
        Step { span: node.span(), kind }
    };
    block.parts().into_iter().map(step).collect()
}
