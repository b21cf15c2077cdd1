//! The names of tracepoints, from the copy of the kernel's tracing files in a recording.

use bstr::ByteSlice;
use nom::Parser;
use nom::bytes::complete::{tag, take, take_until};
use nom::multi::{length_count, length_data};
use nom::number::complete::{le_u32, le_u64};
use nom::sequence::terminated;

use super::Parsed;

/// Each tracepoint's id, and its name as `system:event`. Nothing if the data is damaged.
pub fn tracepoint_names(data: &[u8]) -> Vec<(u64, String)> {
    let named = |system: &[u8], format: &[u8]| {
        let field = |key| format.lines().find_map(|line| line.strip_prefix(key)?.to_str().ok());
        Some((
            field(&b"ID: "[..])?.parse().ok()?,
            format!("{}:{}", system.as_bstr(), field(b"name: ")?),
        ))
    };
    let systems = systems(data).map(|(_, systems)| systems).unwrap_or_default();
    systems
        .iter()
        .flat_map(|(system, formats)| formats.iter().filter_map(|it| named(system, it)))
        .collect()
}

/// The name of a system, and the text of each event's `format` file.
type System<'a> = (&'a [u8], Vec<&'a [u8]>);

fn systems(input: &[u8]) -> Parsed<'_, Vec<System<'_>>> {
    let text = || terminated(take_until("\0"), take(1_usize));
    let (file, sizes) = (|| length_data(le_u64), take(6_usize));
    let start = (tag(&b"\x17\x08Dtracing"[..]), text(), sizes, text(), file(), text(), file());
    let (input, _) = (start, length_count(le_u32, file())).parse(input)?;
    length_count(le_u32, (text(), length_count(le_u32, file()))).parse(input)
}
