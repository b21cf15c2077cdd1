use std::collections::BTreeMap;

use super::{on_sample, sample};
use crate::support::{FunctionTable, Run, piped};

const LEDGER: &str = "ledger/ledger.pstats";

/// Calls, primitive calls, and self and cumulative time in milliseconds.
type Figures = (i32, i32, i64, i64);

fn text(text: &str) -> Vec<u8> {
    [&[b'z', text.len() as u8], text.as_bytes()].concat()
}

fn integer(value: i32) -> Vec<u8> {
    [&b"i"[..], &value.to_le_bytes()].concat()
}

fn key(name: &str, line: i32) -> Vec<u8> {
    [b")\x03".to_vec(), text("app.py"), integer(line), text(name)].concat()
}

fn figures((calls, primitive, own, cumulative): Figures) -> Vec<u8> {
    let seconds = |it: i64| [&b"g"[..], &(it as f64 / 1000.0).to_le_bytes()].concat();
    [integer(calls), integer(primitive), seconds(own), seconds(cumulative)].concat()
}

fn entry(key: Vec<u8>, own: Figures, callers: &[Vec<u8>]) -> Vec<u8> {
    let own = figures((own.1, own.0, own.2, own.3));
    [key, b")\x05".to_vec(), own, b"{".to_vec(), callers.concat(), b"0".to_vec()].concat()
}

fn dictionary(entries: &[Vec<u8>]) -> Vec<u8> {
    [b"{".to_vec(), entries.concat(), b"0".to_vec()].concat()
}

/// What cProfile would write for a random run, and each function's true costs in nanoseconds.
fn random_run(random: &mut fastrand::Rng) -> (Vec<u8>, FunctionTable) {
    let (mut functions, mut calls) = (BTreeMap::<_, Figures>::new(), BTreeMap::<_, Figures>::new());
    let mut stack: Vec<usize> = Vec::new();
    for _ in 0..300 {
        if stack.len() > 1 && (stack.len() > 12 || random.bool()) {
            stack.pop();
        } else {
            let callee = random.usize(..8);
            let count = |it: &mut Figures, is_nested: bool| {
                (it.0, it.1) = (it.0 + 1, it.1 + i32::from(!is_nested));
            };
            count(functions.entry(callee).or_default(), stack.contains(&callee));
            if let Some(&caller) = stack.last() {
                let is_nested = stack.windows(2).any(|pair| pair == [caller, callee]);
                count(calls.entry([caller, callee]).or_default(), is_nested);
            }
            stack.push(callee);
        }
        let time = random.i64(1..20);
        for (function, it) in &mut functions {
            it.2 += time * i64::from(stack.last() == Some(function));
            it.3 += time * i64::from(stack.contains(function));
        }
        for (call, it) in &mut calls {
            it.3 += time * i64::from(stack.windows(2).any(|pair| pair == call));
        }
    }
    let key = |function: usize| key(&format!("f{function}"), 1 + function as i32);
    let entries = functions.iter().map(|(&function, &own)| {
        let callers = calls.iter().filter(|(call, _)| call[1] == function);
        let caller =
            |(call, &it): (&[_; 2], _)| [key(call[0]), b")\x04".to_vec(), figures(it)].concat();
        entry(key(function), own, &callers.map(caller).collect::<Vec<_>>())
    });
    let costs =
        |(id, it): (_, &Figures)| (format!("app.f{id}"), (it.2 * 1_000_000, it.3 * 1_000_000));
    (dictionary(&entries.collect::<Vec<_>>()), functions.iter().map(costs).collect())
}

fn calls(run: &Run, name: &str) -> Option<u64> {
    let json = run.json();
    json["functions"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()["calls"]
        .as_u64()
}

#[test]
fn inclusive_cost_is_cumulative_time_under_decorators_and_recursion() {
    let run = on_sample(LEDGER, &["--to", "json"]).ok();
    let functions = run.functions("cpu");
    assert_eq!(functions["ledger.wrapper"], (6_531, 269_206_116));
    assert_eq!(functions["ledger.credit"], (24_123, 68_758_080));
    assert_eq!(functions["ledger.value (ledger.py:21)"], (3_496, 29_721_442));
    assert_eq!(functions["ledger.value (ledger.py:26)"], (3_907, 59_415_742));
    assert_eq!(calls(&run, "ledger.credit"), Some(9));
    assert_eq!(calls(&run, "<built-in method builtins.exec>"), Some(1));
}

#[test]
fn a_sum_adds_cumulative_times_and_calls() {
    let run = on_sample(LEDGER, &["samples/traces/ledger/ledger.pstats", "--to", "json"]).ok();
    assert_eq!(run.functions("cpu")["ledger.wrapper"], (2 * 6_531, 2 * 269_206_116));
    assert_eq!(calls(&run, "ledger.wrapper"), Some(6));
}

#[test]
fn a_shared_wrapper_is_on_a_stack_twice() {
    let stacks = on_sample(LEDGER, &["--to", "folded"]).ok().stacks();
    let stack = "<built-in method builtins.exec>;ledger.<module>;ledger.wrapper;ledger.close;\
                 ledger.wrapper;ledger.audit;ledger.spin";
    assert_eq!(stacks[stack], 85_973_091);
}

#[test]
fn random_recursions_keep_their_costs_in_tables_and_in_stacks() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..10 {
        let (input, truth) = random_run(&mut random);
        assert_eq!(piped(&input, &["-", "--to", "json"]).ok().functions("cpu"), truth);

        let folded = piped(&input, &["-", "--to", "folded"]).ok();
        let inferred = piped(folded.stdout, &["-", "--to", "json"]).ok().functions("samples");
        let total: i64 = truth.values().map(|it| it.0).sum();
        for (name, (own, inclusive)) in truth {
            assert_eq!(inferred[&name].0, own);
            assert!((inferred[&name].1 - inclusive).abs() <= total / 100, "{}", folded.stderr);
        }
    }
}

#[test]
fn the_profile_module_has_counts_in_the_place_of_times() {
    let run = on_sample("ledger/profile.pstats", &["--to", "json"]).ok();
    run.says("estimate");
    assert_eq!(run.functions("cpu")["ledger.credit"], (68_478, 16_002_715));
    assert_eq!(calls(&run, "ledger.spin"), Some(21));
}

#[test]
fn the_sampler_has_a_key_for_each_line_and_counts_no_calls() {
    let from_main = [[key("main", 9), integer(1)].concat()];
    let input = dictionary(&[
        entry(key("work", 2), (1, 1, 10, 10), &from_main),
        entry(key("work", 3), (1, 1, 20, 20), &from_main),
        entry(key("main", 9), (2, 0, 0, 30), &[]),
        [b")\x01".to_vec(), text("__sampled__"), b"T".to_vec()].concat(),
    ]);
    let run = piped(input, &["-", "--to", "json"]).ok();
    assert_eq!(run.functions("cpu")["app.work"], (30_000_000, 30_000_000));
    assert_eq!(run.functions("cpu")["app.main"], (0, 30_000_000));
    assert_eq!(calls(&run, "app.work"), None);
}

#[test]
fn time_that_python_lost_is_mentioned() {
    let input = dictionary(&[entry(key("main", 1), (1, 1, 75, 100), &[])]);
    piped(input, &["-"]).ok().says("25.0% of the run is no function's self time");
}

#[test]
fn faults_are_refused_with_their_offset() {
    let start = [b"{".to_vec(), key("f", 1)].concat();
    for (rest, message) in [
        (&b"r\x07\0\0\0"[..], "offset 19: a reference leads to value 7"),
        (b"(\xff\xff\xff\x7f", "offset 19: expected a function's four figures"),
        (b")\x05i\x01\0\0\0i\x01\0\0\0g\0\0\0\0\0\0\xf8\x7f", "offset 31: expected a time"),
        (b")\x05i\x01\0\0\0i\x01\0\0\0g\0\0\0\0\0\0\xf0\x7f", "overflow"),
        (b"u\xff\xff\xff\x7f", "ends inside a value"),
    ] {
        piped([&start, rest].concat(), &["-"]).fails_with(message);
    }
    piped(b"{0", &["-"]).fails_with("no function ran");
    piped(sample(LEDGER).repeat(2), &["-"]).fails_with("more follows");
}

#[test]
fn a_built_in_function_loses_the_address_in_its_name() {
    let name = text("<built-in method __new__ of type object at 0x7f12>");
    let key = [b")\x03".to_vec(), text("~"), integer(0), name].concat();
    let run = piped(dictionary(&[entry(key, (1, 1, 2, 2), &[])]), &["-", "--to", "folded"]).ok();
    assert_eq!(run.stdout, "<built-in method __new__ of type object> 2000000\n");
}
