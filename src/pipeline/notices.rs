//! Putting a run's remarks in words, once all of them are known.

use std::path::Path;

use crate::message::{Message, message};
use crate::model::{Coverage, Remark, Remarks};
use crate::notice::{Notices, Severity};
use crate::options::Options;

pub fn word(remarks: &Remarks, options: &Options) -> Notices {
    let is_used = |named: &Path| {
        remarks.iter().any(|remark| matches!(remark, Remark::Used(file) if file.starts_with(named)))
    };
    Notices::new(remarks.iter().filter_map(|remark| match remark {
        Remark::Fact(severity, message) => Some((*severity, message.clone())),
        Remark::Unused(file, message) if !is_used(file) => {
            Some((Severity::Warning, message.clone()))
        }
        Remark::Coverage(events) => Some((Severity::Note, coverage(events, options)?)),
        Remark::Unused(..) | Remark::Used(_) | Remark::Caveat(_) => None,
    }))
}

fn coverage(events: &[Coverage], options: &Options) -> Option<Message> {
    let is_shown =
        |it: &&Coverage| options.write.event.as_ref().is_none_or(|name| it.event == *name);
    let shown = events.iter().find(is_shown)?;
    if shown.total == 0 || shown.named == 0 && shown.language.is_none() {
        return None;
    }
    let (event, language) = (&shown.event, shown.language.unwrap_or("source"));
    let share = |cost: u64| format!("{:.1}%", 100.0 * cost as f64 / shown.total as f64);
    let [named, declared, lined] = [shown.named, shown.declared, shown.lined].map(share);
    let scope = if options.filter.has_expressions() { "unfiltered " } else { "" };
    let figures = format!(
        "mapped {named} of {scope}{event} to {language} names, {declared} to declaring files and \
         {lined} to lines"
    );
    Some(match &shown.advice {
        Some(advice) => message![figures, "; ", advice.clone()],
        None => figures.into(),
    })
}
