//! The recorded machine at one moment: its threads, and what lies where in each process.

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;

use super::regions::{Region, Regions};
use super::sample::Task;
use crate::debuginfo::JitCode;

/// How many generations of processes generated code is followed through.
const MAX_ANCESTORS: usize = 8;

/// A process that may have generated code.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Generator {
    pub pid: i32,
    pub jitdump: Option<Rc<str>>,
}

/// The code in one process, or in the kernel.
#[derive(Default)]
pub struct Space {
    pub regions: Regions,
    /// Read when an address in generated code is first met.
    pub jit: Option<JitCode>,
    /// The jitdump file that the process announced by mapping it.
    pub jitdump: Option<Rc<str>>,
    /// The processes whose memory this is a copy of, the parent first.
    pub ancestors: Vec<Generator>,
    /// Two spaces with the same version give every address the same meaning.
    pub version: u64,
}

#[derive(Default)]
pub struct Machine {
    /// Under `None`, the kernel's.
    spaces: HashMap<Option<i32>, Space>,
    names: HashMap<i32, Rc<[u8]>>,
    versions: u64,
}

impl Machine {
    /// The memory of a process, or of the kernel, as it is at a time.
    #[inline]
    pub fn space(&mut self, pid: Option<i32>, time: Option<u64>) -> &mut Space {
        let mut next_version = || {
            self.versions += 1;
            self.versions
        };
        let fresh = || Space { version: next_version(), ..Space::default() };
        let space = self.spaces.entry(pid).or_insert_with(fresh);
        if space.jit.as_mut().is_some_and(|jit| jit.advance(time.unwrap_or(u64::MAX))) {
            space.version = next_version();
        }
        space
    }

    pub fn map(&mut self, pid: Option<i32>, range: Range<u64>, region: Region) {
        self.versions += 1;
        let space = self.spaces.entry(pid).or_default();
        if space.regions.insert(range, region) {
            space.version = self.versions;
        }
    }

    /// Forgets all processes, so that the recording can be gone through again.
    pub fn restart(&mut self) {
        *self = Self { versions: self.versions, ..Self::default() };
    }

    pub fn announce_jitdump(&mut self, pid: i32, path: &str) {
        let space = self.space(Some(pid), Some(0));
        (space.jitdump, space.jit) = (Some(path.into()), None);
    }

    /// A thread's name. perf calls one that was never named `:TID`.
    pub fn name(&self, tid: i32) -> Rc<[u8]> {
        match self.names.get(&tid) {
            Some(name) => name.clone(),
            None if tid == 0 => b"swapper"[..].into(),
            None => format!(":{tid}").as_bytes().into(),
        }
    }

    /// A process's name, which is its main thread's, if that was ever named.
    pub fn process_name(&self, pid: i32) -> Option<&[u8]> {
        self.names.get(&pid).map(|name| &**name)
    }

    pub fn rename(&mut self, task: Task, name: &[u8], by_exec: bool) {
        self.names.insert(task.tid, name.into());
        if by_exec {
            self.spaces.remove(&Some(task.pid));
        }
    }

    pub fn fork(&mut self, child: Task, parent: Task, shares_memory: bool) {
        match self.names.get(&parent.tid).cloned() {
            Some(name) => self.names.insert(child.tid, name),
            None => self.names.remove(&child.tid),
        };
        if child.pid != parent.pid && child.pid == child.tid {
            self.versions += 1;
            let mut space = Space { version: self.versions, ..Space::default() };
            if let Some(inherited) = self.spaces.get_mut(&Some(parent.pid))
                && shares_memory
            {
                let nearest = Generator { pid: parent.pid, jitdump: inherited.jitdump.clone() };
                let older = inherited.ancestors.iter().take(MAX_ANCESTORS - 1).cloned();
                space.ancestors = std::iter::once(nearest).chain(older).collect();
                space.regions = inherited.regions.fork();
            }
            self.spaces.insert(Some(child.pid), space);
        }
    }
}
