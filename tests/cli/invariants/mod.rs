//! What holds for every input, option and output, checked on random runs.

mod recording;

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use symconv::model::Profile;
use symconv::views::{Summary, Views};
use symconv::{Comparison, Converter, Options, OutputFormat};

use self::recording::{Recording, producers, recordings, recordings_by};

/// The formats that keep every event, and that symconv reads again.
const CONVERSIONS: [OutputFormat; 2] = [OutputFormat::PPROF, OutputFormat::CALLGRIND];

/// Each option that leaves all costs in.
#[derive(Clone, Copy, Debug, Default)]
struct Choices {
    raw: bool,
    no_inline: bool,
    fold_recursion: bool,
    short_names: bool,
    split_threads: bool,
    hide: bool,
    inverted: bool,
}

fn choices() -> impl Strategy<Value = Choices> {
    prop::array::uniform7(prop::bool::weighted(0.3)).prop_map(|chosen| {
        let [raw, no_inline, fold_recursion, short_names, split_threads, hide, inverted] = chosen;
        Choices { raw, no_inline, fold_recursion, short_names, split_threads, hide, inverted }
    })
}

impl Choices {
    fn converter(self) -> Converter {
        let mut options = Options::default();
        options.map.raw = self.raw;
        options.map.no_inline = self.no_inline;
        options.filter.fold_recursion = self.fold_recursion;
        options.filter.short_names = self.short_names;
        options.filter.split_threads = self.split_threads;
        options.filter.hide = self.hide.then(|| "walk|init".parse().unwrap());
        options.write.inverted = self.inverted;
        Converter::new(options).unwrap()
    }

    fn load(self, inputs: &[&[u8]]) -> Profile {
        let mut converter = self.converter();
        let profiles: Vec<_> = inputs.iter().map(|&it| converter.read_from(it).unwrap()).collect();
        let mut sum = converter.sum(profiles).unwrap();
        converter.map(&mut sum).unwrap();
        let profile = converter.filter(sum).unwrap();
        profile.validate().unwrap();
        profile
    }

    fn write(self, profile: &Profile, event: Option<&str>, format: OutputFormat) -> Vec<u8> {
        let (mut converter, mut output) = (self.converter(), Vec::new());
        converter.options.write.event = event.map(str::to_owned);
        converter.write(profile, format, &mut output).unwrap();
        output
    }
}

fn load(inputs: &[&[u8]]) -> Profile {
    Choices::default().load(inputs)
}

fn convert(input: &[u8], format: OutputFormat) -> Vec<u8> {
    Choices::default().write(&load(&[input]), None, format)
}

fn total(profile: &Profile, event: &str) -> i64 {
    profile.metric(Some(event)).unwrap().of(&profile.totals())
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Costs {
    own: i64,
    inclusive: i64,
}

/// Each function that has any of an event, by its name, object and file. No two may share those.
fn rows(profile: &Profile, summary: &Summary, event: &str) -> BTreeMap<String, Costs> {
    let (symbols, metric) = (&profile.symbols, profile.metric(Some(event)).unwrap());
    let mut rows = BTreeMap::new();
    for row in summary.functions.iter().filter(|row| metric.of(&row.inclusive) != 0) {
        let (name, object) = (symbols.name(row.function), symbols.object_path(row.function));
        let key =
            format!("{name} {object} {}", &symbols.texts[symbols.functions[row.function].file]);
        let costs = Costs { own: metric.of(&row.own), inclusive: metric.of(&row.inclusive) };
        assert!(rows.insert(key.clone(), costs).is_none(), "`{key}` is there twice");
    }
    rows
}

fn functions(profile: &Profile, event: &str) -> BTreeMap<String, Costs> {
    rows(profile, Views::of(profile).summary().unwrap().current, event)
}

/// How far two inclusive costs may differ.
#[derive(Clone, Copy)]
struct Slack {
    cost: i64,
    /// How much merged functions overlap is inferred, as the output says, so theirs may be any.
    spares_merged: bool,
}

impl Slack {
    /// Stacks from a call graph with cycles have inclusive costs within 1.5% of the total.
    fn of(recording: &Recording, format: OutputFormat, total: i64) -> Self {
        let is_exact = recording.has_stacks() && format == OutputFormat::PPROF;
        Self {
            cost: if is_exact { 0 } else { total * 3 / 200 },
            spares_merged: !recording.has_stacks(),
        }
    }
}

/// The same functions with the same self costs, and inclusive costs within the slack.
#[track_caller]
fn assert_alike(one: &BTreeMap<String, Costs>, other: &BTreeMap<String, Costs>, slack: Slack) {
    assert_eq!(one.keys().collect::<Vec<_>>(), other.keys().collect::<Vec<_>>());
    for ((name, one), other) in one.iter().zip(other.values()) {
        let is_merged = name.starts_with("demo::sort ") || name.starts_with("add ");
        let is_within = (one.inclusive - other.inclusive).abs() <= slack.cost;
        let is_alike = one.own == other.own && (is_within || is_merged && slack.spares_merged);
        assert!(is_alike, "{name}: {one:?} and {other:?}");
    }
}

fn numbers_in(text: &[u8]) -> Vec<i64> {
    let text = String::from_utf8_lossy(text).replace(',', "");
    text.split_whitespace().filter_map(|word| word.parse().ok()).collect()
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_option_but_a_filter_changes_a_total(recording in recordings(), choices in choices()) {
        let profile = choices.load(&[&recording.text()]);
        let converted = CONVERSIONS.map(|format| load(&[&choices.write(&profile, None, format)]));
        for (event, expected) in recording.totals() {
            for profile in converted.iter().chain([&profile]) {
                prop_assert_eq!(total(profile, event), expected);
                prop_assert_eq!(functions(profile, event).values().map(|it| it.own).sum::<i64>(), expected);
            }
            let folded = choices.write(&profile, Some(event), OutputFormat::FOLDED);
            prop_assert_eq!(numbers_in(&folded).iter().sum::<i64>(), expected);
        }
    }

    #[test]
    fn no_function_or_line_costs_more_than_the_total(recording in recordings(), choices in choices()) {
        let profile = choices.load(&[&recording.text()]);
        for (event, total) in recording.totals().into_iter().filter(|&(_, total)| total > 0) {
            for (name, Costs { own, inclusive }) in functions(&profile, event) {
                prop_assert!(own <= inclusive && inclusive <= total, "{name}: {own}, {inclusive} of {total}");
            }
            let listing = choices.write(&profile, Some(event), OutputFormat::SOURCE);
            prop_assert_eq!(numbers_in(&listing).into_iter().max(), Some(total));
        }
    }

    #[test]
    fn a_profile_does_not_differ_from_itself(recording in recordings(), choices in choices()) {
        let profile = choices.load(&[&recording.text()]);
        let difference = Comparison::new(profile.clone(), profile).unwrap().into_profile();
        let views = Views::of(&difference);
        let sides = views.summary().unwrap();
        for (event, _) in recording.totals() {
            prop_assert_eq!(rows(&difference, sides.base.unwrap(), event), rows(&difference, sides.current, event));
            for node in &views.call_tree(Some(event)).unwrap().nodes {
                prop_assert_eq!(node.base_total, node.total, "{}", node.name);
            }
        }
    }

    #[test]
    fn a_profile_does_not_differ_from_its_own_conversion(recording in recordings()) {
        let text = recording.text();
        for format in CONVERSIONS {
            let comparison = Comparison::new(load(&[&text]), load(&[&convert(&text, format)])).unwrap();
            let (difference, views) = (comparison.profile(), Views::of(comparison.profile()));
            let sides = views.summary().unwrap();
            for (event, total) in recording.totals() {
                let [before, after] = [sides.base.unwrap(), sides.current].map(|side| rows(difference, side, event));
                assert_alike(&before, &after, Slack::of(&recording, format, total));
            }
        }
    }

    #[test]
    fn adding_its_own_conversion_doubles_each_function(recording in recordings()) {
        let text = recording.text();
        for format in CONVERSIONS {
            let sum = load(&[&text, &convert(&text, format)]);
            for (event, total) in recording.totals() {
                let mut doubled = functions(&load(&[&text]), event);
                for costs in doubled.values_mut() {
                    *costs = Costs { own: 2 * costs.own, inclusive: 2 * costs.inclusive };
                }
                assert_alike(&functions(&sum, event), &doubled, Slack::of(&recording, format, 2 * total));
            }
        }
    }

    #[test]
    fn the_order_of_inputs_changes_neither_costs_nor_the_main_event(
        recordings in producers().prop_flat_map(|it| prop::array::uniform3(recordings_by(it))),
    ) {
        let [first, second, third] = recordings.each_ref().map(Recording::text);
        let third = convert(&third, OutputFormat::PPROF);
        let sums = [[&first, &second, &third], [&third, &second, &first], [&second, &third, &first]];
        let sums = sums.map(|inputs| load(&inputs.map(Vec::as_slice)));
        for other in &sums[1..] {
            prop_assert_eq!(other.metric(None).unwrap().event, sums[0].metric(None).unwrap().event);
            for (event, _) in recordings[0].totals() {
                let slack = Slack::of(&recordings[0], OutputFormat::PPROF, total(other, event));
                assert_alike(&functions(other, event), &functions(&sums[0], event), slack);
            }
        }
    }

    #[test]
    fn callgrind_output_has_the_functions_of_the_other_outputs(recording in recordings(), choices in choices()) {
        let profile = choices.load(&[&recording.text()]);
        let written = choices.write(&profile, None, OutputFormat::CALLGRIND);
        let read_back = Choices { raw: true, ..Choices::default() }.load(&[&written]);
        for (event, total) in recording.totals() {
            assert_alike(&functions(&read_back, event), &functions(&profile, event), Slack::of(&recording, OutputFormat::CALLGRIND, total));
        }
    }
}
