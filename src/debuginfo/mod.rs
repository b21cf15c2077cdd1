//! Binaries: finding them, and their symbols, lines, inline chains and unwind tables.

mod archive;
mod binaries;
mod binary;
mod calls;
mod dwarf;
mod elf;
mod elf_symbols;
mod go;
mod jit;
mod kernel;
mod kernel_lists;
mod pathless;
mod search;
mod supplied;
mod symbol_files;
mod symbol_list;
mod symbol_table;
#[cfg(test)]
mod tests;
mod unwind;

pub use binaries::{Absent, Binaries, Found};
pub use binary::Binary;
pub use dwarf::{Declaration, Die, SourceFrame, Unit, Units};
use elf::Dwarf;
pub use elf::{SectionBytes, hex};
pub use jit::JitCode;
pub use kernel::RunningKernel;
pub use kernel_lists::KernelLists;
pub use pathless::LoadedCode;
pub use symbol_list::SymbolList;
pub use symbol_table::{Binding, Symbol, SymbolTable, SymbolTableBuilder};
pub use unwind::{Processor, Registers, Rules, StackCopy, Stop, Unwinder};
