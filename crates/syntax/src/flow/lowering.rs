//! The pieces that each language builds its flow from.

use tree_sitter::Node;

use super::{Argument, Binding, Constant, Flow, Function, Id, Op, Operator, Parameter, common};
use crate::node::NodeExt;
use crate::{Language, Span};

/// `None` leaves the node to what the grammars have in common.
pub type Lower = fn(&mut Lowering<'_>, Node<'_>) -> Option<Id>;

pub struct Lowering<'a> {
    pub flow: Flow,
    pub source: &'a str,
    language: &'a Language,
    /// Whether a function here could use another's variables.
    pub in_function: bool,
    /// From the offsets of an embedded tree to those of the source.
    shift: i64,
}

impl<'a> Lowering<'a> {
    pub const NOTHING: Id = Id(0);

    pub fn run(language: &'a Language, source: &'a str, root: Node<'_>) -> Flow {
        let mut to = Self { flow: Flow::default(), source, language, in_function: false, shift: 0 };
        to.add_at(Span::default(), Op::Opaque(Vec::new()));
        let body = to.sequence(root);
        to.flow.functions.push(Function {
            span: Span::new(0, source.len()),
            body,
            ..Function::default()
        });
        to.flow.initialisers.sort_unstable_by_key(|it| it.0);
        to.flow
    }

    pub fn span(&self, node: Node<'_>) -> Span {
        let shifted = |offset: usize| (offset as i64 + self.shift).max(0) as usize;
        Span::new(shifted(node.start_byte()), shifted(node.end_byte()))
    }

    pub fn text(&self, node: Node<'_>) -> &'a str {
        self.span(node).of(self.source)
    }

    pub fn add(&mut self, node: Node<'_>, op: Op) -> Id {
        self.add_at(self.span(node), op)
    }

    pub fn add_at(&mut self, span: Span, op: Op) -> Id {
        self.flow.nodes.push((span, op));
        Id(self.flow.nodes.len() as u32 - 1)
    }

    pub fn visit(&mut self, node: Node<'_>) -> Id {
        stacker::maybe_grow(128 << 10, 2 << 20, || {
            (self.language.flow)(self, node).unwrap_or_else(|| common::lower(self, node))
        })
    }

    pub fn optional(&mut self, node: Option<Node<'_>>) -> Id {
        node.map_or(Self::NOTHING, |it| self.visit(it))
    }

    pub fn field(&mut self, node: Node<'_>, name: &str) -> Id {
        self.optional(node.field(name))
    }

    pub fn all<'t>(&mut self, nodes: impl IntoIterator<Item = Node<'t>>) -> Vec<Id> {
        nodes.into_iter().map(|it| self.visit(it)).collect()
    }

    pub fn last(&mut self, node: Node<'_>) -> Id {
        self.optional(node.parts().last().copied())
    }

    pub fn sequence(&mut self, node: Node<'_>) -> Id {
        self.gather(node, node.parts(), Op::Sequence)
    }

    pub fn gather<'t>(
        &mut self,
        node: Node<'_>,
        parts: impl IntoIterator<Item = Node<'t>>,
        op: fn(Vec<Id>) -> Op,
    ) -> Id {
        let parts = self.all(parts);
        self.add(node, op(parts))
    }

    pub fn wrap(&mut self, node: Node<'_>, inner: Option<Node<'_>>, op: fn(Id) -> Op) -> Id {
        let inner = self.optional(inner);
        self.add(node, op(inner))
    }

    pub fn name(&mut self, node: Node<'_>) -> Id {
        self.add(node, Op::Name(self.span(node)))
    }

    pub fn string(&mut self, span: Span, text: &str) -> Id {
        self.add_at(span, Op::Constant(Constant::Text(text.into())))
    }

    /// A name that stands for itself.
    pub fn key(&mut self, node: Node<'_>) -> Id {
        self.string(self.span(node), self.text(node))
    }

    /// `holes` are the nodes inside the quotes that are code, with their values.
    pub fn template(&mut self, node: Node<'_>, holes: Vec<(Span, Id)>) -> Id {
        let (whole, text) = (self.span(node), self.text(node));
        let start = text.find(['"', '\'', '`']).unwrap_or(0);
        let quote = &text[start..text.ceil_char_boundary(start + 1)];
        let width = if text.len() >= start + 6 && text[start..].starts_with(&quote.repeat(3)) {
            3
        } else {
            1
        };
        let end = whole.start + text.trim_end_matches('#').len().saturating_sub(width) as u32;
        let (mut parts, mut at) = (Vec::new(), whole.start + (start + width) as u32);
        for (hole, value) in holes
            .iter()
            .copied()
            .map(|it| (it.0, Some(it.1)))
            .chain([(Span { start: end, end }, None)])
        {
            let piece = Span { start: at, end: hole.start };
            if at < hole.start || holes.is_empty() {
                parts.push(self.string(whole, piece.of(self.source)));
            }
            parts.extend(value);
            at = hole.end;
        }
        if holes.is_empty() { parts[0] } else { self.add(node, Op::Text(parts)) }
    }

    pub fn member(&mut self, node: Node<'_>, base: &str, name: &str) -> Option<Id> {
        let (base, name) = (self.field(node, base), self.span(node.field(name)?));
        Some(self.add(node, Op::Member(base, name)))
    }

    pub fn index(&mut self, node: Node<'_>, base: &str, key: &str) -> Id {
        let (base, key) = (self.field(node, base), self.field(node, key));
        self.add(node, Op::Index(base, key))
    }

    pub fn argument(&mut self, node: Node<'_>) -> Argument {
        let is_spread = matches!(
            node.kind(),
            "spread_element" | "list_splat" | "dictionary_splat" | "variadic_argument"
        );
        let (name, value) = match node.kind() {
            "keyword_argument" => {
                (node.field("name").map(|it| self.span(it)), self.field(node, "value"))
            }
            _ if is_spread => (None, self.last(node)),
            _ => (None, self.visit(node)),
        };
        Argument { name, value, is_spread }
    }

    pub fn call(&mut self, node: Node<'_>, callee: Id, is_new: bool) -> Id {
        let written = match node.field("arguments") {
            Some(list) if list.is("arguments") || list.is("argument_list") => list.parts(),
            only => Vec::from_iter(only),
        };
        let arguments = written.into_iter().map(|it| self.argument(it)).collect();
        self.add(node, Op::Call { callee, arguments, is_new })
    }

    pub fn binary(&mut self, node: Node<'_>, sign: &str, left: Id, right: Id) -> Id {
        let (operator, is_negated) = match &*sign.split_whitespace().collect::<String>() {
            "+" => (Operator::Add, false),
            "-" => (Operator::Subtract, false),
            "*" => (Operator::Multiply, false),
            "/" => (Operator::Divide, false),
            "%" => (Operator::Remainder, false),
            "==" | "===" | "is" => (Operator::Equal, false),
            "!=" | "!==" | "isnot" => (Operator::Equal, true),
            "<" => (Operator::Less, false),
            ">=" => (Operator::Less, true),
            ">" => (Operator::Greater, false),
            "<=" => (Operator::Greater, true),
            "in" => (Operator::In, false),
            "notin" | "!in" => (Operator::In, true),
            "&&" | "and" => (Operator::And, false),
            "||" | "or" => (Operator::Or, false),
            "??" | "?:" => (Operator::Otherwise, false),
            _ => (Operator::Other, false),
        };
        let value = self.add(node, Op::Binary(operator, left, right));
        if is_negated { self.add(node, Op::Not(value)) } else { value }
    }

    /// `sign` is `=`, or one such as `+=`.
    pub fn update(
        &mut self,
        node: Node<'_>,
        sign: &str,
        (target, value): (Id, Id),
        binding: Binding,
    ) -> Id {
        let value = match sign.strip_suffix('=').filter(|it| !matches!(*it, "" | ":")) {
            Some(sign) => self.binary(node, sign, target, value),
            None => value,
        };
        self.assign(node, target, value, binding)
    }

    pub fn assign(&mut self, node: Node<'_>, target: Id, value: Id, binding: Binding) -> Id {
        if let (Op::Name(name), false) = (&self.flow[target], self.in_function) {
            self.flow.initialisers.push((*name, value));
        }
        self.add(node, Op::Assign { target, value, binding })
    }

    /// As in `count++`, whose own value is left unknown.
    pub fn step(&mut self, node: Node<'_>, variable: Option<Node<'_>>) -> Id {
        let target = self.optional(variable);
        let one = self.add(node, Op::Constant(Constant::Number(1)));
        let sign = if self.text(node).contains("++") { "+=" } else { "-=" };
        let update = self.update(node, sign, (target, one), Binding::None);
        self.add(node, Op::Opaque(vec![update]))
    }

    pub fn branch(&mut self, node: Node<'_>, condition: Id, then: Id, otherwise: Id) -> Id {
        self.add(node, Op::If { condition, then, otherwise })
    }

    /// A loop without a condition ends only by a jump.
    pub fn repeat(&mut self, node: Node<'_>, condition: Option<Id>, body: Id, step: Id) -> Id {
        let condition =
            condition.unwrap_or_else(|| self.add(node, Op::Constant(Constant::Boolean(true))));
        self.add(node, Op::Loop { condition, body, step })
    }

    pub fn for_each(
        &mut self,
        node: Node<'_>,
        (target, binding): (Id, Binding),
        items: Id,
        body: Id,
    ) -> Id {
        let span = self.flow.span(target);
        let value = self.add_at(span, Op::Part(items));
        let bind = self.add_at(span, Op::Assign { target, value, binding });
        let body = self.add(node, Op::Block(vec![bind, body]));
        self.repeat(node, Some(Self::NOTHING), body, Self::NOTHING)
    }

    pub fn parameter(&mut self, node: Node<'_>, pattern: Id) -> Parameter {
        Parameter { pattern, span: self.span(node), ..Parameter::default() }
    }

    /// `fill` gives the parameters and the body.
    pub fn function(
        &mut self,
        node: Node<'_>,
        name: Option<Node<'_>>,
        fill: impl FnOnce(&mut Self, &mut Function),
    ) -> Id {
        let is_closure = std::mem::replace(&mut self.in_function, true);
        let mut function = Function {
            name: name.map(|it| self.span(it)).unwrap_or_default(),
            span: self.span(node),
            is_closure: is_closure || name.is_none(),
            ..Function::default()
        };
        fill(self, &mut function);
        self.in_function = is_closure;
        self.flow.functions.push(function);
        self.add(node, Op::Function(self.flow.functions.len() - 1))
    }

    /// A function that has a name inside another is one of its variables.
    pub fn declared(&mut self, node: Node<'_>, name: Option<Node<'_>>, function: Id) -> Id {
        match name.filter(|_| self.in_function) {
            Some(name) => {
                let target = self.name(name);
                self.assign(node, target, function, Binding::Function)
            }
            None => Self::NOTHING,
        }
    }

    /// Its methods and initial values are kept, and nothing of it runs here.
    pub fn members(&mut self, body: Option<Node<'_>>) -> Id {
        let outer = std::mem::replace(&mut self.in_function, false);
        body.iter().flat_map(NodeExt::parts).for_each(|it| _ = self.visit(it));
        self.in_function = outer;
        Self::NOTHING
    }

    /// Parses `code` between two texts. `None` if that is not valid.
    pub fn embedded<T>(
        &mut self,
        (before, after): (&str, &str),
        code: Span,
        work: impl FnOnce(&mut Self, Node<'_>) -> Option<T>,
    ) -> Option<T> {
        let tree = self.language.tree(&format!("{before}{}{after}", code.of(self.source)));
        let tree = tree.filter(|it| !it.root_node().has_error())?;
        let outer = std::mem::replace(&mut self.shift, i64::from(code.start) - before.len() as i64);
        let result = work(self, tree.root_node());
        self.shift = outer;
        result
    }
}
