//! Statements and declarations.

use super::parser::{Binding, Parser};
use super::tokens::Kind;

impl Parser<'_> {
    /// Takes a statement, or the start of one that holds another.
    pub fn statement(&mut self) {
        self.decorators();
        let declared = self.at;
        let mut export = None;
        if self.eat_word("export") && self.word(self.at) == "default" {
            export = Some(Binding { name: self.part(self.at, None), declared, is_variable: false });
            self.skip();
        }
        self.decorators();
        while matches!(self.word(self.at), "declare" | "abstract") && self.is_followed_by_word() {
            self.skip();
        }
        match self.word(self.at) {
            "" if self.next() == Kind::Open(b'{') && export.is_none() => self.block(),
            "if" | "for" | "while" | "switch" | "catch" | "with" => {
                self.skip();
                self.eat_word("await");
                if self.next() == Kind::Open(b'(') {
                    self.within(Self::statement);
                }
            }
            "else" | "do" | "try" | "finally" => self.skip(),
            "return" | "throw" | "case" => {
                self.skip();
                if !self.starts_line(self.at) {
                    self.expression(None);
                }
            }
            "const" if self.word(self.at + 1) == "enum" => self.skip(),
            "var" | "let" | "const" => self.variables(declared),
            "using" if self.is_followed_by_word() => self.variables(declared),
            "function" => self.function(export, declared),
            "async" if self.word(self.at + 1) == "function" => self.function(export, declared),
            "class" => self.class(export, declared),
            "type" if self.dialect.has_types && self.is_followed_by_word() => self.type_alias(),
            "interface" if self.dialect.has_types && self.is_followed_by_word() => self.interface(),
            _ => self.expression(export),
        }
    }

    fn is_followed_by_word(&self) -> bool {
        self.kind(self.at + 1) == Kind::Word && !self.starts_line(self.at + 1)
    }

    pub fn block(&mut self) {
        self.within(Self::statement);
    }

    fn variables(&mut self, declared: usize) {
        self.skip();
        self.variable(declared);
        while self.eat(Kind::Sign(b',')) {
            self.variable(self.at);
        }
    }

    /// Takes a variable or a parameter: a name or a pattern, its type and its value.
    pub fn variable(&mut self, declared: usize) {
        let target = self.at;
        match self.next() {
            Kind::Word => self.skip(),
            Kind::Open(b'{') => self.object(None),
            Kind::Open(b'[') => self.list(),
            _ => return,
        }
        self.annotation();
        if self.eat(Kind::Sign(b'=')) {
            let name = (self.kind(target) == Kind::Word).then(|| self.part(target, None));
            self.expression(name.map(|name| Binding { name, declared, is_variable: true }));
        }
    }

    pub fn decorators(&mut self) {
        while self.eat(Kind::Sign(b'@')) {
            while self.eat(Kind::Word) && self.eat(Kind::Sign(b'.')) {}
            self.type_arguments();
            if self.next() == Kind::Open(b'(') {
                self.list();
            }
        }
    }
}
