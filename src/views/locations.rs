//! Where to point a reader who wants to see a function.

use crate::model::{Body, FunctionId, IdVec, Profile, Symbols, TextId};
use crate::paths::file_name;

/// A file and a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    /// Empty if not known.
    pub file: TextId,
    /// 0 if not known.
    pub line: u32,
}

impl Location {
    /// `file:line` or, for a function with no file, the name of its object.
    pub fn describe(self, function: FunctionId, symbols: &Symbols) -> String {
        match (self.file, self.line) {
            (TextId::EMPTY, _) => file_name(symbols.object_path(function)).to_owned(),
            (file, 0) => symbols.texts[file].to_owned(),
            (file, line) => format!("{}:{line}", &symbols.texts[file]),
        }
    }
}

/// Each function's declaration or, where that is not known, the line that calls enter it at, or
/// else the first of its lines.
pub fn locations(profile: &Profile) -> IdVec<FunctionId, Location> {
    let symbols = &profile.symbols;
    let mut locations =
        symbols.functions.map(|function| Location { file: function.home(), line: function.line });
    for body in profile.bodies() {
        let Body::Graph(graph) = body else { continue };
        for entry in graph.calls().map(|(call, _)| &symbols.frames[call.to.frame]) {
            let location = &mut locations[entry.function];
            if location.line == 0 && location.file == entry.file {
                location.line = entry.line;
            }
        }
    }

    // A call graph lists a function from its start, and its lower lines may be inlined code.
    let is_listed_in_order = matches!(profile.body, Body::Graph(_));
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
        if let (0, Some(first)) = (location.line, first) {
            *location = *first;
        }
    }
    for (id, function) in symbols.functions.iter().filter(|(_, it)| it.is_place_final) {
        locations[id] = Location { file: function.file, line: function.line };
    }
    locations
}
