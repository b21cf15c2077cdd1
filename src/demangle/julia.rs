//! Julia's compiled methods: `julia_step!_152`, or `julia_stepNOT._152` in a system image.

use super::{is_number, is_word_byte};

/// Each prefix, and whether it marks an adapter that unboxes arguments for the method itself.
const PREFIXES: &[(&str, bool)] =
    &[("julia_", false), ("japi1_", false), ("japi3_", false), ("jfptr_", true)];

/// The words that stand for punctuation in images. Each is followed by a dot.
#[rustfmt::skip]
const ESCAPES: &[(&str, char)] = &[
    ("NOT", '!'), ("DQT", '"'), ("REM", '%'), ("AND", '&'), ("SQT", '\''), ("LPR", '('),
    ("RPR", ')'), ("MUL", '*'), ("SUM", '+'), ("SUB", '-'), ("DOT", '.'), ("DIV", '/'),
    ("COL", ':'), ("LBR", '['), ("RDV", '\\'), ("RBR", ']'), ("POW", '^'), ("TIC", '`'),
    ("LCR", '{'), ("RCR", '}'), ("TLD", '~'), ("SP", ' '), ("YY", '#'), ("LT", '<'), ("EQ", '='),
    ("GT", '>'), ("QQ", '?'), ("AT", '@'), ("OR", '|'), ("2C", ','), ("3B", ';'),
];

/// One specialisation of a method.
#[derive(Debug, PartialEq)]
pub struct Symbol<'a> {
    pub name: String,
    pub is_adapter: bool,
    /// The compiler's counter, with `.1` after it in a copy for another processor.
    pub id: &'a str,
}

pub fn parse(symbol: &str) -> Option<Symbol<'_>> {
    let (rest, is_adapter) =
        PREFIXES.iter().find_map(|&(prefix, kind)| Some((symbol.strip_prefix(prefix)?, kind)))?;
    let (name, id) = rest.rsplit_once('_')?;
    let valid = !name.is_empty() && id.split(['.', 'u']).all(is_number);
    valid.then(|| Symbol { name: unescape(name), is_adapter, id })
}

/// Whether this shows that Julia ran. `julia_set_2` alone may be C that draws a fractal.
pub fn is_evidence(symbol: &str) -> bool {
    let runtime = ["jl_apply", "ijl_", "jl_toplevel_", "jl_fptr_"];
    runtime.iter().any(|prefix| symbol.starts_with(prefix))
        || parse(symbol).is_some()
            && !(symbol.starts_with("julia_") && symbol.bytes().all(is_word_byte))
}

fn unescape(escaped: &str) -> String {
    let mut name = String::new();
    for piece in escaped.split_inclusive('.') {
        let decoded = piece.strip_suffix('.').and_then(|piece| {
            ESCAPES.iter().find_map(|&(word, sign)| Some((piece.strip_suffix(word)?, sign)))
        });
        name.push_str(decoded.map_or(piece, |(before, _)| before));
        name.extend(decoded.map(|(_, sign)| sign));
    }
    name
}
