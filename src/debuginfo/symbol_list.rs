//! Lists of symbols as text: kallsyms, System.map and the output of `nm`.
//! See `grammars/symbol-lists.ebnf`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use bstr::ByteSlice;
use nom::character::complete::{anychar, space1};
use nom::combinator::{rest, verify};
use nom::sequence::terminated;
use nom::{IResult, Parser};

use super::symbol_table::{Binding, Symbol, SymbolTable, SymbolTableBuilder};
use crate::io::consulted::note_read;
use crate::io::files::read_file;
use crate::io::parsers::hex_number;
use crate::paths::object_name;

/// The symbols that mark the parts of a program or kernel, and are no functions.
const LANDMARKS: [&str; 5] = ["_text", "_stext", "_etext", "_edata", "etext"];

/// The functions in a list, which must have at least one.
#[derive(Debug)]
pub struct SymbolList {
    pub path: PathBuf,
    /// By the kernel module that has them. Those of a program or of the kernel itself are under
    /// the empty name.
    tables: BTreeMap<Vec<u8>, SymbolTable>,
    landmarks: [Option<u64>; LANDMARKS.len()],
}

struct Entry<'a> {
    symbol: Symbol<'a>,
    kind: char,
    module: Option<&'a [u8]>,
}

impl SymbolList {
    /// Nothing if the file is no such list, or its addresses were hidden.
    pub fn read(path: &Path) -> Option<Self> {
        Self::parse(path, &path.is_file().then(|| read_file(path).ok())??)
            .inspect(|_| note_read(path))
    }

    /// Like [`Self::read`], for the content of a file.
    pub fn parse(path: &Path, text: &[u8]) -> Option<Self> {
        let lines = text.lines();
        let mut entries: Vec<_> =
            lines.filter_map(|line| entry(line.trim_ascii()).ok()).map(|it| it.1).collect();
        entries.sort_by_key(|entry| entry.symbol.address);

        let mut tables = BTreeMap::<_, SymbolTableBuilder>::new();
        let mut landmarks = [None; LANDMARKS.len()];
        let mut in_code = true;
        for (index, &Entry { symbol, kind, module }) in entries.iter().enumerate() {
            // `W` does not say what a symbol is, so it is taken to be like those before it.
            in_code =
                matches!(kind, 'T' | 't' | 'i') || in_code && matches!(kind, 'W' | 'w' | 'A' | 'a');
            let landmark = LANDMARKS.iter().position(|name| name.as_bytes() == symbol.name);
            if let Some(landmark) = landmark
                && module.is_none()
            {
                landmarks[landmark] = Some(symbol.address);
            } else if in_code
                && symbol.address != 0
                && let Some(binding) = function_binding(kind)
            {
                // A function ends where any later symbol starts, data included.
                let next = entries.get(index + 1).map(|next| next.symbol.address);
                let later = next.filter(|&next| next > symbol.address).or_else(|| {
                    let after = entries.partition_point(|it| it.symbol.address <= symbol.address);
                    Some(entries.get(after)?.symbol.address)
                });
                let limit = later.unwrap_or((symbol.address | 0xfff).saturating_add(1));
                tables.entry(module).or_default().add(symbol, binding, limit);
            }
        }
        let build = |(module, table): (Option<&[u8]>, SymbolTableBuilder)| {
            (module.unwrap_or_default().to_vec(), table.build())
        };
        let list = Self {
            path: path.to_owned(),
            tables: tables.into_iter().map(build).collect(),
            landmarks,
        };
        (!list.tables.is_empty()).then_some(list)
    }

    /// The functions of a kernel module, or with an empty name, all others.
    pub fn functions(&self, module: &str) -> &SymbolTable {
        static NONE: LazyLock<SymbolTable> = LazyLock::new(SymbolTable::default);
        self.tables.get(module.as_bytes()).unwrap_or(&NONE)
    }

    /// Whether its file is called like an object, with an ending such as `.nm` added.
    pub fn is_named_after(&self, object_path: &str) -> bool {
        self.path.file_stem().is_some_and(|stem| stem == object_name(object_path))
    }

    /// The address of a symbol such as `_text`.
    pub fn landmark(&self, name: &str) -> Option<u64> {
        self.landmarks[LANDMARKS.iter().position(|landmark| *landmark == name)?]
    }

    pub fn is_of_kernel(&self) -> bool {
        self.landmark("_stext").is_some()
    }
}

/// Nothing if nm's letter is not that of a function.
fn function_binding(kind: char) -> Option<Binding> {
    match kind {
        'T' => Some(Binding::Global),
        't' | 'i' => Some(Binding::Local),
        'W' | 'w' => Some(Binding::Weak),
        _ => None,
    }
}

fn entry(line: &[u8]) -> IResult<&[u8], Entry<'_>, ()> {
    let number = || terminated(hex_number, space1);
    let kind = || terminated(verify(anychar, char::is_ascii_alphabetic), space1);
    let size_and_kind = kind().map(|kind| (0, kind)).or((number(), kind()));
    let (line, (address, (size, kind), name)) = (number(), size_and_kind, rest).parse(line)?;
    // After a tab, kallsyms has `[module]` and `nm -l` has a place in the source.
    let (name, after) = name.split_once_str("\t").unwrap_or((name, b""));
    let module = after.strip_prefix(b"[").and_then(|rest| rest.strip_suffix(b"]"));
    let symbol = Symbol { name: name.trim_ascii_end(), address, size };
    Ok((line, Entry { symbol, kind, module }))
}
