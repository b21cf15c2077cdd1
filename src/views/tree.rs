//! One event's stacks by name: the view behind flame graphs.

use super::side::{Derived, Sides};
use super::stacks::{BodyStacks, Judged};
use crate::error::Result;
use crate::model::{
    Cost, FunctionId, Groups, Id, IdVec, Metric, StackId, Symbols, TextId, Trie, typed_id,
};

/// One box of a flame graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TreeNode<'a> {
    /// The name of a function, or at the root that of a command.
    pub name: &'a str,
    /// A function with that name. A command has none.
    pub function: Option<FunctionId>,
    /// Every frame behind this box was inlined.
    pub inlined: bool,
    /// The box is inferred from a call graph. It may be far smaller, or never have happened.
    pub is_uncertain: bool,
    /// 0 for the outermost frames.
    pub depth: u32,
    /// The cost of the stacks that end here.
    pub own: Cost,
    /// The cost of the stacks that pass through here.
    pub total: Cost,
    /// `own` in the base, if the tree is a difference.
    pub base_own: Cost,
    /// `total` in the base, if the tree is a difference.
    pub base_total: Cost,
}

impl TreeNode<'_> {
    /// Whether a stack ends here.
    pub fn is_sampled(&self) -> bool {
        self.own != 0 || self.base_own != 0
    }
}

/// The distinct stacks of names.
#[derive(Clone, Debug, Default)]
pub struct CallTree<'a> {
    /// Depth first, with siblings in the order of their names.
    pub nodes: Vec<TreeNode<'a>>,
    /// The cost of all stacks.
    pub total: Cost,
    /// The base's total, if the tree is a difference.
    pub base_total: Option<Cost>,
}

impl CallTree<'_> {
    /// The number of frames that it takes to spell out every stack with a cost.
    pub(crate) fn repeated_frames(&self) -> u64 {
        let sampled = self.nodes.iter().filter(|node| node.is_sampled());
        sampled.map(|node| u64::from(node.depth) + 1).sum()
    }
}

typed_id!(BranchId);

#[derive(Clone, Copy, Default)]
struct Branch {
    parent: BranchId,
    name: TextId,
    function: Option<FunctionId>,
    inlined: bool,
    own: Cost,
    total: Cost,
    base_own: Cost,
    base_total: Cost,
    /// The size of the stacks that pass through here and are certain so far, less that of the others.
    certainty: f64,
}

/// A trie of names. The first branch is the root, and parents come before their children.
struct Branches {
    all: IdVec<BranchId, Branch>,
    names: Trie<BranchId, TextId>,
}

/// Merges the stacks that read alike. The command, where samples have one, becomes the root.
pub fn call_tree<'a>(
    sides: Sides<&BodyStacks<'a>>,
    metric: &Metric,
) -> Result<Derived<CallTree<'a>>> {
    let symbols = &sides.current.profile.symbols;
    let mut branches =
        Branches { all: IdVec::filled(Branch::default(), 1), names: Trie::default() };
    let Derived { value: stacks, mut remarks } = sides.current.by_function()?;
    branches.add(symbols, &stacks, metric, |branch| &mut branch.own);
    if let Some(base) = sides.base {
        let stacks = base.by_function()?;
        branches.add(symbols, &stacks.value, metric, |branch| &mut branch.base_own);
        remarks.append_of_base(&stacks.remarks);
    }
    Ok(Derived { value: in_name_order(symbols, branches.all, sides.base.is_some()), remarks })
}

impl Branches {
    fn child(&mut self, branch: Branch) -> BranchId {
        let id = self.names.child(branch.parent, branch.name);
        if id.index() == self.all.len() {
            self.all.push(branch);
        }
        self.all[id].inlined &= branch.inlined;
        id
    }

    /// Adds each sample's cost to what `own_cost` picks of its last branch.
    fn add(
        &mut self,
        symbols: &Symbols,
        judged: &Judged,
        metric: &Metric,
        own_cost: impl Fn(&mut Branch) -> &mut Cost,
    ) {
        let of_frame = symbols
            .frames
            .map(|frame| (symbols.functions[frame.function].name, frame.function, frame.inlined));
        let (stacks, certain_starts) = (&judged.stacks, certain_starts(symbols, judged));
        self.all.reserve(stacks.count());
        self.names.reserve_like(stacks);
        let mut copies = stacks.copier::<BranchId>();
        for (sample, costs) in stacks.rows().iter() {
            let cost = metric.of(costs);
            if cost == 0 {
                continue;
            }
            let root = match stacks.origins[sample.origin].command() {
                TextId::EMPTY => BranchId::default(),
                name => self.child(Branch { name, ..Branch::default() }),
            };
            let mut branch_of = |stack| {
                copies.copy(stack, root, |parent, frame| {
                    let (name, function, inlined) = of_frame[frame];
                    self.child(Branch {
                        parent,
                        name,
                        function: Some(function),
                        inlined,
                        ..Branch::default()
                    })
                })
            };
            let last = branch_of(sample.stack);
            if let Some(starts) = &certain_starts {
                let certain = branch_of(starts[sample.stack]);
                self.all[last].certainty -= cost.unsigned_abs() as f64;
                self.all[certain].certainty += 2.0 * cost.unsigned_abs() as f64;
            }
            *own_cost(&mut self.all[last]) += cost;
        }
    }
}

/// The longest start of each stack that is certain, unless all stacks are.
pub(super) fn certain_starts(
    symbols: &Symbols,
    Judged { stacks, is_uncertain }: &Judged,
) -> Option<IdVec<StackId, StackId>> {
    if is_uncertain.is_none() && symbols.frames.iter().all(|(_, frame)| !frame.is_uncertain) {
        return None;
    }
    let mut starts = IdVec::filled(StackId::ROOT, stacks.count());
    for (stack, outer, frame) in stacks.links() {
        let is_in_doubt =
            is_uncertain.as_ref().map_or(symbols.frames[frame].is_uncertain, |all| all[stack]);
        starts[stack] = if is_in_doubt { starts[outer] } else { stack };
    }
    Some(starts)
}

fn in_name_order(
    symbols: &Symbols,
    mut branches: IdVec<BranchId, Branch>,
    has_base: bool,
) -> CallTree<'_> {
    let mut sizes = IdVec::<BranchId, u32>::filled(1, branches.len());
    for id in (1..branches.len()).rev().map(BranchId::from_index) {
        let branch = &mut branches[id];
        branch.total += branch.own;
        branch.base_total += branch.base_own;
        let Branch { parent, total, base_total, certainty, .. } = *branch;
        branches[parent].certainty += certainty;
        branches[parent].total += total;
        branches[parent].base_total += base_total;
        sizes[parent] += sizes[id];
    }

    let ranks = name_ranks(symbols, &branches);
    let by_parent = branches.entries().skip(1).map(|(id, it)| (it.parent, (ranks[it.name], id)));
    let mut children = Groups::new(branches.len(), by_parent);
    children.sort_each();
    let order =
        children.ids().flat_map(|parent| children[parent].iter().map(move |it| (parent, it.1)));

    let mut nodes = vec![TreeNode::default(); branches.len() - 1];
    // For each branch, the position and depth of its next child.
    let mut next_child = IdVec::<BranchId, (u32, u32)>::filled((0, 0), branches.len());
    for (parent, id) in order {
        let (position, depth) = next_child[parent];
        next_child[parent].0 += sizes[id];
        next_child[id] = (position + 1, depth + 1);
        let Branch { name, function, inlined, own, total, base_own, base_total, .. } = branches[id];
        let name = &symbols.texts[name];
        // A filter can put certain and uncertain stacks into one box.
        let is_uncertain = branches[id].certainty < 0.0;
        nodes[position as usize] = TreeNode {
            name,
            function,
            inlined,
            is_uncertain,
            depth,
            own,
            total,
            base_own,
            base_total,
        };
    }
    let Branch { total, base_total, .. } = branches[BranchId::default()];
    CallTree { nodes, total, base_total: has_base.then_some(base_total) }
}

/// The position of each name in use when they are sorted.
fn name_ranks(symbols: &Symbols, branches: &[Branch]) -> IdVec<TextId, u32> {
    let mut ranks = IdVec::filled(0, symbols.texts.count());
    let first_use = |&name: &TextId| std::mem::replace(&mut ranks[name], 1) == 0;
    let mut names: Vec<_> = branches.iter().map(|branch| branch.name).filter(first_use).collect();
    names.sort_unstable_by_key(|&name| &symbols.texts[name]);
    for (rank, name) in (0..).zip(names) {
        ranks[name] = rank;
    }
    ranks
}
