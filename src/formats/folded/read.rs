//! Reading folded stacks.

use std::ops::Range;

use bstr::ByteSlice;
use foldhash::HashMap;
use memchr::{memchr, memrchr2};
use nom::character::complete::{char, digit0, i64};
use nom::combinator::opt;
use nom::sequence::preceded;

use crate::error::Result;
use crate::formats::ReadContext;
use crate::io::Input;
use crate::io::lines::{Line, for_each_line};
use crate::io::parsers::whole;
use crate::io::skipped::SkippedLines;
use crate::model::{
    Cost, Event, FrameId, ObjectId, Profile, Sample, StackId, StacksBuilder, Tally, Unit,
    check_depth, overflow,
};

const EXPECTED: &str = "a stack and a count";

/// How many lines of banner may stand above the first stack.
const MAX_BANNER_LINES: usize = 10;

/// How many lines the format is told from.
const LINES_TO_DETECT: usize = 100;

/// A count's fraction is read in millionths.
const FRACTION_DIGITS: usize = 6;
const MILLION: Cost = 1_000_000;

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
    for_each_line(input, |line| reader.read_line(line))?;
    reader.finish()
}

/// The first lines that have content, less one that the end of the head may have cut.
fn first_lines(head: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_whole =
        |line: &&[u8]| line.ends_with(b"\n") || split_count(line.trim_ascii_end()).is_some();
    let lines = head.lines_with_terminator().filter(is_whole).map(<[u8]>::trim_ascii_end);
    lines.filter(|line| !is_blank_or_comment(line)).take(LINES_TO_DETECT)
}

/// Whether this is the input of a differential flame graph. A name may end in a number too, so
/// every line must have both counts.
fn has_two_counts(head: &[u8]) -> bool {
    let stacks: Vec<_> = first_lines(head).filter_map(split_count).collect();
    let has_count = |stack| split_count(stack).is_some_and(|(stack, _)| !stack.ends_with(b" line"));
    stacks.len() > 1
        && stacks.iter().all(|&(stack, _)| has_count(stack))
        && stacks.iter().any(|(stack, _)| stack.contains(&b';'))
}

fn is_blank_or_comment(line: &[u8]) -> bool {
    matches!(line, [] | [b'#'] | [b'#', b' ', ..])
}

#[derive(Clone, Copy)]
struct Count {
    whole: Cost,
    millionths: Cost,
}

/// Takes the number off the end of a line.
fn split_count(line: &[u8]) -> Option<(&[u8], Count)> {
    let (stack, number) = line.split_at(memrchr2(b' ', b'\t', line)? + 1);
    let (whole, fraction) = whole((i64, opt(preceded(char('.'), digit0))), number)?;
    let millionths = fraction.map_or(0, |digits: &[u8]| {
        let digits = digits.iter().chain(&[b'0'; FRACTION_DIGITS]).take(FRACTION_DIGITS);
        let size = digits.fold(0, |value, digit| value * 10 + Cost::from(digit - b'0'));
        if number.starts_with(b"-") { -size } else { size }
    });
    Some((stack.trim_ascii(), Count { whole, millionths }))
}

#[derive(Default)]
struct FoldedReader {
    has_two_counts: bool,
    builder: StacksBuilder,
    /// The fractions of the counts in `builder`.
    millionths: Tally<Sample>,
    frames: HashMap<Box<[u8]>, FrameId>,
    /// The last stack's text. Sorted lines mostly start alike.
    last_text: Vec<u8>,
    /// For each of its frames but the last, its text with the `;` and the stack that ends there.
    last_callers: Vec<(Range<usize>, StackId)>,
    skipped: SkippedLines,
    is_cut_short: bool,
}

impl FoldedReader {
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
                    self.builder.add_one(sample, column, count.whole)?;
                    if count.millionths != 0 {
                        self.millionths.add_one(sample, column, count.millionths)?;
                    }
                }
            }
            None if !line.terminated && !self.builder.is_empty() => self.is_cut_short = true,
            None => self.skipped.add(line.number, line.text),
        }
        Ok(())
    }

    fn stack(&mut self, text: &[u8]) -> Result<StackId> {
        let is_same =
            |range: &Range<usize>| text.get(range.clone()) == self.last_text.get(range.clone());
        let shared = self.last_callers.iter().take_while(|(range, _)| is_same(range)).count();
        self.last_callers.truncate(shared);
        let last_shared = self.last_callers.last();
        let (mut start, mut stack) =
            last_shared.map_or((0, StackId::ROOT), |(range, stack)| (range.end, *stack));
        self.last_text.truncate(start);
        self.last_text.extend_from_slice(&text[start..]);

        while let Some(len) = memchr(b';', &text[start..]) {
            stack = self.child(stack, &text[start..start + len]);
            self.last_callers.push((start..start + len + 1, stack));
            check_depth(self.last_callers.len() + 1)?;
            start += len + 1;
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
        let has_fractions = !self.millionths.rows().is_empty();
        if has_fractions {
            self.scale_to_millionths()?;
        }
        let head = &mut self.builder.head;
        if let Some(warning) = self.skipped.warning(EXPECTED) {
            head.remarks.warn(warning);
        }
        if self.is_cut_short {
            head.cut_short("the input is cut short; its last line has no count and is left out");
        }
        if has_fractions {
            head.remarks.note("some counts have fractions, so all are given in millionths");
        }
        let names: &[_] = if self.has_two_counts { &["before", "after"] } else { &["samples"] };
        for name in names {
            let name = if has_fractions { format!("{name}_millionths") } else { name.to_string() };
            head.events.set_main(&name);
            head.events.add(Event::new(name, Unit::Count))?;
        }
        self.builder.finish()
    }

    fn scale_to_millionths(&mut self) -> Result<()> {
        let fractions = std::mem::take(&mut self.millionths);
        let wholes = std::mem::replace(&mut self.builder.stacks.samples, fractions);
        for (&sample, costs) in wholes.rows().iter() {
            for (column, cost) in costs.iter().enumerate() {
                let scaled = cost.checked_mul(MILLION).ok_or_else(overflow)?;
                self.builder.add_one(sample, column, scaled)?;
            }
        }
        Ok(())
    }
}
