//! The stacks of a profile's body: its own, or else reconstructed ones.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use super::certainty::certainty;
use super::frames::{Detail, MAX_EXACT_SITES, to_stacks};
use super::reconstruction::{Reconstruction, reconstruct, reconstruct_both};
use crate::error::Result;
use crate::io::parallel;
use crate::model::{
    Body, CallGraph, Caveat, Cost, IdVec, Inference, Metric, Profile, Remarks, StackId, Stacks,
    TextId,
};
use crate::views::bounds::{Bounds, Direction};
use crate::views::side::{Derived, Sides, cached};
use crate::views::unmarked::UnmarkedRecursion;

/// A graph with fewer calls is done sooner than threads start.
const CALLS_FOR_THREADS: usize = 3_000;

/// Every view of a body has the same stacks, since they all come from one reconstruction.
pub struct BodyStacks<'a> {
    pub profile: &'a Profile,
    pub body: &'a Body,
    totals: OnceCell<Vec<Cost>>,
    unmarked: OnceCell<Option<UnmarkedRecursion>>,
    /// Those of all the profile's bodies that need one, and this body's position among them.
    reconstructions: Rc<OnceCell<Vec<Reconstruction>>>,
    position: usize,
    /// Those that reconstructed stacks are judged by: of the first event, and from the roots.
    bounds: OnceLock<Arc<Bounds>>,
    with_all_events: OnceCell<Derived<Cow<'a, Stacks>>>,
}

/// Stacks, and those of them that may never have happened.
pub struct Judged<'a> {
    pub stacks: Cow<'a, Stacks>,
    /// Present if they were reconstructed just now. Otherwise their frames tell.
    pub is_uncertain: Option<IdVec<StackId, bool>>,
}

impl<'a> BodyStacks<'a> {
    pub fn of(profile: &'a Profile) -> Sides<Self> {
        let shared = Rc::default();
        let side = |body, position| Self {
            profile,
            body,
            totals: OnceCell::new(),
            unmarked: OnceCell::new(),
            reconstructions: Rc::clone(&shared),
            position,
            bounds: OnceLock::new(),
            with_all_events: OnceCell::new(),
        };
        let before_base = usize::from(recorded(&profile.body).is_err());
        Sides {
            current: side(&profile.body, 0),
            base: profile.base.as_ref().map(|base| side(base, before_base)),
        }
    }

    /// The total of each event in this body alone.
    pub fn totals(&self) -> &[Cost] {
        self.totals.get_or_init(|| self.body.totals(self.profile.events.len()))
    }

    /// Present for a graph whose recursive calls may be counted many times.
    pub fn unmarked_recursion(&self) -> Option<&UnmarkedRecursion> {
        let graph = self.recorded().err()?;
        self.unmarked.get_or_init(|| UnmarkedRecursion::of(self.profile, graph)).as_ref()
    }

    /// The stacks that the input had, or else the graph that they must be inferred from.
    pub fn recorded(&self) -> Result<&'a Stacks, &'a CallGraph> {
        recorded(self.body)
    }

    pub fn with_all_events(&self) -> Result<&Derived<Cow<'a, Stacks>>> {
        cached(&self.with_all_events, || {
            let Derived { value, remarks } = self.in_detail(Detail::finest)?;
            Ok(Derived { value: value.stacks, remarks })
        })
    }

    /// The same stacks, with no lines or addresses where leaving those out saves time.
    pub fn by_function(&self) -> Result<Derived<Judged<'a>>> {
        self.in_detail(|graph| {
            if graph.inline_chains.is_empty() { Detail::Function } else { Detail::finest(graph) }
        })
    }

    pub(super) fn in_detail(
        &self,
        detail: fn(&CallGraph) -> Detail,
    ) -> Result<Derived<Judged<'a>>> {
        let graph = match self.recorded() {
            Ok(stacks) => {
                return Ok(Derived::exact(Judged {
                    stacks: Cow::Borrowed(stacks),
                    is_uncertain: None,
                }));
            }
            Err(graph) => graph,
        };
        let (symbols, detail) = (&self.profile.symbols, detail(graph));
        let is_large = graph.calls().nth(CALLS_FOR_THREADS).is_some();
        let first_event = self.first_event();
        let new_bounds =
            || Arc::new(Bounds::new(symbols, graph, &first_event, Direction::FromRoots));
        let cache = &self.bounds;
        let (found, bounds) =
            parallel::join(is_large, || self.reconstruction(), || cache.get_or_init(new_bounds));
        let found = found?;
        let judge = || -> Result<_> {
            let stacks = to_stacks(symbols, graph, &found.parts, &found.scale, detail)?;
            Ok((certainty(symbols, bounds, &stacks, &first_event), stacks))
        };
        let events = &self.profile.events;
        let (judged, deviation) = parallel::join(is_large, judge, || found.deviation(events));
        let (certainty, stacks) = judged?;

        let mut remarks = Remarks::default();
        if graph.calls().next().is_some() {
            let nodes = || graph.nodes.iter().map(|(_, node)| node);
            remarks.caveat(Caveat::Reconstructed(Inference {
                deviation,
                uncertain_percent: (certainty.uncertain_share * 100.0).ceil() as u8,
                has_merged_functions: nodes().any(|node| node.variant.is_some()),
                has_unmarked_cycles: self
                    .unmarked_recursion()
                    .is_some_and(|it| it.is_upper_bound.contains(&true)),
                lacks_contexts: graph.allows_contexts
                    && nodes().all(|node| node.context == TextId::EMPTY),
                is_filtered: false,
            }));
        }
        if detail == Detail::Line {
            remarks.caveat(Caveat::AddressesDropped(MAX_EXACT_SITES));
        }
        let value =
            Judged { stacks: Cow::Owned(stacks), is_uncertain: Some(certainty.is_uncertain) };
        Ok(Derived { value, remarks })
    }

    /// What the graph forces of its stacks, where those are reconstructed and no cost is negative.
    pub fn bounds(&self, metric: &Metric, direction: Direction) -> Option<Arc<Bounds>> {
        match self.bounds.get() {
            Some(known) if direction == Direction::FromRoots && *metric == self.first_event() => {
                Some(known.clone())
            }
            _ => Bounds::of_body(&self.profile.symbols, self.body, metric, direction).map(Arc::new),
        }
    }

    fn first_event(&self) -> Metric {
        self.profile.metrics().next().expect("a profile has an event")
    }

    fn reconstruction(&self) -> Result<&Reconstruction> {
        let all = cached(&self.reconstructions, || {
            let graphs: Vec<_> =
                self.profile.bodies().filter_map(|body| recorded(body).err()).collect();
            match graphs[..] {
                [current, base] => reconstruct_both(self.profile, [current, base]).map(Vec::from),
                _ => graphs.iter().map(|graph| reconstruct(self.profile, graph)).collect(),
            }
        });
        Ok(&all?[self.position])
    }
}

fn recorded(body: &Body) -> Result<&Stacks, &CallGraph> {
    match body {
        Body::Stacks(stacks) => Ok(stacks),
        Body::Graph(graph) => graph.exact_stacks.as_ref().ok_or(graph),
    }
}
