//! From a hypothesis for each site to each caller's part of its cost and calls.

use super::arrival::Arrival;
use super::callers::{ByCaller, Callers, MAX_CALLERS, normalise};
use super::expectation::Expectation;
use super::hypotheses::Candidate;
use super::question::{CallSite, Question};
use super::table::{Column, fit_columns};

const LEAST_SPREAD_OF_SELF_COST: f64 = 0.008;
const LEAST_GIVE: f64 = 0.05;
/// A caller that puts this much of its cost into one site makes one call there for each of its own.
const PASSED_ON: f64 = 0.9;

/// Each caller's part of a node's costs.
pub struct Answer {
    /// For each of the question's sites.
    pub sites: Vec<SiteAnswer>,
    pub others: ByCaller,
    pub own: ByCaller,
}

pub struct SiteAnswer {
    pub callers: Callers,
    /// What goes on to the callee from each caller.
    pub arrivals: [Arrival; MAX_CALLERS],
}

/// Moves the expected shares until each caller has its cost. The least certain move most.
pub fn share_out(question: &Question, chosen: &[&Candidate]) -> Answer {
    let (own, others) = (all_self_cost(question, chosen), Expectation::of_small_sites(question));
    let sites =
        question.sites.iter().zip(chosen).map(|(site, (_, expected))| (site.cost, expected));
    let outlets: Vec<_> = sites.chain([(question.others, &others), (question.own, &own)]).collect();
    let doubt =
        |&(cost, expected): &(f64, &Expectation)| expected.spread.powf(0.7) * cost.powf(0.3);
    let most_doubt = outlets.iter().map(doubt).fold(f64::MIN_POSITIVE, f64::max);
    let column = |outlet @ &(total, expected): &(f64, &Expectation)| Column {
        total,
        cells: expected.shares.map(|share| share * total),
        give: if expected.spread == 0.0 {
            0.0
        } else {
            (doubt(outlet) / most_doubt).max(LEAST_GIVE)
        },
    };
    let mut columns: Vec<_> = outlets.iter().map(column).collect();
    let costs: Vec<_> = question.callers.iter().map(|caller| caller.cost).collect();
    fit_columns(&mut columns, &costs);

    let of_cells: Vec<_> =
        columns.iter().zip(&outlets).map(|(column, it)| variances(column, it.1)).collect();
    let of_callers: ByCaller =
        std::array::from_fn(|caller| of_cells.iter().map(|it| it[caller]).sum());
    let answer = |(position, site): (usize, &CallSite)| {
        let (callers, cells) = (chosen[position].0.callers, &columns[position].cells);
        let (calls, exact) = calls_by_caller(question, site, chosen[position], cells);
        let mut arrivals = [Arrival::default(); MAX_CALLERS];
        for at in callers.iter() {
            let (caller, variance) = (&question.callers[at], of_cells[position][at]);
            let inherited = caller.error * cells[at] / caller.cost.max(1.0);
            // The caller's own cost is known, which settles a part of the doubt.
            let added = variance * (1.0 - variance / of_callers[at].max(1.0)).max(0.0);
            arrivals[at] = Arrival {
                edge: Some(site.edge),
                calls: calls[at],
                has_exact_calls: site.has_exact_calls()
                    && (callers.count() == 1 || exact.contains(at)),
                cost: cells[at],
                error: if callers.count() == 1 {
                    0.0
                } else {
                    (inherited * inherited + added / 2.0).sqrt()
                },
                relay: None,
            };
        }
        SiteAnswer { callers, arrivals }
    };
    Answer {
        sites: question.sites.iter().enumerate().map(answer).collect(),
        others: columns[chosen.len()].cells,
        own: columns[chosen.len() + 1].cells,
    }
}

/// The self cost, with the overhead of each site's calls where those calls are.
fn all_self_cost(question: &Question, chosen: &[&Candidate]) -> Expectation {
    let (own, overhead) = (Expectation::of_self_cost(question), question.overhead());
    let besides_sites = question.own_besides_sites();
    let mut shares = own.shares.map(|share| share * besides_sites);
    for (site, (_, expected)) in question.sites.iter().zip(chosen) {
        shares
            .iter_mut()
            .zip(expected.calls)
            .for_each(|(sum, calls)| *sum += overhead * site.calls * calls);
    }
    normalise(&mut shares);
    Expectation { shares, spread: own.spread.max(LEAST_SPREAD_OF_SELF_COST), ..own }
}

fn variances(column: &Column, expected: &Expectation) -> ByCaller {
    let shares = column.cells.map(|cell| cell / column.total.max(1.0));
    shares.map(|share| column.total.powi(2) * expected.spread * share * (1.0 - share).max(0.0))
}

/// Each caller's calls at a site, and those whose number follows from their own exact one.
fn calls_by_caller(
    question: &Question,
    site: &CallSite,
    candidate: &Candidate,
    costs: &ByCaller,
) -> (ByCaller, Callers) {
    let (hypothesis, expected) = candidate;
    let counted = || hypothesis.callers.iter().filter(|&it| question.callers[it].has_exact_calls);
    if let Some(multiple) = hypothesis.multiple {
        let mut calls = expected.calls.map(|share| share * site.calls);
        let is_multiple =
            |&at: &usize| (multiple * question.callers[at].calls - calls[at]).abs() < 0.5;
        let exact: Callers = counted().filter(is_multiple).collect();
        exact.iter().for_each(|at| calls[at] = calls[at].round());
        return (calls, exact);
    }
    let passing: Callers =
        counted().filter(|&at| costs[at] >= PASSED_ON * question.callers[at].cost).collect();
    let calls_of = |callers| question.sum(callers, |it| it.calls);
    let is_plausible = !question.is_recursive
        && passing != hypothesis.callers
        && calls_of(passing) < site.calls
        && site.calls <= 1.2 * calls_of(hypothesis.callers);
    let passing = if is_plausible { passing } else { Callers::default() };

    let mut shares = [0.0; MAX_CALLERS];
    for at in hypothesis.callers.without(passing).iter() {
        shares[at] = costs[at].powf(0.7) * expected.calls[at].powf(0.3);
    }
    normalise(&mut shares);
    let left = site.calls - calls_of(passing);
    let mut calls = shares.map(|share| share * left);
    passing.iter().for_each(|at| calls[at] = question.callers[at].calls);
    (calls, passing)
}
