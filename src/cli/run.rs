//! One run of the command, from its inputs to its outputs.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use symconv::model::Profile;
use symconv::{Comparison, Converter, Error};

use super::args::Args;
use super::output::{self, Output};
use super::progress::Progress;
use super::{Failure, inputs, messages};

pub fn run(args: &Args) -> Result<(), Failure> {
    let (inputs, bases) = (inputs::expand(&args.inputs)?, inputs::expand(&args.base)?);
    inputs::check_standard_input(&[&inputs[..], &bases].concat())?;
    let outputs = Output::plan(args)?;
    let read = [&inputs[..], &bases, &args.maps, &args.symbols, args.alloc_log.as_slice()].concat();
    output::check(&outputs, &read)?;

    let mut options = args.options();
    options.read.detail =
        outputs.iter().map(|output| output.format.detail()).max().unwrap_or_default();
    let mut converter = Converter::new(options)?;
    converter.input_format = args.from;
    let result = match args.rewrite_text {
        true => rewrite_text(&mut converter, &inputs, &outputs),
        false => convert(&mut converter, args, [&inputs, &bases], &outputs),
    };
    messages::notices(&converter.take_notices(), args.quiet);
    // The process is about to end, which frees memory faster.
    std::mem::forget(converter);
    result
}

/// What is written.
#[expect(clippy::large_enum_variant, reason = "there is only one")]
enum Subject {
    Profile(Profile),
    Comparison(Comparison),
}

fn convert(
    converter: &mut Converter,
    args: &Args,
    [inputs, bases]: [&[PathBuf]; 2],
    outputs: &[Output],
) -> Result<(), Failure> {
    let mut progress =
        Progress::start(&[inputs, bases].concat(), converter.bytes_read(), args.quiet);
    let profile = converter.load(inputs)?;
    let (mut verdict, options) = (Ok(()), converter.options.write.clone());
    let subject = if bases.is_empty() {
        Subject::Profile(profile)
    } else {
        let mut comparison = Comparison::new(converter.load(bases)?, profile)?;
        if let Some(limit) = args.max_growth {
            verdict = check_growth(comparison.totals(args.event.as_deref())?, limit);
        }
        if args.normalize {
            comparison.normalize()?;
        }
        Subject::Comparison(comparison)
    };

    output::write_all(outputs, |output, out| {
        if output.is_terminal() {
            progress.stop();
        }
        converter.options.write = output.fit(options.clone());
        match &subject {
            Subject::Profile(profile) => converter.write(profile, output.format, out),
            Subject::Comparison(comparison) => {
                converter.write_comparison(comparison, output.format, out)
            }
        }
    })?;
    std::mem::forget(subject);
    verdict
}

fn check_growth([before, after]: [i64; 2], limit: f64) -> Result<(), Failure> {
    let growth = 100.0 * (i128::from(after) - i128::from(before)) as f64;
    if growth <= limit * before.unsigned_abs() as f64 {
        return Ok(());
    }
    let share = if before == 0 {
        String::new()
    } else {
        format!(" by {:.2}%,", growth / before.unsigned_abs() as f64)
    };
    Err(Failure::TooMuchGrowth(format!(
        "the total grew{share} from {before} to {after}; --max-growth allows {limit}%"
    )))
}

fn rewrite_text(
    converter: &mut Converter,
    inputs: &[PathBuf],
    outputs: &[Output],
) -> Result<(), Failure> {
    if outputs.len() > 1 {
        return Err(Failure::Misuse("--rewrite-text writes one output".to_owned()));
    }
    let mut rewrite = |path: &PathBuf, out: &mut dyn Write| match path == "-" {
        true => converter.rewrite_text(&mut io::stdin(), out),
        false => converter.rewrite_text(
            &mut File::open(path).map_err(|error| Error::from(error).in_file(path))?,
            out,
        ),
    };
    let standard_input = ["-".into()];
    let inputs = if inputs.is_empty() { &standard_input } else { inputs };
    Ok(output::write_all(outputs, |_, out| inputs.iter().try_for_each(|path| rewrite(path, out)))?)
}
