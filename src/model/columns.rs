//! Choosing and ordering a profile's events.

use crate::error::Result;
use crate::model::{Body, Cost, Metric, Profile, Rows, Stacks, Tally};

/// Keeps the events in these columns, in this order, and the derived events that need no others.
pub fn keep_events(profile: &mut Profile, columns: &[usize]) -> Result<()> {
    if columns.iter().copied().eq(0..profile.events.len()) {
        return Ok(());
    }
    profile.events = columns.iter().map(|&column| profile.events[column].clone()).collect();
    let moved = |&(old, factor): &(usize, Cost)| {
        Some((columns.iter().position(|&column| column == old)?, factor))
    };
    let derived = std::mem::take(&mut profile.derived).into_iter();
    profile.derived = derived
        .filter_map(|old| {
            Some(Metric { terms: old.terms.iter().map(moved).collect::<Option<_>>()?, ..old })
        })
        .collect();
    if !profile.metrics().any(|metric| Some(metric.event.name) == profile.main_event) {
        profile.main_event = None;
    }
    rewrite_costs(&mut profile.body, || {
        |costs: &[Cost]| {
            columns.iter().map(|&column| costs.get(column).copied().unwrap_or(0)).collect()
        }
    })
}

/// Replaces every row of costs. Self costs, calls and exact stacks each get a rewriter of their own.
pub fn rewrite_costs<R: FnMut(&[Cost]) -> Vec<Cost>>(
    body: &mut Body,
    new_rewriter: impl Fn() -> R,
) -> Result<()> {
    let rewrite_stacks = |stacks: &mut Stacks| {
        let (mut rewrite, mut samples) = (new_rewriter(), Tally::default());
        stacks
            .rows()
            .iter()
            .try_for_each(|(&sample, costs)| samples.add(sample, &rewrite(costs)).map(drop))?;
        stacks.samples = samples;
        Ok(())
    };
    match body {
        Body::Stacks(stacks) => rewrite_stacks(stacks),
        Body::Graph(graph) => {
            let (mut of_costs, mut of_calls) = (new_rewriter(), new_rewriter());
            for part in &mut graph.parts {
                part.costs = rewritten(&part.costs, &mut of_costs)?;
                part.calls = rewritten(&part.calls, &mut of_calls)?;
                part.summary = None;
            }
            graph.exact_stacks.as_mut().map_or(Ok(()), rewrite_stacks)
        }
    }
}

fn rewritten<K: Copy>(
    rows: &Rows<K>,
    rewrite: &mut impl FnMut(&[Cost]) -> Vec<Cost>,
) -> Result<Rows<K>> {
    let mut new = Rows::default();
    rows.iter().try_for_each(|(&key, costs)| new.push(key, &rewrite(costs)))?;
    Ok(new)
}
