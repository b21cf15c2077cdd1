//! What another tool can do with the library.

use symconv::model::{
    Address, Ending, Event, Frame, Function, ObjectId, Profile, Sample, StacksBuilder, Symbols,
    Unit,
};
use symconv::views::Views;
use symconv::{Comparison, Converter, Detail, ErrorKind, Options, OutputFormat, demangle};

use crate::support::project;

const GRAPH: &str = "events: Ir\nfl=a.c\nfn=main\n1 3\ncfn=f\ncalls=2 7\n2 7\nfn=f\n7 7\n";

fn converter() -> Converter {
    Converter::new(Options::default()).unwrap()
}

fn read(text: &str) -> Profile {
    converter().read_from(text.as_bytes()).unwrap()
}

fn folded(converter: &mut Converter, profile: &Profile) -> String {
    let mut output = Vec::new();
    converter.write(profile, OutputFormat::FOLDED, &mut output).unwrap();
    String::from_utf8(output).unwrap()
}

/// A profile of one sample in one frame.
fn by_hand(frame: impl FnOnce(&mut Symbols) -> Frame) -> Profile {
    let mut builder = StacksBuilder::default();
    builder.head.events.add(Event::new("samples", Unit::Count)).unwrap();
    let frame = frame(&mut builder.head.symbols);
    let frame = builder.head.symbols.frame(frame);
    let stack = builder.stack(&[frame]).unwrap();
    builder.add(Sample { stack, ..Sample::default() }, &[5]).unwrap();
    builder.finish().unwrap()
}

#[test]
fn a_call_graph_gives_a_summary_a_tree_and_stacks() {
    let profile = read(GRAPH);
    let (views, symbols) = (Views::of(&profile), &profile.symbols);
    let edge = &views.summary().unwrap().current.edges[0];
    let ends = [edge.caller, edge.callee].map(|function| symbols.name(function));
    assert_eq!((ends, edge.calls, &*edge.inclusive), (["main", "f"], Some(2), &[7][..]));
    assert_eq!(views.remarks(None), [""; 0]);

    let nodes = views.call_tree(None).unwrap().nodes.iter();
    let nodes: Vec<_> = nodes.map(|node| (node.name, node.depth, node.own, node.total)).collect();
    assert_eq!(nodes, [("main", 0, 3, 10), ("f", 1, 7, 7)]);
    assert!(views.remarks(None)[0].starts_with("Stacks are reconstructed"));

    let stacks = views.stacks().unwrap().current;
    let lines = |stack| stacks.frames(stack).map(|frame| symbols.frames[frame].line).collect();
    let mut rows: Vec<(Vec<_>, _)> =
        stacks.rows().iter().map(|(sample, costs)| (lines(sample.stack), costs[0])).collect();
    rows.sort();
    assert_eq!(rows, [(vec![1], 3), (vec![7, 2], 7)]);
}

#[test]
fn profiles_add_up_in_memory() {
    let mut converter = converter();
    let sum = converter.sum([read("a;b 1\n"), read("a;b 2\nc 4\n")]).unwrap();
    assert_eq!(folded(&mut converter, &sum), "a;b 3\nc 4\n");
}

#[test]
fn one_symbol_can_be_demangled() {
    assert_eq!(demangle("_ZN3geo3dotEii").as_deref(), Some("geo::dot(int, int)"));
    assert_eq!(demangle("main"), None);
}

#[test]
fn a_profile_built_by_hand_can_be_looked_up() {
    let binary = project().join("samples/native/orbit");
    let mut profile = by_hand(|symbols| {
        let object = symbols.object(binary.to_str().unwrap());
        let function = symbols.unknown_function(object);
        Frame { function, address: Address::Linked(0x1077), ..Frame::default() }
    });
    let mut options = Options::default();
    options.map.symbols.push(binary);
    let mut converter = Converter::new(options).unwrap();
    converter.look_up(&mut profile).unwrap();
    converter.map(&mut profile).unwrap();
    let stack = folded(&mut converter, &profile).replace("(anonymous namespace)::", "");
    assert_eq!(stack, "energy(int);pull 5\n");
}

#[test]
fn a_function_at_a_column_of_a_script_is_mapped() {
    let folder = crate::support::Scratch::new();
    let map = r#"{"version":3,"file":"app.js","sources":["area.ts"],"names":["area"],"mappings":"AAAA,SAISA,CAAI"}"#;
    folder.write("app.js.map", map);
    let script = folder.write("app.js", "function a(r){}\n//# sourceMappingURL=app.js.map\n");
    let mut profile = by_hand(|symbols| {
        let function = Function::new(ObjectId::UNKNOWN, symbols.text("a"), symbols.text(script));
        let function = symbols.add_function(Function { line: 1, column: 11, ..function });
        Frame { function, ..Frame::default() }
    });
    converter().map(&mut profile).unwrap();
    let (id, function) = profile.symbols.functions.iter().next().unwrap();
    assert_eq!((profile.symbols.name(id), function.line, function.column), ("area.area", 5, 14));
}

#[test]
fn validation_names_the_fault() {
    let whole = read(GRAPH);
    whole.validate().unwrap();
    for (broken, fault) in [
        (Profile { events: Vec::new(), ..whole.clone() }, "it has no event"),
        (Profile { main_event: Some("Dr".into()), ..whole.clone() }, "its main event"),
        (Profile { symbols: Symbols::default(), ..whole.clone() }, "another profile"),
    ] {
        let error = broken.validate().unwrap_err();
        assert!(error.to_string().contains(fault), "{error}");
    }
}

#[test]
fn errors_have_kinds_and_name_no_flags() {
    let reading = |text: &str| converter().read_from(text.as_bytes()).unwrap_err();
    let cachelines = converter().write(&read(GRAPH), OutputFormat::CACHELINES, &mut Vec::new());
    for (error, kind) in [
        (converter().read(&["/gone/profile"]).unwrap_err(), ErrorKind::Io),
        (reading("Dear reader"), ErrorKind::UnknownFormat),
        (reading("events: Ir\nfn=f\n1 x\n"), ErrorKind::Invalid),
        (reading(""), ErrorKind::Empty),
        (reading(&"f 5000000000000000000\n".repeat(2)), ErrorKind::TooLarge),
        (read(GRAPH).metric(Some("Dr")).unwrap_err(), ErrorKind::NotFound),
        (Comparison::new(read(GRAPH), read("a 1\n")).unwrap_err(), ErrorKind::Incompatible),
        (cachelines.unwrap_err(), ErrorKind::Unsupported),
    ] {
        assert_eq!(error.kind(), kind, "{error}");
        assert!(!error.to_string().contains("--"), "{error}");
    }
}

#[test]
fn a_profile_knows_that_its_input_was_cut() {
    assert_eq!(read("a;b 1\na;c 2\n").ending, Ending::Whole);
    assert_eq!(read("a;b 1\na;c 2\na;").ending, Ending::CutShort);
}

#[test]
fn what_was_not_read_cannot_be_written() {
    let mut converter = converter();
    converter.options.read.detail = Detail::Functions;
    let graph = "positions: instr line\nevents: Ir\nfn=f\n0x10 1 3\n";
    let profile = converter.read_from(graph.as_bytes()).unwrap();
    converter.write(&profile, OutputFormat::TOP, &mut Vec::new()).unwrap();
    let error = converter.write(&profile, OutputFormat::CALLGRIND, &mut Vec::new()).unwrap_err();
    assert!(error.to_string().contains("`read.detail`"), "{error}");
}
