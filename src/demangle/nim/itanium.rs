//! The C++-like symbols of `--debugger:native`, raw or as Valgrind and perf print them.

use crate::demangle::{is_word_byte, length_prefixed};

/// Types that C++ has and Nim lacks, as a demangler prints them.
const CPP_TYPES: &[&str] = &["double", "long", "short", "std", "wchar_t"];

/// `_ZN5vec2d5star_E5float`, `vec2d::star_(float)` or `vec2d::star_`, in pieces.
pub struct Parts<'a> {
    pub owner: &'a str,
    pub name: &'a str,
    rest: &'a str,
    pub is_raw: bool,
}

impl<'a> Parts<'a> {
    pub fn of(symbol: &'a str) -> Option<Self> {
        if let Some(nested) = symbol.strip_prefix("_ZN") {
            let (owner, rest) = length_prefixed(nested)?;
            let (name, rest) = length_prefixed(rest)?;
            return Some(Self { owner, name, rest: rest.strip_prefix('E')?, is_raw: true });
        }
        let (owner, rest) = split_word(symbol)?;
        let (name, rest) = split_word(rest.strip_prefix("::")?)?;
        (rest.is_empty() || rest.starts_with('(')).then_some(Self {
            owner,
            name,
            rest,
            is_raw: false,
        })
    }

    /// The parameters as a demangler prints them, less spaces. `None` if they are not Nim's.
    pub fn parameters(&self) -> Option<String> {
        if self.is_raw {
            return print_types(self.rest);
        }
        if self.rest.is_empty() {
            return Some(String::new());
        }
        let list = self.rest.strip_prefix('(')?.strip_suffix(')')?;
        let list = list.replace(", ", ",").replace(" >", ">");
        let is_nim = |word: &str| word.bytes().all(is_word_byte) && !CPP_TYPES.contains(&word);
        (!list.is_empty() && list.split([',', '<', '>', ':']).all(is_nim)).then_some(list)
    }
}

/// What every spelling of one symbol has in common. Overloads share it too.
pub fn lookup_key(symbol: &str) -> (&str, &str) {
    Parts::of(symbol).map_or(("", symbol), |parts| (parts.owner, parts.name))
}

fn split_word(text: &str) -> Option<(&str, &str)> {
    let length = text.bytes().take_while(|&byte| is_word_byte(byte)).count();
    (length > 0).then(|| text.split_at(length))
}

/// Nim spells every type as a name, with none of C++'s one-letter codes or substitutions.
fn print_types(mut encoded: &str) -> Option<String> {
    let mut list = String::new();
    while !encoded.is_empty() {
        if let Some(rest) = encoded.strip_prefix(['I', 'E']) {
            list.push(if encoded.starts_with('I') { '<' } else { '>' });
            encoded = rest;
            continue;
        }
        if !list.is_empty() && !list.ends_with('<') {
            list.push(',');
        }
        if let Some(nested) = encoded.strip_prefix('N') {
            let (owner, rest) = length_prefixed(nested)?;
            let (name, rest) = length_prefixed(rest)?;
            list.extend([owner, "::", name]);
            encoded = rest.strip_prefix('E')?;
        } else {
            let (name, rest) = length_prefixed(encoded)?;
            list.push_str(name);
            encoded = rest;
        }
    }
    Some(list)
}
