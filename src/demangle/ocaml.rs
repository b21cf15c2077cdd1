//! OCaml as `ocamlopt` names it: `caml`, the unit, a separator, the name and a serial number.
//!
//! The separator is `__` up to 5.0, and then `.` or `$`. Other bytes are `$2b`, or from 5.4 on
//! `$$2b` where `$` separates. Dune and the standard library join a library to its units with `__`.

use super::decoded::Decoded;
use super::{is_number, is_word_byte};

pub fn parse(symbol: &str) -> Option<Decoded> {
    let rest = symbol.strip_prefix("caml").filter(|rest| is_capitalised(rest))?;
    let (units, function) = split_at_separators(rest).or_else(|| split_at_underscores(rest))?;
    let (name, serial) = match function.rsplit_once('_') {
        None if function == "entry" => ("<module>".to_owned(), ""),
        Some(("fun", serial)) if is_number(serial) => ("<fun>".to_owned(), serial),
        Some((name, serial)) if is_number(serial) => (as_written(unescape(name)?)?, serial),
        _ => return None,
    };
    let module = units.into_iter().map(module_path).collect::<Option<Vec<_>>>()?.join(".");
    Some(Decoded { module, name, detail: serial.into(), is_evident: true, ..Decoded::default() })
}

fn is_capitalised(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_uppercase())
}

/// The packs and the unit, each before a `.` or `$`, and the rest.
fn split_at_separators(mut text: &str) -> Option<(Vec<&str>, &str)> {
    let mut units = Vec::new();
    loop {
        let (word, after) = text.split_at(text.bytes().take_while(|&it| is_word_byte(it)).count());
        let is_separated = match after.as_bytes() {
            [b'$', b'0'..=b'9', ..] => false,
            [b'$', b'$', b'0'..=b'9', ..] => units.is_empty(),
            [b'.' | b'$', ..] => true,
            _ => false,
        };
        let last = word.trim_end_matches('_').rsplit("__").next()?;
        if !(is_separated && is_capitalised(last)) {
            return (!units.is_empty()).then_some((units, text));
        }
        units.push(word);
        text = &after[1..];
    }
}

/// A name may hold `__` too, so the unit ends with the last capitalised part.
fn split_at_underscores(text: &str) -> Option<(Vec<&str>, &str)> {
    if let Some(unit) = text.strip_suffix("__entry") {
        return Some((vec![unit], "entry"));
    }
    let (mut end, mut start) = (None, 0);
    for (at, _) in text.match_indices("__") {
        // A functor may be called `Make_`, and then its number is all that follows.
        if is_capitalised(&text[start..]) && !is_number(&text[at + 2..]) {
            end = Some(at);
        }
        start = at + 2;
    }
    Some((vec![&text[..end?]], &text[end? + 2..]))
}

/// `Stdlib.Map` for `Stdlib__Map`. `Dune__exe` is one name.
fn module_path(unit: &str) -> Option<String> {
    let mut path = String::new();
    for (index, part) in unescape(unit)?.split("__").enumerate() {
        if index > 0 {
            path += if is_capitalised(part) { "." } else { "__" };
        }
        path += part;
    }
    Some(path)
}

fn unescape(escaped: &str) -> Option<String> {
    let (mut bytes, mut rest) = (Vec::new(), escaped);
    while let Some((plain, after)) = rest.split_once('$') {
        let (digits, after) = after.strip_prefix('$').unwrap_or(after).split_at_checked(2)?;
        bytes.extend(plain.bytes());
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        rest = after;
    }
    bytes.extend(rest.bytes());
    // Before 5.3, sources are in Latin-1.
    let latin_1 = |bytes: Vec<u8>| bytes.into_iter().map(char::from).collect();
    let text = String::from_utf8(bytes).unwrap_or_else(|error| latin_1(error.into_bytes()));
    (!text.contains(|c: char| c.is_control() || c == ' ')).then_some(text)
}

/// An operator stands in parentheses. Flambda's `anon_fn[file.ml:1,2--3]` is none.
fn as_written(name: String) -> Option<String> {
    let is_sign = |c: char| c.is_ascii_punctuation() && !"_']".contains(c);
    let is_operator = is_sign(name.chars().next()?) || name.ends_with(is_sign);
    Some(if is_operator { format!("({name})") } else { name })
}

#[cfg(test)]
mod tests {
    use super::parse;
    use crate::demangle::decoded::checks::{assert_robust, assert_table, for_all};

    #[test]
    fn every_version_reads_alike() {
        assert_table(
            parse,
            "camlFib__fib$27_81 Fib.fib'
            camlFib.fib$27_270 Fib.fib'
            camlFib$fib$$27_270 Fib.fib'
            camlFib__$2b$21_87 Fib.(+!)
            camlFib$$2b$21_87 Fib.(+!)
            camlFib$$$2b$$21_87 Fib.(+!)
            camlFib..$25$28$29_284 Fib.(.%())
            camlFib__let$2a_91 Fib.(let*)
            camlStdlib__Map__add_200 Stdlib.Map.add
            camlStdlib__Map.add_200 Stdlib.Map.add
            camlStdlib__Hashtbl__Make_951 Stdlib.Hashtbl.Make
            camlDune__exe__Main__two__parts_161 Dune__exe.Main.two__parts
            camlDune__exe__Main$fun_9 Dune__exe.Main.<fun>
            camlPack.Unit.f_1 Pack.Unit.f
            camlAst__class__465 Ast.class_
            camlAst__Make__465 Ast.Make_
            camlAst___hidden_164 Ast._hidden
            camlAst__entry Ast.<module>
            camlBase____entry Base__.<module>
            camlBase__.entry Base__.<module>
            camlAst.entry_351 Ast.entry
            camlAst.caf$c3$a9_1 Ast.café
            camlAst__caf$e9_1 Ast.café
            camlAst__anon_fn$5bast.ml$3a1$2c2$2d$2d9$5d_7 Ast.anon_fn[ast.ml:1,2--9]",
        );
    }

    #[test]
    fn the_runtime_and_data_have_no_name() {
        assert_table(parse, "caml_apply2\ncamlAst\ncamlAst__12\ncamlAst.code_begin\ncamlInit_2");
    }

    #[test]
    fn names_survive_each_encoding() {
        let versions = [("__", "$"), (".", "$"), ("$", "$$")];
        for_all(
            ("[A-Z][a-z0-9]{0,4}", "[a-e_][a-z_']{0,6}", 0..3_usize),
            |(unit, name, version)| {
                let (separator, escape) = versions[version];
                let escaped = name.replace('\'', &format!("{escape}27"));
                let decoded = parse(&format!("caml{unit}{separator}{escaped}_12")).unwrap();
                assert_eq!((decoded.module, decoded.name), (unit, name));
            },
        );
    }

    #[test]
    fn any_symbol_is_safe() {
        assert_robust(parse, r"camlA(__|_|\.|\$|\$2b|\$0a|[A-Ca-f1é]|entry){0,12}(_1)?");
    }
}
