//! pprof: the gzip-compressed protocol buffer of `profile.proto`.

mod fields;
mod gzip;
mod labels;
mod read;
mod samples;
mod tables;
mod wire;
mod write;

pub use read::{read, recognises};
pub use write::write;
