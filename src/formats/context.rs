//! What a reader is given beside its input.

use std::ops::RangeInclusive;

use crate::debuginfo::Binaries;
use crate::model::StacksBuilder;
use crate::options::{MapOptions, Needs, ReadOptions, View};

/// What a reader may consult.
#[derive(Clone, Copy)]
pub struct ReadContext<'a> {
    pub options: &'a ReadOptions,
    /// What must be kept for the later steps.
    pub needs: Needs,
    /// For what can only be looked up in step with the recording: unwinding, and generated code.
    pub binaries: &'a Binaries,
    pub map: &'a MapOptions,
    /// The parts that were asked for, for an input whose parts are moments that must not be added.
    pub parts: &'a [i64],
    /// The runs that the inputs on a shared clock make up. An input's times count from its run's start.
    pub shared_runs: &'a [RangeInclusive<u64>],
}

impl ReadContext<'_> {
    /// The builder for an input whose samples have times. It keeps of them what is asked for.
    pub fn timed_builder(&self) -> StacksBuilder {
        StacksBuilder::with_times(self.options.time, self.needs.times)
    }

    /// Whether the time of each sample matters.
    pub fn needs_times(&self) -> bool {
        self.options.time.is_some() || self.needs.times
    }

    /// Whether addresses will be looked up, so that binaries are worth preparing during the reading.
    pub fn will_look_up(&self) -> bool {
        !self.map.raw && self.options.by == View::Code
    }
}
