//! The names that `jeprof --raw`, and programs that imitate it, put in front of a dump.

use bstr::ByteSlice;
use foldhash::HashMap;

use crate::error::Result;
use crate::io::parsers::hex_number;
use crate::limits::MAX_INLINE_DEPTH;
use crate::model::{Frame, Profile};

pub const START: &[u8] = b"--- symbol";

#[derive(Default)]
pub struct SymbolSection {
    /// For each address, its function and those inlined there, with `--` between them.
    names: HashMap<u64, String>,
}

impl SymbolSection {
    /// Returns false if this is no line of the section.
    pub fn add(&mut self, line: &[u8]) -> bool {
        match hex_number(line) {
            Ok((names, address)) if line.starts_with(b"0x") => {
                self.names.insert(address, names.trim_ascii().to_str_lossy().into_owned());
                true
            }
            _ => line.starts_with(b"binary="),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Names the frames that the section has.
    pub fn apply(&self, profile: &mut Profile) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        profile.expand_frames(|symbols, id| {
            let frame = symbols.frames[id];
            let address = frame.address.value()?;
            // jeprof lists a stack's first address as it is, and the others a byte earlier.
            let names = self.names.get(&address.wrapping_sub(1)).or(self.names.get(&address))?;
            let object = symbols.functions[frame.function].object;
            let named = |(depth, name)| {
                let function = symbols.function(object, name);
                symbols.frame(Frame { function, inlined: depth > 0, ..frame })
            };
            let chain: Box<_> = functions(names).into_iter().enumerate().map(named).collect();
            (!chain.is_empty()).then_some(chain)
        })
    }
}

/// Outermost first. Nothing if the address has no name.
fn functions(names: &str) -> Vec<&str> {
    let (mut functions, mut start) = (Vec::new(), 0);
    for (at, separator) in names.match_indices("--") {
        let is_decrement = names[..at].rsplit([' ', ':', '-']).next() == Some("operator");
        if !is_decrement {
            functions.push(&names[start..at]);
            start = at + separator.len();
        }
    }
    functions.push(&names[start..]);
    let known =
        functions.into_iter().filter(|name| !matches!(*name, "" | "??") && !name.starts_with("0x"));
    known.map(without_address).take(MAX_INLINE_DEPTH).collect()
}

/// jeprof ends a name from the symbol table in its address, as `main<0000000000001139>`.
fn without_address(name: &str) -> &str {
    let is_address =
        |it: &str| matches!(it.len(), 8 | 16) && it.bytes().all(|it| it.is_ascii_hexdigit());
    match name.strip_suffix('>').and_then(|rest| rest.rsplit_once('<')) {
        Some((bare, digits)) if digits.starts_with('0') && is_address(digits) => bare,
        _ => name,
    }
}
