//! The command: arguments, files, progress and messages. Nothing else in the crate prints.

#[cfg(target_os = "linux")]
pub mod allocator;
mod args;
mod gate;
mod inputs;
mod messages;
mod output;
mod overwritten;
mod progress;
mod run;
mod staging;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::args::Args;

/// Why a run did not succeed.
enum Failure {
    Error(symconv::Error),
    Misuse(String),
    Gate(Vec<String>),
}

impl From<symconv::Error> for Failure {
    fn from(error: symconv::Error) -> Self {
        Self::Error(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Error(error.into())
    }
}

pub fn main() -> ExitCode {
    let args = Args::parse();
    overwritten::catch_crashes();
    let result = if args.completions.is_some() || args.man {
        describe_command(&args)
    } else {
        run::run(&args)
    };
    let (status, causes) = match result {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Error(error)) if error.io_kind() == Some(ErrorKind::BrokenPipe) => {
            return ExitCode::SUCCESS;
        }
        Err(Failure::Error(error)) => (1, vec![messages::with_flags(&error.message())]),
        Err(Failure::Misuse(cause)) => (2, vec![cause]),
        Err(Failure::Gate(causes)) => (3, causes),
    };
    causes.iter().for_each(|cause| messages::error(cause));
    status.into()
}

/// Prints completions or the manual page.
fn describe_command(args: &Args) -> Result<(), Failure> {
    let mut text = Vec::new();
    match args.completions {
        Some(shell) => clap_complete::generate(shell, &mut Args::command(), "symconv", &mut text),
        None => clap_mangen::Man::new(Args::command()).render(&mut text)?,
    }
    Ok(io::stdout().write_all(&text)?)
}
