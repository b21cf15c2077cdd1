//! Passing context switches on in the order of their times.

use super::header::Header;
use crate::error::Result;
use crate::formats::perf::waits::{Step, Waits};

#[derive(Default)]
pub struct Switches {
    waits: Waits,
    /// Each with its time and thread, where they come out of order.
    held: Vec<(u64, i64, Step)>,
}

impl Switches {
    pub fn note(&mut self, header: &Header, time: Option<u64>, tid: i32, step: Step) -> Result<()> {
        let Some(time) = time else { return Ok(()) };
        // The files of a folder are read one after another, and a deferred stack comes after the wait.
        if header.is_of_folder || header.attrs.iter().any(|attr| attr.defers_call_chains()) {
            self.held.push((time, tid.into(), step));
            return Ok(());
        }
        self.waits.note(time, tid.into(), step)
    }

    pub fn into_waits(mut self) -> Result<Waits> {
        self.held.sort_by_key(|&(time, ..)| time);
        for (time, thread, step) in self.held {
            self.waits.note(time, thread, step)?;
        }
        Ok(self.waits)
    }
}
