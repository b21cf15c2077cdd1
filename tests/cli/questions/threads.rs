//! Threads by name, pools, and labels.

use symconv::model::{Event, Label, LabelValue, ObjectId, Sample, StacksBuilder, Unit};
use symconv::{Converter, Options, OutputFormat};

use super::script;
use crate::support::{on_files, piped};

fn server(first_id: u32, work: usize) -> String {
    let thread = |name: &str, number: u32| format!("{name} {first_id}/{}", first_id + number);
    script(&[
        (&thread("server", 0), "accept", 1),
        (&thread("worker-1", 1), "work", work),
        (&thread("worker-2", 2), "work", 3),
        (&thread("log-1", 3), "flush", 2),
        ("gcc-12 70/70", "lex", 1),
        ("gcc-13 80/80", "lex", 1),
    ])
}

fn roots(arguments: &[&str]) -> Vec<String> {
    let stacks =
        piped(server(10, 4), &[&["-", "--to", "folded"], arguments].concat()).ok().stacks();
    stacks
        .iter()
        .map(|(stack, cost)| format!("{} {}", stack.split(';').next().unwrap(), cost / 1_000_000))
        .collect()
}

#[test]
fn numbered_threads_are_one_root_unless_they_are_split() {
    assert_eq!(roots(&[]), ["gcc-12 1", "gcc-13 1", "log-1 2", "server 1", "worker-N 7"]);
    for apart in ["--split-threads", "--raw"] {
        assert_eq!(roots(&[apart])[4..], ["worker-1 4", "worker-2 3"]);
    }
    let pprof = piped(server(10, 4), &["-", "--to", "pprof"]).ok().bytes;
    piped(pprof, &["-", "--group-by", "thread"]).ok().has_rows(&["4,000,000 33.33% 11 worker-1"]);
}

#[test]
fn threads_are_chosen_by_name_pool_or_id() {
    assert_eq!(roots(&["--thread", "worker-2"]), ["worker-2 3"]);
    let cut = script(&[("tokio-runtime-w 1/2", "poll", 1)]);
    piped(cut, &["-", "--thread", "tokio-runtime-worker"]).ok();
    assert_eq!(roots(&["--thread", "worker"]), ["worker-N 7"]);
    assert_eq!(roots(&["--thread", "worker-N", "--thread", "10"]), ["server 1", "worker-N 7"]);
    piped(server(10, 4), &["-", "--thread", "work"])
        .fails_with("server pid 10 thread 11 (worker-1)");
}

#[test]
fn rows_can_be_threads_and_processes() {
    let grouped = |kind| piped(server(10, 4), &["-", "--group-by", kind]).ok();
    grouped("thread").has_rows(&["4,000,000 33.33% 11 worker-1", "3,000,000 25.00% 12 worker-2"]);
    grouped("process").has_rows(&["10,000,000 83.33% 10 server", "1,000,000 8.33% 70 gcc-12"]);
    let runs = [server(20, 44), server(10, 4)];
    on_files(&runs, "0 --base 1 --group-by thread").ok().has_rows(&[
        "Self change % of base Before After Thread",
        "+40,000,000 +333.33% 7,000,000 47,000,000 worker-N",
    ]);
}

#[test]
fn samples_are_chosen_by_their_labels() {
    let mut builder = StacksBuilder::default();
    builder.head.events.add(Event::new("samples", Unit::Count)).unwrap();
    for (route, size, cost) in [("/cart", 8, 1), ("/cart", 16, 2), ("/pay", 8, 4), ("/home", 8, 8)]
    {
        let symbols = &mut builder.head.symbols;
        let function = symbols.function(ObjectId::UNKNOWN, "serve");
        let frame = symbols.bare_frame(function);
        let labels = [
            Label { key: symbols.text("route"), value: LabelValue::Text(symbols.text(route)) },
            Label { key: symbols.text("size"), value: LabelValue::number(size) },
        ];
        let (stack, labels) = (builder.stack(&[frame]).unwrap(), builder.labels(labels));
        builder.add(Sample { stack, labels, ..Sample::default() }, &[cost]).unwrap();
    }
    let (mut pprof, mut converter) = (Vec::new(), Converter::new(Options::default()).unwrap());
    converter.write(&builder.finish().unwrap(), OutputFormat::PPROF, &mut pprof).unwrap();

    let chosen = |labels: &str| on_files(&[&pprof], &format!("0 --to folded --label {labels}"));
    assert_eq!(chosen("route=/cart").ok().stdout, "serve 3\n");
    assert_eq!(chosen("route=/cart --label route=/pay --label size=8").ok().stdout, "serve 5\n");
    chosen("route=/none").fails_with("route=/cart, route=/home, route=/pay, size=16, size=8");
    assert_eq!(roots(&["--label", "thread_name=log-1"]), ["log-1 2"]);
    piped("events: Ir\nfn=f\n1 1\n", &["-", "--label", "a=b"]).fails_with("the profile has none");
}

#[test]
fn the_processes_of_summed_call_graphs_stay_apart() {
    let file = |command, pid, thread, cost| {
        format!(
            "pid: {pid}\ncmd: {command}\nthread: {thread}\nevents: Ir\nfn=f\n1 {cost}\ntotals: {cost}\n"
        )
    };
    let files = [file("make", 7, 1, 10), file("cc", 8, 1, 30), file("cc", 8, 2, 60)];
    on_files(&files, "0 1 2 --group-by process")
        .ok()
        .has_rows(&["90 90.00% 8 cc", "10 10.00% 7 make"]);
    on_files(&files, "0 1 2 --group-by thread")
        .ok()
        .has_rows(&["30 30.00% 1 cc", "10 10.00% 1 make"]);
    on_files(&files, "1 2 --base 0 --group-by thread")
        .ok()
        .has_rows(&["+60 +600.00% 0 60 2", "+20 +200.00% 10 30 1"]);
}
