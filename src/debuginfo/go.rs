//! `.gopclntab`, the table of functions and lines that Go's runtime needs, and that survives stripping.

use std::sync::Arc;

use bstr::ByteSlice;
use object::{Object, ObjectSection};

use super::dwarf::{Declaration, SourceFrame};
use super::elf::Elf;
use super::symbol_table::Symbol;

const GO_1_18: u32 = 0xffff_fff0;
const GO_1_20: u32 = 0xffff_fff1;

/// Where a function's record has the offsets of its name, its tables and its unit's files.
const NAME: usize = 4;
const FILES: usize = 20;
const LINES: usize = 24;
const UNIT: usize = 32;
/// Since Go 1.20.
const FIRST_LINE: usize = 36;

/// The table of a 64-bit, little-endian program of Go 1.18 or later.
pub struct GoTable<'a> {
    has_first_lines: bool,
    /// The size of the shortest instruction, which addresses are counted in.
    quantum: u64,
    text_start: u64,
    names: &'a [u8],
    units: &'a [u8],
    files: &'a [u8],
    values: &'a [u8],
    /// Each function's offset in the code and that of its record, and last the end of the code.
    index: &'a [[u8; 8]],
    records: &'a [u8],
}

impl<'a> GoTable<'a> {
    pub fn of(file: &'a Elf) -> Option<Self> {
        let bytes = [".gopclntab", ".data.rel.ro.gopclntab"]
            .map(|name| file.section(name))
            .into_iter()
            .find(|it| !it.is_empty())?;
        let (magic, &[quantum, 8]) = (word(bytes, 0)?, bytes.get(6..8)?) else { return None };
        let field =
            |number: usize| Some(u64::from_le_bytes(*bytes.get(8 + 8 * number..)?.first_chunk()?));
        let part = |number| bytes.get(usize::try_from(field(number)?).ok()?..);
        let records = part(7).filter(|_| matches!(magic, GO_1_18 | GO_1_20))?;
        Some(Self {
            has_first_lines: magic == GO_1_20,
            quantum: quantum.into(),
            text_start: field(2).filter(|&start| start != 0).or_else(|| text_start(file))?,
            names: part(3)?,
            units: part(4)?,
            files: part(5)?,
            values: part(6)?,
            index: records.as_chunks().0.get(..=usize::try_from(field(0)?).ok()?)?,
            records,
        })
    }

    pub fn functions(&self) -> impl Iterator<Item = Symbol<'a>> {
        (0..self.index.len().saturating_sub(1))
            .filter_map(|position| Some(self.function(position)?.0))
    }

    /// The function at an address. Its line is that of the innermost function inlined there.
    pub fn frame(&self, address: u64) -> Option<SourceFrame> {
        let position =
            self.index.partition_point(|entry| self.start(entry) <= address).checked_sub(1)?;
        let (symbol, record) = self.function(position)?;
        let value = |table, address| self.value(word(record, table)?, address - symbol.address);
        let file = |address| {
            let number = word(record, UNIT)?.checked_add(value(FILES, address)?)?;
            Some(Arc::<str>::from(
                text(self.files, word(self.units, 4 * number as usize)?)?.to_str_lossy(),
            ))
        };
        let line = if self.has_first_lines {
            word(record, FIRST_LINE)?
        } else {
            value(LINES, symbol.address)?
        };
        let declaration = Declaration {
            symbol: symbol.name.to_str_lossy().into(),
            file: file(symbol.address)?,
            line,
        };
        Some(SourceFrame {
            function: Some(Arc::new(declaration)),
            file: file(address)?,
            line: value(LINES, address)?,
        })
    }

    fn start(&self, entry: &[u8; 8]) -> u64 {
        self.text_start.saturating_add(word(entry, 0).unwrap_or(0).into())
    }

    fn function(&self, position: usize) -> Option<(Symbol<'a>, &'a [u8])> {
        let [entry, next] = self.index.get(position..)?.first_chunk()?;
        let record = self.records.get(word(entry, 4)? as usize..)?;
        let (address, name) = (self.start(entry), text(self.names, word(record, NAME)?)?);
        Some((Symbol { name, address, size: self.start(next).checked_sub(address)? }, record))
    }

    /// The value at an offset in a function. A table has pairs of a change, from -1, and the length
    /// of code that the value then holds for.
    fn value(&self, table: u32, offset: u64) -> Option<u32> {
        let mut rest = self.values.get(table as usize..).filter(|_| table != 0)?;
        let (mut value, mut end) = (u32::MAX, 0_u64);
        while end <= offset {
            let mut number = || prost::encoding::decode_varint(&mut rest).ok();
            let change = number().filter(|&change| change != 0 || end == 0)? as u32;
            value = value.wrapping_add((change >> 1) ^ (change & 1).wrapping_neg());
            end = end.checked_add(number()?.checked_mul(self.quantum)?)?;
        }
        Some(value)
    }
}

/// Where the table does not say, as since Go 1.26, the module's record does. It starts with the
/// table's address and six slices, and the start of the code is the fourth word after those.
fn text_start(file: &Elf) -> Option<u64> {
    let module = file.section(".go.module").get(22 * 8..).and_then(|rest| rest.first_chunk());
    let stated = module.map(|&word| u64::from_le_bytes(word)).filter(|&start| start != 0);
    stated.or_else(|| Some(file.file().section_by_name(".text")?.address()))
}

fn word(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

fn text(bytes: &[u8], offset: u32) -> Option<&[u8]> {
    bytes.get(offset as usize..)?.split(|&byte| byte == 0).next()
}
