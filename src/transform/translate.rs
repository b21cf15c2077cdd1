//! Carrying symbols and costs from one profile into another that has the same events.

use crate::error::Result;
use crate::model::{
    CallGraph, Field, FieldId, Frame, FrameId, Function, FunctionId, FunctionKind, IdVec, Inputs,
    Label, LabelValue, Mapping, NameParts, Node, Object, Sample, SampleCounts, StackId, Stacks,
    Symbols, TextId,
};

/// The ids that one profile's symbols have in another's tables.
pub struct Translation {
    pub texts: IdVec<TextId, TextId>,
    pub functions: IdVec<FunctionId, FunctionId>,
    pub frames: IdVec<FrameId, FrameId>,
}

impl Translation {
    /// Adds the symbols of `from` to `into`.
    pub fn new(from: &Symbols, into: &mut Symbols) -> Self {
        while into.inputs.len() < into.functions.len() {
            into.inputs.push(Inputs::ALL);
        }
        let texts: IdVec<TextId, _> =
            from.texts.iter().map(|(_, text)| into.texts.intern(text)).collect();
        let objects = from.objects.map(|&old| {
            into.objects.intern(Object {
                path: texts[old.path],
                build_id: texts[old.build_id],
                ..old
            })
        });
        let mappings = from.mappings.map(|&old| {
            let (object, relocation_symbol) = (objects[old.object], texts[old.relocation_symbol]);
            into.mappings.intern(Mapping { object, relocation_symbol, ..old })
        });
        let mut fields = IdVec::<FieldId, FieldId>::default();
        for (_, old) in from.fields.iter() {
            let owner = old.owner.map(|owner| fields[owner]);
            let names = old.names.iter().map(|&name| texts[name]).collect();
            fields.push(into.fields.intern(Field { owner, names, ..*old }));
        }
        let functions = from.functions.map(|&old| {
            let NameParts { module, base, qualifier } = old.parts;
            into.functions.intern(Function {
                object: objects[old.object],
                symbol: texts[old.symbol],
                name: texts[old.name],
                parts: NameParts {
                    module: texts[module],
                    base: texts[base],
                    qualifier: texts[qualifier],
                },
                kind: old.field().map_or(old.kind, |field| FunctionKind::Field(fields[field])),
                file: texts[old.file],
                ..old
            })
        });
        into.inputs.grow_to(into.functions.len());
        functions.entries().for_each(|(old, &new)| into.inputs[new].add(from.inputs_of(old)));
        let frames = from.frames.map(|&old| {
            let mut frame =
                Frame { function: functions[old.function], file: texts[old.file], ..old };
            frame.address.move_mapping(&mappings);
            into.frames.intern(frame)
        });
        Self { texts, functions, frames }
    }

    pub fn node(&self, old: Node) -> Node {
        Node { function: self.functions[old.function], context: self.texts[old.context], ..old }
    }

    /// Adds the samples of `from` to `into`. Times and counts of samples stay if both have them.
    pub fn add_stacks(&self, from: &Stacks, into: &mut Stacks) -> Result<()> {
        let (was_empty, adds_nothing) = (into.rows().is_empty(), from.rows().is_empty());
        if was_empty {
            (into.timeline, into.counts) = (from.timeline, SampleCounts::default());
        } else if !adds_nothing {
            let timelines = into.timeline.zip(from.timeline);
            into.set_timeline(timelines.map(|(ours, theirs)| ours.with_run(theirs)))?;
        }
        let stacks =
            from.inherit(StackId::ROOT, |&parent, frame| into.child(parent, self.frames[frame]));
        let origins =
            from.origins.map(|old| into.origins.intern(old.map_texts(|it| self.texts[it])));
        let label_sets = from.label_sets.map(|labels| {
            into.label_sets.intern(labels.iter().map(|&label| self.label(label)).collect())
        });
        if from.counts.is_empty() && !adds_nothing {
            into.counts = SampleCounts::default();
        } else if was_empty || !into.counts.is_empty() {
            into.counts.absorb(&from.counts, &origins);
        }
        for (&Sample { stack, origin, labels, slot }, costs) in from.rows().iter() {
            let (stack, origin, labels) = (stacks[stack], origins[origin], label_sets[labels]);
            let slot = into.slot_around(slot, from.timeline);
            into.samples.add(Sample { stack, origin, labels, slot }, costs)?;
        }
        Ok(())
    }

    pub fn stacks(&self, old: &Stacks) -> Result<Stacks> {
        let mut new = Stacks::default();
        self.add_stacks(old, &mut new)?;
        Ok(new)
    }

    pub fn graph(&self, mut graph: CallGraph) -> Result<CallGraph> {
        let exact_stacks = graph.exact_stacks.take().map(|it| self.stacks(&it)).transpose()?;
        graph.edit_nodes(|node| self.node(node));
        graph.move_frames(&self.frames)?;
        for part in &mut graph.parts {
            part.origin = part.origin.map_texts(|text| self.texts[text]);
        }
        Ok(CallGraph { exact_stacks, ..graph })
    }

    fn label(&self, Label { key, value }: Label) -> Label {
        let value = match value {
            LabelValue::Text(text) => LabelValue::Text(self.texts[text]),
            LabelValue::Number { value, unit } => {
                LabelValue::Number { value, unit: self.texts[unit] }
            }
        };
        Label { key: self.texts[key], value }
    }
}
