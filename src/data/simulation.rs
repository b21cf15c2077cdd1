//! Callgrind's cache simulation: costs for each instruction, and no data addresses.

use super::events::{add_sum, names};
use super::instructions::Instructions;
use super::profile::{Access, Thread};
use super::resolver::Resolver;
use crate::error::{Error, Result};
use crate::model::{CallGraph, Profile, Tally};
use crate::notice::Notices;

const OF_READS: [&str; 3] = ["Dr", "D1mr", "DLmr"];
const OF_WRITES: [&str; 3] = ["Dw", "D1mw", "DLmw"];

/// Gives `resolved` the events that concern data, and returns their costs.
pub fn accesses<'p>(
    profile: &'p Profile,
    graph: &CallGraph,
    resolver: &mut Resolver,
    resolved: &mut Profile,
    notices: &mut Notices,
) -> Result<Vec<Access<'p>>> {
    let concerns_data = |name: &str| OF_READS.contains(&name) || OF_WRITES.contains(&name);
    let kept: Vec<_> =
        profile.events.iter().enumerate().filter(|it| concerns_data(&it.1.name)).collect();
    if kept.is_empty() || !graph.parts.iter().any(|part| part.positions.instruction) {
        return Err(Error::new(
            "this profile has no data accesses for each instruction: record one with \
             `valgrind --tool=callgrind --dump-instr=yes --cache-sim=yes`",
        ));
    }
    resolved.events = kept.iter().map(|&(_, event)| event.clone()).collect();
    add_sum(resolved, names::ACCESSES, &["Dr", "Dw"]);
    add_sum(resolved, names::READS, &["Dr"]);
    add_sum(resolved, names::WRITES, &["Dw"]);
    add_sum(resolved, names::MISSES, &["D1mr", "D1mw"]);
    resolved.main_event = resolved.derived.first().map(|sum| sum.event.name.clone());

    let mut sums = Tally::default();
    for part in &graph.parts {
        let thread = part.header("thread").and_then(|thread| thread.parse().ok());
        for (site, costs) in part.costs.iter() {
            for (new, &(old, event)) in kept.iter().enumerate() {
                if let Some(&cost) = costs.get(old).filter(|&&cost| cost != 0) {
                    sums.add_one(
                        (site.frame, thread, OF_WRITES.contains(&&*event.name)),
                        new,
                        cost,
                    )?;
                }
            }
        }
    }
    let symbols = &profile.symbols;
    let instructions = Instructions::find(symbols, sums.rows().iter().map(|row| row.0.0), resolver);
    resolver.require_types(notices)?;
    let accesses = sums.rows().iter().map(|(&(frame, id, is_write), costs)| {
        let instruction = instructions.of(frame).map(|it| (it.module, it.linked));
        let operands = resolver.accessed_by(instruction);
        Access {
            target: if is_write { operands.written } else { operands.read },
            instruction,
            function: symbols.name(symbols.frames[frame].function),
            thread: Thread { id, ..Thread::default() },
            writes: None,
            costs: costs.to_vec(),
        }
    });
    Ok(accesses.collect())
}
