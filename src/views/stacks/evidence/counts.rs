//! Matching the number of calls at a site with the numbers of its node's callers.

use super::callers::Callers;
use super::question::{CallSite, Question};

/// Every subset is tried of this many callers whose counts are exact.
const MAX_IN_SUBSETS: usize = 8;

// How likely a site is to belong to a kind of set, against its belonging to one caller.
const EACH_FURTHER_CALLER: f64 = 0.3;
const A_GROUP: f64 = 0.7;
const EVERYONE: f64 = 1.5;

// The chance of each way in which a site's count follows that of its callers.
const SAME: f64 = 0.8;
const MULTIPLE: f64 = 0.2;
const PROPORTIONAL: f64 = 0.02;
const NEARLY_SAME: f64 = 0.1;
const SAME_AS_GUESS: f64 = 0.5;

/// The number of calls from a set of callers.
pub struct CountSum {
    pub callers: Callers,
    calls: f64,
    /// The greatest common divisor of their counts, if the sum is exact.
    divisor: Option<u64>,
    /// The chance that a site belongs to this very set, given that it belongs to some.
    pub chance: f64,
}

/// The sums that are worth comparing with a site's count.
pub fn count_sums(question: &Question) -> Vec<CountSum> {
    let (callers, mut sums) = (&question.callers, Vec::<CountSum>::new());
    if question.calls() == 0.0 {
        return sums;
    }
    let exact = (0..callers.len()).filter(|&it| callers[it].has_exact_calls);
    let exact: Callers = exact.take(MAX_IN_SUBSETS).collect();
    for caller in exact.iter() {
        let (alone, earlier) =
            (CountSum::of(question, Callers::only(caller), true, 0.0), sums.len());
        sums.push(alone);
        for position in 0..earlier {
            sums.push(sums[position].plus(&sums[earlier]));
        }
    }
    let of_size =
        |size| EACH_FURTHER_CALLER.powi(size as i32 - 1) / combinations(callers.len(), size);
    let chances: Vec<_> = (0..=exact.count()).map(of_size).collect();
    sums.iter_mut().for_each(|sum| sum.chance = chances[sum.callers.count()]);
    let singles = question.everyone().without(exact).iter();
    let singles = singles.map(|it| (Callers::only(it), 1.0 / callers.len() as f64));
    let groups = question.groups.iter().map(|&it| (it, A_GROUP / question.groups.len() as f64));
    for (set, chance) in singles.chain(groups) {
        sums.push(CountSum::of(question, set, question.whole_calls.contains(&set), chance));
    }
    sums.push(CountSum::of(question, question.everyone(), question.has_exact_total, EVERYONE));
    sums.retain(|sum| sum.calls > 0.0);
    sums
}

impl CountSum {
    fn of(question: &Question, callers: Callers, is_exact: bool, chance: f64) -> Self {
        let arrivals = || callers.iter().map(|it| &question.callers[it]);
        let calls = question.sum(callers, |it| it.calls);
        let divisor = if arrivals().all(|it| it.has_exact_calls) {
            arrivals().map(|it| it.calls as u64).reduce(gcd)
        } else {
            is_exact.then_some(calls.round() as u64)
        };
        Self { callers, calls, divisor, chance }
    }

    fn plus(&self, other: &Self) -> Self {
        let divisor = self.divisor.zip(other.divisor).map(|(a, b)| gcd(a, b));
        Self {
            callers: self.callers.with(other.callers),
            calls: self.calls + other.calls,
            divisor,
            ..*self
        }
    }

    /// The multiple that a site's count is of this one, and the chance of that count if it is meant.
    pub fn explain(&self, site: &CallSite, is_recursive: bool) -> Option<(f64, f64)> {
        let multiple = (site.calls / self.calls).round().max(1.0);
        let miss = (site.calls - multiple * self.calls).abs();
        let divisor = self.divisor.filter(|_| site.has_exact_calls());
        if let Some(divisor) = divisor {
            if miss < 0.5 {
                let is_same = multiple == 1.0 && !is_recursive;
                return Some((
                    multiple,
                    if is_same { SAME } else { MULTIPLE / multiple.powf(1.3) },
                ));
            }
            // Callers that repeat the same work make calls in proportion to their counts.
            let parts = (self.calls / divisor.max(1) as f64).round();
            if parts > 1.0 && site.calls % parts == 0.0 {
                return Some((
                    site.calls / self.calls,
                    PROPORTIONAL * parts.min(100.0) / site.calls,
                ));
            }
        }
        // A loop's last round, or a call that fails, leaves a count a little off.
        let (chance, leeway) = match divisor {
            Some(_) => (NEARLY_SAME, 1.0 + 0.005 * self.calls),
            None => (SAME_AS_GUESS, 0.5 + 0.1 * self.calls),
        };
        let is_near = !is_recursive && multiple == 1.0 && miss < 3.0 * leeway;
        is_near.then(|| (1.0, chance * (-miss / leeway).exp() / (2.0 * leeway)))
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn combinations(of: usize, chosen: usize) -> f64 {
    (0..chosen).map(|taken| (of - taken) as f64 / (taken + 1) as f64).product()
}
