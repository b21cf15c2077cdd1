//! Giving a profile back its names and lines. Nothing here changes a cost.

pub mod addresses;
pub mod names;
