//! Measures and wording that the parts of a flame graph share.

use std::borrow::Cow;

use quick_xml::escape::escape;

use crate::io::printable;
use crate::model::Cost;
use crate::reports::numbers::{grouped, percent};

pub const WIDTH: u32 = 1200;
pub const MARGIN: u32 = 12;
pub const ROW_HEIGHT: u32 = 18;

/// Lies over the boxes that may never have happened.
pub const HATCH_PATTERN: &str = concat!(
    r#"<pattern id="hatch" width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">"#,
    r#"<rect width="2.5" height="6" fill="white" fill-opacity="0.55"/></pattern>"#
);

/// Text from a profile as XML character data.
pub fn text(text: &str) -> Cow<'_, str> {
    escape(printable(text))
}

/// A cost or, in a difference, both costs and the change.
pub fn amount(before: Option<Cost>, after: Cost) -> String {
    let Some(before) = before else { return grouped(after) };
    let change = match (before, after) {
        _ if before == after => "unchanged".to_owned(),
        (0, _) => "new".to_owned(),
        (_, 0) => "gone".to_owned(),
        _ => format!("{:+.1}%", percent(i128::from(after) - i128::from(before), before)),
    };
    format!("{} → {} ({change})", grouped(before), grouped(after))
}
