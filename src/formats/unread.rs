//! Formats that symconv knows and does not read, each with a way to one that it does.

use bstr::ByteSlice;

use crate::io::json::has_path;

const BY_SPEEDSCOPE: &str = "Open it in speedscope (https://www.speedscope.app), press Export, and \
                             convert that file";

const LZ4_MAGIC: &[u8] = &[0x04, 0x22, 0x4d, 0x18];
/// How far into an LZ4 frame its first literal bytes may lie.
const LZ4_START_BYTES: usize = 40;

struct Unread {
    name: &'static str,
    /// It must accept no file of a format that is read, since it is asked first.
    recognises: fn(head: &[u8]) -> bool,
    route: &'static str,
}

const ALL: &[Unread] = &[
    Unread {
        name: "a Java Flight Recorder file",
        recognises: |head| head.starts_with(b"FLR\0"),
        route: BY_SPEEDSCOPE,
    },
    Unread {
        name: "a Java heap dump",
        recognises: |head| head.starts_with(b"JAVA PROFILE 1.0.") && head.get(18) == Some(&0),
        route: "It has objects, and no costs by stack",
    },
    Unread {
        name: "a trace in Chrome's Trace Event format",
        recognises: |head| {
            has_path(head, &["traceEvents"])
                || has_path(head, &["metadata", "dataOrigin"])
                || has_path(head, &["ph"]) && has_path(head, &["pid"])
        },
        route: BY_SPEEDSCOPE,
    },
    Unread {
        name: "a V8 heap snapshot",
        recognises: |head| has_path(head, &["snapshot", "meta"]),
        route: "It is a graph of objects; for memory by stack, record with `node --heap-prof`",
    },
    Unread {
        name: "the log of V8's `--prof`",
        recognises: |head| head.starts_with(b"v8-version,"),
        route: "Record with `node --cpu-prof` instead",
    },
    Unread {
        name: "a processed profile of samply or the Firefox Profiler",
        recognises: |head| has_path(head, &["meta", "preprocessedProfileVersion"]),
        route: "On Linux, record with `perf record -g` and convert its perf.data",
    },
    Unread {
        name: "a profile in Firefox's Gecko format",
        recognises: |head| {
            has_path(head, &["meta", "stackwalk"])
                || has_path(head, &["libs", "breakpadId"])
                || has_path(head, &["profile", "libs"])
        },
        route: BY_SPEEDSCOPE,
    },
    Unread {
        name: "a timeline from Safari",
        recognises: |head| has_path(head, &["recording", "instrumentTypes"]),
        route: BY_SPEEDSCOPE,
    },
    Unread {
        name: "an export from Instruments",
        recognises: |head| head.starts_with(b"<?xml") && head.contains_str("<trace-query-result>"),
        route: "Convert it first with inferno's `inferno-collapse-xctrace`",
    },
    Unread {
        name: "a call tree copied from Instruments",
        recognises: |head| {
            let titles = head.lines().next().unwrap_or_default().trim_ascii_end();
            titles.ends_with(b"\tSymbol Name") || titles.ends_with(b"\tSymbol Names")
        },
        route: BY_SPEEDSCOPE,
    },
    Unread {
        name: "gprof's data or report",
        recognises: |head| {
            [&b"gmon\x01\0\0\0"[..], b"gmon\0\0\0\x01"].iter().any(|magic| head.starts_with(magic))
                || head.starts_with(b"Flat profile:")
        },
        route: "Record with `perf record -g` or `valgrind --tool=callgrind`, which need no -pg",
    },
    Unread {
        name: "a memray capture",
        recognises: |head| {
            head.starts_with(b"memray\0")
                || head.starts_with(LZ4_MAGIC)
                    && head[..head.len().min(LZ4_START_BYTES)].contains_str("memray\0")
        },
        route: "Convert it first with `memray transform speedscope FILE`",
    },
    Unread {
        name: "a pyinstrument session",
        recognises: |head| {
            has_path(head, &["start_call_stack"]) || has_path(head, &["frame_records"])
        },
        route: "Convert it first with `pyinstrument --load FILE -r speedscope -o OUT.json`",
    },
    Unread {
        name: "a .NET EventPipe trace",
        recognises: |head| head.starts_with(b"Nettrace") && head.get(9) == Some(&0),
        route: "Convert it first with `dotnet-trace convert --format speedscope FILE`",
    },
    Unread {
        name: "stackprof's JSON",
        recognises: |head| has_path(head, &["missed_samples"]),
        route: BY_SPEEDSCOPE,
    },
    Unread {
        name: "a Devel::NYTProf profile",
        recognises: |head| head.starts_with(b"NYTProf 5 0\n#"),
        route: "Convert it first with `nytprofcg`",
    },
    Unread {
        name: "a Go execution trace",
        recognises: |head| head.starts_with(b"go 1.") && head.get(7..14) == Some(b" trace\0"),
        route: "`go tool trace -pprof=sched FILE` makes a profile of its scheduling delays",
    },
    Unread {
        name: "symconv's own JSON report",
        recognises: |head| head.starts_with(br#"{"format":"symconv-profile""#),
        route: "To keep a profile for later, write pprof or callgrind",
    },
];

/// What to tell the user of an input that starts with `head`, if its format is one of those.
pub fn advice(head: &[u8]) -> Option<String> {
    let Unread { name, route, .. } = ALL.iter().find(|format| (format.recognises)(head))?;
    Some(format!("this is {name}, which symconv does not read. {route}"))
}
