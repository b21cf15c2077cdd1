//! The state of a parser that accepts any tokens, and the definitions that it collects.
//!
//! It never goes back, and looks only a bounded way ahead. Its rules are in `statements`,
//! `expressions`, `members` and `types`. None of them takes a closing bracket that it did not open.

use super::outline::{Definition, DefinitionKind, Outline, Part};
use super::tokens::{Dialect, Kind, Token};

/// What is nested deeper is passed over, which bounds the stack.
const MAX_DEPTH: usize = 200;

/// The variable, property or export that a value is given to.
#[derive(Clone, Copy)]
pub struct Binding {
    /// The last part of its name.
    pub name: usize,
    /// The index of the first token of its declaration.
    pub declared: usize,
    pub is_variable: bool,
}

/// What comes before a function's parameters or a class's body.
#[derive(Clone, Copy)]
pub struct Head {
    pub kind: DefinitionKind,
    /// The indices of tokens, as [`Definition`] has their offsets.
    pub declared: usize,
    pub start: usize,
    pub name: Option<usize>,
    pub runtime_name: Option<usize>,
}

impl Head {
    /// That of a function that is named by its binding, if it has one.
    pub fn bound(binding: Option<Binding>, start: usize) -> Self {
        let (declared, name) = binding.map_or((start, None), |it| (it.declared, Some(it.name)));
        Self { kind: DefinitionKind::Function, declared, start, name, runtime_name: name }
    }
}

pub struct Parser<'a> {
    text: &'a str,
    tokens: &'a [Token],
    pub dialect: Dialect,
    /// The index of the next token.
    pub at: usize,
    /// The name of the class or object that `this` is.
    pub this: Option<usize>,
    depth: usize,
    enclosing: Option<usize>,
    outline: Outline,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, tokens: &'a [Token], dialect: Dialect) -> Self {
        let outline = Outline::default();
        Self { text, tokens, dialect, at: 0, this: None, depth: 0, enclosing: None, outline }
    }

    pub fn program(mut self) -> Outline {
        self.repeat(Self::statement);
        self.outline
    }

    pub fn kind(&self, index: usize) -> Kind {
        self.tokens.get(index).map_or(Kind::End, |token| token.kind)
    }

    pub fn next(&self) -> Kind {
        self.kind(self.at)
    }

    pub fn starts_line(&self, index: usize) -> bool {
        self.tokens.get(index).is_some_and(|token| token.starts_line)
    }

    /// A token's text if it is a word, and else nothing.
    pub fn word(&self, index: usize) -> &'a str {
        match self.tokens.get(index) {
            Some(token) if token.kind == Kind::Word => {
                &self.text[token.start as usize..token.end as usize]
            }
            _ => "",
        }
    }

    /// The index after a token and all that it opens.
    pub fn after(&self, index: usize) -> usize {
        self.tokens.get(index).map_or(index, |token| index.max(token.partner as usize)) + 1
    }

    pub fn is_at_end(&self) -> bool {
        matches!(self.next(), Kind::Close | Kind::End)
    }

    pub fn skip(&mut self) {
        if !self.is_at_end() {
            self.at = self.after(self.at);
        }
    }

    pub fn eat(&mut self, kind: Kind) -> bool {
        let is_next = self.next() == kind;
        if is_next {
            self.skip();
        }
        is_next
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.word(self.at) == word && self.eat(Kind::Word)
    }

    /// Applies a rule up to the closing bracket, and skips each token that it does not take.
    fn repeat(&mut self, mut rule: impl FnMut(&mut Self)) {
        while !self.is_at_end() {
            let before = self.at;
            rule(self);
            if self.at == before {
                self.skip();
            }
        }
    }

    /// Takes the brackets that open here, and applies a rule to all that they hold.
    pub fn within(&mut self, rule: impl FnMut(&mut Self)) {
        let after = self.after(self.at);
        self.at += 1;
        self.deeper(|parser| parser.repeat(rule));
        self.at = after;
    }

    pub fn deeper(&mut self, rule: impl FnOnce(&mut Self)) {
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            rule(self);
            self.depth -= 1;
        }
    }

    /// Makes a token, with all that it opens, the last part of a name.
    pub fn part(&mut self, index: usize, owner: Option<usize>) -> usize {
        let span = self.offset(index)..self.tokens[self.after(index) - 1].end as usize;
        self.outline.parts.push(Part { span, owner });
        self.outline.parts.len() - 1
    }

    pub fn part_text(&self, part: usize) -> &'a str {
        &self.text[self.outline.parts[part].span.clone()]
    }

    fn offset(&self, index: usize) -> usize {
        self.tokens.get(index).map_or(self.text.len(), |token| token.start as usize)
    }

    /// Adds a definition whose parameters are next. `rest` takes it to its end, and returns the
    /// index at which its body starts.
    pub fn define(&mut self, head: Head, rest: impl FnOnce(&mut Self) -> usize) {
        let Head { kind, declared, start, name, runtime_name } = head;
        let parameters = if kind == DefinitionKind::Class { start } else { self.at };
        let [declared, start, parameters] = [declared, start, parameters].map(|it| self.offset(it));
        let (index, parent) = (self.outline.definitions.len(), self.enclosing);
        let declared = declared.max(self.outline.definitions.last().map_or(0, |it| it.declared));
        let (body, end) = (start, start);
        let definition =
            Definition { kind, declared, start, parameters, body, end, name, runtime_name, parent };
        self.outline.definitions.push(definition);

        self.enclosing = Some(index);
        let mut body = self.at;
        self.deeper(|parser| body = rest(parser));
        self.enclosing = parent;
        let end = self.tokens[..self.at].last().map_or(0, |token| token.end as usize);
        self.outline.definitions[index].body = self.offset(body).min(end);
        self.outline.definitions[index].end = end;
    }

    /// Applies a rule with another meaning of `this`.
    pub fn with_this(&mut self, this: Option<usize>, rule: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.this, this);
        rule(self);
        self.this = outer;
    }
}
