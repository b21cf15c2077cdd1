//! Ada as GNAT names it: the scopes and the name in lower case, joined by `__`.
//!
//! Capitals mark what the compiler added. GCC's `exp_dbug.ads` and `exp_tss.ads` list them.

use super::decoded::Decoded;
use super::{is_number, is_word_byte, split_digits};

pub const EXTENSIONS: &[&str] = &["adb", "ads", "ada"];
const STANDARD_UNITS: &[&str] = &["ada", "gnat", "interfaces", "system"];

#[rustfmt::skip]
const OPERATORS: &[(&str, &str)] = &[
    ("Oabs", "abs"), ("Oand", "and"), ("Omod", "mod"), ("Onot", "not"), ("Oor", "or"),
    ("Orem", "rem"), ("Oxor", "xor"), ("Oeq", "="), ("One", "/="), ("Olt", "<"), ("Ole", "<="),
    ("Ogt", ">"), ("Oge", ">="), ("Oadd", "+"), ("Osubtract", "-"), ("Oconcat", "&"),
    ("Omultiply", "*"), ("Odivide", "/"), ("Oexpon", "**"),
];

/// The capitals after a name, and the role that they show.
#[rustfmt::skip]
const SUFFIXES: &[(&str, &str)] = &[
    ("", ""), ("N", ""), ("TK", ""), ("PT", ""), ("P", "locking"), ("TB", "task body"),
    ("TKB", "task body"), ("IP", "initialize"), ("DI", "deep initialize"), ("DA", "deep adjust"),
    ("DF", "deep finalize"), ("FD", "finalize address"), ("EQ", "equality"),
    ("SA", "slice assignment"), ("RP", "'Pos"), ("PI", "'Put_Image"), ("SI", "'Input"),
    ("SO", "'Output"), ("SR", "'Read"), ("SW", "'Write"), ("Predicate", "predicate"),
    ("Invariant", "invariant"),
];

/// The subprograms that the compiler declares, whose names start with `_`.
#[rustfmt::skip]
const IMPLICIT: &[(&str, &str)] = &[
    ("_elabs", "'Elab_Spec"), ("_elabb", "'Elab_Body"), ("_finalizer", "finalizer"),
    ("_assign", "assignment"), ("_size", "'Size"), ("_alignment", "'Alignment"),
    ("_postconditions", "postconditions"), ("_wrapped_statements", "statements"),
    ("_clean", "cleanup"),
];

/// One scope of a symbol.
enum Scope<'a> {
    /// With the role of the code that was made for it, which may be empty.
    Declared(String, &'a str),
    Implicit(&'a str),
    /// A block, loop or subprogram that has only a number, such as `B_3` or `P79b`.
    Numbered(&'a str),
}

pub fn parse(symbol: &str) -> Option<Decoded> {
    let library_subprogram = symbol.strip_prefix("_ada_");
    let rest = library_subprogram.unwrap_or(symbol);
    if !rest.starts_with(|c: char| c.is_ascii_lowercase() || "UW".contains(c))
        || library_subprogram.is_none() && !rest.contains("__")
    {
        return None;
    }
    let (rest, serial) = match rest.rsplit_once(['.', '$']) {
        Some((rest, serial)) if is_number(serial) => (rest, serial),
        _ => (rest, ""),
    };
    // This marks the packages that lie in a package's body.
    let unmarked = rest.trim_end_matches(['b', 'n']).strip_suffix('X');
    let is_marked = unmarked.is_some() && !rest.ends_with('X');
    let rest = unmarked.unwrap_or(rest);
    let (rest, overload) = match rest.rsplit_once("__") {
        Some((rest, numbers)) if numbers.split('_').all(is_number) => (rest, Some(numbers)),
        _ => (rest, None),
    };

    let (mut path, mut roles) = (Vec::new(), Vec::new());
    let mut parts = rest.split("__").peekable();
    while let Some(part) = parts.next() {
        match scope(part)? {
            Scope::Declared(name, role) => {
                path.push(name);
                roles = if role.is_empty() { Vec::new() } else { vec![role] };
            }
            Scope::Implicit(role) => roles.push(role),
            Scope::Numbered(label) if parts.peek().is_none() => roles.push(label),
            Scope::Numbered(_) => {}
        }
    }
    let is_evident = library_subprogram.is_some()
        || path.len() > 2
            && (STANDARD_UNITS.contains(&&*path[0]) || is_marked || !serial.is_empty())
        || path.last()?.starts_with('"')
        || ["___elabs", "___elabb", "___finalizer", "TKB"].iter().any(|end| rest.ends_with(end));
    let name = path.pop()?;
    let roles = roles.into_iter().chain(overload).map(str::to_owned).collect();
    let (module, detail) = (path.join("."), serial.into());
    Some(Decoded { module, name, roles, detail, is_evident, ..Decoded::default() })
}

/// Whether a symbol is of GNAT's runtime, or of the main program that its binder writes.
pub fn is_runtime(symbol: &str) -> bool {
    symbol.starts_with("__gnat_") || matches!(symbol, "adainit" | "adafinal")
}

fn scope(part: &str) -> Option<Scope<'_>> {
    let look_up = |table: &[(&str, &'static str)], key: &str| {
        table.iter().find(|(known, _)| *known == key).map(|(_, value)| *value)
    };
    if part.starts_with('_') {
        return look_up(IMPLICIT, part).map(Scope::Implicit);
    }
    if let Some(sign) = look_up(OPERATORS, part) {
        return Some(Scope::Declared(format!("\"{sign}\""), ""));
    }
    if is_numbered(part) {
        return Some(Scope::Numbered(part));
    }
    // The base type or the class of `name` is `TnameB` or `TnameC`.
    let anonymous = part.strip_prefix('T');
    let (mut name, suffix) = identifier(anonymous.unwrap_or(part))?;
    if anonymous.is_some() && suffix.starts_with('C') {
        name += "'Class";
    }
    let suffix = if anonymous.is_some() { suffix.strip_prefix(['B', 'C'])? } else { suffix };
    // A protected entry has a body and a barrier.
    if let Some(entry) = name.strip_suffix('_').filter(|_| is_numbered(suffix)) {
        let role = if suffix.starts_with('B') { "barrier" } else { "" };
        return Some(Scope::Declared(entry.into(), role));
    }
    // The record of a task or protected type has a `V`.
    let of_record = suffix.trim_start_matches(['T', 'K']).strip_prefix('V');
    let role = look_up(SUFFIXES, of_record.unwrap_or(suffix));
    let is_code = suffix.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    let is_known = role.is_some() || is_code || suffix.starts_with("Predicate");
    (is_known && !name.ends_with('_')).then(|| Scope::Declared(name, role.unwrap_or(suffix)))
}

fn is_numbered(part: &str) -> bool {
    let Some(rest) = part.strip_prefix(|c: char| c.is_ascii_uppercase() && !"UW".contains(c))
    else {
        return false;
    };
    let (number, rest) = split_digits(rest.strip_prefix('_').unwrap_or(rest));
    !number.is_empty()
        && rest.trim_start_matches(['b', 's']).bytes().all(|it| it.is_ascii_uppercase())
}

/// The identifier at the start, and the rest. `Uhh`, `Whhhh` and `WWhhhhhhhh` are characters.
fn identifier(mut text: &str) -> Option<(String, &str)> {
    let mut name = String::new();
    while let Some(&byte) = text.as_bytes().first() {
        if is_word_byte(byte) && !byte.is_ascii_uppercase() {
            name.push(byte.into());
            text = &text[1..];
            continue;
        }
        let escape = [("U", 2), ("WW", 8), ("W", 4)].iter().find_map(|&(mark, length)| {
            let (digits, rest) = text.strip_prefix(mark)?.split_at_checked(length)?;
            let letter = char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
            (!letter.is_ascii() && !letter.is_control()).then_some((letter, rest))
        });
        let Some((letter, rest)) = escape else { break };
        name.push(letter);
        text = rest;
    }
    (name.starts_with(char::is_alphabetic) && text.bytes().all(is_word_byte))
        .then_some((name, text))
}

#[cfg(test)]
mod tests {
    use super::parse;
    use crate::demangle::decoded::checks::{assert_robust, assert_table};

    #[test]
    fn subprograms_read_as_written() {
        assert_table(
            parse,
            r#"geo__sum_up geo.sum_up
            _ada_survey survey
            geo__Oadd__2 geo."+" [2]
            bank__audit__step__2_1.14 bank.audit.step [2_1]
            bank__audit__B_3__in_block.11 bank.audit.in_block
            bank__hidden__pokeX bank.hidden.poke
            ada__tags__ops__find__2Xnb ada.tags.ops.find [2]
            bank__grUf6Udfe bank.größe
            bank__W03bb bank.λ"#,
        );
    }

    #[test]
    fn generated_code_belongs_to_its_declaration() {
        assert_table(
            parse,
            "bank___elabb bank ['Elab_Body]
            bank__tellerTB bank.teller [task body]
            main__soloTKB.2 main.solo [task body]
            main__soloTK__work.3 main.solo.work
            main__soloTKVIP.391 main.solo [initialize]
            bank__account__depositN bank.account.deposit
            bank__single__hitP___finalizer__2.8 bank.single.hit [locking, finalizer, 2]
            bank__account__withdraw_E8s bank.account.withdraw
            bank__account__withdraw_B9s bank.account.withdraw [barrier]
            bank__account__withdraw_E8s__B17b__inner.6 bank.account.withdraw.inner
            bank__TlogsBDA bank.logs [deep adjust]
            bank__TlogCFD bank.log'Class [finalize address]
            bank__logSI__R72s___finalizer.2 bank.log ['Input, finalizer]
            main__m__T1649b.20 main.m [T1649b]
            gnat__sockets__option_typeD7 gnat.sockets.option_type [D7]",
        );
    }

    #[test]
    fn c_is_at_most_possible() {
        assert_table(parse, "main\n__gnat_malloc\nlist__pushBack\nList__push\na____b\na__b_\na__");
        for symbol in ["buffer__grow_2", "net__getIP", "system__init", "a__b__c"] {
            assert!(!parse(symbol).unwrap().is_evident, "{symbol}");
        }
    }

    #[test]
    fn any_symbol_is_safe() {
        assert_robust(parse, r"(_ada_)?a(__|_|[a-bn1éTKBUWXV]|Oadd|U85|_elabs|\.){0,12}");
    }
}
