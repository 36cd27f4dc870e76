//! What Python's statements and expressions refer to.

use tree_sitter::Node;

use super::declarations::{self, bind};
use crate::model::builder::{Builder, OPAQUE};
use crate::node::NodeExt;
use crate::{Expression, ExpressionId, LiteralKind, Match, ScopeKind, Span};

pub fn lower(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    match node.kind() {
        "identifier" => to.name(node, false),
        "attribute" => {
            let base = to.field(node, "object");
            to.member(base, node.field("attribute"))
        }
        "call" => call(to, node),
        "subscript" => {
            let (base, arguments) = (to.field(node, "value"), to.all(node.fields("subscript")));
            let is_slice = node.part("slice").is_some();
            if is_slice { base } else { to.add(Expression::Apply { base, arguments }) }
        }
        "string" => {
            to.children(node);
            to.literal(node, LiteralKind::Text)
        }
        "integer" => to.literal(node, LiteralKind::Integer),
        "float" => to.literal(node, LiteralKind::Double),
        "true" | "false" => to.literal(node, LiteralKind::Boolean),
        "none" => to.literal(node, LiteralKind::Null),
        "await" | "parenthesized_expression" => to.first(node),
        "tuple" | "expression_list" => {
            let parts = to.all(node.parts());
            to.add(Expression::Tuple(parts))
        }
        "list" | "set" => {
            let items = to.all(node.parts());
            let callee = |item: &ExpressionId| {
                to.model.call(*item).map(|call| call.callee_span.of(to.source))
            };
            let first = items.first().filter(|first| {
                callee(first).is_some() && items.iter().all(|it| callee(it) == callee(first))
            });
            let element = first.copied().map(|first| to.add(Expression::TypeOf(first)));
            to.instance("list", element.into_iter().collect())
        }
        "dictionary" => {
            to.children(node);
            to.instance("dict", Vec::new())
        }
        "return_statement" | "yield" => {
            let value = Some(to.first(node)).filter(|_| !node.is("yield")).unwrap_or(OPAQUE);
            if let Some(function) = to.model[to.scope].owner {
                match to[function].value {
                    Some(_) => to.reassign(function, Some(value)),
                    None => to[function].value = Some(value),
                }
            }
            OPAQUE
        }
        "type" => annotation(to, node),
        "lambda" => to.lambda(node, |to| {
            declarations::parameters(to, node.field("parameters"));
            to.field(node, "body")
        }),
        "list_comprehension"
        | "set_comprehension"
        | "dictionary_comprehension"
        | "generator_expression" => comprehension(to, node),
        "function_definition" | "class_definition" => declarations::definition(to, node, node),
        "decorated_definition" => {
            node.field("definition").map_or(OPAQUE, |it| declarations::definition(to, it, node))
        }
        "import_statement" | "import_from_statement" | "future_import_statement" => {
            to.importing(|to| declarations::import(to, node))
        }
        "assignment" => declarations::assignment(to, node),
        "type_alias_statement" => declarations::type_alias(to, node),
        "global_statement" | "nonlocal_statement" => declarations::outer_names(to, node),
        "named_expression" => {
            let (value, inner) = (to.field(node, "value"), to.scope);
            to.scope = to.function_scope();
            node.field("name").inspect(|name| bind(to, *name, node, value));
            to.scope = inner;
            value
        }
        "for_statement" => {
            let iterated = to.field(node, "right");
            let element = to.add(Expression::Element(iterated));
            node.field("left").inspect(|left| bind(to, *left, *left, element));
            to.field(node, "body");
            to.field(node, "alternative")
        }
        "except_clause" | "with_item" => handler_or_context(to, node),
        "match_statement" => match_statement(to, node),
        _ => to.children(node),
    }
}

/// An expression in a place where a type is expected, and where a string holds one.
pub fn annotation(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let all = |to: &mut Builder<'_>, parts: Vec<Node<'_>>| -> Vec<ExpressionId> {
        parts.into_iter().map(|it| to.deeper(|to| annotation(to, it)).unwrap_or(OPAQUE)).collect()
    };
    match node.kind() {
        "type" => all(to, node.parts()).first().copied().unwrap_or(OPAQUE),
        "string" => {
            let quoted = to.embedded(("(", ")"), to.unquoted(node), |to, root| {
                Some(annotation(to, root.first_part()?.first_part()?.first_part()?))
            });
            quoted.unwrap_or(OPAQUE)
        }
        "union_type" | "binary_operator" => {
            let parts = all(to, node.parts());
            to.add(Expression::Union { parts, is_intersection: false })
        }
        "member_type" => {
            let base = to.first(node);
            to.member(base, node.parts().last().copied())
        }
        "generic_type" | "subscript" => {
            let base = to.first(node);
            let list = node.part("type_parameter");
            let mut parts = list.map_or_else(|| node.fields("subscript"), |list| list.parts());
            let values = match to.model.last_name(base).map(|name| name.of(to.source)) {
                Some("Literal") => std::mem::take(&mut parts),
                Some("Annotated") => parts.split_off(parts.len().min(1)),
                _ => Vec::new(),
            };
            let mut arguments = all(to, parts);
            for value in values {
                let bare = if value.is("type") { value.first_part() } else { Some(value) };
                arguments.extend(to.optional(bare));
            }
            to.add(Expression::Apply { base, arguments })
        }
        "list" => {
            let parts = all(to, node.parts());
            to.add(Expression::Tuple(parts))
        }
        _ => to.visit(node),
    }
}

fn call(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let (Some(function), Some(list)) = (node.field("function"), node.field("arguments")) else {
        return to.children(node);
    };
    let callee = to.visit(function);
    let name = to.text(function);
    let is_cast = matches!(name, "cast" | "typing.cast" | "t.cast");
    let parts = if list.is("argument_list") { list.parts() } else { vec![list] };
    let mut arguments = Vec::with_capacity(parts.len());
    for part in parts {
        let label = part.field("name").filter(|_| part.is("keyword_argument"));
        let value = match label {
            Some(_) => to.field(part, "value"),
            None if is_cast && arguments.is_empty() => annotation(to, part),
            None => to.visit(part),
        };
        let mut argument = to.argument(part, value);
        argument.name = label.map(|label| to.span(label));
        argument.is_spread = part.kind().ends_with("_splat");
        arguments.push(argument);
    }
    let first = arguments.first().map(|argument| argument.value);
    let call = to.call(node, (callee, to.span(function)), arguments);
    match (name, first) {
        ("super", _) => to.add(Expression::Super(to.scope)),
        ("globals" | "exec", _) => {
            to.model.scopes[0].is_open = true;
            call
        }
        (_, Some(written)) if is_cast => to.typed(written),
        _ => call,
    }
}

fn comprehension(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let (clauses, others): (Vec<_>, Vec<_>) =
        node.parts().into_iter().partition(|part| part.is("for_in_clause"));
    // What the first loop runs over is worked out outside.
    let mut outermost = clauses.first().map(|clause| to.field(*clause, "right"));
    to.scoped(ScopeKind::Block, node, |to| {
        for clause in clauses {
            let iterated = outermost.take().unwrap_or_else(|| to.field(clause, "right"));
            let element = to.add(Expression::Element(iterated));
            clause.field("left").inspect(|left| bind(to, *left, *left, element));
        }
        to.all(others)
    });
    to.instance("list", Vec::new())
}

fn handler_or_context(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    for part in node.parts() {
        let Some(alias) = part.field("alias").filter(|_| part.is("as_pattern")) else {
            to.visit(part);
            continue;
        };
        let subject = to.first(part);
        let value = match node.is("with_item") {
            true => to.add(Expression::Unwrapped(subject)),
            false => to.typed(subject),
        };
        bind(to, alias.first_part().unwrap_or(alias), part, value);
    }
    OPAQUE
}

fn match_statement(to: &mut Builder<'_>, node: Node<'_>) -> ExpressionId {
    let subjects = node.fields("subject");
    let span = to.span(node);
    let head = Span { end: subjects.last().map_or(span.end, |it| to.span(*it).end), ..span };
    let subject = match to.all(subjects)[..] {
        [only] => only,
        _ => OPAQUE,
    };
    let mut found = Match { span, head, subject, cases: Vec::new(), has_default: false };
    for clause in node.field("body").iter().flat_map(NodeExt::parts) {
        for part in clause.parts() {
            if part.is("case_pattern") {
                let is_bare = to.text(part).chars().all(|it| it.is_alphabetic() || it == '_');
                let takes_all = is_bare && !to.text(part).starts_with(char::is_uppercase);
                found.has_default |= takes_all && clause.field("guard").is_none();
                found.cases.extend(pattern(to, part));
            } else {
                to.visit(part);
            }
        }
    }
    to.model.matches.push(found);
    OPAQUE
}

/// The cases that the pattern names at its top.
fn pattern(to: &mut Builder<'_>, node: Node<'_>) -> Vec<ExpressionId> {
    let parts = node.parts();
    let inner = |to: &mut Builder<'_>, parts: &[Node<'_>]| -> Vec<ExpressionId> {
        parts.iter().flat_map(|it| to.deeper(|to| pattern(to, *it)).unwrap_or_default()).collect()
    };
    let dotted = |to: &mut Builder<'_>, names: &[Node<'_>]| {
        let first = to.optional(names.first().copied()).unwrap_or(OPAQUE);
        names.iter().skip(1).fold(first, |base, name| to.member(base, Some(*name)))
    };
    match (node.kind(), &parts[..]) {
        ("case_pattern" | "union_pattern" | "as_pattern", _) => return inner(to, &parts),
        ("dotted_name", &[name]) => bind(to, name, name, OPAQUE),
        ("identifier", _) => bind(to, node, node, OPAQUE),
        ("dotted_name", _) => return vec![dotted(to, &parts)],
        ("class_pattern", [class, rest @ ..]) => {
            let class = dotted(to, &class.parts());
            for part in rest {
                match part.first_part().filter(|it| it.is("keyword_pattern")).map(|it| it.parts()) {
                    Some(keyed) if !keyed.is_empty() => {
                        let instance = to.typed(class);
                        to.member(instance, Some(keyed[0]));
                        inner(to, &keyed[1..])
                    }
                    _ => inner(to, &[*part]),
                };
            }
            return vec![class];
        }
        ("string" | "integer" | "true" | "false" | "none", _) => return vec![to.visit(node)],
        _ => drop(inner(to, &parts)),
    }
    Vec::new()
}
