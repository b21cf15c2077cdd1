//! What lies at each address of one process.

use std::ops::Range;
use std::rc::Rc;

use rangemap::RangeMap;

use super::objects::RegionId;

/// What a range of addresses holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Region {
    /// A part of a file, mapped at `start`.
    File { id: RegionId, start: u64 },
    /// Code that the process generated.
    Anonymous,
    /// A function that the kernel generated.
    Named(Rc<[u8]>),
}

/// A server may fork thousands of times, so a child shares all but the newest of its regions.
#[derive(Clone, Default)]
pub struct Regions {
    shared: Rc<RangeMap<u64, Region>>,
    /// They cover what is shared.
    newest: RangeMap<u64, Region>,
}

impl Regions {
    #[inline]
    pub fn at(&self, address: u64) -> Option<&Region> {
        self.newest.get(&address).or_else(|| self.shared.get(&address))
    }

    /// Returns false if the region is known to be there already. Runtimes announce the same pages
    /// again whenever they change their protection.
    pub fn insert(&mut self, range: Range<u64>, region: Region) -> bool {
        if range.is_empty() {
            return false;
        }
        let layer = if self.newest.overlaps(&range) { &self.newest } else { &self.shared };
        let known = layer.get_key_value(&range.start);
        if known.is_some_and(|(old, it)| *it == region && old.end >= range.end) {
            return false;
        }
        self.newest.insert(range, region);
        true
    }

    /// The regions of a new child.
    pub fn fork(&mut self) -> Self {
        // This balances copying the newest for each child against copying all now and then.
        if self.newest.len().pow(2) > self.shared.len() {
            Rc::make_mut(&mut self.shared).extend(std::mem::take(&mut self.newest));
        }
        self.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_process_sees_what_a_whole_copy_would_have() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut processes = vec![(Regions::default(), RangeMap::new())];
        for _ in 0..2_000 {
            let chosen = random.usize(..processes.len().min(4));
            let (regions, copy) = &mut processes[chosen];
            if random.u8(..5) == 0 {
                let child = (regions.fork(), copy.clone());
                processes.push(child);
            } else {
                let start = random.u64(..200);
                let range = start..start + random.u64(1..6);
                let region = Region::Named([random.u8(..3)].into());
                copy.insert(range.clone(), region.clone());
                regions.insert(range, region);
            }
        }
        for (regions, copy) in &processes {
            assert!((0..210).all(|address| regions.at(address) == copy.get(&address)));
        }
    }
}
