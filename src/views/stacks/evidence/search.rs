//! Choosing a hypothesis for each of a node's sites, all together.
//!
//! A choice predicts each caller's cost, with some variance. The search keeps the choices that best
//! explain both the counts and those costs. Sharp predictions that come true beat vague ones, so
//! sites are tied to callers wherever the figures fit.

use super::arrival::Arrival;
use super::callers::{ByCaller, MAX_CALLERS};
use super::expectation::Expectation;
use super::hypotheses::Candidate;
use super::question::{CallSite, Question};

/// How many choices are kept from one site to the next.
const BEAM_WIDTH: usize = 5;
/// The spread of a site that has not been decided yet.
const UNDECIDED_SPREAD: f64 = 0.7;
/// As a part of a caller's cost, squared.
const LEAST_VARIANCE: f64 = 1e-5;

/// The mean and the variance of each caller's cost, and the part of the mean that is certain.
#[derive(Clone, Copy, Default)]
struct Prediction {
    mean: ByCaller,
    variance: ByCaller,
    least: ByCaller,
}

impl Prediction {
    /// `overhead` is the self cost that goes with the calls.
    fn of(cost: f64, overhead: f64, expected: &Expectation) -> Self {
        let mut prediction = Self::default();
        for (caller, (&share, &calls)) in expected.shares.iter().zip(&expected.calls).enumerate() {
            prediction.mean[caller] = cost * share + overhead * calls;
            prediction.variance[caller] =
                (cost + overhead).powi(2) * expected.spread * share * (1.0 - share);
            prediction.least[caller] = if share == 1.0 { cost } else { 0.0 };
        }
        prediction
    }

    #[inline]
    fn plus(mut self, other: &Self) -> Self {
        for caller in 0..MAX_CALLERS {
            self.mean[caller] += other.mean[caller];
            self.variance[caller] += other.variance[caller];
            self.least[caller] += other.least[caller];
        }
        self
    }
}

/// What a prediction is held against. The work on each caller is the same and has no branch, so
/// the processor does several at once.
struct Observed {
    /// 0 where there is no caller.
    inverse_cost: ByCaller,
    /// 1 for a caller, and 0 where there is none.
    presence: ByCaller,
    /// As a part of the cost, squared.
    variance: ByCaller,
    most: ByCaller,
    /// The last caller's cost follows from the others', so only this part of them are free.
    free_part: f64,
}

impl Observed {
    fn of(callers: &[Arrival]) -> Self {
        let mut observed = Self {
            inverse_cost: [0.0; MAX_CALLERS],
            presence: [0.0; MAX_CALLERS],
            variance: [1.0; MAX_CALLERS],
            most: [f64::INFINITY; MAX_CALLERS],
            free_part: 1.0 - 1.0 / callers.len() as f64,
        };
        for (position, caller) in callers.iter().enumerate() {
            let cost = caller.cost.max(1.0);
            observed.inverse_cost[position] = 1.0 / cost;
            observed.presence[position] = 1.0;
            observed.variance[position] = (caller.error / cost).powi(2) + LEAST_VARIANCE;
            observed.most[position] = caller.most();
        }
        observed
    }

    /// The logarithm of the likelihood of the callers' costs under the sum of two predictions.
    /// Student's distribution with three degrees of freedom forgives a large miss.
    #[inline]
    fn fit(&self, one: &Prediction, other: &Prediction) -> f64 {
        let exceeds = |caller: usize| one.least[caller] + other.least[caller] > self.most[caller];
        if (0..MAX_CALLERS).fold(false, |any, caller| any | exceeds(caller)) {
            return f64::NEG_INFINITY;
        }
        let factors: ByCaller = std::array::from_fn(|caller| {
            let inverse = self.inverse_cost[caller];
            let predicted = (one.variance[caller] + other.variance[caller]) * inverse * inverse;
            let variance = predicted + self.variance[caller];
            let miss = self.presence[caller] - (one.mean[caller] + other.mean[caller]) * inverse;
            let squared = (1.0 + miss * miss / (3.0 * variance)).powi(2);
            variance * squared * squared
        });
        -0.5 * factors.iter().product::<f64>().ln() * self.free_part
    }
}

/// Candidates for the first sites.
#[derive(Default)]
struct Choice<'a> {
    chosen: Vec<&'a Candidate>,
    prediction: Prediction,
    log_chance: f64,
}

/// One of each site's candidates, by a beam search from the costliest site on.
pub fn choose<'a>(question: &Question, candidates: &'a [Vec<Candidate>]) -> Vec<&'a Candidate> {
    let overhead = question.overhead();
    let predict = |site: &CallSite, expected: &Expectation| {
        Prediction::of(site.cost, overhead * site.calls, expected)
    };
    let own =
        Prediction::of(question.own_besides_sites(), 0.0, &Expectation::of_self_cost(question));
    let others = Prediction::of(question.others, 0.0, &Expectation::of_small_sites(question));
    // For the last site first, all that comes after it.
    let mut undecided = vec![own.plus(&others)];
    for (site, candidates) in question.sites.iter().zip(candidates).skip(1).rev() {
        let vague = Expectation { spread: UNDECIDED_SPREAD, ..candidates[0].1 };
        undecided.push(undecided[undecided.len() - 1].plus(&predict(site, &vague)));
    }

    let (observed, mut beam) = (Observed::of(&question.callers), vec![Choice::default()]);
    for ((site, candidates), later) in
        question.sites.iter().zip(candidates).zip(undecided.iter().rev())
    {
        let foresee = |it: &'a Candidate| (it, it.0.chance.ln(), predict(site, &it.1));
        let options: Vec<_> = candidates.iter().map(foresee).collect();
        // The best first, and of equals the earliest.
        let mut scored = Vec::<(f64, _, _)>::with_capacity(BEAM_WIDTH + 1);
        for choice in &beam {
            let so_far = choice.prediction.plus(later);
            for option @ (_, log_chance, prediction) in &options {
                let score = choice.log_chance + log_chance + observed.fit(&so_far, prediction);
                let beaten = scored.iter().rev().take_while(|it| it.0 < score).count();
                if scored.len() - beaten < BEAM_WIDTH {
                    scored.insert(scored.len() - beaten, (score, choice, option));
                    scored.truncate(BEAM_WIDTH);
                }
            }
        }
        let best =
            scored.into_iter().map(|(_, choice, (candidate, log_chance, prediction))| Choice {
                chosen: [&choice.chosen[..], &[*candidate]].concat(),
                prediction: choice.prediction.plus(prediction),
                log_chance: choice.log_chance + log_chance,
            });
        beam = best.collect();
    }
    beam.swap_remove(0).chosen
}
