//! The units of a DWARF file, each parsed on first use, and references between them.

use std::sync::OnceLock;

use gimli::{AttributeValue, DebugInfoOffset, UnitHeader, UnitOffset, UnitRef, UnitType};

use super::declaration::Nesting;
use super::line_table::Files;
use super::within;
use crate::debuginfo::{Dwarf, Reader};

pub struct Units<'a> {
    dwarf: &'a Dwarf<'a>,
    slots: Vec<Slot<'a>>,
    /// The units of the file that `dwz` made.
    shared: Option<Box<Units<'a>>>,
}

struct Slot<'a> {
    header: UnitHeader<Reader<'a>>,
    parsed: OnceLock<Option<Box<Parsed<'a>>>>,
}

struct Parsed<'a> {
    unit: gimli::Unit<Reader<'a>>,
    files: Files,
    nesting: OnceLock<Nesting>,
}

impl<'a> Parsed<'a> {
    fn new(files: Files, unit: gimli::Unit<Reader<'a>>) -> Box<Self> {
        Box::new(Self { files, unit, nesting: OnceLock::new() })
    }
}

impl<'a> Units<'a> {
    pub fn new(dwarf: &'a Dwarf<'a>) -> Self {
        let headers = dwarf.units().map_while(Result::ok);
        let slots = headers.map(|header| Slot { header, parsed: OnceLock::new() }).collect();
        Self { dwarf, slots, shared: dwarf.sup().map(|shared| Box::new(Self::new(shared))) }
    }

    pub fn get(&self, index: usize) -> Option<Unit<'_, 'a>> {
        let slot = self.slots.get(index)?;
        let parse = || self.dwarf.unit(slot.header).ok().map(|it| Parsed::new(Files::new(&it), it));
        Some(Unit { units: self, parsed: slot.parsed.get_or_init(parse).as_deref()? })
    }

    /// The unit that holds the entries of a skeleton in another file.
    pub fn split(&self, skeleton: Unit) -> Option<Unit<'_, 'a>> {
        let original = &skeleton.parsed.unit;
        self.slots.iter().find_map(|slot| {
            let mut unit = self.dwarf.unit(slot.header).ok()?;
            if unit.dwo_id != original.dwo_id {
                return None;
            }
            (unit.low_pc, unit.addr_base) = (original.low_pc, original.addr_base);
            if unit.header.version() < 5 {
                unit.rnglists_base = original.rnglists_base;
            }
            let files = Files::all_of(skeleton);
            let parsed = slot.parsed.get_or_init(|| Some(Parsed::new(files, unit)));
            Some(Unit { units: self, parsed: parsed.as_deref()? })
        })
    }

    /// The bytes in a unit.
    pub fn size(&self, index: usize) -> usize {
        self.slots[index].header.length_including_self()
    }

    /// Each unit that covers some of the sorted addresses, with their positions.
    pub fn group(&self, addresses: &[u64]) -> Vec<(usize, Vec<usize>)> {
        // The only unit need not state its ranges, and those of `perf inject` do not.
        if self.slots.len() == 1 {
            return vec![(0, (0..addresses.len()).collect())];
        }
        let mut owners = vec![None; addresses.len()];
        let claim = |owners: &mut [Option<usize>], unit, range| {
            for owner in &mut owners[within(addresses, range)] {
                owner.get_or_insert(unit);
            }
        };
        let mut indexed = vec![false; self.slots.len()];
        for set in self.dwarf.debug_aranges.headers().map_while(Result::ok) {
            let Some(unit) = self.index_at(set.debug_info_offset()) else { continue };
            for entry in set.entries().map_while(Result::ok) {
                indexed[unit] = true;
                claim(&mut owners, unit, entry.range());
            }
        }
        // Clang writes no index of addresses, so its units must be asked.
        if owners.contains(&None) {
            for index in (0..self.slots.len()).filter(|&index| !indexed[index]) {
                let is_partial = self.slots[index].header.type_() == UnitType::Partial;
                let unit = (!is_partial).then(|| self.get(index)).flatten();
                let ranges = unit.and_then(|unit| unit.gimli().unit_ranges().ok());
                let Some(mut ranges) = ranges else { continue };
                while let Ok(Some(range)) = ranges.next() {
                    claim(&mut owners, index, range);
                }
            }
        }
        let mut groups = std::collections::BTreeMap::<_, Vec<_>>::new();
        for (position, owner) in owners.into_iter().enumerate() {
            if let Some(unit) = owner {
                groups.entry(unit).or_default().push(position);
            }
        }
        groups.into_iter().collect()
    }

    fn index_at(&self, offset: DebugInfoOffset) -> Option<usize> {
        self.slots.partition_point(|slot| slot.header.offset().0 <= offset.0).checked_sub(1)
    }

    fn entry_at(&self, offset: DebugInfoOffset) -> Option<(Unit<'_, 'a>, UnitOffset)> {
        let unit = self.get(self.index_at(offset)?)?;
        Some((unit, offset.to_unit_offset(&unit.parsed.unit.header)?))
    }
}

/// A parsed unit.
#[derive(Clone, Copy)]
pub struct Unit<'u, 'a> {
    units: &'u Units<'a>,
    parsed: &'u Parsed<'a>,
}

impl<'u, 'a> Unit<'u, 'a> {
    pub fn gimli(self) -> UnitRef<'u, Reader<'a>> {
        UnitRef::new(self.units.dwarf, &self.parsed.unit)
    }

    pub fn files(self) -> &'u Files {
        &self.parsed.files
    }

    pub fn nesting(self) -> &'u Nesting {
        self.parsed.nesting.get_or_init(|| Nesting::new(self.gimli()).unwrap_or_default())
    }

    /// A number that tells this unit from all others.
    pub fn identity(self) -> usize {
        std::ptr::from_ref(self.parsed).addr()
    }

    /// The entry that an attribute refers to.
    pub fn follow(self, reference: AttributeValue<Reader<'a>>) -> Option<(Self, UnitOffset)> {
        match reference {
            AttributeValue::UnitRef(offset) => Some((self, offset)),
            AttributeValue::DebugInfoRef(offset) => self.units.entry_at(offset),
            AttributeValue::DebugInfoRefSup(offset) => self.units.shared.as_ref()?.entry_at(offset),
            _ => None,
        }
    }
}
