//! What Rust does with values.

use tree_sitter::Node;

use crate::Span;
use crate::flow::{Argument, Arm, Binding, Id, Lowering, Op};
use crate::node::NodeExt;

pub fn lower(to: &mut Lowering<'_>, node: Node<'_>) -> Option<Id> {
    Some(match node.kind() {
        "impl_item" | "trait_item" | "mod_item" => to.members(node.field("body")),
        "struct_item" | "enum_item" | "use_declaration" | "attribute_item" | "macro_definition" => {
            Lowering::NOTHING
        }
        "function_item" | "closure_expression" => function(to, node),
        "block" => {
            let mut parts = node.parts();
            parts.sort_by_key(|it| !it.is("function_item"));
            let has_value = parts.last().is_some_and(|it| !to.text(*it).ends_with(';'));
            let mut parts = to.all(parts);
            parts.extend((!has_value).then_some(Lowering::NOTHING));
            to.add(node, Op::Block(parts))
        }
        "unsafe_block" | "async_block" | "try_expression" | "await_expression" => to.last(node),
        "reference_expression" => to.wrap(node, node.field("value"), Op::Address),
        "let_declaration" | "const_item" | "static_item" => {
            let (target, value) = (
                to.optional(node.field("pattern").or(node.field("name"))),
                to.field(node, "value"),
            );
            let (bind, otherwise) =
                (to.assign(node, target, value, Binding::Block), to.field(node, "alternative"));
            let otherwise = to.branch(node, Lowering::NOTHING, otherwise, Lowering::NOTHING);
            to.add(node, Op::Opaque(vec![bind, otherwise]))
        }
        "let_condition" => {
            let (target, value) = (to.field(node, "pattern"), to.field(node, "value"));
            let bind = to.assign(node, target, value, Binding::Block);
            to.add(node, Op::Opaque(vec![bind]))
        }
        "let_chain" => to
            .all(node.parts())
            .into_iter()
            .reduce(|left, right| to.binary(node, "&&", left, right))?,
        // `Some(value)` and `Query(value)` are only wrappers.
        "tuple_struct_pattern" if node.named_child_count() == 2 => to.last(node),
        "tuple_struct_pattern" => to.gather(node, node.parts().into_iter().skip(1), Op::List),
        "tuple_pattern" | "slice_pattern" => to.gather(node, node.parts(), Op::List),
        "mut_pattern" | "ref_pattern" | "reference_pattern" | "or_pattern" => to.last(node),
        "struct_pattern" | "struct_expression" => {
            let class = node.field("name").map(|it| to.visit(it));
            let parts =
                node.field("body").map_or_else(|| node.parts()[1..].to_vec(), |it| it.parts());
            let entries = parts.into_iter().map(|it| entry(to, it)).collect();
            to.add(node, Op::Record { class, entries })
        }
        "field_expression" => to.member(node, "value", "field")?,
        "scoped_identifier" | "scoped_type_identifier" => to.member(node, "path", "name")?,
        "generic_type" => to.field(node, "type"),
        "generic_function" => {
            let function = to.field(node, "function");
            to.add(node, Op::Cast(function, to.span(node.field("type_arguments")?)))
        }
        "type_cast_expression" => {
            let value = to.field(node, "value");
            to.add(node, Op::Cast(value, to.span(node.field("type")?)))
        }
        "index_expression" => match node.parts()[..] {
            [base, key] if key.is("range_expression") => to.wrap(node, Some(base), Op::Part),
            [base, key] => {
                let (base, key) = (to.visit(base), to.visit(key));
                to.add(node, Op::Index(base, key))
            }
            _ => return None,
        },
        "for_expression" => {
            let [target, items, body] = ["pattern", "value", "body"].map(|it| to.field(node, it));
            to.for_each(node, (target, Binding::Block), items, body)
        }
        "break_expression" => {
            to.wrap(node, node.parts().into_iter().find(|it| !it.is("label")), Op::Break)
        }
        "match_expression" => {
            let subject = to.field(node, "value");
            let arms =
                node.field("body")?.parts().into_iter().filter_map(|it| arm(to, it)).collect();
            to.add(node, Op::Switch { subject, arms })
        }
        "macro_invocation" => invocation(to, node)?,
        _ => return None,
    })
}

fn function(to: &mut Lowering<'_>, node: Node<'_>) -> Id {
    let name = node.field("name");
    let function = to.function(node, name, |to, function| {
        let parts = node.field("parameters").map(|it| it.parts()).unwrap_or_default();
        for part in
            parts.into_iter().filter(|it| !it.is("self_parameter") && !it.is("attribute_item"))
        {
            let pattern =
                to.visit(part.field("pattern").filter(|_| part.is("parameter")).unwrap_or(part));
            function.parameters.push(to.parameter(part, pattern));
        }
        let body = node.field("body");
        let last = body.filter(|it| it.is("block")).and_then(|it| it.parts().last().copied());
        function.body = to.wrap(last.or(body).unwrap_or(node), body, Op::Return);
    });
    if name.is_some() { to.declared(node, name, function) } else { function }
}

fn entry(to: &mut Lowering<'_>, node: Node<'_>) -> (Option<Id>, Id) {
    let name = node
        .field("field")
        .or(node.field("name"))
        .or(node.part("identifier").filter(|_| node.is("shorthand_field_initializer")));
    let Some(name) = name else { return (None, to.last(node)) };
    let value = match node.field("value").or(node.field("pattern")) {
        Some(value) => to.visit(value),
        None => to.name(name),
    };
    (Some(to.key(name)), value)
}

fn arm(to: &mut Lowering<'_>, node: Node<'_>) -> Option<Arm> {
    let head = node.field("pattern")?;
    let (mut pending, mut choices) =
        (Vec::from_iter(head.child(0).filter(Node::is_named)), Vec::new());
    while let Some(part) = pending.pop() {
        match part.is("or_pattern") {
            true => pending.extend(part.parts()),
            false => choices.push(part),
        }
    }
    let mut body = to.field(node, "value");
    if let Some(guard) = head.field("condition") {
        let (condition, never) = (to.visit(guard), to.wrap(guard, None, Op::Throw));
        body = to.branch(node, condition, body, never);
    } else if choices.iter().all(|it| it.kind().ends_with("_literal")) {
        return Some(Arm { tests: to.all(choices), body, ..Arm::default() });
    }
    Some(Arm { pattern: Some(to.optional(choices.first().copied())), body, ..Arm::default() })
}

fn invocation(to: &mut Lowering<'_>, node: Node<'_>) -> Option<Id> {
    let (name, tokens) = (node.field("macro")?, to.span(node.part("token_tree")?));
    let inside = Span { start: tokens.start + 1, end: tokens.end - 1 };
    let word = to.text(name.field("name").unwrap_or(name));
    let parts = to.embedded(("[", "\n];"), inside, |to, root| {
        let parts = root.first_part()?.first_part()?.parts();
        if word == "matches" {
            return Some(vec![one_of(to, &parts)?]);
        }
        let is_format = word.starts_with("format") || word.starts_with("write");
        let start = usize::from(word.starts_with("write")).min(parts.len());
        Some(match is_format {
            true => {
                [to.all(parts[..start].to_vec()), vec![formatted(to, &parts[start..])?]].concat()
            }
            false => to.all(parts),
        })
    });
    let mut parts = parts.unwrap_or_default();
    Some(match word {
        "format" | "format_args" | "matches" => {
            let made = parts.pop()?;
            to.flow.nodes[made.0 as usize].0 = to.span(node);
            made
        }
        "vec" => to.add(node, Op::List(parts)),
        "panic" | "bail" | "unreachable" | "todo" | "unimplemented" => {
            to.wrap(node, None, Op::Throw)
        }
        "assert" | "ensure" => {
            let failure = to.wrap(node, None, Op::Throw);
            to.branch(node, *parts.first()?, Lowering::NOTHING, failure)
        }
        _ => {
            let callee = to.visit(name);
            let arguments = parts
                .into_iter()
                .map(|value| Argument { name: None, value, is_spread: false })
                .collect();
            to.add(node, Op::Call { callee, arguments, is_new: false })
        }
    })
}

/// `matches!(value, "a" | "b")`
fn one_of(to: &mut Lowering<'_>, parts: &[Node<'_>]) -> Option<Id> {
    let [value, choices] = *parts else { return None };
    let is_listed = to.text(choices).split('|').all(|it| it.trim().starts_with('"'));
    let (tested, list) = (to.visit(value), to.add(value, Op::List(Vec::new())));
    Some(to.binary(value, if is_listed { "in" } else { "" }, tested, list))
}

/// The text of a format, with its values where they go.
fn formatted(to: &mut Lowering<'_>, parts: &[Node<'_>]) -> Option<Id> {
    let (format, rest) = parts.split_first()?;
    let (named, plain): (Vec<&Node<'_>>, Vec<_>) =
        rest.iter().partition(|it| it.is("assignment_expression"));
    let (start, text) = (to.span(*format).start as usize, to.text(*format).replace("{{", "  "));
    let (mut holes, mut next) = (Vec::new(), 0..);
    for (open, _) in text.match_indices('{') {
        let Some((inside, _)) = text[open + 1..].split_once('}') else { break };
        let head = inside.split(':').next().unwrap_or_default();
        let given = match head
            .parse::<usize>()
            .ok()
            .or_else(|| head.is_empty().then(|| next.next()).flatten())
        {
            Some(position) => plain.get(position).map(|it| **it),
            None => named
                .iter()
                .find(|it| it.field("left").is_some_and(|it| to.text(it) == head))
                .and_then(|it| it.field("right")),
        };
        let name = Span::new(start + open + 1, start + open + 1 + head.len());
        let value = match given {
            Some(given) => to.visit(given),
            None => to.add_at(name, Op::Name(name)),
        };
        holes.push((Span::new(start + open, start + open + inside.len() + 2), value));
    }
    Some(to.template(*format, holes))
}
