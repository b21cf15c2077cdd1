//! A binary that took part in a run.

use foldhash::HashMap;
use iced_x86::Instruction;

use super::program::Program;
use super::{symbol_name, x86};
use crate::debuginfo::Binary;

/// Where a system keeps the libraries that a user did not build.
const SYSTEM_FOLDERS: [&str; 5] = ["/usr/lib/", "/usr/lib64/", "/usr/libexec/", "/lib/", "/lib64/"];

/// Whether a recorded path is that of something the user may have built.
pub fn is_users_own(path: &str) -> bool {
    let is_file = !(path.is_empty() || path.starts_with(['[', '?']) || path.starts_with("//"));
    is_file && !SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
}

/// How well the instructions of a profile fit a binary.
#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    fitting: u64,
    contradicting: u64,
    /// The profile has the binary's name for some address.
    pub has_symbol: bool,
}

impl Evidence {
    /// Counts an instruction, if it could be checked.
    pub fn add(&mut self, fits: Option<bool>) {
        self.fitting += u64::from(fits == Some(true));
        self.contradicting += u64::from(fits == Some(false));
    }

    /// A few misfits are allowed, because data between instructions can mislead the decoder.
    pub(super) fn contradicts(self) -> bool {
        self.contradicting > self.fitting / 100
    }

    /// In another build, about one address in four would fit by chance.
    pub(super) fn proves(self) -> bool {
        self.has_symbol || self.fitting >= 8
    }
}

/// A binary's code, and its types if they are needed.
pub struct Module<'a> {
    pub binary: &'a Binary,
    /// The profile is about this binary, rather than merely passing through it.
    pub is_users_own: bool,
    /// It proved not to be the build that ran.
    pub is_rejected: bool,
    pub can_decode: bool,
    program: Option<Option<Program<'a>>>,
    /// The instructions of each function that was decoded, by the function's address.
    functions: HashMap<u64, Vec<Instruction>>,
}

impl<'a> Module<'a> {
    pub(super) fn new(binary: &'a Binary, is_users_own: bool) -> Self {
        let can_decode = x86::can_decode(binary);
        Self {
            binary,
            is_users_own,
            is_rejected: false,
            can_decode,
            program: None,
            functions: HashMap::default(),
        }
    }

    /// Its variables and types, which are read on the first call.
    pub(super) fn program(&mut self) -> Option<&mut Program<'a>> {
        self.program.get_or_insert_with(|| Program::new(self.binary)).as_mut()
    }

    /// Its variables and types, if they have been read.
    pub(super) fn loaded(&self) -> Option<&Program<'a>> {
        self.program.as_ref()?.as_ref()
    }

    /// The addresses that it takes up when it is loaded `bias` above its linked ones.
    pub fn extent(&self, bias: u64) -> std::ops::Range<u64> {
        let segments = || self.binary.segments().iter();
        let start = segments().map(|segment| segment.address).min();
        let end =
            segments().map(|segment| segment.address.saturating_add(segment.memory_size)).max();
        start.unwrap_or(0).wrapping_add(bias)..end.unwrap_or(0).wrapping_add(bias)
    }

    pub fn function_name(&self, address: u64) -> Option<String> {
        Some(symbol_name(self.binary.functions().at(address)?.name))
    }

    /// The instructions from an address on, if they are x86-64 ones.
    pub fn instructions(&self, address: u64) -> impl Iterator<Item = Instruction> + use<'a> {
        x86::decode(self.binary, address..if self.can_decode { u64::MAX } else { address })
    }

    /// The instruction that holds the byte at an address, if that lies in a known function.
    pub fn instruction_around(&mut self, address: u64) -> Option<Instruction> {
        let function = self.binary.functions().at(address).filter(|_| self.can_decode)?;
        let code = function.address..function.address.saturating_add(function.size);
        let instructions = self.functions.entry(function.address);
        let instructions = instructions.or_insert_with(|| x86::decode(self.binary, code).collect());
        let after = instructions.partition_point(|instruction| instruction.ip() <= address);
        instructions[..after].last().copied().filter(|instruction| address < instruction.next_ip())
    }

    /// The address at which it starts to run.
    pub fn entry_point(&self) -> u64 {
        object::Object::entry(&self.binary.main.file())
    }
}
