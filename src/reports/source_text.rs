//! The texts of the source files that a profile names, as far as they may be shown.

use std::borrow::Cow;
use std::path::Path;

use bstr::ByteSlice;

use super::source_policy::{is_public_or_in_project, may_show};
use crate::io::files::read_source;
use crate::model::Metadata;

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

/// A line of source with its tabs expanded, and cut if it is very long.
pub fn shown_line(text: &[u8]) -> String {
    let mut characters = text.chars();
    let mut shown: String = characters.by_ref().take(MAX_LINE_CHARACTERS).collect();
    if characters.next().is_some() {
        shown.push('…');
    }
    shown.replace('\t', "    ")
}
