//! The labels that stand for a sample's origin, and for its being of the base in a difference.

use crate::model::{Label, LabelValue, Origin, TextId, Texts};

pub const PROCESS: &str = "process";
pub const PID: &str = "pid";
pub const THREAD: &str = "thread";
/// Written only for a thread that has another name than its process.
pub const THREAD_NAME: &str = "thread_name";
/// Marks, with the text `true`, the negated samples of the base, as `pprof -diff_base` saves them.
pub const BASE: &str = "pprof::base";

/// The keys and values for what is known of an origin.
pub fn of_origin(origin: &Origin) -> impl Iterator<Item = (&'static str, LabelValue)> {
    let text = |text| (text != TextId::EMPTY).then_some(LabelValue::Text(text));
    let has_own_name = origin.command() != origin.process_name();
    let values = [
        (PROCESS, text(origin.process_name())),
        (PID, origin.pid.map(LabelValue::number)),
        (THREAD, origin.thread.map(LabelValue::number)),
        (THREAD_NAME, if has_own_name { text(origin.thread_name) } else { None }),
    ];
    values.into_iter().filter_map(|(key, value)| Some((key, value?)))
}

/// Puts what a label says into an origin. Returns false if it is about something else.
pub fn read_into(origin: &mut Origin, Label { key, value }: Label, texts: &Texts) -> bool {
    let number = || match value {
        LabelValue::Number { value, .. } => Some(value),
        LabelValue::Text(text) => texts[text].parse().ok(),
    };
    match (&texts[key], value) {
        (PROCESS, LabelValue::Text(name)) if origin.process == TextId::EMPTY => {
            origin.process = name
        }
        (THREAD_NAME, LabelValue::Text(name)) if origin.process != TextId::EMPTY => {
            origin.thread_name = name
        }
        (PID, _) if origin.pid.is_none() && number().is_some() => origin.pid = number(),
        (THREAD, _) if origin.thread.is_none() && number().is_some() => origin.thread = number(),
        _ => return false,
    }
    true
}
