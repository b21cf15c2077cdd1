//! The callgrind format and its dialects. `grammars/callgrind.ebnf` describes them.
//!
//! `lex` turns lines into tokens and knows no context. `read` gives the tokens their meaning, with
//! `header` for `key: value` lines and `body` for the rest.

mod binding;
mod blocks;
mod body;
mod call_log;
mod events;
mod header;
mod lex;
mod names;
mod numbers;
mod places;
mod read;
mod row_index;
mod short_text;
mod stack_comments;
mod variant_comments;
mod write;

pub use read::{read, recognises};
pub use write::write;

/// What the format calls an unknown object, file or function.
const UNKNOWN: &str = "???";
