//! One module for each profile format, and the tables that list them. No format imports another.

mod callgrind;
mod context;
mod dtrace;
mod folded;
mod formula;
mod input_format;
mod julia;
mod lackey;
mod luajit;
mod output_format;
mod perf;
mod pprof;
mod speedscope;

pub(crate) use context::ReadContext;
pub use input_format::InputFormat;
pub(crate) use output_format::Events;
pub use output_format::OutputFormat;
