//! Turning a profile of code into one of data, whose stacks are objects and their fields.

mod data_source;
mod finder;
mod instructions;
mod placement;
mod sampled;
mod samples;
mod simulation;

use crate::debuginfo::Binaries;
use crate::debuginfo::data::{Heap, Keep, Resolver};
use crate::error::Result;
use crate::model::{Body, Metadata, Profile};
use crate::notice::Notices;
use crate::options::Options;

/// Fails if the profile has no data accesses, or its program has no types.
pub fn resolve(
    profile: &mut Profile,
    binaries: &Binaries,
    options: &Options,
    notices: &mut Notices,
) -> Result<()> {
    let keep = Keep::new();
    let mut resolver = Resolver::new(binaries, &keep);
    let metadata = Metadata { period: None, ..profile.metadata.clone() };
    let mut resolved = Profile { metadata, ..Profile::default() };
    let log = options.read.allocation_log.as_deref();
    let accesses = match &profile.body {
        Body::Graph(graph) => {
            if log.is_some() {
                notices
                    .warn("the allocation log is not used, as this profile has no data addresses");
            }
            simulation::accesses(profile, graph, &mut resolver, &mut resolved, notices)?
        }
        Body::Stacks(stacks) => {
            let heap = log.map(|log| Heap::read(log, &mut resolver.type_names, notices));
            let heap = heap.transpose()?.unwrap_or_default();
            samples::accesses(profile, stacks, &heap, &mut resolver, &mut resolved, notices)?
        }
    };
    resolver.book(&accesses, &mut resolved, notices)?;
    *profile = resolved;
    Ok(())
}
