//! The one model that every reader fills and every writer reads. It does no I/O.
//!
//! A [`Profile`] is a set of [`Symbols`], a list of [`Event`]s and a [`Body`] in the shape that
//! the input had. [`Summary`] and [`CallTree`] are views derived for writers.

mod columns;
mod costs;
mod edit;
mod event;
mod graph;
mod groups;
mod labels;
mod layout;
mod location;
mod prefix_cache;
mod profile;
mod stacks;
mod summary;
mod symbols;
mod table;
mod text;
mod tree;
mod trie;

pub(crate) use columns::{keep_events, rewrite_costs};
pub(crate) use costs::overflow;
pub use costs::{Cost, Rows, Tally, add_costs};
pub use edit::SymbolEdit;
pub use event::{Event, Metric};
pub use graph::{Call, CallGraph, Jump, Node, NodeId, Part, Positions, Site};
pub use groups::{Groups, Run, runs};
pub use labels::{Label, LabelSetId, LabelValue};
pub use layout::{CacheLineWrite, DataProfile, Layout, Member, Shape, Type, TypeId, Types};
pub use location::Location;
pub(crate) use prefix_cache::{PrefixCache, check_depth};
pub use profile::{Body, Metadata, Profile};
pub use stacks::{Sample, StackId, Stacks};
pub use summary::{EdgeCosts, FunctionCosts, Summary};
pub use symbols::{
    Address, Frame, FrameId, Function, FunctionId, Mapping, MappingId, Object, ObjectId, Symbols,
};
pub(crate) use table::typed_id;
pub use table::{Id, IdVec, Table};
pub use text::{TextId, Texts};
pub use tree::{CallTree, TreeNode};
pub use trie::{Trie, Visit};
