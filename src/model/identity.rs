//! When two functions are one: after mapping, in a sum, and between two builds.

use std::hash::Hash;

use foldhash::{HashMap, HashMapExt, HashSet};

use super::edit::SymbolEdit;
use super::{FieldId, Function, FunctionId, IdVec, Object, ObjectKind, Profile, TextId};
use crate::error::Result;
use crate::paths::{file_name, object_name};

/// What two functions of one object must share to be one.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Identity {
    /// Their file and symbol, although only one has its module or a qualifier in its name.
    Symbol,
    /// Their file and name.
    Name,
    /// Their name. A linker keeps one copy of such a function, from whichever file.
    LinkerName,
}

/// The sides of a comparison that have something.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Presence {
    pub in_base: bool,
    pub in_profile: bool,
}

impl Presence {
    pub fn add(&mut self, other: Self) {
        self.in_base |= other.in_base;
        self.in_profile |= other.in_profile;
    }

    pub fn is_on_either(self) -> bool {
        self.in_base || self.in_profile
    }

    pub fn is_on_both(self) -> bool {
        self.in_base && self.in_profile
    }
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    object: Option<TextId>,
    file: TextId,
    symbol: TextId,
    name: TextId,
    field: Option<FieldId>,
}

/// An object is its path, since only some formats have build ids. Generated code has a path with
/// a process id in it, so all of that is one object.
fn object_key(object: &Object) -> Option<TextId> {
    (object.kind != ObjectKind::Jit).then_some(object.path)
}

impl SymbolEdit<'_> {
    fn key(&self, function: &Function, identity: Identity) -> Key {
        let (file, symbol, name) = match identity {
            Identity::Symbol => (function.file, function.symbol, function.parts.base),
            Identity::Name => (function.file, TextId::EMPTY, function.name),
            Identity::LinkerName => (TextId::EMPTY, TextId::EMPTY, function.name),
        };
        let object = object_key(&self.objects[function.object]);
        Key { object, file, symbol, name, field: function.field() }
    }

    /// Makes each of these functions the first among them that has its identity.
    pub(crate) fn merge(&mut self, functions: Vec<(FunctionId, Identity)>) {
        let mut first = HashMap::with_capacity(functions.len());
        for (id, identity) in functions {
            let key = (identity == Identity::LinkerName, self.key(&self.functions[id], identity));
            self.functions[id] = self.functions[*first.entry(key).or_insert(id)];
        }
    }

    /// Like [`Self::merge`], except that functions declared in different places stay apart.
    fn merge_unless_declared_apart(&mut self, functions: &[FunctionId], identity: Identity) {
        let mut first = HashMap::with_capacity(functions.len());
        let mut declared = HashMap::default();
        for &id in functions {
            let function = self.functions[id];
            let known = self.functions[*first.entry(self.key(&function, identity)).or_insert(id)];
            let agree = |one: u32, other: u32| one == other || one == 0 || other == 0;
            let Function { line, column, .. } = function;
            self.functions[id] = if agree(known.line, line) && agree(known.column, column) {
                known
            } else {
                *declared.entry((self.key(&function, identity), line, column)).or_insert(function)
            };
        }
    }

    /// Makes one function of those with one name, as the two sides of a comparison show it.
    ///
    /// Hashes, load addresses and build folders differ between builds, and names do not. Namesakes
    /// stay apart by their files, the names of those, or their objects, as far as these can be matched.
    pub(crate) fn merge_across_builds(&mut self, presence: &IdVec<FunctionId, Presence>) {
        let mut namesakes = HashMap::<_, Vec<_>>::default();
        for (id, function) in
            self.functions.entries().filter(|&(id, _)| presence[id].is_on_either())
        {
            namesakes.entry((function.name, function.field())).or_default().push(id);
        }
        let mut merged = self.functions.clone();
        for group in namesakes.values().filter(|group| group.len() > 1) {
            let path = |id: FunctionId| &self.texts[self.functions[id].file];
            let object = |id: FunctionId| {
                let path = object_key(&self.objects[self.functions[id].object]);
                path.map_or("[generated]", |path| object_name(&self.texts[path]))
            };
            let paths = matched_traits(group, presence, path);
            let files = matched_traits(group, presence, |id| file_name(path(id)));
            let objects = matched_traits(group, presence, object);
            let mut first = HashMap::default();
            for (position, &id) in group.iter().enumerate() {
                let key = (paths[position], files[position], objects[position]);
                merged[id] = *first.entry(key).or_insert(self.functions[id]);
            }
        }
        // pprof would otherwise show a function once for each folder that it was built in.
        for frame in self.frames.iter_mut() {
            let (old, new) = (self.functions[frame.function].file, merged[frame.function].file);
            if frame.file == old && file_name(&self.texts[old]) == file_name(&self.texts[new]) {
                frame.file = new;
            }
        }
        self.functions = merged;
    }
}

/// Each namesake's value of some trait, where that tells it from the others. None does if one lacks
/// the trait. Those that only one side has do not if both sides have such, as after a renaming.
fn matched_traits<'t>(
    namesakes: &[FunctionId],
    presence: &IdVec<FunctionId, Presence>,
    value: impl Fn(FunctionId) -> &'t str,
) -> Vec<Option<&'t str>> {
    let mut sides = HashMap::<_, Presence>::default();
    namesakes.iter().for_each(|&id| sides.entry(value(id)).or_default().add(presence[id]));
    let mut unmatched = Presence::default();
    sides.values().filter(|it| !it.is_on_both()).for_each(|&it| unmatched.add(it));
    let tells = |value: &&str| {
        !sides.contains_key("") && (sides[value].is_on_both() || !unmatched.is_on_both())
    };
    namesakes.iter().map(|&id| Some(value(id)).filter(tells)).collect()
}

impl Profile {
    /// Merges the functions that are there twice, as after a sum of runs or of formats.
    pub(crate) fn merge_twins(&mut self) -> Result<()> {
        let symbols = &self.symbols;
        let has_twin_objects = !are_distinct(symbols.objects.iter().map(|(_, it)| object_key(it)));
        let may_have_twins = has_twin_objects
            || symbols.functions.iter().any(|(_, it)| it.name != it.symbol)
            || !are_distinct(symbols.functions.iter().map(|(_, it)| (it.object, it.file, it.name)));
        if !may_have_twins {
            return Ok(());
        }
        self.edit_symbols(|edit| {
            let mut functions: Vec<_> = edit.functions.ids().collect();
            edit.merge_unless_declared_apart(&functions, Identity::Name);
            // Only these can differ in name and agree in symbol and base. The fullest name stays.
            if edit.functions.iter().any(|it| it.parts.base != it.name) {
                let name = |id: FunctionId| &edit.texts[edit.functions[id].name];
                functions.sort_by_key(|&id| std::cmp::Reverse(name(id).len()));
                edit.merge_unless_declared_apart(&functions, Identity::Symbol);
            }
        })
    }
}

fn are_distinct<T: Eq + Hash>(mut values: impl Iterator<Item = T>) -> bool {
    let mut seen = HashSet::default();
    values.all(|value| seen.insert(value))
}
