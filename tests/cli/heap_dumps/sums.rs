//! Levels are not flows.

use super::{JEMALLOC, TCMALLOC, folded, jemalloc_dump, on_samples, sample};
use crate::support::{Scratch, on_files, piped, symconv};

const ONE_PROCESS: &str = "dumps of one process";
const NOTE: &str = "inuse_space is a reading at one moment";

#[test]
fn dumps_of_one_run_are_not_added() {
    for [first, second] in [JEMALLOC, TCMALLOC] {
        let run = on_samples(&format!("{first} {second}"));
        run.fails_with(ONE_PROCESS);
        run.says("--base");
        piped([sample(first), sample(second)].concat(), &["-"]).fails_with(ONE_PROCESS);
        on_files(&[sample(first), sample(second)], "0 1").fails_with(ONE_PROCESS);

        let folder = Scratch::new();
        folder.write(first, sample(first));
        folder.write(second, sample(second));
        symconv(&[&folder.path("")]).fails_with(ONE_PROCESS);

        for format in ["pprof", "callgrind"] {
            let [one, other] =
                [first, second].map(|it| on_samples(&format!("{it} --to {format}")).ok().bytes);
            on_files(&[&one, &other], "0 1").fails_with(ONE_PROCESS);
            on_files(&[&one, &sample(second)], "0 1").fails_with(ONE_PROCESS);
            assert!(!piped(one, &["-"]).ok().stdout.contains("dumped process"));
        }
    }
}

#[test]
fn dumps_of_different_processes_add_up_with_a_note() {
    let (dump, folder) = (jemalloc_dump(1, &[("0x1010", "1: 8 [0: 0]")]), Scratch::new());
    let elsewhere = dump.replace("8000-9000", "a000-b000");
    let sum = |files: [(&str, &str); 2]| {
        let [one, other] = files.map(|(name, text)| folder.write(name, text));
        symconv(&[&one, &other, "--to", "folded"])
    };
    let forks = [("app.7.1.m1.heap", &*dump), ("app.8.1.f.heap", &dump)];
    let containers = [("a/app.1.0.f.heap", &*dump), ("b/app.1.0.f.heap", &elsewhere)];
    let joined = piped(dump.clone() + &elsewhere, &["-", "--to", "folded"]);
    for run in [sum(forks), sum(containers), joined] {
        run.says(NOTE);
        assert_eq!(folded(run), ["app+0x1010 16"]);
    }

    let [parent, child] = forks.map(|(name, _)| folder.path(name));
    let converted =
        folder.write("sum.pprof", symconv(&[&parent, &child, "--to", "pprof"]).ok().bytes);
    symconv(&[&converted, &child]).fails_with(ONE_PROCESS);
    let chosen = symconv(&[&parent, &parent, &child, "--process", "8", "--to", "folded"]);
    assert_eq!(folded(chosen), ["app+0x1010 8"]);

    let [parent, child] =
        ["app.0001.heap", "app_8.0001.heap"].map(|it| folder.write(it, sample(TCMALLOC[0])));
    symconv(&[&parent, &child, "--to", "folded"]).ok().says(NOTE);
}

#[test]
fn two_dumps_compared_show_the_leak_and_fail_a_gate() {
    let hunt = format!("{} --base {}", TCMALLOC[1], TCMALLOC[0]);
    let lines = on_samples(&format!("{hunt} --to folded")).ok().stdout;
    assert!(lines.contains("serve;remember_order;new_label 51200 256000\n"), "{lines}");
    assert!(lines.contains("main;stock_shelves 409600 409600\n"), "{lines}");
    assert!(!on_samples(&hunt).ok().stdout.contains("stock_shelves"));
    assert_eq!(on_samples(&format!("{hunt} --max-growth 5")).status, 3);
    on_samples(&format!("{hunt} --max-growth 50")).ok();
}

#[test]
fn an_inlined_function_that_begins_to_leak_after_the_base_keeps_its_name() {
    let text = String::from_utf8(sample(TCMALLOC[0])).unwrap();
    let (records, map) = text.split_once("MAPPED_LIBRARIES:").unwrap();
    let shelves = records.lines().find(|line| line.contains(" 409600 ")).unwrap();
    let base =
        format!("heap profile: 0: 0 [0: 0] @ heapprofile\n{shelves}\nMAPPED_LIBRARIES:{map}");
    let run = on_files(&[&text, &base], "0 --base 1 --symbols samples/dumps/pantry --to folded");
    assert!(run.ok().stdout.contains("remember_order;new_label 0 51200\n"));
}

#[test]
fn peaks_of_different_inputs_are_never_added() {
    let both = "events: peak_space alloc_space\nfn=f\n1 64 100\n";
    let pprof = piped(both, &["-", "--to", "pprof"]).ok().bytes;
    assert_eq!(folded(on_files(&[both], "0 --to folded")), ["f 64"]);
    for inputs in ["0 0 0", "1 1 1", "0 1 0", "1 2 0"] {
        let files = [both.as_bytes(), &pprof, b"events: alloc_space\nfn=f\n1 100\n"];
        let run = on_files(&files, &format!("{inputs} --to folded"));
        run.says(
            "warning: the sum leaves out peak_space: peaks of different inputs were not at one",
        );
        assert_eq!(folded(run), ["f 300"]);
        on_files(&files, &format!("{inputs} --event peak_space"))
            .fails_with("peak_space cannot be added");
    }
    let only = "events: peak_space\nfn=f\n1 64\n";
    on_files(&[only], "0 0").fails_with("peak_space cannot be added");
    assert_eq!(on_files(&[only], "0 --base 0 --to folded").ok().stdout, "f 64 64\n");
    let of_process = |pid: u32| format!("pid: {pid}\n{only}");
    assert_eq!(
        folded(on_files(&[7, 8, 9].map(of_process), "0 1 2 --process 8 --to folded")),
        ["f 64"]
    );
}
