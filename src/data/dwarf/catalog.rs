//! Reading types from DWARF into the model, each when it is first needed.

use foldhash::HashMap;
use gimli::{AttributeValue, DwAt, Endianity, Operation, Reader as _, Section};

use super::entries::{Entries, Entry, MAX_LINKS, is_record};
use crate::data::types::Spot;
use crate::debuginfo::Die;
use crate::model::{Member, Shape, Type, TypeId, Types};

/// The types of one binary.
pub struct Catalog<'a> {
    pub index: Entries<'a>,
    pub types: Types,
    loaded: HashMap<Die, TypeId>,
    /// What each pointer type points to. `void *` points to nothing.
    pointers: HashMap<TypeId, Option<Die>>,
    /// Stands for a type that cannot be read.
    pub unknown: TypeId,
    depth: usize,
}

impl<'a> Catalog<'a> {
    pub fn new(index: Entries<'a>) -> Self {
        let mut types = Types::default();
        let unknown = types.add(Type::default());
        Self {
            index,
            types,
            loaded: HashMap::default(),
            pointers: HashMap::default(),
            unknown,
            depth: 0,
        }
    }

    /// The type of a variable or member, or the one that a function returns.
    pub fn type_of(&mut self, die: Die) -> TypeId {
        self.index.type_of(die).map_or(self.unknown, |ty| self.load(ty))
    }

    /// The distinct types with this name.
    pub fn named(&mut self, name: &str) -> Vec<TypeId> {
        let mut distinct = self.load_distinct(self.index.types_named(name).into_iter().map(Some));
        distinct.retain(|&ty| self.types[ty].size > 0);
        distinct
    }

    /// What the pointer at a spot points to, if all the members that lie there agree on it.
    pub fn pointee(&mut self, spot: Spot) -> Option<TypeId> {
        let [only] = self.pointees(spot)[..] else { return None };
        (self.types[only].size > 0).then_some(only)
    }

    /// The distinct types that the pointers at a spot point to. In a union there may be several.
    pub fn pointees(&mut self, spot: Spot) -> Vec<TypeId> {
        /// Bounds the search through unions of unions.
        const MAX_SPOTS: usize = 256;
        let (mut spots, mut targets) = (vec![spot], Vec::new());
        for _ in 0..MAX_SPOTS {
            let Some(spot) = spots.pop() else { break };
            let spot = self.types.innermost(spot);
            let is_whole = spot.offset == 0 && spot.size == self.types[spot.ty].size;
            if is_whole {
                targets.extend(self.pointers.get(&spot.ty).copied());
            }
            spots.extend(self.types.members_at(spot).map(|(_, inner)| inner));
        }
        if !spots.is_empty() {
            return Vec::new();
        }
        self.load_distinct(targets)
    }

    fn load_distinct(&mut self, dies: impl IntoIterator<Item = Option<Die>>) -> Vec<TypeId> {
        let mut distinct = Vec::new();
        for die in dies {
            let ty = die.map_or(self.unknown, |die| self.load(die));
            if !distinct.iter().any(|&known| self.types.are_alike(known, ty)) {
                distinct.push(ty);
            }
        }
        distinct
    }

    fn load(&mut self, die: Die) -> TypeId {
        if let Some(&ty) = self.loaded.get(&die) {
            return ty;
        }
        if self.depth == 2 * MAX_LINKS {
            return self.unknown;
        }
        // A type that contains itself meets this entry.
        self.loaded.insert(die, self.unknown);
        self.depth += 1;
        let ty = self.read(die).unwrap_or(self.unknown);
        self.depth -= 1;
        self.loaded.insert(die, ty);
        ty
    }

    fn read(&mut self, die: Die) -> Option<TypeId> {
        let entry = self.index.entry(die)?;
        if let Some(definition) = self.index.link(die, &entry, gimli::DW_AT_signature) {
            return Some(self.load(definition));
        }
        let size = number(&entry, gimli::DW_AT_byte_size);
        let (size, shape) = match entry.tag() {
            gimli::DW_TAG_typedef => return Some(self.read_typedef(die)),
            tag if is_qualifier(tag) => return Some(self.type_of(die)),
            gimli::DW_TAG_array_type => return Some(self.read_array(die)),
            tag if is_pointer(tag) => {
                let size = size.unwrap_or(self.index.unit(die).encoding().address_size.into());
                let ty = self.types.add(Type { name: self.spell(die), size, ..Type::default() });
                self.pointers.insert(ty, self.index.type_of(die));
                return Some(ty);
            }
            tag if is_record(tag) && entry.has_attr(gimli::DW_AT_declaration) => {
                let definitions = self.named(&self.index.qualified_name(die)?);
                return (definitions.len() == 1).then(|| definitions[0]);
            }
            tag if is_record(tag) => (size?, Shape::Record(self.read_members(die))),
            // A pointer to a member function has no size of its own.
            gimli::DW_TAG_ptr_to_member_type => {
                let target = self.index.entry(self.index.type_of(die)?)?;
                let words = if target.tag() == gimli::DW_TAG_subroutine_type { 2 } else { 1 };
                (words * u64::from(self.index.unit(die).encoding().address_size), Shape::Scalar)
            }
            _ => (size?, Shape::Scalar),
        };
        let mut alignment = number(&entry, gimli::DW_AT_alignment).unwrap_or(0);
        if let Shape::Record(members) = &shape {
            alignment = members.iter().map(|member| member.alignment).fold(alignment, u64::max);
        }
        Some(self.types.add(Type { name: self.spell(die), size, alignment, shape }))
    }

    /// A typedef names a struct that has no name of its own, and is otherwise looked through.
    fn read_typedef(&mut self, die: Die) -> TypeId {
        let ty = self.type_of(die);
        match self.index.qualified_name(die) {
            Some(name) if self.types[ty].name == ANONYMOUS => {
                self.types.add(Type { name, ..self.types[ty].clone() })
            }
            _ => ty,
        }
    }

    fn read_array(&mut self, die: Die) -> TypeId {
        let mut ty = self.type_of(die);
        let (element_name, mut brackets) = (self.types[ty].name.clone(), String::new());
        for length in self.lengths(die).into_iter().rev() {
            brackets.insert_str(0, &bracketed(length));
            let size = self.types[ty].size.saturating_mul(length);
            let name = format!("{element_name}{brackets}");
            let alignment = self.types[ty].alignment;
            ty = self.types.add(Type { name, size, alignment, shape: Shape::Array(ty) });
        }
        ty
    }

    /// An array's length in each dimension, or 0 where it is not a constant.
    fn lengths(&self, array: Die) -> Vec<u64> {
        let length = |range: &Entry| {
            let last = || number(range, gimli::DW_AT_upper_bound)?.checked_add(1);
            let first = number(range, gimli::DW_AT_lower_bound).unwrap_or(0);
            number(range, gimli::DW_AT_count).or_else(|| last()?.checked_sub(first)).unwrap_or(0)
        };
        let children = self.index.children(array);
        let ranges = children.iter().filter(|child| child.tag() == gimli::DW_TAG_subrange_type);
        ranges.take(MAX_LINKS).map(length).collect()
    }

    fn read_members(&mut self, record: Die) -> Vec<Member> {
        let (mut members, mut groups) = (Vec::new(), vec![record]);
        while let Some(group) = groups.pop() {
            for entry in self.index.children(group) {
                let die = record.beside(&entry);
                match entry.tag() {
                    gimli::DW_TAG_variant_part | gimli::DW_TAG_variant => groups.push(die),
                    _ if entry.has_attr(gimli::DW_AT_declaration) => {}
                    gimli::DW_TAG_member | gimli::DW_TAG_inheritance => {
                        members.extend(self.read_member(die, &entry).unwrap_or_default());
                    }
                    _ => {}
                }
            }
        }
        members.sort_by_key(|member| (member.offset, member.bits));
        // Before C99, a flexible array was declared with one element.
        if let Some(last) = members.last_mut()
            && (last.size == 0 || last.type_name.ends_with("[1]"))
            && matches!(self.types[last.ty].shape, Shape::Array(_))
        {
            last.size = Member::UNBOUNDED;
        }
        members
    }

    /// A member, or those of an anonymous struct or union. A virtual base has no fixed place.
    fn read_member(&mut self, die: Die, entry: &Entry<'a>) -> Option<Vec<Member>> {
        let (ty, type_name) = (self.type_of(die), self.spell(self.index.type_of(die)?));
        let (offset, size) = (self.member_offset(die, entry)?, self.types[ty].size);
        let alignment = self.declared_alignment(die).max(self.types[ty].alignment);
        let mut member =
            Member { name: String::new(), type_name, ty, offset, size, bits: None, alignment };
        match self.index.name(die, entry) {
            Some(name) => member.name = name,
            None if entry.tag() == gimli::DW_TAG_inheritance => {
                // The derived class may use its base's trailing padding.
                let used = self.types.members(ty).iter().map(Member::end).max().unwrap_or(0);
                (member.name, member.size) = (member.type_name.clone(), size.min(used));
            }
            None if entry.has_attr(gimli::DW_AT_artificial) => member.name = "[tag]".to_owned(),
            None => {
                let shifted = |inner: &Member| Member {
                    offset: offset.saturating_add(inner.offset),
                    alignment: inner.alignment.max(if inner.offset == 0 { alignment } else { 0 }),
                    ..inner.clone()
                };
                return Some(self.types.members(ty).iter().map(shifted).collect());
            }
        }
        if let Some(count) = number(entry, gimli::DW_AT_bit_size) {
            let first = self.first_bit(die, entry, &member, count)?;
            member.offset = first / 8;
            member.size = (first % 8).saturating_add(count).div_ceil(8);
            member.bits = Some(((first % 8) as u8, count));
        }
        Some(vec![member])
    }

    /// The alignment that is written on a member, or on a typedef that it is declared with.
    fn declared_alignment(&self, member: Die) -> u64 {
        let declarations = std::iter::successors(Some(member), |&die| self.index.type_of(die));
        let entries = declarations.take(MAX_LINKS).map_while(|die| self.index.entry(die));
        let entries = entries.take_while(|entry| !is_pointer(entry.tag()));
        entries.filter_map(|entry| number(&entry, gimli::DW_AT_alignment)).max().unwrap_or(0)
    }

    fn member_offset(&self, die: Die, entry: &Entry<'a>) -> Option<u64> {
        let Some(location) = entry.attr_value(gimli::DW_AT_data_member_location) else {
            return Some(0);
        };
        location.udata_value().or_else(|| {
            let encoding = self.index.unit(die).encoding();
            match location.exprloc_value()?.operations(encoding).next().ok()?? {
                Operation::PlusConstant { value } => Some(value),
                _ => None,
            }
        })
    }

    /// Where a bitfield starts in its record. Before DWARF 4 that was counted from the most
    /// significant bit of its storage unit.
    fn first_bit(&self, die: Die, entry: &Entry<'a>, member: &Member, count: u64) -> Option<u64> {
        let Some(from_top) = entry.attr_value(gimli::DW_AT_bit_offset) else {
            return number(entry, gimli::DW_AT_data_bit_offset).or(member.offset.checked_mul(8));
        };
        let from_top = match from_top {
            AttributeValue::Sdata(signed) => i128::from(signed),
            unsigned => unsigned.udata_value()?.into(),
        };
        let unit = i128::from(number(entry, gimli::DW_AT_byte_size).unwrap_or(member.size)) * 8;
        let endian = self.index.unit(die).dwarf.debug_info.reader().endian();
        let in_unit =
            if endian.is_big_endian() { from_top } else { unit - from_top - i128::from(count) };
        u64::try_from(i128::from(member.offset) * 8 + in_unit).ok()
    }

    /// A type as a declaration would name it, less its qualifiers.
    fn spell(&self, die: Die) -> String {
        let (mut next, mut suffix) = (Some(die), String::new());
        for _ in 0..MAX_LINKS {
            let Some((die, entry)) = next.and_then(|die| Some((die, self.index.entry(die)?)))
            else {
                break;
            };
            let name = self.index.qualified_name(die).or_else(|| self.index.name(die, &entry));
            match (name, entry.tag()) {
                (Some(name), _) => return name + &suffix,
                (_, gimli::DW_TAG_pointer_type) if suffix.starts_with(" *") => {
                    suffix.insert(1, '*')
                }
                (_, gimli::DW_TAG_pointer_type) => suffix.insert_str(0, " *"),
                (_, tag) if is_pointer(tag) => suffix.insert_str(0, " &"),
                (_, gimli::DW_TAG_array_type) => {
                    suffix.insert_str(
                        0,
                        &self.lengths(die).into_iter().map(bracketed).collect::<String>(),
                    );
                }
                (_, gimli::DW_TAG_subroutine_type) => return format!("function{suffix}"),
                (_, tag) if is_qualifier(tag) => {}
                _ if entry.has_attr(gimli::DW_AT_signature) => {}
                _ => return format!("{ANONYMOUS}{suffix}"),
            }
            next = self.index.link(die, &entry, gimli::DW_AT_signature).or(self.index.type_of(die));
        }
        format!("void{suffix}")
    }
}

const ANONYMOUS: &str = "{anonymous}";

fn bracketed(length: u64) -> String {
    if length == 0 { "[]".to_owned() } else { format!("[{length}]") }
}

fn number(entry: &Entry, name: DwAt) -> Option<u64> {
    entry.attr_value(name)?.udata_value()
}

fn is_qualifier(tag: gimli::DwTag) -> bool {
    use gimli::{
        DW_TAG_atomic_type, DW_TAG_const_type, DW_TAG_restrict_type, DW_TAG_volatile_type,
    };
    [DW_TAG_const_type, DW_TAG_volatile_type, DW_TAG_restrict_type, DW_TAG_atomic_type]
        .contains(&tag)
}

fn is_pointer(tag: gimli::DwTag) -> bool {
    use gimli::{DW_TAG_pointer_type, DW_TAG_reference_type, DW_TAG_rvalue_reference_type};
    [DW_TAG_pointer_type, DW_TAG_reference_type, DW_TAG_rvalue_reference_type].contains(&tag)
}
