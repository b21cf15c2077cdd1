//! The label of a box: as much of a name as fits, and above all the part that tells it from others.

use std::borrow::Cow;

use crate::demangle::shorten;

/// Last parts that say what kind of thing a function is, and not which one.
const SUFFIXES: [&str; 9] =
    ["operator()", "cold", "constprop", "isra", "llvm", "lto_priv", "part", "so", "localalias"];

/// A name without its lists, cut into its scopes and its own name. Each keeps the separator after it.
pub fn parts(name: &str) -> Vec<String> {
    if !name.contains(['<', '(', ':', '.', '/']) {
        return vec![name.to_owned()];
    }
    let short = shorten(name);
    let short = by_self_type(&short);
    // A dot may also be in a file's name, which then comes with a line or in brackets.
    let dots_separate = !short.contains([' ', ':', '(', '[', '<']);
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    for (at, next) in short.char_indices() {
        let end = match next {
            ':' if depth == 0 && at >= start && short[at..].starts_with("::") => at + 2,
            '.' | '/' if dots_separate && at > start => at + 1,
            _ => {
                depth = (depth + usize::from("<([{".contains(next)))
                    .saturating_sub(">)]}".contains(next).into());
                continue;
            }
        };
        parts.push(short[std::mem::replace(&mut start, end)..end].to_owned());
    }
    parts.push(short[start..].to_owned());
    let mut own = String::new();
    while let Some(last) = parts.pop() {
        own.insert_str(0, &last);
        if names_something(last.trim_end_matches([':', '.', '/'])) {
            break;
        }
    }
    parts.push(own);
    parts
}

fn names_something(part: &str) -> bool {
    part.starts_with(|first: char| !first.is_ascii_digit() && !"{$".contains(first))
        && !SUFFIXES.contains(&part)
}

/// Rust's `<Type as Trait>::method` as `Type::method`.
fn by_self_type(name: &str) -> Cow<'_, str> {
    let mut name = Cow::Borrowed(name);
    while name.starts_with('<') {
        let (mut depth, mut type_end) = (0, None);
        let close = name.char_indices().find(|&(at, next)| {
            depth += i32::from(next == '<') - i32::from(next == '>' && !name[..at].ends_with('-'));
            type_end = type_end.or((depth == 1 && name[at..].starts_with(" as ")).then_some(at));
            depth == 0
        });
        match close.map(|(at, _)| at).filter(|&at| name[at..].starts_with(">::")) {
            Some(close) => {
                name = [&name[1..type_end.unwrap_or(close)], &name[close + 1..]].concat().into()
            }
            None => break,
        }
    }
    name
}

/// A name in at most so many characters. `script.js` does the same when the graph is zoomed.
pub fn fitted<'a>(name: &'a str, parts: &[String], room: usize) -> Cow<'a, str> {
    let inner = (0..parts.len()).map(|dropped| {
        format!("{}{}", if dropped > 0 { "…" } else { "" }, parts[dropped..].concat())
    });
    let mut labels = std::iter::once(name.into()).chain(inner.map(Cow::Owned));
    let found = labels.find(|label: &Cow<str>| label.chars().count() <= room);
    found.unwrap_or_else(|| cut(parts.last().map_or(name, |own| own), room).into_owned().into())
}

/// The start of a text, in at most so many characters.
pub fn cut(text: &str, characters: usize) -> Cow<'_, str> {
    let mut rest = text.char_indices().skip(characters - 1);
    match (rest.next(), rest.next()) {
        (Some((end, _)), Some(_)) => format!("{}…", &text[..end]).into(),
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::{fitted, parts};

    #[test]
    fn a_label_keeps_the_name_of_the_function_itself() {
        let map =
            "<core::iter::adapters::map::Map<I,F> as core::iter::traits::iterator::Iterator>::fold";
        let cases = [
            ("main", 10, "main"),
            ("alloc::raw_vec::RawVec<T,A>::grow_one", 40, "alloc::raw_vec::RawVec<T,A>::grow_one"),
            ("alloc::raw_vec::RawVec<T,A>::grow_one", 33, "alloc::raw_vec::RawVec::grow_one"),
            ("alloc::raw_vec::RawVec<T,A>::grow_one", 20, "…RawVec::grow_one"),
            ("alloc::raw_vec::RawVec<T,A>::grow_one", 8, "grow_one"),
            ("alloc::raw_vec::RawVec<T,A>::grow_one", 6, "grow_…"),
            (map, 12, "…Map::fold"),
            ("<<a::Ñ as b::C>::D as e::F>::g", 13, "a::Ñ::D::g"),
            ("app::parse::{{closure}}::{{closure}}", 12, "parse::{{cl…"),
            ("void ns::Shape::draw<int>(int, std::vector<int>&) const", 14, "…Shape::draw"),
            ("main::{lambda(int)#1}::operator()(int) const", 9, "main::{l…"),
            ("std::ostream::operator<<(int)", 12, "…operator<<"),
            ("semexprs.semExprWithType", 18, "…semExprWithType"),
            ("java/util/HashMap.putVal", 16, "…HashMap.putVal"),
            ("deflate_slow.isra.0", 9, "deflate_…"),
            ("handler.lua:120", 9, "handler.…"),
            ("<module> (app.py:3)", 9, "<module>…"),
        ];
        for (name, room, label) in cases {
            assert_eq!(fitted(name, &parts(name), room), label);
        }
    }
}
