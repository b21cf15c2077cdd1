//! Weighting paths so that each feature gets its share, and otherwise changing them least.
//!
//! This is the maximum entropy problem. Each feature has a parameter, a path's score is the sum over
//! its features, and a choice's weight is divided among its paths in proportion to `prior * e^score`.
//! The parameters minimise a convex function whose gradient is each feature's excess over its target.

use std::collections::VecDeque;
use std::ops::{AddAssign, Range};

use crate::model::{Groups, Id, typed_id};

typed_id!(Depth);

/// Keeps parameters finite when a target cannot be met.
const FIRST_RIDGE: f64 = 2e-4;
const RIDGE_FADE: f64 = 0.3;
/// Small problems are solved to this error, which makes costs in the millions exact.
const EXACT: f64 = 1e-9;
/// Once this many tree nodes have been visited, an error that is `close` is enough.
const PATIENT_WORK: usize = 20_000;
/// It also ends if the error is this many times that, and has fallen too little in so many iterations.
const FAR: f64 = 8.0;
const PATIENCE: usize = 6;
const LEAST_PROGRESS: f64 = 0.8;
const MAX_ITERATIONS: usize = 100;

const LEAST_VARIANCE: f64 = 0.002;
/// How many past steps L-BFGS estimates curvature from.
const HISTORY: usize = 12;

/// A node in a tree of feature sets: its parent's set and one more feature. Node 0 is the empty set.
#[derive(Clone, Copy, Default)]
pub struct Trait {
    pub parent: u32,
    pub feature: u32,
}

/// What a candidate path ends up with.
#[derive(Clone, Copy, Default)]
pub struct Fitted {
    /// Its part of its choice.
    pub share: f64,
    pub score: f64,
}

pub struct Solution {
    /// For each candidate, in the order they were added.
    pub fitted: Vec<Fitted>,
    /// What each feature gets beyond its target.
    pub excess: Vec<f64>,
    /// The largest distance from a target, of one feature or of exclusive ones together.
    pub error: f64,
}

pub struct Problem<'a> {
    all_traits: &'a [Trait],
    targets: &'a [f64],
    fixed: Vec<f64>,
    /// The weight of each choice and its range in `candidates`.
    choices: Vec<(f64, Range<usize>)>,
    /// A node of the tree, and a prior.
    candidates: Vec<(u32, f64)>,
}

impl<'a> Problem<'a> {
    pub fn new(all_traits: &'a [Trait], targets: &'a [f64]) -> Self {
        let fixed = vec![0.0; all_traits.len()];
        Self { all_traits, targets, fixed, choices: Vec::new(), candidates: Vec::new() }
    }

    /// Adds weight that has only one path.
    pub fn add_fixed(&mut self, node: u32, weight: f64) {
        self.fixed[node as usize] += weight;
    }

    pub fn add_choice(&mut self, weight: f64, candidates: impl Iterator<Item = (u32, f64)>) {
        let start = self.candidates.len();
        self.candidates.extend(candidates);
        self.choices.push((weight, start..self.candidates.len()));
    }

    /// Every path has just one of the features that are exclusive, and their errors may add up.
    pub fn solve(mut self, close: f64, is_exclusive: impl Fn(usize) -> bool) -> Solution {
        let mut met = vec![0.0; self.targets.len()];
        sum_by_feature(self.all_traits, &mut self.fixed, &mut met);
        let (traits, features) = self.prune();
        let mut objective = Objective {
            targets: features.iter().map(|&feature| self.targets[feature] - met[feature]).collect(),
            is_exclusive: features.iter().map(|&feature| is_exclusive(feature)).collect(),
            by_node: vec![0.0; traits.len()],
            traits,
            fitted: vec![Fitted::default(); self.candidates.len()],
            problem: &self,
        };
        // With no ridge, the gradient is the excess.
        let parameters = objective.minimise(close);
        let Point { gradient, error, .. } = objective.evaluate(parameters, 0.0);
        // No choice changes the excess of a feature that no candidate has.
        let mut excess = difference(&met, self.targets);
        features.iter().zip(gradient).for_each(|(&feature, slope)| excess[feature] = slope);
        Solution { fitted: objective.fitted, error: error.max(largest(&excess)), excess }
    }

    /// The part of the tree that candidates are on, and the features that occur in it. It is
    /// renumbered level by level, so that no pass over it waits for the node just before.
    fn prune(&mut self) -> (Vec<Trait>, Vec<usize>) {
        const UNUSED: u32 = u32::MAX;
        let mut moved = vec![UNUSED; self.all_traits.len()];
        self.candidates.iter().for_each(|&(node, _)| moved[node as usize] = 0);
        for (node, link) in self.all_traits.iter().enumerate().rev() {
            moved[link.parent as usize] &= moved[node];
        }
        let (mut traits, mut features) = (vec![Trait::default()], Vec::new());
        let mut moved_features = vec![UNUSED; self.targets.len()];
        let used = (1..self.all_traits.len()).filter(|&node| moved[node] != UNUSED);
        let mut depths = vec![0; self.all_traits.len()];
        let with_depth = |node: usize| {
            depths[node] = depths[self.all_traits[node].parent as usize] + 1;
            (Depth::from_index(depths[node]), node)
        };
        // No set has a feature twice.
        let levels = Groups::new(self.targets.len() + 1, used.map(with_depth));
        for &node in levels.ids().flat_map(|depth| &levels[depth]) {
            let link = self.all_traits[node];
            let feature = &mut moved_features[link.feature as usize];
            if *feature == UNUSED {
                *feature = features.len() as u32;
                features.push(link.feature as usize);
            }
            moved[node] = traits.len() as u32;
            traits.push(Trait { parent: moved[link.parent as usize], feature: *feature });
        }
        self.candidates.iter_mut().for_each(|(node, _)| *node = moved[*node as usize]);
        (traits, features)
    }
}

/// Adds the weight on each node, and on all below it, to that node's feature.
fn sum_by_feature<T: AddAssign + Copy>(traits: &[Trait], weights: &mut [T], sums: &mut [T]) {
    for (node, link) in traits.iter().enumerate().skip(1).rev() {
        let weight = weights[node];
        weights[link.parent as usize] += weight;
        sums[link.feature as usize] += weight;
    }
}

struct Objective<'a> {
    problem: &'a Problem<'a>,
    traits: Vec<Trait>,
    targets: Vec<f64>,
    is_exclusive: Vec<bool>,
    by_node: Vec<f64>,
    fitted: Vec<Fitted>,
}

/// Parameters, with the objective's value and gradient there.
struct Point {
    at: Vec<f64>,
    value: f64,
    gradient: Vec<f64>,
    /// The largest distance from a target, of one feature or of exclusive ones together.
    error: f64,
}

/// Past steps, newest first, each with the change in gradient that it brought.
type History = VecDeque<(Vec<f64>, Vec<f64>)>;

impl Objective<'_> {
    /// Leaves the candidates' shares for these parameters in `fitted`.
    fn evaluate(&mut self, at: Vec<f64>, ridge: f64) -> Point {
        let Self { problem, traits, by_node, .. } = self;
        by_node[0] = 0.0;
        for (node, link) in traits.iter().enumerate().skip(1) {
            by_node[node] = by_node[link.parent as usize] + at[link.feature as usize];
        }
        let mut value = ridge / 2.0 * dot(&at, &at) - dot(&at, &self.targets);
        for (weight, range) in &problem.choices {
            let (candidates, fitted) =
                (&problem.candidates[range.clone()], &mut self.fitted[range.clone()]);
            let highest =
                candidates.iter().map(|&(node, _)| by_node[node as usize]).fold(f64::MIN, f64::max);
            for (fitted, &(node, prior)) in fitted.iter_mut().zip(candidates) {
                let score = by_node[node as usize];
                *fitted = Fitted { share: prior * (score - highest).exp(), score };
            }
            let sum: f64 = fitted.iter().map(|fitted| fitted.share).sum();
            fitted.iter_mut().for_each(|fitted| fitted.share /= sum);
            value += weight * (highest + sum.ln());
        }

        by_node.fill(0.0);
        for (weight, range) in &problem.choices {
            for (&(node, _), fitted) in
                problem.candidates[range.clone()].iter().zip(&self.fitted[range.clone()])
            {
                by_node[node as usize] += weight * fitted.share;
            }
        }
        let mut excess: Vec<_> = self.targets.iter().map(|target| -target).collect();
        sum_by_feature(traits, by_node, &mut excess);
        let gradient = excess.iter().zip(&at).map(|(excess, at)| excess + ridge * at).collect();
        let exclusive =
            excess.iter().zip(&self.is_exclusive).filter(|(_, is_exclusive)| **is_exclusive);
        let added = exclusive.map(|(excess, _)| excess * excess).sum::<f64>().sqrt();
        Point { at, value, gradient, error: largest(&excess).max(added) }
    }

    /// Minimises under an ever weaker ridge. Returns the parameters with the least error that it met.
    fn minimise(&mut self, close: f64) -> Vec<f64> {
        let mut ridge = FIRST_RIDGE;
        let mut point = self.evaluate(vec![0.0; self.targets.len()], ridge);
        let mut best = (point.error, point.at.clone());
        let mut history = History::new();
        // The inverse of about each feature's variance, which is the curvature along it.
        let scales: Vec<_> = self
            .targets
            .iter()
            .map(|share| 1.0 / ((share * (1.0 - share)).max(0.0) + LEAST_VARIANCE))
            .collect();
        let mut errors = Vec::new();
        for iteration in 0..MAX_ITERATIONS {
            errors.push(best.0);
            let is_stuck = iteration >= PATIENCE
                && best.0 > close * FAR
                && best.0 > errors[iteration - PATIENCE] * LEAST_PROGRESS;
            let is_hurried = (iteration + 1) * self.traits.len() >= PATIENT_WORK;
            if best.0 < EXACT || (is_hurried && (best.0 < close || is_stuck)) {
                break;
            }
            // The ridge is what holds the error up once the gradient is well below it.
            if largest(&point.gradient) < point.error / 2.0 {
                ridge *= RIDGE_FADE;
                point = self.evaluate(point.at, ridge);
            }
            let direction = descent(&point.gradient, &history, &scales);
            let Some(next) = self.search_along(&point, &direction, ridge) else { break };
            let (step, change) =
                (difference(&next.at, &point.at), difference(&next.gradient, &point.gradient));
            if dot(&step, &change) > 0.0 {
                history.push_front((step, change));
                history.truncate(HISTORY);
            }
            point = next;
            if point.error < best.0 {
                best = (point.error, point.at.clone());
            }
        }
        best.1
    }

    /// A point along `direction` that is clearly lower, if rounding lets one be found.
    fn search_along(&mut self, from: &Point, direction: &[f64], ridge: f64) -> Option<Point> {
        let slope = dot(&from.gradient, direction);
        (0..20).map(|halvings| 0.5f64.powi(halvings)).find_map(|length| {
            let point = self.evaluate(
                from.at.iter().zip(direction).map(|(at, way)| at + length * way).collect(),
                ridge,
            );
            (point.value < from.value + 1e-4 * length * slope).then_some(point)
        })
    }
}

/// The quasi-Newton direction, from past steps and the changes in gradient that they brought.
fn descent(gradient: &[f64], newest_first: &History, scales: &[f64]) -> Vec<f64> {
    let mut direction: Vec<_> = gradient.iter().map(|slope| -slope).collect();
    let add = |sum: &mut [f64], factor: f64, term: &[f64]| {
        sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += factor * term)
    };
    let mut factors = Vec::new();
    for (step, change) in newest_first {
        let curvature = dot(step, change);
        let factor = dot(step, &direction) / curvature;
        add(&mut direction, -factor, change);
        factors.push((factor, curvature));
    }
    let overall = newest_first.front().map_or(0.1, |(step, change)| {
        dot(step, change)
            / change.iter().zip(scales).map(|(change, scale)| change * change * scale).sum::<f64>()
    });
    direction.iter_mut().zip(scales).for_each(|(way, scale)| *way *= overall * scale);
    for ((step, change), (factor, curvature)) in newest_first.iter().zip(factors).rev() {
        let correction = factor - dot(change, &direction) / curvature;
        add(&mut direction, correction, step);
    }
    direction
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    // With one sum, each addition would wait for the last.
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let add = |sums: [f64; 4], (a, b): (&[f64; 4], &[f64; 4])| {
        std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane])
    };
    let sums = a_chunks.iter().zip(b_chunks).fold([0.0; 4], add);
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |largest, value| value.abs().max(largest))
}
