//! Symbol lists.
