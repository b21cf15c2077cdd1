//! Putting lines together into the entries of an aggregation.

use bstr::ByteSlice;
use nom::character::complete::i64;

use super::syntax::{FrameLine, Kind, is_symbolic};
use crate::error::Result;
use crate::io::lines::Line;
use crate::io::parsers::{hex, whole};
use crate::io::repeated_lines::LineReader;
use crate::io::skipped::SkippedLines;
use crate::model::{
    Address, Cost, Event, Frame, FrameId, Label, LabelValue, ObjectKind, Origin, PrefixCache,
    Profile, Sample, StacksBuilder, Unit, check_depth, overflow,
};

const EXPECTED: &str = "part of an aggregation by stack";

/// The event of an aggregation that has no name.
const SAMPLES: &str = "samples";

/// The label of each key that is neither a stack nor the first text.
const KEY_LABEL: &str = "key";

/// A frame as its line gives it.
#[derive(Clone, Copy)]
pub struct Printed {
    frame: FrameId,
    marks_kernel: bool,
}

/// The entry that is being read.
#[derive(Default)]
struct Entry {
    /// Of its first line, if it has begun.
    number: Option<u64>,
    /// The name of its bpftrace map.
    map: Option<String>,
    keys: Vec<LabelValue>,
    pid: Option<i64>,
    /// The frames of its stacks, innermost first, each with whether it is a return address.
    frames: Vec<(FrameId, bool)>,
    /// Where the latest stack starts in `frames`, and whether more of it may follow.
    stack_start: usize,
    in_stack: bool,
    /// Where the first frame that is surely the kernel's lies in `frames`.
    kernel_frame: Option<usize>,
}

/// A line that ends in a number and has no frames above it. The next line tells what it is.
struct Held {
    text: Vec<u8>,
    number: u64,
    /// Its number, if that is all it holds.
    value: Option<Cost>,
}

#[derive(Default)]
pub struct DtraceReader {
    held: Option<Held>,
    builder: StacksBuilder,
    prefixes: PrefixCache<(FrameId, bool)>,
    entry: Entry,
    skipped: SkippedLines,
    is_cut_short: bool,
    ends_in_count: bool,
}

impl LineReader for DtraceReader {
    type Meaning = Printed;

    fn repeating(text: &[u8]) -> Option<&[u8]> {
        // Nearly every frame ends in an offset, which spares it the full grammar.
        let offset = text.iter().rev().take_while(|byte| byte.is_ascii_hexdigit()).count();
        let has_offset = text.starts_with(b" ") && text[..text.len() - offset].ends_with(b"+0x");
        (has_offset || matches!(Kind::of(text), Kind::Frame(_))).then_some(text)
    }

    fn learn(&mut self, text: &[u8]) -> Printed {
        let line = FrameLine::parse(text.trim_ascii_start());
        let symbols = &mut self.builder.head.symbols;
        let path = if line.object == b"[unknown]" { b"" } else { line.object }.to_str_lossy();
        let marks_kernel = line.marks_kernel();
        let kind =
            if marks_kernel { ObjectKind::in_kernel(&path) } else { ObjectKind::of_path(&path) };
        let object = symbols.object_of_kind(&path, "", kind);
        let address = match (line.address, line.offset.map(u32::try_from)) {
            (Some(printed), Some(Ok(offset))) => Address::InSymbol { printed, offset },
            (address, _) => address.map_or(Address::Unknown, Address::Runtime),
        };
        let frame = Frame {
            function: symbols.function(object, line.symbol),
            file: symbols.texts.intern_bytes(line.file),
            line: line.line,
            address,
            inlined: line.inlined,
            ..Frame::default()
        };
        Printed { frame: symbols.frame(frame), marks_kernel }
    }

    fn read_repeated(&mut self, printed: Printed, number: u64) -> Result<()> {
        if let Some(held) = self.held.take() {
            // No blank line came between, so that line held keys, as in `@[pid, ustack()]`.
            self.add_key(&held.text, held.number);
        }
        let entry = &mut self.entry;
        entry.number.get_or_insert(number);
        if !entry.in_stack {
            entry.stack_start = entry.frames.len();
        }
        if printed.marks_kernel {
            entry.kernel_frame.get_or_insert(entry.frames.len());
        }
        entry.frames.push((printed.frame, entry.in_stack));
        entry.in_stack = true;
        check_depth(entry.frames.len())
    }

    fn read_unique(&mut self, line: Line) -> Result<()> {
        // bpftrace prints the addresses of a raw stack with no indent and no `0x`.
        if self.entry.map.is_some() && line.terminated && hex(line.text).is_some() {
            let frame = self.learn(&[b"0x", line.text].concat());
            return self.read_repeated(frame, line.number);
        }
        self.entry.in_stack = false;
        self.release_held()?;
        let has_count =
            matches!(Kind::of(line.text), Kind::Value(..) | Kind::Entry { value: Some(_), .. });
        self.ends_in_count = has_count && !line.terminated;
        match Kind::of(line.text) {
            Kind::Blank | Kind::Chatter | Kind::Delimiter => {}
            Kind::TooLarge => return Err(overflow()),
            Kind::Process(name, pid) => {
                self.entry.keys.push(LabelValue::Text(self.builder.head.symbols.text(name)));
                self.entry.pid = Some(pid);
            }
            Kind::Frame(_) => self.is_cut_short = true,
            Kind::Key(key) => self.add_key(key, line.number),
            Kind::Value(key, value) => self.read_value(key, value, line)?,
            Kind::Entry { map, keys, value } => self.read_entry(map, keys, value, line)?,
            Kind::Unknown => {
                self.skipped.add(line.number, line.text);
                // Unless it is a message amid frames, it ends an entry that has no count.
                if line.text.starts_with(b"]") || line.text.starts_with(b",") {
                    self.entry = Entry::default();
                }
            }
        }
        Ok(())
    }
}

impl DtraceReader {
    pub fn finish(mut self, is_traced: bool) -> Result<Profile> {
        self.release_held()?;
        self.is_cut_short |= !self.entry.frames.is_empty() || self.entry.map.is_some();
        if self.builder.is_empty() {
            let hint = if self.is_cut_short {
                "the input is cut short in its first stack"
            } else {
                "no aggregation was printed; did the probes fire?"
            };
            return Err(self.skipped.no_samples(EXPECTED, hint));
        }
        let head = &mut self.builder.head;
        head.report_skipped(&self.skipped, EXPECTED);
        if self.is_cut_short {
            head.cut_short("the input is cut short; its last stack has no count and is left out");
        } else if self.ends_in_count {
            head.lacks_last_line_feed();
        }
        // A map with a name of its own may hold sums of anything.
        if let Some(column) = head.events.columns.iter().position(|event| event.name == SAMPLES)
            && !is_traced
        {
            self.builder.stacks.count_samples(column, 1);
        }
        self.builder.finish()
    }

    fn add_key(&mut self, key: &[u8], number: u64) {
        self.entry.number.get_or_insert(number);
        // DTrace prints the keys between two stacks on one line.
        for key in key.split_str("  ").map(<[u8]>::trim_ascii).filter(|key| !key.is_empty()) {
            let mut text = || LabelValue::Text(self.builder.head.symbols.text(key));
            self.entry.keys.push(whole(i64, key).map_or_else(&mut text, LabelValue::number));
        }
    }

    fn read_value(&mut self, key: &[u8], value: Cost, line: Line) -> Result<()> {
        if is_symbolic(key) {
            let function = self.learn(key);
            self.read_repeated(function, line.number)?;
        } else if self.entry.frames.is_empty() && self.entry.pid.is_none() {
            let value = (key.is_empty() && line.text.starts_with(b" ")).then_some(value);
            self.held = Some(Held { text: line.text.to_vec(), number: line.number, value });
            return Ok(());
        } else {
            self.add_key(key, line.number);
        }
        self.add_sample(value)
    }

    /// No frame followed the held line, so it was the value of an empty stack or of no stack.
    fn release_held(&mut self) -> Result<()> {
        match self.held.take() {
            Some(Held { value: Some(value), .. }) => return self.add_sample(value),
            Some(Held { text, number, .. }) => self.skipped.add(number, &text),
            None => {}
        }
        Ok(())
    }

    fn read_entry(
        &mut self,
        map: Option<&[u8]>,
        keys: &[u8],
        value: Option<Cost>,
        line: Line,
    ) -> Result<()> {
        if let Some(map) = map {
            if let Some(number) = self.entry.number {
                let lines = self.entry.frames.len() + 1;
                self.skipped.add_run(number, lines, || "a stack with no count".into());
            }
            self.entry = Entry { map: Some(map.to_str_lossy().into_owned()), ..Entry::default() };
        }
        // An empty stack is an empty key. A map with no stack among its keys is no profile.
        let has_stack = map.is_none() || keys.split_str(",").any(|key| key.trim_ascii().is_empty());
        if self.entry.map.is_none() || !has_stack {
            self.skipped.add(line.number, line.text);
            self.entry = Entry::default();
            return Ok(());
        }
        keys.split_str(",").for_each(|key| self.add_key(key, line.number));
        value.map_or(Ok(()), |value| self.add_sample(value))
    }

    fn add_sample(&mut self, value: Cost) -> Result<()> {
        self.skipped.has_begun = true;
        let Entry { map, keys, pid, mut frames, stack_start, kernel_frame, .. } =
            std::mem::take(&mut self.entry);
        if kernel_frame.is_some_and(|first| first >= stack_start) {
            // The keys were the user's stack and then the kernel's, which is the inner one.
            frames.rotate_left(stack_start);
        }
        let name = map.filter(|name| !name.is_empty()).unwrap_or_else(|| SAMPLES.into());
        let column = self.builder.head.events.add(Event::new(name, Unit::Count))?;

        let StacksBuilder { head, stacks, .. } = &mut self.builder;
        let stack = self.prefixes.follow(&frames, |parent, depth| {
            let (id, is_return_address) = frames[depth];
            let frame = match head.symbols.frames[id] {
                Frame { address: Address::Unknown, .. } => id,
                frame => head.symbols.frame(Frame { is_return_address, ..frame }),
            };
            Ok(stacks.child(parent, frame))
        })?;
        frames.clear();
        self.entry.frames = frames;
        let sample = Sample { stack, ..self.sample_of_keys(&keys, pid) };
        self.builder.add_one(sample, column, value)
    }

    /// The first text among the keys is taken for the process, as in `@[execname, ustack()]`.
    fn sample_of_keys(&mut self, keys: &[LabelValue], pid: Option<i64>) -> Sample {
        let (mut process, mut labels) = (None, Vec::new());
        for &value in keys {
            match value {
                LabelValue::Text(name) if process.is_none() => process = Some(name),
                _ => labels.push(Label { key: self.builder.head.symbols.text(KEY_LABEL), value }),
            }
        }
        let origin = Origin { process: process.unwrap_or_default(), pid, ..Origin::default() };
        Sample {
            origin: self.builder.origin(origin),
            labels: self.builder.labels(labels),
            ..Sample::default()
        }
    }
}
