//! Pascal as Free Pascal names it, in capitals: `UNIT$_$CLASS_$_OUTER_$$_NAME$PARAMETER$$RESULT`.
//!
//! The compiler replaces what would make a symbol too long by a hash.

use super::decoded::Decoded;
use super::{is_number, is_word_byte};

const BEFORE_NAME: &str = "_$$_";
const BEFORE_SCOPES: &str = "$_$";
const AFTER_TYPE: &str = "_$_";
/// A symbol is cut at about this length, and then ends with a hash.
const CUT_LENGTH: usize = 126;
const MAX_LENGTH: usize = 1024;
const UNKNOWN: &str = "…";

#[rustfmt::skip]
const OPERATORS: &[(&str, &str)] = &[
    ("plus", "+"), ("minus", "-"), ("star", "*"), ("slash", "/"), ("equal", "="), ("greater", ">"),
    ("lower", "<"), ("greater_or_equal", ">="), ("lower_or_equal", "<="), ("not_equal", "<>"),
    ("sym_diff", "><"), ("starstar", "**"), ("assign", ":="),
];

/// `is_known` says whether the program has a symbol. Only that shows where the name of one
/// enclosing routine ends and the next starts, since they are joined by a plain `_`.
pub fn parse(symbol: &str, is_known: &dyn Fn(&str) -> bool) -> Option<Decoded> {
    if symbol == "PASCALMAIN" {
        return Some(evident("", "<main program>".into()));
    }
    let is_symbol_byte = |byte| is_word_byte(byte) || b"$.".contains(&byte);
    if !symbol.contains('$') || symbol.len() > MAX_LENGTH || !symbol.bytes().all(is_symbol_byte) {
        return None;
    }
    if let Some(rest) = symbol.strip_prefix("WRPR_$") {
        return thunk(rest, without_final_hash(symbol).is_some(), is_known);
    }
    let Some((owner, routine)) = symbol.split_once(BEFORE_NAME) else {
        let (kind, unit) = symbol.split_once(BEFORE_SCOPES)?;
        return section(unit, &format!("{}$", kind.to_ascii_lowercase()));
    };
    if let Some(section) = section(owner, routine) {
        return Some(section);
    }
    let (unit, scopes) = owner.split_once(BEFORE_SCOPES).unwrap_or((owner, ""));
    let mut types: Vec<_> = scopes.split(AFTER_TYPE).collect();
    let routines = types.pop()?;
    let mut path: Vec<_> = types.into_iter().map(|it| Signature::read(it).name).collect();
    let mut roles = Vec::new();
    if !routines.is_empty() {
        let start = &owner[..owner.len() - routines.len()];
        enclosing_routines(start, routines, is_known, &mut path, &mut roles);
    }

    let mut signature = Signature::read(routine);
    if let Some(kept) = without_final_hash(symbol) {
        signature = Signature::read(kept.get(owner.len() + BEFORE_NAME.len()..)?).cut_short();
    }
    if signature.name.is_empty() {
        return None;
    }
    if signature.is_class_level {
        roles.push("class".into());
    }
    path.push(signature.name);
    let parameters = format!("({})", signature.parameters.join(", "));
    let decoded = evident(unit_name(unit)?, path.join("."));
    // The hash of its arguments is all that tells one specialisation of a generic from another.
    let hashes = symbol.match_indices("$CRC").filter_map(|(at, _)| symbol.get(at + 1..at + 12));
    let detail = [&*signature.result].into_iter().chain(hashes).collect::<Vec<_>>().join(" ");
    Some(Decoded { parameters, roles, detail: detail.trim_start().into(), ..decoded })
}

fn evident(unit: &str, name: String) -> Decoded {
    Decoded { module: unit.into(), name, is_evident: true, ..Decoded::default() }
}

fn unit_name(unit: &str) -> Option<&str> {
    let name = unit.strip_prefix("P$").unwrap_or(unit);
    (!name.is_empty() && !name.contains(|c: char| c == '$' || c.is_lowercase())).then_some(name)
}

fn section(unit: &str, routine: &str) -> Option<Decoded> {
    let name = match routine {
        "init$" | "init_implicit$" => "<initialization>",
        "finalize$" | "finalize_implicit$" => "<finalization>",
        _ => return None,
    };
    Some(evident(unit_name(unit)?, name.into()))
}

/// `UNIT_$$_CLASS_$_INTERFACE_$_SLOT_$_METHOD` adjusts `Self` and jumps to the method.
fn thunk(text: &str, is_cut: bool, is_known: &dyn Fn(&str) -> bool) -> Option<Decoded> {
    let (unit, rest) = text.split_once(BEFORE_NAME)?;
    let mut parts = rest.splitn(4, AFTER_TYPE);
    let class = Signature::read(parts.next()?).name;
    let interface = Signature::read(parts.next()?).name;
    let slot = parts.next().filter(|slot| is_number(slot)).unwrap_or(UNKNOWN);
    let method = parts.next().filter(|method| !is_cut && !method.starts_with("WRPR_"));
    match method.and_then(|method| parse(method, is_known)) {
        Some(method) => {
            Some(Decoded { roles: vec![format!("thunk for {class} as {interface}")], ..method })
        }
        None if class.is_empty() => None,
        None => {
            let roles = vec![format!("thunk for method {slot} of {interface}")];
            Some(Decoded { roles, ..evident(unit_name(unit)?, class) })
        }
    }
}

/// What is left of a symbol that was cut: `$CRC` and 8 digits end it, or from 3.3 on `$H` and 11.
fn without_final_hash(symbol: &str) -> Option<&str> {
    if symbol.len() < CUT_LENGTH {
        return None;
    }
    let before = |length: usize| &symbol[..symbol.len() - length];
    let kept = before(8).strip_suffix("$CRC").or_else(|| before(11).strip_suffix("$H"))?;
    let is_generic = kept.rsplit('$').next().is_some_and(is_number);
    (!is_generic).then_some(kept)
}

/// Adds the names of the routines, outermost first. `start` is the symbol up to them.
fn enclosing_routines(
    start: &str,
    routines: &str,
    is_known: &dyn Fn(&str) -> bool,
    path: &mut Vec<String>,
    roles: &mut Vec<String>,
) {
    let splits = routines.rmatch_indices('_').map(|(at, _)| (&routines[..at], &routines[at + 1..]));
    let mut splits = splits.filter(|(outer, _)| !outer.is_empty());
    let nested =
        splits.find(|(outer, inner)| is_known(&format!("{start}{outer}{BEFORE_NAME}{inner}")));
    if let Some((outer, inner)) = nested {
        enclosing_routines(start, outer, is_known, path, roles);
        return path.push(Signature::read(inner).name);
    }
    if routines.starts_with("$CRC") || routines.starts_with("$H") {
        return path.push(UNKNOWN.into());
    }
    let signature = Signature::read(routines);
    let own_symbol = match start.strip_suffix(BEFORE_SCOPES) {
        Some(unit) => format!("{unit}{BEFORE_NAME}{routines}"),
        None => format!("{start}{BEFORE_NAME}{routines}"),
    };
    let mut types = signature.parameters.iter().chain([&signature.result]);
    if types.any(|name| name.contains('_')) && !is_known(&own_symbol) {
        roles.push(format!("in {routines}"));
    }
    path.push(signature.name);
}

#[derive(Default)]
struct Signature {
    name: String,
    parameters: Vec<String>,
    result: String,
    /// A class constructor or destructor.
    is_class_level: bool,
}

impl Signature {
    fn read(text: &str) -> Self {
        let special = text.strip_prefix('$');
        let text = special.unwrap_or(text);
        // The hash of a long list may hold any byte.
        let hashed = text.split_once("$crc").or_else(|| text.split_once("$h"));
        let text = hashed.map_or(text, |(name, _)| name);
        let (text, result) = text.split_once("$$").unwrap_or((text, ""));
        let mut parameters = names(text);
        let mut name = parameters.remove(0);
        if hashed.is_some() {
            parameters.push(UNKNOWN.into());
        }
        let is_class_level = special.is_some() && parameters.is_empty();
        if is_class_level {
            name.make_ascii_uppercase();
        } else if special.is_some() {
            name = match OPERATORS.iter().find(|(word, _)| *word == name) {
                Some((_, sign)) => format!("operator{sign}"),
                None => format!("operator {name}"),
            };
        }
        Self { name, parameters, result: names(result).remove(0), is_class_level }
    }

    /// Marks the last word that is left of a signature as incomplete.
    fn cut_short(mut self) -> Self {
        if self.result.is_empty() {
            if self.parameters.pop().is_none() {
                self.name += UNKNOWN;
            }
            self.parameters.push(UNKNOWN.into());
        }
        Self { result: String::new(), ..self }
    }
}

/// The names between `$`, of which there is at least one. `TMAP$2$CRC…` specialises a generic.
fn names(text: &str) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    let mut words = text.split('$').peekable();
    while let Some(word) = words.next() {
        match (names.last_mut(), word.parse::<usize>()) {
            (Some(generic), Ok(count @ 1..=9)) => {
                *generic += &format!("<{}>", vec!["?"; count].join(","));
                words.next_if(|hash| hash.starts_with("CRC"));
            }
            _ => names.push(word.replace("array_of_", "array of ").replace("formal", "untyped")),
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::{Decoded, parse};
    use crate::demangle::decoded::checks::{assert_robust, assert_table};

    fn alone(symbol: &str) -> Option<Decoded> {
        parse(symbol, &|_| false)
    }

    #[test]
    fn routines_have_their_unit_type_and_parameters() {
        assert_table(
            alone,
            "SHAPES$_$TCIRCLE_$__$$_AREA$LONGINT$$INT64 SHAPES.TCIRCLE.AREA(LONGINT)
            GEO.SHAPES$_$TA_$_TB_$__$$_GO GEO.SHAPES.TA.TB.GO()
            P$DRAW$_$SUM_UP$LONGINT$$INT64_$$_NESTED DRAW.SUM_UP.NESTED()
            U_$$__UNDER_$formal$array_of_const U._UNDER_(untyped, array of const)
            U$_$TVEC_$__$$_$assign$DOUBLE$$TVEC U.TVEC.operator:=(DOUBLE)
            U_$$_$mod$TVEC$TVEC$$TVEC U.operator mod(TVEC, TVEC)
            U$_$TA_$__$$_$init U.TA.INIT() [class]
            U$_$TMAP$2$CRC3DEDFEAF_$__$$_ADD$TLIST$1$CRC9F312717 U.TMAP<?,?>.ADD(TLIST<?>)
            U_$$_init$ U.<initialization>
            FINALIZE$_$P$DRAW DRAW.<finalization>
            WRPR_$U_$$_TA_$_IB_$_3_$_U$_$TA_$__$$_GO U.TA.GO() [thunk for TA as IB]
            VMT_$U_$$_TA
            DEBUGSTART_$U
            fpc_ansistr_compare
            _$LT$a$GT$_$$_b",
        );
    }

    #[test]
    fn hashes_leave_a_gap() {
        assert_table(
            alone,
            "U_$$_LONG$crcA99E3C03 U.LONG(…)
            U_$$_LONG$hA9$$e3_03xy U.LONG(…)
            U$_$LONG$crcA99E3C03_$$_INNER U.LONG.INNER()
            U$_$TA_$_$CRC23D824DD_$$_INNER U.TA.….INNER()",
        );
        let unit = "U".repeat(105);
        let rows = format!(
            "{unit}_$$_GO$TA$TB$Hab_$0123456 {unit}.GO(TA, …)
            {unit}_$$_GOOD_EN$Hab_$0123456 {unit}.GOOD_EN…(…)
            WRPR_${unit}_$$_TA_$_IB_$_3_$_U_$$_G$CRC4325E599 {unit}.TA [thunk for method 3 of IB]"
        );
        assert_table(alone, &rows);
    }

    #[test]
    fn other_symbols_show_where_enclosing_routines_end() {
        let known = ["U$_$SUM_UP$T$$T_NO_ARGS_$$_ALSO_NONE", "U$_$SUM_UP$T$$T_$$_NO_ARGS"];
        let symbol = "U$_$SUM_UP$T$$T_NO_ARGS_ALSO_NONE_$$_THIRD";
        assert_table(
            |symbol| parse(symbol, &|other| known.contains(&other)),
            &format!("{symbol} U.SUM_UP.NO_ARGS.ALSO_NONE.THIRD()"),
        );
        assert_table(
            alone,
            &format!("{symbol} U.SUM_UP.THIRD() [in SUM_UP$T$$T_NO_ARGS_ALSO_NONE]"),
        );
    }

    #[test]
    fn any_symbol_is_safe() {
        let pattern =
            r"(WRPR_\$)?U{1,120}(_\$\$_|\$_\$|_\$_|\$|_|\$CRC12345678|\$crc|[A2Hé]){0,14}";
        assert_robust(|symbol| parse(symbol, &|other| other.len() % 2 == 0), pattern);
    }
}
