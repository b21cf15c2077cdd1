//! What a reader is given beside its input.

use crate::debuginfo::Binaries;
use crate::notice::Notices;
use crate::options::Options;

/// What a reader may consult and report to.
pub struct ReadContext<'a> {
    pub options: &'a Options,
    pub binaries: &'a Binaries,
    /// The pipeline puts the input's name before each message.
    pub notices: &'a mut Notices,
}
