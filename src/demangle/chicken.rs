//! Scheme as CHICKEN compiles it. Each procedure is cut at its calls into continuations, and each
//! of those is a C function with only a number, such as `f_149`. The C has their names in comments.

use super::is_number;

/// The names that the compiler and its macros make up. Each is followed by a counter.
const PIECES: &[&str] = &["k", "va", "doloop", "map-loop", "for-each-loop", "foldl", "foldr"];
const LAMBDAS: &[&str] = &["a", "g", "f_"];

/// What a function is in the source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Named,
    Lambda,
    /// A continuation, or the loop that a macro expands to.
    Piece,
}

/// Whether a symbol is that of a program's or a unit's top level.
pub fn is_evidence(symbol: &str) -> bool {
    symbol.starts_with("C_") && symbol.ends_with("_toplevel")
}

/// Whether a symbol is that of a procedure or continuation. C may have such symbols too.
pub fn is_numbered(symbol: &str) -> bool {
    symbol.strip_prefix("f_").is_some_and(is_number)
}

/// The function that a trampoline restarts after a garbage collection.
pub fn restarted_by(symbol: &str) -> Option<&str> {
    let is_piece = |target: &str| target.strip_prefix("va").is_some_and(is_number);
    symbol.strip_prefix("tr").filter(|target| is_numbered(target) || is_piece(target))
}

/// The kind of a function that is no global, by its name in the comment. The counter is past 10
/// before it names anything, so `k1` is the user's.
pub fn kind(name: &str) -> Kind {
    let is_made_up = |prefix: &&str| {
        name.strip_prefix(prefix).is_some_and(|counter| counter.len() > 1 && is_number(counter))
    };
    if PIECES.iter().any(is_made_up) {
        Kind::Piece
    } else if LAMBDAS.iter().any(is_made_up) {
        Kind::Lambda
    } else {
        Kind::Named
    }
}

/// Splits `geo#sum-up`. `##sys#map` is in no module.
pub fn split_module(name: &str) -> Option<(&str, &str)> {
    name.split_once('#').filter(|(module, name)| !module.is_empty() && !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::{Kind, kind, restarted_by, split_module};

    #[test]
    fn made_up_names_have_a_counter() {
        assert_eq!(["k161", "doloop80", "map-loop50"].map(kind), [Kind::Piece; 3]);
        assert_eq!(["a409", "g56", "f_180"].map(kind), [Kind::Lambda; 3]);
        assert_eq!(["k1", "loop", "sha256", "a"].map(kind), [Kind::Named; 4]);
    }

    #[test]
    fn trampolines_and_modules_are_split_off() {
        assert_eq!(
            ["trf_12", "trva9", "trim"].map(restarted_by),
            [Some("f_12"), Some("va9"), None]
        );
        assert_eq!(
            ["a.b#c", "##sys#map", "f#"].map(split_module),
            [Some(("a.b", "c")), None, None]
        );
    }
}
