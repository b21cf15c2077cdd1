//! pprof: the gzip-compressed protocol buffer of `profile.proto`.

mod read;
mod wire;
mod write;

pub use read::{read, recognises};
pub use write::write;
