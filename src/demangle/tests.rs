use super::{cython, demangle, fortran, julia, nim, shorten, split_clone};

#[track_caller]
fn assert_names(cases: &[(&str, &str)]) {
    for (symbol, name) in cases {
        assert_eq!(demangle(symbol).as_deref(), Some(*name), "{symbol}");
    }
}

#[test]
fn rust_loses_hashes_and_suffixes() {
    let step = "<demo::Grid as demo::Step>::step";
    assert_names(&[
        ("_ZN4demo3run17h4d2921e337ab8759E.llvm.4711", "demo::run"),
        ("__ZN4demo3run17h4d2921e337ab8759E", "demo::run"),
        ("_ZN41_$LT$demo..Grid$u20$as$u20$demo..Step$GT$4step17haa8ddf05ae1baf54E", step),
        ("_$LT$demo..Grid$u20$as$u20$demo..Step$GT$::step::haa8ddf05ae1baf54", step),
        ("_$LT$demo..Grid$u20$as$u20$demo..Step$GT$::step", step),
        ("<demo::Grid as demo::Step>::step::haa8ddf05ae1baf54", step),
        ("demo::main::h38e95565b6f46d0e [clone .llvm.12]", "demo::main"),
        ("demo::main::h38e95565b6f46d0e (.llvm.12)", "demo::main"),
        ("demo::main::_$u7b$$u7b$closure$u7d$$u7d$::h38e95565b6f46d0e", "demo::main::{{closure}}"),
        ("_RNvCs2ndz2m94zur_4demo3run.llvm.4711", "demo::run"),
        ("_RINvCs2ndz2m94zur_4demo4foldAhj10_EB2_", "demo::fold::<[u8; 16]>"),
    ]);
}

#[test]
fn cpp_stays_whole() {
    assert_names(&[
        ("_ZN12_GLOBAL__N_14scanEPKc", "(anonymous namespace)::scan(char const*)"),
        ("_Z3maxIiET_S0_S0_", "int max<int>(int, int)"),
        ("_ZN2ns4faceE", "ns::face"),
        ("_ZN1AIcEC2IiEET_b", "A<char>::A<int>(int, bool)"),
        ("_ZN4RC1I3getIiEEvT_", "void RC1I::get<int>(int)"),
        ("_Z3puti.part.0", "put(int) [clone .part.0]"),
        ("_Z3puti.llvm.77", "put(int)"),
        ("put(int) (.llvm.77)", "put(int)"),
        ("_Znwm@plt", "operator new(unsigned long)@plt"),
        ("_ZThn8_N1B1fEv", "non-virtual thunk to B::f()"),
        ("_ZTv0_n24_N1BD1Ev", "virtual thunk to B::~B()"),
    ]);
}

#[test]
fn other_names_are_left_alone() {
    let names =
        ["", "i", "main", "_Z", "_Zebra", "_RUN", "RC4", "a::hello", ".llvm.1", "é::hé", "a$b"];
    for name in names {
        assert_eq!(demangle(name), None, "{name}");
    }
}

#[test]
fn deep_and_explosive_symbols_fail_quickly() {
    assert_eq!(demangle(&format!("_Z1f{}i", "P".repeat(100_000))), None);
    let doublings = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars();
    let parameters: String = doublings.map(|n| format!("S_IS{n}_S{n}_E")).collect();
    assert_eq!(demangle(&format!("_Z1f1aIiiE{parameters}")), None);
    let pointers: String = (0..9).map(|n| format!("P6AX{}@Z", n.to_string().repeat(9))).collect();
    assert_eq!(demangle(&format!("?f@@YAXP6AXHH@Z{pointers}@Z")), None);
}

#[test]
fn short_names_drop_only_lists() {
    for (name, short) in [
        ("std::vector<int, A<int> >::push_back(int const&)", "std::vector::push_back"),
        ("std::pair<int, int> ns::make<int>(int) const &", "ns::make"),
        ("(anonymous namespace)::scan(char*)", "(anonymous namespace)::scan"),
        ("void a::(anonymous namespace)::f<((1)>(2))>(int)", "a::(anonymous namespace)::f"),
        ("Box<(Mode)1>::run(int)", "Box::run"),
        ("Sorter::operator()(int, int) const", "Sorter::operator()"),
        ("Ptr<Node>::operator->() const", "Ptr::operator->"),
        ("bool operator< <int>(A<int>, A<int>)", "operator<"),
        ("S& operator<<(S&, int)", "S& operator<<"),
        ("A::operator+=(A const&)", "A::operator+="),
        ("A::operator[](int)", "A::operator[]"),
        ("operator new[](unsigned long)", "operator new[]"),
        ("A::operator B<int>() const", "A::operator B"),
        ("f(int) const::{lambda(int)#1}::operator()(int) const", "f::{lambda#1}::operator()"),
        ("call<&A::operator>(A)>::run()", "call::run"),
        ("name[abi:cxx11](int) [clone .cold]", "name[abi:cxx11] [clone .cold]"),
        ("<a::Vec<T> as b::From<fn(u8) -> u8>>::from", "<a::Vec as b::From>::from"),
        ("demo::fold::<[u8; 16]>", "demo::fold"),
        ("core::slice::<impl [T]>::sort", "core::slice::<impl [T]>::sort"),
        ("app.twice!(int).twice(int)", "app.twice.twice"),
    ] {
        assert_eq!(shorten(name), short);
    }
    for name in ["(below main)", "main.(*T).f", "vec2d.<+> (vec2d.nim:44)", "a<b", "<module>"] {
        assert_eq!(shorten(name), name);
    }
}

#[test]
fn msvc_reads_like_itanium() {
    assert_names(&[
        ("?push@Stack@ns@@QEAAXAEBVItem@@H@Z", "ns::Stack::push(Item const&, int)"),
        ("??$max@H@@YAHHH@Z", "max<int>(int, int)"),
    ]);
    assert_eq!(demangle("???"), None);
}

#[test]
fn d_follows_back_references() {
    assert_names(&[
        ("_Dmain", "D main"),
        ("_D3app6Circle4areaMxFZd", "app.Circle.area() const"),
        ("_DThn16_3app6Circle4areaMxFZd", "thunk to app.Circle.area() const"),
        ("_D3app4mainFZ9__lambda1MFNaNbiZi", "app.main().__lambda1(int)"),
        ("_D3app__T5twiceTiZQjFNaNbNiNfiZi", "app.twice!(int).twice(int)"),
        ("_D3app3sumFAiQcHAyadG4kZv", "app.sum(int[], int[], double[immutable(char)[]], uint[4])"),
        ("_D3app__T3padVki10VAyaa2_6869ZQvFZv", "app.pad!(10u, \"hi\").pad()"),
        ("_D3app4eachFMDFNbKiZiZv.part.0", "app.each(scope int(ref int) nothrow delegate).part.0"),
    ]);
    for symbol in ["_DYNAMIC", "_D3appQa", "_D1aFQb", &format!("_D1aF{}iZv", "P".repeat(100_000))] {
        assert_eq!(demangle(symbol), None, "{symbol}");
    }
}

#[test]
fn fortran_modules_are_evident_and_the_rest_is_not() {
    assert_names(&[
        ("__heat_solver_MOD_total_energy", "heat_solver.total_energy"),
        ("__heat.impl_MOD_sum_sq", "heat.impl.sum_sq"),
    ]);
    assert_eq!(demangle("legacy_init_"), None);
    assert_eq!(fortran::other_procedure("legacy_init_"), Some("legacy_init"));
    assert_eq!(fortran::other_procedure("mean.0"), Some("mean"));
    assert_eq!(fortran::other_procedure("__libc_start_"), None);
}

#[test]
fn julia_names_lose_their_escapes_and_counters() {
    for (symbol, name, id) in [
        ("julia_step!_152", "step!", "152"),
        ("jfptr_resizeNOT._82794.1", "resize!", "82794.1"),
        ("julia_YY.sortYY.3_9", "#sort#3", "9"),
        ("japi1_EQ.EQ._57394u57396", "==", "57394u57396"),
        ("julia_σ_2_276", "σ_2", "276"),
    ] {
        let parsed = julia::parse(symbol).unwrap();
        assert_eq!((&*parsed.name, parsed.id), (name, id));
    }
    assert_eq!(julia::parse("julia_half_to_float"), None);
}

#[test]
fn cython_counters_are_not_lengths() {
    let mut scopes = cython::Scopes::default();
    assert_eq!(scopes.parse("__pyx_pf_3mod_4make_adder"), None);
    scopes.learn("__pyx_pw_3mod_5make_adder");
    scopes.learn("__pyx_pw_3mod_3run_1step");
    for (symbol, name) in [
        ("__pyx_pf_3mod_4make_adder", "mod.make_adder"),
        ("__pyx_pf_3mod_3run_step", "mod.run.step"),
        ("__pyx_pw_3mod_3get_value", "mod.get_value"),
        ("__pyx_f_3mod_3get_value", "mod.get.value"),
        ("__pyx_pf_3mod_5Tally_2__iadd__", "mod.Tally.__iadd__"),
        ("__pyx_pf_3mod_5Tally___init__", "mod.Tally.__init__"),
        ("__pyx_pw_3mod_3run___pyx_lambda_funcdef_lambda", "mod.run.<lambda>"),
        ("__pyx_fuse_1__pyx_f_3mod_clamp", "mod.clamp"),
    ] {
        assert_eq!(scopes.parse(symbol).unwrap().name, name);
    }
}

#[test]
fn nim_schemes_are_read() {
    use nim::Scheme::{Itanium, V0_19, V1_0, V1_6, V1_6_0, V2};
    for (scheme, symbol, name) in [
        (V0_19, "pluseq__7kHiltrvRlcg6wSYR3CxAwt0088", "+="),
        (V0_19, "fib_9cEPebq5FWX9aNF3BAkBHwJA_2", "fib"),
        (V1_0, "pluseq__7kHiltrvRlcg6wSYR3CxAw", "pluseq"),
        (V1_6_0, "X5BX5Deq__geoZvec50d_41", "[]="),
        (V1_6, "barrier__main_16", "barrier"),
        (V1_6, "startereq___odd_9", "starter="),
        (V1_6, "tildeemarkqmarkroofatamp___odd_16", "~!?^@&"),
        (V1_6, "X5BX5D__odd_20", "X5BX5D"),
        (V2, "eqdestroy___geoZvec2d_u8", "=destroy"),
        (V2, "colonanonymous___main_u77", ":anonymous"),
        (V2, "grXC3XB6XC3X9Fe___main_u1", "größe"),
        (Itanium, "_ZN5vec2d7pluseq_E3varIN5vec2d3VecEEN5vec2d3VecE", "+="),
        (Itanium, "odd::bareq__odd_u6_(var<int>, int)", "|="),
        (Itanium, "bits::ltlt_s8_", "<<"),
    ] {
        assert_eq!(scheme.parse(symbol).unwrap().name, name, "{symbol}");
    }
    for symbol in ["_ZN2ns1fEi", "ns::f(char const*)", "ns::f(double)", "a::b::c", "std::sort"] {
        assert!(Itanium.parse(symbol).is_none(), "{symbol}");
    }
    assert_eq!(V1_6.module_path("geoZshapes9551d"), "geo/shapes_3d");
    assert_eq!(V2.module_path("OOZmy95libZsha256"), "my_lib/sha256");
}

#[test]
fn clones_are_split_off() {
    assert_eq!(split_clone("f.part.0.isra.1"), ("f", ".part.0.isra.1"));
    assert_eq!(split_clone("a::f(int) [clone .cold]"), ("a::f(int)", " [clone .cold]"));
    assert_eq!(split_clone("app.partition"), ("app.partition", ""));
}

#[test]
fn no_symbol_causes_a_panic() {
    use proptest::test_runner::{Config, RngSeed, TestRunner};
    let config = Config {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let start = r"(_Z|_ZN|_R|_D|_D1a|\?|\?\?|__pyx_pf_|__pyx_pw_1m_|julia_|__|a::)?";
    let piece = r"(__T|Q[a-e]|[0-9]{1,2}|[A-Z]|[a-z]|_|__|_u|X5B|eq|[@$?.<>()é ]|::|operator)";
    let property = |symbol: String| {
        let _ = (demangle(&symbol), shorten(&symbol), split_clone(&symbol), julia::parse(&symbol));
        let _ = cython::Scopes::default().parse(&symbol);
        for scheme in nim::Scheme::ALL {
            let _ = scheme.parse(&symbol).map(|it| (it.signature(), scheme.module_path(it.tag)));
        }
        Ok(())
    };
    TestRunner::new(config).run(&format!("{start}{piece}{{0,16}}").as_str(), property).unwrap();
}
