//! From context switches to the time that each stack spent switched out.
//!
//! A sample of a switch has the stack, and the records of `--switch-events` have the times at which
//! the thread left its CPU and came back. `sched:sched_switch` also names the thread that runs
//! next, which does as well if all CPUs were recorded. Whether that is so is known only at the end,
//! so waits are held back until then.

use std::collections::BTreeMap;
use std::ops::Range;

use super::handovers::{Coverage, Handover, Reason};
use crate::error::Result;
use crate::io::spill::Spill;
use crate::model::{Id, Label, LabelValue, OriginId, Sample, StackId, StacksBuilder};

/// The label that tells a [`Reason`].
const REASON_LABEL: &str = "wait";

/// The frame of the waits whose switch was not sampled.
const NO_SAMPLE: &str = "[switch not sampled]";

/// The kernel stamps its report of a loss a little later than the first record that fits again.
const LOSS_DELAY_NANOS: u64 = 100_000;

/// What happened to a thread.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// A sample of a switch, which comes before the record of it.
    Sampled(Sample, Option<Handover>),
    Out(OriginId, Reason),
    In,
    Started,
    Exited,
    /// Records of any thread may have been lost before this time.
    Lost,
}

#[derive(Clone, Copy)]
struct Wait {
    /// Its stack is empty if the switch was not sampled.
    sample: Sample,
    reason: Reason,
    start: u64,
}

#[derive(Default)]
struct Thread {
    /// The sample of the switch that is under way.
    leaving: Option<Sample>,
    wait: Option<Wait>,
    /// It may still be switched out, but then need not come back.
    has_exited: bool,
    /// It has left its CPU for good. If its id comes back, that is another thread.
    is_dead: bool,
}

/// What could be made of a recording's switches.
#[derive(Debug, Default)]
pub struct Outcome {
    pub has_records: bool,
    /// The waits that were added, and their time.
    pub waits: u64,
    pub nanos: u64,
    pub nanos_without_stack: u64,
    /// The waits that were left out since records are missing, and the most that they can have lasted.
    pub dropped: u64,
    pub dropped_nanos: u64,
    /// The threads that were switched out when the recording ended.
    pub unfinished: u64,
}

impl Outcome {
    fn drop_wait(&mut self, nanos: u64) {
        self.dropped += 1;
        self.dropped_nanos = self.dropped_nanos.saturating_add(nanos);
    }
}

/// What the rest of a recording tells of its switches.
#[derive(Clone, Copy)]
pub struct Circumstances {
    /// Every sample stands for one switch.
    pub has_unit_periods: bool,
    /// A thread that is last seen leaving its CPU may have died.
    pub hides_deaths: bool,
}

#[derive(Default)]
pub struct Waits {
    threads: BTreeMap<i64, Thread>,
    finished: Spill<4>,
    /// The times at which losses were reported, in order.
    losses: Vec<u64>,
    latest: u64,
    first_sample: Option<u64>,
    coverage: Coverage,
    has_handovers: bool,
    has_exits: bool,
    outcome: Outcome,
}

impl Waits {
    /// Steps must come in the order of their times.
    pub fn note(&mut self, time: u64, thread: i64, step: Step) -> Result<()> {
        self.latest = self.latest.max(time);
        match step {
            Step::Sampled(sample, handover) => {
                self.first_sample.get_or_insert(time);
                self.threads.entry(thread).or_default().leaving = Some(sample);
                if let Some(handover) = handover {
                    self.hand_over(time, thread, sample.origin, handover)?;
                }
            }
            Step::Out(origin, reason) => {
                self.outcome.has_records = true;
                self.switch_out(time, thread, origin, reason);
            }
            Step::In => {
                self.outcome.has_records = true;
                self.switch_in(time, thread)?;
            }
            Step::Started => drop(self.threads.remove(&thread)),
            Step::Exited if self.threads.is_empty() => {}
            Step::Exited => {
                self.drop_wait(time, thread);
                (self.threads.entry(thread).or_default().has_exited, self.has_exits) = (true, true);
            }
            Step::Lost => self.losses.push(time),
        }
        Ok(())
    }

    /// Starts on another recording. The waits that the last one left open are dropped.
    pub fn forget_threads(&mut self) {
        self.threads.clear();
        self.coverage.restart();
    }

    /// Whether the threads that have died can be told from those that are still asleep, even in a
    /// recording of all CPUs, where a thread's death is one more switch.
    pub fn sees_deaths(&self) -> bool {
        self.has_exits || self.has_handovers
    }

    /// Adds the waits to a column, if their lengths are known. A thread that never came back waits
    /// until the last record.
    pub fn finish(
        mut self,
        builder: &mut StacksBuilder,
        column: usize,
        circumstances: Circumstances,
    ) -> Result<Outcome> {
        let has_records = self.outcome.has_records;
        let has_lengths = has_records || self.coverage.is_complete() && !self.finished.is_empty();
        let (Some(first_sample), true) = (self.first_sample, has_lengths) else {
            return Ok(Outcome { has_records, ..Outcome::default() });
        };
        // perf may record switches for a while before it starts to sample.
        let beginning = if circumstances.has_unit_periods { first_sample } else { 0 };
        let end = self.latest.max(builder.last_time().unwrap_or(0));
        for thread in self.threads.values().filter(|thread| !thread.has_exited) {
            let Some(wait) = thread.wait.filter(|wait| (beginning..end).contains(&wait.start))
            else {
                continue;
            };
            self.outcome.unfinished += 1;
            if !circumstances.hides_deaths {
                self.finished.push(wait.encode(end))?;
            }
        }

        let Self { finished, mut losses, mut outcome, .. } = self;
        losses.sort_unstable();
        let [blocked, preempted] = ["blocked", "preempted"].map(|reason| {
            let symbols = &mut builder.head.symbols;
            let value = LabelValue::Text(symbols.text(reason));
            let label = Label { key: symbols.text(REASON_LABEL), value };
            builder.labels([label])
        });
        finished.drain(|record| {
            let (Wait { mut sample, reason, start }, end) = Wait::decode(record);
            if start < beginning {
                return Ok(());
            } else if spans_a_loss(start..end, &losses) {
                outcome.drop_wait(end - start);
                return Ok(());
            }
            sample.labels = if reason == Reason::Preempted { preempted } else { blocked };
            let has_stack = sample.stack != StackId::ROOT;
            if !has_stack {
                let frame = builder.head.symbols.synthetic_frame(NO_SAMPLE);
                sample.stack = builder.child(StackId::ROOT, frame);
                outcome.nanos_without_stack =
                    outcome.nanos_without_stack.saturating_add(end - start);
            }
            outcome.waits += 1;
            outcome.nanos = outcome.nanos.saturating_add(end - start);
            builder.add_wait(sample, column, start..end)
        })?;
        Ok(outcome)
    }

    fn hand_over(&mut self, time: u64, thread: i64, origin: OriginId, it: Handover) -> Result<()> {
        self.has_handovers = true;
        self.threads.entry(thread).or_default().is_dead = it.reason == Reason::Died;
        if self.outcome.has_records {
            return Ok(());
        }
        self.coverage.add(time, thread, it);
        self.drop_wait(time, thread);
        self.switch_out(time, thread, origin, it.reason);
        self.switch_in(time, it.next)
    }

    /// For a thread that is seen to run. If it is thought to wait, the end of that wait is missing.
    fn drop_wait(&mut self, time: u64, id: i64) {
        if let Some(wait) = self.threads.get_mut(&id).and_then(|thread| thread.wait.take()) {
            self.outcome.drop_wait(time.saturating_sub(wait.start));
        }
    }

    fn switch_out(&mut self, time: u64, id: i64, origin: OriginId, reason: Reason) {
        // A CPU with nothing to do runs thread 0.
        if id > 0 {
            let thread = self.threads.entry(id).or_default();
            let sample = thread.leaving.unwrap_or(Sample { origin, ..Sample::default() });
            thread.wait = (!thread.is_dead).then_some(Wait { sample, reason, start: time });
        }
    }

    fn switch_in(&mut self, time: u64, id: i64) -> Result<()> {
        let Some(thread) = self.threads.get_mut(&id) else { return Ok(()) };
        (thread.leaving, thread.is_dead) = (None, false);
        match thread.wait.take() {
            Some(wait) if wait.start < time => self.finished.push(wait.encode(time)),
            _ => Ok(()),
        }
    }
}

/// The thread may have run meanwhile, and then neither the length nor the stack is true.
fn spans_a_loss(wait: Range<u64>, losses: &[u64]) -> bool {
    let next_loss = losses.get(losses.partition_point(|&loss| loss < wait.start));
    next_loss.is_some_and(|&loss| loss <= wait.end.saturating_add(LOSS_DELAY_NANOS))
}

impl Wait {
    fn encode(self, end: u64) -> [u64; 4] {
        let Sample { stack, origin, .. } = self.sample;
        let ids = (stack.index() as u64) << 32 | origin.index() as u64;
        [ids, u64::from(self.reason == Reason::Preempted), self.start, end]
    }

    fn decode([ids, is_preempted, start, end]: [u64; 4]) -> (Self, u64) {
        let sample = Sample {
            stack: StackId::from_index((ids >> 32) as usize),
            origin: OriginId::from_index(ids as u32 as usize),
            ..Sample::default()
        };
        let reason = if is_preempted == 1 { Reason::Preempted } else { Reason::Blocked };
        (Self { sample, reason, start }, end)
    }
}
