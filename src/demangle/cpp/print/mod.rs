//! From a tree to text. Methods return `None` if the name makes no sense or is too long or deep.

mod declarators;
mod expressions;
mod templates;

use self::declarators::Layer;
use self::templates::{Context, Referents, Scope, ScopeId};
use super::MAX_DEPTH;
use super::tree::{List, Node, NodeId, Tree};
use crate::demangle::MAX_NAME_BYTES;

/// Empty packs take work and print nothing, so the length of a name does not bound its work.
const MAX_STEPS: usize = MAX_NAME_BYTES;

pub fn print(tree: &Tree, root: NodeId, symbol_bytes: usize) -> Option<String> {
    [Referents::FirstScope, Referents::OwnScope].into_iter().find_map(|referents| {
        let mut printer = Printer {
            tree,
            text: String::with_capacity(symbol_bytes * 3),
            depth: 0,
            steps: 0,
            context: Context::default(),
            scopes: Vec::new(),
            referents,
            first_scopes: Vec::new(),
            pack_length: None,
            layers: Vec::new(),
            empty_tail_at: None,
        };
        printer.node(root)?;
        (printer.text.len() <= MAX_NAME_BYTES).then_some(printer.text)
    })
}

struct Printer<'t, 's> {
    tree: &'t Tree<'s>,
    text: String,
    depth: u32,
    steps: usize,
    context: Context,
    scopes: Vec<Scope>,
    referents: Referents,
    /// Where each reference to a template parameter was first printed.
    first_scopes: Vec<(NodeId, Option<ScopeId>)>,
    /// The length of the first pack that the innermost expansion has met.
    pack_length: Option<usize>,
    /// The declarators of the types that are being printed, each from the outside in.
    layers: Vec<Layer>,
    /// Where the latest list that ended in an empty pack ends.
    empty_tail_at: Option<usize>,
}

impl Printer<'_, '_> {
    fn node(&mut self, id: NodeId) -> Option<()> {
        self.step()?;
        if let Node::Identifier(text) | Node::Word(text) = self.tree[id] {
            self.push(text);
            return Some(());
        }
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        self.compound(id)?;
        self.depth -= 1;
        Some(())
    }

    fn compound(&mut self, id: NodeId) -> Option<()> {
        match self.tree[id] {
            Node::Identifier(text) | Node::Word(text) => self.push(text),
            Node::Number(number) => self.push_number(number),
            Node::Scoped(scope, name) | Node::Local(scope, name) => {
                self.node(scope)?;
                self.push("::");
                self.node(name)?;
            }
            Node::Template(name, arguments) => self.template(name, arguments)?,
            Node::Enclosed(before, inner, after) => self.enclosed(before, inner, after)?,
            Node::EnclosedList(before, items, after) => self.enclosed_list(before, items, after)?,
            Node::Sequence(parts) => self.sequence(parts)?,
            Node::Module(inner) | Node::Declaration { kind: inner, .. } => self.node(inner)?,
            Node::Operator(operator) => {
                let is_keyword = operator.sign.starts_with(char::is_alphabetic);
                self.push(if is_keyword { "operator " } else { "operator" });
                self.push(operator.sign.trim_end());
            }
            Node::Conversion(ty) => self.conversion(ty)?,
            Node::Lambda { template_parameters, parameters, number } => {
                self.lambda(template_parameters, parameters, number)?;
            }
            Node::Function(name, ty) => self.function(name, ty)?,
            Node::Unbound(inner) => self.unbound(inner)?,
            Node::FunctionType { .. } | Node::Array { .. } | Node::Modified(..) => self.ty(id)?,
            Node::TemplateParameter { level, index } => self.parameter(id, level, index)?,
            Node::Pack(elements) => self.list(elements)?,
            Node::Expansion(pattern) => self.expansion(pattern)?,
            Node::PackSize(arguments) => self.pack_size(arguments)?,
            Node::Unexpanded(inner) => self.unexpanded(inner)?,
            Node::FunctionParameter(number) => {
                self.push("{parm#");
                self.push_number(number);
                self.push("}");
            }
            Node::Literal { ty, value } => self.literal(ty, value)?,
            Node::Prefix(sign, operand) => self.prefix_operation(sign, operand)?,
            Node::Postfix(operand, sign) => {
                self.operand(operand)?;
                self.push(sign);
            }
            Node::Binary(left, sign, right) => self.binary_operation(left, sign, right)?,
            Node::Call(callee, arguments) => self.call(callee, arguments)?,
            Node::Braced(ty, values) => {
                ty.map_or(Some(()), |ty| self.node(ty))?;
                self.enclosed_list("{", values, "}")?;
            }
            Node::Operand(inner) => self.operand(inner)?,
        }
        Some(())
    }

    fn enclosed(&mut self, before: &str, inner: NodeId, after: &str) -> Option<()> {
        self.push(before);
        self.node(inner)?;
        self.push(after);
        Some(())
    }

    fn enclosed_list(&mut self, before: &str, items: List, after: &str) -> Option<()> {
        self.push(before);
        self.list(items)?;
        self.push(after);
        Some(())
    }

    fn sequence(&mut self, parts: List) -> Option<()> {
        self.tree[parts].iter().try_for_each(|&part| self.node(part))
    }

    /// As in `c++filt`, an empty pack keeps its comma unless it is at the end.
    fn list(&mut self, items: List) -> Option<()> {
        let mut end = self.text.len();
        for (position, &item) in self.tree[items].iter().enumerate() {
            if position > 0 {
                self.push(", ");
            }
            let start = self.text.len();
            self.node(item)?;
            if self.text.len() > start {
                end = self.text.len();
            }
        }
        if end < self.text.len() {
            self.text.truncate(end);
            self.empty_tail_at = Some(end);
        }
        Some(())
    }

    fn step(&mut self) -> Option<()> {
        self.steps += 1;
        (self.steps <= MAX_STEPS && self.text.len() <= MAX_NAME_BYTES).then_some(())
    }

    fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    fn push_number(&mut self, number: impl itoa::Integer) {
        self.push(itoa::Buffer::new().format(number));
    }
}
