mod args;
use clap::Parser;
use std::io::Write;
pub fn main() -> std::process::ExitCode {
    let args = args::Args::parse();
    let options = args.options();
    let mut notices = symconv::Notices::default();
    let mut run = || -> symconv::Result<()> {
        let mut stdout = std::io::BufWriter::new(std::io::stdout().lock());
        if args.rewrite_text {
            match args.inputs.first() {
                Some(path) if path != "-" => symconv::rewrite_text(
                    &mut std::fs::File::open(path)?,
                    &mut stdout,
                    &options,
                    &mut notices,
                )?,
                _ => symconv::rewrite_text(
                    &mut std::io::stdin(),
                    &mut stdout,
                    &options,
                    &mut notices,
                )?,
            }
            return Ok(stdout.flush()?);
        }
        let profile = symconv::load(&args.inputs[0], args.from, &options, &mut notices)?;
        for path in &args.outputs {
            let format = args
                .to
                .or(symconv::OutputFormat::for_path(path))
                .ok_or(symconv::Error::new("needs --to"))?;
            symconv::write(
                &profile,
                format,
                &options,
                &mut std::io::BufWriter::new(std::fs::File::create(path)?),
            )?;
        }
        if args.outputs.is_empty() {
            symconv::write(
                &profile,
                args.to.unwrap_or(symconv::OutputFormat::TOP),
                &options,
                &mut stdout,
            )?;
        }
        Ok(stdout.flush()?)
    };
    let result = run();
    notices.iter().for_each(|notice| eprintln!("symconv: {}", notice.text));
    if let Err(error) = result {
        eprintln!("symconv: error: {error}");
        return 1.into();
    }
    0.into()
}
