//! From the addresses of a sample to its stack in the profile.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashMap;

use super::attr::Attr;
use super::callers::{self, Owner, RegisterSet, Step};
use super::header::Header;
use super::machine::{Machine, Region};
use super::objects::Objects;
use super::sample::Sample;
use crate::debuginfo::{Binaries, Code, Registers, Unwinder};
use crate::error::Result;
use crate::formats::ReadContext;
use crate::model::{Address, Frame, FrameId, ObjectKind, PrefixCache, StackId, StacksBuilder};

use crate::paths::{KERNEL, perf_map_path};

/// The cache of frames starts again at this size, since most of it is of processes that ended.
const MAX_CACHED_FRAMES: usize = 1 << 20;

/// The object of the functions that the kernel generated.
const KERNEL_GENERATED: &str = "[bpf]";

/// The latest stack of a thread, and the memory that it was in.
#[derive(Default)]
pub struct LatestStack {
    prefixes: PrefixCache<Step>,
    /// Those of the process's and of the kernel's memory.
    versions: [u64; 2],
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
    /// Missing if no name may be looked up.
    binaries: Option<&'a Binaries>,
    profile_path: Option<&'a Path>,
    unwinder: Unwinder,
    /// By the version of a space and a step in it, packed into two words.
    cache: HashMap<(u64, u64), FrameId>,
    steps: Vec<Step>,
}

impl<'a> Frames<'a> {
    pub fn new(context: ReadContext<'a>, profile_path: Option<&'a Path>) -> Self {
        let ReadContext { binaries, wants_names, .. } = context;
        Self {
            machine: Machine::default(),
            objects: Objects::new(binaries, context.will_look_up(), profile_path),
            builder: StacksBuilder::default(),
            without_jit_names: BTreeSet::new(),
            binaries: wants_names.then_some(binaries),
            profile_path,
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
            let frame = self.frame(at, step, version);
            Ok(self.builder.child(parent, frame))
        });
        self.steps = steps;
        stack
    }

    /// Adds the callers that the user's registers and the copy of the stack tell of.
    fn unwind(&mut self, at: Moment, attr: &Attr, sample: &Sample, steps: &mut Vec<Step>) {
        let Some(set) = RegisterSet::of(&at.header.architecture) else { return };
        let first = steps.iter().position(|step| step.owner == Owner::Process);
        let space = self.machine.space(Some(at.pid), at.jit_time);
        let mut caller = |step: Step, registers: &mut Registers, stack: (u64, &[u8])| {
            let code = match space.regions.get(&step.instruction())? {
                &Region::File { id, start } => {
                    let inside = step.instruction() - start;
                    let (binary, linked) = self.objects.binary_at(
                        id,
                        inside,
                        at.header,
                        &mut self.builder.head.symbols,
                    )?;
                    Code::Compiled { binary, linked }
                }
                _ => Code::Generated,
            };
            let is_code = |address: u64| space.regions.contains_key(&(address - 1));
            let address =
                self.unwinder.caller(code, step.is_return_address, registers, stack, is_code)?;
            Some(Step::in_process(address, true))
        };
        if !sample.user_stack.is_empty()
            && let Some((ip, stack_pointer, mut registers)) = set.all(attr, sample)
        {
            steps.truncate(first.map_or(steps.len(), |first| first + 1));
            let mut step = Step::in_process(ip, false);
            steps.extend(first.is_none().then_some(step));
            // Each caller but the first keeps its return address on the stack.
            for _ in 0..=sample.user_stack.len() / 8 {
                let stack = (stack_pointer, sample.user_stack);
                let Some(next) = caller(step, &mut registers, stack) else { break };
                steps.push(next);
                step = next;
            }
        } else if let (Some(first), Some(mut registers)) = (first, set.link_only(attr, sample)) {
            // A function that has stored no frame hides its caller from the chain of frames.
            let hidden = caller(steps[first], &mut registers, (0, &[]));
            if let Some(hidden) = hidden.filter(|hidden| steps.get(first + 1) != Some(hidden)) {
                steps.insert(first + 1, hidden);
            }
        }
    }

    #[inline]
    fn frame(&mut self, at: Moment, step: Step, version: u64) -> FrameId {
        let key = (
            version << 3 | (step.owner as u64) << 1 | u64::from(step.is_return_address),
            step.address,
        );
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
        let (function, address) = match space.regions.get(&step.instruction())? {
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
                let function = symbols.function_at_offset(mapping.object, offset);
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
        if let Some(binaries) = self.binaries {
            let jit = space.jit.get_or_insert_with(|| {
                let mut jit =
                    binaries.jit_code(at.pid, space.jitdump.as_deref(), self.profile_path);
                jit.advance(at.jit_time.unwrap_or(u64::MAX));
                jit
            });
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
