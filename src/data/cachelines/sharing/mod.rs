//! Finding false sharing: threads that use separate bytes of a cache line that one of them writes.
//!
//! perf records addresses. Under callgrind they are known for fixed places in global variables.
//! Of a pointer only the type is known, and of an index only the step, so what is found there
//! comes with the conditions that the profile cannot check.

mod conflicts;
mod elements;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use self::conflicts::{Conflicts, Doubts};
use super::usage::sums;
use crate::data::events::FEW;
use crate::model::{Cost, DataProfile, Guard, MAIN_THREAD, Motion, Reach, ThreadAccess, TypeId};
use crate::reports::numbers::grouped;

/// Accesses that take a cache line from each other, or would under some conditions.
pub struct Sharing<'p> {
    place: Place<'p>,
    doubts: Doubts,
    pub accesses: Vec<&'p ThreadAccess>,
}

enum Place<'p> {
    /// The line at this address.
    Line(u64),
    /// Fields of one type.
    Value,
    /// Elements of an array, which is named unless the accesses are known to be to it.
    Elements { stride: u64, array: Option<&'p str> },
}

/// What is certain comes first, and then what has the most accesses.
pub fn find(data: &DataProfile, line_bytes: u64) -> Vec<Sharing<'_>> {
    let mut found = Vec::new();
    for process in &data.processes {
        // perf's may be a sample of the accesses, so few there need not be few.
        let is_busy = |it: &&ThreadAccess| {
            let is_many = matches!(it.touch.reach, Reach::Recorded(_)) || it.touch.count >= FEW;
            is_many && it.touch.guard != Guard::Alone
        };
        let busy: Vec<_> = process.accesses.iter().filter(is_busy).collect();
        found.extend(in_lines(&busy, line_bytes));
        found.extend(in_values(&busy, data, line_bytes));
        found.extend(elements::find(&busy, &process.accesses, data, line_bytes));
    }
    found.sort_by_cached_key(|sharing| {
        let counts = sharing.accesses.iter().map(|it| it.touch.count);
        (sharing.conditions().len(), Reverse(counts.fold(0, Cost::saturating_add)))
    });
    found
}

/// Among the accesses whose addresses are known.
fn in_lines<'p>(accesses: &[&'p ThreadAccess], line_bytes: u64) -> Vec<Sharing<'p>> {
    let mut lines = BTreeMap::<_, Vec<_>>::new();
    for &access in accesses {
        let Some((binary, address)) = address_of(access) else { continue };
        let line = address - address % line_bytes;
        lines.entry((binary, line)).or_default().push((address, access));
    }
    let shared = lines.into_iter().filter_map(|((_, line), accesses)| {
        let Conflicts { doubts, accesses } = conflicts::find(accesses, |_, _| true)?;
        Some(Sharing { place: Place::Line(line), doubts, accesses })
    });
    shared.collect()
}

/// An address, and the binary that it is in unless it was recorded.
fn address_of(access: &ThreadAccess) -> Option<(Option<&str>, u64)> {
    match access.touch.reach {
        Reach::Recorded(address) => Some((None, address)),
        Reach::Global { ref binary, address } => Some((Some(binary), address)),
        _ => None,
    }
}

/// Among the accesses through pointers to a type, and those to any one variable of that type.
fn in_values<'p>(
    accesses: &[&'p ThreadAccess],
    data: &DataProfile,
    line_bytes: u64,
) -> Vec<Sharing<'p>> {
    let (mut pointees, mut variables) =
        (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for &access in accesses {
        let objects = match access.touch.reach {
            Reach::Global { .. } | Reach::Local => &mut variables,
            Reach::Pointer(motion) if may_keep_to_one_value(access, motion) => &mut pointees,
            _ => continue,
        };
        objects.entry(&*access.object).or_default().push((access.touch.offset, access));
    }
    let type_of = |object: &str| data.objects.get(object).map(|layout| layout.ty);
    let shared = pointees.into_iter().filter_map(|(pointee, through_pointers)| {
        let ty = type_of(pointee)?;
        let is_alike = |object| type_of(object).is_some_and(|it| data.types.are_alike(it, ty));
        let direct = variables.iter().filter(|it| is_alike(it.0)).map(|it| &it.1[..]);
        let conflicts = [&[][..]].into_iter().chain(direct).find_map(|direct| {
            let accesses = [&through_pointers, direct].concat();
            let found = conflicts::find(accesses, may_share_line(ty, data, line_bytes))?;
            found.accesses.iter().any(|it| &*it.object == pointee).then_some(found)
        })?;
        Some(Sharing {
            place: Place::Value,
            doubts: conflicts.doubts,
            accesses: conflicts.accesses,
        })
    });
    shared.collect()
}

/// Many values pass through a thread that sets them up, or that hands them over under a lock.
fn may_keep_to_one_value(access: &ThreadAccess, motion: Motion) -> bool {
    match motion {
        Motion::Steady => true,
        Motion::Sweeping => false,
        Motion::Unknown => access.thread != MAIN_THREAD && access.touch.guard != Guard::Lock,
    }
}

/// Tells whether two offsets in a value can lie in one line. Only alignment fixes where lines begin.
fn may_share_line(ty: TypeId, data: &DataProfile, line_bytes: u64) -> impl Fn(u64, u64) -> bool {
    let alignment = data.types[ty].alignment.clamp(1, line_bytes);
    move |one, other| (one / alignment).abs_diff(other / alignment) < line_bytes / alignment
}

impl Sharing<'_> {
    /// What the profile does not show, and must hold for this to be false sharing.
    fn conditions(&self) -> Vec<String> {
        let mut conditions = Vec::new();
        match self.place {
            Place::Line(_) => {}
            Place::Value => conditions.push("the threads use the same value".to_owned()),
            Place::Elements { stride, array } => {
                let array = array.map(|name| format!(" of {name}")).unwrap_or_default();
                conditions.push(format!(
                    "the threads write neighbouring elements{array}, which are {} apart",
                    super::counted(stride, "byte")
                ));
            }
        }
        if self.doubts.is_with_main_thread {
            conditions.push("the main thread does this while the others run".to_owned());
        }
        if self.doubts.is_under_locks {
            conditions.push("the threads do not hold the same lock".to_owned());
        }
        conditions
    }

    pub fn headline(&self, object: &str) -> String {
        let line = match self.place {
            Place::Line(address) => format!(", in the cache line at {address:#x}"),
            _ => String::new(),
        };
        match &*self.conditions().join(" and ") {
            "" => format!("! false sharing in {object}{line}:"),
            all => format!("! possible false sharing in {object}{line}, if {all}:"),
        }
    }

    /// A sentence for each field, thread and function.
    pub fn evidence(&self) -> impl Iterator<Item = String> {
        let counts = self.accesses.iter().map(|access| {
            let ThreadAccess { thread, path, function, touch, .. } = access;
            let byte = match self.place {
                Place::Line(line) => address_of(access).map(|(_, address)| address - line),
                Place::Value => Some(touch.offset),
                Place::Elements { .. } => None,
            };
            let action = if touch.is_write { "writes to" } else { "reads of" };
            ((byte, thread, action, path, function), touch.count)
        });
        sums(counts).into_iter().map(|((byte, thread, action, path, function), count)| {
            let byte = byte.map(|byte| format!(" (byte {byte})")).unwrap_or_default();
            format!("{} {action} {path}{byte} by thread {thread} in {function}", grouped(count))
        })
    }
}
