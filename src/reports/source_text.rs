//! The texts of the source files that a profile names, as far as they may be shown.

use std::borrow::Cow;
use std::path::Path;
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;

use super::source_policy::{is_public_or_in_project, may_show};
use crate::io::files::{modified, read_source};
use crate::model::Metadata;
use crate::paths::shorten_path;

/// The share of the total from which a line stands out.
pub const HOT_PERCENT: f64 = 5.0;
/// Files that are written together, as by a checkout, are no further apart than this.
const SAME_MOMENT: Duration = Duration::from_millis(500);
/// A minified script is all one line.
const MAX_LINE_CHARACTERS: usize = 500;

#[derive(Clone, Copy)]
pub struct SourceTexts<'a>(pub &'a Metadata);

impl<'a> SourceTexts<'a> {
    /// What was compiled comes before the file, which may have been edited since.
    pub fn text(self, path: &str) -> Option<Cow<'a, [u8]>> {
        if !self.may_show(path) {
            return None;
        }
        match self.0.embedded_sources.get(path) {
            Some(source) => Some(source.text.trim_start_matches('\u{feff}').as_bytes().into()),
            None => read_source(self.locate(path)).map(Cow::from),
        }
    }

    pub fn exists(self, path: &str) -> bool {
        self.0.embedded_sources.contains_key(path) || self.locate(path).is_file()
    }

    /// Whether a file is there, but is private or not named like source code.
    pub fn is_withheld(self, path: &str) -> bool {
        self.exists(path) && !self.may_show(path)
    }

    /// Which of the binary and the profile a source file is newer than, if any.
    pub fn is_newer_than(self, path: &str, object: &str) -> Option<&'static str> {
        if self.0.embedded_sources.contains_key(path) {
            return None;
        }
        let edited = modified(self.locate(path))?;
        let is_older =
            |time: SystemTime| edited.duration_since(time).is_ok_and(|it| it > SAME_MOMENT);
        if self.0.file_time.is_some_and(is_older) {
            return Some("the profile");
        }
        // A package's sources may be installed later than its binary.
        let is_installed = shorten_path(path) != path;
        (!is_installed && modified(object.as_ref()).is_some_and(is_older)).then_some("its binary")
    }

    /// Where a file is on this machine.
    fn locate<'p>(self, path: &'p str) -> &'p Path
    where
        'a: 'p,
    {
        let copy = self.0.source_copies.iter().find(|(recorded, _)| recorded == path);
        copy.map_or(path.as_ref(), |(_, copy)| copy)
    }

    fn may_show(self, path: &str) -> bool {
        let is_allowed = || match self.0.embedded_sources.get(path) {
            Some(source) => is_public_or_in_project(&source.container),
            None => may_show(self.locate(path)),
        };
        self.0.mapped_sources.contains(path) || is_allowed()
    }
}

/// A line by its number, from 1.
pub fn line_or_end(source: &[&[u8]], line: u32) -> String {
    let text = source.get(line as usize - 1);
    text.map_or_else(|| "(past the end of the file)".into(), |text| shown_line(text))
}

/// A line of source with its tabs expanded, and cut if it is very long.
pub fn shown_line(text: &[u8]) -> String {
    let mut characters = text.chars();
    let mut shown: String = characters.by_ref().take(MAX_LINE_CHARACTERS).collect();
    if characters.next().is_some() {
        shown.push('…');
    }
    shown.replace('\t', "    ")
}
