use super::{folded, jemalloc_dump};
use crate::support::piped;

/// What is left of a stack, which is outermost first, with `--` before an inlined function.
fn left_of(header: &str, stack: &str) -> String {
    let frames: Vec<_> = stack.rsplit(';').zip((0x1010..).step_by(16)).collect();
    let names: String = frames.iter().map(|(name, at)| format!("{:#x} {name}\n", at - 1)).collect();
    let addresses: String = frames.iter().map(|(_, at)| format!(" {at:#x}")).collect();
    let dump = match header {
        "jemalloc" => jemalloc_dump(1, &[(&addresses, "1: 8 [0: 0]")]),
        _ => format!("heap profile: 1: 8 [1: 8] @ growth\n1: 8 [1: 8] @{addresses}\n"),
    };
    let run = piped(
        format!("--- symbol\n{names}---\n--- heap\n{dump}"),
        &["-", "--to", "folded", "--raw"],
    );
    run.ok().stdout.trim_end().strip_suffix(" 8").unwrap().to_owned()
}

#[test]
fn allocators_frames_are_dropped_however_they_are_spelled() {
    let profiler = "je_prof_tctx_create;je_prof_backtrace;prof_backtrace_impl";
    for end in [
        "malloc",
        "posix_memalign@@GLIBC_2.2.5",
        "__GI___libc_realloc;__libc_malloc",
        "_ZnamSt11align_val_tRKSt9nothrow_t;_ZnwmSt11align_val_t.cold;aligned_alloc",
        "operator new[](unsigned long, std::nothrow_t const&);operator new",
        "_RNvCs1234_7___rustc12___rust_alloc;__rdl_alloc--alloc;malloc",
        "app::_::__rust_realloc;<app::Counting as core::alloc::global::GlobalAlloc>::realloc;realloc",
        &format!("do_rallocx;{profiler}"),
        &format!("_ZL13fallback_implILb0EEPvm;je_malloc_default--imalloc--tsd_get;{profiler}"),
        &format!("some_prefix_calloc;{profiler}"),
        "_rjem_malloc;_rjem_je_malloc_default;_rjem_je_prof_tctx_create;prof_backtrace_impl",
    ] {
        assert_eq!(left_of("jemalloc", &format!("main;work;{end}")), "main;work", "{end}");
    }
    for end in [
        "tc_newarray_aligned",
        "tc_posix_memalign;_ZN8tcmalloc24allocate_full_malloc_oomEm",
        "tc_realloc;_ZL19DoSampledAllocationm",
    ] {
        assert_eq!(left_of("gperftools", &format!("main;work;{end}")), "main;work", "{end}");
    }
    assert_eq!(left_of("jemalloc", "main--work--__rust_alloc--helper;_rjem_malloc"), "main;work");
    assert_eq!(left_of("jemalloc", &format!("je_malloc_default;{profiler}")), "[unknown]");
}

#[test]
fn a_programs_own_functions_stay_though_they_look_alike() {
    for own in [
        "xmalloc",
        "malloc_buffer",
        "strdup",
        "__interceptor_strdup",
        "je_parse",
        "prof_report",
        "imalloc",
        "tc_new_table",
        "do_malloc(unsigned long)",
        "Pool::operator new(unsigned long)",
        "pool::malloc(unsigned long)",
        "__rust_begin_short_backtrace",
        "app::alloc",
        "malloc;callback",
    ] {
        for profiler in ["jemalloc", "gperftools"] {
            assert_eq!(left_of(profiler, &format!("main;{own};malloc")), format!("main;{own}"));
        }
    }
}

#[test]
fn a_library_is_dropped_without_its_names_and_leaves_no_trace() {
    let dump = jemalloc_dump(1, &[("0x5010 0x5020 0x1010", "1: 8 [0: 0]")]);
    for format in ["top", "json", "callgrind", "speedscope", "svg", "html", "pprof"] {
        let run = piped(&dump, &["-", "--to", format]).ok();
        run.says("no binary was found for /gone/app,");
        assert!(
            !run.stdout.contains("libjemalloc") && !run.stderr.contains("libjemalloc"),
            "{format}"
        );
    }
    assert_eq!(folded(piped(&dump, &["-", "--to", "folded", "--raw"])), ["app+0x1010 8"]);
    let own = dump.replace("libjemalloc.so.2", "libjemalloc_stats.so");
    assert!(piped(own, &["-", "--to", "folded"]).ok().stdout.contains("libjemalloc_stats.so+0x10"));
}
