//! Passing over TypeScript's types, which can look like functions and objects.

use super::parser::Parser;
use super::tokens::Kind;

/// How many tokens of one level a type or its arguments may have, which keeps the work linear.
const MAX_TYPE_TOKENS: usize = 500;

impl Parser<'_> {
    /// Takes the `: T`, `?: T` or `!: T` after a name, if there is one.
    pub fn annotation(&mut self) {
        if self.dialect.has_types {
            _ = self.eat(Kind::Sign(b'?')) || self.eat(Kind::Step);
        }
        self.at = self.after_annotation(self.at);
    }

    pub fn after_annotation(&self, index: usize) -> usize {
        let is_annotated = self.dialect.has_types && self.kind(index) == Kind::Sign(b':');
        if is_annotated { self.after_type(index + 1) } else { index }
    }

    /// Takes `as T` or `satisfies T`.
    pub fn cast(&mut self) -> bool {
        let is_cast = self.dialect.has_types
            && matches!(self.word(self.at), "as" | "satisfies")
            && !self.starts_line(self.at);
        if is_cast {
            self.at = self.after_type(self.at + 1);
        }
        is_cast
    }

    pub fn type_alias(&mut self) {
        self.at += 2;
        self.type_arguments();
        if self.eat(Kind::Sign(b'=')) {
            self.at = self.after_type(self.at);
        }
    }

    pub fn interface(&mut self) {
        while !self.is_at_end() && !self.eat(Kind::Open(b'{')) {
            if !self.type_arguments() {
                self.skip();
            }
        }
    }

    /// Takes `<T, U>`.
    pub fn type_arguments(&mut self) -> bool {
        self.after_type_arguments(self.at).map(|after| self.at = after).is_some()
    }

    /// Takes `<T, U>` after a value, unless these are comparisons.
    pub fn type_arguments_of_call(&mut self) -> bool {
        let Some(after) = self.after_type_arguments(self.at) else { return false };
        let ends_or_calls = matches!(
            self.kind(after),
            Kind::Open(b'(' | b'`') | Kind::Close | Kind::Sign(b';' | b',')
        );
        ends_or_calls && self.type_arguments()
    }

    pub fn after_type_arguments(&self, mut index: usize) -> Option<usize> {
        if !self.dialect.has_types || self.kind(index) != Kind::Sign(b'<') {
            return None;
        }
        let mut depth = 0;
        for _ in 0..MAX_TYPE_TOKENS {
            match self.kind(index) {
                Kind::Sign(b'<') => depth += 1,
                Kind::Sign(b'>') if depth == 1 => return Some(index + 1),
                Kind::Sign(b'>') => depth -= 1,
                Kind::Sign(b';' | b'+' | b'*' | b'/') | Kind::Operator => return None,
                Kind::Close | Kind::End => return None,
                _ => {}
            }
            index = self.after(index);
        }
        None
    }

    /// Whether the parentheses at an index are empty, or start with a parameter that has a type.
    pub fn has_typed_parameters(&self, open: usize) -> bool {
        let after_first = self.after(open + 1);
        match (self.kind(open + 1), self.kind(after_first)) {
            (Kind::Close | Kind::Ellipsis, _) | (_, Kind::Sign(b':')) => true,
            (_, Kind::Sign(b'?')) => self.kind(after_first + 1) == Kind::Sign(b':'),
            _ => false,
        }
    }

    fn after_type(&self, mut index: usize) -> usize {
        let (mut expects_type, mut conditionals) = (true, 0);
        for _ in 0..MAX_TYPE_TOKENS {
            if let Some(after) = self.after_type_arguments(index) {
                index = after;
                continue;
            }
            let is_on_same_line = !self.starts_line(index);
            match (expects_type, self.kind(index), self.word(index)) {
                (_, Kind::Sign(b'|' | b'&' | b'.'), _) => expects_type = true,
                (true, Kind::Sign(b'-'), _) => {}
                (true, _, "keyof" | "typeof" | "readonly" | "unique" | "infer" | "asserts") => {}
                (true, _, "new" | "abstract" | "import") => {}
                (true, Kind::Open(b'('), _) if self.starts_function_type(index) => {
                    index = self.after(index);
                }
                (true, Kind::Word | Kind::Literal | Kind::Open(_), _) => expects_type = false,
                (false, Kind::Open(b'['), _) if is_on_same_line => {}
                (false, _, "is") if is_on_same_line => expects_type = true,
                (false, _, "extends") => (expects_type, conditionals) = (true, conditionals + 1),
                (false, Kind::Sign(b'?'), _) if conditionals > 0 => expects_type = true,
                (false, Kind::Sign(b':'), _) if conditionals > 0 => {
                    (expects_type, conditionals) = (true, conditionals - 1);
                }
                _ => break,
            }
            index = self.after(index);
        }
        index
    }

    /// Tells `(a: A) => B` from a type in parentheses that an arrow function's own arrow follows.
    fn starts_function_type(&self, open: usize) -> bool {
        let after_first = self.kind(self.after(open + 1));
        self.kind(self.after(open)) == Kind::Arrow
            && (self.has_typed_parameters(open)
                || self.kind(open + 1) == Kind::Word
                    && matches!(after_first, Kind::Close | Kind::Sign(b',' | b'?')))
    }
}
