//! What is derived from a profile: costs by function, a call tree, and the stacks of a call graph.
//!
//! [`Views`] works each out when it is first asked for, and keeps it.
//!
//! ```
//! use symconv::views::Views;
//! use symconv::{Converter, Options};
//!
//! let mut converter = Converter::new(Options::default())?;
//! let profile = converter.read_from("main;parse 7\nmain 3\n".as_bytes())?;
//! let views = Views::of(&profile);
//!
//! let main = &views.summary()?.current.functions[0];
//! assert_eq!(profile.symbols.name(main.function), "main");
//! assert_eq!((main.own[0], main.inclusive[0]), (3, 10));
//! # Ok::<(), symconv::Error>(())
//! ```

mod bounds;
mod cache;
mod flow;
mod function_tree;
mod graph;
mod groups;
mod inline_calls;
mod lines;
mod locations;
mod matrix;
mod neighbours;
mod side;
mod stacks;
mod summary;
mod thread_trees;
mod totals;
mod traversal;
mod tree;
mod unmarked;
mod wording;

pub(crate) use bounds::{Bounds, Direction, Range};
pub use cache::Views;
pub(crate) use function_tree::{FunctionTree, Item};
pub(crate) use graph::GraphView;
pub(crate) use groups::{Extent, GroupCosts};
pub(crate) use lines::{FileCosts, LineCosts};
pub use locations::Location;
pub(crate) use neighbours::{CallCosts, Neighbours};
pub use side::Sides;
pub(crate) use stacks::{lacks_addresses, take_stacks};
pub(crate) use summary::FunctionRow;
pub use summary::{EdgeCosts, FunctionCosts, Summary};
pub(crate) use thread_trees::ThreadTree;
pub use tree::{CallTree, TreeNode};
pub(crate) use wording::{caveat_text, is_also_a_note};
