//! Cython: `__pyx_pw_6numkit_5Tally_3__iadd__` is a kind, scopes with their lengths, and a name
//! that may have a counter in front of it.

use std::borrow::Cow;

use foldhash::HashSet;

use super::{is_number, is_word_byte, split_digits};

const PREFIX: &str = "__pyx_";
/// Marks one specialisation of a function with fused types. It may stand before the whole symbol or
/// before its last name.
const FUSED: &str = "__pyx_fuse_";
const LAMBDA: &str = "__pyx_lambda_funcdef_";
/// Ends the symbol of what a binary operator's slot calls for each operand.
const HELPER: &str = "_maybe_call_slot";
/// Decoding punycode takes quadratic time.
const MAX_PUNYCODE_BYTES: usize = 4096;

/// What a C function does for the Cython function that it is named after.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// The body of a `cdef` or `cpdef`.
    Cdef,
    /// The body of a `def` or a lambda, or the way from Python into a `cpdef`.
    Def,
    /// Unpacks the arguments of a `def`, whose body is often inlined into it.
    Wrapper,
    /// The body of a generator or coroutine. The symbol has lost its name.
    Generator,
    /// The module's own code.
    TopLevel,
    /// A slot of a type, such as `tp_new`, or a property's accessor.
    Slot(String),
}

#[derive(Debug, PartialEq)]
pub struct Symbol {
    /// With its module and classes, as far as the symbol has them. As in Python, functions with no
    /// name are `<lambda>` and `<genexpr>`.
    pub name: String,
    pub role: Role,
    /// Tells apart functions of one name in one scope.
    pub counter: String,
    /// For each fused type, the position in it of this specialisation's type: `1_0`.
    pub specialisation: String,
}

/// The scopes that are known to exist. They settle whether `4make_adder` is `make.adder`, or
/// `make_adder` with the counter 4.
#[derive(Default)]
pub struct Scopes<'a>(HashSet<Cow<'a, str>>);

impl<'a> Scopes<'a> {
    /// Learns from a symbol of a kind that can be read in only one way.
    pub fn learn(&mut self, symbol: &'a str) {
        match decoded(split_fused(symbol).1) {
            Some(Cow::Borrowed(symbol)) => self.0.extend(certain_scopes(symbol).map(Cow::from)),
            Some(Cow::Owned(symbol)) => {
                self.0.extend(certain_scopes(&symbol).map(|scope| scope.to_owned().into()));
            }
            None => {}
        }
    }

    pub fn parse(&self, symbol: &str) -> Option<Symbol> {
        let (mut specialisation, symbol) = split_fused(symbol);
        let symbol = decoded(symbol)?;
        let (role, path) = split_kind(&symbol)?;
        let ends = self.scope_ends(path, &role)?;
        let mut name = String::new();
        let mut start = 0;
        for end in ends {
            name.extend([spelled(split_digits(&path[start..end - 1]).1), "."]);
            start = end;
        }
        let (mut counter, mut last) = split_digits(&path[start..]);
        if last.starts_with(FUSED) {
            (specialisation, last) = split_fused(last);
        }
        if let Some(number) = lambda_number(last, symbol.starts_with(LAMBDA)) {
            (counter, last) = (number, "<lambda>");
        }
        // The Python side of a fused `cpdef` is named after the whole symbol of its C side.
        match decoded(last).as_deref().and_then(split_kind) {
            Some((Role::Cdef, path)) => name.push_str(without_scopes(path)),
            _ => name.push_str(spelled(last)),
        }
        let (counter, specialisation) = (counter.to_owned(), specialisation.to_owned());
        (!last.is_empty()).then_some(Symbol { name, role, counter, specialisation })
    }

    fn scope_ends(&self, path: &str, role: &Role) -> Option<Vec<usize>> {
        let mut ends = scope_ends(path, role);
        if let (Role::Def, &[.., outer, last]) = (role, &ends[..]) {
            let is_class = split_digits(&path[outer..]).1.starts_with(char::is_uppercase);
            let has_counter = !split_digits(&path[last..]).0.is_empty();
            if !(has_counter || is_class || self.0.contains(&path[..last])) {
                self.0.get(&path[..outer])?;
                ends.pop();
            }
        }
        Some(ends)
    }
}

/// What follows the scopes: `real_t` for `4shop_5kinds_real_t`.
pub fn without_scopes(path: &str) -> &str {
    &path[scope_ends(path, &Role::Cdef).pop().unwrap_or(0)..]
}

/// `run.<lambda>.<genexpr>` for `run.lambda1.genexpr`, which is known to be no function of the user's.
pub fn anonymous_name(qualified: &str) -> String {
    let is_lambda = |name| lambda_number(name, true).is_some();
    let names = qualified.split('.').map(|it| if is_lambda(it) { "<lambda>" } else { spelled(it) });
    names.collect::<Vec<_>>().join(".")
}

fn certain_scopes(symbol: &str) -> impl Iterator<Item = &str> {
    let certain = split_kind(symbol).filter(|(role, _)| *role != Role::Def);
    certain
        .into_iter()
        .flat_map(|(role, path)| scope_ends(path, &role).into_iter().map(move |end| &path[..end]))
}

/// The symbol before Cython made ASCII of it: all of it is in punycode, with a `U` after the prefix.
fn decoded(symbol: &str) -> Option<Cow<'_, str>> {
    let rest = symbol.strip_prefix(PREFIX)?;
    let (plain, encoded) = match (rest.strip_prefix('U'), rest.strip_prefix("pymod_execU_")) {
        (Some(encoded), _) => ("", format!("{PREFIX}{encoded}")),
        (_, Some(module)) => ("__pyx_pymod_exec_", module.to_owned()),
        _ => return Some(symbol.into()),
    };
    if encoded.len() > MAX_PUNYCODE_BYTES {
        return None;
    }
    let punycode = match encoded.rsplit_once('_') {
        Some((ascii, others)) => format!("{ascii}-{others}"),
        None => encoded,
    };
    Some((plain.to_owned() + &idna::punycode::decode_to_string(&punycode)?).into())
}

/// Splits `__pyx_fuse_1_0clamp` into `1_0` and `clamp`.
fn split_fused(name: &str) -> (&str, &str) {
    let Some(rest) = name.strip_prefix(FUSED) else { return ("", name) };
    let mut after = split_digits(rest).1;
    while let Some((digits, more)) = after.strip_prefix('_').map(split_digits)
        && !digits.is_empty()
    {
        after = more;
    }
    rest.split_at(rest.len() - after.len())
}

/// The number of a lambda. A bare `lambda2` may be a function of the user's, unless it `is_body`.
fn lambda_number(name: &str, is_body: bool) -> Option<&str> {
    let name = if is_body { name } else { name.strip_prefix(LAMBDA)? };
    let number = without_scopes(name).strip_prefix("lambda")?;
    (number.is_empty() || is_number(number)).then_some(number)
}

/// One name of a path, as Python would show it.
fn spelled(name: &str) -> &str {
    match split_fused(name).1 {
        "genexpr" => "<genexpr>",
        "lambda" => "<lambda>",
        name => name,
    }
}

fn split_kind(symbol: &str) -> Option<(Role, &str)> {
    let rest = symbol.strip_prefix(PREFIX)?;
    if !rest.chars().all(|c| if c.is_ascii() { is_word_byte(c as u8) } else { !c.is_control() }) {
        return None;
    }
    if let Some(module) = rest.strip_prefix("pymod_exec_") {
        return Some((Role::TopLevel, module));
    }
    if let Some(lambda) = symbol.strip_prefix(LAMBDA) {
        return Some((Role::Def, lambda));
    }
    if let Some((Role::Slot(slot), path)) = symbol.strip_suffix(HELPER).and_then(split_scoped) {
        return Some((Role::Slot(slot + HELPER), path));
    }
    split_scoped(symbol)
}

/// Splits a symbol whose kind is followed by scopes.
fn split_scoped(symbol: &str) -> Option<(Role, &str)> {
    let rest = symbol.strip_prefix(PREFIX)?;
    let (kind, path) = rest.split_at(rest.find(|c: char| c.is_ascii_digit())?);
    let role = match kind.strip_suffix('_')? {
        "f" => Role::Cdef,
        "pf" => Role::Def,
        "pw" => Role::Wrapper,
        "gb" => Role::Generator,
        slot @ ("getprop" | "setprop") => Role::Slot(slot.into()),
        slot if ["tp_", "sq_", "mp_", "nb_"].iter().any(|table| slot.starts_with(table)) => {
            Role::Slot(slot.into())
        }
        _ => return None,
    };
    after_scope(path).map(|_| (role, path))
}

/// What follows `6numkit_`. The length counts characters.
fn after_scope(path: &str) -> Option<&str> {
    let (length, rest) = split_digits(path);
    let length = length.parse().ok().filter(|&length| length > 0)?;
    rest[rest.char_indices().nth(length)?.0..].strip_prefix('_')
}

/// The offset after each scope of a path.
fn scope_ends(path: &str, role: &Role) -> Vec<usize> {
    let (mut ends, mut rest) = (Vec::new(), path);
    while let Some(after) = after_scope(rest) {
        // The digits before a name that Cython made are its counter.
        if after.is_empty() || after == "_" || is_made_up(rest, after) {
            break;
        }
        ends.push(path.len() - after.len());
        rest = after;
    }
    // A wrapper's name has a counter unless it is a lambda's, so the last scope was that counter.
    let is_lambda = rest.starts_with("lambda") || rest.starts_with(LAMBDA);
    if *role == Role::Wrapper && ends.len() > 1 && split_digits(rest).0.is_empty() && !is_lambda {
        ends.pop();
    }
    ends
}

/// Whether a path starts with the counter and the made-up name of a lambda or a fused `cpdef`, and
/// not with a scope that ends before `after`.
fn is_made_up(path: &str, after: &str) -> bool {
    let name = split_digits(path).1;
    let is_inner_function =
        after.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with("genexpr");
    name.starts_with(LAMBDA) || name.starts_with(FUSED) && !is_inner_function
}

#[cfg(test)]
mod tests {
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    use super::Scopes;
    use crate::demangle::python;

    fn runner() -> TestRunner {
        let rng_seed = RngSeed::Fixed(1);
        TestRunner::new(Config {
            cases: 2000,
            rng_seed,
            failure_persistence: None,
            ..Config::default()
        })
    }

    #[test]
    fn any_name_comes_back_from_punycode() {
        let names = ("[A-ZÄ数][a-zß_]{0,6}", "[a-z_]{0,4}[ö数][a-z0-9_]{0,4}");
        let property = |(class, method): (String, String)| {
            let plain = format!("__pyx_f_1m_{}{class}_{method}", class.chars().count());
            let encoded = idna::punycode::encode_str(&plain).unwrap().replace('-', "_");
            let symbol = encoded.replacen("__pyx_", "__pyx_U", 1);
            assert_eq!(
                Scopes::default().parse(&symbol).unwrap().name,
                format!("m.{class}.{method}")
            );
            Ok(())
        };
        runner().run(&names, property).unwrap();
    }

    #[test]
    fn no_symbol_causes_a_panic_or_a_long_name() {
        let start = "(__pyx_(U?(f|pf|pw|gb|nb_add)_|fuse_|pymod_execU_|lambda_funcdef_)|py::)";
        let piece =
            "([0-9]{1,2}|[a-zAé:.]|_|1m_|__pyx_(fuse_|f_|Uf_|lambda_funcdef_)|lambda|<locals>)";
        let property = |symbol: String| {
            let mut scopes = Scopes::default();
            scopes.learn(&symbol);
            let names =
                [scopes.parse(&symbol).map(|it| it.name), python::parse(&symbol).map(|it| it.name)];
            assert!(names.iter().flatten().all(|name| name.len() <= 4 * symbol.len()));
            Ok(())
        };
        runner().run(&format!("{start}{piece}{{0,16}}").as_str(), property).unwrap();
    }
}
