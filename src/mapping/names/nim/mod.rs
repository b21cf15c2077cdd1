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
use crate::message::{Message, Setting, message};

/// Whether a file that a routine has cost in is C whose lines are of no use to the user. They are
/// of some while nothing better is known, if the file's name tells its module.
pub fn is_opaque_c(file: &str, is_declared: bool) -> bool {
    is_generated_file(file) && (is_declared || !file.contains(".nim."))
}

/// How to get more of a profile mapped.
pub fn advice(gaps: Gaps) -> Option<Message> {
    let Gaps { lacks_declarations, lacks_lines, has_mapping_file, is_sampled } = gaps;
    Some(if lacks_declarations && has_mapping_file {
        message![
            "for more, repeat the build with `-c --lineDir:on --nimcache:twin` and pass `twin` to ",
            Setting::Maps
        ]
    } else if lacks_declarations && lacks_lines {
        message![
            "for more, pass ",
            Setting::Maps,
            " the nimcache of a debug or --debugger:native build"
        ]
    } else if lacks_declarations {
        message!["for the declarations, pass this build's nimcache to ", Setting::Maps]
    } else if lacks_lines && is_sampled {
        "for lines, build with --debugger:native and read perf.data, or `perf script -F +srcline`"
            .into()
    } else if lacks_lines {
        "for lines, build with --debugger:native".into()
    } else {
        return None;
    })
}
