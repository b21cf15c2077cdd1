//! Looking an instruction up in `.eh_frame` and `.debug_frame`.

use std::cell::OnceCell;

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, DebugFrame, EhFrame, EhFrameHdr, EndianSlice,
    FrameDescriptionEntry, LittleEndian, RegisterRule, UnwindContext, UnwindExpression,
    UnwindSection, Vendor,
};
use object::{Architecture, Object, ObjectSection};

use super::registers::Registers;
use super::rules::{Formula, Rules, Saved, Stop};
use crate::debuginfo::Binary;
use crate::debuginfo::elf::SharedSection;

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// Where each function starts and where its entry lies in a section, sorted.
type Index = Vec<(u64, usize)>;

/// Both tables of a binary. One with parts from several compilers, as with cgo, needs both.
pub struct Tables {
    bases: BaseAddresses,
    vendor: Vendor,
    /// A separate debug file has `.eh_frame` only by name.
    has_code: bool,
    eh_frame_hdr: Option<SharedSection>,
    eh_frame: Option<(SharedSection, OnceCell<Index>)>,
    debug_frame: Option<(SharedSection, OnceCell<Index>)>,
}

impl Tables {
    pub fn of(binary: &Binary) -> Self {
        let unindexed = |section: Option<SharedSection>| Some((section?, OnceCell::new()));
        Self {
            bases: binary.unwind_bases(),
            vendor: if binary.architecture() == Architecture::Aarch64 {
                Vendor::AArch64
            } else {
                Vendor::Default
            },
            has_code: binary.main.has_code(),
            eh_frame_hdr: SharedSection::new(&binary.main, ".eh_frame_hdr"),
            eh_frame: unindexed(SharedSection::new(&binary.main, ".eh_frame")),
            debug_frame: unindexed(
                binary.dwarf_file().and_then(|file| SharedSection::new(file, ".debug_frame")),
            ),
        }
    }

    pub fn rules(&self, address: u64) -> Result<Rules, Stop> {
        let found = self.in_eh_frame(address).or_else(|| self.in_debug_frame(address));
        found.ok_or(if self.has_code { Stop::NoRule } else { Stop::NoFile })
    }

    fn in_eh_frame(&self, address: u64) -> Option<Rules> {
        let ((bytes, index), bases) = (self.eh_frame.as_ref()?, &self.bases);
        let mut section = EhFrame::new(bytes, LittleEndian);
        section.set_vendor(self.vendor);
        let header = self
            .eh_frame_hdr
            .as_ref()
            .and_then(|it| EhFrameHdr::new(it, LittleEndian).parse(bases, 8).ok());
        let entry = match header.as_ref().and_then(|header| header.table()) {
            Some(table) => {
                table.fde_for_address(&section, bases, address, EhFrame::cie_from_offset).ok()?
            }
            None => indexed_entry(&section, bases, index, address)?,
        };
        rules_in(&section, bases, &entry, address)
    }

    fn in_debug_frame(&self, address: u64) -> Option<Rules> {
        let (bytes, index) = self.debug_frame.as_ref()?;
        let mut section = DebugFrame::new(bytes, LittleEndian);
        section.set_address_size(8);
        section.set_vendor(self.vendor);
        rules_in(
            &section,
            &self.bases,
            &indexed_entry(&section, &self.bases, index, address)?,
            address,
        )
    }
}

/// A jitdump has a table for each function. Producers disagree on where it is taken to lie, so its
/// addresses are not used.
pub fn rules_of_generated(table: &[u8], offset: u64) -> Option<Rules> {
    let (section, bases) =
        (EhFrame::new(table, LittleEndian), BaseAddresses::default().set_eh_frame(1 << 40));
    let entry = entries(&section, &bases).next()?;
    rules_in(&section, &bases, &entry, entry.initial_address().checked_add(offset)?)
}

fn entries<'a, S: UnwindSection<Bytes<'a>>>(
    section: &S,
    bases: &BaseAddresses,
) -> impl Iterator<Item = FrameDescriptionEntry<Bytes<'a>>> {
    let mut all = section.entries(bases);
    std::iter::from_fn(move || all.next().ok()?).filter_map(|entry| match entry {
        CieOrFde::Fde(partial) => partial.parse(S::cie_from_offset).ok(),
        CieOrFde::Cie(_) => None,
    })
}

fn indexed_entry<'a, S: UnwindSection<Bytes<'a>>>(
    section: &S,
    bases: &BaseAddresses,
    index: &OnceCell<Index>,
    address: u64,
) -> Option<FrameDescriptionEntry<Bytes<'a>>> {
    let index = index.get_or_init(|| {
        // A linker leaves the entries of discarded functions at 0.
        let kept = entries(section, bases).filter(|it| it.initial_address() != 0);
        let mut index: Index = kept.map(|it| (it.initial_address(), it.offset())).collect();
        index.sort_unstable();
        index
    });
    let &(_, offset) = index[..index.partition_point(|it| it.0 <= address)].last()?;
    section.fde_from_offset(bases, offset.into(), S::cie_from_offset).ok()
}

fn rules_in<'a, S: UnwindSection<Bytes<'a>>>(
    section: &S,
    bases: &BaseAddresses,
    entry: &FrameDescriptionEntry<Bytes<'a>>,
    address: u64,
) -> Option<Rules> {
    let mut context = UnwindContext::new();
    let row = entry.unwind_info_for_address(section, bases, &mut context, address).ok()?;
    let expression = |code: &UnwindExpression<usize>| {
        code.get(section).map_or(Formula::Lost, |code| Formula::Expression(code.0.slice().into()))
    };
    let saved = |(register, rule): &(gimli::Register, RegisterRule<usize>)| {
        let (formula, is_in_memory) = match rule {
            RegisterRule::SameValue => return None,
            RegisterRule::Offset(offset) => (Formula::FromFrame(*offset), true),
            RegisterRule::ValOffset(offset) => (Formula::FromFrame(*offset), false),
            RegisterRule::Register(other) => (Formula::FromRegister(other.0, 0), false),
            RegisterRule::Expression(code) => (expression(code), true),
            RegisterRule::ValExpression(code) => (expression(code), false),
            _ => (Formula::Lost, false),
        };
        (usize::from(register.0) < Registers::COUNT).then_some(Saved {
            register: register.0,
            formula,
            is_in_memory,
        })
    };
    Some(Rules {
        frame: match row.cfa() {
            CfaRule::RegisterAndOffset { register, offset } => {
                Formula::FromRegister(register.0, *offset)
            }
            CfaRule::Expression(code) => expression(code),
        },
        saved: row.registers().filter_map(saved).collect(),
        return_register: entry.cie().return_address_register().0,
        is_signal_frame: entry.is_signal_trampoline(),
    })
}

impl Binary {
    /// Where the function at an address starts, by the unwind table. A stripped binary has that.
    pub fn function_starts(&self) -> impl Fn(u64) -> Option<u64> {
        let (bases, entries) =
            (self.unwind_bases(), EhFrame::from(self.main.reader(Some(".eh_frame"))));
        let index = EhFrameHdr::from(self.main.reader(Some(".eh_frame_hdr")));
        let index = index.parse(&bases, if self.main.file().is_64() { 8 } else { 4 }).ok();
        move |address| {
            let table = index.as_ref()?.table()?;
            let entry = table.fde_for_address(&entries, &bases, address, EhFrame::cie_from_offset);
            Some(entry.ok()?.initial_address())
        }
    }

    fn unwind_bases(&self) -> BaseAddresses {
        let file = self.main.file();
        let address = |name| file.section_by_name(name).map_or(0, |section| section.address());
        BaseAddresses::default()
            .set_eh_frame_hdr(address(".eh_frame_hdr"))
            .set_eh_frame(address(".eh_frame"))
            .set_text(address(".text"))
            .set_got(address(".got"))
    }
}
