//! Nim, from 0.19 to 2.2.

mod c_types;
mod escape;
mod itanium;
mod survey;
mod symbol;
mod types;
mod variables;

pub use c_types::{CType, Composites};
pub use escape::{is_hook, same_identifier};
pub use itanium::lookup_key;
pub use survey::{Survey, is_generated_file, is_scaffolding, is_top_level};
pub use symbol::{AsyncPart, LAMBDA, Scheme, Symbol};
pub use types::TypeName;
pub use variables::{global_name, local_name};
