use super::{functions, record};
use crate::support::{FunctionTable, Scratch};
use crate::tools::shell;

/// The rows of `pprof -top`.
fn top(scratch: &Scratch, arguments: &str) -> FunctionTable {
    let report = shell(
        scratch.root(),
        &format!("go tool pprof -top -nodefraction=0 -nodecount=100000 {arguments}"),
    );
    let row = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        (words[5..].join(" "), (words[0].parse().unwrap(), words[3].parse().unwrap()))
    };
    let rows = report.lines().skip_while(|line| !line.contains("flat%")).skip(1).map(row);
    rows.filter(|(_, costs)| *costs != (0, 0)).collect()
}

#[test]
fn top_list_and_peek_are_right() {
    let scratch = record("--cache-sim=yes --dump-instr=yes");
    shell(scratch.root(), "symconv callgrind.out -o out.pprof");
    for event in ["Ir", "D1mr"] {
        let (ours, theirs) = (
            functions(&scratch, "callgrind.out", event),
            top(&scratch, &format!("-sample_index={event} out.pprof")),
        );
        assert!(ours.len() > 20);
        // pprof shows functions of one name as one.
        let mut by_name = std::collections::BTreeMap::<_, i64>::new();
        for (key, (own, _)) in &ours {
            *by_name.entry(key.split(" in /").next().unwrap()).or_default() += own;
        }
        for (name, own) in by_name {
            assert_eq!(theirs.get(name).map_or(0, |costs| costs.0), own, "{name}");
        }
        assert_eq!(theirs["sort"], ours["sort"]);
    }
    let ours = functions(&scratch, "callgrind.out", "Ir");
    let words =
        |command| shell(scratch.root(), command).split_whitespace().collect::<Vec<_>>().join(" ");
    let (own, _) = ours["compare"];
    assert!(
        words("go tool pprof -list '^compare$' out.pprof")
            .contains(&format!("{own} {own} 4:static int compare"))
    );
    assert!(
        words("go tool pprof -peek '^sort$' out.pprof")
            .contains(&format!("{} 100% | main", ours["sort"].1))
    );
}

#[test]
fn sums_differences_and_filters_equal_pprofs() {
    let scratch = Scratch::new();
    let samples = "$PROJECT/samples/callgrind/callgrind.out.wordfreq";
    shell(
        scratch.root(),
        &format!("symconv {samples} -o a.pprof; symconv {samples}-btree -o b.pprof"),
    );
    for (ours, theirs) in [
        ("a.pprof b.pprof", "a.pprof b.pprof"),
        ("a.pprof --focus malloc", "-focus=malloc a.pprof"),
        ("a.pprof --ignore 'fmt|sip'", "-ignore='fmt|sip' a.pprof"),
        ("a.pprof --hide 'core::'", "-hide=core:: a.pprof"),
        ("a.pprof --hide 'libc.so' --focus 'str.rs'", "-hide=libc.so -focus=str.rs a.pprof"),
    ] {
        shell(scratch.root(), &format!("symconv {ours} -o result.pprof"));
        let wanted = top(&scratch, theirs);
        assert!(wanted.len() > 5);
        assert_eq!(top(&scratch, "result.pprof"), wanted, "{ours}");
    }

    let difference = top(&scratch, "-diff_base a.pprof b.pprof");
    shell(
        scratch.root(),
        "symconv b.pprof --base a.pprof -o change.pprof; symconv b.pprof --base a.pprof --normalize -o scaled.pprof",
    );
    assert_eq!(top(&scratch, "change.pprof"), difference);
    let total = |arguments| {
        shell(
            scratch.root(),
            &format!("go tool pprof -top {arguments} | grep -o 'of [0-9]* total'"),
        )
    };
    assert_eq!(total("change.pprof"), total("-diff_base a.pprof b.pprof"));

    // pprof rounds each sample, and symconv their running sum.
    let (ours, theirs) =
        (top(&scratch, "scaled.pprof"), top(&scratch, "-normalize -diff_base a.pprof b.pprof"));
    assert!(ours["wordfreq::count"].0.abs_diff(theirs["wordfreq::count"].0) < 50);
}

#[test]
fn pprofs_callgrind_dialect_reads_back() {
    let scratch = record("");
    shell(
        scratch.root(),
        "symconv callgrind.out -o out.pprof; go tool pprof -callgrind -nodefraction=0 -edgefraction=0 -output=theirs out.pprof",
    );
    let (original, back) =
        (functions(&scratch, "callgrind.out", "Ir"), functions(&scratch, "theirs", "Ir(count)"));
    assert_eq!(
        ["sort", "compare"].map(|name| back[name]),
        ["sort", "compare"].map(|name| original[name])
    );
}
