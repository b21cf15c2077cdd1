//! Where to point a reader who wants to see a function.

use super::{Body, FunctionId, IdVec, Profile, Symbols, TextId};
use crate::paths::file_name;

/// A file and a line. Either may be missing, as empty or 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    pub file: TextId,
    pub line: u32,
}

impl Symbols {
    /// `file:line` or, for a function with no file, the name of its object.
    pub fn describe_place(
        &self,
        function: FunctionId,
        Location { file, line }: Location,
    ) -> String {
        match (&self.texts[file], line) {
            ("", _) => file_name(self.object_path(function)).to_owned(),
            (file, 0) => file.to_owned(),
            (file, line) => format!("{file}:{line}"),
        }
    }
}

impl Profile {
    /// Each function's declaration or, where that is not known, the line that calls enter it at,
    /// or else the first of its lines. A `base` with the same symbols adds its calls.
    pub fn locations(&self, base: Option<&Self>) -> IdVec<FunctionId, Location> {
        let symbols = &self.symbols;
        let mut locations =
            symbols.functions.map(|function| Location { file: function.file, line: function.line });
        for side in [self].into_iter().chain(base) {
            let Body::Graph(graph) = &side.body else { continue };
            for entry in graph.calls().map(|(call, _)| &symbols.frames[call.to.frame]) {
                let location = &mut locations[entry.function];
                if location.line == 0 && location.file == entry.file {
                    location.line = entry.line;
                }
            }
        }

        // A call graph lists a function from its start, and its lower lines may be inlined code.
        let is_listed_in_order = matches!(self.body, Body::Graph(_));
        let mut first_lines = IdVec::<FunctionId, Option<Location>>::filled(None, locations.len());
        for (_, frame) in symbols.frames.iter().filter(|(_, frame)| frame.line != 0) {
            if ![frame.file, TextId::EMPTY].contains(&locations[frame.function].file) {
                continue;
            }
            let first = first_lines[frame.function]
                .get_or_insert(Location { file: frame.file, line: frame.line });
            // A function with no file of its own takes that of its lines only if they agree.
            if first.file != frame.file {
                *first = Location::default();
            } else if !is_listed_in_order {
                first.line = first.line.min(frame.line);
            }
        }
        for (location, first) in locations.iter_mut().zip(first_lines.iter()) {
            *location = first.filter(|_| location.line == 0).unwrap_or(*location);
        }
        locations
    }
}
