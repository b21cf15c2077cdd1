//! Answering a question: first the calls that are known to be passed on, and then the rest.

use super::arrival::Arrival;
use super::callers::Callers;
use super::counts::count_sums;
use super::hypotheses::candidates;
use super::question::Question;
use super::search::choose;
use super::shares::{Answer, share_out};

/// A caller's calls that go on at a site, both by their positions.
struct Relayed {
    caller: usize,
    site: usize,
    arrival: Arrival,
}

impl Question<'_> {
    pub fn answer(mut self) -> Answer {
        let relayed: Vec<_> =
            (0..self.callers.len()).filter_map(|caller| self.take_relayed(caller)).collect();
        let sums = count_sums(&self);
        let candidates: Vec<_> =
            self.sites.iter().map(|site| candidates(&self, &sums, site)).collect();
        let mut answer = share_out(&self, &choose(&self, &candidates));
        for Relayed { caller, site, arrival } in relayed {
            let site = &mut answer.sites[site];
            site.arrivals[caller] =
                Arrival { cost: arrival.cost + site.arrivals[caller].cost, ..arrival };
            site.callers = site.callers.with(Callers::only(caller));
        }
        answer
    }

    /// Strikes what a caller is known to pass on off both it and the site.
    fn take_relayed(&mut self, position: usize) -> Option<Relayed> {
        let (relays, caller) = (self.evidence.relays, &mut self.callers[position]);
        let leg = relays.leg(caller.relay.or_else(|| relays.after(caller.edge?))?);
        let (at, site) =
            self.sites.iter_mut().enumerate().find(|(_, site)| site.edge == leg.edge)?;
        let cost = site.cost.min(caller.cost * leg.kept);
        let arrival = Arrival { edge: Some(leg.edge), cost, relay: leg.next, ..*caller };
        (site.cost, site.calls) = (site.cost - cost, (site.calls - caller.calls).max(0.0));
        if site.possible.count() > 1 {
            site.possible = site.possible.without(Callers::only(position));
        }
        caller.cost -= cost;
        // How the overhead lies along a relay is not known.
        caller.error = caller.cost / 2.0;
        self.all_costs = &[];
        Some(Relayed { caller: position, site: at, arrival })
    }
}
