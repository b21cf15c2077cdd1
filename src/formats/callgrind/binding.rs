//! Settling which function a name meant, once the whole file is known.

use std::collections::hash_map::Entry;
use std::hash::Hash;

use foldhash::HashMap;

use crate::error::Result;
use crate::model::{
    Body, Function, FunctionId, IdVec, Node, NodeId, Profile, SymbolEdit, Symbols, Table, TextId,
};

/// What the file has shown of a node.
#[derive(Clone, Copy, Default)]
pub struct Evidence {
    /// The last part with a block for it.
    pub defined_in: Option<u32>,
    /// A call to it had a `cfi=` line, so its file is not just inherited from the caller.
    pub file_was_stated: bool,
}

/// For each function, the one it stands for. Producers leave out `cob=` or `cfi=`, so a callee that
/// has no block is the one defined function with its name and file, or with its name if no file
/// was stated.
pub fn bind_callees(
    symbols: &Symbols,
    nodes: &Table<NodeId, Node>,
    evidence: &IdVec<NodeId, Evidence>,
) -> IdVec<FunctionId, FunctionId> {
    let mut known = symbols.functions.map(|_| Evidence::default());
    for (id, node) in nodes.iter() {
        let known = &mut known[node.function];
        known.defined_in = known.defined_in.or(evidence[id].defined_in);
        known.file_was_stated |= evidence[id].file_was_stated;
    }
    let defined = || symbols.functions.iter().filter(|&(id, _)| known[id].defined_in.is_some());
    let by_name_and_file =
        unique(defined().map(|(id, function)| ((function.symbol, function.file), id)));
    let by_name = unique(defined().map(|(id, function)| (function.symbol, id)));
    let bind = |(id, function): (FunctionId, &Function)| {
        if known[id].defined_in.is_some() {
            return id;
        }
        let mut found = by_name_and_file.get(&(function.symbol, function.file));
        if found.is_none() && !known[id].file_was_stated {
            found = by_name.get(&function.symbol);
        }
        found.copied().flatten().unwrap_or(id)
    };
    symbols.functions.iter().map(bind).collect()
}

/// Makes each function the one that it is bound to.
pub fn apply(profile: &mut Profile, bound: &IdVec<FunctionId, FunctionId>) -> Result<()> {
    if bound.entries().all(|(id, &to)| id == to) {
        return Ok(());
    }
    merge(profile, |edit| {
        for frame in edit.frames.iter_mut().filter(|frame| bound[frame.function] != frame.function)
        {
            if frame.file == edit.functions[frame.function].file {
                frame.file = edit.functions[bound[frame.function]].file;
            }
        }
        for (id, &to) in bound.entries() {
            edit.functions[id] = edit.functions[to];
        }
    })
}

/// Cachegrind books inlined code under `fl=`, so there a symbol is one function whatever its file.
pub fn merge_by_symbol(profile: &mut Profile) -> Result<()> {
    merge(profile, |edit| {
        edit.functions.iter_mut().for_each(|function| function.file = TextId::EMPTY)
    })
}

/// The functions that `change` makes equal were one all along.
fn merge(profile: &mut Profile, change: impl FnOnce(&mut SymbolEdit)) -> Result<()> {
    profile.edit_symbols(change)?;
    if let Body::Graph(graph) = &mut profile.body {
        graph.edit_nodes(|node| Node { variant: None, ..node });
    }
    Ok(())
}

/// Each key with its value, or with none if it came more than once.
fn unique<K: Eq + Hash, V>(pairs: impl Iterator<Item = (K, V)>) -> HashMap<K, Option<V>> {
    let mut values = HashMap::default();
    for (key, value) in pairs {
        match values.entry(key) {
            Entry::Vacant(entry) => _ = entry.insert(Some(value)),
            Entry::Occupied(mut entry) => _ = entry.insert(None),
        }
    }
    values
}
