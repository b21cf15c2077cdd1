//! How far inferred paths are from the inclusive costs in the graph.

use foldhash::HashMap;

use super::amounts::Scale;
use super::part_flow::{PartFlow, Variant};
use super::paths::{PathId, Paths};
use crate::model::{Cost, FunctionId, Groups, Id, IdVec, NodeId, Visit, add_costs};
use crate::views::matrix::Matrix;
use crate::views::traversal::Inclusive;

/// By event and function, how much the paths have more than the inclusive cost in the graph.
pub type Errors = HashMap<(usize, Variant), Cost>;

/// The inclusive costs in one part, which outlast its flow.
pub struct Wanted {
    pub costs: Matrix<FunctionId>,
    functions: IdVec<FunctionId, Variant>,
    /// Each of its nodes in the whole graph, with its function here.
    nodes: Vec<(NodeId, FunctionId)>,
}

impl Wanted {
    pub fn of(part: &PartFlow) -> Self {
        let functions = part.flow.nodes.iter().map(|node| node.function);
        Self {
            costs: part.flow.inclusive_by_function(),
            functions: part.functions.clone(),
            nodes: part.graph_nodes.iter().copied().zip(functions).collect(),
        }
    }

    /// The costs that kept paths leave over. They repeat the errors of the paths that they were
    /// kept from, which then make no difference.
    pub fn left_by(&self, kept: &Paths, errors: &Errors, part: &PartFlow) -> Matrix<FunctionId> {
        let mut costs = self.on_paths(kept, |node| part.flow.nodes[part.node(node)].function);
        for (function, &variant) in self.functions.entries() {
            for (event, cost) in costs[function].iter_mut().enumerate() {
                let error = errors.get(&(event, variant)).unwrap_or(&0);
                *cost = (self.costs[function][event].saturating_add(*error) - *cost).max(0);
            }
        }
        costs
    }

    fn errors(&self, got: &Matrix<FunctionId>) -> Errors {
        let mut errors = Errors::default();
        for (function, &variant) in self.functions.entries() {
            for (event, (got, wanted)) in
                got[function].iter().zip(&self.costs[function]).enumerate()
            {
                if got != wanted {
                    errors.insert((event, variant), got - wanted);
                }
            }
        }
        errors
    }

    /// The cost of the paths that pass each function.
    fn on_paths(
        &self,
        paths: &Paths,
        function_of: impl Fn(NodeId) -> FunctionId,
    ) -> Matrix<FunctionId> {
        let ends = paths.own.keys.iter().copied().zip(paths.own.slots());
        let own = Groups::<PathId, _>::new(paths.trie.count(), ends);
        let mut inclusive = Inclusive::new(self.functions.len(), self.costs.width());
        let mut so_far = vec![0; self.costs.width()];
        paths.trie.depth_first(
            |path| !own[path].is_empty(),
            |visit| match visit {
                Visit::Enter(path, step) => {
                    inclusive.enter(function_of(step.node), &so_far);
                    own[path].iter().for_each(|&it| add_costs(&mut so_far, &paths.own.costs[it]));
                }
                Visit::Leave(step) => inclusive.leave(function_of(step.node), &so_far),
            },
        );
        inclusive.costs
    }
}

pub struct Audit {
    /// For each part.
    pub errors: Vec<Errors>,
    /// The largest error of any function in each event, as a share of its total.
    pub worst: Vec<f64>,
}

impl Audit {
    pub fn new(parts: &[Paths], wanted: &[Wanted], scale: &Scale) -> Self {
        let mut function_of = IdVec::<NodeId, FunctionId>::default();
        let of_part = |(paths, wanted): (&Paths, &Wanted)| {
            for &(node, function) in &wanted.nodes {
                function_of.grow_to(node.index() + 1);
                function_of[node] = function;
            }
            wanted.errors(&wanted.on_paths(paths, |node| function_of[node]))
        };
        let errors: Vec<_> = parts.iter().zip(wanted).map(of_part).collect();

        let (mut sums, mut worst) = (Errors::default(), vec![0.0; scale.width()]);
        errors.iter().flatten().for_each(|(&key, error)| *sums.entry(key).or_default() += error);
        for ((event, _), error) in sums {
            worst[event] = scale.share(event, error.abs()).max(worst[event]);
        }
        Self { errors, worst }
    }
}
