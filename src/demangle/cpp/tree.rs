//! A parsed symbol. Substitutions make it a graph without cycles, whose nodes lie in one vector.

use std::ops::Index;

use super::operators::Operator;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeId(u32);

/// A run of nodes in a [`Tree`].
#[derive(Clone, Copy, Debug, Default)]
pub struct List {
    start: u32,
    end: u32,
}

impl List {
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// A name, a type or an expression.
#[derive(Clone, Copy, Debug)]
pub enum Node<'s> {
    Identifier(&'s str),
    /// A built-in type, or other text that is not an identifier.
    Word(&'s str),
    /// `scope::name`.
    Scoped(NodeId, NodeId),
    /// A function, and an entity that is declared in it.
    Local(NodeId, NodeId),
    /// A name and its template arguments.
    Template(NodeId, List),
    /// Text, a node and more text, as in `decltype (…)` or `vtable for …`.
    Enclosed(&'static str, NodeId, &'static str),
    /// Text, and a list that is followed by more text, as in `throw(…)`.
    EnclosedList(&'static str, List, &'static str),
    /// Nodes with nothing between them.
    Sequence(List),
    Number(u32),
    Operator(&'static Operator),
    /// `operator T`.
    Conversion(NodeId),
    /// A C++20 module, which is printed only after the names that are attached to it.
    Module(NodeId),
    Lambda {
        template_parameters: List,
        parameters: List,
        number: u32,
    },
    /// A lambda's template parameter: what precedes its name, and the start of a name for it.
    Declaration {
        kind: NodeId,
        prefix: &'static str,
    },
    /// A function's name and its [`Node::FunctionType`].
    Function(NodeId, NodeId),
    /// An expression whose template parameters cannot be looked up, and are shown as `$T0`.
    Unbound(NodeId),

    FunctionType {
        result: Option<NodeId>,
        parameters: List,
        /// What follows the parameters, as `const` does.
        qualifiers: List,
    },
    Array {
        element: NodeId,
        length: Option<NodeId>,
    },
    Modified(NodeId, Modifier),
    /// The level is 0 but in constraints and nested template parameter lists.
    TemplateParameter {
        level: u32,
        index: u32,
    },
    /// The template arguments that one parameter pack stands for.
    Pack(List),
    /// A pattern that is repeated for each element of the packs in it.
    Expansion(NodeId),

    /// Counted from 1.
    FunctionParameter(u32),
    Literal {
        ty: NodeId,
        /// With `n` for a minus sign.
        value: &'s str,
    },
    Prefix(&'static str, NodeId),
    Postfix(NodeId, &'static str),
    Binary(NodeId, &'static str, NodeId),
    Call(NodeId, List),
    /// `T{…}`, or `{…}`.
    Braced(Option<NodeId>, List),
    /// An expression inside another, in parentheses unless it is as simple as a name.
    Operand(NodeId),
    /// An expression in which packs stand for all their elements, as in a fold.
    Unexpanded(NodeId),
    /// `sizeof...` of these arguments.
    PackSize(List),
}

/// What makes a type of another, and is written after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modifier {
    Pointer,
    Reference,
    RvalueReference,
    /// A pointer to a member of this class.
    MemberOf(NodeId),
    Const,
    Volatile,
    Restrict,
    /// `_Complex`, `__vector(4)` or a vendor's qualifier.
    Extension(NodeId),
}

impl Modifier {
    pub fn is_reference(self) -> bool {
        matches!(self, Self::Reference | Self::RvalueReference)
    }

    pub fn is_qualifier(self) -> bool {
        matches!(self, Self::Const | Self::Volatile | Self::Restrict)
    }
}

pub struct Tree<'s> {
    nodes: Vec<Node<'s>>,
    lists: Vec<NodeId>,
}

impl<'s> Tree<'s> {
    pub fn with_capacity(nodes: usize) -> Self {
        Self { nodes: Vec::with_capacity(nodes), lists: Vec::with_capacity(nodes) }
    }

    pub fn add(&mut self, node: Node<'s>) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() as u32 - 1)
    }

    pub fn add_list(&mut self, items: &[NodeId]) -> List {
        let start = self.lists.len() as u32;
        self.lists.extend_from_slice(items);
        List { start, end: self.lists.len() as u32 }
    }

    /// Whether a name is that of a template that no other template can enclose.
    pub fn is_outermost_template(&self, name: NodeId) -> bool {
        let Node::Template(mut name, _) = self[name] else { return false };
        while let Node::Scoped(scope, _) = self[name] {
            name = scope;
        }
        matches!(self[name], Node::Identifier(_) | Node::Operator(_) | Node::Sequence(_))
    }

    /// The template arguments of the entity that a name ends in.
    pub fn template_arguments(&self, mut name: NodeId) -> Option<List> {
        loop {
            match self[name] {
                Node::Template(_, arguments) => return Some(arguments),
                Node::Local(_, entity) => name = entity,
                _ => return None,
            }
        }
    }
}

impl<'s> Index<NodeId> for Tree<'s> {
    type Output = Node<'s>;

    fn index(&self, id: NodeId) -> &Node<'s> {
        &self.nodes[id.0 as usize]
    }
}

impl Index<List> for Tree<'_> {
    type Output = [NodeId];

    fn index(&self, list: List) -> &[NodeId] {
        &self.lists[list.start as usize..list.end as usize]
    }
}
