//! The command's allocator. Page faults would otherwise take a third of a large job.

#![expect(unsafe_code, reason = "an allocator has no safe interface")]

use std::alloc::{GlobalAlloc, Layout};
use std::ffi::c_void;
use std::ptr::{copy_nonoverlapping, null_mut};

use mimalloc::MiMalloc;

const HUGE_PAGE_BYTES: usize = 2 << 20;
/// What every mapping is aligned to.
const PAGE_BYTES: usize = 4 << 10;

/// mimalloc, except that a large block is a mapping of its own. A table of costs then grows by
/// moving its pages, where mimalloc would copy it and hold both copies.
pub struct Allocator;

/// The length of the mapping for a block, if it gets one.
fn mapped_length(size: usize, align: usize) -> Option<usize> {
    (size >= HUGE_PAGE_BYTES && align <= PAGE_BYTES).then(|| size.next_multiple_of(HUGE_PAGE_BYTES))
}

fn or_null(mapping: *mut c_void) -> *mut u8 {
    if mapping == libc::MAP_FAILED { null_mut() } else { mapping.cast() }
}

/// Fresh pages, which are full of zeros.
fn map(length: usize) -> *mut u8 {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: a new anonymous mapping overlaps nothing, and the advice changes no content.
    unsafe {
        let mapping = libc::mmap(null_mut(), length, access, flags, -1, 0);
        libc::madvise(mapping, length, libc::MADV_HUGEPAGE);
        or_null(mapping)
    }
}

// SAFETY: a block's layout alone decides where it is from, so each goes back to its own source.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match mapped_length(layout.size(), layout.align()) {
            Some(length) => map(length),
            None => unsafe { MiMalloc.alloc(layout) },
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        match mapped_length(layout.size(), layout.align()) {
            Some(length) => map(length),
            None => unsafe { MiMalloc.alloc_zeroed(layout) },
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match mapped_length(layout.size(), layout.align()) {
            Some(length) => _ = unsafe { libc::munmap(block.cast(), length) },
            None => unsafe { MiMalloc.dealloc(block, layout) },
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let align = layout.align();
        match (mapped_length(layout.size(), align), mapped_length(size, align)) {
            (None, None) => unsafe { MiMalloc.realloc(block, layout, size) },
            (Some(old), Some(new)) => {
                or_null(unsafe { libc::mremap(block.cast(), old, new, libc::MREMAP_MAYMOVE) })
            }
            _ => unsafe {
                let moved = self.alloc(Layout::from_size_align_unchecked(size, align));
                if !moved.is_null() {
                    copy_nonoverlapping(block, moved, size.min(layout.size()));
                    self.dealloc(block, layout);
                }
                moved
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::HUGE_PAGE_BYTES;

    #[test]
    fn a_block_keeps_its_content_as_it_grows_and_shrinks() {
        let (mut words, per_page) = (Vec::new(), HUGE_PAGE_BYTES / size_of::<usize>());
        for length in [10, per_page - 1, per_page, 5 * per_page + 1, 2 * per_page, 10] {
            words.truncate(length);
            words.shrink_to_fit();
            words.reserve_exact(length - words.len());
            words.extend(words.len()..length);
            assert!(words.iter().copied().eq(0..length));
        }
        assert!(vec![0_u8; 2 * HUGE_PAGE_BYTES].iter().all(|&byte| byte == 0));
    }
}
