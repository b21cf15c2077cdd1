//! The variables and types of one binary.

use std::cell::OnceCell;

use foldhash::HashMap;
use object::{Object, ObjectSymbol, ObjectSymbolTable, RelocationFlags, RelocationTarget};

use super::dwarf::{Catalog, Entries};
use super::types::Spot;
use crate::debuginfo::{Binary, Die};
use crate::demangle::readable;
use crate::model::TypeId;

/// What a path begins with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    /// The variable at this linked address.
    Global(u64),
    Local(Die),
    /// Some value of a type, wherever it lies.
    Pointee(TypeId),
    /// Some logged heap block of a type.
    Block(TypeId),
}

/// Some bytes of a variable or value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DataSlice {
    pub root: Root,
    pub spot: Spot,
}

/// A variable at a fixed address.
#[derive(Clone, Copy, Debug)]
pub struct Global {
    pub address: u64,
    pub size: u64,
    pub ty: TypeId,
    /// None for one that only has a symbol, such as a table of virtual functions.
    die: Option<Die>,
}

impl Global {
    pub fn place(self, address: u64, size: u64) -> Option<DataSlice> {
        let offset = address.checked_sub(self.address).filter(|&offset| offset < self.size)?;
        let spot = Spot { ty: self.ty, offset, size: size.min(self.size - offset) };
        Some(DataSlice { root: Root::Global(self.address), spot })
    }
}

/// A binary whose DWARF has types.
pub struct Program<'a> {
    pub binary: &'a Binary,
    pub catalog: Catalog<'a>,
    pub is_at_fixed_address: bool,
    /// By their addresses.
    globals: HashMap<u64, Option<Global>>,

    offset_table: OnceCell<HashMap<u64, u64>>,
}

impl<'a> Program<'a> {
    pub fn new(binary: &'a Binary) -> Option<Self> {
        let entries = Entries::new(binary.all_units()?);
        entries.has_types().then(|| Self {
            binary,
            catalog: Catalog::new(entries),
            is_at_fixed_address: !binary.is_position_independent(),
            globals: HashMap::default(),
            offset_table: OnceCell::new(),
        })
    }

    /// The variable that holds a linked address.
    pub fn global_at(&mut self, address: u64) -> Option<Global> {
        let variables = &self.catalog.index.variables;
        let described =
            variables[..variables.partition_point(|it| it.0 <= address)].last().map(|it| it.0);
        let binary = self.binary;
        let starts = described.into_iter().chain(
            std::iter::once_with(|| Some(binary.data_objects().at(address)?.address)).flatten(),
        );
        starts.filter_map(|start| self.global(start)).find(|it| address - it.address < it.size)
    }

    /// What a global variable is called, and the source file that defines it.
    pub fn global_name(&self, address: u64) -> (String, String) {
        let index = &self.catalog.index;
        let die = self.globals.get(&address).and_then(|global| (*global)?.die);
        let symbol = || Some(readable(self.binary.data_objects().at(address)?.name));
        let name = die.and_then(|die| index.qualified_name(die)).or_else(symbol);
        let name = name.unwrap_or_else(|| format!("[constant at {address:#x}]"));
        (name, die.map(|die| index.unit_name(die)).unwrap_or_default())
    }

    /// False for a function that is declared never to return.
    pub fn returns(&self, function: u64) -> bool {
        let index = &self.catalog.index;
        let says_so =
            |die| index.inherited(die, |_, entry| entry.attr_value(gimli::DW_AT_noreturn));
        index.function_at(function).and_then(says_so).is_none()
    }

    /// The address of this binary's own variable that an entry of the global offset table holds.
    pub fn offset_table_entry(&self, entry: u64) -> Option<u64> {
        let read = || {
            let file = self.binary.main.file();
            let symbols = file.dynamic_symbol_table()?;
            let entries = file.dynamic_relocations()?.filter_map(|(entry, relocation)| {
                let is_address = RelocationFlags::Elf { r_type: object::elf::R_X86_64_GLOB_DAT };
                let RelocationTarget::Symbol(symbol) = relocation.target() else { return None };
                let symbol =
                    symbols.symbol_by_index(symbol).ok().filter(|it| it.is_definition())?;
                (relocation.flags() == is_address).then_some((entry, symbol.address()))
            });
            Some(entries.collect())
        };
        self.offset_table.get_or_init(|| read().unwrap_or_default()).get(&entry).copied()
    }

    fn global(&mut self, address: u64) -> Option<Global> {
        if let Some(&known) = self.globals.get(&address) {
            return known;
        }
        let global = self.read_global(address);
        *self.globals.entry(address).or_insert(global)
    }

    /// A library's variable that an executable uses is copied into it, and only declared there.
    fn read_global(&mut self, address: u64) -> Option<Global> {
        let symbol = self.binary.data_objects().at(address).filter(|it| it.address == address);
        let variables = &self.catalog.index.variables;
        let here = variables[variables.partition_point(|it| it.0 < address)..].iter();
        let defined: Vec<_> = here.take_while(|it| it.0 == address).map(|it| it.1).collect();
        for die in defined {
            let ty = self.catalog.type_of(die);
            let size = self.catalog.types[ty].size;
            // The symbol also covers the elements of a flexible array.
            let is_open_ended = self.catalog.types.is_open_ended(ty);
            let size = match symbol {
                Some(symbol) if is_open_ended => symbol.size,
                _ => size,
            };
            if size > 0 {
                return Some(Global { address, size, ty, die: Some(die) });
            }
        }
        let (name, size) = symbol.map(|symbol| (readable(symbol.name), symbol.size))?;
        let declared = self.catalog.index.variables_declared(&name);
        let declared: Vec<_> = declared.into_iter().map(|die| self.catalog.type_of(die)).collect();
        let ty = declared.into_iter().find(|&ty| self.catalog.types[ty].size == size);
        Some(Global { address, size, ty: ty.unwrap_or(self.catalog.unknown), die: None })
    }
}
