//! Node's frames, through scripts and source maps.

use serde_json::{Value, json};

use super::report::{Report, assert_row};
use super::{mapped, sample, sample_text};
use crate::support::{Scratch, piped};

const LINK: &str = "//# sourceMappingURL=app.js.map";

fn script() -> String {
    sample_text("typescript/dist/app.js")
}

fn source_map() -> Value {
    serde_json::from_str(&sample_text("typescript/dist/app.js.map")).unwrap()
}

/// The sample's map without the text of its sources, as tsc writes maps.
fn bare_map() -> Value {
    let mut map = source_map();
    map["sourcesContent"].take();
    map
}

/// The position in the sample's script that follows a text.
fn after(text: &str) -> String {
    format!("1:{}", script().find(text).unwrap() + text.len() + 1)
}

/// A project that has the sample's script and this map in `dist`.
fn project_with(map: &Value) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("dist/app.js", script());
    scratch.write("dist/app.js.map", map.to_string());
    scratch
}

fn add_source(scratch: &Scratch, path: &str) -> String {
    scratch.write(path, sample_text(&format!("typescript/{path}")))
}

/// A profile of the function `distance` in the sample's script.
fn distance_in(script: &str) -> String {
    format!("JS:*i {script}:{} 1\n", after("function i"))
}

fn folded(profile: impl AsRef<[u8]>, args: &[&str]) -> Report {
    mapped(profile, &[&["--from", "folded"], args].concat())
}

/// The name of each function in a script with no map, given V8's name and the text that it is at.
fn names_in(text: &str, functions: &[(&str, &str)]) -> Vec<String> {
    let scratch = Scratch::new();
    let script = scratch.write("lib.js", text);
    let stack = |&(name, at): &(&str, &str)| {
        let column = text[..text.find(at).unwrap()].encode_utf16().count() + 1;
        format!("JS:~{name} {script}:1:{column}")
    };
    let stack = functions.iter().map(stack).collect::<Vec<_>>().join(";");
    let run = piped(format!("{stack} 1\n"), &["-", "--from", "folded", "--to", "folded"]).ok();
    assert_eq!(run.stderr, "");
    run.stdout.trim_end_matches(" 1\n").split(';').map(String::from).collect()
}

#[test]
fn a_minified_bundle_gets_its_modules_classes_and_lines_back() {
    let profile = sample_text("typescript/perf.script");
    let report = mapped(profile, &["--map", &sample("typescript/dist")]);
    for (name, place) in [
        ("hash.checksum.of", "util/hash.ts:2"),
        ("point.Point.constructor", "geometry/point.ts:2"),
        ("point.Point.get length", "geometry/point.ts:4"),
        ("point.distance", "geometry/point.ts:9"),
        ("path.Path.length", "geometry/path.ts:8"),
        ("app.spiral.<anonymous>", "app.ts:6"),
    ] {
        assert_eq!(report.place(name), format!("/home/dev/path/src/{place}"));
    }
    assert_eq!(report.names().len(), 6);
}

#[test]
fn the_tiers_of_a_function_are_one_and_count_once_in_a_stack() {
    let scratch = project_with(&source_map());
    let marks = ["~", "^", "+", "*", "+'", "*'", "o+", "o*", ""];
    let script = scratch.path("dist/app.js");
    let frames = marks.map(|mark| format!("JS:{mark}i {script}:{}", after("function i")));
    let profile = format!("{} 5\n{} 2\n", frames.join(";"), frames[0]);
    let report = folded(profile, &[]);
    assert_eq!((report.names(), report.own_cost("point.distance")), (vec!["point.distance"], 7));
    assert_eq!(report.run.json()["functions"][0]["inclusive"][0], 7);

    let wasm = folded("JS:fib-3-liftoff 1\nJS:fib-3-turbofan 2\nJS:fib-4-liftoff 4\n", &[]);
    assert_eq!((wasm.own_cost("fib [function 3]"), wasm.own_cost("fib [function 4]")), (3, 4));
}

#[test]
fn a_script_names_its_map_in_any_of_the_standards_ways() {
    let text = source_map().to_string();
    let escaped: String = text.bytes().map(|byte| format!("%{byte:02X}")).collect();
    let scratch = project_with(&source_map());
    scratch.write("dist/my app.map", format!(")]}}'\n{text}"));
    for link in [
        format!("{LINK}?v=1#top\r\n\r\n//# debugId=1\r\n/* the end */"),
        "//@ sourceMappingURL=../dist/my%20app.map".into(),
        "/*# sourceMappingURL=my app.map */".into(),
        format!("//# sourceMappingURL=file://{}", scratch.path("dist/app.js.map")),
        format!("//# sourceMappingURL=data:application/json;charset=utf-8,{escaped}"),
    ] {
        let script = scratch.write("dist/app.js", script().replace(LINK, &link));
        let report = folded(distance_in(&script), &[]);
        assert_eq!(report.place("point.distance"), scratch.path("src/geometry/point.ts:9"));
    }
    let script = scratch.write("dist/app.js", script() + "code();\n");
    assert_eq!(folded(distance_in(&script), &[]).names(), ["app.i"]);
}

#[test]
fn a_module_is_found_by_its_url() {
    let scratch = Scratch::new();
    scratch.write("my app: ü/dist/app.js", script());
    scratch.write("my app: ü/dist/app.js.map", source_map().to_string());
    let url = format!("file://{}?v=2", scratch.path("my%20app:%20%C3%BC/dist/app.js"));
    for script in [url, scratch.path("my app: ü/dist/app.js")] {
        let place = folded(distance_in(&script), &[]).place("point.distance");
        assert_eq!(place, scratch.path("my app: ü/src/geometry/point.ts:9"));
    }
}

#[test]
fn sources_are_urls() {
    for (root, source, expected) in [
        ("../src", "geometry/point.ts", "PROJECT/src/geometry/point.ts"),
        ("", "../%5Bid%5D/point.ts", "PROJECT/[id]/point.ts"),
        ("", "file:///srv/my%20app/point.ts", "/srv/my app/point.ts"),
        ("https://example.org/", "point.ts", "https://example.org/point.ts"),
        ("", "webpack:///./src/geometry/point.ts", "PROJECT/src/geometry/point.ts"),
        ("", "webpack://@scope/app/./src/geometry/point.ts", "PROJECT/src/geometry/point.ts"),
        ("", "webpack://app/./gone/point.ts", "gone/point.ts"),
    ] {
        let mut map = source_map();
        (map["sourceRoot"], map["sources"][0]) = (root.into(), source.into());
        let scratch = project_with(&map);
        add_source(&scratch, "src/geometry/point.ts");
        let report = folded(distance_in(&scratch.path("dist/app.js")), &[]);
        let expected = expected.replace("PROJECT/", &scratch.path(""));
        assert_eq!(report.place("point.distance"), format!("{expected}:9"));
    }
}

#[test]
fn a_null_source_leaves_its_functions_in_the_script() {
    let mut map = source_map();
    (map["sourceRoot"], map["sources"][0]) = ("src".into(), Value::Null);
    let scratch = project_with(&map);
    let report = folded(distance_in(&scratch.path("dist/app.js")), &[]);
    assert_eq!(report.place("app.i"), scratch.path("dist/app.js:1"));
}

#[test]
fn an_index_map_moves_its_sections() {
    let section = json!({"offset": {"line": 1, "column": 4}, "map": source_map()});
    let scratch = project_with(&json!({"version": 3, "sections": [section]}));
    let path = scratch.write("dist/app.js", format!("first();\n'😀'{}", script()));
    let column = script().find("function i").unwrap() + "function i(".len() + 4;
    let report = folded(format!("JS:*i {path}:2:{column} 1\n"), &[]);
    assert_eq!(report.place("point.distance"), scratch.path("src/geometry/point.ts:9"));
}

#[test]
fn a_name_comes_from_the_map_the_source_or_the_script_whichever_are_there() {
    for has_script in [true, false] {
        for has_source in [true, false] {
            let scratch = project_with(&bare_map());
            if has_source {
                add_source(&scratch, "src/geometry/point.ts");
            }
            if !has_script {
                std::fs::remove_file(scratch.path("dist/app.js")).unwrap();
            }
            let profile = distance_in("/srv/dist/app.js");
            let report = folded(profile, &["--map", &scratch.path("dist/app.js.map")]);
            assert_eq!(report.place("point.distance"), "/srv/src/geometry/point.ts:9");
        }
    }
}

#[test]
fn what_the_bundler_added_takes_no_name_from_a_neighbour() {
    let scratch = project_with(&source_map());
    let script = scratch.path("dist/app.js");
    let profile = format!("Eval:~ {script}:1:1;JS:~ {script}:{} 1\n", after("\"use strict\";("));
    assert_eq!(folded(profile, &[]).names(), ["app.<anonymous>", "app.<top level>"]);
}

#[test]
fn files_of_another_build_are_reported_and_give_no_lines() {
    let scratch = project_with(&bare_map());
    let path = scratch.path("dist/app.js");
    let source = sample_text("typescript/src/geometry/point.ts");
    scratch.write("src/geometry/point.ts", format!("function a() {{}}\n\n\n\n\n{source}"));
    let edited = folded(distance_in(&path), &[]);
    edited.run.says("point.ts has changed since it was compiled");
    assert_eq!(edited.place("point.distance"), scratch.path("src/geometry/point.ts:0"));

    scratch.write("dist/app.js", format!("#!/usr/bin/env node\n{}", script()));
    let rebuilt = folded(distance_in(&path), &[]);
    rebuilt.run.says("app.js.map is not used: it is from another build than the profile");
    assert_eq!(rebuilt.place("app.i"), format!("{path}:0"));

    let shifted = folded(distance_in(&path).replace(".js:1:", ".js:2:"), &[]);
    shifted.run.says(&format!("app.js.map is not used: it is from another build than {path}"));
    assert_eq!(shifted.place("app.i"), format!("{path}:2"));

    scratch.write("dist/app.js", script().replace("function i(", "function j("));
    folded(distance_in(&path), &[]).run.says("from another build than the profile");
}

#[test]
fn maps_that_are_missing_or_broken_get_one_warning() {
    let scratch = project_with(&json!("no map"));
    let other = scratch.write("dist/other.js", script().replace("=app.js.map", "=gone.map"));
    let alone = folded(distance_in(&other), &[]);
    alone.run.says("other.js: its source map gone.map is not found");
    let both = folded(distance_in(&other) + &distance_in(&scratch.path("dist/app.js")), &[]);
    both.run.says("(and 1 more like it)");
    assert_eq!(both.names(), ["app.i", "other.i"]);
}

#[test]
fn a_script_that_is_not_here_still_gives_names_files_and_lines() {
    for (symbol, name, place) in [
        ("JS:*'get size /srv/a b.js:3:11", "a b.get size", "/srv/a b.js:3"),
        ("JS:^GET /users /srv/api.js:4:9", "api.GET /users", "/srv/api.js:4"),
        ("JS:~ file:///srv/a%20b.mjs:5:1", "a b.<anonymous>", "/srv/a b.mjs:5"),
        ("Script:~ file:///srv/a.mjs:1:1", "a.<top level>", "/srv/a.mjs:0"),
        ("JS:~set x in vm.js:2:7", "in vm.set x", "in vm.js:2"),
        ("JS:+open node:fs:560:14", "node:fs.open", "node:fs:560"),
        ("LazyCompile:*old /srv/a.js:12", "a.old", "/srv/a.js:12"),
        ("JS:*made :1:13", "<eval>.made", ":0"),
        ("RegExp:a /b:1:2", "RegExp:a /b:1:2", ":0"),
        ("Builtin:ArrayMap", "Builtin:ArrayMap", ":0"),
    ] {
        let report = folded(format!("{symbol} 1\n"), &[]);
        assert_eq!((&*report.place(name), &*report.run.stderr), (place, ""));
    }
}

#[test]
fn namesakes_are_told_apart_by_folder_line_and_column() {
    let places = ["/a/index.js:1:5", "/b/index.js:1:5", "/b/index.js:2:5", "/b/index.js:2:9"];
    let report = folded(places.map(|place| format!("JS:*f {place} 1\n")).concat(), &[]);
    let expected = [
        "index.f [a]",
        "index.f [b] (index.js:1)",
        "index.f [b] (index.js:2) [column 5]",
        "index.f [b] (index.js:2) [column 9]",
    ];
    assert_eq!(report.names(), expected);
}

#[test]
fn a_script_with_no_map_gives_its_classes() {
    let text = "\u{feff}'😀'; class A { x = 1; static y = 2; m(p) {} [Symbol.iterator](q) {} }";
    let functions = [
        ("m", "(p)"),
        ("", "(q)"),
        ("A", "class"),
        ("<instance_members_initializer>", "class"),
        ("A", "x = 1"),
        ("<static_initializer>", "static"),
        ("A", "static"),
    ];
    let (instance, class) = ("lib.A.<instance_members_initializer>", "lib.A.<static_initializer>");
    let expected = ["lib.A.m", "lib.A[Symbol.iterator]", "lib.A", instance, instance, class, class];
    assert_eq!(names_in(text, &functions), expected);
}

#[test]
fn a_converted_profile_keeps_its_names_and_can_get_better_ones() {
    let (profile, maps) = (sample_text("typescript/perf.script"), sample("typescript/dist"));
    let with_map = piped(&profile, &["-", "--to", "pprof", "--map", &maps]).ok().bytes;
    let without = piped(&profile, &["-", "--to", "pprof"]).ok().bytes;
    for report in [mapped(with_map, &[]), mapped(without, &["--map", &maps])] {
        assert_eq!(report.place("point.distance"), "/home/dev/path/src/geometry/point.ts:9");
    }
}

#[test]
fn the_listing_shows_the_text_in_the_map() {
    let scratch = project_with(&source_map());
    let profile = distance_in(&scratch.path("dist/app.js"));
    let listing = || piped(&profile, &["-", "--from", "folded", "--to", "source"]).ok().stdout;
    let declaration = "9 export function distance(a: Point, b: Point): number {";
    assert_row(&listing(), declaration);
    scratch.write("src/geometry/point.ts", "// edited\n".repeat(20));
    assert_row(&listing(), declaration);
}

#[cfg(unix)]
#[test]
fn a_profile_cannot_make_the_listing_show_a_private_map_or_any_file() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = project_with(&source_map());
    let (map, notes) = (scratch.path("dist/app.js.map"), scratch.write("notes.txt", "secret\n"));
    std::fs::set_permissions(&map, PermissionsExt::from_mode(0o600)).unwrap();
    let profile = distance_in(&scratch.path("dist/app.js")) + &format!("JS:* {notes}:1:1 1\n");
    let listing = |args: &[&str]| {
        piped(&profile, &[&["-", "--from", "folded", "--to", "source"], args].concat()).ok().stdout
    };
    let found = listing(&[]);
    assert!(found.contains("point.ts (withheld") && !found.contains("export"), "{found}");
    let named = listing(&["--map", &map]);
    assert!(named.contains("export function") && named.contains("notes.txt (withheld"), "{named}");
}

#[test]
fn nims_scripts_are_read_by_their_comments() {
    let scratch = Scratch::new();
    let script = scratch.write(
        "vec.js",
        "/* Generated by the Nim Compiler v2.2.6 */\n\
         /* line 3:5 \"/src/vec.nim\" */\n\nfunction HEX2B__vec_u4(a) {\n\
         /* line 4:2 \"/src/vec.nim\" */\nreturn a;\n}\n\
         /* line 9 \"/nim/lib/system/jssys.nim\" */\nfunction spin_2_469762065(n) {\n}\n\
         function grHEXC3HEXB6__vec_u9(n) {\n}\n",
    );
    let profile = format!(
        "events: Ir\nfl={script}\nfn=JS:*HEX2B__vec_u4 {script}:4:23\n6 7\n\
         fn=JS:*spin_2_469762065 {script}:9:26\n0 1\nfn=JS:*grHEXC3HEXB6__vec_u9 {script}:11:30\n0 1\n"
    );
    let report = mapped(&profile, &[]);
    assert_eq!(report.place("vec.+"), "/src/vec.nim:3");
    assert_eq!(report.place("system.spin_2"), "/nim/lib/system/jssys.nim:9");
    assert_eq!(report.place("vec.grö"), format!("{script}:11"));

    let lines = piped(&profile, &["-", "--to", "callgrind"]).ok().stdout;
    assert!(lines.lines().any(|line| line == "4 7"), "{lines}");
}

#[test]
fn stack_traces_and_symbols_in_text_are_rewritten() {
    let position = after("function i");
    let text = format!(
        "at i (/srv/dist/app.js:{position})\nJS:o*i /srv/dist/app.js:{position}\nJS:*f /srv/b.js:1:2\n"
    );
    let run = piped(text, &["--rewrite-text", "--map", &sample("typescript")]).ok();
    let expected = "at i (/srv/src/geometry/point.ts:9:17)\npoint.distance\nJS:*f /srv/b.js:1:2\n";
    assert_eq!(run.stdout, expected);
}
