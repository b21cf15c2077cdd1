//! From stacks of frames to one event's tree of names.

use crate::model::{
    CallTree, Cost, FunctionId, Id, IdVec, Label, LabelSetId, LabelValue, Metric, StackId, Stacks,
    Symbols, TextId, TreeNode, Trie, add_costs, typed_id,
};

typed_id!(BranchId);

#[derive(Clone, Copy, Default)]
struct Branch {
    parent: BranchId,
    name: TextId,
    function: Option<FunctionId>,
    inlined: bool,
    /// In the profile, and in its base.
    own: [Cost; 2],
    total: [Cost; 2],
}

/// A trie of names. The first branch is the root, and parents come before their children.
struct Branches {
    all: IdVec<BranchId, Branch>,
    names: Trie<BranchId, TextId>,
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
}

/// Merges the stacks that read alike. The process, where samples have one, becomes the root.
pub fn call_tree<'a>(symbols: &'a Symbols, stacks: &Stacks, metric: &Metric) -> CallTree<'a> {
    let mut branches =
        Branches { all: IdVec::filled(Branch::default(), 1), names: Trie::default() };
    let process_key = symbols.texts.find(Label::PROCESS);
    let root_of = |branches: &mut Branches, labels: LabelSetId| match process_key
        .and_then(|key| stacks.label(labels, key))
    {
        Some(LabelValue::Text(name)) => branches.child(Branch { name, ..Branch::default() }),
        _ => BranchId::default(),
    };
    let base_key = symbols.texts.find(Label::BASE);
    let is_base =
        stacks.label_sets.map(|labels| labels.iter().any(|label| Some(label.key) == base_key));
    let of_frame = symbols
        .frames
        .map(|frame| (symbols.functions[frame.function].name, frame.function, frame.inlined));

    // Where each stack was last placed, and under which root.
    let mut placed: IdVec<StackId, Option<(BranchId, BranchId)>> =
        IdVec::filled(None, stacks.count());
    let mut unplaced = Vec::new();
    for (sample, costs) in stacks.rows().iter() {
        let cost = metric.of(costs);
        if cost == 0 {
            continue;
        }
        let root = root_of(&mut branches, sample.labels);
        let mut stack = sample.stack;
        let mut parent = loop {
            match (placed[stack], stacks.link(stack)) {
                (Some((under, branch)), _) if under == root => break branch,
                (_, None) => break root,
                (_, Some((outer, frame))) => {
                    unplaced.push((std::mem::replace(&mut stack, outer), frame))
                }
            }
        };
        while let Some((stack, frame)) = unplaced.pop() {
            let (name, function, inlined) = of_frame[frame];
            parent = branches.child(Branch {
                parent,
                name,
                function: Some(function),
                inlined,
                ..Branch::default()
            });
            placed[stack] = Some((root, parent));
        }
        let own = &mut branches.all[parent].own;
        if is_base[sample.labels] { own[1] -= cost } else { own[0] += cost }
    }
    in_name_order(symbols, branches.all, is_base.contains(&true))
}

fn in_name_order(
    symbols: &Symbols,
    mut branches: IdVec<BranchId, Branch>,
    has_base: bool,
) -> CallTree<'_> {
    let mut sizes = IdVec::<BranchId, u32>::filled(1, branches.len());
    for id in (1..branches.len()).rev().map(BranchId::from_index) {
        let Branch { parent, own, .. } = branches[id];
        add_costs(&mut branches[id].total, &own);
        let total = branches[id].total;
        add_costs(&mut branches[parent].total, &total);
        sizes[parent] += sizes[id];
    }

    let ranks = name_ranks(symbols, &branches);
    let mut order: Vec<_> = branches
        .entries()
        .skip(1)
        .map(|(id, branch)| (branch.parent, ranks[branch.name], id))
        .collect();
    order.sort_unstable();

    let mut nodes = vec![TreeNode::default(); order.len()];
    // For each branch, the position and depth of its next child.
    let mut next_child = IdVec::<BranchId, (u32, u32)>::filled((0, 0), branches.len());
    for (parent, _, id) in order {
        let (position, depth) = next_child[parent];
        next_child[parent].0 += sizes[id];
        next_child[id] = (position + 1, depth + 1);
        let Branch {
            name,
            function,
            inlined,
            own: [own, base_own],
            total: [total, base_total],
            ..
        } = branches[id];
        nodes[position as usize] = TreeNode {
            name: &symbols.texts[name],
            function,
            inlined,
            depth,
            own,
            total,
            base_own,
            base_total,
        };
    }
    let [total, base_total] = branches[BranchId::default()].total;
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
