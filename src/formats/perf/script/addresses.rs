//! Which address space the printed addresses are in.
//!
//! A sample's own address is always the process's. In call chains, some releases of perf print
//! that too and others print offsets in the object's file, and only the values tell which.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::chain::FrameLine;
use super::records::Mmap;
use crate::error::Result;
use crate::model::{Address, Mapping, MappingId, ObjectId, ObjectKind, Profile, Symbols, TextId};

/// Linkers put no code of a 64-bit executable below this address.
const LOWEST_LOADED: u64 = 0x20_0000;

/// No object holds code this far into its file.
const HIGHEST_OFFSET: u64 = 1 << 31;

/// What the input has shown about its addresses.
#[derive(Default)]
pub struct Addresses {
    assumed_offsets: bool,
    saw_offset: bool,
    saw_loaded: bool,
    /// `None` for a path that had several.
    build_ids: HashMap<ObjectId, Option<TextId>>,
}

impl Addresses {
    /// A frame's address. File offsets are an assumption until [`Self::settle`].
    pub fn of(&mut self, line: &FrameLine, kind: ObjectKind, in_chain: bool) -> Address {
        let path = line.object.unwrap_or_default();
        let is_file = path.starts_with(b"/")
            && match kind {
                ObjectKind::Program | ObjectKind::Library => true,
                // `perf inject --jit` makes a library of each generated function.
                ObjectKind::Jit => path.ends_with(b".so"),
                _ => false,
            };
        let offset =
            if is_file { line.object_offset.or(in_chain.then_some(line.address)) } else { None };
        if let Some(offset) = offset {
            self.saw_offset |= offset < LOWEST_LOADED || line.object_offset.is_some();
            self.saw_loaded |= offset > HIGHEST_OFFSET && line.object_offset.is_none();
        }
        match (line.symbol_offset.map(u32::try_from), offset) {
            (Some(Ok(offset)), _) => Address::InSymbol { printed: line.address, offset },
            (_, Some(offset)) => {
                self.assumed_offsets = true;
                Address::FileOffset(offset)
            }
            _ if line.address == 0 => Address::Unknown,
            _ => Address::Runtime(line.address),
        }
    }

    pub fn add_mapping(&mut self, mmap: &Mmap, symbols: &mut Symbols) {
        let Mmap { start, file_offset, .. } = *mmap;
        let path = mmap.path.to_str_lossy();
        let (kind, addresses) =
            (ObjectKind::at_address(&path, start), start..start.saturating_add(mmap.length));
        let mapping = symbols.mapping(&path, "", kind, addresses, file_offset);
        let object = symbols.mappings[mapping].object;
        if let Some(build_id) = mmap.build_id.map(|id| symbols.texts.intern_bytes(id)) {
            let known = self.build_ids.entry(object).or_insert(Some(build_id));
            *known = known.filter(|&known| known == build_id);
        }
    }

    /// Applies what the whole input has shown: the address space, mappings and build ids.
    pub fn settle(self, profile: &mut Profile) -> Result<()> {
        let are_offsets = !self.assumed_offsets || self.saw_offset && !self.saw_loaded;
        if are_offsets && profile.symbols.mappings.is_empty() {
            return Ok(());
        }
        let mappings = profile.symbols.mappings.iter();
        let mappings =
            mappings.map(|(id, &mapping)| ((mapping.object, mapping.start, id), mapping));
        let mappings: BTreeMap<_, _> = mappings.collect();
        profile.edit_symbols(|edit| {
            for frame in edit.frames.iter_mut() {
                let object = edit.functions[frame.function].object;
                frame.address = match frame.address {
                    Address::Runtime(address) => locate(&mappings, object, address),
                    Address::FileOffset(address) if !are_offsets => {
                        locate(&mappings, object, address)
                    }
                    settled => settled,
                };
            }
            for (&object, build_id) in &self.build_ids {
                edit.objects[object].build_id = build_id.unwrap_or_default();
            }
        })
    }
}

/// The address in its mapping, unless processes had different parts of the object there.
fn locate(
    mappings: &BTreeMap<(ObjectId, u64, MappingId), Mapping>,
    object: ObjectId,
    address: u64,
) -> Address {
    let first = MappingId::default();
    let below = mappings.range((object, 0, first)..(object, address.saturating_add(1), first));
    let mut holders = below.rev().take(2).filter(|(_, mapping)| address < mapping.end);
    let bias = |mapping: &Mapping| mapping.start.wrapping_sub(mapping.file_offset);
    match holders.next() {
        Some((&(.., mapping), one)) if holders.all(|(_, other)| bias(other) == bias(one)) => {
            Address::Mapped { address, mapping }
        }
        _ => Address::Runtime(address),
    }
}
