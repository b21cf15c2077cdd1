//! Which definitions in which mapping files describe each function.

use foldhash::{HashMap, HashSet};

use super::generated_c::{Build, Definition, Unit};
use crate::demangle::nim::Scheme;
use crate::model::{FunctionId, IdVec, ObjectId, Symbols, TextId};

/// A definition of a function. There are several for an inline function, in C and in a table, or
/// for overloads that perf has merged.
#[derive(Clone, Copy)]
pub struct Match<'a> {
    pub function: FunctionId,
    pub unit: &'a Unit,
    pub definition: &'a Definition,
}

/// The distinct files and lines that each function has costs or calls at.
pub type Lines = IdVec<FunctionId, Vec<(TextId, u32)>>;

pub fn lines(symbols: &Symbols) -> Lines {
    let mut lines: Lines = symbols.functions.map(|_| Vec::new());
    for (_, frame) in symbols.frames.iter().filter(|(_, frame)| frame.line > 0) {
        if lines[frame.function].last() != Some(&(frame.file, frame.line)) {
            lines[frame.function].push((frame.file, frame.line));
        }
    }
    for lines in lines.iter_mut() {
        lines.sort_unstable();
        lines.dedup();
    }
    lines
}

#[derive(Default)]
pub struct Bindings<'a> {
    pub matches: HashMap<FunctionId, Vec<Match<'a>>>,
    /// For a function and a generated file, the unit that has the file's very lines.
    pub line_tables: HashMap<(FunctionId, TextId), &'a Unit>,
    pub nim_schemes: HashMap<ObjectId, Scheme>,
    /// The names of the Nim files that have changed since the profile.
    pub edited_sources: HashSet<&'a str>,
    /// The builds that fit some object, and those that fit none although they describe one.
    pub accepted: Vec<&'a Build>,
    pub rejected: Vec<&'a Build>,
}

impl<'a> Bindings<'a> {
    pub fn of(&self, function: FunctionId) -> &[Match<'a>] {
        self.matches.get(&function).map_or(&[], |matches| matches)
    }
}
