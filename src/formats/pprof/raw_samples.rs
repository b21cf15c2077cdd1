//! Decoding samples while the tables that they refer to are not yet known.

use prost::Message;

use super::fields::{Field, invalid};
use super::wire;
use crate::error::Result;
use crate::formats::trail::{Trail, check_depth};
use crate::limits::check_stack_count;
use crate::model::{StackId, Table, Tally, Trie, typed_id};

typed_id!(pub RawLabelsId);

/// Samples by their location ids and their labels as the file has them.
#[derive(Default)]
pub struct RawSamples {
    pub stacks: Trie<StackId, u64>,
    pub label_sets: Table<RawLabelsId, Vec<wire::Label>>,
    pub costs: Tally<(StackId, RawLabelsId)>,
    /// Each number of values that a sample has, with the offset of the first such sample.
    pub widths: Vec<(usize, u64)>,
}

impl RawSamples {
    pub fn decode<'a>(fields: impl Iterator<Item = Field<'a>>) -> Result<Self> {
        let (mut samples, mut trail, mut sample) =
            (Self::default(), Trail::default(), wire::Sample::default());
        for field in fields {
            sample.clear();
            let decoded =
                field.check_size().and_then(|()| sample.merge(field.content).map_err(invalid));
            decoded
                .and_then(|()| samples.add(&sample, &mut trail, field.offset))
                .map_err(|error| error.at_offset(field.offset))?;
        }
        Ok(samples)
    }

    fn add(&mut self, sample: &wire::Sample, trail: &mut Trail<u64>, offset: u64) -> Result<()> {
        let ids = &sample.location_id;
        check_depth(ids.len())?;
        check_stack_count(self.stacks.count())?;
        // Two widths are enough to tell that one is wrong.
        if self.widths.len() < 2 && self.widths.iter().all(|width| width.0 != sample.value.len()) {
            self.widths.push((sample.value.len(), offset));
        }
        let stack = trail.follow(ids, |parent, depth| Ok(self.stacks.child(parent, ids[depth])))?;
        let labels = self
            .label_sets
            .find(&sample.label)
            .unwrap_or_else(|| self.label_sets.intern(sample.label.clone()));
        self.costs.add((stack, labels), &sample.value).map(drop)
    }
}
