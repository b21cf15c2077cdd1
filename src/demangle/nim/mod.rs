//! Nim, from 0.19 to 2.2.

mod escape;
mod itanium;
mod survey;
mod symbol;

pub use escape::same_identifier;
pub use itanium::lookup_key;
pub use survey::{Survey, is_generated_file};
pub use symbol::{Scheme, Symbol};
