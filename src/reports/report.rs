//! What every writer is given.

use std::cell::RefCell;

use super::source_text::SourceTexts;
use crate::error::Result;
use crate::message::Message;
use crate::model::{FunctionId, Metric, Profile, Remark, Remarks};
use crate::options::WriteOptions;
use crate::views::{CallTree, Views};

/// A writer asks `views` for as many as it needs, and only then for its remarks.
#[derive(Clone, Copy)]
pub struct Report<'a, 'p> {
    pub profile: &'p Profile,
    pub views: &'a Views<'p>,
    /// The event to show, in outputs that show one.
    pub metric: &'a Metric,
    pub options: &'a WriteOptions,
    /// What the writer has to add to the notices, or to take from them.
    pub said: &'a RefCell<Remarks>,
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

    /// The same, for an output that shows them as plainly as notices are shown.
    pub fn state_remarks(&self) -> Vec<String> {
        let remarks = self.remarks();
        if self.options.beside_notices {
            let mut said = self.said.borrow_mut();
            remarks.iter().for_each(|text| said.add(Remark::Stated(text.clone().into())));
        }
        remarks
    }

    pub fn warn(&self, message: impl Into<Message>) {
        self.said.borrow_mut().warn(message);
    }

    /// Warns if a source file that is shown has changed since its object was built or profiled.
    pub fn check_age_of_source(&self, path: &str, object: &str) {
        if let Some(older) = SourceTexts(&self.profile.metadata).is_newer_than(path, object) {
            self.warn(format!(
                "{path} is newer than {older}, so costs may be beside the wrong lines"
            ));
        }
    }

    /// `file:line`, or the name of the function's object.
    pub fn describe_location(&self, function: FunctionId) -> String {
        self.views.location(function).describe(function, &self.profile.symbols)
    }
}
