//! The names of variables in Nim's C.

use super::Scheme;
use super::escape::unescape;
use crate::demangle::is_number;
use crate::paths::file_name;

/// `shop.items` for `items__shop_u12`. `None` for a name that Nim did not mangle.
pub fn global_name(symbol: &str) -> Option<String> {
    [Scheme::V2, Scheme::V1_6, Scheme::V1_0].into_iter().find_map(|scheme| {
        let parsed = scheme.parse(symbol)?;
        let path = scheme.module_path(parsed.tag);
        Some(match file_name(&path) {
            "" => parsed.name,
            module => format!("{module}.{}", parsed.name),
        })
    })
}

/// `item` for the parameter `item_p0` or the local `item_2`. Nim drops an underscore that the user
/// writes before a digit, so the number is never the user's.
pub fn local_name(in_c: &str) -> String {
    let name = match in_c.rsplit_once('_') {
        Some((name, suffix)) if is_number(suffix.strip_prefix('p').unwrap_or(suffix)) => name,
        _ => in_c,
    };
    let unescaped = name.strip_suffix('_').and_then(unescape);
    unescaped.unwrap_or_else(|| name.to_owned())
}
