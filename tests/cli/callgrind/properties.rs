//! Random stacks, to a call graph and back.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use symconv::{Comparison, Converter, Options, OutputFormat};

/// Function numbers from the root, and a cost.
type Sample = (Vec<u8>, i64);

fn samples(with_recursion: bool) -> impl Strategy<Value = Vec<Sample>> {
    let stack = prop::collection::vec(1..9u8, 0..9).prop_map(move |mut stack| {
        stack.insert(0, 0);
        if !with_recursion {
            stack.sort_unstable();
            stack.dedup();
        }
        stack
    });
    prop::collection::vec((stack, 1_000..1_000_000i64), 1..30)
}

fn convert(input: &[u8], format: OutputFormat) -> Vec<u8> {
    let (mut converter, mut output) = (Converter::new(Options::default()).unwrap(), Vec::new());
    let profile = converter.read_from(input).unwrap();
    converter.write(&profile, format, &mut output).unwrap();
    output
}

fn to_folded(samples: &[Sample]) -> Vec<u8> {
    let names =
        |stack: &[u8]| stack.iter().map(|function| format!("f{function}")).collect::<Vec<_>>();
    samples
        .iter()
        .flat_map(|(stack, cost)| format!("{} {cost}\n", names(stack).join(";")).into_bytes())
        .collect()
}

fn stacks_in(profile: &[u8]) -> Vec<Sample> {
    let sample = |line: &str| {
        let (stack, cost) = line.split_once(' ').unwrap();
        (stack.split(';').map(|name| name[1..].parse().unwrap()).collect(), cost.parse().unwrap())
    };
    String::from_utf8(convert(profile, OutputFormat::FOLDED)).unwrap().lines().map(sample).collect()
}

/// The file that Valgrind would write for a run with these stacks.
fn as_valgrind_writes(samples: &[Sample]) -> Vec<u8> {
    let mut text = String::from("creator: callgrind-3.19.0\nevents: Ir\n");
    for (stack, cost) in samples {
        let node = |at: usize| {
            format!("f{}{}", stack[at], if stack[..at].contains(&stack[at]) { "'2" } else { "" })
        };
        for at in 1..stack.len() {
            writeln!(text, "fn={}\ncfn={}\ncalls=1 0\n0 {cost}", node(at - 1), node(at)).unwrap();
        }
        writeln!(text, "fn={}\n0 {cost}", node(stack.len() - 1)).unwrap();
    }
    format!("{text}totals: {}\n", total(samples)).into_bytes()
}

fn total(samples: &[Sample]) -> i64 {
    samples.iter().map(|sample| sample.1).sum()
}

fn cost_where(samples: &[Sample], holds: impl Fn(&[u8]) -> bool) -> i64 {
    samples.iter().filter(|sample| holds(&sample.0)).map(|sample| sample.1).sum()
}

fn calls(samples: &[Sample]) -> BTreeSet<&[u8]> {
    samples.iter().flat_map(|sample| sample.0.windows(2)).collect()
}

fn check_promises(original: &[Sample], graph: &[u8], tolerance: i64) {
    let rebuilt = stacks_in(graph);
    assert!(calls(&rebuilt).is_subset(&calls(original)));
    for function in 0..9 {
        let [own, rebuilt_own] = [original, &rebuilt]
            .map(|samples| cost_where(samples, |stack| stack.ends_with(&[function])));
        assert_eq!(rebuilt_own, own, "f{function}");
        let [inclusive, rebuilt] = [original, &rebuilt]
            .map(|samples| cost_where(samples, |stack| stack.contains(&function)));
        assert!(
            (rebuilt - inclusive).abs() <= tolerance,
            "f{function}: {rebuilt}, not {inclusive}"
        );
    }
}

/// Each box of a flame graph: its functions from the first row on, whether it is hatched, and the
/// least and the most that its tooltip allows.
fn boxes_in(graph: &[u8], inverted: bool) -> Vec<(Vec<u8>, bool, [i64; 2])> {
    let (mut options, mut svg) = (Options::default(), Vec::new());
    options.write.inverted = inverted;
    let mut converter = Converter::new(options).unwrap();
    let profile = converter.read_from(graph).unwrap();
    converter.write(&profile, OutputFormat::SVG, &mut svg).unwrap();
    let pattern = r#"<g( class="uncertain")? data-at="(\d+) \d+ (\d+)"><title>f(\d)\n.*?(?:\nestimate; really (\S+) to ([\d,]+))?[\n<]"#;
    let (svg, mut path) = (String::from_utf8(svg).unwrap(), Vec::new());
    let read = |found: regex::Captures| {
        let number = |group| {
            found
                .get(group)
                .or(found.get(3))
                .unwrap()
                .as_str()
                .replace(',', "")
                .parse::<i64>()
                .unwrap()
        };
        path.truncate(number(2) as usize - 1);
        path.push(number(4) as u8);
        (path.clone(), found.get(1).is_some(), [number(5), number(6)])
    };
    regex::Regex::new(pattern).unwrap().captures_iter(&svg).map(read).collect()
}

/// The depth of a recursion is not kept, so a re-entry that calls itself is one frame.
fn as_drawn((stack, cost): &Sample, inverted: bool) -> Sample {
    let nodes = (0..stack.len()).map(|at| (stack[at], stack[..at].contains(&stack[at])));
    let mut nodes: Vec<_> = if inverted { nodes.rev().collect() } else { nodes.collect() };
    nodes.dedup();
    (nodes.into_iter().map(|(function, _)| function).collect(), *cost)
}

/// A callgrind file with jumps, inlined files and several events, in two parts.
fn callgrind_text() -> impl Strategy<Value = String> {
    let position =
        || (0..300u64, 0..200u32).prop_map(|(address, line)| format!("{address:#x} {line}"));
    let costs = || {
        prop::collection::vec(0..1000u32, 1..4)
            .prop_map(|costs| costs.iter().map(|cost| format!(" {cost}")).collect::<String>())
    };
    let name = || "[fg]('2)?('main)?";
    let record = prop_oneof![
        ("[ab]", "[xy]", name()).prop_map(|(object, file, name)| format!(
            "ob={object}\nfl={file}\nfn={name}\n0x1 1 1\n"
        )),
        "fi=[xyz]\n",
        (position(), costs()).prop_map(|(at, costs)| format!("{at}{costs}\n")),
        (name(), 1..9u8, position(), position(), costs()).prop_map(
            |(name, count, to, at, costs)| format!(
                "cfi=x\ncfn={name}\ncalls={count} {to}\n{at}{costs}\n"
            )
        ),
        ("(jfi=z\n)?(jump=4|jcnd=2/7)", position(), position())
            .prop_map(|(jump, to, at)| format!("{jump} {to}\n{at}\n")),
    ];
    let part = prop::collection::vec(record, 0..25).prop_map(|records| {
        format!("positions: instr line\nevents: A B C\nfn=main\n0x0 0 1\n{}", records.concat())
    });
    prop::collection::vec(part, 1..3)
        .prop_map(|parts| format!("creator: callgrind-3.19.0\n{}", parts.concat()))
}

/// Every cost, call and jump of a callgrind file by part and place, whatever their order and ids.
fn content(file: &[u8]) -> BTreeMap<(String, usize), i64> {
    let profile = Converter::new(Options::default()).unwrap().read_from(file).unwrap();
    let (symconv::model::Body::Graph(graph), symbols) = (&profile.body, &profile.symbols) else {
        panic!()
    };
    let place = |site: symconv::model::Site| {
        let (node, frame) = (graph.nodes[site.node], symbols.frames[site.frame]);
        let function = symbols.functions[node.function];
        let texts = [function.symbol, function.file, node.context, frame.file]
            .map(|text| &symbols.texts[text]);
        format!(
            "{} {texts:?} {} {:?} {}",
            symbols.object_path(node.function),
            node.level,
            frame.address,
            frame.line
        )
    };
    let mut content = BTreeMap::new();
    for (number, part) in graph.parts.iter().enumerate() {
        let costs = part.costs.iter().map(|(&site, costs)| (place(site), costs.to_vec()));
        let calls = part.calls.iter().map(|(call, costs)| {
            (
                format!("{} calls {}", place(call.from), place(call.to)),
                [&[call.count as i64], costs].concat(),
            )
        });
        let jumps = part.jumps.iter().map(|jump| {
            (
                format!("{} jumps {}", place(jump.from), place(jump.to)),
                vec![jump.taken as i64, jump.executed.unwrap_or(0) as i64],
            )
        });
        for (key, values) in costs.chain(calls).chain(jumps) {
            for (column, value) in values.into_iter().enumerate() {
                *content.entry((format!("{number} {key}"), column)).or_default() += value;
            }
        }
    }
    content
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn without_cycles_every_cost_is_exact(samples in samples(false)) {
        check_promises(&samples, &as_valgrind_writes(&samples), 0);
        check_promises(&samples, &convert(&to_folded(&samples), OutputFormat::CALLGRIND), 0);
    }

    #[test]
    fn with_cycles_inclusive_costs_are_within_half_a_percent(samples in samples(true)) {
        let tolerance = total(&samples) / 200;
        check_promises(&samples, &as_valgrind_writes(&samples), tolerance);
        check_promises(&samples, &convert(&to_folded(&samples), OutputFormat::CALLGRIND), tolerance);
    }

    #[test]
    fn every_box_has_its_true_cost_within_its_bounds(samples in any::<bool>().prop_flat_map(samples), inverted: bool) {
        let truth: Vec<_> = samples.iter().map(|sample| as_drawn(sample, inverted)).collect();
        let boxes = boxes_in(&as_valgrind_writes(&samples), inverted);
        prop_assert!(!boxes.is_empty());
        for (path, is_hatched, [least, most]) in boxes {
            let cost = cost_where(&truth, |stack| stack.starts_with(&path));
            prop_assert!((least..=most).contains(&cost), "{path:?}: {cost}, not {least} to {most}");
            prop_assert!(is_hatched || cost > 0, "{path:?} never happened");
        }
    }

    #[test]
    fn a_base_keeps_the_promises(before in samples(true), more in samples(true), kept in 0..30usize) {
        let after = [&before[..kept.min(before.len())], &more[..1 + kept % more.len()]].concat();
        let mut converter = Converter::new(Options::default()).unwrap();
        let [base, profile] = [&before, &after].map(|it| converter.read_from(&as_valgrind_writes(it)[..]).unwrap());
        let mut folded = Vec::new();
        converter.write_comparison(&Comparison::new(base, profile).unwrap(), OutputFormat::FOLDED, &mut folded).unwrap();
        let of_base = |line: &str| format!("{}\n", line.rsplit_once(' ').unwrap().0);
        let folded: String = String::from_utf8(folded).unwrap().lines().map(of_base).collect();
        check_promises(&before, folded.as_bytes(), total(&before) / 200);
    }

    #[test]
    fn stacks_survive_pprof(samples in samples(true)) {
        let folded = to_folded(&samples);
        prop_assert_eq!(stacks_in(&convert(&folded, OutputFormat::PPROF)), stacks_in(&folded));
    }

    #[test]
    fn a_call_graph_survives_callgrind(text in callgrind_text()) {
        prop_assert_eq!(content(&convert(text.as_bytes(), OutputFormat::CALLGRIND)), content(text.as_bytes()));
    }
}
