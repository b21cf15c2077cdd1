//! The classes that mypyc makes of generators, closures and lambdas. Each is named after its
//! function and that function's scopes, all joined by `_`, so only other symbols show the parts.

use super::path::{join, split_last};
use super::{FAST, LAMBDA, Owner, Scopes, member};

const GENERATOR_BODY: &str = "__mypyc_generator_helper__";
/// The search for a flattened name's scopes gives up beyond these.
const MAX_NESTING: usize = 3;
const MAX_WORDS: usize = 24;

impl Scopes {
    /// The owner of a method, or with an empty name of the class itself, if mypyc made the class.
    pub(super) fn of_generated_class(&self, class: &str, method: &str) -> Option<Owner> {
        let (module, name) = split_last(class);
        // A second class of one name has a number, and a nested generator has `___` and its line.
        let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let nested = unnumbered.strip_suffix("___");
        let (flat, kind) =
            nested.or(unnumbered.strip_suffix('_')).unwrap_or(name).rsplit_once('_')?;
        let has = |method| self.functions.contains(&join(class, method));
        let (role, body) = match kind {
            "gen" if has(GENERATOR_BODY) => ("generator", GENERATOR_BODY),
            "obj" if has("__call__") => ("", "__call__"),
            "env" if method.is_empty() && self.classes.contains(class) => ("environment", ""),
            _ => return None,
        };
        let part = match method {
            "" if kind == "obj" => "closure",
            "" if kind == "gen" => "object",
            _ if method == body => "",
            _ => method,
        };
        let roles = vec![role.to_owned(), part.to_owned()];
        if nested.is_some() {
            let owner = self.nested_function(module, flat).unwrap_or_else(|| member(module, name));
            return Some(Owner { roles, ..owner });
        }
        let callable =
            if kind == "obj" { class.into() } else { join(module, &format!("{flat}_obj")) };
        let compiled_as = join(&callable, "__call__");
        if self.functions.contains(&compiled_as)
            && let Some(path) = self.closure(module, flat, &callable)
        {
            return Some(Owner { path: join(module, &path), compiled_as, roles });
        }
        match self.function(module, flat) {
            Some(path) => Some(Owner { roles, ..member(module, &path) }),
            // Python itself knows the generator by the name of this class.
            None if kind == "gen" => Some(Owner { roles, ..member(module, name) }),
            None => None,
        }
    }

    /// The closure that has a name, if the module has just one.
    fn nested_function(&self, module: &str, name: &str) -> Option<Owner> {
        let start = join(module, &format!("{name}_"));
        let classes = self.classes.range(start.clone()..).take_while(|it| it.starts_with(&start));
        sole(classes.take(MAX_WORDS).filter_map(|class| {
            let path = self.closure(module, split_last(class).1.strip_suffix("_obj")?, class)?;
            let compiled_as = join(class, "__call__");
            (split_last(&path).1 == name).then(|| Owner {
                path: join(module, &path),
                compiled_as,
                roles: Vec::new(),
            })
        }))
    }

    /// The function or method that `name` or `name_Class` stands for, if just one does.
    fn function(&self, module: &str, flat: &str) -> Option<String> {
        let methods = splits(flat).map(|(name, class)| format!("{class}.{name}"));
        let is_function = |path: &String| {
            let path = join(module, path);
            self.functions.contains(&path) && !self.classes.contains(&path)
        };
        sole(methods.chain([flat.into()]).filter(is_function))
    }

    /// The path of a function that became a class. Its own name comes first, and then its scopes.
    fn closure(&self, module: &str, flat: &str, class: &str) -> Option<String> {
        if let Some(rest) = flat.strip_prefix(LAMBDA) {
            let rest = rest.split_once("___comprehension_").map_or(rest, |(outer, _)| outer);
            return match rest.split_once('_') {
                Some((_, scopes)) => Some(self.scopes(module, scopes, 0)? + ".<lambda>"),
                None => Some("<lambda>".into()),
            };
        }
        let known = self.closures.get(class);
        if known.is_some_and(|name| name == flat) {
            return Some(flat.into());
        }
        let splits = || splits(flat).filter(|(name, _)| known.is_none_or(|known| known == name));
        let nested = splits()
            .filter_map(|(name, scopes)| Some(join(&self.scopes(module, scopes, 0)?, name)));
        // The methods of a class that stays a Python class are closures too.
        let is_method = |&(name, class): &(&str, &str)| {
            known.is_some()
                || self.functions.contains(&join(module, &format!("{class}.{FAST}{name}")))
        };
        let methods = splits().filter(is_method).map(|(name, scope)| join(scope, name));
        sole(nested).or_else(|| sole(methods))
    }

    /// The path of nested functions, of which the outermost comes first.
    fn scopes(&self, module: &str, flat: &str, depth: usize) -> Option<String> {
        let as_closure = |flat: &str| join(module, &format!("{flat}_obj"));
        let nested = splits(flat).filter(|_| depth < MAX_NESTING).filter_map(|(outer, name)| {
            self.classes.get(&as_closure(&format!("{name}_{outer}")))?;
            let name = if name.starts_with(LAMBDA) { "<lambda>" } else { name };
            Some(format!("{}.{name}", self.scopes(module, outer, depth + 1)?))
        });
        self.function(module, flat).or_else(|| sole(nested)).or_else(|| {
            let name = self.closures.get(&as_closure(flat))?;
            let class = flat.strip_prefix(name)?;
            Some(join(class.strip_prefix('_').unwrap_or(class), name))
        })
    }
}

fn splits(flat: &str) -> impl Iterator<Item = (&str, &str)> {
    let splits = flat.match_indices('_').map(|(at, _)| (&flat[..at], &flat[at + 1..]));
    splits.filter(|(before, after)| !before.is_empty() && !after.is_empty()).take(MAX_WORDS)
}

fn sole<T>(mut paths: impl Iterator<Item = T>) -> Option<T> {
    let first = paths.next()?;
    paths.next().is_none().then_some(first)
}
