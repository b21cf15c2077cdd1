//! Carrying symbols and stacks from one profile into another.

use crate::error::{Error, Result};
use crate::model::{
    Cost, Event, Frame, FrameId, Function, FunctionId, IdVec, Label, LabelValue, Mapping, Object,
    Sample, StackId, Stacks, Symbols, TextId,
};

/// The ids that one profile's symbols have in another's tables.
pub struct Translation {
    pub texts: IdVec<TextId, TextId>,
    pub functions: IdVec<FunctionId, FunctionId>,
    pub frames: IdVec<FrameId, FrameId>,
    pub columns: EventOrder,
}

impl Translation {
    /// Adds the symbols of `from` to `into`.
    pub fn new(from: &Symbols, into: &mut Symbols, columns: EventOrder) -> Self {
        let texts: IdVec<TextId, _> =
            from.texts.iter().map(|(_, text)| into.texts.intern(text)).collect();
        let objects = from.objects.map(|object| {
            into.objects
                .intern(Object { path: texts[object.path], build_id: texts[object.build_id] })
        });
        let mappings = from
            .mappings
            .map(|&old| into.mappings.intern(Mapping { object: objects[old.object], ..old }));
        let functions = from.functions.map(|old| {
            let (symbol, name, file) = (texts[old.symbol], texts[old.name], texts[old.file]);
            into.functions.intern(Function {
                object: objects[old.object],
                symbol,
                name,
                file,
                line: old.line,
            })
        });
        let frames = from.frames.map(|&old| {
            let mut frame =
                Frame { function: functions[old.function], file: texts[old.file], ..old };
            frame.address.move_mapping(&mappings);
            into.frames.intern(frame)
        });
        Self { texts, functions, frames, columns }
    }

    /// Adds the samples of `from` to `into`, each with its costs times `factor` and one more label.
    pub fn add_stacks(
        &self,
        from: &Stacks,
        into: &mut Stacks,
        factor: Cost,
        label: Option<Label>,
    ) -> Result<()> {
        let stacks =
            from.inherit(StackId::ROOT, |&parent, frame| into.child(parent, self.frames[frame]));
        let label_sets = from.label_sets.map(|labels| {
            into.label_sets
                .intern(labels.iter().map(|&label| self.label(label)).chain(label).collect())
        });
        let mut buffer = Vec::new();
        for (sample, costs) in from.rows().iter() {
            self.columns.arrange(costs, &mut buffer);
            buffer.iter_mut().for_each(|cost| *cost *= factor);
            into.samples.add(
                Sample { stack: stacks[sample.stack], labels: label_sets[sample.labels] },
                &buffer,
            )?;
        }
        Ok(())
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

/// The column that each of one profile's events has in another.
#[derive(Clone)]
pub struct EventOrder(pub Vec<usize>);

impl EventOrder {
    /// Fails, naming both sides, unless they have the same events and units in some order.
    pub fn matching(
        (from_name, from): (&str, &[Event]),
        (into_name, into): (&str, &[Event]),
    ) -> Result<Self> {
        let mut is_taken = vec![false; into.len()];
        let mut column_of = |event: &Event| {
            let is_same = |&column: &usize| !is_taken[column] && into[column].is_same_as(event);
            let column = (0..into.len()).find(is_same)?;
            is_taken[column] = true;
            Some(column)
        };
        let columns = from
            .iter()
            .map(&mut column_of)
            .collect::<Option<_>>()
            .filter(|_| from.len() == into.len());
        columns.map(Self).ok_or_else(|| {
            let list = |events: &[Event]| {
                events
                    .iter()
                    .map(|event| format!("{} ({})", event.name, event.unit))
                    .collect::<Vec<_>>()
                    .join(", ")
            };
            Error::new(format!(
                "the events do not agree: {into_name} has {}, but {from_name} has {}",
                list(into),
                list(from)
            ))
        })
    }

    /// Replaces `arranged` with the costs in their new columns.
    #[inline]
    pub fn arrange(&self, costs: &[Cost], arranged: &mut Vec<Cost>) {
        let used = &self.0[..costs.len().min(self.0.len())];
        arranged.clear();
        arranged.resize(used.iter().max().map_or(0, |last| last + 1), 0);
        used.iter().zip(costs).for_each(|(&column, &cost)| arranged[column] = cost);
    }
}
