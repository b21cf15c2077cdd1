//! Sizes past which input is refused. `docs/limits.md` lists them for users.

use crate::error::{ErrorKind, Result};
use crate::message::{Setting, message};

/// Bytes in one line of text, or in one name of a binary format.
pub const MAX_LINE_BYTES: usize = 16 << 20;

/// Frames in one stack of an input.
pub const MAX_STACK_DEPTH: usize = 1 << 20;

/// Events in one profile.
const MAX_EVENTS: usize = 1024;

/// Bytes in an input that must be held whole, such as a pprof file, after decompression.
pub const MAX_WHOLE_INPUT_BYTES: u64 = 1 << 30;

/// Bytes in a source file or a script that a profile names.
pub const MAX_SOURCE_BYTES: u64 = 128 << 20;

/// Frames in an output that repeats whole stacks: pprof, folded and speedscope.
pub const MAX_REPEATED_FRAMES: u64 = 1_000_000_000;

/// Distinct stacks and their beginnings, where a small input can stand for very many: in a pprof
/// file, or reconstructed from a call graph.
const MAX_STACKS: usize = 30_000_000;

/// Entries in the tables of a pprof file: locations, functions, strings and the like.
pub const MAX_PPROF_ENTRIES: usize = 4_000_000;

/// Segments of code in a dump of MemProf. A process has one for each library.
pub const MAX_SEGMENTS: u64 = 1 << 16;

/// Functions inlined into each other at one address.
pub const MAX_INLINE_DEPTH: usize = 512;

/// Fails if a profile that has this many events can take no more.
pub fn check_room_for_event(events: usize) -> Result<()> {
    if events < MAX_EVENTS {
        return Ok(());
    }
    Err(ErrorKind::TooLarge.because(format!("more than the limit of {MAX_EVENTS} events")))
}

/// Refuses an output that would spell out more than [`MAX_REPEATED_FRAMES`] frames.
pub fn check_repeated_frames(frames: u64, format: &str) -> Result<()> {
    if frames <= MAX_REPEATED_FRAMES {
        return Ok(());
    }
    Err(ErrorKind::TooLarge.because(message![
        format!(
            "{format} repeats whole stacks, and these hold {frames} frames, more than the limit of \
             {MAX_REPEATED_FRAMES}; write callgrind or top, or cut the stacks down with "
        ),
        Setting::Hide,
    ]))
}

/// Fails past [`MAX_STACKS`].
#[inline]
pub fn check_stack_count(count: usize) -> Result<()> {
    if count <= MAX_STACKS {
        return Ok(());
    }
    Err(ErrorKind::TooLarge.because(format!(
        "the profile comes to more than the limit of {MAX_STACKS} distinct stacks"
    )))
}
