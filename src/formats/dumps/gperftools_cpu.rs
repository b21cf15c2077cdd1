//! gperftools' CPU profiles. `grammars/gperftools.ebnf` has the format.

use std::io::Read;

use super::address_stacks::AddressStacks;
use super::code_map::{CodeMap, may_be_cut};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::ReadContext;
use crate::io::Input;
use crate::io::lines::for_each_line;
use crate::io::words::{Words, is_end};
use crate::model::{Cost, Event, Profile, Sample, StackBatch, Unit, check_depth, overflow};

const CPU: usize = 0;
const SAMPLES: usize = 1;

pub fn recognises(head: &[u8]) -> bool {
    Word::of_header(head).is_some()
}

pub fn read(input: &mut Input, context: ReadContext) -> Result<Profile> {
    let word = Word::of_header(input.head()).ok_or_else(|| {
        Error::new("no gperftools CPU profile: it does not start with the words 0, 3, 0")
            .at_offset(0)
    })?;
    let mut stacks = AddressStacks::new(input.path());
    let mut words = Words::new(input);
    let period = word.period(&mut words)?;
    let head = &mut stacks.builder.head;
    let cpu = Event::new("cpu", Unit::Nanoseconds);
    head.events.add(cpu.clone())?;
    head.events.add(Event::new("samples", Unit::Count))?;
    (head.metadata.creator, head.metadata.period) = ("gperftools".to_owned(), Some((cpu, period)));

    let mut records =
        CpuRecords { word, period, addresses: Vec::new(), batch: StackBatch::default() };
    let map = loop {
        let offset = words.offset();
        match records.read(&mut words, &mut stacks) {
            Ok(true) => {}
            Ok(false) => break read_map(words.into_rest(), &mut stacks)?,
            Err(error) if is_end(&error) => {
                stacks.builder.head.cut_short(format!(
                    "the profile is cut short at offset {offset}, before its memory map, so its \
                     addresses lie in no known binary; did the program exit normally?"
                ));
                break CodeMap::default();
            }
            Err(error) => return Err(error.at_offset(offset)),
        }
    };
    map.prepare(context);
    records.enter_batch(&mut stacks)?;
    stacks.place(map);
    let mut builder = stacks.into_builder()?;
    if builder.is_empty() {
        return Err(
            ErrorKind::Empty.because("no samples: the profiler recorded none; profile for longer")
        );
    }
    builder.stacks.count_samples(CPU, period);
    builder.stacks.count_samples(SAMPLES, 1);
    builder.finish()
}

fn read_map(text: impl Read, stacks: &mut AddressStacks) -> Result<CodeMap> {
    let (mut map, mut has_other_text) = (CodeMap::default(), false);
    for_each_line(text, |line| {
        if !may_be_cut(line) && !map.add(line.text) {
            has_other_text |= line.text.contains(&0);
        }
        Ok(())
    })?;
    let head = &mut stacks.builder.head;
    if has_other_text {
        head.mark_gap();
        head.remarks.warn(
            "binary data follows the first profile and is not read; pass each profile as a file",
        );
    } else if map.is_empty() {
        head.remarks.warn("the profile has no memory map, so its addresses lie in no known binary");
    }
    Ok(map)
}

/// The size and byte order of the recording machine's words.
#[derive(Clone, Copy)]
enum Word {
    Little64,
    Big64,
    Little32,
    Big32,
}

impl Word {
    fn of_header(head: &[u8]) -> Option<Self> {
        let fits = |word: &Self| {
            let mut words = Words::new(&head[..head.len().min(3 * 8)]);
            [0, 3, 0].into_iter().all(|wanted| word.read(&mut words).is_ok_and(|it| it == wanted))
        };
        [Self::Little64, Self::Big64, Self::Little32, Self::Big32].into_iter().find(fits)
    }

    /// Reads the header, and returns the nanoseconds between samples.
    fn period(self, words: &mut Words<impl Read>) -> Result<Cost> {
        let mut header = [0; 5];
        for word in &mut header {
            *word = self.read(words).map_err(|error| {
                if is_end(&error) {
                    Error::new("the profile is cut short in its header")
                } else {
                    error
                }
                .at_offset(words.offset())
            })?;
        }
        let micros = header[3];
        let nanos = Cost::try_from(micros).ok().and_then(|it| it.checked_mul(1000));
        nanos.filter(|&nanos| nanos > 0).ok_or_else(|| {
            Error::new(format!("the header's period of {micros} µs cannot be right")).at_offset(0)
        })
    }

    #[inline]
    fn read(self, words: &mut Words<impl Read>) -> Result<u64> {
        Ok(match self {
            Self::Little64 => u64::from_le_bytes(words.bytes()?),
            Self::Big64 => u64::from_be_bytes(words.bytes()?),
            Self::Little32 => u32::from_le_bytes(words.bytes()?).into(),
            Self::Big32 => u32::from_be_bytes(words.bytes()?).into(),
        })
    }
}

struct CpuRecords {
    word: Word,
    period: Cost,
    addresses: Vec<u64>,
    /// The callers of each record, with its running instruction and its costs.
    batch: StackBatch<(Option<u64>, [Cost; 2])>,
}

impl CpuRecords {
    /// Adds the next record. Returns false if that is the one which ends them.
    fn read(&mut self, words: &mut Words<impl Read>, stacks: &mut AddressStacks) -> Result<bool> {
        let (count, depth) = (self.word.read(words)?, self.word.read(words)?);
        check_depth(depth.try_into().unwrap_or(usize::MAX))?;
        self.addresses.clear();
        for _ in 0..depth {
            self.addresses.push(self.word.read(words)?);
        }
        if count == 0 {
            return Ok(self.addresses != [0]);
        }
        let count = Cost::try_from(count).map_err(|_| overflow())?;
        let nanos = count.checked_mul(self.period).ok_or_else(overflow)?;
        if self.batch.is_full() {
            self.enter_batch(stacks)?;
        }
        let (running, callers) = self.addresses.split_at(self.addresses.len().min(1));
        // The unwinder may find the interrupted instruction again, and may end in a null address.
        let callers = callers.strip_prefix(running).unwrap_or(callers);
        let callers = callers.strip_suffix(&[0]).unwrap_or(callers);
        self.batch.push(callers, (running.first().copied(), [nanos, count])).map(|()| true)
    }

    fn enter_batch(&mut self, stacks: &mut AddressStacks) -> Result<()> {
        let entered = stacks.enter(&mut self.batch);
        for (callers, (running, costs)) in entered {
            let stack = match running {
                Some(address) => stacks.with_instruction(callers, address),
                None => stacks.or_unknown(callers),
            };
            stacks.builder.add(Sample { stack, ..Sample::default() }, &costs)?;
        }
        Ok(())
    }
}
