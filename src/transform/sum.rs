//! Adding profiles up, in memory that follows the distinct sites and stacks of the sum.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::mem::{Discriminant, discriminant};

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::events::{CommonEvents, disagreement};
use super::levels::{Dumps, has_peaks, leave_out_peaks};
use super::translate::Translation;
use crate::error::Result;
use crate::model::{
    Body, Call, CallGraph, Caveat, Cost, EventKind, FrameId, FunctionTotal, Inputs, Jump, Metadata,
    Origin, Part, Positions, Profile, Site, Stacks, Tally, TallyKey, TextId, Unit, overflow,
};
use crate::views::take_stacks;

/// The sum of the profiles added so far. Call graphs stay graphs unless stacks are added too.
#[derive(Default)]
pub struct Sum {
    /// Graphs and stacks are added up apart, so that their order does not decide which graphs are
    /// made into stacks together.
    by_shape: IndexMap<Discriminant<Body>, Subtotal>,
    /// For each event, the number of inputs whose main event it is.
    main_events: BTreeMap<String, usize>,
    /// The parts of graphs become one for each thread of each process, and not for each thread number.
    pub keeps_processes: bool,
    /// The event that the user asked for, which the sum must not leave out.
    pub wanted_event: Option<String>,
    dumps: Dumps,
}

#[derive(Default)]
struct Subtotal {
    /// The first input's name, and the sum. With one input, that is the input untouched.
    profile: Option<(String, Profile)>,
    /// The rows of all graphs, once there is more than one.
    rows: Option<GraphRows>,
    /// Whether any input so far has costs. Choosing a process leaves those of the others none.
    has_costs: bool,
    keeps_processes: bool,
}

impl Sum {
    /// Adds a profile, which `name` stands for in messages.
    pub fn add(&mut self, name: &str, mut addend: Profile) -> Result<()> {
        if has_costs(&addend) {
            self.dumps.add(name, &addend)?;
        } else {
            addend.metadata.dumped.clear();
        }
        let input = Inputs::only(self.main_events.values().sum());
        addend.symbols.inputs = addend.symbols.functions.map(|_| input);
        addend.stacks_mut().for_each(Stacks::settle_counts);
        let main = addend.main_event.as_ref().or(addend.events.first().map(|event| &event.name));
        *self.main_events.entry(main.cloned().unwrap_or_default()).or_default() += 1;
        let empty = Subtotal { keeps_processes: self.keeps_processes, ..Subtotal::default() };
        let subtotal = self.by_shape.entry(discriminant(&addend.body)).or_insert(empty);
        subtotal.add(name, addend, self.wanted_event.as_deref())
    }

    /// The sum, unless nothing was added. Its main event is that of most inputs, and of those that
    /// tie the first by name, so that their order does not matter.
    pub fn finish(self) -> Result<Option<Profile>> {
        let mut total = Subtotal::default();
        for subtotal in self.by_shape.into_values() {
            if let Some((name, profile)) = subtotal.finish()? {
                total.add(&name, profile, self.wanted_event.as_deref())?;
            }
        }
        let Some((_, mut sum)) = total.finish()? else { return Ok(None) };
        if self.main_events.values().sum::<usize>() > 1 {
            let kept =
                self.main_events.into_iter().filter(|(name, _)| sum.metric(Some(name)).is_ok());
            sum.main_event = kept.min_by_key(|&(_, inputs)| Reverse(inputs)).map(|(name, _)| name);
        }
        Ok(Some(sum))
    }
}

impl Subtotal {
    fn add(&mut self, name: &str, mut addend: Profile, wanted_event: Option<&str>) -> Result<()> {
        let adds_costs = has_costs(&addend);
        let both_have_costs = self.has_costs && adds_costs;
        self.has_costs |= adds_costs;
        let Some((first_name, sum)) = &mut self.profile else {
            self.profile = Some((name.to_owned(), addend));
            return Ok(());
        };

        if both_have_costs || has_peaks(sum) != has_peaks(&addend) {
            if has_peaks(sum) {
                put_back(self.rows.take(), sum)?;
            }
            leave_out_peaks(sum, wanted_event)?;
            leave_out_peaks(&mut addend, wanted_event)?;
        }
        let common = CommonEvents::of(sum, &mut addend);
        if !common.is_complete {
            return Err(disagreement((first_name, sum), (name, &addend)));
        }
        if !sum.keeps_rows(&common.of_first) {
            put_back(self.rows.take(), sum)?;
        }
        common.apply(sum, &mut addend)?;

        let are_differences = sum.base.is_some() || addend.base.is_some();
        if let (Body::Graph(graph), Body::Graph(more), false) =
            (&mut sum.body, &addend.body, are_differences)
        {
            let rows = match &mut self.rows {
                Some(rows) => rows,
                none => none.insert(GraphRows::take_from(graph, self.keeps_processes)?),
            };
            let translation = Translation::new(&addend.symbols, &mut sum.symbols);
            add_graph(graph, rows, more, &translation)?;
        } else {
            put_back(self.rows.take(), sum)?;
            let (mut stacks, more) = (take_stacks(sum)?, take_stacks(&mut addend)?);
            let translation = Translation::new(&addend.symbols, &mut sum.symbols);
            translation.add_stacks(&more.current, &mut stacks.current)?;
            if let Some(base) = &more.base {
                translation.add_stacks(base, stacks.base.get_or_insert_default())?;
            }
            stacks.put_into(sum);
        }
        add_facts(sum, addend);
        Ok(())
    }

    fn finish(self) -> Result<Option<(String, Profile)>> {
        let Some((name, mut sum)) = self.profile else { return Ok(None) };
        put_back(self.rows, &mut sum)?;
        Ok(Some((name, sum)))
    }
}

fn has_costs(profile: &Profile) -> bool {
    profile.bodies().any(|body| match body {
        Body::Graph(graph) => graph.costs().next().is_some(),
        Body::Stacks(stacks) => !stacks.rows().is_empty(),
    })
}

fn put_back(rows: Option<GraphRows>, sum: &mut Profile) -> Result<()> {
    if let (Some(rows), Body::Graph(graph)) = (rows, &mut sum.body) {
        graph.parts = rows.into_parts()?;
    }
    sum.check_totals()
}

/// Adds all that is neither a symbol nor a cost.
fn add_facts(sum: &mut Profile, addend: Profile) {
    if let (Some(sum), Some(addend)) = (&mut sum.data, addend.data) {
        sum.absorb(addend);
    }
    add_metadata(&mut sum.metadata, addend.metadata);
    sum.ending = sum.ending.max(addend.ending);
    sum.left_out = sum.left_out.and(addend.left_out);
    sum.remarks.append(addend.remarks);
    let levels = sum.events.iter().filter(|event| event.kind == EventKind::Level);
    if let Some(level) = levels.max_by_key(|event| event.unit == Unit::Bytes) {
        sum.remarks.caveat(Caveat::LevelsAdded(level.name.clone()));
    }
}

fn add_metadata(sum: &mut Metadata, addend: Metadata) {
    const MAX_COMMENTS: usize = 20;
    if sum.command != addend.command {
        sum.command.clear();
    }
    let starts = [sum.start_nanos, addend.start_nanos];
    sum.start_nanos = starts.into_iter().filter(|&start| start != 0).min().unwrap_or(0);
    sum.duration_nanos = sum.duration_nanos.saturating_add(addend.duration_nanos);
    sum.dumped.extend(addend.dumped);
    sum.lines_come_with_inlining &= addend.lines_come_with_inlining;
    for comment in addend.comments {
        if sum.comments.len() < MAX_COMMENTS && !sum.comments.contains(&comment) {
            sum.comments.push(comment);
        }
    }
}

fn add_graph(
    graph: &mut CallGraph,
    rows: &mut GraphRows,
    addend: &CallGraph,

    translation: &Translation,
) -> Result<()> {
    let frames = &translation.frames;
    let nodes = addend.nodes.map(|&node| graph.nodes.intern(translation.node(node)));
    graph.allows_contexts |= addend.allows_contexts;
    for part in &addend.parts {
        let origin = part.origin.map_texts(|text| translation.texts[text]);
        rows.add(part, origin, |site| Site { node: nodes[site.node], frame: frames[site.frame] })?;
    }
    let chain = |chain: &[FrameId]| chain.iter().map(|&frame| frames[frame]).collect();
    graph
        .inline_chains
        .extend(addend.inline_chains.iter().map(|(&frame, old)| (frames[frame], chain(old))));
    let add_exact = |(mut stacks, more): (Stacks, _)| {
        translation.add_stacks(more, &mut stacks).map(|()| stacks)
    };
    graph.exact_stacks =
        graph.exact_stacks.take().zip(addend.exact_stacks.as_ref()).map(add_exact).transpose()?;
    Ok(())
}

/// The parts of a sum in the making, one for each thread.
struct GraphRows {
    /// By process id, thread and name of the process.
    parts: BTreeMap<(Option<i64>, Option<i64>, TextId), PartRows>,
    keeps_processes: bool,
}

impl GraphRows {
    fn take_from(graph: &mut CallGraph, keeps_processes: bool) -> Result<Self> {
        let mut rows = Self { parts: BTreeMap::new(), keeps_processes };
        for part in std::mem::take(&mut graph.parts) {
            rows.add(&part, part.origin, |site| site)?;
        }
        Ok(rows)
    }

    fn add(&mut self, part: &Part, origin: Origin, moved: impl Fn(Site) -> Site) -> Result<()> {
        let Origin { pid, thread, process, .. } = origin;
        let key = if self.keeps_processes {
            (pid, thread, process)
        } else {
            (None, thread, TextId::EMPTY)
        };
        self.parts.entry(key).or_insert_with(PartRows::new).add(part, moved)
    }

    fn into_parts(self) -> Result<Vec<Part>> {
        let part = |((pid, thread, process), rows): (_, PartRows)| {
            Ok(Part {
                origin: Origin { pid, thread, process, ..Origin::default() },
                ..rows.into_part()?
            })
        };
        self.parts.into_iter().map(part).collect()
    }
}

/// A row for each distinct site, call and jump.
struct PartRows {
    positions: Positions,
    costs: Tally<Site>,
    calls: CallTally<(Site, Site)>,
    /// By site and whether the function recurs. Nothing once a part without totals has been added.
    totals: Option<CallTally<(Site, bool)>>,
    /// By source, target and whether the jump is conditional.
    jumps: IndexMap<(Site, Site, bool), Jump, RandomState>,
}

impl PartRows {
    fn new() -> Self {
        let (costs, jumps) = Default::default();
        let positions = Positions { instruction: false, block: false, line: false };
        Self { positions, costs, calls: CallTally::new(), totals: Some(CallTally::new()), jumps }
    }

    fn add(&mut self, part: &Part, moved: impl Fn(Site) -> Site) -> Result<()> {
        self.positions.instruction |= part.positions.instruction;
        self.positions.block |= part.positions.block;
        self.positions.line |= part.positions.line;

        for (&site, costs) in part.costs.iter() {
            self.costs.add(moved(site), costs)?;
        }
        for (call, costs) in part.calls.iter() {
            self.calls.add((moved(call.from), moved(call.to)), call.count, costs)?;
        }
        match &mut self.totals {
            Some(totals) if !part.totals.is_empty() => {
                for (total, costs) in part.totals.iter() {
                    totals.add((moved(total.site), total.recurs), total.calls, costs)?;
                }
            }
            totals => *totals = None,
        }
        for jump in &part.jumps {
            let (from, to) = (moved(jump.from), moved(jump.to));
            let none = Jump { from, to, taken: 0, executed: jump.executed.and(Some(0)) };
            let sum = self.jumps.entry((from, to, jump.executed.is_some())).or_insert(none);
            add_count(&mut sum.taken, jump.taken)?;
            if let (Some(sum), Some(executed)) = (&mut sum.executed, jump.executed) {
                add_count(sum, executed)?;
            }
        }
        Ok(())
    }

    fn into_part(self) -> Result<Part> {
        let jumps = self.jumps.into_values().collect();
        let mut part = Part {
            positions: self.positions,
            costs: self.costs.into_rows(),
            jumps,
            ..Part::default()
        };
        for ((from, to), count, costs) in self.calls.iter() {
            part.calls.push(Call { from, to, count }, costs)?;
        }
        for ((site, recurs), calls, costs) in self.totals.iter().flat_map(CallTally::iter) {
            part.totals.push(FunctionTotal { site, calls, recurs }, costs)?;
        }
        Ok(part)
    }
}

/// Costs and a number of calls for each key.
struct CallTally<K> {
    costs: Tally<K>,
    /// For each row of `costs`.
    counts: Vec<u64>,
}

impl<K: TallyKey> CallTally<K> {
    fn new() -> Self {
        Self { costs: Tally::default(), counts: Vec::new() }
    }

    fn add(&mut self, key: K, count: u64, costs: &[Cost]) -> Result<()> {
        let row = self.costs.add(key, costs)?;
        self.counts.resize(self.costs.rows().len(), 0);
        add_count(&mut self.counts[row], count)
    }

    fn iter(&self) -> impl Iterator<Item = (K, u64, &[Cost])> {
        self.costs
            .rows()
            .iter()
            .zip(&self.counts)
            .map(|((&key, costs), &count)| (key, count, costs))
    }
}

fn add_count(sum: &mut u64, count: u64) -> Result<()> {
    *sum = sum.checked_add(count).ok_or_else(overflow)?;
    Ok(())
}
