//! C++ as Microsoft's compiler mangles it.

use msvc_demangler::DemangleFlags;

/// The compiler replaces longer symbols with a hash. The bound also limits the parser's recursion.
const MAX_SYMBOL_BYTES: usize = 4096;

/// A digit may refer back to a type or name, which the library copies. So a few digits can describe
/// an exponentially long name, of at most 3^(n/3) pieces.
const MAX_DIGITS: usize = 32;

/// The name and parameters, without the calling convention and access that Itanium names lack.
pub fn demangle(symbol: &str) -> Option<String> {
    if !symbol.starts_with('?') || !symbol.contains('@') || symbol.len() > MAX_SYMBOL_BYTES {
        return None;
    }
    // Hashes, as in `<lambda_1f…>@` and the anonymous namespace `?A0x1f…@`, refer to nothing.
    let is_hash = |name: &&str| ["<lambda_", "?A0x"].iter().any(|start| name.starts_with(start));
    let rest = symbol.split('@').filter(|name| !is_hash(name));
    if rest.flat_map(str::bytes).filter(u8::is_ascii_digit).count() > MAX_DIGITS {
        return None;
    }
    let flags = DemangleFlags::NO_ACCESS_SPECIFIERS
        | DemangleFlags::NO_FUNCTION_RETURNS
        | DemangleFlags::NO_MEMBER_TYPE
        | DemangleFlags::NO_MS_KEYWORDS
        | DemangleFlags::NO_CLASS_TYPE
        | DemangleFlags::SPACE_AFTER_COMMA
        | DemangleFlags::HUG_TYPE;
    msvc_demangler::demangle(symbol, flags).ok()
}
