//! Types, template parameters and template arguments.

use super::Parser;
use crate::demangle::cpp::tree::{List, Modifier, Node, NodeId};

/// The built-in type that a code starts with, and the length of that code.
fn builtin_type(code: [u8; 2]) -> Option<(&'static str, usize)> {
    let name = match code {
        [b'a', _] => "signed char",
        [b'b', _] => "bool",
        [b'c', _] => "char",
        [b'd', _] => "double",
        [b'e', _] => "long double",
        [b'f', _] => "float",
        [b'g', _] => "__float128",
        [b'h', _] => "unsigned char",
        [b'i', _] => "int",
        [b'j', _] => "unsigned int",
        [b'l', _] => "long",
        [b'm', _] => "unsigned long",
        [b'n', _] => "__int128",
        [b'o', _] => "unsigned __int128",
        [b's', _] => "short",
        [b't', _] => "unsigned short",
        [b'v', _] => "void",
        [b'w', _] => "wchar_t",
        [b'x', _] => "long long",
        [b'y', _] => "unsigned long long",
        [b'z', _] => "...",
        [b'D', b'a'] => "auto",
        [b'D', b'c'] => "decltype(auto)",
        [b'D', b'd'] => "decimal64",
        [b'D', b'e'] => "decimal128",
        [b'D', b'f'] => "decimal32",
        [b'D', b'h'] => "half",
        [b'D', b'i'] => "char32_t",
        [b'D', b'n'] => "decltype(nullptr)",
        [b'D', b's'] => "char16_t",
        [b'D', b'u'] => "char8_t",
        _ => return None,
    };
    Some((name, if code[0] == b'D' { 2 } else { 1 }))
}

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Option<NodeId> {
        let code = self.peek_two();
        if let Some((name, length)) = builtin_type(code) {
            self.at += length;
            return Some(self.add(Node::Word(name)));
        }
        match code {
            [b'D', b'F'] => return self.sized_float(),
            [b'S', second] if second != b't' => {
                let start = self.at;
                let known = self.substitution()?;
                if self.is_module(known) {
                    self.at = start;
                } else if self.peek() == b'I' {
                    let instance = self.with_arguments(known)?;
                    self.substitutions.push(instance);
                    return Some(instance);
                } else {
                    return Some(known);
                }
            }
            _ => {}
        }
        let ty = self.descend(Self::substitutable_type)?;
        self.substitutions.push(ty);
        Some(ty)
    }

    fn substitutable_type(&mut self) -> Option<NodeId> {
        match self.peek_two() {
            [b'P', _] => self.modified(Modifier::Pointer),
            [b'R', _] => self.modified(Modifier::Reference),
            [b'O', _] => self.modified(Modifier::RvalueReference),
            [b'r' | b'V' | b'K', _] => self.qualified_type(),
            [b'F', _] | [b'D', b'o' | b'O' | b'w' | b'x'] => self.function_type(),
            [b'A', _] => self.array_type(),
            // `struct`, `union` or `enum` before a dependent name.
            [b'T', b's' | b'u' | b'e'] => {
                self.at += 2;
                Some(self.name()?.node)
            }
            [b'T', _] => {
                let parameter = self.template_parameter()?;
                if self.peek() != b'I' || self.in_conversion {
                    return Some(parameter);
                }
                self.substitutions.push(parameter);
                self.with_arguments(parameter)
            }
            [b'D', b't' | b'T'] => self.decltype(),
            [b'D', b'p'] => {
                self.at += 2;
                let pattern = self.ty()?;
                Some(self.add(Node::Expansion(pattern)))
            }
            [b'M', _] => {
                self.at += 1;
                let (class, member) = (self.ty()?, self.ty()?);
                Some(self.add(Node::Modified(member, Modifier::MemberOf(class))))
            }
            [b'C' | b'G' | b'D' | b'u', _] | [b'U', b'0'..=b'9'] => self.extended_type(),
            _ => {
                let name = self.name()?;
                Some(self.with_qualifiers(name))
            }
        }
    }

    fn modified(&mut self, modifier: Modifier) -> Option<NodeId> {
        self.at += 1;
        let inner = self.ty()?;
        Some(self.add(Node::Modified(inner, modifier)))
    }

    /// All of a type's qualifiers together make one substitution.
    fn qualified_type(&mut self) -> Option<NodeId> {
        let start = self.at;
        let present =
            [(b'r', Modifier::Restrict), (b'V', Modifier::Volatile), (b'K', Modifier::Const)]
                .map(|(code, modifier)| self.eat(code).then_some(modifier));
        if let [b'F', _] | [b'D', b'o' | b'O' | b'w' | b'x'] = self.peek_two() {
            self.at = start;
            return self.function_type();
        }
        let mut ty = self.ty()?;
        for modifier in present.into_iter().rev().flatten() {
            ty = self.add(Node::Modified(ty, modifier));
        }
        Some(ty)
    }

    /// The types that are rare, or not in standard C++.
    fn extended_type(&mut self) -> Option<NodeId> {
        let extension = match self.take()? {
            b'C' => self.add(Node::Word("_Complex")),
            b'G' => self.add(Node::Word("_Imaginary")),
            b'U' => self.simple_id()?,
            b'u' => return self.simple_id(),
            _ => match self.take()? {
                b'v' => {
                    self.eat(b'_');
                    let length = self.dimension()?;
                    self.add(Node::Enclosed("__vector(", length, ")"))
                }
                sign @ (b'B' | b'U') => {
                    let name = if sign == b'B' { "_BitInt(" } else { "unsigned _BitInt(" };
                    let bits = self.dimension()?;
                    return Some(self.add(Node::Enclosed(name, bits, ")")));
                }
                code @ (b'k' | b'K') => {
                    let placeholder = if code == b'k' { " auto" } else { " decltype(auto)" };
                    let concept = self.name()?.node;
                    return Some(self.add(Node::Enclosed("", concept, placeholder)));
                }
                _ => return None,
            },
        };
        let inner = self.ty()?;
        Some(self.add(Node::Modified(inner, Modifier::Extension(extension))))
    }

    fn sized_float(&mut self) -> Option<NodeId> {
        self.at += 2;
        let bits = self.number()?;
        let suffix = match self.take()? {
            b'_' => "",
            b'x' => "x",
            b'b' if bits == 16 => return Some(self.add(Node::Word("std::bfloat16_t"))),
            _ => return None,
        };
        let bits = self.add(Node::Number(bits));
        Some(self.add(Node::Enclosed("_Float", bits, suffix)))
    }

    fn array_type(&mut self) -> Option<NodeId> {
        self.expect(b'A')?;
        let length = if self.eat(b'_') { None } else { Some(self.dimension()?) };
        let element = self.ty()?;
        Some(self.add(Node::Array { element, length }))
    }

    /// A number or an expression, and the `_` after it.
    fn dimension(&mut self) -> Option<NodeId> {
        let length = match self.digits() {
            "" => self.expression()?,
            digits => self.add(Node::Word(digits)),
        };
        self.expect(b'_')?;
        Some(length)
    }

    fn function_type(&mut self) -> Option<NodeId> {
        let start = self.open_lists.len();
        self.function_qualifiers()?;
        self.expect(b'F')?;
        // `extern "C"`
        self.eat(b'Y');
        let result = Some(self.ty()?);
        let parameters = self.parameters(false)?;
        self.ref_qualifier();
        self.expect(b'E')?;
        let qualifiers = self.close_list(start);
        Some(self.add(Node::FunctionType { result, parameters, qualifiers }))
    }

    /// Adds to the open list. They are printed in the reverse of their order in the symbol.
    pub(super) fn function_qualifiers(&mut self) -> Option<()> {
        let start = self.open_lists.len();
        loop {
            let qualifier = if self.eat(b'K') {
                Node::Word(" const")
            } else if self.eat(b'V') {
                Node::Word(" volatile")
            } else if self.eat(b'r') {
                Node::Word(" restrict")
            } else if self.eat_two(b"Dx") {
                Node::Word(" transaction_safe")
            } else if self.eat_two(b"Do") {
                Node::Word(" noexcept")
            } else if self.eat_two(b"DO") {
                let condition = self.expression()?;
                self.expect(b'E')?;
                Node::Enclosed(" noexcept(", condition, ")")
            } else if self.eat_two(b"Dw") {
                Node::EnclosedList(" throw(", self.list_until(b'E', Self::ty)?, ")")
            } else {
                self.open_lists[start..].reverse();
                return Some(());
            };
            let qualifier = self.add(qualifier);
            self.open_lists.push(qualifier);
        }
    }

    /// Adds to the open list.
    pub(super) fn ref_qualifier(&mut self) {
        let sign = match self.peek() {
            b'R' => " &",
            b'O' => " &&",
            _ => return,
        };
        self.at += 1;
        let qualifier = self.add(Node::Word(sign));
        self.open_lists.push(qualifier);
    }

    /// One type or more, of which a sole `void` means none.
    pub(super) fn parameters(&mut self, has_explicit_object: bool) -> Option<List> {
        let start = self.open_lists.len();
        while !matches!(self.peek_two(), [0 | b'E' | b'.' | b'Q', _] | [b'R' | b'O', b'E']) {
            let parameter = self.ty()?;
            self.open_lists.push(parameter);
        }
        match self.open_lists[start..] {
            [] => return None,
            [only] if matches!(self.tree[only], Node::Word("void")) => {
                self.open_lists.pop();
            }
            [object, ..] if has_explicit_object => {
                self.open_lists[start] = self.add(Node::Enclosed("this ", object, ""));
            }
            _ => {}
        }
        Some(self.close_list(start))
    }

    pub(super) fn decltype(&mut self) -> Option<NodeId> {
        self.at += 2;
        let expression = self.expression()?;
        self.expect(b'E')?;
        Some(self.add(Node::Enclosed("decltype (", expression, ")")))
    }

    pub(super) fn template_parameter(&mut self) -> Option<NodeId> {
        self.expect(b'T')?;
        let level = if self.eat(b'L') { self.index()? } else { 0 };
        let index = self.index()?;
        Some(self.add(Node::TemplateParameter { level, index }))
    }

    pub(super) fn is_at_declaration(&self) -> bool {
        matches!(self.peek_two(), [b'T', b'y' | b'k' | b'n' | b't' | b'p'])
    }

    pub(super) fn template_parameter_declaration(&mut self) -> Option<NodeId> {
        self.descend(|parser| {
            let (kind, prefix) = match &parser.take_two()? {
                b"Ty" => (parser.add(Node::Word("typename")), "$T"),
                b"Tk" => (parser.name()?.node, "$T"),
                b"Tn" => (parser.ty()?, "$N"),
                b"Tt" => (parser.template_template_parameter()?, "$TT"),
                b"Tp" => {
                    let element = parser.template_parameter_declaration()?;
                    let Node::Declaration { kind, prefix } = parser.tree[element] else {
                        return None;
                    };
                    (parser.add(Node::Enclosed("", kind, "...")), prefix)
                }
                _ => return None,
            };
            Some(parser.add(Node::Declaration { kind, prefix }))
        })
    }

    fn template_template_parameter(&mut self) -> Option<NodeId> {
        let parameters = self.list_until(b'E', |parser| {
            let declaration = parser.template_parameter_declaration()?;
            parser.requires_clause()?;
            Some(declaration)
        })?;
        Some(self.add(Node::EnclosedList("template<", parameters, "> class")))
    }

    /// An identifier, with its template arguments if it has any.
    pub(super) fn simple_id(&mut self) -> Option<NodeId> {
        let name = self.source_name()?;
        self.with_arguments(name)
    }

    /// A name with the template arguments that follow, if any do.
    pub(super) fn with_arguments(&mut self, name: NodeId) -> Option<NodeId> {
        if !self.eat(b'I') {
            return Some(name);
        }
        let outer = (self.class_name, std::mem::take(&mut self.in_conversion));
        let start = self.open_lists.len();
        while !matches!(self.peek(), b'E' | b'Q') {
            let argument = self.template_argument()?;
            self.open_lists.push(argument);
        }
        self.template_constraint = self.requires_clause()?;
        self.expect(b'E')?;
        (self.class_name, self.in_conversion) = outer;
        let arguments = self.close_list(start);
        Some(self.add(Node::Template(name, arguments)))
    }

    pub(super) fn template_argument(&mut self) -> Option<NodeId> {
        self.descend(|parser| {
            // An argument may follow the declaration of its parameter, which is not shown.
            if parser.is_at_declaration() {
                parser.template_parameter_declaration()?;
            }
            match parser.peek() {
                b'L' => parser.literal(),
                b'X' => {
                    parser.at += 1;
                    let expression = parser.expression()?;
                    parser.expect(b'E')?;
                    Some(expression)
                }
                // GCC used to start a pack with `I`.
                b'J' | b'I' => {
                    parser.at += 1;
                    let elements = parser.list_until(b'E', Self::template_argument)?;
                    Some(parser.add(Node::Pack(elements)))
                }
                _ => parser.ty(),
            }
        })
    }
}
