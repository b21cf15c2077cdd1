//! A binary or a list of symbols, and how an object's addresses relate to it.

use std::path::Path;
use std::sync::Arc;

use crate::debuginfo::{Binary, SymbolList, SymbolTable};
use crate::model::Mapping;

/// A loader moves code by whole pages, which leaves these bits of an address alone.
pub const PAGE_MASK: u64 = 0xfff;

/// Where the names come from.
#[derive(Clone)]
pub enum Names {
    Binary(Arc<Binary>),
    /// A list, and the kernel module whose part of it is meant. Otherwise that is empty.
    List(Arc<SymbolList>, String),
}

/// How a mapping's addresses become linked ones.
#[derive(Clone, Copy)]
pub enum Layout {
    /// Through the offset in the file.
    File,
    /// The mapping's offset is where the symbol with this linked address was at run time.
    Kernel { reference: u64 },
    /// The mapping starts at this linked address.
    From(u64),
}

#[derive(Clone)]
pub struct SymbolSource {
    pub names: Names,
    pub layout: Layout,
}

impl SymbolSource {
    pub fn binary(binary: Arc<Binary>) -> Self {
        Self { names: Names::Binary(binary), layout: Layout::File }
    }

    pub fn path(&self) -> &Path {
        match &self.names {
            Names::Binary(binary) => binary.path(),
            Names::List(list, _) => &list.path,
        }
    }

    pub fn functions(&self) -> &SymbolTable {
        match &self.names {
            Names::Binary(binary) => binary.functions(),
            Names::List(list, module) => list.functions(module),
        }
    }

    /// Whether addresses at run time are the linked ones.
    pub(super) fn has_fixed_addresses(&self) -> bool {
        match (&self.names, self.layout) {
            // KASLR moves the kernel, so only its own list has the true addresses.
            (Names::Binary(_), Layout::Kernel { .. }) => false,
            (Names::Binary(binary), _) => !binary.is_position_independent(),
            (Names::List(..), _) => true,
        }
    }

    pub(super) fn at_file_offset(&self, offset: u64) -> Option<u64> {
        match &self.names {
            Names::Binary(binary) => binary.linked_address(offset),
            Names::List(..) => None,
        }
    }

    pub(super) fn in_mapping(&self, mapping: Mapping, address: u64) -> Option<u64> {
        let inside = address.checked_sub(mapping.start)?;
        match (self.layout, &self.names) {
            (Layout::From(start), _) => start.checked_add(inside),
            // perf writes 0 if the kernel hid its addresses.
            (Layout::Kernel { .. }, _) if mapping.file_offset == 0 => None,
            (Layout::Kernel { reference }, _) => {
                Some(address.wrapping_sub(mapping.file_offset).wrapping_add(reference))
            }
            // pprof's convention for addresses that are the linked ones already.
            (Layout::File, _)
                if matches!(
                    mapping,
                    Mapping { start: 0, end: 0 | u64::MAX, file_offset: 0, .. }
                ) =>
            {
                Some(address)
            }
            (Layout::File, Names::Binary(binary)) => {
                binary.linked_address(mapping.file_offset.checked_add(inside)?)
            }
            (Layout::File, Names::List(..)) => self.listed_start(mapping)?.checked_add(inside),
        }
    }

    /// The linked address of a mapping of code, for a list, which has no segments to tell it.
    /// Nothing if the list's functions would not fit in the mapping.
    fn listed_start(&self, mapping: Mapping) -> Option<u64> {
        let (first, last) = self.functions().first_and_last()?;
        let len = mapping.end.checked_sub(mapping.start)?;
        let holds_all = |start: &u64| first >= *start && last - start < len;
        // At fixed addresses, as GNU linkers lay out a library, and as lld does.
        [mapping.start, mapping.file_offset, first & !PAGE_MASK].into_iter().find(holds_all)
    }
}
