//! Shorter ways to look around a tree-sitter node.

use tree_sitter::Node;

use crate::Span;

pub trait NodeExt<'tree>: Sized {
    fn span(&self) -> Span;
    fn is(&self, kind: &str) -> bool;
    fn field(&self, name: &str) -> Option<Self>;
    fn fields(&self, name: &str) -> Vec<Self>;
    /// Named children, without comments.
    fn parts(&self) -> Vec<Self>;
    fn first_part(&self) -> Option<Self>;
    /// The first child of that kind, named or not.
    fn part(&self, kind: &str) -> Option<Self>;
    /// From the start of this node to the start of `body`.
    fn head(&self, body: Option<Self>) -> Span;
}

impl<'tree> NodeExt<'tree> for Node<'tree> {
    fn span(&self) -> Span {
        Span::new(self.start_byte(), self.end_byte())
    }

    fn is(&self, kind: &str) -> bool {
        self.kind() == kind
    }

    fn field(&self, name: &str) -> Option<Self> {
        self.child_by_field_name(name)
    }

    fn fields(&self, name: &str) -> Vec<Self> {
        self.children_by_field_name(name, &mut self.walk()).filter(Node::is_named).collect()
    }

    fn parts(&self) -> Vec<Self> {
        self.named_children(&mut self.walk()).filter(|child| !child.is_extra()).collect()
    }

    fn first_part(&self) -> Option<Self> {
        match self.named_child(0)? {
            child if child.is_extra() => self.parts().first().copied(),
            child => Some(child),
        }
    }

    fn part(&self, kind: &str) -> Option<Self> {
        self.children(&mut self.walk()).find(|child| child.is(kind))
    }

    fn head(&self, body: Option<Self>) -> Span {
        Span::new(self.start_byte(), body.map_or(self.end_byte(), |body| body.start_byte()))
    }
}
