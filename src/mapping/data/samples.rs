//! perf's samples of data accesses: page faults, breakpoints, and loads and stores.

use foldhash::HashMap;

use super::data_source::DataSource;
use super::instructions::{Instructions, Located};
use super::placement::Placements;
use crate::debuginfo::data::{
    Access, Heap, Operands, Region, Resolver, Target, Thread, Unresolved, hex_number,
    memory_operands,
};
use crate::error::{Error, Result};
use crate::model::data::names;
use crate::model::{Cost, Event, FrameId, Label, LabelValue, Profile, Stacks, overflow};
use crate::notice::Notices;

/// The events that symconv adds to the recorded ones, where any sample has them.
const ADDED: [&str; 6] =
    [names::ACCESSES, names::READS, names::WRITES, names::MISSES, names::HITM, names::LATENCY];

/// The most that an x86 breakpoint watches.
const MAX_WATCHED_BYTES: u64 = 8;

/// What made perf take a sample.
#[derive(Clone, Copy, PartialEq)]
enum Trigger {
    /// The access is over, and only the watched address is known.
    Breakpoint { address: u64, length: u64 },
    /// The instruction has not run yet.
    Fault,
    /// A counter, which names the right instruction only where it also names an address.
    Counter,
}

impl Trigger {
    /// `mem:0x416100`, and in some versions of perf `mem:0x416100/8:rw`, is a breakpoint.
    fn of(event: &Event) -> Self {
        match event.name.strip_prefix("mem:").map(|rest| hex_number(rest.as_bytes())) {
            Some(Ok((rest, address))) => {
                let aligned = 1 << address.trailing_zeros().min(MAX_WATCHED_BYTES.ilog2());
                let length = if let [b'/', digit @ b'1'..=b'8', ..] = rest {
                    (digit - b'0').into()
                } else {
                    aligned
                };
                Self::Breakpoint { address, length }
            }
            _ if event.name.ends_with("faults") => Self::Fault,
            _ => Self::Counter,
        }
    }
}

/// The samples of one event that agree in everything.
struct Sampled<'p> {
    frame: FrameId,
    thread: Thread<'p>,
    trigger: Trigger,
    address: Option<u64>,
    source: DataSource,
    latency: Cost,
    column: usize,
    cost: Cost,
}

impl Sampled<'_> {
    /// Whether each sample stands for accesses, rather than for faults or cycles.
    fn counts_accesses(&self) -> bool {
        matches!(self.trigger, Trigger::Breakpoint { .. })
            || self.source.is_load()
            || self.source.is_store()
    }

    fn is_of_data(&self) -> bool {
        self.address.is_some() || self.trigger == Trigger::Fault || self.counts_accesses()
    }
}

/// What a sample's access was.
struct Finding {
    target: Target,
    instruction: Option<Located>,
    /// The bytes read and the bytes written.
    sizes: Operands<u64>,
}

/// Gives `resolved` the recorded events and the added ones, and returns their costs.
pub fn accesses<'p>(
    profile: &'p Profile,
    stacks: &'p Stacks,
    heap: &Heap,
    resolver: &mut Resolver,
    resolved: &mut Profile,
    notices: &mut Notices,
) -> Result<Vec<Access<'p>>> {
    let (symbols, samples) = (&profile.symbols, samples(profile, stacks));
    if !samples.iter().any(Sampled::is_of_data) {
        return Err(Error::new(
            "this profile has no data addresses: record one with `perf mem record` or \
             `perf record -d`, and give `perf script -F` the field `addr`",
        ));
    }
    let instructions = Instructions::find(symbols, samples.iter().map(|it| it.frame), resolver);
    resolver.require_types(notices)?;
    let sampled = samples.iter().filter_map(|it| Some((instructions.of(it.frame)?, it.thread.pid)));
    let placements = Placements::new(symbols, &instructions, sampled, resolver);
    let mut finder = Finder { heap, placements, resolver, sizes: HashMap::default() };

    // Reads and writes are parts of one quantity: accesses, or else the main event.
    let (has_accesses, main) =
        (samples.iter().any(Sampled::counts_accesses), profile.metric(None)?);
    let mut accesses = Vec::with_capacity(samples.len());
    for sample in &samples {
        let frame = &symbols.frames[sample.frame];
        let found = finder.find(sample, instructions.of(sample.frame), frame.address.value());
        let is_main = main.terms.iter().any(|&(column, _)| column == sample.column);
        let is_counted = if has_accesses { sample.counts_accesses() } else { is_main };
        let (source, Operands { read, written }) = (sample.source, found.sizes);
        let (reads, writes) = match (source.is_load(), source.is_store()) {
            (false, false) => (read > 0, written > 0),
            reported => reported,
        };
        let shares = [has_accesses, reads, writes, source.is_miss(), source.is_hitm()];
        let mut costs = vec![0; profile.events.len()];
        costs[sample.column] = sample.cost;
        costs.extend(shares.map(|share| if share && is_counted { sample.cost } else { 0 }));
        costs.push(sample.cost.checked_mul(sample.latency).ok_or_else(overflow)?);
        let written = sample
            .address
            .filter(|_| writes && is_counted)
            .map(|it| (it, written.max(1), sample.cost));
        accesses.push(Access {
            target: found.target,
            instruction: found.instruction.map(|it| (it.module, it.linked)),
            function: symbols.name(frame.function),
            thread: sample.thread,
            writes: written,
            costs,
        });
    }
    set_events(profile, resolved, &mut accesses);
    Ok(accesses)
}

/// Keeps those of the added events that occur.
fn set_events(profile: &Profile, resolved: &mut Profile, accesses: &mut [Access]) {
    let recorded = profile.events.len();
    resolved.events.clone_from(&profile.events);
    resolved.derived.clone_from(&profile.derived);
    resolved.main_event.clone_from(&profile.main_event);
    for (position, name) in ADDED.into_iter().enumerate().rev() {
        let column = recorded + position;
        if accesses.iter().all(|access| access.costs[column] == 0) {
            accesses.iter_mut().for_each(|access| _ = access.costs.remove(column));
            continue;
        }
        let unit = if name == names::LATENCY { "cycles" } else { "count" };
        resolved.events.insert(recorded, Event::new(name, unit));
        if name == names::ACCESSES {
            resolved.main_event = Some(name.to_owned());
        }
    }
}

fn samples<'p>(profile: &'p Profile, stacks: &'p Stacks) -> Vec<Sampled<'p>> {
    let texts = &profile.symbols.texts;
    let triggers: Vec<_> = profile.events.iter().map(Trigger::of).collect();
    let mut samples = Vec::new();
    for (sample, costs) in stacks.rows().iter() {
        let Some((_, frame)) = stacks.link(sample.stack) else { continue };
        let label = |key| stacks.label(sample.labels, texts.find(key)?);
        let number = |key| {
            if let LabelValue::Number { value, .. } = label(key)? { Some(value) } else { None }
        };
        let text =
            |key| if let LabelValue::Text(text) = label(key)? { Some(&texts[text]) } else { None };
        let thread = Thread {
            command: text(Label::PROCESS),
            pid: number(Label::PID),
            id: number(Label::THREAD),
        };
        let source = DataSource(number(Label::DATA_SOURCE).unwrap_or(0).cast_unsigned());
        let latency = number(Label::DATA_WEIGHT).unwrap_or(0).max(0);
        for (column, &cost) in costs.iter().enumerate().filter(|&(_, &cost)| cost != 0) {
            let trigger = triggers[column];
            let address = match trigger {
                Trigger::Breakpoint { address, .. } => Some(address),
                _ => number(Label::DATA_ADDRESS).map(i64::cast_unsigned).filter(|&it| it != 0),
            };
            samples.push(Sampled {
                frame,
                thread,
                trigger,
                address,
                source,
                latency,
                column,
                cost,
            });
        }
    }
    samples
}

struct Finder<'f, 'a> {
    heap: &'f Heap,
    placements: Placements,
    resolver: &'f mut Resolver<'a>,
    sizes: HashMap<(crate::debuginfo::data::ModuleId, u64), Operands<u64>>,
}

impl Finder<'_, '_> {
    /// `printed` is the sampled instruction's address as the input gave it.
    fn find(
        &mut self,
        sample: &Sampled,
        sampled: Option<Located>,
        printed: Option<u64>,
    ) -> Finding {
        /// The longest x86 instruction, whose end may lie in the next page.
        const MAX_INSTRUCTION_BYTES: u64 = 15;
        let running = sampled.and_then(|it| Some(it.linked.wrapping_add(it.bias?))).or(printed);
        let is_fetch = sample
            .address
            .zip(running)
            .is_some_and(|(data, code)| data.wrapping_sub(code) < MAX_INSTRUCTION_BYTES);
        if !sample.is_of_data() || sample.trigger == Trigger::Fault && is_fetch {
            let reason =
                if is_fetch { Unresolved::InstructionFetch } else { Unresolved::NoAddress };
            return Finding {
                target: Target::Unresolved(reason),
                instruction: sampled,
                sizes: Operands::default(),
            };
        }
        let instruction = sampled.and_then(|sampled| self.accessing(sample.trigger, sampled));
        let sizes = instruction.map(|it| self.sizes(it)).unwrap_or_default();
        let size = sizes.read.max(sizes.written);
        let own = sampled.and_then(|it| Some((it.module, it.bias?)));
        let region = sample
            .address
            .and_then(|address| Some((address, self.region(address, sample.thread.pid, own)?)));
        let target = match (region, sample.trigger) {
            (Some((address, region)), Trigger::Breakpoint { length, .. }) => {
                let told = self.told_by(instruction, sizes, sample.source);
                self.watched(&region, address, length, size, told)
            }
            (Some((address, region)), _) => self.resolver.within(&region, address, size.max(1)),
            (None, _) => self.told_by(instruction, sizes, sample.source),
        };
        Finding { target, instruction: instruction.or(sampled), sizes }
    }

    /// The instruction that made the access. After a breakpoint it is the one before the sampled
    /// one, unless that uses no memory: then the access was a jump's or a return's.
    fn accessing(&mut self, trigger: Trigger, sampled: Located) -> Option<Located> {
        let module = &mut self.resolver[sampled.module];
        if !matches!(trigger, Trigger::Breakpoint { .. }) || !module.can_decode {
            return Some(sampled);
        }
        // A string instruction stops after each element, before it is over.
        if module.instructions(sampled.linked).next()?.is_string_instruction() {
            return None;
        }
        let before = module.instruction_around(sampled.linked.checked_sub(1)?)?;
        let falls_through = before.flow_control() == iced_x86::FlowControl::Next;
        Some(Located { linked: before.ip(), ..sampled }).filter(|_| falls_through)
    }

    fn sizes(&mut self, Located { module, linked, .. }: Located) -> Operands<u64> {
        *self.sizes.entry((module, linked)).or_insert_with(|| {
            let decoded = self.resolver[module].instructions(linked).next();
            let Operands { read, written } =
                decoded.as_ref().map(memory_operands).unwrap_or_default();
            let [read, written] = [read, written]
                .map(|it| it.first().map_or(0, |it| it.memory_size().size().max(1) as u64));
            Operands { read, written }
        })
    }

    fn region(
        &mut self,
        address: u64,
        pid: Option<i64>,
        own: Option<super::placement::Placement>,
    ) -> Option<Region> {
        if let Some((addresses, block)) = self.heap.at(address) {
            return Some(self.resolver.block(addresses, block));
        }
        let (module, bias) = self.placements.at(address, pid, own)?;
        self.resolver.global(module, bias, address)
    }

    /// The target according to the instruction alone, unless it has two and either may be meant.
    fn told_by(
        &mut self,
        instruction: Option<Located>,
        sizes: Operands<u64>,
        source: DataSource,
    ) -> Target {
        let Operands { read, written } =
            self.resolver.accessed_by(instruction.map(|it| (it.module, it.linked)));
        match (sizes.read, sizes.written) {
            _ if read == written => read,
            (_, 0) => read,
            (0, _) => written,
            _ if source.is_load() != source.is_store() => {
                if source.is_load() {
                    read
                } else {
                    written
                }
            }
            _ => Target::Unresolved(Unresolved::NoType),
        }
    }

    /// An access of `size` bytes touched some of the watched ones. Where those hold several
    /// fields, the instruction may tell which.
    fn watched(
        &self,
        region: &Region,
        address: u64,
        length: u64,
        size: u64,
        told: Target,
    ) -> Target {
        let field = |target| self.resolver.fields(target).pop();
        let starts = (0..length).step_by(size.max(1) as usize).map(|it| address.saturating_add(it));
        let starts = starts.filter(|start| region.addresses.contains(start));
        let candidates =
            starts.map(|start| self.resolver.within(region, start, size.clamp(1, length)));
        let mut fitting =
            candidates.filter(|&it| matches!(told, Target::Typed(..)) && field(it) == field(told));
        let only = fitting.next().filter(|&first| fitting.all(|other| other == first));
        only.unwrap_or_else(|| self.resolver.within(region, address, length))
    }
}
