//! Whole stacks from `--call-graph dwarf`, against perf's own and against the machine code.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::agreement::{comparable, perf_stacks};
use super::pprof::{self, Location};
use super::{run, share_with};
use crate::support::Scratch;

const PROGRAMS: &str = "$PROJECT/tests/outside/native/programs";
const RECORD: &str =
    "perf record -q -N -o perf.data -e cpu-clock:u -F 1000 --call-graph dwarf,32768";

/// The calls and jumps in one binary, as objdump shows them.
#[derive(Default)]
struct Code {
    /// By the offset in the file after each call, the function that it names, if any.
    calls: HashMap<u64, Option<String>>,
    /// Functions that may leave by a jump, so that their callee seems to be their caller's.
    jumping: HashSet<String>,
}

impl Code {
    fn of(folder: &Scratch, path: &str) -> Self {
        let (mut code, mut function, mut shift) = (Self::default(), String::new(), 0);
        let hex =
            |text: &str| u64::from_str_radix(text.trim().trim_start_matches("0x"), 16).unwrap();
        let named = |text: &str| {
            Some(text.split_once('<')?.1.split_once('>')?.0.split('+').next()?.to_owned())
        };
        for line in run(folder, &format!("objdump -dF --insn-width=16 {path}")).lines() {
            if let Some((start, offset)) =
                line.strip_suffix("):").and_then(|it| it.split_once(" (File Offset: "))
            {
                function = named(start).unwrap();
                shift = hex(start.split(' ').next().unwrap()).wrapping_sub(hex(offset));
            } else if let [address, bytes, text] = line.split('\t').collect::<Vec<_>>()[..] {
                let end =
                    hex(address.trim_end_matches(':')) + bytes.split_whitespace().count() as u64;
                let target = named(text).filter(|_| !text.contains('*'));
                if text.split(' ').any(|word| word == "call") {
                    code.calls.insert(end.wrapping_sub(shift), target);
                } else if text.split(' ').any(|word| word.starts_with('j'))
                    && target.as_ref() != Some(&function)
                {
                    code.jumping.insert(function.clone());
                }
            }
        }
        code
    }

    fn can_have_called(&self, caller: &Location, callee: &str) -> bool {
        self.calls.get(&(caller.file_offset + 1)).is_some_and(|target| {
            target.as_ref().is_none_or(|it| {
                self.jumping.contains(it) || comparable(it) == callee || it.contains('@')
            })
        })
    }
}

/// Records `command`, whose own code is in `binary`, and returns its folded stacks. `interrupters`
/// are the functions that start with no call.
fn check(build: &str, binary: &str, command: &str, interrupters: &[&str]) -> String {
    let folder = Scratch::new();
    run(&folder, &format!("{build}\n{RECORD} {command}; $SYMCONV perf.data -o out.pprof"));
    let samples = pprof::samples(&folder.path("out.pprof"));
    let name = |location: &Rc<Location>| comparable(&location.chain.last().unwrap().0);
    let ours: Vec<(i64, Vec<_>)> =
        samples.iter().map(|(cost, stack)| (*cost, stack.iter().map(name).collect())).collect();
    let total: i64 = ours.iter().map(|it| it.0).sum();

    // perf has no name for some frames, such as a signal's, and skips a caller where it guesses.
    let holds = |stack: &[String], theirs: &[String]| {
        let mut rest = stack.iter();
        theirs.iter().all(|name| rest.any(|ours| ours == name || name.is_empty()))
    };
    let is_within = |theirs: &[String]| ours.iter().any(|(_, stack)| holds(stack, theirs));
    let theirs = perf_stacks(&folder);
    let named = |stack: &[String]| {
        stack.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1)
    };
    let lacking: Vec<_> =
        theirs.iter().filter(|(_, stack)| !is_within(&stack[..named(stack)])).collect();
    let lacking_cost: i64 = lacking.iter().map(|it| it.0).sum();
    println!("{command}: {lacking_cost} of {total} lack a frame of perf's");

    assert!(lacking_cost * 100 <= total, "{:?}", lacking[0]);

    let (code, mut checked) = (Code::of(&folder, binary), 0);
    for ((_, stack), (_, names)) in samples.iter().zip(&ours) {
        for at in (1..stack.len())
            .filter(|&at| stack[at].object.ends_with(binary.trim_start_matches('.')))
        {
            let is_interrupted = names[at.saturating_sub(2)..=at]
                .iter()
                .any(|it| interrupters.iter().any(|name| it.contains(name)));
            assert!(
                is_interrupted || code.can_have_called(&stack[at], &names[at - 1]),
                "{} in {names:?}",
                names[at]
            );
            checked += 1;
        }
    }
    assert!(checked > 20);
    run(&folder, "$SYMCONV perf.data --short-names --to folded")
}

#[test]
fn rust_with_threads() {
    let folded =
        check(&format!("rustc -O -g {PROGRAMS}/workers.rs"), "./workers", "./workers", &[]);
    assert!(share_with(&folded, "start_thread;") > 0.95, "{folded}");
}

#[test]
fn vectorised_cpp_with_a_signal_handler() {
    let build = format!("g++ -O3 -g -mavx2 {PROGRAMS}/vectors.cpp -o vectors");
    let folded = check(&build, "./vectors", "./vectors", &["on_timer"]);
    assert!(
        share_with(&folded, ";main;sweep") > 0.95 && share_with(&folded, ";on_timer;sweep") > 0.02,
        "{folded}"
    );
}

#[test]
fn go_with_cgo() {
    let interrupters = [
        "runtime.goexit",
        "runtime.sigtramp",
        "runtime.asyncPreempt",
        "runtime.systemstack",
        "runtime.mstart",
    ];
    let folded = check(
        &format!("CC=gcc CXX=g++ CGO_ENABLED=1 go build -o mixed {PROGRAMS}/mixed.go"),
        "./mixed",
        "./mixed",
        &interrupters,
    );
    assert!(
        share_with(&folded, "runtime.main;main.main;main.shuffle") > 0.2
            && share_with(&folded, "grind;churn") > 0.1,
        "{folded}"
    );
}

#[test]
fn cpython() {
    let python = std::fs::canonicalize("/usr/bin/python3").unwrap().display().to_string();
    let folded =
        check("", &python, &format!("{python} $PROJECT/benches/programs/records.py 0.5"), &[]);
    assert!(share_with(&folded, "Py_BytesMain") > 0.95, "{folded}");
}

#[test]
fn a_stripped_go_program_has_its_names_and_lines() {
    let folder = Scratch::new();
    let build = format!(
        "CC=gcc CXX=g++ CGO_ENABLED=1 go build -ldflags='-s -w' -o mixed {PROGRAMS}/mixed.go"
    );
    let top = run(
        &folder,
        &format!(
            "{build}; perf record -q -N -o perf.data -e cpu-clock:u -g ./mixed; $SYMCONV perf.data"
        ),
    );
    let row = top.lines().find(|line| line.contains(" main.shuffle "));
    assert!(row.is_some_and(|row| row.ends_with("mixed.go:14")), "{top}");
}
