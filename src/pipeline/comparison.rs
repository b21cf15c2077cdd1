//! A profile together with the base that it is measured against.

use crate::error::Result;
use crate::model::{Cost, Profile};
use crate::transform::{align, normalize};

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
pub struct Comparison {
    pub(super) base: Profile,
    pub(super) profile: Profile,
}

impl Comparison {
    /// Keeps the events that both have, and fails if there is none.
    pub fn new(mut base: Profile, mut profile: Profile) -> Result<Self> {
        align(&mut base, &mut profile)?;
        Ok(Self { base, profile })
    }

    /// The base's total and the profile's, of the named event or the main one.
    pub fn totals(&self, event: Option<&str>) -> Result<[Cost; 2]> {
        let total = |side: &Profile| side.metric(event).map(|metric| metric.of(&side.totals()));
        Ok([total(&self.base)?, total(&self.profile)?])
    }

    /// Scales the profile so that its totals are the base's, which leaves only shifts of share.
    pub fn normalize(&mut self) -> Result<()> {
        self.profile.metadata.comments.push("Costs are scaled to the base's totals.".to_owned());
        normalize(&mut self.profile, &self.base.totals())
    }
}
