//! What a data profile knows beyond its stacks: the objects' layouts, and which thread used what.
//!
//! The costs are in the profile's stacks, which are paths such as `g_cfg;box;max;x`.

use std::collections::BTreeMap;
use std::ops::Index;
use std::sync::Arc;

use super::{Cost, Id, IdVec, typed_id};

typed_id! {
    /// A [`Type`] in [`Types`].
    pub(crate) TypeId
}

/// Valgrind's number for the main thread.
pub(crate) const MAIN_THREAD: i64 = 1;

/// The layouts of a data profile's objects, and each thread's accesses to them.
#[derive(Clone, Debug, Default)]
pub struct DataProfile {
    pub(crate) types: Types,
    /// By the first name in their paths.
    pub(crate) objects: BTreeMap<String, Layout>,
    pub(crate) processes: Vec<ProcessAccesses>,
    /// The program can start threads, whether or not the profile tells them apart.
    pub(crate) is_threaded: bool,
}

/// How a variable, or each value of a type, lies in memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub ty: TypeId,
    /// A global variable's address in its binary, which fixes where its cache lines begin.
    pub address: Option<u64>,
    /// It is not of a system library, so the user can change it.
    pub is_users_own: bool,
}

/// The accesses in one process whose threads are known.
#[derive(Clone, Debug)]
pub(crate) struct ProcessAccesses {
    /// Joins the files that callgrind writes for the threads of one run.
    pub pid: Option<i64>,
    pub accesses: Vec<ThreadAccess>,
}

/// The accesses of one thread to one place by one instruction.
#[derive(Clone, Debug)]
pub(crate) struct ThreadAccess {
    pub thread: i64,
    /// The name of the object, and the whole path to its field.
    pub object: Arc<str>,
    pub path: Arc<str>,
    pub function: Arc<str>,
    pub touch: Touch,
}

/// Where some accesses went, and how many there were.
#[derive(Clone, Debug)]
pub(crate) struct Touch {
    pub reach: Reach,
    /// From the start of the object, where it is inferred. With an index, that in some element.
    pub offset: u64,
    pub size: u64,
    pub count: Cost,
    pub is_write: bool,
    pub guard: Guard,
}

/// What is known of an address. All but the first are inferred from an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    Recorded(u64),
    /// A fixed place in a global variable, by its binary's path and its address there.
    Global {
        binary: Arc<str>,
        address: u64,
    },
    /// A fixed place in a local variable.
    Local,
    /// Some element of a local array, of which each thread has its own.
    LocalElement,
    /// A fixed place in whichever value a pointer leads to.
    Pointer(Motion),
    /// One of several places that are a multiple of `stride` bytes apart.
    Index {
        stride: u64,
        motion: Motion,
    },
}

/// How the address of an instruction's accesses changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Motion {
    /// It stays the same throughout a loop.
    Steady,
    /// The thread misses the cache on this type too often to be using a few values of it.
    Sweeping,
    Unknown,
}

/// What may keep an access from racing with those of other threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Guard {
    /// Nothing, as far as is known.
    None,
    Atomic,
    /// The thread takes locks often enough to hold one each time.
    Lock,
    /// The main thread makes it before it starts the others, or after it has joined them.
    Alone,
}

impl DataProfile {
    /// Adds what another profile knows. Where the two disagree on a layout, neither is kept.
    pub(crate) fn absorb(&mut self, other: Self) {
        let moved = self.types.append(&other.types);
        for (name, theirs) in other.objects {
            let theirs = Layout { ty: moved(theirs.ty), ..theirs };
            let layout = self.objects.entry(name).or_insert(theirs);
            if !self.types.are_alike(layout.ty, theirs.ty) {
                let ty = self.types.add(Type { name: "several layouts".into(), ..Type::default() });
                *layout = Layout { ty, address: None, ..theirs };
            }
        }
        self.is_threaded |= other.is_threaded;
        for process in other.processes {
            match self.processes.iter_mut().find(|it| it.pid.is_some() && it.pid == process.pid) {
                Some(known) => known.accesses.extend(process.accesses),
                None => self.processes.push(process),
            }
        }
    }
}

/// A type, without its typedefs and qualifiers.
#[derive(Clone, Debug, Default)]
pub(crate) struct Type {
    pub name: String,
    /// 0 if it is not known, as for a flexible array.
    pub size: u64,
    /// The alignment that it or a part of it is declared with, or 0.
    pub alignment: u64,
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
    /// The alignment that it or its type is declared with, or 0.
    pub alignment: u64,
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

    pub fn iter(&self) -> impl Iterator<Item = &Type> {
        self.0.iter()
    }

    /// Changes the names of the types wherever they are shown, as they are for base classes.
    pub fn rename(&mut self, spell: impl Fn(&str) -> String) {
        for ty in self.0.iter_mut() {
            ty.name = spell(&ty.name);
            let Shape::Record(members) = &mut ty.shape else { continue };
            for member in members {
                if member.name == member.type_name {
                    member.name = spell(&member.name);
                }
                member.type_name = spell(&member.type_name);
            }
        }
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
