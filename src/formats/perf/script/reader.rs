//! Putting lines together into samples.

use bstr::ByteSlice;
use foldhash::HashMap;

use super::chain::{FrameLine, Kind, SourceLine, is_trailer_line, without_stray_address};
use super::frames::{Frames, Link, Source};
use super::header::Header;
use super::records::SideRecord;
use super::samples::{Samples, Start};
use super::tail::Tail;
use crate::debuginfo::Binaries;
use crate::error::Result;
use crate::formats::perf::command::Invocation;
use crate::formats::perf::events::Access;
use crate::formats::perf::recording::Recording;
use crate::formats::perf::waits::Step;
use crate::io::lines::Line;
use crate::io::repeated_lines::LineReader;
use crate::io::skipped::SkippedLines;
use crate::model::{Profile, StacksBuilder, TextId, check_depth};

const EXPECTED: &str = "part of a perf script sample";

/// What a line of a call chain says.
#[derive(Clone, Copy)]
pub enum Meaning {
    Blank,
    Frame(Link),
    LoneFrame(Link),
    Source(Source),
    /// The text of a line that is indented like a frame.
    Unreadable(TextId),
}

/// What the lines so far have begun.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Open {
    #[default]
    Nothing,
    /// A record that is no sample, which indented lines may continue.
    Record,
    Sample,
    /// A line that is a sample's first if frames follow, and otherwise a banner or a message.
    Doubtful,
    /// Frames with no line above them: a sample if no sample of the input has one.
    Headless,
}

#[derive(Default)]
pub struct ScriptReader<'a> {
    keeps_accesses: bool,
    /// Where the binaries are that a later step will look at.
    binaries: Option<&'a Binaries>,
    frames: Frames,
    samples: Samples,
    /// The tails that are only a frame, which repeat as the lines of call chains do.
    plain_tails: HashMap<Box<[u8]>, Link>,
    skipped: SkippedLines,
    invocation: Invocation,
    lost_records: u64,

    open: Open,
    /// The number of the line that began what is open, and its text if that is in doubt.
    first_line: (u64, Vec<u8>),
    start: Start,
    /// The frame on the sample's first line.
    own_frame: Option<Link>,
    chain: Vec<Link>,
    /// The sample before had a call chain, and nothing takes the place of one here.
    expects_chain: bool,
    /// The open call chain has been ended, mostly by a blank line.
    after_blank: bool,

    saw_header: bool,
    saw_time: bool,
    saw_object: bool,
    saw_cpu_wide_switch: bool,
    cut_short: bool,
}

impl LineReader for ScriptReader<'_> {
    type Meaning = Meaning;

    fn repeating(text: &[u8]) -> Option<&[u8]> {
        Kind::of(text)
            .map(|kind| if kind == Kind::Blank { b"" } else { without_stray_address(text) })
    }

    fn learn(&mut self, text: &[u8]) -> Meaning {
        let meaning = Kind::of(text).and_then(|kind| match kind {
            Kind::Blank => Some(Meaning::Blank),
            Kind::Frame => self.link(text, true).map(Meaning::Frame),
            Kind::LoneFrame => self.link(text, false).map(Meaning::LoneFrame),
            Kind::Source => Some(Meaning::Source(self.frames.source(&SourceLine::parse(text)?))),
        });
        meaning.unwrap_or_else(|| {
            Meaning::Unreadable(self.frames.builder.head.symbols.texts.intern_bytes(text))
        })
    }

    #[inline]
    fn read_repeated(&mut self, meaning: Meaning, number: u64) -> Result<()> {
        match meaning {
            Meaning::Frame(link) if self.open == Open::Sample => self.push(link),
            _ => self.read_other_repeated(meaning, number),
        }
    }

    fn read_unique(&mut self, line: Line) -> Result<()> {
        if !line.terminated {
            let kind = Kind::of(line.text);
            let in_chain = !self.after_blank && (self.expects_chain || !self.chain.is_empty());
            if self.is_cut(line.text, kind) {
                return self.cut(in_chain || kind == Some(Kind::Frame));
            } else if kind.is_some() {
                let meaning = self.learn(line.text);
                return self.read_repeated(meaning, line.number);
            }
        }
        let header = Header::parse(line.text);
        let has_time = !header.time.is_empty();
        if let Some(record) = SideRecord::parse(line.text, &header) {
            self.read_record(record, &header)
        } else if !has_time && self.open != Open::Nothing && is_trailer_line(line.text) {
            self.after_blank = true;
            Ok(())
        } else if !has_time && self.saw_time {
            self.skipped.add(line.number, line.text);
            // After a blank line it may be a damaged first line, whose frames are not ours.
            if self.after_blank { self.close() } else { Ok(()) }
        } else {
            self.read_header(&header, line)
        }
    }
}

impl<'a> ScriptReader<'a> {
    /// With `keeps_accesses`, samples are told apart by the data that they accessed.
    pub fn new(
        keeps_accesses: bool,
        binaries: Option<&'a Binaries>,
        builder: StacksBuilder,
    ) -> Self {
        let mut reader = Self { keeps_accesses, binaries, ..Self::default() };
        reader.frames.builder = builder;
        reader
    }

    pub fn finish(mut self) -> Result<Profile> {
        if self.lacks_callers() {
            self.cut(true)?;
        }
        self.close()?;
        if self.samples.events.is_empty() {
            let hint = if self.cut_short {
                "the input is cut short in its first sample"
            } else {
                "perf recorded none; record for longer, or more often with -F"
            };
            return Err(self.skipped.no_samples(EXPECTED, hint));
        }
        let Frames { mut builder, addresses, .. } = self.frames;
        let head = &mut builder.head;
        head.report_skipped(&self.skipped, EXPECTED);
        if self.cut_short {
            head.cut_short("the input is cut short; its unfinished last sample is left out");
        }
        if self.lost_records > 0 {
            head.mark_gap();
            head.remarks.warn(format!("perf lost {} records while recording", self.lost_records));
        }
        head.metadata.creator = "perf".into();

        let Samples { events, waits, .. } = self.samples;
        let hides_deaths = self.saw_cpu_wide_switch && !waits.sees_deaths();
        let recording =
            Recording { events, waits, invocation: self.invocation, is_text: true, hides_deaths };
        let mut profile = recording.finish(builder)?;
        addresses.settle(&mut profile)?;
        Ok(profile)
    }

    fn link(&mut self, text: &[u8], in_chain: bool) -> Option<Link> {
        let line = FrameLine::parse(text)?;
        self.saw_object |= line.object.is_some();
        let known_objects = self.frames.builder.head.symbols.objects.len();
        let link = self.frames.link(&line, in_chain);
        if self.frames.builder.head.symbols.objects.len() > known_objects {
            self.prepare_binary(line.object.unwrap_or_default());
        }
        Some(link)
    }

    /// Starts on what looking up an object's addresses will need, while reading goes on.
    fn prepare_binary(&self, path: &[u8]) {
        if let Some(Ok(found)) = self.binaries.map(|it| it.find(&path.to_str_lossy(), ""))
            && found.binary().has_dwarf()
        {
            found.binary().prepare();
        }
    }

    #[inline]
    fn push(&mut self, link: Link) -> Result<()> {
        self.after_blank = false;
        self.chain.push(link);
        check_depth(self.chain.len())
    }

    fn read_other_repeated(&mut self, meaning: Meaning, number: u64) -> Result<()> {
        match meaning {
            Meaning::Blank => self.after_blank = true,
            Meaning::Frame(link) => self.read_frame(link, number)?,
            Meaning::LoneFrame(link) => {
                self.read_frame(link, number)?;
                self.after_blank = true;
            }
            Meaning::Source(source) => match self.chain.last_mut().or(self.own_frame.as_mut()) {
                Some(link) => *link = self.frames.with_source(*link, source),
                None => self.skipped.add_run(number, 1, || "a source line with no frame".into()),
            },
            Meaning::Unreadable(_) if self.open == Open::Record => {}
            Meaning::Unreadable(text) => {
                self.skipped.add(
                    number,
                    self.frames.builder.head.symbols.texts[text].trim_start().as_bytes(),
                );
                if self.open == Open::Sample && !self.after_blank {
                    let unknown = self.frames.unknown_link();
                    self.push(unknown)?;
                }
            }
        }
        Ok(())
    }

    /// Once samples have first lines, only those part them, and blank lines mean nothing.
    fn read_frame(&mut self, link: Link, number: u64) -> Result<()> {
        match self.open {
            Open::Sample => {}
            Open::Doubtful if !self.after_blank => {
                (self.open, self.saw_header) = (Open::Sample, true)
            }
            Open::Headless if !self.after_blank => {}
            _ => {
                self.close()?;
                self.start.set(&Header::default(), Access::default());
                (self.open, self.first_line.0) = (Open::Headless, number);
            }
        }
        self.push(link)
    }

    fn read_header(&mut self, header: &Header, line: Line) -> Result<()> {
        let (access, own_frame) = self.read_tail(header.tail);
        let is_like_others = || {
            let has_fields = !header.event.is_empty() || header.period.is_some();
            has_fields && self.samples.has_event(header.event)
        };
        let certain = header.is_certain() || own_frame.is_some() || is_like_others();
        self.saw_header |= certain;
        self.saw_time |= !header.time.is_empty();
        let expects_chain = certain && !self.chain.is_empty() && header.tail.is_empty();
        self.close()?;
        self.expects_chain = expects_chain;

        self.start.set(header, if self.keeps_accesses { access } else { Access::default() });
        self.own_frame = own_frame;
        (self.open, self.first_line.0) = (Open::Sample, line.number);
        if !certain {
            self.open = Open::Doubtful;
            line.text.clone_into(&mut self.first_line.1);
        }
        Ok(())
    }

    fn read_tail(&mut self, text: &[u8]) -> (Access, Option<Link>) {
        if let Some(&link) = self.plain_tails.get(text) {
            return (Access::default(), Some(link));
        }
        let Tail { access, frame } = Tail::parse(text);
        let link = frame.and_then(|frame| self.link(frame, false));
        if let Some(link) = link
            && frame == Some(text.trim_ascii_start())
        {
            self.plain_tails.insert(text.into(), link);
        }
        (access, link)
    }

    fn read_record(&mut self, record: SideRecord, header: &Header) -> Result<()> {
        self.close()?;
        self.open = Open::Record;
        self.start.set(header, Access::default());
        let (samples, builder) = (&mut self.samples, &mut self.frames.builder);
        let time = header.nanos().unwrap_or(0);
        match record {
            SideRecord::CommandLine(text) => {
                if !samples.events.is_empty() {
                    builder.head.note_further_recording();
                    samples.waits.forget_threads();
                }
                let text = text.to_str_lossy();
                self.invocation = Invocation::parse(&text.split_whitespace().collect::<Vec<_>>());
            }
            SideRecord::Mmap(mmap) => {
                self.frames.addresses.add_mapping(&mmap, &mut builder.head.symbols)
            }
            SideRecord::Lost(count) => {
                self.lost_records = self.lost_records.saturating_add(count);
                samples.waits.note(time, 0, Step::Lost)?;
            }
            SideRecord::SwitchedOut { reason, is_cpu_wide } => {
                self.saw_cpu_wide_switch |= is_cpu_wide;
                samples.note_step(&self.start, builder, |origin| Step::Out(origin, reason))?;
            }
            SideRecord::SwitchedIn => samples.note_step(&self.start, builder, |_| Step::In)?,
            SideRecord::Forked(thread) => samples.waits.note(time, thread, Step::Started)?,
            SideRecord::Exited(thread) => samples.waits.note(time, thread, Step::Exited)?,
            SideRecord::Other => {}
        }
        Ok(())
    }

    /// Adds the sample that is open, if one is.
    fn close(&mut self) -> Result<()> {
        let (number, own_frame) = (self.first_line.0, self.own_frame.take());
        match self.open {
            Open::Nothing | Open::Record => {}
            Open::Doubtful => self.skipped.add(number, &self.first_line.1),
            Open::Headless if self.saw_header => {
                let describe = || "a frame with no sample above it".into();
                self.skipped.add_run(number, self.chain.len(), describe);
            }
            Open::Sample | Open::Headless => {
                if self.chain.is_empty() {
                    self.chain.push(own_frame.unwrap_or_else(|| self.frames.unknown_link()));
                }
                let added = self.samples.add(&self.start, &mut self.chain, &mut self.frames);
                added.map_err(|error| error.at_line(number))?;
                self.skipped.has_begun = true;
            }
        }
        self.chain.clear();
        (self.open, self.after_blank, self.expects_chain) = (Open::Nothing, false, false);
        Ok(())
    }

    /// Whether the input ended before the open sample's call chain did. perf ends each with a blank
    /// line, but editors drop the last one.
    fn lacks_callers(&self) -> bool {
        match self.chain.last() {
            _ if self.after_blank => false,
            Some(&outermost) => self.frames.always_has_caller(outermost),
            None => self.expects_chain,
        }
    }

    /// Whether a last line with no line feed lacks something that the lines before it had.
    fn is_cut(&self, text: &[u8], kind: Option<Kind>) -> bool {
        // With no object after it, a name is surely whole only if it has been met before.
        let is_known = |symbol: &[u8]| {
            let texts = &self.frames.builder.head.symbols.texts;
            let is_first = self.frames.builder.is_empty();
            is_first || texts.find(&symbol.to_str_lossy()).is_some_and(|text| text != TextId::EMPTY)
        };
        let is_whole = |frame| {
            FrameLine::parse(frame).is_some_and(|line| {
                line.object.is_some() || line.inlined || !self.saw_object && is_known(line.symbol)
            })
        };
        let header = Header::parse(text);
        match (kind, Tail::parse(header.tail).frame) {
            (Some(Kind::Blank), _) => !self.after_blank,
            (Some(Kind::Source), _) => false,
            (Some(Kind::Frame | Kind::LoneFrame), _) => !is_whole(text),
            (None, Some(frame)) => !is_whole(frame),
            (None, None) if SideRecord::parse(text, &header).is_some() => false,
            (None, None) => {
                let is_part_of_address = header.tail.trim_ascii().iter().all(u8::is_ascii_hexdigit);
                let has_arguments = self.samples.has_event(header.event) && !is_part_of_address;
                !self.chain.is_empty() || self.own_frame.is_some() && !has_arguments
            }
        }
    }

    /// Notes that the input stops short, either in the open sample or after it.
    fn cut(&mut self, in_open_sample: bool) -> Result<()> {
        self.cut_short = true;
        if in_open_sample {
            self.open = Open::Nothing;
        }
        self.close()
    }
}
