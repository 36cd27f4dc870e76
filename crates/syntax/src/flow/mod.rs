//! What a file's code does with values, in one small form for all languages.
//!
//! Statements are expressions here: a block has the value of its last part. Names are not
//! resolved, and types and annotations are the [`crate::Model`]'s.

mod common;
mod lowering;

pub(crate) use self::common::do_while;
pub(crate) use self::lowering::{Lower, Lowering};
use crate::Span;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Id(pub u32);

#[derive(Debug, Default)]
pub struct Flow {
    /// Parts come before the whole. The first does nothing.
    pub nodes: Vec<(Span, Op)>,
    /// The last is the file's own code.
    pub functions: Vec<Function>,
    /// The values of globals and fields, by the places of their names.
    pub initialisers: Vec<(Span, Id)>,
}

#[derive(Debug, Default)]
pub struct Function {
    /// Empty if it has none.
    pub name: Span,
    pub span: Span,
    /// What it calls its object, if not `this`.
    pub receiver: Option<Span>,
    pub parameters: Vec<Parameter>,
    pub body: Id,
    /// It can use the variables of the function around it, and runs as a part of that.
    pub is_closure: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Parameter {
    pub pattern: Id,
    pub span: Span,
    pub default: Option<Id>,
    /// It takes all further arguments.
    pub is_rest: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Constant {
    Null,
    Boolean(bool),
    Number(i64),
    /// Escapes are left as they were written.
    Text(std::sync::Arc<str>),
}

#[derive(Debug, Clone)]
pub enum Op {
    /// Its parts run, and its value holds nothing of them.
    Opaque(Vec<Id>),
    Constant(Constant),
    Name(Span),
    This,
    Member(Id, Span),
    Index(Id, Id),
    Call {
        callee: Id,
        arguments: Vec<Argument>,
        is_new: bool,
    },
    /// A string of these parts.
    Text(Vec<Id>),
    List(Vec<Id>),
    /// An entry without a key is spread into it.
    Record {
        class: Option<Id>,
        entries: Vec<(Option<Id>, Id)>,
    },
    Binary(Operator, Id, Id),
    Not(Id),
    /// Some of what it holds: a slice, what a loop gets, or the rest of a pattern.
    Part(Id),
    /// A pointer, through which a callee may write.
    Address(Id),
    Cast(Id, Span),
    Function(usize),
    /// The target is a name, a member or an index, or a list or record of targets.
    Assign {
        target: Id,
        value: Id,
        binding: Binding,
    },
    /// From here on the name means the variable of that name outside the function.
    Outer(Span),
    Sequence(Vec<Id>),
    /// A sequence with variables of its own.
    Block(Vec<Id>),
    If {
        condition: Id,
        then: Id,
        otherwise: Id,
    },
    Switch {
        subject: Id,
        arms: Vec<Arm>,
    },
    Loop {
        condition: Id,
        body: Id,
        step: Id,
    },
    Try {
        body: Id,
        handlers: Vec<Id>,
        finally: Id,
    },
    Return(Id),
    Throw(Id),
    /// The innermost loop or switch ends, with that value.
    Break(Id),
    Continue,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    /// The name is declared elsewhere.
    None,
    Block,
    /// Declared for the whole function, unless it is already.
    Function,
}

#[derive(Debug, Clone, Copy)]
pub struct Argument {
    pub name: Option<Span>,
    pub value: Id,
    pub is_spread: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Arm {
    /// The subject equals one of these. With none, it is the default, unless there is a pattern.
    pub tests: Vec<Id>,
    /// It may match, and then takes the subject apart.
    pub pattern: Option<Id>,
    pub body: Id,
    pub falls_through: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Equal,
    Less,
    Greater,
    In,
    And,
    Or,
    /// The right one, if the left is null.
    Otherwise,
    Other,
}

impl std::ops::Index<Id> for Flow {
    type Output = Op;

    fn index(&self, id: Id) -> &Op {
        &self.nodes[id.0 as usize].1
    }
}

impl Flow {
    pub fn span(&self, id: Id) -> Span {
        self.nodes[id.0 as usize].0
    }

    /// The names of `a.b().c`, as far as it is such a chain.
    pub fn spelling(&self, mut id: Id, source: &str) -> String {
        let mut names = Vec::new();
        while names.len() < 8 {
            match &self[id] {
                Op::Member(base, name) => {
                    names.push(name.of(source));
                    id = *base;
                }
                Op::Call { callee: inner, .. } | Op::Cast(inner, _) | Op::Address(inner) => {
                    id = *inner
                }
                Op::Sequence(parts) if parts.len() == 1 => id = parts[0],
                Op::Name(name) => {
                    names.push(name.of(source));
                    break;
                }
                _ => {
                    names.push("_");
                    break;
                }
            }
        }
        names.reverse();
        names.join(".")
    }
}
