//! Cython: its C, the XML of `cython --gdb`, and the names of its functions.

pub mod c_markers;
mod c_text;
pub mod debug_xml;
mod declarations;
mod describe;
pub mod fit;
mod fused;
mod name;

use std::path::PathBuf;

pub use self::name::name;
use super::generated_c::Build;
use super::name::Gaps;
use super::paths::local;
use crate::demangle::as_generated;
use crate::message::{Message, Setting, message};
use crate::options::MapOptions;
use crate::paths::file_name;

pub fn is_own_symbol(symbol: &str) -> bool {
    as_generated(symbol).starts_with("__pyx_")
}

/// The C at a recorded path, if it is on this machine and the user has not named C of its name.
pub fn unnamed_c_file(file: &str, builds: &[Build], options: &MapOptions) -> Option<PathBuf> {
    let path = local(file, options);
    let is_c = path.extension().is_some_and(|end| end == "c" || end == "cpp");
    let mut named = builds.iter().filter(|build| build.is_named).flat_map(|build| &build.units);
    let is_named = named.any(|it| it.is_c() && it.generated == file_name(&path.to_string_lossy()));
    (is_c && !is_named && path.is_file()).then_some(path)
}

/// How to get more of a profile mapped.
pub fn advice(gaps: Gaps) -> Option<Message> {
    if gaps.lacks_declarations {
        Some(message!["for more, pass the C that Cython wrote to ", Setting::Maps])
    } else if !gaps.lacks_lines {
        None
    } else if gaps.is_sampled {
        Some("for lines, compile with -g and read perf.data, or `perf script -F +srcline`".into())
    } else {
        Some("for lines, compile the C with -g".into())
    }
}
