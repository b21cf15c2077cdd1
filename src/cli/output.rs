//! Where output goes and in what format.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use same_file::Handle;
use symconv::{Error, OutputFormat, WriteOptions};

use super::Failure;
use super::args::Args;
use super::staging::{Staging, probe, real_path};

const ROWS_ON_A_TERMINAL: usize = 30;
const ROWS_IN_MARKDOWN: usize = 20;
/// Paths to files that the shell has opened, perhaps for appending.
const OPEN_DESCRIPTORS: [&str; 3] = ["/dev/fd", "/proc/self/fd", "/dev/stderr"];
const BUFFER_BYTES: usize = 64 << 10;

pub struct Output {
    destination: Destination,
    pub format: OutputFormat,
}

enum Destination {
    Standard,
    /// A device or a pipe, which is written as it is.
    Special(PathBuf),
    /// A file, which is replaced whole or not at all.
    File(PathBuf),
}

impl Output {
    /// The outputs that the arguments ask for.
    pub fn plan(args: &Args) -> Result<Vec<Self>, Failure> {
        let outputs: Vec<_> = match &args.outputs[..] {
            [] => vec![Self::new(Path::new("-"), args)?],
            paths => paths.iter().map(|path| Self::new(path, args)).collect::<Result<_, _>>()?,
        };
        match args.table_option() {
            Some(option) if !outputs.iter().any(Self::is_table) => {
                Err(Failure::Misuse(format!("{option} is for the formats top and markdown")))
            }
            _ => Ok(outputs),
        }
    }

    fn is_table(&self) -> bool {
        [OutputFormat::TOP, OutputFormat::MARKDOWN].contains(&self.format)
    }

    /// `--to` rules a single output. Among several it is for those whose names imply nothing.
    fn new(path: &Path, args: &Args) -> Result<Self, Failure> {
        let implied = OutputFormat::for_path(path);
        let stated = if args.outputs.len() > 1 { implied.or(args.to) } else { args.to.or(implied) };
        let format = stated.or((path == "-" || args.rewrite_text).then_some(OutputFormat::TOP)).ok_or_else(|| {
            Failure::Misuse(format!(
                "{}: the name implies no format; give --to, or end it in .pprof, .callgrind, .folded, \
                 .svg, .html, .speedscope.json, .json, .md or .txt",
                path.display()
            ))
        })?;
        let destination = match path.metadata() {
            _ if path == "-" || path == "/dev/stdout" => Destination::Standard,
            Ok(existing) if existing.is_dir() => {
                return Err(Error::new("cannot write: it is a folder").in_file(path).into());
            }
            _ if OPEN_DESCRIPTORS.iter().any(|start| path.starts_with(start)) => {
                Destination::Special(path.to_owned())
            }
            Ok(existing) if !existing.is_file() => Destination::Special(path.to_owned()),
            _ => Destination::File(path.to_owned()),
        };
        let output = Self { destination, format };
        if output.is_terminal() && format == OutputFormat::PPROF {
            return Err(Failure::Misuse("pprof is binary; give -o FILE or a pipe".to_owned()));
        }
        Ok(output)
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self.destination, Destination::Standard) && io::stdout().is_terminal()
    }

    /// The options, with width, length and colour to suit where the output goes.
    pub fn fit(&self, mut options: WriteOptions) -> WriteOptions {
        if matches!(self.destination, Destination::Standard) {
            options.color = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
            options.beside_notices = true;
        }
        if self.format == OutputFormat::MARKDOWN {
            options.limit = options.limit.or(Some(ROWS_IN_MARKDOWN));
        } else if self.is_terminal() {
            options.rounded = true;
            options.width =
                Some(terminal_size::terminal_size().map_or(80, |(width, _)| width.0.into()));
            options.limit =
                options.limit.or((self.format == OutputFormat::TOP).then_some(ROWS_ON_A_TERMINAL));
        }
        options
    }

    fn path(&self) -> &Path {
        match &self.destination {
            Destination::Standard => Path::new("standard output"),
            Destination::Special(path) | Destination::File(path) => path,
        }
    }
}

/// Fails, before any work is done, if a file cannot be written, is named twice or is also read.
pub fn check(outputs: &[Output], read: &[PathBuf]) -> Result<(), Failure> {
    let mut seen = Vec::new();
    for output in outputs {
        let Destination::File(path) = &output.destination else { continue };
        let real = real_path(path)
            .and_then(|real| probe(&real).map(|()| real))
            .map_err(|error| cannot_write(error, path))?;
        if seen.contains(&real) {
            return Err(Failure::Misuse(format!("{}: named as an output twice", path.display())));
        }
        seen.push(real);
    }
    Ok(check_not_read(outputs, read)?)
}

fn check_not_read(outputs: &[Output], read: &[PathBuf]) -> Result<(), Error> {
    for output in outputs {
        let Destination::File(path) = &output.destination else { continue };
        let Ok(existing) = Handle::from_path(path) else { continue };
        // Opening a named pipe would take its data, or wait for it.
        let handles = read.iter().filter(|input| *input == "-" || input.is_file());
        let mut handles =
            handles.flat_map(
                |input| if input == "-" { Handle::stdin() } else { Handle::from_path(input) },
            );
        if handles.any(|input| input == existing) {
            return Err(Error::new(
                "this is an input too, and would be overwritten; choose another name",
            )
            .in_file(path));
        }
    }
    Ok(())
}

/// Has `write` fill each output, and then puts the files in place. If one fails, no file changes.
pub fn write_all(
    outputs: &[Output],
    mut write: impl FnMut(&Output, &mut dyn Write) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut staging = Staging::default();
    for output in outputs {
        let sink: io::Result<Box<dyn Write>> = match &output.destination {
            Destination::Standard => Ok(Box::new(io::stdout().lock())),
            Destination::Special(path) => {
                File::options().append(true).open(path).map(|file| Box::new(file) as _)
            }
            Destination::File(path) => staging.stage(path).map(|file| Box::new(file) as _),
        };
        let mut out = BufWriter::with_capacity(
            BUFFER_BYTES,
            sink.map_err(|error| cannot_write(error, output.path()))?,
        );
        match write(output, &mut out).and_then(|()| Ok(out.flush()?)) {
            // Whoever reads has had enough, which is no reason to drop the other outputs.
            Err(error) if error.io_kind() == Some(ErrorKind::BrokenPipe) => {}
            Err(error) if error.kind() == symconv::ErrorKind::Io && error.file().is_none() => {
                return Err(Error::new(format!("cannot write: {error}")).in_file(output.path()));
            }
            result => result?,
        }
    }
    check_not_read(outputs, &symconv::consulted_files())?;
    staging.commit().map_err(|(error, path)| cannot_write(error, &path))
}

fn cannot_write(error: io::Error, path: &Path) -> Error {
    Error::new(format!("cannot write: {error}")).in_file(path)
}
