//! Times reading and mapping each file through the library, and then writing it in every format.
//!
//!     cargo bench --bench library -- FILE...

use std::io::{BufWriter, sink};
use std::path::Path;
use std::time::Instant;

use symconv::{Converter, Options, OutputFormat, Result};

const FORMATS: [OutputFormat; 7] = [
    OutputFormat::TOP,
    OutputFormat::JSON,
    OutputFormat::CALLGRIND,
    OutputFormat::PPROF,
    OutputFormat::FOLDED,
    OutputFormat::SVG,
    OutputFormat::SPEEDSCOPE,
];

fn main() -> Result<()> {
    println!(
        "| Input, and milliseconds to | read | map | {} |",
        FORMATS.map(OutputFormat::name).join(" | ")
    );
    println!("|---|---|---|{}", "---|".repeat(FORMATS.len()));
    for path in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        let runs = (0..3).map(|_| time_steps(&path)).collect::<Result<Vec<_>>>()?;
        let fastest = |step: usize| runs.iter().map(|run| run[step]).fold(f64::MAX, f64::min);
        let cells: Vec<_> =
            (0..runs[0].len()).map(|step| format!("{:.1}", fastest(step))).collect();
        println!(
            "| {} | {} |",
            Path::new(&path).file_name().unwrap_or_default().display(),
            cells.join(" | ")
        );
    }
    Ok(())
}

fn time_steps(path: &str) -> Result<Vec<f64>> {
    let (mut times, mut start) = (Vec::new(), Instant::now());
    let mut lap =
        || times.push(std::mem::replace(&mut start, Instant::now()).elapsed().as_secs_f64() * 1e3);

    let mut converter = Converter::new(Options::default())?;
    let mut profile = converter.read(&[path])?;
    lap();
    converter.map(&mut profile)?;
    lap();
    for format in FORMATS {
        converter.write(&profile, format, &mut BufWriter::new(sink()))?;
        lap();
    }
    Ok(times)
}
