//! Prints the ten functions with the most self cost.
//!
//!     cargo run --example hottest samples/callgrind/callgrind.out.wordfreq

use std::cmp::Reverse;

use symconv::views::Views;
use symconv::{Converter, Options, printable};

fn main() -> symconv::Result<()> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let mut converter = Converter::new(Options::default())?;
    let profile = converter.load(&paths)?;
    for notice in converter.take_notices().iter() {
        eprintln!("{}", printable(&notice.text));
    }

    let (views, metric) = (Views::of(&profile), profile.metric(None)?);
    let mut functions: Vec<_> = views.summary()?.current.functions.iter().collect();
    functions.sort_by_key(|costs| Reverse(metric.of(&costs.own)));
    for costs in functions.iter().take(10) {
        let name = printable(profile.symbols.name(costs.function));
        println!("{:>12} {name}", metric.of(&costs.own));
    }
    Ok(())
}
