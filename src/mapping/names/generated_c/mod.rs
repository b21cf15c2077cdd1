//! C that another compiler wrote, and tables that describe such C. Each language adds its own markers.

pub mod line_directives;
mod outline;
pub mod scan;
mod unit;

pub use unit::{Build, Definition, FileTable, Generator, MadeFor, Marker, Spot, Unit, last_marker};
