//! Finding the data behind one sample.

use foldhash::HashMap;

use super::access_sample::{Sampled, Trigger};
use super::data_source::DataSource;
use super::placement::{Placement, Placements};
use crate::data::heap::Heap;
use crate::data::instructions::Located;
use crate::data::resolver::{Region, Resolver};
use crate::data::target::{ModuleId, Target, Unresolved};
use crate::data::x86::{Operands, memory_operands};

/// What a sample's access was.
pub struct Finding {
    pub target: Target,
    pub instruction: Option<Located>,
    /// The bytes read and the bytes written.
    pub sizes: Operands<u64>,
}

/// Asks a sample's address first, and then its instruction.
pub struct Finder<'f, 'a> {
    heap: &'f Heap,
    placements: Placements,
    resolver: &'f mut Resolver<'a>,
    sizes: HashMap<(ModuleId, u64), Operands<u64>>,
}

impl<'f, 'a> Finder<'f, 'a> {
    pub fn new(heap: &'f Heap, placements: Placements, resolver: &'f mut Resolver<'a>) -> Self {
        Self { heap, placements, resolver, sizes: HashMap::default() }
    }

    /// `printed` is the sampled instruction's address as the input gave it.
    pub fn find(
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
        if !sample.is_of_data() || sample.trigger != Trigger::Counter && is_fetch {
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
            .and_then(|address| Some((address, self.region(address, sample.origin.pid, own)?)));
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
    /// one, unless control does not pass from there to here.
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
        falls_through.then_some(Located { linked: before.ip(), ..sampled })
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

    fn region(&mut self, address: u64, pid: Option<i64>, own: Option<Placement>) -> Option<Region> {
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
        let field = |target| self.resolver.field(target);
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
