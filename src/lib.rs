//! Converts performance profiles and gives them back the names and lines their authors wrote.

mod debuginfo;
mod demangle;
mod error;
mod formats;
mod limits;
mod mapping;
pub mod model;
mod notice;
mod options;
mod pipeline;
mod transform;

pub use error::{Error, Place, Result};
pub use formats::{InputFormat, OutputFormat, printable};
pub use notice::{Notice, Notices, Severity};
pub use options::{FilterOptions, MapOptions, Options, ReadOptions, View, WriteOptions};
pub use pipeline::{load, rewrite_text, write};
