//! Making two builds' profiles comparable: what differs between builds must not look like a change.

use foldhash::{HashMap, HashSet};

use crate::error::Result;
use crate::model::{Body, IdVec, Label, LabelSetId, LabelValue, Profile, Sample};

/// Evens out names, inline frames and process names between a base and a profile.
pub fn make_comparable(mut sides: [&mut Profile; 2]) -> Result<()> {
    match_inlining(&mut sides)?;
    drop_unstable_qualifiers(&mut sides)?;
    drop_one_sided_modules(&mut sides)?;
    match_process_names(&mut sides)
}

/// A binary that was rebuilt gives inline frames to only one side, which then loses them too.
fn match_inlining(sides: &mut [&mut Profile; 2]) -> Result<()> {
    let objects = sides.each_ref().map(|side| {
        let mut has_inlined = HashMap::<String, bool>::default();
        let mut by_object = side.symbols.objects.map(|_| false);
        for (_, frame) in side.symbols.frames.iter() {
            by_object[side.symbols.functions[frame.function].object] |= frame.inlined;
        }
        for (id, object) in side.symbols.objects.iter().skip(1) {
            *has_inlined.entry(side.symbols.texts[object.path].to_owned()).or_default() |=
                by_object[id];
        }
        has_inlined
    });
    for (side, other) in sides.iter_mut().zip(objects.iter().rev()) {
        let symbols = &side.symbols;
        let is_one_sided = symbols.frames.map(|frame| {
            frame.inlined && other.get(symbols.object_path(frame.function)) == Some(&false)
        });
        if !is_one_sided.contains(&true) {
            continue;
        }
        side.metadata
            .comments
            .push("Inline frames that only one side has are left out.".to_owned());
        match &mut side.body {
            Body::Graph(graph) => graph
                .inline_chains
                .retain(|_, chain| !chain.iter().any(|&frame| is_one_sided[frame])),
            Body::Stacks(_) => {
                side.expand_frames(|_, frame| is_one_sided[frame].then(Box::default))?
            }
        }
    }
    Ok(())
}

/// Mapping tells namesakes apart by a line or a compiler's id, as in `* (vec.nim:4)` or `* [u28]`.
/// Where those differ between the sides, the namesakes are compared as one function.
fn drop_unstable_qualifiers(sides: &mut [&mut Profile; 2]) -> Result<()> {
    let [base, profile] = sides.each_ref().map(|side| names_in(side));
    let one_sided = base.symmetric_difference(&profile);
    let unstable: HashSet<String> = one_sided.map(|name| unqualified(name).to_owned()).collect();
    rename(sides, |name, is_mapped| {
        Some(unqualified(name)).filter(|bare| is_mapped && unstable.contains(*bare))
    })
}

/// A mapping file may fit only one side, whose names then have a module that the other's lack.
fn drop_one_sided_modules(sides: &mut [&mut Profile; 2]) -> Result<()> {
    let [base, profile] = sides.each_ref().map(|side| names_in(side));
    let [gone, new] = [(&base, &profile), (&profile, &base)].map(|(own, other)| {
        own.difference(other).map(|name| without_module(name)).collect::<HashSet<_>>()
    });
    let one_sided = base.symmetric_difference(&profile);
    let is_on_both =
        |name: &&&str| [&gone, &new].iter().all(|side| side.contains(without_module(name)));
    let paired: HashSet<String> =
        one_sided.filter(is_on_both).map(|name| name.to_string()).collect();
    rename(sides, |name, is_mapped| {
        (is_mapped && paired.contains(name)).then(|| without_module(name))
    })
}

fn names_in(profile: &Profile) -> HashSet<&str> {
    profile.symbols.functions.iter().map(|(id, _)| profile.symbols.name(id)).collect()
}

/// Gives functions the part of their name that `shorten` picks. It is told whether a name is mapped.
fn rename(
    sides: &mut [&mut Profile; 2],
    shorten: impl Fn(&str, bool) -> Option<&str>,
) -> Result<()> {
    sides.iter_mut().try_for_each(|side| {
        side.edit_symbols(|edit| {
            for function in edit.functions.iter_mut() {
                let name = shorten(&edit.texts[function.name], function.name != function.symbol);
                let name = name.map(str::to_owned);
                function.name = name.map_or(function.name, |name| edit.texts.intern(&name));
            }
        })
    })
}

fn unqualified(name: &str) -> &str {
    let start = [" (", " ["].iter().filter_map(|opening| name.find(opening)).min();
    let bare = &name[..start.unwrap_or(name.len())];
    // In C++ and Rust those also open parts of the name itself.
    if bare.contains("::") || bare.contains('(') || !name.ends_with([')', ']']) {
        name
    } else {
        bare
    }
}

fn without_module(name: &str) -> &str {
    let is_module =
        |text: &str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_');
    name.split_once('.').filter(|(module, _)| is_module(module)).map_or(name, |(_, rest)| rest)
}

/// If each side has one process that the other lacks, as with Cargo's `bench-HASH`, it is the same.
fn match_process_names([base, profile]: &mut [&mut Profile; 2]) -> Result<()> {
    let (before, after) = (processes_in(base), processes_in(profile));
    let only_in = |own: &HashSet<&str>, other| {
        own.difference(other).map(|name| name.to_string()).collect::<Vec<_>>()
    };
    let (old, new) = (only_in(&before, &after), only_in(&after, &before));
    let ([old], [new], Body::Stacks(stacks)) = (&old[..], &new[..], &mut base.body) else {
        return Ok(());
    };
    let [key, old, new] = [Label::PROCESS, old, new].map(|text| base.symbols.texts.intern(text));
    let renamed = |&label: &Label| match label == (Label { key, value: LabelValue::Text(old) }) {
        true => Label { key, value: LabelValue::Text(new) },
        false => label,
    };
    let sets = stacks.label_sets.map(|labels| labels.iter().map(renamed).collect::<Box<[_]>>());
    let moved: IdVec<LabelSetId, _> =
        sets.iter().map(|labels| stacks.label_sets.intern(labels.clone())).collect();
    stacks.move_samples(|_, sample| Some(Sample { labels: moved[sample.labels], ..sample }))
}

fn processes_in(profile: &Profile) -> HashSet<&str> {
    let texts = &profile.symbols.texts;
    let (Body::Stacks(stacks), Some(key)) = (&profile.body, texts.find(Label::PROCESS)) else {
        return HashSet::default();
    };
    let name = |(sample, _): (&Sample, _)| match stacks.label(sample.labels, key)? {
        LabelValue::Text(name) => Some(&texts[name]),
        LabelValue::Number { .. } => None,
    };
    stacks.rows().iter().filter_map(name).collect()
}
