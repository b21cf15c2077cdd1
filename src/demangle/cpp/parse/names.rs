//! Names, with their scopes, and substitutions.

use super::{Parser, Position};
use crate::demangle::cpp::operators::Operator;
use crate::demangle::cpp::tree::{List, Node, NodeId};

/// A name, and what its mangling says of the function that it may belong to.
#[derive(Clone, Copy)]
pub struct Name {
    pub node: NodeId,
    /// A member function's `const` or `&`.
    pub qualifiers: List,
    pub has_explicit_object: bool,
    /// Constructors, destructors and conversions have no return type, even as templates.
    pub is_untyped: bool,
}

impl Name {
    fn plain(node: NodeId) -> Self {
        Self { node, qualifiers: List::default(), has_explicit_object: false, is_untyped: false }
    }
}

/// What a code such as `Ss` stands for.
struct Abbreviation {
    short: &'static str,
    /// The spelling before a constructor or destructor.
    whole: &'static str,
    class_name: &'static str,
}

fn abbreviation(code: u8) -> Option<Abbreviation> {
    let (short, whole, class_name) = match code {
        b'a' => ("std::allocator", "std::allocator", "allocator"),
        b'b' => ("std::basic_string", "std::basic_string", "basic_string"),
        b's' => (
            "std::string",
            "std::basic_string<char, std::char_traits<char>, std::allocator<char> >",
            "basic_string",
        ),
        b'i' => {
            ("std::istream", "std::basic_istream<char, std::char_traits<char> >", "basic_istream")
        }
        b'o' => {
            ("std::ostream", "std::basic_ostream<char, std::char_traits<char> >", "basic_ostream")
        }
        b'd' => (
            "std::iostream",
            "std::basic_iostream<char, std::char_traits<char> >",
            "basic_iostream",
        ),
        _ => return None,
    };
    Some(Abbreviation { short, whole, class_name })
}

impl<'s> Parser<'s> {
    pub(super) fn name(&mut self) -> Option<Name> {
        self.descend(|parser| match parser.peek() {
            b'N' => parser.nested_name(),
            b'Z' => parser.local_name(),
            _ => parser.unscoped_name(),
        })
    }

    /// The name of something that has no parameters to put its qualifiers after.
    pub(super) fn with_qualifiers(&mut self, name: Name) -> NodeId {
        if name.qualifiers.is_empty() {
            return name.node;
        }
        let qualifiers = self.add(Node::Sequence(name.qualifiers));
        self.sequence(&[name.node, qualifiers])
    }

    fn unscoped_name(&mut self) -> Option<Name> {
        let scope = self.eat_two(b"St").then(|| self.add(Node::Identifier("std")));
        let mut module = None;
        if self.peek() == b'S' {
            let known = self.substitution()?;
            if !self.is_module(known) {
                return scope.is_none().then_some(Name::plain(self.with_arguments(known)?));
            }
            module = Some(known);
        }
        let mut name = self.unqualified_name(scope, module)?;
        if self.peek() == b'I' {
            self.substitutions.push(name.node);
            name.node = self.with_arguments(name.node)?;
        }
        Some(name)
    }

    fn nested_name(&mut self) -> Option<Name> {
        self.expect(b'N')?;
        let has_explicit_object = self.eat(b'H');
        let start = self.open_lists.len();
        self.function_qualifiers()?;
        self.ref_qualifier();
        let qualifiers = self.close_list(start);

        let mut name: Option<Name> = None;
        loop {
            let scope = name.map(|name| name.node);
            let longer = match self.peek_two() {
                // The variable or member that a lambda initialises is a scope like any other.
                [b'M', _] if name.is_some() => {
                    self.at += 1;
                    continue;
                }
                [b'I', _] if !matches!(self.tree[scope?], Node::Template(..)) => {
                    Name { node: self.with_arguments(scope?)?, ..name? }
                }
                [b'T', _] if name.is_none() => Name::plain(self.template_parameter()?),
                [b'D', b't' | b'T'] if name.is_none() => Name::plain(self.decltype()?),
                [b'S', b't'] if name.is_none() => {
                    self.at += 2;
                    name = Some(Name::plain(self.add(Node::Identifier("std"))));
                    continue;
                }
                [b'S', _] => match self.substitution()? {
                    module if self.is_module(module) => {
                        self.unqualified_name(scope, Some(module))?
                    }
                    _ if name.is_some() => return None,
                    known => {
                        name = Some(Name::plain(known));
                        continue;
                    }
                },
                _ => self.unqualified_name(scope, None)?,
            };
            if self.eat(b'E') {
                return Some(Name { qualifiers, has_explicit_object, ..longer });
            }
            self.substitutions.push(longer.node);
            name = Some(longer);
        }
    }

    fn local_name(&mut self) -> Option<Name> {
        self.expect(b'Z')?;
        let mut function = self.encoding(Position::Scope)?;
        self.expect(b'E')?;
        let entity = if self.eat(b's') {
            Name::plain(self.add(Node::Identifier("string literal")))
        } else {
            if let [b'd', b'_' | b'0'..=b'9'] = self.peek_two() {
                self.at += 1;
                let argument = self.numbered("{default arg#")?;
                function = self.add(Node::Scoped(function, argument));
            }
            self.name()?
        };
        self.discriminator();
        Some(Name { node: self.add(Node::Local(function, entity.node)), ..entity })
    }

    /// Skips the number that tells local entities of one name apart: `_0`, or `__10_`.
    fn discriminator(&mut self) {
        match self.rest() {
            [b'_', b'0'..=b'9', ..] => {
                self.at += 1;
                self.digits();
            }
            [b'_', b'_', b'0'..=b'9', ..] => {
                self.at += 2;
                self.digits();
                self.eat(b'_');
            }
            _ => {}
        }
    }

    /// The name with its module and ABI tags, in a scope if there is one.
    pub(super) fn unqualified_name(
        &mut self,
        scope: Option<NodeId>,
        module: Option<NodeId>,
    ) -> Option<Name> {
        let module = self.module_name(module)?;
        let is_friend = self.eat(b'F');
        let code = self.peek_two();
        let mut node = match code {
            [b'0'..=b'9', _] => self.source_name()?,
            [b'L', _] => {
                self.at += 1;
                let name = self.source_name()?;
                self.discriminator();
                name
            }
            [b'a'..=b'z', _] => self.operator_name()?,
            [b'D', b'C'] => {
                self.at += 2;
                let bindings = self.list_until(b'E', Self::source_name)?;
                self.add(Node::EnclosedList("[", bindings, "]"))
            }
            [b'C' | b'D', _] => self.constructor_or_destructor()?,
            [b'U', _] => self.unnamed_type()?,
            _ => return None,
        };
        if let Some(module) = module {
            let module = self.add(Node::Enclosed("@", module, ""));
            node = self.sequence(&[node, module]);
        }
        node = self.with_abi_tags(node)?;
        if is_friend {
            node = self.add(Node::Enclosed("", node, "[friend]"));
        }
        if let Some(scope) = scope {
            node = self.add(Node::Scoped(scope, node));
        }
        let is_untyped = matches!(code, [b'C' | b'D', _] | [b'c', b'v']);
        Some(Name { is_untyped, ..Name::plain(node) })
    }

    /// `module` with the parts that follow here. The inner `None` says that there is no module.
    pub(super) fn module_name(&mut self, mut module: Option<NodeId>) -> Option<Option<NodeId>> {
        while self.eat(b'W') {
            let separator = if self.eat(b'P') { ":" } else { "." };
            let mut name = self.source_name()?;
            if let Some(outer) = module {
                let part = self.add(Node::Enclosed(separator, name, ""));
                name = self.sequence(&[outer, part]);
            }
            let longer = self.add(Node::Module(name));
            self.substitutions.push(longer);
            module = Some(longer);
        }
        Some(module)
    }

    pub(super) fn is_module(&self, node: NodeId) -> bool {
        matches!(self.tree[node], Node::Module(_))
    }

    fn with_abi_tags(&mut self, mut name: NodeId) -> Option<NodeId> {
        while self.eat(b'B') {
            let tag = self.identifier()?;
            let tag = self.add(Node::Word(tag));
            let tag = self.add(Node::Enclosed("[abi:", tag, "]"));
            name = self.sequence(&[name, tag]);
        }
        Some(name)
    }

    pub(super) fn source_name(&mut self) -> Option<NodeId> {
        let mut name = self.identifier()?;
        if let Some([b'.' | b'_' | b'$', b'N', ..]) = name.as_bytes().strip_prefix(b"_GLOBAL_") {
            name = "(anonymous namespace)";
        }
        self.class_name = Some(name);
        Some(self.add(Node::Identifier(name)))
    }

    fn identifier(&mut self) -> Option<&'s str> {
        let length = self.number()? as usize;
        let identifier = self.text.get(self.at..)?.get(..length)?;
        self.at += length;
        (length > 0).then_some(identifier)
    }

    fn operator_name(&mut self) -> Option<NodeId> {
        let node = match self.take_two()? {
            [b'c', b'v'] => {
                let outer = std::mem::replace(&mut self.in_conversion, true);
                let ty = self.ty()?;
                self.in_conversion = outer;
                Node::Conversion(ty)
            }
            [b'l', b'i'] => Node::Enclosed("operator\"\" ", self.source_name()?, ""),
            [b'v', b'0'..=b'9'] => Node::Enclosed("operator ", self.source_name()?, ""),
            code => Node::Operator(Operator::find(code)?),
        };
        Some(self.add(node))
    }

    fn constructor_or_destructor(&mut self) -> Option<NodeId> {
        let prefix = match self.take_two()? {
            [b'C', b'1'..=b'5'] => "",
            [b'D', b'0'..=b'5'] => "~",
            // An inherited constructor goes by the name of the base class.
            [b'C', b'I'] if matches!(self.take()?, b'1'..=b'5') => {
                self.ty()?;
                ""
            }
            _ => return None,
        };
        let class = self.add(Node::Identifier(self.class_name?));
        Some(self.add(Node::Enclosed(prefix, class, "")))
    }

    fn unnamed_type(&mut self) -> Option<NodeId> {
        match &self.take_two()? {
            b"Ut" => self.numbered("{unnamed type#"),
            b"Ub" => self.numbered("{block#"),
            b"Ul" => self.lambda(),
            _ => None,
        }
    }

    fn lambda(&mut self) -> Option<NodeId> {
        let start = self.open_lists.len();
        while self.is_at_declaration() {
            let declaration = self.template_parameter_declaration()?;
            self.open_lists.push(declaration);
        }
        let template_parameters = self.close_list(start);
        self.requires_clause()?;
        let parameters = self.parameters(false)?;
        self.requires_clause()?;
        self.expect(b'E')?;
        let number = self.index()?.checked_add(1)?;
        Some(self.add(Node::Lambda { template_parameters, parameters, number }))
    }

    /// `{unnamed type#1}` and the like.
    fn numbered(&mut self, opening: &'static str) -> Option<NodeId> {
        let number = self.index()?.checked_add(1)?;
        let number = self.add(Node::Number(number));
        Some(self.add(Node::Enclosed(opening, number, "}")))
    }

    /// An earlier part of the symbol, or a class of the standard library. `St` is not one.
    pub(super) fn substitution(&mut self) -> Option<NodeId> {
        self.expect(b'S')?;
        let Some(abbreviation) = abbreviation(self.peek()) else {
            let position = self.sequence_id()? as usize;
            return self.substitutions.get(position).copied();
        };
        self.at += 1;
        self.class_name = Some(abbreviation.class_name);
        let is_whole = matches!(self.peek_two(), [b'C' | b'D', b'0'..=b'5']);
        let text = if is_whole { abbreviation.whole } else { abbreviation.short };
        let class = self.add(Node::Word(text));
        let tagged = self.with_abi_tags(class)?;
        if tagged != class {
            self.substitutions.push(tagged);
        }
        Some(tagged)
    }
}
