//! The names and bounds that data profiles of any origin share.

use crate::model::Cost;

/// Nothing is to be gained from fewer accesses than this.
pub const FEW: Cost = 100;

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
