//! What the lines and addresses of call sites tell.

use super::relays::Relays;
use crate::model::{Address, Call, FrameId, Part, Symbols};
use crate::views::flow::{EdgeId, Flow};

/// One part of a graph, with all that it says.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub flow: &'a Flow,
    pub part: &'a Part,
    pub symbols: &'a Symbols,
    pub relays: &'a Relays,
}

impl Evidence<'_> {
    /// Whether other functions are called from the same place, as through a pointer.
    pub fn is_indirect(&self, edge: EdgeId) -> bool {
        let (flow, place) = (self.flow, self.call(edge).from.frame);
        let frame = &self.symbols.frames[place];
        if frame.line == 0 && frame.address == Address::Unknown {
            return false;
        }
        let (node, calls) = (flow.edges[edge].from, flow.edges[edge].calls);
        let callee = |edge: EdgeId| flow.nodes[flow.edges[edge].to].function;
        let is_beside = |other: &&EdgeId| {
            callee(**other) != callee(edge) && self.call(**other).from.frame == place
        };
        let mut beside = flow.outgoing[node].iter().filter(is_beside).peekable();
        // Several direct calls in one line are made as often as each other.
        let may_be_in_step = calls as f64 >= flow.calls_into(node);
        beside.peek().is_some()
            && !(may_be_in_step && beside.any(|&it| flow.edges[it].calls == calls))
    }

    /// Valgrind makes one node of the instances of a generic function. A site belongs to the one
    /// that starts last before it, and so only to the calls that enter there.
    pub fn may_reach(&self, entry: Option<EdgeId>, site: EdgeId) -> bool {
        let start = |edge: EdgeId| self.address(self.call(edge).to.frame);
        let (Some(entered_at), Some(address)) =
            (entry.and_then(start), self.address(self.call(site).from.frame))
        else {
            return true;
        };
        let starts =
            self.flow.incoming[self.flow.edges[site].from].iter().filter_map(|&edge| start(edge));
        starts.filter(|&start| start <= address).max().is_none_or(|own| own == entered_at)
    }

    fn call(&self, edge: EdgeId) -> &Call {
        self.part.calls.row(self.flow.edges[edge].row as usize).0
    }

    fn address(&self, frame: FrameId) -> Option<u64> {
        self.symbols.frames[frame].address.value()
    }
}
