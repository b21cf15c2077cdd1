//! What an HTML page holds. The outside tests use it in a browser.

use std::collections::BTreeMap;
use std::io::Read;

use data_encoding::BASE64;
use flate2::read::ZlibDecoder;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Run, Scratch, bash, on_files, symconv};

const WORDFREQ: &str = "samples/callgrind/callgrind.out.wordfreq";

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).unwrap().1.split_once(end).unwrap().0
}

fn payload(run: Run) -> Value {
    let page = run.ok().stdout;
    let mut json = Vec::new();
    for piece in between(&page, "octet-stream\">", "<").lines() {
        ZlibDecoder::new(&*BASE64.decode(piece.as_bytes()).unwrap())
            .read_to_end(&mut json)
            .unwrap();
    }
    serde_json::from_slice(&json).unwrap()
}

fn numbers(list: &Value) -> Vec<i64> {
    list.as_array().unwrap().iter().map(|number| number.as_i64().unwrap()).collect()
}

fn name(payload: &Value, function: i64) -> &str {
    payload["functions"][function as usize]["name"].as_str().unwrap()
}

/// The names on the way to each node of a tree.
fn stacks(payload: &Value, tree: &Value) -> Vec<String> {
    let mut path = Vec::new();
    let nodes = numbers(&tree["rise"]).into_iter().zip(numbers(&tree["function"])).skip(1);
    let stack = |(rise, function)| {
        path.truncate(path.len() - rise as usize);
        path.push(name(payload, function));
        path.join(";")
    };
    std::iter::once(String::new()).chain(nodes.map(stack)).collect()
}

#[test]
fn the_policy_allows_the_pages_own_script_and_style_and_nothing_else() {
    let page = symconv(&[WORDFREQ, "--to", "html"]).ok().stdout;
    let hash = |text| BASE64.encode(&Sha256::digest(text));
    let script = hash(between(&page, "<script type=\"module\">", "</script>"));
    let style = hash(between(&page, "<style>", "</style>"));
    let policy = between(&page, "Content-Security-Policy\" content=\"", "\"");
    let start =
        format!("default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}';");
    assert!(policy.starts_with(&start), "{policy}");
    assert!(!page.contains("://") && !page.contains("\nimport "));
    assert_eq!(page, symconv(&[WORDFREQ, "--to", "html"]).stdout);
}

#[test]
fn source_text_is_there_only_if_asked_for_and_only_near_costs() {
    let scratch = Scratch::new();
    scratch.write("app.c", (1..=100).map(|line| format!("line {line}\n")).collect::<String>());
    scratch.write("secret.key", "secret\n");
    scratch.write(
        "in",
        "events: Ir\nfl=app.c\nfn=f\n2 5\n20 5\n60 5\n200 1\nfl=secret.key\nfn=g\n1 1\nfl=gone.c\nfn=h\n1 1\n",
    );
    let files = |options: &str| {
        let payload = payload(bash(scratch.root(), &format!("symconv in --to html {options}")));
        let files = payload["files"].as_array().unwrap().iter();
        files
            .map(|it| (it["path"].as_str().unwrap().to_owned(), it.clone()))
            .collect::<BTreeMap<_, _>>()
    };
    assert!(files("").values().all(|file| file["text"].is_null()));

    let files = files("--with-source");
    let mut expected: BTreeMap<_, _> =
        (1..=23).chain(57..=63).map(|line| (line.to_string(), format!("line {line}"))).collect();
    expected.insert("200".into(), "(past the end of the file)".into());
    assert_eq!(files["app.c"]["text"], json!(expected));
    assert!(files["secret.key"]["text"].is_null());
    assert!(files["secret.key"]["note"].as_str().unwrap().starts_with("withheld"));
    assert_eq!(files["gone.c"]["note"], "source not found");
}

#[test]
fn bounds_say_what_the_graph_forces() {
    // `shared` costs 100, of which 90 is in `leaf`. `a` passes it 80 and `b` 20.
    let graph = "events: Ir\nfn=main\ncfn=a\ncalls=1 0\n0 80\ncfn=b\ncalls=1 0\n0 20\n\
                 fn=a\ncfn=shared\ncalls=1 0\n0 80\nfn=b\ncfn=shared\ncalls=1 0\n0 20\n\
                 fn=shared\n0 10\ncfn=leaf\ncalls=2 0\n0 90\nfn=leaf\n0 90\n";
    let payload = payload(on_files(&[graph], "0 --to html"));
    let ranges = |direction: &str| {
        let forced = &payload["datasets"][0]["sides"][0]["forced"][0][direction];
        let ranges = numbers(&forced["least"]).into_iter().zip(numbers(&forced["most"]));
        stacks(&payload, forced).into_iter().zip(ranges).collect::<BTreeMap<_, _>>()
    };
    assert_eq!(ranges("fromRoots")["main;a;shared"], (80, 80));
    assert_eq!(ranges("fromRoots")["main;a;shared;leaf"], (70, 80));
    assert_eq!(ranges("fromRoots")["main;b;shared;leaf"], (10, 20));
    assert_eq!(ranges("fromLeaves")["shared;b"], (0, 10));
    assert!(!ranges("fromLeaves").contains_key("shared;b;main"));
}

#[test]
fn pruning_inferred_stacks_keeps_their_ends_and_says_so() {
    // The first thread is small, and has 3,000 stacks that each end in the same five functions.
    let call = |caller: &str, callee: &str, cost| {
        format!("fn={caller}\ncfn={callee}\ncalls=1 0\n0 {cost}\n")
    };
    let mut graph = "events: Ir\nthread: 1\nfn=e\n0 3000\n".to_owned();
    for job in (0..3000).map(|number| format!("job{number}")) {
        graph += &(call("main", &job, 1) + &call(&job, "a", 1));
    }
    for pair in ["a", "b", "c", "d", "e"].windows(2) {
        graph += &call(pair[0], pair[1], 3000);
    }
    let payload = payload(on_files(
        &[&*graph, "events: Ir\nthread: 2\nfn=other\n0 900000\n"],
        "0 1 --to html",
    ));
    assert_eq!(payload["threads"][1]["label"], "thread 1");
    let dataset = &payload["datasets"][payload["threads"][1]["dataset"].as_u64().unwrap() as usize];

    assert!(dataset["notes"][0].to_string().contains("(small calls)"));
    assert_eq!(stacks(&payload, &dataset["tree"]).last().unwrap(), "main;(small calls);c;d;e");
    assert_eq!(dataset["sides"][0]["samples"]["costs"], json!([[3000]]));
    assert!(!payload["datasets"][0]["notes"].to_string().contains("(small calls)"));
}

#[test]
fn threads_are_chosen_by_id_or_as_a_pool_and_in_a_difference_by_name() {
    let script = |pid: u32| {
        let threads = [("app", 0, 4), ("worker-1", 1, 2), ("worker-2", 2, 1)];
        let sample = |(name, offset, cost): (&str, u32, u32)| {
            format!("{name} {pid}/{} 1.0: {cost} cycles:\n\t10 f (/opt/app)\n\n", pid + offset)
        };
        threads.map(sample).concat()
    };
    let labels = |arguments| {
        let payload = payload(on_files(&[script(10), script(20)], arguments));
        assert_eq!(payload["processes"], json!([]));
        json!(
            payload["threads"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| &it["label"])
                .collect::<Vec<_>>()
        )
    };
    assert_eq!(
        labels("0 --to html"),
        json!([
            "worker-N (2 threads)",
            "app (thread 10)",
            "worker-1 (thread 11)",
            "worker-2 (thread 12)"
        ])
    );
    assert_eq!(labels("0 --base 1 --to html"), json!(["app", "worker-N"]));
}
