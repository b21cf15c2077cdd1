//! Templates, their parameters and packs.
//!
//! A substitution can carry `T_` from one function's signature into another's, so a parameter is
//! looked up when it is printed and not when it is parsed.

use super::Printer;
use crate::demangle::cpp::tree::{List, Node, NodeId};

/// More references to distinct template parameters than this are not in a real symbol.
const MAX_FIRST_SCOPES: usize = 256;

#[derive(Clone, Copy)]
pub struct ScopeId(usize);

/// What template parameters stand for in one signature.
#[derive(Clone, Copy)]
pub struct Scope {
    binding: Binding,
    outer: Option<ScopeId>,
}

#[derive(Clone, Copy)]
enum Binding {
    Arguments(List),
    /// In a lambda's signature they stay parameters: those that it declares, and then its `auto`s.
    Lambda(List),
    Unknown,
}

/// What the meaning of a node depends on.
#[derive(Clone, Copy, Default)]
pub struct Context {
    scope: Option<ScopeId>,
    /// The element that packs stand for, within an expansion.
    pack_index: Option<usize>,
    /// The arguments of the template whose name is being printed.
    template: Option<List>,
}

/// Where `T` is looked up in a `T&` that a substitution has brought from another signature.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Referents {
    /// Where it was first printed. That is a fault of `c++filt`, without which such a function
    /// would have one name from Valgrind or perf, and another from its symbol.
    FirstScope,
    /// Where it stands. For the symbols on which `c++filt` gives up because of that fault.
    OwnScope,
}

/// What a node stands for.
pub enum Meaning {
    Itself,
    /// A template argument, and the context that it was written in.
    Argument(NodeId, Context),
    /// An element of an empty pack.
    Nothing,
}

impl Printer<'_, '_> {
    pub(super) fn template(&mut self, name: NodeId, arguments: List) -> Option<()> {
        let outer = self.context;
        self.context.template = Some(arguments);
        self.node(name)?;
        self.push(if self.text.ends_with('<') { " <" } else { "<" });
        self.list(arguments)?;
        // `c++filt` writes `> >`, but `>>` where an empty pack lies between the two.
        let is_spaced = self.text.ends_with('>') && self.empty_tail_at != Some(self.text.len());
        self.push(if is_spaced { " >" } else { ">" });
        self.context = outer;
        Some(())
    }

    /// Makes the parameters those of the function with this name, if it is a template.
    pub(super) fn enter_function(&mut self, name: NodeId) {
        self.context.template = None;
        if let Some(arguments) = self.tree.template_arguments(name) {
            self.enter(Binding::Arguments(arguments));
        }
    }

    fn enter(&mut self, binding: Binding) {
        self.scopes.push(Scope { binding, outer: self.context.scope });
        self.context.scope = Some(ScopeId(self.scopes.len() - 1));
    }

    fn scope(&self) -> Option<Scope> {
        self.context.scope.map(|id| self.scopes[id.0])
    }

    /// The type of a conversion refers to the template arguments that follow it.
    pub(super) fn conversion(&mut self, ty: NodeId) -> Option<()> {
        let outer = self.context;
        if let Some(arguments) = outer.template {
            self.enter(Binding::Arguments(arguments));
        }
        self.enclosed("operator ", ty, "")?;
        self.context = outer;
        Some(())
    }

    pub(super) fn unbound(&mut self, inner: NodeId) -> Option<()> {
        let outer = self.context;
        self.enter(Binding::Unknown);
        self.node(inner)?;
        self.context = outer;
        Some(())
    }

    pub(super) fn lambda(&mut self, declared: List, parameters: List, number: u32) -> Option<()> {
        let outer = self.context;
        self.enter(Binding::Lambda(declared));
        self.push("{lambda");
        for (index, &declaration) in self.tree[declared].iter().enumerate() {
            self.enclosed(if index == 0 { "<" } else { ", " }, declaration, " ")?;
            self.lambda_parameter(declared, index);
        }
        self.enclosed_list(if declared.is_empty() { "(" } else { ">(" }, parameters, ")#")?;
        self.push_number(number);
        self.push("}");
        self.context = outer;
        Some(())
    }

    fn lambda_parameter(&mut self, declared: List, index: usize) {
        let declaration = self.tree[declared].get(index).map(|&id| self.tree[id]);
        if let Some(Node::Declaration { prefix, .. }) = declaration {
            self.push(prefix);
            self.push_number(index);
        } else {
            self.push("auto:");
            self.push_number(index + 1);
        }
    }

    pub(super) fn parameter(&mut self, id: NodeId, level: u32, index: u32) -> Option<()> {
        match self.meaning(id)? {
            Meaning::Nothing => {}
            Meaning::Argument(argument, context) => {
                let outer = std::mem::replace(&mut self.context, context);
                self.node(argument)?;
                self.context = outer;
            }
            Meaning::Itself => match self.scope()?.binding {
                Binding::Lambda(declared) => self.lambda_parameter(declared, index as usize),
                _ => {
                    self.push("$T");
                    if level > 0 {
                        self.push_number(level);
                        self.push("_");
                    }
                    self.push_number(index);
                }
            },
        }
        Some(())
    }

    pub(super) fn meaning(&mut self, id: NodeId) -> Option<Meaning> {
        let Node::TemplateParameter { level, index } = self.tree[id] else {
            return Some(Meaning::Itself);
        };
        let scope = self.scope()?;
        let (Binding::Arguments(arguments), 0) = (scope.binding, level) else {
            return Some(Meaning::Itself);
        };
        let mut argument = *self.tree[arguments].get(index as usize)?;
        if let (Node::Pack(elements), Some(index)) = (self.tree[argument], self.context.pack_index)
        {
            let elements = &self.tree[elements];
            self.pack_length.get_or_insert(elements.len());
            let Some(&element) = elements.get(index) else { return Some(Meaning::Nothing) };
            argument = element;
        }
        Some(Meaning::Argument(argument, Context { scope: scope.outer, ..Context::default() }))
    }

    /// Enters the scope in which to print what a reference refers to.
    pub(super) fn enter_referent(&mut self, id: NodeId) -> Option<()> {
        let Meaning::Argument(..) = self.meaning(id)? else { return Some(()) };
        if self.referents == Referents::OwnScope {
            return Some(());
        }
        match self.first_scopes.iter().find(|(parameter, _)| *parameter == id) {
            Some(&(_, scope)) => self.context.scope = scope,
            None if self.first_scopes.len() == MAX_FIRST_SCOPES => return None,
            None => self.first_scopes.push((id, self.context.scope)),
        }
        matches!(self.meaning(id)?, Meaning::Argument(..)).then_some(())
    }

    pub(super) fn expansion(&mut self, pattern: NodeId) -> Option<()> {
        let (outer, outer_length, start) = (self.context, self.pack_length, self.text.len());
        match self.first_element(pattern)? {
            Some(0) => self.text.truncate(start),
            Some(length) => {
                for index in 1..length {
                    self.context.pack_index = Some(index);
                    self.enclosed(", ", pattern, "")?;
                }
            }
            None => {
                if !self.is_simple(pattern) {
                    self.text.insert(start, '(');
                    self.push(")");
                }
                self.push("...");
            }
        }
        (self.context, self.pack_length) = (outer, outer_length);
        Some(())
    }

    /// Prints a pattern for its first element, which finds the length of its pack if that is known.
    fn first_element(&mut self, pattern: NodeId) -> Option<Option<usize>> {
        (self.context.pack_index, self.pack_length) = (Some(0), None);
        self.node(pattern)?;
        Some(self.pack_length)
    }

    pub(super) fn pack_size(&mut self, arguments: List) -> Option<()> {
        let (outer, outer_length, start) = (self.context, self.pack_length, self.text.len());
        let mut size = Some(0);
        for &argument in &self.tree[arguments] {
            let length = match self.tree[argument] {
                Node::Expansion(pattern) => self.first_element(pattern)?,
                _ => Some(1),
            };
            size = size.zip(length).map(|(size, length)| size + length);
        }
        self.text.truncate(start);
        (self.context, self.pack_length) = (outer, outer_length);
        match size {
            Some(size) => self.push_number(size),
            None => self.enclosed_list("sizeof...(", arguments, ")")?,
        }
        Some(())
    }

    pub(super) fn unexpanded(&mut self, inner: NodeId) -> Option<()> {
        let outer = self.context.pack_index.take();
        self.node(inner)?;
        self.context.pack_index = outer;
        Some(())
    }
}
