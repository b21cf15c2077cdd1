//! Telling a return address by the instruction before it.

use object::Architecture;

use super::Binary;

/// The lengths that a call has on x86-64 without its prefixes, the commonest first.
const CALL_BYTES: [u64; 6] = [5, 2, 3, 6, 7, 4];

impl Binary {
    /// Whether a call ends at an address. Nothing if the code or its processor is not known.
    pub fn follows_call(&self, address: u64) -> Option<bool> {
        let before =
            |length: u64| self.bytes_at(address.checked_sub(length)?)?.get(..length as usize);
        before(1)?;
        match self.architecture() {
            Architecture::X86_64 => {
                Some(CALL_BYTES.into_iter().filter_map(before).any(is_x86_call))
            }
            Architecture::Aarch64 => {
                let word = u32::from_le_bytes(*before(4)?.first_chunk()?);
                // `bl`, and `blr` with or without authentication.
                Some(word >> 26 == 0b10_0101 || word & 0xfeff_f000 == 0xd63f_0000)
            }
            _ => None,
        }
    }
}

/// `call rel32`, or `call r/m64` with an operand that takes just the rest of the bytes.
fn is_x86_call(code: &[u8]) -> bool {
    match *code {
        [0xe8, _, _, _, _] => true,
        [0xff, operand, ref rest @ ..] if operand >> 3 & 7 == 2 => {
            let (mode, has_index) = (operand >> 6, operand >> 6 != 3 && operand & 7 == 4);
            let base =
                if has_index { rest.first().map_or(0, |index| index & 7) } else { operand & 7 };
            let displacement = match mode {
                1 => 1,
                2 => 4,
                0 if base == 5 => 4,
                _ => 0,
            };
            rest.len() == usize::from(has_index) + displacement
        }
        _ => false,
    }
}
