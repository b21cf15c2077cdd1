//! `--peek` and `--list` against Go's pprof, and `--group-by` against `perf report`.

use std::collections::BTreeMap;

use super::run;
use crate::support::Scratch;

/// Named threads that run through two libraries and a recursion.
fn recorded() -> Scratch {
    let folder = Scratch::new();
    run(
        &folder,
        "cp $PROJECT/tests/outside/native/programs/pool.c .
        gcc -O1 -g -fno-omit-frame-pointer -pthread pool.c -o pool -lm
        perf record -q -N -g -e cpu-clock:u -c 500000 -o perf.data ./pool",
    );
    folder
}

fn words(row: &str) -> Vec<&str> {
    row.split_whitespace().collect()
}

fn number(text: &str) -> Option<i64> {
    if text == "." { Some(0) } else { text.replace(',', "").trim_end_matches("ns").parse().ok() }
}

#[test]
fn callers_callees_and_lines_are_those_of_pprof() {
    let folder = recorded();
    run(&folder, "valgrind -q --tool=callgrind --callgrind-out-file=callgrind.out ./pool 2");
    for (input, unit) in [("perf.data", "-unit=ns"), ("callgrind.out", "-unit=count")] {
        run(&folder, &format!("$SYMCONV -q {input} -o out.pprof"));
        let pprof = |question: &str| {
            let options = "-symbolize=none -nodefraction=0 -edgefraction=0";
            run(&folder, &format!("go tool pprof {options} {unit} {question} out.pprof"))
        };
        for function in ["mix", "even", "work"] {
            let (mut theirs, mut role) = (BTreeMap::new(), "caller");
            for row in pprof(&format!("-peek '^{function}$'")).lines() {
                match words(row)[..] {
                    [cost, _, "|", name, ..] => {
                        _ = theirs.insert(format!("{role} {name}"), number(cost).unwrap())
                    }
                    [_, _, _, _, _, "|", name] if name == function => role = "callee",
                    _ => {}
                }
            }
            let edge = |row: &str| {
                let words = words(row);
                let at = words.iter().position(|word| ["caller", "callee"].contains(word))?;
                Some((words[at..at + 2].join(" "), number(words[0])?))
            };
            let ours = run(&folder, &format!("$SYMCONV {input} --peek '^{function}$'"));
            assert!(theirs.len() > 1, "{function}");
            assert_eq!(
                ours.lines().filter_map(edge).collect::<BTreeMap<_, _>>(),
                theirs,
                "{input}: {function}"
            );

            let their_line = |row: &str| {
                let [own, inclusive, line, ..] = words(row)[..] else { return None };
                let line = number(line.split_once(':')?.0)?;
                Some((line, (number(own)?, number(inclusive).filter(|&cost| cost > 0)?)))
            };
            let our_line = |row: &str| match words(row)[..] {
                [own, a, inclusive, b, line, ..] if a.ends_with('%') && b.ends_with('%') => {
                    Some((number(line)?, (number(own)?, number(inclusive)?)))
                }
                [inclusive, share, line, ..] if share.ends_with('%') => {
                    Some((number(line)?, (0, number(inclusive)?)))
                }
                _ => None,
            };
            let theirs: BTreeMap<_, _> =
                pprof(&format!("-list '^{function}$'")).lines().filter_map(their_line).collect();
            let ours = run(&folder, &format!("$SYMCONV {input} --list '^{function}$'"));
            assert!(!theirs.is_empty(), "{function}");
            assert_eq!(
                ours.lines().filter_map(our_line).collect::<BTreeMap<_, _>>(),
                theirs,
                "{input}: {function}"
            );
        }
    }
}

#[test]
fn groups_are_those_of_perf_report() {
    let folder = recorded();
    for (kind, key) in
        [("thread", "pid"), ("object", "dso"), ("file", "srcfile"), ("line", "srcline")]
    {
        let report = format!(
            "perf report -i perf.data -q --stdio --no-children -g none -F period,{key} --sort {key}"
        );
        let mut theirs = BTreeMap::<_, i64>::new();
        for row in run(&folder, &report).lines() {
            if let [cost, name] = words(row)[..] {
                *theirs.entry(name.to_owned()).or_default() += number(cost).unwrap();
            }
        }
        let group = |row: &str| {
            let words = words(row);
            let name = match kind {
                "thread" => words.get(2..4)?.join(":"),
                _ => words.get(4)?.rsplit('/').next()?.to_owned(),
            };
            Some((name, number(words[0]).filter(|&cost| cost > 0)?))
        };
        let ours = run(&folder, &format!("$SYMCONV perf.data --group-by {kind}"));
        let mut ours: BTreeMap<_, _> = ours.lines().filter_map(group).collect();
        // The two may find different debug files for the system's libraries.
        if ["file", "line"].contains(&kind) {
            for rows in [&mut ours, &mut theirs] {
                rows.retain(|name, _| name.starts_with("pool.c"));
            }
        }
        assert!(!ours.is_empty(), "{kind}");
        assert_eq!(ours, theirs, "{kind}");
    }
}
