//! symconv's own mapping file. `docs/mapping-file.md` defines it.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use foldhash::HashMap;
use rangemap::RangeInclusiveMap;
use serde::de::{Error as _, IgnoredAny};
use serde::{Deserialize, Deserializer};

use crate::error::Result;
use crate::io::parsers::json_error;
use crate::mapping::names::name::SourceLine;
use crate::mapping::names::paths::is_suffix;
use crate::mapping::names::pattern::Pattern;
use crate::paths::file_name;

const VERSION: u64 = 1;

/// The rules of one file, ready for look-up.
pub struct Rules {
    pub path: PathBuf,
    by_symbol: HashMap<String, Target>,
    patterns: Vec<(Pattern, Target)>,
    lines: Vec<LineRule>,
    /// By the name of the generated file, the path in each rule and the rule for each line.
    ranges: HashMap<String, BTreeMap<String, RangeInclusiveMap<u32, usize>>>,
    pub prefixes: Vec<(String, String)>,
    has_matched: Cell<bool>,
}

/// What a function is to be called, and where it is declared.
#[derive(Clone)]
pub struct Target {
    pub name: Option<String>,
    pub declared: Option<SourceLine>,
}

impl Rules {
    pub fn read(path: &Path, text: &[u8]) -> Result<Self> {
        // The version comes first, so that a later one is not blamed for its new fields.
        serde_json::from_slice::<Header>(text).map_err(json_error)?;
        let document: Document = serde_json::from_slice(text).map_err(json_error)?;

        let (mut by_symbol, mut patterns) = (HashMap::default(), Vec::new());
        for Checked(FunctionRule { symbol, pattern, name, file, line, .. }) in document.functions {
            let declared =
                file.map(|file| SourceLine { file, line: line.map_or(0, NonZeroU32::get) });
            let target = Target { name, declared };
            match pattern {
                Some(pattern) => patterns.push((pattern, target)),
                None => _ = by_symbol.entry(symbol.unwrap_or_default()).or_insert(target),
            }
        }
        let lines: Vec<_> = document.lines.into_iter().map(|Checked(rule)| rule).collect();
        let mut ranges = HashMap::<_, BTreeMap<_, RangeInclusiveMap<_, _>>>::default();
        // Backwards, so that an earlier rule covers a later one.
        for (index, LineRule { generated, first, last, .. }) in lines.iter().enumerate().rev() {
            let paths = ranges.entry(file_name(generated).to_owned()).or_default();
            paths
                .entry(generated.clone())
                .or_default()
                .insert(first.get()..=last.unwrap_or(*first).get(), index);
        }
        let prefixes =
            document.paths.into_iter().map(|Checked(rule)| (rule.from, rule.to)).collect();
        Ok(Self {
            path: path.into(),
            by_symbol,
            patterns,
            lines,
            ranges,
            prefixes,
            has_matched: false.into(),
        })
    }

    /// The first rule for any of a function's spellings, with exact ones before patterns.
    pub fn function(&self, spellings: &[&str]) -> Option<Target> {
        self.find_function(spellings).inspect(|_| self.has_matched.set(true))
    }

    pub fn is_used(&self) -> bool {
        self.has_matched.get() || !self.prefixes.is_empty()
    }

    fn find_function(&self, spellings: &[&str]) -> Option<Target> {
        if let Some(target) = spellings.iter().find_map(|spelling| self.by_symbol.get(*spelling)) {
            return Some(target.clone());
        }
        self.patterns.iter().find_map(|(pattern, Target { name, declared })| {
            let spelling = spellings.iter().find(|spelling| pattern.matches(spelling))?;
            let expand = |template: &String| pattern.expand(spelling, template);
            let declared =
                declared.as_ref().map(|place| SourceLine { file: expand(&place.file), ..*place });
            let name = name.as_ref().map(expand).filter(|name| !name.is_empty());
            Some(Target { name, declared })
        })
    }

    pub fn has_lines(&self) -> bool {
        !self.ranges.is_empty()
    }

    /// The source of a generated line, by the first rule that covers it.
    pub fn origin(&self, generated: &str, line: u32) -> Option<(&str, u32)> {
        let paths = self.ranges.get(file_name(generated))?.iter();
        let paths =
            paths.filter(|(path, _)| is_suffix(path, generated) || is_suffix(generated, path));
        let rule = &self.lines[*paths.filter_map(|(_, rules)| rules.get(&line)).min()?];
        self.has_matched.set(true);
        let offset = if rule.advance { line - rule.first.get() } else { 0 };
        Some((&rule.file, rule.line.get().saturating_add(offset)))
    }
}

pub fn detect(text: &[u8]) -> bool {
    text.trim_ascii_start().starts_with(b"{") && has_version(text)
}

pub fn has_version(text: &[u8]) -> bool {
    text.contains_str("\"symconv_mapping\"")
}

#[derive(Deserialize)]
struct Header {
    #[serde(rename = "symconv_mapping", deserialize_with = "known_version")]
    _version: (),
}

fn known_version<'de, D: Deserializer<'de>>(input: D) -> Result<(), D::Error> {
    match u64::deserialize(input)? {
        VERSION => Ok(()),
        other => Err(D::Error::custom(format!(
            "this symconv reads version {VERSION} of the mapping file, not version {other}"
        ))),
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Document {
    #[serde(rename = "symconv_mapping")]
    _version: IgnoredAny,
    #[serde(rename = "comment")]
    _comment: IgnoredAny,
    functions: Vec<Checked<FunctionRule>>,
    lines: Vec<Checked<LineRule>>,
    paths: Vec<Checked<PathRule>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct FunctionRule {
    symbol: Option<String>,
    pattern: Option<Pattern>,
    name: Option<String>,
    file: Option<String>,
    line: Option<NonZeroU32>,
    #[serde(rename = "comment")]
    _comment: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LineRule {
    generated: String,
    first: NonZeroU32,
    last: Option<NonZeroU32>,
    file: String,
    line: NonZeroU32,
    #[serde(default)]
    advance: bool,
    #[serde(default, rename = "comment")]
    _comment: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PathRule {
    from: String,
    to: String,
    #[serde(default, rename = "comment")]
    _comment: IgnoredAny,
}

/// A rule whose fields can be at odds with each other.
trait Rule {
    fn fault(&self) -> Option<Cow<'static, str>>;
}

/// A rule that was checked while it was read, so that an error has its line.
struct Checked<T>(T);

impl<'de, T: Rule + Deserialize<'de>> Deserialize<'de> for Checked<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(CheckedVisitor(std::marker::PhantomData))
    }
}

struct CheckedVisitor<T>(std::marker::PhantomData<T>);

impl<'de, T: Rule + Deserialize<'de>> serde::de::Visitor<'de> for CheckedVisitor<T> {
    type Value = Checked<T>;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a rule in braces")
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(self, fields: A) -> Result<Checked<T>, A::Error> {
        let rule = T::deserialize(serde::de::value::MapAccessDeserializer::new(fields))?;
        rule.fault().map_or(Ok(Checked(rule)), |fault| Err(A::Error::custom(fault)))
    }
}

impl Rule for FunctionRule {
    fn fault(&self) -> Option<Cow<'static, str>> {
        let mut texts = self.name.iter().chain(&self.file);
        Some(match self {
            _ if self.symbol.is_some() == self.pattern.is_some() => {
                "a function needs either `symbol` or `pattern`".into()
            }
            Self { line: Some(_), file: None, .. } => "`line` needs `file`".into(),
            Self { name: None, file: None, .. } => "a function needs `name` or `file`".into(),
            _ if texts.clone().any(String::is_empty) => "`name` and `file` cannot be empty".into(),
            _ => {
                let pattern = self.pattern.as_ref()?;
                let group = texts.find_map(|template| pattern.unknown_group(template))?;
                format!(
                    "the pattern has no group `{group}`; write `${{1}}` before a letter, \
                     digit or `_`, and `$$` for `$`"
                )
                .into()
            }
        })
    }
}

impl Rule for LineRule {
    fn fault(&self) -> Option<Cow<'static, str>> {
        let is_reversed = self.last.is_some_and(|last| last < self.first);
        is_reversed.then(|| "`last` is before `first`".into())
    }
}

impl Rule for PathRule {
    fn fault(&self) -> Option<Cow<'static, str>> {
        self.from.is_empty().then(|| "`from` cannot be empty".into())
    }
}
