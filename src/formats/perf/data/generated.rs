//! The code that processes generated, or inherited from those that forked them.

use std::path::Path;

use foldhash::HashMap;

use super::machine::{Generator, Space};
use crate::debuginfo::{Binaries, JitCode};

/// Reads perf maps and jitdumps when an address in generated code is first met.
pub struct GeneratedCode<'a> {
    binaries: &'a Binaries,
    profile_path: Option<&'a Path>,
    /// All the code of the processes that have forked others.
    inherited: HashMap<Generator, JitCode>,
}

impl<'a> GeneratedCode<'a> {
    pub fn new(binaries: &'a Binaries, profile_path: Option<&'a Path>) -> Self {
        Self { binaries, profile_path, inherited: HashMap::default() }
    }

    /// The code of the process, or else of its nearest ancestor, that has a function at an address.
    pub fn at<'s>(
        &'s mut self,
        space: &'s mut Space,
        pid: i32,
        time: Option<u64>,
        address: u64,
    ) -> &'s JitCode {
        let read = |pid, jitdump: Option<&str>, time: Option<u64>| {
            let mut code = self.binaries.jit_code(pid, jitdump, self.profile_path);
            code.advance(time.unwrap_or(u64::MAX));
            code
        };
        let own = space.jit.get_or_insert_with(|| read(pid, space.jitdump.as_deref(), time));
        if own.has_code_at(address) {
            return own;
        }
        let has_it = |&ancestor: &&Generator| {
            let code = self.inherited.entry(ancestor.clone());
            code.or_insert_with(|| read(ancestor.pid, ancestor.jitdump.as_deref(), None))
                .has_code_at(address)
        };
        match space.ancestors.iter().find(has_it) {
            Some(ancestor) => &self.inherited[ancestor],
            None => own,
        }
    }
}
