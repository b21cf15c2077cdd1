//! Pure functions from a symbol to the name that its author wrote, a file for each language.

/// The name behind a symbol whose scheme is evident from the symbol alone.
pub fn demangle(_symbol: &str) -> Option<String> {
    None
}

/// A name without its template and parameter lists.
pub fn shorten(name: &str) -> std::borrow::Cow<'_, str> {
    name.into()
}
