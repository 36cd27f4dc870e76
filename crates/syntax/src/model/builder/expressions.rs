//! Making expressions and references.

use tree_sitter::Node;

use super::{Builder, OPAQUE};
use crate::Span;
use crate::model::{Argument, Expression, ExpressionId, Invocation, LiteralKind, Reference};
use crate::node::NodeExt;

impl Builder<'_> {
    pub fn add(&mut self, expression: Expression) -> ExpressionId {
        self.model.expressions.push(expression);
        ExpressionId(self.model.expressions.len() as u32 - 1)
    }

    pub fn refer(&mut self, name: Span, expression: Expression) -> ExpressionId {
        if name.start == name.end {
            return OPAQUE;
        }
        let is_type = matches!(expression, Expression::Name { is_type: true, .. });
        let expression = self.add(expression);
        let is_import = self.is_importing;
        let (call, is_write, is_shorthand) = (None, false, false);
        let reference =
            Reference { name, expression, call, is_type, is_write, is_import, is_shorthand };
        self.model.references.push(reference);
        expression
    }

    pub fn name(&mut self, node: Node<'_>, is_type: bool) -> ExpressionId {
        let name = self.span(node);
        self.refer(name, Expression::Name { name, scope: self.scope, is_type })
    }

    pub fn member(&mut self, base: ExpressionId, name: Option<Node<'_>>) -> ExpressionId {
        let is_type = name.is_some_and(|name| name.is("type_identifier"));
        let name = name.map_or_else(Span::default, |name| self.span(name));
        let member = self.refer(name, Expression::Member { base, name });
        self.mark(member, |reference| reference.is_type = is_type);
        member
    }

    /// A name that can never mean a declaration of the project, such as a label or an HTML tag.
    pub fn builtin_name(&mut self, node: Node<'_>, name: &'static str) -> ExpressionId {
        self.refer(self.span(node), Expression::Builtin { name, arguments: Vec::new() })
    }

    pub fn builtin(&mut self, name: &'static str, arguments: Vec<ExpressionId>) -> ExpressionId {
        self.add(Expression::Builtin { name, arguments })
    }

    pub fn typed(&mut self, of: ExpressionId) -> ExpressionId {
        self.add(Expression::Typed(of))
    }

    /// A value of a built-in type.
    pub fn instance(&mut self, name: &'static str, arguments: Vec<ExpressionId>) -> ExpressionId {
        let builtin = self.builtin(name, arguments);
        self.typed(builtin)
    }

    pub fn literal(&mut self, node: Node<'_>, kind: LiteralKind) -> ExpressionId {
        self.add(Expression::Literal { kind, span: self.span(node) })
    }

    pub fn this(&mut self) -> ExpressionId {
        self.add(Expression::This { scope: self.scope, label: None })
    }

    pub fn part(&mut self, base: ExpressionId, position: usize) -> ExpressionId {
        self.add(Expression::Part { base, position })
    }

    /// Changes the reference that `expression` is, if it was the last to be made.
    pub fn mark(&mut self, expression: ExpressionId, change: impl FnOnce(&mut Reference)) {
        if let Some(last) =
            self.model.references.last_mut().filter(|it| it.expression == expression)
        {
            change(last);
        }
    }

    /// Visits the left side of an assignment.
    pub fn written(&mut self, target: Node<'_>) -> ExpressionId {
        let target = self.visit(target);
        self.mark(target, |reference| reference.is_write = true);
        target
    }

    pub fn argument(&mut self, node: Node<'_>, value: ExpressionId) -> Argument {
        Argument { span: self.span(node), name: None, value, is_spread: false, is_trailing: false }
    }

    pub fn call(
        &mut self,
        node: Node<'_>,
        (callee, callee_span): (ExpressionId, Span),
        arguments: Vec<Argument>,
    ) -> ExpressionId {
        let call = self.add(Expression::Opaque);
        for (position, argument) in arguments.iter().enumerate() {
            if let Some(name) = argument.name {
                self.refer(name, Expression::Label { call, name });
            }
            if let Expression::Lambda(scope) = self.model[argument.value] {
                self.model.scopes[scope.0 as usize].argument_of = Some((call, position));
            }
        }
        let (span, scope, is_element) = (self.span(node), self.scope, false);
        let invocation = Invocation { span, callee, callee_span, arguments, scope, is_element };
        self.model.expressions[call.0 as usize] = Expression::Call(Box::new(invocation));
        self.model.calls.push(call);
        call
    }

    /// What the lambda that is being visited gets at `position`.
    pub fn lambda_parameter(&mut self, position: usize) -> ExpressionId {
        self.add(Expression::LambdaParameter { lambda: self.scope, position })
    }

    pub fn importing<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.is_importing, true);
        let result = work(self);
        self.is_importing = outer;
        result
    }
}
