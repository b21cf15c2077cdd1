//! What one mapping file says about one generated C file.

use std::ops::Range;
use std::path::PathBuf;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::translation::Translation;
use crate::demangle::nim::{AsyncPart, TypeName};
use crate::mapping::names::name::SourceLine;

/// The program that wrote the C.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Generator {
    Nim,
    Cython,
    /// Anything that writes `#line`.
    #[default]
    Other,
}

/// A line of one of a unit's source files. The line is 0 if it is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spot {
    pub file: u32,
    pub line: u32,
}

/// From the generated line `at` on, the code comes from `spot`, or from no source at all.
#[derive(Clone, Copy, Debug)]
pub struct Marker {
    pub at: u32,
    pub spot: Option<Spot>,
}

/// A C function.
#[derive(Debug, Default)]
pub struct Definition {
    pub symbol: String,
    /// Its name in the source, where the mapping file spells it out.
    pub name: Option<String>,
    pub declared: Option<Spot>,
    /// Its generated lines. Empty unless the mapping file is the C itself.
    pub lines: Range<u32>,
    /// Nim copies an inline routine into every C file that uses it, as a static function.
    pub is_static: bool,
    pub made_for: Option<Box<MadeFor>>,
}

/// The declaration that Nim wrote a function for.
#[derive(Debug)]
pub enum MadeFor {
    /// It is a hook or a marker. The type is `None` if the C does not tell it.
    Type(Option<TypeName>),
    /// With the proc's position among the unit's definitions.
    AsyncProc(AsyncPart, usize),
}

impl Definition {
    pub fn is_made_for_type(&self) -> bool {
        matches!(self.made_for.as_deref(), Some(MadeFor::Type(_)))
    }
}

#[derive(Debug, Default)]
pub struct Unit {
    /// The mapping file.
    pub path: PathBuf,
    pub generator: Generator,
    /// The C file's name, without its folder.
    pub generated: String,
    /// Cython's name for the module.
    pub module: String,
    pub files: Vec<String>,
    /// In the order of their lines.
    pub definitions: Vec<Definition>,
    /// The `#line` directives, which the C compiler has obeyed.
    pub directives: Vec<Marker>,
    /// Cython's comments and Nim's `nimln_`, which the C compiler knows nothing of.
    pub markers: Vec<Marker>,
    /// Whether each generated line can have a cost. Empty unless the mapping file is the C itself.
    pub has_code: Vec<bool>,
    /// The C says that it was compiled without optimisation, so nothing in it was inlined.
    pub is_unoptimised: bool,
    pub translation: Option<Translation>,
}

impl Unit {
    pub fn is_c(&self) -> bool {
        !self.has_code.is_empty()
    }

    /// Nim's C is all under `#line` or not at all. If it is, a profile with lines of this file's
    /// name is of a twin, which has the same symbols at other lines.
    pub fn can_be_profiled_by_line(&self) -> bool {
        if self.misnumbers_its_lines() {
            return false;
        }
        self.generator != Generator::Nim || !self.markers.is_empty() && self.directives.is_empty()
    }

    /// Where valac's `#line` returns to the C, it has missed the lines of some comments.
    pub fn misnumbers_its_lines(&self) -> bool {
        matches!(self.translation, Some(Translation::Vala)) && !self.directives.is_empty()
    }

    pub fn place(&self, spot: Spot) -> SourceLine {
        SourceLine { file: self.files[spot.file as usize].clone(), line: spot.line }
    }

    pub fn has_code(&self, line: u32) -> bool {
        self.has_code.get(line as usize) == Some(&true)
    }

    /// The function that holds a generated line.
    pub fn definition_at(&self, line: u32) -> Option<&Definition> {
        let after = self.definitions.partition_point(|known| known.lines.start <= line);
        self.definitions[..after].last().filter(|definition| definition.lines.contains(&line))
    }

    /// The source that a generated line comes from.
    pub fn origin(&self, line: u32) -> Option<Spot> {
        if self.generator == Generator::Other {
            return self.compiler_origin(line);
        }
        let marker = last_marker(self.statement_markers(), line);
        if !self.is_c() {
            return marker?.spot;
        }
        let definition = self.definition_at(line)?;
        let inside = marker.filter(|marker| marker.at >= definition.lines.start);
        inside.map_or(definition.declared, |marker| marker.spot)
    }

    /// The same as the C compiler sees it, counting on from each directive.
    pub fn compiler_origin(&self, line: u32) -> Option<Spot> {
        let Marker { at, spot } = *last_marker(&self.directives, line)?;
        spot.map(|spot| Spot { line: spot.line.saturating_add(line - at), ..spot })
    }

    /// Each `#line` that names a source, with the lines of code up to the next.
    pub fn code_by_directive(
        &self,
    ) -> impl Iterator<Item = (u32, Spot, impl Iterator<Item = u32>)> {
        let ends = self.directives.iter().skip(1).map(|next| next.at);
        let spans = self.directives.iter().zip(ends.chain([self.has_code.len() as u32]));
        spans.filter_map(|(&Marker { at, spot }, end)| {
            Some((at, spot?, (at..end).filter(|&line| self.has_code(line))))
        })
    }

    /// The markers inside a function.
    pub fn markers_in(&self, definition: &Definition) -> &[Marker] {
        let markers = self.statement_markers();
        let before = |line| markers.partition_point(|marker| marker.at < line);
        &markers[before(definition.lines.start)..before(definition.lines.end)]
    }

    fn statement_markers(&self) -> &[Marker] {
        let prefers_directives = self.generator == Generator::Nim && !self.directives.is_empty();
        if prefers_directives { &self.directives } else { &self.markers }
    }
}

/// The last marker at or before a line.
pub fn last_marker(markers: &[Marker], line: u32) -> Option<&Marker> {
    markers[..markers.partition_point(|marker| marker.at <= line)].last()
}

/// Numbers the source files of a unit while it is read.
#[derive(Default)]
pub struct FileTable(IndexSet<String, RandomState>);

impl FileTable {
    pub fn spot(&mut self, file: &str, line: u32) -> Spot {
        let index = self.0.get_index_of(file).unwrap_or_else(|| self.0.insert_full(file.into()).0);
        Spot { file: index as u32, line }
    }

    pub fn into_paths(self) -> Vec<String> {
        self.0.into_iter().collect()
    }
}

/// Units that stand or fall together: a whole nimcache, or else one file.
pub struct Build {
    pub path: PathBuf,
    pub generator: Generator,
    pub units: Vec<Unit>,
    /// The user named it, so it needs less proof than one that was found.
    pub is_named: bool,
}
