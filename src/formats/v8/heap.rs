//! `.heapprofile`: the objects that were alive at the end, by the stack that allocated them.

use super::call_tree::CallTree;
use super::{for_each_member, has_path, origin};
use crate::error::{Error, Result};
use crate::formats::ReadContext;
use crate::io::{Input, json};
use crate::model::{Caveat, HeapEvent, Profile, Sample, StacksBuilder};

pub fn recognises(head: &[u8]) -> bool {
    [["head", "callFrame"], ["head", "selfSize"], ["samples", "nodeId"]]
        .iter()
        .any(|path| has_path(head, path))
}

/// `selfSize` is already scaled up. `samples` adds up to another total, and is not used.
pub fn read(input: &mut Input, _: ReadContext) -> Result<Profile> {
    let (mut builder, mut tree) = (StacksBuilder::default(), CallTree::default());
    let document = json::read_document(input, |json| {
        for_each_member(json, |key, json| match key {
            b"head" => tree.read_nested(json, &mut builder.head.symbols),
            b"startTime" => Err(Error::new("this is a CPU profile, not a heap profile")),
            _ => json.skip(),
        })
    })?;
    match document.warning() {
        Some(warning) => builder.head.cut_short(warning),
        None if tree.nodes.is_empty() => return Err(Error::new("the profile has no `head`")),
        None => {}
    }

    builder.head.events.add(HeapEvent::InuseSpace.event())?;
    builder.head.remarks.caveat(Caveat::SampledHeap);
    let origin = builder.origin(origin(input.path()));
    let stacks = tree.stacks(&mut builder)?;
    for (index, node) in tree.nodes.entries().filter(|(_, node)| node.cost > 0) {
        builder.add(Sample { stack: stacks[index], origin, ..Sample::default() }, &[node.cost])?;
    }
    builder.finish()
}
