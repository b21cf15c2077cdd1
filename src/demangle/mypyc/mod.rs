//! Python as mypyc names it: a prefix for the kind of function, and a path with `___` for each dot.
//!
//! The path starts with as little of the module's name as tells it from the others in its library,
//! which for a module on its own is nothing.

mod generated;
mod path;

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

pub use self::path::unescape;
use self::path::{join, split_last};
use super::split_digits;

const NATIVE: &str = "CPyDef_";
const WRAPPER: &str = "CPyPy_";
const DUNDER: &str = "CPyDunder_";
const FAST: &str = "__mypyc_fast_";
const LAMBDA: &str = "__mypyc_lambda__";
/// The functions of a class that have no prefix, and those that do. They follow its name and `_`.
const SLOTS: &[&str] =
    &["dealloc", "traverse", "vectorcall", "new", "init", "setup", "clear", "free", "finalize"];
const NATIVE_SLOTS: &[&str] = &["clear", "clear_on_completion", "coroutine_setup"];
/// What comes before the name of a method's variant, and its role.
const VARIANTS: &[(&str, &str)] =
    &[("__mypyc_setter__", "setter"), (FAST, "fast"), ("__mypyc_undecorated__", "")];

/// The declaration that a function was made for.
#[derive(Debug, PartialEq)]
pub struct Owner {
    pub path: String,
    /// The path of the function or `__call__` method that mypyc made of the declaration itself.
    pub compiled_as: String,
    pub roles: Vec<String>,
}

impl Owner {
    /// The place of a lambda among those of its module, or nothing.
    pub fn lambda_number(&self) -> &str {
        self.compiled_as.split_once(LAMBDA).map_or("", |(_, rest)| split_digits(rest).0)
    }
}

/// Whether only mypyc has such a symbol.
pub fn is_evidence(symbol: &str) -> bool {
    symbol.starts_with("CPy") && [NATIVE, WRAPPER, DUNDER].iter().any(|it| symbol.starts_with(it))
}

/// The path of the function that a symbol wraps for calls from Python.
pub fn wrapped(symbol: &str) -> Option<String> {
    unescape(symbol.strip_prefix(WRAPPER)?)
}

/// The functions and classes of one library, as far as its symbols show them.
#[derive(Default)]
pub struct Scopes {
    functions: HashSet<String>,
    /// Whatever has members, which modules have too.
    classes: BTreeSet<String>,
    /// The name of the function that each class with `__call__` stands for, where the C says.
    closures: HashMap<String, String>,
    has_bare_name: bool,
}

impl Scopes {
    pub fn learn(&mut self, symbol: &str) {
        // The runtime has types of its own.
        if let Some(class) = symbol.strip_suffix("_traverse")
            && !symbol.starts_with("CPy")
        {
            self.classes.extend(unescape(class));
        }
        let escaped = symbol.strip_prefix(NATIVE).or_else(|| symbol.strip_prefix(WRAPPER));
        let Some(path) = escaped.and_then(unescape) else { return };
        match path.rsplit_once('.') {
            Some((class, _)) if !self.classes.contains(class) => {
                _ = self.classes.insert(class.into())
            }
            Some(_) => {}
            None => self.has_bare_name = true,
        }
        self.functions.insert(path);
    }

    /// Takes what tracebacks call the function at a path.
    pub fn learn_name(&mut self, path: &str, name: &str) {
        if let Some(class) = path.strip_suffix(".__call__").filter(|_| name != "__call__") {
            self.closures.insert(class.into(), name.into());
        }
    }

    /// Whether the paths provably lack their module.
    pub fn omits_module(&self) -> bool {
        self.has_bare_name
    }

    /// The symbol must be of a library that mypyc made.
    pub fn owner(&self, symbol: &str) -> Option<Owner> {
        let (path, role) = self.path_and_role(symbol)?;
        let (scope, last) = split_last(&path);
        let mut owner = if let Some(owner) = self.of_generated_class(scope, last) {
            owner
        } else if let Some(owner) = self.of_generated_class(&path, "") {
            owner
        } else {
            member(scope, last)
        };
        owner.roles.extend(role);
        owner.roles.retain(|role| !role.is_empty());
        Some(owner)
    }

    fn path_and_role(&self, symbol: &str) -> Option<(String, Option<String>)> {
        if let Some(path) = wrapped(symbol) {
            return Some((path, Some("wrapper".into())));
        }
        if let Some(rest) = symbol.strip_prefix(DUNDER) {
            let (method, class) = slot_and_class(rest)?;
            let class = unescape(class)?;
            return Some(if method.starts_with("__") {
                (format!("{class}.{method}"), Some("slot".into()))
            } else {
                (class, Some(method.into()))
            });
        }
        let native = symbol.strip_prefix(NATIVE);
        let path = unescape(native.unwrap_or(symbol))?;
        let (scope, last) = split_last(&path);
        if let Some(class) = last.strip_prefix("__mypyc__").and_then(|it| it.strip_suffix("_setup"))
        {
            return Some((join(scope, class), Some("setup".into())));
        }
        let is_slot = |slot: &str| match native {
            Some(_) => NATIVE_SLOTS.contains(&slot),
            None => SLOTS.contains(&slot) || slot.starts_with("get_") || slot.starts_with("set_"),
        };
        let mut splits = last.rmatch_indices('_').map(|(at, _)| (&last[..at], &last[at + 1..]));
        let slot = splits.find_map(|(class, slot)| {
            let class = is_slot(slot).then(|| join(scope, class))?;
            // The runtime's own functions have no `___`, and a user's no such name without a prefix.
            let is_evident = native.is_none() && !scope.is_empty() && SLOTS[..3].contains(&slot);
            (is_evident || self.classes.contains(&class)).then(|| (class, Some(slot.to_owned())))
        });
        slot.or_else(|| native.map(|_| (path.clone(), None)))
    }
}

/// A function or method that has its own name, or a variant of one.
fn member(scope: &str, name: &str) -> Owner {
    let mut roles = Vec::new();
    let mut name = name;
    // `size__Base_glue` is `size` with the signature that it has in `Base`.
    if let Some((method, base)) = name.strip_suffix("_glue").and_then(split_glue) {
        roles.push(format!("glue for {base}"));
        name = method;
    }
    let mut compiled_as = join(scope, name);
    for (prefix, role) in VARIANTS {
        if let Some(method) = name.strip_prefix(prefix).filter(|method| !method.is_empty()) {
            roles.insert(0, (*role).to_owned());
            name = method;
        }
    }
    let path = match name {
        "__top_level__" => join(scope, "<module>"),
        "__mypyc_defaults_setup" if !scope.is_empty() => {
            roles.push("defaults".into());
            scope.into()
        }
        _ => join(scope, name),
    };
    if roles.iter().any(|role| role == "fast") {
        compiled_as.clone_from(&path);
    }
    Owner { path, compiled_as, roles }
}

/// A method may end with `__`, and a class may start with `_`.
fn split_glue(text: &str) -> Option<(&str, &str)> {
    let (method, base) = text.rsplit_once("__").filter(|(method, _)| !method.is_empty())?;
    if method.ends_with('_') && !method.ends_with("__") {
        return Some((&method[..method.len() - 1], &text[method.len() + 1..]));
    }
    Some((method, base))
}

/// Splits `__len__Item`.
fn slot_and_class(text: &str) -> Option<(&str, &str)> {
    if let Some(class) = text.strip_prefix("_RichCompare_") {
        return Some(("compare", class));
    }
    if let Some(class) = text.strip_prefix("am_send") {
        return Some(("send", class));
    }
    Some(text.split_at(text.strip_prefix("__")?.find("__")? + 4))
}

#[cfg(test)]
mod tests {
    use super::{Scopes, unescape};
    use crate::demangle::decoded::Decoded;
    use crate::demangle::decoded::checks::{assert_robust, assert_table, for_all};

    fn among<'a>(symbols: impl Iterator<Item = &'a str>) -> impl Fn(&str) -> Option<Decoded> {
        let mut scopes = Scopes::default();
        symbols.for_each(|symbol| scopes.learn(symbol));
        move |symbol| {
            let owner = scopes.owner(symbol)?;
            Some(Decoded { name: owner.path, roles: owner.roles, ..Decoded::default() })
        }
    }

    #[track_caller]
    fn assert_library(rows: &str) {
        assert_table(among(rows.lines().filter_map(|row| row.split_whitespace().next())), rows);
    }

    #[test]
    fn variants_and_slots_belong_to_their_method_or_class() {
        assert_library(
            "CPyDef_cart___Item_____add__ cart.Item.__add__
            CPyDunder___add__cart___Item cart.Item.__add__ [slot]
            CPyDunder__RichCompare_cart___Item cart.Item [compare]
            CPyPy_cart___Item____private cart.Item._private [wrapper]
            CPyDef_cart___Item___price__Base_glue cart.Item.price [glue for Base]
            CPyDef_cart___Item___price___3_Base_glue cart.Item.price [glue for _Base]
            CPyDef_cart___Item_____mypyc_setter__size cart.Item.size [setter]
            CPyDef_cart_____mypyc__Item_setup cart.Item [setup]
            CPyDef_cart___Item_clear cart.Item [clear]
            CPyDef_cart___cache_clear cart.cache_clear
            cart___Item_get_count cart.Item [get_count]
            cart___Row_dealloc cart.Row [dealloc]
            CPyDef_cart_____top_level__ cart.<module>
            CPyDef___main_____run __main__.run
            CPyDef_three___3_under three___under
            CPyList_GetItem
            list_clear",
        );
    }

    #[test]
    fn generated_classes_belong_to_their_function() {
        assert_library(
            "CPyDef_Item___each Item.each
            CPyDef_each_Item_gen_____mypyc_generator_helper__ Item.each [generator]
            CPyDef_each_Item_gen_____next__ Item.each [generator, __next__]
            each_Item_gen_dealloc Item.each [generator, object, dealloc]
            CPyDef_unseen_gen_____mypyc_generator_helper__ unseen_gen [generator]
            CPyDef_add_up add_up
            CPyDef_one_step_add_up_obj_____call__ add_up.one_step
            CPyDef_deep_add_up_one_step_obj_____call__ add_up.one_step.deep
            CPyPy___mypyc_lambda__0_each_Item_obj_____call__ Item.each.<lambda> [wrapper]
            CPyDef___mypyc_lambda__1_obj_____call__ <lambda>
            CPyDef_Item Item
            CPyDef_pick_each_Item_obj_____call__ Item.each.pick
            CPyDef_pick_gen___3_12_____mypyc_generator_helper__ Item.each.pick [generator]
            CPyDef_my_obj_____call__ my_obj.__call__
            CPyDef_name_gen_____next__ name_gen.__next__",
        );
    }

    #[test]
    fn paths_survive_the_encoding() {
        for_all(r"(_{0,2}[a-c](_{1,3}[a-c])?\.){0,3}_{0,2}[a-c]_{0,2}", |path| {
            assert_eq!(unescape(&path.replace("___", "___3_").replace('.', "___")), Some(path));
        });
    }

    #[test]
    fn any_symbol_is_safe() {
        let pattern = "(CPyDef_|CPyDunder_)?(_|___|3_|[aé]|_gen|_obj|_glue|__call__|_new){1,10}";
        assert_robust(|symbol| among([symbol, "CPyDef_a"].into_iter())(symbol), pattern);
    }
}
