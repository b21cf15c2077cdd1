//! The one model that every reader fills and every writer reads. It does no I/O.
//!
//! A [`Profile`] is a set of [`Symbols`], a list of [`Event`]s and a [`Body`] in the shape that
//! the input had: [`Stacks`] or a [`CallGraph`]. Forcing either into the other loses data, so
//! that is left to [`views`](crate::views).
//!
//! Names and places are stored once, in tables, and referred to by small typed ids. Costs then
//! take a few words each, and mapping a name changes one entry and no cost. The tables can be
//! read directly. To make a profile, use a [`StacksBuilder`] or a [`GraphBuilder`].

mod builder;
mod columns;
mod costs;
mod edit;
mod event;
mod function;
mod graph;
mod groups;
mod heap;
mod identity;
mod inputs;
mod labels;
mod layout;
mod object;
mod origin;
mod prefix_cache;
mod profile;
mod recent_stacks;
mod remarks;
mod sample_counts;
mod sample_log;
mod sampling;
mod stack_batch;
mod stacks;
mod symbols;
mod table;
mod text;
mod timeline;
mod trie;
mod validate;

pub use builder::{GraphBuilder, ProfileHead, StacksBuilder};
pub use costs::{Cost, Rows};
pub(crate) use costs::{Tally, TallyKey, add_costs, overflow};
pub(crate) use edit::SymbolEdit;
pub(crate) use event::metrics;
pub use event::{Event, EventKind, EventsBuilder, Metric, Unit};
pub use function::{Field, FieldId, Function, FunctionId, FunctionKind, NameParts, Placeholder};
pub(crate) use graph::function_totals;
pub use graph::{Call, CallGraph, FunctionTotal, Jump, Node, NodeId, Part, Positions, Site};
pub(crate) use groups::{Groups, Run, runs};
pub use heap::{DumpedProcess, HeapProfiler};
pub(crate) use heap::{DumpedProcesses, HeapEvent, is_allocator_library};
pub(crate) use identity::{Identity, Presence};
pub(crate) use inputs::Inputs;
pub use labels::{Label, LabelSetId, LabelValue};
pub use layout::DataProfile;
pub(crate) use layout::{
    Guard, Layout, MAIN_THREAD, Member, Motion, ProcessAccesses, Reach, Shape, ThreadAccess, Touch,
    Type, TypeId, Types,
};
pub(crate) use object::is_kernel_address;
pub use object::{Mapping, MappingId, Object, ObjectId, ObjectKind};
pub use origin::{Origin, OriginId};
pub(crate) use prefix_cache::{PrefixCache, check_depth};
pub use profile::{Body, EmbeddedSource, Ending, Metadata, Profile};
pub(crate) use recent_stacks::{HashedStack, RecentStacks};
pub use remarks::Remarks;
pub(crate) use remarks::{Caveat, Coverage, Deviation, Inference, Remark, Side};
pub(crate) use sample_counts::SampleCounts;
pub use sample_counts::Sampling;
pub(crate) use stack_batch::StackBatch;
pub use stacks::{Sample, StackId, Stacks};
pub use symbols::{Address, Frame, FrameId, Symbols};
pub use table::{Id, Table};
pub(crate) use table::{IdVec, typed_id};
pub use text::{TextId, Texts};
pub use timeline::{TimeSlot, Timeline};
pub(crate) use trie::{Trie, Visit};
