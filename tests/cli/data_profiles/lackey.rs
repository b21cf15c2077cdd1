use super::{BINARY, CONFIG, LACKEY, LOAD_OF_KEY, known_counts, paths, piped_paths};
use crate::support::{Scratch, on_files, symconv};

/// A load by an instruction in `_start`, which has no variables, so that only the address tells.
fn load(address: u64, size: u64) -> String {
    format!("I  00401185,1\n L {address:08x},{size}\n")
}

fn folded(lines: &[&str]) -> String {
    piped_paths(&lines.concat(), &[]).ok().stdout
}

#[test]
fn every_field_has_its_exact_counts() {
    let [reads, writes] = ["reads", "writes"].map(|event| paths(LACKEY, &["--event", event]));
    for (path, read, written) in known_counts() {
        let got = [&reads, &writes].map(|counts| counts.get(&path).copied().unwrap_or(0));
        assert_eq!(got, [read, written], "{path}");
    }
}

#[test]
fn by_code_it_counts_for_each_function() {
    let run = symconv(&[LACKEY, "--symbols", BINARY, "--to", "folded", "--event", "reads"]).ok();
    assert_eq!(run.stacks()["walk"], 1450);
}

#[test]
fn an_access_is_named_by_all_that_it_touches() {
    assert_eq!(folded(&[&load(CONFIG + 12, 8)]), "g_cfg;box;max;x|y 1\n");
    assert_eq!(folded(&[&load(CONFIG + 21, 1)]), "g_cfg;level 1\n");
    assert_eq!(folded(&[&load(CONFIG + 2, 1)]), "g_cfg;[no member] 1\n");
    assert_eq!(folded(&[&load(CONFIG + 28, 32)]), "g_cfg;pts[] 1\n");
}

#[test]
fn a_block_ends_when_it_is_freed_or_overlapped() {
    let (access, node) = (load(0x900_0048, 8), "**1** alloc 0x9000000 80 struct node\n");
    assert_eq!(folded(&[node, &access]), "heap:node;hits 1\n");
    assert_eq!(folded(&[node, "**1** alloc 0x9000048 80 order\n", &access]), "heap:order;id 1\n");
    let freed = folded(&[node, &access, "**1** free 0x9000000\n", &access]);
    assert_eq!(freed, "[unresolved];[code without debug information] 1\nheap:node;hits 1\n");
}

#[test]
fn a_longer_block_is_an_array_only_if_its_size_says_so() {
    let access = load(0x900_0058, 8);
    assert_eq!(folded(&["**1** alloc 0x9000000 160 node\n", &access]), "heap:node;key 1\n");
    assert_eq!(folded(&["**1** alloc 0x9000000 100 node\n", &access]), "heap:node 1\n");
}

#[test]
fn a_block_of_an_unknown_type_has_no_fields() {
    let run =
        piped_paths(&format!("**1** alloc 0x9000000 16 buffer\n{}", load(0x900_0008, 8)), &[]).ok();
    assert_eq!(run.stdout, "heap:buffer 1\n");
    run.says("`buffer` have no fields");
}

#[test]
fn without_a_log_the_instruction_tells() {
    assert_eq!(folded(&[&format!("I  {LOAD_OF_KEY:08x},4\n L 09000008,8\n")]), "type:node;key 1\n");
}

#[test]
fn a_separate_log_names_only_addresses_that_never_changed_their_type() {
    let scratch = Scratch::new();
    let log =
        "\u{feff}alloc 0x9000000 160 node\r\n\r\nfree 0x9000000\r\nalloc 0x9000000 80 order\r\n";
    let trace = load(0x900_0008, 8) + &load(0x900_0058, 8);
    let run = piped_paths(&trace, &["--alloc-log", &scratch.write("log", log)]).ok();
    assert_eq!((run.stacks()["heap:node;key"], run.stacks().len()), (1, 2));
    run.says("50.0% of accesses could not be resolved");

    let damaged = scratch.write("damaged", "free 0x10\nalloc 0x10 node\n");
    piped_paths(&trace, &["--alloc-log", &damaged])
        .fails_with("damaged:2: expected `alloc ADDRESS");
}

#[test]
fn another_build_is_refused() {
    let trace = format!("I  {LOAD_OF_KEY:08x},7\n L {CONFIG:08x},1\n");
    piped_paths(&trace, &[]).fails_with("is not the build that was profiled");
}

#[test]
fn a_cut_line_and_stray_lines_are_reported() {
    let trace = format!("hello\r\n{} L 00416020,1", load(CONFIG, 1).replace('\n', "\r\n"));
    let run = piped_paths(&trace, &[]).ok();
    assert_eq!(run.stdout, "g_cfg;tag 1\n");
    run.says("cut short");
    run.says("skipped line 1");
}

#[test]
fn two_processes_in_one_trace_are_refused() {
    piped_paths(&format!("==1== \n{}==2== \n", load(CONFIG, 1)), &[])
        .fails_with("--log-file=lackey.%p");
}

#[test]
fn a_log_without_a_trace_says_what_is_missing() {
    piped_paths("==1== Lackey, an example Valgrind tool\n", &[]).fails_with("--trace-mem=yes");
}

#[test]
fn the_unresolved_share_is_of_what_is_shown() {
    let top = |more: &[&str]| {
        symconv(&[&[LACKEY, "--symbols", BINARY, "--by", "data"], more].concat()).ok().stdout
    };
    assert!(top(&[]).contains("(55976 of 67899)"));
    assert!(top(&[LACKEY]).contains("(111952 of 135798)"));
    assert!(top(&["--focus", "^heap:node"]).contains("(0 of 1856)"));
}

#[test]
fn fields_of_one_name_are_compared_apart() {
    let (in_box, in_points) = (load(CONFIG + 12, 4), load(CONFIG + 28, 4));
    let arguments = format!("1 --base 0 --symbols {BINARY} --by data");
    let top = on_files(&[in_box, in_points], &arguments).ok().stdout;
    let change = |owner| top.lines().find(|line| line.ends_with(owner))?.split_whitespace().next();
    assert_eq!(["g_cfg.box.max", "g_cfg.pts[]"].map(change), [Some("-1"), Some("+1")], "{top}");
}

#[test]
fn a_mapping_file_is_read_although_data_needs_none() {
    let run = symconv(&[LACKEY, "--symbols", BINARY, "--by", "data", "--map", "gone.json"]);
    run.fails_with("gone.json");
}
