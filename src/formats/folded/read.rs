//! Reading folded stacks.

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use memchr::memchr;

use super::count::{Count, FRACTION_DIGITS, split_count};
use crate::error::Result;
use crate::formats::ReadContext;
use crate::io::lines::{Line, for_each_block};
use crate::io::skipped::SkippedLines;
use crate::io::{Input, common_prefix};
use crate::model::{
    Cost, Event, FrameId, ObjectId, Profile, Sample, StackId, StacksBuilder, Unit, check_depth,
    overflow,
};

const EXPECTED: &str = "a stack and a count";

/// How many lines of banner may stand above the first stack.
const MAX_BANNER_LINES: usize = 10;

/// How many lines the format is told from.
const LINES_TO_DETECT: usize = 100;

/// What counts with fractions are given in, with its number of digits: the first that keeps all but
/// a ten-thousandth of the total.
const SCALES: [(&str, u32); 5] = [
    ("millionths", 6),
    ("billionths", 9),
    ("trillionths", 12),
    ("quadrillionths", 15),
    ("quintillionths", 18),
];

pub fn recognises(head: &[u8]) -> bool {
    let lines: Vec<_> = first_lines(head).map(split_count).collect();
    if lines.is_empty() {
        // One stack may be longer than the head.
        return head.find_iter(";").count() > LINES_TO_DETECT
            && head.find_byteset("\0{=").is_none();
    }
    let banner = lines.iter().take(MAX_BANNER_LINES).take_while(|line| line.is_none()).count();
    let stacks: Vec<_> = lines.iter().flatten().map(|&(stack, _)| stack).collect();
    let has_callers = |stack: &&[u8]| stack.contains(&b';') && !stack.ends_with(b"=");
    let mostly_stacks = stacks.len() * 3 >= (lines.len() - banner) * 2;
    mostly_stacks && stacks.iter().any(has_callers)
        || stacks.len() == lines.len() && !stacks.iter().any(|stack| stack.ends_with(b"="))
}

pub fn read(input: &mut Input, _: ReadContext) -> Result<Profile> {
    let has_two_counts = has_two_counts(input.head());
    let mut reader = FoldedReader { has_two_counts, ..FoldedReader::default() };
    for_each_block(input, measure_lines, |block, lines| reader.read_block(block, lines))
        .map_err(|error| error.at_line(reader.lines_read + 1))?;
    reader.finish()
}

/// The number of bytes in a line, and of those at its start that the line before has too. Sorted
/// lines mostly start alike, so the reader needs only their ends.
struct LineSize {
    whole: usize,
    /// Counted from the end of any indent.
    shared: usize,
}

fn measure_lines(sizes: &mut Vec<LineSize>, block: &[u8]) {
    sizes.clear();
    let mut last: &[u8] = b"";
    for line in block.lines_with_terminator() {
        let text = line.trim_ascii_start();
        sizes.push(LineSize { whole: line.len(), shared: common_prefix(text, last) });
        last = text;
    }
}

/// The first lines that have content, less one that the end of the head may have cut.
fn first_lines(head: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_whole =
        |line: &&[u8]| line.ends_with(b"\n") || split_count(line.trim_ascii_end()).is_some();
    let lines = head.lines_with_terminator().filter(is_whole).map(<[u8]>::trim_ascii_end);
    lines.filter(|line| !is_blank_or_comment(line)).take(LINES_TO_DETECT)
}

/// Whether this is the input of a differential flame graph. A name may end in a number too, so
/// every line must have both counts, and no stack may then be there twice.
fn has_two_counts(head: &[u8]) -> bool {
    let mut seen = HashSet::default();
    let mut stacks = first_lines(head).filter_map(split_count);
    let is_new = |(stack, _)| {
        split_count(stack)
            .is_some_and(|(stack, _)| !stack.ends_with(b" line") && seen.insert(stack))
    };
    stacks.all(is_new) && !seen.is_empty()
}

fn is_blank_or_comment(line: &[u8]) -> bool {
    matches!(line, [] | [b'#'] | [b'#', b' ', ..])
}

#[derive(Default)]
struct FoldedReader {
    has_two_counts: bool,
    builder: StacksBuilder,
    /// The sums of the counts that have fractions, by column. `builder` has the others.
    fractions: IndexMap<(Sample, usize), i128>,
    frames: HashMap<Box<[u8]>, FrameId>,
    /// For the first frames of the current line, where each one's `;` ends and the stack so far.
    callers: Vec<(usize, StackId)>,
    lines_read: u64,
    skipped: SkippedLines,
    is_cut_short: bool,
    ends_in_count: bool,
}

impl FoldedReader {
    fn read_block(&mut self, mut block: &[u8], lines: &[LineSize]) -> Result<()> {
        for size in lines {
            let line;
            (line, block) = block.split_at(size.whole);
            self.callers.truncate(self.callers.partition_point(|&(end, _)| end <= size.shared));
            self.read_line(Line::new(line, self.lines_read + 1))?;
            self.lines_read += 1;
        }
        Ok(())
    }

    fn read_line(&mut self, line: Line) -> Result<()> {
        if is_blank_or_comment(line.text) {
            return Ok(());
        }
        let parsed = split_count(line.text).and_then(|(text, count)| {
            if self.has_two_counts {
                split_count(text).map(|(text, before)| (text, [Some(before), Some(count)]))
            } else {
                Some((text, [Some(count), None]))
            }
        });
        match parsed {
            Some((text, counts)) => {
                let sample = Sample { stack: self.stack(text)?, ..Sample::default() };
                for (column, count) in counts.into_iter().flatten().enumerate() {
                    match count {
                        Count::Whole(cost) => self.builder.add_one(sample, column, cost)?,
                        Count::Fraction(part) => {
                            let sum = self.fractions.entry((sample, column)).or_default();
                            *sum = sum.checked_add(part).ok_or_else(overflow)?;
                            self.builder.add_one(sample, column, 0)?;
                        }
                        Count::TooLarge => return Err(overflow()),
                    }
                }
                (self.skipped.has_begun, self.ends_in_count) = (true, !line.terminated);
            }
            None if !line.terminated && !self.builder.is_empty() => self.is_cut_short = true,
            None => self.skipped.add(line.number, line.text),
        }
        Ok(())
    }

    fn stack(&mut self, text: &[u8]) -> Result<StackId> {
        let (mut start, mut stack) = self.callers.last().copied().unwrap_or((0, StackId::ROOT));
        while let Some(len) = memchr(b';', &text[start..]) {
            stack = self.child(stack, &text[start..start + len]);
            start += len + 1;
            self.callers.push((start, stack));
            check_depth(self.callers.len() + 1)?;
        }
        stack = self.child(stack, &text[start..]);
        Ok(if stack == StackId::ROOT { self.child(stack, b"[unknown]") } else { stack })
    }

    /// An empty name, as after a `;` at the end, is no frame.
    fn child(&mut self, parent: StackId, name: &[u8]) -> StackId {
        if name.is_empty() {
            return parent;
        }
        let frame = self.frames.get(name).copied().unwrap_or_else(|| {
            let symbols = &mut self.builder.head.symbols;
            let function = symbols.function(ObjectId::UNKNOWN, name);
            *self.frames.entry(name.into()).or_insert(symbols.bare_frame(function))
        });
        self.builder.child(parent, frame)
    }

    fn finish(mut self) -> Result<Profile> {
        if self.builder.is_empty() {
            return Err(self.skipped.no_samples(EXPECTED, "the input holds only comments"));
        }
        let scale = if self.fractions.is_empty() { None } else { Some(self.scale_up()?) };
        let head = &mut self.builder.head;
        head.report_skipped(&self.skipped, EXPECTED);
        if self.is_cut_short {
            head.cut_short("the input is cut short; its last line has no count and is left out");
        } else if self.ends_in_count {
            head.lacks_last_line_feed();
        }
        if let Some(scale) = scale {
            head.remarks.note(format!("some counts have fractions, so all are given in {scale}"));
        }
        let names: &[_] = if self.has_two_counts { &["before", "after"] } else { &["samples"] };
        for name in names {
            let name = scale.map_or(name.to_string(), |scale| format!("{name}_{scale}"));
            head.events.set_main(&name);
            head.events.add(Event::new(name, Unit::Count))?;
        }
        self.builder.finish()
    }

    /// Makes whole numbers of all counts. Returns what they are then given in.
    fn scale_up(&mut self) -> Result<&'static str> {
        let wholes = std::mem::take(&mut self.builder.stacks.samples);
        let (one, parts) = (10_f64.powi(FRACTION_DIGITS as i32), || self.fractions.values());
        let total = wholes
            .rows()
            .magnitudes()
            .iter()
            .map(|&it| it as f64 * one)
            .chain(parts().map(|it| it.abs() as f64));
        let (total, step) = (total.sum::<f64>(), |digits| 10_i128.pow(FRACTION_DIGITS - digits));
        let keeps_enough = |&(_, digits): &_| {
            parts().map(|it| (it % step(digits)).abs() as f64).sum::<f64>() <= total / 1e4
        };
        let (scale, digits) =
            SCALES.into_iter().find(keeps_enough).expect("the last drops nothing");
        for (&sample, costs) in wholes.rows().iter() {
            for (column, cost) in costs.iter().enumerate() {
                self.builder.add_one(
                    sample,
                    column,
                    cost.checked_mul(10_i64.pow(digits)).ok_or_else(overflow)?,
                )?;
            }
        }
        for (&(sample, column), part) in &self.fractions {
            self.builder.add_one(
                sample,
                column,
                Cost::try_from(part / step(digits)).map_err(|_| overflow())?,
            )?;
        }
        Ok(scale)
    }
}
