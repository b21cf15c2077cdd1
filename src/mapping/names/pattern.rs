//! A regular expression in a mapping file.

use regex_automata::PatternID;
use regex_automata::meta::Regex;
use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{Hir, Look};
use serde::Deserialize;

/// Few names start with a given prefix of this length.
const TELLING_BYTES: usize = 3;

/// It must match a whole name.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    regex: Regex,
    /// Every match starts with this, which rules most names out before the expression is run.
    prefix: Box<[u8]>,
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let fault = |error: &dyn std::fmt::Display| {
            let error = error.to_string();
            let cause = error.rsplit("error: ").next().unwrap_or_default();
            format!("`{text}` is not a regular expression: {cause}")
        };
        let syntax = regex_syntax::parse(&text).map_err(|error| fault(&error))?;
        let prefixes = Extractor::new().extract(&syntax);
        let prefix: Box<[u8]> = prefixes.longest_common_prefix().unwrap_or_default().into();
        let whole = Hir::concat(vec![Hir::look(Look::Start), syntax, Hir::look(Look::End)]);
        // The tables of the quick engines take 400 kB for each `\w`, and a file may have thousands.
        // Only a pattern that is run on most names gets one of them.
        let engines =
            Regex::config().onepass(false).dfa(false).hybrid(prefix.len() < TELLING_BYTES);
        let regex = Regex::builder().configure(engines).build_from_hir(&whole);
        Ok(Self { regex: regex.map_err(|error| fault(&error))?, prefix })
    }
}

impl Pattern {
    #[inline]
    pub fn matches(&self, name: &str) -> bool {
        name.as_bytes().starts_with(&self.prefix) && self.regex.is_match(name)
    }

    /// A template with each `$1` or `${group}` replaced by that part of a name that matches.
    pub fn expand(&self, name: &str, template: &str) -> String {
        let mut groups = self.regex.create_captures();
        self.regex.captures(name, &mut groups);
        groups.interpolate_string(name, template)
    }

    /// A group that a template refers to and the pattern lacks. It would silently expand to nothing.
    pub fn unknown_group<'a>(&self, template: &'a str) -> Option<&'a str> {
        let references = template.split("$$").flat_map(|piece| piece.split('$').skip(1));
        let mut groups = references.filter_map(|rest| match rest.strip_prefix('{') {
            Some(braced) => Some(braced.split_once('}')?.0),
            None => rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next(),
        });
        let known = self.regex.group_info();
        groups.find(|group| match group.parse::<usize>() {
            Ok(index) => index >= known.group_len(PatternID::ZERO),
            Err(_) => !group.is_empty() && known.to_index(PatternID::ZERO, group).is_none(),
        })
    }
}
