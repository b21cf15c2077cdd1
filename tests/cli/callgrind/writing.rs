use super::{convert, table};

#[test]
fn nothing_of_a_callgrind_file_is_lost() {
    let input = "\
version: 1
creator: callgrind-3.19.0
pid: 7
cmd: ./a 1
part: 1
thread: 2
desc: Trigger: Program termination
positions: instr bb line
events: Ir Dr
summary: 25 9
ob=/bin/a
fl=a.c
fn=f'2'main
0x1004 0x1000 10 3
fi=a.h
+2 * 400 1 2
cob=/lib/b.so
cfi=b.c
cfn=g
calls=6 0x20 0x20 3
* * * 16
jfi=a.c
jcnd=3/5 0x1000 0x1000 9
* * *
ob=/lib/b.so
fl=b.c
fn=g
0x20 0x20 3 16
totals: 20 2
";
    let written = convert(input, "callgrind").stdout;
    let without_ids: Vec<_> =
        written.lines().filter(|line| !line.is_empty()).map(without_id).collect();
    let expected = format!(
        "# callgrind format|version: 1|creator: symconv-{} from callgrind-3.19.0|pid: 7|cmd: ./a 1|part: 1|\
         thread: 2|desc: Trigger: Program termination|positions: instr bb line|events: Ir Dr|summary: 25 9|\
         ob=/bin/a|fl=a.c|fn=f'2'main|0x1004 0x1000 10 3|fi=a.h|+2 * 400 1 2|\
         cob=/lib/b.so|cfi=b.c|cfn=g|calls=6 0x20 0x20 3|* * * 16|jfi=|jcnd=3/5 -6 * 9|* * *|\
         ob=|fl=|fn=|0x20 0x20 3 16|totals: 20 2",
        env!("CARGO_PKG_VERSION")
    );
    assert_eq!(without_ids.join("|"), expected);
}

fn without_id(line: &str) -> String {
    match line.split_once("=(").and_then(|(key, rest)| Some((key, rest.split_once(')')?.1))) {
        Some((key, name)) => format!("{key}={}", name.trim()),
        None => line.to_owned(),
    }
}

#[test]
fn recursion_in_stacks_is_marked_and_counted_once() {
    let written = convert("main;f 1\nmain;f;f;f;f;g 10\n", "callgrind").stdout;
    assert!(written.contains(" f'2\n"));
    assert!(written.contains("Call counts are not measured"));
    assert!(!written.contains("calls=0"));
    assert_eq!(written.matches(" 10\n").count(), 4, "three calls and one self cost:\n{written}");

    let again = convert(written, "json");
    assert_eq!(again.functions("samples"), table([("main", 0, 11), ("f", 1, 11), ("g", 10, 10)]));
    assert!(again.json()["functions"][0]["calls"].is_null());
}

/// Viewers take a called function's inclusive cost from its callers, and would show 3 for `f`.
#[test]
fn a_function_that_is_outermost_and_called_gets_a_common_root() {
    let functions =
        convert(convert("main;f 3\nf 4\n", "callgrind").stdout, "json").functions("samples");
    assert_eq!(functions, table([("(root)", 0, 7), ("main", 0, 3), ("f", 7, 7)]));
}

#[test]
fn the_main_event_comes_first() {
    let script = "a 1 1.000000: 1 faults:\n\t7 f (/gone)\n\n".to_owned()
        + &"a 1 1.000000: 5 cycles:\n\t7 f (/gone)\n\n".repeat(2);
    let written = convert(script, "callgrind").stdout;
    assert!(
        written.contains("\nevents: cycles faults\n") && written.contains("\ntotals: 10 1\n"),
        "{written}"
    );
}
