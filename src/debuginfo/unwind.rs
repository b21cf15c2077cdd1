//! Finding a function's caller from registers and a copy of the stack.

use std::sync::Arc;

use foldhash::HashMap;
use framehop::aarch64::{CacheAarch64, PtrAuthMask, UnwindRegsAarch64, UnwinderAarch64};
use framehop::x86_64::{CacheX86_64, UnwindRegsX86_64, UnwinderX86_64};
use framehop::{ExplicitModuleSectionInfo, FrameAddress, Module};
use gimli::{BaseAddresses, EhFrame, EhFrameHdr, UnwindSection};
use object::{Object, ObjectSection};

use super::Binary;
use super::elf::SharedSection;

/// User addresses on aarch64 have this many bits. Those above may hold a signature.
const AARCH64_ADDRESS_BITS: u32 = 48;

/// One of framehop's caches holds some 500 rules, so a binary's pages are spread over this many.
const CACHES: usize = 32;

/// The registers that unwinding reads and restores.
#[derive(Clone, Copy, Debug)]
pub enum Registers {
    X86_64(UnwindRegsX86_64),
    Aarch64(UnwindRegsAarch64),
}

impl Registers {
    pub fn x86_64(ip: u64, sp: u64, bp: u64) -> Self {
        Self::X86_64(UnwindRegsX86_64::new(ip, sp, bp))
    }

    pub fn aarch64(lr: u64, sp: u64, fp: u64) -> Self {
        let mask = PtrAuthMask((1 << AARCH64_ADDRESS_BITS) - 1);
        Self::Aarch64(UnwindRegsAarch64::new_with_ptr_auth_mask(mask, lr, sp, fp))
    }
}

/// The instruction that a frame is at.
#[derive(Clone, Copy)]
pub enum Code<'a> {
    Compiled {
        binary: &'a Arc<Binary>,
        linked: u64,
    },
    /// It has no unwind tables, and is taken to keep a frame pointer.
    Generated,
}

/// Unwinds in any binary. It works in linked addresses, so all processes share what it has learnt.
#[derive(Default)]
pub struct Unwinder {
    x86_64: Tables<UnwinderX86_64<SharedSection>, CacheX86_64>,
    aarch64: Tables<UnwinderAarch64<SharedSection>, CacheAarch64>,
}

impl Unwinder {
    /// The return address of a frame, if it `is_code`, which is never asked of 0. It also takes the
    /// registers to the caller's. `stack` is the address of the copy and its bytes.
    #[inline]
    pub fn caller(
        &mut self,
        code: Code,
        is_return_address: bool,
        registers: &mut Registers,
        stack: (u64, &[u8]),
        is_code: impl Fn(u64) -> bool,
    ) -> Option<u64> {
        let before = (!is_return_address).then_some(*registers);
        let address =
            self.step(code, is_return_address, registers, stack).filter(|&it| is_code(it));
        if address.is_some() {
            return address;
        }
        // A sampled function with no unwind table was taken to have no frame, but V8's have one.
        *registers = before?;
        self.step(Code::Generated, is_return_address, registers, stack).filter(|&it| is_code(it))
    }

    #[inline]
    fn step(
        &mut self,
        code: Code,
        is_return_address: bool,
        registers: &mut Registers,
        stack: (u64, &[u8]),
    ) -> Option<u64> {
        match registers {
            Registers::X86_64(registers) => {
                self.x86_64.caller(code, is_return_address, registers, stack)
            }
            Registers::Aarch64(registers) => {
                self.aarch64.caller(code, is_return_address, registers, stack)
            }
        }
    }
}

/// An unwinder and its caches of rules for each binary, by where the binary lies in memory.
#[derive(Default)]
struct Tables<U, C>(HashMap<usize, (U, [Option<C>; CACHES])>);

impl<U, C> Tables<U, C>
where
    U: framehop::Unwinder<Module = Module<SharedSection>, Cache = C> + Default,
    C: Default,
{
    fn caller(
        &mut self,
        code: Code,
        is_return_address: bool,
        registers: &mut U::UnwindRegs,
        (stack_start, stack): (u64, &[u8]),
    ) -> Option<u64> {
        let (binary, linked) = match code {
            Code::Compiled { binary, linked } => (Some(binary), linked),
            Code::Generated => (None, 0),
        };
        let key = binary.map_or(0, |binary| Arc::as_ptr(binary).addr());
        let (unwinder, caches) = self.0.entry(key).or_insert_with(|| {
            let mut unwinder = U::default();
            binary.into_iter().for_each(|binary| unwinder.add_module(module(binary)));
            (unwinder, Default::default())
        });
        let cache = caches[(linked >> 12) as usize % CACHES].get_or_insert_default();
        let address = if is_return_address {
            FrameAddress::from_return_address(linked.checked_add(1)?)?
        } else {
            FrameAddress::from_instruction_pointer(linked)
        };
        let mut read = |address: u64| {
            let offset = usize::try_from(address.wrapping_sub(stack_start)).map_err(drop)?;
            let word = stack.get(offset..).and_then(|rest| rest.first_chunk());
            word.map(|&word| u64::from_le_bytes(word)).ok_or(())
        };
        unwinder.unwind_frame(address, registers, cache, &mut read).ok()?.filter(|&it| it != 0)
    }
}

impl Binary {
    /// Where the function at an address starts, by the unwind table. A stripped binary has that.
    pub fn function_starts(&self) -> impl Fn(u64) -> Option<u64> {
        let file = self.main.file();
        let address = |name| file.section_by_name(name).map_or(0, |section| section.address());
        let bases = BaseAddresses::default()
            .set_eh_frame_hdr(address(".eh_frame_hdr"))
            .set_eh_frame(address(".eh_frame"));
        let entries = EhFrame::from(self.main.reader(Some(".eh_frame")));
        let index = EhFrameHdr::from(self.main.reader(Some(".eh_frame_hdr")));
        let index = index.parse(&bases, if file.is_64() { 8 } else { 4 }).ok();
        move |address| {
            let table = index.as_ref()?.table()?;
            let entry = table.fde_for_address(&entries, &bases, address, EhFrame::cie_from_offset);
            Some(entry.ok()?.initial_address())
        }
    }
}

fn module(binary: &Arc<Binary>) -> Module<SharedSection> {
    let file = binary.main.file();
    let range = |name| {
        let section = file.section_by_name(name)?;
        Some(section.address()..section.address().checked_add(section.size())?)
    };
    // A binary built without unwind tables still has those of its start-up code.
    let eh_frame = SharedSection::new(&binary.main, ".eh_frame");
    let debug_frame =
        (binary.dwarf_file().and_then(|file| SharedSection::new(file, ".debug_frame")))
            .filter(|it| it.len() > eh_frame.as_ref().map_or(0, |other| other.len()));
    let base = binary.segments().first().map_or(0, |segment| segment.address);
    let sections = ExplicitModuleSectionInfo {
        base_svma: base,
        text_svma: range(".text"),
        got_svma: range(".got"),
        eh_frame_svma: range(".eh_frame"),
        eh_frame_hdr_svma: range(".eh_frame_hdr"),
        eh_frame: if debug_frame.is_none() { eh_frame } else { None },
        eh_frame_hdr: SharedSection::new(&binary.main, ".eh_frame_hdr"),
        debug_frame,
        text: None,
        stubs_svma: None,
        stub_helper_svma: None,
        unwind_info: None,
        text_segment_svma: None,
        text_segment: None,
    };
    Module::new(String::new(), base..u64::MAX, base, sections)
}
