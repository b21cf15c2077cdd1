//! From a symbol to a tree. Methods are named after the productions of the ABI's grammar, and
//! return `None` where the symbol does not follow it.

mod expressions;
mod names;
mod types;

use super::MAX_DEPTH;
use super::tree::{List, Node, NodeId, Tree};
use crate::demangle::{MAX_NAME_BYTES, split_digits};

/// The tree of what follows `_Z`, and its root.
pub fn parse(encoding: &str) -> Option<(Tree<'_>, NodeId)> {
    if encoding.len() > MAX_NAME_BYTES {
        return None;
    }
    let mut parser = Parser::new(encoding, Dialect::Standard);
    let mut root = parser.symbol();
    if root.is_none() && parser.depends_on_dialect {
        parser = Parser::new(encoding, Dialect::OldGcc);
        root = parser.symbol();
    }
    Some((parser.tree, root?))
}

/// How `A::x` is mangled in an expression. Only the rest of the symbol tells which is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    /// `sr1AE1x`
    Standard,
    /// `sr1A1x`
    OldGcc,
}

struct Parser<'s> {
    text: &'s str,
    at: usize,
    depth: u32,
    tree: Tree<'s>,
    substitutions: Vec<NodeId>,
    /// The items of the lists that are being read, the innermost last.
    open_lists: Vec<NodeId>,
    /// The identifier that a constructor or destructor here would repeat.
    class_name: Option<&'s str>,
    /// In `operator T<int>`, the arguments are the operator's and not those of `T`.
    in_conversion: bool,
    /// The requires-clause of the latest template arguments.
    template_constraint: Option<NodeId>,
    dialect: Dialect,
    depends_on_dialect: bool,
}

/// Where an encoding stands, which decides whether its return type is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Whole,
    /// In a special name or a template argument.
    Nested,
    /// Before a local name.
    Scope,
}

impl<'s> Parser<'s> {
    fn new(text: &'s str, dialect: Dialect) -> Self {
        Self {
            text,
            at: 0,
            depth: 0,
            tree: Tree::with_capacity(text.len() / 4),
            substitutions: Vec::with_capacity(32),
            open_lists: Vec::with_capacity(32),
            class_name: None,
            in_conversion: false,
            template_constraint: None,
            dialect,
            depends_on_dialect: false,
        }
    }

    fn symbol(&mut self) -> Option<NodeId> {
        let mut symbol = self.encoding(Position::Whole)?;
        while self.at < self.text.len() {
            let suffix = self.clone_suffix()?;
            let suffix = self.add(Node::Word(suffix));
            let suffix = self.add(Node::Enclosed(" [clone ", suffix, "]"));
            symbol = self.sequence(&[symbol, suffix]);
        }
        Some(symbol)
    }

    /// `.cold` or `.part.0`.
    fn clone_suffix(&mut self) -> Option<&'s str> {
        let start = self.at;
        self.expect(b'.')?;
        if self.take_while(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_')).is_empty() {
            return None;
        }
        while let [b'.', b'0'..=b'9'] = self.peek_two() {
            self.at += 1;
            self.digits();
        }
        self.text.get(start..self.at)
    }

    fn encoding(&mut self, position: Position) -> Option<NodeId> {
        self.descend(|parser| match parser.peek() {
            b'T' | b'G' => parser.special_name(),
            _ => parser.function_or_variable(position),
        })
    }

    fn function_or_variable(&mut self, position: Position) -> Option<NodeId> {
        let name = self.name()?;
        if matches!(self.peek(), 0 | b'E' | b'.') {
            return Some(self.with_qualifiers(name));
        }
        let is_template = self.tree.template_arguments(name.node).is_some();
        let template_constraint = if is_template { self.template_constraint } else { None };
        let attribute = self.enable_if_attribute()?;
        let mut result = if is_template && !name.is_untyped { Some(self.ty()?) } else { None };
        let is_local = matches!(self.tree[name.node], Node::Local(..));
        if position == Position::Scope || (position == Position::Nested && is_local) {
            result = None;
        }
        let parameters = self.parameters(name.has_explicit_object)?;
        let constraint = self.requires_clause()?;
        let start = self.open_lists.len();
        self.open_lists.extend_from_slice(&self.tree[name.qualifiers]);
        self.open_lists.extend(attribute);
        for mut condition in constraint.into_iter().chain(template_constraint) {
            // A constraint counts parameters from the outermost template. If that is a class, it
            // may be a partial specialisation, whose parameters the symbol does not give.
            if !self.tree.is_outermost_template(name.node) {
                condition = self.add(Node::Unbound(condition));
            }
            let clause = self.add(Node::Enclosed(" requires ", condition, ""));
            self.open_lists.push(clause);
        }
        let qualifiers = self.close_list(start);
        let ty = self.add(Node::FunctionType { result, parameters, qualifiers });
        Some(self.add(Node::Function(name.node, ty)))
    }

    /// Clang's `enable_if` attribute. The inner `None` says that there is none.
    fn enable_if_attribute(&mut self) -> Option<Option<NodeId>> {
        const START: &str = "Ua9enable_ifI";
        if !self.rest().starts_with(START.as_bytes()) {
            return Some(None);
        }
        self.at += START.len();
        let conditions = self.list_until(b'E', Self::template_argument)?;
        Some(Some(self.add(Node::EnclosedList(" [enable_if:", conditions, "]"))))
    }

    /// The condition. The inner `None` says that there is none.
    fn requires_clause(&mut self) -> Option<Option<NodeId>> {
        if self.eat(b'Q') { self.expression().map(Some) } else { Some(None) }
    }

    fn special_name(&mut self) -> Option<NodeId> {
        let (words, subject) = match &self.take_two()? {
            b"TV" => ("vtable for ", self.ty()?),
            b"TT" => ("VTT for ", self.ty()?),
            b"TI" => ("typeinfo for ", self.ty()?),
            b"TS" => ("typeinfo name for ", self.ty()?),
            b"TF" => ("typeinfo fn for ", self.ty()?),
            b"TA" => ("template parameter object for ", self.template_argument()?),
            b"TH" => ("TLS init function for ", self.name()?.node),
            b"TW" => ("TLS wrapper function for ", self.name()?.node),
            b"GV" => ("guard variable for ", self.name()?.node),
            b"GA" => ("hidden alias for ", self.encoding(Position::Nested)?),
            b"GI" => ("initializer for module ", self.module_name(None)??),
            b"Th" => ("non-virtual thunk to ", self.thunk(b'h')?),
            b"Tv" => ("virtual thunk to ", self.thunk(b'v')?),
            b"Tc" => {
                let first = self.take()?;
                self.call_offset(first)?;
                let second = self.take()?;
                ("covariant return thunk to ", self.thunk(second)?)
            }
            b"GT" => match self.take()? {
                b't' => ("transaction clone for ", self.encoding(Position::Nested)?),
                b'n' => ("non-transaction clone for ", self.encoding(Position::Nested)?),
                _ => return None,
            },
            b"TC" => {
                let derived = self.ty()?;
                self.call_offset(b'h')?;
                let base = self.ty()?;
                let derived = self.add(Node::Enclosed("-in-", derived, ""));
                ("construction vtable for ", self.sequence(&[base, derived]))
            }
            b"GR" => {
                let name = self.name()?.node;
                let number = if self.peek() == 0 { 0 } else { self.sequence_id()? };
                let number = self.add(Node::Number(number));
                let name = self.add(Node::Enclosed(" for ", name, ""));
                ("reference temporary #", self.sequence(&[number, name]))
            }
            _ => return None,
        };
        Some(self.add(Node::Enclosed(words, subject, "")))
    }

    fn thunk(&mut self, kind: u8) -> Option<NodeId> {
        self.call_offset(kind)?;
        self.encoding(Position::Nested)
    }

    /// Skips one offset after `h`, and two after `v`.
    fn call_offset(&mut self, kind: u8) -> Option<()> {
        let offsets = match kind {
            b'h' => 1,
            b'v' => 2,
            _ => return None,
        };
        for _ in 0..offsets {
            self.eat(b'n');
            self.digits();
            self.expect(b'_')?;
        }
        Some(())
    }

    /// Every cycle of productions passes through here.
    fn descend<T>(&mut self, production: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let parsed = production(self);
        self.depth -= 1;
        parsed
    }

    fn add(&mut self, node: Node<'s>) -> NodeId {
        self.tree.add(node)
    }

    fn sequence(&mut self, parts: &[NodeId]) -> NodeId {
        let parts = self.tree.add_list(parts);
        self.add(Node::Sequence(parts))
    }

    /// Items up to a byte, which is consumed too.
    fn list_until(&mut self, end: u8, item: fn(&mut Self) -> Option<NodeId>) -> Option<List> {
        let start = self.open_lists.len();
        while !self.eat(end) {
            let item = item(self)?;
            self.open_lists.push(item);
        }
        Some(self.close_list(start))
    }

    fn close_list(&mut self, start: usize) -> List {
        let list = self.tree.add_list(&self.open_lists[start..]);
        self.open_lists.truncate(start);
        list
    }

    fn rest(&self) -> &'s [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The next byte, or 0 at the end.
    fn peek(&self) -> u8 {
        self.text.as_bytes().get(self.at).copied().unwrap_or(0)
    }

    fn peek_two(&self) -> [u8; 2] {
        [self.peek(), self.text.as_bytes().get(self.at + 1).copied().unwrap_or(0)]
    }

    fn take(&mut self) -> Option<u8> {
        let byte = *self.text.as_bytes().get(self.at)?;
        self.at += 1;
        Some(byte)
    }

    fn take_two(&mut self) -> Option<[u8; 2]> {
        Some([self.take()?, self.take()?])
    }

    fn take_while(&mut self, is_wanted: impl Fn(u8) -> bool) -> &'s str {
        let start = self.at;
        self.at += self.rest().iter().take_while(|&&byte| is_wanted(byte)).count();
        self.text.get(start..self.at).unwrap_or_default()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == byte;
        self.at += usize::from(is_next);
        is_next
    }

    fn eat_two(&mut self, code: &[u8; 2]) -> bool {
        let is_next = self.peek_two() == *code;
        self.at += 2 * usize::from(is_next);
        is_next
    }

    fn expect(&mut self, byte: u8) -> Option<()> {
        self.eat(byte).then_some(())
    }

    fn digits(&mut self) -> &'s str {
        let (digits, _) = split_digits(self.text.get(self.at..).unwrap_or_default());
        self.at += digits.len();
        digits
    }

    fn number(&mut self) -> Option<u32> {
        self.integer::<10>()
    }

    /// One digit or more. Those past 9 are capitals.
    fn integer<const BASE: u32>(&mut self) -> Option<u32> {
        let digit = |byte: u8| {
            if byte.is_ascii_lowercase() { None } else { char::from(byte).to_digit(BASE) }
        };
        let mut value = digit(self.peek())?;
        self.at += 1;
        while let Some(next) = digit(self.peek()) {
            value = value.checked_mul(BASE)?.checked_add(next)?;
            self.at += 1;
        }
        Some(value)
    }

    fn index(&mut self) -> Option<u32> {
        self.ordinal::<10>()
    }

    fn sequence_id(&mut self) -> Option<u32> {
        self.ordinal::<36>()
    }

    /// `_` is 0, `0_` is 1, and so on.
    fn ordinal<const BASE: u32>(&mut self) -> Option<u32> {
        let ordinal =
            if self.peek() == b'_' { 0 } else { self.integer::<BASE>()?.checked_add(1)? };
        self.expect(b'_')?;
        Some(ordinal)
    }
}
