//! The declarations in a Vala file, and the C functions that valac makes of each.

use std::ops::RangeInclusive;

use foldhash::HashMap;

use super::tokens::{Token, tokens, top_level};
use crate::demangle::vala::{self, Symbols};

/// Scopes that are nested more deeply are passed over.
const MAX_NESTING: usize = 32;
const TYPE_KEYWORDS: &[&str] = &["class", "interface", "struct", "enum", "errordomain"];

pub struct Declaration {
    /// The namespaces and types around it.
    pub scope: String,
    pub name: String,
    pub lines: RangeInclusive<u32>,
    /// The line of its type, to which valac puts some of the code that it writes for a member.
    pub type_line: u32,
}

#[derive(Default)]
pub struct Outline {
    pub declarations: Vec<Declaration>,
    /// The declaration and the role of each C function that valac may have written.
    symbols: HashMap<String, (usize, &'static str)>,
    pub lambdas: Vec<RangeInclusive<u32>>,
}

/// A namespace or a type.
#[derive(Clone, Default)]
struct Scope<'a> {
    path: String,
    /// What the C names of its members start with.
    prefix: String,
    /// Empty for a namespace.
    keyword: &'a str,
    name: &'a str,
    line: u32,
    depth: usize,
}

/// A declaration in its parts.
struct Member<'t, 'a> {
    attributes: &'t [Token<'a>],
    /// Up to the body or the `;`.
    head: &'t [Token<'a>],
    /// Between the braces.
    body: Option<&'t [Token<'a>]>,
    last_line: u32,
}

impl Outline {
    pub fn read(text: &str) -> Self {
        let tokens = tokens(text);
        let mut outline = Self { lambdas: lambdas(&tokens), ..Self::default() };
        outline.add_members(&tokens, &Scope::default());
        outline
    }

    pub fn find(&self, symbol: &str) -> Option<(&Declaration, &'static str)> {
        self.symbols.get(symbol).map(|&(index, role)| (&self.declarations[index], role))
    }

    fn add_members(&mut self, tokens: &[Token], scope: &Scope) {
        for member in members(tokens) {
            if let Some(inner) = member.as_scope(scope) {
                self.add_scope(&member, &inner, scope);
            } else if member.has("delegate") || member.has("=") {
                // Neither has code of its own.
            } else if let Some(at) = member.parameters() {
                self.add_method(&member, &member.head[..at], scope);
            } else if let (Some(body), Some(last)) = (member.body, member.head.last()) {
                if last.text != "construct" {
                    self.add_property(&member, last, body, scope);
                } else if member.head.len() == 1 {
                    let symbols = vec![(format!("{}constructor", scope.prefix), "")];
                    self.add(scope, "construct", last.line..=member.last_line, symbols);
                }
            }
        }
    }

    fn add_scope(&mut self, member: &Member, inner: &Scope, outer: &Scope) {
        if inner.depth < MAX_NESTING {
            self.add_members(member.body.unwrap_or_default(), inner);
        }
        if !inner.keyword.is_empty() {
            let scope = inner.path.rsplit_once('.').map_or("", |(scope, _)| scope);
            let scope = Scope { path: scope.into(), ..outer.clone() };
            self.add(
                &scope,
                inner.name,
                inner.line..=member.last_line,
                vala::of_type(&inner.prefix),
            );
        }
    }

    /// `head` ends before the parameters.
    fn add_method(&mut self, member: &Member, head: &[Token], scope: &Scope) {
        // Type parameters follow the name.
        let head = match head.last() {
            Some(last) if last.text == ">" => {
                &head[..head.iter().rposition(|it| it.text == "<").unwrap_or(0)]
            }
            _ => head,
        };
        let Some((name, before)) =
            head.split_last().and_then(|(it, before)| Some((it.name()?, before)))
        else {
            return;
        };
        let lines = member.head[0].line..=member.last_line;
        let prefix = &scope.prefix;
        let body = |symbol: String| vala::of_body(&symbol, member.has("async"));
        let with_role = |symbols: Symbols, role| symbols.into_iter().map(move |(it, _)| (it, role));
        let constructor_suffix = match before {
            [.., tilde] if tilde.text == "~" => {
                let symbols =
                    vec![(format!("{prefix}finalize"), ""), (format!("{prefix}free"), "")];
                return self.add(scope, &format!("~{name}"), lines, symbols);
            }
            [.., class, dot] if dot.text == "." && class.name() == Some(scope.name) => {
                Some(format!("_{name}"))
            }
            _ if name == scope.name && !scope.keyword.is_empty() => Some(String::new()),
            _ => None,
        };
        let symbol = |default: String| member.attribute("cname").map_or(default, str::to_owned);
        let symbols = match constructor_suffix {
            Some(suffix) if scope.keyword == "struct" => {
                body(symbol(format!("{prefix}init{suffix}")))
            }
            Some(suffix) => {
                let new = with_role(body(symbol(format!("{prefix}new{suffix}"))), "new");
                body(format!("{prefix}construct{suffix}")).into_iter().chain(new).collect()
            }
            None => {
                let own = body(symbol(vala::method_name(prefix, name)));
                member.with_implementation(own, body(format!("{prefix}real_{name}")))
            }
        };
        self.add(scope, name, lines, symbols);
    }

    fn add_property(&mut self, property: &Member, name: &Token, body: &[Token], scope: &Scope) {
        let Some(name) = name.name() else { return };
        for accessor in members(body) {
            let verb = if accessor.has("get") { "get" } else { "set" };
            if accessor.has(verb) || accessor.has("construct") {
                let symbol = |real| vec![(format!("{}{real}{verb}_{name}", scope.prefix), "")];
                let symbols = property.with_implementation(symbol(""), symbol("real_"));
                let lines = accessor.head[0].line..=accessor.last_line;
                self.add(scope, &format!("{name}.{verb}"), lines, symbols);
            }
        }
    }

    /// A function that valac surely wrote as a body is preferred to one that it may have written.
    fn add(&mut self, scope: &Scope, name: &str, lines: RangeInclusive<u32>, symbols: Symbols) {
        for (place, (symbol, role)) in symbols.into_iter().enumerate() {
            let entry = (self.declarations.len(), role);
            if place == 0 && role.is_empty() {
                self.symbols.insert(symbol, entry);
            } else {
                self.symbols.entry(symbol).or_insert(entry);
            }
        }
        let (type_line, scope) = (scope.line, scope.path.clone());
        self.declarations.push(Declaration { scope, name: name.into(), lines, type_line });
    }
}

impl<'a> Member<'_, 'a> {
    fn has(&self, word: &str) -> bool {
        top_level(self.head).any(|at| self.head[at].text == word)
    }

    /// Where the parameters start. A result type may be in parentheses too.
    fn parameters(&self) -> Option<usize> {
        let is_array = |at: usize| {
            self.head.get(at + self.head[at].reach + 1).is_some_and(|it| it.text == "[")
        };
        top_level(self.head).find(|&at| self.head[at].text == "(" && !is_array(at))
    }

    /// The string that an attribute such as `[CCode (cname = "f")]` gives for a key.
    fn attribute(&self, key: &str) -> Option<&'a str> {
        let assignment =
            self.attributes.windows(3).find(|it| it[0].text == key && it[1].text == "=");
        assignment?[2].text.strip_prefix('"')?.strip_suffix('"')
    }

    /// The body of a member that is called through a table is a second function.
    fn with_implementation(&self, own: Symbols, real: Symbols) -> Symbols {
        if self.has("override") {
            return real;
        }
        let dispatches = ["abstract", "virtual", "signal"].iter().any(|word| self.has(word));
        let own = own
            .into_iter()
            .map(|(symbol, role)| (symbol, if dispatches { "dispatch" } else { role }));
        own.chain(real).collect()
    }

    fn as_scope(&self, outer: &Scope) -> Option<Scope<'a>> {
        let is_keyword = |it: &Token| it.text == "namespace" || TYPE_KEYWORDS.contains(&it.text);
        let at = self.head.iter().position(is_keyword)?;
        let (keyword, rest) = (self.head[at].text, &self.head[at + 1..]);
        let length = rest.iter().position(|it| [":", "<"].contains(&it.text)).unwrap_or(rest.len());
        // `class` is also a modifier of members.
        if self.body.is_none() || self.parameters().is_some() || rest.first()?.text == "construct" {
            return None;
        }
        let parts = rest[..length].split(|it| it.text == ".");
        let names = parts.map(|part| if let [name] = part { name.name() } else { None });
        let names: Vec<_> = names.collect::<Option<_>>()?;
        let (&name, namespaces) = names.split_last()?;

        let is_class = ["class", "interface"].contains(&keyword);
        let given = match self.attribute("lower_case_cprefix") {
            None if is_class || keyword == "struct" => self.attribute("cprefix"),
            given => given,
        };
        let own = match self.attribute("lower_case_csuffix") {
            Some(suffix) => suffix.into(),
            None if is_class => vala::lower_case_of_class(name),
            None => vala::lower_case(name),
        };
        let between: String = namespaces.iter().map(|name| vala::lower_case(name) + "_").collect();
        let dot = if outer.path.is_empty() { "" } else { "." };
        Some(Scope {
            path: format!("{}{dot}{}", outer.path, names.join(".")),
            prefix: given.map_or(format!("{}{between}{own}_", outer.prefix), str::to_owned),
            keyword: if keyword == "namespace" { "" } else { keyword },
            name,
            line: self.head[0].line,
            depth: outer.depth + 1,
        })
    }
}

/// The declarations in a scope or a property. Each ends with `;` or with its body.
fn members<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<Member<'t, 'a>> {
    let (mut members, mut start, mut head) = (Vec::new(), 0, 0);
    for at in top_level(tokens) {
        let Token { text, reach, .. } = tokens[at];
        let end = at + reach;
        if text == "[" && at == head {
            head = end + 1;
        } else if text == ";" || text == "{" && reach > 0 {
            if at > head {
                members.push(Member {
                    attributes: &tokens[start..head],
                    head: &tokens[head..at],
                    body: (text == "{").then(|| &tokens[at + 1..end]),
                    last_line: tokens[end].line,
                });
            }
            (start, head) = (end + 1, end + 1);
        }
    }
    members
}

/// The lines of each lambda, from its parameters to the end of its block or expression.
fn lambdas(tokens: &[Token]) -> Vec<RangeInclusive<u32>> {
    /// An expression that is longer is taken to end here.
    const MAX_TOKENS: usize = 256;
    let arrows = (1..tokens.len()).filter(|&at| tokens[at].text == "=>");
    let lines = |arrow: usize| {
        let opens_parameters =
            |&at: &usize| at + tokens[at].reach == arrow - 1 && tokens[at].reach > 0;
        let first =
            (arrow.saturating_sub(MAX_TOKENS)..arrow).rfind(opens_parameters).unwrap_or(arrow - 1);
        let body = &tokens[arrow..];
        let is_inside = |&at: &usize| ![",", ";", ")", "]", "}"].contains(&body[at].text);
        let last = top_level(body).take(MAX_TOKENS).take_while(is_inside).last().unwrap_or(0);
        tokens[first].line..=body[last + body[last].reach].line
    };
    arrows.map(lines).collect()
}

#[cfg(test)]
mod tests {
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    use super::Outline;

    #[test]
    fn any_text_is_safe() {
        let rng_seed = RngSeed::Fixed(1);
        let config =
            Config { cases: 400, rng_seed, failure_persistence: None, ..Config::default() };
        let text =
            r#"(class |namespace |A |get |construct |=>|/\*|"""|[(){}\[\];.<>~=/"'@é\\\n]){0,30}"#;
        let property = |text: String| {
            let last_line = text.split('\n').count() as u32;
            for declaration in Outline::read(&text).declarations {
                assert!(!declaration.lines.is_empty() && *declaration.lines.end() <= last_line);
            }
            Ok(())
        };
        TestRunner::new(config).run(&text, property).unwrap();
    }
}
