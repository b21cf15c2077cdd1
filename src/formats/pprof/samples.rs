//! Encoding samples, the bulk of a pprof file.
//!
//! Neighbouring samples share most of their stack, so the encoded stack is kept and only its inner
//! end is rewritten. That is why these messages do not go through `wire::Sample`.

use std::ops::Range;

use prost::encoding::{WireType, encode_key, encode_varint, encoded_len_varint, int64, message};

use super::tables::Tables;
use super::{labels, wire};
use crate::model::{Cost, IdVec, LabelSetId, Metric, OriginId, Profile, StackId, Stacks};

const PROFILE_SAMPLE: u32 = 2;
const SAMPLE_LOCATIONS: u32 = 1;
const SAMPLE_VALUES: u32 = 2;
const SAMPLE_LABELS: u32 = 3;

/// A stack as pprof has it: a location, which takes in inlined frames, and an outer stack.
#[derive(Clone, Copy, Default)]
struct Link {
    outer: StackId,
    location: u32,
    /// The number of locations in the stack, and of bytes that their ids take.
    depth: u32,
    bytes: u32,
}

/// Which side of a difference samples are of. The base's are negated and labelled.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Current,
    Base,
}

pub struct Samples<'a> {
    side: Side,
    derived: &'a [Metric],
    origins: IdVec<OriginId, Vec<u8>>,
    stacks: &'a Stacks,
    links: IdVec<StackId, Link>,
    labels: IdVec<LabelSetId, Vec<u8>>,
    events: usize,
    longest: usize,
}

impl<'a> Samples<'a> {
    /// Prepares the samples, and enters all that they refer to in `tables`.
    pub fn new(profile: &'a Profile, stacks: &'a Stacks, side: Side, tables: &mut Tables) -> Self {
        let is_inlined = profile.symbols.frames.map(|frame| frame.inlined);
        let mut is_used = IdVec::<StackId, _>::filled(false, stacks.count());
        stacks.rows().iter().for_each(|(sample, _)| is_used[sample.stack] = true);
        stacks.links().rev().for_each(|(stack, parent, _)| is_used[parent] |= is_used[stack]);

        let mut links = IdVec::<StackId, Link>::filled(Link::default(), stacks.count());
        for (stack, parent, frame) in stacks.links().filter(|link| is_used[link.0]) {
            let (outer, location) = if is_inlined[frame] && parent != StackId::ROOT {
                (links[parent].outer, tables.inlined_location(links[parent].location, frame))
            } else {
                (parent, tables.location(frame))
            };
            let bytes = links[outer].bytes + encoded_len_varint(location.into()) as u32;
            links[stack] = Link { outer, location, depth: links[outer].depth + 1, bytes };
        }
        let origins = stacks.origins.map(|origin| {
            encode_labels(origin.labels().map(|(key, value)| tables.label(key, value)))
        });
        let base_label = (side == Side::Base).then(|| tables.text_label(labels::BASE, "true"));
        let labels = stacks.label_sets.map(|labels| {
            let own =
                labels.iter().map(|it| tables.label(&profile.symbols.texts[it.key], it.value));
            encode_labels(own.chain(base_label))
        });
        let longest = links.iter().map(|link| link.bytes as usize).max().unwrap_or(0);
        Self {
            side,
            derived: &profile.derived,
            origins,
            stacks,
            links,
            labels,
            events: profile.events.len(),
            longest,
        }
    }

    /// These rows as fields of a `Profile` message.
    pub fn encode(&self, rows: Range<usize>) -> Vec<u8> {
        let mut out = Vec::new();
        // The last stack's location ids, innermost first, end where `ids` ends.
        let (mut ids, mut path) = (vec![0; self.longest], vec![StackId::ROOT]);
        let (mut values, mut rest): (Vec<Cost>, Vec<u8>) = Default::default();
        for (sample, costs) in rows.map(|row| self.stacks.rows().row(row)) {
            let Link { depth, bytes, .. } = self.links[sample.stack];
            path.resize(depth as usize + 1, StackId::ROOT);
            let mut stack = sample.stack;
            loop {
                let link = self.links[stack];
                if std::mem::replace(&mut path[link.depth as usize], stack) == stack {
                    break;
                }
                encode_varint(
                    link.location.into(),
                    &mut &mut ids[self.longest - link.bytes as usize..],
                );
                stack = link.outer;
            }

            values.clear();
            values.extend_from_slice(costs);
            values.resize(self.events, 0);
            values.extend(self.derived.iter().map(|metric| metric.of(costs)));
            if self.side == Side::Base {
                values.iter_mut().for_each(|value| *value = -*value);
            }
            rest.clear();
            int64::encode_packed(SAMPLE_VALUES, &values, &mut rest);
            rest.extend_from_slice(&self.origins[sample.origin]);
            rest.extend_from_slice(&self.labels[sample.labels]);

            let stack_length = 1 + encoded_len_varint(bytes.into()) + bytes as usize;
            encode_key(PROFILE_SAMPLE, WireType::LengthDelimited, &mut out);
            encode_varint((stack_length + rest.len()) as u64, &mut out);
            encode_key(SAMPLE_LOCATIONS, WireType::LengthDelimited, &mut out);
            encode_varint(bytes.into(), &mut out);
            out.extend_from_slice(&ids[self.longest - bytes as usize..]);
            out.extend_from_slice(&rest);
        }
        out
    }
}

fn encode_labels(labels: impl Iterator<Item = wire::Label>) -> Vec<u8> {
    let mut encoded = Vec::new();
    labels.for_each(|label| message::encode(SAMPLE_LABELS, &label, &mut encoded));
    encoded
}
