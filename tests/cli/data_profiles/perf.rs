use super::{BREAKPOINTS, CONFIG, LOAD_OF_KEY, paths, piped_paths};

/// A line of `perf script -F comm,tid,time,period,event,addr,ip,sym,dso`, or with more after `addr`.
fn sample(event: &str, data: &str, instruction: u64) -> String {
    format!(
        "fields 7 1.500000: 10 {event}: {data:>16} {instruction:16x} [unknown] (/home/dev/data/fields)\n"
    )
}

#[test]
fn breakpoints_count_every_access() {
    for input in [BREAKPOINTS, "samples/data/breakpoints.script.gz"] {
        let writes: Vec<_> = paths(input, &["--event", "writes"]).into_iter().collect();
        let expected = [
            ("fields;g_cfg;box;max;x", 300),
            ("fields;g_cfg;ready|mode|level", 200),
            ("fields;g_shared;a", 1000),
            ("fields;g_shared;b", 2000),
        ];
        assert_eq!(writes, expected.map(|(path, count)| (path.to_owned(), count)), "{input}");
        assert_eq!(paths(input, &[])["fields;g_cfg;ready|mode|level"], 400);
    }
}

#[test]
fn a_breakpoint_on_the_heap_is_named_by_the_instruction_before() {
    let run = piped_paths(&sample("mem:0x9000008", "9000008", LOAD_OF_KEY + 4), &[]).ok();
    assert_eq!(run.stdout, "fields;type:node;key 10\n");
}

#[test]
fn of_two_watched_fields_the_instruction_chooses() {
    // The eight bytes hold `pts[0].y` and `pts[1].x`. The store before 0x4013d9 is to a `y`.
    let run = piped_paths(&sample("mem:0x416020", "416020", 0x40_13d9), &[]).ok();
    assert_eq!(run.stdout, "fields;g_cfg;pts[];y 10\n");
}

#[test]
fn page_faults_show_first_touches() {
    let faults = paths("samples/data/page-faults.perf.data.gz", &[]);
    assert_eq!([faults["fields;g_pages[];head"], faults["fields;g_pages[];tail"]], [12, 4]);
    assert_eq!(faults["fields;[unresolved];[instruction fetch]"], 20);
}

#[test]
fn sampled_loads_have_misses_and_latencies() {
    let hit = "         9000008     10268100142 |OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A               5";
    let miss = "         9000068       629800842 |OP LOAD|LVL L3 hit|SNP HitM|TLB L1 hit|LCK N/A|BLK  N/A              96";
    let script =
        [hit, miss].map(|data| sample("cpu/mem-loads,ldlat=30/P", data, LOAD_OF_KEY)).concat();
    for (event, cost) in [("reads", 20), ("misses", 10), ("hitm", 10), ("latency", 1010)] {
        let run = piped_paths(&script, &["--event", event]).ok();
        assert_eq!(run.stdout, format!("fields;type:node;key {cost}\n"));
    }
}

#[test]
fn a_sample_without_an_address_is_not_trusted_for_its_instruction() {
    let script =
        sample("cycles", &format!("{CONFIG:x}"), 0x40_1448) + &sample("cycles", "0", LOAD_OF_KEY);
    let stacks = piped_paths(&script, &[]).ok().stacks();
    assert_eq!(stacks["fields;g_cfg;tag"], 10);
    assert_eq!(stacks["fields;[unresolved];[sample without a data address]"], 10);
}

#[test]
fn a_script_without_objects_is_of_the_named_binary() {
    let script = sample("page-faults", "406000", 0x40_146b).replace(" (/home/dev/data/fields)", "");
    assert_eq!(piped_paths(&script, &[]).ok().stdout, "fields;g_pages[];head 10\n");
}

#[test]
fn a_binary_whose_symbols_contradict_the_script_is_not_used() {
    let script = |name| sample("page-faults", "406000", 0x40_146b).replace("[unknown]", name);
    assert_eq!(piped_paths(&script("touch_pages"), &[]).ok().stdout, "fields;g_pages[];head 10\n");
    piped_paths(&script("walk"), &[]).fails_with("is not the build that was profiled");
}
