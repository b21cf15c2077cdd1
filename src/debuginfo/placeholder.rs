//! What stands for the name of a function that has not been looked up, or was not found.

use crate::paths::{KERNEL, object_name};

/// `libc.so.6+0x2724a`: an object's name and an offset in its file, or in the kernel's code.
pub fn name_at_offset(object_path: &str, offset: u64) -> String {
    format!("{}+{offset:#x}", short_name(object_path))
}

/// Whether a symbol in an object says no more than where the code was: `[unknown]`, `0x2724a`,
/// `[libc.so.6]` or `libc.so.6+0x2724a`.
pub fn is_placeholder(symbol: &str, object_path: &str) -> bool {
    let object = short_name(object_path);
    let in_brackets = symbol.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let offset = symbol.strip_prefix(object).and_then(|rest| Some(rest.rsplit_once('+')?.1));
    let digits = offset.unwrap_or(symbol).strip_prefix("0x");
    matches!(symbol, "" | "[unknown]" | "???")
        || in_brackets.is_some_and(|inner| inner == object || symbol == object)
        || digits.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn short_name(object_path: &str) -> &str {
    if object_path.starts_with(KERNEL) { KERNEL } else { object_name(object_path) }
}
