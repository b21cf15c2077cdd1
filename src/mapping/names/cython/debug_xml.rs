//! The XML that `cython --gdb` writes. See `grammars/cython-debug.ebnf`.

use std::collections::BTreeSet;
use std::path::Path;

use bstr::ByteSlice;
use foldhash::HashMap;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::declarations::{Sources, is_source};
use crate::demangle::cython::{Scopes, anonymous_name};
use crate::error::{Error, Result};
use crate::mapping::names::generated_c::{Definition, FileTable, Generator, Marker, Spot, Unit};
use crate::paths::file_name;

/// Functions that Cython adds. Their lines count from the start of a template, not of the module.
const ADDED_FUNCTIONS: &[&str] = &["__reduce_cython__", "__setstate_cython__", "__pyx_unpickle_"];

pub fn detect(head: &[u8]) -> bool {
    head.trim_ascii_start().starts_with(b"<") && head.contains_str("<cython_debug")
}

pub fn read(path: &Path, text: &[u8]) -> Result<Unit> {
    let text = text.to_str_lossy();
    let mut reader = Reader::from_str(&text);
    let unit = Unit { path: path.into(), generator: Generator::Cython, ..Unit::default() };
    let mut module = Module { unit, files: FileTable::default(), source: String::new() };
    let mut read_all = || loop {
        match reader.read_event().map_err(malformed)? {
            Event::Start(element) | Event::Empty(element) => module.element(&element)?,
            Event::End(element) if element.name().0 == "cython_debug" => return Ok(()),
            Event::Eof => return Err(Error::new("the XML is cut short; run `cython --gdb` again")),
            _ => {}
        }
    };
    read_all().map_err(|error: Error| {
        let before = text.as_bytes().iter().take(reader.buffer_position() as usize);
        error.at_line(before.filter(|&&byte| byte == b'\n').count() as u64 + 1)
    })?;

    let Module { mut unit, files, .. } = module;
    unit.markers.sort_by_key(|marker| (marker.at, marker.spot.is_some()));
    unit.files = files.into_paths();
    find_declaring_files(&mut unit);
    Ok(unit)
}

/// The XML gives a function only a line, which may be of a file that the module includes.
fn find_declaring_files(unit: &mut Unit) {
    let mut files_with_line = HashMap::<u32, BTreeSet<u32>>::default();
    for spot in unit.markers.iter().filter_map(|marker| marker.spot) {
        files_with_line.entry(spot.line).or_default().insert(spot.file);
    }
    let sources = Sources::new(unit);
    let declaration = |definition: &Definition| {
        let in_module = definition.declared?;
        let name = definition.name.as_deref().unwrap_or_default();
        let mut spots = match files_with_line.get(&in_module.line) {
            Some(files) => files.iter().map(|&file| Spot { file, ..in_module }).collect(),
            None => vec![in_module],
        };
        // The others are cimported, or are Cython's own, whose lines are those of its templates.
        let is_own = name.strip_prefix(&unit.module).is_some_and(|rest| rest.starts_with('.'));
        spots.retain(|&spot| {
            let file = &unit.files[spot.file as usize];
            (is_own && is_source(file) || file.ends_with(".pxd")) && sources.may_declare(spot, name)
        });
        if let [only] = spots[..] { Some(only) } else { None }
    };
    let declarations: Vec<_> = unit.definitions.iter().map(declaration).collect();
    for (definition, declared) in unit.definitions.iter_mut().zip(declarations) {
        definition.declared = declared;
    }
}

/// A function's name as the C would give it. The XML has those that Cython made up.
fn source_name(qualified: &str, symbol: &str) -> Option<String> {
    if qualified.contains(".__pyx_fuse") {
        return Scopes::default().parse(symbol).map(|parsed| parsed.name);
    }
    if symbol.contains("lambda_funcdef_") || qualified.ends_with(".genexpr") {
        return Some(anonymous_name(qualified));
    }
    Some(match qualified.strip_suffix(']').and_then(|it| it.split_once('[')) {
        Some((name, types)) => format!("{name} ({types})"),
        None => qualified.to_owned(),
    })
}

struct Module {
    unit: Unit,
    files: FileTable,
    source: String,
}

impl Module {
    fn element(&mut self, element: &BytesStart) -> Result<()> {
        let attribute = |name| attribute(element, name);
        // `Arguments` holds an element named after each argument, which has no attributes.
        match element.name().0 {
            _ if element.attributes().next().is_none() => {}
            "Module" => {
                self.unit.module = attribute("module_name")?;
                self.unit.generated = file_name(&attribute("c_filename")?).into();
                self.source = attribute("filename")?;
            }
            "Function" if attribute("is_initmodule_function")?.is_empty() => {
                let name = attribute("qualified_name")?;
                let spot = self.files.spot(&self.source, line_number(&attribute("lineno")?)?);
                let is_added = ADDED_FUNCTIONS.iter().any(|added| name.contains(added));
                for symbol in [attribute("cname")?, attribute("pf_cname")?] {
                    let (name, declared) =
                        (source_name(&name, &symbol), (!is_added).then_some(spot));
                    let definition = Definition { symbol, name, declared, ..Definition::default() };
                    self.unit
                        .definitions
                        .extend(Some(definition).filter(|it| !it.symbol.is_empty()));
                }
            }
            "LineNumber" => {
                let spot = match &*attribute("src_path")? {
                    "" => self.files.spot(&self.source, line_number(&attribute("cython_lineno")?)?),
                    file => self.files.spot(file, line_number(&attribute("src_lineno")?)?),
                };
                for line in attribute("c_linenos")?.split_ascii_whitespace() {
                    let at = line_number(line)?;
                    let end = Marker { at: at.saturating_add(1), spot: None };
                    self.unit.markers.extend([Marker { at, spot: Some(spot) }, end]);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// An attribute's value, or nothing.
fn attribute(element: &BytesStart, name: &str) -> Result<String> {
    let Some(found) = element.try_get_attribute(name).map_err(malformed)? else {
        return Ok(String::new());
    };
    Ok(found.normalized_value(XmlVersion::Implicit1_0).map_err(malformed)?.into_owned())
}

fn line_number(text: &str) -> Result<u32> {
    text.parse().map_err(|_| Error::new(format!("expected a line number, found `{text}`")))
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("malformed XML: {cause}"))
}
