//! A binary that took part in a run.

use foldhash::{HashMap, HashSet};
use iced_x86::Instruction;
use object::{Object, ObjectSymbol};

use super::program::{DataSlice, Program};
use super::target::Unresolved;
use super::x86::{self, Operands, Tracked};
use crate::debuginfo::{Binary, Die};

/// What an instruction reads and writes, or why that is not known.
type Accessed = Operands<Result<DataSlice, Unresolved>>;

/// Where a system keeps the libraries that a user did not build.
const SYSTEM_FOLDERS: [&str; 5] = ["/usr/lib/", "/usr/lib64/", "/usr/libexec/", "/lib/", "/lib64/"];

/// Whether a recorded path is that of something the user may have built.
pub fn is_users_own(path: &str) -> bool {
    let is_file = !(path.is_empty() || path.starts_with(['[', '?']) || path.starts_with("//"));
    is_file && !SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
}

/// Whether a function is one by which the C library, C++ or OpenMP starts or runs a thread.
pub fn starts_threads(function: &str) -> bool {
    const MARKS: [&str; 5] =
        ["pthread_create", "thrd_create", "start_thread", "GOMP_parallel", "__kmpc_fork_call"];
    MARKS.iter().any(|mark| function.contains(mark))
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
    /// The functions whose instructions are in `accesses`.
    tracked: HashSet<Die>,
    accesses: HashMap<u64, Tracked>,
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
            tracked: HashSet::default(),
            accesses: HashMap::default(),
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

    /// What the instruction at a linked address accesses, as far as its function's code tells.
    pub(super) fn accessed_by(&mut self, instruction: u64) -> Accessed {
        let unknown = |reason| Operands { read: Err(reason), written: Err(reason) };
        let Some(program) = self.program.get_or_insert_with(|| Program::new(self.binary)) else {
            return unknown(Unresolved::NoDebugInfo);
        };
        if !self.can_decode {
            return unknown(Unresolved::NoType);
        }
        let Some(function) = program.catalog.index.function_at(instruction) else {
            return unknown(Unresolved::NoDebugInfo);
        };
        if self.tracked.insert(function) {
            self.accesses.extend(x86::track(program, function));
        }
        self.accesses.get(&instruction).map_or(unknown(Unresolved::NoType), |it| it.places)
    }

    /// The step of the index in the address of an instruction that [`Self::accessed_by`] has met.
    pub(super) fn stride_of(&self, instruction: u64) -> u64 {
        self.accesses.get(&instruction).map_or(0, |it| it.stride)
    }

    /// Whether it takes a function that starts threads from a library.
    pub(super) fn imports_threads(&self) -> bool {
        let file = self.binary.main.file();
        let imports = file.dynamic_symbols().filter(|symbol| symbol.is_undefined());
        imports.filter_map(|symbol| symbol.name().ok()).any(starts_threads)
    }

    /// The addresses that it takes up when it is loaded `bias` above its linked ones.
    pub fn extent(&self, bias: u64) -> std::ops::Range<u64> {
        let segments = || self.binary.segments().iter();
        let start = segments().map(|segment| segment.address).min();
        let end =
            segments().map(|segment| segment.address.saturating_add(segment.memory_size)).max();
        start.unwrap_or(0).wrapping_add(bias)..end.unwrap_or(0).wrapping_add(bias)
    }

    /// The instructions from an address on, if they are x86-64 ones.
    pub fn instructions(&self, address: u64) -> impl Iterator<Item = Instruction> + use<'a> {
        x86::decode(self.binary, address..if self.can_decode { u64::MAX } else { address })
    }

    /// The instruction that holds the byte at an address, if that lies in a known function.
    pub fn instruction_around(&mut self, address: u64) -> Option<Instruction> {
        if !self.can_decode {
            return None;
        }
        let function = self.binary.functions().at(address)?;
        let code = function.address..function.address.saturating_add(function.size);
        let instructions = self.functions.entry(function.address);
        let instructions = instructions.or_insert_with(|| x86::decode(self.binary, code).collect());
        let after = instructions.partition_point(|instruction| instruction.ip() <= address);
        instructions[..after].last().copied().filter(|instruction| address < instruction.next_ip())
    }

    /// The address at which it starts to run.
    pub fn entry_point(&self) -> u64 {
        self.binary.main.file().entry()
    }
}
