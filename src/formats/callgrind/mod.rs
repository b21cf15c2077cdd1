mod read;
mod write;

pub use read::{read, recognises};
pub use write::write;
