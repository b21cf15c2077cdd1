//! What Android's simpleperf adds to a recording: the names of events, and the symbols of each file.

use bstr::ByteSlice;
use nom::Parser;
use nom::bytes::complete::{take, take_until};
use nom::combinator::{cond, opt};
use nom::multi::{length_count, length_data, many0};
use nom::number::complete::{le_u32, le_u64};
use nom::sequence::terminated;
use prost::Message;

use super::Parsed;
use crate::debuginfo::{Binding, Symbol, SymbolTable, SymbolTableBuilder};

const KERNEL_MODULE: u32 = 1;
const ELF_FILE: u32 = 2;
const DEX_FILE: u32 = 3;

/// `FileFeature` of simpleperf's `record_file.proto`.
#[derive(Clone, PartialEq, Message)]
struct File {
    #[prost(bytes, tag = "1")]
    path: Vec<u8>,
    #[prost(uint32, tag = "2")]
    kind: u32,
    #[prost(uint64, tag = "3")]
    first_address: u64,
    #[prost(message, repeated, tag = "4")]
    symbols: Vec<FileSymbol>,
    #[prost(message, optional, tag = "6")]
    in_file: Option<Offset>,
    #[prost(message, optional, tag = "7")]
    in_module: Option<Offset>,
}

#[derive(Clone, PartialEq, Message)]
struct FileSymbol {
    #[prost(uint64, tag = "1")]
    address: u64,
    #[prost(uint32, tag = "2")]
    size: u32,
    #[prost(bytes, tag = "3")]
    name: Vec<u8>,
}

/// Where the first address lies.
#[derive(Clone, PartialEq, Message)]
struct Offset {
    #[prost(uint64, tag = "1")]
    bytes: u64,
}

/// What the addresses of a file's symbols are.
#[derive(Clone, Copy, Debug)]
enum Addresses {
    AtRunTime,
    /// Offsets in the file, plus this.
    InFile(u64),
    /// Offsets in the mapping, plus this.
    InMapping(u64),
}

/// The symbols of one file that samples fell in.
pub struct StoredSymbols {
    table: SymbolTable,
    addresses: Addresses,
}

impl StoredSymbols {
    /// The symbol at an address in a mapping that has this start and this offset in the file.
    pub fn name(&self, address: u64, start: u64, file_offset: u64) -> Option<&[u8]> {
        let inside = address.wrapping_sub(start);
        let listed = match self.addresses {
            Addresses::AtRunTime => address,
            Addresses::InFile(bias) => inside.wrapping_add(file_offset).wrapping_add(bias),
            Addresses::InMapping(bias) => inside.wrapping_add(bias),
        };
        Some(self.table.at(listed)?.name)
    }

    fn of(file: File) -> (String, Self) {
        let path = file.path.to_str_lossy().into_owned();
        let bias =
            |offset: Option<Offset>| offset.map(|it| file.first_address.wrapping_sub(it.bytes));
        let addresses = match file.kind {
            ELF_FILE if is_of_java_methods(&path) => Addresses::AtRunTime,
            ELF_FILE => bias(file.in_file)
                .map_or(Addresses::InMapping(file.first_address), Addresses::InFile),
            KERNEL_MODULE => Addresses::InMapping(bias(file.in_module).unwrap_or(0)),
            DEX_FILE => Addresses::InFile(0),
            _ => Addresses::AtRunTime,
        };
        let mut table = SymbolTableBuilder::default();
        for FileSymbol { address, size, name } in &file.symbols {
            let symbol = Symbol { name, address: *address, size: u64::from(*size) };
            table.add(symbol, Binding::Global, address.saturating_add(symbol.size.max(1)));
        }
        (path, Self { table: table.build(), addresses })
    }
}

/// Whether simpleperf made a file of the code that Android's runtime compiled.
fn is_of_java_methods(path: &str) -> bool {
    ["jit_app_cache", "jit_zygote_cache", "JIT app cache", "JIT zygote cache", "/TemporaryFile"]
        .iter()
        .any(|it| path.contains(it))
}

/// The files in the feature `FILE2`, by path.
pub fn files(input: &[u8]) -> Parsed<'_, Vec<(String, StoredSymbols)>> {
    many0(length_data(le_u32).map_opt(|it| File::decode(it).ok()).map(StoredSymbols::of))
        .parse(input)
}

/// The same of the older feature `FILE`.
pub fn older_files(input: &[u8]) -> Parsed<'_, Vec<(String, StoredSymbols)>> {
    many0(length_data(le_u32).and_then(older_file).map(StoredSymbols::of)).parse(input)
}

fn older_file(input: &[u8]) -> Parsed<'_, File> {
    let symbol = (le_u64, le_u32, text).map(|(address, size, name)| FileSymbol {
        address,
        size,
        name: name.into(),
    });
    let (input, (path, kind, first_address, symbols)) =
        (text, le_u32, le_u64, length_count(le_u32, symbol)).parse(input)?;
    let (input, offset) =
        cond(matches!(kind, ELF_FILE | KERNEL_MODULE), opt(le_u64)).parse(input)?;
    let offset = offset.flatten().filter(|&bytes| bytes != u64::MAX).map(|bytes| Offset { bytes });
    Ok((
        input,
        File {
            path: path.into(),
            kind,
            first_address,
            symbols,
            in_file: offset.clone(),
            in_module: offset,
        },
    ))
}

/// The names in the feature `META_INFO`, each with the type and the config of its event.
pub fn event_names(input: &[u8]) -> Vec<(String, (u32, u64))> {
    let pairs = many0((text, text)).parse(input).map(|(_, pairs)| pairs).unwrap_or_default();
    let lists = pairs.into_iter().filter(|(key, _)| key == b"event_type_info");
    let event = |line: &[u8]| {
        let mut fields = line.to_str().ok()?.rsplitn(3, ',');
        let (config, kind) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        Some((fields.next()?.to_owned(), (kind, config)))
    };
    lists.flat_map(|(_, list)| list.lines()).filter_map(event).collect()
}

fn text(input: &[u8]) -> Parsed<'_, &[u8]> {
    terminated(take_until("\0"), take(1_usize)).parse(input)
}
