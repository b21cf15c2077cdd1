//! Dividing the packets that reach a node among its calls and its self cost, exactly in every event.

use super::amounts::{Amounts, Scale, Slot, apportion, as_weight};
use super::evidence::{
    Answer, Arrival, Column, EVIDENT_SHARE, Evidence, MAX_CALLERS, MAX_SINGLE_CALLERS, MAX_SITES,
    Question, fit_columns, normalise,
};
use super::paths::{Packet, PathId, Paths};
use super::split::split;
use crate::model::{Cost, Id, NodeId, add_costs};
use crate::views::flow::EdgeId;
use crate::views::matrix::is_zero;

/// Where cost goes from a node: into a call, or else it is self cost.
pub type Outlet = Option<EdgeId>;

pub struct Divider<'a> {
    pub evidence: Evidence<'a>,
    pub scale: &'a Scale,
    pub node: NodeId,
    pub packets: &'a Amounts<Packet>,
    /// They have the same sum as the packets, in every event.
    pub outlets: &'a Amounts<Outlet>,
}

/// The packets that count as one caller.
type Members = Vec<Slot>;

/// A column of the table that is shared out.
#[derive(Clone, Copy)]
enum Target {
    Site(usize),
    SmallSites,
    Own,
}

/// Who made the calls at a node's large sites.
pub struct Verdict {
    callers: Vec<Members>,
    sites: Vec<Slot>,
    small_sites: Amounts<Outlet>,
    answer: Answer,
    /// For each caller, its costs in each [`Target`] one after another.
    table: Vec<Vec<Cost>>,
}

impl Divider<'_> {
    /// Nothing unless the node has large sites and callers to tell apart.
    pub fn weigh_evidence(&self, paths: &Paths) -> Option<Verdict> {
        if self.packets.keys.len() < 2 {
            return None;
        }
        let sites = self.large_sites();
        if sites.is_empty() {
            return None;
        }
        let callers = self.callers();
        (callers.len() >= 2).then(|| self.judge(paths, callers, sites))
    }

    /// Gives each piece with its costs.
    pub fn divide(&self, verdict: Option<Verdict>, mut give: impl FnMut(Piece, &[Cost])) {
        match verdict {
            Some(verdict) => self.by_verdict(&verdict, give),
            None => split(self.packets, self.outlets, self.scale, |packet, outlet, costs| {
                give(Piece { from: packet.path, outlet, arrival: None }, costs)
            }),
        }
    }

    /// The large packets, then the large calls among the rest, and last all others together.
    fn callers(&self) -> Vec<Members> {
        let mut ranked = self.scale.ranked(self.packets);
        let large = ranked.iter().take_while(|&&(_, size)| size >= EVIDENT_SHARE).count();
        let singles =
            if ranked.len() <= MAX_CALLERS { large } else { large.min(MAX_SINGLE_CALLERS) };
        let mut callers: Vec<Members> =
            ranked[..singles].iter().map(|&(slot, _)| vec![slot]).collect();

        let edge = |slot: Slot| self.packets.key(slot).arrival.edge;
        let rest = &mut ranked[singles..];
        rest.sort_by_cached_key(|&(slot, _)| edge(slot));
        let size = |run: &[(Slot, f64)]| run.iter().map(|&(_, size)| size).sum::<f64>();
        let mut runs: Vec<_> =
            rest.chunk_by(|a, b| edge(a.0) == edge(b.0)).map(|run| (size(run), run)).collect();
        runs.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut others = Members::new();
        for (size, run) in runs {
            let slots = run.iter().map(|&(slot, _)| slot);
            if size >= EVIDENT_SHARE && callers.len() + 1 < MAX_CALLERS {
                callers.push(slots.collect());
            } else {
                others.extend(slots);
            }
        }
        if !others.is_empty() {
            callers.push(others);
        }
        callers
    }

    fn large_sites(&self) -> Vec<Slot> {
        let large = self.scale.ranked_from(EVIDENT_SHARE, self.outlets).into_iter();
        let sites = large.map(|(slot, _)| slot).filter(|&slot| self.outlets.key(slot).is_some());
        sites.take(MAX_SITES).collect()
    }

    fn judge(&self, paths: &Paths, callers: Vec<Members>, sites: Vec<Slot>) -> Verdict {
        let width = self.scale.width();
        let sum = |members: &Members| {
            let mut sum = vec![0; width];
            members.iter().for_each(|&slot| add_costs(&mut sum, &self.packets.costs[slot]));
            sum
        };
        let rows: Vec<_> = callers.iter().map(sum).collect();
        let mut small_sites = Amounts::new(width);
        let (mut others, mut own) = (vec![0; width], vec![0; width]);
        for slot in self.outlets.slots().filter(|slot| !sites.contains(slot)) {
            let (outlet, costs) = (*self.outlets.key(slot), &self.outlets.costs[slot]);
            if outlet.is_some() {
                small_sites.push_with(outlet, costs);
            }
            add_costs(if outlet.is_some() { &mut others } else { &mut own }, costs);
        }
        let totals: Vec<&[Cost]> =
            sites.iter().map(|&slot| &self.outlets.costs[slot]).chain([&*others, &*own]).collect();

        let answer = self.ask(paths, &callers, &rows, &sites, &totals);
        let table = whole_shares(&answer, &rows, &totals);
        Verdict { callers, sites, small_sites, answer, table }
    }

    fn by_verdict(&self, verdict: &Verdict, mut give: impl FnMut(Piece, &[Cost])) {
        let (Verdict { callers, sites, small_sites, answer, table }, width) =
            (verdict, self.scale.width());
        let targets =
            || (0..sites.len()).map(Target::Site).chain([Target::SmallSites, Target::Own]);
        let (mut packets, mut outlets) = (Amounts::new(width), Amounts::new(width));
        let mut for_small_sites = Amounts::new(width);
        for (position, (members, shares)) in callers.iter().zip(table).enumerate() {
            packets.clear();
            for &slot in members {
                packets.push_with(self.packets.key(slot).path, &self.packets.costs[slot]);
            }
            outlets.clear();
            for (target, costs) in
                targets().zip(shares.chunks(width)).filter(|(_, costs)| !is_zero(costs))
            {
                outlets.push_with(target, costs);
            }
            split(&packets, &outlets, self.scale, |from, target, costs| match target {
                Target::Own => give(Piece { from, outlet: None, arrival: None }, costs),
                Target::SmallSites => for_small_sites.push_with(from, costs),
                Target::Site(site) => {
                    let arrival = &answer.sites[site].arrivals[position];
                    let is_known = members.len() == 1 && arrival.edge.is_some();
                    let outlet = *self.outlets.key(sites[site]);
                    give(Piece { from, outlet, arrival: is_known.then_some(arrival) }, costs);
                }
            });
        }
        split(&for_small_sites, small_sites, self.scale, |from, outlet, costs| {
            give(Piece { from, outlet, arrival: None }, costs)
        });
    }

    fn ask(
        &self,
        paths: &Paths,
        callers: &[Members],
        rows: &[Vec<Cost>],
        sites: &[Slot],
        totals: &[&[Cost]],
    ) -> Answer {
        let flow = self.evidence.flow;
        let arrival = |(members, costs): (&Members, &Vec<Cost>)| {
            let arrivals = members.iter().map(|&slot| self.packets.key(slot).arrival);
            Arrival { cost: costs[0] as f64, ..Arrival::together(arrivals) }
        };
        let path = |position: usize| -> Option<PathId> {
            if let [only] = callers[position][..] {
                Some(self.packets.key(only).path)
            } else {
                None
            }
        };
        let meeting =
            |one, other| Some(paths.trie.common_start(path(one)?, path(other)?).index() as u64);
        let mut question = Question::new(
            self.evidence,
            self.node,
            callers.iter().zip(rows).map(arrival).collect(),
            meeting,
        );
        question.all_costs = rows;
        for (&slot, costs) in sites.iter().zip(totals) {
            let edge = self.outlets.key(slot).expect("a site is a call");
            question.add_site(edge, flow.edges[edge].calls as f64, costs[0] as f64, |_| true);
        }
        (question.others, question.own) =
            (totals[sites.len()][0] as f64, totals[sites.len() + 1][0] as f64);
        question.answer()
    }
}

/// A part of a packet on its way to an outlet.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub from: PathId,
    pub outlet: Outlet,
    /// Missing where only its cost tells how many of the site's calls it has.
    pub arrival: Option<&'a Arrival>,
}

/// For each caller, its costs in each column one after another. They follow the answer, and add up
/// to both the rows and the columns.
fn whole_shares(answer: &Answer, rows: &[Vec<Cost>], totals: &[&[Cost]]) -> Vec<Vec<Cost>> {
    let width = totals[0].len();
    let of_sites = answer.sites.iter().map(|site| site.arrivals.map(|it| it.cost));
    let answered: Vec<_> = of_sites.chain([answer.others, answer.own]).collect();
    let support =
        |column: usize| answer.sites.get(column).map_or(rows.len(), |it| it.callers.count());
    // The last column takes what is left, so it is the one that is least likely to mind.
    let mut order: Vec<_> = (0..totals.len()).collect();
    order.sort_by_key(|&column| (support(column), totals[column][0]));

    let mut table = vec![vec![0; totals.len() * width]; rows.len()];
    for event in 0..width {
        let column = |(cells, totals): (&[f64; MAX_CALLERS], &&[Cost])| Column {
            total: totals[event] as f64,
            cells: *cells,
            give: 1.0,
        };
        let mut columns: Vec<_> = answered.iter().zip(totals).map(column).collect();
        let mut room: Vec<_> = rows.iter().map(|row| row[event]).collect();
        if event > 0 {
            fit_columns(&mut columns, &room.iter().map(|&cost| cost as f64).collect::<Vec<_>>());
        }
        for &position in &order {
            let mut cells = columns[position].cells;
            normalise(&mut cells);
            let mut left = totals[position][event];
            let mut give = |row: usize, amount: Cost, left: &mut Cost| {
                let amount = amount.min(room[row]);
                table[row][position * width + event] += amount;
                room[row] -= amount;
                *left -= amount;
            };
            for (row, share) in
                apportion(left, cells[..rows.len()].iter().map(|&it| as_weight(it))).enumerate()
            {
                give(row, share, &mut left);
            }
            let supported = (0..rows.len()).filter(|&row| cells[row] > 0.0);
            for row in supported.chain(0..rows.len()) {
                give(row, left, &mut left);
            }
        }
    }
    table
}
