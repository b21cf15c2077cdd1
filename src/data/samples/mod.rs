//! perf's samples of data accesses: page faults, breakpoints, and loads and stores.

mod access_sample;
mod data_source;
mod finder;
mod placement;

use self::access_sample::{Sampled, samples};
use self::finder::Finder;
use self::placement::Placements;
use super::heap::Heap;
use super::instructions::Instructions;
use super::resolver::Resolver;
use super::target::Access;
use super::x86::Operands;
use crate::data::events::names;
use crate::error::{ErrorKind, Result};
use crate::model::{
    Event, EventsBuilder, Guard, Profile, ProfileHead, Reach, Stacks, Touch, overflow,
};

/// The events that symconv adds to the recorded ones, where any sample has them.
const ADDED: [&str; 6] =
    [names::ACCESSES, names::READS, names::WRITES, names::MISSES, names::HITM, names::LATENCY];

/// Gives `resolved` the recorded events and the added ones, and returns their costs.
pub fn accesses<'p>(
    profile: &'p Profile,
    stacks: &'p Stacks,
    heap: &Heap,
    resolver: &mut Resolver,
    resolved: &mut ProfileHead,
) -> Result<Vec<Access<'p>>> {
    let (symbols, samples) = (&profile.symbols, samples(profile, stacks));
    if !samples.iter().any(Sampled::is_of_data) {
        return Err(ErrorKind::NotFound.because(
            "this profile has no data addresses: record one with `perf mem record` or \
             `perf record -d`, and give `perf script -F` the field `addr`",
        ));
    }
    let instructions = Instructions::find(symbols, samples.iter().map(|it| it.frame), resolver);
    resolver.require_types(&mut resolved.remarks)?;
    let sampled = samples.iter().filter_map(|it| Some((instructions.of(it.frame)?, it.origin.pid)));
    let placements = Placements::new(symbols, &instructions, sampled, resolver);
    let mut finder = Finder::new(heap, placements, resolver);

    // Reads and writes are parts of one quantity: accesses, or else the main event.
    let (has_accesses, main) =
        (samples.iter().any(Sampled::counts_accesses), profile.metric(None)?);
    let mut accesses = Vec::with_capacity(samples.len());
    for sample in &samples {
        let frame = &symbols.frames[sample.frame];
        let found = finder.find(sample, instructions.of(sample.frame), frame.address.value());
        let is_main = main.terms.iter().any(|&(column, _)| column == sample.column);
        let is_counted = if has_accesses { sample.counts_accesses() } else { is_main };
        let (source, Operands { read, written }) = (sample.source, found.sizes);
        let (reads, writes) = match (source.is_load(), source.is_store()) {
            (false, false) => (read > 0, written > 0),
            reported => reported,
        };
        let shares = [has_accesses, reads, writes, source.is_miss(), source.is_hitm()];
        let mut costs = vec![0; profile.events.len()];
        costs[sample.column] = sample.cost;
        costs.extend(shares.map(|share| if share && is_counted { sample.cost } else { 0 }));
        costs.push(sample.cost.checked_mul(sample.latency).ok_or_else(overflow)?);
        let touch = match sample.address {
            Some(address) if (reads || writes) && is_counted => Some(Touch {
                reach: Reach::Recorded(address),
                offset: 0,
                size: if writes { written } else { read }.max(1),
                count: sample.cost,
                is_write: writes,
                guard: Guard::None,
            }),
            _ => None,
        };
        accesses.push(Access {
            target: found.target,
            instruction: found.instruction.map(|it| (it.module, it.linked)),
            function: symbols.name(frame.function),
            origin: sample.origin,
            touch,
            costs,
        });
    }
    resolved.events = keep_occurring_events(profile, &mut accesses);
    Ok(accesses)
}

/// The recorded events, and those of the added ones that occur. The costs of the others are dropped.
fn keep_occurring_events(profile: &Profile, accesses: &mut [Access]) -> EventsBuilder {
    let recorded = profile.events.len();
    let mut events = EventsBuilder {
        columns: profile.events.clone(),
        derived: profile.derived.clone(),
        main: profile.main_event.clone(),
    };
    for (position, name) in ADDED.into_iter().enumerate().rev() {
        let column = recorded + position;
        if accesses.iter().all(|access| access.costs[column] == 0) {
            accesses.iter_mut().for_each(|access| _ = access.costs.remove(column));
            continue;
        }
        let unit = if name == names::LATENCY { "cycles" } else { "count" };
        events.columns.insert(recorded, Event::new(name, unit));
        if name == names::ACCESSES {
            events.set_main(name);
        }
    }
    events
}
