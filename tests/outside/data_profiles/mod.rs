//! Data profiles of fresh recordings by Valgrind and perf.

mod accuracy;
mod advice;

use std::collections::BTreeMap;

use crate::support::Scratch;
use crate::tools::shell;

const LACKEY: &str = "valgrind --tool=lackey --trace-mem=yes --log-file=lackey.txt ./program";
const CALLGRIND: &str = "valgrind --tool=callgrind --dump-instr=yes --cache-sim=yes \
                         --callgrind-out-file=callgrind.out ./program";

/// A folder with `./program`, which a command has built from a copy of the test programs.
fn build(command: &str) -> Scratch {
    let scratch = Scratch::new();
    let copy =
        r#"cp "$PROJECT"/tests/outside/data_profiles/programs/* "$PROJECT"/contrib/alloc_log.h ."#;
    shell(scratch.root(), &format!("{copy}; {command} -o program"));
    scratch
}

/// The cost of each path in the folded output for these arguments.
fn paths(scratch: &Scratch, arguments: &str) -> BTreeMap<String, i64> {
    let folded = shell(scratch.root(), &format!(r#""$SYMCONV" {arguments} --by data --to folded"#));
    let lines = folded.lines().map(|line| line.rsplit_once(' ').unwrap());
    lines.map(|(path, cost)| (path.to_owned(), cost.parse().unwrap())).collect()
}

#[track_caller]
fn assert_costs(found: &BTreeMap<String, i64>, expected: &[(&str, i64)]) {
    for &(path, cost) in expected {
        assert_eq!(found.get(path), Some(&cost), "{path} in {found:#?}");
    }
}

/// Checks the writes that both lackey and callgrind must find, and returns each one's.
fn writes_under_valgrind(
    scratch: &Scratch,
    expected: &[(&str, i64)],
) -> [BTreeMap<String, i64>; 2] {
    shell(scratch.root(), &format!("{LACKEY}; {CALLGRIND}"));
    ["lackey.txt", "callgrind.out"].map(|input| {
        let found = paths(scratch, &format!("{input} --event writes"));
        assert_costs(&found, expected);
        found
    })
}

#[test]
fn cpp_classes() {
    let expected = [
        ("zoo::animal;zoo::Named;id", 2),
        ("zoo::animal;zoo::Counted;count", 3),
        ("zoo::Animal::born", 4),
        ("zoo::puppy;age", 5),
        ("zoo::animal;legs[][]", 6),
        ("zoo::box;depth", 7),
        ("visit::visits", 8),
        ("type:Point;y", 10),
    ];
    for options in ["-g", "-gdwarf-4 -fdebug-types-section -no-pie"] {
        let scratch = build(&format!("g++ -O2 {options} classes.cpp"));
        let [lackey, callgrind] = writes_under_valgrind(&scratch, &expected);
        assert_costs(
            &lackey,
            &[("heap:zoo::Animal;zoo::Counted;count", 9), ("heap:Text;letters[]", 24)],
        );
        assert_costs(&callgrind, &[("type:zoo::Animal;zoo::Counted;count", 9)]);
    }
}

#[test]
fn rust_structs() {
    let expected = [
        ("records::STATS;flag", 2),
        ("records::STATS;total", 3),
        ("records::STATS;pair;__1", 4),
        ("records::STATS;last;[tag]", 1),
        ("records::STATS;last;Some;__0", 1),
    ];
    let [lackey, _] = writes_under_valgrind(&build("rustc -O -g records.rs"), &expected);
    assert!(lackey["type:records::Point;y"] >= 10);
}

#[test]
fn bitfields_in_every_version_of_dwarf() {
    for version in [2, 4, 5] {
        let scratch = build(&format!(
            r#"cc -O2 -gdwarf-{version} -pthread "$PROJECT"/samples/data/fields.c"#
        ));
        shell(scratch.root(), LACKEY);
        let report = shell(scratch.root(), r#""$SYMCONV" lackey.txt --to cachelines | tr -s ' '"#);
        assert!(
            report.contains(
                " 20:0 :1 ready unsigned int\n 20:1 :3 mode unsigned int\n 20:4 :12 level"
            ),
            "{report}"
        );
    }
}

#[test]
fn shared_libraries() {
    let scratch = build(
        r#"cc -O2 -g -shared -fPIC library.c -o libwork.so
           cc -O2 -g uses_library.c -L. -lwork -Wl,-rpath,"$PWD""#,
    );
    shell(
        scratch.root(),
        &format!("{}; {CALLGRIND}", LACKEY.replace("valgrind", "valgrind -v -v")),
    );
    for input in ["lackey.txt", "callgrind.out"] {
        let found = paths(&scratch, &format!("{input} --event writes"));
        assert_costs(&found, &[("exported;right", 11), ("copied;right", 13)]);
        assert_costs(&found, &[("own (library.c);second", 12), ("own (uses_library.c);other", 14)]);
    }
}

#[test]
fn a_rebuilt_or_stripped_program_is_refused() {
    let scratch = build("cc -O2 -g pages.c");
    shell(scratch.root(), &format!("{LACKEY}; {CALLGRIND}; cp program original"));
    for (change, message) in
        [("cc -O0 -g pages.c", "build"), ("strip original", "build it with -g")]
    {
        for input in ["lackey.txt", "callgrind.out"] {
            let command = format!(r#"{change} -o program; ! "$SYMCONV" {input} --by data 2>&1"#);
            let said = shell(scratch.root(), &command);
            assert!(said.contains(message), "{said}");
        }
    }
}

#[test]
fn false_sharing_is_flagged_and_a_padded_twin_is_not() {
    let scratch = build("cc -O2 -g -no-pie -pthread threads.c");
    let report = |watched: &[(&str, u64)]| {
        let event = |(name, offset): &(&str, u64)| {
            format!(
                "-e mem:$((0x$(nm program | awk '$3 == \"{name}\" {{ print $1 }}') + {offset}))/8:w:u "
            )
        };
        let events: String = watched.iter().map(event).collect();
        let record = format!("perf record -N -o perf.data {events} -c 1 -d ./program");
        shell(scratch.root(), &format!(r#"{record}; "$SYMCONV" perf.data --to cachelines"#))
    };
    let twins = report(&[("packed", 0), ("packed", 8), ("padded", 0), ("padded", 64)]);
    assert!(
        twins.contains("100 writes to packed.a") && twins.contains("200 writes to packed.b"),
        "{twins}"
    );
    let flags: Vec<_> = twins.lines().filter(|line| line.starts_with('!')).collect();
    assert!(twins.contains("\npadded: ") && flags.len() == 1, "{twins}");
    assert!(report(&[("slots", 0), ("slots", 8)]).contains("! false sharing in slots"));
}

#[test]
fn page_faults_of_a_position_independent_program_with_a_log() {
    let scratch = build("cc -O2 -g -fPIE -pie pages.c");
    shell(
        scratch.root(),
        "ALLOC_LOG=allocs.txt perf record -N -o perf.data -e page-faults:u -c 1 -d ./program",
    );
    shell(
        scratch.root(),
        "perf script -i perf.data -F comm,pid,tid,event,addr,ip,sym,symoff,dso >script.txt",
    );
    for input in ["perf.data", "script.txt"] {
        let found = paths(&scratch, &format!("{input} --alloc-log allocs.txt --symbols program"));
        // Two of the five sheets share their addresses with slabs, so the log cannot tell.
        let expected = [
            ("program;sheets[];tail", 8),
            ("program;heap:sheet;head", 3),
            ("program;type:slab;mark", 2),
        ];
        assert_costs(&found, &expected);
    }
}

#[test]
fn data_sources_decode_as_the_kernels_header_defines_them() {
    let scratch = build("cc -g -no-pie data_sources.c");
    shell(scratch.root(), "./program >script.txt");
    let costs = |event: &str| {
        let found = paths(&scratch, &format!("script.txt --event {event}"));
        let fields = ["load_hit", "store_hit", "load_miss", "store_miss", "modified"];
        fields.map(|field| found.get(&format!("p;kinds;{field}")).copied().unwrap_or(0))
    };
    assert_eq!(costs("reads"), [2, 0, 5, 0, 1]);
    assert_eq!(costs("writes"), [0, 1, 0, 1, 0]);
    assert_eq!(costs("misses"), [0, 0, 5, 1, 1]);
    assert_eq!(costs("hitm"), [0, 0, 0, 0, 1]);
}
