//! A trace of every instruction and access. It is resolved as it streams, because what lies at an
//! address depends on the allocations so far.

mod counts;
mod process;
mod traced;

use std::path::{Path, PathBuf};

use self::counts::Counts;
use self::process::Process;
pub use self::traced::{Action, Traced};
use super::events::names;
use super::heap::{Heap, HeapRecord};
use super::resolver::{BinaryArena, Region, Resolver};
use super::target::Target;
use crate::debuginfo::Binaries;
use crate::error::Result;
use crate::model::{Event, Profile, Remarks, StacksBuilder, Texts, Unit};
use crate::options::{MapOptions, ReadOptions, View};

pub struct Trace<'a> {
    /// The command line of the traced process.
    pub command: String,
    by: View,
    map: &'a MapOptions,
    uses_binaries: bool,
    /// The trace's own file, beside which its program may lie.
    path: Option<PathBuf>,
    has_load_addresses: bool,
    resolver: Resolver<'a>,
    heap: Heap,
    /// The block that was accessed last, which spares a search for each of its other fields.
    latest_block: Option<Region>,
    process: Process,
    counts: Counts,
    /// The instruction that the next accesses belong to.
    executed: Option<Traced>,
}

impl<'a> Trace<'a> {
    pub fn new(
        options: &ReadOptions,
        map: &'a MapOptions,
        binaries: &'a Binaries,
        arena: &'a BinaryArena,
        path: Option<&Path>,
        remarks: &mut Remarks,
    ) -> Result<Self> {
        let mut resolver = Resolver::new(binaries, arena);
        let heap = match &options.allocation_log {
            Some(log) => Heap::read(log, &mut resolver.type_names, remarks)?,
            None => Heap::default(),
        };
        Ok(Self {
            command: String::new(),
            by: options.by,
            map,
            uses_binaries: !map.raw || options.by == View::Data,
            path: path.map(Path::to_owned),
            has_load_addresses: false,
            resolver,
            heap,
            latest_block: None,
            process: Process::default(),
            counts: Counts::default(),
            executed: None,
        })
    }

    #[inline]
    pub fn add(&mut self, traced: Traced) {
        let executed = self.executed.unwrap_or_else(|| self.start());
        if traced.action == Action::Execute {
            self.executed = Some(traced);
            return self.process.watch(traced.address, traced.size.into(), &self.resolver);
        }
        let target = if self.by == View::Data { self.target(traced) } else { None };
        let locate = || {
            let (module, bias) = self.process.at(executed.address)?;
            Some((module, executed.address.wrapping_sub(bias)))
        };
        self.counts.add(executed, locate, traced.action, target);
    }

    pub fn change_heap(&mut self, record: HeapRecord) {
        self.latest_block = None;
        self.heap.apply(record, &mut self.resolver.type_names);
    }

    /// The binary at a path was loaded `bias` above its linked addresses.
    pub fn load(&mut self, path: &str, bias: u64) {
        if self.uses_binaries {
            self.has_load_addresses = true;
            self.process.load(path, bias, &mut self.resolver);
        }
    }

    /// The binary with code at an address was unloaded.
    pub fn unload(&mut self, address: u64) {
        self.process.unload(address);
        self.counts.forget_addresses();
    }

    pub fn is_empty(&self) -> bool {
        self.counts.is_empty()
    }

    /// Adds the events and the accesses to `builder`.
    pub fn finish(mut self, mut builder: StacksBuilder) -> Result<Profile> {
        self.reject_other_builds();
        let head = &mut builder.head;
        head.events.add(Event::new(names::READS, Unit::Count))?;
        head.events.add(Event::new(names::WRITES, Unit::Count))?;
        head.events.add_sum(names::ACCESSES, &[names::READS, names::WRITES]);
        head.events.set_main(names::ACCESSES);
        head.metadata.command = self.command;
        if self.by == View::Code {
            self.resolver.complain(&mut head.remarks);
            return self.counts.profile_by_code(&self.resolver, builder);
        }
        self.resolver.require_types(&mut head.remarks)?;
        if !self.has_load_addresses {
            head.remarks
                .note("to resolve the accesses in libraries too, record with `valgrind -v -v`");
        }
        let accesses = self.counts.accesses(&mut self.resolver);
        self.resolver.build_profile(&accesses, &Texts::default(), self.map, builder)
    }

    /// Finds the program, if no message has told where it lies. Returns a stand-in for the
    /// instruction of a trace that begins with an access.
    #[cold]
    fn start(&mut self) -> Traced {
        if !self.has_load_addresses && self.uses_binaries {
            self.process.load_program(&self.command, self.path.as_deref(), &mut self.resolver);
        }
        *self.executed.insert(Traced { action: Action::Execute, address: 0, size: 0 })
    }

    #[inline]
    fn target(&mut self, Traced { address, size, .. }: Traced) -> Option<Target> {
        let size = size.into();
        if self.latest_block.as_ref().is_none_or(|block| !block.addresses.contains(&address)) {
            let Some((addresses, block)) = self.heap.at(address) else {
                let (module, bias) = self.process.at(address)?;
                let global = self.resolver.global(module, bias, address)?;
                return Some(self.resolver.within(&global, address, size));
            };
            self.latest_block = Some(self.resolver.block(addresses, block));
        }
        Some(self.resolver.within(self.latest_block.as_ref()?, address, size))
    }

    fn reject_other_builds(&mut self) {
        let fits = self.counts.instruction_fits(&self.resolver);
        for module in self.resolver.module_ids() {
            match fits.get(&module) {
                Some(fit) => {
                    let needs_proof = self.process.unproved.contains(&module);
                    self.resolver.judge(module, fit.verdict(), needs_proof);
                }
                None => self.resolver.reject(
                    module,
                    "was not seen to run: it is another build, or a library, which needs `valgrind -v -v`",
                ),
            }
        }
    }
}
