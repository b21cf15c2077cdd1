//! Putting names, files and lines into a profile's tables.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::coverage::{self, Reach};
use super::mapper::Mapped;
use super::name::{Language, Name};
use super::nim::{self, lines::Correction};
use super::paths::is_suffix;
use crate::demangle::is_private_to_file;
use crate::error::Result;
use crate::model::{
    Frame, FrameId, Function, FunctionId, IdVec, Identity, NameParts, Profile, Remark, SymbolEdit,
    Symbols, TextId, Texts,
};

pub fn apply(profile: &mut Profile, mapped: &Mapped) -> Result<()> {
    let moves_lines = !mapped.bindings.line_tables.is_empty()
        || !mapped.corrections.is_empty()
        || mapped.rules.iter().any(|rules| rules.has_lines());
    let names = mapped.names.iter().flatten();
    if names.clone().next().is_none() && !moves_lines && mapped.options.path_prefixes.is_empty() {
        return Ok(());
    }
    let declares = names.clone().any(|name| name.declared.is_some());
    let maps_source = moves_lines || names.into_iter().any(|name| name.language.is_generated());
    if !mapped.options.maps.is_empty() {
        let files = mapped_sources(&profile.symbols, mapped);
        profile.metadata.mapped_sources.extend(files);
    }
    let mut metrics: Vec<_> = profile.metrics().collect();
    metrics.sort_by_key(|metric| profile.main_event.as_ref() != Some(&metric.event.name));

    let coverage = profile.edit_symbols(|edit| {
        let before = edit.functions.clone();
        rename_functions(edit, mapped);
        let reach = (maps_source || declares).then(|| move_frames(edit, &before, mapped));
        merge_functions(edit, mapped);
        remap_paths(edit, mapped);
        reach.map(|reach| coverage::measure(edit.body, &metrics, &reach, mapped))
    })?;
    if maps_source && let Some(coverage) = coverage {
        profile.remarks.add(Remark::Coverage(coverage));
    }
    Ok(())
}

/// The files that tables of lines and rules lead to, as the mapped profile will call them.
fn mapped_sources(symbols: &Symbols, mapped: &Mapped) -> Vec<String> {
    let origin = |(_, frame): (_, &Frame)| {
        mapped.origin(frame.function, frame.file, frame.line, &symbols.texts)
    };
    let by_rule = mapped.names.iter().flatten().filter(|name| name.language == Language::Mapped);
    let declared = by_rule.filter_map(|name| Some(&*name.declared.as_ref()?.file));
    let files: HashSet<_> =
        symbols.frames.iter().filter_map(origin).map(|(file, _)| file).chain(declared).collect();
    files
        .into_iter()
        .map(|file| mapped.options.remap_path(file).unwrap_or_else(|| file.to_owned()))
        .collect()
}

fn rename_functions(edit: &mut SymbolEdit, mapped: &Mapped) {
    for (id, name) in mapped.names.entries() {
        let function = &mut edit.functions[id];
        if let Some(name) = name {
            *function = function.named(edit.texts.intern(&name.text));
            if name.base() != name.text {
                let parts = [name.module(), name.base(), name.qualifier()];
                let [module, base, qualifier] = parts.map(|part| edit.texts.intern(part));
                function.parts = NameParts { module, base, qualifier };
            }
        }
        let declared = name.as_ref().and_then(|name| name.declared.as_ref());
        let declared = declared.map(|place| (&*place.file, place.line));
        if let Some((file, line)) =
            declared.or_else(|| mapped.origin(id, function.file, function.line, edit.texts))
        {
            (function.file, function.line) = (edit.texts.intern(file), line);
            function.column = name.as_ref().map_or(0, |name| name.column);
        } else if name.as_ref().is_some_and(|name| name.is_unplaced) {
            (function.file, function.line) = (TextId::EMPTY, 0);
        }
        if let Some(name) = name {
            let is_in_nim =
                name.language == Language::Nim && nim::is_source(&edit.texts[function.file]);
            function.is_place_final |= name.is_unplaced || is_in_nim;
        }
    }
}

/// Returns how far each frame was mapped.
fn move_frames(
    edit: &mut SymbolEdit,
    before: &IdVec<FunctionId, Function>,
    mapped: &Mapped,
) -> IdVec<FrameId, Reach> {
    let mut reach = IdVec::default();
    // For each function, the one file that all of the lines in its own file went to.
    let mut destinations = HashMap::<FunctionId, Option<TextId>>::default();
    for frame in edit.frames.iter_mut() {
        let (old, new) = (&before[frame.function], &edit.functions[frame.function]);
        let name = mapped.names[frame.function].as_ref();
        let was_at_home = frame.file == old.file && frame.line > 0;
        let origin = mapped.origin(frame.function, frame.file, frame.line, edit.texts);
        let origin = origin.or_else(|| mapped.scripts.origin(frame));
        let origin = origin.map(|(file, line)| (edit.texts.intern(file), line));
        match (origin, mapped.corrections.get(&(frame.function, frame.file, frame.line))) {
            (Some((file, 0)), _) if file == new.file => (frame.file, frame.line) = (file, new.line),
            (Some(origin), _) => (frame.file, frame.line) = origin,
            (None, Some(Correction::Declaration)) => {
                (frame.file, frame.line) = (new.file, new.line)
            }
            (None, Some(Correction::Unknown)) => (frame.file, frame.line) = (new.file, 0),
            (None, Some(Correction::Statement(place))) => {
                (frame.file, frame.line) = (edit.texts.intern(&place.file), place.line);
            }
            (None, None) => follow_function(frame, old, new, name, edit.texts),
        }
        if was_at_home && old.file == new.file {
            let file = origin.map(|(file, _)| file);
            let sole = destinations.entry(frame.function).or_insert(file);
            if *sole != file {
                *sole = None;
            }
        }
        if origin.is_some() {
            frame.column = 0;
        }
        reach.push(Reach::of(frame, name, origin.is_some(), edit.texts));
    }
    for (function, file) in destinations {
        if let Some(file) = file.filter(|&file| file != edit.functions[function].file) {
            edit.functions[function] = Function { file, line: 0, ..edit.functions[function] };
        }
    }
    reach
}

/// Moves a frame that has no source line of its own into the file that declares its function.
fn follow_function(
    frame: &mut Frame,
    old: &Function,
    new: &Function,
    name: Option<&Name>,
    texts: &Texts,
) {
    let is_nim = name.is_some_and(|name| name.language == Language::Nim || name.is_unplaced);
    let is_declared = new.file != old.file || name.is_some_and(|name| name.declared.is_some());
    let file = &texts[frame.file];
    let is_hidden = name.is_some_and(|name| name.language.hides_its_c())
        && new.file != old.file
        && frame.file == old.file;
    if is_hidden || is_nim && nim::is_opaque_c(file, is_declared) {
        (frame.file, frame.line) = (new.file, 0);
    } else if is_declared && (frame.line == 0 && frame.file == old.file || file.is_empty()) {
        frame.file = new.file;
    } else if is_declared && is_suffix(file, &texts[new.file]) {
        // perf gives only the names of files.
        frame.file = new.file;
    }
}

/// Makes one function of those that are the same: Rust's and C++'s that demangle alike, the
/// copies of a Nim routine in several C files, and the tiers of a JavaScript function.
fn merge_functions(edit: &mut SymbolEdit, mapped: &Mapped) {
    let merges = |name: &Name| {
        use Language::{Chicken, Continuation, JavaScript, Nim, RustOrCpp, SourceMap};
        matches!(name.language, RustOrCpp | Nim | Chicken | Continuation | JavaScript | SourceMap)
    };
    let members = mapped.names.entries().filter(|(_, name)| name.as_ref().is_some_and(merges));
    let mut members: Vec<_> = members.map(|(id, _)| id).collect();
    members.sort_by_key(|&id| {
        mapped.names[id].as_ref().map(|it| it.language) == Some(Language::Continuation)
    });
    members.sort_by_key(|&id| {
        Reverse((edit.functions[id].line > 0, edit.functions[id].file != TextId::EMPTY))
    });
    let with_identity = |id: FunctionId| {
        let is_private = is_private_to_file(&edit.texts[edit.functions[id].symbol]);
        (id, if is_private { Identity::Name } else { Identity::LinkerName })
    };
    let best_described_first: Vec<_> = members.into_iter().map(with_identity).collect();
    edit.merge(best_described_first);
}

fn remap_paths(edit: &mut SymbolEdit, mapped: &Mapped) {
    if mapped.options.path_prefixes.is_empty() {
        return;
    }
    let mut remapped = HashMap::from_iter([(TextId::EMPTY, TextId::EMPTY)]);
    let objects = edit.objects.iter_mut().map(|object| &mut object.path);
    let functions = edit.functions.iter_mut().map(|function| &mut function.file);
    for path in objects.chain(functions).chain(edit.frames.iter_mut().map(|frame| &mut frame.file))
    {
        *path = *remapped.entry(*path).or_insert_with(|| {
            mapped
                .options
                .remap_path(&edit.texts[*path])
                .map_or(*path, |new| edit.texts.intern(&new))
        });
    }
}
