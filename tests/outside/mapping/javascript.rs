//! Node on what tsc, esbuild, Rollup, webpack and `nim js` write.

use super::report;
use super::report::Report;
use crate::support::Scratch;
use crate::tools::shell;

/// Each function of the sample that is called, and where its name stands below `src`.
const FUNCTIONS: &[(&str, &str)] = &[
    ("app.spiral", "app.ts:5"),
    ("app.spiral.<anonymous>", "app.ts:6"),
    ("app.measure", "app.ts:8"),
    ("point.Point.constructor", "geometry/point.ts:2"),
    ("point.Point.get length", "geometry/point.ts:4"),
    ("point.distance", "geometry/point.ts:9"),
    ("path.Path.constructor", "geometry/path.ts:6"),
    ("path.Path.length", "geometry/path.ts:8"),
    ("path.Path.toString", "geometry/path.ts:16"),
    ("path.Path.toString.<anonymous>", "geometry/path.ts:16"),
    ("hash.checksum.of", "util/hash.ts:2"),
];

/// The sample's sources, after a script has built them.
fn project(build: &str) -> Scratch {
    let scratch = Scratch::new();
    let copy = "cp -r \"$PROJECT\"/samples/mapping/typescript/{src,tsconfig.json} .";
    shell(scratch.root(), &format!("{copy}\n{build}"));
    scratch
}

/// Maps every function that a version of Node compiles from the project's scripts, in every tier.
fn compiled(scratch: &Scratch, node: &str, script: &str) -> Report {
    let list = format!(
        "{node} --perf-basic-prof {script} & wait $!
        grep -F \"$PWD\" /tmp/perf-$!.map | cut -d' ' -f3- | sed 's/$/ 1/' >jit.folded
        rm /tmp/perf-$!.map"
    );
    shell(scratch.root(), &list);
    let report = report(scratch, "jit.folded", &["--from", "folded"]);
    assert!(!report.run.stderr.contains("warning"), "{}", report.run.stderr);
    report
}

/// Each function is where it belongs, and nothing else that has a name is put in a source.
fn assert_all_map(scratch: &Scratch, script: &str) {
    for node in ["node", "node24"] {
        let report = compiled(scratch, node, script);
        for (name, place) in FUNCTIONS {
            assert_eq!(
                report.place(name),
                scratch.path(&format!("src/{place}")),
                "{node} {script}"
            );
        }
        for name in report.names() {
            let is_known = FUNCTIONS.iter().any(|(known, _)| *known == name)
                || name.contains("<top level>")
                || name.ends_with("_initializer>");
            assert!(is_known || !report.place(name).contains("/src/"), "{node} {script}: {name}");
        }
    }
}

#[test]
fn tscs_modules_map_and_so_does_rollups_bundle_of_them() {
    let scratch = project(
        "tsc --noCheck
        tsc --noCheck --target es2015 --inlineSourceMap --sourceMap false --outDir old
        tsc --noCheck --module es2022 --moduleResolution bundler --outDir esm
        load='{load: id => ({code: fs.readFileSync(id, \"utf8\"), map: fs.readFileSync(id + \".map\", \"utf8\")})}'
        echo \"import fs from 'fs'; export default {plugins: [$load]}\" >rollup.config.mjs
        rollup -c -i esm/app.js -o bundle/app.mjs --sourcemap --silent",
    );
    for script in ["dist/app.js", "old/app.js", "bundle/app.mjs"] {
        assert_all_map(&scratch, script);
    }
}

#[test]
fn esbuilds_minified_bundles_map() {
    let scratch = project(
        "esbuild src/app.ts --bundle --minify --sourcemap --format=esm --outfile=dist/app.mjs
        esbuild src/app.ts --bundle --minify --sourcemap=inline --target=es2015 --keep-names --outfile=dist/old.js",
    );
    assert_all_map(&scratch, "dist/app.mjs");
    assert_all_map(&scratch, "dist/old.js");
}

#[test]
fn webpacks_production_bundle_maps_to_its_inputs() {
    let scratch = project(
        "tsc --noCheck --module es2022 --moduleResolution bundler --sourceMap false --outDir lib
        echo '{\"name\": \"@demo/path\"}' >package.json
        webpack --mode production --devtool source-map ./lib/app.js -o dist",
    );
    let report = compiled(&scratch, "node24", "dist/main.js");
    for (name, file, text) in [
        ("point.Point.get length", "lib/geometry/point.js", "get length()"),
        ("path.Path.length", "lib/geometry/path.js", "length()"),
        ("app.measure", "lib/app.js", "function measure("),
    ] {
        let source = std::fs::read_to_string(scratch.path(file)).unwrap();
        let line = source.lines().position(|line| line.contains(text)).unwrap() + 1;
        assert_eq!(report.place(name), scratch.path(&format!("{file}:{line}")));
    }
}

#[test]
fn a_jitdump_gives_the_lines_of_a_minified_bundle() {
    let scratch = project(
        "sed -i 's/measure(100)/measure(500)/' src/app.ts
        esbuild src/app.ts --bundle --minify --sourcemap --format=esm --outfile=dist/app.mjs
        perf record -q -e cpu-clock:u -k mono -o perf.data node24 --perf-prof dist/app.mjs",
    );
    let listing = shell(scratch.root(), "$SYMCONV perf.data --to source");
    // One percent sign is the line's share, and the other its own.
    let has_cost = |row: &str| row.ends_with("% 65521;") && row.matches('%').count() == 2;
    assert!(listing.lines().any(has_cost), "{listing}");
}

#[test]
fn nims_routines_get_their_names_and_lines() {
    let scratch = Scratch::new();
    scratch.write(
        "hot.nim",
        "type Vec = object\n  x: float\nproc `+`(a, b: Vec): Vec = Vec(x: a.x + b.x)\n\
         proc spin_2(n: int): float =\n  (Vec(x: 1) + Vec(x: n.float)).x\necho spin_2(5)\n",
    );
    for nim in ["nim", "$NIM2"] {
        shell(scratch.root(), &format!("{nim} js --hints:off -d:release --sourcemap hot.nim"));
        let report = compiled(&scratch, "node", "hot.js");
        assert_eq!(report.place("hot.+"), scratch.path("hot.nim:3"));
        assert_eq!(report.place("hot.spin_2"), scratch.path("hot.nim:4"));
    }
}
