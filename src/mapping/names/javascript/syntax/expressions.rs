//! Expressions, and the functions in them.

use super::parser::{Binding, Head, Parser};
use super::tokens::Kind;

/// How far an expression has come.
struct Progress {
    /// What the next operand is the value of.
    binding: Option<Binding>,
    /// Where the `a.b[c]` that ends here starts.
    chain: Option<usize>,
    /// The conditionals whose `:` has yet to come.
    conditionals: usize,
}

impl Parser<'_> {
    /// Takes brackets that hold a list of expressions.
    pub fn list(&mut self) {
        self.within(|parser| parser.expression(None));
    }

    /// Takes an expression, up to a comma or whatever else cannot go on with it.
    pub fn expression(&mut self, binding: Option<Binding>) {
        let mut progress = Progress { binding, chain: None, conditionals: 0 };
        loop {
            let binding = progress.binding.take();
            if self.starts_arrow(progress.conditionals > 0) {
                self.arrow(binding);
                if progress.conditionals == 0 || !self.eat(Kind::Sign(b':')) {
                    return;
                }
                progress.conditionals -= 1;
            } else if !self.prefix() {
                progress.chain = (self.next() == Kind::Word).then_some(self.at);
                if !self.operand(binding) {
                    return;
                }
                self.suffixes(&mut progress);
                if !self.operator(&mut progress) {
                    return;
                }
            }
        }
    }

    fn prefix(&mut self) -> bool {
        match self.next() {
            Kind::Sign(b'<') if self.type_arguments() => return true,
            Kind::Sign(b'@') => {
                self.decorators();
                return true;
            }
            Kind::Sign(b'!' | b'~' | b'+' | b'-' | b'*' | b'<' | b'>')
            | Kind::Step
            | Kind::Operator
            | Kind::Ellipsis => {}
            Kind::Word if self.kind(self.at + 1) == Kind::Sign(b'.') => return false,
            _ => match self.word(self.at) {
                "new" | "typeof" | "void" | "delete" | "await" | "yield" => {}
                _ => return false,
            },
        }
        self.skip();
        true
    }

    fn operand(&mut self, binding: Option<Binding>) -> bool {
        match (self.next(), self.word(self.at)) {
            (_, "function") => self.function_value(binding),
            (_, "async") if self.word(self.at + 1) == "function" => self.function_value(binding),
            (_, "class") => self.class(binding, binding.map_or(self.at, |it| it.declared)),
            (Kind::Open(b'{'), _) => self.object(binding.map(|it| it.name)),
            (Kind::Open(b'('), _) => {
                let mut binding = binding.filter(|_| self.is_sole_value());
                self.within(|parser| parser.expression(binding.take()));
            }
            (Kind::Open(_), _) => self.list(),
            (Kind::Word | Kind::Literal, _) => self.skip(),
            _ => return false,
        }
        true
    }

    /// Whether the parentheses here hold one value, which is not used on the spot.
    fn is_sole_value(&self) -> bool {
        let after = self.after(self.at);
        let next = |&it: &usize| Some(self.after_type_arguments(it).unwrap_or(self.after(it)));
        let inside = std::iter::successors(Some(self.at + 1), next);
        !self.is_used_at(after)
            && inside.take_while(|&it| it < after).all(|it| self.kind(it) != Kind::Sign(b','))
    }

    /// Whether the value before this token is called, or has a property read.
    fn is_used_at(&self, index: usize) -> bool {
        matches!(self.kind(index), Kind::Open(b'(' | b'[') | Kind::Sign(b'.'))
    }

    fn suffixes(&mut self, progress: &mut Progress) {
        loop {
            match self.next() {
                Kind::Sign(b'.') => {
                    self.skip();
                    progress.chain.get_or_insert(self.at);
                    self.eat(Kind::Word);
                }
                Kind::Open(b'[') => self.list(),
                Kind::Open(b'(' | b'`') => {
                    progress.chain = None;
                    self.list();
                }
                Kind::Step if !self.starts_line(self.at) => self.skip(),
                Kind::Sign(b'<') if self.type_arguments_of_call() => {}
                Kind::Word if self.cast() => {}
                _ => return,
            }
        }
    }

    /// Takes what joins two operands.
    fn operator(&mut self, progress: &mut Progress) -> bool {
        match self.next() {
            Kind::Sign(b'=') => {
                progress.binding = progress.chain.and_then(|start| self.assigned(start));
            }
            Kind::Sign(b'?') => progress.conditionals += 1,
            Kind::Sign(b':') if progress.conditionals > 0 => progress.conditionals -= 1,
            Kind::Sign(b',' | b';' | b':' | b'@' | b'!' | b'~') => return false,
            Kind::Sign(_) | Kind::Operator => {}
            Kind::Word if matches!(self.word(self.at), "in" | "instanceof") => {}
            _ => return false,
        }
        self.skip();
        true
    }

    /// The binding that the tokens from `start` to here spell, as `Path.prototype.length` does.
    fn assigned(&mut self, start: usize) -> Option<Binding> {
        let (mut name, mut index) = (None, start);
        while index < self.at {
            match (self.kind(index), self.word(index)) {
                (_, "this") if index == start => name = self.this,
                (_, "prototype") if index > start => {}
                (Kind::Word | Kind::Open(b'['), _) => name = Some(self.part(index, name)),
                _ => {}
            }
            index = self.after(index);
        }
        Some(Binding { name: name?, declared: start, is_variable: false })
    }

    fn function_value(&mut self, binding: Option<Binding>) {
        // In `x = function () {}()` the variable gets the result, not the function.
        let ahead = std::iter::successors(Some(self.at), |&it| Some(self.after(it)));
        let body = ahead.take(6).find(|&it| self.kind(it) == Kind::Open(b'{'));
        let is_used = body.is_some_and(|body| self.is_used_at(self.after(body)));
        let binding = if is_used { None } else { binding };
        self.function(binding, binding.map_or(self.at, |it| it.declared));
    }

    /// Takes what starts with `function` or `async function`.
    pub fn function(&mut self, binding: Option<Binding>, declared: usize) {
        let mut head = Head { declared, ..Head::bound(binding, self.at) };
        self.eat_word("async");
        self.skip();
        self.eat(Kind::Sign(b'*'));
        if self.next() == Kind::Word {
            let own = self.part(self.at, None);
            head.runtime_name = Some(own);
            // `Path.prototype.length = function length` says more by its binding.
            if head.name.is_none_or(|bound| self.part_text(bound) != self.part_text(own)) {
                head.name = Some(own);
            }
            self.skip();
        }
        self.with_this(None, |parser| parser.parameters_and_body(head));
    }

    /// Takes the rest of a function or method. A signature that has no body defines nothing.
    pub fn parameters_and_body(&mut self, head: Head) {
        self.type_arguments();
        if self.next() != Kind::Open(b'(') {
            return;
        }
        let body = self.after_annotation(self.after(self.at));
        if self.kind(body) != Kind::Open(b'{') {
            self.at = body;
            return;
        }
        self.define(head, |parser| {
            parser.within(Self::parameter);
            parser.at = body;
            parser.block();
            body
        });
    }

    fn parameter(&mut self) {
        self.decorators();
        self.variable(self.at);
    }

    fn starts_arrow(&self, is_in_conditional: bool) -> bool {
        let mut index = self.at;
        if self.kind(index + 1) != Kind::Arrow && self.word(index) == "async" {
            index += 1;
        }
        index = self.after_type_arguments(index).unwrap_or(index);
        let after = self.after(index);
        match (self.kind(index), self.kind(after)) {
            (Kind::Word | Kind::Open(b'('), Kind::Arrow) => true,
            // In `a ? (b) : c => d` the colon starts no type.
            (Kind::Open(b'('), Kind::Sign(b':')) => {
                self.kind(self.after_annotation(after)) == Kind::Arrow
                    && (!is_in_conditional || self.has_typed_parameters(index))
            }
            _ => false,
        }
    }

    fn arrow(&mut self, binding: Option<Binding>) {
        let head = Head::bound(binding, self.at);
        if self.kind(self.at + 1) != Kind::Arrow {
            self.eat_word("async");
        }
        self.type_arguments();
        self.define(head, |parser| {
            if !parser.eat(Kind::Word) {
                parser.within(Self::parameter);
            }
            parser.annotation();
            parser.eat(Kind::Arrow);
            let body = parser.at;
            if parser.next() == Kind::Open(b'{') {
                parser.block();
            } else {
                parser.expression(None);
            }
            body
        });
    }
}
