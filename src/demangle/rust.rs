//! Rust: legacy and v0 symbols, and legacy ones that a C++ demangler has half decoded.

use std::sync::LazyLock;

use memchr::memmem::Finder;

const HASH_DIGITS: usize = 16;

pub fn demangle(symbol: &str) -> Option<String> {
    match symbol.trim_start_matches('_').as_bytes() {
        // DTrace drops the leading underscore, and macOS adds one.
        [b'Z', b'N', ..] if has_legacy_hash(symbol) => decode(symbol),
        [b'R', b'A'..=b'Z', ..] if symbol.starts_with('_') => decode(symbol),
        _ => half_demangled(symbol),
    }
}

fn decode(symbol: &str) -> Option<String> {
    let name = format!("{:#}", rustc_demangle::try_demangle(symbol).ok()?);
    let failures = ["{invalid syntax}", "{recursion limit reached}", "{size limit reached}"];
    (!name.is_empty() && !failures.iter().any(|failure| name.contains(failure))).then_some(name)
}

/// Only the hash at its end tells a legacy symbol from a C++ one.
fn has_legacy_hash(symbol: &str) -> bool {
    static BEFORE_HASH: LazyLock<Finder> = LazyLock::new(|| Finder::new("17h"));
    BEFORE_HASH.find_iter(symbol.as_bytes()).any(|at| {
        let start = at + BEFORE_HASH.needle().len();
        let parts = symbol.as_bytes()[start..].split_first_chunk::<HASH_DIGITS>();
        parts.is_some_and(|(hash, rest)| is_hash(hash) && rest.starts_with(b"E"))
    })
}

fn is_hash(digits: &[u8]) -> bool {
    digits.iter().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
}

/// `_$LT$a..B$GT$::f::h0123456789abcdef`: split into a path, but with its escapes and hash.
fn half_demangled(symbol: &str) -> Option<String> {
    let unhashed = symbol
        .split_at_checked(symbol.len().saturating_sub(HASH_DIGITS))
        .filter(|(_, hash)| is_hash(hash.as_bytes()))
        .and_then(|(path, _)| path.strip_suffix("::h"))
        .filter(|path| !path.is_empty());
    let path = unhashed.unwrap_or(symbol);
    let has_escapes = path.contains('$')
        && (unhashed.is_some() || path.contains("$LT$") || path.contains("$u7b$"))
        && path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.:".contains(&byte));
    if !has_escapes {
        return unhashed.map(str::to_owned);
    }
    let parts: String = path.split("::").map(|part| format!("{}{part}", part.len())).collect();
    decode(&format!("_ZN{parts}2h0E"))
}
