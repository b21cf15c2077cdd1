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

/// A time or a size to three digits in a fitting unit: `1.63 s`, `4.20 MiB`. `None` for other units.
pub fn with_unit(cost: i128, unit: &Unit) -> Option<String> {
    let (size, step, names): (_, f64, &[&str]) = match unit.in_terms_of(&Unit::Nanoseconds) {
        Some(size) => (size, 1000.0, &["ns", "µs", "ms", "s"]),
        None => (unit.in_terms_of(&Unit::Bytes)?, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB"]),
    };
    let (mut amount, mut level) = (cost as f64 * size as f64, 0);
    while amount.abs().round() >= step && level + 1 < names.len() {
        (amount, level) = (amount / step, level + 1);
    }
    let name = names[level];
    Some(match amount.abs() {
        0.0 => "0".to_owned(),
        size if level == 0 || size >= 99.95 => {
            format!("{} {name}", grouped(amount.round() as i128))
        }
        9.995.. => format!("{amount:.1} {name}"),
        _ => format!("{amount:.2} {name}"),
    })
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

#[cfg(test)]
mod tests {
    use super::{Unit, with_unit};

    #[test]
    fn times_and_sizes_have_three_digits_and_a_unit() {
        for (cost, unit, text) in [
            (1_634_000_000, Unit::Nanoseconds, "1.63 s"),
            (999_600, Unit::Nanoseconds, "1.00 ms"),
            (9_996, Unit::Nanoseconds, "10.0 µs"),
            (-12, Unit::TensOfNanoseconds, "-120 ns"),
            (7_200, Unit::Seconds, "7,200 s"),
            (0, Unit::Bytes, "0"),
            (1_023, Unit::Bytes, "1,023 B"),
            (4_301, Unit::Kilobytes, "4.20 MiB"),
        ] {
            assert_eq!(with_unit(cost, &unit).as_deref(), Some(text));
        }
        assert_eq!(with_unit(5, &Unit::Count), None);
    }
}
