//! The registers that unwinding reads and restores.

/// User addresses on aarch64 have this many bits. Those above may hold a signature.
const AARCH64_ADDRESS_BITS: u32 = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    X86_64,
    Aarch64,
}

impl Processor {
    /// The processor that `uname` calls so. An empty name means this machine's.
    pub fn named(architecture: &str) -> Option<Self> {
        match if architecture.is_empty() { std::env::consts::ARCH } else { architecture } {
            "x86_64" => Some(Self::X86_64),
            "aarch64" | "arm64" => Some(Self::Aarch64),
            _ => None,
        }
    }

    /// DWARF's numbers for the stack pointer, the frame pointer and the return address.
    pub fn sp_fp_and_return(self) -> [u16; 3] {
        match self {
            Self::X86_64 => [7, 6, 16],
            Self::Aarch64 => [31, 29, 30],
        }
    }

    pub(super) fn without_signature(self, address: u64) -> u64 {
        if self == Self::Aarch64 { address & ((1 << AARCH64_ADDRESS_BITS) - 1) } else { address }
    }
}

/// The general registers, by their numbers in DWARF.
#[derive(Clone, Copy, Debug)]
pub struct Registers {
    pub processor: Processor,
    values: [u64; Self::COUNT],
    known: u64,
}

impl Registers {
    pub(super) const COUNT: usize = 33;

    pub fn unknown(processor: Processor) -> Self {
        Self { processor, values: [0; Self::COUNT], known: 0 }
    }

    #[inline]
    pub fn get(&self, number: u16) -> Option<u64> {
        self.values.get(usize::from(number)).copied().filter(|_| self.known >> number & 1 == 1)
    }

    #[inline]
    pub fn set(&mut self, number: u16, value: Option<u64>) {
        if let Some(stored) = self.values.get_mut(usize::from(number)) {
            *stored = value.unwrap_or(0);
            self.known = self.known & !(1 << number) | u64::from(value.is_some()) << number;
        }
    }
}
