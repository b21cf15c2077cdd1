//! Telling which of a node's callers made the calls at each of its sites.
//!
//! A [`Question`] holds what the graph says at one node. `counts` and `hypotheses` list the sets of
//! callers that a site may belong to, `search` chooses one for every site so that they explain the
//! callers' costs, and `shares` turns that choice into an [`Answer`]. All of it is in the first event.
//!
//! The chances and spreads are estimates, fitted to programs whose true stacks are known.
//! `make check-outside` scores them.

mod answer;
mod arrival;
mod callers;
mod counts;
mod expectation;
mod hypotheses;
mod question;
mod relays;
mod search;
mod shares;
mod sites;
mod table;

pub use self::arrival::Arrival;
pub use self::callers::{Callers, MAX_CALLERS, normalise};
pub use self::question::Question;
pub use self::relays::Relays;
pub use self::shares::Answer;
pub use self::sites::Evidence;
pub use self::table::{Column, fit_columns};

/// Evidence is weighed for the callers and sites that have this share of the profile.
pub const EVIDENT_SHARE: f64 = 3e-4;
/// The most sites that are decided at one node.
pub const MAX_SITES: usize = 24;
/// Where a node has more than [`MAX_CALLERS`], this many are single stacks and the others are groups.
pub const MAX_SINGLE_CALLERS: usize = 8;
