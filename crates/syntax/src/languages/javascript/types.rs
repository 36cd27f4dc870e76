//! TypeScript's types, and what declares them.

use tree_sitter::Node;

use super::declarations;
use crate::model::builder::{Builder, OPAQUE};
use crate::node::NodeExt;
use crate::{
    DeclarationId, DeclarationKind as Kind, Expression, ExpressionId, Modifiers, ScopeKind,
};

/// `None` if the node is of another kind.
pub fn lower(to: &mut Builder<'_>, node: Node<'_>) -> Option<ExpressionId> {
    Some(match node.kind() {
        "type_identifier" => to.name(node, true),
        "predefined_type" => match to.text(node) {
            "string" => to.builtin("string", Vec::new()),
            "number" => to.builtin("number", Vec::new()),
            "boolean" => to.builtin("boolean", Vec::new()),
            "void" => to.builtin("null", Vec::new()),
            _ => OPAQUE,
        },
        "type_annotation" | "parenthesized_type" | "readonly_type" | "literal_type"
        | "constraint" | "default_type" | "optional_type" => to.first(node),
        "generic_type" => {
            let base = to.field(node, "name");
            let arguments =
                to.all(node.field("type_arguments").map(|it| it.parts()).unwrap_or_default());
            to.add(Expression::Apply { base, arguments })
        }
        "array_type" => {
            let element = to.first(node);
            to.builtin("Array", vec![element])
        }
        "tuple_type" => {
            let part = |part: Node<'_>| match part
                .field("name")
                .filter(|_| part.kind().ends_with("_parameter"))
            {
                Some(label) => {
                    to.builtin_name(label, "label");
                    to.field(part, "type")
                }
                None => to.visit(part),
            };
            let parts = node.parts().into_iter().map(part).collect();
            to.add(Expression::Tuple(parts))
        }
        "union_type" | "intersection_type" => {
            // Long unions lean left, deeper than recursion may go.
            let (mut members, mut pending) = (Vec::new(), vec![node]);
            while let Some(part) = pending.pop() {
                match part.kind_id() == node.kind_id() {
                    true => pending.extend(part.parts().into_iter().rev()),
                    false => members.push(part),
                }
            }
            let parts = to.all(members);
            to.add(Expression::Union { parts, is_intersection: node.is("intersection_type") })
        }
        "object_type" => {
            let id = to.define(Kind::Interface, None, node);
            to.inside(id, ScopeKind::Members, node, |to| members(to, id, node));
            to.add(Expression::Anonymous(id))
        }
        "function_type" | "constructor_type" | "construct_signature" => {
            let mut signature = Expression::Opaque;
            to.scoped(ScopeKind::Function, node, |to| {
                type_parameters(to, node);
                let declared = declarations::parameters(to, node);
                let parameters = declared.iter().map(|&id| to[id].declared_type.unwrap_or(OPAQUE));
                let parameters = parameters.collect();
                let result = to.optional(node.field("return_type").or(node.field("type")));
                signature = Expression::FunctionType { receiver: None, parameters, result };
            });
            to.add(signature)
        }
        "conditional_type" => to.block(node),
        "infer_type" => {
            let outwards: Vec<_> = to.model.outwards(to.scope).collect();
            let conditional =
                outwards.into_iter().find(|&it| to.model[it].kind == ScopeKind::Block);
            let mut draft = to.draft(Kind::TypeParameter, node.first_part(), node);
            draft.scope = conditional.unwrap_or(to.scope);
            to.declare(draft);
            to.all(node.parts().into_iter().skip(1).collect());
            OPAQUE
        }
        "index_signature" => {
            to.scoped(ScopeKind::Block, node, |to| {
                let clause = node.part("mapped_type_clause");
                let kind = if clause.is_some() { Kind::TypeParameter } else { Kind::Variable };
                to.define(kind, clause.unwrap_or(node).field("name"), node);
                to.field(node, "index_type");
                clause.map(|clause| [to.field(clause, "type"), to.field(clause, "alias")]);
                to.field(node, "type")
            });
            OPAQUE
        }
        "interface_declaration" => {
            let id = declarations::define(to, Kind::Interface, node);
            to.inside(id, ScopeKind::Members, node, |to| {
                to[id].type_parameters = type_parameters(to, node);
                to[id].supertypes = to
                    .all(node.part("extends_type_clause").map(|it| it.parts()).unwrap_or_default());
                node.field("body").map(|body| members(to, id, body))
            });
            OPAQUE
        }
        "type_alias_declaration" => {
            // An alias of an object type is as good as an interface, and gives its members an owner.
            let body = node.field("value").filter(|value| value.is("object_type"));
            let id = declarations::define(
                to,
                if body.is_some() { Kind::Interface } else { Kind::Alias },
                node,
            );
            to.inside(id, ScopeKind::Members, node, |to| {
                to[id].type_parameters = type_parameters(to, node);
                match body {
                    Some(body) => members(to, id, body),
                    None => to.set_type(id, node.field("value")),
                }
            });
            OPAQUE
        }
        "enum_declaration" => {
            let id = declarations::define(to, Kind::Enum, node);
            to.inside(id, ScopeKind::Members, node, |to| {
                for part in node.field("body").iter().flat_map(NodeExt::parts) {
                    let variant =
                        to.define(Kind::Variant, Some(part.field("name").unwrap_or(part)), part);
                    to[variant].value = to.optional(part.field("value"));
                }
            });
            OPAQUE
        }
        "internal_module" | "module" => {
            let id = declarations::define(to, Kind::Module, node);
            to.inside(id, ScopeKind::Module, node, |to| {
                node.field("body").map(|it| to.children(it))
            });
            OPAQUE
        }
        _ => return None,
    })
}

fn members(to: &mut Builder<'_>, owner: DeclarationId, body: Node<'_>) {
    to[owner].body = Some(to.span(body));
    let first = to.model.declarations.len();
    for part in body.parts() {
        to.current().is_open |= part.is("index_signature");
        to.visit(part);
    }
    let scope = to.scope;
    for member in to.model.declarations[first..].iter_mut().filter(|it| it.scope == scope) {
        member.modifiers -= Modifiers::SIGNATURE;
        member.modifiers.set(Modifiers::ABSTRACT, !member.is(Modifiers::OPTIONAL));
    }
}

pub fn type_parameters(to: &mut Builder<'_>, node: Node<'_>) -> Vec<DeclarationId> {
    let declare = |part: Node<'_>| {
        let id = to.define(Kind::TypeParameter, part.field("name"), part);
        to[id].supertypes = to.optional(part.field("constraint")).into_iter().collect();
        to[id].value = to.optional(part.field("value"));
        id
    };
    node.field("type_parameters").iter().flat_map(NodeExt::parts).map(declare).collect()
}
