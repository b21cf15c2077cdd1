//! Outputs for people and scripts, and what every writer is given.

pub mod json;
pub mod numbers;
mod report;
pub mod source;
pub mod svg;
pub mod table;
pub mod top;

pub use report::Report;
