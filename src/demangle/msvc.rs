//! C++ as Microsoft's compiler mangles it.

use msvc_demangler::DemangleFlags;

/// The compiler replaces longer symbols with a hash. The bound also limits the parser's recursion.
const MAX_SYMBOL_BYTES: usize = 4096;

/// The name and parameters, without the calling convention and access that Itanium names lack.
pub fn demangle(symbol: &str) -> Option<String> {
    if !symbol.starts_with('?') || !symbol.contains('@') || symbol.len() > MAX_SYMBOL_BYTES {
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
