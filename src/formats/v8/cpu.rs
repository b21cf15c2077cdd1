//! `.cpuprofile`: a tree of calls, and the node and the time of each sample.

use super::call_tree::{CallTree, NodeIndex, node_id};
use super::lines::{Dealer, dealers};
use super::timing::{Times, nanos_of};
use super::{for_each_member, has_path, origin};
use crate::error::{Error, Result};
use crate::formats::ReadContext;
use crate::io::Input;
use crate::io::json::{self, Document, Json};
use crate::model::{
    Cost, Event, IdVec, OriginId, Profile, Sample, StackId, StacksBuilder, Symbols, Unit, overflow,
};

pub fn recognises(head: &[u8]) -> bool {
    let has = |path: &[&str]| has_path(head, path);
    has(&["nodes", "callFrame"])
        || has(&["head", "functionName"])
        || has(&["head", "hitCount"])
        || has(&["timeDeltas"])
        || has(&["startTime"]) && has(&["samples"])
}

pub fn read(input: &mut Input, context: ReadContext) -> Result<Profile> {
    let mut builder = context.timed_builder();
    let mut file = File { tree: CallTree::with_ids(context.needs.positions), ..File::default() };
    let document = json::read_document(input, |json| {
        for_each_member(json, |key, json| file.read_member(key, json, &mut builder.head.symbols))
    })?;
    let is_whole = document == Document::Whole;
    match document.warning() {
        Some(warning) => builder.head.cut_short(warning),
        None => file.check()?,
    }
    file.tree.link(is_whole)?;

    let stacks = file.tree.stacks(&mut builder)?;
    let dealers = dealers(&file.tree, &stacks, &mut builder);
    let origin = builder.origin(origin(input.path()));
    let mut samples = Samples { builder, origin, stacks, dealers };
    if file.times.len() > 0 && !file.samples.is_empty() {
        samples.add_timed(file, is_whole, context)?;
    } else {
        samples.add_counted(&file)?;
    }
    let mut profile = samples.builder.finish()?;
    profile.left_out.positions = !context.needs.positions;
    Ok(profile)
}

/// The members of a file. They come in any order.
#[derive(Default)]
struct File {
    tree: CallTree,
    /// The old form, whose start and end are in seconds.
    is_nested: bool,
    samples: Vec<u32>,
    has_all_samples: bool,
    /// After `start`, or else after `first_timestamp`.
    times: Times,
    first_timestamp: Option<f64>,
    start: Option<f64>,
    end: Option<f64>,
}

impl File {
    fn read_member(&mut self, key: &[u8], json: &mut Json, symbols: &mut Symbols) -> Result<()> {
        match key {
            b"nodes" => self.tree.read_list(json, symbols)?,
            b"head" => {
                self.is_nested = true;
                self.tree.read_nested(json, symbols)?;
            }
            b"startTime" => self.start = Some(json.number()?),
            b"endTime" => self.end = Some(json.number()?),
            b"samples" => {
                json.for_each_integer(|id| node_id(id).map(|id| self.samples.push(id)))?;
                self.has_all_samples = true;
            }
            b"timeDeltas" if self.times.len() == 0 => {
                json.for_each_number(|delta| self.times.push_delta(nanos_of(delta)))?;
            }
            b"timestamps" if self.times.len() == 0 => json.for_each_number(|time| {
                self.times.push(nanos_of(time - *self.first_timestamp.get_or_insert(time)))
            })?,
            _ => json.skip()?,
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        let (samples, times) = (self.samples.len(), self.times.len());
        if self.tree.nodes.is_empty() {
            return Err(Error::new("the profile has no `nodes`"));
        }
        // Old versions of Chrome add the time of the end.
        if times > 0 && times != samples && times != samples + 1 {
            return Err(Error::new(format!("the profile has {samples} samples but {times} times")));
        }
        Ok(())
    }

    /// What `times` count from, in microseconds on V8's clock.
    fn origin(&self) -> Option<f64> {
        self.first_timestamp.or(self.start.map(|start| self.microseconds(start)))
    }

    /// On the clock of `times`.
    fn end_nanos(&self) -> Option<i64> {
        Some(nanos_of(self.microseconds(self.end?) - self.origin()?))
    }

    /// The time of the first sample on V8's clock, which all of a machine's processes share.
    fn first_on_clock(&self) -> Option<u64> {
        let first = nanos_of(self.origin()?).checked_add(self.times.earliest())?;
        first.try_into().ok()
    }

    fn microseconds(&self, time: f64) -> f64 {
        if self.is_nested { time * 1e6 } else { time }
    }
}

#[inline]
fn node_of_sample(tree: &CallTree, index: usize, id: u32) -> Result<NodeIndex> {
    let undefined = || Error::new(format!("sample {index} is of node {id}, which is not defined"));
    tree.find(id).ok_or_else(undefined)
}

/// Gives samples their stacks and adds them.
struct Samples {
    builder: StacksBuilder,
    origin: OriginId,
    stacks: IdVec<NodeIndex, StackId>,
    dealers: Option<IdVec<NodeIndex, Dealer>>,
}

impl Samples {
    /// Unless each sample's time is needed, this adds them up by stack first.
    fn add_timed(&mut self, file: File, is_whole: bool, context: ReadContext) -> Result<()> {
        let (keeps_each, on_clock) = (context.needs_times(), file.first_on_clock());
        let first = on_clock.unwrap_or(0);
        let (cpu, samples) = (self.add_cpu_event()?, self.add_samples_event()?);
        if self.dealers.is_some() {
            self.builder.head.remarks.note(
                "V8 does not time lines, so their times are estimates; a cost with no certain line, \
                 as in minified code, stands at its function's declaration",
            );
        }
        let count = file.samples.len().min(file.times.len());
        let has_last_sample = file.has_all_samples && count == file.samples.len();
        let end = if has_last_sample { file.end_nanos() } else { None };
        let mut sums = IdVec::<StackId, _>::filled((0, 0), self.builder.stacks.count());
        let mut last = first;
        file.times.for_each_span(count, end, |span| {
            let id = file.samples[span.index];
            if !is_whole && file.tree.find(id).is_none() {
                return Ok(());
            }
            let stack = self.next_stack(node_of_sample(&file.tree, span.index, id)?);
            last = first + span.start;
            if keeps_each {
                self.builder.set_time(last);
                self.builder.add_sampled(self.sample(stack), cpu, span.nanos)?;
                self.builder.add_sampled(self.sample(stack), samples, 1)?;
            } else {
                sums[stack] = (sums[stack].0 + span.nanos, sums[stack].1 + 1);
            }
            Ok(())
        })?;
        self.builder.head.metadata.on_shared_clock = on_clock.map(|first| first..=last);
        let shared =
            context.shared_runs.iter().find(|run| on_clock.is_some_and(|it| run.contains(&it)));
        let (start, end) = shared.cloned().unwrap_or(first..=last).into_inner();
        self.builder.set_time(start);
        self.builder.set_time(end);
        for (stack, &(nanos, count)) in sums.entries().filter(|(_, sum)| sum.1 > 0) {
            self.add_sum(stack, count, &[nanos, count])?;
        }
        Ok(())
    }

    /// For a file that has no times, in which each sample gets an equal share of the run.
    fn add_counted(&mut self, file: &File) -> Result<()> {
        let mut counts: IdVec<NodeIndex, _> = file.tree.nodes.iter().map(|it| it.cost).collect();
        if file.has_all_samples && !file.samples.is_empty() {
            counts.fill(0);
            for (index, &id) in file.samples.iter().enumerate() {
                counts[node_of_sample(&file.tree, index, id)?] += 1;
            }
        }
        let total = counts.iter().try_fold(0, |sum: Cost, &count| sum.checked_add(count));
        let total = total.ok_or_else(overflow)?;
        let duration = file.end_nanos().filter(|&nanos| nanos > 0);
        if let Some(nanos) = duration {
            self.add_cpu_event()?;
            self.builder.head.metadata.duration_nanos = nanos;
            self.builder.head.remarks.note(
                "the samples have no times, so cpu is an estimate: each has an equal share of the run",
            );
        }
        self.add_samples_event()?;

        let mut passed = 0;
        for (node, &count) in counts.entries().filter(|&(_, &count)| count > 0) {
            let stack = self.stacks[node];
            let Some(duration) = duration else {
                self.add_sum(stack, count, &[count])?;
                continue;
            };
            let time_of = |samples| i128::from(duration) * i128::from(samples) / i128::from(total);
            let nanos = time_of(passed + count) - time_of(passed);
            passed += count;
            self.add_sum(stack, count, &[nanos as Cost, count])?;
        }
        Ok(())
    }

    fn add_cpu_event(&mut self) -> Result<usize> {
        self.builder.head.events.add(Event::new("cpu", Unit::Nanoseconds))
    }

    fn add_samples_event(&mut self) -> Result<usize> {
        self.builder.head.events.add(Event::new("samples", Unit::Count))
    }

    #[inline]
    fn next_stack(&mut self, node: NodeIndex) -> StackId {
        self.dealers.as_mut().and_then(|all| all[node].deal()).unwrap_or(self.stacks[node])
    }

    fn sample(&self, stack: StackId) -> Sample {
        Sample { stack, origin: self.origin, ..Sample::default() }
    }

    /// Adds what `count` samples cost together.
    fn add_sum(&mut self, stack: StackId, count: Cost, costs: &[Cost]) -> Result<()> {
        for (column, &cost) in costs.iter().enumerate() {
            self.builder.stacks.counts.add(self.origin, column, count.unsigned_abs(), cost);
        }
        self.builder.add(self.sample(stack), costs)
    }
}
