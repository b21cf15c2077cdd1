//! The processes and threads that the page lets one choose.

use std::cmp::Reverse;
use std::hash::Hash;

use indexmap::IndexMap;

use crate::error::Result;
use crate::io::printable;
use crate::model::{Body, CallGraph, Metric, Origin, Profile, Stacks, TextId};

/// Origins that are chosen together.
pub struct Group {
    pub label: String,
    /// The [numbers](Origins::number) of its origins, the costliest first.
    pub members: Vec<u32>,
    /// Its part of the whole cost.
    pub share: f64,
}

/// Each list has the costliest first, and is empty if there is nothing to choose from.
pub struct Origins {
    /// The magnitude of each origin's cost, the largest first.
    sizes: IndexMap<Origin, u128>,
    pub processes: Vec<Group>,
    pub threads: Vec<Group>,
}

/// What tells a process or a thread from others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Id(i64),
    Name(TextId),
}

impl Origins {
    pub fn of(profile: &Profile, metric: &Metric) -> Self {
        let mut origins =
            Self { sizes: sizes(profile, metric), processes: Vec::new(), threads: Vec::new() };
        let text = |name: TextId| printable(&profile.symbols.texts[name]);
        let label = |key, name: TextId, kind: &str| match key {
            Key::Id(id) if name == TextId::EMPTY => format!("{kind} {id}"),
            Key::Id(id) => format!("{} ({kind} {id})", text(name)),
            Key::Name(TextId::EMPTY) => "(unknown)".to_owned(),
            Key::Name(name) => text(name).into_owned(),
        };
        // Ids differ from run to run, except for the numbers that Valgrind gives to threads.
        let is_one_run = profile.base.is_none();
        let are_graphs = profile.bodies().all(|body| matches!(body, Body::Graph(_)));
        let key = |id: Option<i64>, name, goes_by_id: bool| match id {
            Some(id) if goes_by_id => Key::Id(id),
            _ => Key::Name(name),
        };

        let processes = origins.groups(
            |it| key(it.pid, it.process_name(), is_one_run),
            |key, members| label(key, members[0].process_name(), "pid"),
        );
        // The sides of a difference may be two programs, which is no reason to choose one.
        if processes.len() > 1 && (is_one_run || !are_graphs) {
            origins.processes = processes;
        }
        let threads = origins.groups(
            |it| key(it.thread, it.command(), is_one_run || are_graphs),
            |key, members| label(key, members[0].own_name(), "thread"),
        );
        if threads.len() > 1 && origins.sizes.keys().any(|origin| origin.thread.is_some()) {
            if is_one_run && !are_graphs {
                origins.threads = origins.pools(profile);
            }
            origins.threads.extend(threads);
        }
        origins
    }

    pub fn has_choices(&self) -> bool {
        !self.processes.is_empty() || !self.threads.is_empty()
    }

    /// Keeps so many processes and threads. Returns whether there were more.
    pub fn truncate(&mut self, most: usize) -> bool {
        let has_more = self.processes.len().max(self.threads.len()) > most;
        self.processes.truncate(most);
        self.threads.truncate(most);
        has_more
    }

    /// An origin with no cost has none.
    pub fn number(&self, origin: &Origin) -> Option<u32> {
        self.sizes.get_index_of(origin).map(|number| number as u32)
    }

    /// Gives a copy of a profile the bodies that choosing a group leaves of it.
    pub fn narrow(&self, whole: &Profile, group: &Group, copy: &mut Profile) -> Result<()> {
        let is_chosen = |it: &Origin| self.number(it).is_some_and(|it| group.members.contains(&it));
        for (body, narrowed) in whole.bodies().zip(copy.bodies_mut()) {
            *narrowed = match body {
                Body::Graph(graph) if graph.parts.iter().all(|part| is_chosen(&part.origin)) => {
                    body.clone()
                }
                Body::Graph(graph) => {
                    let parts = graph.parts.iter().filter(|part| is_chosen(&part.origin));
                    let parts: Vec<_> = parts.cloned().collect();
                    Body::Graph(CallGraph {
                        nodes: graph.nodes.clone(),
                        exact_stacks: parts.is_empty().then(Stacks::default),
                        parts,
                        allows_contexts: graph.allows_contexts,
                        inline_chains: graph.inline_chains.clone(),
                    })
                }
                Body::Stacks(stacks) => {
                    let (mut stacks, is_chosen) = (stacks.clone(), stacks.origins.map(is_chosen));
                    stacks.move_samples(|_, sample| is_chosen[sample.origin].then_some(sample))?;
                    Body::Stacks(stacks)
                }
            };
        }
        Ok(())
    }

    /// The threads that share a name, unless all do.
    fn pools(&self, profile: &Profile) -> Vec<Group> {
        let mut pools = self.groups(Origin::command, |name, members| {
            let mut threads: Vec<_> = members.iter().map(|origin| origin.thread).collect();
            threads.sort_unstable();
            threads.dedup();
            if threads.len() < 2 || name == TextId::EMPTY || members.len() == self.sizes.len() {
                return String::new();
            }
            format!("{} ({} threads)", printable(&profile.symbols.texts[name]), threads.len())
        });
        pools.retain(|pool| !pool.label.is_empty());
        pools
    }

    fn groups<K: Copy + Eq + Hash>(
        &self,
        key_of: impl Fn(&Origin) -> K,
        label: impl Fn(K, &[Origin]) -> String,
    ) -> Vec<Group> {
        let mut members = IndexMap::<K, Vec<Origin>>::new();
        self.sizes.keys().for_each(|it| members.entry(key_of(it)).or_default().push(*it));
        let total = self.sizes.values().sum::<u128>().max(1) as f64;
        let group = |(&key, origins): (&K, &Vec<Origin>)| Group {
            label: label(key, origins),
            members: origins.iter().filter_map(|origin| self.number(origin)).collect(),
            share: origins.iter().map(|origin| self.sizes[origin]).sum::<u128>() as f64 / total,
        };
        let mut groups: Vec<_> = members.iter().map(group).collect();
        groups.sort_by(|a, b| b.share.total_cmp(&a.share));
        groups
    }
}

fn sizes(profile: &Profile, metric: &Metric) -> IndexMap<Origin, u128> {
    let size = |costs| u128::from(metric.of(costs).unsigned_abs());
    let mut sizes = IndexMap::<Origin, u128>::new();
    for body in profile.bodies() {
        match body {
            Body::Graph(graph) => {
                for part in &graph.parts {
                    let costs = part.costs.iter().map(|(_, costs)| size(costs));
                    *sizes.entry(part.origin).or_default() += costs.sum::<u128>();
                }
            }
            Body::Stacks(stacks) => {
                let mut sums = stacks.origins.map(|_| None);
                for (sample, costs) in stacks.rows().iter() {
                    *sums[sample.origin].get_or_insert(0) += size(costs);
                }
                for (id, &origin) in stacks.origins.iter() {
                    if let Some(sum) = sums[id] {
                        *sizes.entry(origin).or_default() += sum;
                    }
                }
            }
        }
    }
    sizes.sort_by_cached_key(|_, &size| Reverse(size));
    sizes
}
