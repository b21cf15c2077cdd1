//! Pure functions from a symbol to the name that its author wrote, a file for each language.
//!
//! [`demangle`] takes the symbols that give their language away. The others could pass for C, so
//! their modules also say what counts as evidence, and the caller weighs a whole profile.

pub mod ada;
pub mod chicken;
mod cpp;
pub mod cython;
pub mod d;
pub mod decoded;
pub mod fortran;
pub mod haskell;
pub mod jni;
pub mod julia;
mod msvc;
pub mod mypyc;
pub mod nim;
pub mod ocaml;
pub mod pascal;
pub mod python;
mod rust;
mod short;
pub mod vala;

use bstr::ByteSlice;
pub use short::shorten;

/// The words that GCC puts after the symbol of a function's specialised copy or split-off part.
const CLONE_KINDS: &[&str] =
    &["part", "constprop", "isra", "cold", "lto_priv", "localalias", "_omp_fn"];

/// The name behind a symbol whose scheme is evident from the symbol alone.
pub fn demangle(symbol: &str) -> Option<String> {
    let (symbol, version) = split_version(symbol);
    let bare = without_llvm_suffix(symbol);
    let name = rust::demangle(bare)
        .or_else(|| cpp::demangle(bare))
        .or_else(|| msvc::demangle(bare))
        .or_else(|| d::demangle(bare))
        .or_else(|| fortran::module_procedure(bare))
        .or_else(|| (bare != symbol).then(|| bare.to_owned()))?;
    // The copy leaves out the spare room that a demangler reserved, as names are kept for long.
    Some([&name, version].concat())
}

/// A symbol from a binary as its author wrote it, or as it is.
pub fn readable(symbol: &[u8]) -> String {
    let symbol = symbol.to_str_lossy();
    demangle(&symbol).unwrap_or_else(|| symbol.into_owned())
}

/// Whether a name from a profile stands for a symbol. Demanglers differ in their punctuation and
/// in how they print templates, and perf leaves out parameters and return types.
pub fn is_name_of(name: &str, symbol: &[u8]) -> bool {
    let symbol = symbol.to_str_lossy();
    let [name, symbol] = [name, &symbol].map(|it| it.split('@').next().unwrap_or_default());
    let letters = |name: &str| shorten(name).replace(|c: char| !c.is_alphanumeric(), "");
    name == symbol || demangle(symbol).is_some_and(|whole| letters(&whole).contains(&letters(name)))
}

/// The longest identifier in a name, which its mangled form has too and is quick to look for.
pub fn telling_word(name: &str) -> &str {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let words =
        words.filter(|word| !matches!(*word, "operator" | "anonymous" | "namespace" | "std"));
    words.max_by_key(|word| word.len()).unwrap_or_default()
}

/// Whether a symbol is `static`, so that another file may hold a function of its name.
pub fn is_private_to_file(symbol: &str) -> bool {
    let bare = without_llvm_suffix(symbol);
    cpp::has_internal_linkage(bare) || bare != symbol && demangle(bare).is_none()
}

/// Splits `f.part.0`, or `f() [clone .part.0]`, into the function's symbol and the clone's suffix.
pub fn split_clone(symbol: &str) -> (&str, &str) {
    let symbol = without_llvm_suffix(symbol);
    let starts_clone = |&at: &usize| {
        let rest = &symbol.as_bytes()[at + 1..];
        let is_kind = |kind: &&str| {
            matches!(rest.strip_prefix(kind.as_bytes()), Some([] | [b'.' | b']', ..]))
        };
        matches!(rest.first(), Some(b'a'..=b'z' | b'_')) && CLONE_KINDS.iter().any(is_kind)
    };
    let dot = memchr::memchr_iter(b'.', symbol.as_bytes()).find(starts_clone);
    let bare = &symbol[..dot.unwrap_or(symbol.len())];
    symbol.split_at(bare.strip_suffix(" [clone ").unwrap_or(bare).len())
}

/// A function's symbol as generated C spells it, without what the C or C++ compiler added.
pub fn as_generated(symbol: &str) -> &str {
    as_generated_and_clone(symbol).0
}

/// [`as_generated`], and the suffix of [`split_clone`].
pub fn as_generated_and_clone(symbol: &str) -> (&str, &str) {
    let (symbol, clone) = split_clone(symbol);
    // Nim's and Cython's names have two underscores, which C++ reserves.
    (cpp::global_function_name(symbol).filter(|name| name.contains("__")).unwrap_or(symbol), clone)
}

/// The same for any name that a C++ compiler may have mangled, which is safe only for known code.
pub fn as_exported(symbol: &str) -> &str {
    let symbol = as_generated(symbol);
    cpp::global_function_name(symbol).unwrap_or(symbol)
}

/// Splits off `@plt` or `@@GLIBCXX_3.4`.
fn split_version(symbol: &str) -> (&str, &str) {
    let at = symbol.starts_with('_').then(|| symbol.as_bytes().find_byte(b'@')).flatten();
    symbol.split_at(at.unwrap_or(symbol.len()))
}

/// Drops the `.llvm.4711` that link-time optimisation adds, also as C++ demanglers print it.
fn without_llvm_suffix(symbol: &str) -> &str {
    if !symbol.ends_with(|c| matches!(c, '0'..='9' | 'A'..='F' | ']' | ')')) {
        return symbol;
    }
    let strip = |text, marker| {
        let before = str::trim_end_matches(text, |c| matches!(c, '0'..='9' | 'A'..='F'));
        before.strip_suffix(marker).filter(|name| before != text && !name.is_empty())
    };
    let stripped = match (symbol.strip_suffix(']'), symbol.strip_suffix(')')) {
        (Some(text), _) => strip(text, " [clone .llvm."),
        (_, Some(text)) => strip(text, " (.llvm."),
        _ => strip(symbol, ".llvm."),
    };
    stripped.unwrap_or(symbol)
}

/// Splits `text` after its leading digits.
fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// Splits `3foo…` into `foo` and the rest.
fn length_prefixed(text: &str) -> Option<(&str, &str)> {
    let (length, rest) = split_digits(text);
    rest.split_at_checked(length.parse().ok().filter(|&length| length > 0)?)
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a byte may be part of a C identifier.
pub const fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Back references in a short symbol can describe an exponentially long name.
const MAX_NAME_BYTES: usize = 1 << 20;

#[cfg(test)]
mod tests;
