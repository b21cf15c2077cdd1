//! Dotted paths, and how mypyc spells them in C.

/// The path that a C name stands for. `___3_` is a real `___`.
pub fn unescape(escaped: &str) -> Option<String> {
    let (mut path, mut rest) = (String::new(), escaped);
    while let Some(at) = rest.find("___") {
        let (before, after) = (&rest[..at], &rest[at + 3..]);
        path += before;
        let name = split_last(&path).1;
        if let Some(after) = after.strip_prefix("3_") {
            path += "___";
            rest = after;
        } else if name.is_empty() || name.starts_with("__") && is_in_dunder(name, after) {
            path.push('_');
            rest = &rest[at + 1..];
        } else {
            path.push('.');
            rest = after;
        }
    }
    path += rest;
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|c| c == '_' || c.is_alphanumeric());
    path.split('.').all(is_name).then_some(path)
}

/// Whether a module such as `__main__` has yet to get its last underscores.
fn is_in_dunder(name: &str, after: &str) -> bool {
    let is_module = matches!(name.trim_end_matches('_'), "__main" | "__init");
    is_module && !name.ends_with("__") && after.starts_with('_')
}

pub fn split_last(path: &str) -> (&str, &str) {
    path.rsplit_once('.').unwrap_or(("", path))
}

pub fn join(scope: &str, name: &str) -> String {
    if scope.is_empty() { name.into() } else { format!("{scope}.{name}") }
}
