//! Markdown, limits for each event, estimated cycles and sampling noise.

use super::script;
use crate::support::{on_files, piped};

fn simulation(instructions: u32, misses: u32) -> String {
    let costs = format!("{instructions} 9 9 1 {misses} 3 1 1 1 9 4");
    let events = "Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw Bc Bcm";
    format!("cmd: ./app\nevents: {events}\nfn=f\n1 {costs}\ntotals: {costs}\n")
}

#[test]
fn cache_simulation_gives_estimated_cycles() {
    let run = piped(simulation(1000, 2), &["-", "--event", "CEst", "--to", "folded"]).ok();
    assert_eq!(run.stacks()["f"], 1000 + 10 * (1 + 2 + 3) + 100 * 3 + 10 * 4);
    piped("events: Ir\nfn=f\n1 1\n", &["-", "--event", "CEst"]).fails_with("no event is named");
}

#[test]
fn each_event_has_its_limit_and_its_verdict() {
    let runs = [simulation(1010, 20), simulation(1000, 10)];
    let run = on_files(&runs, "0 --base 1 --to markdown --max-growth 2 --max-growth D1mr=50%");
    assert_eq!(run.status, 3);
    run.says("--max-growth allows 50% for D1mr");
    let expected = "### `./app`

✅ **Passed:** `Ir` grew by 1.00%, from 1,000 to 1,010. The limit is +2%.

❌ **Failed:** `D1mr` grew by 100.00%, from 10 to 20. The limit is +50%.

Total `Ir`: 1,000 before, 1,010 after (+10, +1.00%)

Total `CEst`: 1,480 before, 1,590 after (+110, +7.43%) (estimated cycles)

| Self change | % of base | Before | After | Incl. change | Function |
|--:|--:|--:|--:|--:|:--|
| +10 | +1.00% | 1,000 | 1,010 | +10 | `f` |
";
    assert_eq!(run.stdout, expected);
    on_files(&runs, "0 --base 1 --max-growth Ir=2 --max-growth CEst=8").ok();
    on_files(&runs, "0 --base 1 --max-growth Cycles=2").fails_with("no event is named `Cycles`");

    let cut = on_files(&["f 1", "f 1\n"], "0 --base 1 --to markdown --max-growth 2");
    assert!(
        cut.status == 3 && cut.stdout.contains("**Failed:** `samples` cannot be judged"),
        "{cut:?}"
    );
}

#[test]
fn names_stay_text_in_markdown() {
    let folded = "operator|| 4\n`@all` <b>#1</b> 3\na\\|b 2\n[x](y)\u{1b} 1\n";
    let table = piped(folded, &["-", "--to", "markdown", "--title", "*a* <i>"]).ok().stdout;
    for cell in [r"`operator\|\|`", "`` `@all` <b>#1</b> ``", r"`a\\u{7c}b`", r"`[x](y)\u{1b}`"] {
        assert!(table.contains(&format!("| {cell} |\n")), "{cell} in {table}");
    }
    assert!(table.starts_with(r"### \*a\* \<i\>"));
}

#[test]
fn changes_within_sampling_noise_are_marked() {
    let run = |steady, grown| script(&[("app 1/1", "steady", steady), ("app 1/1", "grown", grown)]);
    let table = on_files(&[run(420, 60), run(400, 30)], "0 --base 1").ok();
    table.has_rows(&[
        "+30,000,000 +6.98% 30,000,000 60,000,000 +30,000,000 grown app",
        "+20,000,000 ≈+4.65% 400,000,000 420,000,000 ≈+20,000,000 steady app",
        "",
        "≈ marks a change that is within sampling noise.",
    ]);
    assert!(table.stdout.contains("+11.63%, within sampling noise)"));
    assert!(!on_files(&["f 420\n", "f 400\n"], "0 --base 1").ok().stdout.contains("noise"));
}
