//! Draws how a profile differs from its base, and fails if the total grew.
//!
//!     cargo run --example compare before.pprof after.pprof > difference.svg

use std::io::{BufWriter, Write};
use std::process::ExitCode;

use symconv::{Comparison, Converter, Options, OutputFormat};

fn main() -> symconv::Result<ExitCode> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let [base, profile] = &paths[..] else {
        eprintln!("usage: compare BASE PROFILE");
        return Ok(ExitCode::from(2));
    };
    let mut converter = Converter::new(Options::default())?;
    let comparison = Comparison::new(converter.load(&[base])?, converter.load(&[profile])?)?;

    let mut out = BufWriter::new(std::io::stdout());
    converter.write_comparison(&comparison, OutputFormat::SVG, &mut out)?;
    out.flush()?;

    let [before, after] = comparison.totals(None)?;
    eprintln!("{before} before, {after} after");
    Ok(if after > before { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
