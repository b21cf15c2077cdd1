//! Pure functions from a symbol to the name that its author wrote, a file for each language.

mod cpp;
mod rust;
mod short;

pub use cpp::is_private_to_file;
pub use short::shorten;

/// The name behind a symbol whose scheme is evident from the symbol alone.
pub fn demangle(symbol: &str) -> Option<String> {
    let (symbol, version) = split_version(symbol);
    let bare = without_llvm_suffix(symbol);
    let name = rust::demangle(bare)
        .or_else(|| cpp::demangle(bare))
        .or_else(|| (bare != symbol).then(|| bare.to_owned()))?;
    Some(name + version)
}

/// Splits off `@plt` or `@@GLIBCXX_3.4`.
fn split_version(symbol: &str) -> (&str, &str) {
    let at = symbol.starts_with('_').then(|| symbol.find('@')).flatten();
    symbol.split_at(at.unwrap_or(symbol.len()))
}

/// Drops the `.llvm.4711` that link-time optimisation adds, also as a C++ demangler prints it.
fn without_llvm_suffix(symbol: &str) -> &str {
    let strip = |text, marker| {
        let before = str::trim_end_matches(text, |c| matches!(c, '0'..='9' | 'A'..='F'));
        before.strip_suffix(marker).filter(|name| before != text && !name.is_empty())
    };
    let stripped = match symbol.strip_suffix(']') {
        Some(text) => strip(text, " [clone .llvm."),
        None => strip(symbol, ".llvm."),
    };
    stripped.unwrap_or(symbol)
}

/// A name being written, which refuses to grow without end: back references in a short symbol can
/// describe an exponentially long name.
#[derive(Default)]
struct BoundedName(String);

impl BoundedName {
    const MAX_BYTES: usize = 1 << 20;
}

impl std::fmt::Write for BoundedName {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() > Self::MAX_BYTES { Err(std::fmt::Error) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests;
