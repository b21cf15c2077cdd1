//! Julia's compiled methods: `julia_step!_152`, or `julia_stepNOT._152` in a system image.

use super::{is_number, is_word_byte};

/// What a piece of code does for the function that it is named after.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// One specialisation of a method.
    Method,
    /// Unboxes the arguments of a dynamic call, and calls the method.
    Adapter,
    /// Stands in for a method that was not compiled with its caller, and calls it dynamically.
    Stub,
    /// The way in from C that `@cfunction` makes.
    CFunction,
    /// Looks up a C function on its first `ccall`.
    Plt,
    /// Starts the runtime if a function of an image is called before it is loaded.
    Trampoline,
}

const PREFIXES: &[(&str, Role)] = &[
    ("julia_", Role::Method),
    ("japi1_", Role::Method),
    ("japi3_", Role::Method),
    ("jfptr_", Role::Adapter),
    ("j_", Role::Stub),
    ("j1_", Role::Stub),
    ("jlcapi_", Role::CFunction),
    ("jlplt_", Role::Plt),
];

/// The prefixes that C may have too, as in `julia_set_2`.
const COMMON_PREFIXES: &[&str] = &["julia_", "j_", "j1_"];

/// The words that stand for punctuation in images. Each is followed by a dot.
#[rustfmt::skip]
const ESCAPES: &[(&str, char)] = &[
    ("NOT", '!'), ("DQT", '"'), ("REM", '%'), ("AND", '&'), ("SQT", '\''), ("LPR", '('),
    ("RPR", ')'), ("MUL", '*'), ("SUM", '+'), ("SUB", '-'), ("DOT", '.'), ("DIV", '/'),
    ("COL", ':'), ("LBR", '['), ("RDV", '\\'), ("RBR", ']'), ("POW", '^'), ("TIC", '`'),
    ("LCR", '{'), ("RCR", '}'), ("TLD", '~'), ("SP", ' '), ("YY", '#'), ("LT", '<'), ("EQ", '='),
    ("GT", '>'), ("QQ", '?'), ("AT", '@'), ("OR", '|'), ("2C", ','), ("3B", ';'),
];

#[derive(Debug, PartialEq)]
pub struct Symbol<'a> {
    pub name: String,
    pub role: Role,
    /// The compiler's counter, with `.1` after it in a copy for another processor.
    pub id: &'a str,
}

pub fn parse(symbol: &str) -> Option<Symbol<'_>> {
    let (mut rest, mut role) =
        PREFIXES.iter().find_map(|&(prefix, role)| Some((symbol.strip_prefix(prefix)?, role)))?;
    if let Some(target) = rest.strip_suffix(".autoinit_trampoline") {
        (rest, role) = (target, Role::Trampoline);
    }
    let (name, id) = rest.rsplit_once('_')?;
    let valid = !name.is_empty() && id.split(['.', 'u']).all(is_number);
    valid.then(|| Symbol { name: unescape(name), role, id })
}

/// Whether this shows that Julia ran.
pub fn is_evidence(symbol: &str) -> bool {
    let runtime = ["jl_apply", "ijl_", "jl_toplevel_", "jl_fptr_"];
    runtime.iter().any(|prefix| symbol.starts_with(prefix))
        || parse(symbol).is_some() && !could_be_c(symbol)
}

/// Whether a symbol in the scheme is also an ordinary name in C, as `j_max_2` is.
pub fn could_be_c(symbol: &str) -> bool {
    // GCC puts a number after the name of a nested function.
    let name = symbol.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit());
    COMMON_PREFIXES.iter().any(|prefix| symbol.starts_with(prefix))
        && name.bytes().all(is_word_byte)
}

/// Whether this is the code of a method, or its adapter.
pub fn is_compiled_method(symbol: &str) -> bool {
    parse(symbol).is_some_and(|it| matches!(it.role, Role::Method | Role::Adapter))
}

/// Julia writes the files of `Base` both with and without `./`.
pub fn source_path(recorded: &[u8]) -> &[u8] {
    recorded.strip_prefix(b"./").unwrap_or(recorded)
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
