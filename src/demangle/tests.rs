use super::{demangle, shorten};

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
        ("_Z3puti.part.0", "put(int) [clone .part.0]"),
        ("_Z3puti.llvm.77", "put(int)"),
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
