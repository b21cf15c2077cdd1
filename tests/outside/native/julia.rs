//! Julia's own profiler through the exporter, and Julia under perf.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{pprof, run, share_with};
use crate::support::{Scratch, symconv};

const JULIA: &str = "julia --startup-file=no -L $PROJECT/samples/native/twins.jl";

#[test]
fn inlined_frames_get_their_own_modules() {
    let folder = Scratch::new();
    let program = r#"simulate(1); @profile simulate(4000); export_profile("twins.tsv")"#;
    run(&folder, &format!("{JULIA} -L $PROJECT/scripts/export_profile.jl -e '{program}'"));

    let source = include_str!("../../../samples/native/twins.jl");
    let module_at = |line: usize| {
        let before: Vec<_> = source.lines().take(line).collect();
        let opening =
            before.iter().rfind(|it| it.starts_with("module ") || it.starts_with("end #"));
        opening
            .and_then(|it| it.strip_prefix("module "))
            .map_or("Main".to_owned(), |it| format!("Main.{it}"))
    };
    let table = run(&folder, "cat twins.tsv");
    let rows = table.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let inlined: Vec<_> = rows.filter(|row| row[0] == "F" && row[5..7] == ["1", "0"]).collect();
    let with_module: Vec<_> = inlined.iter().filter(|row| !row[7].is_empty()).collect();
    println!("{} of {} inlined frames have a module", with_module.len(), inlined.len());
    assert!(with_module.len() * 10 >= inlined.len() * 9);
    for row in with_module {
        match (row[3].ends_with("twins.jl"), row[4].parse().unwrap()) {
            (true, 0) => {}
            (true, line) => assert_eq!(row[7], module_at(line), "{row:?}"),
            (false, _) => assert!(!row[7].starts_with("Main"), "{row:?}"),
        }
    }
    let folded = run(&folder, "$SYMCONV twins.tsv --to folded");
    let nested = regex::Regex::new(r";Main\.Physics\.kernel[^;]*;Main\.Geometry\.kernel").unwrap();
    assert!(nested.is_match(&folded), "{folded}");
    assert!(!folded.contains(";[unknown]") && folded.contains("libc.so.6+0x"), "{folded}");
    assert_sources_of_julia_are_found(&folder, "twins.tsv");
}

#[track_caller]
fn assert_sources_of_julia_are_found(folder: &Scratch, profile: &str) {
    let listing = run(folder, &format!("$SYMCONV {profile} --to source -n 0"));
    let (found, missing) = listing.split_once("Source not found").unwrap_or((&listing, ""));
    assert!(found.contains("\nfloat.jl: ") && !found.contains("\n./"), "{found}");
    assert!(!missing.lines().any(|row| row.ends_with(".jl")), "{missing}");
}

#[test]
fn a_jitdump_needs_no_injection() {
    let folder = Scratch::new();
    let record = "ENABLE_JITPROFILING=1 JITDUMPDIR=$PWD perf record -q -N -o perf.data -k 1 -e cpu-clock:u -g";
    run(&folder, &format!("{record} {JULIA} -e 'simulate(4000)'"));
    assert!(share_with(&run(&folder, "$SYMCONV perf.data --to folded"), "step!") > 0.05);

    let functions = symconv(&[&folder.path("perf.data"), "--to", "json"]).ok().json();
    let source: Vec<_> = include_str!("../../../samples/native/twins.jl").lines().collect();
    let is_step = |it: &&Value| it["symbol"].as_str().unwrap().starts_with("julia_step!_");
    let step = functions["functions"].as_array().unwrap().iter().find(is_step).unwrap();
    assert!(source[step["line"].as_u64().unwrap() as usize - 1].contains("step!("));
    assert_sources_of_julia_are_found(&folder, "perf.data");

    // The objects that perf makes of the dump must give the same lines.
    run(&folder, "HOME=$PWD perf inject --jit -i perf.data -o injected.data");
    let own_lines = |input: &str| {
        run(&folder, &format!("$SYMCONV {input} -o lines.pprof"));
        let mut costs = BTreeMap::<_, i64>::new();
        for (cost, stack) in pprof::samples(&folder.path("lines.pprof")) {
            let (_, file, line) = &stack[0].chain[0];
            if stack[0].object.contains("/jit") && file.ends_with("float.jl") {
                *costs.entry(*line).or_default() += cost;
            }
        }
        costs
    };
    let (direct, injected) = (own_lines("perf.data"), own_lines("injected.data"));
    let shared: i64 =
        direct.iter().map(|(line, cost)| cost.min(injected.get(line).unwrap_or(&0))).sum();
    assert!(shared * 10 > direct.values().sum::<i64>() * 9, "{direct:?} {injected:?}");
}
