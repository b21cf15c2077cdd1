//! Cutting a profile down by the names in its stacks.

use regex::Regex;

use super::compare::match_functions;
use super::edit_stacks;
use crate::demangle::shorten;
use crate::error::Result;
use crate::message::{Setting, message};
use crate::model::{
    Caveat, Frame, FrameId, Function, IdVec, Identity, Inference, Profile, Sample, StackId, Stacks,
    SymbolEdit, Symbols, TextId,
};
use crate::options::FilterOptions;

type Matches = IdVec<FrameId, bool>;

/// Applies `focus`, `ignore` and `hide` as Go's pprof does, then shortens names, folds recursion
/// and splits threads.
///
/// A call graph becomes stacks if an option needs them.
pub fn filter(profile: &mut Profile, options: &FilterOptions) -> Result<()> {
    profile.check_has(options.needs(), "this filter")?;
    let mut has_cut = false;
    let expressions = [
        (&options.focus, Setting::Focus),
        (&options.ignore, Setting::Ignore),
        (&options.hide, Setting::Hide),
    ];
    for (expression, setting) in expressions {
        let Some(expression) = expression else { continue };
        has_cut |= apply_expression(profile, expression, setting)?;
    }
    if let Some(inference) = profile.remarks.inference().filter(|_| has_cut) {
        profile
            .remarks
            .caveat(Caveat::Reconstructed(Inference { is_filtered: true, ..inference.clone() }));
    }
    if options.short_names {
        profile.edit_symbols(shorten_names)?;
        if profile.base.is_some() {
            match_functions(profile)?;
        }
    }
    if options.fold_recursion {
        edit_stacks(profile, fold_recursion)?;
    }
    if options.split_threads {
        split_threads(profile)?;
    }
    Ok(())
}

/// Returns whether any cost was dropped or moved. A graph stays one where its names show that none is.
fn apply_expression(profile: &mut Profile, expression: &Regex, setting: Setting) -> Result<bool> {
    let matches = matching_frames(&profile.symbols, expression);
    if !matches.contains(&true) {
        profile.remarks.warn(message![setting, " matches no function, file or object"]);
    }
    let wants_match = setting == Setting::Focus;
    if matches.iter().all(|&is_match| is_match == wants_match) {
        return Ok(false);
    }
    let mut has_cut = false;
    edit_stacks(profile, |stacks, symbols| {
        // Reconstruction adds frames.
        let matches = if symbols.frames.len() > matches.len() {
            &matching_frames(symbols, expression)
        } else {
            &matches
        };
        if setting == Setting::Hide {
            has_cut = true;
            return hide(stacks, symbols, matches);
        }
        has_cut |= keep_stacks(stacks, matches, wants_match)?;
        Ok(())
    })?;
    Ok(has_cut)
}

/// The frames whose name, file or object matches. A line's file may differ from its function's.
fn matching_frames(symbols: &Symbols, expression: &Regex) -> Matches {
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

/// Keeps the samples whose stacks have a match, or else those whose stacks have none.
/// Returns whether any was dropped.
fn keep_stacks(stacks: &mut Stacks, matches: &Matches, wants_match: bool) -> Result<bool> {
    let has_match = stacks.inherit(false, |&above, frame| above || matches[frame]);
    let is_kept = |sample: &Sample| has_match[sample.stack] == wants_match;
    if stacks.rows().iter().all(|(sample, _)| is_kept(sample)) {
        return Ok(false);
    }
    stacks.move_samples(|_, sample| Some(sample).filter(is_kept)).map(|()| true)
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
    edit.merge(code.into_iter().map(|id| (id, Identity::Name)).collect());
}

/// Of a run of frames in one function, keeps the innermost, which has the line that was running.
/// It is inlined into the run's caller only if the whole run is, and certain if the run's start is.
fn fold_recursion(stacks: &mut Stacks, symbols: &mut Symbols) -> Result<()> {
    *stacks = stacks.rebuild(|new, parent, frame| match new.link(parent) {
        Some((outer, caller))
            if symbols.frames[caller].function == symbols.frames[frame].function =>
        {
            let (start, last) = (symbols.frames[caller], symbols.frames[frame]);
            let folded = Frame {
                inlined: start.inlined && last.inlined,
                is_uncertain: start.is_uncertain,
                ..last
            };
            new.child(outer, if folded == last { frame } else { symbols.frame(folded) })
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
