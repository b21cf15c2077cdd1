//! Sizes past which input is refused. `docs/limits.md` lists them for users.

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
pub const MAX_RECONSTRUCTED_STACKS: usize = 100_000_000;
