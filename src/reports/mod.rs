//! Outputs for people and scripts, and what every writer is given.

pub mod json;
mod label;
pub mod numbers;
mod report;
pub mod source;
mod source_policy;
mod source_text;
pub mod svg;
pub mod table;
pub mod top;

pub use report::Report;
