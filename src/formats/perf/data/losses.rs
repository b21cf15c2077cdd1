//! Telling the user what a recording lacks.

use super::frames::Frames;
use super::header::Header;
use crate::message::{Setting, message};

pub const TRACE: &str = "the recording's processor trace is not decoded; use `perf inject --itrace` or `perf script` first";

/// What the user must be told of.
#[derive(Default)]
pub struct Losses {
    pub records: u64,
    pub samples: u64,
    pub of_unknown_events: u64,
    pub stacks_not_unwound: bool,
    pub without_user_frames: u64,
    pub has_trace: bool,
}

impl Losses {
    pub fn report(&self, frames: &mut Frames, header: &Header, samples: u64) {
        let cut_stacks = frames.cut_stacks.note(&frames.objects);
        if self.records > 0 || self.samples > 0 || self.of_unknown_events > 0 {
            frames.builder.head.mark_gap();
        }
        let remarks = &mut frames.builder.head.remarks;
        cut_stacks.into_iter().for_each(|note| remarks.note(note));
        let of_unknown_events = self.of_unknown_events;
        // Newer versions of perf count what was lost in both ways.
        let lost = self.records.max(self.samples);
        if lost > 0 {
            remarks.warn(format!(
                "perf lost {lost} samples and kept {samples}; \
                 record with a larger buffer (-m) or less often (-F)"
            ));
        }
        if of_unknown_events > 0 {
            remarks.warn(format!(
                "{of_unknown_events} samples belong to none of the events and were left out"
            ));
        }
        if let count @ 1.. = self.without_user_frames {
            remarks.note(format!(
                "{count} samples have only kernel frames: their deferred user stacks never came"
            ));
        }
        if self.has_trace {
            remarks.warn(TRACE);
        }
        if self.stacks_not_unwound {
            let architecture = &header.architecture;
            remarks.warn(format!(
                "stacks of {architecture} cannot be unwound; convert the output of `perf script`"
            ));
        }
        if let Some(pid) = frames.without_jit_names.first() {
            remarks.warn(message![
                format!("process {pid} ran generated code that has no names; "),
                format!("have it write perf-{pid}.map or jit-{pid}.dump, and pass that with "),
                Setting::Symbols,
                " if it was moved",
            ]);
        }
    }
}
