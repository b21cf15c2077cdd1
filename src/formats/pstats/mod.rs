//! The files of Python's `cProfile` and `profile`. See `grammars/pstats.ebnf`.

mod code;
mod marshal;
mod stats;

use self::stats::{Caller, Entry, Figures, Key, KeyId, Stats};
use crate::error::{ErrorKind, Result};
use crate::formats::ReadContext;
use crate::io::Input;
use crate::io::files::read_whole;
use crate::model::{
    Call, Cost, Event, Frame, Function, FunctionKind, FunctionTotal, GraphBuilder, IdVec, ObjectId,
    Profile, Remarks, Site, TextId, Unit,
};

/// The files of a function that is written in C, and of a frame that the `profile` module makes up.
const NOT_FILES: [&str; 3] = ["~", "profile", ""];
/// Time that no function has is mentioned from this share of the total on.
const NOTABLE_LOSS_PERCENT: i128 = 1;

/// A dictionary whose first key is a tuple of three, or which is empty.
pub fn recognises(head: &[u8]) -> bool {
    matches!(
        head,
        [b'{' | 0xfb, b')' | 0xa9, 3, ..]
            | [b'{' | 0xfb, b'(' | 0xa8, 3, 0, 0, 0, ..]
            | [b'{' | 0xfb, b'0']
    )
}

pub fn read(input: &mut Input, _context: ReadContext) -> Result<Profile> {
    let bytes = read_whole(input, 0)?;
    let mut builder = GraphBuilder::default();
    let stats = Stats::parse(&bytes, &mut builder.head.symbols.texts)?;
    if stats.entries.is_empty() {
        return Err(ErrorKind::Empty.because("no function ran while the profiler was enabled"));
    }
    builder.head.events.add(Event::new("cpu", Unit::Nanoseconds))?;
    builder.head.metadata.creator = "Python".to_owned();
    let sites = stats.keys.map(|key| site(key, stats.is_sampled, &mut builder));

    for entry in &stats.entries {
        let (to, callers) = (sites[entry.key], &stats.callers[entry.callers.clone()]);
        let Figures { calls, recurs, own, cumulative } = entry.figures;
        builder.add_cost(to, &[own])?;
        if !stats.is_sampled {
            builder.add_total(FunctionTotal { site: to, calls, recurs }, &[cumulative])?;
        }
        let others = callers.iter().filter(|caller| caller.key != entry.key);
        let calls_by_others = others.map(|caller| u128::from(caller.calls)).sum();
        for caller in callers {
            let cost = caller.cumulative.unwrap_or_else(|| share(caller, entry, calls_by_others));
            let count = if stats.is_sampled { 0 } else { caller.calls };
            builder.add_call(Call { from: sites[caller.key], to, count }, &[cost])?;
        }
    }
    if stats.is_cut_short {
        add_missing_totals(&stats, &sites, &mut builder)?;
        let (bytes, functions) = (bytes.len(), stats.entries.len());
        builder.head.cut_short(format!(
            "the input is cut short after {bytes} bytes; its {functions} whole functions were read, \
             and the others lack their self time"
        ));
    } else if !stats.is_sampled {
        warn_of_doubts(&stats, &mut builder.head.remarks);
    }
    builder.finish()
}

/// All of a function's time is at the line that declares it, unless its lines were sampled.
fn site(&Key { file, line, name }: &Key, is_sampled: bool, builder: &mut GraphBuilder) -> Site {
    let symbols = &mut builder.head.symbols;
    let function = if line == 0 && NOT_FILES.contains(&&symbols.texts[file]) {
        // `<built-in method __new__ of type object at 0x7f…>` has another address in each run.
        let stable = symbols.texts[name].split_once(" at 0x").map(|(start, _)| format!("{start}>"));
        Function::new(ObjectId::UNKNOWN, stable.map_or(name, |it| symbols.text(it)), TextId::EMPTY)
    } else {
        Function {
            kind: FunctionKind::Python,
            line: if is_sampled { 0 } else { line },
            is_place_final: true,
            ..Function::new(ObjectId::UNKNOWN, name, file)
        }
    };
    let (file, function) = (function.file, symbols.functions.intern(function));
    let frame = symbols.frame(Frame { function, file, line, ..Frame::default() });
    builder.site(frame)
}

/// A caller whose own entry is lost took at least as long as its calls that are not.
fn add_missing_totals(
    stats: &Stats,
    sites: &IdVec<KeyId, Site>,
    builder: &mut GraphBuilder,
) -> Result<()> {
    let mut has_entry = stats.keys.map(|_| false);
    stats.entries.iter().for_each(|entry| has_entry[entry.key] = true);
    let mut longest = stats.keys.map(|_| None);
    for caller in stats.entries.iter().flat_map(|entry| &stats.callers[entry.callers.clone()]) {
        if !has_entry[caller.key] {
            longest[caller.key] = longest[caller.key].max(Some(caller.cumulative.unwrap_or(0)));
        }
    }
    for (key, cost) in longest.entries().filter_map(|(key, cost)| Some((key, (*cost)?))) {
        builder.add_total(FunctionTotal { site: sites[key], calls: 0, recurs: false }, &[cost])?;
    }
    Ok(())
}

/// A caller's part of a function's cumulative time, where only calls or samples were counted.
fn share(caller: &Caller, entry: &Entry, calls_by_others: u128) -> Cost {
    if caller.key == entry.key {
        return 0;
    }
    let whole = u128::from(entry.figures.cumulative.unsigned_abs()) * u128::from(caller.calls);
    whole.checked_div(calls_by_others).unwrap_or(0) as Cost
}

fn warn_of_doubts(stats: &Stats, remarks: &mut Remarks) {
    if stats.callers.iter().any(|caller| caller.cumulative.is_none()) {
        return remarks.warn(
            "the `profile` module does not time calls by caller, so each caller's share is an \
             estimate from its number of calls; record with `cProfile`",
        );
    }
    let total: i128 = stats.entries.iter().map(|entry| i128::from(entry.figures.own)).sum();
    let longest =
        stats.entries.iter().map(|entry| i128::from(entry.figures.cumulative)).max().unwrap_or(0);
    if (longest - total) * 100 > total * NOTABLE_LOSS_PERCENT {
        remarks.warn(format!(
            "{:.1}% of the run is no function's self time, so inclusive costs pass the total; \
             cProfile keeps only one of the functions that share a file, line and name, such as \
             the `__init__` of dataclasses, and from Python 3.12 it mixes up threads",
            (longest - total) as f64 * 100.0 / longest as f64
        ));
    }
}
