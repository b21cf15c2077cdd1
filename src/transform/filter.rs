//! Cutting a profile down by the names in its stacks.

use foldhash::HashMap;
use regex::Regex;

use super::select::split_threads;
use crate::demangle::shorten;
use crate::error::Result;
use crate::model::{
    Body, FrameId, IdVec, Profile, Sample, StackId, Stacks, SymbolEdit, Symbols, TextId,
};
use crate::notice::Notices;
use crate::options::FilterOptions;
use crate::views::into_stacks;

/// Applies `focus`, `ignore` and `hide` as Go's pprof does, then shortens names, folds recursion
/// and splits threads.
///
/// A call graph becomes stacks if an option needs them.
pub fn filter(
    mut profile: Profile,
    options: &FilterOptions,
    notices: &mut Notices,
) -> Result<Profile> {
    if options.focus.is_some() || options.ignore.is_some() || options.hide.is_some() {
        let mut stacks;
        (profile, stacks) = into_stacks(profile)?;
        let mut matches = |option: &str, expression: &Option<Regex>| {
            let matches = matching_frames(&profile.symbols, expression.as_ref()?);
            if !matches.contains(&true) {
                notices.warn(format!("--{option} matches no function, file or object"));
            }
            Some(matches)
        };
        let [focus, ignore, hide] = [
            matches("focus", &options.focus),
            matches("ignore", &options.ignore),
            matches("hide", &options.hide),
        ];
        for (matches, is_wanted) in [(focus, true), (ignore, false)] {
            let Some(matches) = matches else { continue };
            let has_match = stacks.inherit(false, |&above, frame| above || matches[frame]);
            stacks.move_samples(|_, sample| {
                (has_match[sample.stack] == is_wanted).then_some(sample)
            })?;
        }
        if let Some(hidden) = hide {
            stacks =
                stacks.rebuild(
                    |new, parent, frame| {
                        if hidden[frame] { parent } else { new.child(parent, frame) }
                    },
                )?;
            stacks.move_samples(|_, sample: Sample| {
                (sample.stack != StackId::ROOT).then_some(sample)
            })?;
        }
        profile.body = Body::Stacks(stacks);
    }
    if options.short_names {
        profile.edit_symbols(shorten_names)?;
    }
    if options.fold_recursion {
        let stacks;
        (profile, stacks) = into_stacks(profile)?;
        profile.body = Body::Stacks(fold_recursion(&profile.symbols, &stacks)?);
    }
    if options.split_threads { split_threads(profile, notices) } else { Ok(profile) }
}

/// The frames whose name, file or object matches. A line's file may differ from its function's.
fn matching_frames(symbols: &Symbols, expression: &Regex) -> IdVec<FrameId, bool> {
    let mut verdicts = IdVec::filled(None, symbols.texts.count());
    symbols.frames.map(|frame| {
        let function = symbols.functions[frame.function];
        let file = if frame.file == TextId::EMPTY { function.file } else { frame.file };
        let texts = [function.name, file, symbols.objects[function.object].path];
        texts.into_iter().any(|id| {
            let text = &symbols.texts[id];
            *verdicts[id].get_or_insert_with(|| !text.is_empty() && expression.is_match(text))
        })
    })
}

/// Overloads and instances in one object and file become one function.
fn shorten_names(edit: &mut SymbolEdit) {
    let mut merged = HashMap::default();
    for function in edit.functions.iter_mut() {
        let short = shorten(&edit.texts[function.name]).into_owned();
        let name = edit.texts.intern(&short);
        if name != function.name {
            (function.name, function.symbol) = (name, name);
        }
        *function = *merged.entry((function.object, function.file, name)).or_insert(*function);
    }
}

/// Of a run of frames in one function, keeps the innermost, which has the line that was running.
fn fold_recursion(symbols: &Symbols, stacks: &Stacks) -> Result<Stacks> {
    stacks.rebuild(|new, parent, frame| match new.link(parent) {
        Some((outer, caller))
            if symbols.frames[caller].function == symbols.frames[frame].function =>
        {
            new.child(outer, frame)
        }
        _ => new.child(parent, frame),
    })
}
