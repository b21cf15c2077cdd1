//! The gate, and the user's files.

use crate::support::{Scratch, bash, on_files, piped};

#[test]
fn a_gate_that_has_not_seen_everything_fails() {
    let whole = "main;a 100\nmain;b 100\n";
    for (input, arguments, cause) in [
        ("main;a 100\nmain;b 1", "", "cut short"),
        ("main;a 100\nmain;b\nmain;c 1\n", "", "lost or unreadable"),
        (whole, " --focus mian", "nothing was measured"),
    ] {
        for sides in ["0 --base 1", "1 --base 0"] {
            let run = on_files(&[input, whole], &format!("{sides} --max-growth 500{arguments}"));
            assert_eq!(run.status, 3);
            run.says(cause);
        }
    }
    on_files(&[&format!("A banner\n{whole}"), whole], "0 --base 1 --max-growth=0").ok();
}

#[test]
fn an_output_replaces_no_file_that_was_read_from_a_folder() {
    let scratch = Scratch::new();
    scratch.write("files/app.json", r#"{"symconv_mapping": 1}"#);
    let script = "cp $PROJECT/samples/native/orbit files; cp -r files kept
        run() { symconv $PROJECT/samples/native/fp.perf.data --map files --symbols files --to json -o $1; }
        run files/orbit.json; run files/orbit.json
        run files/app.json || run files/orbit || true
        cmp files/orbit kept/orbit; cmp files/app.json kept/app.json";
    assert_eq!(bash(scratch.root(), script).ok().stderr.matches("this is an input too").count(), 2);
}

#[test]
fn only_source_code_is_listed() {
    let scratch = Scratch::new();
    let files = ["id_rsa", "notes.txt", "private.py", "project/main.c", "public.c", "tool"];
    files.iter().for_each(|name| {
        _ = scratch
            .write(name, format!("{}text of {name}\n", if *name == "tool" { "#!" } else { "" }))
    });
    let named = files
        .iter()
        .chain(&["link.c"])
        .map(|name| format!("fl={}\nfn={name}\n1 5\n", scratch.path(name)));
    scratch.write("profile", format!("events: Ir\n{}", named.collect::<String>()));
    let script =
        "chmod 644 *.* tool id_rsa; chmod 600 private.py project/main.c; ln -s id_rsa link.c
        cd project; symconv ../profile --to source | grep -o 'text of .*' | sort";
    assert_eq!(
        bash(scratch.root(), script).ok().stdout,
        "text of project/main.c\ntext of public.c\ntext of tool\n"
    );
}

#[test]
fn a_list_of_symbols_may_come_through_a_pipe_and_has_a_limit() {
    let scratch = Scratch::new();
    scratch.write("script", "app 1 1.000000: 1 cycles:\n\t401010 [unknown] (/gone/app)\n\n");
    let run = bash(scratch.root(), "symconv script --symbols <(echo nothing)");
    run.fails_with("--symbols takes");
    bash(scratch.root(), "truncate -s 2G app.nm; symconv script --symbols app.nm")
        .fails_with("larger than the limit");
}

#[test]
fn a_missing_temporary_folder_is_not_blamed_on_the_input() {
    let script =
        "gzip <$PROJECT/samples/native/fp.perf.data >perf.gz; TMPDIR=/gone symconv perf.gz";
    bash(Scratch::new().root(), script).fails_with("cannot make a temporary copy in /gone");
}

#[test]
fn units_that_differ_by_a_factor_are_converted() {
    let profile = |unit, cost| format!("desc: Unit: time {unit}\nevents: time\nfn=f\n1 {cost}\n");
    let sides = [profile("milliseconds", 2), profile("microseconds", 30)];
    for order in ["0 1", "1 0"] {
        let sum = on_files(&sides, &format!("{order} --to json")).ok().json();
        assert_eq!(
            (&sum["totals"][0], &sum["events"][0]["unit"]),
            (&2030.into(), &"microseconds".into())
        );
    }
    on_files(&[profile("bytes", 1), profile("seconds", 1)], "0 1").fails_with("do not agree");
    piped(format!("creator: x\n{}", sides[0]).repeat(2), &["-"])
        .ok()
        .says("more than one recording");
}
