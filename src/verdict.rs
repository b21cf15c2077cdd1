//! Whether a total grew by more than is allowed.

/// How one event of a comparison stands to a limit on its growth.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// The name of the event.
    pub event: String,
    /// The base's total.
    pub before: i64,
    /// The profile's total.
    pub after: i64,
    /// The growth that is allowed, in percent of the base's total.
    pub limit: f64,
    /// Whether it passes, and if not, why.
    pub outcome: Outcome,
}

/// What a [`Verdict`] comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// Both sides are whole, and the growth is within the limit.
    Passed,
    /// The growth is beyond the limit.
    Exceeded,
    /// The totals cannot be believed, for the reason given.
    Unknown(&'static str),
}

impl Verdict {
    /// The growth in percent of the base's total, unless that is 0.
    pub fn growth(&self) -> Option<f64> {
        let change = i128::from(self.after) - i128::from(self.before);
        (self.before != 0).then(|| 100.0 * change as f64 / self.before.unsigned_abs() as f64)
    }
}
