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
//! The library never prints. The default feature `cli` only adds the command's dependencies.

mod data;
mod debuginfo;
mod demangle;
mod error;
mod formats;
mod io;
mod limits;
mod mapping;
pub mod model;
mod notice;
mod options;
mod paths;
mod pipeline;
mod reports;
mod transform;
mod views;

pub use error::{Error, Place, Result};
pub use formats::{InputFormat, OutputFormat};
pub use io::printable;
pub use notice::{Notice, Notices, Severity};
pub use options::{Detail, FilterOptions, MapOptions, Options, ReadOptions, View, WriteOptions};
pub use pipeline::{Comparison, Converter};
