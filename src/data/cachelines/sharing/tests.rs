use super::*;
use crate::model::{ProcessAccesses, Touch};

/// An address, a size, a thread and a count.
type Row = (u64, u64, i64, Cost);

/// The headline of each finding, given some recorded writes and reads.
fn flags(writes: &[Row], reads: &[Row], line_bytes: u64) -> Vec<String> {
    let access = |&(address, size, thread, count): &Row, is_write| {
        let reach = Reach::Recorded(address);
        let touch = Touch { reach, offset: 0, size, count, is_write, guard: Guard::None };
        ThreadAccess { thread, object: "".into(), path: "".into(), function: "".into(), touch }
    };
    let writes = writes.iter().map(|row| access(row, true));
    let accesses = writes.chain(reads.iter().map(|row| access(row, false))).collect();
    let processes = vec![ProcessAccesses { pid: None, accesses }];
    let data = DataProfile { processes, ..Default::default() };
    find(&data, line_bytes).iter().map(|sharing| sharing.headline("x")).collect()
}

fn is_flagged(writes: &[Row], reads: &[Row]) -> bool {
    !flags(writes, reads, 64).is_empty()
}

#[test]
fn the_line_size_decides() {
    let writes = [(128, 8, 1, 100), (192, 8, 2, 100)];
    assert!(!is_flagged(&writes, &[]));
    assert_eq!(flags(&writes, &[], 128), ["! false sharing in x, in the cache line at 0x80:"]);
}

#[test]
fn sharing_the_same_fields_is_true_sharing() {
    assert!(!is_flagged(&[(0, 8, 1, 90), (0, 8, 2, 70), (8, 8, 1, 50), (8, 8, 2, 99)], &[]));
    assert!(!is_flagged(&[(0, 8, 1, 90), (4, 4, 2, 70)], &[]));
    assert!(!is_flagged(&[(0, 8, 1, 90)], &[(0, 8, 2, 70), (8, 8, 2, 70)]));
}

#[test]
fn nothing_is_gained_where_a_third_field_moves_the_line_anyway() {
    let (ends, length) = ([(0, 8, 1, 500), (8, 8, 2, 500)], [(16, 8, 1, 500), (16, 8, 2, 500)]);
    assert!(is_flagged(&ends, &[]));
    assert!(!is_flagged(&[ends, length].concat(), &[]));
}

#[test]
fn a_thread_that_sets_fields_up_neither_hides_nor_causes_it() {
    assert!(is_flagged(&[(0, 16, 1, 1), (0, 8, 2, 500), (8, 8, 3, 500)], &[]));
    assert!(!is_flagged(&[(0, 8, 1, 1), (8, 8, 2, 500)], &[]));
}

#[test]
fn a_reader_suffers_from_a_writer_and_not_from_another_reader() {
    assert!(is_flagged(&[(0, 8, 1, 500)], &[(8, 8, 2, 500)]));
    assert!(!is_flagged(&[], &[(0, 8, 1, 500), (8, 8, 2, 500)]));
    assert!(!is_flagged(&[(0, 8, 1, 1)], &[(0, 8, 1, 500), (8, 8, 2, 50)]));
}
