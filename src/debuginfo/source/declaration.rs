//! What a function is called and where it was written.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use gimli::{DwTag, UnitOffset, UnitRef};

use super::scopes::{file_index, line_number};
use super::units::Unit;
use crate::debuginfo::Reader;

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
pub struct Declarations(HashMap<(usize, UnitOffset), Option<Arc<Declaration>>>);

impl Declarations {
    /// The declaration behind the entry of a function or of an inlined copy.
    pub fn of(&mut self, unit: Unit, entry: UnitOffset) -> Option<Arc<Declaration>> {
        let known = self.0.entry((unit.identity(), entry));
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
                Some(unit.files().path(unit, index))
            });
            let reference = (entry.attr_value(gimli::DW_AT_abstract_origin))
                .or_else(|| entry.attr_value(gimli::DW_AT_specification));
            match reference {
                Some(reference) => facts.home = unit.follow(reference)?,
                None => return Some(facts),
            }
        }
        None
    }

    fn declaration(self) -> Option<Declaration> {
        let symbol = match &self.linkage_name {
            Some(name) => name.to_string(),
            None => self.qualified_name()?,
        };
        let file = self.file.unwrap_or_default();
        Some(Declaration { symbol, file, line: self.line.unwrap_or(0) })
    }

    fn qualified_name(&self) -> Option<String> {
        let mut names = vec![self.name.clone()?];
        let mut home = self.home;
        while let Some(outer) = home.0.nesting().around(home.1).filter(|_| names.len() < MAX_STEPS)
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

/// For each function, class and namespace inside another, its entry and the other's, by offset.
#[derive(Default)]
pub struct Nesting(Vec<(UnitOffset, UnitOffset)>);

impl Nesting {
    pub fn new(unit: UnitRef<Reader>) -> gimli::Result<Self> {
        let mut pairs = Vec::new();
        let language = unit.entry(unit.header.root_offset())?.attr_value(gimli::DW_AT_language);
        if let Some(gimli::AttributeValue::Language(
            gimli::DW_LANG_C | gimli::DW_LANG_C89 | gimli::DW_LANG_C99 | gimli::DW_LANG_C11,
        )) = language
        {
            return Ok(Self(pairs));
        }
        let (mut entries, mut open) = (unit.entries_raw(None)?, Vec::new());
        while !entries.is_empty() {
            let (offset, depth) = (entries.next_offset(), entries.next_depth());
            let Some(abbreviation) = entries.read_abbreviation()? else { continue };
            entries.skip_attributes(abbreviation.attributes())?;
            while open.pop_if(|(open_depth, _)| *open_depth >= depth).is_some() {}
            if let gimli::DW_TAG_subprogram
            | gimli::DW_TAG_namespace
            | gimli::DW_TAG_module
            | gimli::DW_TAG_class_type
            | gimli::DW_TAG_structure_type
            | gimli::DW_TAG_union_type = abbreviation.tag()
            {
                pairs.extend(open.last().map(|&(_, outer)| (offset, outer)));
                open.push((depth, offset));
            }
        }
        Ok(Self(pairs))
    }

    fn around(&self, entry: UnitOffset) -> Option<UnitOffset> {
        Some(self.0[self.0.binary_search_by_key(&entry, |pair| pair.0).ok()?].1)
    }
}
