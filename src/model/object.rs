//! The binaries that code ran in, and where they lay in memory.

use super::{TextId, typed_id};
use crate::paths::{KERNEL, VDSO, is_jitdump_name, object_name, perf_map_pid};

typed_id! {
    /// An [`Object`] in [`Symbols`](super::Symbols).
    pub ObjectId
}
typed_id! {
    /// A [`Mapping`] in [`Symbols`](super::Symbols).
    pub MappingId
}

impl ObjectId {
    /// The object with no path.
    pub const UNKNOWN: Self = Self(0);
}

/// A file, or a region of memory, that holds code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Object {
    /// As it was recorded.
    pub path: TextId,
    /// In lower-case hex.
    pub build_id: TextId,
    /// What sort of code it holds.
    pub kind: ObjectKind,
}

/// What an [`Object`] is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ObjectKind {
    /// Nothing tells.
    #[default]
    Unknown,
    /// An executable.
    Program,
    /// A shared library.
    Library,
    /// The kernel itself.
    Kernel,
    /// Code that was loaded into the kernel.
    KernelModule,
    /// Code that a process generated as it ran.
    Jit,
    /// The library that the kernel puts in every process.
    Vdso,
}

impl ObjectKind {
    /// The kind of an object of which a reader knows only the path. Folders say nothing, and
    /// neither does the middle of a name.
    pub fn of_path(path: &str) -> Self {
        let name = object_name(path);
        let has_extension = |extension: &str, may_follow: fn(&str) -> bool| {
            let after = name.match_indices(extension).map(|(at, _)| &name[at + extension.len()..]);
            after
                .into_iter()
                .any(|rest| rest.is_empty() || rest.strip_prefix('.').is_some_and(may_follow))
        };
        let is_version = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit());
        let is_compression = |rest: &str| matches!(rest, "gz" | "xz" | "zst");
        let is_injected = name.starts_with("jitted-") && name.ends_with(".so");

        if path.starts_with("[kernel") || name.split(['-', '.']).next() == Some("vmlinux") {
            Self::Kernel
        } else if matches!(path, VDSO | "[vdso32]" | "[vsyscall]") {
            Self::Vdso
        } else if perf_map_pid(name).is_some() || is_jitdump_name(name) || is_injected {
            Self::Jit
        } else if path.is_empty() || path.starts_with(['[', '?']) || path.starts_with("//") {
            Self::Unknown
        } else if has_extension(".ko", is_compression) {
            Self::KernelModule
        } else if has_extension(".so", is_version)
            || name.ends_with(".dylib")
            || name.ends_with(".dll")
        {
            Self::Library
        } else {
            Self::Program
        }
    }

    /// The kind of an object that is known to lie in the kernel's memory.
    pub(crate) fn in_kernel(path: &str) -> Self {
        match Self::of_path(path) {
            Self::Unknown if path.is_empty() => Self::Unknown,
            kind @ (Self::Kernel | Self::Vdso) => kind,
            _ => Self::KernelModule,
        }
    }

    /// The kind of an object that has code at an address.
    pub(crate) fn at_address(path: &str, address: u64) -> Self {
        if is_kernel_address(address) { Self::in_kernel(path) } else { Self::of_path(path) }
    }

    /// Whether its code runs in the kernel.
    pub fn is_kernel(self) -> bool {
        matches!(self, Self::Kernel | Self::KernelModule)
    }
}

/// Whether an address lies in the upper half of memory, which 64-bit kernels take.
pub(crate) fn is_kernel_address(address: u64) -> bool {
    address >> 63 == 1
}

/// Where a piece of an object lay in a process's memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mapping {
    /// The object that was mapped.
    pub object: ObjectId,
    /// The first address.
    pub start: u64,
    /// The address after the last.
    pub end: u64,
    /// The offset in the object's file of the byte at `start`. For the kernel, the address that
    /// its relocation symbol had.
    pub file_offset: u64,
    /// The kernel's relocation symbol, unless that is `_text`.
    pub relocation_symbol: TextId,
}

impl Mapping {
    /// No process maps code at address 0. Such a mapping only ties frames to their object, as in
    /// pprof output of a profile with no memory map, and does not say what their addresses mean.
    pub(crate) fn is_stand_in(&self) -> bool {
        (self.start, self.file_offset) == (0, 0) && !matches!(self.end, 0 | u64::MAX)
    }
}

/// Splits `[kernel.kallsyms]_stext` into the kernel's path and its [`Mapping::relocation_symbol`].
pub(super) fn split_relocation_symbol(path: &str) -> (&str, &str) {
    match path.strip_prefix(KERNEL) {
        Some("_text") => (KERNEL, ""),
        Some(symbol) => (KERNEL, symbol),
        None => (path, ""),
    }
}

#[cfg(test)]
mod tests {
    use super::ObjectKind::{self, *};

    #[test]
    fn only_the_end_of_a_path_tells_its_kind() {
        for (path, kind) in [
            ("/home/j.kowalski/app", Program),
            ("/home/ajit/vmlinux/luajit", Program),
            ("/opt/my.solver", Program),
            ("/opt/road.map", Program),
            ("/lib/libc.so.6 (deleted)", Library),
            ("primes.cpython-311-x86_64-linux-gnu.so", Library),
            ("[kernel.kallsyms]", Kernel),
            ("/usr/lib/debug/boot/vmlinux-6.1.0", Kernel),
            ("/lib/modules/6.1.0/xfs.ko.zst", KernelModule),
            ("/tmp/perf-12.map", Jit),
            ("/tmp/jitted-12-3.so", Jit),
            ("[vdso]", Vdso),
            ("//anon", Unknown),
        ] {
            assert_eq!(ObjectKind::of_path(path), kind, "{path}");
        }
    }
}
