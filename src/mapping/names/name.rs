//! A function's new name, and keeping the names of distinct functions distinct.

use foldhash::HashMap;

use crate::files::file_name;
use crate::model::{FunctionId, IdVec, Symbols};

/// A line of source. The line is 0 if only the file is known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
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
    /// A mapping file for any other language.
    Mapped,
    /// The symbol alone, in any other language.
    Demangled,
}

impl Language {
    /// Whether the code that ran was generated from other source.
    pub fn is_generated(self) -> bool {
        matches!(self, Self::Nim | Self::Cython | Self::Mapped)
    }
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub language: Language,
    pub declared: Option<Place>,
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
        let (declared, qualifiers, clone) = Default::default();
        Self { text: text.into(), language, declared, qualifiers, clone }
    }
}

/// ` (vec2d.nim:38)`, if the line is known.
pub fn place_qualifier(place: Option<&Place>) -> String {
    let place = place.filter(|place| place.line > 0);
    place.map(|place| format!(" ({}:{})", file_name(&place.file), place.line)).unwrap_or_default()
}

/// ` [text]`, unless there is no text.
pub fn bracketed(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!(" [{text}]") }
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
    groups.into_values().filter(|group| group.len() > 1).collect()
}

/// Appends one level of qualifiers if they differ, and returns the groups that are still alike.
fn split(mut group: Vec<FunctionId>, level: usize, names: &mut Names) -> Vec<Vec<FunctionId>> {
    let qualifier = |function: FunctionId| {
        names[function].as_ref().and_then(|name| name.qualifiers.get(level)).map_or("", |text| text)
    };
    group.sort_by_key(|&function| qualifier(function));
    let parts: Vec<_> = group.chunk_by(|&a, &b| qualifier(a) == qualifier(b)).collect();
    for &function in group.iter().filter(|_| parts.len() > 1) {
        if let Some(name) = &mut names[function] {
            name.text += name.qualifiers.get(level).map_or("", |text| text);
        }
    }
    parts.into_iter().filter(|part| part.len() > 1).map(<[_]>::to_vec).collect()
}
