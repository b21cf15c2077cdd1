//! What the lines in Julia's jitdump say beyond the format.

use std::sync::Arc;

use super::Load;
use crate::demangle::julia::{self, Role};

/// Spells a method's files as Julia's images do, and takes its declaration from its first line.
pub(super) fn complete(load: &mut Load) {
    let symbol = str::from_utf8(&load.name).ok().and_then(julia::parse);
    if symbol.is_none_or(|symbol| symbol.role != Role::Method) {
        return;
    }
    for run in load.lines.chunk_by_mut(|a, b| a.file == b.file) {
        let file = Arc::<[u8]>::from(julia::source_path(&run[0].file));
        run.iter_mut().for_each(|line| line.file = file.clone());
    }
    // LLVM gives the prologue the line of the declaration.
    load.declaration = load.lines.first().filter(|line| line.offset == 0 && line.line > 0).cloned();
}

#[cfg(test)]
mod tests {
    use super::super::Line;
    use super::*;

    fn completed(name: &str, first_offset: u64) -> Load {
        let line = |offset, file: &str, line| Line {
            offset,
            file: file.as_bytes().into(),
            line,
            column: 0,
        };
        let lines = vec![line(first_offset, "/app.jl", 8), line(20, "./float.jl", 495)];
        let mut load = Load { name: name.as_bytes().into(), lines, ..Load::default() };
        complete(&mut load);
        load
    }

    #[test]
    fn only_the_prologue_of_a_method_declares_it() {
        let method = completed("julia_spread_12", 0);
        assert_eq!(method.declaration.map(|it| it.line), Some(8));
        assert_eq!(&*method.lines[1].file, b"float.jl");
        assert!(completed("julia_spread_12", 4).declaration.is_none());
        assert!(completed("JS:*spread", 0).declaration.is_none());
    }
}
