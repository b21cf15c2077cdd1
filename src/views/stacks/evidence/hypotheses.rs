//! Which of a node's callers may have made the calls at one of its sites, and how likely that is.

use super::callers::Callers;
use super::counts::CountSum;
use super::expectation::Expectation;
use super::question::{CallSite, Question};

const MAX_HYPOTHESES: usize = 14;
/// How many sets of callers are tried for an indirect call because their costs fit it.
const MAX_SETS_BY_COST: usize = 4;

const FEW_CALLS: f64 = 10.0;

// How likely each kind of hypothesis is, against a site's being shared by all callers.
const ONE_CALLER_OF_FEW: f64 = 0.25;
const ONE_CALLER_OF_MANY: f64 = 0.002;
const ONE_CALLER_OF_INDIRECT: f64 = 2.5;
/// Times the chance for one caller.
const A_GROUP: f64 = 1.2;
const A_SET_BY_COST: f64 = 0.5;
const EACH_FURTHER_CALLER: f64 = 0.4;
const A_COUNT_MATCHES: f64 = 0.3;
/// A single call has one caller, but what stands for a caller here may be wrong.
const ONE_CALL_IS_SHARED: f64 = 0.02;

/// The claim that a site's calls were all made for some of the callers.
#[derive(Clone, Copy)]
pub struct Hypothesis {
    pub callers: Callers,
    /// The calls that the site makes for each call of theirs, if its count follows theirs.
    pub multiple: Option<f64>,
    /// The chance of this claim together with the site's count, before costs are looked at.
    pub chance: f64,
}

/// A hypothesis, and the shares that it leads one to expect.
pub type Candidate = (Hypothesis, Expectation);

/// The likeliest hypotheses for a site. The first is that any caller may have made its calls.
pub fn candidates(question: &Question, sums: &[CountSum], site: &CallSite) -> Vec<Candidate> {
    // A count that nothing explains is as likely to have any of eight lengths.
    let unexplained = 1.0 / (site.calls.max(1.0) * 8.0);
    let shared = Expectation::of_site(question, site, site.possible, false);
    let weight_of = |callers: Callers| callers.iter().map(|it| shared.shares[it]).sum::<f64>();
    let exclusive = match site.is_indirect {
        true => ONE_CALLER_OF_INDIRECT,
        false if site.calls <= FEW_CALLS => ONE_CALLER_OF_FEW,
        false => ONE_CALLER_OF_MANY,
    };
    let mut all = Vec::new();
    let mut add = |callers: Callers, multiple, chance| {
        if callers.is_within(site.possible) && question.can_hold(callers, site) {
            all.push(Hypothesis { callers, multiple, chance });
        }
    };
    for caller in site.possible.iter() {
        let weight = shared.shares[caller];
        // A few calls fall to one caller by chance.
        let by_chance = if site.calls > 0.0 { weight.powf(site.calls - 1.0) } else { 0.0 };
        add(Callers::only(caller), None, unexplained * weight * (exclusive + by_chance));
    }
    for &group in &question.groups {
        let chance = unexplained * exclusive * A_GROUP * weight_of(group);
        add(group, None, chance / (question.groups.len() as f64).sqrt());
    }
    for set in sets_by_cost(question, site) {
        let chance = unexplained * A_SET_BY_COST * EACH_FURTHER_CALLER.powi(set.count() as i32 - 1);
        add(set, None, chance * weight_of(set));
    }
    for sum in sums.iter().filter(|_| site.calls > 0.0) {
        if let Some((multiple, chance)) = sum.explain(site, question.is_recursive) {
            add(sum.callers, Some(multiple), A_COUNT_MATCHES * sum.chance * chance);
        }
    }
    all.sort_by(|a, b| b.chance.total_cmp(&a.chance));

    let chance = unexplained * if site.calls == 1.0 { ONE_CALL_IS_SHARED } else { 1.0 };
    let mut best = vec![(Hypothesis { callers: site.possible, multiple: None, chance }, shared)];
    for next in all {
        if best.len() <= MAX_HYPOTHESES
            && best[1..].iter().all(|(it, _)| it.callers != next.callers)
        {
            best.push((
                next,
                Expectation::of_site(question, site, next.callers, next.multiple.is_some()),
            ));
        }
    }
    best
}

/// A caller tends to reach the same function through a pointer each time. These are the sets of
/// callers whose part in all indirect calls comes nearest to the cost of one.
fn sets_by_cost(question: &Question, site: &CallSite) -> Vec<Callers> {
    if !site.is_indirect {
        return Vec::new();
    }
    let mut sets = vec![(Callers::default(), 0.0)];
    let matters = |&caller: &usize| question.callers[caller].cost > site.cost * 0.02;
    for caller in site.possible.iter().filter(matters).take(8) {
        for position in 0..sets.len() {
            let (set, cost) = sets[position];
            sets.push((set.with(Callers::only(caller)), cost + question.callers[caller].cost));
        }
    }
    sets.retain(|(set, cost)| set.count() > 1 && *cost > 0.97 * site.cost);
    let all = question.sum(question.everyone(), |it| it.cost);
    let indirect: f64 = question.sites.iter().filter(|it| it.is_indirect).map(|it| it.cost).sum();
    let miss = |(set, cost): &(Callers, f64)| {
        (cost * indirect / all - site.cost).abs() * set.count() as f64
    };
    sets.sort_by(|a, b| miss(a).total_cmp(&miss(b)));
    sets.into_iter().take(MAX_SETS_BY_COST).map(|(set, _)| set).collect()
}
