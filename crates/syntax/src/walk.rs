//! The one cursor walk. It makes the tokens itself, and calls a language's hooks for the rest.

use tree_sitter::{Node, Tree};

use crate::node::NodeExt;
use crate::{
    Comment, Definition, DefinitionKind, Depth, Facts, MAX_NESTING, Span, Token, TokenClass,
    Unparsed, hash_text,
};

const NAME_SHAPE: u32 = hash_text("<name>");
const LITERAL_SHAPE: u32 = hash_text("<literal>");

pub type Hook = for<'tree> fn(&mut Walk<'tree>, Node<'tree>);

/// What a kind of node means to the walk.
#[derive(Clone, Copy)]
pub enum Role {
    Plain,
    Name,
    Literal,
    Text,
    Comment,
    /// Leaves no token.
    Ignored,
    /// The hook reads the whole node, which leaves no tokens.
    Whole(Hook),
    Outline(Hook),
    /// Called only at full depth.
    Detail(Hook),
}

/// A language's table of kinds, laid out by kind id.
pub struct Roles(Vec<(Role, u32)>);

impl Roles {
    pub fn new(grammar: &tree_sitter::Language, kinds: &[(&str, Role)]) -> Self {
        let role_of = |id: u16| {
            let kind = grammar.node_kind_for_id(id).unwrap_or_default();
            let listed = kinds.iter().find(|(names, _)| names.split(' ').any(|name| name == kind));
            let role = match listed {
                Some((_, role)) if grammar.node_kind_is_named(id) => *role,
                _ if matches!(kind, "," | ";" | "\n") => Role::Ignored,
                _ => Role::Plain,
            };
            (role, hash_text(kind))
        };
        Self((0..grammar.node_kind_count() as u16).map(role_of).collect())
    }
}

pub struct Walk<'tree> {
    pub source: &'tree str,
    pub facts: Facts,
    /// Of the current node, outermost first. `Node::parent` would search from the root.
    pub ancestors: Vec<Node<'tree>>,
    depth: Depth,
    open_definitions: Vec<usize>,
    /// Texts that were looked for in the whole source, and whether it has them.
    searched: Vec<(&'static str, bool)>,
    text_end: u32,
    skip_until: u32,
    after_dot: bool,
}

impl<'tree> Walk<'tree> {
    pub fn run(
        source: &'tree str,
        tree: &'tree Tree,
        roles: &Roles,
        depth: Depth,
    ) -> Result<Facts, Unparsed> {
        let mut walk = Walk {
            source,
            facts: Facts { tokens: Vec::with_capacity(source.len() / 6), ..Facts::default() },
            ancestors: Vec::new(),
            depth,
            open_definitions: Vec::new(),
            searched: Vec::new(),
            text_end: 0,
            skip_until: 0,
            after_dot: false,
        };
        let has_errors = tree.root_node().has_error();
        let mut cursor = tree.walk();
        loop {
            let node = cursor.node();
            if has_errors && (node.is_error() || node.is_missing()) {
                walk.facts.errors.push(node.span());
            }
            let (role, shape) =
                roles.0.get(node.kind_id() as usize).copied().unwrap_or((Role::Plain, 0));
            if walk.visit(node, role) {
                if cursor.goto_first_child() {
                    walk.ancestors.push(node);
                    if walk.ancestors.len() > MAX_NESTING {
                        return Err(Unparsed::TooDeep);
                    }
                    continue;
                }
                walk.token(node.span(), TokenClass::Syntax, shape);
            } else if has_errors && node.has_error() {
                walk.facts.errors.push(node.span());
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return Ok(walk.facts);
                }
                walk.ancestors.pop();
            }
        }
    }

    /// Whether to go into the node.
    fn visit(&mut self, node: Node<'tree>, role: Role) -> bool {
        match role {
            Role::Plain => return true,
            Role::Outline(hook) => {
                hook(self, node);
                return true;
            }
            Role::Detail(hook) => {
                if self.wants_detail() {
                    hook(self, node);
                }
                return true;
            }
            Role::Text => {
                let span = node.span();
                self.token(span, TokenClass::Text, LITERAL_SHAPE);
                self.text_end = self.text_end.max(span.end);
                return span.of(self.source).contains(['{', '$']);
            }
            Role::Name if self.after_dot => self.token(node.span(), TokenClass::Member, NAME_SHAPE),
            Role::Name => self.token(node.span(), TokenClass::Name, NAME_SHAPE),
            Role::Literal => self.token(node.span(), TokenClass::Literal, LITERAL_SHAPE),
            Role::Comment => {
                let text = self.text(node);
                let is_doc = ["/**", "///", "//!", "/*!"].iter().any(|it| text.starts_with(it));
                self.comment(node.span(), is_doc);
            }
            Role::Whole(hook) => hook(self, node),
            Role::Ignored => self.after_dot = false,
        }
        false
    }

    fn token(&mut self, span: Span, class: TokenClass, shape: u32) {
        const DOTS: [u32; 4] =
            [hash_text("."), hash_text("?."), hash_text("::"), hash_text("optional_chain")];
        self.after_dot = DOTS.contains(&shape);
        let inside_text = span.start < self.text_end && class == TokenClass::Syntax;
        if span.start < span.end && span.start >= self.skip_until && !inside_text {
            self.facts.tokens.push(Token { span, class, shape });
        }
    }

    pub fn source_holds(&mut self, text: &'static str) -> bool {
        if self.searched.iter().all(|it| it.0 != text) {
            self.searched.push((text, self.source.contains(text)));
        }
        self.searched.contains(&(text, true))
    }

    pub fn wants_detail(&self) -> bool {
        self.depth == Depth::Full
    }

    pub fn text(&self, node: Node<'_>) -> &'tree str {
        node.span().of(self.source)
    }

    pub fn comment(&mut self, span: Span, is_doc: bool) {
        if self.wants_detail() {
            let end = span.start + span.of(self.source).trim_end().len() as u32;
            self.facts.comments.push(Comment { span: Span { end, ..span }, is_doc });
        }
    }

    /// Keeps the comments inside a node that the walk will not enter.
    pub fn comments_inside(&mut self, node: Node<'_>) {
        if !self.wants_detail() {
            return;
        }
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            if node.kind().ends_with("comment") {
                self.comment(node.span(), false);
            } else {
                let first_child = pending.len();
                pending.extend(node.named_children(&mut node.walk()));
                pending[first_child..].reverse();
            }
        }
    }

    pub fn package(&mut self, name: Option<Node<'_>>) {
        self.facts.package = name.map(|name| self.text(name).replace('`', ""));
    }

    /// The node leaves no tokens.
    pub fn skip_tokens(&mut self, node: Node<'_>) {
        self.skip_until = node.span().end;
    }

    pub fn parent(&self) -> Option<Node<'tree>> {
        self.ancestor(1)
    }

    /// 1 is the parent.
    pub fn ancestor(&self, generations: usize) -> Option<Node<'tree>> {
        self.ancestors.get(self.ancestors.len().checked_sub(generations)?).copied()
    }

    pub fn parent_is(&self, kinds: &[&str]) -> bool {
        self.parent().is_some_and(|parent| kinds.contains(&parent.kind()))
    }

    pub fn nearest(&self, kinds: &[&str]) -> Option<Node<'tree>> {
        self.ancestors.iter().rev().find(|node| kinds.contains(&node.kind())).copied()
    }

    /// The definition around `node`.
    pub fn owner(&mut self, node: Node<'_>) -> Option<&Definition> {
        let index = self.owner_index(node.span())?;
        Some(&self.facts.definitions[index])
    }

    fn owner_index(&mut self, span: Span) -> Option<usize> {
        while let Some(&index) = self.open_definitions.last() {
            if self.facts.definitions[index].span.end > span.start {
                return Some(index);
            }
            self.open_definitions.pop();
        }
        None
    }

    /// Records `node` as a public definition, for the hook to amend.
    pub fn define(
        &mut self,
        node: Node<'_>,
        name: Node<'_>,
        kind: DefinitionKind,
        body: Option<Node<'_>>,
    ) -> &mut Definition {
        let index = self.facts.definitions.len();
        let parent = self.owner_index(node.span());
        self.open_definitions.push(index);
        self.facts.definitions.push(Definition {
            name: name.span(),
            span: node.span(),
            signature: Span { start: name.span().start, end: node.head(body).end },
            body: body.map(|body| body.span()),
            kind,
            parent,
            ..Definition::default()
        });
        &mut self.facts.definitions[index]
    }
}
