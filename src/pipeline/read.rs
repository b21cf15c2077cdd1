//! From inputs to one profile.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::debuginfo::Binaries;
use crate::error::{Error, Result};
use crate::formats::{InputFormat, ReadContext};
use crate::io::Input;
use crate::io::parallel::for_each_in_order;
use crate::model::Profile;
use crate::notice::Notices;
use crate::options::{Options, View};
use crate::transform::{Selection, Sum};
use crate::{data, mapping};

const EMPTY: &str = "the input is empty; did the profiled program finish?";

pub struct Reader<'a> {
    pub options: &'a Options,
    pub format: Option<InputFormat>,
    pub binaries: &'a Binaries,
    pub bytes_read: &'a AtomicU64,
}

impl Reader<'_> {
    pub fn read_files(&self, paths: &[&Path], notices: &mut Notices) -> Result<Profile> {
        let read = |_, &path: &&Path| {
            let mut notices = Notices::default();
            let (name, profile) = match path == "-" {
                true => {
                    (Path::new("standard input"), self.parse(standard_input(), None, &mut notices))
                }
                false => (
                    path,
                    File::open(path)
                        .map_err(Error::from)
                        .and_then(|file| self.parse(file, Some(path), &mut notices)),
                ),
            };
            Ok((name.to_owned(), profile.map_err(|error| error.in_file(name))?, notices))
        };
        let mut total = Total::default();
        for_each_in_order(paths, read, |(name, profile, mut about_it)| {
            match profile {
                Some(profile) => total.add(&name.to_string_lossy(), profile, self.options)?,
                None if paths.len() == 1 => return Err(Error::new(EMPTY).in_file(name)),
                // Valgrind leaves an empty file beside those of a run's threads.
                None => about_it.warn("the file is empty, and adds nothing"),
            }
            notices.append_about(&name, about_it);
            Ok(())
        })?;
        total.finish()
    }

    pub fn read_stream(&self, source: impl Read + Send, notices: &mut Notices) -> Result<Profile> {
        let profile = self.parse(source, None, notices)?.ok_or_else(|| Error::new(EMPTY))?;
        let mut total = Total::default();
        total.add("the input", profile, self.options)?;
        total.finish()
    }

    /// The profile in one input, unless that is empty.
    fn parse(
        &self,
        source: impl Read + Send,
        path: Option<&Path>,
        notices: &mut Notices,
    ) -> Result<Option<Profile>> {
        let Self { options, binaries, .. } = *self;
        let mut input = Input::new(Counted { source, count: self.bytes_read }, path)?;
        if input.is_empty() {
            return Ok(None);
        }
        let format = self.format.map_or_else(|| InputFormat::detect(input.head()), Ok)?;
        let mut profile =
            format.read(&mut input, &mut ReadContext { options, binaries, notices })?;
        if input.is_cut_short() {
            notices.warn("the compressed stream is cut short; what came before the cut was read");
        }
        if options.read.by == View::Data && profile.data.is_none() {
            data::resolve(&mut profile, binaries, options, notices)?;
        } else if !options.map.raw && profile.data.is_none() {
            // Each input has its own load addresses, and may be of another build than the rest.
            mapping::addresses::resolve(&mut profile, binaries, options, notices)?;
        }
        Ok(Some(profile))
    }
}

/// The chosen parts of the inputs so far, added up.
#[derive(Default)]
struct Total {
    sum: Sum,
    selection: Selection,
}

impl Total {
    fn add(&mut self, name: &str, mut profile: Profile, options: &Options) -> Result<()> {
        self.selection.apply(&mut profile, &options.filter)?;
        self.sum.add(name, profile)
    }

    fn finish(self) -> Result<Profile> {
        let profile =
            self.sum.finish()?.ok_or_else(|| Error::new("there is no input that is not empty"))?;
        self.selection.finish()?;
        Ok(profile)
    }
}

struct Counted<'a, R> {
    source: R,
    count: &'a AtomicU64,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.count.fetch_add(length as u64, Ordering::Relaxed);
        Ok(length)
    }
}

/// With a larger pipe, its writer and this process take far fewer turns. Any other input refuses.
fn standard_input() -> io::Stdin {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(io::stdin(), 1 << 20);
    io::stdin()
}
