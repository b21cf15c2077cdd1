use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::script::Script;
use super::v8_symbol::{Position, V8Function};
use super::{nim, source_map};
use crate::options::MapOptions;

const SCRIPT: &str = "a=é=>b=>{c('😀')},d=class{e=1;f(g=()=>{}){h}}";
const SOURCE: &str = "const α = () => { i() }\nclass J { k() { return () => 0 } }";

/// A line of mappings that step forwards in the script, and anywhere in the source.
fn mappings() -> impl Strategy<Value = String> {
    let segment = (0..4_i64, -1..2_i64, -9..12_i64, prop::sample::select(&[1, 4, 5][..]));
    let segment = segment.prop_map(|(step, lines, columns, fields)| {
        sourcemap::vlq::generate_vlq_segment(&[step, 0, lines, columns, 0][..fields]).unwrap()
    });
    prop::collection::vec(segment, 0..24).prop_map(|segments| segments.join(","))
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_map_gives_every_position_a_name(mappings in mappings(), has_script: bool, has_source: bool) {
        let (folder, options) = (tempfile::tempdir().unwrap(), MapOptions::default());
        let path = folder.path().join("a.js");
        if has_script {
            std::fs::write(&path, SCRIPT).unwrap();
        }
        let map = serde_json::json!({
            "version": 3, "sources": ["a.ts"], "names": ["n"], "mappings": mappings,
            "sourcesContent": [has_source.then_some(SOURCE)],
        });
        let map = source_map::read(&path.with_extension("js.map"), map.to_string().as_bytes());
        let url = path.to_str().unwrap();
        let script = Script::open(url, &[], Some(Arc::new(map.unwrap())), &options);
        for column in (0..50).chain([u32::MAX]) {
            let position = Position { script: url, line: 1, column };
            let name = script.declaration(V8Function { name: "", position }, &options).to_name();
            prop_assert!(name.module() == "a" && !name.base().is_empty());
            prop_assert!(script.origin(position, &options).is_none_or(|(it, _)| it.line > 0));
        }
    }

    #[test]
    fn a_symbol_reads_back_as_it_was_written(
        mark in r"(o[*+]|[*+]'?|[~^])?",
        name in "((get )?[a-nü#][a-z.]{0,5})?",
        script in "(/|file:///|node:)[a-zü:.]{1,5}( [a-m]{1,3})?",
        line in 1..u32::MAX,
        column in 1..u32::MAX,
    ) {
        let symbol = format!("JS:{mark}{name} {script}:{line}:{column}");
        let function = V8Function { name: &name, position: Position { script: &script, line, column } };
        prop_assert_eq!(V8Function::parse(&symbol), Some(function));
    }

    #[test]
    fn nims_escapes_never_lengthen_a_name(symbol in "(HEX|[0-9A-Fé_u]){1,12}") {
        prop_assert!((1..=symbol.len()).contains(&nim::demangle(&symbol).len()));
    }
}
