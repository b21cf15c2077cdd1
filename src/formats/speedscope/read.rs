//! Reading speedscope's JSON: all the profiles of a file, added up as threads.

use bstr::ByteSlice;

use super::file::{File, FileProfile};
use super::producer::Producer;
use super::profile_name::{OwnName, named_thread, numbered_thread};
use crate::error::{Error, Result};
use crate::formats::ReadContext;
use crate::io::Input;
use crate::io::json::{self, Document, has_path};
use crate::model::{
    Cost, Event, IdVec, ObjectId, Origin, OriginId, Profile, Sample, StackId, StacksBuilder, Unit,
    overflow,
};

pub fn recognises(head: &[u8]) -> bool {
    has_path(head, &["$schema"]) && head.contains_str("speedscope")
        || has_path(head, &["shared", "frames"])
        || ["unit", "startValue", "endValue"].iter().any(|key| has_path(head, &["profiles", key]))
}

pub fn read(input: &mut Input, context: ReadContext) -> Result<Profile> {
    let (mut builder, mut file) = (context.timed_builder(), File::default());
    let document = json::read_document(input, |json| file.read(json, &mut builder.head.symbols))?;
    match document {
        Document::CutShort(bytes) if file.frames.is_empty() => {
            let cause = "the file is cut short before its frames, so no sample has a name";
            return Err(Error::new(cause).at_offset(bytes));
        }
        Document::Whole if file.profiles.is_empty() => {
            return Err(Error::new("the file has no `profiles`"));
        }
        _ => document.warning().into_iter().for_each(|it| builder.head.cut_short(it)),
    }

    let producer = Producer::of(&file.exporter);
    let stacks = stacks(&file, producer, document, &mut builder)?;
    if producer == Producer::Symconv {
        builder.head.metadata.command = file.name.clone();
    } else {
        builder.head.metadata.creator = file.exporter.clone();
    }
    let has_threads = file.profiles.len() > 1 && producer != Producer::Memray;
    let mut reader = Reader { builder, producer, stacks, has_threads };
    for profile in &file.profiles {
        if let Some(unit) = &profile.unit {
            reader.add_profile(profile, unit)?;
        }
    }
    if reader.builder.head.events.columns.is_empty() {
        return Err(Error::new("the file is cut short before its first profile"));
    }
    reader.builder.finish()
}

/// The builder's stack for each of the file's. A frame that a cut has taken is `[unknown]`.
fn stacks(
    file: &File,
    producer: Producer,
    document: Document,
    builder: &mut StacksBuilder,
) -> Result<IdVec<StackId, StackId>> {
    let symbols = &mut builder.head.symbols;
    let frames: Vec<_> = file.frames.iter().map(|&it| producer.frame(it, symbols)).collect();
    let mut stacks = IdVec::filled(StackId::ROOT, file.stacks.count());
    for (stack, callers, index) in file.stacks.links() {
        let frame = match frames.get(index as usize) {
            Some(&frame) => frame,
            None if document == Document::Whole => {
                let count = frames.len();
                return Err(Error::new(format!("frame {index} is used, but the file has {count}")));
            }
            None => {
                let function = builder.head.symbols.unknown_function(ObjectId::UNKNOWN);
                Some(builder.head.symbols.bare_frame(function))
            }
        };
        stacks[stack] = frame.map_or(stacks[callers], |it| builder.child(stacks[callers], it));
    }
    Ok(stacks)
}

struct Reader {
    builder: StacksBuilder,
    producer: Producer,
    stacks: IdVec<StackId, StackId>,
    /// Whether profiles are named after threads. The name of a lone one is a title.
    has_threads: bool,
}

/// Where the values of one profile go.
#[derive(Clone, Copy)]
struct Target {
    origin: OriginId,
    column: usize,
    /// How many of the event's unit a value of 1 is.
    scale: f64,
    is_time: bool,
}

impl Reader {
    fn add_profile(&mut self, profile: &FileProfile, unit: &Unit) -> Result<()> {
        let (event, origin) = self.event_and_origin(&profile.name, unit);
        let scale = unit.in_terms_of(&event.unit).unwrap_or(1) as f64;
        let is_time = event.unit == Unit::Nanoseconds;
        let (origin, column) = (self.builder.origin(origin), self.builder.head.events.add(event)?);
        let target = Target { origin, column, scale, is_time };
        if !is_time && profile.weights.iter().chain(&profile.times).any(|it| it.fract() != 0.0) {
            self.builder
                .head
                .remarks
                .warn("costs have fractions, and are rounded to whole numbers");
        }
        self.add_samples(profile, target)?;
        self.add_events(profile, target)
    }

    fn event_and_origin(&mut self, name: &str, unit: &Unit) -> (Event, Origin) {
        let head = &mut self.builder.head;
        if self.producer == Producer::Symconv
            && let Some(own) = OwnName::parse(name)
        {
            if head.events.columns.is_empty() {
                own.remarks.iter().for_each(|&remark| head.comment(remark.into()));
            }
            return (Event::by_convention(own.event, unit.clone()), own.origin(&mut head.symbols));
        }
        let event = match unit {
            Unit::Count if self.producer == Producer::Memray => {
                Event::new("allocations", Unit::Count)
            }
            Unit::Count => Event::new("samples", Unit::Count),
            Unit::Bytes => Event::new("bytes", Unit::Bytes),
            _ => Event::new("cpu", Unit::Nanoseconds),
        };
        let origin = match numbered_thread(name, &mut head.symbols) {
            Some(origin) => origin,
            None if self.has_threads => named_thread(name, &mut head.symbols),
            None => Origin::default(),
        };
        (event, origin)
    }

    /// Samples have no times: a thread's are left out while it is idle.
    fn add_samples(&mut self, profile: &FileProfile, target: Target) -> Result<()> {
        let mut remainder = 0.0;
        self.builder.clear_time();
        for (&stack, &weight) in profile.samples.iter().zip(&profile.weights) {
            let exact = weight * target.scale + remainder;
            let cost = whole(exact)?;
            if !target.is_time {
                remainder = exact - cost as f64;
            }
            let sample = self.sample(stack, target);
            if self.producer == Producer::Spy {
                self.builder.add_sampled(sample, target.column, cost)?;
            } else if cost > 0 {
                self.builder.add_one(sample, target.column, cost)?;
            }
        }
        Ok(())
    }

    /// The time between two events goes to the stack that is open, if one is.
    fn add_events(&mut self, profile: &FileProfile, target: Target) -> Result<()> {
        let mut last = None;
        for (&at, &next_stack) in profile.times.iter().zip(&profile.open_stacks) {
            // The builder's clock has no negative times.
            let end = whole(at * target.scale)?.abs_diff(Cost::MIN);
            let Some((start, stack)) = last.replace((end, next_stack)) else { continue };
            if stack == StackId::ROOT || start == end {
                continue;
            }
            let sample = self.sample(stack, target);
            if target.is_time {
                self.builder.add_wait(sample, target.column, start..end)?;
            } else {
                let cost = Cost::try_from(end - start).map_err(|_| overflow())?;
                self.builder.add_one(sample, target.column, cost)?;
            }
        }
        if profile.is_whole && last.is_some_and(|(_, stack)| stack != StackId::ROOT) {
            self.builder.head.cut_short(
                "a profile ends with frames that are still open; they count until its last event",
            );
        }
        Ok(())
    }

    fn sample(&self, stack: StackId, target: Target) -> Sample {
        Sample { stack: self.stacks[stack], origin: target.origin, ..Sample::default() }
    }
}

fn whole(value: f64) -> Result<Cost> {
    if value.abs() < Cost::MAX as f64 {
        Ok(value.round_ties_even() as Cost)
    } else {
        Err(overflow())
    }
}
