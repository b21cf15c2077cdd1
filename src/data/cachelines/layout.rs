//! An object's members in order, with the holes and the cache line boundaries between them.

use std::ops::Range;

use super::usage::Usage;
use crate::model::{Layout, Member, TypeId, Types};

/// A field is hot if it has at least this fraction of the hottest field's accesses.
const HOT: i64 = 10;

/// One line of an object's table.
pub enum Row<'r> {
    Field {
        depth: usize,
        /// From the start of the object. In an array, that of the first element.
        offset: u64,
        member: &'r Member,
        usage: Option<&'r Usage<'r>>,
    },
    /// Accesses that belong to several members, or to none.
    Together {
        depth: usize,
        name: &'r str,
        usage: &'r Usage<'r>,
    },
    Remark {
        depth: usize,
        text: String,
    },
}

/// An object laid over cache lines.
pub struct Sheet<'r> {
    types: &'r Types,
    line_bytes: u64,
    /// How far into a line the object starts.
    pub phase: u64,
    /// The line that the latest row starts in.
    line: u64,
    pub rows: Vec<Row<'r>>,
    /// The accessed members that are not divided further: bytes, name and weight.
    leaves: Vec<(Range<u64>, &'r str, i64)>,
}

impl<'r> Sheet<'r> {
    /// An array is shown by its element. Only members that are accessed are opened.
    pub fn new(types: &'r Types, layout: Layout, usage: &'r Usage<'r>, line_bytes: u64) -> Self {
        let phase = layout.address.unwrap_or(0) % line_bytes;
        let mut sheet =
            Self { types, line_bytes, phase, line: 0, rows: Vec::new(), leaves: Vec::new() };
        sheet.add_members(types.element(layout.ty).0, usage, 0, 0, false);
        sheet
    }

    /// The hot fields, their bytes and the lines that they touch, if fewer lines would hold them.
    pub fn spread(&self) -> Option<(Vec<&'r str>, u64, u64)> {
        let hottest = self.leaves.iter().map(|leaf| leaf.2).max()?;
        let mut hot: Vec<_> =
            self.leaves.iter().filter(|leaf| leaf.2 > 0 && leaf.2 >= hottest / HOT).collect();
        hot.sort_by_key(|leaf| leaf.0.start);
        let bytes = covered(hot.iter().map(|leaf| leaf.0.clone()));
        let lines =
            covered(hot.iter().map(|(it, ..)| {
                self.line_of(it.start)..self.line_of(it.end - 1).saturating_add(1)
            }));
        let names = hot.iter().map(|leaf| leaf.1).collect();
        (hot.len() > 1 && lines > bytes.div_ceil(self.line_bytes)).then_some((names, bytes, lines))
    }

    /// The recursion is as deep as a path, which is bounded.
    fn add_members(
        &mut self,
        ty: TypeId,
        usage: &'r Usage<'r>,
        start: u64,
        depth: usize,
        in_array: bool,
    ) {
        let (members, mut end_bit) = (self.types.members(ty), 0);
        let groups =
            usage.parts.iter().filter(|(name, _)| members.iter().all(|it| it.name != **name));
        let mut groups: Vec<_> = groups.collect();
        for member in members {
            let bits = bits_of(member);
            self.add_gap(depth, bits.start.saturating_sub(end_bit), "hole");
            end_bit = end_bit.max(bits.end);
            let (offset, own) =
                (start.saturating_add(member.offset), usage.parts.get(&*member.name));
            self.add_boundary(depth, offset);
            self.rows.push(Row::Field { depth, offset, member, usage: own });

            let (element, levels) = self.types.element(member.ty);
            if let Some(own) = own.filter(|own| !own.parts.is_empty()) {
                self.add_members(element, own, offset, depth + 1, in_array || levels > 0);
            }
            let is_in = |group: &str| group.split('|').any(|name| name == member.name);
            let shared =
                usage.parts.iter().filter(|(name, _)| **name != member.name && is_in(name));
            let undivided = own.filter(|own| levels > 0 || own.parts.is_empty());
            let weight = shared.map(|(_, it)| it).chain(undivided).map(Usage::weight).sum();
            if !in_array && (1..Member::UNBOUNDED).contains(&member.size) && offset < u64::MAX {
                self.leaves.push((
                    offset..offset.saturating_add(member.size),
                    &member.name,
                    weight,
                ));
            }
            let ending_here =
                groups.extract_if(.., |(name, _)| name.rsplit('|').next() == Some(&member.name));
            self.rows.extend(ending_here.map(|(name, usage)| Row::Together { depth, name, usage }));
        }
        if !members.is_empty() {
            self.add_gap(
                depth,
                self.types[ty].size.saturating_mul(8).saturating_sub(end_bit),
                "of padding",
            );
        }
        self.rows.extend(groups.into_iter().map(|(name, usage)| Row::Together {
            depth,
            name,
            usage,
        }));
    }

    fn add_gap(&mut self, depth: usize, bits: u64, what: &str) {
        let text = match (bits, bits % 8) {
            (0, _) => return,
            (_, 0) => format!("({} {what})", super::counted(bits / 8, "byte")),
            _ => format!("({} {what})", super::counted(bits, "bit")),
        };
        self.rows.push(Row::Remark { depth, text });
    }

    fn add_boundary(&mut self, depth: usize, offset: u64) {
        let line = self.line_of(offset);
        if line > self.line {
            self.line = line;
            let start = line * self.line_bytes - self.phase;
            let text = format!("--- cache line {line} starts at offset {start} ---");
            self.rows.push(Row::Remark { depth, text });
        }
    }

    fn line_of(&self, offset: u64) -> u64 {
        offset.saturating_add(self.phase) / self.line_bytes
    }
}

fn bits_of(member: &Member) -> Range<u64> {
    let (first, count) = member.bits.unwrap_or((0, member.size.saturating_mul(8)));
    let start = member.offset.saturating_mul(8).saturating_add(first.into());
    start..start.saturating_add(count)
}

/// The size of the union of ranges that come in order of their starts.
fn covered(ranges: impl Iterator<Item = Range<u64>>) -> u64 {
    let add = |(sum, end): (u64, u64), range: Range<u64>| {
        (sum + range.end.saturating_sub(range.start.max(end)), end.max(range.end))
    };
    ranges.fold((0, 0), add).0
}
