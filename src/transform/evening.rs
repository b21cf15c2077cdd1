//! Evening out what differs between two builds and must not look like a change.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};

use crate::demangle::shorten;
use crate::error::Result;
use crate::model::{
    Body, Caveat, Function, FunctionId, FunctionKind, IdVec, NameParts, Origin, Presence, Profile,
    Stacks, SymbolEdit, TextId,
};

type Presences = IdVec<FunctionId, Presence>;

/// A binary that was rebuilt gives inline frames to only one side, which then loses them too.
pub fn even_out_inlining(base: &mut Profile, profile: &mut Profile) -> Result<()> {
    let (flat_in_base, flat_in_profile) =
        (objects_without_inlining(base), objects_without_inlining(profile));
    drop_inline_frames(base, &flat_in_profile)?;
    drop_inline_frames(profile, &flat_in_base)
}

/// The paths of the objects whose inline frames a profile may lack. It has none, not even as calls.
fn objects_without_inlining(profile: &Profile) -> HashSet<String> {
    if profile.remarks.has(&Caveat::InlinedAsCalls) {
        return HashSet::default();
    }
    let symbols = &profile.symbols;
    let lines_tell = profile.metadata.lines_come_with_inlining;
    let inlined = symbols.frames.iter().filter(|(_, it)| it.inlined || lines_tell && it.line != 0);
    let with_inlining: HashSet<_> =
        inlined.map(|(_, it)| symbols.object_of(it.function).path).collect();
    let paths = symbols.objects.iter().map(|(_, object)| object.path);
    let paths = paths.filter(|path| *path != TextId::EMPTY && !with_inlining.contains(path));
    paths.map(|path| symbols.texts[path].to_owned()).collect()
}

fn drop_inline_frames(side: &mut Profile, objects: &HashSet<String>) -> Result<()> {
    let symbols = &side.symbols;
    let is_dropped = symbols
        .frames
        .map(|frame| frame.inlined && objects.contains(symbols.object_path(frame.function)));
    if !is_dropped.contains(&true) {
        return Ok(());
    }
    side.remarks.caveat(Caveat::OneSidedInlining);
    match &mut side.body {
        Body::Graph(graph) => {
            graph.inline_chains.retain(|_, chain| !chain.iter().any(|&frame| is_dropped[frame]));
            Ok(())
        }
        Body::Stacks(_) => side.expand_frames(|_, frame| is_dropped[frame].then(Box::default)),
    }
}

/// Shortens the names that only one side has, where that makes them meet on the other.
pub fn even_out_names(edit: &mut SymbolEdit, presence: &Presences) {
    drop_unstable_qualifiers(edit, presence);
    drop_one_sided_modules(edit, presence);
    drop_one_sided_parameters(edit, presence);
}

/// Mapping tells namesakes apart by a line or a compiler's id, as in `* (vec.nim:4)` or `* [u28]`.
/// Where those differ between the sides, the namesakes are compared as one function.
fn drop_unstable_qualifiers(edit: &mut SymbolEdit, presence: &Presences) {
    let unqualified =
        |function: &Function| NameParts { qualifier: TextId::EMPTY, ..function.parts };
    let groups = one_sided_groups(edit, presence, unqualified);
    for function in edit.functions.iter_mut() {
        if function.parts.qualifier != TextId::EMPTY && groups.contains_key(&unqualified(function))
        {
            *function = function.with_parts(unqualified(function), edit.texts);
        }
    }
}

/// A mapping file may fit only one side, whose names then have a module that the other's lack, or
/// another module than the same symbol has there.
fn drop_one_sided_modules(edit: &mut SymbolEdit, presence: &Presences) {
    let without_module =
        |function: &Function| NameParts { module: TextId::EMPTY, ..function.parts };
    for (parts, mut group) in one_sided_groups(edit, presence, without_module) {
        // A script's function has its module from its file, and shares its bare name with others.
        let is_of_script = |kind| matches!(kind, FunctionKind::JavaScript | FunctionKind::Python);
        group.retain(|&id| !is_of_script(edit.functions[id].kind));
        let lacks_module = group.iter().any(|&id| edit.functions[id].parts.module == TextId::EMPTY);
        let by_symbol = sides_by(&group, presence, |id| edit.functions[id].symbol);
        let shares_symbol = by_symbol.values().any(|sides| sides.is_on_both());
        if is_on_both(&group, presence) && (lacks_module || shares_symbol) {
            for id in group {
                edit.functions[id] = edit.functions[id].with_parts(parts, edit.texts);
            }
        }
    }
}

/// `perf script` prints names without parameters, and only a side whose binary is still there gets
/// those back.
fn drop_one_sided_parameters(edit: &mut SymbolEdit, presence: &Presences) {
    let is_abbreviated = |function: &Function| function.kind == FunctionKind::Abbreviated;
    if !edit.functions.iter().any(is_abbreviated) {
        return;
    }
    let short = |function: &Function| shorten(&edit.texts[function.name]).into_owned();
    for (name, group) in one_sided_groups(edit, presence, short) {
        let abbreviated = group.iter().filter(|&&id| is_abbreviated(&edit.functions[id])).count();
        if is_on_both(&group, presence) && (1..group.len()).contains(&abbreviated) {
            let name = edit.texts.intern(&name);
            group.into_iter().for_each(|id| edit.functions[id] = edit.functions[id].named(name));
        }
    }
}

/// The functions whose names only one side has, grouped by a key. Fields keep their names.
fn one_sided_groups<K: Eq + Hash>(
    edit: &SymbolEdit,
    presence: &Presences,
    key: impl Fn(&Function) -> K,
) -> indexmap::IndexMap<K, Vec<FunctionId>> {
    let is_code =
        |&id: &FunctionId| presence[id].is_on_either() && edit.functions[id].field().is_none();
    let code: Vec<_> = edit.functions.ids().filter(is_code).collect();
    let names = sides_by(&code, presence, |id| edit.functions[id].name);
    let mut groups = indexmap::IndexMap::<_, Vec<_>>::new();
    for id in code.into_iter().filter(|&id| !names[&edit.functions[id].name].is_on_both()) {
        groups.entry(key(&edit.functions[id])).or_default().push(id);
    }
    groups
}

/// For each text that some of the functions have, the sides that they are on.
fn sides_by(
    functions: &[FunctionId],
    presence: &Presences,
    text: impl Fn(FunctionId) -> TextId,
) -> HashMap<TextId, Presence> {
    let mut sides = HashMap::<_, Presence>::default();
    functions.iter().for_each(|&id| sides.entry(text(id)).or_default().add(presence[id]));
    sides
}

fn is_on_both(functions: &[FunctionId], presence: &Presences) -> bool {
    let mut sides = Presence::default();
    functions.iter().for_each(|&id| sides.add(presence[id]));
    sides.is_on_both()
}

/// If each side has one command that the other lacks, as with Cargo's `bench-HASH`, it is the same.
pub fn even_out_processes(profile: &mut Profile) -> Result<()> {
    let (Body::Stacks(current), Some(Body::Stacks(base))) = (&profile.body, &mut profile.base)
    else {
        return Ok(());
    };
    let (before, after) = (commands_in(base), commands_in(current));
    let gone: Vec<_> = before.difference(&after).collect();
    let new: Vec<_> = after.difference(&before).collect();
    let (&[&old], &[&new]) = (&gone[..], &new[..]) else { return Ok(()) };
    base.edit_origins(|&origin: &Origin| {
        origin.map_texts(|name| if name == old { new } else { name })
    })
}

fn commands_in(stacks: &Stacks) -> HashSet<TextId> {
    let commands = stacks.rows().iter().map(|(sample, _)| stacks.origins[sample.origin].command());
    commands.filter(|&command| command != TextId::EMPTY).collect()
}
