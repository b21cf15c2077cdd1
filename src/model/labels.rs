//! What tells samples with the same stack and origin apart.

use super::{TextId, typed_id};

typed_id! {
    /// The labels of a sample.
    pub LabelSetId
}

impl LabelSetId {
    /// No labels.
    pub const NONE: Self = Self(0);
}

/// A key and its value. A key may occur more than once in a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    /// What the label tells.
    pub key: TextId,
    /// Its value for this sample.
    pub value: LabelValue,
}

/// The value of a [`Label`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LabelValue {
    /// A string.
    Text(TextId),
    /// An integer.
    Number {
        /// The amount.
        value: i64,
        /// Empty if it has none.
        unit: TextId,
    },
}

impl LabelValue {
    /// A number with no unit.
    pub fn number(value: i64) -> Self {
        Self::Number { value, unit: TextId::EMPTY }
    }
}

impl Label {
    /// The address of the data that was accessed, as a number with the same bits.
    pub const DATA_ADDRESS: &str = "data_address";
    /// The bits of perf's `data_src`, a number.
    pub const DATA_SOURCE: &str = "data_source";
    /// The latency of the access (perf's `weight`), a number.
    pub const DATA_WEIGHT: &str = "data_weight";
}
