//! A graph's exact stacks, as comments at the end of a file.
//!
//! Xdebug's stacks follow from its having a block for each call, which a converted file has not.
//! Each comment is one stack: `#symconv stack CALLER FUNCTION FILE LINE COST…`. Stacks count from 1,
//! the caller of an outermost one is 0, and functions and files have their ids from the body.

use std::io::Write;

use bstr::ByteSlice;
use foldhash::HashMap;

use crate::error::Result;
use crate::model::{
    CallGraph, Cost, FrameId, Id, IdVec, Metric, Sample, StackId, Stacks, Symbols, add_costs,
};

const PREFIX: &str = "#symconv stack ";

pub fn write(
    symbols: &Symbols,
    graph: &CallGraph,
    columns: &[Metric],
    out: &mut dyn Write,
) -> Result<()> {
    let Some(stacks) = &graph.exact_stacks else { return Ok(()) };
    let sites =
        graph.costs().map(|(site, _)| site).chain(graph.calls().map(|(call, _)| &call.from));
    let nodes: HashMap<_, _> =
        sites.map(|site| (graph.nodes[site.node].function, site.node)).collect();
    let mut costs = IdVec::<StackId, Vec<Cost>>::filled(Vec::new(), stacks.count());
    for (sample, row) in stacks.rows().iter() {
        let row: Vec<_> = columns.iter().map(|metric| metric.of(row)).collect();
        costs[sample.stack].resize(row.len(), 0);
        add_costs(&mut costs[sample.stack], &row);
    }
    for (stack, caller, frame) in stacks.links() {
        let frame = &symbols.frames[frame];
        let function = nodes.get(&frame.function).map_or(0, |node| node.index() + 1);
        write!(
            out,
            "{PREFIX}{} {function} {} {}",
            caller.index(),
            frame.file.index() + 1,
            frame.line
        )?;
        costs[stack].iter().try_for_each(|cost| write!(out, " {cost}"))?;
        writeln!(out)?;
    }
    Ok(())
}

/// The numbers on one comment.
pub struct StackComment {
    caller: usize,
    pub function: u64,
    pub file: u64,
    pub line: u32,
    pub costs: Vec<Cost>,
}

impl StackComment {
    pub fn parse(comment: &[u8]) -> Option<Self> {
        let mut words = comment.strip_prefix(PREFIX.as_bytes())?.to_str().ok()?.split(' ');
        Some(Self {
            caller: words.next()?.parse().ok()?,
            function: words.next()?.parse().ok()?,
            file: words.next()?.parse().ok()?,
            line: words.next()?.parse().ok()?,
            costs: words
                .map(|word| word.parse().ok().filter(|&cost| cost >= 0))
                .collect::<Option<_>>()?,
        })
    }
}

/// The stacks of the comments so far.
#[derive(Default)]
pub struct CommentedStacks {
    stacks: Stacks,
    /// The stack of each comment.
    ids: Vec<StackId>,
    is_damaged: bool,
}

impl CommentedStacks {
    /// Adds a comment's stack, whose innermost frame is missing if its ids are not defined.
    pub fn add(
        &mut self,
        comment: &StackComment,
        frame: Option<FrameId>,
        costs: &[Cost],
    ) -> Result<()> {
        let caller = match comment.caller {
            0 => Some(StackId::ROOT),
            number => self.ids.get(number - 1).copied(),
        };
        let Some((caller, frame)) = caller.zip(frame) else {
            self.is_damaged = true;
            return Ok(());
        };
        let stack = self.stacks.child(caller, frame);
        self.ids.push(stack);
        if !comment.costs.is_empty() {
            self.stacks.samples.add(Sample { stack, ..Sample::default() }, costs)?;
        }
        Ok(())
    }

    /// The stacks, if they have each frame's self costs. They lack some if the file was cut or edited.
    pub fn finish(self, graph: &CallGraph, events: usize) -> Option<Stacks> {
        if self.ids.is_empty() || self.is_damaged {
            return None;
        }
        let mut excess = HashMap::<FrameId, Vec<Cost>>::default();
        let mut add = |frame, costs: &[Cost], sign: Cost| {
            let sums = excess.entry(frame).or_insert_with(|| vec![0; events]);
            sums.iter_mut().zip(costs).for_each(|(sum, cost)| *sum += sign * cost);
        };
        graph.costs().for_each(|(site, costs)| add(site.frame, costs, 1));
        self.stacks.self_costs().for_each(|(frame, costs)| add(frame, costs, -1));
        excess.values().flatten().all(|&cost| cost == 0).then_some(self.stacks)
    }
}
