//! Finding the objects of the frames that `perf script` prints without one.
//!
//! perf takes a function whose name in DWARF is not its symbol, such as `__GI___libc_free`, for an
//! inlined one, and prints `(inlined)` in the place of its object.

use std::sync::Arc;

use foldhash::HashMap;

use super::answers::Answer;
use super::locate::locate;
use super::subject::{ObjectQueries, Query};
use super::symbol_source::SymbolSource;
use crate::demangle::is_name_of;
use crate::model::{Address, FrameId, ObjectId};

/// An answer for each frame that just one of the believed sources has: a symbol starts where the
/// frame says, and DWARF or one of the symbols there has the frame's name.
pub fn identify<'s>(
    strays: &ObjectQueries,
    believed: impl Iterator<Item = (ObjectId, &'s SymbolSource)>,
) -> Vec<(FrameId, Arc<Answer>)> {
    let offset_of = |query: &Query| match query.frame.address {
        Address::InSymbol { offset, .. } => Some(u64::from(offset)),
        _ => None,
    };
    if strays.queries.iter().all(|query| query.name.and(offset_of(query)).is_none()) {
        return Vec::new();
    }
    let mut found = HashMap::<_, Vec<_>>::default();
    for (object, source) in believed {
        let answers: HashMap<_, _> = source.answers(strays).into_iter().collect();
        let confirmed = |(query, linked): (&Query, Option<u64>)| {
            let (name, answer) = (query.name?, answers.get(&query.id)?);
            let aliases = source.functions().starting_at(linked? - offset_of(query)?);
            let declared = answer.declaration.iter().map(|it| it.symbol.as_bytes());
            let mut known = declared.chain(aliases.map(|symbol| symbol.name));
            known.any(|it| is_name_of(name, it)).then_some((query.id, answer))
        };
        for (frame, answer) in
            strays.queries.iter().zip(locate(source, strays)).filter_map(confirmed)
        {
            found
                .entry(frame)
                .or_default()
                .push(Answer { object: Some(object), ..Answer::clone(answer) });
        }
    }
    found.retain(|_, answers| answers.len() == 1);
    found
        .into_iter()
        .filter_map(|(frame, mut answers)| Some((frame, answers.pop()?.into())))
        .collect()
}
