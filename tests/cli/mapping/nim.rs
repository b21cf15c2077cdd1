//! Nim with its nimcache.

use super::report::{Report, assert_row};
use super::{mapped, profile_of, sample, sample_text};
use crate::support::{Scratch, piped, symconv};

const NOT_USED: &str = "is not used: it is from another build than the profile";

fn with_map(build: &str, map: &str) -> Report {
    mapped(sample_text(&format!("nim/{build}/callgrind.out")), &["--map", map])
}

/// A copy of a build's C in which the text of `vec`'s file was changed.
fn edited(nimcache: &str, edit: impl Fn(String) -> String) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("@morbit.nim.c", sample_text(&format!("nim/{nimcache}/@morbit.nim.c")));
    scratch.write("@mvec.nim.c", edit(sample_text(&format!("nim/{nimcache}/@mvec.nim.c"))));
    scratch
}

#[test]
fn every_kind_of_build_gives_names_and_declarations() {
    for (build, nimcache, product) in [
        (".", "nimcache", "vec.* (vec.nim:11)"),
        ("native", "native/nimcache", "vec.* (Vec, Vec)"),
        ("debug", "debug/nimcache", "vec.* (vec.nim:11)"),
        ("release", "release/twin", "vec.* (vec.nim:11)"),
    ] {
        let report = with_map(build, &sample(&format!("nim/{nimcache}")));
        assert_eq!(report.place("vec.+="), "/home/dev/orbit/vec.nim:4");
        assert_eq!(report.place(product), "/home/dev/orbit/vec.nim:11");
        assert_eq!(report.place("orbit.pull_2d"), "/home/dev/orbit/orbit.nim:5");
        assert_eq!(report.name("orbit_run"), "orbit.fly");
        assert_eq!(report.run.stderr.lines().count(), 1, "{}", report.run.stderr);
    }
}

#[test]
fn mapping_changes_no_cost() {
    let raw = mapped(sample_text("nim/debug/callgrind.out"), &["--raw"]);
    let report = with_map("debug", &sample("nim/debug/nimcache"));
    for symbol in ["pluseq___vec_u4", "star___vec_u15", "orbit_run"] {
        assert_eq!(report.own_cost(report.name(symbol)), raw.own_cost(symbol));
    }
}

#[test]
fn a_debug_builds_costs_and_calls_move_to_nim_lines() {
    let (profile, nimcache) = (sample("nim/debug/callgrind.out"), sample("nim/debug/nimcache"));
    let listing = symconv(&[&profile, "--map", &nimcache, "--to", "source"]).ok().stdout;
    assert_row(&listing, "1,600,000 1.50% 13,400,000 5 a.x += b.x");
    assert_row(&listing, "4,000,000 3.75% 67,100,608 13 speed += pull_2d(place) * 0.001");
}

#[test]
fn a_marker_with_no_file_keeps_that_of_the_last_marker_not_of_its_frame() {
    let scratch = Scratch::new();
    let (own, library) = (scratch.write("m.nim", "own\n"), scratch.write("items.nim", "library\n"));
    let c = format!(
        "#define NIM_INTBITS 64\n#define nimfr_(proc, file) \\\n\n\
         void f__m_u1(void) {{\nnimlf_(1, \"{library}\"); a();\n}}\n\
         void g__m_u2(void) {{\nnimfr_(\"g\", \"{own}\");\nnimln_(1); a();\n}}\n"
    );
    let args = ["-", "--to", "source", "--map", &scratch.write("@mm.nim.c", c)];
    let run = piped("events: Ir\nfl=@mm.nim.c\nfn=g__m_u2\n9 5\n", &args).ok();
    assert_row(&run.stdout, "5 100.00% 1 library");
}

#[test]
fn a_twins_lines_are_not_taken_for_those_of_the_profile() {
    let (profile, twin) = (sample("nim/release/callgrind.out"), sample("nim/release/twin"));
    let run = symconv(&[&profile, "--map", &twin, "--to", "source"]).ok();
    assert_row(&run.stdout, "1,200,000 13.03% ? (in vec.+=, line unknown)");
    assert_row(&run.stdout, "5 a.x += b.x");
    run.says("mapped 99.9% of Ir to Nim names, 99.9% to declaring files and 0.0% to lines; for lines, build with --debugger:native");
}

#[test]
fn with_no_files_the_note_says_what_to_pass() {
    let report = mapped(sample_text("nim/native/callgrind.out"), &[]);
    assert_eq!(report.own_cost("vec.* (Vec, float)"), 2_400_000);
    report.run.says("pass this build's nimcache to --map");

    let release = mapped(sample_text("nim/release/callgrind.out"), &[]);
    release.run.says("repeat the build with `-c --lineDir:on --nimcache:twin`");
}

#[test]
fn overloads_that_perf_merged_get_a_file_but_no_line() {
    let report = mapped(
        "orbit::pull2d;vec::star_ 3\nvec::pluseq_ 1\n",
        &["--map", &sample("nim/native/nimcache")],
    );
    assert_eq!(report.place("vec.*"), "/home/dev/orbit/vec.nim:0");
    assert_eq!(report.place("vec.+="), "/home/dev/orbit/vec.nim:4");
}

#[test]
fn an_ndi_table_settles_an_ambiguous_name() {
    let scratch = Scratch::new();
    let rows = "\u{feff}bar=\tbareq___odd_3\t/src/odd.nim\t2\t5\r\n\r\n|=\tbareq___odd_6\t/src/odd.nim\t3\t5\r\n";
    let profile = profile_of(&["bareq___odd_3", "bareq___odd_6"]);
    let report = mapped(&profile, &["--map", &scratch.write("odd.ndi", rows)]);
    assert_eq!(
        [report.place("odd.bar="), report.place("odd.|=")],
        ["/src/odd.nim:2", "/src/odd.nim:3"]
    );

    let broken = scratch.write("broken.ndi", format!("{rows}x\ty\n"));
    piped(profile, &["-", "--map", &broken]).fails_with("broken.ndi:4: expected a name");
}

#[test]
fn the_nimcache_that_a_profile_names_is_found() {
    let moved = format!("/home/dev/orbit={}", sample("nim"));
    let report = mapped(sample_text("nim/debug/callgrind.out"), &["--remap-path", &moved]);
    assert_eq!(report.place("vec.+="), sample("nim/vec.nim:4"));
}

#[test]
fn a_nimcache_beside_the_program_is_used_only_if_it_built_it() {
    let scratch = Scratch::new();
    scratch.write("nimcache/@mvec.nim.c", sample_text("nim/release/twin/@mvec.nim.c"));
    let profile = format!("events: Ir\nob={}\nfn=pluseq___vec_u4\n0 1\n", scratch.path("orbit"));
    for (output, name) in [(scratch.path("orbit"), "vec.+="), ("/other/orbit".into(), "+=")] {
        scratch.write("nimcache/orbit.json", format!("{{\"outputFile\": \"{output}\"}}"));
        assert_eq!(mapped(&profile, &[]).names(), [name]);
    }
}

#[test]
fn another_compilers_nimcache_is_refused() {
    let report = with_map(".", &sample("nim/native/nimcache"));
    report.run.says(NOT_USED);
    assert_eq!(report.name("orbit_run"), "orbit_run");
}

#[test]
fn another_programs_nimcache_is_refused() {
    let profile =
        profile_of(&["NimMainModule", "parse__server_u4", "pluseq___vec_u4", "send__server_u9"]);
    let report = mapped(profile, &["--map", &sample("nim/release/twin")]);
    report.run.says("(it lacks `parse__server_u4`)");
    assert_eq!(report.name("NimMainModule"), "NimMainModule");
}

#[test]
fn an_edited_module_loses_its_mapping_and_the_others_keep_theirs() {
    let renumbered = edited("release/twin", |c| c.replace("star___vec_u39", "star___vec_u41"));
    let longer = edited("debug/nimcache", |c| {
        c.replace("\tnimfr_(\"+=\"", "\tf();\n\tg();\n\tnimfr_(\"+=\"")
    });
    let lower = edited("nimcache", |c| c.replace("#line ", "#line 1"));
    for (build, nimcache) in [("release", renumbered), ("debug", longer), (".", lower)] {
        let report = with_map(build, &nimcache.path(""));
        report.run.says(&format!("vec.nim in {} {NOT_USED}", nimcache.root().display()));
        assert!(report.names().iter().all(|name| !name.starts_with("vec.")));
        assert!(report.names().iter().any(|name| name.starts_with("orbit.")), "{build}");
    }
}

#[test]
fn c_as_windows_saves_it_maps_the_same() {
    let nimcache = edited("debug/nimcache", |c| format!("\u{feff}{}", c.replace('\n', "\r\n")));
    assert_eq!(with_map("debug", &nimcache.path("")).name("pluseq___vec_u4"), "vec.+=");
}

#[test]
fn a_pprof_file_can_be_mapped_later() {
    let pprof = symconv(&[&sample("nim/release/callgrind.out"), "--to", "pprof"]).ok().bytes;
    assert_eq!(mapped(&pprof, &[]).name("pluseq___vec_u4"), "+=");
    let report = mapped(&pprof, &["--map", &sample("nim/release/twin")]);
    assert_eq!(report.place("vec.+="), "/home/dev/orbit/vec.nim:4");
}

#[test]
fn symbols_alone_tell_async_procs_hooks_static_arguments_and_clones() {
    let names = [
        ("serve::serveX20X28AsyncX29_(Future<int>)", "serve [async]"),
        ("serve::serveNimAsyncContinue(Future<int>, ClosureIt<int>)", "serve [async callback]"),
        ("serveNimAsyncContinue::colonanonymous_", "serve [async resumption]"),
        ("stock::eqsink_(var<stock::Item>, stock::Item)", "stock.=sink (Item)"),
        ("system::eqdestroy_(seq<stock::Item>)", "system.=destroy (seq[Item])"),
        ("tags::weigh_sX22abX22_(int)", "tags.weigh [\"ab\"]"),
        ("tags::weigh_sX22cdX22_(int)", "tags.weigh [\"cd\"]"),
        ("tags::get_size(int)", "tags.get_size"),
        ("tags::helperX60gensym12_(int)", "tags.helper"),
        ("tags::widen(range09223372036854775807)", "tags.widen (Natural)"),
        ("tags::widen(uInt16)", "tags.widen (uint16)"),
        ("nimNewObj", "nimNewObj"),
        ("prepareAdd.constprop.0", "prepareAdd [clone .constprop.0]"),
    ];
    let report = mapped(profile_of(&names.map(|(symbol, _)| symbol)), &[]);
    for (symbol, name) in names {
        assert_eq!(report.name(symbol), name);
    }
}

const STOCK: &str = "type Item = object
  tags: seq[Item]

proc fill() =
  add(1)

  assert(ok)
proc sort() =
  each(proc () =
    swap())
";

/// A nimcache for [`STOCK`], in which the first statement takes three lines of C.
fn stock_nimcache(scratch: &Scratch, extension: &str) -> String {
    let source = scratch.write("src/stock.nim", STOCK);
    let c = format!(
        "#define NIM_INTBITS 64
struct tySequence__h_Content {{ NI cap; tyObject_Item__h data[SEQ_DECL_SIZE]; }};
#line 4 \"{source}\"
N_NIMCALL(void, stock_fill)(void) {{
#line 5
a();
b();
#line 7 \"stock.nim\"
c();}}
static N_NIMCALL(void, Marker_tySequence__h)(void* p, NI op) {{
tySequence__h* a;
}}
#line 5 \"{source}\"
N_NIMCALL(void, eqsink___stock_u9)(tyObject_Item__h* dest_p0) {{
d();
}}
#line 9
N_NIMCALL(void, colonanonymous___stock_u7)(void) {{
#line 10
e();}}
"
    );
    scratch.write(&format!("nimcache/@mstock.nim.{extension}"), c);
    scratch.path("nimcache")
}

#[test]
fn costs_below_a_directive_go_back_to_its_statement_or_type() {
    let scratch = Scratch::new();
    let (nimcache, source) = (stock_nimcache(&scratch, "c"), scratch.path("src/stock.nim"));
    let profile = format!(
        "events: Ir\nfl={source}\nfn=stock_fill\n5 1\n6 2\nfi=/build/stock.nim\n7 4\n\
         fl={source}\nfn=eqsink___stock_u9\n5 8\n6 16\nfn=colonanonymous___stock_u7\n10 32\n\
         fl=/build/stock.nim\nfn=Marker_tySequence__h\n9 37\n"
    );
    let report = mapped(&profile, &["--map", &nimcache]);
    assert_eq!(report.place("stock.=sink (Item)"), format!("{source}:1"));
    assert_eq!(report.place("stock.sort.:anonymous"), format!("{source}:9"));
    assert_eq!(report.place("marker (seq[Item])"), ":0");

    let listing = piped(profile, &["-", "--map", &nimcache, "--to", "source"]).ok().stdout;
    assert_row(&listing, "24 24.00% 1 type Item = object");
    assert_row(&listing, "3 3.00% 5 add(1)");
    assert_row(&listing, "4 4.00% 7 assert(ok)");
}

#[test]
fn the_names_that_nim_cpp_exports_are_found_behind_their_parameters() {
    let scratch = Scratch::new();
    let (nimcache, source) = (stock_nimcache(&scratch, "cpp"), scratch.path("src/stock.nim"));
    for symbol in ["stock_fill()", "_Z10stock_fillv"] {
        let report =
            mapped(format!("events: Ir\nfl={source}\nfn={symbol}\n5 1\n"), &["--map", &nimcache]);
        assert_eq!(report.place("stock.stock_fill"), format!("{source}:4"));
    }
}

#[test]
fn with_no_nimcache_a_routine_is_placed_only_where_the_source_declares_it() {
    let scratch = Scratch::new();
    let (source, inlined) =
        (scratch.write("stock.nim", STOCK), scratch.write("os.nim", "proc f() =\n  g()\n"));
    let profile = format!(
        "events: Ir\nfl={inlined}\nfn=fill__stock_u1\n2 1\nfi={source}\n5 2\n6 3\n\
         fl={inlined}\nfn=other__stock_u2\n2 2\nfi={source}\n7 1\nfl={source}\nfn=main\n40 1\n"
    );
    let report = mapped(&profile, &[]);
    assert_eq!(report.place("stock.fill"), format!("{source}:4"));
    assert_eq!([report.place("other"), report.place("main")], [":0", ":0"]);
    let listing = piped(profile, &["-", "--to", "source"]).ok().stdout;
    assert_row(&listing, "3 30.00% ? (in stock.fill, line unknown)");
}
