//! Types and functions, which C++ writes from the inside out: `void (*f(int))(char)`.
//!
//! A type is peeled into layers down to its base. The base is printed, then what each layer puts
//! on the left, innermost first, and then what each puts on the right, outermost first.

use super::Printer;
use super::templates::{Context, Meaning};
use crate::demangle::cpp::tree::{List, Modifier, Node, NodeId};

/// One step from a type to a more complex one.
#[derive(Clone, Copy)]
pub struct Layer {
    kind: Kind,
    context: Context,
}

#[derive(Clone, Copy)]
enum Kind {
    /// The name of the function that is declared.
    Name(NodeId),
    Modifier(Modifier),
    Array(Option<NodeId>),
    Function {
        has_result: bool,
        parameters: List,
        qualifiers: List,
    },
}

impl Printer<'_, '_> {
    pub(super) fn function(&mut self, name: NodeId, ty: NodeId) -> Option<()> {
        let (outer, first) = (self.context, self.layers.len());
        self.add_layer(Kind::Name(name));
        self.enter_function(name);
        self.declaration(ty, first)?;
        self.context = outer;
        Some(())
    }

    pub(super) fn ty(&mut self, ty: NodeId) -> Option<()> {
        let outer = self.context;
        self.declaration(ty, self.layers.len())?;
        self.context = outer;
        Some(())
    }

    /// Prints a type inside the layers from `first` on, and removes those.
    fn declaration(&mut self, ty: NodeId, first: usize) -> Option<()> {
        if let Some(base) = self.peel(ty, first)? {
            self.node(base)?;
        }
        let end = self.layers.len();
        let mut is_nested = false;
        for at in (first..end).rev() {
            let (kind, outer) = self.enter_layer(at, first);
            self.left_part(kind, outer, is_nested)?;
            is_nested |= matches!(kind, Kind::Array(_) | Kind::Function { .. });
        }
        for at in first..end {
            let (kind, outer) = self.enter_layer(at, first);
            self.right_part(kind, outer)?;
        }
        self.layers.truncate(first);
        Some(())
    }

    /// Adds a type's layers, and enters the context of its base. A constructor has no base.
    fn peel(&mut self, mut ty: NodeId, first: usize) -> Option<Option<NodeId>> {
        loop {
            self.step()?;
            ty = match self.tree[ty] {
                Node::Modified(inner, modifier) => {
                    self.add_modifier(modifier, first);
                    if modifier.is_reference() {
                        self.enter_referent(inner)?;
                    }
                    inner
                }
                Node::Array { element, length } => {
                    // The qualifiers of an array are those of its elements.
                    let at = self.layers.len() - self.inner_qualifiers(first).count();
                    let array = Layer { kind: Kind::Array(length), context: self.context };
                    self.layers.insert(at, array);
                    element
                }
                Node::FunctionType { result, parameters, qualifiers } => {
                    let has_result = result.is_some();
                    self.add_layer(Kind::Function { has_result, parameters, qualifiers });
                    let Some(result) = result else { return Some(None) };
                    result
                }
                _ => match self.meaning(ty)? {
                    Meaning::Itself => return Some(Some(ty)),
                    Meaning::Nothing => return Some(None),
                    Meaning::Argument(argument, context) => {
                        self.context = context;
                        argument
                    }
                },
            };
        }
    }

    /// References collapse, and a qualifier counts once.
    fn add_modifier(&mut self, modifier: Modifier, first: usize) {
        if modifier.is_reference()
            && let [.., Layer { kind: Kind::Modifier(outer), .. }] = &mut self.layers[first..]
            && outer.is_reference()
        {
            if modifier == Modifier::Reference {
                *outer = modifier;
            }
        } else if !self.inner_qualifiers(first).any(|known| known == modifier) {
            self.add_layer(Kind::Modifier(modifier));
        }
    }

    /// The qualifiers that the layers so far end in.
    fn inner_qualifiers(&self, first: usize) -> impl Iterator<Item = Modifier> {
        self.layers[first..].iter().rev().map_while(|layer| match layer.kind {
            Kind::Modifier(modifier) if modifier.is_qualifier() => Some(modifier),
            _ => None,
        })
    }

    fn add_layer(&mut self, kind: Kind) {
        self.layers.push(Layer { kind, context: self.context });
    }

    /// A layer and the one around it.
    fn enter_layer(&mut self, at: usize, first: usize) -> (Kind, Option<Kind>) {
        self.context = self.layers[at].context;
        (self.layers[at].kind, self.layers[first..at].last().map(|outer| outer.kind))
    }

    /// `is_nested` says that this stands within the declarator of an array or a function.
    fn left_part(&mut self, kind: Kind, outer: Option<Kind>, is_nested: bool) -> Option<()> {
        match kind {
            Kind::Name(name) => self.node(name)?,
            Kind::Modifier(modifier) => self.modifier(modifier)?,
            Kind::Array(_) => {
                if !matches!(outer, None | Some(Kind::Array(_))) {
                    self.push(" (");
                }
            }
            Kind::Function { has_result, .. } => {
                if has_result && !is_nested {
                    self.push(" ");
                }
                if let Some(Kind::Modifier(outer)) = outer {
                    let is_sign = outer == Modifier::Pointer || outer.is_reference();
                    let is_tight = is_sign && self.text.ends_with(['(', '*']);
                    self.push(if is_tight || self.text.ends_with(' ') { "(" } else { " (" });
                }
            }
        }
        Some(())
    }

    fn right_part(&mut self, kind: Kind, outer: Option<Kind>) -> Option<()> {
        match kind {
            Kind::Name(_) | Kind::Modifier(_) => {}
            Kind::Array(length) => {
                self.push(match outer {
                    None => " [",
                    Some(Kind::Array(_)) => "[",
                    Some(_) => ") [",
                });
                length.map_or(Some(()), |length| self.node(length))?;
                self.push("]");
            }
            Kind::Function { parameters, qualifiers, .. } => {
                let opening = if let Some(Kind::Modifier(_)) = outer { ")(" } else { "(" };
                self.enclosed_list(opening, parameters, ")")?;
                self.sequence(qualifiers)?;
            }
        }
        Some(())
    }

    fn modifier(&mut self, modifier: Modifier) -> Option<()> {
        let text = match modifier {
            Modifier::Pointer => "*",
            Modifier::Reference => "&",
            Modifier::RvalueReference => "&&",
            Modifier::Const => " const",
            Modifier::Volatile => " volatile",
            Modifier::Restrict => " restrict",
            Modifier::Extension(extension) => return self.enclosed(" ", extension, ""),
            Modifier::MemberOf(class) => {
                let space = if self.text.ends_with('(') { "" } else { " " };
                return self.enclosed(space, class, "::*");
            }
        };
        self.push(text);
        Some(())
    }
}
