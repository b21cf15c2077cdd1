//! The system's allocator, with huge pages for large blocks.
//!
//! A large profile spends a quarter of its time on page faults otherwise. Allocators that use huge
//! pages throughout, such as mimalloc, cure that too but take 30 to 100 MiB more.
#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};

use rustix::mm::{Advice, madvise};

const HUGE_PAGE_BYTES: usize = 2 << 20;

#[global_allocator]
static ALLOCATOR: WithHugePages = WithHugePages;

struct WithHugePages;

// SAFETY: every call goes to `System` unchanged.
unsafe impl GlobalAlloc for WithHugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        advised(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline]
fn advised(block: *mut u8, size: usize) -> *mut u8 {
    if size >= HUGE_PAGE_BYTES && !block.is_null() {
        let into_page = block.addr() % rustix::param::page_size();
        // SAFETY: the pages hold the block, and this advice changes nothing that they contain.
        _ = unsafe {
            madvise(block.wrapping_sub(into_page).cast(), size + into_page, Advice::LinuxHugepage)
        };
    }
    block
}
