//! Which namespaces, classes and functions lie inside which.

use gimli::{UnitOffset, UnitRef};

use crate::debuginfo::SectionBytes;

/// For each function, class and namespace inside another, its entry and the other's, by offset.
#[derive(Default)]
pub struct Nesting(Vec<(UnitOffset, UnitOffset)>);

impl Nesting {
    pub fn new(unit: UnitRef<SectionBytes>) -> gimli::Result<Self> {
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

    pub fn around(&self, entry: UnitOffset) -> Option<UnitOffset> {
        Some(self.0[self.0.binary_search_by_key(&entry, |pair| pair.0).ok()?].1)
    }
}
