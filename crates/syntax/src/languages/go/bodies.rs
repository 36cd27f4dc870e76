//! Facts inside Go functions.

use tree_sitter::Node;

use crate::node::NodeExt;
use crate::walk::Walk;
use crate::{Binding, Call, Handler, HandlerKind, Statement, Step, StepKind};

const FUNCTIONS: &[&str] = &["function_declaration", "method_declaration", "func_literal"];
const SCOPES: &[&str] = &[
    "statement_list",
    "if_statement",
    "for_statement",
    "expression_switch_statement",
    "type_switch_statement",
    "communication_case",
];

pub fn call<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let (Some(callee), Some(arguments)) = (node.field("function"), node.field("arguments")) else {
        return;
    };
    let removable = walk.ancestor(2).is_some_and(|holder| holder.is("statement_list"));
    let statement = Statement { span: node.span(), removable };
    walk.facts.calls.push(Call {
        span: node.span(),
        callee: callee.span(),
        arguments: arguments.span(),
        statement: walk.parent_is(&["expression_statement"]).then_some(statement),
    });
}

pub fn assignment<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let Some(targets) = node.field("left") else { return };
    let statement = Statement { span: node.span(), removable: walk.parent_is(&["statement_list"]) };
    let declares = node.is("short_var_declaration");
    bind(walk, statement, &targets.parts(), node.field("right"), declares);
}

pub fn declaration<'tree>(walk: &mut Walk<'tree>, spec: Node<'tree>) {
    let Some(holder) = walk.parent().filter(|_| walk.wants_detail() && spec.is("var_spec")) else {
        return;
    };
    let span = if holder.is("var_declaration") { holder.span() } else { spec.span() };
    bind(
        walk,
        Statement { span, removable: true },
        &spec.fields("name"),
        spec.field("value"),
        true,
    );
}

fn bind(
    walk: &mut Walk<'_>,
    statement: Statement,
    targets: &[Node<'_>],
    values: Option<Node<'_>>,
    declares: bool,
) {
    let Some(scope) = walk.nearest(if declares { SCOPES } else { FUNCTIONS }) else { return };
    let values = values.map(|values| values.parts()).unwrap_or_default();
    for (index, name) in targets.iter().enumerate().filter(|(_, name)| name.is("identifier")) {
        walk.facts.bindings.push(Binding {
            name: name.span(),
            statement: Statement {
                removable: statement.removable && targets.len() == 1,
                ..statement
            },
            value: values.get(index).or(values.first()).map(NodeExt::span),
            scope: scope.span(),
            declares,
            unpacks: targets.len() > values.len().max(1),
            is_last: index + 1 == targets.len() || values.len() > 1,
        });
    }
}

/// The name and the operator of `name == nil` or `name != nil`.
fn nil_comparison(node: Node<'_>) -> Option<(Node<'_>, &str)> {
    let (left, right) = (node.field("left")?, node.field("right")?);
    (left.is("identifier") && right.is("nil")).then_some((left, node.field("operator")?.kind()))
}

pub fn comparison<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    walk.facts.nil_comparisons.extend(nil_comparison(node).map(|(name, _)| name.span()));
}

pub fn error_check<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let (Some(condition), Some(body)) = (node.field("condition"), node.field("consequence")) else {
        return;
    };
    let mut pending = vec![(condition, "")];
    while let Some((test, joined_by)) = pending.pop() {
        let operator = test.field("operator").map_or("", |operator| operator.kind());
        if matches!(operator, "&&" | "||") && (joined_by.is_empty() || joined_by == operator) {
            pending.extend(test.parts().into_iter().map(|operand| (operand, operator)));
        }
        let Some((name, operator)) = nil_comparison(test) else { continue };
        if !walk.text(name).to_ascii_lowercase().contains("err") {
            continue;
        }
        let otherwise = node.field("alternative");
        let (kind, branch) = match (operator, joined_by, otherwise) {
            ("!=", "" | "||", _) => (HandlerKind::ErrorBranch, Some(body)),
            ("==", "" | "&&", None) => (HandlerKind::SuccessOnly, None),
            ("==", "", Some(block)) if block.is("block") => (HandlerKind::ErrorBranch, otherwise),
            _ => continue,
        };
        let list = |block: Node<'tree>| block.part("statement_list").map(|list| list.parts());
        let steps_of = |block| list(block).unwrap_or_default().into_iter().map(step).collect();
        walk.facts.handlers.push(Handler {
            kind,
            span: match branch {
                Some(branch) if branch != body => branch.span(),
                _ => test.span().to(body.span()),
            },
            head: test.span(),
            guarded_steps: if branch == Some(body) { Vec::new() } else { steps_of(body) },
            binding: Some(name.span()),
            steps: branch.map(steps_of).unwrap_or_default(),
            ..Handler::default()
        });
    }
}

fn step(node: Node<'_>) -> Step {
    let inner = node.first_part();
    let kind = match (node.kind(), inner.and_then(|inner| inner.field("function"))) {
        ("continue_statement", _) => StepKind::Skip,
        // The error is the last of several results.
        ("return_statement", _) => StepKind::Return {
            value: inner.and_then(|values| values.parts().last().map(NodeExt::span)),
        },
        ("expression_statement", Some(callee)) => StepKind::Call { callee: callee.span() },
        _ => StepKind::Other,
    };
    Step { span: node.span(), kind }
}
