//! The symbols of ELF files, and names for the stubs through which they call other files.

use foldhash::HashMap;
use object::{
    Architecture, Object, ObjectKind, ObjectSection, ObjectSymbol, ObjectSymbolTable,
    RelocationTarget, SectionFlags, SymbolKind,
};

use super::elf::Elf;
use super::go::GoTable;
use super::symbol_table::{Binding, Symbol, SymbolTable, SymbolTableBuilder};
use crate::io::files::read_whole;

/// The functions and assembly labels in `symbols`, and the stubs in `code`.
pub fn functions(symbols: &Elf, code: &Elf) -> SymbolTable {
    let mut table = SymbolTableBuilder::default();
    let is_function = |symbol: &object::Symbol, in_code| match symbol.kind() {
        SymbolKind::Text => true,
        SymbolKind::Unknown => in_code,
        _ => false,
    };
    add_symbols(&mut table, &symbols.file(), is_function);
    if !symbols.has_full_symbol_table() {
        mini_debug_info(code).inspect(|mini| add_symbols(&mut table, &mini.file(), is_function));
        for symbol in GoTable::of(code).iter().flat_map(GoTable::functions) {
            table.add(symbol, Binding::Global, symbol.address + symbol.size);
        }
    }
    add_stubs(&mut table, &code.file());
    table.build()
}

/// The file with the symbols that stripping took, which Fedora and Android keep inside a binary.
fn mini_debug_info(file: &Elf) -> Option<Elf> {
    let packed = Some(file.section(".gnu_debugdata")).filter(|it| !it.is_empty())?;
    Elf::new(&file.path, read_whole(lzma_rust2::XzReader::new(packed, false), 0).ok()?)
}

/// The variables and constants that have a size. Thread-local ones have no address.
pub fn data_objects(symbols: &Elf) -> SymbolTable {
    let mut table = SymbolTableBuilder::default();
    add_symbols(&mut table, &symbols.file(), |symbol, _| {
        symbol.kind() == SymbolKind::Data && symbol.size() != 0
    });
    table.build()
}

fn add_symbols(
    table: &mut SymbolTableBuilder,
    file: &object::File,
    wanted: impl Fn(&object::Symbol, bool) -> bool,
) {
    // In a kernel module every section starts at 0, and only `.text` has a known place.
    let placed = |section: &object::Section| {
        file.kind() != ObjectKind::Relocatable || section.name() == Ok(".text")
    };
    let sections: HashMap<_, _> = (file.sections().filter(placed))
        .map(|it| (it.index(), (is_code(&it), it.address().saturating_add(it.size()))))
        .collect();
    let thumb_bit = u64::from(file.architecture() == Architecture::Arm);
    let symbols =
        if file.symbol_table().is_some() { file.symbols() } else { file.dynamic_symbols() };
    for symbol in symbols {
        let section = symbol.section_index().and_then(|index| sections.get(&index));
        let Some(&(in_code, end)) = section.filter(|(in_code, _)| wanted(&symbol, *in_code)) else {
            continue;
        };
        let name = symbol.name_bytes().unwrap_or_default();
        if matches!(name, [] | [b'$', b'a' | b'd' | b't' | b'x'] | [b'$', _, b'.', ..]) {
            continue; // Arm marks the starts of code and data with these.
        }
        let binding = match (symbol.is_weak(), symbol.is_local()) {
            (true, _) => Binding::Weak,
            (_, true) => Binding::Local,
            _ => Binding::Global,
        };
        let address = symbol.address() & !(thumb_bit & u64::from(in_code));
        table.add(Symbol { name, address, size: symbol.size() }, binding, end);
    }
}

fn is_code(section: &object::Section) -> bool {
    matches!(section.flags(), SectionFlags::Elf { sh_flags, .. }
        if sh_flags.contains(object::elf::SHF_EXECINSTR))
}

/// Names each entry of a procedure linkage table after the slot that it jumps through. The order
/// of the relocations does not tell: linkers sort them and add sections such as `.plt.sec`.
fn add_stubs(table: &mut SymbolTableBuilder, file: &object::File) -> Option<()> {
    let slot_of = match file.architecture() {
        Architecture::X86_64 => x86_64_slot,
        Architecture::Aarch64 => aarch64_slot,
        _ => return None,
    };
    let imports = file.dynamic_symbol_table()?;
    // A slot for a function with a version for each processor has the chooser's address instead.
    let target = |relocation: object::Relocation| match relocation.target() {
        RelocationTarget::Symbol(index) => imports.symbol_by_index(index).ok(),
        _ => (imports.symbols())
            .filter(|it| {
                it.kind() == SymbolKind::Text && it.address().cast_signed() == relocation.addend()
            })
            .min_by_key(|it| it.name_bytes().map_or(usize::MAX, <[u8]>::len)),
    };
    let mut stubs = HashMap::default();
    let is_plt = |it: &object::Section| it.name().is_ok_and(|name| name.starts_with(".plt"));
    for section in file.sections().filter(is_plt) {
        let (code, start) = (section.data().unwrap_or_default(), section.address());
        let section_end = start.saturating_add(section.size());
        stubs.extend((0..code.len()).step_by(8).filter_map(|offset| {
            let address = start.wrapping_add(offset as u64);
            let limit = address.saturating_add(16).min(section_end);
            Some((slot_of(&code[offset..], address)?, (address, limit)))
        }));
    }
    for (slot, relocation) in file.dynamic_relocations()? {
        let Some(&(address, limit)) = stubs.get(&slot) else { continue };
        if let Some(import) = target(relocation).and_then(|symbol| symbol.name_bytes().ok()) {
            let symbol = Symbol { name: &[import, b"@plt"].concat(), address, size: 0 };
            table.add(symbol, Binding::Global, limit);
        }
    }
    Some(())
}

/// The slot in `[endbr64] [bnd] jmp *slot(%rip)`.
fn x86_64_slot(code: &[u8], address: u64) -> Option<u64> {
    let jump = code.strip_prefix(&[0xf3, 0x0f, 0x1e, 0xfa]).unwrap_or(code);
    let jump = jump.strip_prefix(&[0xf2]).unwrap_or(jump);
    let (distance, rest) = jump.strip_prefix(&[0xff, 0x25])?.split_first_chunk()?;
    let next_instruction = address.wrapping_add((code.len() - rest.len()) as u64);
    Some(next_instruction.wrapping_add_signed(i32::from_le_bytes(*distance).into()))
}

/// The slot in `[bti c] adrp x16, page; ldr x17, [x16, offset]`.
fn aarch64_slot(code: &[u8], address: u64) -> Option<u64> {
    let load = code.strip_prefix(&0xd503_245f_u32.to_le_bytes()).unwrap_or(code);
    let words = u64::from_le_bytes(*load.first_chunk()?);
    let (adrp, ldr) = (words as u32, (words >> 32) as u32);
    if adrp & 0x9f00_001f != 0x9000_0010 || ldr & 0xffc0_03ff != 0xf940_0211 {
        return None;
    }
    let pages = (adrp << 8) as i32 >> 13 << 2 | (adrp >> 29 & 3) as i32;
    let here = address.wrapping_add((code.len() - load.len()) as u64);
    let page = (here & !0xfff).wrapping_add_signed(i64::from(pages) << 12);
    Some(page + u64::from(ldr >> 10 & 0xfff) * 8)
}
