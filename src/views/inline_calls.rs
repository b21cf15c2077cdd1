//! Writing a call graph's inline chains out as calls, for viewers that know no inlining.

use foldhash::{HashMap, HashSet};

use crate::error::Result;
use crate::model::{
    Call, CallGraph, Frame, FrameId, FunctionId, Jump, Node, NodeId, Part, Site, Symbols, Table,
    Tally, TextId,
};

/// The graph with each cost and call moved into the innermost function of its chain. Each function
/// of the chain calls the next, an unmeasured number of times.
pub fn with_inline_calls(graph: &CallGraph, symbols: &mut Symbols) -> Result<CallGraph> {
    let sites = graph.calls().map(|(call, _)| call.from.frame);
    let inlined = sites.flat_map(|frame| graph.chain(&frame)[1..].to_vec());
    let calling = inlined.map(|frame| symbols.frames[frame].function).collect();
    let mut expansion = Expansion {
        graph,
        symbols,
        nodes: graph.nodes.clone(),
        calling,
        sites: HashMap::default(),
    };
    let parts = graph.parts.iter().map(|part| expansion.part(part)).collect::<Result<_>>()?;
    let allows_contexts = graph.allows_contexts;
    Ok(CallGraph { nodes: expansion.nodes, parts, allows_contexts, ..CallGraph::default() })
}

struct Expansion<'a> {
    graph: &'a CallGraph,
    symbols: &'a mut Symbols,
    nodes: Table<NodeId, Node>,
    /// The inlined functions that make real calls.
    calling: HashSet<FunctionId>,
    /// The sites that stand for each site, outermost first.
    sites: HashMap<Site, Vec<Site>>,
}

impl Expansion<'_> {
    fn part(&mut self, old: &Part) -> Result<Part> {
        let mut part = Part {
            origin: old.origin,
            headers: old.headers.clone(),
            positions: old.positions,
            summary: old.summary.clone(),
            ..Part::default()
        };
        let mut inline_calls = Tally::default();
        let mut descend = |this: &mut Self, site, costs: &[i64]| -> Result<Site> {
            let chain = this.chain(site);
            if !costs.is_empty() {
                for pair in chain.windows(2) {
                    inline_calls.add((pair[0], pair[1].node), costs)?;
                }
            }
            Ok(chain[chain.len() - 1])
        };
        for (&site, costs) in old.costs.iter() {
            part.costs.push(descend(self, site, costs)?, costs)?;
        }
        for (call, costs) in old.calls.iter() {
            part.calls.push(Call { from: descend(self, call.from, costs)?, ..*call }, costs)?;
        }
        for jump in &old.jumps {
            let (from, to) = (descend(self, jump.from, &[])?, descend(self, jump.to, &[])?);
            part.jumps.push(Jump { from, to, ..*jump });
        }
        for (&(from, node), costs) in inline_calls.rows().iter() {
            let function = self.nodes[node].function;
            let (file, line) =
                (self.symbols.functions[function].file, self.symbols.functions[function].line);
            let frame = self.symbols.frame(Frame { function, file, line, ..Frame::default() });
            part.calls.push(Call { from, to: Site { node, frame }, count: 0 }, costs)?;
        }
        Ok(part)
    }

    fn chain(&mut self, site: Site) -> &[Site] {
        if !self.sites.contains_key(&site) {
            let frames = self.graph.chain(&site.frame);
            let mut chain = vec![Site { frame: frames[0], ..site }];
            for &frame in &frames[1..] {
                chain.push(self.inlined_site(frame, &chain));
            }
            self.sites.insert(site, chain);
        }
        &self.sites[&site]
    }

    /// A function that makes calls has a node for each function that it is inlined into. One node
    /// for all would join their callers and callees in cycles that the program does not have.
    fn inlined_site(&mut self, frame: FrameId, hosts: &[Site]) -> Site {
        let function = self.symbols.frames[frame].function;
        let host = self.nodes[hosts[hosts.len() - 1].node];
        let is_reentry = hosts.iter().any(|site| self.nodes[site.node].function == function);
        let level = if is_reentry { 2 } else { self.nodes[hosts[0].node].level };
        let mut context = TextId::EMPTY;
        if self.graph.allows_contexts && self.calling.contains(&function) {
            let texts = &self.symbols.texts;
            let callers = format!(
                "'{}{}",
                &texts[self.symbols.functions[host.function].symbol], &texts[host.context]
            );
            context = self.symbols.text(callers);
        }
        Site { node: self.nodes.intern(Node { function, level, context, variant: None }), frame }
    }
}
