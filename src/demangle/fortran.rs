//! Fortran as gfortran names it.

use super::is_word_byte;

const MAIN_PROGRAM: &str = "MAIN__";
pub const EXTENSIONS: &[&str] =
    &["f", "for", "ftn", "fpp", "f77", "f90", "f95", "f03", "f08", "f18"];

/// `__solver_MOD_relax`, or `__solver.impl_MOD_relax` in a submodule.
pub fn module_procedure(symbol: &str) -> Option<String> {
    let (module, name) = symbol.strip_prefix("__")?.split_once("_MOD_")?;
    let valid = module.split('.').all(is_name) && is_name(name.trim_start_matches('_'));
    valid.then(|| format!("{module}.{name}"))
}

/// The main program, an external procedure (`relax_`) or a contained one (`mean.0`). C has such
/// symbols too, so the caller must know that this one is Fortran.
pub fn other_procedure(symbol: &str) -> Option<&str> {
    if symbol == MAIN_PROGRAM {
        return Some("<main program>");
    }
    let before_number = symbol.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_contained = before_number.len() < symbol.len();
    let name = before_number.strip_suffix(if is_contained { '.' } else { '_' })?;
    is_name(name).then_some(name)
}

/// Whether only Fortran has such a symbol.
pub fn is_evidence(symbol: &str) -> bool {
    symbol == MAIN_PROGRAM || module_procedure(symbol).is_some()
}

/// The compiler folds names to lower case.
fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_lowercase())
        && text.bytes().all(|byte| is_word_byte(byte) && !byte.is_ascii_uppercase())
}
