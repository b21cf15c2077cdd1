//! What a data profile knows beyond its stacks: the objects' layouts, and who wrote where.
//!
//! The costs are in the profile's stacks, which are paths such as `g_cfg;box;max;x`.

mod types;

use std::collections::BTreeMap;

pub use types::{Member, Shape, Spot, Type, TypeId, Types};

use super::{Cost, Event, Metric, Profile};

/// The first frame of the stacks of accesses that could not be named. The second says why.
pub const UNRESOLVED: &str = "[unresolved]";

/// The names of the events and labels that data profiles of any origin share.
pub mod names {
    pub const ACCESSES: &str = "accesses";
    pub const READS: &str = "reads";
    pub const WRITES: &str = "writes";
    /// Accesses that missed the first level of cache.
    pub const MISSES: &str = "misses";
    /// Accesses that found their line modified in another core's cache.
    pub const HITM: &str = "hitm";
    /// The sum of the accesses' latencies.
    pub const LATENCY: &str = "latency";
    /// The label with the function that made an access.
    pub const FUNCTION: &str = "function";
    /// The label with the instruction's address in its binary, as text.
    pub const INSTRUCTION: &str = "instruction";
}

/// Gives the sum of some events a name, if the profile has any of them.
pub fn add_sum(profile: &mut Profile, name: &str, parts: &[&str]) {
    let columns = profile.events.iter().enumerate().filter(|(_, it)| parts.contains(&&*it.name));
    let terms: Vec<_> = columns.map(|(column, _)| (column, 1)).collect();
    if !terms.is_empty() {
        profile.derived.push(Metric { event: Event::new(name, "count"), terms });
    }
}

/// What `--to cachelines` needs. It refers to no symbol table.
#[derive(Clone, Debug, Default)]
pub struct DataProfile {
    pub types: Types,
    /// By the first name in their paths.
    pub objects: BTreeMap<String, Layout>,
    /// The writes of each process whose samples have both an address and a thread.
    pub processes: Vec<Vec<Write>>,
}

/// How a variable, or each value of a type, lies in memory.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub ty: TypeId,
    /// A global variable's address in its binary, which fixes where its cache lines begin.
    pub address: Option<u64>,
}

/// The writes of one thread to one address from one function.
#[derive(Clone, Debug)]
pub struct Write {
    pub address: u64,
    pub size: u64,
    pub thread: i64,
    pub path: Vec<String>,
    pub function: String,
    pub count: Cost,
}

impl Write {
    /// The name of the object, which for an array is that of its elements less the brackets.
    pub fn object(&self) -> &str {
        self.path.first().map_or("", |name| name.trim_end_matches("[]"))
    }
}

impl DataProfile {
    /// Adds what another profile knows. Where the two disagree on a layout, neither is kept.
    pub fn absorb(&mut self, other: Self) {
        let moved = self.types.append(&other.types);
        for (name, Layout { ty, address }) in other.objects {
            let layout = self.objects.entry(name).or_insert(Layout { ty: moved(ty), address });
            if !self.types.are_alike(layout.ty, moved(ty)) {
                let name = "several layouts".to_owned();
                *layout =
                    Layout { ty: self.types.add(Type { name, ..Type::default() }), address: None };
            }
        }
        self.processes.extend(other.processes);
    }
}
