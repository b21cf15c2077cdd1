use std::collections::BTreeMap;
use std::fmt::Write;

use proptest::collection::vec;
use proptest::prelude::*;

use super::{costs, fold, sample, seeded, total};

const COMMANDS: [&str; 8] = [
    "app",
    "dd",
    "io pool 7",
    "[net 0]",
    "#1 worker",
    "tmux: server",
    "kworker/u8:1",
    "C2 Compiler",
];

const SYMBOLS: [&str; 7] = [
    "main",
    "(anonymous namespace)::scan",
    "Vec::operator+",
    "put(char const*)",
    "Ptr<Node>::operator->",
    "JS:*render /srv/app/view.js:10:16",
    "int demo.Cart.total(java.util.List, int)",
];

const OBJECTS: [&str; 3] = ["/opt/app", "/opt/my app/lib (1).so (deleted)", "[kernel.kallsyms]"];

/// The fields that `-F` selects, besides the command, the thread, the address and the symbol.
#[derive(Clone, Copy, Debug)]
struct Fields {
    pid: bool,
    cpu: bool,
    time: bool,
    period: bool,
    event: bool,
    data_address: bool,
    offset: bool,
    object: bool,
    source: bool,
    chains: bool,
}

/// A command, a thread id, a period, and pairs of a symbol and an object, innermost first.
type Sample = (usize, u32, u32, Vec<(usize, usize)>);

fn fields() -> impl Strategy<Value = Fields> {
    any::<[bool; 10]>().prop_map(
        |[pid, cpu, time, period, event, data_address, offset, object, source, chains]| Fields {
            pid,
            cpu,
            time,
            period,
            event,
            data_address,
            offset,
            object,
            source,
            chains,
        },
    )
}

fn any_sample() -> impl Strategy<Value = Sample> {
    let frames = vec((0..SYMBOLS.len(), 0..OBJECTS.len()), 1..6);
    (0..COMMANDS.len(), prop_oneof![0..99_u32, 99..4_000_000_u32], 1..99_999_999_u32, frames)
}

/// Prints a sample with the widths that perf uses.
fn print(fields: Fields, (command, thread, period, frames): &Sample) -> String {
    let when = |selected, text: String| if selected { text } else { String::new() };
    let frame = |&(symbol, object): &(usize, usize)| {
        let offset = when(fields.offset, "+0x1c".into());
        let object = when(fields.object, format!(" ({})", OBJECTS[object]));
        let source = when(fields.source, "\n  app.c:12".into());
        format!("{:16x} {}{offset}{object}{source}\n", 0x401000 + symbol * 64, SYMBOLS[symbol])
    };
    let chain = || frames.iter().map(|each| format!("\t{}", frame(each))).collect::<String>();
    [
        format!("{:>1$} ", COMMANDS[*command], if fields.chains { 0 } else { 16 }),
        if fields.pid { format!("{thread:5}/{thread:<5} ") } else { format!("{thread:5} ") },
        when(fields.cpu, "[003] ".into()),
        when(fields.time, "  100.001000: ".into()),
        when(fields.period, format!("{period:10} ")),
        when(fields.event, "cycles:ppp: ".into()),
        when(fields.data_address, format!("{:16x}", 0x405000)),
        if fields.chains { format!("\n{}\n", chain()) } else { format!(" {}", frame(&frames[0])) },
    ]
    .concat()
}

fn expected(fields: Fields, samples: &[Sample]) -> BTreeMap<String, i64> {
    let mut stacks = BTreeMap::new();
    for (command, _, period, frames) in samples {
        let frames = if fields.chains { frames } else { &frames[..1] };
        let mut stack = COMMANDS[*command].to_owned();
        frames.iter().rev().for_each(|&(symbol, _)| write!(stack, ";{}", SYMBOLS[symbol]).unwrap());
        *stacks.entry(stack).or_default() += if fields.period { i64::from(*period) } else { 1 };
    }
    stacks
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_selection_of_fields_is_read(fields in fields(), samples in vec(any_sample(), 1..12)) {
        let text: String = samples.iter().map(|sample| print(fields, sample)).collect();
        let run = fold(&text, &[]).ok();
        prop_assert_eq!(run.stacks(), expected(fields, &samples), "{}", text);
        prop_assert_eq!(run.stderr, "");
    }
}

fn sample_of(event: &str, period: u64, symbols: &[&str]) -> String {
    let frames: String =
        symbols.iter().map(|symbol| format!("\t          401000 {symbol}+0x1c (/app)\n")).collect();
    format!("app  4100   100.001000: {period:10} {event}: \n{frames}\n")
}

#[test]
fn a_large_input_has_exact_costs() {
    let mut expected = BTreeMap::new();
    let mut text = String::new();
    for index in 0..30_000 {
        let (leaf, caller) = (format!("leaf{}", index % 101), format!("caller{}", index % 7));
        text += &sample_of("cycles", index + 1, &[&leaf, &caller, &caller, "main"]);
        let stack = format!("app;main;{caller};{caller};{leaf}");
        *expected.entry(stack).or_default() += index as i64 + 1;
    }
    assert_eq!(fold(text, &[]).ok().stacks(), expected);
}

#[test]
fn every_event_is_kept_and_the_most_sampled_is_the_main_one() {
    assert_eq!(total(fold(sample("perf.script"), &[])), 47 * 1_001_001);
    assert_eq!(total(fold(sample("perf.script"), &["--event", "faults"])), 10 * 40);
}

#[test]
fn the_core_types_of_a_hybrid_cpu_are_summed() {
    let text =
        sample_of("cpu_atom/cycles/P", 5, &["warm"]) + &sample_of("cpu_core/cycles/P", 7, &["hot"]);
    assert_eq!(fold(&text, &[]).ok().stacks(), costs([("app;warm", 5), ("app;hot", 7)]));
    assert_eq!(total(fold(&text, &["--event", "cpu_atom/cycles/"])), 5);
}

#[test]
fn samples_without_a_symbol_or_a_frame_still_count() {
    let text = "\
app  4100 [001]   100.001000: sched:sched_switch: prev_comm=app ==> next_pid=0
app  4100 [001]   100.002000: sched:sched_switch: prev_comm=app ==> next_pid=1
\t            1130 [unknown] (/lib/libc.so.6)
\t               0 [unknown] ([unknown])

";
    let expected = costs([("app;[unknown]", 1), ("app;[unknown];[libc.so.6]", 1)]);
    assert_eq!(fold(text, &[]).ok().stacks(), expected);
}

#[test]
fn frames_alone_are_samples() {
    let chains = "\n\t          401010 f\n\t          401200 main\n\n".repeat(2);
    assert_eq!(fold(chains, &[]).ok().stacks(), costs([("main;f", 2)]));
    let leaves = "           401010 f\n           401200 main\n";
    assert_eq!(fold(leaves, &[]).ok().stacks(), costs([("f", 1), ("main", 1)]));
}

#[test]
fn comments_records_and_fields_after_the_frames_are_no_samples() {
    let sample = sample_of("cycles", 5, &["f"]);
    let text = format!(
        "# ========\n# cmdline : perf record ./app\n#\n\
         perf-exec     0     0.000000: PERF_RECORD_NAMESPACES 1/1 - nr_namespaces: 7\n\
         \t\t[0/net: 7/0xeffffff9, 1/uts: 7/0xeffffffe]\n\
         {}\n ilen: 3 insn: 0f 11 07\n|12       return sum;\n\
         PERF_RECORD_FINISHED_ROUND\n{sample}",
        sample.trim_end()
    );
    let run = fold(text, &[]).ok();
    assert_eq!((run.stacks(), &*run.stderr), (costs([("app;f", 10)]), ""));
}

#[test]
fn lost_records_are_reported() {
    let lost = "app  4100   100.000500: PERF_RECORD_LOST lost 37\n";
    fold(lost.to_owned() + &sample_of("cycles", 5, &["f"]), &[]).ok().says("lost 37 records");
}

#[test]
fn an_unreadable_frame_is_reported_and_its_cost_stays_off_its_caller() {
    let text = sample_of("cycles", 5, &["f", "main"]).replacen("401000", "garbage", 1);
    let run = fold(text, &[]).ok();
    run.says("skipped line 2");
    assert_eq!(run.stacks(), costs([("app;main;[unknown]", 5)]));
}

#[test]
fn frames_below_a_damaged_first_line_join_no_other_sample() {
    let sample = sample_of("cycles", 5, &["f", "main"]);
    let run = fold(format!("{sample}{}{sample}", sample.replace("100.001000:", "?")), &[]).ok();
    run.says("skipped 3 lines");
    assert_eq!(run.stacks(), costs([("app;main;f", 10)]));
}

#[test]
fn an_input_cut_anywhere_gives_its_whole_samples() {
    let with_objects = sample_of("cycles", 5, &["f", "main"]);
    for sample in [with_objects.replace("+0x1c (/app)", ""), with_objects] {
        let text = sample.repeat(2);
        for end in sample.len() + 1..text.trim_end().len() {
            let run = fold(&text[..end], &[]).ok();
            assert_eq!(run.stacks(), costs([("app;main;f", 5)]), "{}", &text[..end]);
            run.says("cut short");
        }
    }
}

#[test]
fn bad_input_is_an_error_that_says_why() {
    fold("# ========\n# captured on    : today\n#\n", &[]).fails_with("perf recorded none");
    fold("\nhello\n", &["--from", "perf-script"]).fails_with(":2: no samples: `hello`");
    fold(sample_of("cycles", 1 << 62, &["f"]).repeat(2), &[]).fails_with(":4: costs overflow");
}

#[test]
fn branches_and_simpleperfs_tracing_data_are_no_frames() {
    let branches =
        "     55d0c0a0101a 0x55d0c0a01020/0x55d0c0a01000/P/-/-/3/  0x1120/0x1000/M/-/-/9/ \n";
    assert_eq!(fold(branches.repeat(2), &[]).ok().stacks(), costs([("[unknown]", 2)]));
    let traced = "a b\t11/12 [001] 100.000001: 1 sched:sched_switch:\n\t      7400001010 nap (/app)\n\
        \ttracing data:\n\t\tprev_comm : a\n\t\tfd : 3\n\n";
    let run = fold(traced, &["--thread", "12"]).ok();
    assert_eq!((run.stacks(), &*run.stderr), (costs([("a b;nap", 1)]), ""));
}
