//! The names that CPython gives perf for its frames: `py::Planner.cost:/srv/route.py`.

#[derive(Debug, PartialEq)]
pub struct Symbol<'a> {
    /// With the classes and functions around it, but without `<locals>`, as Cython spells it.
    pub name: String,
    /// A path, or a description such as `<string>`.
    pub file: &'a str,
}

pub fn parse(symbol: &str) -> Option<Symbol<'_>> {
    // A path may hold a colon, and a name may not.
    let (qualified, file) = symbol.strip_prefix("py::")?.split_once(':')?;
    // C++ may have a namespace `py`.
    if file.is_empty() || file.starts_with(':') || !qualified.split('.').all(is_scope) {
        return None;
    }
    Some(Symbol { name: qualified.replace(".<locals>.", "."), file })
}

/// A name, or one that Python made up, such as `<lambda>` or `<generic parameters of f>`.
fn is_scope(name: &str) -> bool {
    is_identifier(name) || name.starts_with('<') && name.ends_with('>')
}

pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.bytes().all(|byte| super::is_word_byte(byte) || !byte.is_ascii())
}
