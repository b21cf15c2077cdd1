//! Times the look-up of random addresses in symbol tables of three sizes.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::hint::black_box;
use std::time::Instant;

#[path = "../src/debuginfo/symbol_table.rs"]
#[expect(dead_code, reason = "only the look-up by address is timed")]
mod symbol_table;

use symbol_table::{Binding, Symbol, SymbolTable, SymbolTableBuilder};

const LOOK_UPS: usize = 5_000_000;

/// A table of functions whose sizes run from 16 bytes to 8 KiB, and where they end.
fn table(symbols: u32, random: &mut impl FnMut(u64) -> u64) -> (SymbolTable, u64) {
    let (mut builder, mut address) = (SymbolTableBuilder::default(), 0);
    for number in 0..symbols {
        let (name, size) = (format!("_ZN7project8function{number}Ev"), 16 << random(10));
        builder.add(Symbol { name: name.as_bytes(), address, size }, Binding::Global, u64::MAX);
        address += size;
    }
    (builder.build(), address)
}

fn main() {
    let mut draws = 0_u64;
    let mut random = |limit| {
        draws += 1;
        BuildHasherDefault::<DefaultHasher>::new().hash_one(draws) % limit
    };
    for symbols in [1_000, 20_000, 1_000_000] {
        let (table, end) = table(symbols, &mut random);
        let addresses: Vec<_> = (0..LOOK_UPS).map(|_| random(end)).collect();
        let start = Instant::now();
        let names =
            addresses.iter().map(|&address| table.at(address).expect("there are no gaps").name);
        black_box(names.map(|name| u64::from(name[0])).sum::<u64>());
        let rate = LOOK_UPS as f64 / start.elapsed().as_secs_f64() / 1e6;
        println!("| Look-up among {symbols} symbols | {rate:.0} million a second | | | |");
    }
}
