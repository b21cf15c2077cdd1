//! The functions, real and inlined, whose code holds an address.

use gimli::{AttributeValue, DebuggingInformationEntry, UnitOffset};

use super::line_table::FileLine;
use super::units::Unit;
use super::within;
use crate::debuginfo::SectionBytes;

/// A function's code, or one inlined copy of it.
#[derive(Clone, Copy, Debug)]
pub struct Scope {
    pub entry: UnitOffset,
    /// Where it was inlined.
    pub call: FileLine,
}

/// For each of the sorted addresses, the scopes around it, outermost first.
pub fn around(unit: Unit, addresses: &[u64]) -> gimli::Result<Vec<Vec<Scope>>> {
    let unit = unit.gimli();
    let mut chains: Vec<Vec<Scope>> = vec![Vec::new(); addresses.len()];
    // The scopes that the next entry may lie in: their depths, and their entries if they hold
    // an address.
    let mut open: Vec<(isize, Option<UnitOffset>)> = Vec::new();
    let (mut entries, mut attrs) = (unit.entries_raw(None)?, Vec::new());
    while !entries.is_empty() {
        let (offset, depth) = (entries.next_offset(), entries.next_depth());
        let Some(abbreviation) = entries.read_abbreviation()? else { continue };
        while open.pop_if(|(open_depth, _)| *open_depth >= depth).is_some() {}
        let (tag, has_children) = (abbreviation.tag(), abbreviation.has_children());
        let has_code = || {
            let mut names = abbreviation.attributes().iter().map(|it| it.name());
            names.any(|name| matches!(name, gimli::DW_AT_low_pc | gimli::DW_AT_ranges))
        };
        let outer = match (tag, open.last()) {
            (gimli::DW_TAG_subprogram, _) if has_code() => None,
            (gimli::DW_TAG_inlined_subroutine, Some(&(_, Some(outer)))) => Some(outer),
            _ => {
                entries.skip_attributes(abbreviation.attributes())?;
                continue;
            }
        };
        entries.read_attributes(abbreviation.attributes(), &mut attrs)?;
        let entry = DebuggingInformationEntry { tag, has_children, attrs, offset, depth };
        let (mut ranges, mut holds_any) = (unit.die_ranges(&entry).ok(), false);
        while let Some(Ok(Some(range))) = ranges.as_mut().map(|ranges| ranges.next()) {
            for chain in &mut chains[within(addresses, range)] {
                if chain.last().map(|scope| scope.entry) == outer {
                    chain.push(Scope { entry: offset, call: call_site(&entry) });
                    holds_any = true;
                }
            }
        }
        open.push((depth, holds_any.then_some(offset)));
        attrs = entry.attrs;
    }
    Ok(chains)
}

fn call_site(entry: &DebuggingInformationEntry<SectionBytes>) -> FileLine {
    FileLine {
        file: entry.attr_value(gimli::DW_AT_call_file).and_then(file_index),
        line: entry.attr_value(gimli::DW_AT_call_line).and_then(line_number).unwrap_or(0),
    }
}

pub fn file_index(value: AttributeValue<SectionBytes>) -> Option<u64> {
    if let AttributeValue::FileIndex(index) = value { Some(index) } else { None }
}

pub fn line_number(value: AttributeValue<SectionBytes>) -> Option<u32> {
    value.udata_value()?.try_into().ok()
}
