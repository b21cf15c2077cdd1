use serde_json::Value;

use super::convert;
use crate::support::Scratch;
use crate::tools::shell;

const NODES: [&str; 2] = ["node", "node24"];

/// Builds the shop of the samples as an ES module, in a folder with a blank in its name.
fn build(options: &str) -> Scratch {
    let scratch = Scratch::new();
    let script = format!(
        "cp -R $PROJECT/samples/runtimes/shop/src 'my src'
         esbuild 'my src/main.ts' --bundle --sourcemap --format=esm --outfile='my dist/app.mjs' {options}"
    );
    shell(scratch.root(), &script);
    scratch
}

fn read(scratch: &Scratch, file: &str) -> Value {
    serde_json::from_slice(&std::fs::read(scratch.path(file)).unwrap()).unwrap()
}

/// The lines of a function that have a cost of their own in `pprof -list`.
fn listed_lines(scratch: &Scratch, function: &str) -> Vec<String> {
    let script = format!(
        "symconv app.cpuprofile -o app.pprof; go tool pprof -sample_index=samples -list '{function}' app.pprof"
    );
    let listing = shell(scratch.root(), &script);
    let costly = listing.lines().filter_map(|row| {
        let words: Vec<_> = row.split_whitespace().collect();
        let is_costly = words.first()?.parse::<u32>().is_ok() && words.get(2)?.contains(':');
        is_costly.then(|| words[2..].join(" "))
    });
    costly.collect()
}

#[test]
fn a_minified_bundle_shows_its_own_names_and_lines_in_pprof() {
    for node in NODES {
        let scratch = build("--minify");
        let record = "--cpu-prof --cpu-prof-interval=100 --cpu-prof-name=app.cpuprofile";
        shell(scratch.root(), &format!("{node} {record} 'my dist/app.mjs'"));
        let declaration = "15:export const interest = (days: number): number => {";
        assert_eq!(listed_lines(&scratch, "^prices.interest$"), [declaration]);

        let profile = read(&scratch, "app.cpuprofile");
        let nodes = profile["nodes"].as_array().unwrap().iter();
        let totals = nodes.filter(|it| it["callFrame"]["functionName"] == "total");
        let ids: Vec<_> = totals.map(|it| &it["id"]).collect();
        let samples = profile["samples"].as_array().unwrap().iter().filter(|id| ids.contains(id));
        let functions = convert(&scratch, "app.cpuprofile --to json").functions("samples");
        assert_eq!(functions["prices.total [Prices]"].0, samples.count() as i64);
    }
}

#[test]
fn a_bundle_that_is_not_minified_shows_the_line_of_a_loop() {
    for node in NODES {
        let scratch = build("");
        let record = "--cpu-prof --cpu-prof-interval=100 --cpu-prof-name=app.cpuprofile";
        shell(scratch.root(), &format!("{node} {record} 'my dist/app.mjs'"));
        let lines = listed_lines(&scratch, "^prices.interest$");
        assert!(lines.iter().any(|line| line.starts_with("17: for (let day")), "{lines:?}");
    }
}

#[test]
fn a_heap_profile_has_v8s_total() {
    fn size(node: &Value) -> i64 {
        let children = node["children"].as_array().unwrap().iter().map(size);
        node["selfSize"].as_i64().unwrap() + children.sum::<i64>()
    }
    for node in NODES {
        let scratch = build("--minify");
        let record = "--heap-prof --heap-prof-interval=4096 --heap-prof-name=app.heapprofile";
        shell(scratch.root(), &format!("{node} {record} 'my dist/app.mjs'"));
        let run = convert(&scratch, "app.heapprofile --to json");
        assert_eq!(run.json()["totals"][0], size(&read(&scratch, "app.heapprofile")["head"]));
        // There are 20,000 arrays of 40 numbers.
        assert!(run.functions("inuse_space")["main.stock"].1 > 20_000 * 40 * 4);
    }
}

#[test]
fn each_worker_is_a_thread() {
    for node in NODES {
        let scratch = build("--minify");
        scratch.write("pool.cjs", "new (require('worker_threads').Worker)('./my dist/app.mjs');");
        shell(scratch.root(), &format!("{node} --cpu-prof pool.cjs"));
        let has_shop = |thread| {
            let run = convert(&scratch, &format!("CPU.*.cpuprofile --thread {thread} --to json"));
            run.functions("cpu").contains_key("main.settle")
        };
        assert_eq!((has_shop(0), has_shop(1)), (false, true));
    }
}
