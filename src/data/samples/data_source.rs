//! perf's `data_src`: the bits of `union perf_mem_data_src` in `linux/perf_event.h`.

const OP_LOAD: u64 = 0x02;
const OP_STORE: u64 = 0x04;

const LEVEL_SHIFT: u32 = 5;
const LEVEL_HIT: u64 = 0x02;
const LEVEL_MISS: u64 = 0x04;
const LEVEL_L1: u64 = 0x08;
/// From the line fill buffer to remote caches. I/O and uncached memory are in no cache.
const LEVELS_BEYOND_L1: u64 = 0xff0;

const SNOOP_SHIFT: u32 = 19;
const SNOOP_HITM: u64 = 0x10;

const LEVEL_NUMBER_SHIFT: u32 = 33;
/// L2, L3, L4, L2's miss buffer, memory-side cache, CXL, line fill buffer, RAM and persistent memory.
const LEVEL_NUMBERS_BEYOND_L1: [u64; 9] = [0x2, 0x3, 0x4, 0x5, 0x6, 0x9, 0xc, 0xd, 0xe];

/// What the processor reported about a sampled access.
#[derive(Clone, Copy, Debug, Default)]
pub struct DataSource(pub u64);

impl DataSource {
    pub fn is_load(self) -> bool {
        self.0 & OP_LOAD != 0
    }

    pub fn is_store(self) -> bool {
        self.0 & OP_STORE != 0
    }

    /// Whether the data was not in the first level of cache. Older processors name the level with
    /// a flag, newer ones with a number, and some with both.
    pub fn is_miss(self) -> bool {
        let flags = self.0 >> LEVEL_SHIFT;
        let number = (self.0 >> LEVEL_NUMBER_SHIFT) & 0xf;
        let is_beyond_l1 = LEVEL_NUMBERS_BEYOND_L1.contains(&number);
        let hit_in_l1 = flags & LEVEL_L1 != 0 && flags & LEVEL_HIT != 0;
        !hit_in_l1 && (flags & (LEVEL_MISS | LEVELS_BEYOND_L1) != 0 || is_beyond_l1)
    }

    /// Whether another core had modified the line.
    pub fn is_hitm(self) -> bool {
        (self.0 >> SNOOP_SHIFT) & SNOOP_HITM != 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_published_output_of_perf_script() {
        let printed = [
            (0x102_6810_0142, "OP LOAD|LVL L1 hit|SNP None"),
            (0x106_6810_0842, "OP LOAD|LVL L3 hit|SNP None"),
            (0x8106_6810_0842, "OP LOAD|LVL L3 hit|SNP None"),
            (0x6_2980_0842, "OP LOAD|LVL L3 hit|SNP HitM"),
            (0x2_2908_0144, "OP STORE|LVL L1 hit|SNP N/A"),
            (0x1e_0508_0021, "OP N/A|LVL N/A|SNP N/A"),
        ];
        for (bits, text) in printed {
            let source = DataSource(bits);
            let decoded = [source.is_load(), source.is_store(), source.is_miss(), source.is_hitm()];
            assert_eq!(
                decoded,
                ["LOAD", "STORE", "L3", "HitM"].map(|word| text.contains(word)),
                "{text}"
            );
        }
    }
}
