//! Binaries: finding them, and their symbols, lines, inline chains, unwind tables and types.

mod data;

use crate::error::Result;
use crate::options::MapOptions;

/// The binaries that a run may consult, each opened on first use.
pub struct Binaries;

impl Binaries {
    pub fn new(_options: &MapOptions) -> Result<Self> {
        Ok(Self)
    }
}
