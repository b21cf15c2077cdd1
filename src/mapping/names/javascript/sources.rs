//! The sources of one script, each located and read when it is first asked for.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::code::Code;
use super::declaration::without_query;
use super::source_map::ScriptMap;
use super::syntax::Dialect;
use super::text::{LineColumn, Text};
use super::urls::{SourcePath, as_recorded};
use crate::io::files::read_source;
use crate::mapping::names::paths::local;
use crate::options::MapOptions;

pub struct Sources {
    pub map: Arc<ScriptMap>,
    /// The script's path where the profile was recorded.
    recorded_script: PathBuf,
    sources: Vec<OnceCell<Option<Source>>>,
}

pub struct Source {
    /// Its path where the profile was recorded.
    pub file: String,
    /// Where it would be on this machine.
    pub copy: Option<PathBuf>,
    content: OnceCell<Content>,
}

enum Content {
    Parsed(Code),
    /// The file is no longer the one that was compiled.
    Changed,
    /// It is missing, or in another language.
    Unknown,
}

impl Sources {
    pub fn new(map: Arc<ScriptMap>, recorded_script: &str) -> Self {
        let sources = (0..map.source_count()).map(|_| OnceCell::new()).collect();
        Self { map, recorded_script: recorded_script.into(), sources }
    }

    pub fn get(&self, index: u32, options: &MapOptions) -> Option<&Source> {
        self.sources.get(index as usize)?.get_or_init(|| self.locate(index, options)).as_ref()
    }

    /// Those that were asked for, each with its text in the map.
    pub fn used(&self) -> impl Iterator<Item = (&Source, Option<&str>)> {
        let cells = self.sources.iter().zip(0..);
        cells.filter_map(|(it, index)| Some((it.get()?.as_ref()?, self.map.source_content(index))))
    }

    fn locate(&self, index: u32, options: &MapOptions) -> Option<Source> {
        let (file, copy) = match SourcePath::new(self.map.source_url(index)?, &self.map.path) {
            SourcePath::Nearby(copy) => {
                let recorded = as_recorded(&copy, &self.map.script, &self.recorded_script);
                (recorded.to_string_lossy().into_owned(), Some(copy))
            }
            SourcePath::Absolute(file) => (file.clone(), Some(local(&file, options))),
            SourcePath::Virtual(file) => (file, None),
        };
        Some(Source { file, copy, content: OnceCell::new() })
    }

    /// A source as it was compiled, if that can be had and is JavaScript or TypeScript.
    pub fn code(&self, index: u32, options: &MapOptions) -> Option<&Code> {
        let source = self.get(index, options)?;
        match source.content.get_or_init(|| self.read(index, source).unwrap_or(Content::Unknown)) {
            Content::Parsed(code) => Some(code),
            Content::Changed | Content::Unknown => None,
        }
    }

    fn read(&self, index: u32, source: &Source) -> Option<Content> {
        let dialect = Dialect::of(without_query(&source.file))?;
        let text = match self.map.source_content(index) {
            Some(content) => Text::new(content.into()),
            None => {
                let text = Text::from_bytes(read_source(source.copy.as_deref()?)?);
                if !self.fits(index, &text) {
                    return Some(Content::Changed);
                }
                text
            }
        };
        Code::parse(text, dialect).map(Content::Parsed)
    }

    /// Whether a text has every place that the map gives a source. Maps mark the ends of most
    /// statements, so lines that have moved soon give themselves away.
    fn fits(&self, index: u32, text: &Text) -> bool {
        // A compiler may have counted a byte order mark, or a semicolon that it added.
        let is_there = |place: LineColumn| {
            text.offset(LineColumn { column: place.column.saturating_sub(1), ..place }).is_some()
        };
        self.map.mappings_into(index).all(|mapping| is_there(mapping.original))
    }
}

impl Source {
    /// Its file, if that has been edited since it was compiled.
    pub fn changed_file(&self) -> Option<&Path> {
        match self.content.get()? {
            Content::Changed => self.copy.as_deref(),
            Content::Parsed(_) | Content::Unknown => None,
        }
    }
}
