//! Callgrind's cache simulation: costs for each instruction, and no data addresses.

use super::events::names;
use super::instructions::Instructions;
use super::phases;
use super::resolver::Resolver;
use super::target::Access;
use super::threads::{self, Executions};
use crate::error::{ErrorKind, Result};
use crate::model::{CallGraph, Origin, Profile, ProfileHead, Tally};

const OF_READS: [&str; 3] = ["Dr", "D1mr", "DLmr"];
const OF_WRITES: [&str; 3] = ["Dw", "D1mw", "DLmw"];

/// Gives `resolved` the events that concern data, and returns their costs.
pub fn accesses<'p>(
    profile: &'p Profile,
    graph: &CallGraph,
    resolver: &mut Resolver,
    resolved: &mut ProfileHead,
) -> Result<Vec<Access<'p>>> {
    let concerns_data = |name: &str| OF_READS.contains(&name) || OF_WRITES.contains(&name);
    let kept: Vec<_> =
        profile.events.iter().enumerate().filter(|it| concerns_data(&it.1.name)).collect();
    if kept.is_empty() || !graph.parts.iter().any(|part| part.positions.instruction) {
        return Err(ErrorKind::NotFound.because(
            "this profile has no data accesses for each instruction: record one with \
             `valgrind --tool=callgrind --dump-instr=yes --cache-sim=yes`",
        ));
    }
    let events = &mut resolved.events;
    events.columns = kept.iter().map(|&(_, event)| event.clone()).collect();
    events.add_sum(names::ACCESSES, &["Dr", "Dw"]);
    events.add_sum(names::READS, &["Dr"]);
    events.add_sum(names::WRITES, &["Dw"]);
    events.add_sum(names::MISSES, &["D1mr", "D1mw"]);
    events.main = events.derived.first().map(|sum| sum.event.name.clone());

    let column = |name: &str| profile.events.iter().position(|event| event.name == name);
    let (mut sums, mut executed) = (Tally::default(), Vec::new());
    for part in &graph.parts {
        let Origin { pid, thread, part: number, .. } = part.origin;
        // The process id only serves to join the files of one run's threads.
        let origin = Origin { pid: thread.and(pid), thread, part: number, ..Origin::default() };
        let executions = thread.zip(column("Ir"));
        for (site, costs) in part.costs.iter() {
            if let Some((thread, column)) = executions {
                executed.extend(costs.get(column).map(|&count| (thread, site.frame, count)));
            }
            for (new, &(old, event)) in kept.iter().enumerate() {
                if let Some(&cost) = costs.get(old).filter(|&&cost| cost != 0) {
                    sums.add_one(
                        (site.frame, origin, OF_WRITES.contains(&&*event.name)),
                        new,
                        cost,
                    )?;
                }
            }
        }
    }
    let symbols = &profile.symbols;
    let frames = sums.rows().iter().map(|row| row.0.0).chain(executed.iter().map(|row| row.1));
    let instructions = Instructions::find(symbols, frames, resolver);
    resolver.require_types(&mut resolved.remarks)?;
    let accesses = sums.rows().iter().map(|(&(frame, origin, is_write), costs)| {
        let instruction = instructions.of(frame).map(|it| (it.module, it.linked));
        let operands = resolver.accessed_by(instruction);
        Access {
            target: if is_write { operands.written } else { operands.read },
            instruction,
            function: symbols.name(symbols.frames[frame].function),
            origin,
            touch: None,
            costs: costs.to_vec(),
        }
    });
    let mut accesses: Vec<_> = accesses.collect();
    if !executed.is_empty() {
        let executions = Executions::new(&executed, &instructions, resolver);
        let alone = phases::run_alone(graph, symbols, &instructions, resolver);
        threads::describe(&mut accesses, &resolved.events.columns, &executions, &alone, resolver);
    }
    Ok(accesses)
}
