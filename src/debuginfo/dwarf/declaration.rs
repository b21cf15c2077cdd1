//! What a function is called and where it was written.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use gimli::{DwTag, UnitOffset};

use super::scopes::{file_index, line_number};
use super::units::{Die, Unit};

/// References and enclosing scopes are followed this far, since damaged ones may form a loop.
const MAX_STEPS: usize = 64;

/// A function as its source declares it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    /// The linkage name or, without one, the name within its namespaces and classes.
    pub symbol: String,
    /// Empty if not known.
    pub file: Arc<str>,
    /// 0 if not known.
    pub line: u32,
}

/// The declarations met so far. A function is usually inlined many times.
#[derive(Default)]
pub struct Declarations(HashMap<Die, Option<Arc<Declaration>>>);

impl Declarations {
    /// The declaration behind the entry of a function or of an inlined copy.
    pub fn of(&mut self, unit: Unit, entry: UnitOffset) -> Option<Arc<Declaration>> {
        let known = self.0.entry(unit.die(entry));
        known.or_insert_with(|| Facts::gather(unit, entry)?.declaration().map(Arc::new)).clone()
    }
}

/// The attributes of an entry, completed by those of the entries that it refers to.
struct Facts<'u, 'a> {
    tag: DwTag,
    linkage_name: Option<Cow<'a, str>>,
    name: Option<Cow<'a, str>>,
    file: Option<Arc<str>>,
    line: Option<u32>,
    /// The last of the entries, which stands inside its namespace or class.
    home: (Unit<'u, 'a>, UnitOffset),
}

impl<'u, 'a> Facts<'u, 'a> {
    fn gather(unit: Unit<'u, 'a>, offset: UnitOffset) -> Option<Self> {
        let (linkage_name, name, file, line) = Default::default();
        let mut facts =
            Self { tag: gimli::DW_TAG_null, linkage_name, name, file, line, home: (unit, offset) };
        for _ in 0..MAX_STEPS {
            let (unit, offset) = facts.home;
            let entry = unit.gimli().entry(offset).ok()?;
            let text = |name| {
                Some(unit.gimli().attr_string(entry.attr_value(name)?).ok()?.to_string_lossy())
            };
            facts.tag = entry.tag;
            facts.linkage_name = (facts.linkage_name.or_else(|| text(gimli::DW_AT_linkage_name)))
                .or_else(|| text(gimli::DW_AT_MIPS_linkage_name));
            facts.name = facts.name.or_else(|| text(gimli::DW_AT_name));
            facts.line =
                facts.line.or_else(|| line_number(entry.attr_value(gimli::DW_AT_decl_line)?));
            facts.file = facts.file.or_else(|| {
                let index = file_index(entry.attr_value(gimli::DW_AT_decl_file)?);
                Some(unit.file_path(index))
            });
            let reference = (entry.attr_value(gimli::DW_AT_abstract_origin))
                .or_else(|| entry.attr_value(gimli::DW_AT_specification));
            let Some(reference) = reference else { return Some(facts) };
            let die = unit.follow(reference)?;
            facts.home = (unit.units.of(die), die.offset);
        }
        None
    }

    fn declaration(self) -> Option<Declaration> {
        let symbol = match &self.linkage_name {
            Some(name) => name.to_string(),
            None => self.qualified_name()?,
        };
        let Self { file, line, .. } = self.closure_type().unwrap_or(self);
        Some(Declaration { symbol, file: file.unwrap_or_default(), line: line.unwrap_or(0) })
    }

    /// GCC gives a lambda no place, and its type one. That alone tells a function's lambdas apart.
    fn closure_type(&self) -> Option<Self> {
        if self.line.is_some() || !self.name.as_ref()?.starts_with("operator()") {
            return None;
        }
        let (unit, entry) = self.home;
        Self::gather(unit, unit.nesting().around(entry)?)
    }

    fn qualified_name(&self) -> Option<String> {
        let mut names = vec![self.name.clone()?];
        let mut home = self.home;
        while names.len() < MAX_STEPS
            && let Some(outer) = home.0.nesting().around(home.1)
        {
            let outer = Self::gather(home.0, outer)?;
            names.push(outer.name.unwrap_or(Cow::Borrowed(match outer.tag {
                gimli::DW_TAG_namespace => "(anonymous namespace)",
                _ if names.last().is_some_and(|it| it.starts_with("operator()")) => "{lambda}",
                _ => "{unnamed type}",
            })));
            home = outer.home;
        }
        names.reverse();
        Some(names.join("::"))
    }
}
