//! A function's new name, and keeping the names of distinct functions distinct.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use crate::model::{FunctionId, IdVec, Inputs, Symbols};
use crate::paths::file_name;

/// A line of source. The line is 0 if only the file is known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
}

/// What gave a function its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Rust or C++, whose symbols in one object are one function if they demangle alike.
    RustOrCpp,
    Nim,
    Cython,
    Vala,
    Mypyc,
    Chicken,
    /// A further piece of a Scheme procedure, which is one function with it.
    Continuation,
    /// V8's symbol, and the script if it is there.
    JavaScript,
    /// A source that a script was compiled from.
    SourceMap,
    /// A mapping file for any other language.
    Mapped,
    /// The symbol alone, in any other language.
    Demangled,
    /// The profile came with it, as from an earlier conversion.
    Kept,
}

/// What most of the mapped cost still lacks.
#[derive(Clone, Copy)]
pub struct Gaps {
    pub lacks_declarations: bool,
    pub lacks_lines: bool,
    /// A mapping file of the language was used.
    pub has_mapping_file: bool,
    pub is_sampled: bool,
}

impl Language {
    /// Whether the code that ran was generated from other source.
    pub fn is_generated(self) -> bool {
        matches!(self, Self::Nim | Self::Cython | Self::SourceMap | Self::Mapped)
            || self.hides_its_c()
    }

    /// Whether a line of its C that stands for no line of source counts as having no line.
    pub fn hides_its_c(self) -> bool {
        matches!(self, Self::Vala | Self::Mypyc | Self::Chicken | Self::Continuation)
    }
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    /// Where the function's own name lies in `text`, after any module and before any qualifiers.
    pub base: Range<usize>,
    /// The column of the declaration, or 0.
    pub column: u32,
    pub language: Language,
    pub declared: Option<SourceLine>,
    /// With no declaration known, the file and line that the profile gives it are wrong.
    pub is_unplaced: bool,
    /// A compiler made it up, so it has no lines of source but those that were inlined into it.
    pub has_no_statements: bool,
    /// What may follow the text to tell it from a namesake, the most stable and readable first.
    /// Any may be empty. Functions that agree on all are the same.
    pub qualifiers: Vec<String>,
    /// The suffix of a compiler's clone, which always follows.
    pub clone: String,
}

/// The new name of each function that gets one.
pub type Names = IdVec<FunctionId, Option<Name>>;

impl Name {
    pub fn new(text: impl Into<String>, language: Language) -> Self {
        let text = text.into();
        Self {
            base: 0..text.len(),
            text,
            column: 0,
            language,
            declared: None,
            is_unplaced: false,
            has_no_statements: false,
            qualifiers: Vec::new(),
            clone: String::new(),
        }
    }

    /// `module.base`, or `base` if the module is not known.
    pub fn in_module(module: &str, base: &str, language: Language) -> Self {
        if module.is_empty() {
            return Self::new(base, language);
        }
        let name = Self::new([module, ".", base].concat(), language);
        Self { base: module.len() + 1..name.text.len(), ..name }
    }

    pub fn module(&self) -> &str {
        &self.text[..self.base.start.saturating_sub(1)]
    }

    pub fn base(&self) -> &str {
        &self.text[self.base.clone()]
    }

    pub fn qualifier(&self) -> &str {
        &self.text[self.base.end..]
    }

    /// A name that the profile came with, in parts, if it is this one with a module or qualifiers.
    pub fn as_part_of(&self, given: &str) -> Option<Self> {
        let ranges = given.match_indices(self.base()).map(|(at, base)| at..at + base.len());
        let mut bases = ranges.filter(|base| {
            let (before, after) = (&given[..base.start], &given[base.end..]);
            (before.is_empty() || before.ends_with('.'))
                && (after.is_empty() || after.starts_with(' '))
        });
        Some(Self { base: bases.next()?, ..Self::new(given, Language::Kept) })
    }
}

/// ` (vec2d.nim:38)`, if the line is known.
pub fn line_qualifier(place: Option<&SourceLine>) -> String {
    let place = place.filter(|place| place.line > 0);
    place.map(|place| format!(" ({}:{})", file_name(&place.file), place.line)).unwrap_or_default()
}

/// ` [text]`, unless there is no text.
pub fn bracketed(text: &str) -> String {
    if text.is_empty() { String::new() } else { [" [", text, "]"].concat() }
}

/// Appends to each name the qualifiers that it needs, and its clone's suffix. `others` has the
/// names of the functions that keep theirs, if those count as namesakes.
pub fn qualify(names: &mut Names, others: Option<&Symbols>) {
    let mut groups = namesakes(names, others);
    let levels = names.iter().flatten().map(|name| name.qualifiers.len()).max().unwrap_or(0);
    for level in 0..levels {
        groups = groups.into_iter().flat_map(|group| split(group, level, names)).collect();
    }
    for name in names.iter_mut().flatten() {
        match &*name.clone {
            bare if bare.starts_with('.') => name.text += &format!(" [clone {bare}]"),
            printed => name.text += printed,
        }
    }
}

/// The groups of functions that would be shown alike.
fn namesakes(names: &Names, others: Option<&Symbols>) -> Vec<Vec<FunctionId>> {
    let can_be_qualified = names.iter().flatten().filter(|name| !name.qualifiers.is_empty());
    let mut groups: HashMap<&str, Vec<_>> =
        can_be_qualified.map(|name| (&*name.text, Vec::new())).collect();
    for (function, name) in names.entries() {
        let text = name.as_ref().map(|name| &*name.text).or_else(|| Some(others?.name(function)));
        if let Some(group) = text.and_then(|text| groups.get_mut(text)) {
            group.push(function);
        }
    }
    let mut groups: Vec<_> = groups.into_values().filter(|group| group.len() > 1).collect();
    if let Some(symbols) = others {
        groups.iter_mut().for_each(|group| drop_converted_twins(group, names, symbols));
    }
    groups
}

/// A sum may hold a function both as it was recorded and as an earlier conversion named it. The
/// two are one, and need nothing to tell them apart.
fn drop_converted_twins(group: &mut Vec<FunctionId>, names: &Names, symbols: &Symbols) {
    let is_new = |id: FunctionId| names[id].as_ref().is_some_and(|it| !it.qualifiers.is_empty());
    let symbol = |id: FunctionId| (symbols.object_path(id), symbols.functions[id].symbol);
    let (mut new_symbols, mut new_inputs) = (HashSet::default(), HashMap::<_, Inputs>::default());
    for &id in group.iter().filter(|&&id| is_new(id)) {
        new_symbols.insert(symbol(id));
        new_inputs.entry(symbols.object_path(id)).or_default().add(symbols.inputs_of(id));
    }
    let is_twin = |id: FunctionId| {
        let function = &symbols.functions[id];
        if names[id].is_some() || function.name != function.symbol {
            return new_symbols.contains(&symbol(id));
        }
        // Callgrind and folded output keep only the name. Within one input it is another function.
        let inputs = new_inputs.get(symbols.object_path(id));
        inputs.is_some_and(|inputs| !inputs.overlaps(symbols.inputs_of(id)))
    };
    group.retain(|&id| is_new(id) || !is_twin(id));
}

/// Appends one level of qualifiers if they differ, and returns the groups that are still alike.
fn split(mut group: Vec<FunctionId>, level: usize, names: &mut Names) -> Vec<Vec<FunctionId>> {
    // Most are empty, and `memcmp` is slow on the dangling address of an empty string.
    let qualifier = |function: FunctionId| {
        names[function].as_ref()?.qualifiers.get(level).filter(|text| !text.is_empty())
    };
    group.sort_by_key(|&function| qualifier(function));
    let parts: Vec<_> = group.chunk_by(|&a, &b| qualifier(a) == qualifier(b)).collect();
    if parts.len() > 1 {
        for &function in &group {
            if let Some(name) = &mut names[function] {
                name.text += name.qualifiers.get(level).map_or("", |text| text);
            }
        }
    }
    parts.into_iter().filter(|part| part.len() > 1).map(<[_]>::to_vec).collect()
}
