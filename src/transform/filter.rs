//! Cutting a profile down by the names in its stacks.

use regex::Regex;

use super::edit_stacks;
use crate::demangle::shorten;
use crate::error::Result;
use crate::message::{Setting, message};
use crate::model::{
    Frame, FrameId, Function, IdVec, Identity, Profile, Sample, StackId, Stacks, SymbolEdit,
    Symbols, TextId,
};
use crate::options::FilterOptions;

type Matches = IdVec<FrameId, bool>;

/// Applies `focus`, `ignore` and `hide` as Go's pprof does, then shortens names, folds recursion
/// and splits threads.
///
/// A call graph becomes stacks if an option needs them.
pub fn filter(profile: &mut Profile, options: &FilterOptions) -> Result<()> {
    profile.check_has(options.needs(), "this filter")?;
    if options.has_expressions() {
        // Reconstruction may add frames, which the expressions must see.
        edit_stacks(profile, |_, _| Ok(()))?;
    }
    if let Some(matches) = matching_frames(profile, &options.focus, Setting::Focus) {
        edit_stacks(profile, |stacks, _| keep_stacks(stacks, &matches, true))?;
    }
    if let Some(matches) = matching_frames(profile, &options.ignore, Setting::Ignore) {
        edit_stacks(profile, |stacks, _| keep_stacks(stacks, &matches, false))?;
    }
    if let Some(matches) = matching_frames(profile, &options.hide, Setting::Hide) {
        edit_stacks(profile, |stacks, symbols| hide(stacks, symbols, &matches))?;
    }
    if options.short_names {
        profile.edit_symbols(shorten_names)?;
    }
    if options.fold_recursion {
        edit_stacks(profile, fold_recursion)?;
    }
    if options.split_threads {
        split_threads(profile)?;
    }
    Ok(())
}

/// The frames whose name, file or object matches. A line's file may differ from its function's.
fn matching_frames(
    profile: &mut Profile,
    expression: &Option<Regex>,
    setting: Setting,
) -> Option<Matches> {
    let (symbols, expression) = (&profile.symbols, expression.as_ref()?);
    let mut verdicts = IdVec::filled(None, symbols.texts.count());
    let matches = symbols.frames.map(|frame| {
        let function = symbols.functions[frame.function];
        let file = if frame.file == TextId::EMPTY { function.file } else { frame.file };
        let texts = [function.name, file, symbols.objects[function.object].path];
        texts.into_iter().any(|id| {
            let text = &symbols.texts[id];
            *verdicts[id].get_or_insert_with(|| !text.is_empty() && expression.is_match(text))
        })
    });
    if !matches.contains(&true) {
        profile.remarks.warn(message![setting, " matches no function, file or object"]);
    }
    Some(matches)
}

/// Keeps the samples whose stacks have a match, or else those whose stacks have none.
fn keep_stacks(stacks: &mut Stacks, matches: &Matches, wants_match: bool) -> Result<()> {
    let has_match = stacks.inherit(false, |&above, frame| above || matches[frame]);
    stacks.move_samples(|_, sample| (has_match[sample.stack] == wants_match).then_some(sample))
}

/// What was inlined into a hidden frame was never inlined into that frame's caller, and so becomes
/// a frame of its own.
fn hide(stacks: &mut Stacks, symbols: &mut Symbols, hidden: &Matches) -> Result<()> {
    #[derive(Clone, Copy)]
    struct Kept {
        stack: StackId,
        /// The function that the last frames are inlined into is hidden.
        lacks_host: bool,
    }
    let mut new = stacks.empty_like();
    let root = Kept { stack: StackId::ROOT, lacks_host: false };
    let kept = stacks.inherit(root, |&above, frame| {
        let inlined = symbols.frames[frame].inlined;
        if hidden[frame] {
            return Kept { lacks_host: above.lacks_host || !inlined, ..above };
        }
        let frame = if above.lacks_host { not_inlined(frame, symbols) } else { frame };
        Kept { stack: new.child(above.stack, frame), lacks_host: false }
    });
    for (sample, costs) in stacks.rows().iter() {
        let stack = kept[sample.stack].stack;
        if stack != StackId::ROOT {
            new.samples.add(Sample { stack, ..*sample }, costs)?;
        }
    }
    *stacks = new;
    Ok(())
}

fn not_inlined(id: FrameId, symbols: &mut Symbols) -> FrameId {
    let frame = symbols.frames[id];
    if frame.inlined { symbols.frame(Frame { inlined: false, ..frame }) } else { id }
}

/// Overloads and instances in one object and file become one function.
fn shorten_names(edit: &mut SymbolEdit) {
    let code: Vec<_> =
        edit.functions.ids().filter(|&id| edit.functions[id].field().is_none()).collect();
    for &id in &code {
        let function = edit.functions[id];
        let short = shorten(&edit.texts[function.name]).into_owned();
        let name = edit.texts.intern(&short);
        if name != function.name {
            edit.functions[id] = Function { symbol: name, ..function.named(name) };
        }
    }
    edit.merge(code.into_iter().map(|id| (id, Identity::Name)));
}

/// Of a run of frames in one function, keeps the innermost, which has the line that was running.
/// It is inlined into the run's caller only if the whole run is.
fn fold_recursion(stacks: &mut Stacks, symbols: &mut Symbols) -> Result<()> {
    *stacks = stacks.rebuild(|new, parent, frame| match new.link(parent) {
        Some((outer, caller))
            if symbols.frames[caller].function == symbols.frames[frame].function =>
        {
            let frame =
                if symbols.frames[caller].inlined { frame } else { not_inlined(frame, symbols) };
            new.child(outer, frame)
        }
        _ => new.child(parent, frame),
    })?;
    Ok(())
}

/// Puts the stacks of each thread under a frame of its own.
fn split_threads(profile: &mut Profile) -> Result<()> {
    let mut has_threads = false;
    edit_stacks(profile, |stacks, symbols| {
        let mut split = stacks.empty_like();
        let roots = stacks.origins.map(|origin| {
            let frame = origin.thread.map(|id| symbols.synthetic_frame(&format!("[thread {id}]")));
            has_threads |= frame.is_some();
            split.descend(StackId::ROOT, frame)
        });
        let mut copies = stacks.copier();
        for (sample, costs) in stacks.rows().iter() {
            let stack = copies.copy(sample.stack, roots[sample.origin], |parent, frame| {
                split.child(parent, frame)
            });
            split.samples.add(Sample { stack, ..*sample }, costs)?;
        }
        *stacks = split;
        Ok(())
    })?;
    if !has_threads {
        let text = " changes nothing: the profile does not tell threads apart";
        profile.remarks.warn(message![Setting::SplitThreads, text]);
    }
    Ok(())
}
