//! From inputs to one profile.

use std::fs::File;
use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::debuginfo::Binaries;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::{InputFormat, ReadContext};
use crate::io::Input;
use crate::io::parallel::for_each_in_order;
use crate::message::{Message, Setting, message};
use crate::model::{Body, Ending, Profile, Remarks};
use crate::options::{FilterOptions, GroupBy, MapOptions, Needs, ReadOptions, View, WriteOptions};
use crate::transform::{Selection, Sum};
use crate::{data, mapping, transform};

const EMPTY: &str = "the input is empty; did the profiled program finish?";

/// The steps that each input takes by itself: it has its own load addresses, and may be of another
/// build than the rest.
pub struct Loader<'a> {
    pub read: &'a ReadOptions,
    pub map: &'a MapOptions,
    pub parts: &'a [i64],
    pub needs: Needs,
    pub format: Option<InputFormat>,
    pub binaries: &'a Binaries,
    pub bytes_read: &'a AtomicU64,
    pub shared_runs: Vec<RangeInclusive<u64>>,
}

impl Loader<'_> {
    pub fn read_files(mut self, paths: &[&Path], mut total: Total) -> Result<Profile> {
        if paths.len() > 1 && self.context().needs_times() {
            self.shared_runs = self.find_shared_runs(paths);
        }
        let (mut empty_excerpts, mut has_samples) = (Vec::new(), false);
        let load = |_, &path: &&Path| {
            let (name, profile) = if path == "-" {
                (Path::new("standard input"), self.load(standard_input(), None))
            } else {
                let file = File::open(path).map_err(Error::from);
                (path, file.and_then(|file| self.load(file, Some(path))))
            };
            Ok((name.to_owned(), profile.map_err(|error| error.in_file(name))?))
        };
        for_each_in_order(paths, load, |(name, profile)| match profile {
            Some(mut profile) => {
                empty_excerpts.extend(self.empty_excerpt(&profile).map(|it| (name.clone(), it)));
                has_samples |= !is_empty(&profile);
                profile.remarks = profile.remarks.about(&name);
                total.add(&name, profile)
            }
            None if paths.len() == 1 => Err(ErrorKind::Empty.because(EMPTY).in_file(name)),
            // Valgrind leaves an empty file beside those of a run's threads.
            None => {
                let name = name.display();
                total.remarks.warn(format!("{name}: the file is empty, and adds nothing"));
                Ok(())
            }
        })?;
        for (name, cause) in empty_excerpts {
            if !has_samples {
                return Err(ErrorKind::NotFound.because(cause).in_file(name));
            }
            total.remarks.warn(message![format!("{}: ", name.display()), cause]);
        }
        total.finish()
    }

    pub fn read_stream(&self, source: impl Read + Send, mut total: Total) -> Result<Profile> {
        let profile = self.load(source, None)?.ok_or_else(|| ErrorKind::Empty.because(EMPTY))?;
        if let Some(cause) = self.empty_excerpt(&profile) {
            return Err(ErrorKind::NotFound.because(cause));
        }
        total.add(Path::new("the input"), profile)?;
        total.finish()
    }

    /// Names the code or the data at a profile's addresses.
    pub fn look_up(&self, profile: &mut Profile) -> Result<()> {
        if profile.data.is_some() {
            return Ok(());
        }
        if self.read.by == View::Data {
            return data::resolve(profile, self.binaries, self.read, self.map);
        }
        if self.read.allocation_log.is_some() {
            profile
                .remarks
                .warn("the allocation log is not used, as stacks are of code and not of data");
        }
        if !self.map.raw {
            let has_no_lines = profile.symbols.frames.iter().all(|(_, frame)| frame.line == 0);
            profile.metadata.lines_come_with_inlining |= has_no_lines;
            mapping::addresses::resolve(profile, self.binaries, self.map)?;
        }
        transform::drop_allocator_frames(profile)?;
        if !self.map.raw {
            mapping::addresses::mention_stripped(profile, self.binaries, self.map);
        }
        if self.map.no_inline { profile.drop_inlined_frames() } else { Ok(()) }
    }

    /// Files whose times overlap on a shared clock are of one run, as those of Node's workers are.
    /// Only reading them tells. Whatever is wrong with one is reported when it is read again.
    fn find_shared_runs(&self, paths: &[&Path]) -> Vec<RangeInclusive<u64>> {
        let options = ReadOptions { time: None, ..self.read.clone() };
        let context = ReadContext { options: &options, needs: Needs::NONE, ..self.context() };
        let times_of = |&path: &&Path| {
            let file = path.is_file().then(|| File::open(path).ok())??;
            let mut input = Input::new(file, Some(path)).ok()?;
            let format = self.format_of(&input).ok().filter(|it| it.has_shared_clock)?;
            format.read(&mut input, context).ok()?.metadata.on_shared_clock
        };
        let mut runs: Vec<_> = paths.iter().filter_map(times_of).collect();
        runs.sort_by_key(|run| *run.start());
        runs.dedup_by(|later, run| {
            let overlaps = run.contains(later.start());
            if overlaps {
                *run = *run.start()..=*run.end().max(later.end());
            }
            overlaps
        });
        runs
    }

    fn format_of(&self, input: &Input) -> Result<InputFormat> {
        self.format.map_or_else(|| InputFormat::detect(input.head()), Ok)
    }

    fn context(&self) -> ReadContext<'_> {
        let Self { read: options, needs, binaries, map, parts, ref shared_runs, .. } = *self;
        ReadContext { options, needs, binaries, map, parts, shared_runs }
    }

    /// What to say if the chosen part of a run has no sample.
    fn empty_excerpt(&self, profile: &Profile) -> Option<Message> {
        let (range, excerpt) = self.read.time.zip(profile.metadata.excerpt.as_ref())?;
        let seconds = (excerpt.run_nanos / 1000) as f64 / 1e6;
        is_empty(profile).then(|| {
            message![Setting::Time, format!(" {range} holds no sample; the run lasts {seconds} s")]
        })
    }

    fn load(&self, source: impl Read + Send, path: Option<&Path>) -> Result<Option<Profile>> {
        let Some(mut profile) = self.parse(source, path)? else { return Ok(None) };
        if self.empty_excerpt(&profile).is_none() {
            self.look_up(&mut profile)?;
        }
        Ok(Some(profile))
    }

    /// The profile in one input, unless that is empty.
    fn parse(&self, source: impl Read + Send, path: Option<&Path>) -> Result<Option<Profile>> {
        let mut input = Input::new(Counted { source, count: self.bytes_read }, path)?;
        if input.is_empty() && input.is_cut_short() {
            return Err(Error::new("the compressed stream is cut short before any of its content"));
        } else if input.is_empty() {
            return Ok(None);
        }
        let mut profile = self.format_of(&input)?.read(&mut input, self.context())?;
        if self.read.time.is_some() && profile.metadata.excerpt.is_none() {
            return Err(ErrorKind::NotFound.because(message![
                Setting::Time,
                " needs the time of each sample, and this input has none; ",
                "perf.data and .cpuprofile have them, and so has `perf script` with the field `time`",
            ]));
        }
        if input.is_cut_short() {
            profile.ending = Ending::CutShort;
            profile
                .remarks
                .warn("the compressed stream is cut short; what came before the cut was read");
        }
        Ok(Some(profile))
    }
}

fn is_empty(profile: &Profile) -> bool {
    matches!(&profile.body, Body::Stacks(stacks) if stacks.rows().is_empty())
}

/// The chosen parts of the inputs so far, added up.
pub struct Total<'a> {
    options: &'a FilterOptions,
    remarks: &'a mut Remarks,
    sum: Sum,
    selection: Selection,
}

impl<'a> Total<'a> {
    pub fn new(options: &'a FilterOptions, write: &WriteOptions, remarks: &'a mut Remarks) -> Self {
        let mut sum = Sum::default();
        sum.keeps_processes = matches!(write.group_by, GroupBy::Thread | GroupBy::Process);
        sum.wanted_event.clone_from(&write.event);
        Self { options, remarks, sum, selection: Selection::default() }
    }

    pub fn add(&mut self, name: &Path, mut profile: Profile) -> Result<()> {
        self.selection.apply(&mut profile, self.options)?;
        self.remarks.append(profile.remarks.take_news());
        self.sum.add(&name.to_string_lossy(), profile)
    }

    pub fn finish(self) -> Result<Profile> {
        let nothing = || ErrorKind::Empty.because("there is no input that is not empty");
        let mut profile = self.sum.finish()?.ok_or_else(nothing)?;
        self.remarks.append(profile.remarks.take_news());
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

/// Standard input. If that is a pipe it is enlarged, so that its writer and this process take far
/// fewer turns. The request fails for a file or a terminal, which does no harm.
fn standard_input() -> io::Stdin {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(io::stdin(), 1 << 20);
    io::stdin()
}
