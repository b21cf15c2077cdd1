use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::{MAX_DEPTH, demangle};

/// Templates, declarators, expressions, local and special names, from `c++filt -i` 2.40.
const AS_BY_CPPFILT: &[(&str, &str)] = &[
    (
        "_ZSt4swapIiENSt9enable_ifIXsrSt6__and_IJSt6__not_IT_EEE5valueEvE4typeERS3_S8_",
        "std::enable_if<std::__and_<std::__not_<int> >::value, void>::type std::swap<int>(int&, int&)",
    ),
    ("_ZN6PassesI1MJEE3runER7ManagerI3BoxIS0_EJEE", "Passes<M>::run(Manager<Box<M>>&)"),
    ("_Z4emitIJRicEEvDpOT_", "void emit<int&, char>(int&, char&&)"),
    ("_Z4emitIJEEviDpOT_", "void emit<>(int)"),
    ("_Z4headIJEiEvDpT_T0_", "void head<, int>(, int)"),
    ("_ZN1AltIiEEbT_", "bool A::operator< <int>(int)"),
    ("_ZNK1AcvPT_IcEEv", "A::operator char*<char>() const"),
    (
        "_Z3getILi1ELln2ELb1ELc99EL4Mode1ELf3f800000EEvv",
        "void get<1, -2l, true, (char)99, (Mode)1, (float)[3f800000]>()",
    ),
    ("_Z4bindIXadL_ZN1A1fEvEEXadL_ZNKS0_1gEvEEEvv", "void bind<&A::f, &(A::g() const)>()"),
    ("_Z1fRA3_iPA2_A3_c", "f(int (&) [3], char (*) [2][3])"),
    ("_Z1fPFPFvcEiE", "f(void (*(*)(int))(char))"),
    ("_Z1fRA2_PFviE", "f(void (* (&) [2])(int))"),
    ("_Z1fIiEPFT_cES0_", "int (*f<int>(int))(char)"),
    ("_Z1fM1AiMS_KFviRE", "f(int A::*, void (A::*)(int) const &)"),
    ("_Z1fPKPDoFvvE", "f(void (* const*)() noexcept)"),
    ("_Z1fIA4_iEvRKT_", "void f<int [4]>(int const (&) [4])"),
    ("_Z1fIKiEvPVKT_", "void f<int const>(int const volatile*)"),
    ("_Z1fDv4_fCdDF16_z", "f(float __vector(4), double _Complex, _Float16, ...)"),
    (
        "_Z1fIiEDTqugtfp_Li0Engfp_ppfp_ET_",
        "decltype ((({parm#1}>(0)))?(-{parm#1}) : ({parm#1}++)) f<int>(int)",
    ),
    ("_Z1fIJiEEDTfLplLi1Efp_EDpT_", "decltype (((1)+...+{parm#1})) f<int>(int)"),
    ("_Z1fIJicEEvPAsZT__c", "void f<int, char>(char (*) [2])"),
    (
        "_Z1fI1AEDTcldtfp_3getscmLi1EEET_",
        "decltype (({parm#1}.get)(static_cast<unsigned long>(1))) f<A>(A)",
    ),
    ("_Z1fIiEDTnw_T_pifp_EES0_", "decltype (new int({parm#1})) f<int>(int)"),
    ("_Z1fI1AEDTsr1BIT_EE1xES1_", "decltype (B<A>::x) f<A>(A)"),
    ("_Z1fI1AEDTsr1BIT_E1xES2_", "decltype (B<A>::x) f<A>(A)"),
    ("_Z1fIXtl1Pdi1xLi1EEEEvv", "void f<P{.x=(1)}>()"),
    ("_ZZ4mainENKUlT_E0_clIiEEDaS_", "auto main::{lambda(auto:1)#2}::operator()<int>(int) const"),
    ("_ZZ1fIiEvT_EN5Local3runEi", "f<int>(int)::Local::run(int)"),
    ("_ZZ1fvE5count_0", "f()::count"),
    (
        "_ZZ1fvENKUlTyRT_E_clIiEEDaS0_",
        "auto f()::{lambda<typename $T0>($T0&)#1}::operator()<int>(int&) const",
    ),
    ("_ZZN1A1fEiEd_NKUlvE_clEv", "A::f(int)::{default arg#1}::{lambda()#1}::operator()() const"),
    ("_ZN1AUt0_1fEv", "A::{unnamed type#2}::f()"),
    ("_ZDC1a1bE", "[a, b]"),
    ("_ZTC4Leaf0_6Middle", "construction vtable for Middle-in-Leaf"),
    ("_ZTch0_v0_n24_N1A4copyEv", "covariant return thunk to A::copy()"),
    ("_ZGVZ1fvE1x", "guard variable for f()::x"),
    ("_ZTW5state", "TLS wrapper function for state"),
    ("_Z4nameB5cxx11v.isra.0.cold", "name[abi:cxx11]() [clone .isra.0] [clone .cold]"),
    (
        "_ZNSsC1Ev",
        "std::basic_string<char, std::char_traits<char>, std::allocator<char> >::basic_string()",
    ),
    ("_ZNSo3putEc", "std::ostream::put(char)"),
    ("_ZN4HeirCI24BaseEi", "Heir::Base(int)"),
    ("_Zli3_kby", "operator\"\" _kb(unsigned long long)"),
    ("_ZNW4mill3Cup4fillEv", "Cup@mill::fill()"),
    ("_GLOBAL__I_main", "global constructors keyed to main"),
];

/// What that version cannot read, or reads wrongly.
const BEYOND_CPPFILT: &[(&str, &str)] = &[
    ("_Z1fIiQ5SmallIT_EEvS0_", "void f<int>(int) requires Small<int>"),
    ("_ZN1AIiE1fIcEEvT_Q4SameIS2_TL0__E", "void A<int>::f<char>(char) requires Same<$T0, $T1_0>"),
    ("_Z1fITk5SmalliTnT_Li1EEvv", "void f<int, 1>()"),
    ("_ZNH1A1fERS_", "A::f(this A&)"),
    (
        "_Z1fIiQrQT__XplfL0p_Li1ETNS0_4typeEEEvv",
        "void f<int>() requires requires (int) { {parm#1}+(1); typename int::type; }",
    ),
    ("_Z1fIiEvT_PDTclfL0p_EE", "void f<int>(int, decltype ({parm#1}())*)"),
    ("_ZN1AUt_1fEPS_S1_", "A::{unnamed type#1}::f(A*, A*)"),
    ("___ZN4mill5grindEv_block_invoke", "invocation function for block in mill::grind()"),
    (
        "____ZN4mill5grindEv_block_invoke_2",
        "invocation function for block in mill::grind() [block 2]",
    ),
];

#[test]
fn names_are_spelled_as_by_cppfilt() {
    for (symbol, name) in [AS_BY_CPPFILT, BEYOND_CPPFILT].concat() {
        assert_eq!(demangle(symbol).as_deref(), Some(name), "{symbol}");
    }
}

#[test]
fn a_symbol_that_makes_no_sense_stays() {
    for symbol in ["_Z1fS_", "_Z1fT_", "_Z1fIiEvT0_", "_Z1fIT_EvT_", "_ZN1A", "_Z9f", "_Z1fv!"] {
        assert_eq!(demangle(symbol), None, "{symbol}");
    }
}

/// A test's thread has a stack of 2 MiB, and frames are at their largest without optimisation.
#[test]
fn nesting_cannot_overflow_the_stack() {
    let nestings = [
        ("_Z1f", "1aI", "i", "E", ""),
        ("_Z1f", "PFv", "i", "E", ""),
        ("_Z1f", "N1aUl", "i", "E_E", ""),
        ("_Z1fIX", "ng", "Li1E", "", "EEvv"),
        ("_Z1fIX", "sr1aIX", "Li1E", "EEE1b", "EEvv"),
        ("_Z1fI", "J", "i", "E", "Evv"),
        ("_Z", "Z", "1fv", "E1gv", ""),
        ("_ZN", "1a", "", "", "Ev"),
    ];
    for (start, opening, core, closing, end) in nestings {
        let nested = |depth: u32| {
            let [opening, closing] = [opening, closing].map(|it| it.repeat(depth as usize));
            demangle(&format!("{start}{opening}{core}{closing}{end}"))
        };
        assert!(nested(MAX_DEPTH / 5).is_some(), "{opening}");
        assert_eq!(nested(MAX_DEPTH * 2), None, "{opening}");
    }
}

#[test]
fn empty_packs_cannot_hide_endless_work() {
    let doublings = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars().skip(1).step_by(2);
    let parameters: String = doublings.map(|n| format!("DpFS{n}_S{n}_S{n}_S{n}_S0_E")).collect();
    assert_eq!(demangle(&format!("_Z1fIJEEvDpT_{}", &parameters[..38])).unwrap(), "void f<>()");
    assert_eq!(demangle(&format!("_Z1fIJEEvDpT_{parameters}")), None);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn spliced_symbols_give_a_bounded_name_or_none(
        (head, _) in select([AS_BY_CPPFILT, BEYOND_CPPFILT].concat()),
        (tail, _) in select([AS_BY_CPPFILT, BEYOND_CPPFILT].concat()),
        (end, start) in any::<(Index, Index)>(),
        between in "[0-9A-Za-z_.é]{0,2}",
    ) {
        let (head, tail) = (&head[..end.index(head.len())], &tail[start.index(tail.len())..]);
        let name = demangle(&format!("{head}{between}{tail}"));
        prop_assert!(name.is_none_or(|name| name.len() < 10_000));
    }
}
