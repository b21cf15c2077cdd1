use crate::support::piped;

#[test]
fn a_known_format_is_named_with_its_route() {
    let cases: &[(&[u8], &str, &str)] = &[
        (b"FLR\0\0\x02\0\x01", "Java Flight Recorder", "speedscope"),
        (br#"{"traceEvents":[]}"#, "Trace Event", "speedscope"),
        (b"[\n{\"name\":\"a;b\",\"ph\":\"X\",\"pid\":1,\"ts\": 5\n", "Trace Event", "speedscope"),
        (br#"{"snapshot":{"meta":{"node_fields":["#, "heap snapshot", "--heap-prof"),
        (b"v8-version,11,3,244,8,-node.38,0\n", "--prof", "--cpu-prof"),
        (br#"{"meta":{"preprocessedProfileVersion":49}}"#, "samply", "perf record"),
        (b"<?xml version=\"1.0\"?>\n<trace-query-result>", "Instruments", "xctrace"),
        (
            b"Weight\tSelf Weight\t\tSymbol Name\r\n1 ms\t1 ms\t \tf 1\n",
            "Instruments",
            "speedscope",
        ),
        (b"gmon\x01\0\0\0\0\0\0\0", "gprof", "perf record"),
        (b"Flat profile:\n\na;b 1\n", "gprof", "perf record"),
        (b"\x04\x22\x4d\x18\x40\x40\xc0\xf2\x3f\0\0\xfa\x04memray\0", "memray", "transform"),
        (b"Nettrace\x14\0\0\0", ".NET", "dotnet-trace convert"),
        (b"go 1.23 trace\0\0\0", "Go execution trace", "go tool trace"),
    ];
    for (input, name, route) in cases {
        let run = piped(input, &["-"]);
        run.fails_with("which symconv does not read");
        run.says(name);
        run.says(route);
    }
}

#[test]
fn stacks_that_only_start_like_one_are_read() {
    for name in ["FLR", "gmon", "memray", "Nettrace", "NYTProf", "[unknown]", "{closure}"] {
        let stack = format!("{name};f 3\n");
        assert_eq!(piped(&stack, &["-", "--to", "folded"]).ok().stdout, stack);
    }
}
