//! Passing over a code object, which `python -m profile` writes as the name of its outermost call.

use super::marshal::{Token, Unmarshaller, Value};
use crate::error::{Error, Result};

/// What is still to be passed over in a container.
enum Pending {
    Values(usize),
    FirstLine,
}

/// Skips a code object whose type byte has been read, and enters its values in the table.
pub fn skip_code<T: Copy>(values: &mut Unmarshaller<T>) -> Result<()> {
    skip_parts(values).map_err(|_| unreadable())
}

fn unreadable() -> Error {
    Error::new("a code object is damaged, or is from a Python before 3.8; record with `cProfile`")
}

fn skip_parts<T: Copy>(values: &mut Unmarshaller<T>) -> Result<()> {
    // From Python 3.8 to 3.10 six numbers come before the bytecode, and only a table of lines
    // comes last. Later there are five numbers, and also a table of exceptions.
    let has_five_numbers = values.rest().get(5 * 4).is_some_and(|code| code & 0x7f == b's');
    let (numbers, tables) = if has_five_numbers { (5, 2) } else { (6, 1) };
    let parts = || [Pending::Values(tables), Pending::FirstLine, Pending::Values(8)];

    values.take(4 * numbers)?;
    let mut pending = Vec::from(parts());
    while let Some(next) = pending.pop() {
        match next {
            Pending::FirstLine => drop(values.take(4)?),
            Pending::Values(0) => {}
            Pending::Values(count) => {
                pending.push(Pending::Values(count - 1));
                match values.token()? {
                    Token::Value(_) => {}
                    Token::Tuple(length, slot) => {
                        values.fill(slot, Value::Other);
                        pending.push(Pending::Values(length));
                    }
                    Token::Code => {
                        values.take(4 * numbers)?;
                        pending.extend(parts());
                    }
                    Token::Dictionary(_) | Token::End => return Err(unreadable()),
                }
            }
        }
    }
    Ok(())
}
