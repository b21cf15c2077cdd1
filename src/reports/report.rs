//! What every writer is given.

use crate::error::Result;
use crate::model::{FunctionId, Metric, Profile};
use crate::options::WriteOptions;
use crate::views::{CallTree, Views};

/// A writer asks `views` for as many as it needs, and only then for its remarks.
pub struct Report<'a, 'p> {
    pub profile: &'p Profile,
    pub views: &'a Views<'p>,
    /// The event to show, in outputs that show one.
    pub metric: &'a Metric,
    pub options: &'a WriteOptions,
}

impl<'a, 'p> Report<'a, 'p> {
    /// The call tree of the shown event.
    pub fn call_tree(&self) -> Result<&'a CallTree<'p>> {
        self.views.call_tree(Some(&self.metric.event.name))
    }

    /// What an output should tell its reader.
    pub fn remarks(&self) -> Vec<String> {
        self.views.remarks(Some(&self.metric.event.name))
    }

    /// `file:line`, or the name of the function's object.
    pub fn describe_location(&self, function: FunctionId) -> String {
        self.views.location(function).describe(function, &self.profile.symbols)
    }
}
