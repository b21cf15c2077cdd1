//! Expressions, which occur in template arguments, `decltype`, array bounds and constraints.

use super::{Dialect, Parser, Position};
use crate::demangle::cpp::operators::{Form, Operator};
use crate::demangle::cpp::tree::{Node, NodeId};

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Option<NodeId> {
        self.descend(|parser| match parser.rest() {
            [b'L', ..] => parser.literal(),
            [b'T', ..] => {
                let parameter = parser.template_parameter()?;
                parser.with_arguments(parameter)
            }
            [b'0'..=b'9', ..] | [b'o' | b'd', b'n', ..] => parser.base_unresolved_name(None),
            [b'f', b'p', ..] | [b'f', b'L', b'0'..=b'9', ..] => parser.function_parameter(),
            [b'f', ..] => parser.fold(),
            [b'u', ..] => {
                parser.at += 1;
                let name = parser.source_name()?;
                let arguments = parser.list_until(b'E', Self::template_argument)?;
                Some(parser.add(Node::Call(name, arguments)))
            }
            _ => {
                let code = parser.take_two()?;
                match Operator::find(code) {
                    Some(operator) => parser.operation(operator),
                    None => parser.keyword_expression(code),
                }
            }
        })
    }

    fn operand(&mut self) -> Option<NodeId> {
        let expression = self.expression()?;
        Some(self.add(Node::Operand(expression)))
    }

    /// Expressions up to a byte, as `(a, b)`.
    fn arguments_until(&mut self, end: u8) -> Option<NodeId> {
        let arguments = self.list_until(end, Self::expression)?;
        Some(self.add(Node::EnclosedList("(", arguments, ")")))
    }

    fn operation(&mut self, operator: &'static Operator) -> Option<NodeId> {
        let sign = operator.sign;
        let node = match operator.form {
            Form::Prefix => Node::Prefix(sign, self.expression()?),
            Form::Step if self.eat(b'_') => Node::Prefix(sign, self.expression()?),
            Form::Step => Node::Postfix(self.expression()?, sign),
            Form::Binary => Node::Binary(self.expression()?, sign, self.expression()?),
            Form::Call => Node::Call(self.expression()?, self.list_until(b'E', Self::expression)?),
            Form::Index => {
                let (array, index) = (self.operand()?, self.expression()?);
                let index = self.add(Node::Enclosed("[", index, "]"));
                return Some(self.sequence(&[array, index]));
            }
            Form::Conditional => {
                let (condition, then, otherwise) =
                    (self.operand()?, self.operand()?, self.operand()?);
                let then = self.add(Node::Enclosed("?", then, " : "));
                return Some(self.sequence(&[condition, then, otherwise]));
            }
            Form::New => return self.new_expression(),
        };
        Some(self.add(node))
    }

    fn keyword_expression(&mut self, code: [u8; 2]) -> Option<NodeId> {
        let node = match &code {
            b"sr" => return self.qualified_unresolved_name(),
            b"gs" => Node::Enclosed("::", self.expression()?, ""),
            b"sp" => Node::Expansion(self.expression()?),
            b"il" => Node::Braced(None, self.list_until(b'E', Self::expression)?),
            b"tl" => Node::Braced(Some(self.ty()?), self.list_until(b'E', Self::expression)?),
            b"st" => Node::Enclosed("sizeof (", self.ty()?, ")"),
            b"at" => Node::Enclosed("alignof (", self.ty()?, ")"),
            b"ti" => Node::Enclosed("typeid (", self.ty()?, ")"),
            b"te" => Node::Enclosed("typeid (", self.expression()?, ")"),
            b"nx" => Node::Enclosed("noexcept(", self.expression()?, ")"),
            b"sz" => Node::Prefix("sizeof ", self.expression()?),
            b"az" => Node::Prefix("alignof ", self.expression()?),
            b"tw" => Node::Prefix("throw ", self.expression()?),
            b"tr" => Node::Word("throw"),
            b"sZ" => {
                let pack = self.expression()?;
                let elements = self.add(Node::Expansion(pack));
                Node::PackSize(self.tree.add_list(&[elements]))
            }
            b"sP" => Node::PackSize(self.list_until(b'E', Self::template_argument)?),
            b"sc" => return self.named_cast("static_cast<"),
            b"dc" => return self.named_cast("dynamic_cast<"),
            b"cc" => return self.named_cast("const_cast<"),
            b"rc" => return self.named_cast("reinterpret_cast<"),
            b"cv" => return self.cast(),
            b"di" | b"dx" | b"dX" => return self.designated_initializer(code),
            b"rq" | b"rQ" => return self.requires_expression(code),
            b"so" => return self.subobject(),
            _ => return None,
        };
        Some(self.add(node))
    }

    fn named_cast(&mut self, opening: &'static str) -> Option<NodeId> {
        let (ty, value) = (self.ty()?, self.expression()?);
        let ty = self.add(Node::Enclosed(opening, ty, ">"));
        let value = self.add(Node::Enclosed("(", value, ")"));
        Some(self.sequence(&[ty, value]))
    }

    fn cast(&mut self) -> Option<NodeId> {
        let ty = self.ty()?;
        let ty = self.add(Node::Enclosed("(", ty, ")"));
        let value = if self.eat(b'_') { self.arguments_until(b'E')? } else { self.operand()? };
        Some(self.sequence(&[ty, value]))
    }

    fn new_expression(&mut self) -> Option<NodeId> {
        let start = self.open_lists.len();
        if !self.eat(b'_') {
            let placement = self.arguments_until(b'_')?;
            let placement = self.add(Node::Enclosed("", placement, " "));
            self.open_lists.push(placement);
        }
        let ty = self.ty()?;
        self.open_lists.push(ty);
        if !self.eat(b'E') {
            let initializer =
                if self.eat_two(b"pi") { self.arguments_until(b'E')? } else { self.operand()? };
            self.open_lists.push(initializer);
        }
        let parts = self.close_list(start);
        let parts = self.add(Node::Sequence(parts));
        Some(self.add(Node::Enclosed("new ", parts, "")))
    }

    /// `.x=1`, `[0]=1` or `[0 ... 9]=1`.
    fn designated_initializer(&mut self, code: [u8; 2]) -> Option<NodeId> {
        let designator = match &code {
            b"di" => Node::Enclosed(".", self.source_name()?, ""),
            b"dx" => Node::Enclosed("[", self.expression()?, "]"),
            _ => {
                let (first, last) = (self.expression()?, self.expression()?);
                let first = self.add(Node::Enclosed("[", first, " ... "));
                Node::Enclosed("", self.sequence(&[first, last]), "]")
            }
        };
        let designator = self.add(designator);
        let value = if let [b'd', b'i' | b'x' | b'X'] = self.peek_two() {
            self.expression()?
        } else {
            let value = self.operand()?;
            self.add(Node::Enclosed("=", value, ""))
        };
        Some(self.sequence(&[designator, value]))
    }

    fn fold(&mut self) -> Option<NodeId> {
        let [_, kind] = self.take_two()?;
        let sign = Operator::find(self.take_two()?)?.sign;
        let (sign, dots) = (self.add(Node::Word(sign)), self.add(Node::Word("...")));
        let first = self.operand()?;
        let parts = match kind {
            b'l' => self.sequence(&[dots, sign, first]),
            b'r' => self.sequence(&[first, sign, dots]),
            b'L' | b'R' => {
                let second = self.operand()?;
                self.sequence(&[first, sign, dots, sign, second])
            }
            _ => return None,
        };
        let fold = self.add(Node::Enclosed("(", parts, ")"));
        Some(self.add(Node::Unexpanded(fold)))
    }

    fn requires_expression(&mut self, code: [u8; 2]) -> Option<NodeId> {
        let head = match &code {
            b"rQ" => Node::EnclosedList("requires (", self.list_until(b'_', Self::ty)?, ")"),
            _ => Node::Word("requires"),
        };
        let head = self.add(head);
        let requirements = self.list_until(b'E', Self::requirement)?;
        let body = self.add(Node::Sequence(requirements));
        let body = self.add(Node::Enclosed(" {", body, " }"));
        Some(self.sequence(&[head, body]))
    }

    fn requirement(&mut self) -> Option<NodeId> {
        let requirement = match self.take()? {
            b'T' => Node::Enclosed(" typename ", self.ty()?, ";"),
            b'Q' => Node::Enclosed(" requires ", self.expression()?, ";"),
            b'X' => {
                let mut expression = self.expression()?;
                if matches!(self.peek(), b'N' | b'R') {
                    let closing = if self.eat(b'N') { "} noexcept" } else { "}" };
                    expression = self.add(Node::Enclosed("{", expression, closing));
                }
                if self.eat(b'R') {
                    let concept = self.name()?.node;
                    let concept = self.add(Node::Enclosed(" -> ", concept, ""));
                    expression = self.sequence(&[expression, concept]);
                }
                Node::Enclosed(" ", expression, ";")
            }
            _ => return None,
        };
        Some(self.add(requirement))
    }

    /// A part of a variable as a template argument: `table.<int at offset 8>`.
    fn subobject(&mut self) -> Option<NodeId> {
        let (ty, object) = (self.ty()?, self.expression()?);
        let sign = if self.eat(b'n') { "-" } else { "" };
        let offset = match self.digits() {
            "" => "0",
            digits => digits,
        };
        // The members of unions on the way, and whether it points past the end.
        self.take_while(|byte| matches!(byte, b'_' | b'0'..=b'9' | b'p'));
        self.expect(b'E')?;
        let ty = self.add(Node::Enclosed(".<", ty, " at offset "));
        let offset = self.add(Node::Word(offset));
        let offset = self.add(Node::Enclosed(sign, offset, ">"));
        Some(self.sequence(&[object, ty, offset]))
    }

    fn function_parameter(&mut self) -> Option<NodeId> {
        if self.take_two()? == *b"fL" {
            self.digits();
            self.expect(b'p')?;
        } else if self.eat(b'T') {
            return Some(self.add(Node::Identifier("this")));
        }
        self.take_while(|byte| matches!(byte, b'r' | b'V' | b'K'));
        let number = self.index()?.checked_add(1)?;
        Some(self.add(Node::FunctionParameter(number)))
    }

    /// What follows `sr`.
    fn qualified_unresolved_name(&mut self) -> Option<NodeId> {
        let is_ambiguous = self.peek().is_ascii_digit();
        self.depends_on_dialect |= is_ambiguous;
        let scope = if is_ambiguous && self.dialect == Dialect::Standard {
            let mut scope = self.base_unresolved_name(None)?;
            while !self.eat(b'E') {
                scope = self.base_unresolved_name(Some(scope))?;
            }
            scope
        } else {
            self.ty()?
        };
        self.base_unresolved_name(Some(scope))
    }

    fn base_unresolved_name(&mut self, scope: Option<NodeId>) -> Option<NodeId> {
        if self.eat_two(b"dn") {
            let class = if self.peek().is_ascii_digit() { self.simple_id()? } else { self.ty()? };
            let name = self.add(Node::Enclosed("~", class, ""));
            return Some(scope.map_or(name, |scope| self.add(Node::Scoped(scope, name))));
        }
        self.eat_two(b"on");
        let name = self.unqualified_name(scope, None)?;
        self.with_arguments(name.node)
    }

    /// A value, or a function or variable by its symbol.
    pub(super) fn literal(&mut self) -> Option<NodeId> {
        self.expect(b'L')?;
        // GCC once left the underscore out.
        let literal = if self.eat_two(b"_Z") || self.eat(b'Z') {
            self.encoding(Position::Nested)?
        } else {
            let ty = self.ty()?;
            match self.take_while(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'n' | b'_')) {
                // Of a string, only the type is mangled.
                "" if matches!(self.tree[ty], Node::Array { .. }) => {
                    self.add(Node::Enclosed("\"<", ty, ">\""))
                }
                "" => ty,
                value => self.add(Node::Literal { ty, value }),
            }
        };
        self.expect(b'E')?;
        Some(literal)
    }
}
