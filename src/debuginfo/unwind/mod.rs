//! Finding a function's caller from registers and a copy of the stack.

mod registers;
mod rules;
mod tables;

use std::sync::Arc;

use foldhash::HashMap;

pub use self::registers::{Processor, Registers};
pub use self::rules::{Rules, StackCopy, Stop};
use self::tables::{Tables, rules_of_generated};
use super::Binary;

/// Reads unwind tables. It works in linked addresses, so all processes share what it has learnt.
#[derive(Default)]
pub struct Unwinder {
    /// By where a binary or a generated function's table lies in memory, which it is kept at.
    tables: HashMap<usize, (Arc<Binary>, Tables)>,
    generated: HashMap<usize, Arc<[u8]>>,
    rules: HashMap<(usize, u64), Result<Rules, Stop>>,
}

impl Unwinder {
    /// The rules for the instruction at a linked address.
    #[inline]
    pub fn in_binary(&mut self, binary: &Arc<Binary>, address: u64) -> Result<&Rules, Stop> {
        let key = Arc::as_ptr(binary).addr();
        let found = self.rules.entry((key, address)).or_insert_with(|| {
            let (_, tables) =
                self.tables.entry(key).or_insert_with(|| (Arc::clone(binary), Tables::of(binary)));
            tables.rules(address)
        });
        found.as_ref().map_err(|&stop| stop)
    }

    /// The rules at an offset in a generated function that has this `.eh_frame`.
    pub fn in_generated(&mut self, table: &Arc<[u8]>, offset: u64) -> Result<&Rules, Stop> {
        let key = table.as_ptr().addr();
        let found = self.rules.entry((key, offset)).or_insert_with(|| {
            self.generated.insert(key, Arc::clone(table));
            rules_of_generated(table, offset).ok_or(Stop::NoRule)
        });
        found.as_ref().map_err(|&stop| stop)
    }
}
