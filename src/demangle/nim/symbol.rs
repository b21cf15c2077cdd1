//! Taking a symbol apart, once its scheme is known.

use super::escape::{operator, unescape, unescape_bytes};
use super::itanium::Parts;
use super::types::{TypeName, first_parameter_type, parameter_types};
use crate::demangle::{is_number, is_word_byte, split_digits};

/// What Nim calls a routine that has no name.
pub const LAMBDA: &str = ":anonymous";

const HASH_DIGITS: usize = 22;
/// What a template adds to the name of a routine that it declares, before a number.
const GENSYM: &str = "X60gensym";
const ASYNC_CALLBACK: &str = "NimAsyncContinue";
/// No name has more words that start with `s`, and the limit keeps the work linear.
const MAX_STATICS_TRIED: usize = 16;

/// The folders of the standard library, as they start a module's tag.
const LIBRARY_FOLDERS: &[&str] =
    &["system", "pure", "std", "core", "posix", "impure", "wrappers", "windows", "packages"];

/// How one version of the compiler makes symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    /// `NAME__MODULE_uID`, from 1.6.20.
    V2,
    /// `NAME__MODULE_ID`, from 1.6.2.
    V1_6,
    /// `NAME_HASH`.
    V0_19,
    /// `NAME__HASH`.
    V1_0,
    /// `OWNER::NAME(PARAMETERS)`, with `--debugger:native` from 1.6.20 and 2.0.4.
    Itanium,
    /// `NAME_MODULE_ID`.
    V1_6_0,
}

/// The pieces of a symbol. Those that its scheme lacks are empty.
#[derive(Debug, Default)]
pub struct Symbol<'a> {
    /// The likeliest name. Only the source can tell `|=` from `bar=`, or `mix_32` from `mix32`.
    pub name: String,
    /// The name as C spells it, without the mark.
    pub stem: &'a str,
    /// The static arguments that follow the stem, each after `_s`.
    pub statics: &'a str,
    /// The declaring module or the enclosing routine.
    pub owner: &'a str,
    /// The same text for every spelling of the symbol that has them.
    pub parameters: String,
    /// The module that the code was emitted for. A generic is declared elsewhere.
    pub tag: &'a str,
    /// Unique within the tag, but not stable between builds.
    pub id: &'a str,
    /// No C or C++ programmer would write this symbol.
    pub is_telltale: bool,
}

/// A routine that the `async` macro writes for a proc.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AsyncPart {
    /// The iterator that holds the proc's statements.
    Body,
    /// What runs the body up to its next `await`.
    Callback,
    /// The closure that a future calls when it is done.
    Resumption,
}

impl Symbol<'_> {
    pub fn is_in_library(&self) -> bool {
        let folder = self.tag.split_once('Z').map(|(folder, _)| folder);
        [self.tag, self.owner].contains(&"system")
            || folder.is_some_and(|folder| LIBRARY_FOLDERS.contains(&folder))
    }

    /// The parameters' types as they are written: `var Vec, float`.
    pub fn signature(&self) -> String {
        let types = parameter_types(&self.parameters).into_iter().map(|it| it.spelling);
        types.collect::<Vec<_>>().join(", ")
    }

    /// The type that a hook is for.
    pub fn first_type(&self) -> Option<TypeName> {
        first_parameter_type(&self.parameters)
    }

    /// The static arguments as they are written: `"ab", 8`.
    pub fn static_arguments(&self) -> String {
        let values = self.statics.split("_s").skip(1).map(|value| {
            let is_numeric = value.starts_with(char::is_numeric) || value.starts_with("minus");
            let number = || value.replace("minus", "-").replace("dot", ".");
            if is_numeric { number() } else { unescape_bytes(value).unwrap_or(value.into()) }
        });
        values.collect::<Vec<_>>().join(", ")
    }

    /// The owner as it is written.
    pub fn owner_name(&self) -> String {
        let escaped = self.owner.strip_suffix('_');
        escaped.and_then(unescape).unwrap_or_else(|| self.owner.to_owned())
    }

    /// What part of which async proc this is, where the symbol leaves no doubt.
    pub fn async_part(&self) -> Option<(AsyncPart, String)> {
        let (part, name) = if let Some(name) = self.name.strip_suffix(" (Async)") {
            (AsyncPart::Body, name)
        } else if let Some(name) = self.name.strip_suffix(ASYNC_CALLBACK) {
            (AsyncPart::Callback, name)
        } else if self.name == LAMBDA {
            (AsyncPart::Resumption, self.owner.strip_suffix(ASYNC_CALLBACK)?)
        } else {
            return None;
        };
        Some((part, async_proc(name)?))
    }

    /// The async proc that this is the body of, if it is known to be one before Nim 2.0.
    pub fn async_proc_of_iterator(&self) -> Option<String> {
        async_proc(self.name.strip_suffix("Iter")?)
    }
}

impl Scheme {
    /// Those that win a tie come first.
    pub const ALL: [Self; 6] =
        [Self::V2, Self::V1_6, Self::V0_19, Self::V1_0, Self::Itanium, Self::V1_6_0];

    /// Reads a symbol that has no clone suffix.
    pub fn parse(self, symbol: &str) -> Option<Symbol<'_>> {
        match self {
            Self::V2 => tagged(symbol, "__", "_u"),
            Self::V1_6 => tagged(symbol, "__", "_"),
            Self::V1_6_0 => tagged(symbol, "_", "_"),
            Self::V0_19 => hashed(symbol, "_"),
            Self::V1_0 => hashed(symbol, "__"),
            Self::Itanium => itanium(symbol),
        }
    }

    /// A tag as a path. From 2.2 a digit may be itself or part of a byte's code, so it stays.
    pub fn module_path(self, tag: &str) -> String {
        let all_coded = matches!(self, Self::V1_6 | Self::V1_6_0);
        let (mut path, mut rest) = (String::new(), tag.trim_start_matches("OOZ"));
        while let Some(first) = rest.chars().next() {
            let digits = split_digits(rest).0;
            let code = if all_coded || digits == "95" { digits.get(..2) } else { None };
            let byte = code.and_then(|code| code.parse().ok()).filter(u8::is_ascii_graphic);
            path.push(match (byte, first) {
                (Some(byte), _) => char::from(byte),
                (None, 'Z') => '/',
                (None, 'O') => '.',
                (None, other) => other,
            });
            rest = &rest[if byte.is_some() { 2 } else { digits.len().max(1) }..];
            if byte.is_none() {
                path.push_str(digits.get(1..).unwrap_or_default());
            }
        }
        path
    }
}

/// The macro spells a lambda without its colon.
fn async_proc(name: &str) -> Option<String> {
    (!name.is_empty()).then(|| if name == &LAMBDA[1..] { LAMBDA } else { name }.to_owned())
}

/// A symbol with only its name filled in, if `escaped` is a name that Nim could have written.
fn named(escaped: &str) -> Option<Symbol<'_>> {
    let stem = escaped.strip_suffix('_').unwrap_or(escaped);
    let is_identifier = stem.starts_with(|c: char| c.is_ascii_alphabetic())
        && stem.bytes().all(is_word_byte)
        && !stem.contains("__")
        && !stem.ends_with('_');
    if !is_identifier {
        return None;
    }
    let (name, stem) = if stem == escaped { (stem.to_owned(), stem) } else { marked(stem)? };
    Some(Symbol { name, stem, ..Symbol::default() })
}

/// The name behind a stem in which something was escaped, and the stem less a template's suffix.
fn marked(stem: &str) -> Option<(String, &str)> {
    match stem.split_once(GENSYM).filter(|(name, number)| !name.is_empty() && is_number(number)) {
        Some((name, _)) => Some((name.to_owned(), name)),
        None => Some((unescape(stem)?, stem)),
    }
}

/// Splits a name before its static arguments. Only the source can tell `f_sRed` from a plain name.
fn split_statics(whole: &str, is_marked: bool) -> (&str, &str) {
    let starts_statics = |&at: &usize| {
        let (stem, values) = (&whole[..at], &whole[at + "_s".len()..]);
        let is_plain = |value| is_number(value) || value == "true" || value == "false";
        // A string, a character, an array, a tuple or a set.
        let is_literal =
            ["X22", "X27", "X5B", "X28", "X7B"].iter().any(|it| values.starts_with(it));
        let is_numeric = values.trim_start_matches("minus").starts_with(char::is_numeric);
        values.split("_s").all(is_plain)
            || is_marked && (is_literal || is_numeric || operator(stem).is_some())
    };
    let mut starts = whole.match_indices("_s").map(|(at, _)| at).take(MAX_STATICS_TRIED);
    whole.split_at(starts.find(starts_statics).unwrap_or(whole.len()))
}

fn split_tag<'a>(symbol: &'a str, before_tag: &str, before_id: &str) -> Option<[&'a str; 3]> {
    let rest = symbol.trim_end_matches(|c: char| c.is_ascii_digit());
    if rest.len() == symbol.len() {
        return None;
    }
    let rest = rest.strip_suffix(before_id)?;
    let name = rest.trim_end_matches(|c| matches!(c, 'a'..='z' | '0'..='9' | 'Z' | 'O'));
    let tag = &rest[name.len()..];
    if tag.is_empty() {
        return None;
    }
    Some([name.strip_suffix(before_tag)?, tag, &symbol[rest.len() + 1..]])
}

fn tagged<'a>(symbol: &'a str, before_tag: &str, before_id: &str) -> Option<Symbol<'a>> {
    let [escaped, tag, id] = split_tag(symbol, before_tag, before_id)?;
    let mut parsed = Symbol { tag, id, ..named(escaped)? };
    let has_escapes = before_tag == "__" && parsed.name != parsed.stem;
    parsed.is_telltale = has_escapes || parsed.is_in_library() || tag.contains('Z');
    Some(parsed)
}

fn hashed<'a>(symbol: &'a str, before_hash: &str) -> Option<Symbol<'a>> {
    if !symbol.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let starts = memchr::memchr_iter(b'_', symbol.as_bytes()).map(|underscore| underscore + 1);
    let (start, hash) = starts
        .take_while(|start| start + HASH_DIGITS <= symbol.len())
        .find_map(|start| Some((start, leading_hash(&symbol[start..])?)))?;
    let escaped = symbol[..start].strip_suffix(before_hash)?;
    let id = &symbol[start..];
    if !id.bytes().all(is_word_byte) {
        return None;
    }
    let parsed = named(escaped)?;
    // A long camel-case word has the shape of a hash, but far fewer capitals and digits.
    let lower_case = hash.bytes().filter(u8::is_ascii_lowercase).count();
    let is_random = lower_case >= 4 && hash.len() - lower_case >= 9;
    // Under 0.19's scheme, 1.0's `newSeq__HASH` would be the setter `newS=`.
    let is_telltale =
        is_random && (parsed.name == parsed.stem || !parsed.name.starts_with(char::is_alphabetic));
    Some(Symbol { id, is_telltale, ..parsed })
}

/// An MD5 sum in base 64, where `9a`, `9b` and `9c` are one digit. Its last digit holds two bits.
fn leading_hash(text: &str) -> Option<&str> {
    let mut rest = text.as_bytes();
    for _ in 1..HASH_DIGITS {
        rest = match rest {
            [b'9', b'a'..=b'c', rest @ ..] => rest,
            [b'0'..=b'8' | b'a'..=b'z' | b'A'..=b'Z', rest @ ..] => rest,
            _ => return None,
        };
    }
    b"AQgw".contains(rest.first()?).then(|| &text[..=text.len() - rest.len()])
}

fn itanium(symbol: &str) -> Option<Symbol<'_>> {
    let parts = Parts::of(symbol).filter(|parts| parts.owner != "std")?;
    if parts.owner.starts_with('_') {
        return None;
    }
    // A clash adds a tag and an id, and static arguments add `_sVALUE`. The mark stays last.
    let is_marked = parts.name.ends_with('_');
    let whole = parts.name.strip_suffix('_').unwrap_or(parts.name);
    let [whole, tag, id] = split_tag(whole, "__", "_u").unwrap_or([whole, "", ""]);
    let (stem, statics) = split_statics(whole, is_marked);
    // The mark may be for the arguments alone.
    let is_plain =
        !is_marked || statics.contains('X') || statics.contains("minus") || statics.contains("dot");
    let (name, stem) = match is_marked.then(|| marked(stem)).flatten() {
        Some(decoded) if !is_plain || operator(stem).is_some() => decoded,
        _ if is_plain => (named(stem)?.name, stem),
        _ => return None,
    };

    let parameters = parts.parameters()?;
    let mut types = parameters.split_inclusive([',', '<']);
    let is_telltale = !tag.is_empty()
        || is_marked && name.len() > 1 && !name.starts_with(char::is_alphabetic)
        || types.any(|name| match name.trim_end_matches([',', '>']) {
            "var<" | "openArray<" => true,
            "int" | "float" | "bool" | "char" => parts.is_raw,
            _ => false,
        });
    Some(Symbol { name, stem, statics, owner: parts.owner, parameters, tag, id, is_telltale })
}
