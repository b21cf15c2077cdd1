//! Binaries: finding them, and their symbols, lines, inline chains, unwind tables and types.

mod binaries;
mod binary;
pub(crate) mod data;
mod elf;
mod elf_symbols;
mod jit;
mod kernel;
mod placeholder;
mod search;
mod source;
mod symbol_list;
mod symbol_table;
#[cfg(test)]
mod tests;
mod unwind;

pub use binaries::{Absent, Binaries, Found};
pub use binary::Binary;
pub use elf::{Dwarf, Reader, hex};
pub use jit::{JitCode, is_jitdump_name, perf_map_path, perf_map_pid};
pub use kernel::{KERNEL, RunningKernel, VDSO};
pub use placeholder::{is_placeholder, name_at_offset, object_name};
pub use source::{Declaration, SourceFrame};
pub use symbol_list::SymbolList;
pub use symbol_table::{Symbol, SymbolTable};
pub use unwind::{Code, Registers, Unwinder};
