//! Naming the data behind an access: by its address, or else by its instruction.
//!
//! A reader opens each binary in a [`Resolver`], says where it was loaded, asks for the
//! [`Target`] of each access, and hands the [`Access`]es back to become a profile.

mod catalog;
mod heap;
mod index;
mod ledger;
mod module;
mod program;
mod resolver;
mod x86;

use bstr::ByteSlice;
pub use heap::{Heap, Record, hex_number};
pub use ledger::{Access, Thread};
pub use module::Evidence;
pub use resolver::{Keep, ModuleId, Region, Resolver};
pub use x86::{Operands, memory_operands};

use crate::model::TextId;

/// What an access went to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Typed(ModuleId, program::Place),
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
    fn describe(self) -> &'static str {
        match self {
            Self::NoDebugInfo => "[code without debug information]",
            Self::NoType => "[no known variable or type]",
            Self::StackSlot => "[calls, saved registers and temporaries]",
            Self::NoAddress => "[sample without a data address]",
            Self::InstructionFetch => "[instruction fetch]",
        }
    }
}

/// A symbol as its author wrote it.
pub fn symbol_name(symbol: &[u8]) -> String {
    let symbol = symbol.to_str_lossy();
    crate::demangle::demangle(&symbol).unwrap_or_else(|| symbol.into_owned())
}
