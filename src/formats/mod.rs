//! One module for each format, and the tables that list them. No format imports another.

mod cachelines;
mod callgrind;
mod dtrace;
mod folded;
mod input;
mod json;
mod julia;
mod lackey;
mod lines;
mod luajit;
mod numbers;
mod parsers;
mod perf_data;
mod perf_events;
mod perf_script;
mod pprof;
mod printable;
mod readers;
mod repeated_lines;
mod skipped;
mod source;
mod speedscope;
mod svg;
mod table;
mod top;
mod trail;
mod writers;

pub(crate) use input::Input;
pub use printable::printable;
pub use readers::InputFormat;
pub(crate) use readers::ReadContext;
pub use writers::OutputFormat;
pub(crate) use writers::{Report, Writer};
