//! Costs and shares as people read them.

use crate::model::{Cost, Event};

/// `1234567` as `1,234,567`.
pub fn grouped(number: impl Into<i128>) -> String {
    let number = number.into();
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number.unsigned_abs());
    let mut text = String::from(if number < 0 { "-" } else { "" });
    for (position, digit) in digits.chars().enumerate() {
        if position > 0 && (digits.len() - position).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// A part of a total as a percentage, or 0 of nothing.
pub fn percent(part: impl Into<i128>, total: Cost) -> f64 {
    if total == 0 { 0.0 } else { 100.0 * part.into() as f64 / total.unsigned_abs() as f64 }
}

/// An event's name, with its unit unless that is a plain count or the name already says it.
pub fn event_with_unit(event: &Event) -> String {
    let Event { name, unit, .. } = event;
    match unit.as_str() {
        "" | "count" => name.clone(),
        _ if name.ends_with(')') || name == unit => name.clone(),
        _ => format!("{name} ({unit})"),
    }
}
