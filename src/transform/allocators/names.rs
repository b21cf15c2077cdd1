//! Telling an allocator's functions by their names. Each rule is narrow, since a program's own
//! `xmalloc`, `je_parse` or `Pool::operator new` must stay.

use crate::demangle::{demangle, split_clone};
use crate::model::{Function, HeapProfiler, Symbols, is_allocator_library};
use crate::paths::file_name;

/// What a function is to an allocator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Outside,
    /// The allocator's, and its caller may be the program.
    Entry,
    /// It has a name of the C library's. Inlined, that is a method which Valgrind shows bare.
    EntryUnlessInlined,
    /// Only the allocator calls it, so its caller is the allocator's too, whatever its name.
    Internal,
}

/// The C library's ways to allocate.
const C_FUNCTIONS: &[&str] = &[
    "malloc",
    "calloc",
    "realloc",
    "reallocarray",
    "memalign",
    "aligned_alloc",
    "posix_memalign",
    "valloc",
    "pvalloc",
];

/// What glibc and the sanitizers' runtime put before those, the longest first.
const C_PREFIXES: &[&str] = &[
    "__GI___libc_",
    "__GI___",
    "__GI_",
    "__libc_",
    "__interceptor_trampoline_",
    "___interceptor_",
    "__interceptor_",
];

/// Where jemalloc's entries end up, perhaps by a jump that leaves no frame of their own.
const JEMALLOC_ENTRIES: &[&str] = &[
    "mallocx",
    "rallocx",
    "xallocx",
    "do_rallocx",
    "do_realloc_nonnull_zero",
    "imalloc_fastpath",
    "malloc_default",
];

const JEMALLOC_INTERNALS: &[&str] = &[
    "prof_backtrace_impl",
    "prof_backtrace",
    "prof_tctx_create",
    "prof_alloc_prep",
    "imalloc_body",
    "imalloc",
    "irallocx_prof",
    "ixallocx_prof",
    "irealloc_prof",
];

/// Besides the C library's, each after `tc_`.
const TCMALLOC_ENTRIES: &[&str] = &[
    "new",
    "new_nothrow",
    "new_aligned",
    "new_aligned_nothrow",
    "newarray",
    "newarray_nothrow",
    "newarray_aligned",
    "newarray_aligned_nothrow",
    "malloc_skip_new_handler",
];

/// Functions outside the namespace `tcmalloc` at which a sampled stack may start.
const TCMALLOC_INTERNALS: &[&str] = &[
    "DoSampledAllocation",
    "(anonymous namespace)::do_malloc_pages",
    "(anonymous namespace)::do_malloc",
    "(anonymous namespace)::do_memalign_pages",
];

pub fn role(profiler: HeapProfiler, symbols: &Symbols, function: &Function) -> Role {
    let (object, file) = (symbols.objects[function.object].path, &symbols.texts[function.file]);
    let is_valgrinds =
        profiler == HeapProfiler::Valgrind && file_name(file).starts_with("vg_replace_");
    if is_allocator_library(&symbols.texts[object]) || is_valgrinds {
        return Role::Entry;
    }
    match role_of_symbol(profiler, &symbols.texts[function.symbol]) {
        // The loader's own, which are inline functions.
        Role::EntryUnlessInlined if file_name(file) == "rtld-malloc.h" => Role::Entry,
        role => role,
    }
}

fn role_of_symbol(profiler: HeapProfiler, symbol: &str) -> Role {
    let symbol = split_clone(symbol.split('@').next().unwrap_or_default()).0;
    if is_operator_new(symbol) {
        return Role::Entry;
    }
    // Demangling is slow, and every other name that matters has one of these in any mangling.
    let words = ["alloc", "Alloc", "memalign", "prof_", "new", "fallback_impl", "_rjem_", "dhat"];
    if !words.iter().any(|word| symbol.contains(word)) {
        return Role::Outside;
    }
    let demangled = demangle(symbol);
    let name = demangled.as_deref().unwrap_or(symbol);
    let unprefixed = C_PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix));
    if C_FUNCTIONS.contains(&name) {
        Role::EntryUnlessInlined
    } else if unprefixed.is_some_and(|it| C_FUNCTIONS.contains(&it)) || is_rust_allocator(name) {
        Role::Entry
    } else {
        match profiler {
            HeapProfiler::Jemalloc => role_in_jemalloc(name),
            HeapProfiler::Gperftools => role_in_tcmalloc(name),
            HeapProfiler::RustDhat if name.starts_with("dhat::") => Role::Entry,
            _ => Role::Outside,
        }
    }
}

/// A global one, with any parameters. That of a class is the program's own.
fn is_operator_new(symbol: &str) -> bool {
    let is_whole = |rest: &str| rest.is_empty() || rest.starts_with(['(', '[']);
    symbol.strip_prefix("operator new").is_some_and(is_whole)
        || symbol.starts_with("_Znw")
        || symbol.starts_with("_Zna")
}

/// The shims between Rust code and its global allocator, and the methods of any such allocator.
fn is_rust_allocator(name: &str) -> bool {
    let is_method = |method: &str| matches!(method, "alloc" | "alloc_zeroed" | "realloc");
    let (owner, method) = name.rsplit_once("::").unwrap_or(("", name));
    let is_shim = ["__rust_", "__rdl_", "__rg_"]
        .iter()
        .any(|it| method.strip_prefix(it).is_some_and(is_method));
    let is_global_alloc = owner.ends_with(" as core::alloc::global::GlobalAlloc>")
        || owner.contains("<impl core::alloc::global::GlobalAlloc for ")
        || owner == "core::alloc::global::GlobalAlloc";
    // What the system's allocator calls for large alignments.
    let is_helper =
        owner.starts_with("std::sys::") && matches!(method, "aligned_malloc" | "realloc_fallback");
    is_shim || is_global_alloc && is_method(method) || is_helper
}

/// For jemalloc linked into a program. Its symbols may have `je_`, and a prefix of the build's before that.
fn role_in_jemalloc(name: &str) -> Role {
    let bare = name.rsplit_once("je_").map_or(name, |(_, bare)| bare);
    let is_public = |name: &str| C_FUNCTIONS.contains(&name) || JEMALLOC_ENTRIES.contains(&name);
    let has_prefix = name.starts_with("je_") || name.contains("_je_");
    let is_behind_new = ["fallback_impl", "newImpl"].iter().any(|function| {
        let rest = name.trim_start_matches("void* ").strip_prefix(function);
        rest.is_some_and(|rest| rest.starts_with("<true>") || rest.starts_with("<false>"))
    });
    if JEMALLOC_INTERNALS.contains(&bare) {
        Role::Internal
    } else if name.starts_with("_rjem_")
        || is_behind_new
        || is_public(name)
        || has_prefix && is_public(bare)
    {
        Role::Entry
    } else {
        Role::Outside
    }
}

/// For tcmalloc linked into a program.
fn role_in_tcmalloc(name: &str) -> Role {
    let is_entry = |name: &str| C_FUNCTIONS.contains(&name) || TCMALLOC_ENTRIES.contains(&name);
    let is_named = |function: &&str| {
        name.strip_prefix(function)
            .is_some_and(|rest| rest.starts_with("(unsigned ") || rest.starts_with("(tcmalloc::"))
    };
    // A template's name comes after its return type.
    let is_in_namespace = name.trim_start_matches("void* ").starts_with("tcmalloc::");
    if is_in_namespace || name.strip_prefix("tc_").is_some_and(is_entry) {
        Role::Entry
    } else if TCMALLOC_INTERNALS.iter().any(is_named) {
        Role::Internal
    } else {
        Role::Outside
    }
}
