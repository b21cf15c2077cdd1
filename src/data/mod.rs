//! Data profiles, whose stacks are objects and their fields instead of functions.
//!
//! Accesses come from perf's `samples`, Callgrind's cache `simulation` or a memory `trace`. The
//! `resolver` names each one's `target` by its address, or else by its instruction. `profile` makes
//! a profile of them, and `cachelines` is the report on it.

pub mod cachelines;
mod dwarf;
mod events;
mod heap;
mod instructions;
mod module;
mod nim_types;
mod phases;
mod profile;
mod program;
mod resolver;
mod samples;
mod simulation;
mod source_names;
mod target;
mod threads;
mod trace;
mod types;
mod x86;

use self::heap::Heap;
pub use self::heap::HeapRecord;
pub use self::resolver::BinaryArena;
use self::resolver::Resolver;
pub use self::trace::{Action, Trace, Traced};
use crate::debuginfo::Binaries;
use crate::error::Result;
use crate::model::{Body, Metadata, Profile, StacksBuilder};
use crate::options::{MapOptions, ReadOptions};

/// Makes a profile of code one of data. Fails if it has no data accesses, or its program no types.
pub fn resolve(
    profile: &mut Profile,
    binaries: &Binaries,
    options: &ReadOptions,
    map: &MapOptions,
) -> Result<()> {
    let arena = BinaryArena::new();
    let mut resolver = Resolver::new(binaries, &arena);
    let mut builder = StacksBuilder::default();
    let head = &mut builder.head;
    head.metadata = Metadata { period: None, ..profile.metadata.clone() };
    head.remarks = profile.remarks.clone();
    let log = options.allocation_log.as_deref();
    let accesses = match &profile.body {
        Body::Graph(graph) => {
            if log.is_some() {
                head.remarks
                    .warn("the allocation log is not used, as this profile has no data addresses");
            }
            simulation::accesses(profile, graph, &mut resolver, head)?
        }
        Body::Stacks(stacks) => {
            let heap = log.map(|log| Heap::read(log, &mut resolver.type_names, &mut head.remarks));
            let heap = heap.transpose()?.unwrap_or_default();
            samples::accesses(profile, stacks, &heap, &mut resolver, head)?
        }
    };
    let resolved = resolver.build_profile(&accesses, &profile.symbols.texts, map, builder)?;
    *profile = Profile { ending: profile.ending, ..resolved };
    Ok(())
}
