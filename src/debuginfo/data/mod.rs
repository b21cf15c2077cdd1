//! Types and variables.
