//! The command line.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, ValueEnum, ValueHint};
use regex::Regex;
use symconv::{GroupBy, InputFormat, Options, OutputFormat, View};

use super::gate::GrowthLimit;

const HELP_TEMPLATE: &str = "\
{about}

Examples:
  symconv callgrind.out.123                      the costliest functions
  symconv perf.data --peek parse --list parse    one function's callers, callees and lines
  symconv callgrind.out.123 -o out.pprof         for Go's pprof
  symconv perf.data -o out.svg                   a flame graph
  perf script | symconv - -o callgrind.out.perf  for KCachegrind
  symconv callgrind.out.123 --map nimcache       with Nim's names and lines
  symconv after.pprof --base before.pprof        what changed

{usage-heading} {usage}

{all-args}{after-help}";

const EXIT_STATUS: &str =
    "Exit status: 0 on success, 1 on failure, 2 on misuse, 3 when --max-growth is exceeded.";

#[derive(Parser)]
#[command(version, about, help_template = HELP_TEMPLATE, after_help = EXIT_STATUS)]
#[command(arg_required_else_help = true, max_term_width = 100)]
pub struct Args {
    /// Profiles, or folders of them, which are summed; `-` is standard input
    #[arg(value_name = "INPUT", required_unless_present_any = ["rewrite_text", "completions", "man"])]
    pub inputs: Vec<PathBuf>,

    /// Write this file, in the format its name implies (repeatable): .pprof .pb.gz .callgrind
    /// callgrind.out* .folded .collapsed .svg .html .speedscope.json .json .md .txt
    #[arg(short, long = "output", value_name = "FILE")]
    pub outputs: Vec<PathBuf>,

    /// The output format; without -o it goes to standard output [default: top]
    #[arg(long, value_name = "FORMAT", value_parser = output_format())]
    pub to: Option<OutputFormat>,

    /// The input format [default: told from the content]
    #[arg(long, value_name = "FORMAT", value_parser = input_format())]
    pub from: Option<InputFormat>,

    /// The event for outputs that show one [default: the profile's main event]
    #[arg(long, value_name = "NAME")]
    pub event: Option<String>,

    /// What stacks are made of
    #[arg(long, value_enum, default_value_t = By::Code)]
    by: By,

    /// Print only errors and warnings
    #[arg(short, long)]
    pub quiet: bool,

    /// Show the callers and callees of each matching function
    #[arg(long, value_name = "REGEX", help_heading = "Questions")]
    peek: Option<Regex>,

    /// Show the source of each matching function, with the cost of each line
    #[arg(long, value_name = "REGEX", help_heading = "Questions")]
    list: Option<Regex>,

    /// What a row of the table is [default: function]
    #[arg(long, value_name = "KIND", value_parser = group_by(), conflicts_with_all = ["peek", "list"], help_heading = "Questions")]
    group_by: Option<GroupBy>,

    /// A mapping file, or a folder of them such as a nimcache (repeatable)
    #[arg(long = "map", value_name = "PATH", help_heading = "Names")]
    pub maps: Vec<PathBuf>,

    /// A binary, debug file or symbol list, or a folder of them (repeatable)
    #[arg(long, value_name = "PATH", help_heading = "Names")]
    pub symbols: Vec<PathBuf>,

    /// Replace a recorded path prefix (repeatable)
    #[arg(long, value_name = "OLD=NEW", value_parser = path_prefix, help_heading = "Names")]
    remap_path: Vec<(String, String)>,

    /// Leave names as they were read
    #[arg(long, conflicts_with_all = ["maps", "no_inline", "remap_path", "rewrite_text"], help_heading = "Names")]
    raw: bool,

    /// Book inlined code to the function it was inlined into
    #[arg(long, help_heading = "Names")]
    no_inline: bool,

    /// Drop template and parameter lists
    #[arg(long, help_heading = "Names")]
    short_names: bool,

    /// Copy any text through, with the symbols in it demangled and mapped
    #[arg(long, conflicts_with_all = ["to", "from", "base"], help_heading = "Names")]
    pub rewrite_text: bool,

    /// Keep only stacks with a matching frame
    #[arg(long, value_name = "REGEX", help_heading = "Filters")]
    focus: Option<Regex>,

    /// Drop stacks with a matching frame
    #[arg(long, value_name = "REGEX", help_heading = "Filters")]
    ignore: Option<Regex>,

    /// Take matching frames out of every stack
    #[arg(long, value_name = "REGEX", help_heading = "Filters")]
    hide: Option<Regex>,

    /// Keep only this process (repeatable)
    #[arg(long, value_name = "NAME|PID", help_heading = "Filters")]
    process: Vec<String>,

    /// Keep only this thread, or this pool such as worker-N (repeatable)
    #[arg(long, value_name = "NAME|ID", help_heading = "Filters")]
    thread: Vec<String>,

    /// Keep only samples with this pprof label (repeatable)
    #[arg(long, value_name = "KEY=VALUE", value_parser = label, help_heading = "Filters")]
    label: Vec<(String, String)>,

    /// Keep only this callgrind part (repeatable), Massif snapshot or MemProf dump
    #[arg(long, value_name = "NUMBER", help_heading = "Filters")]
    part: Vec<i64>,

    /// Give each thread a root frame of its own
    #[arg(long, help_heading = "Filters")]
    split_threads: bool,

    /// Show a function that calls itself as one frame
    #[arg(long, help_heading = "Filters")]
    fold_recursion: bool,

    /// Keep this part of the run: seconds from its first sample, or percentages (1.5..3, 20%..)
    #[arg(long, value_name = "FROM..TO", help_heading = "Filters")]
    time: Option<symconv::TimeRange>,

    /// Keep the samples of sleeping Julia threads
    #[arg(long, help_heading = "Filters")]
    keep_sleeping: bool,

    /// Show the difference from this profile (repeatable; they are summed)
    #[arg(long, value_name = "FILE", help_heading = "Comparing")]
    pub base: Vec<PathBuf>,

    /// Scale the input so that its totals equal the base's
    #[arg(long, requires = "base", help_heading = "Comparing")]
    pub normalize: bool,

    /// Exit with status 3 if the total grew by more than this percentage (repeatable)
    #[arg(long, value_name = "[EVENT=]PERCENT", value_parser = GrowthLimit::parse, requires = "base", help_heading = "Comparing")]
    pub max_growth: Vec<GrowthLimit>,

    /// Show this many functions, files or types; 0 for all [default: 30 on a terminal, 20 in markdown, else all]
    #[arg(short = 'n', long, value_name = "COUNT", help_heading = "Layout")]
    limit: Option<usize>,

    /// The column that top is ordered by
    #[arg(long, value_enum, default_value_t = Sort::Own, help_heading = "Layout")]
    sort: Sort,

    /// Start the flame graph of SVG or HTML from the leaves, and hang it from the top
    #[arg(long, help_heading = "Layout")]
    inverted: bool,

    /// The heading of SVG, HTML or markdown [default: the profiled command]
    #[arg(long, value_name = "TEXT", value_hint = ValueHint::Other, help_heading = "Layout")]
    title: Option<String>,

    /// Put source text into the HTML page, for whoever gets the file to read
    #[arg(long, help_heading = "Layout")]
    with_source: bool,

    /// A log of the program's heap blocks, for --by data
    #[arg(long, value_name = "FILE", help_heading = "Data profiles")]
    pub alloc_log: Option<PathBuf>,

    /// The size of a cache line [default: 64]
    #[arg(long, value_name = "BYTES", value_parser = line_size, help_heading = "Data profiles")]
    cache_line: Option<u64>,

    /// Print completions for a shell
    #[arg(long, value_name = "SHELL", exclusive = true, help_heading = "Installing")]
    pub completions: Option<clap_complete::Shell>,

    /// Print the manual page
    #[arg(long, exclusive = true, help_heading = "Installing")]
    pub man: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum By {
    Code,
    Data,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Sort {
    #[value(name = "self")]
    Own,
    Inclusive,
}

impl Args {
    /// The library's options that these arguments ask for.
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        let Options { read, map, filter, write, .. } = &mut options;

        let by_data = self.by == By::Data || self.to == Some(OutputFormat::CACHELINES);
        read.by = if by_data { View::Data } else { View::Code };
        read.keep_sleeping = self.keep_sleeping;
        read.time = self.time;
        read.allocation_log = self.alloc_log.clone();

        map.raw = self.raw;
        map.maps = self.maps.clone();
        map.symbols = self.symbols.clone();
        map.path_prefixes = self.remap_path.clone();
        map.no_inline = self.no_inline;

        filter.focus = self.focus.clone();
        filter.ignore = self.ignore.clone();
        filter.hide = self.hide.clone();
        filter.processes = self.process.clone();
        for thread in &self.thread {
            match thread.parse() {
                Ok(id) => filter.threads.push(id),
                Err(_) => filter.thread_names.push(thread.clone()),
            }
        }
        filter.labels = self.label.clone();
        filter.parts = self.part.clone();
        filter.fold_recursion = self.fold_recursion;
        filter.short_names = self.short_names;
        filter.split_threads = self.split_threads;

        write.event = self.event.clone();
        write.limit = self.limit.map(|limit| if limit == 0 { usize::MAX } else { limit });
        write.by_inclusive = self.sort == Sort::Inclusive;
        write.group_by = self.group_by.unwrap_or_default();
        write.peek = self.peek.clone();
        write.list = self.list.clone();
        write.inverted = self.inverted;
        write.title = self.title.clone();
        write.with_source = self.with_source;
        write.cache_line = self.cache_line;
        options
    }

    /// An option that was given, and that only tables answer.
    pub fn table_option(&self) -> Option<&'static str> {
        let peek = self.peek.as_ref().map(|_| "--peek");
        peek.or(self.list.as_ref().map(|_| "--list")).or(self.group_by.map(|_| "--group-by"))
    }
}

fn output_format() -> impl TypedValueParser<Value = OutputFormat> {
    PossibleValuesParser::new(OutputFormat::ALL.iter().map(|format| format.name()))
        .try_map(|name| OutputFormat::named(&name).ok_or("unknown format"))
}

fn input_format() -> impl TypedValueParser<Value = InputFormat> {
    PossibleValuesParser::new(InputFormat::ALL.iter().map(|format| format.name()))
        .try_map(|name| InputFormat::named(&name).ok_or("unknown format"))
}

fn path_prefix(text: &str) -> Result<(String, String), &'static str> {
    let (old, new) =
        text.split_once('=').filter(|(old, _)| !old.is_empty()).ok_or("expected OLD=NEW")?;
    Ok((old.to_owned(), new.to_owned()))
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

fn group_by() -> impl TypedValueParser<Value = GroupBy> {
    const KINDS: [(&str, GroupBy); 6] = [
        ("function", GroupBy::Function),
        ("line", GroupBy::Line),
        ("file", GroupBy::File),
        ("object", GroupBy::Object),
        ("thread", GroupBy::Thread),
        ("process", GroupBy::Process),
    ];
    PossibleValuesParser::new(KINDS.map(|(name, _)| name)).try_map(|name| {
        KINDS.iter().find(|(known, _)| *known == name).map(|&(_, kind)| kind).ok_or("unknown kind")
    })
}

fn line_size(text: &str) -> Result<u64, &'static str> {
    text.parse().ok().filter(|size: &u64| size.is_power_of_two()).ok_or("expected a power of two")
}
