//! Runs a conversion with the fuzzer's bytes in the place of one of its files.
//!
//! `FUZZ_JOB` describes the conversion as `key=value` words, in which `@` stands for the bytes.
//! `fuzz/targets.tsv` has the jobs.
#![no_main]

use std::io::sink;
use std::path::PathBuf;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use symconv::model::Profile;
use symconv::{Converter, Detail, GroupBy, InputFormat, Options, OutputFormat, Result, View};

#[derive(Default)]
struct Job {
    options: Options,
    format: Option<InputFormat>,
    /// The bytes are the input if this is not set.
    input: Option<PathBuf>,
    /// Where the bytes are put when they are not the input.
    file: PathBuf,
    rewrites_text: bool,
    asks_questions: bool,
}

static JOB: LazyLock<Job> = LazyLock::new(|| {
    let file = PathBuf::from(std::env::var("FUZZ_FILE").expect("FUZZ_FILE is set"));
    let mut job = Job { file: file.clone(), ..Job::default() };
    for word in std::env::var("FUZZ_JOB").expect("FUZZ_JOB is set").split(' ') {
        let (key, value) = word.split_once('=').unwrap_or((word, ""));
        let path = if value == "@" { file.clone() } else { value.into() };
        match key {
            "from" => job.format = InputFormat::named(value),
            "input" => job.input = Some(path),
            "map" => job.options.map.maps.push(path),
            "symbols" => job.options.map.symbols.push(path),
            "alloc-log" => job.options.read.allocation_log = Some(path),
            "by-data" => job.options.read.by = View::Data,
            "by-function" => job.options.read.detail = Detail::Functions,
            "timeline" => job.options.read.detail = Detail::Timeline,
            "time" => job.options.read.time = value.parse().ok(),
            "questions" => job.asks_questions = true,
            "rewrite-text" => job.rewrites_text = true,
            _ => panic!("unknown word `{word}`"),
        }
    }
    job
});

fn convert(job: &Job, mut bytes: &[u8]) -> Result<()> {
    if job.input.is_some() {
        std::fs::write(&job.file, bytes)?;
    }
    let mut converter = Converter::new(job.options.clone())?;
    if job.rewrites_text {
        return converter.rewrite_text(&mut bytes, &mut sink());
    }
    converter.input_format = job.format;
    let mut profile = match &job.input {
        Some(path) => converter.read(&[path])?,
        None => converter.read_from(bytes)?,
    };
    converter.map(&mut profile)?;
    if job.asks_questions {
        return ask(converter, profile, bytes.len());
    }
    // One writer for each input keeps runs short, and all still get their turn.
    converter.write(&profile, OutputFormat::ALL[bytes.len() % OutputFormat::ALL.len()], &mut sink())
}

/// Writes the table that `choice` picks, as on a narrow terminal.
fn ask(mut converter: Converter, profile: Profile, choice: usize) -> Result<()> {
    use GroupBy::{File, Function, Line, Object, Process, Thread};
    let write = &mut converter.options.write;
    (write.rounded, write.width) = (true, Some(choice % 97));
    match [Function, Line, File, Object, Thread, Process].get(choice % 8) {
        Some(&kind) => write.group_by = kind,
        None => (write.peek, write.list) = (".".parse().ok(), ".".parse().ok()),
    }
    let profile = converter.filter(profile)?;
    converter.write(
        &profile,
        [OutputFormat::TOP, OutputFormat::MARKDOWN][choice / 8 % 2],
        &mut sink(),
    )
}

fuzz_target!(|bytes: &[u8]| drop(convert(&JOB, bytes)));
