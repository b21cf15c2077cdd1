//! C that another compiler wrote, and tables that describe such C. Each language adds its own markers.

pub mod line_directives;
mod outline;
pub mod scan;
mod translation;
mod unit;

pub use translation::{Procedure, PythonFunction, PythonModules, Translation};
pub use unit::{Build, Definition, FileTable, Generator, MadeFor, Marker, Spot, Unit, last_marker};
