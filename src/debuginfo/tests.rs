use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::symbol_table::{Binding, Symbol, SymbolTable, SymbolTableBuilder};

fn table(symbols: &[(&str, u64, u64, Binding)]) -> SymbolTable {
    let mut builder = SymbolTableBuilder::default();
    for &(name, address, size, binding) in symbols {
        builder.add(Symbol { name: name.as_bytes(), address, size }, binding, 0x100);
    }
    builder.build()
}

fn name_at(table: &SymbolTable, address: u64) -> Option<&str> {
    table.at(address).map(|symbol| str::from_utf8(symbol.name).unwrap())
}

#[test]
fn the_alias_shown_is_the_one_that_perf_shows() {
    let table = table(&[
        ("label", 0x10, 0, Binding::Global),
        ("weak_alias", 0x10, 8, Binding::Weak),
        ("local_alias", 0x10, 8, Binding::Local),
        ("__libc_malloc", 0x10, 8, Binding::Global),
        ("malloc", 0x10, 8, Binding::Global),
        ("alloc", 0x10, 8, Binding::Global),
    ]);
    assert_eq!(name_at(&table, 0x17), Some("malloc"));
    assert_eq!(table.starting_at(0x10).count(), 6);
}

#[test]
fn a_label_reaches_to_the_next_symbol_or_its_limit() {
    let table = table(&[
        ("first", 0x10, 0, Binding::Global),
        ("sized", 0x20, 0x10, Binding::Global),
        ("inside", 0x28, 0, Binding::Global),
        ("last", 0x40, 0, Binding::Global),
    ]);
    let names = [0xf, 0x1f, 0x2a, 0x30, 0xff, 0x100].map(|address| name_at(&table, address));
    assert_eq!(names, [None, Some("first"), Some("sized"), None, Some("last"), None]);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_look_up_finds_the_innermost_symbol(
        sizes in prop::collection::btree_map(prop_oneof![0..500_u64, u64::MAX - 99..], 1..60_u64, 0..40),
    ) {
        let symbols: Vec<_> = sizes.iter().map(|(&start, &size)| ("f", start, size, Binding::Global)).collect();
        let table = table(&symbols);
        for address in (0..600).chain(u64::MAX - 120..u64::MAX) {
            let holder = sizes.range(..=address).rev().find(|&(start, &size)| address - start < size);
            prop_assert_eq!(table.at(address).map(|it| it.address), holder.map(|it| *it.0));
        }
    }
}
