//! What an access went to.

use super::program::DataSlice;
use crate::model::{TextId, typed_id};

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
