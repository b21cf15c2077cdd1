//! The kernel that this process runs on, as far as it tells of itself.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use object::NativeEndian;
use object::elf::{FileHeader64, NT_GNU_BUILD_ID};
use object::read::elf::NoteIterator;

use super::elf::{Elf, hex};
use crate::paths::VDSO;

/// The list of the running kernel's symbols.
pub(super) const KALLSYMS: &str = "/proc/kallsyms";

/// Questions to the running kernel. Where there is no Linux, none has an answer.
pub struct RunningKernel;

impl RunningKernel {
    pub fn build_id() -> Option<String> {
        let notes = fs::read("/sys/kernel/notes").ok()?;
        let notes =
            NoteIterator::<FileHeader64<NativeEndian>>::new(NativeEndian, 4, &notes).ok()?;
        let mut notes = notes.map_while(Result::ok);
        let id = notes.find(|it| it.name() == b"GNU" && it.n_type(NativeEndian) == NT_GNU_BUILD_ID);
        id.map(|note| hex(note.desc()))
    }

    pub fn is_known_as(host: &str, release: &str) -> bool {
        let is = |name, value| {
            let own = fs::read_to_string(Path::new("/proc/sys/kernel").join(name));
            own.is_ok_and(|own| own.trim_end() == value)
        };
        is("hostname", host) && is("osrelease", release)
    }

    /// Where its code starts, which is chosen anew at each boot.
    pub fn text_address() -> Option<u64> {
        let mut lines = BufReader::new(File::open(KALLSYMS).ok()?).lines().map_while(Result::ok);
        let line = lines.find(|line| line.ends_with(" _text") || line.ends_with(" _stext"))?;
        u64::from_str_radix(line.split(' ').next()?, 16).ok().filter(|&address| address != 0)
    }

    /// This process's own copy of the vDSO.
    pub(super) fn vdso() -> Option<Elf> {
        let maps = fs::read_to_string("/proc/self/maps").ok()?;
        let range = maps.lines().find(|line| line.ends_with(VDSO))?.split(' ').next()?;
        let (start, end) = range.split_once('-')?;
        let (start, end) =
            (u64::from_str_radix(start, 16).ok()?, u64::from_str_radix(end, 16).ok()?);
        let (mut memory, mut bytes) = (File::open("/proc/self/mem").ok()?, Vec::new());
        memory.seek(SeekFrom::Start(start)).ok()?;
        memory.take(end - start).read_to_end(&mut bytes).ok()?;
        Elf::new(Path::new(VDSO), bytes)
    }
}
