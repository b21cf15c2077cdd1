//! The table of input formats, and detection by content.

use std::fmt;

use super::context::ReadContext;
use super::{
    callgrind, dtrace, dumps, folded, heaptrack, julia, lackey, luajit, memprof, perf, pprof,
    pstats, speedscope, unread, v8, valgrind,
};
use crate::error::{ErrorKind, Result, quoted};
use crate::io::Input;
use crate::message::{Setting, message};
use crate::model::Profile;

type Recognise = fn(head: &[u8]) -> bool;
type Read = fn(&mut Input, ReadContext) -> Result<Profile>;

/// A format that symconv reads.
#[derive(Clone, Copy)]
pub struct InputFormat {
    name: &'static str,
    recognises: Recognise,
    read: Read,
    /// A run may leave a file for each thread, and their times are on one clock.
    pub(crate) has_shared_clock: bool,
}

impl InputFormat {
    /// Every input format. Detection takes the first that fits, so the least distinct come last.
    pub const ALL: &[Self] = &[
        Self::new("perf-data", perf::data::recognises, perf::data::read),
        Self::new("luajit", luajit::recognises, luajit::read),
        Self::new("llvm-memprof", memprof::recognises, memprof::read),
        Self::new("gperftools-cpu", dumps::gperftools_cpu::recognises, dumps::gperftools_cpu::read),
        Self::new("pstats", pstats::recognises, pstats::read),
        Self::new("jemalloc", dumps::jemalloc::recognises, dumps::jemalloc::read),
        Self::new(
            "gperftools-heap",
            dumps::gperftools_heap::recognises,
            dumps::gperftools_heap::read,
        ),
        Self::new("heaptrack", heaptrack::recognises, heaptrack::read),
        Self::new("massif", valgrind::massif::recognises, valgrind::massif::read),
        Self::new("dhat", valgrind::dhat::recognises, valgrind::dhat::read),
        Self {
            has_shared_clock: true,
            ..Self::new("cpuprofile", v8::cpu::recognises, v8::cpu::read)
        },
        Self::new("heapprofile", v8::heap::recognises, v8::heap::read),
        Self::new("speedscope", speedscope::recognises, speedscope::read),
        Self::new("pprof", pprof::recognises, pprof::read),
        Self::new("callgrind", callgrind::recognises, callgrind::read),
        Self::new("julia", julia::recognises, julia::read),
        Self::new("lackey", lackey::recognises, lackey::read),
        Self::new("perf-script", perf::script::recognises, perf::script::read),
        Self::new("dtrace", dtrace::recognises, dtrace::read),
        Self::new("folded", folded::recognises, folded::read),
    ];

    const fn new(name: &'static str, recognises: Recognise, read: Read) -> Self {
        Self { name, recognises, read, has_shared_clock: false }
    }

    /// The format that `--from` calls by this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|format| format.name == name)
    }

    /// The format's name for `--from`.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The format of an input that starts with `head`.
    pub(crate) fn detect(head: &[u8]) -> Result<Self> {
        if let Some(advice) = unread::advice(head) {
            return Err(ErrorKind::UnknownFormat.because(advice));
        }
        Self::ALL.iter().copied().find(|format| (format.recognises)(head)).ok_or_else(|| {
            let first_line = head.trim_ascii_start().split(|&byte| byte == b'\n').next();
            let names: Vec<_> = Self::ALL.iter().map(|format| format.name).collect();
            let start = quoted(first_line.unwrap_or_default().trim_ascii_end());
            ErrorKind::UnknownFormat.because(message![
                format!("not a profile in a known format: it starts with {start}. "),
                format!("If it is one of {}, name that with ", names.join(", ")),
                Setting::InputFormat,
                " to see where reading it fails",
            ])
        })
    }

    pub(crate) fn read(self, input: &mut Input, context: ReadContext) -> Result<Profile> {
        (self.read)(input, context)
    }
}

impl fmt::Debug for InputFormat {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name)
    }
}
