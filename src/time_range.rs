//! A part of a run, as the user names it.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;
use std::time::Duration;

use crate::error::Error;

/// One end of a [`TimeRange`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TimePoint {
    /// So long after the run's first sample.
    After(Duration),
    /// So far from the first sample to the last, from 0 to 100.
    Percent(f64),
}

/// A part of a run. It has the samples at `from`, and those at `to` only if that is 100%.
///
/// ```
/// use symconv::{TimePoint, TimeRange};
///
/// let range: TimeRange = "1.5..80%".parse()?;
/// assert_eq!(range.from, Some(TimePoint::After(std::time::Duration::from_millis(1500))));
/// assert_eq!(range.to, Some(TimePoint::Percent(80.0)));
/// # Ok::<(), symconv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TimeRange {
    /// By default, the start of the run.
    pub from: Option<TimePoint>,
    /// By default, its end.
    pub to: Option<TimePoint>,
}

impl TimeRange {
    /// The nanoseconds after the first sample that are in the range, for a run of this duration.
    pub(crate) fn within(self, duration: u64) -> Range<u64> {
        let end = match self.to {
            None | Some(TimePoint::Percent(100.0..)) => u64::MAX,
            Some(to) => to.nanos(duration),
        };
        self.from.map_or(0, |from| from.nanos(duration))..end
    }

    fn is_backwards(self) -> bool {
        use TimePoint::{After, Percent};
        match (self.from, self.to) {
            (Some(After(from)), Some(After(to))) => from >= to,
            (Some(Percent(from)), Some(Percent(to))) => from >= to,
            _ => false,
        }
    }
}

/// The part of a run that a profile was cut down to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    /// Nanoseconds after the run's first sample.
    pub nanos: Range<u64>,
    /// The duration of the whole run.
    pub run_nanos: u64,
}

impl Excerpt {
    pub(crate) fn of(range: TimeRange, run_nanos: u64) -> Self {
        let Range { start, end } = range.within(run_nanos);
        let end = end.min(run_nanos);
        Self { nanos: start.min(end)..end, run_nanos }
    }
}

impl TimePoint {
    fn nanos(self, duration: u64) -> u64 {
        match self {
            Self::After(time) => time.as_nanos().try_into().unwrap_or(u64::MAX),
            Self::Percent(percent) => (duration as f64 * percent / 100.0).round() as u64,
        }
    }

    fn parse(text: &str) -> Result<Option<Self>, Error> {
        if text.is_empty() {
            return Ok(None);
        }
        let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let after = |seconds| Duration::try_from_secs_f64(seconds).ok().map(Self::After);
        let point = match (text[..text.len() - unit.len()].parse::<f64>(), unit) {
            (Ok(percent @ ..=100.0), "%") => Some(Self::Percent(percent)),
            (Ok(seconds), "" | "s") => after(seconds),
            (Ok(milliseconds), "ms") => after(milliseconds / 1e3),
            _ => None,
        };
        let expected = "seconds, as in 1.5 or 200ms, nor a percentage up to 100%";
        point.map(Some).ok_or_else(|| Error::new(format!("`{text}` is neither {expected}")))
    }
}

impl FromStr for TimeRange {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let Some((from, to)) = text.split_once("..") else {
            return Err(Error::new("expected FROM..TO, as in 1.5..3, 2.. or 10%..50%"));
        };
        if to.starts_with('.') {
            return Err(Error::new("FROM and TO are parted by two dots; write 0.5 for .5"));
        }
        let range = Self { from: TimePoint::parse(from.trim())?, to: TimePoint::parse(to.trim())? };
        if range.is_backwards() {
            return Err(Error::new("the range must end after it starts"));
        }
        Ok(range)
    }
}

impl fmt::Display for TimePoint {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::After(time) => write!(out, "{}", time.as_nanos() as f64 / 1e9),
            Self::Percent(percent) => write!(out, "{percent}%"),
        }
    }
}

impl fmt::Display for TimeRange {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let text = |end: Option<TimePoint>| end.map(|end| end.to_string()).unwrap_or_default();
        write!(out, "{}..{}", text(self.from), text(self.to))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ends_are_seconds_or_percentages() {
        for (text, nanos) in [
            ("1.5..3", 1_500_000_000..3_000_000_000),
            ("0.000000007..200ms", 7..200_000_000),
            ("2s..", 2_000_000_000..u64::MAX),
            ("..25%", 0..1_000_000_000),
            ("0.3..100%", 300_000_000..u64::MAX),
        ] {
            let range: TimeRange = text.parse().unwrap();
            assert_eq!(range.within(4_000_000_000), nanos, "{text}");
            assert_eq!(range.to_string().parse::<TimeRange>().unwrap(), range);
        }
    }

    #[test]
    fn other_texts_are_refused() {
        for text in ["", "3", "1,2", "1...5", "-1..2", "2..1", "5%..5%", "..101%", "nan..", "1e3.."]
        {
            assert!(text.parse::<TimeRange>().is_err(), "{text}");
        }
    }
}
