//! The stacks of both sides by function, with every event: the view behind the HTML page.

use std::borrow::Cow;

use super::side::Sides;
use super::stacks::Judged;
use super::tree::certain_starts;
use crate::model::{FunctionId, Id, IdVec, Stacks, Symbols, TextId, Trie, typed_id};

typed_id! {
    /// A stack in a [`FunctionTree`]. The default is the empty one.
    pub BranchId
}

/// The functions at the end of a stack that pruning leaves.
const KEPT_TAIL: usize = 3;

/// What a stack of a [`FunctionTree`] is made of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Item {
    /// Stands for the empty stack.
    #[default]
    All,
    /// The outermost item, where samples are of several commands.
    Command(TextId),
    Function(FunctionId),
    /// Stands for calls that were left out.
    SmallCalls,
}

#[derive(Clone, Copy, Default)]
pub struct Branch {
    /// Every frame behind it was inlined.
    pub inlined: bool,
    /// The share of the stacks that pass through here, summed over all events and sides.
    size: f64,
    /// The size of those that are certain so far, less that of the others.
    certainty: f64,
}

impl Branch {
    /// Whether its frames say that it may never have happened. Only those do that have outlived
    /// their call graph, as after a filter.
    pub fn is_uncertain(&self) -> bool {
        self.certainty < 0.0
    }
}

pub struct FunctionTree {
    pub trie: Trie<BranchId, Item>,
    pub branches: IdVec<BranchId, Branch>,
    /// For each side, where each of its rows of costs ends.
    pub ends: Vec<Vec<BranchId>>,
}

impl FunctionTree {
    pub fn new(symbols: &Symbols, sides: Sides<&Stacks>) -> Self {
        let sides: Vec<_> = std::iter::once(sides.current).chain(sides.base).collect();
        let mut commands = sides.iter().flat_map(|stacks| {
            stacks.rows().iter().map(|(sample, _)| stacks.origins[sample.origin].command())
        });
        let first = commands.next();
        let shows_commands = commands.any(|command| Some(command) != first);

        let mut tree = Self::empty();
        sides.iter().for_each(|stacks| tree.add(symbols, stacks, shows_commands));
        for (inner, outer, _) in tree.trie.links().rev() {
            let Branch { size, certainty, .. } = tree.branches[inner];
            tree.branches[outer].size += size;
            tree.branches[outer].certainty += certainty;
        }
        tree
    }

    /// If there are more branches than `limit`, keeps a third as many of the largest. Each other
    /// stack keeps its last few functions too, so self costs and their nearest callers stay as they
    /// are. Returns whether anything was left out.
    pub fn prune(&mut self, limit: usize) -> bool {
        if self.branches.len() <= limit {
            return false;
        }
        let mut sizes: Vec<_> = self.branches.iter().map(|branch| branch.size).collect();
        let least = *sizes.select_nth_unstable_by(limit / 3, |a, b| b.total_cmp(a)).1;

        let mut pruned = Self::empty();
        let is_kept = |id| id == BranchId::default() || self.branches[id].size > least;
        // The new branch of each old one, or of the last on its way that is kept.
        let mut anchors = IdVec::filled(BranchId::default(), self.branches.len());
        for (inner, outer, item) in self.trie.links() {
            anchors[inner] = anchors[outer];
            if is_kept(inner) {
                anchors[inner] = pruned.child(anchors[outer], item, self.branches[inner]);
            }
        }
        let mut is_cut = false;
        for end in self.ends.iter_mut().flatten() {
            let (mut outer, mut tail) = (*end, Vec::new());
            while let Some((next, item)) = self.trie.link(outer)
                && !is_kept(outer)
                && tail.len() < KEPT_TAIL
            {
                tail.push((item, self.branches[outer]));
                outer = next;
            }
            *end = anchors[outer];
            if !is_kept(outer) {
                *end = pruned.child(*end, Item::SmallCalls, Branch::default());
                is_cut = true;
            }
            for &(item, branch) in tail.iter().rev() {
                *end = pruned.child(*end, item, branch);
            }
        }
        (self.trie, self.branches) = (pruned.trie, pruned.branches);
        is_cut
    }

    fn empty() -> Self {
        let branches = IdVec::filled(Branch::default(), 1);
        Self { trie: Trie::default(), branches, ends: Vec::new() }
    }

    #[inline]
    fn child(&mut self, outer: BranchId, item: Item, branch: Branch) -> BranchId {
        let id = self.trie.child(outer, item);
        if id.index() == self.branches.len() {
            self.branches.push(branch);
        }
        self.branches[id].inlined &= branch.inlined;
        id
    }

    fn add(&mut self, symbols: &Symbols, stacks: &Stacks, shows_commands: bool) {
        let judged = Judged { stacks: Cow::Borrowed(stacks), is_uncertain: None };
        let certain_starts = certain_starts(symbols, &judged);
        let of_frame = symbols.frames.map(|frame| (frame.function, frame.inlined));
        let totals = stacks.rows().magnitudes();
        let mut copies = stacks.copier::<BranchId>();
        let mut ends = Vec::with_capacity(stacks.rows().len());
        for (sample, costs) in stacks.rows().iter() {
            let (mut root, command) =
                (BranchId::default(), stacks.origins[sample.origin].command());
            if shows_commands && command != TextId::EMPTY {
                root = self.child(root, Item::Command(command), Branch::default());
            }
            let mut branch_of = |stack| {
                copies.copy(stack, root, |outer, frame| {
                    let (function, inlined) = of_frame[frame];
                    self.child(
                        outer,
                        Item::Function(function),
                        Branch { inlined, ..Branch::default() },
                    )
                })
            };
            let last = branch_of(sample.stack);
            let shares = costs.iter().zip(totals);
            let size: f64 =
                shares.map(|(cost, &total)| cost.unsigned_abs() as f64 / total.max(1) as f64).sum();
            if let Some(starts) = &certain_starts {
                let certain = branch_of(starts[sample.stack]);
                self.branches[last].certainty -= size;
                self.branches[certain].certainty += 2.0 * size;
            }
            self.branches[last].size += size;
            ends.push(last);
        }
        self.ends.push(ends);
    }
}
