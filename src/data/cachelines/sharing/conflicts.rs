//! Telling false sharing from true sharing and from setting up, among the accesses to some fields.

use std::collections::{BTreeMap, BTreeSet};

use crate::data::cachelines::usage::{MINOR, NEGLIGIBLE};
use crate::model::{Cost, Guard, MAIN_THREAD, Reach, ThreadAccess};

/// Why two threads may never use a line at the same time. Callgrind records no times.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Doubts {
    /// A function may serve the main thread both for setting up and later.
    pub is_with_main_thread: bool,
    pub is_under_locks: bool,
}

pub struct Conflicts<'p> {
    pub doubts: Doubts,
    pub accesses: Vec<&'p ThreadAccess>,
}

/// The accesses that start at one byte.
struct Field {
    start: u64,
    /// Where the shortest of them ends.
    end: u64,
    threads: BTreeMap<i64, Use>,
    most_writes: Cost,
}

/// What one thread does to one field.
#[derive(Clone, Copy, Default)]
struct Use {
    accesses: Cost,
    writes: Cost,
    is_locked: bool,
    is_inferred: bool,
}

/// A thread at a field.
#[derive(Clone, Copy)]
struct Party<'f> {
    field: &'f Field,
    thread: i64,
}

/// The conflicts with the fewest doubts among accesses, each given with the byte that it starts at.
pub fn find<'p>(
    mut accesses: Vec<(u64, &'p ThreadAccess)>,
    may_share_line: impl Fn(u64, u64) -> bool,
) -> Option<Conflicts<'p>> {
    if accesses.iter().all(|it| it.1.thread == accesses[0].1.thread) {
        return None;
    }
    accesses.sort_by_key(|it| it.0);
    let fields: Vec<_> = accesses.chunk_by(|one, other| one.0 == other.0).map(Field::new).collect();
    let mut found = BTreeMap::<Doubts, BTreeSet<_>>::new();
    for written in fields.iter().filter(|field| field.most_writes > 0) {
        let near: Vec<_> =
            fields.iter().filter(|it| may_share_line(it.start, written.start)).collect();
        let beside = near.iter().filter(|it| it.end <= written.start || written.end <= it.start);
        for victim in beside.flat_map(|field| field.parties()) {
            for writer in written.parties().filter(Party::is_writer) {
                if let Some(doubts) = conflict(writer, victim, &near) {
                    let roles =
                        [writer, victim].map(|it| (it.field.start, it.thread, it.is_writer()));
                    found.entry(doubts).or_default().extend(roles);
                }
            }
        }
    }
    let (doubts, roles) = found.pop_first()?;
    accesses.retain(|(start, it)| roles.contains(&(*start, it.thread, it.touch.is_write)));
    Some(Conflicts { doubts, accesses: accesses.into_iter().map(|it| it.1).collect() })
}

/// Whether writes to one field keep taking its line from a thread that needs it for another.
fn conflict(writer: Party, victim: Party, near: &[&Field]) -> Option<Doubts> {
    let (writes, accesses) = (writer.usage().writes, victim.usage().accesses);
    // The line moves no more often than the rarer of the two.
    let moves = writes.min(accesses);
    if writer.thread == victim.thread || moves < writes.max(accesses) / NEGLIGIBLE {
        return None;
    }
    let (victim_there, writer_here) = (victim.at(writer.field), writer.at(victim.field));
    let needs_both = victim_there.usage().accesses > accesses / MINOR;
    let is_under_locks = writer.usage().is_locked && victim.usage().is_locked;
    // Two writers that watch each other's fields, as in a ring buffer, do gain from a line each.
    let has_two_writers = victim.is_writer() && !is_under_locks;
    if victim_there.is_writer() || writer_here.is_writer() || (needs_both && !has_two_writers) {
        return None;
    }
    let is_truly_shared = |field: &&Field| {
        let (one, other) = (writer.at(field).usage(), victim.at(field).usage());
        let is_third = ![writer.field.start, victim.field.start].contains(&field.start);
        is_third && one.writes.min(other.accesses).max(other.writes.min(one.accesses)) > moves / 2
    };
    if near.iter().any(is_truly_shared) {
        return None;
    }
    let is_with_main_thread =
        writer.usage().is_inferred && [writer.thread, victim.thread].contains(&MAIN_THREAD);
    Some(Doubts { is_with_main_thread, is_under_locks })
}

impl Field {
    fn new(accesses: &[(u64, &ThreadAccess)]) -> Self {
        let mut threads = BTreeMap::<_, Use>::new();
        for (_, ThreadAccess { thread, touch, .. }) in accesses {
            let usage = threads.entry(*thread).or_default();
            usage.accesses = usage.accesses.saturating_add(touch.count);
            if touch.is_write {
                usage.writes = usage.writes.saturating_add(touch.count);
            }
            usage.is_locked |= touch.guard == Guard::Lock;
            usage.is_inferred |= !matches!(touch.reach, Reach::Recorded(_));
        }
        let (start, size) = (accesses[0].0, accesses.iter().map(|it| it.1.touch.size).min());
        let most_writes = threads.values().map(|usage| usage.writes).max().unwrap_or(0);
        Self { start, end: start.saturating_add(size.unwrap_or(1)), threads, most_writes }
    }

    fn parties(&self) -> impl Iterator<Item = Party<'_>> {
        self.threads.keys().map(|&thread| Party { field: self, thread })
    }
}

impl<'f> Party<'f> {
    fn at(self, field: &'f Field) -> Self {
        Self { field, ..self }
    }

    fn usage(self) -> Use {
        self.field.threads.get(&self.thread).copied().unwrap_or_default()
    }

    /// Whether the thread is one of those that mainly write the field, and keeps doing so.
    fn is_writer(&self) -> bool {
        let Use { accesses, writes, .. } = self.usage();
        writes > accesses / NEGLIGIBLE && writes >= self.field.most_writes / MINOR
    }
}
