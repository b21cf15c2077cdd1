//! Symbols sorted by address, with an index that makes a look-up take constant time.

use std::cmp::Reverse;

/// A named range of addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol<'a> {
    pub name: &'a [u8],
    pub address: u64,
    pub size: u64,
}

/// How widely a symbol is visible. Of several names for one address, the least is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Global,
    Local,
    Weak,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    start: u64,
    end: u64,
    name_start: u32,
    name_len: u32,
    /// The index of the entry that this one starts inside, or `u32::MAX`.
    outer: u32,
    binding: Binding,
    sized: bool,
}

impl Entry {
    fn name<'a>(&self, names: &'a [u8]) -> &'a [u8] {
        &names[self.name_start as usize..][..self.name_len as usize]
    }
}

/// Collects symbols in any order.
#[derive(Debug, Default)]
pub struct SymbolTableBuilder {
    entries: Vec<Entry>,
    names: Vec<u8>,
}

impl SymbolTableBuilder {
    /// Adds a symbol. One with no size reaches to the next symbol, but not past `limit`.
    /// Names beyond the first 4 GiB are left out.
    pub fn add(&mut self, symbol: Symbol, binding: Binding, limit: u64) {
        if u32::try_from(self.names.len() + symbol.name.len()).is_err() {
            return;
        }
        let sized = symbol.size != 0;
        self.entries.push(Entry {
            start: symbol.address,
            end: if sized { symbol.address.saturating_add(symbol.size) } else { limit },
            name_start: self.names.len() as u32,
            name_len: symbol.name.len() as u32,
            outer: u32::MAX,
            binding,
            sized,
        });
        self.names.extend_from_slice(symbol.name);
    }

    pub fn build(self) -> SymbolTable {
        let Self { entries: mut all, names } = self;
        all.sort_unstable_by_key(|entry| entry.start);
        let mut table = SymbolTable { names, ..SymbolTable::default() };
        table.entries.reserve(all.len());
        for same_address in all.chunk_by_mut(|a, b| a.start == b.start) {
            // perf's order of preference, so that both tools show the same alias.
            same_address.sort_unstable_by_key(|entry| {
                let name = entry.name(&table.names);
                let underscores = name.iter().take_while(|&&byte| byte == b'_').count();
                (!entry.sized, entry.binding, underscores, Reverse(name.len()), entry.name_start)
            });
            table.append(same_address[0]);
            table.aliases.extend(&same_address[1..]);
        }
        table.fill_buckets();
        table
    }
}

/// The functions or the data objects of one binary.
///
/// The span of their addresses is cut into about as many equal buckets as there are symbols, and
/// a look-up searches only the symbols that start in one bucket.
#[derive(Debug, Default)]
pub struct SymbolTable {
    /// Sorted by their starts, which are distinct.
    entries: Vec<Entry>,
    /// Further names of an address, and labels inside a symbol, sorted by their starts.
    aliases: Vec<Entry>,
    names: Vec<u8>,
    /// For each bucket and for the end, the number of entries that start before it.
    buckets: Vec<u32>,
    bucket_bits: u32,
}

impl SymbolTable {
    /// The innermost symbol that holds an address.
    #[inline]
    pub fn at(&self, address: u64) -> Option<Symbol<'_>> {
        let distance = address.checked_sub(self.entries.first()?.start)?;
        let bucket = (distance >> self.bucket_bits).min(self.buckets.len() as u64 - 2) as usize;
        let (first, end) = (self.buckets[bucket] as usize, self.buckets[bucket + 1] as usize);
        let after = first + self.entries[first..end].partition_point(|it| it.start <= address);
        self.holder(after - 1, address).map(|index| self.symbol(&self.entries[index]))
    }

    /// The symbols, aliases and labels at exactly this address.
    pub fn starting_at(&self, address: u64) -> impl Iterator<Item = Symbol<'_>> {
        let at_address = [&self.entries, &self.aliases].into_iter().flat_map(move |entries| {
            let first = entries.partition_point(|entry| entry.start < address);
            entries[first..].iter().take_while(move |entry| entry.start == address)
        });
        at_address.map(|entry| self.symbol(entry))
    }

    /// The lowest and the highest address at which a symbol starts.
    pub fn first_and_last(&self) -> Option<(u64, u64)> {
        Some((self.entries.first()?.start, self.entries.last()?.start))
    }

    /// Every symbol by rising address, then every alias.
    pub fn iter(&self) -> impl Iterator<Item = Symbol<'_>> {
        self.entries.iter().chain(&self.aliases).map(|entry| self.symbol(entry))
    }

    /// A symbol with this name. It takes time in proportion to the table.
    pub fn named(&self, name: &[u8]) -> Option<Symbol<'_>> {
        self.iter().find(|symbol| symbol.name == name)
    }

    #[inline]
    fn symbol(&self, entry: &Entry) -> Symbol<'_> {
        let size = entry.end.saturating_sub(entry.start);
        Symbol { name: entry.name(&self.names), address: entry.start, size }
    }

    /// The first of an entry and those around it that reaches past `address`.
    #[inline]
    fn holder(&self, mut index: usize, address: u64) -> Option<usize> {
        while self.entries.get(index)?.end <= address {
            index = self.entries[index].outer as usize;
        }
        Some(index)
    }

    fn append(&mut self, mut entry: Entry) {
        if let Some(previous) = self.entries.last_mut().filter(|previous| !previous.sized) {
            previous.end = previous.end.min(entry.start);
        }
        let last = self.entries.len().checked_sub(1);
        match last.and_then(|last| self.holder(last, entry.start)) {
            Some(_) if !entry.sized => return self.aliases.push(entry),
            Some(outer) => entry.outer = outer as u32,
            None => {}
        }
        self.entries.push(entry);
    }

    fn fill_buckets(&mut self) {
        let (Some(first), Some(last)) = (self.entries.first(), self.entries.last()) else { return };
        let mean_gap = (last.start - first.start) / self.entries.len() as u64;
        self.bucket_bits = mean_gap.checked_ilog2().map_or(0, |bits| bits + 1);
        for (index, entry) in self.entries.iter().enumerate() {
            let bucket = (entry.start - first.start) >> self.bucket_bits;
            self.buckets.resize(bucket as usize + 1, index as u32);
        }
        self.buckets.push(self.entries.len() as u32);
    }
}
