//! The last step of both readers: waits, events and the command make the samples a profile.

use super::command::Invocation;
use super::events::{OFF_CPU, RecordedEvent, Role, events_of};
use super::waits::{Circumstances, Outcome, Waits};
use crate::error::Result;
use crate::model::{Body, Origin, Profile, Remarks, StacksBuilder};

/// What a reader has gathered beside its samples.
pub struct Recording {
    /// One for each column.
    pub events: Vec<RecordedEvent>,
    pub waits: Waits,
    pub invocation: Invocation,
    /// It is the text of `perf script`, which prints only the records that it is asked for.
    pub is_text: bool,
    /// A thread that is last seen leaving its CPU may have died.
    pub hides_deaths: bool,
}

impl Recording {
    pub fn finish(mut self, mut builder: StacksBuilder) -> Result<Profile> {
        let waits = std::mem::take(&mut self.waits);
        let mut switches = self.events.iter().filter(|event| event.role == Role::Switch);
        let has_unit_periods = switches.any(|event| event.samples > 0 && !event.is_sampled);
        let circumstances = Circumstances { has_unit_periods, hides_deaths: self.hides_deaths };
        let outcome = waits.finish(&mut builder, self.events.len(), circumstances)?;
        if outcome.waits > 0 {
            self.events.push(RecordedEvent {
                name: OFF_CPU.to_owned(),
                role: Role::OffCpu,
                samples: outcome.waits,
                weighed: true,
                is_sampled: false,
            });
            self.qualify_waits(&outcome, &mut builder.head.remarks);
        } else {
            self.explain_no_waits(&outcome, &mut builder.head.remarks);
        }
        if outcome.dropped > 0 {
            let (waits, seconds) =
                (counted(outcome.dropped, "wait"), outcome.dropped_nanos as f64 / 1e9);
            builder.head.remarks.warn(format!(
                "{OFF_CPU} lacks {waits} of up to {seconds:.3} s in all, during which records were lost"
            ));
        }

        builder.head.events = events_of(&self.events)?;
        let mut profile = builder.finish()?;
        for stacks in profile.stacks_mut() {
            let exhaustive = self.events.iter().enumerate().filter(|(_, event)| !event.is_sampled);
            exhaustive.for_each(|(column, _)| stacks.counts.forget(column));
        }
        profile.metadata.command = self.invocation.describe(|id| name_of_task(&profile, id));
        Ok(profile)
    }

    fn qualify_waits(&self, outcome: &Outcome, remarks: &mut Remarks) {
        let percent = outcome.nanos_without_stack as f64 * 100.0 / outcome.nanos as f64;
        if percent >= 1.0 {
            remarks.warn(format!(
                "{percent:.0}% of {OFF_CPU} has no stack, as perf sampled only some switches; \
                 record with `-e context-switches/period=1/`"
            ));
        }
        if self.invocation.has_only_some_cpus() {
            remarks.warn(format!(
                "only some CPUs were recorded, so {OFF_CPU} includes the time that threads ran on others"
            ));
        }
        if outcome.unfinished == 0 {
            return;
        }
        let threads = counted(outcome.unfinished, "thread");
        remarks.note(if self.hides_deaths {
            format!(
                "{OFF_CPU} lacks the last wait of {threads} that may have ended; \
                 give `perf script` the option `--show-task-events`"
            )
        } else {
            format!("{OFF_CPU} counts up to the last record for {threads} still waiting then")
        });
    }

    fn explain_no_waits(&self, outcome: &Outcome, remarks: &mut Remarks) {
        let samples_of = |role| -> u64 {
            self.events.iter().filter(|event| event.role == role).map(|event| event.samples).sum()
        };
        if samples_of(Role::OffCpu) > 0 {
            return;
        }
        // With a single switch there are no shares to mistake.
        if samples_of(Role::Switch) > 1 && !outcome.has_records {
            let printing =
                if self.is_text { ", and print with `--show-switch-events`" } else { "" };
            remarks.note(format!(
                "context switches are counted, and not weighed by how long they last; \
                 for the event {OFF_CPU}, record with `--switch-events`{printing}"
            ));
        } else if outcome.has_records && samples_of(Role::Switch) == 0 {
            remarks.note(format!(
                "no context switch was sampled, so waits have no stacks; for the event {OFF_CPU}, \
                 record with `-e context-switches/period=1/` and the right to sample the kernel"
            ));
        }
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The latest name of the thread with this id, or else that of the process.
fn name_of_task(profile: &Profile, id: i64) -> Option<&str> {
    let Body::Stacks(stacks) = &profile.body else { return None };
    let origins = || stacks.origins.iter().map(|(_, origin)| origin);
    let of_thread = origins().rfind(|it| it.thread == Some(id)).map(Origin::command);
    let of_process = || origins().find(|it| it.pid == Some(id)).map(|it| it.process);
    Some(&profile.symbols.texts[of_thread.or_else(of_process)?]).filter(|name| !name.is_empty())
}
