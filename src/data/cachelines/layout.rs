//! An object's members in order, with the holes and the cache line boundaries between them.

use std::ops::Range;

use super::usage::Usage;
use crate::model::{Layout, Member, TypeId, Types};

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

/// A member that is not divided further, and lies in no array.
pub struct Leaf<'r> {
    pub bytes: Range<u64>,
    /// From the object: `pos.x`.
    pub path: String,
    /// Its own accesses, and those that it has together with other members.
    pub usages: Vec<&'r Usage<'r>>,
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
    pub leaves: Vec<Leaf<'r>>,
    /// Where members start that are aligned to a line, and where their types, if aligned, end.
    pub aligned_at: Vec<u64>,
}

impl<'r> Sheet<'r> {
    /// An array is shown by its element. Only members that are accessed are opened.
    pub fn new(types: &'r Types, layout: Layout, usage: &'r Usage<'r>, line_bytes: u64) -> Self {
        let phase = layout.address.unwrap_or(0) % line_bytes;
        let (rows, leaves, aligned_at) = Default::default();
        let mut sheet = Self { types, line_bytes, phase, line: 0, rows, leaves, aligned_at };
        sheet.add_members(types.element(layout.ty).0, usage, 0, 0, Some(""));
        sheet
    }

    /// `prefix` starts the paths of leaves, and is `None` in an array. The recursion is as deep as
    /// a path, which is bounded.
    fn add_members(
        &mut self,
        ty: TypeId,
        usage: &'r Usage<'r>,
        start: u64,
        depth: usize,
        prefix: Option<&str>,
    ) {
        let (members, mut end_bit) = (self.types.members(ty), 0);
        let groups =
            usage.parts.iter().filter(|(name, _)| members.iter().all(|it| it.name != **name));
        let mut groups: Vec<_> = groups.collect();
        for member in members {
            let bits = bits_of(member);
            self.add_gap(depth, start, end_bit..bits.start, "hole");
            end_bit = end_bit.max(bits.end);
            let (offset, own) =
                (start.saturating_add(member.offset), usage.parts.get(&*member.name));
            self.add_boundary(depth, offset);
            self.rows.push(Row::Field { depth, offset, member, usage: own });

            let (element, levels) = self.types.element(member.ty);
            let path = prefix.map(|prefix| format!("{prefix}{}", member.name));
            let is_opened = own.is_some_and(|own| !own.parts.is_empty());
            if let Some(own) = own
                && is_opened
            {
                let prefix = if levels == 0 { path.clone().map(|path| path + ".") } else { None };
                self.add_members(element, own, offset, depth + 1, prefix.as_deref());
            }
            let is_in = |group: &str| group.split('|').any(|name| name == member.name);
            let shared =
                usage.parts.iter().filter(|(name, _)| **name != member.name && is_in(name));
            let undivided = if levels > 0 || !is_opened { own } else { None };
            let usages = shared.map(|(_, it)| it).chain(undivided).collect();
            let bytes = offset..offset.saturating_add(member.size);
            if let Some(path) = path {
                self.note_alignment(member, &bytes);
                if member.size != Member::UNBOUNDED && !bytes.is_empty() {
                    self.leaves.push(Leaf { bytes, path, usages });
                }
            }
            let ending_here =
                groups.extract_if(.., |(name, _)| name.rsplit('|').next() == Some(&member.name));
            self.rows.extend(ending_here.map(|(name, usage)| Row::Together { depth, name, usage }));
        }
        if !members.is_empty() {
            let padding = end_bit..self.types[ty].size.saturating_mul(8);
            self.add_gap(depth, start, padding, "of padding");
        }
        self.rows.extend(groups.into_iter().map(|(name, usage)| Row::Together {
            depth,
            name,
            usage,
        }));
    }

    /// An alignment for the usual line keeps members apart on purpose whatever the line is here.
    fn note_alignment(&mut self, member: &Member, bytes: &Range<u64>) {
        let line_bytes = self.line_bytes.min(super::DEFAULT_LINE_BYTES);
        if member.alignment >= line_bytes {
            self.aligned_at.push(bytes.start);
        }
        if self.types[member.ty].alignment >= line_bytes {
            self.aligned_at.push(bytes.end);
        }
    }

    /// `gap` is in bits, in a record that begins at byte `start`.
    fn add_gap(&mut self, depth: usize, start: u64, gap: Range<u64>, what: &str) {
        let bits = gap.end.saturating_sub(gap.start);
        let text = match (bits, bits % 8) {
            (0, _) => return,
            (_, 0) => format!("({} {what})", super::counted(bits / 8, "byte")),
            _ => format!("({} {what})", super::counted(bits, "bit")),
        };
        self.add_boundary(depth, start.saturating_add(gap.start / 8));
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

    pub fn line_of(&self, offset: u64) -> u64 {
        offset.saturating_add(self.phase) / self.line_bytes
    }
}

fn bits_of(member: &Member) -> Range<u64> {
    let (first, count) = member.bits.unwrap_or((0, member.size.saturating_mul(8)));
    let start = member.offset.saturating_mul(8).saturating_add(first.into());
    start..start.saturating_add(count)
}
