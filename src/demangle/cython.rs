//! Cython: `__pyx_pw_6numkit_5Tally_3__iadd__` is a kind, scopes with their lengths, and a name
//! that may have a counter in front of it.

use foldhash::HashSet;

use super::{is_word_byte, length_prefixed, split_digits};

/// What a C function does for the Cython function that it is named after.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role<'a> {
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
    Slot(&'a str),
}

#[derive(Debug, PartialEq)]
pub struct Symbol<'a> {
    /// With its module and classes, as far as the symbol has them.
    pub name: String,
    pub role: Role<'a>,
    /// Tells apart functions of one name in one scope.
    pub counter: &'a str,
}

impl Symbol<'_> {
    /// Whether the symbol lacks its function's name or scope, which the C function before it has.
    pub fn is_nameless(&self) -> bool {
        self.role == Role::Generator || !self.name.contains('.')
    }
}

/// The scopes that are known to exist. They settle whether `4make_adder` is `make.adder`, or
/// `make_adder` with the counter 4.
#[derive(Default)]
pub struct Scopes<'a>(HashSet<&'a str>);

impl<'a> Scopes<'a> {
    /// Learns from a symbol of a kind that can be read in only one way.
    pub fn learn(&mut self, symbol: &'a str) {
        if let Some((role, path)) = split_kind(symbol).filter(|(role, _)| *role != Role::Def) {
            self.0.extend(scope_ends(path, role).into_iter().map(|end| &path[..end]));
        }
    }

    pub fn parse<'s>(&self, symbol: &'s str) -> Option<Symbol<'s>> {
        let (role, path) = split_kind(symbol)?;
        let mut ends = scope_ends(path, role);
        if let (Role::Def, &[.., outer, last]) = (role, &ends[..]) {
            let is_class = split_digits(&path[outer..]).1.starts_with(char::is_uppercase);
            let has_counter = !split_digits(&path[last..]).0.is_empty();
            if !(has_counter || is_class || self.0.contains(&path[..last])) {
                self.0.get(&path[..outer])?;
                ends.pop();
            }
        }
        let (mut name, mut start) = (String::new(), 0);
        for end in ends {
            name.extend([split_digits(&path[start..end - 1]).1, "."]);
            start = end;
        }
        let (counter, last) = split_digits(&path[start..]);
        name.push_str(last.strip_prefix("__pyx_lambda_funcdef_").unwrap_or(last));
        (!last.is_empty()).then_some(Symbol { name, role, counter })
    }
}

fn split_kind(symbol: &str) -> Option<(Role<'_>, &str)> {
    let mut rest = symbol.strip_prefix("__pyx_").filter(|rest| rest.bytes().all(is_word_byte))?;
    if rest.starts_with("fuse_") {
        rest = rest.split_once("__pyx_")?.1;
    }
    if let Some(module) = rest.strip_prefix("pymod_exec_") {
        return Some((Role::TopLevel, module));
    }
    if let Some(lambda) = rest.strip_prefix("lambda_funcdef_") {
        return Some((Role::Def, lambda));
    }
    let (kind, path) = rest.split_at(rest.find(|c: char| c.is_ascii_digit())?);
    let role = match kind.strip_suffix('_')? {
        "f" => Role::Cdef,
        "pf" => Role::Def,
        "pw" => Role::Wrapper,
        "gb" => Role::Generator,
        slot @ ("getprop" | "setprop") => Role::Slot(slot),
        slot if ["tp_", "sq_", "mp_", "nb_"].iter().any(|table| slot.starts_with(table)) => {
            Role::Slot(slot)
        }
        _ => return None,
    };
    length_prefixed(path).filter(|(_, rest)| rest.starts_with('_')).map(|_| (role, path))
}

/// The offset after each scope of a path.
fn scope_ends(path: &str, role: Role) -> Vec<usize> {
    let (mut ends, mut rest) = (Vec::new(), path);
    while let Some(after) = length_prefixed(rest).and_then(|(_, after)| after.strip_prefix('_')) {
        if after.is_empty() || after == "_" {
            break;
        }
        ends.push(path.len() - after.len());
        rest = after;
    }
    // A wrapper's name has a counter unless it is a lambda's, so the last scope was that counter.
    let is_lambda = rest.starts_with("lambda") || rest.starts_with("__pyx_lambda");
    if role == Role::Wrapper && ends.len() > 1 && split_digits(rest).0.is_empty() && !is_lambda {
        ends.pop();
    }
    ends
}
