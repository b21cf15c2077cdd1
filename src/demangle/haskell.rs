//! Haskell as GHC names it: the package, module and name, each Z-encoded, and the kind of code.
//!
//! The program's own modules have no package. With `-fexpose-internal-symbols`, a local function
//! has its unique id after its name.

use super::decoded::Decoded;
use super::split_digits;

pub const EXTENSIONS: &[&str] = &["hs", "lhs", "hsc"];

/// How a symbol ends, and the role that this shows.
const KINDS: &[(&str, Option<&str>)] = &[
    ("_con_info", Some("constructed")),
    ("_con_entry", Some("constructed")),
    ("_info", None),
    ("_entry", None),
    ("_slow", Some("slow entry")),
];

/// What the optimiser puts before the name of the binding that it derives another from.
const DERIVED: &[(&str, &str)] = &[
    ("$dm", "default method"),
    ("$w", "worker"),
    ("$s", "specialised"),
    ("$W", "wrapper"),
    ("$c", "instance"),
    ("$m", "matcher"),
    ("$b", "builder"),
];

/// The letters after `z` and after `Z`, and what each stands for.
const LOWER_CODES: (&str, &str) = ("zabcdeghilmnpqrstuv", r"z&|^$=>#.<-!+'\/*_%");
const UPPER_CODES: (&str, &str) = ("ZLRMNC", "Z()[]:");
const MAX_TUPLE_SIZE: usize = 64;

pub fn parse(symbol: &str) -> Option<Decoded> {
    // The LLVM backend adds this.
    let symbol = symbol.strip_suffix("$def").unwrap_or(symbol);
    let (rest, kind) = KINDS.iter().find_map(|&(end, it)| Some((symbol.strip_suffix(end)?, it)))?;
    let parts: Vec<_> = rest.strip_prefix('_').unwrap_or(rest).split('_').collect();
    let first = z_decode(parts[0])?;
    let (package, module, parts) = if is_module(&first) {
        (String::new(), first, &parts[1..])
    } else {
        (first, z_decode(parts.get(1)?).filter(|module| is_module(module))?, &parts[2..])
    };
    let (binding, unique) = match parts {
        [binding] => (z_decode(binding)?, ""),
        [binding, unique] if is_unique(unique) => (z_decode(binding)?, *unique),
        _ => return None,
    };
    let (name, mut roles) = origin(&binding);
    let is_evident = module.contains('.') || !roles.is_empty() || is_package(&package);
    // Such as the runtime's own `stg_AP_STACK_info`.
    if !package.is_empty() && !is_evident {
        return None;
    }
    if !unique.is_empty() {
        roles.push("local".into());
    }
    roles.extend(kind.map(str::to_owned));
    let is_operator = name.starts_with(|c: char| !c.is_alphabetic() && !"_([".contains(c))
        && !name.contains(char::is_alphanumeric);
    let name = if is_operator { format!("({name})") } else { name.to_owned() };
    let detail = if unique.is_empty() { package } else { unique.into() };
    Some(Decoded { module, name, roles, detail, is_evident, ..Decoded::default() })
}

/// Whether a symbol is of GHC's runtime system.
pub fn is_runtime(symbol: &str) -> bool {
    symbol.starts_with("stg_") && (symbol.ends_with("_info") || symbol.ends_with("_fast"))
        || matches!(symbol, "hs_main" | "StgRun" | "ZCMain_main_info")
}

/// `:Main` holds the entry that GHC adds around `main`.
fn is_module(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(char::is_uppercase)
            && part.chars().all(|c| c.is_alphanumeric() || "_'".contains(c))
    };
    name == ":Main" || name.split('.').all(is_part)
}

/// Most packages have their version in their name. Those that GHC is wired to do not.
fn is_package(name: &str) -> bool {
    let is_version = |part: &str| part.contains('.') && part.starts_with(|c: char| c.is_numeric());
    matches!(name, "base" | "ghc") || name.starts_with("ghc-") || name.split('-').any(is_version)
}

/// A letter for the compiler's pass and a counter in base 62, or the number of a constructor's use.
fn is_unique(text: &str) -> bool {
    (1..=12).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// The declaration that a binding was derived from, and how.
fn origin(binding: &str) -> (&str, Vec<String>) {
    let (name, mut roles) = strip_derivations(binding);
    // A binding that another needs is exported with that one's name before its own.
    let Some((user, _)) = name.split_once("_$").filter(|(user, _)| !user.is_empty()) else {
        return (name, roles);
    };
    let (inner, mut inner_roles) = strip_derivations(&name[user.len() + 1..]);
    if let Some(instance) = user.strip_prefix("$f")
        && let Some(role) = inner_roles.iter_mut().find(|role| *role == "instance")
    {
        *role = format!("instance {instance}");
        roles.extend(inner_roles);
        return (inner, roles);
    }
    if inner != user {
        inner_roles.push(inner.into());
    }
    roles.push(inner_roles.join(" "));
    (user, roles)
}

fn strip_derivations(mut name: &str) -> (&str, Vec<String>) {
    let mut roles = Vec::new();
    while let Some((rest, role)) = DERIVED.iter().find_map(|&(prefix, role)| {
        Some((name.strip_prefix(prefix).filter(|rest| !rest.is_empty())?, role))
    }) {
        roles.push(role.to_owned());
        name = rest;
    }
    (name, roles)
}

fn z_decode(encoded: &str) -> Option<String> {
    if encoded.is_empty() || !encoded.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return None;
    }
    if let Some(tuple) = tuple(encoded) {
        return Some(tuple);
    }
    let (mut text, mut rest) = (String::new(), encoded);
    while let Some(at) = rest.find(['z', 'Z']) {
        text += &rest[..at];
        let (is_lower, code) = (rest[at..].starts_with('z'), &rest[at + 1..]);
        if is_lower && code.starts_with(|c: char| c.is_ascii_digit()) {
            let (digits, after) = code.split_once('U')?;
            let character = char::from_u32(u32::from_str_radix(digits, 16).ok()?);
            text.push(character.filter(|character| !character.is_control())?);
            rest = after;
        } else {
            let (letters, signs) = if is_lower { LOWER_CODES } else { UPPER_CODES };
            text.push(signs.as_bytes()[letters.find(code.chars().next()?)?].into());
            rest = &code[1..];
        }
    }
    Some(text + rest)
}

/// `Z3T` is `(,,)`, and `Z3H` is `(#,,#)`.
fn tuple(encoded: &str) -> Option<String> {
    let (size, kind) = split_digits(encoded.strip_prefix('Z')?);
    let size: usize = size.parse().ok().filter(|&size| size <= MAX_TUPLE_SIZE)?;
    let commas = ",".repeat(size.saturating_sub(1));
    match kind {
        "T" => Some(format!("({commas})")),
        "H" => Some(format!("(#{commas}#)")),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::{LOWER_CODES, UPPER_CODES, parse, z_decode};
    use crate::demangle::decoded::checks::{assert_robust, assert_table, for_all};

    #[test]
    fn derived_bindings_belong_to_their_declaration() {
        assert_table(
            parse,
            "NumberziCollatzz_stepszq_info Number.Collatz.steps'
            ghczmbignum_GHCziNumziInteger_integerAdd_info GHC.Num.Integer.integerAdd
            Cabalzm3zi4_Distribution_Flag_con_info Distribution.Flag [constructed]
            DataziZZoo_zdwgrz0f6Uz0dfUe_info Data.Zoo.größe [worker]
            DataziZZoo_zdwzdzd_info Data.Zoo.($$) [worker]
            DataziZZoo_zdwzdsgo16_slow Data.Zoo.go16 [worker, specialised, slow entry]
            DataziZZoo_zdfEqTreezuzdczeze_info Data.Zoo.(==) [instance EqTree]
            DataziZZoo_zdfEqTree_info Data.Zoo.$fEqTree
            DataziZZoo_insertzuzdsinsert_info Data.Zoo.insert [specialised]
            DataziZZoo_insertzuzdsgo_info Data.Zoo.insert [specialised go]
            base_GHCziIx_zddmindex_info GHC.Ix.index [default method]
            ghczmprim_GHCziTuple_Z3T_con_info GHC.Tuple.(,,) [constructed]
            _Main_go_s3y9_info Main.go [local]
            Main_main_info$def Main.main",
        );
    }

    #[test]
    fn only_what_c_would_not_write_is_evident() {
        assert_table(
            parse,
            "stg_upd_frame_info\ns3y9_info\nget_size_info\nLazie_foo_info\nstg_AP_STACK_info\npng_Read_row_info\n_info",
        );
        let is_evident = |symbol| parse(symbol).unwrap().is_evident;
        assert!(
            ["AziB_f_info", "Main_zdwgo_info", "base_Numeric_showHex_info"].map(is_evident)
                == [true; 3]
        );
        assert!(["SSL_get_info", "Util_parse_info", "Vm_azure_info"].map(is_evident) == [false; 3]);
    }

    #[test]
    fn names_survive_the_encoding() {
        let encode = |c: char| match (LOWER_CODES.1.find(c), UPPER_CODES.1.find(c)) {
            (Some(at), _) => format!("z{}", &LOWER_CODES.0[at..=at]),
            (_, Some(at)) => format!("Z{}", &UPPER_CODES.0[at..=at]),
            _ if c.is_ascii_alphanumeric() => c.into(),
            _ => format!("z0{:x}U", u32::from(c)),
        };
        for_all("[!-~éλ]{1,12}", |name| {
            assert_eq!(z_decode(&name.chars().map(encode).collect::<String>()), Some(name));
        });
    }

    #[test]
    fn any_symbol_is_safe() {
        assert_robust(parse, "(p_)?M_(z[a-z0-9]|Z[A-Z9]|zd[wscf]|zu|0aU|[Ta_é]){0,10}_(info|slow)");
    }
}
