//! Nim's types as their authors write them, from the parameters in a symbol.

use super::escape::unescape_bytes;

/// What Nim calls the object behind `type Node = ref object`, after `Node`.
pub const ANONYMOUS_OBJECT: &str = ":ObjectType";
/// Types that nest more deeply than this are cut short.
pub const MAX_DEPTH: usize = 32;

/// A type that the compiler wrote a hook for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TypeName {
    /// `seq[Item]`.
    pub spelling: String,
    /// What its declaration calls it, such as `seq`. Empty for a type that has none, as a tuple.
    pub identifier: String,
    /// The module that declares it, if the symbol tells.
    pub module: String,
}

impl TypeName {
    /// A type with no declaration of its own.
    pub fn structural(spelling: String) -> Self {
        Self { spelling, ..Self::default() }
    }

    /// `string`, or `seq` with its element.
    pub fn built_in(identifier: &str, spelling: String) -> Self {
        Self { spelling, identifier: identifier.into(), module: "system".into() }
    }

    /// An object, enum or distinct type, by its name as C spells it.
    pub fn declared(escaped: &str) -> Self {
        let name = escaped.strip_suffix('_').and_then(unescape_words);
        let name = name.unwrap_or_else(|| escaped.to_owned());
        // A closure's captured variables are in an object called `Env_FILE.nim_ROUTINE`.
        if let Some((_, routine)) = name.strip_prefix("Env_").and_then(|it| it.split_once(".nim_"))
        {
            return Self::structural(format!("environment of {routine}"));
        }
        let identifier = name.trim_end_matches(ANONYMOUS_OBJECT).to_owned();
        Self { spelling: name, identifier, module: String::new() }
    }

    /// This type behind `ref` or `ptr`.
    pub fn behind(self, keyword: &str) -> Self {
        let spelling = match self.spelling.strip_suffix(ANONYMOUS_OBJECT) {
            Some(name) => name.to_owned(),
            None => format!("{keyword} {}", self.spelling),
        };
        Self { spelling, ..self }
    }
}

/// Decodes the escapes in the names that the compiler gives to types.
fn unescape_words(stem: &str) -> Option<String> {
    let words = [("colonObjectType", ANONYMOUS_OBJECT), ("dotnim_", ".nim_"), ("_colon", "_:")];
    let name = words.iter().fold(stem.to_owned(), |name, (word, text)| name.replace(word, text));
    unescape_bytes(&name)
}

/// Each type in a list such as `var<seq<model::Item>>,int`.
pub fn parameter_types(mut list: &str) -> Vec<TypeName> {
    read_list(&mut list, 0)
}

/// The first type in such a list, less its `var`.
pub fn first_parameter_type(list: &str) -> Option<TypeName> {
    let mut rest = list.strip_prefix("var<").unwrap_or(list);
    (!rest.is_empty()).then(|| read_type(&mut rest, 0))
}

fn read_list(rest: &mut &str, depth: usize) -> Vec<TypeName> {
    let mut types = Vec::new();
    while !rest.is_empty() && !rest.starts_with('>') {
        types.push(read_type(rest, depth));
        *rest = rest.strip_prefix(',').unwrap_or(rest);
    }
    types
}

fn read_type(rest: &mut &str, depth: usize) -> TypeName {
    if depth > MAX_DEPTH {
        *rest = "";
        return TypeName::structural("…".into());
    }
    let name;
    (name, *rest) = rest.split_at(rest.find(['<', '>', ',']).unwrap_or(rest.len()));
    let Some(inside) = rest.strip_prefix('<') else { return plain(name) };
    *rest = inside;
    let arguments = read_list(rest, depth + 1);
    *rest = rest.strip_prefix('>').unwrap_or(rest);
    applied(name, arguments)
}

fn plain(name: &str) -> TypeName {
    if let Some((module, name)) = name.split_once("::") {
        return TypeName { module: module.into(), ..TypeName::declared(name) };
    }
    match name {
        "string" => TypeName::built_in(name, name.into()),
        _ => TypeName::structural(range(name).unwrap_or_else(|| name.to_ascii_lowercase())),
    }
}

fn applied(name: &str, mut arguments: Vec<TypeName>) -> TypeName {
    if let ("ref" | "ptr" | "var" | "sink" | "lent", [_]) = (name, &*arguments) {
        let inner = arguments.remove(0);
        return match name {
            "ref" | "ptr" => inner.behind(name),
            _ => TypeName { spelling: format!("{name} {}", inner.spelling), ..inner },
        };
    }
    let spellings: Vec<_> = arguments.iter().map(|it| &*it.spelling).collect();
    let list = spellings.join(", ");
    TypeName::structural(match (name, &*spellings) {
        ("seq", _) => return TypeName::built_in(name, format!("seq[{list}]")),
        ("tuple", [_]) => format!("({list},)"),
        ("tuple", _) => format!("({list})"),
        ("or", _) => spellings.join(" | "),
        ("and", _) => spellings.join(" and "),
        ("array", [index, element]) => format!("array[{}, {element}]", array_index(index)),
        ("typeDesc", _) => format!("typedesc[{list}]"),
        ("uncheckedArray", _) => format!("UncheckedArray[{list}]"),
        ("proc", []) => name.into(),
        // A proc's result, if it has one, is listed like its parameters.
        ("proc" | "set" | "openArray" | "varargs", _) => format!("{name}[{list}]"),
        _ => {
            let generic = TypeName::declared(name);
            return TypeName { spelling: format!("{}[{list}]", generic.spelling), ..generic };
        }
    })
}

/// `4` for `range[0..3]`, and `1..3` for `range[1..3]`.
fn array_index(index: &str) -> String {
    let bounds = index.strip_prefix("range[").and_then(|rest| rest.strip_suffix(']'));
    let last = bounds.and_then(|bounds| bounds.strip_prefix("0..")?.parse::<u64>().ok());
    last.map_or_else(|| bounds.unwrap_or(index).into(), |last| last.saturating_add(1).to_string())
}

/// `range_LOW_HIGH`, which loses each underscore that a digit follows. Where the digits can be
/// split in several ways, the bounds are left out.
fn range(name: &str) -> Option<String> {
    let bounds = name.strip_prefix("range")?.replace("minus", "-").replace("dot", ".");
    let bounds = bounds.replace('_', "");
    let is_canonical = |text: &str| text.parse::<i64>().is_ok_and(|it| it.to_string() == text);
    let number = |text: &str| {
        let whole = text.split_once('.').map_or(text, |(whole, _)| whole);
        let is_like_both = text.contains('.') == bounds.contains('.');
        text.parse::<f64>().ok().filter(|_| is_like_both && (is_canonical(whole) || whole == "-0"))
    };
    let splits = (1..bounds.len().min(64)).filter_map(|at| bounds.split_at_checked(at));
    let mut splits = splits.filter(|(low, high)| {
        !low.ends_with('.') && number(low).zip(number(high)).is_some_and(|(low, high)| low <= high)
    });
    Some(match (splits.next(), splits.next()) {
        (Some(("0", "9223372036854775807")), _) => "Natural".into(),
        (Some(("1", "9223372036854775807")), _) => "Positive".into(),
        (Some((low, high)), None) => format!("range[{low}..{high}]"),
        _ => "range".into(),
    })
}

#[cfg(test)]
mod tests {
    use super::{first_parameter_type, parameter_types};

    #[test]
    fn types_read_as_they_are_written() {
        for (encoded, written) in [
            ("var<seq<model::Item>>", "var seq[Item]"),
            ("ref<model::CirclecolonObjectType_>", "Circle"),
            ("sink<ref<json::JsonNodeObj>>", "sink ref JsonNodeObj"),
            ("Table<string,tuple<uInt16,cString>>", "Table[string, (uint16, cstring)]"),
            ("array<range03,uInt8>", "array[4, uint8]"),
            ("array<range1100,model::Colour>", "array[1..100, Colour]"),
            ("range09223372036854775807", "Natural"),
            ("range19223372036854775807", "Positive"),
            ("range_minus37_", "range[-3..7]"),
            ("range_minus9_minus2_", "range[-9..-2]"),
            ("range0dot01dot5_", "range[0.0..1.5]"),
            ("range1255", "range"),
            ("ptr<uncheckedArray<typeDesc<int>>>", "ptr UncheckedArray[typedesc[int]]"),
            ("m::GrXC3XB6XC3X9Fe_", "Größe"),
            ("outer::Env_modeldotnim_outer_", "environment of outer"),
        ] {
            let types = parameter_types(encoded);
            assert_eq!(types.iter().map(|it| &*it.spelling).collect::<Vec<_>>(), [written]);
        }
    }

    #[test]
    fn a_hooks_type_tells_where_it_is_declared() {
        let named = first_parameter_type("var<ref<model::CirclecolonObjectType_>>,bool").unwrap();
        assert_eq!([named.spelling, named.identifier, named.module], ["Circle", "Circle", "model"]);
        assert_eq!(first_parameter_type("var<tuple<int,string>>").unwrap().identifier, "");
    }

    #[test]
    fn nesting_is_bounded() {
        assert!(parameter_types(&"seq<".repeat(100_000))[0].spelling.len() < 200);
    }
}
