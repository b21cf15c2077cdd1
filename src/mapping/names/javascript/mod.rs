//! JavaScript and TypeScript, as V8 runs them.
//!
//! `v8_symbol` reads a perf symbol as a `V8Function`: a script, a line, a column and V8's name.
//! From there on the profile's format plays no part. `script` finds that function in the script's
//! `syntax`, `trace` follows it through the `source_map` to one of the `sources`, and the result is
//! a `declaration`. `scripts` does this for a whole profile.

mod code;
mod declaration;
mod nim;
mod script;
mod scripts;
pub mod source_map;
mod sources;
mod syntax;
#[cfg(test)]
mod tests;
mod text;
mod trace;
mod urls;
mod v8_symbol;

pub use scripts::Scripts;
pub use v8_symbol::{Position, V8Function};
