//! The stacks of a profile, or of one of its threads, as the page's trees and samples.

use super::catalog::Catalog;
use super::flat::Flat;
use super::forced::ForcedNames;
use super::origins::Origins;
use super::payload::{Dataset, Estimated, LineTree, Samples, Side, Tree};
use super::tables::{Line, have_lines, tables};
use crate::error::Result;
use crate::io::{parallel, printable};
use crate::model::{Body, Metric, Profile, StackId, Stacks, Symbols, Trie, typed_id};
use crate::views::{FunctionTree, Views};

/// With more boxes, inferred stacks are pruned. The smallest say little.
const MAX_INFERRED_BOXES: usize = 150_000;
/// The most boxes that get their bounds, in the event that the page opens on and in each other.
const MAX_BOUNDED_BOXES: usize = 8_000;
const MAX_BOUNDED_BOXES_OF_OTHER_EVENTS: usize = 1_500;
/// However small a thread is, it has this part of those limits.
const LEAST_SHARE: f64 = 0.1;

const PRUNED: &str = "To keep the file small, the smallest inferred calls are drawn as \
                      (small calls). Self costs and the tables are not affected.";

pub struct Builder<'b, 'a, 'p> {
    pub catalog: &'b mut Catalog<'a, 'p>,
    pub metrics: &'b [Metric],
    pub main_event: usize,
    /// Present if the page chooses among samples by their origins.
    pub threads: Option<&'b Origins>,
    pub has_times: bool,
}

impl Builder<'_, '_, '_> {
    /// `share` is how much of the whole profile these are the views of.
    pub fn dataset(&mut self, views: &Views, share: f64) -> Result<Dataset> {
        let (profile, metrics, main_event) = (views.profile(), self.metrics, self.main_event);
        let forced_in = |body| forced_by_event(&profile.symbols, body, metrics, main_event, share);
        let (stacks, forced) = parallel::join(
            true,
            || views.stacks(),
            || profile.bodies().map(forced_in).collect::<Vec<_>>(),
        );
        let stacks = stacks?;
        let (tables, (flat, tree, is_pruned)) = parallel::join(
            true,
            || tables(views, metrics, self.catalog),
            || {
                let mut tree = FunctionTree::new(&profile.symbols, stacks);
                let is_pruned = profile.bodies().all(is_reconstructed)
                    && tree.prune(limit(MAX_INFERRED_BOXES, share));
                (Flat::of(&tree.trie), tree, is_pruned)
            },
        );

        let mut nodes = Tree {
            rise: flat.rise,
            function: flat.items.iter().map(|&item| self.catalog.item(item)).collect(),
            inlined: Vec::new(),
            uncertain: Vec::new(),
        };
        for (branch, &node) in tree.branches.iter().zip(flat.positions.iter()) {
            nodes.inlined.extend(branch.inlined.then_some(node));
            nodes.uncertain.extend(branch.is_uncertain().then_some(node));
        }

        let mut sides = Vec::new();
        let mut tables = tables?.into_iter();
        let stacks = std::iter::once(stacks.current).chain(stacks.base);
        for (((body, stacks), ends), forced) in
            profile.bodies().zip(stacks).zip(&tree.ends).zip(forced)
        {
            let tables = tables.next().flatten();
            let mut lines = if tables.is_none() { self.line_tree(views, stacks) } else { None };
            let ends: Vec<_> = ends.iter().map(|&end| flat.positions[end]).collect();
            let samples = self.samples(stacks, &ends, lines.as_mut());
            let forced = forced.into_iter().map(|names| Some(names?.numbered(self.catalog)));
            let (forced, estimated) = (forced.collect(), estimated(profile, body));
            sides.push(Side { samples, line_tree: lines, tables, forced, estimated });
        }

        let notes = |metric: &Metric| {
            let remarks = views.remarks(Some(&metric.event.name));
            let remarks = remarks.iter().map(|remark| printable(remark).into_owned());
            remarks.chain(is_pruned.then(|| PRUNED.to_owned())).collect()
        };
        Ok(Dataset { notes: self.metrics.iter().map(notes).collect(), tree: nodes, sides })
    }

    /// Merges the rows that the page cannot tell apart. `nodes` has each row's node, and so has
    /// `lines` until it is given each sample's.
    fn samples(&self, stacks: &Stacks, nodes: &[u32], lines: Option<&mut LineTree>) -> Samples {
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        struct Key {
            node: u32,
            line_node: u32,
            thread: u32,
            slot: i32,
        }
        let rows = stacks.rows();
        let threads = stacks.origins.map(|it| self.threads.and_then(|all| all.number(it)));
        let key = |row: usize| {
            let sample = rows.row(row).0;
            let slot = if self.has_times { sample.slot.index() } else { None };
            Key {
                node: nodes[row],
                line_node: lines.as_ref().map_or(0, |lines| lines.of_sample[row]),
                thread: threads[sample.origin].unwrap_or(0),
                slot: slot.map_or(-1, |slot| slot as i32),
            }
        };
        let mut order: Vec<_> = (0..rows.len()).map(|row| (key(row), row as u32)).collect();
        order.sort_unstable_by_key(|&(key, _)| key);

        let mut samples =
            Samples { costs: vec![Vec::new(); self.metrics.len()], ..Samples::default() };
        let (mut last_node, mut line_nodes) = (0, Vec::new());
        for alike in order.chunk_by(|a, b| a.0 == b.0) {
            let Key { node, line_node, thread, slot } = alike[0].0;
            samples.step.push(node - std::mem::replace(&mut last_node, node));
            samples.thread.extend(self.threads.is_some().then_some(thread));
            samples.slot.extend(self.has_times.then_some(slot));
            line_nodes.push(line_node);
            for (column, metric) in samples.costs.iter_mut().zip(self.metrics) {
                column
                    .push(alike.iter().map(|&(_, row)| metric.of(rows.row(row as usize).1)).sum());
            }
        }
        if let Some(lines) = lines {
            lines.of_sample = line_nodes;
        }
        samples
    }

    /// The stacks of lines, with the node of each row, unless no frame has a line.
    fn line_tree(&mut self, views: &Views, stacks: &Stacks) -> Option<LineTree> {
        typed_id!(LineStackId);
        let symbols = &views.profile().symbols;
        let has_lines = have_lines(symbols);
        if !has_lines.contains(&true) {
            return None;
        }
        let mut trie = Trie::<LineStackId, Line>::default();
        let mut copies = stacks.copier();
        // Functions with no lines are passed over, which leaves far fewer stacks. One that ends a
        // stack stays, so that its cost does not become its caller's own.
        let mut copy = |stack: StackId| {
            let step = |trie: &mut Trie<_, _>, outer, frame| {
                trie.child(outer, views.line_of(&symbols.frames[frame]))
            };
            let Some((callers, last)) = stacks.link(stack) else { return LineStackId::default() };
            let outer = copies.copy(callers, LineStackId::default(), |outer, frame| {
                if has_lines[symbols.frames[frame].function] {
                    step(&mut trie, outer, frame)
                } else {
                    outer
                }
            });
            step(&mut trie, outer, last)
        };
        let ends: Vec<_> = stacks.rows().iter().map(|(sample, _)| copy(sample.stack)).collect();

        let flat = Flat::of(&trie);
        let mut tree = LineTree {
            rise: flat.rise,
            function: vec![0],
            file: vec![0],
            line: vec![0],
            of_sample: ends.iter().map(|&end| flat.positions[end]).collect(),
        };
        for &(function, file, line) in &flat.items[1..] {
            tree.function.push(self.catalog.function(function));
            tree.file.push(self.catalog.file_of_line(function, file, line));
            tree.line.push(line);
        }
        Some(tree)
    }
}

/// The part of a limit that a share of the profile has.
fn limit(whole: usize, share: f64) -> usize {
    (whole as f64 * share.max(LEAST_SHARE)) as usize
}

/// Empty unless the body's stacks are inferred.
fn forced_by_event(
    symbols: &Symbols,
    body: &Body,
    metrics: &[Metric],
    main_event: usize,
    share: f64,
) -> Vec<Option<ForcedNames>> {
    if !is_reconstructed(body) {
        return Vec::new();
    }
    let forced = |(event, metric)| {
        let most =
            if event == main_event { MAX_BOUNDED_BOXES } else { MAX_BOUNDED_BOXES_OF_OTHER_EVENTS };
        ForcedNames::find(symbols, body, metric, limit(most, share))
    };
    metrics.iter().enumerate().map(forced).collect()
}

fn is_reconstructed(body: &Body) -> bool {
    matches!(body, Body::Graph(graph) if graph.exact_stacks.is_none() && graph.calls().next().is_some())
}

fn estimated(profile: &Profile, body: &Body) -> Estimated {
    // Stacks that a step has already taken from a call graph.
    let earlier = profile.remarks.inference();
    Estimated {
        stacks: is_reconstructed(body) || earlier.is_some(),
        own: earlier.is_some_and(|it| it.is_filtered),
        inclusive: earlier
            .is_some_and(|it| it.is_filtered || it.has_merged_functions || it.has_unmarked_cycles),
    }
}
