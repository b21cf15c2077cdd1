//! Where to point a reader who wants to see a function.

use super::{Body, FunctionId, IdVec, Profile, Symbols, TextId};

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
            ("", _) => self.object_path(function).rsplit('/').next().unwrap_or_default().to_owned(),
            (file, 0) => file.to_owned(),
            (file, line) => format!("{file}:{line}"),
        }
    }
}

impl Profile {
    /// Each function's declaration or, where that is not known, the line that calls enter it at,
    /// or else the first of its lines that the profile mentions.
    pub fn locations(&self) -> IdVec<FunctionId, Location> {
        let symbols = &self.symbols;
        let mut locations =
            symbols.functions.map(|function| Location { file: function.file, line: function.line });
        if let Body::Graph(graph) = &self.body {
            for entry in graph.calls().map(|(call, _)| &symbols.frames[call.to.frame]) {
                let location = &mut locations[entry.function];
                if location.line == 0 && location.file == entry.file {
                    location.line = entry.line;
                }
            }
        }

        // A function with no file of its own takes that of its lines, if they agree on one.
        let mut first_lines = IdVec::<FunctionId, Option<Location>>::filled(None, locations.len());
        for (_, frame) in symbols.frames.iter().filter(|(_, frame)| frame.line != 0) {
            if ![frame.file, TextId::EMPTY].contains(&locations[frame.function].file) {
                continue;
            }
            let first = first_lines[frame.function]
                .get_or_insert(Location { file: frame.file, line: frame.line });
            *first = match first.file == frame.file {
                true => Location { line: first.line.min(frame.line), ..*first },
                false => Location::default(),
            };
        }
        for (location, first) in locations.iter_mut().zip(first_lines.iter()) {
            *location = first.filter(|_| location.line == 0).unwrap_or(*location);
        }
        locations
    }
}
