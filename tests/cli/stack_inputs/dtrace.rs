use super::{costs, fold, sample};
use crate::support::piped;

const INDENT: &str = "              ";

/// An entry as DTrace prints it. Lines that start with `|` are not indented further.
fn entry(lines: &[&str]) -> String {
    let line = |line: &&str| {
        line.strip_prefix('|').map_or(format!("{INDENT}{line}\n"), |rest| format!("{rest}\n"))
    };
    lines.iter().map(line).chain(["\n".into()]).collect()
}

#[test]
fn the_kernel_s_frames_are_innermost_whichever_key_comes_first() {
    let expected = costs([("main;parse", 3), ("main;write;sys_syscall;fop_write", 7)]);
    assert_eq!(fold(sample("dtrace.txt"), &[]).ok().stacks(), expected);

    let user_first = entry(&["app`write+0x1", "app`main+0x2", "|", "unix`sys_syscall+0x3", "  7"]);
    assert_eq!(fold(user_first, &[]).ok().stacks(), costs([("main;write;sys_syscall", 7)]));
    let user_first = "@[\n    write+1\n, \n    ksys_write+2\n    do_syscall_64+3\n]: 7\n";
    assert_eq!(fold(user_first, &[]).ok().stacks(), costs([("write;do_syscall_64;ksys_write", 7)]));
}

#[test]
fn the_module_is_the_object_and_names_stay_whole() {
    let text = entry(&["0x7f00a0001234", "libvec.so`Vec::operator+(Vec const&)+0x1c", "  2"]);
    let expected = costs([("Vec::operator+(Vec const&);0x7f00a0001234", 2)]);
    assert_eq!(fold(&text, &[]).ok().stacks(), expected);
    let callgrind = piped(&text, &["-", "--to", "callgrind"]).ok().stdout;
    assert!(callgrind.lines().any(|line| line.contains("ob=") && line.ends_with("libvec.so")));
}

#[test]
fn other_keys_and_empty_stacks_are_read() {
    let text = [
        entry(&["|  bash", "bash`main+0x1", "  2"]),
        entry(&["|      812", "bash`main+0x1", "  3"]),
        entry(&["sshd`main+0x1", "|  sshd                    5"]),
        entry(&["  7"]),
    ];
    let expected = costs([("bash;main", 2), ("main", 3), ("sshd;main", 5), ("[unknown]", 7)]);
    assert_eq!(fold(text.concat(), &[]).ok().stacks(), expected);
}

#[test]
fn bpftrace_s_maps_are_events() {
    assert_eq!(
        fold(sample("bpftrace.txt"), &[]).ok().stacks(),
        costs([("words;walk;walk;walk;hash", 33)])
    );

    let text = "\
Attaching 3 probes...
@bytes[app, 812,
\t7f1234567890 malloc+16 (/lib/libc.so.6)
\t401234 [inlined] grow@vec.h:5 (/app)
]: 4096
@bytes[idle, 0, ]: 1
@calls[
    read+4
]: 2
@start[812]: 99
";
    let run = fold(text, &[]).ok();
    assert_eq!(run.stacks(), costs([("app;grow;malloc", 4096), ("idle;[unknown]", 1)]));
    run.says("skipped line 10");
    assert_eq!(fold(text, &["--event", "calls"]).ok().stacks(), costs([("read", 2)]));
}

#[test]
fn a_stack_with_no_count_is_left_out() {
    let run = fold(entry(&["app`main+0x1", "  2"]) + &entry(&["app`f+0x1"]), &[]).ok();
    run.says("cut short");
    assert_eq!(run.stacks(), costs([("main", 2)]));
    let heading = "CPU     ID                    FUNCTION:NAME\n  8  35077      :tick-60s\n";
    fold(heading, &[]).fails_with("no aggregation was printed");
}

#[test]
fn the_relatives_of_these_tools_are_read() {
    for (text, stack) in [
        (
            "Tracing off-CPU time (us).\n    nap\n    --\n    main\n    -                my app (42)\n        7\n",
            "my app;main;nap",
        ),
        ("\t\tapp`nap+0x1A\n\t\tapp`main+0x2B\n\t\t7\n\n", "main;nap"),
        ("@[\n401136\n55d0c0de1200\n]: 7\n", "0x55d0c0de1200;0x401136"),
        ("@[\n\t401136 step (inlined)\n\t401136 nap+9 (/app)\n]: 7\n", "nap"),
    ] {
        assert_eq!(
            crate::support::piped(text, &["-", "--no-inline", "--to", "folded"]).ok().stacks(),
            costs([(stack, 7)])
        );
    }
    fold("@[\n    a+1\n]: 9223372036854775808\n", &[]).fails_with("overflow");
}
