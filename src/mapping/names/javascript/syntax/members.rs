//! Classes and object literals.

use super::outline::DefinitionKind;
use super::parser::{Binding, Head, Parser};
use super::tokens::Kind;

/// What a member is part of.
#[derive(Clone, Copy)]
enum Owner {
    Class(Head),
    Object { name: Option<usize> },
}

impl Parser<'_> {
    pub fn class(&mut self, binding: Option<Binding>, declared: usize) {
        let mut head =
            Head { kind: DefinitionKind::Class, declared, ..Head::bound(binding, self.at) };
        self.skip();
        if !matches!(self.word(self.at), "" | "extends" | "implements") {
            head.runtime_name = Some(self.part(self.at, None));
            // Compilers write `var Path = class _Path`.
            if !binding.is_some_and(|it| it.is_variable) {
                head.name = head.runtime_name;
            }
            self.skip();
        }
        self.define(head, |parser| {
            parser.heritage();
            let body = parser.at;
            if parser.next() == Kind::Open(b'{') {
                parser.with_this(head.name, |it| it.within(|it| it.member(Owner::Class(head))));
            }
            body
        });
    }

    /// Takes all between a class's name and its body.
    fn heritage(&mut self) {
        while !self.is_at_end() {
            match self.next() {
                Kind::Open(b'{') | Kind::Sign(b';') => return,
                Kind::Open(b'(') => self.list(),
                Kind::Sign(b'<') if self.type_arguments() => {}
                _ if self.word(self.at) == "class" => self.class(None, self.at),
                _ => self.skip(),
            }
        }
    }

    pub fn object(&mut self, name: Option<usize>) {
        self.within(|parser| parser.member(Owner::Object { name }));
    }

    fn member(&mut self, owner: Owner) {
        if self.next() == Kind::Ellipsis {
            return self.expression(None);
        }
        self.decorators();
        let start = self.at;
        let kind = self.modifiers();
        let key = self.at;
        match self.next() {
            Kind::Open(b'{') => return self.block(),
            Kind::Word | Kind::Literal | Kind::Open(b'[') => self.skip(),
            _ => return,
        }
        let owner_name = match owner {
            Owner::Class(head) => head.name,
            Owner::Object { name } => name,
        };
        self.eat(Kind::Sign(b'?'));
        if matches!(self.next(), Kind::Open(b'(') | Kind::Sign(b'<')) {
            let name = Some(self.part(key, owner_name));
            let runtime_name = match owner {
                Owner::Class(class) if self.word(key) == "constructor" => class.runtime_name,
                _ => name,
            };
            let head = Head { kind, declared: start, start, name, runtime_name };
            return self.with_this(owner_name, |parser| parser.parameters_and_body(head));
        }
        if matches!(owner, Owner::Class(_)) {
            self.annotation();
        }
        if self.eat(Kind::Sign(b':')) || self.eat(Kind::Sign(b'=')) {
            let name = self.part(key, owner_name);
            self.expression(Some(Binding { name, declared: start, is_variable: false }));
        }
    }

    /// Takes the words before a member's key, and gives what they make of a method.
    fn modifiers(&mut self) -> DefinitionKind {
        let mut kind = DefinitionKind::Function;
        while matches!(
            self.kind(self.at + 1),
            Kind::Word | Kind::Literal | Kind::Open(b'[' | b'{') | Kind::Sign(b'*')
        ) {
            match self.word(self.at) {
                "get" => kind = DefinitionKind::Getter,
                "set" => kind = DefinitionKind::Setter,
                "static" | "async" | "accessor" | "public" | "private" | "protected"
                | "readonly" | "abstract" | "override" | "declare" => {}
                _ => break,
            }
            self.skip();
        }
        self.eat(Kind::Sign(b'*'));
        kind
    }
}
