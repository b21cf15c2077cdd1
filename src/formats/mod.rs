//! One module for each profile format, and the tables that list them. No format imports another.

mod callgrind;
mod context;
mod dtrace;
mod dumps;
mod folded;
mod formula;
mod heaptrack;
mod input_format;
mod julia;
mod lackey;
mod luajit;
mod memprof;
mod named_frames;
mod output_format;
mod perf;
mod pprof;
mod pstats;
mod speedscope;
mod unread;
mod v8;
mod valgrind;

pub(crate) use context::ReadContext;
pub use input_format::InputFormat;
pub(crate) use output_format::Events;
pub use output_format::OutputFormat;
