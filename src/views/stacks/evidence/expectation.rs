//! How a cost is shared among some of a node's callers, as far as that cost alone tells.

use super::callers::{ByCaller, Callers, MAX_CALLERS, normalise};
use super::question::{CallSite, Question};

/// Below about this cost a call costs the same for every caller.
const SHORT_CALL: f64 = 150.0;
/// A share is a caller's cost to this power, times its count to the rest.
const WEIGHT_OF_COST: f64 = 0.6;

// The spread of shares whose counts are known, for short calls and for long ones.
const SHORT_SPREAD: f64 = 0.005;
const LONG_SPREAD: f64 = 0.1;
/// The spread of shares whose counts are not known.
const UNCOUNTED_SPREAD: f64 = 0.15;
const SMALL_SITES_SPREAD: f64 = 0.1;

#[derive(Clone, Copy)]
pub struct Expectation {
    /// Each caller's share of the calls.
    pub calls: ByCaller,
    /// Each caller's share of the cost.
    pub shares: ByCaller,
    /// The variance of a share `s` is this times `s (1 - s)`.
    pub spread: f64,
}

impl Expectation {
    /// `follows_counts` says that each of the callers has the calls in proportion to its own count.
    pub fn of_site(
        question: &Question,
        site: &CallSite,
        callers: Callers,
        follows_counts: bool,
    ) -> Self {
        Self::new(question, site.calls, site.cost, callers, follows_counts)
    }

    pub fn of_self_cost(question: &Question) -> Self {
        let cost = question.own_besides_sites();
        Self::new(question, question.calls(), cost, question.everyone(), !question.is_recursive)
    }

    pub fn of_small_sites(question: &Question) -> Self {
        let expected = Self::new(question, 0.0, question.others, question.everyone(), false);
        Self { spread: SMALL_SITES_SPREAD, ..expected }
    }

    fn new(
        question: &Question,
        count: f64,
        cost: f64,
        callers: Callers,
        follows_counts: bool,
    ) -> Self {
        let (mut calls, mut shares) = ([0.0; MAX_CALLERS], [0.0; MAX_CALLERS]);
        if callers.count() == 1 {
            (calls[callers.first()], shares[callers.first()]) = (1.0, 1.0);
            return Self { calls, shares, spread: 0.0 };
        }
        let per_call = cost / count.max(1.0);
        let variety = per_call / (per_call + SHORT_CALL);
        let by_cost = if follows_counts { WEIGHT_OF_COST * variety } else { WEIGHT_OF_COST };
        let counts_tell =
            !question.is_recursive && question.callers.iter().all(|it| it.calls > 0.0);
        for position in callers.iter() {
            let caller = &question.callers[position];
            let is_counted = caller.calls > 0.0;
            let weight = if counts_tell || (follows_counts && is_counted) {
                caller.calls
            } else {
                caller.cost
            };
            if weight > 0.0 {
                shares[position] = weight * (caller.cost / weight).powf(by_cost);
            }
            if !follows_counts && count > 0.0 && !question.is_recursive && is_counted {
                // A call hardly lies inside calls that are cheaper than it.
                let (each, all) = (caller.cost / caller.calls / per_call, caller.cost / per_call);
                shares[position] *= each.min(1.0).sqrt() * all.min(1.0);
            }
            calls[position] = if follows_counts { weight } else { shares[position] };
        }
        normalise(&mut calls);
        normalise(&mut shares);
        let spread = if follows_counts {
            SHORT_SPREAD + LONG_SPREAD * variety
        } else {
            UNCOUNTED_SPREAD + 1.0 / count.max(2.0)
        };
        Self { calls, shares, spread }
    }
}
