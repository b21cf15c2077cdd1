//! What follows the event on a sample's first line: a tracepoint's arguments, the data that was
//! accessed, and the sampled instruction if there is no call chain.

use crate::formats::perf::events::Access;
use bstr::ByteSlice;
use nom::character::complete::u64;

use super::chain::{is_branch, is_trailer, split_offset};
use super::words::{COLUMN, Word, words};
use crate::io::parsers::{hex, whole};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tail<'a> {
    pub access: Access,
    /// The instruction's address, symbol and object, as on a line of a call chain.
    pub frame: Option<&'a [u8]>,
}

impl<'a> Tail<'a> {
    /// The numbers are all [`COLUMN`] wide, but only the instruction has a space before it.
    pub fn parse(tail: &'a [u8]) -> Self {
        let text = tail.strip_prefix(b" ").unwrap_or(tail);
        let Some(first) = Word::first(text) else { return Self::default() };
        let has_arguments = first.column().is_none();
        let (mut access, mut instruction) = (Access::default(), None);
        for word in words(text) {
            let Some(value) = word.column() else { continue };
            let next = word.next();
            let has_symbol = next.is_some_and(|next| next.column().is_none());
            let number = whole(u64, word.text);
            // The text of a data source is padded on the right, which widens the weight after it.
            let may_be_weight = access.source.is_some() && number.is_some() && !has_symbol;
            if next.is_some_and(|next| next.text.starts_with(b"|")) {
                access.source = Some(value);
            } else if word.width > COLUMN && !may_be_weight {
                if has_symbol || !has_arguments {
                    instruction = Some(word);
                }
            } else if instruction.is_some() {
                break;
            } else if access == Access::default() {
                access.address = Some(value);
            } else {
                access.weight = access.weight.or(number);
            }
        }
        let is_squeezed_frame =
            || has_arguments && hex(first.text).is_some() && first.rest.ends_with(b")");
        let frame = instruction.or_else(|| is_squeezed_frame().then_some(first)).map(|word| {
            let end = text.len() - word.rest.len();
            &text[end - word.text.len()..end + frame_length(word.rest)]
        });
        Self { access, frame }
    }
}

/// How much of the text after an address is its symbol and object, and not a later field.
fn frame_length(text: &[u8]) -> usize {
    let (mut end, mut depth, mut complete) = (0, 0, false);
    for word in words(text) {
        let opens = word.text.starts_with(b"(");
        let is_later_field =
            || word.column().is_some() || is_branch(word.text) || end > 0 && is_trailer(word.text);
        if depth == 0 && !opens && (complete || is_later_field()) {
            break;
        }
        if depth > 0 || opens {
            let count = |bracket| word.text.iter().filter(|&&byte| byte == bracket).count();
            depth = (depth + count(b'(')).saturating_sub(count(b')'));
        }
        let is_object = word.text.starts_with_str("(/") || word.text.starts_with_str("([");
        complete |= is_object || split_offset(word.text).1.is_some();
        end = text.len() - word.rest.len();
    }
    end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_instruction_is_found_among_the_other_fields() {
        for (tail, frame) in [
            (
                "            401010 f(int, int)+0x10 (/my app (deleted)) ilen: 3",
                "401010 f(int, int)+0x10 (/my app (deleted))",
            ),
            (
                "           405000 [unknown] (//anon)           401234 f (/app)               0 4K",
                "401234 f (/app)",
            ),
            ("  ffffffff9b201293 operator new N/A", "ffffffff9b201293 operator new"),
            (
                " NR 9 (0, ffffffffffffff80, 3) ffffffff81448372 enter ([k])",
                "ffffffff81448372 enter ([k])",
            ),
            (" 401010 f+0x10 (/app)", "401010 f+0x10 (/app)"),
            (" prev_comm=t ==> next_pid=0", ""),
            ("     7f69b22dab60 _DYNAMIC+0x0 (/libc.so.6)", ""),
        ] {
            let found = Tail::parse(tail.as_bytes()).frame.unwrap_or_default();
            assert_eq!(found.as_bstr(), frame, "{tail}");
        }
    }

    #[test]
    fn an_access_has_an_address_a_source_and_a_weight() {
        let tail = "           405000 g+0x8 (/app)      1e05080021 |OP LOAD|LVL L1 or L1 hit|BLK  N/A                  37";
        let access =
            Access { address: Some(0x405000), source: Some(0x1e05080021), weight: Some(37) };
        assert_eq!(Tail::parse(tail.as_bytes()), Tail { access, frame: None });
        let with_frame = format!("{tail}           401234 main");
        let frame = Some(&b"401234 main"[..]);
        assert_eq!(Tail::parse(with_frame.as_bytes()), Tail { access, frame });
    }
}
