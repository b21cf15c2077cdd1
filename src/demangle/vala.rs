//! The C names that valac gives to declarations. They cannot be read backwards, since `_` stands
//! between namespaces, between words and within names alike.

use super::split_digits;

/// The functions that valac may write for a type, after the type's prefix.
#[rustfmt::skip]
const TYPE_FUNCTIONS: &[&str] = &[
    "new", "construct", "class_init", "class_finalize", "base_init", "instance_init",
    "default_init", "finalize", "get_type", "get_type_once", "register_type",
    "get_instance_private", "ref", "unref", "copy", "destroy", "dup", "free", "quark", "to_string",
];

/// A C function, and the role that it has for its declaration. The body's role is empty.
pub type Symbols = Vec<(String, &'static str)>;

/// Whether only valac writes such a symbol.
pub fn is_evidence(symbol: &str) -> bool {
    let is_helper =
        |rest: &str| rest == "main" || rest.starts_with("array_") || rest.ends_with("et_property");
    symbol.strip_prefix("_vala_").is_some_and(is_helper) || lambda(symbol).is_some()
}

/// The counter of a lambda, and whether this is the wrapper that gives it a delegate's signature.
pub fn lambda(symbol: &str) -> Option<(&str, bool)> {
    let rest = symbol.strip_prefix('_')?.trim_start_matches('_');
    let (counter, rest) =
        split_digits(rest.strip_prefix("vala_").unwrap_or(rest).strip_prefix("lambda")?);
    let delegate = rest.strip_prefix('_').filter(|_| !counter.is_empty())?;
    Some((counter, !delegate.is_empty()))
}

/// The role of a function that counts the references to the variables that lambdas share.
pub fn closure_role(symbol: &str) -> Option<&'static str> {
    match split_digits(symbol.strip_prefix("block")?).1 {
        "_data_ref" => Some("closure ref"),
        "_data_unref" => Some("closure unref"),
        _ => None,
    }
}

/// The role of a function of a type whose name also holds another type's, or is built around it.
pub fn type_role(symbol: &str) -> Option<&'static str> {
    if symbol.ends_with("_interface_init") {
        return Some("interface_init");
    }
    (symbol.contains("value_") || symbol.contains("param_spec_")).then_some("GValue")
}

/// The functions that `_METHOD_DELEGATE` may be a wrapper of, the longest first.
pub fn wrapped(symbol: &str) -> impl Iterator<Item = &str> {
    let is_helper = symbol.trim_end_matches('_').ends_with('0');
    let rest = if is_helper { "" } else { symbol.strip_prefix('_').unwrap_or_default() };
    rest.rmatch_indices('_').map(move |(at, _)| &rest[..at])
}

/// `http_circle` for `HTTPCircle`. A word has at least two letters.
pub fn lower_case(name: &str) -> String {
    if name.contains('_') {
        return name.to_ascii_lowercase();
    }
    let letters: Vec<_> = name.chars().collect();
    let (mut lower, mut word_length) = (String::new(), 0);
    for (at, letter) in letters.iter().enumerate() {
        let starts_word = word_length > 1
            && letter.is_uppercase()
            && (!letters[at - 1].is_uppercase()
                || letters.get(at + 1).is_some_and(|next| !next.is_uppercase()));
        if starts_word {
            lower.push('_');
            word_length = 0;
        }
        lower.push(letter.to_ascii_lowercase());
        word_length += 1;
    }
    lower
}

/// The same for a class or interface, whose name must not look like one of GObject's macros.
pub fn lower_case_of_class(name: &str) -> String {
    let mut lower = lower_case(name);
    if let Some(word) = ["type_", "is_"].iter().find(|word| lower.starts_with(**word)) {
        lower.remove(word.len() - 1);
    }
    match lower.strip_suffix("_class") {
        Some(start) => format!("{start}class"),
        None => lower,
    }
}

pub fn of_type(prefix: &str) -> Symbols {
    let own = TYPE_FUNCTIONS.iter().map(|&role| (format!("{prefix}{role}"), role));
    let dispatchers = ["get_property", "set_property"];
    own.chain(dispatchers.map(|role| (format!("_vala_{prefix}{role}"), role))).collect()
}

pub fn method_name(prefix: &str, name: &str) -> String {
    match name.strip_prefix('_') {
        Some(rest) => format!("_{prefix}{rest}"),
        None if prefix.is_empty() && name == "main" => "_vala_main".into(),
        None => format!("{prefix}{name}"),
    }
}

/// The functions of a body. An async one has one to start it, and runs in another.
pub fn of_body(symbol: &str, is_async: bool) -> Symbols {
    if !is_async {
        return vec![(symbol.into(), "")];
    }
    let symbol = if symbol == "_vala_main" { "_vala_main_async" } else { symbol };
    let stem = symbol.strip_suffix("_async").unwrap_or(symbol);
    vec![
        (format!("{symbol}_co"), ""),
        (symbol.into(), "begin"),
        (format!("{stem}_finish"), "end"),
        (format!("{symbol}_ready"), "ready"),
        (format!("{symbol}_data_free"), "free"),
    ]
}

#[cfg(test)]
mod tests {
    use super::{lambda, lower_case, lower_case_of_class, wrapped};
    use crate::demangle::decoded::checks::for_all;

    #[test]
    fn words_are_split_as_valac_splits_them() {
        let names = ["HTTPCircle", "PointSet", "IOError", "DBusProxy", "Vec3D", "GtkXY", "My_Type"];
        let lower =
            ["http_circle", "point_set", "io_error", "dbus_proxy", "vec3_d", "gtk_xy", "my_type"];
        assert_eq!(names.map(lower_case), lower);
        assert_eq!(
            ["TypeSymbol", "ErrorClass"].map(lower_case_of_class),
            ["typesymbol", "errorclass"]
        );
    }

    #[test]
    fn lambdas_and_wrappers_are_known_by_their_shape() {
        let symbols =
            ["__lambda4_", "___lambda4__geo_op", "_vala_lambda0_", "lambda4_", "_lambda_"];
        let lambdas = [Some(("4", false)), Some(("4", true)), Some(("0", false)), None, None];
        assert_eq!(symbols.map(lambda), lambdas);
        assert!(wrapped("_app_run_gfunc").eq(["app_run", "app"]));
        assert_eq!(wrapped("_g_object_ref0").count(), 0);
    }

    #[test]
    fn lowering_only_adds_underscores() {
        for_all("[A-Ca-c1É]{0,10}", |name| {
            assert_eq!(lower_case_of_class(&name).replace('_', ""), name.to_ascii_lowercase());
        });
    }
}
