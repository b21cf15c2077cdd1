//! The labels that stand for a sample's origin, and for its being of the base in a difference.

use crate::model::{Label, LabelValue, Origin, TextId, Texts};

/// Marks, with the text `true`, the negated samples of the base, as `pprof -diff_base` saves them.
pub const BASE: &str = "pprof::base";

/// Puts what a label says into an origin. Returns false if it is about something else.
pub fn read_into(origin: &mut Origin, Label { key, value }: Label, texts: &Texts) -> bool {
    let number = || match value {
        LabelValue::Number { value, .. } => Some(value),
        LabelValue::Text(text) => texts[text].parse().ok(),
    };
    match (&texts[key], value) {
        (Origin::PROCESS, LabelValue::Text(name)) if origin.process == TextId::EMPTY => {
            origin.process = name
        }
        (Origin::THREAD_NAME, LabelValue::Text(name)) if origin.process != TextId::EMPTY => {
            origin.thread_name = name
        }
        (Origin::PID, _) if origin.pid.is_none() && number().is_some() => origin.pid = number(),
        (Origin::THREAD, _) if origin.thread.is_none() && number().is_some() => {
            origin.thread = number()
        }
        _ => return false,
    }
    true
}
