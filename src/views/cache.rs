//! Deriving each view once, for all the outputs of a run.

use std::cell::{OnceCell, RefCell};
use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::bounds::{Bounds, Direction};
use super::graph::{GraphView, graph_of};
use super::groups::{Extent, GroupCosts, group_frames};
use super::lines::{FileCosts, lines_of};
use super::locations::{Location, locations};
use super::neighbours::{Neighbours, neighbours};
use super::side::{Derived, Sides, cached};
use super::stacks::BodyStacks;
use super::summary::{FunctionRow, Summary, function_rows, summarize};
use super::thread_trees::{ThreadTree, thread_trees};
use super::tree::{CallTree, call_tree};
use super::wording::caveat_text;
use crate::error::{ErrorKind, Result};
use crate::model::{Cost, Frame, FunctionId, IdVec, Metric, Profile, Remarks, Stacks, TextId};

/// The views of one profile.
pub struct Views<'a> {
    profile: &'a Profile,
    current: Side<'a>,
    base: Option<Side<'a>>,
    /// For each of the profile's metrics.
    trees: Vec<OnceCell<Derived<CallTree<'a>>>>,
    locations: OnceCell<IdVec<FunctionId, Location>>,
    /// The caveats of the views that were asked for.
    caveats: RefCell<Remarks>,
}

/// The views of one body.
struct Side<'a> {
    stacks: BodyStacks<'a>,
    graph: OnceCell<Derived<GraphView<'a>>>,
    summary: OnceCell<Derived<Summary>>,
}

impl Side<'_> {
    fn summary(&self) -> Result<&Derived<Summary>> {
        cached(&self.summary, || summarize(&self.stacks))
    }
}

impl<'a> Views<'a> {
    /// Nothing is worked out yet.
    pub fn of(profile: &'a Profile) -> Self {
        let side = |stacks| {
            let (graph, summary) = Default::default();
            Side { stacks, graph, summary }
        };
        let stacks = BodyStacks::of(profile);
        Self {
            profile,
            current: side(stacks.current),
            base: stacks.base.map(side),
            trees: profile.metrics().map(|_| OnceCell::new()).collect(),
            locations: OnceCell::new(),
            caveats: RefCell::default(),
        }
    }

    /// The profile that these are views of.
    pub fn profile(&self) -> &'a Profile {
        self.profile
    }

    /// The self and inclusive cost of each function, and the calls between functions.
    pub fn summary(&self) -> Result<Sides<&Summary>> {
        self.on_each_side(Side::summary)
    }

    /// The samples with every event. Those of a call graph are inferred, with the promises that
    /// `docs/stacks.md` lists. Their frames are in the profile's own symbols. Where the
    /// [`remarks`](Self::remarks) say that costs are by line, a frame's address is just one of its line's.
    pub fn stacks(&self) -> Result<Sides<&Stacks>> {
        let sides = self.on_each_side(|side| side.stacks.with_all_events())?;
        Ok(Sides { current: sides.current, base: sides.base.map(|stacks| &**stacks) })
    }

    /// The stacks of names behind a flame graph of the named event, or of the main one.
    pub fn call_tree(&self, event: Option<&str>) -> Result<&CallTree<'a>> {
        let metric = self.profile.metric(event)?;
        let position = self.profile.metrics().take_while(|other| *other != metric).count();
        let sides = Sides {
            current: &self.current.stacks,
            base: self.base.as_ref().map(|side| &side.stacks),
        };
        let tree = cached(&self.trees[position], || call_tree(sides, &metric))?;
        Ok(tree.used_for(&mut self.caveats.borrow_mut()))
    }

    /// A function's declaration or, where that is not known, its first line in the profile.
    pub fn location(&self, function: FunctionId) -> Location {
        self.locations.get_or_init(|| locations(self.profile))[function]
    }

    /// What to tell whoever sees the figures of the views that were asked for: the input's
    /// comments, and then all that limits what the figures mean.
    pub fn remarks(&self, event: Option<&str>) -> Vec<String> {
        let caveats = self.caveats();
        let caveats = caveats.caveats().map(|caveat| caveat_text(caveat, self.profile, event));
        let all = self.profile.metadata.comments.iter().cloned().chain(caveats);
        all.collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    /// A frame's function, file and line. With no line, that is 0 in the function's own file.
    pub(crate) fn line_of(&self, frame: &Frame) -> (FunctionId, TextId, u32) {
        match frame.line {
            0 => (frame.function, self.location(frame.function).file, 0),
            line => (frame.function, self.profile.symbols.file_of(frame), line),
        }
    }

    /// The total of each event.
    pub(crate) fn totals(&self) -> Sides<&[Cost]> {
        Sides {
            current: self.current.stacks.totals(),
            base: self.base.as_ref().map(|side| side.stacks.totals()),
        }
    }

    /// The functions that have any of one metric.
    pub(crate) fn functions(&self, metric: &Metric) -> Result<Sides<Vec<FunctionRow>>> {
        self.afresh(|side| function_rows(&side.stacks, metric))
    }

    /// The stacks of names of each thread. `output` is what cannot show a difference.
    pub(crate) fn thread_trees(&self, metric: &Metric, output: &str) -> Result<Vec<ThreadTree>> {
        self.refuse_difference(output)?;
        let Derived { value, remarks } = thread_trees(&self.current.stacks, metric)?;
        self.caveats.borrow_mut().append(remarks);
        Ok(value)
    }

    /// What the graph forces of its stacks, where those are reconstructed and no cost is negative.
    pub(crate) fn bounds(&self, metric: &Metric, direction: Direction) -> Option<Arc<Bounds>> {
        self.current.stacks.bounds(metric, direction)
    }

    /// The profile as a call graph. `output` is what cannot show a difference.
    pub(crate) fn graph(&self, output: &str) -> Result<&GraphView<'a>> {
        self.refuse_difference(output)?;
        let graph = cached(&self.current.graph, || graph_of(self.profile))?;
        Ok(graph.used_for(&mut self.caveats.borrow_mut()))
    }

    /// The costs of each file's lines.
    pub(crate) fn lines(&self, metric: &Metric) -> Result<Sides<HashMap<TextId, FileCosts>>> {
        self.afresh(|side| lines_of(&side.stacks, metric))
    }

    /// The self and inclusive cost of each group of frames. `extent` must be true of the keys.
    pub(crate) fn groups<K: Copy + Eq + Hash>(
        &self,
        metric: &Metric,
        extent: Extent,
        key_of: impl Fn(&Frame) -> Option<K>,
    ) -> Result<Sides<IndexMap<K, GroupCosts>>> {
        self.afresh(|side| group_frames(&side.stacks, metric, extent, &key_of))
    }

    /// The calls to and from some functions, each counted once in a stack.
    pub(crate) fn neighbours(
        &self,
        metric: &Metric,
        is_wanted: &IdVec<FunctionId, bool>,
    ) -> Result<Sides<Neighbours>> {
        self.afresh(|side| {
            neighbours(&side.stacks, || Ok(&side.summary()?.value), metric, is_wanted)
        })
    }

    pub(crate) fn refuse_difference(&self, output: &str) -> Result<()> {
        if self.base.is_some() {
            return Err(ErrorKind::Unsupported.because(format!(
                "{output} cannot show a difference; write top, markdown, html, svg, folded, pprof or json"
            )));
        }
        Ok(())
    }

    /// Those of the profile, and of the views that were asked for since [`Self::start_output`].
    pub(crate) fn caveats(&self) -> Remarks {
        let mut all = self.profile.remarks.clone();
        all.append(self.caveats.borrow().clone());
        all
    }

    /// Keeps the caveats of one output's views out of the next output.
    pub(crate) fn start_output(&self) {
        self.caveats.take();
    }

    /// A view of each side that is not kept.
    fn afresh<T>(
        &self,
        mut derive: impl FnMut(&Side<'a>) -> Result<Derived<T>>,
    ) -> Result<Sides<T>> {
        let current = derive(&self.current)?;
        let base = self.base.as_ref().map(derive).transpose()?;
        self.add_caveats(&current.remarks, base.as_ref().map(|base| &base.remarks));
        Ok(Sides { current: current.value, base: base.map(|base| base.value) })
    }

    fn add_caveats(&self, of_current: &Remarks, of_base: Option<&Remarks>) {
        let mut caveats = self.caveats.borrow_mut();
        caveats.append(of_current.clone());
        of_base.into_iter().for_each(|remarks| caveats.append_of_base(remarks));
    }

    fn on_each_side<'s, T>(
        &'s self,
        view: impl Fn(&'s Side<'a>) -> Result<&'s Derived<T>>,
    ) -> Result<Sides<&'s T>> {
        let (current, base) = (view(&self.current)?, self.base.as_ref().map(view).transpose()?);
        self.add_caveats(&current.remarks, base.map(|base| &base.remarks));
        Ok(Sides { current: &current.value, base: base.map(|base| &base.value) })
    }
}
