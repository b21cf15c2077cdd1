//! What an access went to.

use super::program::DataSlice;
use crate::model::{Cost, Origin, TextId, Touch, typed_id};

typed_id! {
    /// A binary that took part in the run.
    pub ModuleId
}

/// What an access went to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Typed(ModuleId, DataSlice),
    /// A heap block whose type has this name, and no known layout.
    Block(TextId),
    /// The symbol at this address in a binary that has no DWARF.
    Symbol(ModuleId, u64),
    Unresolved(Unresolved),
}

/// Why an access has no name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unresolved {
    NoDebugInfo,
    NoType,
    StackSlot,
    NoAddress,
    InstructionFetch,
}

impl Unresolved {
    pub fn describe(self) -> &'static str {
        match self {
            Self::NoDebugInfo => "[code without debug information]",
            Self::NoType => "[no known variable or type]",
            Self::StackSlot => "[calls, saved registers and temporaries]",
            Self::NoAddress => "[sample without a data address]",
            Self::InstructionFetch => "[instruction fetch]",
        }
    }
}

/// The accesses of one instruction to one target.
#[derive(Clone, Debug)]
pub struct Access<'a> {
    pub target: Target,
    /// Its binary and linked address.
    pub instruction: Option<(ModuleId, u64)>,
    /// What the input calls its function, for want of a binary.
    pub function: &'a str,
    pub origin: Origin,
    /// What it tells of the sharing of cache lines.
    pub touch: Option<Touch>,
    pub costs: Vec<Cost>,
}
