//! From the addresses of a sample to its stack in the profile.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashMap;

use super::attr::Attr;
use super::callers::{self, Owner, Step};
use super::cut_stacks::CutStacks;
use super::generated::GeneratedCode;
use super::header::Header;
use super::machine::Machine;
use super::objects::Objects;
use super::regions::Region;
use super::sample::Sample;
use crate::debuginfo::Unwinder;
use crate::error::Result;
use crate::formats::ReadContext;
use crate::model::{
    Address, Frame, FrameId, HashedStack, ObjectKind, PrefixCache, RecentStacks, StackId,
    StacksBuilder,
};
use crate::paths::{KERNEL, perf_map_path};

/// The cache of frames starts again at this size, since most of it is of processes that ended.
const MAX_CACHED_FRAMES: usize = 1 << 20;

/// The object of the functions that the kernel generated.
const KERNEL_GENERATED: &str = "[bpf]";

/// The latest stack of a thread, and the memory that it was in.
#[derive(Default)]
pub struct LatestStack {
    prefixes: PrefixCache<Step, HashedStack>,
    /// Those of the process's and of the kernel's memory.
    versions: [u64; 2],
}

/// A step and the version of the space that it is in, packed into two words.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct FrameKey(u64, u64);

impl FrameKey {
    fn new(step: Step, version: u64) -> Self {
        let flags = (step.owner as u64) << 1 | u64::from(step.is_return_address);
        Self(version << 3 | flags, step.address)
    }
}

/// The moment of one sample.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub header: &'a Header,
    pub pid: i32,
    /// On the clock of jitdump files, if the recording used it.
    pub jit_time: Option<u64>,
}

/// Finds what lay at the addresses of samples, and adds those frames and stacks to a profile.
pub struct Frames<'a> {
    pub machine: Machine,
    pub objects: Objects<'a>,
    pub builder: StacksBuilder,
    /// The processes that were sampled in generated code for which no names were found.
    pub without_jit_names: BTreeSet<i32>,
    pub generated: GeneratedCode<'a>,
    pub unwinder: Unwinder,
    pub cut_stacks: CutStacks,
    wants_names: bool,
    cache: HashMap<FrameKey, FrameId>,
    steps: Vec<Step>,
}

impl<'a> Frames<'a> {
    pub fn new(context: ReadContext<'a>, profile_path: Option<&'a Path>) -> Self {
        let ReadContext { binaries, map, .. } = context;
        Self {
            machine: Machine::default(),
            objects: Objects::new(binaries, context.will_look_up(), profile_path),
            builder: context.timed_builder(),
            without_jit_names: BTreeSet::new(),
            generated: GeneratedCode::new(binaries, profile_path),
            cut_stacks: CutStacks::default(),
            wants_names: !map.raw,
            unwinder: Unwinder::default(),
            cache: HashMap::default(),
            steps: Vec::new(),
        }
    }

    pub fn stack(
        &mut self,
        at: Moment,
        attr: &Attr,
        sample: &Sample,
        latest: &mut LatestStack,
        recent: &mut RecentStacks<FrameKey>,
    ) -> Result<StackId> {
        let mut steps = std::mem::take(&mut self.steps);
        callers::recorded(sample, &mut steps);
        callers::use_call_sites(sample, &mut steps);
        if !sample.user_registers.is_empty() {
            self.unwind(at, attr, sample, &mut steps);
        }
        if steps.is_empty() {
            steps.push(Step { address: 0, owner: Owner::Other, is_return_address: false });
        }

        let versions = [Some(at.pid), None].map(|pid| self.machine.space(pid, at.jit_time).version);
        if latest.versions != versions {
            *latest = LatestStack { prefixes: PrefixCache::default(), versions };
        }
        let stack = latest.prefixes.follow(&steps, |parent, position| {
            let step = steps[position];
            let version = versions[usize::from(step.owner == Owner::Kernel)];
            let key = FrameKey::new(step, version);
            Ok(recent.child(parent, key, |parent| {
                let frame = self.frame(at, step, key);
                self.builder.child(parent, frame)
            }))
        });
        self.steps = steps;
        Ok(stack?.id)
    }

    #[inline]
    fn frame(&mut self, at: Moment, step: Step, key: FrameKey) -> FrameId {
        if let Some(&frame) = self.cache.get(&key) {
            return frame;
        }
        let frame = self.known_frame(at, step).unwrap_or_else(|| {
            self.unnamed(if step.owner == Owner::Kernel { KERNEL } else { "" }, step)
        });
        if self.cache.len() == MAX_CACHED_FRAMES {
            self.cache.clear();
        }
        self.cache.insert(key, frame);
        frame
    }

    /// The frame at an address where something is mapped.
    fn known_frame(&mut self, at: Moment, step: Step) -> Option<FrameId> {
        let pid = match step.owner {
            Owner::Process => Some(at.pid),
            Owner::Kernel => None,
            Owner::Other => return None,
        };
        let space = self.machine.space(pid, at.jit_time);
        let (symbols, is_return_address) = (&mut self.builder.head.symbols, step.is_return_address);
        let (function, address) = match space.regions.at(step.instruction())? {
            Region::Anonymous => return Some(self.generated(at, step)),
            Region::Named(name) => {
                let object = symbols.object_of_kind(KERNEL_GENERATED, "", ObjectKind::KernelModule);
                (symbols.function(object, name), Address::Runtime(step.address))
            }
            &Region::File { id, start } => {
                let id = self.objects.mapping(id, at.header, symbols);
                let mapping = symbols.mappings[id];
                let inside = step.address.wrapping_sub(start);
                let address = mapping.start.wrapping_add(inside);
                let offset = inside.wrapping_add(pid.map_or(0, |_| mapping.file_offset));
                let stored = at
                    .header
                    .stored_symbols
                    .get(&symbols.texts[symbols.objects[mapping.object].path]);
                let stored = stored.filter(|_| self.wants_names);
                let function = match stored
                    .and_then(|it| it.name(step.instruction(), start, mapping.file_offset))
                {
                    Some(name) => symbols.function(mapping.object, name),
                    None => symbols.function_at_offset(mapping.object, offset),
                };
                (function, Address::Mapped { address, mapping: id })
            }
        };
        Some(symbols.frames.intern(Frame {
            function,
            address,
            is_return_address,
            ..Frame::default()
        }))
    }

    /// The frame at an address in code that the process generated.
    fn generated(&mut self, at: Moment, step: Step) -> FrameId {
        let space = self.machine.space(Some(at.pid), at.jit_time);
        if self.wants_names {
            let jit = self.generated.at(space, at.pid, at.jit_time, step.instruction());
            if let Some(frame) =
                jit.frame(step.address, step.is_return_address, &mut self.builder.head.symbols)
            {
                return frame;
            }
            if jit.is_empty() && !step.is_return_address {
                self.without_jit_names.insert(at.pid);
            }
        }
        self.unnamed(&perf_map_path(at.pid), step)
    }

    fn unnamed(&mut self, path: &str, Step { address, is_return_address, .. }: Step) -> FrameId {
        let object = self.builder.head.symbols.object(path);
        let function = self.builder.head.symbols.unknown_function(object);
        let address = Address::Runtime(address);
        self.builder.head.symbols.frames.intern(Frame {
            function,
            address,
            is_return_address,
            ..Frame::default()
        })
    }
}
