//! Counting reads and writes by instruction and target, and making a profile of them.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::traced::{Action, Traced};
use crate::data::resolver::Resolver;
use crate::data::target::Access;
use crate::data::target::{ModuleId, Target};
use crate::error::Result;
use crate::mapping::addresses::InstructionFit;
use crate::model::{
    Address, Cost, Frame, ObjectId, ObjectKind, Origin, Profile, Sample, StacksBuilder,
};

#[derive(Clone, Copy, Default)]
struct Accesses {
    reads: Cost,
    writes: Cost,
}

/// An instruction that accessed memory.
struct Site {
    executed: Traced,
    /// Its binary and linked address.
    linked: Option<(ModuleId, u64)>,
    /// The row of its latest access, which the next one usually shares.
    latest_row: usize,
}

/// Reads and writes. Their number follows the program's code and types, not the trace's length.
#[derive(Default)]
pub struct Counts {
    sites: Vec<Site>,
    by_address: HashMap<u64, usize>,
    /// By site and by what the address, if anything, tells.
    rows: IndexMap<(usize, Option<Target>), Accesses, RandomState>,
}

impl Counts {
    #[inline]
    pub fn add(
        &mut self,
        executed: Traced,
        locate: impl FnOnce() -> Option<(ModuleId, u64)>,
        action: Action,
        target: Option<Target>,
    ) {
        let site = *self.by_address.entry(executed.address).or_insert_with(|| {
            self.sites.push(Site { executed, linked: locate(), latest_row: usize::MAX });
            self.sites.len() - 1
        });
        let (key, row) = ((site, target), &mut self.sites[site].latest_row);
        if self.rows.get_index(*row).is_none_or(|(latest, _)| *latest != key) {
            let entry = self.rows.entry(key);
            *row = entry.index();
            entry.or_default();
        }
        let Accesses { reads, writes } = &mut self.rows[*row];
        *reads += Cost::from(action != Action::Store);
        *writes += Cost::from(action != Action::Load);
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Other code may from now on lie at addresses that were seen.
    pub fn forget_addresses(&mut self) {
        self.by_address.clear();
    }

    /// Whether the instructions that ran in each binary have the lengths that they have there.
    pub fn instruction_fits(&self, resolver: &Resolver) -> HashMap<ModuleId, InstructionFit> {
        let mut fits = HashMap::<_, InstructionFit>::default();
        for site in &self.sites {
            let Some((module, address)) = site.linked else { continue };
            let fit = fits.entry(module).or_default();
            if resolver[module].can_decode {
                let decoded = resolver[module].instructions(address).next();
                fit.add(decoded.is_some_and(|it| it.len() as u32 == site.executed.size));
            }
        }
        fits
    }

    /// The accesses by data. Where the address tells nothing, the instruction may.
    pub fn accesses(&self, resolver: &mut Resolver) -> Vec<Access<'static>> {
        let mut accesses = Vec::new();
        for (&(site, target), &Accesses { reads, writes }) in &self.rows {
            let instruction = self.sites[site].linked.filter(|it| !resolver[it.0].is_rejected);
            let (read, written) = match target.filter(|&target| resolver.stands(target)) {
                Some(target) => (target, target),
                None => {
                    let operands = resolver.accessed_by(instruction);
                    (operands.read, operands.written)
                }
            };
            for (target, costs) in [(read, vec![reads, 0]), (written, vec![0, writes])] {
                accesses.push(Access {
                    target,
                    instruction,
                    function: "",
                    origin: Origin::default(),
                    touch: None,
                    costs,
                });
            }
        }
        accesses
    }

    /// The accesses by code, as stacks of one frame.
    pub fn profile_by_code(
        &self,
        resolver: &Resolver,
        mut builder: StacksBuilder,
    ) -> Result<Profile> {
        for (&(site, _), &Accesses { reads, writes }) in &self.rows {
            let Site { executed, linked, .. } = self.sites[site];
            let symbols = &mut builder.head.symbols;
            let (object, symbol, address) = match linked.filter(|it| !resolver[it.0].is_rejected) {
                Some((module, address)) => {
                    let binary = resolver[module].binary;
                    let kind =
                        if binary.is_library() { ObjectKind::Library } else { ObjectKind::Program };
                    let object = symbols.object_of_kind(
                        &binary.path().to_string_lossy(),
                        binary.build_id(),
                        kind,
                    );
                    let symbol = binary.functions().at(address).map(|symbol| symbol.name);
                    (object, symbol, Address::Linked(address))
                }
                None => (ObjectId::UNKNOWN, None, Address::Runtime(executed.address)),
            };
            let function = symbols.function(object, symbol.unwrap_or(b"[unknown]"));
            let frame = symbols.frame(Frame { function, address, ..Frame::default() });
            let stack = builder.stack(&[frame])?;
            builder.add(Sample { stack, ..Sample::default() }, &[reads, writes])?;
        }
        builder.finish()
    }
}
