//! Finding hot fields that fewer cache lines would hold, where packing them is safe and worthwhile.

use std::collections::BTreeMap;
use std::ops::Range;

use super::layout::{Leaf, Sheet};
use super::usage::{MINOR, NEGLIGIBLE, sums};
use crate::data::events::FEW;
use crate::model::{Cost, DataProfile, ThreadAccess};

/// Packing is worthwhile if it saves at least one of this many lines.
const LINES_PER_SAVED_LINE: u64 = 4;

const PADDING_NAMES: [&str; 6] = ["pad", "gap", "fill", "spacer", "cacheline", "cache_line"];

/// Fields that take `bytes` and touch `lines`, where `enough` would do.
pub struct Spread<'s> {
    pub fields: Vec<&'s str>,
    pub bytes: u64,
    pub lines: u64,
    pub enough: u64,
}

/// The hottest set of an object's fields that should be packed, if there is one.
pub fn find<'s>(
    data: &DataProfile,
    object: &str,
    sheet: &'s Sheet,
    line_bytes: u64,
) -> Option<Spread<'s>> {
    let hottest = sheet.leaves.iter().map(weight).max()?;
    if hottest < FEW || !data.objects.get(object)?.is_users_own {
        return None;
    }
    let mut hot: Vec<_> = sheet.leaves.iter().filter(|it| weight(it) >= hottest / MINOR).collect();
    hot.sort_by_key(|leaf| leaf.bytes.start);
    let is_rewritten = hot.iter().flat_map(|it| &it.usages).any(|usage| usage.is_rewritten());
    if is_rewritten && is_used_by_several_threads(data, object) {
        return None;
    }

    // Threads that the profile does not tell apart may be the reason for the layout.
    let may_be_contended = is_rewritten && data.is_threaded;
    let mut borders = sheet.aligned_at.clone();
    if may_be_contended {
        borders.extend(sheet.leaves.iter().filter(|it| is_padding(it)).map(|it| it.bytes.start));
    }
    let sets = if may_be_contended { by_function(&hot) } else { vec![hot] };
    let are_together = |one: &&Leaf, next: &&Leaf| {
        !borders.iter().any(|&border| one.bytes.start < border && border <= next.bytes.start)
    };
    let sets = sets.iter().flat_map(|set| set.chunk_by(are_together));
    let spreads = sets.filter_map(|set| Some((set, measure(set, sheet, line_bytes)?)));
    let total = |set: &[&Leaf]| set.iter().map(|it| weight(it)).fold(0, Cost::saturating_add);
    spreads.max_by_key(|(set, _)| total(set)).map(|(_, spread)| spread)
}

fn measure<'s>(fields: &[&'s Leaf], sheet: &Sheet, line_bytes: u64) -> Option<Spread<'s>> {
    let bytes = covered(fields.iter().map(|leaf| leaf.bytes.clone()));
    let lines = covered(fields.iter().map(|Leaf { bytes, .. }| {
        sheet.line_of(bytes.start)..sheet.line_of(bytes.end - 1).saturating_add(1)
    }));
    let enough = bytes.div_ceil(line_bytes);
    if fields.len() < 2 || lines.saturating_sub(enough) < lines.div_ceil(LINES_PER_SAVED_LINE) {
        return None;
    }
    Some(Spread { fields: fields.iter().map(|leaf| &*leaf.path).collect(), bytes, lines, enough })
}

fn weight(leaf: &Leaf) -> Cost {
    leaf.usages.iter().map(|usage| usage.weight()).fold(0, Cost::saturating_add)
}

/// DWARF has no mark for padding that was written by hand, so this goes by its name.
fn is_padding(leaf: &Leaf) -> bool {
    let name = leaf.path.rsplit('.').next().unwrap_or_default().to_lowercase();
    leaf.usages.is_empty() && PADDING_NAMES.iter().any(|part| name.contains(part))
}

/// For each function, the fields in whose accesses it plays a part.
fn by_function<'s, 'r>(fields: &[&'s Leaf<'r>]) -> Vec<Vec<&'s Leaf<'r>>> {
    let mut sets = BTreeMap::<_, Vec<_>>::new();
    for &field in fields {
        let costs = sums(field.usages.iter().flat_map(|usage| usage.functions_within()));
        for (function, cost) in costs {
            if cost >= weight(field) / MINOR {
                sets.entry(function).or_default().push(field);
            }
        }
    }
    sets.into_values().collect()
}

fn is_used_by_several_threads(data: &DataProfile, object: &str) -> bool {
    data.processes.iter().any(|process| {
        let accesses = process.accesses.iter().filter(|access| &*access.object == object);
        let counts = sums(accesses.map(|ThreadAccess { thread, touch, .. }| (thread, touch.count)));
        let most = counts.values().copied().max().unwrap_or(0);
        counts.values().filter(|&&count| count >= most / NEGLIGIBLE).count() > 1
    })
}

/// The size of the union of ranges that come in order of their starts.
fn covered(ranges: impl Iterator<Item = Range<u64>>) -> u64 {
    let add = |(sum, end): (u64, u64), range: Range<u64>| {
        (sum + range.end.saturating_sub(range.start.max(end)), end.max(range.end))
    };
    ranges.fold((0, 0), add).0
}
