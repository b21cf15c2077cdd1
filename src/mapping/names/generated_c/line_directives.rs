//! C from any generator that writes `#line`.

use std::path::Path;

use bstr::ByteSlice;

use super::scan::{self, Dialect, line_directive};
use super::unit::{Definition, Generator, Unit};
use crate::paths::file_name;

/// Whether a text has a `#line` directive.
pub fn detect(text: &[u8]) -> bool {
    text.lines().any(|line| {
        let directive = line.trim_ascii_start().strip_prefix(b"#");
        directive.is_some_and(|rest| {
            matches!(line_directive(rest.trim_ascii_start()), Ok((_, (_, Some(_)))))
        })
    })
}

pub fn read(path: &Path, text: &[u8]) -> Unit {
    scan::read(path, text, AnyC)
}

/// The functions alone, for a generator that writes no `#line` but may copy in C that does.
pub fn read_functions(path: &Path, text: &[u8]) -> Unit {
    scan::read(path, text, PlainC)
}

struct PlainC;

impl Dialect for PlainC {
    const GENERATOR: Generator = Generator::Other;

    fn is_source(_: &str, _: &Unit) -> bool {
        false
    }

    fn declare(self, _: &Unit, _: &mut [Definition]) {}
}

struct AnyC;

impl Dialect for AnyC {
    const GENERATOR: Generator = Generator::Other;

    fn is_source(path: &str, unit: &Unit) -> bool {
        file_name(path) != unit.generated && !path.starts_with('<')
    }

    fn declare(self, unit: &Unit, definitions: &mut [Definition]) {
        for definition in definitions {
            definition.declared = unit.compiler_origin(definition.lines.start);
        }
    }
}
