//! Which of the files that a profile names may be shown. Its author may be a stranger.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::io::ownership::is_public;

/// The extensions of source code, in lower case.
const EXTENSIONS: &str = "adb ads asm bash c c++ cc cjs clj cls cpp cppm cr cs cts cu cuh cxx d dart def di el erl ex exs \
    f f03 f08 f77 f90 f95 for fs go groovy h h++ hh hpp hrl hs hsc hxx i idl ii inc inl ipp ixx java jl js jsx kt l lhs \
    lisp ll lpr lua m mjs ml mli mll mly mm mts nim nims odin pas php phtml pl pm pp pxd pxi py pyi pyx r rake rb rkt rs s \
    scala scm sh sv swift sx t tcc tcl tpp ts tsx txx v vala vue y yy zig";

/// Whether a file is named like source code, and is either public or below the working folder.
/// Links are followed first.
pub fn may_show(path: &Path) -> bool {
    let Ok(path) = path.canonicalize() else { return false };
    let is_source = match path.extension() {
        Some(extension) => EXTENSIONS.split(' ').any(|known| extension.eq_ignore_ascii_case(known)),
        // As the headers of C++ are, and scripts that are commands.
        None => path.iter().any(|folder| folder == "include") || is_script(&path),
    };
    is_source && is_public_or_in_project(&path)
}

pub fn is_public_or_in_project(path: &Path) -> bool {
    let Ok(path) = path.canonicalize() else { return false };
    let is_in_project = std::env::current_dir().is_ok_and(|here| path.starts_with(here));
    is_in_project || path.metadata().is_ok_and(|file| is_public(&file))
}

fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"#!"
}
