use std::collections::BTreeMap;

use super::{costs, fold, sample, total};
use crate::support::piped;

const END: u8 = 0x80;

fn prologue(letters: &str, version: u8) -> Vec<u8> {
    [letters.as_bytes(), &[version, 0, 0, 0]].concat()
}

/// A symbol at a small address. A prototype's line goes after it.
fn symbol(tag: u8, address: u8, name: &str) -> Vec<u8> {
    [&[tag, address, name.len() as u8], name.as_bytes()].concat()
}

/// A version 3 stream, with prototype 9 at `a.lua:4` and the C function `grow` at 32.
fn stream(letters: &str, version: u8, body: &[&[u8]]) -> Vec<u8> {
    let table = [symbol(0, 9, "@a.lua"), vec![4], symbol(1, 32, "grow"), vec![END]].concat();
    [prologue("ljs", 3), table, prologue(letters, version), body.concat(), vec![END]].concat()
}

fn event(input: &[u8], name: &str) -> BTreeMap<String, i64> {
    fold(input, &["--event", name]).ok().stacks()
}

#[test]
fn what_is_still_live_belongs_to_whoever_last_resized_it() {
    let expected = costs([
        ("INTERNAL", 14_092),
        ("shop.lua:0", 2665 + 264 + 1032 + 64 + 72),
        ("shop.lua:26", 64),
        ("shop.lua:27", 4104),
        ("late:0", 104),
        ("TRACE [8] started at @shop.lua:44", 704),
    ]);
    assert_eq!(event(&sample("memprof.bin.gz"), "inuse_space"), expected);
}

#[test]
fn older_versions_name_what_they_can() {
    assert_eq!(event(&sample("memprof-v1.bin.gz"), "alloc_space")["CFUNC 0x5617996b3a6d"], 215);
    let traces = event(&sample("memprof-v2.bin.gz"), "alloc_objects");
    assert_eq!(traces["TRACE [1] 0x55e8d58dfdec"], 588);
    assert_eq!(traces["TRACE [1] 0x55e8ebf9fdfa started at @traces.lua:6"], 399);
}

#[test]
fn a_reallocation_counts_in_both_sums() {
    let (alloc, realloc, old_free) = ([0x09, 9, 5, 1, 10], [0x0f, 40, 1, 10, 2, 30], [0x06, 3, 7]);
    let input = stream("ljm", 3, &[&alloc, &realloc, &old_free]);
    assert_eq!(event(&input, "alloc_space"), costs([("a.lua:4", 10), ("grow", 30)]));
    assert_eq!(event(&input, "free_space"), costs([("grow", 10), ("INTERNAL", 7)]));
    assert_eq!(event(&input, "realloc_objects"), costs([("grow", 1)]));
    assert_eq!(event(&input, "inuse_space"), costs([("grow", 30)]));
}

#[test]
fn a_symbol_replaces_another_from_that_point_on() {
    let events = [&[0x09, 9, 5, 1, 10][..], &[0x11, 1, 2, 20], &[0x0d, 40, 3, 30]].concat();
    let symbols =
        [symbol(0x08, 9, "x = 1\ny = 2"), vec![0, 0x10, 1, 9, 2], symbol(0x0c, 36, "near")];
    let expected = costs([
        ("a.lua:4", 10),
        ("TRACE [1]", 20),
        ("grow", 30),
        ("function_alias_1:0", 10),
        ("TRACE [1] started at function_alias_1:2", 20),
        ("near", 30),
    ]);
    assert_eq!(
        event(&stream("ljm", 3, &[&events, &symbols.concat(), &events]), "alloc_space"),
        expected
    );
}

#[test]
fn a_failed_reallocation_leaves_its_block_alive() {
    let input = stream("ljm", 3, &[&[0x09, 9, 5, 1, 10], &[0x07, 1, 10, 0, 99]]);
    let run = fold(input, &["--event", "inuse_space"]).ok();
    run.says("1 allocations failed");
    assert_eq!(run.stacks(), costs([("a.lua:4", 10)]));
}

#[test]
fn a_stream_cut_anywhere_gives_its_whole_events() {
    let alloc = [0x09, 9, 5, 1, 10];
    let input = stream("ljm", 3, &[&alloc, &alloc]);
    let body = input.len() - 1 - 2 * alloc.len();
    for end in 7..input.len() {
        let run = fold(&input[..end], &[]);
        run.says("cut short");
        match end.saturating_sub(body) / alloc.len() {
            0 => run.fails_with("no samples"),
            events => assert_eq!(total(run), 10 * events as i64),
        }
    }
}

#[test]
fn unknown_versions_and_records_are_named() {
    fold(prologue("ljs", 4), &[]).fails_with("symbol table version 4");
    fold(stream("ljm", 9, &[]), &[]).fails_with("memprof version 9");
    fold(stream("ljp", 3, &[]), &[]).fails_with("sysprof version 3");
    fold([prologue("ljs", 2), vec![END], prologue("ljm", 3)].concat(), &[])
        .fails_with("never released");
    fold(stream("ljm", 3, &[&[0x7f]]), &[]).fails_with("offset 32: a memprof stream has no record");
    fold(stream("ljm", 3, &[]), &[]).fails_with("no samples");
}

#[test]
fn sysprof_s_lua_frames_stand_where_the_interpreter_ran_them() {
    let stacks = fold(sample("sysprof.bin.gz"), &[]).ok().stacks();
    let cost =
        |end: &str| stacks.iter().find(|(stack, _)| stack.ends_with(end)).map(|(_, &cost)| cost);
    let script = "lua_cpcall;lj_BC_FUNCC;pmain;docall;lua_pcall;cpu.lua:0;cpu.lua:20";
    assert_eq!(cost(&format!("{script};lj_BC_FUNCC;native_spin")), Some(75));
    assert_eq!(cost("TRACE [4] started at =late:1"), Some(17));
    let callback = "cpu.lua:12;table.sort;lj_BC_FUNCC;lj_cf_table_sort;auxsort;auxsort;auxsort;\
                    sort_comp;cpu.lua:11;lj_BC_TGETB";
    assert_eq!(cost(&format!("{script};{callback}")), Some(3));
}

#[test]
fn sysprof_samples_with_one_stack_or_none_count() {
    let (lua_only, trace, collecting) = ([2, 3, 93, 1, 9, 4, END, 0], [9, 7, 9, 4], [4, 0]);
    let input = stream("ljp", 2, &[&lua_only, &trace, &collecting]);
    let expected =
        costs([("a.lua:4;table.sort", 1), ("TRACE [7] started at @a.lua:4", 1), ("[GC]", 1)]);
    assert_eq!(fold(&input, &[]).ok().stacks(), expected);
    assert_eq!(total(fold(piped(&input, &["-", "--to", "pprof"]).ok().bytes, &[])), 3);

    let short_host = [&symbol(11, 64, "lj_BC_FUNCC")[..], &[1, 1, 9, 4, 2, 32, END, 65, 0]];
    let expected = costs([("lj_BC_FUNCC;grow;a.lua:4", 1)]);
    assert_eq!(fold(stream("ljp", 2, &short_host), &[]).ok().stacks(), expected);

    let version_1 = stream("ljp", 1, &[&symbol(10, 64, "late"), &[0, 65, 33, 0]]);
    assert_eq!(fold(version_1, &[]).ok().stacks(), costs([("grow;late", 1)]));
}
