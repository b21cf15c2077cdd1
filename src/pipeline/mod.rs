//! The five steps, read, model, map, transform and write, as the library's front door.

mod comparison;
mod read;
mod write;

use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

pub use self::comparison::Comparison;
use self::read::Reader;
use crate::debuginfo::Binaries;
use crate::error::Result;
use crate::formats::{InputFormat, OutputFormat};
use crate::model::Profile;
use crate::notice::Notices;
use crate::options::Options;
use crate::{mapping, transform};

/// Reads, maps and writes profiles under one set of [`Options`], and collects what it has to say.
///
/// ```
/// use symconv::{Converter, Options, OutputFormat};
///
/// let mut converter = Converter::new(Options::default())?;
/// let mut profile = converter.read_from("main;_ZN4demo5parseEv 7\nmain 3\n".as_bytes())?;
/// converter.map(&mut profile)?;
///
/// let mut folded = Vec::new();
/// converter.write(&profile, OutputFormat::FOLDED, &mut folded)?;
/// assert_eq!(folded, b"main 3\nmain;demo::parse() 7\n");
/// # Ok::<(), symconv::Error>(())
/// ```
pub struct Converter {
    /// Changes take effect in later calls, except in where binaries are looked for.
    pub options: Options,
    /// The format of every input. By default each is told from its content.
    pub input_format: Option<InputFormat>,
    binaries: Binaries,
    notices: Notices,
    bytes_read: Arc<AtomicU64>,
}

impl Converter {
    /// Fails if the options name binaries that are not there.
    pub fn new(options: Options) -> Result<Self> {
        let (binaries, (notices, bytes_read)) = (Binaries::new(&options.map)?, Default::default());
        Ok(Self { options, input_format: None, binaries, notices, bytes_read })
    }

    /// [`read`](Self::read), [`map`](Self::map) and [`filter`](Self::filter) in one.
    pub fn load(&mut self, paths: &[impl AsRef<Path>]) -> Result<Profile> {
        let mut profile = self.read(paths)?;
        self.map(&mut profile)?;
        self.filter(profile)
    }

    /// The sum of these files, with addresses looked up but symbols not yet mapped.
    /// `-` is standard input.
    pub fn read(&mut self, paths: &[impl AsRef<Path>]) -> Result<Profile> {
        let paths: Vec<_> = paths.iter().map(AsRef::as_ref).collect();
        let (reader, notices) = self.reader();
        reader.read_files(&paths, notices)
    }

    /// Like [`read`](Self::read), from memory, a pipe or any other source.
    pub fn read_from(&mut self, source: impl Read + Send) -> Result<Profile> {
        let (reader, notices) = self.reader();
        reader.read_stream(source, notices)
    }

    /// Gives a profile the names, files and lines of its source, and changes no cost.
    pub fn map(&mut self, profile: &mut Profile) -> Result<()> {
        if self.options.map.raw || profile.data.is_some() {
            return Ok(());
        }

        mapping::names::apply(profile, &self.options, &mut self.notices)?;
        mapping::namesakes::merge_namesakes(profile)
    }

    /// Applies the filters that go by name. Those that go by origin were applied in reading.
    pub fn filter(&mut self, profile: Profile) -> Result<Profile> {
        let comments = profile.metadata.comments.len();
        let profile = transform::filter(profile, &self.options.filter, &mut self.notices)?;
        profile.metadata.comments[comments..].iter().for_each(|caveat| self.notices.note(caveat));
        Ok(profile)
    }

    /// Writes a profile in many small pieces, so `out` should be buffered.
    pub fn write(
        &mut self,
        profile: &Profile,
        format: OutputFormat,
        out: &mut dyn Write,
    ) -> Result<()> {
        write::write(None, profile, format, &self.options.write, out, &mut self.notices)
    }

    /// Writes how a profile differs from its base, as top, svg, folded, pprof or json.
    pub fn write_comparison(
        &mut self,
        comparison: &Comparison,
        format: OutputFormat,
        out: &mut dyn Write,
    ) -> Result<()> {
        let Comparison { base, profile, .. } = comparison;
        write::write(Some(base), profile, format, &self.options.write, out, &mut self.notices)
    }

    /// Copies any text, with the symbols in it demangled and mapped.
    pub fn rewrite_text(&mut self, text: &mut dyn Read, out: &mut dyn Write) -> Result<()> {
        mapping::names::rewrite_text(text, out, &self.options, &mut self.notices)
    }

    /// The notes and warnings since the last call. Users should see the warnings.
    pub fn take_notices(&mut self) -> Notices {
        std::mem::take(&mut self.notices)
    }

    /// A count of the input bytes read so far, which another thread may watch.
    pub fn bytes_read(&self) -> Arc<AtomicU64> {
        Arc::clone(&self.bytes_read)
    }

    fn reader(&mut self) -> (Reader<'_>, &mut Notices) {
        let Self { options, input_format, binaries, bytes_read, notices } = self;
        (Reader { options, format: *input_format, binaries, bytes_read }, notices)
    }
}
