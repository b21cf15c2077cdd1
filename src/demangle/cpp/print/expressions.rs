//! Expressions. `c++filt` knows no precedence, and puts nearly every operand in parentheses.

use super::Printer;
use crate::demangle::cpp::tree::{List, Node, NodeId};

impl Printer<'_, '_> {
    /// Whether an operand goes without parentheses.
    pub(super) fn is_simple(&self, id: NodeId) -> bool {
        matches!(
            self.tree[id],
            Node::Identifier(_) | Node::Scoped(..) | Node::Braced(..) | Node::FunctionParameter(_)
        )
    }

    pub(super) fn operand(&mut self, id: NodeId) -> Option<()> {
        if self.is_simple(id) { self.node(id) } else { self.enclosed("(", id, ")") }
    }

    /// The address of a member function that has no qualifiers is shown without its parameters.
    pub(super) fn prefix_operation(&mut self, sign: &str, operand: NodeId) -> Option<()> {
        self.push(sign);
        if sign == "&"
            && let Node::Function(name, ty) = self.tree[operand]
            && let Node::Scoped(..) = self.tree[name]
            && let Node::FunctionType { qualifiers, .. } = self.tree[ty]
            && qualifiers.is_empty()
        {
            return self.node(name);
        }
        self.operand(operand)
    }

    pub(super) fn binary_operation(
        &mut self,
        left: NodeId,
        sign: &str,
        right: NodeId,
    ) -> Option<()> {
        // A bare `>` would seem to end a list of template arguments.
        let (opening, closing) = if sign == ">" { ("(", ")") } else { ("", "") };
        self.push(opening);
        self.operand(left)?;
        self.push(sign);
        self.operand(right)?;
        self.push(closing);
        Some(())
    }

    pub(super) fn call(&mut self, callee: NodeId, arguments: List) -> Option<()> {
        match self.tree[callee] {
            Node::Function(name, _) => self.operand(name)?,
            _ => self.operand(callee)?,
        }
        self.enclosed_list("(", arguments, ")")
    }

    pub(super) fn literal(&mut self, ty: NodeId, value: &str) -> Option<()> {
        let type_name = if let Node::Word(name) = self.tree[ty] { name } else { "" };
        let (before, after) = match (type_name, value) {
            ("bool", "0" | "1") => {
                self.push(if value == "0" { "false" } else { "true" });
                return Some(());
            }
            ("int", _) => ("", ""),
            ("unsigned int", _) => ("", "u"),
            ("long", _) => ("", "l"),
            ("unsigned long", _) => ("", "ul"),
            ("long long", _) => ("", "ll"),
            ("unsigned long long", _) => ("", "ull"),
            _ => {
                self.enclosed("(", ty, ")")?;
                let is_float =
                    matches!(type_name, "float" | "double" | "long double" | "__float128" | "half");
                // These are given by their bits, in hexadecimal.
                if is_float { ("[", "]") } else { ("", "") }
            }
        };
        let magnitude = value.strip_prefix('n');
        self.push(if magnitude.is_some() { "-" } else { before });
        self.push(magnitude.unwrap_or(value));
        self.push(after);
        Some(())
    }
}
