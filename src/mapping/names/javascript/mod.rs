//! JavaScript and TypeScript: V8's symbols, and source maps.

mod scripts;
pub mod source_map;
mod v8_symbol;

pub use scripts::Scripts;
pub use v8_symbol::{JitSymbol, Position};
