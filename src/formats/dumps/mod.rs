//! Profiles that a process writes of itself: stacks of addresses, and then its memory map.

mod address_stacks;
mod code_map;
pub mod gperftools_cpu;
pub mod gperftools_heap;
mod heap;
pub mod jemalloc;
mod symbol_section;
mod syntax;
mod text;
