//! One script: whether it is the one that ran, and the declaration of each function in it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::code::Code;
use super::declaration::{Declaration, TOP_LEVEL};
use super::nim;
use super::source_map::{self, ScriptMap};
use super::sources::Sources;
use super::syntax::{ANONYMOUS, Dialect};
use super::text::{LineColumn, Text};
use super::trace::Tracer;
use super::urls::script_path;
use super::v8_symbol::{Position, V8Function};
use crate::io::files::read_source;
use crate::mapping::names::name::{Language, SourceLine};
use crate::mapping::names::paths::local;
use crate::options::MapOptions;

/// A file is from another build if more than one in this many of its places do not fit.
const MISFITS_ONE_IN: usize = 8;
/// How many mappings are compared with the script.
const SAMPLED_MAPPINGS: usize = 512;

pub struct Script {
    /// Its path where the profile was recorded.
    file: String,
    content: Content,
    /// V8 counts a byte order mark as a column, except in an ES module.
    first_line_indent: u32,
    pub sources: Option<Sources>,
    /// The map that was applied, or found unfit.
    pub judged_map: Option<PathBuf>,
    pub fault: Option<Fault>,
}

enum Content {
    Parsed(Code),
    /// The output of `nim js`, which needs no map.
    Nim(Code),
    /// The file on this machine is not the one that ran.
    Outdated,
    /// It is missing, or cannot be parsed.
    Unknown,
}

/// Why a script or its map is not used, in words for the user.
pub enum Fault {
    UnreadableMap(String),
    OtherBuild(String),
}

impl Script {
    /// Reads the script that V8 calls `url` and its map, and checks them against its functions.
    /// A map that the user named comes first.
    pub fn open(
        url: &str,
        functions: &[V8Function],
        named: Option<Arc<ScriptMap>>,
        options: &MapOptions,
    ) -> Self {
        let path = local(&script_path(url), options);
        let Some(named) = named else { return Self::read(url, &path, None, functions) };
        let copy = if named.script.is_file() { named.script.clone() } else { path.clone() };
        let script = Self::read(url, &copy, Some(named), functions);
        if script.fault.is_none() || copy == path || !path.is_file() {
            return script;
        }
        // The named map may be that of a namesake, such as another `index.js`.
        let own = Self::read(url, &path, None, functions);
        if own.fault.is_none() { own } else { script }
    }

    /// A script of which only the name is known.
    pub fn unread(url: &str) -> Self {
        let (file, content) = (script_path(url), Content::Unknown);
        Self { file, content, first_line_indent: 0, sources: None, judged_map: None, fault: None }
    }

    fn read(
        url: &str,
        path: &Path,
        named: Option<Arc<ScriptMap>>,
        functions: &[V8Function],
    ) -> Self {
        let file = script_path(url);
        let bytes = if url.starts_with("node:") { None } else { read_source(path) };
        let linked = match (&named, &bytes) {
            (None, Some(bytes)) => source_map::read_from_script(path, bytes),
            _ => Ok(None),
        };
        let fault = linked
            .as_ref()
            .err()
            .map(|it| Fault::UnreadableMap(format!("{it}; the map is not used")));
        let map = named.or(linked.ok().flatten().map(Arc::new));

        let dialect = Dialect::of(&file).unwrap_or(Dialect::JAVASCRIPT);
        let code = bytes.and_then(|bytes| Code::parse(Text::from_bytes(bytes), dialect));
        let counts_mark = code.is_some() && file == url && has_byte_order_mark(path);
        let mut script = Self {
            content: match code {
                Some(code) if nim::is_generated(&code.text) => Content::Nim(code),
                Some(code) => Content::Parsed(code),
                None => Content::Unknown,
            },
            first_line_indent: counts_mark.into(),
            judged_map: map.as_ref().map(|map| map.path.clone()),
            sources: map.map(|map| Sources::new(map, &file)),
            fault,
            file,
        };
        script.check(path, functions);
        script
    }

    /// Drops the text or the map if it is from another build.
    fn check(&mut self, path: &Path, functions: &[V8Function]) {
        let (Content::Parsed(code) | Content::Nim(code)) = &self.content else { return };
        let has_place = |it: &&V8Function| !it.is_top_level() && it.position.column > 0;
        let is_stray =
            |it: &&V8Function| code.compiled_at(self.place(it.position), it.name).is_none();
        let strays: Vec<_> = functions.iter().filter(has_place).filter(is_stray).collect();
        let unused = self.judged_map.as_deref().unwrap_or(path).display();
        if strays.len() * MISFITS_ONE_IN > functions.len() {
            let Position { script, line, column } = strays[0].position;
            self.fault = Some(Fault::OtherBuild(format!(
                "{unused} is not used: it is from another build than the profile \
                 (no such function starts at {script}:{line}:{column})"
            )));
            (self.content, self.sources) = (Content::Outdated, None);
        } else if matches!(self.content, Content::Nim(_)) {
            self.sources = None;
        } else if self.sources.as_ref().is_some_and(|it| !describes(&it.map, &code.text)) {
            let text =
                format!("{unused} is not used: it is from another build than {}", path.display());
            (self.fault, self.sources) = (Some(Fault::OtherBuild(text)), None);
        }
    }

    fn place(&self, Position { line, column, .. }: Position) -> LineColumn {
        let indent = if line == 1 { self.first_line_indent } else { 0 };
        LineColumn { line: line.saturating_sub(1), column: column.saturating_sub(1 + indent) }
    }

    /// The best that is known of a function: its declaration in a source, or else in the script.
    pub fn declaration(&self, function: V8Function, options: &MapOptions) -> Declaration {
        let tracer = self.sources.as_ref().map(|sources| Tracer { sources, options });
        if function.is_top_level() {
            let own = || Declaration::new(TOP_LEVEL.into(), &self.file, None, Language::JavaScript);
            return tracer.and_then(Tracer::top_level).unwrap_or_else(own);
        }
        let place = self.place(function.position);
        let name = if function.name.is_empty() { ANONYMOUS } else { function.name };
        let as_given = Declaration::new(name.into(), &self.file, Some(place), Language::JavaScript);
        let (code, is_nim) = match &self.content {
            _ if function.position.column == 0 => return as_given,
            Content::Outdated => return Declaration { is_outdated: true, ..as_given },
            Content::Unknown => {
                return tracer
                    .and_then(|it| it.trace_place(place, function.name))
                    .unwrap_or(as_given);
            }
            Content::Parsed(code) => (code, false),
            Content::Nim(code) => (code, true),
        };
        let Some(compiled) = code.compiled_at(place, function.name) else {
            return Declaration { is_outdated: true, ..as_given };
        };
        if is_nim {
            let in_script = || Declaration { name: nim::demangle(name), ..as_given };
            return nim::declaration(&code.text, place.line, name).unwrap_or_else(in_script);
        }
        let definition = compiled.definition;
        if let Some(traced) = tracer.and_then(|it| it.trace(code, definition)) {
            return compiled.declaration(traced);
        }
        // V8 infers a name for some functions that have none.
        if !function.name.is_empty() && code.outline.name_offset(definition).is_none() {
            return as_given;
        }
        compiled.declaration(code.declaration(definition, &self.file, Language::JavaScript))
    }

    /// Whether a line, counted from 1, is known to hold code of a function.
    pub fn has_line(&self, function: V8Function, line: u32) -> bool {
        let (Content::Parsed(code) | Content::Nim(code)) = &self.content else { return false };
        let start = LineColumn { line: line.saturating_sub(1), column: 0 };
        let (Some(offset), Some(text)) = (code.text.offset(start), code.text.line(start.line))
        else {
            return false;
        };
        let end = offset + text.len();
        if function.is_top_level() {
            return code
                .outline
                .around(offset)
                .is_none_or(|it| it.start == offset || it.end <= end);
        }
        let compiled = code.compiled_at(self.place(function.position), function.name);
        compiled.is_some_and(|it| it.definition.start < end && offset < it.definition.end)
    }

    /// The source's file and place for a position in the script. Without a column, the whole line
    /// must come from one line.
    pub fn origin(&self, position: Position, options: &MapOptions) -> Option<(SourceLine, u32)> {
        let place = self.place(position);
        if let Content::Nim(code) = &self.content {
            return nim::origin(&code.text, place.line).map(|line| (line, 1));
        }
        let sources = self.sources.as_ref()?;
        let mapping = if position.column > 0 {
            sources.map.covering(place)?
        } else {
            let mut line =
                sources.map.between(place, LineColumn { line: position.line, column: 0 });
            let first = line.next()?;
            line.all(|it| (it.source, it.original.line) == (first.source, first.original.line))
                .then_some(first)?
        };
        let source =
            sources.get(mapping.source, options).filter(|it| it.changed_file().is_none())?;
        let LineColumn { line, column } = mapping.original;
        Some((SourceLine { file: source.file.clone(), line: line + 1 }, column + 1))
    }
}

/// Whether a map's places are in a script's lines, and not in the middle of its words.
fn describes(map: &ScriptMap, script: &Text) -> bool {
    let splits_word = |offset: usize| {
        let around = script.as_str().as_bytes().get(offset.wrapping_sub(1)..offset + 1);
        around.is_some_and(|bytes| bytes.iter().all(u8::is_ascii_alphabetic))
    };
    let offsets: Vec<_> =
        map.sample(SAMPLED_MAPPINGS).map(|it| script.offset(it.generated)).collect();
    let misfits = offsets.iter().filter(|offset| offset.is_none_or(splits_word)).count();
    misfits * MISFITS_ONE_IN <= offsets.len()
}

fn has_byte_order_mark(path: &Path) -> bool {
    let mut start = [0; 3];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == "\u{feff}".as_bytes()
}
