//! When two functions are one, and what kind of object holds them.

use crate::support::{FunctionTable, Scratch, on_files, piped, project, symconv};

fn table<const N: usize>(rows: [(&str, i64, i64); N]) -> FunctionTable {
    rows.map(|(name, own, inclusive)| (name.to_owned(), (own, inclusive))).into()
}

#[test]
fn cost_that_moves_to_a_namesake_in_another_module_is_a_change() {
    let sides = ["run;__sea_MOD_step 40\n", "run;__air_MOD_step 40\n"];
    let run = on_files(&sides, "1 --base 0 --to folded").ok();
    assert_eq!(run.stdout, "run;air.step 0 40\nrun;sea.step 40 0\n");
}

#[test]
fn a_side_that_lacks_parameters_is_no_change() {
    let script = "app 7 1.000001: 9 cycles:\n\t1010 geo::dot (/gone/app)\n\n";
    let graph = "events: cycles\nob=/gone/app\nfn=geo::dot(int)\n0 9\n";
    assert!(on_files(&[script, graph], "0 --base 1").ok().stdout.contains("No function changed"));
}

#[test]
fn namesakes_in_two_files_stay_apart_through_pprof() {
    let graph = "events: Ir\nfl=x.c\nfn=setup\n1 2\nfi=y.c\n9 1\nfl=y.c\nfn=setup\n1 8\n";
    let pprof = piped(graph, &["-", "--to", "pprof"]).ok().bytes;
    let expected = table([("setup in ? x.c", 3, 3), ("setup in ? y.c", 8, 8)]);
    assert_eq!(piped(pprof, &["-", "--to", "json"]).ok().functions("Ir"), expected);
}

#[test]
fn a_mapped_function_and_its_conversion_are_one_row() {
    let input = "samples/mapping/nim/callgrind.out";
    let mapped = |inputs: &[&str], format| {
        symconv(&[inputs, &["--map", "samples/mapping/nim/nimcache", "--to", format]].concat()).ok()
    };
    let own = |inputs: &[&str], factor: i64| -> Vec<_> {
        let functions = mapped(inputs, "json").functions("Ir").into_iter();
        functions.map(|(name, (own, _))| (name, factor * own)).collect()
    };
    for format in ["pprof", "callgrind"] {
        let folder = Scratch::new();
        let converted = folder.write("converted", mapped(&[input], format).bytes);
        assert_eq!(own(&[input, &converted], 1), own(&[input], 2), "{format}");
    }
}

#[test]
fn a_namesake_in_the_same_input_is_no_conversion() {
    let graph = "events: Ir\nob=/gone/app\nfl=a.f90\nfn=step_\n1 3\nfn=step\n9 4\n";
    assert_eq!(piped(graph, &["-", "--to", "folded"]).ok().stacks().len(), 2);
}

#[test]
fn copies_of_a_function_in_different_runs_add_up_exactly() {
    let run = |hash: &str, [outer, inner]: [&str; 2]| {
        let text = format!(
            "creator: callgrind-3.19\nevents: Ir\nfn={outer}\ncfn={inner}\ncalls=1 0\n0 50\nfn={inner}\n0 50\ntotals: 50\n"
        );
        text.replace("sort", &format!("_ZN1m4sort17h{hash}E"))
    };
    let runs = [run("0123456789abcdef", ["sort", "g"]), run("fedcba9876543210", ["g", "sort"])];
    let sum = on_files(&runs, "0 1 --to json").ok();
    assert_eq!(sum.functions("Ir"), table([("g", 50, 100), ("m::sort", 50, 100)]));
    assert_eq!(sum.stderr, "");
}

#[test]
fn merged_functions_inside_each_other_count_once_after_a_conversion() {
    let graph = "creator: callgrind-3.19\nevents: Ir\nfn=f<int>\ncfn=g\ncalls=1 0\n0 9\nfn=g\ncfn=f<char>\ncalls=1 0\n0 4\n0 5\n\
                 fn=f<char>\n0 4\nfn=main\ncfn=f<int>\ncalls=1 0\n0 9\n0 90\ntotals: 99\n";
    let converted = piped(graph, &["-", "--short-names", "--to", "callgrind"]).ok().bytes;
    let run = piped(converted, &["-", "--to", "json"]).ok();
    assert_eq!(run.functions("Ir")["f"], (4, 9));
    run.says("those of merged functions are estimates");
}

#[test]
fn a_folder_does_not_change_the_colour_of_a_program() {
    let colour = |path: &str| {
        let svg = piped(format!("events: Ir\nob={path}\nfn=work\n1 1\n"), &["-", "--to", "svg"])
            .ok()
            .stdout;
        svg.rsplit_once("fill=\"#").unwrap().1[..6].to_owned()
    };
    for path in ["/srv/a.kofi/app", "/srv/jitter/app", "/bin/luajit", "/srv/vmlinux/app"] {
        assert_eq!(colour(path), colour("/srv/app"), "{path}");
    }
    for path in ["/lib/xfs.ko.xz", "/tmp/perf-7.map"] {
        assert_ne!(colour(path), colour("/srv/app"), "{path}");
    }
}

#[test]
fn a_program_may_be_named_like_a_library() {
    let folder = Scratch::new();
    let binary = std::fs::read(project().join("samples/native/orbit")).unwrap();
    let graph = "positions: instr line\nevents: Ir\nob=/gone/a.sorter\nfn=0x1090\n0x1090 0 7\nob=/gone/libm.so.6\nfn=sin\n0x10 0 1\n";
    let run =
        piped(graph, &["-", "--symbols", &folder.write("b.sorter", binary), "--to", "folded"]);
    assert_eq!(run.ok().stdout, "simulate(int) 7\nsin 1\n");
}

#[test]
fn a_saved_difference_is_read_as_one() {
    let sides = ["main;old 30\nmain;run 70\n", "main;run 110\n"];
    let saved = on_files(&sides, "1 --base 0 --to pprof").ok().bytes;
    for format in ["top", "folded"] {
        let direct = on_files(&sides, &format!("1 --base 0 --to {format}")).ok();
        assert_eq!(piped(&saved, &["-", "--to", format]).ok().stdout, direct.stdout);
    }
}

#[test]
fn a_stack_counts_once_for_a_line() {
    let script = "app 7 1.000001: 600 cycles:\n\t1030 leaf (/gone/app)\n  a.rs:9\n\t1020 closure (/gone/app)\n  a.rs:4\n\
                  \t1010 outer (/gone/app)\n  a.rs:4\n\n";
    let listing = piped(script, &["-", "--to", "source"]).ok().stdout;
    assert!(listing.contains("600") && !listing.contains("1,200"), "{listing}");
}

#[test]
fn namesakes_in_files_of_one_name_are_compared_apart() {
    let graph = |root: &str, costs: &[(&str, i64)]| {
        let block = |(folder, cost): &(&str, i64)| {
            format!("fl={root}/{folder}/util.c\nfn=make\n2 {cost}\n")
        };
        format!("events: Ir\n{}", costs.iter().map(block).collect::<String>())
    };
    let before = graph("/old", &[("a", 900), ("b", 1), ("gone", 5)]);
    let after = graph("/new", &[("a", 1), ("b", 903), ("added", 9)]);
    let table = on_files(&[before, after], "1 --base 0").ok().stdout;
    let changes = table.lines().filter(|line| line.contains("util.c")).map(|line| {
        let words: Vec<_> = line.split_whitespace().collect();
        (words[0], words[words.len() - 1])
    });
    let expected =
        [("+902", "/new/b/util.c:2"), ("-899", "/new/a/util.c:2"), ("+4", "/new/added/util.c:2")];
    assert_eq!(changes.collect::<Vec<_>>(), expected);
}
