//! Whether samples of `sched:sched_switch` cover all that the CPUs did.
//!
//! If they do, a thread's wait ends where it is named as the next, and no other record is needed. In
//! a recording of one process it mostly comes back from a thread that is not recorded.

use foldhash::HashMap;

/// The share of the CPUs' time that may be unaccounted for. The kernel drops a few samples.
const TOLERATED_GAPS: f64 = 0.05;

/// Why a thread left its CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Blocked,
    Preempted,
    Died,
}

/// The arguments of `sched:sched_switch`, and the CPU that it was on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handover {
    pub cpu: Option<u32>,
    pub previous: i64,
    pub reason: Reason,
    pub next: i64,
}

#[derive(Default)]
pub struct Coverage {
    /// For each CPU, the time of its last handover and the thread that got it.
    running: HashMap<u32, (u64, i64)>,
    /// The time between handovers, and that part of it in which some are missing.
    nanos: f64,
    gap_nanos: f64,
    is_unusable: bool,
}

impl Coverage {
    /// `thread` is the sample's own.
    pub fn add(&mut self, time: u64, thread: i64, handover: Handover) {
        // The arguments have the ids of the outermost namespace. A thread that is gone has none.
        self.is_unusable |= handover.cpu.is_none() || thread != handover.previous && thread >= 0;
        let cpu = handover.cpu.unwrap_or(0);
        if let Some((since, running)) = self.running.insert(cpu, (time, handover.next)) {
            let nanos = time.saturating_sub(since) as f64;
            self.nanos += nanos;
            if running != handover.previous {
                self.gap_nanos += nanos;
            }
        }
    }

    pub fn is_complete(&self) -> bool {
        !self.is_unusable && self.gap_nanos < self.nanos * TOLERATED_GAPS
    }

    /// Starts on another recording.
    pub fn restart(&mut self) {
        self.running.clear();
    }
}
