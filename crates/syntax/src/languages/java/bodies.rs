//! Facts inside Java methods.

use tree_sitter::Node;

use crate::node::NodeExt;
use crate::walk::Walk;
use crate::{Binding, Call, Handler, Span, Statement, Step, StepKind};

const BLOCKS: &[&str] = &["block", "constructor_body", "switch_block_statement_group"];

fn callee(call: Node<'_>) -> Option<Span> {
    match call.kind() {
        "method_invocation" => Some(call.span().to(call.field("name")?.span())),
        "object_creation_expression" => Some(call.field("type")?.span()),
        _ => None,
    }
}

pub fn call<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let (Some(callee), Some(arguments)) = (callee(node), node.field("arguments")) else { return };
    let removable = walk.ancestor(2).is_some_and(|holder| BLOCKS.contains(&holder.kind()));
    let holder = walk.parent().filter(|parent| parent.is("expression_statement"));
    walk.facts.calls.push(Call {
        span: node.span(),
        callee,
        arguments: arguments.span(),
        statement: holder.map(|holder| Statement { span: holder.span(), removable }),
    });
}

pub fn local<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let scope = walk.nearest(&["block", "constructor_body", "switch_block", "for_statement"]);
    let is_annotated = node.part("modifiers").is_some_and(|it| it.first_part().is_some());
    let Some(scope) = scope.filter(|_| !is_annotated) else { return };
    let declarators = node.fields("declarator");
    let removable = declarators.len() == 1 && walk.parent_is(BLOCKS);
    for declarator in declarators {
        let Some(name) = declarator.field("name") else { continue };
        walk.facts.bindings.push(Binding {
            name: name.span(),
            statement: Statement { span: node.span(), removable },
            value: declarator.field("value").map(|value| value.span()),
            scope: scope.span(),
            declares: true,
            unpacks: false,
            is_last: true,
        });
    }
}

pub fn catch_clause<'tree>(walk: &mut Walk<'tree>, node: Node<'tree>) {
    let guarded = walk.parent().and_then(|attempt| attempt.field("body"));
    let (Some(guarded), Some(parameter), Some(body)) =
        (guarded, node.part("catch_formal_parameter"), node.field("body"))
    else {
        return;
    };
    let types = parameter.part("catch_type").map(|types| types.parts()).unwrap_or_default();
    walk.facts.handlers.push(Handler {
        span: node.span(),
        head: node.head(Some(body)),
        guarded: Some(guarded.span()),
        guarded_steps: steps(guarded),
        caught: types.iter().map(NodeExt::span).collect(),
        binding: parameter.field("name").map(|name| name.span()),
        steps: steps(body),
        ..Handler::default()
    });
}

fn steps(block: Node<'_>) -> Vec<Step> {
    let step = |node: Node<'_>| {
        let inner = node.first_part();
        let kind = match (node.kind(), inner.and_then(callee)) {
            ("continue_statement", _) => StepKind::Skip,
            ("return_statement", _) => StepKind::Return { value: inner.map(|it| it.span()) },
            ("expression_statement", Some(callee)) => StepKind::Call { callee },
            _ => StepKind::Other,
        };
        Step { span: node.span(), kind }
    };
    block.parts().into_iter().map(step).collect()
}
