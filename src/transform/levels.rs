//! Keeping a sum from figures that never were: two readings of one process, or peaks of two runs.

use crate::error::{ErrorKind, Result};
use crate::message::{Setting, message};
use crate::model::{DumpedProcesses, EventKind, Profile};

/// The heap dumps among the inputs of a sum.
#[derive(Default)]
pub struct Dumps {
    processes: DumpedProcesses,
    names: Vec<String>,
}

impl Dumps {
    /// Fails if an earlier input has a dump of the same process.
    pub fn add(&mut self, name: &str, profile: &Profile) -> Result<()> {
        let dumped = &profile.metadata.dumped;
        for process in dumped {
            let Some(earlier) = self.processes.find(process) else { continue };
            let unless = match process.series {
                Some(_) => "",
                None => {
                    "; if they are of forked processes, keep the names that the profiler gave them"
                }
            };
            return Err(ErrorKind::Incompatible.because(message![
                format!("{} and {name} are dumps of one process, ", self.names[earlier]),
                "and their sum was never in memory; name one of them, or see what grew between two \
                 by passing the earlier with ",
                Setting::Base,
                unless,
            ]));
        }
        dumped.iter().for_each(|process| self.processes.add(process, self.names.len()));
        self.names.push(name.to_owned());
        Ok(())
    }
}

pub fn has_peaks(profile: &Profile) -> bool {
    profile.events.iter().any(|event| event.kind == EventKind::Peak)
}

/// Takes the peaks out of a profile that is to be added to another. Fails if it has nothing else,
/// or if the `wanted` event is one.
pub fn leave_out_peaks(profile: &mut Profile, wanted: Option<&str>) -> Result<()> {
    const WHY: &str = "peaks of different inputs were not at one moment, so their sum is no peak";
    let columns = profile.metrics().take(profile.events.len());
    let (peaks, others): (Vec<_>, Vec<_>) =
        columns.partition(|it| it.event.kind == EventKind::Peak);
    if peaks.is_empty() {
        return Ok(());
    }
    let names: Vec<_> = peaks.iter().map(|peak| &*peak.event.name).collect();
    let wanted = wanted.filter(|wanted| names.contains(wanted));
    let names = names.join(" and ");
    if others.is_empty() || wanted.is_some() {
        return Err(ErrorKind::Incompatible.because(message![
            format!("{} cannot be added up: {WHY}; ", wanted.unwrap_or(&names)),
            "name one input, or compare two with ",
            Setting::Base,
        ]));
    }
    profile.remarks.warn(format!("the sum leaves out {names}: {WHY}"));
    profile.set_columns(&others)
}
