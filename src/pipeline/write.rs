//! Calling a writer, and telling the user what its output leaves out or infers.

use std::cell::RefCell;
use std::io::Write;

use crate::error::Result;
use crate::formats::{Events, OutputFormat};
use crate::message::{Setting, message};
use crate::model::{Metric, Profile, Remarks};
use crate::options::WriteOptions;
use crate::reports::Report;
use crate::views::{Views, caveat_text, is_also_a_note};

pub fn write(
    views: &Views,
    format: OutputFormat,
    options: &WriteOptions,
    out: &mut dyn Write,
    remarks: &mut Remarks,
) -> Result<()> {
    let (profile, event) = (views.profile(), options.event.as_deref());
    profile.check_has(options.detail(format.detail()).needs(), format.name())?;
    let metric = profile.metric(event)?;
    if format.events == Events::One && event.is_none() {
        note_other_events(profile, &metric, remarks);
    }
    views.start_output();
    let said = &RefCell::default();
    let result = (format.write)(&Report { profile, views, metric: &metric, options, said }, out);
    remarks.append(said.take());

    let caveats = views.caveats();
    for caveat in caveats.caveats().filter(|caveat| is_also_a_note(caveat)) {
        remarks.note(caveat_text(caveat, profile, event));
    }
    result
}

fn note_other_events(profile: &Profile, shown: &Metric, remarks: &mut Remarks) {
    let names = profile.metrics().map(|metric| metric.event.name);
    let others: Vec<_> = names.filter(|name| *name != shown.event.name).collect();
    if !others.is_empty() {
        let (shown, others) = (&shown.event.name, others.join(", "));
        remarks.note(message![
            format!("showing {shown}; "),
            Setting::Event,
            format!(" picks one of {others}")
        ]);
    }
}
