//! What each output looks like, and that names stay text in all of them.

use quick_xml::events::Event;
use serde_json::json;
use symconv::model::{Event as CostEvent, Function, Profile, Sample, StacksBuilder};
use symconv::{Converter, Options, OutputFormat};

use crate::support::{piped, project, symconv};

const GRAPH: &str = "creator: demo\ncmd: ./app\nevents: Ir\nob=/bin/app\nfl=src/app.c\nfn=main\n3 300\ncfi=???\ncfn=parse\ncalls=1200 0\n4 7000\nfl=???\nfn=parse\n0 7000\n";

#[test]
fn top_is_aligned() {
    let expected = "\
Command: ./app
Total Ir: 7,300

 Self       %  Inclusive        %  Calls  Function  Location
7,000  95.89%      7,000   95.89%  1,200  parse     app
  300   4.11%      7,300  100.00%         main      src/app.c:3
";
    assert_eq!(piped(GRAPH, &["-"]).ok().stdout, expected);
    assert!(
        piped(GRAPH, &["-", "-n", "1", "--sort", "inclusive"])
            .ok()
            .stdout
            .ends_with("src/app.c:3\n… and 1 more; -n 0 shows all\n")
    );
}

fn write(profile: &Profile, format: OutputFormat, width: Option<usize>) -> Vec<u8> {
    let (mut options, mut output) = (Options::default(), Vec::new());
    options.write.width = width;
    Converter::new(options).unwrap().write(profile, format, &mut output).unwrap();
    output
}

#[test]
fn top_fits_its_width() {
    let path = project().join("samples/callgrind/callgrind.out.wordfreq");
    let profile = Converter::new(Options::default()).unwrap().load(&[path]).unwrap();
    for width in [80, 100, 131] {
        let top = String::from_utf8(write(&profile, OutputFormat::TOP, Some(width))).unwrap();
        assert_eq!(top.lines().map(|line| line.chars().count()).max(), Some(width));
        assert!(top.contains("mod.rs:694\n"));
    }
}

/// Stored output must keep its meaning: this changes only with the format's version.
#[test]
fn json_is_version_1() {
    let expected = json!({
        "format": "symconv-profile", "version": 1, "command": "./app", "notes": [],
        "events": [{"name": "Ir", "unit": "count"}], "totals": [7300],
        "functions": [
            {"name": "parse", "symbol": "parse", "object": "/bin/app", "file": null, "line": null,
             "inlined": false, "calls": 1200, "self": [7000], "inclusive": [7000]},
            {"name": "main", "symbol": "main", "object": "/bin/app", "file": "src/app.c", "line": 3,
             "inlined": false, "calls": null, "self": [300], "inclusive": [7300]},
        ],
        "edges": [{"caller": 1, "callee": 0, "calls": 1200, "inclusive": [7000]}],
    });
    assert_eq!(piped(GRAPH, &["-", "--to", "json"]).ok().json(), expected);
}

#[test]
fn an_edge_that_recurs_in_a_stack_counts_once() {
    let edges = &piped("f;f;f 5\n", &["-", "--to", "json"]).ok().json()["edges"];
    assert_eq!(edges, &json!([{"caller": 0, "callee": 0, "calls": null, "inclusive": [5]}]));
}

#[test]
fn speedscope_has_a_sample_for_each_stack() {
    let file = piped(GRAPH, &["-", "--to", "speedscope"]).ok().json();
    assert_eq!(
        file["shared"]["frames"],
        json!([{"name": "main", "file": "src/app.c", "line": 3}, {"name": "parse"}])
    );
    let profile = &file["profiles"][0];
    assert_eq!(
        [&profile["samples"], &profile["weights"], &profile["endValue"]],
        [&json!([[0], [0, 1]]), &json!([300, 7000]), &json!(7300)]
    );
}

/// Each box of a flame graph as its name, row, start and width.
fn boxes(svg: &str) -> Vec<String> {
    let boxes =
        svg.split(r#" data-at=""#).skip(1).map(|rest| rest.split_once(r#""><title>"#).unwrap());
    boxes.map(|(place, title)| format!("{} {place}", title.lines().next().unwrap())).collect()
}

#[test]
fn flame_graphs_place_their_boxes() {
    let draw = |options: &[&str]| {
        boxes(&piped("a;c 1\na 2\nb;c 4\n", &[&["-", "--to", "svg"], options].concat()).ok().stdout)
    };
    assert_eq!(draw(&[]), ["all 0 0 7", "a 1 0 3", "c 2 0 1", "b 1 3 4", "c 2 3 4"]);
    assert_eq!(draw(&["--inverted"]), ["all 0 0 7", "a 1 0 2", "c 1 2 5", "a 2 2 1", "b 2 3 4"]);
    let svg = piped(GRAPH, &["-", "--to", "svg"]).ok().stdout;
    assert!(svg.contains("<title>main\n7,300 Ir (100.00%)\nself: 300\nsrc/app.c:3</title>"));
}

#[test]
fn a_name_has_the_same_colour_in_every_graph() {
    let colour = |input: &str| {
        let svg = piped(input, &["-", "--to", "svg"]).ok().stdout;
        svg.split_once("<title>parse").unwrap().1.split_once("fill=").unwrap().1[..9].to_owned()
    };
    assert_eq!(colour("parse 1\n"), colour("z 9\na;parse 4\n"));
}

#[test]
fn the_picture_in_the_readme_is_current() {
    let drawn = symconv(&["samples/callgrind/callgrind.out.wordfreq", "--to", "svg"]).ok().stdout;
    assert!(drawn == include_str!("../../docs/wordfreq.svg"), "run `make picture`");
}

const ODD_NAMES: [&str; 8] = [
    "</title><script>alert(1)</script>",
    "a]]>b",
    "\"quoted\" 'too' &amp; \\",
    "two\nlines\r\nfn=forged",
    "\x1b[31mred\x07\0\u{9b}\u{ffff}",
    "(1) not an id",
    "a;b",
    "ends in 12",
];

fn profile_with_odd_names() -> Profile {
    let mut builder = StacksBuilder::default();
    builder.head.events.add(CostEvent::new(ODD_NAMES[3], ODD_NAMES[4])).unwrap();
    for name in ODD_NAMES {
        let symbols = &mut builder.head.symbols;
        let (object, text) = (symbols.object(name), symbols.text(name));
        let function = symbols.add_function(Function::new(object, text, text));
        let frame = symbols.bare_frame(function);
        let stack = builder.stack(&[frame]).unwrap();
        builder.add(Sample { stack, ..Sample::default() }, &[1]).unwrap();
    }
    builder.head.metadata.command = ODD_NAMES.concat();
    builder.head.metadata.comments = vec![ODD_NAMES.concat()];
    builder.finish().unwrap()
}

fn names_in(json: &[u8]) -> Vec<String> {
    let json: serde_json::Value = serde_json::from_slice(json).unwrap();
    let functions = json["functions"].as_array().unwrap().iter();
    functions.map(|function| function["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn odd_names_stay_text_in_every_output() {
    let profile = profile_with_odd_names();
    let output = |format| write(&profile, format, None);
    let read_back =
        |format| names_in(&piped(output(format), &["-", "--raw", "--to", "json"]).ok().bytes);
    let mut exact = ODD_NAMES;
    exact.sort_unstable();
    let mut escaped = ODD_NAMES.map(symconv::printable);
    escaped.sort_unstable();

    assert_eq!(names_in(&output(OutputFormat::JSON)), exact);
    assert_eq!(read_back(OutputFormat::PPROF), exact);
    assert_eq!(read_back(OutputFormat::CALLGRIND), escaped);
    assert_eq!(read_back(OutputFormat::FOLDED).len(), exact.len());
    let speedscope: serde_json::Value =
        serde_json::from_slice(&output(OutputFormat::SPEEDSCOPE)).unwrap();
    assert_eq!(speedscope["shared"]["frames"][0]["name"], exact[0]);
    for format in
        [OutputFormat::TOP, OutputFormat::FOLDED, OutputFormat::CALLGRIND, OutputFormat::SVG]
    {
        let text = String::from_utf8(output(format)).unwrap();
        assert!(
            !text.contains(|c: char| c.is_control() && c != '\n' || c == '\u{ffff}'),
            "{format:?}"
        );
    }

    let svg = String::from_utf8(output(OutputFormat::SVG)).unwrap();
    let (mut reader, mut scripts) = (quick_xml::Reader::from_str(&svg), 0);
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag)
                if tag.name() == quick_xml::events::BytesStart::new("script").name() =>
            {
                scripts += 1
            }
            Event::Eof => break,
            _ => {}
        }
    }
    assert_eq!((scripts, boxes(&svg).len()), (1, exact.len() + 1));
}

#[test]
fn messages_hold_no_control_characters() {
    let run = piped("events: Ir\nfn=f\n\x1b]0;title\x07\n", &["-"]);
    run.fails_with(r"malformed line `\u{1b}]0;title\u{7}`");
}
