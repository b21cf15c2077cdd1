//! Fields that the compiler reorders, a tuple, an enum, and a slice that lies in two registers.

use std::hint::black_box;

struct Stats {
    flag: u8,
    total: u64,
    pair: (u16, u32),
    last: Option<u64>,
}

struct Point {
    x: u64,
    y: u64,
    z: u64,
}

static mut STATS: Stats = Stats { flag: 0, total: 0, pair: (0, 0), last: None };

#[inline(never)]
fn lift(points: &mut [Point]) {
    for point in points {
        unsafe { (&raw mut point.y).write_volatile(1) };
    }
}

fn main() {
    unsafe {
        (0..2).for_each(|i| (&raw mut STATS.flag).write_volatile(i));
        (0..3).for_each(|i| (&raw mut STATS.total).write_volatile(i));
        (0..4).for_each(|i| (&raw mut STATS.pair.1).write_volatile(i));
        STATS.last = Some(black_box(5));
        black_box(&raw mut STATS);
    }
    let mut points: Vec<_> = (0..black_box(10)).map(|x| Point { x, y: 0, z: 0 }).collect();
    lift(black_box(&mut points));
    black_box(points.iter().map(|point| point.x + point.z).sum::<u64>());
}
