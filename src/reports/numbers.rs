//! Costs and shares as people read them.

use std::fmt::{self, Write};

use crate::model::{Cost, Event, Unit};

/// `1234567` as `1,234,567`.
pub fn grouped(number: impl Into<i128>) -> String {
    let (number, mut buffer) = (number.into(), itoa::Buffer::new());
    let digits = match u64::try_from(number.unsigned_abs()) {
        Ok(small) => buffer.format(small),
        Err(_) => buffer.format(number.unsigned_abs()),
    };
    let mut text = String::with_capacity(2 * digits.len());
    text.extend((number < 0).then_some('-'));
    for (position, digit) in digits.chars().enumerate() {
        if position > 0 && (digits.len() - position).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// A number with two decimals, printed several times faster than a float.
pub struct Hundredths(pub f64);

impl fmt::Display for Hundredths {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let count = (self.0.abs() * 100.0).round() as u64;
        out.write_str(if self.0 < 0.0 { "-" } else { "" })?;
        out.write_str(itoa::Buffer::new().format(count / 100))?;
        out.write_char('.')?;
        out.write_str(&itoa::Buffer::new().format(100 + count % 100)[1..])
    }
}

/// A part of a total as a percentage, or 0 of nothing.
pub fn percent(part: impl Into<i128>, total: Cost) -> f64 {
    if total == 0 { 0.0 } else { 100.0 * part.into() as f64 / total.unsigned_abs() as f64 }
}

/// An event's name, with its unit unless that is a plain count or the name already says it.
pub fn event_with_unit(event: &Event) -> String {
    let Event { name, unit, .. } = event;
    let is_plain = *unit == Unit::Count || unit.as_str().is_empty();
    let is_in_name = name.ends_with(')') || name == unit.as_str();
    if is_plain || is_in_name { name.clone() } else { format!("{name} ({unit})") }
}
