//! Source maps as ECMA-426 defines them, in a file of their own or inside the script.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use bstr::ByteSlice;
use data_url::DataUrl;
use sourcemap::{DecodedMap, SourceMap, Token};

use super::text::LineColumn;
use super::urls::linked_file;
use crate::error::{Error, Result};
use crate::io::files::read_source;
use crate::io::parsers::json_error;
use crate::mapping::names::paths::{absolute, resolve};
use crate::paths::file_name;

/// A source map, and where it and its script lie on this machine.
pub struct ScriptMap {
    pub path: PathBuf,
    pub script: PathBuf,
    map: SourceMap,
    /// For each source, the indices from its first mapping to its last.
    spans: OnceLock<Vec<Range<usize>>>,
}

/// A place in the script, and the place in a source that it was made from.
#[derive(Clone, Copy)]
pub struct Mapping<'a> {
    pub generated: LineColumn,
    pub source: u32,
    pub original: LineColumn,
    /// The identifier that stood there.
    pub name: Option<&'a str>,
}

impl Mapping<'_> {
    /// Bundlers tie what they wrap a module in to that place, whatever stands there.
    pub fn is_at_source_start(&self) -> bool {
        self.original == LineColumn::default()
    }
}

pub fn detect(text: &[u8]) -> bool {
    let start = text.trim_ascii_start();
    (start.starts_with(b"{") || start.starts_with(b")]}"))
        && ["\"version\"", "\"sources\"", "\"mappings\""].iter().all(|key| text.contains_str(key))
}

pub fn read(path: &Path, text: &[u8]) -> Result<ScriptMap> {
    let map = decode(text)?;
    let beside = absolute(&path.with_extension(""));
    // webpack's `file` starts at the folder of all outputs, not at the map's.
    let script = match map.get_file().map(file_name) {
        Some(name) if !name.is_empty() && !beside.is_file() => resolve(path, name),
        _ => beside,
    };
    Ok(ScriptMap { path: path.into(), script, map, spans: OnceLock::new() })
}

/// The map that a script names in its `sourceMappingURL` comment, if it has one.
pub fn read_from_script(script: &Path, text: &[u8]) -> Result<Option<ScriptMap>> {
    let Some(url) = link(text) else { return Ok(None) };
    let (path, text) = if let Ok(data) = DataUrl::process(url) {
        let cause = "its inline source map is not valid base64";
        let (text, _) = data.decode_to_vec().map_err(|_| Error::new(cause).in_file(script))?;
        (script.to_owned(), text)
    } else {
        let found =
            linked_file(script, url).and_then(|path| Some((path.clone(), read_source(&path)?)));
        let cause = || format!("its source map {url} is not found");
        found.ok_or_else(|| Error::new(cause()).in_file(script))?
    };
    let map = decode(&text).map_err(|error| error.in_file(&path))?;
    Ok(Some(ScriptMap { path, script: absolute(script), map, spans: OnceLock::new() }))
}

/// The URL in the last `sourceMappingURL` comment that no code follows.
fn link(script: &[u8]) -> Option<&str> {
    for line in script.rsplit_str("\n").map(<[u8]>::trim_ascii) {
        let is_comment =
            line.starts_with(b"//") || line.starts_with(b"/*") && line.ends_with(b"*/");
        if let Some((before, url)) = line.rsplit_once_str("sourceMappingURL=") {
            let marks = ["//#", "//@", "/*#", "/*@"];
            let is_link = marks.iter().any(|mark| before.trim_ascii_end().ends_with_str(mark));
            let is_in_string = !is_comment && url.find_byteset("\"'`").is_some();
            if is_link && !is_in_string {
                let url = url.to_str().ok()?.trim_end_matches("*/").trim();
                return (!url.is_empty()).then_some(url);
            }
        }
        if !is_comment && !line.is_empty() {
            break;
        }
    }
    None
}

fn decode(text: &[u8]) -> Result<SourceMap> {
    let map = sourcemap::decode_slice(text).and_then(|decoded| match decoded {
        DecodedMap::Regular(map) => Ok(map),
        DecodedMap::Index(index) => index.flatten(),
        DecodedMap::Hermes(map) => Ok(SourceMap::clone(&map)),
    });
    map.map_err(|error| match error {
        sourcemap::Error::BadJson(error) => json_error(error),
        error => Error::new(format!("not a valid source map: {error}")),
    })
}

impl ScriptMap {
    pub fn source_count(&self) -> u32 {
        self.map.get_source_count()
    }

    /// A source's URL, after the `sourceRoot`. A null source has none.
    pub fn source_url(&self, source: u32) -> Option<&str> {
        self.map.get_source(source).filter(|url| !url.is_empty() && !url.ends_with('/'))
    }

    pub fn source_content(&self, source: u32) -> Option<&str> {
        self.map.get_source_contents(source)
    }

    pub fn mappings(&self) -> impl Iterator<Item = Mapping<'_>> {
        self.map.tokens().filter_map(mapping)
    }

    pub fn mappings_into(&self, source: u32) -> impl Iterator<Item = Mapping<'_>> {
        let span = self.spans.get_or_init(|| self.find_spans()).get(source as usize);
        let indices = span.cloned().unwrap_or_default();
        indices.filter_map(|index| self.get(index)).filter(move |it| it.source == source)
    }

    fn find_spans(&self) -> Vec<Range<usize>> {
        let mut spans = vec![0..0; self.source_count() as usize];
        for (index, token) in self.map.tokens().enumerate() {
            if let Some(span) = spans.get_mut(token.get_src_id() as usize) {
                *span = if span.end == 0 { index } else { span.start }..index + 1;
            }
        }
        spans
    }

    fn get(&self, index: usize) -> Option<Mapping<'_>> {
        mapping(self.map.get_token(index)?)
    }

    /// About `count` mappings from all over the script.
    pub fn sample(&self, count: usize) -> impl Iterator<Item = Mapping<'_>> {
        let total = self.map.get_token_count() as usize;
        (0..total).step_by(total / count + 1).filter_map(|index| self.get(index))
    }

    /// The mappings from one place in the script up to another.
    pub fn between(
        &self,
        start: LineColumn,
        end: LineColumn,
    ) -> impl DoubleEndedIterator<Item = Mapping<'_>> {
        (self.count_before(start)..self.count_before(end)).filter_map(|index| self.get(index))
    }

    /// The mapping that starts at a place in the script.
    pub fn at(&self, place: LineColumn) -> Option<Mapping<'_>> {
        self.covering(place).filter(|mapping| mapping.generated == place)
    }

    /// The last mapping in a line of the script, up to a column.
    pub fn covering(&self, place: LineColumn) -> Option<Mapping<'_>> {
        let after = LineColumn { column: place.column.saturating_add(1), ..place };
        let last = self.get(self.count_before(after).checked_sub(1)?)?;
        (last.generated.line == place.line).then_some(last)
    }

    fn count_before(&self, place: LineColumn) -> usize {
        let (mut low, mut high) = (0, self.map.get_token_count() as usize);
        while low < high {
            let middle = low.midpoint(high);
            let token = self.map.get_token(middle);
            if token.is_some_and(|it| it.get_dst() < (place.line, place.column)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }
}

fn mapping(token: Token<'_>) -> Option<Mapping<'_>> {
    // The decoder lets a negative number wrap around.
    let is_valid = token.has_source() && token.get_src_line().max(token.get_src_col()) < 1 << 31;
    is_valid.then(|| Mapping {
        generated: LineColumn { line: token.get_dst_line(), column: token.get_dst_col() },
        source: token.get_src_id(),
        original: LineColumn { line: token.get_src_line(), column: token.get_src_col() },
        name: token.get_name().filter(|name| !name.is_empty()),
    })
}
