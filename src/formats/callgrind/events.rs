//! Events as callgrind files declare them: long names, formulas, and units hidden in names.

use std::collections::BTreeMap;

use nom::branch::alt;
use nom::bytes::complete::{take_till1, take_while1};
use nom::character::complete::{char, i64, space0};
use nom::combinator::{all_consuming, eof, map, opt, rest};
use nom::multi::separated_list1;
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use crate::model::{Cost, Event, Metric, Profile};
use crate::notice::Notices;

/// The start of the `desc:` lines in which symconv records a unit that a name does not imply.
pub const UNIT_DESCRIPTION: &str = "Unit:";

/// An `event:` line.
#[derive(PartialEq)]
pub struct Declaration {
    name: String,
    formula: Vec<(Cost, String)>,
    long_name: String,
}

impl Declaration {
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
    profile: &mut Profile,
    declarations: &[Declaration],
    units: &BTreeMap<String, String>,
    notices: &mut Notices,
) {
    for event in &mut profile.events {
        let declared = declarations.iter().find(|declaration| declaration.name == event.name);
        event.description = declared.map(|declared| declared.long_name.clone()).unwrap_or_default();
        let implied = || implied_unit(event, &profile.metadata.creator).to_owned();
        event.unit = units.get(&event.name).cloned().unwrap_or_else(implied);
    }
    for declaration in declarations.iter().filter(|declaration| !declaration.formula.is_empty()) {
        if find_metric(profile, &declaration.name).is_some() {
            continue;
        }
        match derive(profile, declaration) {
            Some(metric) => profile.derived.push(metric),
            None => notices.warn(format!(
                "the derived event `{}` is left out: its formula needs an event that is not there",
                declaration.name
            )),
        }
    }
}

fn find_metric(profile: &Profile, name: &str) -> Option<Metric> {
    profile.metrics().find(|metric| metric.event.name == name)
}

fn derive(profile: &Profile, declaration: &Declaration) -> Option<Metric> {
    let (mut factors, mut unit) = (BTreeMap::<usize, Cost>::new(), None);
    for (factor, name) in &declaration.formula {
        let metric = find_metric(profile, name)?;
        for (column, inner) in metric.terms {
            let sum = factors.entry(column).or_default();
            *sum = sum.saturating_add(inner.saturating_mul(*factor));
        }
        unit.get_or_insert(metric.event.unit);
    }
    let (name, description) = (declaration.name.clone(), declaration.long_name.clone());
    Some(Metric {
        event: Event { name, unit: unit?, description },
        terms: factors.into_iter().collect(),
    })
}

/// The unit that an event's name or long name states, in pprof's words.
pub fn implied_unit(event: &Event, creator: &str) -> &'static str {
    match &*event.name {
        "Time" if creator.starts_with("xdebug") => return "microseconds",
        "Memory" if creator.starts_with("xdebug") => return "bytes",
        _ => {}
    }
    let words = [&event.name, &event.description]
        .map(|text| text.rsplit(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty()));
    let unit_of = |word: &str| match word {
        "ns" | "nanoseconds" | "Nanoseconds" => Some("nanoseconds"),
        // pprof has no such unit and prints this one after the number.
        "10ns" => Some("x10ns"),
        "us" | "µs" | "microseconds" | "Microseconds" => Some("microseconds"),
        "ms" | "milliseconds" | "Milliseconds" => Some("milliseconds"),
        "s" | "seconds" | "Seconds" => Some("seconds"),
        "B" | "bytes" | "Bytes" => Some("bytes"),
        "kB" => Some("kilobytes"),
        "MB" => Some("megabytes"),
        _ => None,
    };
    words.into_iter().flatten().find_map(unit_of).unwrap_or("count")
}
