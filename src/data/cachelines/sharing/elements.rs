//! Threads that seem to write an element each of an array whose elements are smaller than a line.
//!
//! No index is known, so this must tell such an array from one that the threads share or divide.

use std::collections::{BTreeMap, BTreeSet};

use super::conflicts::Doubts;
use super::{Place, Sharing};
use crate::data::cachelines::usage::{MINOR, sums};
use crate::data::types::Spot;
use crate::model::{DataProfile, Guard, Motion, Reach, ThreadAccess, TypeId, Types};

/// An array that some access went to.
#[derive(Clone, Copy)]
struct Array<'p> {
    object: &'p str,
    element: TypeId,
    /// Unknown behind a pointer.
    bytes: Option<u64>,
}

/// `all` has the rare accesses too, which show the arrays that pointers may lead into.
pub fn find<'p>(
    busy: &[&'p ThreadAccess],
    all: &'p [ThreadAccess],
    data: &'p DataProfile,
    line_bytes: u64,
) -> Vec<Sharing<'p>> {
    let mut fields = BTreeMap::<_, Vec<_>>::new();
    for &access in busy.iter().filter(|it| it.touch.is_write && it.touch.guard != Guard::Lock) {
        let stride = match access.touch.reach {
            Reach::Index { stride, .. } if stride < line_bytes => Some(stride),
            Reach::Pointer(_) => None,
            _ => continue,
        };
        fields.entry((&*access.object, stride, &*access.path)).or_default().push(access);
    }
    fields.retain(|_, writes| writer_count(writes) > 1);
    let arrays = if fields.is_empty() { Vec::new() } else { accessed_arrays(all, data) };

    let mut found = BTreeMap::<_, Vec<_>>::new();
    for ((object, stride, _), writes) in fields {
        let Some(layout) = data.objects.get(object) else { continue };
        let elements = match stride {
            Some(stride) => {
                let bytes = arrays_on_the_way(writes[0], data).pop().and_then(|it| it.bytes);
                own_elements(&writes, stride, bytes, line_bytes).map(|own| (stride, None, own))
            }
            None => arrays.iter().find_map(|array| {
                let stride = fits(array, layout.ty, &writes, &data.types, line_bytes)?;
                let own = own_elements(&writes, stride, array.bytes, line_bytes)?;
                Some((stride, array.bytes.and(Some(array.object)), own))
            }),
        };
        if let Some((stride, array, own)) = elements {
            found.entry((object, stride, array)).or_default().extend(own);
        }
    }
    let shared = found.into_iter().map(|((_, stride, array), accesses)| Sharing {
        place: Place::Elements { stride, array },
        doubts: Doubts::default(),
        accesses,
    });
    shared.collect()
}

/// The size of an array's elements, if that is less than a line and pointers to `ty` may lead there.
fn fits(
    array: &Array,
    ty: TypeId,
    writes: &[&ThreadAccess],
    types: &Types,
    line_bytes: u64,
) -> Option<u64> {
    let size = types[ty].size;
    // Any program has arrays of numbers, so one must be about as long as the threads are many.
    let is_telling = !types.members(ty).is_empty()
        || array.bytes.is_some_and(|bytes| is_crowded(bytes, writer_count(writes), line_bytes));
    (size < line_bytes && is_telling && types.are_alike(array.element, ty)).then_some(size)
}

/// The writes by which several threads seem to keep to an element each, if there are such.
fn own_elements<'p>(
    writes: &[&'p ThreadAccess],
    stride: u64,
    array_bytes: Option<u64>,
    line_bytes: u64,
) -> Option<Vec<&'p ThreadAccess>> {
    let threads = writer_count(writes);
    let length = array_bytes.and_then(|bytes| bytes.checked_div(stride));
    let is_own = |write: &&ThreadAccess| {
        let is_steady = matches!(
            write.touch.reach,
            Reach::Pointer(Motion::Steady) | Reach::Index { motion: Motion::Steady, .. }
        );
        // Plain writes to one element would race, so they go to different ones.
        let is_close = write.touch.guard == Guard::None
            && array_bytes.is_some_and(|bytes| is_crowded(bytes, threads, line_bytes));
        is_steady || is_close || length == Some(threads)
    };
    let own: Vec<_> = writes.iter().copied().filter(is_own).collect();
    let writers = writer_count(&own);
    (writers > 1 && length.is_none_or(|length| length >= writers)).then_some(own)
}

/// Whether an array is too small to give each thread a line.
fn is_crowded(bytes: u64, threads: u64, line_bytes: u64) -> bool {
    bytes < threads.saturating_mul(line_bytes)
}

/// The number of threads that play a part in some writes.
fn writer_count(writes: &[&ThreadAccess]) -> u64 {
    let counts = sums(writes.iter().map(|write| (write.thread, write.touch.count)));
    let most = counts.values().copied().max().unwrap_or(0);
    counts.values().filter(|&&count| count >= most / MINOR).count() as u64
}

fn accessed_arrays<'p>(accesses: &'p [ThreadAccess], data: &DataProfile) -> Vec<Array<'p>> {
    let mut seen = BTreeSet::new();
    let is_indexed = |it: &ThreadAccess| matches!(it.touch.reach, Reach::Index { .. });
    let distinct = accesses.iter().filter(|it| seen.insert((&it.path, is_indexed(it))));
    distinct.flat_map(|access| arrays_on_the_way(access, data)).collect()
}

/// The arrays that an inferred access lies in, the outermost first. With an index, that is the last.
fn arrays_on_the_way<'p>(access: &'p ThreadAccess, data: &DataProfile) -> Vec<Array<'p>> {
    let (types, object) = (&data.types, &*access.object);
    let Some(layout) = data.objects.get(object) else { return Vec::new() };
    let is_indexed = |element: TypeId| match access.touch.reach {
        Reach::Index { stride, .. } => stride.is_multiple_of(types[element].size),
        _ => false,
    };
    if is_indexed(layout.ty) {
        return vec![Array { object, element: layout.ty, bytes: None }];
    }
    let mut arrays = Vec::new();
    let steps = types.walk(Spot { ty: layout.ty, offset: access.touch.offset, size: 1 });
    for step in steps.filter(|step| step.member.is_none()) {
        let bytes = Some(types[step.outer.ty].size).filter(|&bytes| bytes > 0);
        arrays.push(Array { object, element: step.inner.ty, bytes });
        if is_indexed(step.inner.ty) {
            break;
        }
    }
    arrays
}
