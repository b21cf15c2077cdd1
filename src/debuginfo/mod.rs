//! Binaries: finding them, and their symbols, lines, inline chains, unwind tables and types.

mod binaries;
mod binary;
mod data;
mod elf;
mod elf_symbols;
mod search;
mod source;
mod symbol_list;
mod symbol_table;

pub use binaries::{Absent, Binaries, Found};
pub use binary::Binary;
pub use elf::{Dwarf, Reader, Segment};
pub use source::{Declaration, SourceFrame};
pub use symbol_table::{Symbol, SymbolTable};
