//! The lines at which a Scheme file defines its procedures, which its C does not say.

use std::ops::Range;

use bstr::ByteSlice;
use foldhash::HashMap;

use crate::mapping::names::generated_c::scan::literal;

/// The lines that each name is defined at, up to the end of the definition.
#[derive(Default)]
pub struct Definitions(HashMap<String, Vec<Form>>);

struct Form {
    lines: Range<u32>,
    is_nested: bool,
}

impl Definitions {
    pub fn read(text: &[u8]) -> Self {
        let text = text.to_str_lossy();
        let tokens = tokens(&text);
        let mut definitions = Self::default();
        // The open lists, with the name and line of those that are definitions.
        let (mut open, mut depth) = (Vec::new(), 0);
        for (at, &(token, line)) in tokens.iter().enumerate() {
            if token == "(" {
                let name = defined_name(&tokens[at + 1..]);
                depth += usize::from(name.is_some());
                open.push(name.map(|name| (name, line)));
            } else if token == ")"
                && let Some((name, start)) = open.pop().flatten()
            {
                depth -= 1;
                let form = Form { lines: start..line + 1, is_nested: depth > 0 };
                definitions.0.entry(name.into()).or_default().push(form);
            }
        }
        definitions
    }

    /// The line of a procedure within those before it, or 0 unless just one definition fits.
    pub fn line(&self, path: &[String]) -> u32 {
        let mut found: Option<&Form> = None;
        for (index, name) in path.iter().enumerate() {
            let forms = self.0.get(name).map_or(&[][..], |forms| forms);
            let mut fitting = forms.iter().filter(|form| match found {
                Some(outer) => form.is_nested && outer.lines.contains(&form.lines.start),
                None => !form.is_nested,
            });
            match (fitting.next(), fitting.next()) {
                (Some(form), None) => found = Some(form),
                _ if name == "<lambda>" && index + 1 < path.len() => {}
                _ => return 0,
            }
        }
        found.map_or(0, |form| form.lines.start)
    }
}

/// The name that a list defines, given what follows its parenthesis.
fn defined_name<'a>(tokens: &[(&'a str, u32)]) -> Option<&'a str> {
    let mut words = tokens.iter().map(|&(token, _)| token);
    let name = match words.next()? {
        "define" | "define-inline" => words.take(4).find(|&word| word != "(")?,
        "let" => words.next()?,
        _ => return None,
    };
    (name != "(" && name != ")").then_some(name)
}

/// Words and parentheses with their lines. Comments, strings and characters are left out.
fn tokens(text: &str) -> Vec<(&str, u32)> {
    let (mut tokens, mut rest, mut line) = (Vec::new(), text, 1);
    let is_delimiter = |c: char| c.is_whitespace() || "()[]\";".contains(c);
    while let Some(first) = rest.chars().next() {
        let word_from =
            |at: usize| rest[at..].find(is_delimiter).map_or(rest.len(), |end| at + end);
        let length = match first {
            ';' => rest.find('\n').unwrap_or(rest.len()),
            '"' => literal(rest.as_bytes()).map_or(rest.len(), |(_, inside)| inside.len() + 2),
            '#' if rest.starts_with("#|") => rest.find("|#").map_or(rest.len(), |end| end + 2),
            '#' if rest.starts_with("#>") => rest.find("<#").map_or(rest.len(), |end| end + 2),
            '#' if rest.starts_with("#\\") => word_from(rest.ceil_char_boundary(3)),
            '(' | '[' | ')' | ']' => {
                tokens.push((if "([".contains(first) { "(" } else { ")" }, line));
                1
            }
            _ if first.is_whitespace() => first.len_utf8(),
            _ => {
                tokens.push((&rest[..word_from(0)], line));
                word_from(0)
            }
        };
        line += rest[..length].matches('\n').count() as u32;
        rest = &rest[length..];
    }
    tokens
}
