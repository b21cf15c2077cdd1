//! Nim: its nimcache, with C and `.ndi` tables, and the names of its routines.

pub mod c_markers;
mod declarations;
pub mod fit;
mod name;
pub mod ndi;
pub mod nimcache;
mod symbol;

pub use self::declarations::{Declaration, read_declarations};
pub use self::name::name;
use super::name::Gaps;
use crate::demangle::nim::is_generated_file;

/// Whether a file that a routine has cost in is C whose lines are of no use to the user. They are
/// of some while nothing better is known, if the file's name tells its module.
pub fn is_opaque_c(file: &str, is_declared: bool) -> bool {
    is_generated_file(file) && (is_declared || !file.contains(".nim."))
}

/// How to get more of a profile mapped.
pub fn advice(gaps: Gaps) -> Option<&'static str> {
    let Gaps { lacks_declarations, lacks_lines, has_mapping_file, is_sampled } = gaps;
    if lacks_declarations && has_mapping_file {
        Some(
            "for more, repeat the build with `-c --lineDir:on --nimcache:twin` and pass `--map twin`",
        )
    } else if lacks_declarations && lacks_lines {
        Some("for more, pass --map the nimcache of a debug or --debugger:native build")
    } else if lacks_declarations {
        Some("for the declarations, pass this build's nimcache to --map")
    } else if lacks_lines && is_sampled {
        Some(
            "for lines, build with --debugger:native and read perf.data, or `perf script -F +srcline`",
        )
    } else if lacks_lines {
        Some("for lines, build with --debugger:native")
    } else {
        None
    }
}
