//! One run of the command, from its inputs to its outputs.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use symconv::views::Views;
use symconv::{Converter, Error};

use super::args::Args;
use super::output::{self, Output};
use super::progress::Progress;
use super::{Failure, gate, inputs, messages, overwritten};

pub fn run(args: &Args) -> Result<(), Failure> {
    let (inputs, bases) = (inputs::expand(&args.inputs)?, inputs::expand(&args.base)?);
    inputs::check_standard_input(&[&inputs[..], &bases].concat())?;
    let outputs = Output::plan(args)?;
    let read = [&inputs[..], &bases, &args.maps, &args.symbols, args.alloc_log.as_slice()].concat();
    output::check(&outputs, &read)?;

    let mut options = args.options();
    options.read.detail =
        outputs.iter().map(|it| options.write.detail(it.format.detail())).max().unwrap_or_default();
    let mut converter = Converter::new(options)?;
    converter.input_format = args.from;
    let result = if args.rewrite_text {
        rewrite_text(&mut converter, &inputs, &outputs)
    } else {
        convert(&mut converter, args, &inputs, &bases, &outputs)
    };
    messages::notices(&converter.take_notices(), args.quiet);
    // The process is about to end, which frees memory faster.
    std::mem::forget(converter);
    result
}

fn convert(
    converter: &mut Converter,
    args: &Args,
    inputs: &[PathBuf],
    bases: &[PathBuf],
    outputs: &[Output],
) -> Result<(), Failure> {
    let mut progress =
        Progress::start(&[inputs, bases].concat(), converter.bytes_read(), args.quiet);
    let mut options = converter.options.write.clone();
    let profile = if bases.is_empty() {
        converter.load(inputs)?
    } else {
        let mut comparison = converter.load_comparison(bases, inputs)?;
        options.verdicts = gate::judge(&comparison, &args.max_growth, args.event.as_deref())?;
        if args.normalize {
            comparison.normalize()?;
        }
        comparison.into_profile()
    };

    overwritten::check()?;
    let views = Views::of(&profile);

    output::write_all(outputs, |output, out| {
        if output.is_terminal() {
            progress.stop();
        }
        converter.options.write = output.fit(options.clone());
        converter.write_views(&views, output.format, out)
    })?;
    // The process is about to end, which frees memory faster.
    std::mem::forget(views);
    std::mem::forget(profile);
    gate::check(&options.verdicts)
}

fn rewrite_text(
    converter: &mut Converter,
    inputs: &[PathBuf],
    outputs: &[Output],
) -> Result<(), Failure> {
    if outputs.len() > 1 {
        return Err(Failure::Misuse("--rewrite-text writes one output".to_owned()));
    }
    let mut rewrite = |path: &PathBuf, out: &mut dyn Write| {
        if path == "-" {
            return converter.rewrite_text(&mut io::stdin(), out);
        }
        let mut file = File::open(path).map_err(|error| Error::from(error).in_file(path))?;
        converter.rewrite_text(&mut file, out)
    };
    let standard_input = ["-".into()];
    let inputs = if inputs.is_empty() { &standard_input } else { inputs };
    Ok(output::write_all(outputs, |_, out| inputs.iter().try_for_each(|path| rewrite(path, out)))?)
}
