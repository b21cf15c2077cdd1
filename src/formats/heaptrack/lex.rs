//! The short lines that make up nearly all of a recording, read without a search for their ends.

/// The value of each hexadecimal digit, and more than 15 for any other byte.
const DIGITS: [u8; 256] = {
    let (mut values, mut value) = ([u8::MAX; 256], 0);
    while value < 16 {
        values[b"0123456789abcdef"[value as usize] as usize] = value;
        value += 1;
    }
    values
};

pub enum Frequent {
    Allocate(u64),
    Free(u64),
    Trace { address: u64, parent: u64 },
}

/// The first line of a text and what follows it, if that line is just as heaptrack writes it.
#[inline(always)]
pub fn frequent_line(text: &[u8]) -> Option<(Frequent, &[u8])> {
    match text {
        [sign @ (b'+' | b'-'), b' ', rest @ ..] => {
            let (kind, rest) = number(rest, b'\n')?;
            Some((
                if *sign == b'+' { Frequent::Allocate(kind) } else { Frequent::Free(kind) },
                rest,
            ))
        }
        [b't', b' ', rest @ ..] => {
            let (address, rest) = number(rest, b' ')?;
            let (parent, rest) = number(rest, b'\n')?;
            Some((Frequent::Trace { address, parent }, rest))
        }
        _ => None,
    }
}

/// A number of up to eight digits that ends with this byte, and what follows that.
#[inline(always)]
fn number(text: &[u8], end: u8) -> Option<(u64, &[u8])> {
    let mut value = 0;
    for (length, &byte) in text.first_chunk::<9>()?.iter().enumerate() {
        match DIGITS[usize::from(byte)] {
            digit @ 0..16 => value = value << 4 | u64::from(digit),
            _ => return (byte == end && length > 0).then(|| (value, &text[length + 1..])),
        }
    }
    None
}
