//! What callgrind's counts for each thread and instruction tell of the addresses that it used.

use std::hash::Hash;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::events::FEW;
use super::instructions::Instructions;
use super::program::{DataSlice, Root};
use super::resolver::Resolver;
use super::target::Access;
use super::target::{ModuleId, Target};
use super::x86::{self, Code};
use crate::model::{Cost, Event, FrameId, Guard, IdVec, MAIN_THREAD, Motion, Reach, Touch};

/// Something is rare beside an instruction that runs this many times as often.
const RARE: Cost = 10;

/// A thread sweeps over values if more than one of this many accesses to them misses the cache.
const ACCESSES_PER_MISS: Cost = 200;

/// How often each thread ran each instruction.
pub struct Executions {
    counts: HashMap<(i64, ModuleId, u64), Cost>,
    /// By thread, the instructions that may have taken a lock.
    lock_counts: HashMap<i64, Cost>,
}

impl Executions {
    /// Each row is a thread, a frame and a count.
    pub fn new(rows: &[(i64, FrameId, Cost)], located: &Instructions, resolver: &Resolver) -> Self {
        let (mut counts, mut lock_counts) = (HashMap::default(), HashMap::default());
        for &(thread, frame, count) in rows {
            let Some(at) = located.of(frame) else { continue };
            add(counts.entry((thread, at.module, at.linked)).or_default(), count);
            let instruction = resolver[at.module].instructions(at.linked).next();
            if instruction.is_some_and(|it| x86::is_atomic_exchange(&it)) {
                add(lock_counts.entry(thread).or_default(), count);
            }
        }
        Self { counts, lock_counts }
    }
}

/// What the threads did to the data that they accessed.
#[derive(Default)]
struct Traffic {
    /// By thread and object, leaving out arrays in it.
    accesses: HashMap<(i64, ModuleId, Root), Cost>,
    misses: HashMap<(i64, ModuleId, Root), Cost>,
    /// By thread and field.
    writes: HashMap<(i64, ModuleId, DataSlice), Cost>,
    /// The field that each instruction reads.
    loads: HashMap<(ModuleId, u64), DataSlice>,
}

/// The accesses of a known thread to a known field by one instruction.
#[derive(Clone, Copy)]
struct Site {
    thread: i64,
    module: ModuleId,
    instruction: u64,
    place: DataSlice,
    stride: u64,
    count: Cost,
    misses: Cost,
    is_write: bool,
}

impl Site {
    fn of(access: &Access, events: &[Event], resolver: &Resolver) -> Option<Self> {
        let (thread, (_, instruction)) = (access.origin.thread?, access.instruction?);
        let Target::Typed(module, place) = access.target else { return None };
        let sum = |names: &[&str]| {
            let costs = events.iter().zip(&access.costs).filter(|it| names.contains(&&*it.0.name));
            costs.map(|(_, &cost)| cost).fold(0, Cost::saturating_add)
        };
        Some(Self {
            thread,
            module,
            instruction,
            place,
            stride: resolver[module].stride_of(instruction),
            count: sum(&["Dr", "Dw"]),
            misses: sum(&["D1mr", "D1mw"]),
            is_write: sum(&["Dw"]) > 0,
        })
    }
}

impl Traffic {
    fn add(&mut self, site: Site) {
        let Site { thread, module, place, .. } = site;
        if site.stride == 0 {
            add(self.accesses.entry((thread, module, place.root)).or_default(), site.count);
            add(self.misses.entry((thread, module, place.root)).or_default(), site.misses);
        }
        if site.is_write {
            add(self.writes.entry((thread, module, place)).or_default(), site.count);
        } else {
            self.loads.insert((module, site.instruction), place);
        }
    }

    fn is_sweeping(&self, site: Site) -> bool {
        let key = (site.thread, site.module, site.place.root);
        count_of(&self.misses, key) > count_of(&self.accesses, key) / ACCESSES_PER_MISS
    }

    /// How often a site's thread wrote what another instruction of its function reads. A callee
    /// may have done so through a pointer.
    fn writes_before(&self, load: u64, site: Site, has_call: bool) -> Cost {
        let Some(&place) = self.loads.get(&(site.module, load)) else { return 0 };
        let writes =
            |root| count_of(&self.writes, (site.thread, site.module, DataSlice { root, ..place }));
        let by_callee = if has_call { writes(Root::Pointee(place.spot.ty)) } else { 0 };
        writes(place.root).max(by_callee)
    }
}

/// Gives a [`Touch`] to each access to a field by a known thread. `events` are those of its costs.
pub fn describe(
    accesses: &mut [Access],
    events: &[Event],
    executions: &Executions,
    run_alone: &HashSet<(ModuleId, u64)>,
    resolver: &Resolver,
) {
    let sites: Vec<_> = accesses.iter().map(|it| Site::of(it, events, resolver)).collect();
    let mut traffic = Traffic::default();
    sites.iter().flatten().for_each(|&site| traffic.add(site));
    let paths = resolver.modules.iter().map(|it| it.binary.path().to_string_lossy().into());
    let paths: IdVec<ModuleId, Arc<str>> = paths.collect();
    let mut functions = HashMap::default();

    for (access, site) in accesses.iter_mut().zip(sites) {
        let Some(site) = site else { continue };
        let (module, DataSlice { root, spot }) = (&resolver[site.module], site.place);
        let function = module.binary.functions().at(site.instruction);
        let code = match function {
            Some(function) if site.count >= FEW => {
                let known = functions.entry((site.module, function.address));
                known.or_insert_with(|| Code::around(module.binary, site.instruction)).as_ref()
            }
            _ => None,
        };
        let (motion, mut guard) = judge(site, code, executions, &traffic);
        if site.thread == MAIN_THREAD && run_alone.contains(&(site.module, site.instruction)) {
            guard = Guard::Alone;
        } else if module.instructions(site.instruction).take(1).any(|it| x86::is_atomic(&it)) {
            guard = Guard::Atomic;
        }
        let reach = match (root, site.stride) {
            (Root::Global(start), 0) => Reach::Global {
                binary: paths[site.module].clone(),
                address: start.wrapping_add(spot.offset),
            },
            (Root::Local(_), 0) => Reach::Local,
            (Root::Local(_), _) => Reach::LocalElement,
            (_, 0) => Reach::Pointer(motion),
            (_, stride) => Reach::Index { stride, motion },
        };
        access.touch = Some(Touch {
            reach,
            offset: spot.offset,
            size: spot.size.max(1),
            count: site.count,
            is_write: site.is_write,
            guard,
        });
    }
}

/// How a site's address changes, and whether a lock may be held there.
fn judge(
    site: Site,
    code: Option<&Code>,
    executions: &Executions,
    traffic: &Traffic,
) -> (Motion, Guard) {
    let runs = |address| count_of(&executions.counts, (site.thread, site.module, address));
    let is_frequent = |count: Cost| count > runs(site.instruction) / RARE;
    let around =
        code.and_then(|code| code.loop_around(site.instruction, |it| is_frequent(runs(it))));
    let has_call = around.as_ref().is_some_and(|it| it.has_call());
    let loads_changing_data = |load| is_frequent(traffic.writes_before(load, site, has_call));
    let motion = if around.as_ref().is_some_and(|it| it.keeps_address(loads_changing_data)) {
        Motion::Steady
    } else if traffic.is_sweeping(site) {
        Motion::Sweeping
    } else {
        Motion::Unknown
    };
    let may_hold_lock = is_frequent(count_of(&executions.lock_counts, site.thread))
        && around.is_none_or(|it| it.may_lock());
    (motion, if may_hold_lock { Guard::Lock } else { Guard::None })
}

fn count_of<K: Hash + Eq>(counts: &HashMap<K, Cost>, key: K) -> Cost {
    counts.get(&key).copied().unwrap_or(0)
}

fn add(sum: &mut Cost, count: Cost) {
    *sum = sum.saturating_add(count);
}
