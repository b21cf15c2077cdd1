//! How often the instruction alone names the field that the address proves.

use std::collections::BTreeMap;

use super::{CALLGRIND, LACKEY, build};
use crate::support::Scratch;
use crate::tools::shell;

/// The paths that each instruction of a function accessed, and how often.
type Accesses = BTreeMap<(String, String), Vec<(Vec<String>, i64)>>;

fn accesses(scratch: &Scratch, input: &str, event: &str) -> Accesses {
    let list = format!("go tool pprof -traces -symbolize=none -sample_index={event} {input}.pprof");
    let mut accesses = Accesses::new();
    for trace in shell(scratch.root(), &list).split("-\n").skip(1) {
        let lines: Vec<_> =
            trace.lines().map(str::trim).filter(|line| !line.starts_with('-')).collect();
        let [function, instruction, first, outer @ ..] = &lines[..] else { continue };
        if function.starts_with("function:") && instruction.starts_with("instruction:") {
            let (count, field) = first.split_once(' ').unwrap();
            let path =
                outer.iter().rev().chain([&field.trim()]).map(|&name| name.to_owned()).collect();
            let site = ((*function).to_owned(), (*instruction).to_owned());
            accesses.entry(site).or_default().push((path, count.parse().unwrap()));
        }
    }
    accesses.values_mut().for_each(|paths| paths.retain(|&(_, count)| count > 0));
    accesses
}

/// Of the accesses to struct fields: how many there are, are resolved, and are resolved wrongly.
fn measure(compiler: &str) -> [i64; 3] {
    let scratch = build(&format!(r#"{compiler} "$PROJECT"/benches/programs/structures.c"#));
    // Without `-v -v` the trace names only the program's own instructions.
    shell(scratch.root(), &format!("{LACKEY}; {CALLGRIND}"));
    for input in ["lackey.txt", "callgrind.out"] {
        shell(scratch.root(), &format!(r#""$SYMCONV" {input} --by data -o {input}.pprof"#));
    }
    let [read, written] = ["Dr", "Dw"].map(|event| accesses(&scratch, "callgrind.out", event));
    let [mut all, mut resolved, mut wrong] = [0; 3];
    // Callgrind counts a read and write by one instruction as a write.
    for (event, told) in [("reads", [&read, &written]), ("writes", [&written; 2])] {
        for (site, paths) in accesses(&scratch, "lackey.txt", event) {
            let claim = told.iter().find_map(|told| told.get(&site)?.first()).map(|(path, _)| path);
            for (truth, count) in paths.iter().filter(|(path, _)| is_field_by_address(path)) {
                all += count;
                let Some(claim) = claim.filter(|path| path.len() > 1 && path[0] != "[unresolved]")
                else {
                    continue;
                };
                // No two of the program's members share a name, so the fields imply the type.
                let is_right =
                    claim == truth || claim[0].starts_with("type:") && truth.ends_with(&claim[1..]);
                resolved += count;
                wrong += if is_right { 0 } else { *count };
            }
        }
    }
    [all, resolved, wrong]
}

fn is_field_by_address(path: &[String]) -> bool {
    path.len() > 1
        && !["type:", "stack:", "[unresolved]"].iter().any(|start| path[0].starts_with(start))
}

#[test]
fn instructions_name_most_fields_and_hardly_any_wrongly() {
    for compiler in ["gcc -O2 -g", "gcc -O3 -g -no-pie -fno-pie", "clang -O2 -gdwarf-4"] {
        let [all, resolved, wrong] = measure(compiler);
        let share = 100.0 * resolved as f64 / all as f64;
        println!("{compiler}: {all} accesses, {share:.1}% resolved, {wrong} wrongly");
        assert!(all > 200_000 && share >= 85.0 && wrong * 100 < resolved, "{compiler}");
    }
}
