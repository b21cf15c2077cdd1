//! Dropping template and parameter lists from a name in any language.

use std::borrow::Cow;

/// Longest first, so that the first match is the whole operator.
const BRACKET_OPERATORS: &[&str] =
    &["<=>", "<<=", ">>=", "->*", "()", "<<", ">>", "<=", ">=", "->", "<", ">"];
const METHOD_QUALIFIERS: &[&str] = &[" const", " volatile", " &&", " &"];

/// A name without its template and parameter lists, or as it is if its brackets do not balance.
///
/// A bracket opens a list only where it follows a name. That spares `(anonymous namespace)`,
/// `<T as Trait>::f`, `main.(*T).f` and qualifiers after a space.
pub fn shorten(name: &str) -> Cow<'_, str> {
    if !name.contains(['<', '(']) {
        return name.into();
    }
    without_lists(name).filter(|short| short != name).map_or(name.into(), Cow::Owned)
}

fn without_lists(name: &str) -> Option<String> {
    let mut short = String::new();
    let mut rest = name;
    let mut follows_name = false;
    // A template function's name comes after its return type, at the last space outside brackets.
    let (mut name_start, mut depth, mut in_name) = (0, 0_usize, !name.contains("thunk to "));
    while let Some(next) = rest.chars().next() {
        if !follows_name && let Some(operator) = operator(rest) {
            short.push_str(operator);
            rest = &rest[operator.len()..];
            rest = rest.strip_prefix(' ').filter(|rest| rest.starts_with('<')).unwrap_or(rest);
            (follows_name, in_name) = (true, in_name && depth > 0);
        } else if follows_name && rest.starts_with("::<") && !rest.starts_with("::<impl ") {
            rest = after_list(&rest[2..])?;
        } else if follows_name && next == '<' {
            rest = after_list(rest)?;
            if depth == 0 && rest.starts_with('(') {
                short.drain(..std::mem::take(&mut name_start));
            }
        } else if follows_name && next == '(' {
            rest = without_qualifiers(after_list(rest)?);
            in_name &= depth > 0;
            if rest.starts_with('.') && short.ends_with('!') {
                short.pop();
            }
        } else {
            short.push(next);
            rest = &rest[next.len_utf8()..];
            follows_name = next.is_alphanumeric() || "_]}'!$".contains(next);
            match next {
                '(' | '<' | '{' | '[' => depth += 1,
                ')' | '>' | '}' | ']' => depth = depth.saturating_sub(1),
                ' ' if depth == 0 && in_name => {
                    name_start = short.len();
                }
                _ => {}
            }
        }
    }
    Some(short)
}

/// The C++ operator that `text` starts with, up to the end of its punctuation.
fn operator(text: &str) -> Option<&str> {
    let sign = text.strip_prefix("operator")?;
    let length = match BRACKET_OPERATORS.iter().find(|known| sign.starts_with(**known)) {
        Some(known) => known.len(),
        None => sign.bytes().take_while(|byte| b"+-*/%^&|~!=,[]".contains(byte)).count(),
    };
    (length > 0 || sign.starts_with([' ', '"'])).then(|| &text[.."operator".len() + length])
}

/// What follows the list that `text` starts with.
fn after_list(text: &str) -> Option<&str> {
    let (mut angles, mut parentheses) = (0_usize, 0_usize);
    let mut rest = text;
    loop {
        let token = match operator(rest) {
            Some(operator) => operator,
            None if rest.starts_with("->") => "->",
            None => &rest[..rest.chars().next()?.len_utf8()],
        };
        match token {
            "(" => parentheses += 1,
            ")" => parentheses = parentheses.checked_sub(1)?,
            // Inside parentheses these may be comparisons.
            "<" if parentheses == 0 => angles += 1,
            ">" if parentheses == 0 => angles = angles.checked_sub(1)?,
            _ => {}
        }
        rest = &rest[token.len()..];
        if angles == 0 && parentheses == 0 {
            return Some(rest);
        }
    }
}

fn without_qualifiers(mut text: &str) -> &str {
    for qualifier in METHOD_QUALIFIERS {
        let rest = text.strip_prefix(qualifier);
        text = rest.filter(|rest| !rest.starts_with(char::is_alphanumeric)).unwrap_or(text);
    }
    text
}
