//! The one index of a file's DWARF units, each parsed on first use, and references between them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use gimli::{
    AttributeValue, DebugInfoOffset, DebugTypeSignature, UnitHeader, UnitOffset, UnitRef, UnitType,
};

use super::file_paths::FilePaths;
use super::nesting::Nesting;
use super::within;
use crate::debuginfo::{Dwarf, SectionBytes};

/// A debugging information entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Die {
    unit: usize,
    pub offset: UnitOffset,
}

impl Die {
    /// Another entry of the same unit.
    pub fn beside(self, entry: &gimli::DebuggingInformationEntry<SectionBytes>) -> Self {
        Self { offset: entry.offset(), ..self }
    }
}

pub struct Units<'a> {
    dwarf: Dwarf<'a>,
    /// Those of the file that `dwz` shares among binaries, of `.debug_info`, and of `.debug_types`.
    slots: Vec<Slot<'a>>,
    /// Where the units of `.debug_info` lie in `slots`.
    own: Range<usize>,
    type_units: HashMap<DebugTypeSignature, Die>,
}

struct Slot<'a> {
    header: UnitHeader<SectionBytes<'a>>,
    parsed: OnceLock<Option<Box<Parsed<'a>>>>,
}

struct Parsed<'a> {
    unit: gimli::Unit<SectionBytes<'a>>,
    files: FilePaths,
    nesting: OnceLock<Nesting>,
}

impl<'a> Parsed<'a> {
    fn new(files: FilePaths, unit: gimli::Unit<SectionBytes<'a>>) -> Box<Self> {
        Box::new(Self { files, unit, nesting: OnceLock::new() })
    }
}

impl<'a> Units<'a> {
    pub fn new(dwarf: Dwarf<'a>) -> Self {
        let shared = dwarf.sup().into_iter().flat_map(|it| it.units().map_while(Result::ok));
        let mut headers: Vec<_> = shared.collect();
        let first_own = headers.len();
        headers.extend(dwarf.units().map_while(Result::ok));
        let own = first_own..headers.len();
        headers.extend(dwarf.type_units().map_while(Result::ok));

        let mut type_units = HashMap::default();
        for (unit, header) in headers.iter().enumerate() {
            if let UnitType::Type { type_signature, type_offset } = header.type_() {
                type_units.insert(type_signature, Die { unit, offset: type_offset });
            }
        }
        let slots = headers.into_iter().map(|header| Slot { header, parsed: OnceLock::new() });
        Self { dwarf, slots: slots.collect(), own, type_units }
    }

    /// A unit, unless it is damaged.
    pub fn get(&self, index: usize) -> Option<Unit<'_, 'a>> {
        let slot = self.slots.get(index)?;
        let parse = || {
            let unit = self.file_of(index).unit(slot.header).ok()?;
            Some(Parsed::new(FilePaths::new(&unit), unit))
        };
        Some(Unit { units: self, index, parsed: slot.parsed.get_or_init(parse).as_deref()? })
    }

    /// Every unit that can be read.
    pub fn iter(&self) -> impl Iterator<Item = Unit<'_, 'a>> {
        (0..self.slots.len()).filter_map(|index| self.get(index))
    }

    /// The unit that holds an entry.
    pub fn of(&self, die: Die) -> Unit<'_, 'a> {
        self.get(die.unit).expect("entries come only from units that were parsed")
    }

    /// The unit that holds the entries of a skeleton in another file.
    pub fn split(&self, skeleton: Unit) -> Option<Unit<'_, 'a>> {
        let original = &skeleton.parsed.unit;
        self.own.clone().find_map(|index| {
            let slot = &self.slots[index];
            let mut unit = self.dwarf.unit(slot.header).ok()?;
            if unit.dwo_id != original.dwo_id {
                return None;
            }
            (unit.low_pc, unit.addr_base) = (original.low_pc, original.addr_base);
            if unit.header.version() < 5 {
                unit.rnglists_base = original.rnglists_base;
            }
            let files = FilePaths::all_of(&skeleton.parsed.files, skeleton.gimli());
            let parsed = slot.parsed.get_or_init(|| Some(Parsed::new(files, unit)));
            Some(Unit { units: self, index, parsed: parsed.as_deref()? })
        })
    }

    /// The bytes in a unit.
    pub fn size(&self, index: usize) -> usize {
        self.slots[index].header.length_including_self()
    }

    /// Each unit that covers some of the sorted addresses, with their positions.
    pub fn group(&self, addresses: &[u64]) -> Vec<(usize, Vec<usize>)> {
        // The only unit need not state its ranges, and those of `perf inject` do not.
        if self.own.len() == 1 {
            return vec![(self.own.start, (0..addresses.len()).collect())];
        }
        let mut owners = vec![None; addresses.len()];
        let claim = |owners: &mut [Option<usize>], unit, range| {
            for owner in &mut owners[within(addresses, range)] {
                owner.get_or_insert(unit);
            }
        };
        let mut indexed = vec![false; self.slots.len()];
        for set in self.dwarf.debug_aranges.headers().map_while(Result::ok) {
            let Some(unit) = self.index_at(set.debug_info_offset(), self.own.clone()) else {
                continue;
            };
            for entry in set.entries().map_while(Result::ok) {
                indexed[unit] = true;
                claim(&mut owners, unit, entry.range());
            }
        }
        // Clang writes no index of addresses, so its units must be asked.
        if owners.contains(&None) {
            for index in self.own.clone() {
                if indexed[index] || self.slots[index].header.type_() == UnitType::Partial {
                    continue;
                }
                let ranges = self.get(index).and_then(|unit| unit.gimli().unit_ranges().ok());
                let Some(mut ranges) = ranges else { continue };
                while let Ok(Some(range)) = ranges.next() {
                    claim(&mut owners, index, range);
                }
            }
        }
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (position, owner) in owners.into_iter().enumerate() {
            if let Some(unit) = owner {
                groups.entry(unit).or_default().push(position);
            }
        }
        groups.into_iter().collect()
    }

    fn file_of(&self, index: usize) -> &Dwarf<'a> {
        match self.dwarf.sup() {
            Some(shared) if index < self.own.start => shared,
            _ => &self.dwarf,
        }
    }

    /// The unit at an offset in the section that holds a run of units.
    fn index_at(&self, offset: DebugInfoOffset, section: Range<usize>) -> Option<usize> {
        let starts_before = |slot: &Slot| slot.header.offset().0 <= offset.0;
        Some(section.start + self.slots[section].partition_point(starts_before).checked_sub(1)?)
    }

    fn die_at(&self, offset: DebugInfoOffset, section: Range<usize>) -> Option<Die> {
        let unit = self.get(self.index_at(offset, section)?)?;
        Some(unit.die(offset.to_unit_offset(&unit.parsed.unit.header)?))
    }
}

/// A parsed unit.
#[derive(Clone, Copy)]
pub struct Unit<'u, 'a> {
    pub units: &'u Units<'a>,
    index: usize,
    parsed: &'u Parsed<'a>,
}

impl<'u, 'a> Unit<'u, 'a> {
    pub fn gimli(self) -> UnitRef<'u, SectionBytes<'a>> {
        UnitRef::new(self.units.file_of(self.index), &self.parsed.unit)
    }

    pub fn die(self, offset: UnitOffset) -> Die {
        Die { unit: self.index, offset }
    }

    /// The path of the file with an index. Empty if there is no such file.
    pub fn file_path(self, index: Option<u64>) -> Arc<str> {
        self.parsed.files.path(self.gimli(), index)
    }

    pub fn nesting(self) -> &'u Nesting {
        self.parsed.nesting.get_or_init(|| Nesting::new(self.gimli()).unwrap_or_default())
    }

    /// The entry that an attribute refers to.
    pub fn follow(self, reference: AttributeValue<SectionBytes<'a>>) -> Option<Die> {
        let units = self.units;
        match reference {
            AttributeValue::UnitRef(offset) => Some(self.die(offset)),
            AttributeValue::DebugTypesRef(signature) => {
                let die = units.type_units.get(&signature)?;
                Some(units.get(die.unit)?.die(die.offset))
            }
            AttributeValue::DebugInfoRef(offset) if self.index >= units.own.start => {
                units.die_at(offset, units.own.clone())
            }
            AttributeValue::DebugInfoRef(offset) | AttributeValue::DebugInfoRefSup(offset) => {
                units.die_at(offset, 0..units.own.start)
            }
            _ => None,
        }
    }
}
