//! From an address or an instruction to a [`Target`].

use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;

use foldhash::HashMap;

use super::heap::Block;
use super::module::{Module, is_users_own};
use super::program::{DataSlice, Root};
use super::target::{ModuleId, Target, Unresolved};
use super::types::Spot;
use super::x86::Operands;
use crate::debuginfo::{Absent, Binaries, Binary, Found};
use crate::error::{ErrorKind, Result};
use crate::mapping::addresses::{Belief, Verdict};
use crate::message::{Message, Setting, message};
use crate::model::{Id, IdVec, Remarks, TextId, Texts, TypeId};

const NO_TYPES: &str = "has no debug information on its data: build it with -g";

/// Holds binaries for as long as a [`Resolver`] borrows from them.
pub type BinaryArena = elsa::sync::FrozenVec<Arc<Binary>>;

/// Addresses of a process that all belong to one object.
#[derive(Clone, Debug)]
pub struct Region {
    pub addresses: Range<u64>,
    /// Where the object starts.
    origin: u64,
    /// The object, and no field of it.
    whole: Target,
    /// The object is an array of its type.
    repeats: bool,
}

/// The binaries of one profile.
pub struct Resolver<'a> {
    binaries: &'a Binaries,
    arena: &'a BinaryArena,
    pub(super) modules: IdVec<ModuleId, Module<'a>>,
    shared: IdVec<ModuleId, Arc<Binary>>,
    /// The names of the types in the allocation log.
    pub type_names: Texts,
    /// The layouts that each of those names may mean.
    layouts: HashMap<TextId, Vec<(ModuleId, TypeId)>>,
    /// Why binaries of the user's are not used.
    complaints: Vec<Message>,
}

impl<'a> Resolver<'a> {
    pub fn new(binaries: &'a Binaries, arena: &'a BinaryArena) -> Self {
        let (modules, shared, type_names, layouts, complaints) = Default::default();
        Self { binaries, arena, modules, shared, type_names, layouts, complaints }
    }

    /// The binary for an object of the profile, and whether it is still to be proved the right one.
    /// One in which no code ran may be any mapped file, and is not missed.
    pub fn open(&mut self, path: &str, build_id: &str, has_run: bool) -> Option<(ModuleId, bool)> {
        let is_own = has_run && is_users_own(path);
        let complaint = match self.binaries.find(path, build_id) {
            Ok(found) => {
                let is_named =
                    self.binaries.named().iter().any(|it| Arc::ptr_eq(it, found.binary()));
                let module = self.adopt(found.binary(), is_named || is_own);
                return Some((module, matches!(found, Found::Unproved(_))));
            }
            Err(Absent::Missing) => {
                message![path, " was not found: name it with ", Setting::Symbols]
            }
            Err(Absent::Rebuilt(other)) => {
                format!("{} is not the build that was profiled", other.display()).into()
            }
        };
        self.complaints.extend(is_own.then_some(complaint));
        None
    }

    /// The binaries that were arguments of `--symbols`.
    pub fn open_named(&mut self) -> Vec<ModuleId> {
        self.binaries.named().iter().map(|binary| self.adopt(binary, true)).collect()
    }

    pub fn module_ids(&self) -> impl Iterator<Item = ModuleId> + use<> {
        (0..self.modules.len()).map(ModuleId::from_index)
    }

    /// Rejects a binary that the profile contradicts, or does not prove although it has to.
    pub fn judge(&mut self, module: ModuleId, verdict: Verdict, needs_proof: bool) {
        let reason = match verdict.belief(needs_proof) {
            Belief::Believed => return,
            _ if !self[module].binary.has_dwarf() => NO_TYPES.into(),
            Belief::Contradicted => {
                "is not the build that was profiled: its instructions or symbols differ".into()
            }

            Belief::Unproved => {
                message![
                    "may not be the build that was profiled: if it is, name it with ",
                    Setting::Symbols
                ]
            }
        };
        self.reject(module, reason);
    }

    /// Whether a target was found in no binary that has been rejected since.
    pub fn stands(&self, target: Target) -> bool {
        !matches!(target, Target::Typed(module, _) | Target::Symbol(module, _) if self[module].is_rejected)
    }

    /// Warns of the user's binaries that are not used.
    pub fn complain(&self, remarks: &mut Remarks) {
        self.complaints.iter().for_each(|complaint| remarks.warn(complaint.clone()));
    }

    /// Gives up a binary, and says why if it is the user's own.
    pub fn reject(&mut self, module: ModuleId, reason: impl Into<Message>) {
        let module = &mut self.modules[module];
        module.is_rejected = true;
        if std::mem::take(&mut module.is_users_own) {
            self.complaints.push(message![format!("{} ", module.binary.path().display()), reason]);
        }
    }

    /// Fails unless one of the user's own binaries has types. Warns of those that have none.
    pub fn require_types(&mut self, remarks: &mut Remarks) -> Result<()> {
        let (mut complaints, mut any) = (self.complaints.clone(), false);
        for module in self.modules.iter_mut().filter(|module| module.is_users_own) {
            if module.program().is_some() {
                any = true;
            } else {
                let path = module.binary.path().display();
                complaints.push(format!("{path} {NO_TYPES}").into());
            }
        }
        if any {
            complaints.into_iter().for_each(|complaint| remarks.warn(complaint));
            return Ok(());
        }
        let joined = complaints.into_iter().take(3).reduce(|all, next| message![all, "; ", next]);
        let unnamed = || message!["the profile names no program: name it with ", Setting::Symbols];
        Err(ErrorKind::NotFound.because(joined.unwrap_or_else(unnamed)))
    }

    /// The variable at an address, in a binary that was loaded `bias` above its linked addresses.
    pub fn global(&mut self, module: ModuleId, bias: u64, address: u64) -> Option<Region> {
        let (linked, binary) = (address.wrapping_sub(bias), self.modules[module].binary);
        let (start, size, whole) = match self.modules[module].program() {
            Some(program) => {
                let global = program.global_at(linked)?;
                (
                    global.address,
                    global.size,
                    Target::Typed(module, global.place(global.address, 0)?),
                )
            }
            None => {
                let symbol = binary.data_objects().at(linked)?;
                (symbol.address, symbol.size, Target::Symbol(module, symbol.address))
            }
        };
        let origin = start.wrapping_add(bias);
        Some(Region {
            addresses: origin..origin.saturating_add(size),
            origin,
            whole,
            repeats: false,
        })
    }

    /// A logged block. It has a layout if just one type has its name, or its name and its size.
    pub fn block(&mut self, addresses: Range<u64>, block: Block) -> Region {
        if !self.layouts.contains_key(&block.type_name) {
            let layouts = self.layouts_named(block.type_name);
            self.layouts.insert(block.type_name, layouts);
        }
        let length = block.end - block.start;
        let layouts = &self.layouts[&block.type_name];
        let mut fitting = layouts.iter().filter_map(|&(module, ty)| {
            let types = &self.modules[module].loaded()?.catalog.types;
            let (size, is_open_ended) = (types[ty].size, types.is_open_ended(ty));
            let repeats = length > size && length.is_multiple_of(size) && !is_open_ended;
            let place = DataSlice { root: Root::Block(ty), spot: Spot { ty, offset: 0, size: 0 } };
            (layouts.len() == 1 || length == size || repeats)
                .then_some((Target::Typed(module, place), repeats))
        });
        let (whole, repeats) = match (fitting.next(), fitting.next()) {
            (Some(only), None) => only,
            _ => (Target::Block(block.type_name), false),
        };
        Region { addresses, origin: block.start, whole, repeats }
    }

    /// The target of an access that starts in a region.
    #[inline]
    pub fn within(&self, region: &Region, address: u64, size: u64) -> Target {
        let Target::Typed(module, DataSlice { root, spot: Spot { ty, .. } }) = region.whole else {
            return region.whole;
        };
        let Some(program) = self.modules[module].loaded() else { return region.whole };
        let types = &program.catalog.types;
        let (offset, size) = (address - region.origin, size.min(region.addresses.end - address));
        let spot = if region.repeats {
            types.in_element(ty, offset, size)
        } else {
            let is_inside = offset < types[ty].size || types.is_open_ended(ty);
            is_inside.then_some(Spot { ty, offset, size })
        };
        spot.map_or(region.whole, |spot| {
            Target::Typed(module, DataSlice { root, spot: types.fold(spot) })
        })
    }

    /// What an instruction accesses, as far as its function's code and variables tell.
    pub fn accessed_by(&mut self, instruction: Option<(ModuleId, u64)>) -> Operands<Target> {
        let Some((module, address)) = instruction else {
            let unknown = Target::Unresolved(Unresolved::NoDebugInfo);
            return Operands { read: unknown, written: unknown };
        };
        let target = |place: Result<DataSlice, _>| {
            place.map_or_else(Target::Unresolved, |place| Target::Typed(module, place))
        };
        let Operands { read, written } = self.modules[module].accessed_by(address);
        Operands { read: target(read), written: target(written) }
    }

    /// The binary of a module, for the shared locator and proof.
    pub fn shared_binary(&self, module: ModuleId) -> Arc<Binary> {
        self.shared[module].clone()
    }

    fn adopt(&mut self, binary: &Arc<Binary>, is_users_own: bool) -> ModuleId {
        let known = self.modules.iter().position(|it| std::ptr::eq(it.binary, &**binary));
        known.map(ModuleId::from_index).unwrap_or_else(|| {
            // A library may define a type that was looked for in vain.
            self.layouts.clear();
            self.shared.push(binary.clone());
            self.modules.push(Module::new(self.arena.push_get(binary.clone()), is_users_own))
        })
    }

    /// The distinct layouts in the first of the user's binaries that has a type of this name.
    fn layouts_named(&mut self, name: TextId) -> Vec<(ModuleId, TypeId)> {
        let own = self.modules.iter_mut().enumerate().filter(|(_, module)| module.is_users_own);
        let mut layouts = own.filter_map(|(position, module)| {
            let types = module.program()?.catalog.named(&self.type_names[name]);
            Some(
                types
                    .into_iter()
                    .map(|ty| (ModuleId::from_index(position), ty))
                    .collect::<Vec<_>>(),
            )
        });
        layouts.find(|layouts| !layouts.is_empty()).unwrap_or_default()
    }
}

impl<'a> Index<ModuleId> for Resolver<'a> {
    type Output = Module<'a>;

    fn index(&self, module: ModuleId) -> &Module<'a> {
        &self.modules[module]
    }
}

impl IndexMut<ModuleId> for Resolver<'_> {
    fn index_mut(&mut self, module: ModuleId) -> &mut Self::Output {
        &mut self.modules[module]
    }
}
