//! Totals, functions and stacks against perf's, and lines and inline chains against addr2line's.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use object::{Object, ObjectSegment};

use super::pprof::{self, Link, Location, Sample};
use super::{BUILD_CPP, perf_total, run};
use crate::support::Scratch;

type Chain = Vec<Link>;

/// A cost and its functions, innermost first.
type NamedStack = (i64, Vec<String>);

/// Only its lines are compared. Release 2.40 takes the first file of a DWARF 5 unit for another,
/// and gives an inlined function with no linkage name the symbol of its host.
const GNU: &str = "addr2line";
const LLVM: &str = "llvm-addr2line";

#[test]
fn cpp() {
    check(BUILD_CPP, "./inl 25");
}

#[test]
fn rust() {
    let source = "$PROJECT/benches/programs/words.rs";
    check(&format!("rustc -O -g -C force-frame-pointers=yes {source}"), "./words 150");
}

#[test]
fn cpython() {
    check("", "/usr/bin/python3 $PROJECT/benches/programs/records.py 0.5");
}

#[test]
fn node() {
    check("", "node --perf-basic-prof $PROJECT/benches/programs/busy.js 0.5");
}

fn check(build: &str, program: &str) {
    let folder = Scratch::new();
    run(&folder, build);
    for mode in ["fp", "dwarf"] {
        let options = format!("-q -N -o perf.data -e cpu-clock:u -F 2000 --call-graph {mode}");
        run(&folder, &format!("perf record {options} {program}; $SYMCONV perf.data -o out.pprof"));
        let samples = pprof::samples(&folder.path("out.pprof"));
        assert_eq!(samples.iter().map(|sample| sample.0).sum::<i64>(), perf_total(&folder));
        println!("{program}, {mode}");
        check_functions(&folder, &samples, mode);
        check_lines(&folder, &samples);
    }
}

fn check_functions(folder: &Scratch, samples: &[Sample], mode: &str) {
    let physical = |location: &Rc<Location>| comparable(&location.chain.last().unwrap().0);
    let ours = samples.iter().map(|(cost, stack)| (*cost, stack.iter().map(physical).collect()));
    let (ours, theirs): (Vec<_>, _) = (ours.collect(), perf_stacks(folder));
    let (functions, stacks) = (overlap(&ours, &theirs, 1), overlap(&ours, &theirs, usize::MAX));
    let (whole, perfs_whole) = (share_unwound(&ours), share_unwound(&theirs));
    println!("  function {functions:.4}, stack {stacks:.4}, whole {whole:.4} to {perfs_whole:.4}");
    assert!(functions >= 0.99);
    // perf loses its way in generated code, so its unwound stacks are only a lower bound.
    assert!(if mode == "fp" { stacks >= 0.98 } else { whole >= perfs_whole - 0.02 });
}

fn check_lines(folder: &Scratch, samples: &[Sample]) {
    let own = samples.iter().map(|(cost, stack)| (*cost, &*stack[0]));
    let calls = samples.iter().flat_map(|(cost, stack)| stack[1..].iter().map(|it| (*cost, &**it)));
    let (own, calls): (Vec<_>, Vec<_>) = (own.collect(), calls.collect());
    let shares = [(GNU, &own, 0), (LLVM, &own, 0), (LLVM, &calls, 1)]
        .map(|(tool, costs, back)| addr2line_share(folder, tool, costs, back));
    println!("  lines by GNU, chains by LLVM, callers' chains by LLVM {shares:.4?}");
    assert!(shares.iter().all(|&share| share >= 0.99));
}

/// A name that is the same for the symbols that symconv shows as one function, and for all
/// addresses with no symbol.
pub fn comparable(symbol: &str) -> String {
    // The tiers of a JavaScript function have its place in common.
    if ["JS:", "Eval:", "Script:"].iter().any(|kind| symbol.starts_with(kind)) {
        return symbol.rsplit(' ').next().unwrap().to_owned();
    }
    let is_unknown = symbol.contains("+0x") || symbol.starts_with('[');
    let rust = rustc_demangle::try_demangle(symbol).ok().map(|name| format!("{name:#}"));
    let cpp = || symbol.starts_with("_Z").then(|| symconv::demangle(symbol)).flatten();
    rust.or_else(cpp).unwrap_or_else(|| if is_unknown { "" } else { symbol }.to_owned())
}

pub fn perf_stacks(folder: &Scratch) -> Vec<NamedStack> {
    let script = run(
        folder,
        "perf script -i perf.data -F period,ip,sym --no-demangle --no-inline --max-stack 999",
    );
    let sample = |text: &str| {
        let mut lines = text.lines().map(str::trim);
        let period = lines.next()?.parse().ok()?;
        let frames = lines.map(|line| line.split_once(' ').unwrap_or((line, "")));
        // perf ends a stack that it could not finish with an address of all ones.
        let frames = frames.filter(|(address, _)| *address != "ffffffffffffffff");
        let stack: Vec<_> = frames.map(|(_, symbol)| comparable(symbol)).collect();
        (!stack.is_empty()).then_some((period, stack))
    };
    script.split("\n\n").filter_map(sample).collect()
}

/// The share of the cost that two profiles book to stacks that start with the same frames.
fn overlap(ours: &[NamedStack], theirs: &[NamedStack], frames: usize) -> f64 {
    let mut costs = BTreeMap::<_, [i64; 2]>::new();
    for (side, samples) in [ours, theirs].into_iter().enumerate() {
        for (cost, stack) in samples {
            costs.entry(&stack[..stack.len().min(frames)]).or_default()[side] += cost;
        }
    }
    let shared: i64 = costs.values().map(|[ours, theirs]| ours.min(theirs)).sum();
    shared as f64 / costs.values().map(|[ours, _]| ours).sum::<i64>() as f64
}

/// The share of the cost whose stacks reach the start of a thread.
fn share_unwound(samples: &[NamedStack]) -> f64 {
    let is_whole =
        |it: &&NamedStack| it.1.last().is_some_and(|it| it == "_start" || it.contains("clone"));
    let whole: i64 = samples.iter().filter(is_whole).map(|sample| sample.0).sum();
    whole as f64 / samples.iter().map(|sample| sample.0).sum::<i64>() as f64
}

/// The share of the cost whose chain is what addr2line gives `back` bytes before its address.
fn addr2line_share(folder: &Scratch, tool: &str, costs: &[(i64, &Location)], back: u64) -> f64 {
    let is_binary = |path: &str| path.starts_with('/') && !path.ends_with(".map");
    let mut offsets = BTreeMap::<&str, BTreeSet<u64>>::new();
    for (_, location) in costs.iter().filter(|(_, it)| is_binary(&it.object)) {
        offsets.entry(&location.object).or_default().insert(location.file_offset - back);
    }
    let expected: HashMap<_, _> = offsets
        .iter()
        .map(|(&path, offsets)| (path, addr2line(folder, tool, path, offsets)))
        .collect();
    let agrees = |it: &Location| {
        let chains = expected.get(&*it.object);
        chains.is_none_or(|chains| are_alike(tool, &it.chain, &chains[&(it.file_offset - back)]))
    };
    let agreed: i64 = costs.iter().filter(|(_, it)| agrees(it)).map(|(cost, _)| cost).sum();
    agreed as f64 / costs.iter().map(|(cost, _)| cost).sum::<i64>() as f64
}

/// The outermost function goes by its symbol, which is compared with perf's instead.
fn are_alike(tool: &str, ours: &Chain, theirs: &Chain) -> bool {
    let file_name = |path: &str| path.rsplit('/').next().unwrap().to_owned();
    let same_place = |(ours, theirs): (&Link, &Link)| {
        ours.2 == theirs.2 && (ours.2 == 0 || file_name(&ours.1) == file_name(&theirs.1))
    };
    let same_name =
        |(ours, theirs): (&Link, &Link)| comparable(&ours.0).ends_with(&comparable(&theirs.0));
    let pairs = || ours.iter().zip(theirs);
    if tool == GNU {
        return ours.iter().map(|link| link.2).eq(theirs.iter().map(|link| link.2));
    }
    ours.len() == theirs.len() && pairs().all(same_place) && pairs().rev().skip(1).all(same_name)
}

fn addr2line(
    folder: &Scratch,
    tool: &str,
    path: &str,
    offsets: &BTreeSet<u64>,
) -> HashMap<u64, Chain> {
    let bytes = std::fs::read(path).unwrap();
    let file = object::File::parse(&bytes[..]).unwrap();
    let linked = |offset: &u64| {
        let address = file.segments().find_map(|segment| {
            let (start, size) = segment.file_range();
            (start..start + size).contains(offset).then(|| segment.address() + offset - start)
        });
        format!("{:#x}\n", address.unwrap_or(0))
    };
    folder.write("addresses", offsets.iter().map(linked).collect::<String>());
    let output = format!("\n{}", run(folder, &format!("{tool} -aif -e {path} <addresses")));
    let link = |pair: &[&str]| {
        let (file, line) = pair[1].split(" (disc").next().unwrap().rsplit_once(':').unwrap();
        (pair[0].to_owned(), file.to_owned(), line.parse().unwrap_or(0))
    };
    let chain = |text: &str| text.lines().skip(1).collect::<Vec<_>>().chunks(2).map(link).collect();
    offsets.iter().copied().zip(output.split("\n0x").skip(1).map(chain)).collect()
}
