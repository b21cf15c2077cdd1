//! Finding cache lines that different threads write at different bytes.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::Cost;
use crate::model::{CacheLineWrite, DataProfile};

/// A thread is one of a field's writers if it writes at least this fraction as often as the
/// busiest. That leaves out one that merely sets the field up.
const MINOR_WRITER: Cost = 10;

/// The threads that mainly write some bytes.
type Writers = BTreeSet<i64>;

/// A cache line in one process, and the writes to it by address and thread.
pub struct WrittenLine<'p> {
    pub address: u64,
    pub writes: Vec<&'p CacheLineWrite>,
}

/// The lines in which bytes that do not overlap have different writers, the most written first.
pub fn falsely_shared(data: &DataProfile, line_bytes: u64) -> Vec<WrittenLine<'_>> {
    let mut shared = Vec::new();
    for process in &data.processes {
        let mut writes: Vec<_> = process.iter().collect();
        writes.sort_by_key(|write| (write.address, write.thread));
        for line in
            writes.chunk_by(|one, other| one.address / line_bytes == other.address / line_bytes)
        {
            if has_separate_writers(line) {
                shared.push(WrittenLine {
                    address: line[0].address / line_bytes * line_bytes,
                    writes: line.to_vec(),
                });
            }
        }
    }
    shared.sort_by_key(|line| std::cmp::Reverse(total(&line.writes)));
    shared
}

/// Whether different threads write different fields of an object.
pub fn is_divided_among_threads(data: &DataProfile, object: &str) -> bool {
    data.processes.iter().any(|process| {
        let mut writes: Vec<_> = process.iter().filter(|write| write.object == object).collect();
        writes.sort_by_key(|write| &write.path);
        let fields = writes.chunk_by(|one, other| one.path == other.path);
        fields.map(writers).collect::<BTreeSet<_>>().len() > 1
    })
}

/// Whether two of the stretches that these writes go to lie apart and have different writers.
/// The writes are in order of address.
fn has_separate_writers(writes: &[&CacheLineWrite]) -> bool {
    let mut ended_first = BTreeMap::<Writers, u64>::new();
    writes.chunk_by(|one, other| one.address == other.address).any(|stretch| {
        let (start, writers) = (stretch[0].address, writers(stretch));
        let is_separate =
            ended_first.iter().any(|(others, &end)| end <= start && *others != writers);
        let end = start.saturating_add(stretch.iter().map(|write| write.size).min().unwrap_or(1));
        ended_first.entry(writers).and_modify(|first| *first = end.min(*first)).or_insert(end);
        is_separate
    })
}

fn total(writes: &[&CacheLineWrite]) -> Cost {
    writes.iter().fold(0, |sum, write| sum.saturating_add(write.count))
}

fn writers(writes: &[&CacheLineWrite]) -> Writers {
    let mut counts = BTreeMap::<i64, Cost>::new();
    writes.iter().for_each(|write| *counts.entry(write.thread).or_default() += write.count);
    let most = counts.values().copied().max().unwrap_or(0);
    counts.into_iter().filter(|&(_, count)| count >= most / MINOR_WRITER).map(|it| it.0).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The falsely shared lines, given each write's address, size, thread and count.
    fn flagged(writes: &[(u64, u64, i64, Cost)], line_bytes: u64) -> Vec<u64> {
        let write = |&(address, size, thread, count)| CacheLineWrite {
            address,
            size,
            thread,
            count,
            object: String::new(),
            path: String::new(),
            function: String::new(),
        };
        let data = DataProfile {
            processes: vec![writes.iter().map(write).collect()],
            ..Default::default()
        };
        falsely_shared(&data, line_bytes).iter().map(|line| line.address).collect()
    }

    #[test]
    fn the_line_size_decides() {
        let writes = [(128, 8, 1, 100), (192, 8, 2, 100)];
        assert_eq!((flagged(&writes, 64), flagged(&writes, 128)), (vec![], vec![128]));
    }

    #[test]
    fn sharing_the_same_fields_is_true_sharing() {
        assert_eq!(
            flagged(&[(0, 8, 1, 90), (0, 8, 2, 70), (8, 8, 1, 50), (8, 8, 2, 99)], 64),
            [0u64; 0]
        );
        assert_eq!(flagged(&[(0, 8, 1, 90), (4, 4, 2, 70)], 64), [0u64; 0]);
    }

    #[test]
    fn a_thread_that_sets_both_fields_up_hides_nothing() {
        assert_eq!(flagged(&[(0, 16, 1, 1), (0, 8, 2, 500), (8, 8, 3, 500)], 64), [0]);
    }
}
