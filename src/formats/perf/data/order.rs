//! Putting records in the order of their times.
//!
//! perf empties one CPU's buffer after another, and marks the end of each round over them. What
//! comes after a round is no older than the newest record of the round before it, so only two
//! rounds are held at once.

use std::ops::Range;

use super::stream::{RawRecord, kind};
use crate::error::Result;

/// A round that grows this large is ended, for the sake of producers that mark none.
const MAX_ROUND_BYTES: usize = 256 << 20;

struct Held {
    time: u64,
    kind: u32,
    misc: u16,
    offset: u64,
    /// Which of the two buffers has the body, and where.
    side: usize,
    body: Range<usize>,
}

#[derive(Default)]
pub struct Sorter {
    held: Vec<Held>,
    bodies: [Vec<u8>; 2],
    /// The buffer of the current round.
    side: usize,
    /// The newest time before the current round.
    settled: u64,
}

impl Sorter {
    /// Takes a record, and visits those whose turn has come. One with no time does not wait.
    #[inline]
    pub fn push(
        &mut self,
        record: RawRecord,
        time: Option<u64>,
        mut visit: impl FnMut(RawRecord) -> Result<()>,
    ) -> Result<()> {
        let RawRecord { kind, misc, body, offset } = record;
        let bodies = &mut self.bodies[self.side];
        if let Some(time) = time {
            let range = bodies.len()..bodies.len() + body.len();
            bodies.extend_from_slice(body);
            self.held.push(Held { time, kind, misc, offset, side: self.side, body: range });
        } else {
            visit(record)?;
        }
        if kind == kind::FINISHED_ROUND || bodies.len() > MAX_ROUND_BYTES {
            self.end_round(visit)?;
        }
        Ok(())
    }

    /// Visits all that is still held.
    pub fn finish(mut self, visit: impl FnMut(RawRecord) -> Result<()>) -> Result<()> {
        self.settled = u64::MAX;
        self.end_round(visit)
    }

    fn end_round(&mut self, mut visit: impl FnMut(RawRecord) -> Result<()>) -> Result<()> {
        self.held.sort_by_key(|held| held.time);
        let due = self.held.partition_point(|held| held.time <= self.settled);
        self.settled = self.held.last().map_or(0, |newest| newest.time).max(self.settled);
        for Held { kind, misc, offset, side, body, .. } in self.held.drain(..due) {
            let record = RawRecord { kind, misc, offset, body: &self.bodies[side][body] };
            visit(record).map_err(|error| error.at_offset(offset))?;
        }
        self.side ^= 1;
        self.bodies[self.side].clear();
        Ok(())
    }
}
