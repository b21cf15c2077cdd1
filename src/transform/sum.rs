//! Adding profiles up, in memory that follows the distinct sites and stacks of the sum.

use std::collections::BTreeMap;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::translate::{EventOrder, Translation};
use crate::error::Result;
use crate::model::{
    Body, Call, CallGraph, FrameId, Jump, Metadata, Node, Part, Positions, Profile, Site, Stacks,
    Tally, overflow,
};
use crate::views::into_stacks;

/// The sum of the profiles added so far. Call graphs stay graphs unless stacks are added too.
#[derive(Default)]
pub struct Sum {
    /// The first input's name, and the sum. With one input, that is the input untouched.
    profile: Option<(String, Profile)>,
    /// The rows of all graphs, once there is more than one.
    rows: Option<GraphRows>,
}

impl Sum {
    /// Adds a profile, which `name` stands for in messages.
    pub fn add(&mut self, name: &str, mut addend: Profile) -> Result<()> {
        let Some((first_name, sum)) = &mut self.profile else {
            self.profile = Some((name.to_owned(), addend));
            return Ok(());
        };
        let order = EventOrder::matching((name, &addend.events), (first_name, &sum.events))?;
        if let (Some(sum), Some(addend)) = (&mut sum.data, addend.data.take()) {
            sum.absorb(addend);
        }
        if let (Body::Graph(graph), Body::Graph(more)) = (&mut sum.body, &addend.body) {
            let rows = match &mut self.rows {
                Some(rows) => rows,
                none => none.insert(GraphRows::take_from(graph, sum.events.len())?),
            };
            add_graph(
                graph,
                rows,
                more,
                &Translation::new(&addend.symbols, &mut sum.symbols, order),
            )?;
        } else {
            put_back(self.rows.take(), sum)?;
            let (mut stacks, more);
            ((*sum, stacks), (addend, more)) =
                (into_stacks(std::mem::take(sum))?, into_stacks(addend)?);
            Translation::new(&addend.symbols, &mut sum.symbols, order).add_stacks(
                &more,
                &mut stacks,
                1,
                None,
            )?;
            sum.body = Body::Stacks(stacks);
        }
        add_metadata(&mut sum.metadata, addend.metadata);
        Ok(())
    }

    /// The sum, unless nothing was added.
    pub fn finish(self) -> Result<Option<Profile>> {
        let Some((_, mut sum)) = self.profile else { return Ok(None) };
        put_back(self.rows, &mut sum)?;
        Ok(Some(sum))
    }
}

fn put_back(rows: Option<GraphRows>, sum: &mut Profile) -> Result<()> {
    if let (Some(rows), Body::Graph(graph)) = (rows, &mut sum.body) {
        graph.parts = rows.into_parts()?;
    }
    sum.check_totals()
}

fn add_metadata(sum: &mut Metadata, addend: Metadata) {
    const MAX_COMMENTS: usize = 20;
    if sum.command != addend.command {
        sum.command.clear();
    }
    let starts = [sum.start_nanos, addend.start_nanos];
    sum.start_nanos = starts.into_iter().filter(|&start| start != 0).min().unwrap_or(0);
    sum.duration_nanos = sum.duration_nanos.saturating_add(addend.duration_nanos);
    for comment in addend.comments {
        if sum.comments.len() < MAX_COMMENTS && !sum.comments.contains(&comment) {
            sum.comments.push(comment);
        }
    }
}

/// A graph in another profile's terms.
pub fn translate_graph(graph: &CallGraph, translation: &Translation) -> Result<CallGraph> {
    let exact_stacks = graph.exact_stacks.as_ref().map(|_| Stacks::default());
    let (mut result, mut rows) =
        (CallGraph { exact_stacks, ..CallGraph::default() }, GraphRows::default());
    add_graph(&mut result, &mut rows, graph, translation)?;
    result.parts = rows.into_parts()?;
    Ok(result)
}

fn add_graph(
    graph: &mut CallGraph,
    rows: &mut GraphRows,
    addend: &CallGraph,
    translation: &Translation,
) -> Result<()> {
    let Translation { texts, functions, frames, columns } = translation;
    let nodes = addend.nodes.map(|&node| {
        graph.nodes.intern(Node {
            function: functions[node.function],
            context: texts[node.context],
            ..node
        })
    });
    for part in &addend.parts {
        rows.add(part, columns, |site| Site { node: nodes[site.node], frame: frames[site.frame] })?;
    }
    let chain = |chain: &[FrameId]| chain.iter().map(|&frame| frames[frame]).collect();
    graph
        .inline_chains
        .extend(addend.inline_chains.iter().map(|(&frame, old)| (frames[frame], chain(old))));
    let add_exact = |(mut stacks, more): (Stacks, _)| {
        translation.add_stacks(more, &mut stacks, 1, None).map(|()| stacks)
    };
    graph.exact_stacks =
        graph.exact_stacks.take().zip(addend.exact_stacks.as_ref()).map(add_exact).transpose()?;
    Ok(())
}

/// The parts of a sum in the making, one for each thread.
#[derive(Default)]
struct GraphRows(BTreeMap<Option<i64>, PartRows>);

impl GraphRows {
    fn take_from(graph: &mut CallGraph, events: usize) -> Result<Self> {
        let mut rows = Self::default();
        for part in std::mem::take(&mut graph.parts) {
            rows.add(&part, &EventOrder((0..events).collect()), |site| site)?;
        }
        Ok(rows)
    }

    fn add(&mut self, part: &Part, order: &EventOrder, moved: impl Fn(Site) -> Site) -> Result<()> {
        self.0.entry(part.thread()).or_insert_with(PartRows::new).add(part, order, moved)
    }

    fn into_parts(self) -> Result<Vec<Part>> {
        let part = |(thread, rows): (Option<i64>, PartRows)| {
            let headers =
                thread.iter().map(|thread| ("thread".to_owned(), thread.to_string())).collect();
            Ok(Part { headers, ..rows.into_part()? })
        };
        self.0.into_iter().map(part).collect()
    }
}

/// A row for each distinct site, call and jump.
struct PartRows {
    positions: Positions,
    costs: Tally<Site>,
    calls: Tally<(Site, Site)>,
    /// For each row of `calls`.
    call_counts: Vec<u64>,
    /// Times taken and times executed, by source, target and whether the jump is conditional.
    jumps: IndexMap<(Site, Site, bool), [u64; 2], RandomState>,
}

impl PartRows {
    fn new() -> Self {
        let (costs, calls, call_counts, jumps) = Default::default();
        let positions = Positions { instruction: false, block: false, line: false };
        Self { positions, costs, calls, call_counts, jumps }
    }

    fn add(&mut self, part: &Part, order: &EventOrder, moved: impl Fn(Site) -> Site) -> Result<()> {
        self.positions.instruction |= part.positions.instruction;
        self.positions.block |= part.positions.block;
        self.positions.line |= part.positions.line;
        let add_count = |sum: &mut u64, count| {
            sum.checked_add(count).map(|total| *sum = total).ok_or_else(overflow)
        };
        let mut arranged = Vec::new();
        for (&site, costs) in part.costs.iter() {
            order.arrange(costs, &mut arranged);
            self.costs.add(moved(site), &arranged)?;
        }
        for (call, costs) in part.calls.iter() {
            order.arrange(costs, &mut arranged);
            let row = self.calls.add((moved(call.from), moved(call.to)), &arranged)?;
            self.call_counts.resize(self.calls.rows().len(), 0);
            add_count(&mut self.call_counts[row], call.count)?;
        }
        for jump in &part.jumps {
            let key = (moved(jump.from), moved(jump.to), jump.executed.is_some());
            let [taken, executed] = self.jumps.entry(key).or_default();
            add_count(taken, jump.taken)?;
            add_count(executed, jump.executed.unwrap_or(0))?;
        }
        Ok(())
    }

    fn into_part(self) -> Result<Part> {
        let jump = |((from, to, is_conditional), [taken, executed]): ((_, _, bool), [u64; 2])| {
            Jump { from, to, taken, executed: is_conditional.then_some(executed) }
        };
        let jumps = self.jumps.into_iter().map(jump).collect();
        let mut part = Part {
            positions: self.positions,
            costs: self.costs.into_rows(),
            jumps,
            ..Part::default()
        };
        for ((&(from, to), costs), count) in self.calls.rows().iter().zip(self.call_counts) {
            part.calls.push(Call { from, to, count }, costs)?;
        }
        Ok(part)
    }
}
