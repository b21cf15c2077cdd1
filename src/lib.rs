//! Converts performance profiles, and gives them back the names and lines their authors wrote.
//!
//! A [`Converter`] reads any [`InputFormat`] into one [`Profile`](model::Profile), maps its
//! symbols, and writes any [`OutputFormat`]:
//!
//! ```
//! use symconv::{Converter, Options, OutputFormat};
//!
//! let mut converter = Converter::new(Options::default())?;
//! let profile = converter.load(&["samples/callgrind/callgrind.out.wordfreq"])?;
//! assert_eq!(profile.events[0].name, "Ir");
//!
//! let mut pprof = Vec::new();
//! converter.write(&profile, OutputFormat::PPROF, &mut pprof)?;
//! for notice in converter.take_notices().iter() {
//!     eprintln!("{}", notice.text);
//! }
//! # Ok::<(), symconv::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Get figures instead of a file | [`views::Views`] |
//! | Add profiles up, or compare two | [`Converter::sum`], [`Comparison`] |
//! | Build a profile of your own | [`model::StacksBuilder`], [`model::GraphBuilder`] |
//! | Name the addresses in it | [`Converter::look_up`] |
//! | Read one symbol | [`demangle()`] |
//! | Tell failures apart | [`Error::kind`] |
//!
//! The library never prints. The default feature `cli` only adds the command's dependencies.

#![deny(missing_docs)]

mod data;
mod debuginfo;
mod demangle;
mod error;
mod formats;
mod io;
mod limits;
mod mapping;
mod message;
pub mod model;
mod notice;
mod options;
mod paths;
mod pipeline;
mod reports;
mod time_range;
mod transform;
mod verdict;
pub mod views;

pub use demangle::demangle;
pub use error::{Error, ErrorKind, Place, Result};
pub use formats::{InputFormat, OutputFormat};
pub use io::consulted::{consulted_files, overwritten_binary};
pub use io::printable;
pub use message::{Message, Setting};
pub use notice::{Notice, Notices, Severity};
pub use options::{
    Detail, FilterOptions, GroupBy, MapOptions, Needs, Options, ReadOptions, View, WriteOptions,
};
pub use pipeline::{Comparison, Converter};
pub use time_range::{Excerpt, TimePoint, TimeRange};
pub use verdict::{Outcome, Verdict};
