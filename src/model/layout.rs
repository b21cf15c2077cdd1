//! What a data profile knows beyond its stacks: the objects' layouts, and who wrote where.
//!
//! The costs are in the profile's stacks, which are paths such as `g_cfg;box;max;x`.

use std::collections::BTreeMap;

use std::ops::Index;

use super::{Cost, Id, IdVec, typed_id};

typed_id! {
    /// A [`Type`] in [`Types`].
    pub(crate) TypeId
}

/// The layouts of a data profile's objects, and the writes to them.
#[derive(Clone, Debug, Default)]
pub struct DataProfile {
    pub(crate) types: Types,
    /// By the first name in their paths.
    pub(crate) objects: BTreeMap<String, Layout>,
    /// The writes of each process whose samples have both an address and a thread.
    pub(crate) processes: Vec<Vec<CacheLineWrite>>,
}

/// How a variable, or each value of a type, lies in memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub ty: TypeId,
    /// A global variable's address in its binary, which fixes where its cache lines begin.
    pub address: Option<u64>,
}

/// The writes of one thread to one address from one function.
#[derive(Clone, Debug)]
pub(crate) struct CacheLineWrite {
    pub address: u64,
    pub size: u64,
    pub thread: i64,
    /// The name of the object that holds the address, and the whole path to its field.
    pub object: String,
    pub path: String,
    pub function: String,
    pub count: Cost,
}

impl DataProfile {
    /// Adds what another profile knows. Where the two disagree on a layout, neither is kept.
    pub(crate) fn absorb(&mut self, other: Self) {
        let moved = self.types.append(&other.types);
        for (name, Layout { ty, address }) in other.objects {
            let layout = self.objects.entry(name).or_insert(Layout { ty: moved(ty), address });
            if !self.types.are_alike(layout.ty, moved(ty)) {
                let name = "several layouts".to_owned();
                *layout =
                    Layout { ty: self.types.add(Type { name, ..Type::default() }), address: None };
            }
        }
        self.processes.extend(other.processes);
    }
}

/// A type, without its typedefs and qualifiers.
#[derive(Clone, Debug, Default)]
pub(crate) struct Type {
    pub name: String,
    /// 0 if it is not known, as for a flexible array.
    pub size: u64,
    pub shape: Shape,
}

/// What a [`Type`] is made of.
#[derive(Clone, Debug, Default)]
pub(crate) enum Shape {
    /// Nothing smaller: a number, a pointer, or a type that is only declared.
    #[default]
    Scalar,
    Array(TypeId),
    /// A struct, class, union or Rust enum. The members are in order of offset and may overlap.
    Record(Vec<Member>),
}

/// A field, a base class or a variant.
#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub name: String,
    /// As it was declared.
    pub type_name: String,
    pub ty: TypeId,
    pub offset: u64,
    /// The bytes that it lies in: [`Member::UNBOUNDED`] for a flexible array.
    pub size: u64,
    /// A bitfield's first bit within the byte at `offset`, and its number of bits.
    pub bits: Option<(u8, u64)>,
}

/// Types, each after those that it contains.
#[derive(Clone, Debug, Default)]
pub(crate) struct Types(IdVec<TypeId, Type>);

impl Types {
    pub fn add(&mut self, ty: Type) -> TypeId {
        self.0.push(ty)
    }

    /// Takes over other types. Returns what becomes of their ids.
    pub fn append(&mut self, other: &Self) -> impl Fn(TypeId) -> TypeId + Copy + use<> {
        let first = self.0.len();
        let moved = move |id: TypeId| TypeId::from_index(first + id.index());
        for mut ty in other.0.iter().cloned() {
            match &mut ty.shape {
                Shape::Scalar => {}
                Shape::Array(element) => *element = moved(*element),
                Shape::Record(members) => {
                    members.iter_mut().for_each(|member| member.ty = moved(member.ty));
                }
            }
            self.add(ty);
        }
        moved
    }

    pub fn members(&self, ty: TypeId) -> &[Member] {
        match &self[ty].shape {
            Shape::Record(members) => members,
            _ => &[],
        }
    }

    /// Whether two types are one, as each compilation unit that uses it describes it anew.
    pub fn are_alike(&self, one: TypeId, other: TypeId) -> bool {
        let outline = |ty| self.members(ty).iter().map(|m| (&m.name, m.offset, m.size));
        one == other
            || (self[one].name == self[other].name
                && self[one].size == self[other].size
                && outline(one).eq(outline(other)))
    }
}

impl Index<TypeId> for Types {
    type Output = Type;

    #[inline]
    fn index(&self, id: TypeId) -> &Type {
        &self.0[id]
    }
}
