//! A profile together with the base that it is measured against.

use crate::error::Result;
use crate::model::{Cost, Ending, Profile};
use crate::transform::{align_sources, compare, normalize};
use crate::verdict::{Outcome, Verdict};

/// Two profiles whose functions are matched by name.
///
/// ```
/// use symconv::{Comparison, Converter, Options, OutputFormat};
///
/// let mut converter = Converter::new(Options::default())?;
/// let before = converter.read_from("main;parse 10\nmain;emit 10\n".as_bytes())?;
/// let after = converter.read_from("main;parse 25\n".as_bytes())?;
/// let comparison = Comparison::new(before, after)?;
/// assert_eq!(comparison.totals(None)?, [20, 25]);
///
/// let mut folded = Vec::new();
/// converter.write_comparison(&comparison, OutputFormat::FOLDED, &mut folded)?;
/// assert_eq!(folded, b"main;emit 10 0\nmain;parse 10 25\n");
/// # Ok::<(), symconv::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Comparison(pub(super) Profile);

impl Comparison {
    /// Keeps the events that both have, and fails if there is none.
    pub fn new(mut base: Profile, profile: Profile) -> Result<Self> {
        align_sources(&mut base, &profile)?;
        compare(base, profile).map(Self)
    }

    /// The profile, whose [`base`](Profile::base) is the other's costs.
    pub fn profile(&self) -> &Profile {
        &self.0
    }

    /// [`profile`](Self::profile), by value.
    pub fn into_profile(self) -> Profile {
        self.0
    }

    /// The base's total and the profile's, of the named event or the main one.
    pub fn totals(&self, event: Option<&str>) -> Result<[Cost; 2]> {
        let (metric, events) = (self.0.metric(event)?, self.0.events.len());
        let before = self.0.base.as_ref().map_or(0, |base| metric.of(&base.totals(events)));
        Ok([before, metric.of(&self.0.totals())])
    }

    /// Whether the total of the named event, or of the main one, grew by at most `limit` percent.
    pub fn judge(&self, event: Option<&str>, limit: f64) -> Result<Verdict> {
        let [before, after] = self.totals(event)?;
        let growth = 100.0 * (i128::from(after) - i128::from(before)) as f64;
        let outcome = match self.0.ending {
            Ending::CutShort => Outcome::Unknown("the input or the base is cut short"),
            Ending::WithGaps => {
                Outcome::Unknown("some of the input or the base is lost or unreadable")
            }
            Ending::Whole if (before, after) == (0, 0) => Outcome::Unknown(
                "both totals are 0, so nothing was measured; check the event and the filters",
            ),
            Ending::Whole if growth <= limit * before.unsigned_abs() as f64 => Outcome::Passed,
            Ending::Whole => Outcome::Exceeded,
        };
        Ok(Verdict { event: self.0.metric(event)?.event.name, before, after, limit, outcome })
    }

    /// Scales the profile so that its totals are the base's, which leaves only shifts of share.
    pub fn normalize(&mut self) -> Result<()> {
        normalize(&mut self.0)
    }
}
