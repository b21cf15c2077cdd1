//! Changing a profile's symbols while its costs stay as they are.

use std::num::NonZeroU32;

use foldhash::HashMap;

use super::{
    Body, CallGraph, Frame, FrameId, Function, FunctionId, Id, IdVec, Inputs, Mapping, Node,
    Object, ObjectId, Profile, StackId, Stacks, Symbols, Texts,
};
use crate::error::Result;

/// How many of a function's variants are tried for sharing, which keeps the work linear.
const SHARED_VARIANTS: usize = 64;

/// The symbol tables of a profile, open for change. Entries may be changed or added.
pub(crate) struct SymbolEdit<'a> {
    pub texts: &'a mut Texts,
    pub objects: IdVec<ObjectId, Object>,
    pub functions: IdVec<FunctionId, Function>,
    pub frames: IdVec<FrameId, Frame>,
    /// The costs, which have the ids of these tables.
    pub body: &'a Body,
}

impl Profile {
    /// Lets `change` rewrite the symbol tables. Entries that it makes equal become one, so ids from
    /// before the call are void after it. In a call graph a frame must stay in its function.
    pub(crate) fn edit_symbols<T>(
        &mut self,
        change: impl FnOnce(&mut SymbolEdit) -> T,
    ) -> Result<T> {
        let symbols = &mut self.symbols;
        let mut edit = SymbolEdit {
            texts: &mut symbols.texts,
            objects: symbols.objects.map(|&object| object),
            functions: symbols.functions.map(|&function| function),
            frames: symbols.frames.map(|&frame| frame),
            body: &self.body,
        };
        let result = change(&mut edit);
        let SymbolEdit { objects, mut functions, mut frames, .. } = edit;

        if let Some(moved) = symbols.objects.refill(&objects) {
            functions.iter_mut().for_each(|function| function.object = moved[function.object]);
            let mappings =
                symbols.mappings.map(|&old| Mapping { object: moved[old.object], ..old });
            if let Some(moved) = symbols.mappings.refill(&mappings) {
                frames.iter_mut().for_each(|frame| frame.address.move_mapping(&moved));
            }
        }
        let inputs: IdVec<_, _> = functions.ids().map(|id| symbols.inputs_of(id)).collect();
        let moved_functions = symbols.functions.refill(&functions);
        if let Some(moved) = &moved_functions {
            symbols.inputs = IdVec::filled(Inputs::default(), symbols.functions.len());
            moved.entries().for_each(|(old, &new)| symbols.inputs[new].add(inputs[old]));
            frames.iter_mut().for_each(|frame| frame.function = moved[frame.function]);
        }
        let moved_frames = symbols.frames.refill(&frames);

        for body in self.bodies_mut() {
            if let (Some(moved), Body::Graph(graph)) = (&moved_functions, &mut *body) {
                graph.move_functions(moved, &inputs);
            }
            match (&moved_frames, body) {
                (Some(moved), Body::Graph(graph)) => graph.move_frames(moved)?,
                (Some(moved), Body::Stacks(stacks)) => stacks.move_frames(moved)?,
                (None, _) => {}
            }
        }
        Ok(result)
    }

    /// Puts a chain of frames, outermost first, in the place of each frame that `resolve` gives
    /// one for. The sites of a call graph stay, and get the chain as their inline chain.
    ///
    /// An empty chain drops a frame in favour of its caller, so one with no caller stays.
    pub(crate) fn expand_frames(
        &mut self,
        mut resolve: impl FnMut(&mut Symbols, FrameId) -> Option<Box<[FrameId]>>,
    ) -> Result<()> {
        let frames = (0..self.symbols.frames.len()).map(FrameId::from_index);
        let chains: IdVec<FrameId, _> =
            frames.map(|frame| resolve(&mut self.symbols, frame)).collect();
        if chains.iter().all(Option::is_none) {
            return Ok(());
        }
        for body in self.bodies_mut() {
            match body {
                Body::Graph(graph) => {
                    let known =
                        chains.entries().filter_map(|(id, chain)| Some((id, chain.clone()?)));
                    graph.inline_chains.extend(known);
                }
                Body::Stacks(stacks) => {
                    *stacks = stacks.rebuild(|new, parent, frame| match &chains[frame] {
                        Some(chain) if parent != StackId::ROOT || !chain.is_empty() => {
                            new.descend(parent, chain.iter().copied())
                        }
                        _ => new.child(parent, frame),
                    })?;
                }
            }
        }
        Ok(())
    }
}

impl Profile {
    /// Books inlined code to the function that it was inlined into.
    pub(crate) fn drop_inlined_frames(&mut self) -> Result<()> {
        self.expand_frames(|symbols, frame| symbols.frames[frame].inlined.then(Box::default))
    }
}

impl Stacks {
    fn move_frames(&mut self, moved: &IdVec<FrameId, FrameId>) -> Result<()> {
        *self = self.rebuild(|new, parent, frame| new.child(parent, moved[frame]))?;
        Ok(())
    }
}

impl CallGraph {
    fn move_functions(
        &mut self,
        moved: &IdVec<FunctionId, FunctionId>,
        inputs: &IdVec<FunctionId, Inputs>,
    ) {
        // For each new function, the inputs that each of its variants is in so far. Functions of
        // different inputs never ran inside each other, so they can be one variant.
        let mut taken = IdVec::<FunctionId, Vec<Inputs>>::filled(Vec::new(), moved.len());
        let mut variants = HashMap::default();
        self.edit_nodes(|node| {
            let (function, inputs) = (moved[node.function], inputs[node.function]);
            let variant = *variants.entry((node.function, node.variant)).or_insert_with(|| {
                let taken = &mut taken[function];
                let free = taken.iter().take(SHARED_VARIANTS).position(|it| !it.overlaps(inputs));
                let variant = free.unwrap_or(taken.len());
                taken.resize(taken.len().max(variant + 1), Inputs::default());
                taken[variant].add(inputs);
                NonZeroU32::new(variant as u32)
            });
            Node { function, variant, ..node }
        });
    }

    /// Changes every node. Those that come out equal become one.
    pub(crate) fn edit_nodes(&mut self, mut change: impl FnMut(Node) -> Node) {
        let nodes = self.nodes.map(|&node| change(node));
        if let Some(moved) = self.nodes.refill(&nodes) {
            let sites = self.parts.iter_mut().flat_map(|part| part.sites_mut());
            sites.for_each(|site| site.node = moved[site.node]);
        }
    }

    pub(crate) fn move_frames(&mut self, moved: &IdVec<FrameId, FrameId>) -> Result<()> {
        let sites = self.parts.iter_mut().flat_map(|part| part.sites_mut());
        sites.for_each(|site| site.frame = moved[site.frame]);
        let mut chains: Vec<_> = self.inline_chains.drain().collect();
        chains.sort_unstable();
        for (frame, chain) in chains {
            self.inline_chains
                .insert(moved[frame], chain.iter().map(|&frame| moved[frame]).collect());
        }
        self.exact_stacks.as_mut().map_or(Ok(()), |stacks| stacks.move_frames(moved))
    }
}
