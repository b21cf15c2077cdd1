//! Names, files and lines given back by demangling and by mapping files.

mod generated_c;
mod julia;
mod languages;
mod mapping_file;
mod nim;
mod python;
mod report;
mod source_listing;
mod source_maps;
mod symbols;
mod text;
mod translators;

use self::report::Report;
use crate::support::{piped, project};

/// A path under `samples/mapping`.
fn sample(path: &str) -> String {
    format!("samples/mapping/{path}")
}

fn sample_text(path: &str) -> String {
    std::fs::read_to_string(project().join(sample(path))).unwrap()
}

/// Maps a profile that is given as text.
fn mapped(profile: impl AsRef<[u8]>, args: &[&str]) -> Report {
    Report::new(piped(profile, &[&["-", "--to", "json"], args].concat()).ok())
}

/// A callgrind file with one function at each symbol, all in one object and no file.
fn profile_of(symbols: &[&str]) -> String {
    let functions: String = symbols.iter().map(|symbol| format!("fn={symbol}\n0 1\n")).collect();
    format!("events: Ir\nob=/bin/app\n{functions}")
}
