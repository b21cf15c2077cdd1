//! The steps, read, map, filter and write, as the library's front door.

mod comparison;
mod notices;
mod read;
mod write;

use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

pub use self::comparison::Comparison;
use self::read::{Loader, Total};
use crate::debuginfo::Binaries;
use crate::error::Result;
use crate::formats::{InputFormat, OutputFormat};
use crate::io::files::modified;
use crate::model::{Profile, Remarks, Side};
use crate::notice::Notices;
use crate::options::Options;
use crate::views::Views;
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
    remarks: Remarks,
    bytes_read: Arc<AtomicU64>,
}

impl Converter {
    /// Fails if the options name binaries that are not there.
    pub fn new(options: Options) -> Result<Self> {
        let (binaries, (remarks, bytes_read)) = (Binaries::new(&options.map)?, Default::default());
        Ok(Self { options, input_format: None, binaries, remarks, bytes_read })
    }

    /// [`read`](Self::read), [`map`](Self::map) and [`filter`](Self::filter) in one.
    pub fn load(&mut self, paths: &[impl AsRef<Path>]) -> Result<Profile> {
        let profile = self.read_and_map(paths)?;
        self.filter(profile)
    }

    /// [`load`](Self::load) for a base and a profile. They are compared before they are filtered, so
    /// that stacks which have to be inferred are inferred for both together.
    pub fn load_comparison(
        &mut self,
        base: &[impl AsRef<Path>],
        paths: &[impl AsRef<Path>],
    ) -> Result<Comparison> {
        let profile = self.read_side(Side::Input, paths)?;
        let comparison = Comparison::new(self.read_side(Side::Base, base)?, profile)?;
        self.filter(comparison.into_profile()).map(Comparison)
    }

    /// Reads these files, [looks up](Self::look_up) the addresses of each, and [sums](Self::sum)
    /// them. Symbols are not yet mapped. `-` is standard input.
    pub fn read(&mut self, paths: &[impl AsRef<Path>]) -> Result<Profile> {
        let paths: Vec<_> = paths.iter().map(AsRef::as_ref).collect();
        let (loader, total) = self.loader();
        let mut profile = loader.read_files(&paths, total)?;
        let files = paths.iter().filter(|path| **path != Path::new("-") && path.is_file());
        profile.metadata.file_time = files.filter_map(|path| modified(path)).min();
        Ok(profile)
    }

    /// Like [`read`](Self::read), from memory, a pipe or any other source.
    pub fn read_from(&mut self, source: impl Read + Send) -> Result<Profile> {
        let (loader, total) = self.loader();
        loader.read_stream(source, total)
    }

    /// Gives the frames that have addresses their names, lines and inline frames, from the binaries
    /// that provably belong to the profile. A profile that was read has had this done.
    pub fn look_up(&mut self, profile: &mut Profile) -> Result<()> {
        let result = self.loader().0.look_up(profile);
        self.remarks.append(profile.remarks.take_news());
        result
    }

    /// Adds up the processes, threads and parts that the filter options choose, or else all.
    pub fn sum(&mut self, profiles: impl IntoIterator<Item = Profile>) -> Result<Profile> {
        let (_, mut total) = self.loader();
        for (number, profile) in (1..).zip(profiles) {
            total.add(Path::new(&format!("profile {number}")), profile)?;
        }
        total.finish()
    }

    /// Gives a profile the names, files and lines of its source, and changes no cost.
    pub fn map(&mut self, profile: &mut Profile) -> Result<()> {
        let options = &self.options.map;
        let result = if options.raw { Ok(()) } else { mapping::names::apply(profile, options) };
        self.remarks.append(profile.remarks.take_news());
        result?;
        profile.merge_twins()
    }

    /// Applies the filters that go by name. Those that go by origin were applied in summing.
    /// Numbered threads become [pools](crate::model::Origin::pool), unless they are to be split.
    pub fn filter(&mut self, mut profile: Profile) -> Result<Profile> {
        let Options { map, filter, .. } = &self.options;
        let mut result = transform::filter(&mut profile, filter);
        if !map.raw && !filter.split_threads {
            result = result.and_then(|()| transform::pool_threads(&mut profile));
        }
        self.remarks.append(profile.remarks.take_news());
        result.map(|()| profile)
    }

    /// Writes a profile in many small pieces, so `out` should be buffered.
    pub fn write(
        &mut self,
        profile: &Profile,
        format: OutputFormat,
        out: &mut dyn Write,
    ) -> Result<()> {
        self.write_views(&Views::of(profile), format, out)
    }

    /// Like [`write`](Self::write). Outputs that are written from the same views share the work of
    /// deriving them.
    pub fn write_views(
        &mut self,
        views: &Views,
        format: OutputFormat,
        out: &mut dyn Write,
    ) -> Result<()> {
        write::write(views, format, &self.options.write, out, &mut self.remarks)
    }

    /// Writes how a profile differs from its base, in a format that can show it.
    pub fn write_comparison(
        &mut self,
        comparison: &Comparison,
        format: OutputFormat,
        out: &mut dyn Write,
    ) -> Result<()> {
        self.write(comparison.profile(), format, out)
    }

    /// Copies any text, with the symbols in it demangled and mapped.
    pub fn rewrite_text(&mut self, text: &mut dyn Read, out: &mut dyn Write) -> Result<()> {
        mapping::names::rewrite_text(text, out, &self.options.map, &mut self.remarks)
    }

    /// The notes and warnings since the last call. Users should see the warnings.
    pub fn take_notices(&mut self) -> Notices {
        notices::word(&std::mem::take(&mut self.remarks), &self.options)
    }

    /// A count of the input bytes read so far, which another thread may watch.
    pub fn bytes_read(&self) -> Arc<AtomicU64> {
        Arc::clone(&self.bytes_read)
    }

    fn read_and_map(&mut self, paths: &[impl AsRef<Path>]) -> Result<Profile> {
        let mut profile = self.read(paths)?;
        self.map(&mut profile).map(|()| profile)
    }

    fn read_side(&mut self, side: Side, paths: &[impl AsRef<Path>]) -> Result<Profile> {
        let earlier = std::mem::take(&mut self.remarks);
        let result = self.read_and_map(paths);
        let of_side = std::mem::replace(&mut self.remarks, earlier);
        self.remarks.append(of_side.about_side(side));
        result
    }

    fn loader(&mut self) -> (Loader<'_>, Total<'_>) {
        let Self { options, input_format, binaries, bytes_read, remarks } = self;
        let Options { read, map, filter, write } = options;
        let needs = read.needs().and(map.needs()).and(filter.needs());
        let (parts, format) = (&filter.parts[..], *input_format);
        let loader = Loader {
            read,
            map,
            parts,
            needs,
            format,
            binaries,
            bytes_read,
            shared_runs: Vec::new(),
        };
        (loader, Total::new(filter, write, remarks))
    }
}
