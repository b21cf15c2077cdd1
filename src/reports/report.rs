//! What every writer is given.

use crate::model::{FunctionId, IdVec, Location, Metric, Profile};
use crate::options::WriteOptions;

pub struct Report<'a> {
    pub profile: &'a Profile,
    /// The event to show, in outputs that show one.
    pub metric: &'a Metric,
    pub options: &'a WriteOptions,
    /// Where each function is, by the profile as it was before it took the writer's shape.
    pub locations: &'a IdVec<FunctionId, Location>,
    /// How the view was derived, where that limits what it can tell.
    pub caveats: &'a [String],
}

impl Report<'_> {
    /// What an output should tell its reader: the profile's comments, then the caveats.
    pub fn remarks(&self) -> impl Iterator<Item = &String> {
        self.profile.metadata.comments.iter().chain(self.caveats)
    }
}
