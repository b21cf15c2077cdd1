//! Fitting the names in a column to its width, so that each still tells which function it is.

use std::borrow::Cow;

use indexmap::IndexMap;

use crate::reports::label::{cut, fitted, parts};

/// The most characters that are shown of where a name differs from one that would read alike.
const DIFFERENCE: usize = 24;

/// Each name in at most `width` characters, or else its function's own name in at most `limit`.
pub fn fit<'n>(names: &[&'n str], width: usize, limit: usize) -> Vec<Cow<'n, str>> {
    let mut labels: Vec<_> = names.iter().map(|name| fit_one(name, width, limit)).collect();
    let mut alike = IndexMap::<_, Vec<usize>>::new();
    for (row, label) in labels.iter().enumerate() {
        alike.entry(label.clone()).or_default().push(row);
    }
    for rows in alike.values_mut() {
        rows.sort_by_key(|&row| names[row]);
        let groups: Vec<_> = rows.chunk_by(|&a, &b| names[a] == names[b]).collect();
        for (position, group) in groups.iter().enumerate() {
            let name = names[group[0]];
            // In sorted order, the name that agrees with it for longest is next to it.
            let neighbours = [position.checked_sub(1), Some(position + 1)].into_iter().flatten();
            let others = neighbours.filter_map(|other| Some(names[groups.get(other)?[0]]));
            let agreed = others.map(|other| common_prefix(name, other)).max();
            let Some(agreed) = agreed.filter(|_| labels[group[0]] != name) else { continue };
            let mark = format!(" ‹{}›", cut(word_at(name, agreed), DIFFERENCE));
            let room = width.saturating_sub(mark.chars().count());
            let label = fit_one(name, room, limit).into_owned() + &mark;
            group.iter().for_each(|&row| labels[row] = label.clone().into());
        }
    }
    labels
}

fn fit_one(name: &str, width: usize, limit: usize) -> Cow<'_, str> {
    if name.chars().count() <= width {
        return name.into();
    }
    let (stem, qualifiers) = split_qualifiers(name);
    let parts = parts(stem);
    let with_qualifiers = parts.concat() + qualifiers;
    if with_qualifiers.chars().count() <= width {
        return with_qualifiers.into();
    }
    let own = parts.last().map_or(0, |own| own.chars().count());
    fitted(stem, &parts, width.max(own.min(limit)).max(2)).into_owned().into()
}

/// A name, and what follows it in brackets after a space: ` (vec.nim:8)`, ` [clone .cold]`.
fn split_qualifiers(name: &str) -> (&str, &str) {
    let mut depth = 0_usize;
    for (at, next) in name.char_indices() {
        match next {
            ' ' if depth == 0
                && at > 0
                && name[at + 1..].starts_with(['(', '['])
                && name.ends_with([')', ']'])
                && !name[at + 1..].starts_with("(anonymous namespace)") =>
            {
                return name.split_at(at);
            }
            '(' | '<' | '[' | '{' => depth += 1,
            ')' | '>' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    (name, "")
}

fn common_prefix(one: &str, other: &str) -> usize {
    let agreed = one.chars().zip(other.chars()).take_while(|(a, b)| a == b);
    agreed.map(|(character, _)| character.len_utf8()).sum()
}

/// The word at a position or, where there is none, the last word before it with what follows.
fn word_at(name: &str, at: usize) -> &str {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (before, after) = name.split_at(at);
    let before =
        if after.starts_with(is_word) { before } else { before.trim_end_matches(|c| !is_word(c)) };
    let rest = after.trim_start_matches(|c| !is_word(c)).trim_start_matches(is_word);
    &name[before.trim_end_matches(is_word).len()..name.len() - rest.len()]
}

#[cfg(test)]
mod tests {
    use super::fit;

    #[test]
    fn a_name_loses_its_lists_then_its_scopes_and_never_its_own_name() {
        let name = "void geometry::mesh::Surface<float>::triangulate<true>(int, double) const";
        for (width, label) in [
            (40, "geometry::mesh::Surface::triangulate"),
            (22, "…Surface::triangulate"),
            (5, "triangulate"),
        ] {
            assert_eq!(fit(&[name], width, 80), [label]);
        }
        assert_eq!(fit(&["strutils.replace (string, string, string)"], 12, 80), ["…replace"]);
    }

    #[test]
    fn names_that_would_read_alike_show_where_they_differ() {
        let names = [
            "std::vector<Apple, std::allocator<Apple> >::push_back(Apple const&)",
            "std::vector<Pear, std::allocator<Pear> >::push_back(Pear&&)",
            "std::vector<Pear, std::allocator<Pear> >::push_back(Pear const&)",
        ];
        let labels = [
            "…vector::push_back ‹Apple›",
            "…vector::push_back ‹Pear&&)›",
            "…push_back ‹Pear const›",
        ];
        assert_eq!(fit(&names, 28, 80), labels);
    }
}
