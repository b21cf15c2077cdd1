//! Sizes past which input is refused. `docs/limits.md` lists them for users.

use crate::error::{Error, Result};

/// Bytes in one line of text, or in one name of a binary format.
pub const MAX_LINE_BYTES: usize = 16 << 20;

/// Frames in one stack of an input.
pub const MAX_STACK_DEPTH: usize = 1 << 20;

/// Events in one profile.
pub const MAX_EVENTS: usize = 1024;

/// Bytes in an input that must be held whole, such as a pprof file, after decompression.
pub const MAX_WHOLE_INPUT_BYTES: u64 = 1 << 30;

/// Frames in an output that repeats whole stacks: pprof, folded and speedscope.
pub const MAX_REPEATED_FRAMES: u64 = 1_000_000_000;

/// Distinct stacks reconstructed from one call graph.
pub const MAX_RECONSTRUCTED_STACKS: usize = 50_000_000;

/// Refuses an output that would spell out more than [`MAX_REPEATED_FRAMES`] frames.
pub fn check_repeated_frames(frames: u64, format: &str) -> Result<()> {
    if frames <= MAX_REPEATED_FRAMES {
        return Ok(());
    }
    Err(Error::new(format!(
        "{format} repeats whole stacks, and these hold {frames} frames, more than the limit of \
         {MAX_REPEATED_FRAMES}; write callgrind or top, or cut the stacks down with --hide"
    )))
}

/// Stops a reconstruction that has made more than [`MAX_RECONSTRUCTED_STACKS`] stacks.
#[inline]
pub fn check_reconstructed_stacks(count: usize) -> Result<()> {
    if count <= MAX_RECONSTRUCTED_STACKS {
        return Ok(());
    }
    Err(Error::new(format!(
        "the call graph needs more than the limit of {MAX_RECONSTRUCTED_STACKS} stacks; write \
         callgrind or top, which need none"
    )))
}
