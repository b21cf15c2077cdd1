//! Events as callgrind files declare them: long names, formulas, and units hidden in names.

use std::collections::BTreeMap;

use nom::branch::alt;
use nom::bytes::complete::{take_till1, take_while1};
use nom::character::complete::{char, i64, space0};
use nom::combinator::{all_consuming, eof, map, opt, rest};
use nom::multi::separated_list1;
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use crate::model::{Cost, Event, EventsBuilder, Metric, ProfileHead, Unit, metrics};

/// The start of the `desc:` lines in which symconv records a unit that a name does not imply.
pub const UNIT_DESCRIPTION: &str = "Unit:";

/// An `event:` line.
#[derive(PartialEq)]
pub struct EventLine {
    name: String,
    formula: Vec<(Cost, String)>,
    long_name: String,
}

impl EventLine {
    pub fn parse(text: &str) -> Option<Self> {
        let (_, (name, formula, long_name)) = declaration(text).ok()?;
        let formula = formula.into_iter().map(|(factor, name)| (factor, name.to_owned())).collect();
        Some(Self { name: name.to_owned(), formula, long_name: long_name.trim().to_owned() })
    }
}

type Formula<'a> = Vec<(Cost, &'a str)>;

fn declaration(text: &str) -> IResult<&str, (&str, Formula<'_>, &str)> {
    let symbol = |symbol| delimited(space0, char(symbol), space0);
    let factor =
        map(opt(terminated(i64, (space0, opt(symbol('*'))))), |factor| factor.unwrap_or(1));
    let term = (factor, take_while1(|c: char| !c.is_whitespace() && !"+:".contains(c)));
    let formula = preceded(symbol('='), separated_list1(symbol('+'), term));
    let name = take_till1(|c: char| c.is_whitespace() || "=:".contains(c));
    let long_name = alt((preceded(symbol(':'), rest), eof));
    all_consuming((name, map(opt(formula), Option::unwrap_or_default), long_name)).parse(text)
}

/// Gives the profile's events their long names and units, and adds the derived events.
pub fn complete(
    head: &mut ProfileHead,
    declarations: &[EventLine],
    units: &BTreeMap<String, String>,
) {
    let ProfileHead { events, metadata, remarks, .. } = head;
    for event in &mut events.columns {
        let declared = declarations.iter().find(|declaration| declaration.name == event.name);
        event.description = declared.map(|declared| declared.long_name.clone()).unwrap_or_default();
        event.unit = match units.get(&event.name) {
            Some(stated) => Unit::from(&**stated),
            None => implied_unit(event, &metadata.creator),
        };
    }
    for declaration in declarations.iter().filter(|declaration| !declaration.formula.is_empty()) {
        if find_metric(events, &declaration.name).is_some() {
            continue;
        }
        match derive(events, declaration) {
            Some(metric) => events.derived.push(metric),
            None => remarks.warn(format!(
                "the derived event `{}` is left out: its formula needs an event that is not there",
                declaration.name
            )),
        }
    }
    events.derived.extend(estimated_cycles(events));
}

/// KCachegrind's estimate, for a run with cache simulation.
fn estimated_cycles(events: &EventsBuilder) -> Option<Metric> {
    const NAME: &str = Metric::ESTIMATED_CYCLES;
    // Before Valgrind 3.6 the last level was called the second.
    const WEIGHTS: [(Cost, &[&str]); 4] = [
        (1, &["Ir"]),
        (10, &["I1mr", "D1mr", "D1mw", "Bcm", "Bim"]),
        (20, &["Ge"]),
        (100, &["ILmr", "DLmr", "DLmw", "I2mr", "D2mr", "D2mw"]),
    ];
    let has = |name: &str| find_metric(events, name).is_some();
    if has(NAME) || !["Ir", "I1mr", "D1mr", "D1mw"].into_iter().all(has) {
        return None;
    }
    let terms = WEIGHTS.iter().flat_map(|&(factor, names)| {
        names.iter().filter(|name| has(name)).map(move |&name| (factor, name.to_owned()))
    });
    let (name, long_name) = (NAME.to_owned(), "Estimated cycles".to_owned());
    derive(events, &EventLine { name, formula: terms.collect(), long_name })
}

fn find_metric(events: &EventsBuilder, name: &str) -> Option<Metric> {
    metrics(&events.columns, &events.derived).find(|metric| metric.event.name == name)
}

fn derive(events: &EventsBuilder, declaration: &EventLine) -> Option<Metric> {
    let (mut factors, mut unit) = (BTreeMap::<usize, Cost>::new(), None);
    for (factor, name) in &declaration.formula {
        let metric = find_metric(events, name)?;
        for (column, inner) in metric.terms {
            let sum = factors.entry(column).or_default();
            *sum = sum.saturating_add(inner.saturating_mul(*factor));
        }
        unit.get_or_insert(metric.event.unit);
    }
    let (name, description) = (declaration.name.clone(), declaration.long_name.clone());
    Some(Metric {
        event: Event { description, ..Event::new(name, unit?) },
        terms: factors.into_iter().collect(),
    })
}

/// The unit that an event's name or long name states.
pub fn implied_unit(event: &Event, creator: &str) -> Unit {
    match &*event.name {
        "Time" if creator.starts_with("xdebug") => return Unit::Microseconds,
        "Memory" if creator.starts_with("xdebug") => return Unit::Bytes,
        _ => {}
    }
    let words = [&event.name, &event.description]
        .map(|text| text.rsplit(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty()));
    let unit_of = |word: &str| match word {
        "ns" | "nanoseconds" | "Nanoseconds" => Some(Unit::Nanoseconds),
        "10ns" => Some(Unit::TensOfNanoseconds),
        "us" | "µs" | "microseconds" | "Microseconds" => Some(Unit::Microseconds),
        "ms" | "milliseconds" | "Milliseconds" => Some(Unit::Milliseconds),
        "s" | "seconds" | "Seconds" => Some(Unit::Seconds),
        "B" | "bytes" | "Bytes" => Some(Unit::Bytes),
        "kB" => Some(Unit::Kilobytes),
        "MB" => Some(Unit::Megabytes),
        _ => None,
    };
    words.into_iter().flatten().find_map(unit_of).unwrap_or(Unit::Count)
}
