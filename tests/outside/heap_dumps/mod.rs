//! Fresh recordings of jemalloc, gperftools and MemProf, against each one's own tool.

use std::collections::BTreeMap;

use crate::support::{FunctionTable, Run, Scratch, bash};
use crate::tools::shell;

/// The bytes that each function allocates itself, 1,000 times. All are size classes of jemalloc.
const SIZES: [(&str, i64); 7] = [
    ("by_new", 1024),
    ("by_aligned_new", 4096),
    ("by_nothrow_new", 8192),
    ("by_calloc", 2048),
    ("by_realloc", 512),
    ("by_memalign", 128),
    ("shop_buffer", 64 + 256),
];

const JEMALLOC: &str = "MALLOC_CONF=prof:true,prof_final:true,prof_accum:true";

/// A program and its library, which is stripped and has a debug file.
struct Project(Scratch);

impl Project {
    fn new(compiler: &str, libraries: &str) -> Self {
        let project = Self(Scratch::new());
        project.shell(&format!(
            "mkdir lib; cp $PROJECT/tests/outside/heap_dumps/programs/* .
             gcc -O1 -g -fno-omit-frame-pointer -shared -fPIC shop.c -o lib/libshop.so
             (cd lib; objcopy --only-keep-debug libshop.so libshop.debug
              objcopy --strip-all --add-gnu-debuglink=libshop.debug libshop.so)
             {compiler} -O1 -g -pthread orders.cpp -o orders -Llib -lshop -Wl,-rpath,$PWD/lib {libraries}"
        ));
        project
    }

    #[track_caller]
    fn shell(&self, script: &str) -> String {
        shell(self.0.root(), script)
    }

    fn run(&self, script: &str) -> Run {
        bash(self.0.root(), script)
    }

    /// With no option, and no warning.
    #[track_caller]
    fn functions(&self, input: &str, event: &str) -> FunctionTable {
        let run = self.run(&format!("symconv {input} --to json")).ok();
        assert!(!run.stderr.contains("warning"), "{}", run.stderr);
        run.functions(event)
    }

    /// Self and inclusive cost by function, from the table of jeprof or google-pprof.
    fn perl_table(&self, command: &str) -> FunctionTable {
        let row = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [own, _, _, inclusive, _, name] => {
                Some((name.to_owned(), (own.parse().ok()?, inclusive.parse().ok()?)))
            }
            _ => None,
        };
        self.shell(&format!("{command} --text --show_bytes")).lines().filter_map(row).collect()
    }
}

#[track_caller]
fn assert_true_sizes(functions: &FunctionTable) {
    for (name, size) in SIZES {
        assert_eq!(functions[name].0, 1000 * size, "{name}");
    }
}

#[track_caller]
fn assert_inclusive_costs_agree(ours: &FunctionTable, theirs: &FunctionTable, allowance: u64) {
    for name in SIZES.map(|(name, _)| name).into_iter().chain(["serve"]) {
        let (ours, theirs) = (ours[name].1, theirs[name].1);
        assert!(ours.abs_diff(theirs) <= allowance, "{name}: {ours}, but {theirs}");
    }
}

#[test]
fn jemalloc_agrees_with_jeprof_whether_shared_or_static() {
    for libraries in ["-ljemalloc", "-l:libjemalloc_pic.a"] {
        let project = Project::new("g++", libraries);
        project.shell(&format!("{JEMALLOC},lg_prof_sample:0,prof_prefix:all ./orders"));
        assert_true_sizes(&project.functions("all.*.heap", "alloc_space"));

        project.shell(&format!("{JEMALLOC},lg_prof_sample:12,prof_prefix:some ./orders"));
        for event in ["inuse_space", "alloc_space", "alloc_objects"] {
            let theirs = project.perl_table(&format!("jeprof --{event} orders some.*.heap"));
            // jeprof rounds each of 16 stacks down.
            assert_inclusive_costs_agree(&project.functions("some.*.heap", event), &theirs, 16);
        }
    }
}

#[test]
fn forks_add_up_and_the_dumps_of_one_run_do_not() {
    let project = Project::new("g++", "-ljemalloc");
    project.shell(&format!("{JEMALLOC},lg_prof_sample:0,lg_prof_interval:22 ./orders fork"));
    assert_eq!(project.functions("jeprof.*.f.heap", "inuse_space")["by_new"].0, 2 * 1_024_000);
    project.run("symconv jeprof.*.heap").fails_with("dumps of one process");
    assert_eq!(
        project.run("symconv jeprof.*.i1.heap --base jeprof.*.i0.heap --max-growth 5").status,
        3
    );
}

#[test]
fn a_rebuilt_program_is_refused_also_under_a_fresh_copy_of_the_dump() {
    let project = Project::new("g++", "-ljemalloc");
    project.shell(&format!(
        "{JEMALLOC},lg_prof_sample:0 ./orders; mv jeprof.*.heap old.heap
         sed -i 's/last = calloc(4, 512)/checksum = 0; &/' orders.cpp
         g++ -O1 -g -pthread orders.cpp -o rebuilt -Llib -lshop -ljemalloc; cat rebuilt >orders
         cp old.heap new.heap"
    ));
    for dump in ["old.heap", "new.heap"] {
        let run = project.run(&format!("symconv {dump} -n 0")).ok();
        run.says("not used, because it does not match the recording");
        assert!(
            !run.stdout.contains("by_") && run.stdout.contains("shop_buffer"),
            "{}",
            run.stdout
        );
    }
}

#[test]
fn gperftools_heaps_agree_with_its_pprof_whether_shared_or_static() {
    for libraries in ["-ltcmalloc", "-u HeapProfilerStart -l:libtcmalloc.a -lunwind"] {
        let project = Project::new("g++", libraries);
        project.shell("HEAPPROFILE=app ./orders");
        assert_true_sizes(&project.functions("app.0001.heap", "alloc_space"));
        for event in ["inuse_space", "alloc_objects"] {
            let theirs =
                project.perl_table(&format!("google-pprof --{event} orders app.0001.heap"));
            assert_inclusive_costs_agree(&project.functions("app.0001.heap", event), &theirs, 0);
        }
    }
}

#[test]
fn a_gperftools_cpu_profile_agrees_with_its_pprof() {
    let project = Project::new("g++", "");
    project
        .shell("CPUPROFILE=cpu.prof CPUPROFILE_FREQUENCY=250 LD_PRELOAD=libprofiler.so.0 ./orders");
    let ours = project.functions("cpu.prof", "samples");
    let theirs = project.perl_table("google-pprof --no-auto-signal-frm orders cpu.prof");
    assert_eq!((ours["add_up"], ours["serve"]), (theirs["add_up"], theirs["serve"]));
}

#[test]
fn gos_text_form_agrees_with_its_protocol_buffer() {
    let project = Project(Scratch::new());
    project.shell("go run $PROJECT/tests/outside/heap_dumps/programs/slices.go");
    let [text, buffer] = ["heap.txt", "heap.pprof"].map(|it| project.functions(it, "inuse_space"));
    assert!(text["main.slice"].0.abs_diff(buffer["main.slice"].0) <= 1, "{text:?} {buffer:?}");
}

#[test]
fn memprof_agrees_with_llvm_profdata() {
    let flags = "-fmemory-profile -fno-omit-frame-pointer -fdebug-info-for-profiling";
    let project =
        Project::new(&format!("clang++-19 {flags}"), "-no-pie -Wl,--build-id,-z,noseparate-code");
    project.shell("./orders; mv memprof.profraw.* raw");
    let ours = project.functions("raw --symbols lib", "alloc_space");
    assert_true_sizes(&ours);

    // Each allocation is listed with its stack, innermost first.
    let listing = project.shell("llvm-profdata-19 show --memory raw --profiled-binary orders");
    let mut theirs = BTreeMap::<&str, i64>::new();
    for site in listing.split("Callstack:").skip(1) {
        let field = |key: &str| site.split_once(key).unwrap().1.lines().next().unwrap().trim();
        *theirs.entry(field("SymbolName:")).or_default() +=
            field("TotalSize:").parse::<i64>().unwrap();
    }
    for name in ["by_new", "by_aligned_new", "by_calloc", "by_memalign"] {
        assert_eq!(ours[name].0, theirs[name], "{name}");
    }
}

#[test]
fn memprof_of_the_default_clang_is_named_from_supplied_binaries() {
    let project = Project::new("clang++ -fmemory-profile -fno-omit-frame-pointer", "");
    let run = project.run(
        "./orders; symconv memprof.profraw.* --symbols orders --symbols lib/libshop.so --to json",
    );
    assert_true_sizes(&run.ok().functions("alloc_space"));
}

#[test]
fn lambdas_of_one_function_stay_apart() {
    let folder = Scratch::new();
    folder.write(
        "two.cpp",
        "#include <cstdlib>\nvoid *volatile kept;\nint main() {\n\
         auto small = [] { kept = malloc(128); };\nauto large = [] { kept = malloc(1024); };\n\
         small(); large(); }\n",
    );
    let script = format!(
        "g++ -O2 -g two.cpp -o two; {JEMALLOC},lg_prof_sample:0 LD_PRELOAD=libjemalloc.so.2 ./two
         symconv jeprof.*.heap | awk '/lambda/ {{ sub(/.*:/, \"\", $NF); print $1, $NF }}'"
    );
    assert_eq!(shell(folder.root(), &script), "1,024 5\n128 4\n");
}
