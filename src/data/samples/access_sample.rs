//! What a sample of perf's says about an access.

use super::data_source::DataSource;

use crate::io::parsers::hex_number;
use crate::model::{Cost, Event, FrameId, Label, LabelValue, Origin, Profile, Stacks};

/// The most that an x86 breakpoint watches.
const MAX_WATCHED_BYTES: u64 = 8;

/// What made perf take a sample.
#[derive(Clone, Copy, PartialEq)]
pub enum Trigger {
    /// The access is over, and only the watched address is known.
    Breakpoint { address: u64, length: u64 },
    /// The instruction has not run yet.
    Fault,
    /// A counter, which names the right instruction only where it also names an address.
    Counter,
}

impl Trigger {
    /// `mem:0x416100`, and in some versions of perf `mem:0x416100/8:rw`, is a breakpoint.
    fn of(event: &Event) -> Self {
        match event.name.strip_prefix("mem:").map(|rest| hex_number(rest.as_bytes())) {
            Some(Ok((rest, address))) => {
                let aligned = 1 << address.trailing_zeros().min(MAX_WATCHED_BYTES.ilog2());
                let length = if let [b'/', digit @ b'1'..=b'8', ..] = rest {
                    (digit - b'0').into()
                } else {
                    aligned
                };
                Self::Breakpoint { address, length }
            }
            _ if event.name.ends_with("faults") => Self::Fault,
            _ => Self::Counter,
        }
    }
}

/// The samples of one event that agree in everything.
pub struct Sampled {
    pub frame: FrameId,
    pub origin: Origin,
    pub trigger: Trigger,
    pub address: Option<u64>,
    pub source: DataSource,
    pub latency: Cost,
    pub column: usize,
    pub cost: Cost,
}

impl Sampled {
    /// Whether each sample stands for accesses, rather than for faults or cycles.
    pub fn counts_accesses(&self) -> bool {
        matches!(self.trigger, Trigger::Breakpoint { .. })
            || self.source.is_load()
            || self.source.is_store()
    }

    pub fn is_of_data(&self) -> bool {
        self.address.is_some() || self.trigger == Trigger::Fault || self.counts_accesses()
    }
}

/// The samples of every event, each with its innermost frame.
pub fn samples(profile: &Profile, stacks: &Stacks) -> Vec<Sampled> {
    let texts = &profile.symbols.texts;
    let triggers: Vec<_> = profile.events.iter().map(Trigger::of).collect();
    let mut samples = Vec::new();
    for (sample, costs) in stacks.rows().iter() {
        let Some((_, frame)) = stacks.link(sample.stack) else { continue };
        let label = |key| stacks.label(sample.labels, texts.find(key)?);
        let number = |key| {
            if let LabelValue::Number { value, .. } = label(key)? { Some(value) } else { None }
        };
        let origin = stacks.origins[sample.origin];
        let source = DataSource(number(Label::DATA_SOURCE).unwrap_or(0).cast_unsigned());
        let latency = number(Label::DATA_WEIGHT).unwrap_or(0).max(0);
        for (column, &cost) in costs.iter().enumerate().filter(|&(_, &cost)| cost != 0) {
            let trigger = triggers[column];
            let address = match trigger {
                Trigger::Breakpoint { address, .. } => Some(address),
                _ => number(Label::DATA_ADDRESS).map(i64::cast_unsigned).filter(|&it| it != 0),
            };
            samples.push(Sampled {
                frame,
                origin,
                trigger,
                address,
                source,
                latency,
                column,
                cost,
            });
        }
    }
    samples
}
