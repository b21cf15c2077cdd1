//! Tables of costs, a row for each key and a column for each event.

use std::hash::Hash;

use foldhash::HashMap;

use crate::error::{Error, ErrorKind, Result};

/// An amount of one event. It is negative only in a difference.
pub type Cost = i64;

/// Rows of costs. Keys may repeat, and then their rows add up.
///
/// A row may be shorter than the list of events: the missing costs are 0. The magnitudes in each
/// column add up to at most [`Cost::MAX`], so no sum over rows can overflow.
#[derive(Clone, Debug)]
pub struct Rows<K> {
    rows: Vec<Row<K>>,
    costs: Vec<Cost>,
    magnitudes: Vec<u64>,
}

#[derive(Clone, Copy, Debug)]
struct Row<K> {
    key: K,
    start: u32,
    len: u16,
    /// Its costs are those of a neighbour too, as with the instructions of a basic block.
    is_shared: bool,
}

impl<K> Row<K> {
    #[inline]
    fn range(&self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

impl<K> Default for Rows<K> {
    fn default() -> Self {
        Self { rows: Vec::new(), costs: Vec::new(), magnitudes: Vec::new() }
    }
}

impl<K> Rows<K> {
    /// Appends a row.
    #[inline(always)]
    pub(crate) fn push(&mut self, key: K, mut costs: &[Cost]) -> Result<()> {
        while let [rest @ .., 0] = costs {
            costs = rest;
        }
        let (mut start, len) = (self.end()?, row_length(costs.len())?);
        if self.magnitudes.len() < costs.len() {
            self.magnitudes.resize(costs.len(), 0);
        }
        let last = self.rows.last_mut().filter(|last| last.len == len);
        let last_start = last.as_ref().map_or(0, |last| last.start as usize);
        let mut is_shared = last.is_some();
        for (column, (magnitude, &cost)) in self.magnitudes.iter_mut().zip(costs).enumerate() {
            account(magnitude, cost)?;
            self.costs.push(cost);
            is_shared &= self.costs[last_start + column] == cost;
        }
        if let Some(last) = last.filter(|_| is_shared) {
            self.costs.truncate(start as usize);
            (start, last.is_shared) = (last.start, true);
        }
        self.rows.push(Row { key, start, len, is_shared });
        Ok(())
    }

    /// Adds to a row, in the columns from `first` on.
    #[inline(always)]
    pub(crate) fn add(&mut self, row: usize, first: usize, costs: &[Cost]) -> Result<()> {
        let needed = first + costs.len();
        if (self.rows[row].len as usize) < needed || self.rows[row].is_shared {
            self.widen(row, needed)?;
        }
        let sums = &mut self.costs[self.rows[row].start as usize + first..];
        for ((sum, magnitude), &cost) in
            sums.iter_mut().zip(&mut self.magnitudes[first..]).zip(costs)
        {
            account(magnitude, cost)?;
            *sum += cost;
        }
        Ok(())
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The key and the costs of the row at a position.
    #[inline]
    pub fn row(&self, index: usize) -> (&K, &[Cost]) {
        let row = &self.rows[index];
        (&row.key, &self.costs[row.range()])
    }

    /// The key and the costs of each row.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&K, &[Cost])> + ExactSizeIterator {
        self.rows.iter().map(|row| (&row.key, &self.costs[row.range()]))
    }

    pub(crate) fn key_mut(&mut self, index: usize) -> &mut K {
        &mut self.rows[index].key
    }

    pub(crate) fn keys_mut(&mut self) -> impl Iterator<Item = &mut K> {
        self.rows.iter_mut().map(|row| &mut row.key)
    }

    /// For each column, a bound on the sum of the magnitudes in it.
    pub(crate) fn magnitudes(&self) -> &[u64] {
        &self.magnitudes
    }

    #[inline]
    fn end(&self) -> Result<u32> {
        u32::try_from(self.costs.len()).map_err(|_| {
            ErrorKind::TooLarge.because("the profile holds more than 2^32 separate costs")
        })
    }

    /// Gives a row costs of its own and at least this many, by moving it to the end unless it is there.
    fn widen(&mut self, row: usize, len: usize) -> Result<()> {
        let (range, end) = (self.rows[row].range(), self.end()?);
        let row = &mut self.rows[row];
        if range.end != self.costs.len() || row.is_shared {
            row.start = end;
            self.costs.extend_from_within(range);
        }
        (row.len, row.is_shared) = (row_length(len)?.max(row.len), false);
        self.costs.resize(row.range().end, 0);
        self.magnitudes.resize(self.magnitudes.len().max(len), 0);
        Ok(())
    }
}

#[inline]
fn row_length(costs: usize) -> Result<u16> {
    u16::try_from(costs).map_err(|_| ErrorKind::TooLarge.because("a row has too many costs"))
}

/// Counts a cost toward the magnitude of its column, if that stays within bounds.
#[inline(always)]
fn account(magnitude: &mut u64, cost: Cost) -> Result<()> {
    let sum = *magnitude + cost.unsigned_abs();
    if sum > Cost::MAX as u64 {
        return Err(overflow());
    }
    *magnitude = sum;
    Ok(())
}

/// The error for costs whose sum does not fit a [`Cost`].
#[cold]
pub(crate) fn overflow() -> Error {
    ErrorKind::TooLarge.because(format!("costs overflow: they add up to more than {}", Cost::MAX))
}

/// [`Rows`] that adds to a key's row when the key comes again. Rows are in the order
/// the keys were first seen.
#[derive(Clone, Debug)]
pub(crate) struct Tally<K> {
    rows: Rows<K>,
    /// By [`TallyKey::home`], the row of the first key there, which then takes no hashing to find.
    residents: Vec<u32>,
    /// The rows of all other keys.
    positions: HashMap<K, u32>,
}

/// What [`Tally`] adds costs up by.
pub(crate) trait TallyKey: Copy + Eq + Hash {
    /// A number that few other keys have, and that is not far above the number of keys.
    fn home(&self) -> Option<usize> {
        None
    }
}

impl<A: Copy + Eq + Hash, B: Copy + Eq + Hash> TallyKey for (A, B) {}
impl<A: Copy + Eq + Hash, B: Copy + Eq + Hash, C: Copy + Eq + Hash> TallyKey for (A, B, C) {}

/// In [`Tally::residents`], a home with no key.
const VACANT: u32 = u32::MAX;

impl<K> Default for Tally<K> {
    fn default() -> Self {
        Self { rows: Rows::default(), residents: Vec::new(), positions: HashMap::default() }
    }
}

impl<K: TallyKey> Tally<K> {
    /// Adds costs to a key, from the first event on. Returns the key's row.
    #[inline(always)]
    pub fn add(&mut self, key: K, costs: &[Cost]) -> Result<usize> {
        self.add_from(key, 0, costs)
    }

    /// Adds the cost of one event to a key. Returns the key's row.
    #[inline]
    pub fn add_one(&mut self, key: K, event: usize, cost: Cost) -> Result<usize> {
        self.add_from(key, event, &[cost])
    }

    /// Adds a row for a key that is hardly ever met twice, without the cost of looking it up.
    #[inline]
    pub fn append(&mut self, key: K, costs: &[Cost]) -> Result<()> {
        self.rows.push(key, costs)
    }

    pub fn rows(&self) -> &Rows<K> {
        &self.rows
    }

    pub fn into_rows(self) -> Rows<K> {
        self.rows
    }

    #[inline(always)]
    fn add_from(&mut self, key: K, first: usize, costs: &[Cost]) -> Result<usize> {
        let next = self.rows.len();
        let row = self.row_of(key, next as u32) as usize;
        if row == next {
            self.rows.push(key, &[])?;
        }
        self.rows.add(row, first, costs)?;
        Ok(row)
    }

    /// The row of a key, which is `next` if the key is new.
    #[inline(always)]
    fn row_of(&mut self, key: K, next: u32) -> u32 {
        if let Some(home) = key.home() {
            if self.residents.len() <= home {
                self.residents.resize(home + 1, VACANT);
            }
            let resident = &mut self.residents[home];
            if *resident == VACANT {
                *resident = next;
            }
            if *resident == next || self.rows.rows[*resident as usize].key == key {
                return *resident;
            }
        }
        *self.positions.entry(key).or_insert(next)
    }
}

/// Adds a row of costs to sums that have a place for every event.
#[inline]
pub fn add_costs(sums: &mut [Cost], costs: &[Cost]) {
    for (sum, cost) in sums.iter_mut().zip(costs) {
        *sum = sum.saturating_add(*cost);
    }
}

#[cfg(test)]
mod tests {
    use super::{Cost, Rows, add_costs};

    #[test]
    fn adding_to_a_row_leaves_the_rows_with_equal_costs_alone() {
        const WIDTH: usize = 3;
        let mut random = fastrand::Rng::with_seed(1);
        let (mut rows, mut expected) = (Rows::default(), Vec::<[Cost; WIDTH]>::new());
        for _ in 0..2_000 {
            let costs: Vec<_> = (0..random.usize(..WIDTH)).map(|_| random.i64(0..=1)).collect();
            if expected.is_empty() || random.u8(..3) > 0 {
                rows.push((), &costs).unwrap();
                add_costs(expected.push_mut([0; WIDTH]), &costs);
            } else {
                let row = random.usize(expected.len().saturating_sub(4)..expected.len());
                let first = random.usize(..=1);
                rows.add(row, first, &costs).unwrap();
                add_costs(&mut expected[row][first..], &costs);
            }
        }
        let padded = |costs: &[Cost]| std::array::from_fn(|at| costs.get(at).copied().unwrap_or(0));
        let found: Vec<[Cost; WIDTH]> = rows.iter().map(|(_, costs)| padded(costs)).collect();
        assert_eq!(found, expected);
        assert!(rows.rows.iter().any(|row| row.is_shared && row.len > 0));
    }
}
