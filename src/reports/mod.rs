//! Outputs for people and scripts, and what every writer is given.

mod color;
pub mod html;
pub mod json;
mod label;
mod list;
pub mod markdown;
mod markup;
mod noise;
pub mod numbers;
mod page;
mod peek;
mod ranking;
mod report;
mod selected;
pub mod source;
mod source_policy;
mod source_text;
pub mod svg;
pub mod table;
pub mod top;

pub use report::Report;
