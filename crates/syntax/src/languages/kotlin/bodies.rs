//! Facts inside Kotlin functions.

use tree_sitter::Node;

use crate::node::NodeExt;
use crate::walk::Walk;
use crate::{Binding, Call, Handler, Statement, Step, StepKind};

/// The last statement of a lambda or a branch may be its value.
fn statement(walk: &Walk<'_>, node: Node<'_>) -> Statement {
    let is_last = walk.parent().is_some_and(|list| {
        let mut parts =
            (0..list.named_child_count()).rev().filter_map(|at| list.named_child(at as _));
        parts.find(|it| !it.is_extra()) == Some(node)
    });
    let in_function_body = walk.ancestor(2).is_some_and(|holder| holder.is("function_body"));
    Statement { span: node.span(), removable: !is_last || in_function_body }
}

pub fn call<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let (Some(callee), Some(arguments)) = (node.first_part(), node.part("call_suffix")) else {
        return;
    };
    let statement = walk.parent_is(&["statements"]).then(|| statement(walk, node));
    walk.facts.calls.push(Call {
        span: node.span(),
        callee: callee.span(),
        arguments: arguments.span(),
        statement: statement.filter(|statement| statement.removable),
    });
}

pub fn local<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>, name: Option<Node<'tree>>) {
    let (Some(name), Some(scope)) = (name, walk.parent()) else { return };
    // A delegate acts when it is declared.
    if !walk.wants_detail() || node.part("property_delegate").or(node.part("modifiers")).is_some() {
        return;
    }
    let value = node.part("=").and_then(|_| node.parts().last().map(NodeExt::span));
    walk.facts.bindings.push(Binding {
        name: name.span(),
        statement: statement(walk, node),
        value,
        scope: scope.span(),
        declares: true,
        unpacks: false,
        is_last: true,
    });
}

pub fn catch_block<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let Some(guarded) = walk.parent().and_then(|attempt| attempt.part("statements")) else {
        return;
    };
    walk.facts.handlers.push(Handler {
        span: node.span(),
        head: node.head(node.part("{")),
        guarded: Some(guarded.span()),
        guarded_steps: steps(walk, Some(guarded)),
        caught: node.part("user_type").iter().map(NodeExt::span).collect(),
        binding: node.part("simple_identifier").map(|name| name.span()),
        steps: steps(walk, node.part("statements")),
        ..Handler::default()
    });
}

fn steps(walk: &Walk<'_>, statements: Option<Node<'_>>) -> Vec<Step> {
    let step = |node: Node<'_>| {
        let text = walk.text(node);
        let kind = match (node.kind(), node.first_part()) {
            ("jump_expression", _) if text.starts_with("continue") => StepKind::Skip,
            ("jump_expression", _) if text.starts_with("return") => {
                let value = node.parts().into_iter().find(|part| !part.is("label"));
                StepKind::Return { value: value.map(|value| value.span()) }
            }
            ("boolean_literal" | "null_literal", _) => {
                StepKind::Return { value: Some(node.span()) }
            }
            ("call_expression", Some(callee)) => StepKind::Call { callee: callee.span() },
            _ if text == "Unit" => StepKind::Nothing,
            _ => StepKind::Other,
        };
        Step { span: node.span(), kind }
    };
    statements.iter().flat_map(NodeExt::parts).map(step).collect()
}
