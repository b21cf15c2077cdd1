//! Balancing the flow: how much cost each call carries, so that all self cost is reached.

use foldhash::HashMap;

use super::routes::Routes;
use super::split::apportion;
use super::walks::Walker;
use crate::error::Result;
use crate::model::{Cost, FunctionId, NodeId, add_costs};
use crate::views::flow::{ComponentId, EdgeId, Flow};
use crate::views::matrix::Matrix;

/// A flow in which what enters each component is exactly what leaves it.
pub struct Settled {
    /// The cost on each call between components. In a balanced graph with no cycle, its weight.
    pub carried: Matrix<EdgeId>,
    /// The cost that starts a stack at each node.
    pub rooted: Matrix<NodeId>,
    /// The cost on the stacks that will hold each function.
    pub inclusive: Matrix<FunctionId>,
    /// The ways through each component that has calls inside it.
    pub routes: HashMap<ComponentId, Routes>,
}

pub fn settle(flow: &Flow, inclusive: &Matrix<FunctionId>) -> Result<Settled> {
    let mut settled = Settled {
        carried: Matrix::zeroed(flow.edges.len(), flow.width),
        rooted: Matrix::zeroed(flow.nodes.len(), flow.width),
        inclusive: Matrix::zeroed(flow.function_count, flow.width),
        routes: HashMap::default(),
    };
    // What leaves the component at each node, and then what enters it there.
    let mut demand = flow.own.clone();
    let mut walker = None;
    for component in flow.members.ids() {
        let members = &flow.members[component];
        if members
            .iter()
            .any(|&node| flow.outgoing[node].iter().any(|&edge| flow.is_internal(edge)))
        {
            let walker = walker.get_or_insert_with(|| Walker::new(flow));
            let routes = Routes::find(walker, component, &demand, inclusive)?;
            members.iter().for_each(|&node| demand[node].fill(0));
            routes.iter().for_each(|(route, costs)| add_costs(&mut demand[route.entry], costs));
            for &(function, event, cost) in &routes.passing {
                settled.inclusive[function][event] = cost;
            }
            settled.routes.insert(component, routes);
        } else {
            members.iter().for_each(|&node| {
                add_costs(&mut settled.inclusive[flow.nodes[node].function], &demand[node])
            });
        }
        for &node in members {
            settled.supply(flow, node, &mut demand);
        }
    }
    Ok(settled)
}

impl Settled {
    /// Shares what enters at a node among its outside callers and the root, by their weights.
    fn supply(&mut self, flow: &Flow, node: NodeId, demand: &mut Matrix<NodeId>) {
        let callers =
            || flow.incoming[node].iter().copied().filter(|&edge| !flow.is_internal(edge));
        for event in 0..flow.width {
            let amount = demand[node][event];
            if amount == 0 {
                continue;
            }
            let weight = |edge: EdgeId| flow.weights[edge][event] as u64;
            let surplus = flow.surplus(node, event) as u64;
            // A route drawn for another event may enter where this one has no weight at all.
            let is_unweighted = surplus == 0 && callers().all(|edge| weight(edge) == 0);
            let weights = callers().map(|edge| weight(edge) + u64::from(is_unweighted));
            let mut rest: Cost = amount;
            for (edge, share) in callers().zip(apportion(amount, weights.chain([surplus]))) {
                self.carried[edge][event] = share;
                demand[flow.edges[edge].from][event] += share;
                rest -= share;
            }
            self.rooted[node][event] = rest;
        }
    }
}
