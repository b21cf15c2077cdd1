//! When each sample of a CPU profile was taken, and how long it lasted.

use crate::error::{ErrorKind, Result};

/// Times lie within 146 years of the start, so that their differences fit.
const MAX_NANOS: i64 = i64::MAX / 2;

/// The times of the samples in the file's order, in nanoseconds after some start.
#[derive(Default)]
pub struct Times {
    all: Vec<i64>,
    /// The time and the position of each sample that is earlier than one before it. V8 records a
    /// few out of turn.
    late: Vec<(i64, usize)>,
    latest: Option<i64>,
}

/// One sample.
pub struct Span {
    /// Its position in the file.
    pub index: usize,
    /// Nanoseconds after the earliest sample.
    pub start: u64,
    pub nanos: i64,
}

impl Times {
    #[inline]
    pub fn push(&mut self, time: i64) -> Result<()> {
        check(time)?;
        match self.latest {
            Some(latest) if time < latest => self.late.push((time, self.all.len())),
            _ => self.latest = Some(time),
        }
        self.all.push(time);
        Ok(())
    }

    #[inline]
    pub fn push_delta(&mut self, nanos: i64) -> Result<()> {
        self.push(self.all.last().unwrap_or(&0).saturating_add(nanos))
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn earliest(&self) -> i64 {
        self.all.iter().copied().min().unwrap_or(0)
    }

    /// Visits the first `count` samples by time. Each lasts until the next, and the last until `end`.
    #[inline]
    pub fn for_each_span(
        mut self,
        count: usize,
        end: Option<i64>,
        mut visit: impl FnMut(Span) -> Result<()>,
    ) -> Result<()> {
        self.late.retain(|&(_, index)| index < count);
        self.late.sort_unstable();
        let mut late = self.late.into_iter().peekable();
        let (mut first, mut open) = (None, None);
        let mut advance = |next: (i64, usize)| {
            let first = *first.get_or_insert(next.0);
            let Some((time, index)) = open.replace(next) else { return Ok(()) };
            visit(Span { index, start: time.abs_diff(first), nanos: next.0 - time })
        };
        let mut latest = -MAX_NANOS;
        for (index, &time) in self.all.iter().enumerate().take(count) {
            if time >= latest {
                latest = time;
                while let Some(earlier) = late.next_if(|&(earlier, _)| earlier < time) {
                    advance(earlier)?;
                }
                advance((time, index))?;
            }
        }
        let end = end.unwrap_or(latest).max(latest);
        check(end)?;
        advance((end, count))
    }
}

/// Saturates, which [`Times`] then refuses.
#[inline]
pub fn nanos_of(microseconds: f64) -> i64 {
    // Unlike `round`, this is no call to the C library.
    (microseconds * 1e3 + 0.5_f64.copysign(microseconds)) as i64
}

#[inline]
fn check(time: i64) -> Result<()> {
    if (-MAX_NANOS..=MAX_NANOS).contains(&time) {
        return Ok(());
    }
    Err(ErrorKind::TooLarge.because("a time is more than 146 years from the start"))
}
