use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Dialect, outline};

const EXTENSIONS: [&str; 3] = [".js", ".ts", ".tsx"];

/// The names of all definitions, in order.
fn names(extension: &str, text: &str) -> String {
    let outline = outline(text, Dialect::of(extension).unwrap()).expect(text);
    let names: Vec<_> = outline.definitions.iter().map(|it| outline.name(it, text)).collect();
    names.join(", ")
}

#[track_caller]
fn assert_names(extension: &str, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(names(extension, text), *expected, "{text}");
    }
}

#[test]
fn functions_are_named_by_what_holds_them() {
    assert_names(
        ".js",
        &[
            ("async function* f() { function g() {} }", "f, g"),
            ("var a = 1, f = x => x, g = (async () => {})", "f, g"),
            ("const f = a => b => a + b", "f, f.<anonymous>"),
            ("const f = function g() {}", "g"),
            ("P.prototype.m = function m() {}; a.b[c] = () => 0", "P.m, a.b[c]"),
            ("module.exports.f = () => 0; module.exports = function () {}", "f, exports"),
            ("export default () => 0", "default"),
            (
                "o = { m() {}, 'a b': () => 0, n: { get x() {} }, ...{ s() {} } }",
                "o.m, o.a b, o.n.get x, s",
            ),
            ("function f({ a = () => 0 }, b = () => 0) {}", "f, a, b"),
        ],
    );
}

#[test]
fn a_value_that_only_passes_through_a_function_does_not_name_it() {
    for text in [
        "x = function () {}()",
        "x = (() => {})()",
        "x = (() => {}, 1)",
        "x = wrap(() => {})",
        "x = a ? b : () => {}",
        "x = a ? (b) : c => d",
        "label: () => {}",
    ] {
        assert_eq!(names(".js", text), "<anonymous>", "{text}");
        assert_eq!(names(".ts", text), "<anonymous>", "{text}");
    }
}

#[test]
fn members_have_their_class() {
    assert_names(
        ".js",
        &[
            ("class A { constructor() { this.f = () => 0 } }", "A, A.constructor, A.f"),
            ("class A { static async *m() {} #p() {} set v(x) {} }", "A, A.m, A.#p, A.set v"),
            ("class A { x = 1\n f = () => 0\n static { g(() => 0) } }", "A, A.f, A.<anonymous>"),
            (
                "class A { get() {} static() {} [Symbol.iterator]() {} }",
                "A, A.get, A.static, A[Symbol.iterator]",
            ),
            ("var A = class _A extends mix(class {}) { m() {} }", "A, A.<anonymous>, A.m"),
        ],
    );
}

#[test]
fn types_define_nothing() {
    assert_names(
        ".ts",
        &[
            ("type F = (a: A) => { m(): void }\ninterface I<T> { m(): T }\nfunction f() {}", "f"),
            ("function f(a: A): B\nfunction f(a: () => void): () => { a: A } {}", "f"),
            ("const f: <T>(a: T) => T = <T,>(a: T): (A | B) => a", "f"),
            ("const f = (<A, B>(a: A): a is B => true) as unknown as () => void", "f"),
            ("const m = new Map<string, () => void>(), f = () => 0", "f"),
            (
                "abstract class A<T extends {}> { abstract n(): void\n @log() private m?<U>(): void {} }",
                "A, A.m",
            ),
            ("class A { f!: () => void; g: T extends U ? V : W = () => 0 }", "A, A.g"),
            ("namespace N { export const f = () => x! / 2 }", "f"),
            ("(a as B).f = c ? (x: X): Y => x : 0", "<anonymous>"),
        ],
    );
}

#[test]
fn brackets_in_literals_and_markup_do_not_count() {
    assert_names(
        ".js",
        &[
            ("#!/bin/node (\nif (a) /[/(]/.test('(' + \"\\\"{\") // (\n/* { */ f = () => 0", "f"),
            ("a = b / (c / d); e.return / (2 / f); g = () => 0", "g"),
            ("`{ ${ `${ f = () => 0 }` } (`", "f"),
            (
                "f = () => <a b='{' c={() => 0}>it's (<b/>{x}</a>; g = () => a << b",
                "f, f.<anonymous>, g",
            ),
        ],
    );
    assert_names(".tsx", &[("f = <T,>(x: T) => <></>; g = <\nT extends U>(x: T) => x", "f, g")]);
    for unclosed in ["f(", "f(]", "'a", "/* a", "`${a", "x = <a>"] {
        assert!(outline(unclosed, Dialect::JAVASCRIPT).is_none(), "{unclosed}");
    }
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let nests = [("(", ")"), ("a=>", ""), ("x={a:", "}"), ("class extends ", "{}"), ("`${", "}`")];
    for (open, close) in nests {
        let text = format!("{}0{}", open.repeat(20_000), close.repeat(20_000));
        assert!(outline(&text, Dialect::of(".ts").unwrap()).is_some(), "{open}");
    }
}

/// Any tokens, in brackets that match.
fn token_soup() -> impl Strategy<Value = String> {
    let tokens = "function class async get static export default const type interface as extends \
        this new a é 'k' 1 => = , ; : ? . ... < > * ! @ | / ++ \n";
    let token = prop::sample::select(tokens.split(' ').collect::<Vec<_>>()).prop_map(String::from);
    token.prop_recursive(4, 60, 10, |inner| {
        let brackets = prop::sample::select(&[("", ""), ("(", ")"), ("{", "}"), ("[", "]")][..]);
        (brackets, prop::collection::vec(inner, 0..10))
            .prop_map(|((open, close), inner)| format!("{open}{}{close}", inner.join(" ")))
    })
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_gives_definitions_that_nest(text in prop_oneof![4 => token_soup(), 1 => "[ -~é\n]{0,40}"]) {
        for extension in EXTENSIONS {
            let Some(outline) = outline(&text, Dialect::of(extension).unwrap()) else { continue };
            prop_assert!(outline.definitions.is_sorted_by_key(|it| it.declared));
            for it in &outline.definitions {
                prop_assert!([it.declared, it.start, it.parameters, it.body, it.end, text.len()].is_sorted());
                prop_assert!(outline.parent(it).is_none_or(|parent| it.end <= parent.end));
                prop_assert!(!outline.name(it, &text).is_empty());
            }
        }
    }
}
