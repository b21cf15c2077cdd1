//! Nim's `.ndi` tables of names. See `grammars/ndi.ebnf`.

use std::path::Path;

use bstr::ByteSlice;
use nom::bytes::complete::take_till1;
use nom::character::complete::{i32 as signed, tab, u32 as number};
use nom::combinator::all_consuming;
use nom::sequence::terminated;
use nom::{IResult, Parser};

use crate::error::{Error, Result, quoted};
use crate::mapping::names::generated_c::{Definition, FileTable, Generator, Unit};

/// The shortest suffix that makes a symbol of a name, `_m_1`. Rows with less are for variables.
const SHORTEST_SUFFIX: usize = 4;

struct Row<'a> {
    name: &'a [u8],
    symbol: &'a [u8],
    file: &'a [u8],
    line: u32,
}

pub fn detect(head: &[u8]) -> bool {
    rows(head).next().is_some_and(|(_, text)| row(text).is_ok())
}

pub fn read(path: &Path, text: &[u8]) -> Result<Unit> {
    let (mut files, mut definitions) = (FileTable::default(), Vec::new());
    for (number, text) in rows(text) {
        let (_, Row { name, symbol, file, line }) = row(text).map_err(|_| {
            let expected = "a name, a symbol, a file, a line and a column, separated by tabs";
            Error::new(format!("expected {expected}, found {}", quoted(text))).at_line(number)
        })?;
        if symbol.len() >= name.len() + SHORTEST_SUFFIX {
            definitions.push(Definition {
                symbol: symbol.to_str_lossy().into_owned(),
                name: Some(name.to_str_lossy().into_owned()),
                declared: (file != b"???").then(|| files.spot(&file.to_str_lossy(), line)),
                ..Definition::default()
            });
        }
    }
    let (path, files) = (path.into(), files.into_paths());
    Ok(Unit { path, generator: Generator::Nim, files, definitions, ..Unit::default() })
}

fn rows(text: &[u8]) -> impl Iterator<Item = (u64, &[u8])> {
    (1..).zip(text.lines().map(<[u8]>::trim_ascii)).filter(|(_, text)| !text.is_empty())
}

fn row(text: &[u8]) -> IResult<&[u8], Row<'_>, ()> {
    let field = || terminated(take_till1(|byte| byte == b'\t'), tab);
    all_consuming((field(), field(), field(), terminated(number, (tab, signed))))
        .map(|(name, symbol, file, line)| Row { name, symbol, file, line })
        .parse(text)
}
