//! Checking a profile that was built or changed by hand.

use super::{
    Address, Body, CallGraph, Cost, FrameId, Id, LabelValue, Origin, Profile, Site, StackId,
    Stacks, TextId, Timeline,
};
use crate::error::{Error, Result};

impl Profile {
    /// Fails unless the profile is one that a reader could have made: it has events, every id is
    /// in its table, every sample has a frame, and no sum of costs overflows.
    ///
    /// The other steps rely on that, and may panic without it.
    pub fn validate(&self) -> Result<()> {
        self.validate_events()?;
        self.validate_symbols()?;
        for body in self.bodies() {
            match body {
                Body::Graph(graph) => self.validate_graph(graph)?,
                Body::Stacks(stacks) => self.validate_stacks(stacks)?,
            }
        }
        self.check_totals()
    }

    fn validate_events(&self) -> Result<()> {
        require(!self.events.is_empty(), "it has no event")?;
        let mut names = foldhash::HashSet::default();
        for metric in self.metrics() {
            let has_terms = metric.terms.iter().all(|&(column, _)| column < self.events.len());
            require(has_terms, "a derived event needs an event that is not there")?;
            require(names.insert(metric.event.name), "two events have one name")?;
        }
        let has_main = self.main_event.as_ref().is_none_or(|main| names.contains(main));
        require(has_main, "its main event is not among its events")
    }

    fn validate_symbols(&self) -> Result<()> {
        let symbols = &self.symbols;
        for (_, function) in symbols.functions.iter() {
            let parts = function.parts;
            let names = [function.symbol, function.name, parts.module, parts.base, parts.qualifier];
            let is_known = self.has_texts(&names)
                && self.has_texts(&[function.file])
                && symbols.objects.get(function.object).is_some()
                && function.field().is_none_or(|field| symbols.fields.get(field).is_some());
            require(is_known, "a function refers to the symbols of another profile")?;
        }
        for (_, frame) in symbols.frames.iter() {
            let has_mapping = match frame.address {
                Address::Mapped { mapping, .. } => symbols.mappings.get(mapping).is_some(),
                _ => true,
            };
            let has_function = symbols.functions.get(frame.function).is_some();
            let is_known = has_mapping && has_function && self.has_texts(&[frame.file]);
            require(is_known, "a frame refers to the symbols of another profile")?;
        }
        Ok(())
    }

    fn validate_stacks(&self, stacks: &Stacks) -> Result<()> {
        let has_frames = stacks.links().all(|(_, _, frame)| self.has_frame(frame));
        require(has_frames, "a stack has a frame of another profile")?;
        stacks.origins.iter().try_for_each(|(_, origin)| self.validate_origin(origin))?;
        for label in stacks.label_sets.iter().flat_map(|(_, labels)| labels) {
            let (LabelValue::Text(text) | LabelValue::Number { unit: text, .. }) = label.value;
            require(self.has_texts(&[label.key, text]), "a label has a text of another profile")?;
        }
        for (sample, costs) in stacks.rows().iter() {
            let is_known = sample.stack.index() < stacks.count()
                && stacks.origins.get(sample.origin).is_some()
                && stacks.label_sets.get(sample.labels).is_some();
            require(is_known, "a sample has the stack, origin or labels of another profile")?;
            let slots = stacks.timeline.map_or(0, Timeline::slots);
            let has_slot = sample.slot.index().is_none_or(|slot| slot < slots);
            require(has_slot, "a sample's slot is not in the timeline")?;
            require(sample.stack != StackId::ROOT, "a sample has no frame")?;
            self.validate_row(costs)?;
        }
        Ok(())
    }

    fn validate_graph(&self, graph: &CallGraph) -> Result<()> {
        for (_, node) in graph.nodes.iter() {
            let is_known = self.symbols.functions.get(node.function).is_some()
                && self.has_texts(&[node.context]);
            require(is_known, "a node refers to the symbols of another profile")?;
            require(node.level > 0, "a node has the level 0")?;
        }
        let validate_site = |site: Site| {
            let ends = graph.nodes.get(site.node).zip(self.symbols.frames.get(site.frame));
            let agree = ends.is_some_and(|(node, frame)| node.function == frame.function);
            require(agree, "a site's frame is not in the function of its node")
        };
        let validate_costs = |costs: &[Cost]| {
            require(costs.iter().all(|&cost| cost >= 0), "a call graph has a negative cost")?;
            self.validate_row(costs)
        };
        for part in &graph.parts {
            self.validate_origin(&part.origin)?;
            let totals = part.totals.iter().map(|(total, costs)| (&total.site, costs));
            for (&site, costs) in part.costs.iter().chain(totals) {
                validate_site(site)?;
                validate_costs(costs)?;
            }
            for (call, costs) in part.calls.iter() {
                [call.from, call.to].into_iter().try_for_each(validate_site)?;
                validate_costs(costs)?;
            }
            part.jumps.iter().flat_map(|jump| [jump.from, jump.to]).try_for_each(validate_site)?;
        }
        for (&frame, chain) in &graph.inline_chains {
            let is_known = self.has_frame(frame) && chain.iter().all(|&it| self.has_frame(it));
            require(is_known && !chain.is_empty(), "an inline chain lacks its frames")?;
        }
        graph.exact_stacks.as_ref().map_or(Ok(()), |stacks| self.validate_stacks(stacks))
    }

    fn validate_origin(&self, origin: &Origin) -> Result<()> {
        let is_known = self.has_texts(&[origin.process, origin.thread_name]);
        require(is_known, "an origin has a name of another profile")
    }

    fn validate_row(&self, costs: &[Cost]) -> Result<()> {
        require(costs.len() <= self.events.len(), "a row has more costs than there are events")
    }

    fn has_texts(&self, texts: &[TextId]) -> bool {
        texts.iter().all(|text| text.index() < self.symbols.texts.count())
    }

    fn has_frame(&self, frame: FrameId) -> bool {
        self.symbols.frames.get(frame).is_some()
    }
}

fn require(holds: bool, fault: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::new(format!("the profile is not valid: {fault}"))) }
}
